// The report.html of `aicsim test`
import { count } from "./format.js";
import { card, el, readJson, showPage } from "./shell.js";

/**
 * @typedef {"passed" | "failed" | "error" | "skipped"} Outcome
 * @typedef {{kind: string, file: string, name: string, outcome: Outcome, message: string, cycles: number | null, report: string}} Case
 * @typedef {{command: string, tally: string, coverage: string, cases: Case[]}} Tests
 */

const TONES = { passed: "good", failed: "error", error: "warning", skipped: "plain" };
const tests = /** @type {Tests} */ (readJson("tests"));

/** @param {Case} one */
const isBad = (one) => one.outcome === "failed" || one.outcome === "error";

/** @param {string} path relative to this page @param {string} text */
const pageLink = (path, text) => el("a", { class: "link", href: `./${path.split("/").map(encodeURIComponent).join("/")}` }, text);

function overview() {
  const hasBad = tests.cases.some(isBad);
  const filter = el("button", { "aria-pressed": false }, "Only failures");
  filter.addEventListener("click", () => filter.setAttribute("aria-pressed", String(document.body.classList.toggle("only-bad"))));
  const shares = Object.entries(TONES).map(([outcome, tone]) => {
    const size = tests.cases.filter((one) => one.outcome === outcome).length;
    return size > 0 && el("div", { class: tone, style: `flex-grow: ${size}`, title: `${size} ${outcome}` });
  });
  return el("section", { id: "overview", class: "card" },
    el("div", { class: "tally" }, el("h2", { class: hasBad ? "error" : "good" }, tests.tally),
      tests.coverage && pageLink(tests.coverage, "Source coverage"), hasBad && filter),
    el("div", { class: "bar" }, shares), el("p", { class: "note mono" }, tests.command));
}

/** @param {Case} one */
function caseRow(one) {
  return el("tr", { class: isBad(one) ? "bad" : "fine" },
    el("td", {}, el("span", { class: `pill ${TONES[one.outcome]}` }, one.outcome)),
    el("td", {}, one.name, el("div", { class: isBad(one) ? "cause mono" : "note" }, one.message)),
    el("td", { class: "number" }, one.cycles === null ? "" : `${count(one.cycles)} cycles`),
    el("td", { class: "number" }, one.report && pageLink(one.report, "Timeline")));
}

/** @param {string} file @param {number} index */
function fileCard(file, index) {
  const cases = tests.cases.filter((one) => one.file === file);
  const section = card(`file-${index}`, file, cases[0].kind === "UT" ? "Unit tests" : "System tests",
    el("table", { class: "cases" }, el("tbody", {}, cases.map(caseRow))));
  section.classList.add(cases.some(isBad) ? "bad" : "fine");
  return section;
}

showPage([], [overview(), ...[...new Set(tests.cases.map((one) => one.file))].map(fileCard)]);

// ut_report.html
import { count } from "./format.js";
import { card, el, readJson, showPage } from "./shell.js";

/**
 * @typedef {{name: string, file: string, line: number, kind: string, chip: string | null, status: string, message: string, details: string, tensors: string, cycles: number | null, report: string | null}} Case
 * @typedef {{file: string, lines: string[], covered: number[], missed: number[], cases: Record<string, string[]>}} Source
 * @typedef {{mode: string, passed: number, failed: number, skipped: number, cases: Case[], coverage: Source[] | null}} Report
 */

const MOST_NAMED = 8;
/** @type {Record<string, string>} */
const TONES = { passed: "good", failed: "error", skipped: "plain" };
const report = /** @type {Report} */ (readJson("report"));
const sources = report.coverage ?? [];

/** Rounded down, so that 100% means all. @param {Source[]} some */
function share(some) {
  const covered = some.reduce((sum, source) => sum + source.covered.length, 0);
  const all = some.reduce((sum, source) => sum + source.missed.length, covered);
  return { covered, all, percent: all ? Math.floor((100 * covered) / all) : 100 };
}

function outcome() {
  /** @param {string} value @param {string} label @param {string} tone */
  const figure = (value, label, tone) => el("div", {}, el("div", { class: `figure ${tone}` }, value), el("div", { class: "label" }, label));
  return el("section", { id: "outcome", class: "card figures" },
    figure(count(report.passed), "passed", report.passed ? "good" : ""),
    figure(count(report.failed), "failed", report.failed ? "error" : ""),
    figure(count(report.skipped), "skipped", ""),
    sources.length > 0 && figure(`${share(sources).percent}%`, "of lines covered", ""),
    el("span", { class: "pill plain" }, report.mode));
}

/** @param {Case} one */
function caseRow(one) {
  const href = one.report?.split("/").map(encodeURIComponent).join("/");
  return el("tr", { "data-status": one.status },
    el("td", {}, el("span", { class: `pill ${TONES[one.status]}` }, one.status)),
    el("td", { class: "name" }, el("div", {}, one.name),
      el("div", { class: "note" }, [`${one.file}:${one.line}`, one.tensors].filter(Boolean).join(" · ")),
      one.message && el("div", { class: `message ${one.status === "failed" ? "error" : "note"}` }, one.message),
      one.details && el("details", {}, el("summary", { class: "note" }, "Traceback"), el("pre", { class: "mono" }, one.details))),
    el("td", {}, one.kind), el("td", {}, one.chip),
    el("td", { class: "number" }, one.cycles !== null && count(one.cycles)),
    el("td", { class: "number" }, href && el("a", { class: "link", href }, "Timeline")));
}

function cases() {
  const failedFirst = [...report.cases].sort((a, b) => Number(b.status === "failed") - Number(a.status === "failed"));
  const headings = ["", "Case", "Kind", "Chip", "Cycles", ""].map((name) => el("th", { class: name === "Cycles" ? "number" : "" }, name));
  return card("cases", "Cases", report.failed ? "Failures first." : "",
    el("div", { class: "scrolls" }, el("table", { class: "cases" }, el("thead", {}, el("tr", {}, headings)), el("tbody", {}, failedFirst.map(caseRow)))));
}

/** @param {Source} source @param {number} index */
function listing(source, index) {
  const [covered, missed] = [new Set(source.covered), new Set(source.missed)];
  const rows = source.lines.map((text, at) => {
    const state = covered.has(at + 1) ? "covered" : missed.has(at + 1) ? "missed" : "";
    const names = source.cases[at + 1] ?? [];
    const title = [...names.slice(0, MOST_NAMED), ...(names.length > MOST_NAMED ? ["…"] : [])].join("\n");
    const mark = state === "missed" ? "✗" : state && (names.length ? `${names.length}×` : "✓");
    return el("div", { class: `line ${state}`, title },
      el("span", { class: "at" }, String(at + 1)), el("span", { class: "mark" }, mark), el("span", { class: "text" }, text));
  });
  const { covered: ran, all, percent } = share([source]);
  return card(`source-${index}`, source.file, `${ran} of ${all} statements ran (${percent}%). The margin counts the cases that ran each.`,
    el("div", { class: "scrolls source mono" }, el("div", {}, rows)));
}

showPage([["cases", "Cases"], ["source-0", "Coverage"]], [outcome(), cases(), ...sources.map(listing),
  report.coverage === null && card("no-coverage", "Coverage", "It was not measured, since Python's package coverage is not installed.")]);

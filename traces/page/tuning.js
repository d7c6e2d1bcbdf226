// The report.html of `aicsim tune`.
import { causeParts, legend, meter, stackedBar } from "./causes.js";
import { count, duration, plural } from "./format.js";
import { readRun } from "./run.js";
import { card, el, link, readJson, showPage } from "./shell.js";
import { Timeline, coverageNote } from "./timeline.js";
import { STATUSES, heatMap, knobEffects, searchProgress } from "./tuning_charts.js";
import { View } from "./view.js";

/**
 * @typedef {{trial: number, status: string, cycles: number, time_us: number, verified_against?: string, bound?: string, parts?: Record<string, number>}} Side
 * @typedef {[status: string, cycles: number, bound: number, sameAs: number | null, reason: string, ...values: (string | null)[]]} Cells
 * @typedef {{title: string, name: string, search: string, complete: boolean, candidates: number, statuses: Record<string, number>, misfit: string, default_is_listed: boolean, default: Side | null, best: Side | null, rows: Cells[]}} Case
 * @typedef {import("./tuning_charts.js").Trial} Trial
 */

const MOST_LISTED = 12;
const { knobs, cases } = /** @type {{knobs: string[], cases: Case[]}} */ (readJson("tuning"));

/** @param {Case} tuned */
function gainOf({ best, default: usual }) {
  return best && usual?.status === "ok" ? usual.cycles / best.cycles : null;
}

/** @param {Case} tuned */
function headline(tuned) {
  const gain = gainOf(tuned);
  if (tuned.misfit) return ["error", "Nothing fits"];
  if (tuned.rows.length === 0) return ["", "Another shard has this case"];
  if (!tuned.best) return ["error", "No candidate runs correctly"];
  if (gain === null) return ["good", `${count(tuned.best.cycles)} cycles`];
  if (gain < 1) return ["", `${gain.toFixed(gain > 0.99 ? 3 : 2)}× the speed of the default, which the lists leave out`];
  return gain === 1 ? ["", "Nothing beats the default"] : ["good", `${gain.toFixed(gain < 1.01 ? 3 : 2)}× the default's speed`];
}

/** Those that ran, the default first. @param {Case} tuned @returns {[string, Side][]} */
function sidesOf({ best, default: usual }) {
  /** @type {[string, Side][]} */
  const sides = usual?.status === "ok" ? [["default", usual]] : [];
  return best && best.trial > 0 ? [...sides, ["best", best]] : sides;
}

/** @param {Case} tuned @param {Trial[]} trials */
function outcome(tuned, trials) {
  const [tone, words] = headline(tuned);
  const winner = tuned.best ? trials[tuned.best.trial].values : [];
  const pills = winner.map((value, knob) => {
    const before = trials[0].values[knob];
    const hasChanged = before !== null && before !== value;
    return value !== null && el("span", { class: `pill ${hasChanged ? "advice" : "plain"}` },
      `${knobs[knob]}: ${hasChanged ? `${before} → ` : ""}${value}`);
  });
  const sides = sidesOf(tuned);
  const longest = Math.max(...sides.map(([, side]) => side.cycles));
  const causes = new Map(sides.flatMap(([, side]) => causeParts(side.parts ?? {})).map((part) => [part.label, part]));
  const against = tuned.best?.verified_against;
  return el("section", { id: "outcome", class: "card verdict" },
    cases.length > 1 && el("h2", {}, tuned.title),
    el("div", { class: "headline" }, el("div", { class: `outcome ${tone}` }, words), el("div", { class: "pills" }, pills,
      against && el("span", { class: `pill ${against === "nothing" ? "warning" : "good"}` },
        against === "nothing" ? "values not compared" : `verified against ${against}`))),
    tuned.misfit && el("p", {}, tuned.misfit),
    el("div", {}, el("div", { class: "sides" }, sides.flatMap(([name, side]) => [el("span", { class: "label" }, name), el("div", {},
      el("p", {}, el("b", {}, duration(side.time_us).join(" ")), ` · ${count(side.cycles)} cycles`),
      side.parts && el("div", { style: `width: ${(100 * side.cycles) / longest}%` }, stackedBar(causeParts(side.parts))),
      el("p", { class: "note" }, side.bound))])), legend([...causes.values()], false)));
}

/** @param {Case} tuned @param {Trial[]} trials */
function progress(tuned, trials) {
  const parts = Object.entries(tuned.statuses).map(([status, value]) => ({ label: STATUSES[status].label, value, fill: STATUSES[status].fill }));
  const how = `${tuned.search === "guided" ? "Guided" : "Exhaustive"}, over ${plural(tuned.candidates, "candidate")} and the default`;
  return card("search", "The search", `${how}${tuned.complete ? "" : ", until time ran out"}.`, searchProgress(trials, knobs, tuned.default_is_listed), legend(parts));
}

/** @param {Case} tuned @param {number} index */
function timelines(tuned, index) {
  const sides = sidesOf(tuned).reverse();
  if (!tuned.best) return null;
  const view = new View(Math.max(...sides.map(([, side]) => side.time_us)));
  const content = sides.flatMap(([name]) => {
    const run = readRun(`-${index}-${name}`);
    if (!run) return [];
    const timeline = new Timeline(run, view, `Timeline of the ${name}`, 300);
    return [timeline.toolbar, timeline.element, coverageNote(run)];
  });
  return el("section", { id: "timeline", class: "card" }, content.length > 0 ? content
    : el("p", { class: "note" }, `Only the first cases have timelines here. For this one's, run best/${index + 1}.yaml.`));
}

/** The fastest, and then those that went wrong. @param {Trial[]} trials */
function trialTable(trials) {
  const own = trials.filter(({ isTwin }) => !isTwin);
  const fastest = own.filter(({ status }) => status === "ok").sort((a, b) => a.cycles - b.cycles).slice(0, MOST_LISTED);
  const listed = [...fastest, ...own.filter(({ reason }) => reason).slice(0, MOST_LISTED)];
  const used = [...knobs.keys()].filter((knob) => listed.some(({ values }) => values[knob] !== null));
  const rows = listed.map(({ number, status, cycles, reason, values }) => el("tr", {},
    el("td", {}, number === 0 ? "default" : String(number)),
    used.map((knob) => el("td", { class: "number" }, values[knob])),
    status === "ok" ? el("td", { class: "number" }, count(cycles)) : el("td", { class: "error" }, `${status}: ${reason}`)));
  return listed.length > 0 && card("trials", "The fastest trials", "And those that went wrong. trials.csv has them all.",
    el("div", { class: "wide" }, el("table", {}, el("thead", {}, el("tr", {}, el("th", {}, "trial"),
      [...used.map((knob) => knobs[knob]), "cycles"].map((name) => el("th", { class: "number" }, name)))), el("tbody", {}, rows))));
}

/** @param {number} index */
function caseCards(index) {
  const tuned = cases[index];
  const trials = tuned.rows.map(([status, cycles, bound, sameAs, reason, ...values], number) =>
    ({ number, status, cycles, bound, isTwin: sameAs !== null, reason, values }));
  if (trials.length === 0) return [outcome(tuned, trials)];
  const listed = tuned.default_is_listed ? trials : trials.slice(1);
  return [outcome(tuned, trials), el("div", { class: "pair" }, progress(tuned, trials), heatMap(listed, knobs)),
    knobEffects(listed, knobs), timelines(tuned, index), trialTable(trials)];
}

const shown = el("div", { class: "case" });
/** @type {Map<number, HTMLElement>} */
const built = new Map();
const slowest = Math.max(...cases.map(({ best }) => best?.time_us ?? 0));
const caseRows = cases.map((tuned, index) => el("tr", {},
  el("td", {}, String(index + 1)), el("td", {}, link(tuned.name || tuned.title, () => showCase(index))),
  el("td", { class: "number" }, tuned.best ? duration(tuned.best.time_us).join(" ") : "none"),
  el("td", { class: "span" }, tuned.best && meter(tuned.best.time_us / slowest, "accent")),
  el("td", { class: "number" }, gainOf(tuned)?.toFixed(2).concat("×"))));

/** @param {number} index */
function showCase(index) {
  const cards = built.get(index) ?? el("div", { class: "case" }, caseCards(index));
  built.set(index, cards);
  shown.replaceChildren(cards);
  caseRows.forEach((row, other) => row.classList.toggle("chosen", other === index));
}

if (cases.length > 0) showCase(Math.max(cases.findIndex(({ rows }) => rows.length > 0), 0));
showPage([["cases", "Cases"], ["outcome", "Outcome"], ["search", "Search"], ["knobs", "Knobs"], ["timeline", "Timelines"], ["trials", "Trials"]],
  [cases.length > 1 && card("cases", "Cases", "Each is tuned on its own. Choose one to see its search.", el("div", { class: "wide tall" }, el("table", {},
    el("thead", {}, el("tr", {}, ["", "", "best", "", "over the default"].map((name) => el("th", { class: "number" }, name)))),
    el("tbody", {}, caseRows)))), shown]);

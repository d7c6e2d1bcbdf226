// diff.html
import { causeParts, legend, stackedBar } from "./causes.js";
import { baseName, count, duration, metric } from "./format.js";
import { readRun } from "./run.js";
import { card, el, readJson, showPage } from "./shell.js";
import { Timeline, coverageNote } from "./timeline.js";
import { View } from "./view.js";

/**
 * @typedef {{folder: string, title: string, cycles: number, time_us: number, passed: boolean, bound: string, parts: Record<string, number>}} Side
 * @typedef {{title: string, unit: string, changes: {name: string, a: number, b: number}[]}} Group
 * @typedef {{a: Side, b: Side, outcome: string, settings: {name: string, a: string, b: string}[], groups: Group[]}} Diff
 */

const MOST_CHANGES = 14;
const diff = /** @type {Diff} */ (readJson("diff"));
const sides = [{ name: "A", ...diff.a }, { name: "B", ...diff.b }];
const longest = Math.max(diff.a.time_us, diff.b.time_us);

function outcome() {
  const rows = sides.flatMap((side) => [el("span", { class: "side" }, side.name), el("div", {},
    el("p", {}, el("b", {}, duration(side.time_us).join(" ")), ` · ${count(side.cycles)} cycles · ${side.title} · `,
      el("span", { class: "mono" }, side.folder), " ", !side.passed && el("span", { class: "pill error" }, "failed")),
    el("div", { style: `width: ${(100 * side.time_us) / longest}%` }, stackedBar(causeParts(side.parts))),
    el("p", { class: "note" }, side.bound))]);
  const causes = new Map(sides.flatMap((side) => causeParts(side.parts)).map((part) => [part.label, part]));
  const change = Math.sign(diff.b.time_us - diff.a.time_us);
  return el("section", { id: "outcome", class: "card verdict" },
    el("div", { class: "headline" },
      el("div", { class: `outcome ${["good", "", "error"][change + 1]}` }, diff.outcome),
      el("div", { class: "pills" }, diff.settings.map(({ name, a, b }) => el("span", { class: "pill plain" }, `${name}: ${a} → ${b}`)))),
    el("div", {}, el("div", { class: "sides" }, rows), legend([...causes.values()], false)));
}

/** @param {Group} group @param {number} index */
function changeTable({ title, unit, changes }, index) {
  const amount = unit === "bytes" ? (/** @type {number} */ value) => metric(value, "B") : count;
  const largest = Math.abs(changes[0].b - changes[0].a);
  const rows = changes.slice(0, MOST_CHANGES).map(({ name, a, b }) => {
    const tone = b < a ? "good" : "error";
    const side = b < a ? "margin-left: auto" : "grid-column: 2";
    return el("tr", {}, el("td", { class: "clip", title: name }, baseName(name)),
      [a, b].map((value) => el("td", { class: "number" }, amount(value))),
      el("td", { class: `number ${tone}` }, (b < a ? "−" : "+") + amount(Math.abs(b - a))),
      el("td", { class: tone }, el("div", { class: "swing" }, el("div", { style: `${side}; width: ${(100 * Math.abs(b - a)) / largest}%` }))));
  });
  const more = changes.length > MOST_CHANGES ? `; ${changes.length - MOST_CHANGES} smaller ones are left out` : "";
  return card(`changes-${index}`, title, `In ${unit}, largest change first${more}.`, el("table", { class: "changes" },
    el("thead", {}, el("tr", {}, ["", "A", "B", "B − A", ""].map((name) => el("th", { class: "number" }, name)))), el("tbody", {}, rows)));
}

function timelines() {
  const view = new View(longest);
  const content = sides.flatMap(({ name, folder }) => {
    const run = readRun(`-${name.toLowerCase()}`);
    if (!run) return [el("p", { class: "note coverage" }, `${name} has no timeline, as ${folder} has no report.html of this run.`)];
    const timeline = new Timeline(run, view, `Timeline of ${name}`, 300);
    return [timeline.toolbar, timeline.element, coverageNote(run)];
  });
  return el("section", { id: "timeline", class: "card" }, content);
}

const tables = diff.groups.filter(({ changes }) => changes.length > 0).map(changeTable);
showPage([["outcome", "Outcome"], ["changes-0", "Changes"], ["timeline", "Timelines"]],
  [outcome(), tables.length > 0 && el("div", { class: "pair" }, tables.slice(0, 2)), timelines(),
    tables.length > 2 && el("div", { class: "pair" }, tables.slice(2))]);

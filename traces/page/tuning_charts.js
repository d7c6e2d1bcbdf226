// The charts of a search: its progress, each knob's effect, and a heat map of two knobs.
import { count, roundStep, rounded } from "./format.js";
import { card, el, showTooltip, svg } from "./shell.js";

/**
 * `cycles` of a stopped trial is where it was stopped. `values` is by knob.
 * @typedef {{number: number, status: string, cycles: number, bound: number, isTwin: boolean, reason: string, values: (string | null)[]}} Trial
 * @typedef {{best: Trial | null, isSlower: boolean, trials: number}} Group
 */

/** @type {Record<string, {label: string, fill: string}>} */
export const STATUSES = {
  ok: { label: "ran to the end", fill: "var(--accent)" },
  stopped: { label: "stopped, as slower", fill: "var(--scalar)" },
  pruned: { label: "skipped on its lower bound", fill: "var(--launch)" },
  rejected: { label: "did not fit", fill: "var(--memory_contention)" },
  same: { label: "the same kernel as another", fill: "var(--line)" },
  failed: { label: "failed", fill: "var(--bad)" },
  wrong: { label: "gave wrong values", fill: "var(--bad)" },
  crashed: { label: "crashed", fill: "var(--bad)" },
  hung: { label: "hung", fill: "var(--bad)" },
};
const MOST_DOTS = 4000;

/** @param {Trial} trial @param {string[]} knobs */
function describe({ number, status, cycles, bound, values }, knobs) {
  const times = { ok: `${count(cycles)} cycles`, stopped: `more than ${count(cycles)} cycles`, pruned: `at least ${count(bound)} cycles` };
  const settings = values.flatMap((value, knob) => (value === null ? [] : [`${knobs[knob]}=${value}`]));
  return `${number === 0 ? "The default" : `Trial ${number}`}: ${new Map(Object.entries(times)).get(status) ?? STATUSES[status].label}\n${settings.join(" ")}`;
}

/** @param {() => string} text */
function tooltip(text) {
  return {
    mousemove: (/** @type {MouseEvent} */ event) => showTooltip(event, text()),
    mouseleave: (/** @type {MouseEvent} */ event) => showTooltip(event, ""),
  };
}

/** @param {Trial[]} trials @returns {Group} */
function summarise(trials) {
  const best = trials.reduce((/** @type {Trial | null} */ least, trial) =>
    (trial.status === "ok" && (!least || trial.cycles < least.cycles) ? trial : least), null);
  return { best, isSlower: trials.some(({ status }) => status === "stopped" || status === "pruned"), trials: trials.length };
}

/** @param {Trial[]} trials @param {number} knob @returns {[string, Trial[]][]} in the order of the values */
function byValue(trials, knob) {
  /** @type {Map<string, Trial[]>} */
  const groups = new Map();
  for (const trial of trials) {
    const value = trial.values[knob];
    if (value === null) continue;
    if (!groups.has(value)) groups.set(value, []);
    groups.get(value)?.push(trial);
  }
  return [...groups].sort(([a], [b]) => Number(a) - Number(b) || a.localeCompare(b));
}

/** The knobs that varied, that which matters most first. @param {Trial[]} trials @param {string[]} knobs */
function varyingKnobs(trials, knobs) {
  const least = summarise(trials).best?.cycles ?? 1;
  return knobs.map((name, knob) => {
    const values = byValue(trials, knob).map(([value, own]) => ({ value, ...summarise(own) }));
    const losses = values.filter(({ best, isSlower }) => best || isSlower).map(({ best }) => Math.min((best?.cycles ?? Infinity) / least - 1, 0.3));
    return { name, knob, values, weight: losses.reduce((sum, loss) => sum + loss, 0) };
  }).filter(({ values }) => values.length > 1).sort((a, b) => b.weight - a.weight);
}

/** @param {Group} group @param {number} least */
function lossText({ best, isSlower }, least) {
  if (!best) return isSlower ? "slower" : "✕";
  const loss = (100 * best.cycles) / least - 100;
  return loss === 0 ? "best" : `+${loss < 9.95 ? loss.toFixed(1) : count(loss)}%`;
}

/** @param {Group} group @param {string[]} knobs */
function groupText({ best, isSlower, trials }, knobs) {
  if (best) return `The best of ${count(trials)}\n${describe(best, knobs)}`;
  return isSlower ? `Of ${count(trials)}, none was fast enough to be run to its end` : `Of ${count(trials)}, none fits and runs correctly`;
}

/** @param {Trial[]} all @param {string[]} knobs @param {boolean} defaultMayWin */
export function searchProgress(all, knobs, defaultMayWin) {
  const trials = all.filter(({ isTwin, status }) => !isTwin && status !== "rejected");
  const least = summarise(trials).best?.cycles;
  if (!least) return el("p", { class: "note" }, "No trial ran to its end.");
  const slowest = trials.reduce((most, { status, cycles }) => (status === "ok" ? Math.max(most, cycles) : most), least);
  const step = roundStep(Math.max(Math.min(slowest, 4 * least) - least, least / 50, 5) / 5);
  const [low, high] = [Math.floor(least / step - 0.1) * step, Math.ceil(Math.min(slowest, 4 * least) / step) * step];
  const [left, right, top, bottom] = [64, 620, 34, 270];
  const last = Math.max(trials[trials.length - 1].number, 1);
  /** @param {number} number */
  const x = (number) => left + 8 + (number / last) * (right - left - 16);
  /** @param {number} cycles */
  const y = (cycles) => bottom - ((Math.min(cycles, high) - low) / (high - low)) * (bottom - top);
  /** @param {string} words @param {number} atX @param {number} atY @param {string} anchor */
  const text = (words, atX, atY, anchor) => svg("text", { x: atX, y: atY, "text-anchor": anchor }, words);
  /** @param {number} from @param {number} to @param {number} by */
  const ticks = (from, to, by) => Array.from({ length: Math.floor((to - from) / by + 1e-9) + 1 }, (_, i) => from + i * by);

  let best = Infinity;
  let line = "";
  const every = Math.ceil(trials.length / MOST_DOTS);
  const dots = trials.flatMap((trial, index) => {
    const isRecord = trial.status === "ok" && trial.cycles < best && (defaultMayWin || trial.number > 0);
    if (isRecord) line += line ? `H${x(trial.number)}V${y(trial.cycles)}` : `M${x(trial.number)} ${y(trial.cycles)}`;
    if (isRecord) best = trial.cycles;
    if (!isRecord && index % every !== 0) return [];
    return [svg("circle", {
      cx: x(trial.number), cy: trial.status === "ok" ? y(trial.cycles) : top - 20, r: isRecord ? 4.5 : 3,
      fill: isRecord ? "var(--good)" : STATUSES[trial.status].fill, opacity: isRecord ? 1 : 0.7, ...tooltip(() => describe(trial, knobs)),
    })];
  });
  const usual = trials[0].number === 0 && trials[0].status === "ok" && trials[0].cycles <= high ? y(trials[0].cycles) : null;
  return svg("svg", { class: "roofline progress", viewBox: "0 0 630 306", role: "img", "aria-label": "The cycles of each trial" },
    ticks(low, high, step).flatMap((cycles) => [svg("path", { class: "grid", d: `M${left} ${y(cycles)}H${right}` }), text(rounded(cycles), left - 6, y(cycles) + 4, "end")]),
    ticks(0, last, Math.max(roundStep(last / 8), 1)).map((number) => text(count(number), x(number), bottom + 15, "middle")),
    text("no time", left - 6, top - 16, "end"), text("cycles by trial, and the best so far", (left + right) / 2, bottom + 32, "middle"),
    usual !== null && [svg("path", { d: `M${left} ${usual}H${right}`, stroke: "var(--soft)", "stroke-dasharray": "4 4" }), text("default", right, usual - 5, "end")],
    line !== "" && svg("path", { d: `${line}H${right}`, fill: "none", stroke: "var(--good)", "stroke-width": 2 }), dots);
}

/** @param {Trial[]} trials @param {string[]} knobs */
export function knobEffects(trials, knobs) {
  const least = summarise(trials).best?.cycles;
  const varying = varyingKnobs(trials, knobs);
  if (!least || varying.length === 0) return null;
  const widest = Math.max(0.01, ...varying.flatMap(({ values }) => values.map(({ best }) => Math.min((best?.cycles ?? 0) / least - 1, 1))));
  const panels = varying.map(({ name, values }) => el("div", { class: "effect" }, el("h3", {}, name), values.map((group) => {
    const share = group.best ? Math.min((group.best.cycles / least - 1) / widest, 1) : Number(group.isSlower);
    return el("div", { class: group.best?.cycles === least ? "good" : "", ...tooltip(() => groupText(group, knobs)) },
      el("span", { class: "number clip" }, group.value),
      el("div", { class: "meter" }, share > 0 && el("div", { style: `width: ${100 * share}%; background: var(--${group.best ? "accent" : "launch"})` })),
      el("span", { class: "number" }, lossText(group, least)));
  })));
  return card("knobs", "Each knob's effect", "How much slower than the winner the best trial with each value is. The knob that matters most is first.",
    el("div", { class: "effects" }, panels));
}

/** @param {Trial[]} trials @param {string[]} knobs */
export function heatMap(trials, knobs) {
  const least = summarise(trials).best?.cycles;
  const varying = varyingKnobs(trials, knobs);
  if (!least || varying.length < 2) return null;
  const table = el("table", { class: "heat" });
  const [down, across] = ["Rows", "Columns"].map((label, first) => {
    const select = el("select", { "aria-label": label, change: () => draw() }, varying.map(({ name }) => el("option", {}, name)));
    select.selectedIndex = first;
    return select;
  });
  /** @param {Trial[] | undefined} own */
  const cell = (own) => {
    if (!own) return el("td");
    const group = summarise(own);
    const warmth = group.best ? Math.max(0, 1 - Math.sqrt((group.best.cycles / least - 1) / 0.5)) : 0;
    return el("td", {
      class: group.best ? (group.best.cycles === least ? "timed winner" : "timed") : "untimed",
      style: `--warmth: ${6 + 54 * warmth}%`, ...tooltip(() => groupText(group, knobs)),
    }, lossText(group, least));
  };
  const draw = () => {
    const { knob, values: columns } = varying[across.selectedIndex];
    table.replaceChildren(el("tr", {}, el("th"), columns.map(({ value }) => el("th", {}, value))),
      ...byValue(trials, varying[down.selectedIndex].knob).map(([value, row]) => {
        const cells = new Map(byValue(row, knob));
        return el("tr", {}, el("th", { class: "number" }, value), columns.map((column) => cell(cells.get(column.value))));
      }));
  };
  draw();
  return card("heat", "Two knobs", "The best trial with each pair. ✕ does not fit or fails, and a blank was not tried.",
    el("div", { class: "toolbar" }, down, el("span", { class: "note" }, "down, and"), across, el("span", { class: "note" }, "across")),
    el("div", { class: "wide tall" }, table));
}

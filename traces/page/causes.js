// What cycles are spent on, and the bars that show it. A cause's key is also its colour's name.
import { count, percent } from "./format.js";
import { el, showTooltip } from "./shell.js";

/** In the order of traces/causes.h. @type {Record<string, string>} */
export const CAUSE_LABELS = {
  launch: "launch",
  scalar: "scalar code",
  vector: "vector work",
  cube: "cube work",
  load: "loads",
  store: "stores",
  move: "on-chip moves",
  bank_conflict: "bank conflicts",
  short_bursts: "short bursts",
  memory_contention: "memory contention",
  memory_latency: "memory latency",
  result_latency: "result latency",
  synchronisation: "flags in flight",
  unexplained: "unexplained",
};
export const CAUSES = Object.keys(CAUSE_LABELS);

/** In the order in which data flows through a core. @type {Record<string, string>} */
export const PIPE_COLORS = {
  S: "scalar", MTE2: "load", MTE1: "move", M: "cube", FIX: "store", V: "vector", MTE3: "store",
};

/** @typedef {{label: string, value: number, fill: string, ink?: string}} Part with `ink`, it is named in the bar */

/** @param {Record<string, number>} cycles by cause @returns {Part[]} */
export function causeParts(cycles) {
  return CAUSES.filter((cause) => cycles[cause] > 0)
    .map((cause) => ({ label: CAUSE_LABELS[cause], value: cycles[cause], fill: `var(--${cause})` }));
}

/** @param {Part[]} parts */
function sumOf(parts) {
  return parts.reduce((sum, part) => sum + part.value, 0);
}

/** @param {Part[]} parts */
export function stackedBar(parts) {
  const total = sumOf(parts);
  /** @param {Part} part */
  const share = (part) => `${part.label} ${percent(part.value, total)}`;
  return el("div", { class: "bar", role: "img", "aria-label": parts.map(share).join(", ") },
    parts.map((part) => el("div", {
      class: part.ink ? "named" : "",
      style: `flex-grow: ${part.value}; background: ${part.fill}; color: ${part.ink ?? "inherit"}`,
      mousemove: (event) => showTooltip(event, `${share(part)}\n${count(part.value)} cycles`),
      mouseleave: (event) => showTooltip(event, ""),
    }, part.ink && el("span", {}, share(part)))));
}

/** With figures, it is sorted by them. @param {Part[]} parts */
export function legend(parts, withFigures = true) {
  const sorted = withFigures ? [...parts].sort((a, b) => b.value - a.value) : parts;
  return el("div", { class: "legend" }, sorted.map((part) => el("span", {},
    el("span", { class: "swatch", style: `background: ${part.fill}` }), part.label,
    withFigures && el("span", { class: "number" }, count(part.value)))));
}

/** @param {number} fraction @param {string} color */
export function meter(fraction, color) {
  const style = `width: ${100 * Math.min(fraction, 1)}%; background: var(--${color})`;
  return el("div", { class: "meter" }, fraction > 0 && el("div", { style }));
}

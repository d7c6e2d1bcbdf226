// The counters as pictures: each pipe's time, the memory paths and the roofline.
import { CAUSES, PIPE_COLORS, causeParts, legend, meter, stackedBar } from "./causes.js";
import { metric, percent, rounded } from "./format.js";
import { card, el, svg } from "./shell.js";

/** @typedef {import("./summary.js").Summary} Summary */
/** @typedef {import("./causes.js").Part} Part */

/** @param {string} color */
function hatched(color) {
  /** @param {number} strength */
  const tint = (strength) => `color-mix(in srgb, var(--${color}) ${strength}%, var(--card))`;
  return `repeating-linear-gradient(135deg, ${tint(14)} 0 4px, ${tint(32)} 4px 6px)`;
}

/** @param {string} pipe @param {string} key of its split @param {number} value @returns {Part} */
function idlePart(pipe, key, value) {
  const ink = "var(--ink)";
  if (key === "queue_full") return { label: "a queue is full", value, fill: hatched("memory_contention"), ink };
  if (key === "queue_empty") return { label: pipe === "S" ? "starting or ending" : "queue empty", value, fill: "color-mix(in srgb, var(--line) 60%, var(--card))", ink };
  const awaited = key.replace("waiting_for_", "");
  const name = { ALL: "all pipes", cores: "other cores" }[awaited] ?? awaited;
  return { label: `waiting for ${name}`, value, fill: hatched(PIPE_COLORS[awaited] ?? "synchronisation"), ink };
}

/** @param {Summary} summary */
export function pipes(summary) {
  /** @type {Map<string, Part>} */
  const key = new Map();
  const rows = Object.keys(PIPE_COLORS).filter((pipe) => summary.pipes[pipe].instructions > 0).flatMap((pipe) => {
    const { split, busy_cycles: busy, total_cycles: total } = summary.pipes[pipe];
    const idle = Object.entries(split).filter(([name]) => !CAUSES.includes(name));
    const parts = [...causeParts(split), ...idle.map(([name, value]) => idlePart(pipe, name, value))];
    for (const part of parts) key.set(part.label, part);
    return [el("b", {}, pipe), stackedBar(parts), el("span", { class: "number note" }, `${percent(busy, total)} busy`)];
  });
  const parts = [...key.values()].sort((a, b) => Number(Boolean(a.ink)) - Number(Boolean(b.ink)));
  return rows.length === 0 ? null : card("pipes", "Pipes", "Every cycle of each pipe, over all cores that have it.",
    el("div", { class: "pipes" }, rows), legend(parts, false));
}

/** @param {Summary} summary */
export function memoryPaths({ memory, cycles, time_us: time }) {
  const peaks = memory.peak_bytes_per_cycle;
  const paths = [
    { name: "HBM → L2", bytes: memory.hbm_read_bytes, peak: peaks.HBM, color: "memory_contention" },
    { name: "L2 → HBM", bytes: memory.hbm_write_bytes, peak: peaks.HBM, color: "memory_contention" },
    { name: "L2 ⇄ all cores", bytes: memory.gm_read_bytes + memory.gm_write_bytes, peak: peaks.L2, color: "scalar" },
    ...Object.entries(memory.paths).map(([path, bytes]) => ({
      name: path.replace("_to_", " → "), bytes, peak: peaks[path],
      color: path.startsWith("GM") ? "load" : path.endsWith("GM") ? "store" : "move",
    })),
  ];
  const hits = memory.gm_read_bytes > 0 ? ` ${percent(memory.l2_read_hit_rate, 1)} of reads hit L2.` : "";
  /** @param {string} text */
  const cell = (text) => el("td", { class: "number" }, text);
  return card("memory", "Memory paths", `Over the whole run and the whole chip.${hits}`, el("table", {},
    el("thead", {}, el("tr", {}, el("th", {}, "Path"), ["Bytes", "Rate", "", "Of peak"].map((name) => el("th", { class: "number" }, name)))),
    el("tbody", {}, paths.map(({ name, bytes, peak, color }) => el("tr", {},
      el("td", {}, name), cell(metric(bytes, "B")), cell(metric(time > 0 ? (bytes / time) * 1e6 : 0, "B/s")),
      el("td", {}, peak > 0 && meter(bytes / (peak * cycles), color)), cell(peak > 0 ? percent(bytes, peak * cycles) : ""))))));
}

/** @param {Summary} summary */
export function roofline({ arithmetic, memory, mhz, cycles }) {
  const traffic = [
    { name: "L2", bytes: memory.gm_read_bytes + memory.gm_write_bytes, color: "load" },
    { name: "HBM", bytes: memory.hbm_read_bytes + memory.hbm_write_bytes, color: "memory_contention" },
  ].filter(({ bytes }) => bytes > 0);
  if (!arithmetic || !(arithmetic.peak_operations_per_cycle > 0) || traffic.length === 0) {
    return card("roofline", "Roofline", "", el("p", { class: "note" }, "It takes both arithmetic and transfers to place a kernel here."));
  }
  const peak = arithmetic.peak_operations_per_cycle * mhz * 1e6;
  const reached = (arithmetic.operations / cycles) * mhz * 1e6;
  const roofs = traffic.map((level) => {
    const bandwidth = memory.peak_bytes_per_cycle[level.name] * mhz * 1e6;
    return { ...level, bandwidth, ridge: peak / bandwidth, intensity: arithmetic.operations / level.bytes };
  });
  const across = roofs.flatMap(({ ridge, intensity }) => [Math.log10(ridge), Math.log10(intensity)]);
  const [x0, x1] = [Math.floor(Math.min(...across) - 0.6), Math.ceil(Math.max(...across) + 0.4)];
  const [y0, y1] = [Math.floor(Math.log10(Math.min(reached, peak / 10)) - 0.2), Math.log10(peak) + 0.3];
  const [left, right, top, bottom] = [74, 610, 6, 236];
  /** @param {number} value */
  const x = (value) => left + ((Math.log10(value) - x0) / (x1 - x0)) * (right - left);
  /** @param {number} value */
  const y = (value) => bottom - ((Math.log10(value) - y0) / (y1 - y0)) * (bottom - top);
  /** @param {number} from @param {number} to */
  const powers = (from, to) => Array.from({ length: Math.floor(to) - from + 1 }, (_, i) => 10 ** (from + i));
  /** @param {string} words @param {number} atX @param {number} atY @param {string} anchor */
  const text = (words, atX, atY, anchor) => svg("text", { x: atX, y: atY, "text-anchor": anchor }, words);

  const chart = svg("svg", { class: "roofline", viewBox: "0 0 630 272", role: "img", "aria-label": "Roofline" },
    powers(x0, x1).flatMap((value) => [svg("path", { class: "grid", d: `M${x(value)} ${top}V${bottom}` }),
      text(rounded(value), x(value), bottom + 15, "middle")]),
    powers(y0, y1).flatMap((value) => [svg("path", { class: "grid", d: `M${left} ${y(value)}H${right}` }),
      text(metric(value, "OPS"), left - 6, y(value) + 4, "end")]),
    text("operations per byte", (left + right) / 2, bottom + 32, "middle"),
    svg("path", { d: `M${x(Math.min(...roofs.map(({ ridge }) => ridge)))} ${y(peak)}H${right}`, stroke: `var(--${arithmetic.unit})`, "stroke-width": 2.5 }),
    text(`${arithmetic.unit} peak in ${arithmetic.dtype}, ${metric(peak, "OPS")}`, right - 4, y(peak) - 7, "end"),
    roofs.flatMap(({ bandwidth, ridge, intensity, color }) => {
      const begin = Math.max(10 ** x0, 10 ** y0 / bandwidth);
      const stroke = `var(--${color})`;
      return [svg("path", { d: `M${x(begin)} ${y(begin * bandwidth)}L${x(ridge)} ${y(peak)}`, stroke, "stroke-width": 2.5 }),
        svg("path", { d: `M${x(intensity)} ${y(reached)}V${y(Math.min(peak, intensity * bandwidth))}`, stroke, "stroke-dasharray": "3 3" }),
        svg("circle", { cx: x(intensity), cy: y(reached), r: 5.5, fill: stroke, stroke: "var(--card)", "stroke-width": 1.5 })];
    }));
  const key = roofs.map(({ name, bandwidth, intensity, color }) =>
    ({ label: `${name}: ${metric(bandwidth, "B/s")} peak, ${rounded(intensity)} operations per byte`, value: 0, fill: `var(--${color})` }));
  return card("roofline", "Roofline", `The run reaches ${metric(reached, "OPS")}, ${percent(reached, peak)} of the ${arithmetic.unit} peak.`,
    chart, legend(key, false));
}

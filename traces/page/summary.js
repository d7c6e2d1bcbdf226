// The part of summary.json that a report shows, and the verdict and findings at its top.
import { causeParts, legend, meter, stackedBar } from "./causes.js";
import { baseName, count, duration, hex, metric, percent, plural } from "./format.js";
import { card, el, link, prose } from "./shell.js";

/**
 * @typedef {{kind: string, title: string, cycles: number, cause: string, advice: string, source: string | null, addr: number | null}} Loss
 * @typedef {object} Finding
 * @property {string} kind
 * @property {"error" | "warning" | "advice"} severity
 * @property {string} message
 * @property {number | null} core
 * @property {string | null} pipe
 * @property {string | null} source
 * @property {string | null} other_source
 * @property {{space: string, tensor: string | null, first: number, end: number} | null} bytes
 * @property {number} cycle
 * @property {number} count
 * @typedef {{passed: boolean, mismatches: number, elements: number, first_mismatch: {index: number[], got: string, expected: string} | null}} Comparison
 * @typedef {object} Memory
 * @property {number} gm_read_bytes
 * @property {number} gm_write_bytes
 * @property {number} hbm_read_bytes
 * @property {number} hbm_write_bytes
 * @property {number} l2_read_hit_rate
 * @property {Record<string, number>} paths
 * @property {Record<string, number>} peak_bytes_per_cycle
 * @typedef {object} Summary
 * @property {number} mhz
 * @property {number} cycles
 * @property {number} time_us
 * @property {number} roofline_us
 * @property {number} instructions
 * @property {boolean} completed
 * @property {boolean} timing_only
 * @property {boolean} checkers
 * @property {string | null} algorithm
 * @property {Record<string, number>} tiling
 * @property {{by: string, explanation: string}} bound
 * @property {Loss[]} losses
 * @property {{parts: Record<string, number>}} critical_path
 * @property {Record<string, {instructions: number, busy_cycles: number, total_cycles: number, split: Record<string, number>}>} pipes
 * @property {Memory} memory
 * @property {{unit: string, dtype: string, operations: number, peak_operations_per_cycle: number} | null} arithmetic
 * @property {{passed: boolean, outputs: Record<string, Comparison>} | null} reference
 * @property {Finding[]} findings
 * @typedef {import("./timeline.js").Timeline} Timeline
 */

/** @type {Record<string, string>} */
const LOSS_COLORS = {
  bank_conflict: "bank_conflict",
  short_bursts: "short_bursts",
  scalar_overhead: "scalar",
  memory_traffic: "memory_contention",
  launch: "faint",
};

/** @param {string} text */
function pill(text, tone = "plain") {
  return el("span", { class: `pill ${tone}` }, text);
}

/** @param {Summary} summary */
function statusPills({ reference, findings, completed, checkers, timing_only: timingOnly, algorithm, tiling }) {
  const pills = [];
  if (!completed) pills.push(pill("stopped on an error", "error"));
  else if (!reference) pills.push(pill(timingOnly ? "timing only" : "values not compared"));
  else pills.push(reference.passed ? pill("✓ matches the reference", "good") : pill("wrong values", "error"));
  for (const severity of ["error", "warning"]) {
    const found = findings.filter((finding) => finding.severity === severity).length;
    if (found > 0) pills.push(el("a", { href: "#findings" }, pill(plural(found, severity), severity)));
  }
  if (!checkers) pills.push(pill("checkers off"));
  else if (findings.length === 0) pills.push(pill("✓ no findings", "good"));
  const knobs = Object.entries(tiling).map(([knob, value]) => `${knob}=${value}`);
  if (algorithm) pills.push(pill([algorithm, ...knobs].join(" · ")));
  return el("div", { class: "pills" }, pills);
}

/** @param {Summary} summary */
function stats(summary) {
  const { memory, time_us: time, roofline_us: roofline } = summary;
  const bytes = memory.gm_read_bytes + memory.gm_write_bytes;
  const figures = [[count(summary.cycles), "cycles"], [count(summary.instructions), "instructions"]];
  if (bytes > 0) figures.push([metric((bytes / time) * 1e6, "B/s"), "to and from GM"]);
  if (summary.completed && roofline > 0) figures.push([`${(time / roofline).toFixed(2)}×`, "the roofline"]);
  return el("div", { class: "stats" },
    figures.map(([value, name]) => el("div", {}, el("b", {}, value), el("span", { class: "note" }, name))));
}

/** @param {Loss} loss @param {number} rank @param {number} cycles @param {Timeline} timeline */
function lossCard(loss, rank, cycles, timeline) {
  const { addr, source } = loss;
  return el("article", { class: "loss" },
    el("header", {}, el("span", { class: "rank" }, String(rank)), el("h3", {}, loss.title),
      el("span", { class: "number note" }, `${plural(loss.cycles, "cycle")} · ${percent(loss.cycles, cycles)}`)),
    meter(loss.cycles / cycles, LOSS_COLORS[loss.kind] ?? "accent"),
    prose(loss.cause, "cause"), prose(loss.advice),
    addr !== null && el("footer", {}, link("Show in the timeline", () => timeline.showStatement(addr)),
      source && link(baseName(source), () => timeline.showSource?.(addr))));
}

/** @param {Summary} summary @param {Timeline} timeline */
export function verdict(summary, timeline) {
  const [time, unit] = duration(summary.time_us);
  const parts = causeParts(summary.critical_path.parts);
  return el("section", { id: "verdict", class: "card verdict" },
    el("div", { class: "headline" },
      el("div", { class: "time" }, time, el("small", {}, unit)),
      el("div", { class: "bound" }, el("p", {}, summary.bound.explanation), statusPills(summary)),
      stats(summary)),
    parts.length > 0 && el("div", { class: "path" },
      el("div", { class: "label" }, "The critical path, in cycles"), stackedBar(parts), legend(parts)),
    summary.losses.length > 0 &&
      el("div", { class: "losses" }, summary.losses.map((loss, i) => lossCard(loss, i + 1, summary.cycles, timeline))));
}

/** @param {Finding} finding @param {Timeline} timeline */
function findingRow(finding, timeline) {
  const statements = [...new Set([finding.source, finding.other_source])]
    .map((source) => timeline.run.statements.find(({ file, line }) => `${file.name}:${line}` === source));
  const isShown = timeline.run.lanes.some((lane) => lane.core.id === finding.core);
  const { bytes } = finding;
  const message = timeline.run.data.files.reduce((text, { name }) => text.split(name).join(baseName(name)), finding.message);
  return el("div", { class: "finding" },
    el("div", {}, pill(finding.kind.replaceAll("_", " "), finding.severity),
      bytes && el("p", { class: "note mono" }, `${bytes.tensor ?? bytes.space} ${hex(bytes.first)}–${hex(bytes.end - 1)}`)),
    prose(message + (finding.count > 1 ? ` (${count(finding.count)} times)` : "")),
    el("div", { class: "links" },
      finding.core !== null && link(`Cycle ${count(finding.cycle)}${isShown ? "" : ", on a core left out"}`, () => timeline.showPlace(finding)),
      statements.map((statement) => statement && link(statement.place, () => timeline.showSource?.(statement.number)))));
}

/** Null if there are none, and no output is wrong. @param {Summary} summary @param {Timeline} timeline */
export function findingList(summary, timeline) {
  const order = ["error", "warning", "advice"];
  const sorted = [...summary.findings].sort((a, b) => order.indexOf(a.severity) - order.indexOf(b.severity));
  const rows = sorted.map((finding) => findingRow(finding, timeline));
  timeline.marks = sorted.filter(({ core, severity }) => core !== null && severity !== "advice")
    .map(({ cycle, severity }) => ({ cycle, color: severity === "error" ? "bad" : "warn" }));
  for (const [name, { first_mismatch: first, mismatches, elements }] of Object.entries(summary.reference?.outputs ?? {})) {
    if (!first) continue;
    rows.unshift(el("div", { class: "finding" }, el("div", {}, pill("mismatch", "error")), el("p", {},
      `${name}[${first.index.join(", ")}] is ${first.got}, but ${first.expected} is expected; ` +
      `${count(mismatches)} of ${plural(elements, "element")} mismatch.`)));
  }
  return rows.length > 0 ? card("findings", "Findings", "", el("div", { class: "list" }, rows)) : null;
}

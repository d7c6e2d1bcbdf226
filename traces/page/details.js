// The panel beside the timeline.
import { CAUSES, causeParts, legend, stackedBar } from "./causes.js";
import { count, duration, metric, plural } from "./format.js";
import { el, link } from "./shell.js";
import { firstAbove } from "./track.js";

/**
 * @typedef {import("./run.js").Item} Item
 * @typedef {import("./shell.js").Child} Child
 * @typedef {import("./timeline.js").Timeline} Timeline
 */

/** @param {string[][]} pairs */
function facts(pairs, className = "") {
  return el("dl", { class: className }, pairs.flatMap(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]));
}

/** @param {string} text */
function heading(text) {
  return el("div", { class: "label" }, text);
}

/** @param {Record<string, number>} cycles */
function split(cycles) {
  const parts = causeParts(cycles);
  return parts.length > 0 ? [stackedBar(parts), legend(parts)] : [];
}

/** @param {Timeline} timeline */
export function describeNothing(timeline) {
  const present = new Set([timeline.run.path, ...timeline.run.lanes.map((lane) => lane.track)]
    .flatMap((track) => [...track.sums.keys()]));
  const key = legend(causeParts(Object.fromEntries([...present].map((cause) => [cause, 1]))), false);
  key.append(el("span", {}, el("span", { class: "swatch", style: "height: 2px; background: var(--ink)" }), "on the critical path"));
  return [el("p", { class: "note" }, "Select an instruction to see its operands, its source and what it waited for."),
    heading("Colours"), key, heading("Controls"),
    facts([["Zoom", "wheel, or W and S"], ["Pan", "drag, or A and D"], ["Measure", "shift-drag, or drag the ruler"],
      ["Fit the selection", "F"], ["Whole run", "0"], ["Along the lane", ", and ."], ["Search", "/ then Enter"]])];
}

/** @param {Timeline} timeline @param {number[]} range */
export function describeRange(timeline, [from, to]) {
  const { path, pathCauses, data } = timeline.run;
  /** @type {Record<string, number>} */
  const cycles = {};
  for (let i = firstAbove(path.to, from); i < path.to.length && path.from[i] < to; i++) {
    const cause = CAUSES[pathCauses[i]];
    cycles[cause] = (cycles[cause] ?? 0) + Math.min(to, path.to[i]) - Math.max(from, path.from[i]);
  }
  return [el("h3", {}, `${plural(to - from, "cycle")} measured`),
    facts([["From", count(from)], ["To", count(to)], ["Time", duration((to - from) / data.mhz).join(" ")]]),
    heading("The critical path in it"), ...split(cycles)];
}

/** What an instruction was held up by, in sentences. */
class Causes {
  /** @param {Timeline} timeline */
  constructor(timeline) {
    this.timeline = timeline;
  }

  /** @param {Item} item */
  #linkTo(item) {
    const { place } = item.lane.statementAt(item.index);
    return link(item.lane.name(item.index) + (place && ` at ${place}`), () => this.timeline.reveal(item));
  }

  /** @param {Item} item @returns {Child[]} */
  #flag({ lane, index }) {
    const set = lane.partner(index);
    const work = set && set.lane.workBefore(set.index);
    const source = work ?? set;
    return [`a flag from ${lane.statementAt(index).operands[0]}`, source && (work ? ", set after " : ": "),
      source && this.#linkTo(source)];
  }

  /** @param {Item} item @returns {Child[]} */
  #drain({ lane, index }) {
    if (lane.pipe === "S") return ["every pipe to drain"];
    const work = lane.workBefore(index);
    return ["a barrier", work && " after ", work && this.#linkTo(work)];
  }

  /** @param {Item} item @returns {Child[]} */
  #awaited(item) {
    const kind = item.lane.kind(item.index);
    if (kind === "wait") return this.#flag(item);
    if (kind === "wait_cores") return ["a signal from other cores"];
    return kind === "barrier" ? this.#drain(item) : [this.#linkTo(item), ", ahead of it in the pipe"];
  }

  /** @param {Item} item @returns {Child[][]} */
  of(item) {
    const { lane, index } = item;
    const kind = lane.kind(index);
    const cycles = lane.end[index] - lane.start[index];
    const sentences = [];
    if (lane.queued[index] > 0 && index > 0) {
      // What took no time did not hold it up.
      let ahead = index - 1;
      while (ahead > 0 && (["set", "signal"].includes(lane.kind(ahead)) || lane.start[ahead] === lane.end[ahead])) ahead--;
      sentences.push([`It queued for ${plural(lane.queued[index], "cycle")}. What held it last was `,
        ...this.#awaited({ lane, index: ahead })]);
    } else if (lane.pipe !== "S") {
      sentences.push(["It started as soon as the scalar unit dispatched it"]);
    }
    if (kind === "wait" || kind === "barrier" || kind === "wait_cores") {
      sentences.push([`It waited ${plural(cycles, "cycle")} for `, ...this.#awaited(item)]);
    }
    const blocked = kind === "work" ? lane.details(index)[1] : 0;
    if (blocked > 0) sentences.push([`It waited ${plural(blocked, "cycle")} for a unit flag in L0C`]);
    const wait = kind === "set" && lane.partner(index);
    if (wait) sentences.push(["It releases ", this.#linkTo(wait), ` in ${wait.lane.pipe}`]);
    return sentences;
  }
}

/** @param {Timeline} timeline @param {Item} item @returns {Child[]} */
export function describeItem(timeline, item) {
  const { lane, index } = item;
  const statement = lane.statementAt(index);
  const [start, end] = [lane.start[index], lane.end[index]];
  const isRun = lane.isScalarRun[index] === 1;
  const figures = [["Cycles", `${count(start)} to ${count(end)}`], ["Takes", plural(end - start, "cycle")]];
  /** @type {Record<string, number>} */
  const cycles = {};
  if (isRun) figures.push(["Instructions", count(lane.extra[index])]);
  if (lane.kind(index) === "work") {
    const [bytes] = lane.details(index);
    if (bytes > 0) figures.push(["Moves", metric(bytes, "B")]);
    lane.visitParts(index, end - start, (cause, part) => (cycles[cause] = part));
  }
  const sourceLine = statement.file.text.split("\n")[statement.line - 1]?.trim();
  const { showSource } = timeline;
  const sentences = new Causes(timeline).of(item);
  const operands = isRun ? [] : lane.operands(index);
  return [
    el("h3", { class: "mono" }, lane.name(index)),
    el("p", { class: "note" }, `Core ${lane.core.id} · block ${lane.block[index]} · pipe ${lane.pipe}`),
    facts(figures), ...split(cycles),
    sentences.length > 0 && heading(lane.kind(index) === "set" ? "Before and after" : "Waited for"),
    ...sentences.map((sentence) => el("p", {}, sentence, ".")),
    heading(isRun ? "Begins at" : "Source"),
    el("p", {}, showSource ? link(statement.place || `instruction ${statement.number}`, () => showSource(statement.number)) : statement.place),
    el("code", { class: "quote" }, sourceLine || statement.text),
    operands.length > 0 && heading("Operands"), operands.length > 0 && facts(operands, "mono"),
  ];
}

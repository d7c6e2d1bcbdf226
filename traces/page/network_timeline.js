// A network's streams and its memory over time, beside the details of one task.
import { PIPE_COLORS, meter } from "./causes.js";
import { count, metric, percent, roundStep } from "./format.js";
import { colorOf, pagedTwin, tensorText, timeText } from "./network_data.js";
import { el, themed } from "./shell.js";
import { GUTTER, Plot, View, withinAxis } from "./view.js";

/** @typedef {import("./network_data.js").Task} Task */
/** @typedef {import("./network_data.js").GraphNode} GraphNode */
/** @typedef {import("./view.js").Axis} Axis */

const RULER = 24;
const HOST_ROW = 22;
const STREAM_ROW = 40;
const LEAST_HEIGHT = 500;

/** @param {[string, string | false | undefined][]} rows those without a value are left out */
function facts(rows) {
  return el("dl", {}, rows.flatMap(([name, value]) => (value ? [el("dt", {}, name), el("dd", {}, value)] : [])));
}

export class StreamTimeline {
  /** @type {Task | undefined} */
  selected;

  /** @param {import("./network_data.js").Network} network @param {import("./network_data.js").Colors} colors */
  constructor(network, colors) {
    this.network = network;
    this.colors = colors;
    this.tasks = [...network.kernels, ...network.copies].sort((a, b) => a.start - b.start);
    this.memoryTop = RULER + HOST_ROW + network.network.streams * STREAM_ROW + 24;
    this.view = new View(network.time_us);
    this.plot = new Plot(this.view, network.mhz, "Streams and memory over time", (context, _, height) => this.paint(context, height));
    this.plot.canvas.style.height = `${Math.max(LEAST_HEIGHT, this.memoryTop + 130)}px`;
    this.plot.zoomOnWheel();
    this.plot.listen({
      hover: (x, y) => this.describeAt(x, y),
      click: (x, y) => this.select(this.taskAt(x, y) ?? this.selected),
      drag: (x) => this.plot.panFrom(x),
    });
    this.details = el("aside", { class: "details" });
    this.element = el("div", { class: "timeline streams" }, el("div", { class: "plots" }, this.plot.canvas), this.details);
    const wrong = this.tasks.find((task) => this.nodeOf(task)?.check?.passed === false);
    this.select(wrong ?? [...network.kernels].sort((a, b) => b.cycles - a.cycles)[0] ?? this.tasks[0]);
  }

  /** @param {Task} task */
  nodeOf(task) {
    return task.node === null ? undefined : this.network.nodes[task.node];
  }

  /** @param {number} cycles */
  time(cycles) {
    return timeText(cycles / this.network.mhz);
  }

  /** @param {number} x @param {number} y */
  taskAt(x, y) {
    const stream = Math.floor((y - RULER - HOST_ROW) / STREAM_ROW);
    const cycle = this.plot.axis().cycle(x);
    return this.tasks.find((task) => x >= GUTTER && task.stream === stream && task.start <= cycle && cycle < task.start + task.cycles);
  }

  /** @param {number} x @param {number} y */
  describeAt(x, y) {
    const task = this.taskAt(x, y);
    if (task) return `${task.name}\n${task.op}, ${this.time(task.cycles)}`;
    const cycle = this.plot.axis().cycle(x);
    const live = this.network.live_bytes.filter(([from]) => from <= cycle).at(-1);
    return live && y > this.memoryTop && x >= GUTTER ? `${metric(live[1], "B")} live` : "";
  }

  /** Selects it, and brings it into view. @param {Task} task */
  reveal(task) {
    const span = Math.min(this.view.span, (12 * task.cycles) / this.network.mhz);
    this.view.show((task.start + task.cycles / 2) / this.network.mhz - span / 2, span);
    this.select(task);
    this.element.scrollIntoView({ block: "center" });
  }

  /** @param {Task | undefined} task */
  select(task) {
    this.selected = task;
    this.plot.redraw();
    if (!task) return;
    const node = this.nodeOf(task);
    const { busy = {}, cores, instructions, l2_read_hit_rate: hits } = task;
    const check = node?.check;
    const pipes = Object.keys(PIPE_COLORS).filter((pipe) => busy[pipe] > 0).flatMap((pipe) => [
      el("b", {}, pipe), meter(busy[pipe], PIPE_COLORS[pipe]), el("span", { class: "number note" }, percent(busy[pipe], 1))]);
    this.details.replaceChildren(
      el("h3", {}, task.name), el("p", {}, task.op),
      node && task.engine !== "copy" ? this.wayDown(node) : "",
      facts([
        ["Takes", `${this.time(task.cycles)}, ${percent(task.cycles, this.network.cycles)} of the run`],
        ["Starts", `at ${this.time(task.start)} on stream ${task.stream}`],
        ["Cores", cores !== undefined && `${cores}, with ${count(instructions ?? 0)} instructions`],
        ["Moves", metric(task.bytes, "B") + (hits === undefined ? "" : `; ${percent(hits, 1)} of reads hit L2`)],
        ["Values", check ? `${check.passed ? "right" : "WRONG"}: ${check.max_scaled_error.toExponential(1)} of ${check.tolerance.toExponential(1)} allowed` : false],
      ]),
      pipes.length > 0 ? el("div", { class: "busy" }, pipes) : "",
      ...(node ? this.nodeFacts(node) : []));
  }

  /** @param {GraphNode} node */
  wayDown(node) {
    if (node.why_ai_cpu) return el("p", { class: "warning" }, `On the AI CPU, as ${node.why_ai_cpu}. Its time is a stated cost.`);
    const twin = pagedTwin(this.network, node);
    const option = el("code", {}, `--trace-node '${node.name.replaceAll("'", "'\\''")}'`);
    return el("p", {},
      twin?.report && el("a", { class: "link", href: twin.report }, "Open its pipelines →"),
      twin !== node && el("span", { class: "note" },
        twin ? ` They are of ${twin.name}, which runs the same kernel. For its own, run with ` : "For its pipelines, run with ", option));
  }

  /** @param {GraphNode} node */
  nodeFacts({ inputs, outputs, sources, algorithm, tiling, tuned }) {
    const knobs = Object.entries(tiling).map(([knob, value]) => `${knob}=${value}`).join(" ");
    /** @type {[string, string[]][]} */
    const sections = [
      ["Inputs", inputs.map(tensorText)],
      ["Outputs", outputs.map(tensorText)],
      [tuned ? "Tiling, from the bank" : "Tiling", algorithm ? [`${algorithm}: ${knobs}`] : []],
      ["The model's nodes", sources.length > 0 ? [sources.join(", ")] : []],
    ];
    return sections.filter(([, lines]) => lines.length > 0)
      .flatMap(([title, lines]) => [el("div", { class: "label" }, title), el("p", { class: "lines" }, lines.join("\n"))]);
  }

  /** @param {CanvasRenderingContext2D} context @param {number} height */
  paint(context, height) {
    const axis = this.plot.axis();
    context.fillStyle = themed("soft");
    context.fillText("host", 10, RULER + HOST_ROW / 2);
    for (let stream = 0; stream < this.network.network.streams; stream++) {
      context.fillText(`stream ${stream}`, 10, RULER + HOST_ROW + (stream + 0.5) * STREAM_ROW);
    }
    withinAxis(context, axis, 0, height, () => {
      this.paintRuler(context, axis, height);
      for (const task of this.tasks) this.paintTask(context, axis, task);
    });
    this.paintMemory(context, axis, height - 12);
  }

  /** @param {CanvasRenderingContext2D} context @param {Axis} axis @param {number} height */
  paintRuler(context, axis, height) {
    const step = roundStep((this.view.span * 110) / axis.width);
    for (let tick = Math.ceil(this.view.from / step); tick * step <= this.view.to; tick++) {
      const x = Math.round(axis.x(tick * step * this.network.mhz));
      context.fillStyle = themed("line");
      context.fillRect(x, 4, 1, height);
      context.fillStyle = themed("soft");
      context.fillText(`${Number((tick * step).toPrecision(9)).toLocaleString("en-US")} µs`, x + 5, 12);
    }
  }

  /** @param {CanvasRenderingContext2D} context @param {Axis} axis @param {Task} task */
  paintTask(context, axis, task) {
    const isSelected = task === this.selected;
    context.fillStyle = themed(isSelected ? "accent" : "faint");
    context.fillRect(axis.clampedX(task.submitted) - 1, RULER + 5, isSelected ? 2 : 1, HOST_ROW - 10);
    if (task.start > axis.to || task.start + task.cycles < axis.from) return;
    const left = axis.clampedX(task.start);
    const width = Math.max(axis.clampedX(task.start + task.cycles) - left - 1, 0.5);
    const top = RULER + HOST_ROW + task.stream * STREAM_ROW + 3;
    const isWrong = this.nodeOf(task)?.check?.passed === false;
    context.fillStyle = themed(isWrong ? "bad" : colorOf(this.colors, task));
    context.fillRect(left, top, width, STREAM_ROW - 6);
    if (isSelected) {
      context.strokeStyle = themed("ink");
      context.lineWidth = 2;
      context.strokeRect(left + 1, top + 1, Math.max(width - 2, 0), STREAM_ROW - 8);
    }
    if (width < 44) return;
    const fits = Math.floor((width - 10) / 6.2);
    context.fillStyle = task.engine === "copy" ? themed("ink") : task.engine === "ai_cpu" ? "#000" : "#fff";
    [task.name, task.op].forEach((text, line) => {
      context.fillText(text.length > fits ? `${text.slice(0, fits - 1)}…` : text, left + 5, top + 11 + 13 * line, width - 8);
    });
  }

  /** @param {CanvasRenderingContext2D} context @param {Axis} axis @param {number} bottom */
  paintMemory(context, axis, bottom) {
    const { live_bytes: series, network: { working_bytes: allocated } } = this.network;
    const scale = (bottom - this.memoryTop) / Math.max(allocated, 1);
    context.fillStyle = themed("soft");
    context.fillText(metric(allocated, "B"), 10, this.memoryTop);
    context.fillText("live memory", 10, (this.memoryTop + bottom) / 2);
    context.fillText("0", 10, bottom - 4);
    withinAxis(context, axis, this.memoryTop - 16, bottom + 1, () => {
      context.fillText("allocated", GUTTER + 5, this.memoryTop - 8);
      context.fillStyle = themed("faint");
      context.fillRect(GUTTER, this.memoryTop, axis.width, 1);
      context.beginPath();
      let y = bottom;
      context.moveTo(GUTTER - 2, y);
      for (const [cycle, bytes] of series) {
        context.lineTo(axis.clampedX(cycle), y);
        y = bottom - bytes * scale;
        context.lineTo(axis.clampedX(cycle), y);
      }
      context.fillStyle = themed("accent-wash");
      context.strokeStyle = themed("accent");
      context.lineWidth = 1.25;
      context.fill();
      context.stroke();
    });
  }
}

// Paints the ruler, the critical path and a lane for each pipe of each core.
import { CAUSES, CAUSE_LABELS, PIPE_COLORS } from "./causes.js";
import { count, duration, percent, plural, roundStep } from "./format.js";
import { themed } from "./shell.js";
import { GUTTER, withinAxis } from "./view.js";

/**
 * @typedef {import("./run.js").Core} Core
 * @typedef {import("./run.js").Item} Item
 * @typedef {import("./run.js").Lane} Lane
 * @typedef {import("./timeline.js").Timeline} Timeline
 */

export const RULER_HEIGHT = 24;
export const HEAD_HEIGHT = 48;
const CORE_HEIGHT = 24;
const LANE_HEIGHT = 24;
const BAR_HEIGHT = 17;
const MOST_ITEMS_WITH_ARROWS = 130;
const PALE_CAUSES = new Set(["launch", "memory_latency", "result_latency", "unexplained"]);

/** Where each core and lane is, down the whole timeline. The critical path's cores come first. */
export class Layout {
  /** @type {Map<Lane, number>} */
  tops = new Map();
  height = 0;

  /** @param {import("./run.js").Run} run */
  constructor(run) {
    const shown = run.cores.filter((core) => core.rows.length > 0);
    this.cores = shown.sort((a, b) => b.pathCycles - a.pathCycles).map((core) => {
      const top = this.height;
      core.rows.forEach((lane, row) => this.tops.set(lane, top + CORE_HEIGHT + row * LANE_HEIGHT));
      this.height += CORE_HEIGHT + core.rows.length * LANE_HEIGHT + 4;
      return { core, top, bottom: this.height };
    });
  }

  /** @param {number} y */
  laneAt(y) {
    for (const [lane, top] of this.tops) if (y >= top && y < top + LANE_HEIGHT) return lane;
    return null;
  }
}

/** @param {Lane} lane @param {number} index */
export function waitLabel(lane, index) {
  const [first] = lane.statementAt(index).operands;
  if (lane.kind(index) === "work") return "waiting for a unit flag";
  if (lane.kind(index) === "wait_cores") return "waiting for other cores";
  return first === "ALL" ? "waiting for all pipes" : `waiting for ${first}`;
}

export class LanePainter {
  /**
   * @param {Timeline} timeline @param {CanvasRenderingContext2D} context
   * @param {number} width @param {number} height
   */
  constructor(timeline, context, width, height) {
    this.timeline = timeline;
    this.run = timeline.run;
    this.context = context;
    this.width = width;
    this.height = height;
    this.axis = timeline.plot.axis();
    this.shift = HEAD_HEIGHT - timeline.scroller.scrollTop;
    this.tickStep = Math.max(1, roundStep(110 / this.axis.scale));
  }

  paint() {
    const { context, axis, timeline } = this;
    const cores = timeline.layout.cores.filter(({ top, bottom }) =>
      bottom + this.shift > HEAD_HEIGHT && top + this.shift < this.height);
    const lanes = cores.flatMap(({ core }) => core.rows);
    for (const x of this.#ticks().map((cycle) => axis.x(cycle))) this.#fill("well", Math.round(x), 0, 1, this.height);
    for (const { core, top } of cores) this.#labelCore(core, top + this.shift);
    withinAxis(context, axis, HEAD_HEIGHT, this.height, () => {
      for (const lane of lanes) this.#drawLane(lane);
      if (timeline.showsPath) this.#markPath(lanes);
      for (const lane of lanes) this.#drawArrows(lane);
      this.#markSelection();
    });
    this.#drawHead();
    withinAxis(context, axis, 0, this.height, () => {
      this.#markFindings();
      this.#markMeasure();
    });
  }

  /** @param {string} color @param {number} x @param {number} y @param {number} width @param {number} height */
  #fill(color, x, y, width, height) {
    this.context.fillStyle = themed(color);
    this.context.fillRect(x, y, width, height);
  }

  /** @param {string} color @param {string} text @param {number} x @param {number} y @returns {number} its end */
  #write(color, text, x, y) {
    this.context.fillStyle = themed(color);
    this.context.fillText(text, x, y);
    return x + this.context.measureText(text).width;
  }

  /** @param {string} cause @param {string} text @param {number} left @param {number} right @param {number} y */
  #writeInside(cause, text, left, right, y) {
    left = Math.max(left, GUTTER);
    if (right - left < 30 || this.context.measureText(text).width > right - left - 8) return;
    const ink = cause === "memory_contention" ? "#2b2003" : "#fff";
    this.context.fillStyle = PALE_CAUSES.has(cause) ? themed("ink") : ink;
    this.context.fillText(text, left + 4, y + BAR_HEIGHT / 2 + 0.5);
  }

  /** @param {Lane} lane */
  #top(lane) {
    return (this.timeline.layout.tops.get(lane) ?? 0) + this.shift + 2;
  }

  #ticks() {
    const first = Math.ceil(this.axis.from / this.tickStep);
    const length = Math.floor(this.axis.to / this.tickStep) - first + 1;
    return Array.from({ length }, (_, i) => (first + i) * this.tickStep || 0);
  }

  /** @param {Core} core @param {number} y */
  #labelCore(core, y) {
    const { context } = this;
    this.#fill("line", 0, y - 1, this.width, 1);
    const plain = context.font;
    context.font = `600 ${plain}`;
    const end = this.#write("ink", `Core ${core.id}`, 10, y + 13);
    context.font = plain;
    const notes = [core.kind];
    if (core.id === this.run.data.slowest) notes.push("last to finish");
    if (core.pathCycles > 0) notes.push(`${percent(core.pathCycles, this.run.data.cycles)} of the critical path`);
    this.#write("soft", notes.join(" · "), Math.max(end + 8, GUTTER), y + 13);
    for (const lane of core.rows) {
      const top = this.#top(lane);
      this.#fill(PIPE_COLORS[lane.pipe], 12, top + 3, 3, BAR_HEIGHT - 6);
      this.#write("soft", lane.pipe, 21, top + BAR_HEIGHT / 2 + 0.5);
    }
  }

  /** @param {Lane} lane */
  #drawLane(lane) {
    const { context, axis } = this;
    const { search } = this.timeline;
    const y = this.#top(lane);
    if (y < HEAD_HEIGHT - LANE_HEIGHT || y > this.height) return;
    const [first, last] = lane.track.visible(axis);
    if (last - first < axis.width * 0.6) {
      for (let i = first; i < last; i++) {
        context.globalAlpha = !search.isActive || search.matches(lane, i) ? 1 : 0.16;
        this.#drawItem(lane, i, y, last - first < axis.width / 6);
      }
    } else {
      context.globalAlpha = search.isActive ? 0.16 : 1;
      lane.track.drawShares(context, axis, y, BAR_HEIGHT);
      context.globalAlpha = 1;
      context.fillStyle = themed(PIPE_COLORS[lane.pipe]);
      if (search.isActive) search.spansIn(lane).fill(context, axis, y, BAR_HEIGHT);
    }
    context.globalAlpha = 1;
  }

  /** @param {Lane} lane @param {number} index @param {number} y @param {boolean} hasRoom */
  #drawItem(lane, index, y, hasRoom) {
    const { axis } = this;
    const [from, to] = [lane.track.from[index], lane.track.to[index]];
    const [left, right] = [axis.clampedX(from), axis.clampedX(to)];
    const kind = lane.kind(index);
    if (kind === "work" || kind === "scalar") {
      // A gap parts one instruction from the next.
      const limit = right - left > 5 ? right - 1 : Infinity;
      let now = kind === "work" ? Math.max(from, lane.start[index] + lane.details(index)[1]) : from;
      if (now > from) this.#drawWait(lane, index, left, axis.clampedX(now), y);
      let [widest, room] = ["", [0, 0]];
      lane.track.visitParts(index, (cause, cycles) => {
        const [begin, end] = [axis.clampedX(now), Math.min(axis.clampedX((now += cycles)), limit)];
        this.#fill(cause, begin, y, Math.max(end - begin, widest ? 0 : 0.6), BAR_HEIGHT);
        if (!widest || end - begin > room[1] - room[0]) [widest, room] = [cause, [begin, end]];
      });
      this.#writeInside(widest, lane.name(index), room[0], room[1], y);
    } else if (kind === "set" || kind === "signal") {
      if (hasRoom) this.#fill("soft", axis.x(lane.end[index]) - 0.5, y + BAR_HEIGHT - 5, 1, 5);
    } else {
      this.#drawWait(lane, index, left, right, y);
    }
  }

  /** @param {Lane} lane @param {number} index @param {number} left @param {number} right @param {number} y */
  #drawWait(lane, index, left, right, y) {
    if (right - left < 2) return;
    y += Math.floor(BAR_HEIGHT / 2);
    const label = right - left > 90 ? waitLabel(lane, index) : "";
    const room = label ? this.context.measureText(label).width + 12 : 0;
    const side = (right - left - room) / 2;
    if (!label || side < 4) return this.#fill("faint", left, y, right - left, 1);
    this.#fill("faint", left, y, side, 1);
    this.#fill("faint", right - side, y, side, 1);
    this.#write("soft", label, left + side + 6, y + 1);
  }

  /** @param {Lane[]} lanes */
  #markPath(lanes) {
    const { context, axis } = this;
    const { path, pathLanes } = this.run;
    context.fillStyle = themed("ink");
    for (const lane of lanes) lane.path.fill(context, axis, this.#top(lane) + BAR_HEIGHT + 1, 2);
    const [first, last] = path.visible(axis);
    if (last - first > axis.width / 8) return;
    for (let i = Math.max(first, 1); i < last; i++) {
      const [before, after] = [pathLanes[i - 1], pathLanes[i]];
      if (!before || !after || before === after) continue;
      const [a, b] = [this.#top(before), this.#top(after)];
      context.fillRect(axis.x(path.from[i]) - 0.5, Math.min(a, b) + BAR_HEIGHT + 1, 1, Math.abs(a - b) + 2);
    }
  }

  /** To the waits that held the lane up. @param {Lane} lane */
  #drawArrows(lane) {
    const counts = lane.core.rows.slice(1).map((row) => row.track.visible(this.axis)).map(([from, to]) => to - from);
    if (Math.max(...counts) > MOST_ITEMS_WITH_ARROWS || this.timeline.search.isActive) return;
    const [first, last] = lane.track.visible(this.axis);
    for (let i = first; i < last; i++) {
      const waited = (lane.track.to[i] - lane.track.from[i]) * this.axis.scale;
      const set = waited > 12 && lane.kind(i) === "wait" && lane.partner(i);
      if (set) this.#drawArrow(set, { lane, index: i }, "soft", 1);
    }
  }

  /** @param {Item} set @param {Item} wait @param {string} color @param {number} weight */
  #drawArrow(set, wait, color, weight) {
    const { context, axis } = this;
    /** @param {Item} item */
    const point = ({ lane, index }) =>
      [Math.min(Math.max(axis.x(lane.end[index]), -1e4), 1e4), this.#top(lane) + BAR_HEIGHT / 2];
    const [[x0, y0], [x1, y1]] = [point(set), point(wait)];
    const bow = Math.max(14, (x1 - x0) / 2);
    context.strokeStyle = context.fillStyle = themed(color);
    context.lineWidth = weight;
    context.beginPath();
    context.moveTo(x0, y0);
    context.bezierCurveTo(x0 + bow, y0, x1 - bow - 6, y1, x1 - 4, y1);
    context.stroke();
    context.beginPath();
    context.moveTo(x1, y1);
    context.lineTo(x1 - 5 - weight, y1 - 2 - weight);
    context.lineTo(x1 - 5 - weight, y1 + 2 + weight);
    context.fill();
  }

  #markSelection() {
    const { context, axis } = this;
    const { selected } = this.timeline;
    if (!selected) return;
    const { lane, index } = selected;
    const y = this.#top(lane);
    const [left, right] = [axis.clampedX(lane.start[index]), axis.clampedX(lane.end[index])];
    context.lineWidth = 2;
    context.strokeStyle = themed("accent");
    context.strokeRect(left - 1, y - 1, Math.max(right - left, 1) + 2, BAR_HEIGHT + 2);
    // Work shows the flags that let it start and those that it raises.
    let [first, last] = [index, index];
    if (lane.kind(index) === "work") {
      while (first > 0 && lane.kind(first - 1) === "wait") first--;
      while (last + 1 < lane.count && lane.kind(last + 1) === "set") last++;
    }
    for (let i = first; i <= last; i++) {
      const [here, partner] = [{ lane, index: i }, lane.partner(i)];
      if (!partner) continue;
      if (lane.kind(i) === "set") this.#drawArrow(here, partner, "accent", 1.6);
      else this.#drawArrow(partner, here, "accent", 1.6);
    }
  }

  #drawHead() {
    const { context, axis } = this;
    const { path, pathCauses, data } = this.run;
    const y = RULER_HEIGHT + 1;
    this.#fill("card", 0, 0, this.width, HEAD_HEIGHT);
    this.#fill("line", 0, HEAD_HEIGHT - 1, this.width, 1);
    this.#write("soft", "cycle", 10, 13);
    this.#write("ink", "Critical path", 10, y + BAR_HEIGHT / 2 + 0.5);
    withinAxis(context, axis, 0, HEAD_HEIGHT, () => {
      for (const cycle of this.#ticks()) {
        const x = Math.round(axis.x(cycle));
        this.#fill("faint", x, 8, 1, 14);
        if (x + context.measureText(count(cycle)).width + 5 < axis.right) this.#write("soft", count(cycle), x + 5, 13);
      }
      const [first, last] = path.visible(axis);
      if (last - first > axis.width / 2) return path.drawShares(context, axis, y, BAR_HEIGHT);
      for (let i = first; i < last; i++) {
        const cause = CAUSES[pathCauses[i]];
        const [left, right] = [axis.clampedX(path.from[i]), axis.clampedX(path.to[i])];
        const launch = data.launches.length > 1 && right - left > 200 &&
          data.launches.find(({ start }) => start === path.from[i]);
        this.#fill(cause, left, y, right - left + 0.5, BAR_HEIGHT);
        this.#writeInside(cause, launch ? `launch ${launch.name}` : CAUSE_LABELS[cause], left, right, y);
      }
    });
  }

  #markFindings() {
    for (const { cycle, color } of this.timeline.marks) {
      const x = this.axis.clampedX(cycle);
      this.#fill(color, x - 0.5, 0, 1, this.height);
      this.#fill(color, x - 4, 0, 8, 6);
    }
  }

  #markMeasure() {
    const { context, axis } = this;
    const range = this.timeline.measuredCycles();
    if (!range) return;
    const [left, right] = range.map((cycle) => axis.clampedX(cycle));
    const cycles = range[1] - range[0];
    const label = `${plural(cycles, "cycle")} · ${duration(cycles / this.run.data.mhz).join(" ")}`;
    const width = context.measureText(label).width + 12;
    const x = Math.min(Math.max((left + right - width) / 2, GUTTER), axis.right - width);
    this.#fill("accent-wash", left, 0, right - left, this.height);
    for (const edge of [left, right]) this.#fill("accent", edge - 0.5, 0, 1, this.height);
    this.#fill("accent", x, 3, width, 19);
    this.#write("card", label, x + 6, 13);
  }
}

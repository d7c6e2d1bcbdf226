// Which addresses of a core's buffers are read and written when, under the timeline and in step with it.
import { PIPE_COLORS } from "./causes.js";
import { hex, rounded } from "./format.js";
import { el, themed } from "./shell.js";
import { GUTTER, Plot, withinAxis } from "./view.js";

const HEIGHT = 190;
const PADDING = 12;

/** @param {import("./timeline.js").Timeline} timeline */
export function bufferMap(timeline) {
  const { run, view } = timeline;
  const choices = timeline.layout.cores.flatMap(({ core }) => {
    const all = run.accesses(core);
    return [...new Set(all.map(({ space }) => space))].map((space) => {
      const accesses = all.filter((access) => access.space === space);
      return { core, space, accesses, used: accesses.reduce((most, { base, bytes }) => Math.max(most, base + bytes), 0) };
    });
  });
  if (choices.length === 0) return null;
  let chosen = choices[0];
  /** @param {number} address */
  const yOf = (address) => PADDING + (address / chosen.used) * (HEIGHT - 2 * PADDING);

  const plot = new Plot(view, run.data.mhz, "Buffer addresses over time", (context) => {
    const axis = plot.axis();
    const step = Math.max(32, 2 ** Math.ceil(Math.log2(chosen.used / 6)));
    context.font = `10.5px ${themed("mono")}`;
    for (let address = 0; address <= chosen.used; address += step) {
      context.fillStyle = themed("line");
      context.fillRect(GUTTER, Math.round(yOf(address)), axis.width, 1);
      context.fillStyle = themed("soft");
      context.fillText(hex(address), 10, yOf(address) + 1);
    }
    withinAxis(context, axis, 0, HEIGHT, () => {
      for (const isWrite of [false, true]) {
        context.globalAlpha = isWrite ? 0.9 : 0.3;
        drawAccesses(context, axis, isWrite);
      }
    });
  });

  /** @param {CanvasRenderingContext2D} context @param {import("./view.js").Axis} axis @param {boolean} writes */
  function drawAccesses(context, axis, writes) {
    // A loop touches the same addresses many times a pixel, and once is enough to draw.
    /** @type {Map<number, number>} */
    const drawnTo = new Map();
    let pipe = "";
    for (const { lane, index, base, bytes, isWrite } of chosen.accesses) {
      if (isWrite !== writes || lane.end[index] < axis.from || lane.start[index] > axis.to) continue;
      const [top, bottom] = [Math.round(yOf(base)), Math.round(yOf(base + bytes))];
      const key = top * HEIGHT + bottom;
      const left = Math.max(Math.floor(axis.clampedX(lane.start[index])), drawnTo.get(key) ?? 0);
      const right = Math.floor(axis.clampedX(lane.end[index])) + 1;
      if (right <= left) continue;
      drawnTo.set(key, right);
      if (lane.pipe !== pipe) context.fillStyle = themed(PIPE_COLORS[(pipe = lane.pipe)]);
      context.fillRect(left, top, right - left, Math.max(bottom - top - 1, 1));
    }
  }

  /** @param {number} x @param {number} y */
  function accessAt(x, y) {
    const axis = plot.axis();
    const [cycle, reach] = [axis.cycle(x), 1 / axis.scale];
    return x < GUTTER ? undefined : chosen.accesses.find(({ lane, index, base, bytes }) =>
      lane.start[index] - reach <= cycle && cycle <= lane.end[index] + reach && yOf(base) - 1 <= y && y <= yOf(base + bytes) + 1);
  }

  plot.canvas.style.height = `${HEIGHT}px`;
  plot.alignedWith = timeline.plot.canvas;
  plot.zoomOnWheel();
  plot.listen({
    hover(x, y) {
      const access = accessAt(x, y);
      if (!access) return "";
      const { lane, index, base, bytes, isWrite } = access;
      return `${lane.name(index)} ${isWrite ? "writes" : "reads"} ${hex(base)} to ${hex(base + bytes)}\n${lane.statementAt(index).place}`;
    },
    click(x, y) {
      const access = accessAt(x, y);
      if (access) timeline.scrollTo(access.lane);
      timeline.select(access ?? null);
    },
    drag: (x) => plot.panFrom(x),
  });

  const usage = el("p", {});
  const choose = () => {
    chosen = choices[picker.selectedIndex];
    const { core, space, used } = chosen;
    usage.textContent = `It reaches ${rounded(used / 1024)} of the ${rounded(core.buffers[space] / 1024)} KiB.` +
      (core.accesses?.all ? "" : " Only the first accesses are shown.");
    plot.redraw();
  };
  const picker = el("select", { change: choose, "aria-label": "Buffer" },
    choices.map(({ core, space }) => el("option", {}, `${space} of core ${core.id}`)));
  choose();
  return el("div", { class: "buffers", id: "buffers" }, el("div", { class: "plots" }, plot.canvas),
    el("aside", { class: "details" }, el("h3", {}, "Buffer map"), picker, usage,
      el("p", { class: "note" }, "Writes are solid and reads are pale, in the colour of their pipe.")));
}

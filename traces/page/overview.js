// A thin row for every core over the whole run, coloured by what took most of its time there.
import { count, percent } from "./format.js";
import { onThemeChange, themed } from "./shell.js";
import { GUTTER, Plot } from "./view.js";

/** @typedef {import("./run.js").Core} Core */

const PADDING = 7;
const COLUMN_WIDTH = 2;

/**
 * @param {CanvasRenderingContext2D} context @param {import("./view.js").Axis} axis
 * @param {Core} core @param {number} y @param {number} height
 */
function drawCore(context, axis, core, y, height) {
  context.fillStyle = themed(core.rows.length > 0 ? "line" : "launch");
  for (const [start, end] of core.spans) context.fillRect(axis.x(start), y, (end - start) * axis.scale, height);
  const columns = Math.ceil(axis.width / COLUMN_WIDTH);
  const most = new Float64Array(columns).fill(1e-6);
  /** @type {string[]} */
  const causes = new Array(columns + 1).fill("");
  for (const lane of core.rows) {
    for (const { cause, cycles } of lane.track.histogram(axis.from, axis.cycle(GUTTER + columns * COLUMN_WIDTH), columns)) {
      // Arithmetic shows through the transfers that run beside it.
      const weight = cause === "vector" || cause === "cube" ? 1.5 : 1;
      for (let column = 0; column < columns; column++) {
        if (weight * cycles[column] <= most[column]) continue;
        most[column] = weight * cycles[column];
        causes[column] = cause;
      }
    }
  }
  for (let column = 1, since = 0; column <= columns; column++) {
    if (causes[column] === causes[since]) continue;
    if (causes[since]) {
      context.fillStyle = themed(causes[since]);
      context.fillRect(GUTTER + since * COLUMN_WIDTH, y, (column - since) * COLUMN_WIDTH, height);
    }
    since = column;
  }
}

/** @param {Core} core */
function describeCore(core) {
  const cycles = core.spans.reduce((sum, [start, end]) => sum + end - start, 0);
  const busy = Object.entries(core.busy).filter(([, time]) => time > 0)
    .map(([pipe, time]) => `${pipe} ${percent(time, cycles)}`);
  const note = core.rows.length > 0 ? "" : "\nIts instructions are left out of this page";
  return `Core ${core.id} (${core.kind}): ${count(cycles)} cycles\nBusy: ${busy.join(", ")}${note}`;
}

/** @param {import("./timeline.js").Timeline} timeline */
export function overview(timeline) {
  const { run, view } = timeline;
  const pitch = Math.max(1, Math.min(8, Math.floor(150 / run.cores.length), Math.max(2, Math.floor(96 / run.cores.length))));
  const height = Math.max(pitch * run.cores.length, 16) + 2 * PADDING;
  const picture = document.createElement("canvas");
  let drawnFor = 0;
  onThemeChange(() => (drawnFor = 0));
  const axis = () => plot.axis(0, view.whole);

  const plot = new Plot(view, run.data.mhz, "All cores over the whole run", (context, width) => {
    const whole = axis();
    const offscreen = picture.getContext("2d");
    if (offscreen && drawnFor !== whole.width * devicePixelRatio) {
      drawnFor = whole.width * devicePixelRatio;
      [picture.width, picture.height] = [plot.canvas.width, plot.canvas.height];
      offscreen.scale(devicePixelRatio, devicePixelRatio);
      run.cores.forEach((core, row) => drawCore(offscreen, whole, core, PADDING + row * pitch, pitch - (pitch > 2 ? 1 : 0)));
    }
    context.drawImage(picture, 0, 0, width, height);
    context.fillStyle = themed("ink");
    context.fillText(run.cores.length === 1 ? "1 core" : `All ${run.cores.length} cores`, 10, 15);
    if (view.span >= view.whole) return;
    const [left, right] = [whole.x(view.from * plot.mhz), whole.x(view.to * plot.mhz)];
    context.globalAlpha = 0.55;
    context.fillStyle = themed("card");
    context.fillRect(GUTTER, 0, left - GUTTER, height);
    context.fillRect(right, 0, width - right, height);
    context.globalAlpha = 1;
    context.lineWidth = 1.5;
    context.strokeStyle = themed("accent");
    context.strokeRect(left, 3, Math.max(right - left, 1), height - 6);
  });
  plot.canvas.className = "overview";
  plot.canvas.style.height = `${height}px`;
  plot.alignedWith = timeline.plot.canvas;

  /** @param {number} x */
  const timeAt = (x) => axis().cycle(x) / plot.mhz;
  /** @param {number} y @returns {Core | undefined} */
  const coreAt = (y) => run.cores[Math.floor((y - PADDING) / pitch)];
  plot.listen({
    hover(_, y) {
      const core = coreAt(y);
      return core ? describeCore(core) : "";
    },
    click(x, y) {
      if (x > GUTTER) view.show(timeAt(x) - view.span / 2, view.span);
      const lane = coreAt(y)?.rows[0];
      if (lane) timeline.scrollTo(lane);
    },
    drag(x) {
      const [grip, { from, to, span }] = [timeAt(x), view];
      if (span < view.whole && grip >= from && grip <= to) return (now) => view.show(from + timeAt(now) - grip, span);
      return (now) => view.show(Math.min(grip, timeAt(now)), Math.abs(timeAt(now) - grip));
    },
  });
  return plot.canvas;
}

// The stretch of time that some plots show together, and the canvas that each is drawn on.
import { el, onThemeChange, showTooltip, themed } from "./shell.js";

export const GUTTER = 84;
const RIGHT_MARGIN = 10;
const NARROWEST_MICROSECONDS = 0.01;

/** In microseconds, so that runs on chips with different clocks line up. */
export class View {
  /** @type {(() => void)[]} */
  listeners = [];
  /** A range being measured. @type {[number, number] | null} */
  measured = null;

  /** @param {number} whole */
  constructor(whole) {
    this.whole = Math.max(whole, NARROWEST_MICROSECONDS);
    this.from = 0;
    this.to = this.whole;
  }

  get span() {
    return this.to - this.from;
  }

  changed() {
    for (const listener of this.listeners) listener();
  }

  /** @param {number} from @param {number} span */
  show(from, span) {
    span = Math.min(Math.max(span, NARROWEST_MICROSECONDS), this.whole);
    this.from = Math.min(Math.max(from, 0), this.whole - span);
    this.to = this.from + span;
    this.changed();
  }

  /** @param {number} factor above 1 zooms in @param {number} fixed where across the view nothing moves */
  zoom(factor, fixed = 0.5) {
    const span = Math.max(this.span / factor, NARROWEST_MICROSECONDS);
    this.show(this.from + fixed * (this.span - span), span);
  }

  /** @param {number} fraction of the view */
  pan(fraction) {
    this.show(this.from + fraction * this.span, this.span);
  }
}

/** From cycles to a plot's pixels. */
export class Axis {
  /** @param {number} from @param {number} to @param {number} right */
  constructor(from, to, right) {
    this.from = from;
    this.to = to;
    this.right = right;
    this.width = Math.max(right - GUTTER, 1);
    this.scale = this.width / (to - from);
  }

  /** @param {number} cycle */
  x(cycle) {
    return GUTTER + (cycle - this.from) * this.scale;
  }

  /** Kept near the plot, as a canvas is slow and wrong with huge numbers. @param {number} cycle */
  clampedX(cycle) {
    return Math.min(Math.max(this.x(cycle), GUTTER - 2), this.right + 2);
  }

  /** @param {number} x */
  cycle(x) {
    return this.from + (x - GUTTER) / this.scale;
  }
}

/**
 * @typedef {object} Gestures
 * @property {(x: number, y: number) => string} hover gives the tooltip
 * @property {(x: number, y: number) => void} click
 * @property {(x: number, y: number, event: PointerEvent) => (x: number, y: number) => void} drag gives the follower
 */

/** A canvas that is redrawn, at most once a frame, when the view, its size or the theme changes. */
export class Plot {
  #isDue = false;

  /**
   * @param {View} view @param {number} mhz @param {string} label
   * @param {(context: CanvasRenderingContext2D, width: number, height: number) => void} paint
   */
  constructor(view, mhz, label, paint) {
    this.view = view;
    this.mhz = mhz;
    this.paint = paint;
    this.canvas = el("canvas", { role: "img", "aria-label": label });
    /** Plots above one another end where this one does. */
    this.alignedWith = this.canvas;
    const redraw = () => this.redraw();
    view.listeners.push(redraw);
    onThemeChange(redraw);
    new ResizeObserver(redraw).observe(this.canvas);
  }

  /** @param {number} from @param {number} to in microseconds */
  axis(from = this.view.from, to = this.view.to) {
    return new Axis(from * this.mhz, to * this.mhz, this.alignedWith.clientWidth - RIGHT_MARGIN);
  }

  redraw() {
    if (this.#isDue) return;
    this.#isDue = true;
    requestAnimationFrame(() => {
      this.#isDue = false;
      const { canvas } = this;
      const { clientWidth: width, clientHeight: height } = canvas;
      const context = canvas.getContext("2d", { alpha: false });
      if (!context || width <= GUTTER + RIGHT_MARGIN) return;
      const [across, down] = [Math.round(width * devicePixelRatio), Math.round(height * devicePixelRatio)];
      if (canvas.width !== across || canvas.height !== down) [canvas.width, canvas.height] = [across, down];
      context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
      context.fillStyle = themed("card");
      context.fillRect(0, 0, width + 1, height + 1);
      context.font = `11px ${themed("sans")}`;
      context.textBaseline = "middle";
      this.paint(context, width, height);
    });
  }

  /** A follower for Gestures.drag that pans from `x`. @param {number} x */
  panFrom(x) {
    const { from, span } = this.view;
    return (/** @type {number} */ now) => this.view.show(from + ((x - now) / this.axis().width) * span, span);
  }

  /** @param {Gestures} gestures */
  listen(gestures) {
    const { canvas } = this;
    /** @type {{x: number, y: number, follow: ((x: number, y: number) => void) | null} | null} */
    let press = null;
    canvas.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      press = { x: event.offsetX, y: event.offsetY, follow: null };
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      const { offsetX: x, offsetY: y } = event;
      showTooltip(event, press ? "" : gestures.hover(x, y));
      if (!press || (!press.follow && Math.hypot(x - press.x, y - press.y) < 4)) return;
      press.follow ??= gestures.drag(press.x, press.y, event);
      press.follow(x, y);
    });
    canvas.addEventListener("pointerup", () => {
      if (press && !press.follow) gestures.click(press.x, press.y);
      press = null;
    });
    canvas.addEventListener("pointercancel", () => (press = null));
    canvas.addEventListener("pointerleave", (event) => showTooltip(event, ""));
  }

  /** Over the labels, or with nothing left to zoom out to, the wheel scrolls as usual. */
  zoomOnWheel() {
    this.canvas.addEventListener("wheel", (event) => {
      const { view } = this;
      const { width } = this.axis();
      const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 24;
      const pans = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
      const isSpent = !pans && !event.ctrlKey && event.deltaY > 0 && view.span >= view.whole;
      if (event.offsetX < GUTTER || isSpent) return;
      event.preventDefault();
      showTooltip(event, "");
      if (pans) view.pan(((event.deltaX || event.deltaY) * unit) / width);
      else view.zoom(Math.exp(-event.deltaY * unit * 0.003), (event.offsetX - GUTTER) / width);
    }, { passive: false });
  }
}

/**
 * Draws with everything outside the time axis cut off.
 * @param {CanvasRenderingContext2D} context @param {Axis} axis @param {number} top @param {number} bottom
 * @param {() => void} draw
 */
export function withinAxis(context, axis, top, bottom, draw) {
  context.save();
  context.beginPath();
  context.rect(GUTTER, top, axis.width, bottom - top);
  context.clip();
  draw();
  context.restore();
}

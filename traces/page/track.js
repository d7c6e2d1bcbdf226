// Things in a row along the time axis, and how to draw them when there are more than pixels.
import { themed } from "./shell.js";

/** @typedef {import("./view.js").Axis} Axis */
/** @typedef {(cause: string, cycles: number) => void} PartVisitor */

/** The first index at which `values` is above `limit`. @param {ArrayLike<number>} values @param {number} limit */
export function firstAbove(values, limit, low = 0) {
  let high = values.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (values[middle] > limit) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Spans in order, none overlapping. */
export class Spans {
  /** @type {number[]} */ from = [];
  /** @type {number[]} */ to = [];

  /** @param {number} from @param {number} to */
  add(from, to) {
    if (this.to.at(-1) === from) {
      this.to[this.to.length - 1] = to;
    } else {
      this.from.push(from);
      this.to.push(to);
    }
  }

  /**
   * Joins those less than a pixel apart.
   * @param {CanvasRenderingContext2D} context @param {Axis} axis @param {number} y @param {number} height
   */
  fill(context, axis, y, height) {
    const pixel = 1 / axis.scale;
    for (let i = firstAbove(this.to, axis.from); i < this.to.length && this.from[i] < axis.to;) {
      const left = axis.clampedX(this.from[i]);
      let end;
      do {
        end = this.to[i];
        const next = firstAbove(this.from, end + pixel, i + 1);
        i = next - 1;
      } while (this.to[i] > end && end < axis.to);
      context.fillRect(left, y, Math.max(1, axis.clampedX(end) - left), height);
      i++;
    }
  }
}

/** Items in order, none overlapping, each made of parts with a cause. */
export class Track {
  /** @type {Map<string, Float64Array> | null} */
  #sums = null;

  /**
   * @param {Float64Array} from @param {Float64Array} to
   * @param {(index: number, visit: PartVisitor) => void} visitParts
   */
  constructor(from, to, visitParts) {
    this.from = from;
    this.to = to;
    this.visitParts = visitParts;
  }

  /** For each cause, the cycles before each item. */
  get sums() {
    if (this.#sums) return this.#sums;
    /** @type {Map<string, Float64Array>} */
    const all = new Map();
    const length = this.from.length;
    let index = 0;
    /** @type {PartVisitor} */
    const add = (cause, cycles) => {
      let sums = all.get(cause);
      if (!sums) all.set(cause, (sums = new Float64Array(length + 1)));
      sums[index + 1] += cycles;
    };
    for (; index < length; index++) this.visitParts(index, add);
    for (const sums of all.values()) for (let i = 0; i < length; i++) sums[i + 1] += sums[i];
    return (this.#sums = all);
  }

  /** The items that touch the axis, from the first to before the last. @param {Axis} axis */
  visible(axis) {
    return [firstAbove(this.to, axis.from - 1), firstAbove(this.from, axis.to)];
  }

  /**
   * The cycles of each cause in each of some equal columns. An item's parts are spread over it.
   * @param {number} from @param {number} to @param {number} columns
   */
  histogram(from, to, columns) {
    const items = new Uint32Array(columns + 1);
    const fractions = new Float64Array(columns + 1);
    for (let edge = 0, item = 0; edge <= columns; edge++) {
      const time = from + ((to - from) * edge) / columns;
      items[edge] = item = firstAbove(this.to, time, item);
      const start = item < this.from.length ? this.from[item] : Infinity;
      if (time > start) fractions[edge] = (time - start) / (this.to[item] - start);
    }
    return [...this.sums].map(([cause, sums]) => {
      const cycles = new Float64Array(columns);
      for (let edge = 0, last = 0; edge <= columns; edge++) {
        const item = items[edge];
        const sum = sums[item] + (fractions[edge] > 0 ? fractions[edge] * (sums[item + 1] - sums[item]) : 0);
        if (edge > 0) cycles[edge - 1] = sum - last;
        last = sum;
      }
      return { cause, cycles };
    });
  }

  /**
   * Each column is filled from below, by each cause's share of it.
   * @param {CanvasRenderingContext2D} context @param {Axis} axis @param {number} y @param {number} height
   */
  drawShares(context, axis, y, height) {
    // The columns stand still in time, so that they do not shimmer as the view pans.
    const columnWidth = 3;
    const step = columnWidth / axis.scale;
    const first = Math.floor(axis.from / step) * step;
    const columns = Math.ceil((axis.to - first) / step);
    const left = Math.round(axis.x(first));
    const filled = new Float64Array(columns);
    for (const { cause, cycles } of this.histogram(first, first + columns * step, columns)) {
      context.fillStyle = themed(cause);
      let [since, bottom, top] = [0, 0, 0];
      for (let column = 0; column <= columns; column++) {
        let [low, high] = [0, 0];
        if (column < columns && cycles[column] > 1e-6) {
          low = Math.round(filled[column]);
          filled[column] += (cycles[column] / step) * height;
          high = Math.round((filled[column] = Math.max(filled[column], 1)));
        }
        if (low === bottom && high === top) continue;
        if (top > bottom) {
          context.fillRect(left + since * columnWidth, y + height - top, (column - since) * columnWidth, top - bottom);
        }
        since = column;
        bottom = low;
        top = high;
      }
    }
  }
}

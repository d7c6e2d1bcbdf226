// Finds the instructions of some statements in a timeline.
import { Spans, firstAbove } from "./track.js";

/** @typedef {import("./run.js").Lane} Lane */
/** @typedef {import("./run.js").Item} Item */

export class Search {
  isActive = false;
  /** For each statement, bit 0 if its instruction matches and bit 1 if a scalar run from it does. */
  #wanted;
  /** @type {Map<Lane, Spans>} */
  #spans = new Map();

  /** @param {import("./run.js").Run} run @param {Lane[]} lanes from the top down */
  constructor(run, lanes) {
    this.run = run;
    this.lanes = lanes;
    this.#wanted = new Uint8Array(run.statements.length);
  }

  /**
   * Every word must be in the assembly or the pipe's name, or be the FILE:LINE or the #number.
   * @param {string} query @returns {number} the matches
   */
  set(query) {
    const words = query.toLowerCase().split(/\s+/).filter(Boolean);
    this.isActive = words.length > 0;
    this.#spans.clear();
    for (const { number, text, pipe, file, line } of this.run.statements) {
      const place = `${file.name}:${line}`.toLowerCase();
      /** @param {string} description */
      const matches = (description) => words.every((word) => {
        if (/^#\d+$/.test(word)) return word === `#${number}`;
        return /:\d+$/.test(word) ? place.endsWith(word) : `${description} ${place}`.toLowerCase().includes(word);
      });
      this.#wanted[number] = (matches(`${text} ${pipe}`) ? 1 : 0) | (matches("scalar code") ? 2 : 0);
    }
    let found = 0;
    for (const lane of this.isActive ? this.lanes : []) {
      for (let i = 0; i < lane.count; i++) if (this.matches(lane, i)) found++;
    }
    return found;
  }

  /** @param {Lane} lane @param {number} index */
  matches(lane, index) {
    return ((this.#wanted[lane.statement[index]] >> lane.isScalarRun[index]) & 1) === 1;
  }

  /** @param {Lane} lane */
  spansIn(lane) {
    let spans = this.#spans.get(lane);
    if (spans) return spans;
    this.#spans.set(lane, (spans = new Spans()));
    for (let i = 0; i < lane.count; i++) if (this.matches(lane, i)) spans.add(lane.track.from[i], lane.track.to[i]);
    return spans;
  }

  /**
   * The match after or before one, along its lane and then the following lanes, round to the start.
   * @param {Item | null} current @param {1 | -1} step @param {number} cycle to begin at without one
   * @returns {Item | null}
   */
  next(current, step, cycle) {
    const { lanes } = this;
    const first = current ? lanes.indexOf(current.lane) : 0;
    for (let turn = 0; turn <= 2 * lanes.length && lanes.length > 0; turn++) {
      const lane = lanes[(first + step * turn + 2 * lanes.length) % lanes.length];
      let index = step > 0 ? 0 : lane.count - 1;
      if (current && turn === 0) index = current.index + step;
      if (!current && step > 0 && turn < lanes.length) index = firstAbove(lane.track.to, cycle - 1);
      for (; index >= 0 && index < lane.count; index += step) if (this.matches(lane, index)) return { lane, index };
    }
    return null;
  }
}

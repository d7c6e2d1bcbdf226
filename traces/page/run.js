// Decodes what timeline_data.cpp writes.
import { CAUSES, PIPE_COLORS } from "./causes.js";
import { baseName, hex } from "./format.js";
import { readBytes, readJson } from "./shell.js";
import { Spans, Track, firstAbove } from "./track.js";

/**
 * @typedef {"work" | "scalar" | "set" | "wait" | "barrier" | "signal" | "wait_cores"} Kind
 * @typedef {{kind: Kind, work: string, latency: string, operands: {name: string, form: string, space: string}[]}} Opcode
 * @typedef {{count: number, records: number, operands: number}} LaneData
 * @typedef {object} CoreData
 * @property {number} id
 * @property {string} kind
 * @property {[number, number][]} spans
 * @property {Record<string, number>} busy
 * @property {Record<string, number>} buffers
 * @property {Record<string, LaneData>} [lanes]
 * @property {{count: number, at: number, all: boolean}} [accesses]
 * @typedef {object} TimelineData
 * @property {number} mhz
 * @property {number} cycles
 * @property {number} slowest
 * @property {string} shown
 * @property {{name: string, start: number, end: number, firstStatement: number}[]} launches
 * @property {CoreData[]} cores
 * @property {{count: number, at: number}} path
 * @property {Record<string, Opcode>} opcodes
 * @property {{name: string, text: string}[]} files
 * @property {[string, string[], number, number, string, number, number, number][]} statements
 * @typedef {CoreData & {rows: Lane[], pathCycles: number}} Core
 * @typedef {{lane: Lane, index: number}} Item
 */

// In the order of isa/machine.h.
const PIPES = ["S", "V", "M", "MTE1", "MTE2", "MTE3", "FIX"];
const SPACES = ["GM", "UB", "L1", "L0A", "L0B", "L0C", "BT", "FB"];

class NumberReader {
  /** @param {Uint8Array} bytes @param {number} at */
  constructor(bytes, at) {
    this.bytes = bytes;
    this.at = at;
  }

  take() {
    let byte = this.bytes[this.at++];
    let value = byte & 0x7f;
    for (let scale = 0x80; byte >= 0x80; scale *= 0x80) {
      byte = this.bytes[this.at++];
      value += (byte & 0x7f) * scale;
    }
    return value;
  }

  takeStep() {
    const value = this.take();
    return value % 2 ? -(value + 1) / 2 : value / 2;
  }

  takeExactly() {
    const first = this.at;
    this.take();
    return this.bytes.subarray(first, this.at).reduceRight((sum, byte) => (sum << 7n) | BigInt(byte & 0x7f), 0n);
  }
}

/** @param {bigint} bits @param {string} form */
function operandText(bits, form) {
  if (form === "hex") return hex(bits);
  if (form === "integer") return String(BigInt.asIntN(64, bits));
  const [exponentBits, fractionBits] = { float16: [5, 10], bfloat16: [8, 7], float32: [8, 23] }[form] ?? [11, 52];
  const fraction = Number(BigInt.asUintN(fractionBits, bits)) / 2 ** fractionBits;
  const exponent = Number(BigInt.asUintN(exponentBits, bits >> BigInt(fractionBits)));
  const sign = (bits >> BigInt(exponentBits + fractionBits)) & 1n ? "-" : "";
  if (exponent === 2 ** exponentBits - 1) return fraction ? "nan" : `${sign}inf`;
  const value = (exponent ? 1 + fraction : 2 * fraction) * 2 ** (exponent + 1 - 2 ** (exponentBits - 1));
  return sign + Number(value.toPrecision(7));
}

export class Statement {
  /** @param {TimelineData} data @param {number} number */
  constructor(data, number) {
    const [text, operands, file, line, pipe, calls, cycles, pathCycles] = data.statements[number];
    this.number = number;
    this.text = text;
    this.name = text.split(" ")[0];
    this.opcode = data.opcodes[this.name];
    this.operands = operands;
    this.inRegister = operands.map((operand, i) => /^r\d+$/.test(operand) && this.opcode.operands[i].form !== "result");
    this.registers = this.inRegister.filter(Boolean).length;
    this.file = data.files[file];
    this.line = line;
    this.place = this.file.name && `${baseName(this.file.name)}:${line}`;
    this.pipe = pipe;
    this.calls = calls;
    this.cycles = cycles;
    this.pathCycles = pathCycles;
  }
}

/** One pipe of one core. An item is drawn from where the one before it ends. */
export class Lane {
  path = new Spans();
  #reader;
  #details = new Float64Array(6);

  /** @param {Run} run @param {Core} core @param {string} pipe @param {LaneData} data */
  constructor(run, core, pipe, data) {
    this.run = run;
    this.core = core;
    this.pipe = pipe;
    this.data = data;
    this.count = data.count;
    this.start = new Float64Array(data.count);
    this.end = new Float64Array(data.count);
    this.queued = new Float64Array(data.count);
    this.statement = new Uint32Array(data.count);
    this.block = new Uint32Array(data.count);
    this.isScalarRun = new Uint8Array(data.count);
    /** A scalar run's length, a flag's serial, or where the details of work are. */
    this.extra = new Float64Array(data.count);
    this.track = new Track(new Float64Array(data.count), new Float64Array(data.count),
      (index, visit) => this.visitParts(index, this.track.to[index] - this.track.from[index], visit));
    this.#reader = new NumberReader(run.bytes, data.records);
    this.#decode();
  }

  #decode() {
    const reader = this.#reader;
    const { from, to } = this.track;
    let [block, start, serial, covered] = [0, 0, 0, 0];
    for (let i = 0; i < this.count; i++) {
      const head = reader.take();
      if (head & 2) block = reader.take();
      this.statement[i] = head >>> 2;
      this.isScalarRun[i] = head & 1;
      this.block[i] = block;
      this.start[i] = start += reader.takeStep();
      this.end[i] = start + reader.take();
      if (this.pipe !== "S") this.queued[i] = reader.take();
      from[i] = Math.max(start, covered);
      to[i] = covered = Math.max(this.end[i], covered);
      const kind = this.kind(i);
      if (head & 1) {
        this.extra[i] = reader.take();
      } else if (kind === "set" || kind === "wait") {
        this.extra[i] = serial += reader.takeStep();
      } else if (kind === "work") {
        this.extra[i] = reader.at;
        this.#readDetails();
      }
    }
  }

  #readDetails() {
    const present = this.#reader.take();
    for (let i = 0; i < 6; i++) this.#details[i] = (present >> i) & 1 ? this.#reader.take() : 0;
    return this.#details;
  }

  /** Of work: bytes, then the cycles blocked, in conflict, overhead, contention and latency. @param {number} index */
  details(index) {
    this.#reader.at = this.extra[index];
    return this.#readDetails();
  }

  /** @param {number} index */
  statementAt(index) {
    return this.run.statements[this.statement[index]];
  }

  /** @param {number} index @returns {Kind} */
  kind(index) {
    return this.isScalarRun[index] ? "scalar" : this.statementAt(index).opcode.kind;
  }

  /** @param {number} index */
  name(index) {
    return this.isScalarRun[index] ? "scalar code" : this.statementAt(index).name;
  }

  /**
   * Shares out an item's cycles as split_work() in traces/causes.h does.
   * @param {number} index @param {number} cycles @param {import("./track.js").PartVisitor} visit
   */
  visitParts(index, cycles, visit) {
    const kind = this.kind(index);
    if (kind === "scalar") visit("scalar", cycles);
    if (kind !== "work") return;
    const details = this.details(index);
    const { work, latency } = this.statementAt(index).opcode;
    const duration = this.end[index] - this.start[index] - details[1];
    let left = Math.min(cycles, duration);
    /** @param {string} cause @param {number} most */
    const take = (cause, most) => {
      const part = Math.min(left, most);
      if (part <= 0) return;
      visit(cause, part);
      left -= part;
    };
    take(work, duration - details[2] - details[3] - details[4] - details[5]);
    take("bank_conflict", details[2]);
    take("short_bursts", details[3]);
    take("memory_contention", details[4]);
    take(latency, left);
  }

  /** Each operand's name and value, with what was in its register then. @param {number} index */
  operands(index) {
    const reader = new NumberReader(this.run.bytes, this.data.operands);
    for (let i = 0; i < index; i++) {
      for (let n = this.isScalarRun[i] ? 0 : this.statementAt(i).registers; n > 0; n--) reader.take();
    }
    const statement = this.statementAt(index);
    return statement.opcode.operands.map(({ name, form, space }, i) => {
      const value = statement.inRegister[i] ? operandText(reader.takeExactly(), form) : statement.operands[i];
      return [name, `${space} ${value}`.trim()];
    });
  }

  /** The wait that a set ends, or the set that ends a wait. @param {number} index @returns {Item | null} */
  partner(index) {
    const kind = this.kind(index);
    if (kind !== "set" && kind !== "wait") return null;
    const pipe = this.statementAt(index).operands[kind === "set" ? 1 : 0];
    const lane = this.core.rows.find((row) => row.pipe === pipe);
    if (!lane) return null;
    const [wanted, step] = kind === "set" ? ["wait", 1] : ["set", -1];
    const time = this.end[index];
    const first = step > 0 ? firstAbove(lane.track.to, time - 2) : firstAbove(lane.start, time) - 1;
    for (let i = first; i >= 0 && i < lane.count; i += step) {
      if (lane.extra[i] === this.extra[index] && lane.kind(i) === wanted) return { lane, index: i };
    }
    return null;
  }

  /** The last work before an item. @param {number} index @returns {Item | null} */
  workBefore(index) {
    for (let i = index - 1; i >= 0; i--) {
      if (this.kind(i) === "work" || this.kind(i) === "scalar") return { lane: this, index: i };
    }
    return null;
  }
}

export class Run {
  /** @param {TimelineData} data @param {Uint8Array} bytes */
  constructor(data, bytes) {
    this.data = data;
    this.bytes = bytes;
    this.statements = data.statements.map((_, number) => new Statement(data, number));
    /** @type {Core[]} */
    this.cores = data.cores.map((core) => ({ ...core, rows: [], pathCycles: 0 }));
    for (const core of this.cores) {
      for (const pipe of Object.keys(PIPE_COLORS)) {
        if (core.lanes?.[pipe]) core.rows.push(new Lane(this, core, pipe, core.lanes[pipe]));
      }
    }
    this.lanes = this.cores.flatMap((core) => core.rows);
    /** The lane that each stretch of the critical path is in. @type {(Lane | undefined)[]} */
    this.pathLanes = [];
    this.pathCauses = new Uint8Array(data.path.count);
    this.path = this.#decodePath();
  }

  #decodePath() {
    const { count, at } = this.data.path;
    const reader = new NumberReader(this.bytes, at);
    const [from, to] = [new Float64Array(count), new Float64Array(count)];
    const lanes = new Map(this.lanes.map((lane) => [8 * lane.core.id + PIPES.indexOf(lane.pipe), lane]));
    for (let i = 0, now = 0; i < count; i++) {
      from[i] = now;
      to[i] = now += reader.take();
      const head = reader.take();
      const cause = CAUSES[(this.pathCauses[i] = head & 15)];
      const lane = cause === "launch" || cause === "unexplained" ? undefined : lanes.get(head >> 4);
      this.pathLanes.push(lane);
      if (!lane) continue;
      lane.path.add(from[i], to[i]);
      lane.core.pathCycles += to[i] - from[i];
    }
    return new Track(from, to, (i, visit) => visit(CAUSES[this.pathCauses[i]], to[i] - from[i]));
  }

  /** What a core's instructions touched in its buffers. @param {Core} core */
  accesses(core) {
    const reader = new NumberReader(this.bytes, core.accesses?.at ?? 0);
    const lanes = PIPES.map((pipe) => core.rows.find((lane) => lane.pipe === pipe));
    return Array.from({ length: core.accesses?.count ?? 0 }, () => {
      const head = reader.take();
      const lane = /** @type {Lane} */ (lanes[(head >> 1) & 7]);
      const [index, base, bytes] = [reader.take(), reader.take(), reader.take()];
      return { space: SPACES[head >> 4], isWrite: (head & 1) === 1, lane, index, base, bytes };
    });
  }
}

/** @param {string} suffix of the page's blocks */
export function readRun(suffix = "") {
  const data = /** @type {TimelineData | null} */ (readJson(`timeline${suffix}`));
  return data && new Run(data, readBytes(`records${suffix}`));
}

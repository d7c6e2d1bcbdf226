// The part of a network's summary.json that its report shows.
import { duration } from "./format.js";

/**
 * @typedef {{name: string, dtype: string, shape: number[], format: string}} Tensor
 * @typedef {object} GraphNode
 * @property {string} name
 * @property {string} op
 * @property {string | null} why_ai_cpu
 * @property {string[]} sources
 * @property {Tensor[]} inputs
 * @property {Tensor[]} outputs
 * @property {number | null} kernel
 * @property {string | null} algorithm
 * @property {Record<string, number>} tiling
 * @property {boolean} tuned
 * @property {{passed: boolean, max_scaled_error: number, tolerance: number} | null} check
 * @property {string | null} report
 * @typedef {object} Task a launch or a copy
 * @property {string} name
 * @property {string} op
 * @property {string} engine
 * @property {number} cycles
 * @property {number} start
 * @property {number} submitted
 * @property {number} stream
 * @property {number | null} node
 * @property {number} bytes
 * @property {number} [cores]
 * @property {number} [instructions]
 * @property {number} [l2_read_hit_rate]
 * @property {Record<string, number>} [busy]
 * @typedef {object} NetworkOnly
 * @property {string} verdict
 * @property {{distinct_kernels: number, streams: number, weight_bytes: number, working_bytes: number, bytes_without_reuse: number}} network
 * @property {{nodes_checked: number} | null} reference
 * @property {{op: string, engine: string, nodes: number, cycles: number}[]} operators
 * @property {Task[]} kernels
 * @property {Task[]} copies
 * @property {GraphNode[]} nodes
 * @property {[cycle: number, bytes: number][]} live_bytes
 * @typedef {import("./summary.js").Summary & NetworkOnly} Network
 * @typedef {Map<string, string>} Colors
 */

const PALETTE = ["cube", "load", "vector", "store", "move", "short_bursts"];

/** The slowest operators get a colour each. @param {Network} network @returns {Colors} */
export function operatorColors(network) {
  const slowest = network.operators.filter(({ engine }) => engine === "ai_core").slice(0, PALETTE.length);
  return new Map(slowest.map(({ op }, rank) => [op, PALETTE[rank]]));
}

/** @param {Colors} colors @param {{op: string, engine: string}} task */
export function colorOf(colors, { op, engine }) {
  if (engine === "ai_core") return colors.get(op) ?? "scalar";
  return engine === "ai_cpu" ? "memory_contention" : "launch";
}

/** @param {number} microseconds */
export function timeText(microseconds) {
  return duration(microseconds).join(" ");
}

/** @param {Tensor} tensor */
export function tensorText({ dtype, shape, format }) {
  return `${dtype} [${shape.join(", ")}]${format === "ND" ? "" : ` ${format}`}`;
}

/**
 * The node whose page shows this one's pipelines: itself, or another that runs the same kernel.
 * @param {Network} network @param {GraphNode} node
 */
export function pagedTwin(network, node) {
  return node.report ? node : network.nodes.find(({ kernel, report }) => report && kernel === node.kernel);
}

// report.html, for a network
import { legend, stackedBar } from "./causes.js";
import { memoryPaths } from "./charts.js";
import { count, duration, metric, percent, plural } from "./format.js";
import { colorOf, operatorColors, timeText } from "./network_data.js";
import { launchTable, operatorTable } from "./network_tables.js";
import { StreamTimeline } from "./network_timeline.js";
import { card, el, link, prose, readJson, showPage } from "./shell.js";

const network = /** @type {import("./network_data.js").Network} */ (readJson("network"));
const colors = operatorColors(network);
const timeline = new StreamTimeline(network, colors);

/** @param {string} text */
function pill(text, tone = "plain") {
  return el("span", { class: `pill ${tone}` }, text);
}

function statusPills() {
  const { reference, findings, completed } = network;
  const pills = [];
  if (!completed) pills.push(pill("stopped on an error", "error"));
  else if (!reference) pills.push(pill(network.timing_only ? "timing only" : "values not compared"));
  else if (!reference.passed) pills.push(pill("wrong values", "error"));
  else pills.push(pill(`✓ ${plural(reference.nodes_checked, "node")} checked against the reference`, "good"));
  if (!network.checkers) pills.push(pill("checkers off"));
  else if (findings.length === 0) pills.push(pill("✓ no findings", "good"));
  if (findings.length > 0) pills.push(el("a", { href: "#findings" }, pill(plural(findings.length, "finding"), "warning")));
  const onCpu = network.kernels.filter(({ engine }) => engine === "ai_cpu").length;
  if (onCpu > 0) pills.push(pill(`${plural(onCpu, "launch", "es")} on the AI CPU`, "warning"));
  return el("div", { class: "pills" }, pills);
}

function headline() {
  const [time, unit] = duration(network.time_us);
  const figures = [
    [count(network.kernels.length), "launches"],
    [count(network.network.distinct_kernels), "distinct kernels"],
    [metric(network.network.weight_bytes, "B"), "of weights"],
    [metric(network.network.working_bytes, "B"), "to work in"],
  ];
  /** @type {Map<string, import("./causes.js").Part>} */
  const parts = new Map();
  for (const { op, engine, cycles } of network.operators) {
    const color = colorOf(colors, { op, engine });
    const label = engine === "copy" ? "copies" : color === "scalar" ? "the rest" : engine === "ai_cpu" ? "AI CPU" : op;
    parts.set(label, { label, value: cycles + (parts.get(label)?.value ?? 0), fill: `var(--${color})` });
  }
  return el("section", { id: "verdict", class: "card verdict" },
    el("div", { class: "headline" },
      el("div", { class: "time" }, time, el("small", {}, unit)),
      el("div", { class: "bound" }, el("p", {}, network.verdict), statusPills()),
      el("div", { class: "stats" }, figures.map(([value, name]) => el("div", {}, el("b", {}, value), el("span", { class: "note" }, name))))),
    el("div", { class: "path" }, el("div", { class: "label" }, "Where the time goes, in cycles"),
      stackedBar([...parts.values()]), legend([...parts.values()])));
}

function findingList() {
  const rows = network.findings.map(({ kind, severity, message, count: times }) => {
    const task = timeline.tasks.find(({ name, node }) => node !== null && message.includes(`'${name}'`));
    return el("div", { class: "finding" }, el("div", {}, pill(kind.replaceAll("_", " "), severity)),
      prose(message + (times > 1 ? ` (${count(times)} times)` : "")),
      el("div", { class: "links" }, task && link("Show in the timeline", () => timeline.reveal(task))));
  });
  for (const [name, { first_mismatch: first, mismatches, elements }] of Object.entries(network.reference?.outputs ?? {})) {
    if (!first) continue;
    rows.push(el("div", { class: "finding" }, el("div", {}, pill("mismatch", "error")), el("p", {},
      `The output ${name}[${first.index.join(", ")}] is ${first.got}, but ${first.expected} is expected; ` +
      `${count(mismatches)} of ${plural(elements, "element")} mismatch.`)));
  }
  return rows.length > 0 ? card("findings", "Findings", "", el("div", { class: "list" }, rows)) : null;
}

const launches = launchTable(network, timeline);
const { working_bytes: working, bytes_without_reuse: unshared } = network.network;
const reuse = `Reuse by lifetime needs ${percent(working, unshared)} of the ${metric(unshared, "B")} that the tensors add up to.`;
const roofline = network.roofline_us > 0 ? ` The roofline is ${timeText(network.roofline_us)}.` : "";

showPage(
  [["verdict", "Verdict"], ["findings", "Findings"], ["timeline", "Timeline"], ["operators", "Operators"], ["launches", "Launches"]],
  [headline(),
    findingList(),
    card("timeline", "Streams and memory", `Click a launch; drag to pan, and scroll to zoom. ${reuse}${roofline}`, timeline.element),
    el("div", { class: "pair" }, operatorTable(network, colors, launches.filter), memoryPaths(network)),
    launches.element]);

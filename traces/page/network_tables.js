// A network's operators by time, and its launches.
import { meter } from "./causes.js";
import { count, metric, percent, plural } from "./format.js";
import { colorOf, pagedTwin, tensorText, timeText } from "./network_data.js";
import { card, el, link } from "./shell.js";

/** @typedef {import("./network_data.js").Network} Network */
/** @typedef {import("./network_data.js").Task} Task */

const ROWS_AT_A_TIME = 200;

/** @param {string} text */
function figure(text) {
  return el("td", { class: "number" }, text);
}

/** @param {Network} network @param {import("./network_data.js").Colors} colors @param {(op: string) => void} filter */
export function operatorTable({ operators, mhz }, colors, filter) {
  const total = operators.reduce((sum, { cycles }) => sum + cycles, 0);
  return card("operators", "Operators by time", "Those joined by + share a kernel.", el("div", { class: "rows" }, el("table", {},
    el("thead", {}, el("tr", {}, el("th", {}, "Operator"), ["Nodes", "Time", "", "Share"].map((name) => el("th", { class: "number" }, name)))),
    el("tbody", {}, operators.map(({ op, engine, nodes, cycles }) => el("tr", {},
      el("td", {}, link(op, () => filter(op)), engine !== "ai_core" && el("span", { class: "note" }, ` ${engine}`)),
      figure(count(nodes)), figure(timeText(cycles / mhz)),
      el("td", { class: "share" }, meter(cycles / operators[0].cycles, colorOf(colors, { op, engine }))),
      figure(percent(cycles, total))))))));
}

/** @param {import("./network_data.js").Tensor[]} tensors */
function largest(tensors) {
  const sizes = tensors.map(({ shape }) => shape.reduce((product, extent) => product * extent, 1));
  return tensors[sizes.indexOf(Math.max(...sizes))];
}

/** @param {Task} task */
function busiestPipe({ busy = {} }) {
  const [pipe, share] = Object.entries(busy).sort((a, b) => b[1] - a[1])[0] ?? [];
  return pipe ? `${pipe} ${percent(share, 1)}` : "";
}

/** @param {Network} network @param {import("./network_timeline.js").StreamTimeline} timeline */
export function launchTable(network, timeline) {
  const body = el("tbody");
  const search = el("input", { type: "search", placeholder: "Node or operator", "aria-label": "Filter the launches" });
  const more = el("button");
  const note = el("span", { class: "note" });
  let [order, shown] = ["Time", ROWS_AT_A_TIME];
  /** @type {Record<string, (task: Task) => number>} */
  const orders = { Start: ({ start }) => start, Time: ({ cycles }) => -cycles, Bytes: ({ bytes }) => -bytes };

  /** @param {Task} task */
  function row(task) {
    const node = timeline.nodeOf(task);
    const page = node && task.engine === "ai_core" && pagedTwin(network, node)?.report;
    return el("tr", {},
      el("td", {}, link(task.name, () => timeline.reveal(task))),
      el("td", {}, task.op, task.engine === "ai_cpu" && el("span", { class: "warning" }, " ai_cpu"),
        node?.check?.passed === false && el("span", { class: "error" }, " wrong")),
      el("td", { class: "note" }, node && tensorText(largest(node.outputs))),
      figure(timeText(task.start / network.mhz)), figure(timeText(task.cycles / network.mhz)),
      figure(metric(task.bytes, "B")), figure(String(task.cores ?? "")), figure(busiestPipe(task)),
      el("td", { class: "number" }, page && el("a", { class: "link", href: page }, "pipelines")));
  }

  const sorters = Object.keys(orders).map((name) => el("button", { click: () => update(name) }, name));
  function update(by = order) {
    order = by;
    const text = search.value.trim().toLowerCase();
    const matching = timeline.tasks.filter(({ name, op }) => `${name}\n${op}`.toLowerCase().includes(text))
      .sort((a, b) => orders[order](a) - orders[order](b));
    body.replaceChildren(...matching.slice(0, shown).map(row));
    for (const button of sorters) button.setAttribute("aria-pressed", String(button.textContent === order));
    note.textContent = `${plural(matching.length, "task")}, ${timeText(matching.reduce((sum, { cycles }) => sum + cycles, 0) / network.mhz)}`;
    more.hidden = matching.length <= shown;
    more.textContent = `Show more of the other ${count(matching.length - shown)}`;
  }
  search.addEventListener("input", () => update());
  more.addEventListener("click", () => {
    shown += ROWS_AT_A_TIME;
    update();
  });
  update();

  const element = el("section", { id: "launches", class: "card" },
    el("div", { class: "toolbar" }, el("h2", {}, "Launches"), search, note, el("span", { class: "gap" }), el("span", { class: "note" }, "Sort by"), sorters),
    el("div", { class: "rows" }, el("table", {},
      el("thead", {}, el("tr", {}, ["Node", "Operator", "Result"].map((name) => el("th", {}, name)),
        ["Start", "Time", "Bytes", "Cores", "Busiest pipe", ""].map((name) => el("th", { class: "number" }, name)))),
      body), more));
  /** @param {string} text */
  const filter = (text) => {
    search.value = text;
    update();
    element.scrollIntoView();
  };
  return { element, filter };
}

// Source beside assembly, with the cycles of each line.
import { count } from "./format.js";
import { card, el } from "./shell.js";

/** @typedef {import("./run.js").Statement} Statement */
/** @typedef {{number: number, text: string, statements: Statement[]}} Line */

/** @param {Statement[]} statements @param {"cycles" | "pathCycles"} key */
function sum(statements, key) {
  return statements.reduce((total, statement) => total + statement[key], 0);
}

/** One of the two columns, showing one of several texts. */
class Pane {
  /** @type {Map<HTMLElement, Line>} */
  #rows = new Map();

  /**
   * @param {string} title @param {{name: string, lines: Line[]}[]} texts
   * @param {(line: Line) => void} click @param {(line: Line) => void} open
   */
  constructor(title, texts, click, open) {
    this.texts = texts;
    this.click = click;
    this.open = open;
    this.code = el("div", { class: "code", tabindex: 0 });
    this.picker = el("select", { change: () => this.#fill(), "aria-label": title }, texts.map(({ name }) => el("option", {}, name)));
    this.element = el("div", { class: "pane" }, el("header", {}, el("span", { class: "label" }, title),
      texts.length > 1 ? this.picker : el("span", { class: "clip mono" }, texts[0].name)), this.code);
    this.#fill();
  }

  #fill() {
    const { lines } = this.texts[this.picker.selectedIndex];
    const columns = /** @type {const} */ ([["pathCycles", "bank_conflict"], ["cycles", "load"]]).map(([key, color]) => {
      const values = lines.map(({ statements }) => sum(statements, key));
      return { values, color, most: values.reduce((a, b) => Math.max(a, b), 1) };
    });
    this.#rows = new Map(lines.map((line, i) => {
      const cells = columns.map(({ values, color, most }) => el("span", {
        class: "number",
        style: `background: linear-gradient(to left, color-mix(in srgb, var(--${color}) 28%, transparent) ${(100 * values[i]) / most}%, transparent 0)`,
      }, values[i] > 0 && count(values[i])));
      /** @type {import("./shell.js").Attributes} */
      const attributes = line.statements.length === 0 ? { class: "row dead" }
        : { class: "row live", click: () => this.click(line), dblclick: () => this.open(line) };
      return [el("div", attributes, cells, el("span", { class: "number" }, String(line.number)), el("span", {}, line.text)), line];
    }));
    const heading = el("div", { class: "row heading" },
      ["critical path", "all cores", "line"].map((name) => el("span", { class: "number" }, name)));
    this.code.replaceChildren(el("div", {}, heading, [...this.#rows.keys()]));
  }

  /** Marks the lines of these statements, and scrolls to the costliest. @param {Statement[]} statements */
  mark(statements) {
    const wanted = new Set(statements);
    /** @param {Line} line */
    const isWanted = (line) => line.statements.some((statement) => wanted.has(statement));
    if (!this.texts[this.picker.selectedIndex].lines.some(isWanted)) {
      this.picker.selectedIndex = Math.max(0, this.texts.findIndex(({ lines }) => lines.some(isWanted)));
      this.#fill();
    }
    let [top, most] = [0, -1];
    for (const [row, line] of this.#rows) {
      const cycles = row.classList.toggle("marked", isWanted(line)) ? sum(line.statements, "cycles") : -1;
      if (cycles > most) [top, most] = [row.offsetTop, cycles];
    }
    const { scrollTop, clientHeight } = this.code;
    if (top < scrollTop + 20 || top > scrollTop + clientHeight - 20) this.code.scrollTop = top - clientHeight / 2;
  }
}

/** Of a file whose text is not at hand, only the lines that have instructions. @param {import("./run.js").Run} run */
function sourceTexts(run) {
  return run.data.files.filter(({ name }) => name).map((file) => {
    /** @type {Line[]} */
    const lines = file.text.trimEnd().split("\n").map((text, i) => ({ number: i + 1, text, statements: [] }));
    if (!file.text) lines.pop();
    for (const statement of run.statements) {
      if (statement.file !== file || statement.line < 1) continue;
      (lines[statement.line - 1] ??= { number: statement.line, text: "", statements: [] }).statements.push(statement);
    }
    return { name: file.name, lines: lines.filter(Boolean) };
  });
}

/** @param {import("./run.js").Run} run */
function assemblyTexts(run) {
  return run.data.launches.map(({ name, firstStatement }, i, launches) => ({
    name,
    lines: run.statements.slice(firstStatement, launches[i + 1]?.firstStatement)
      .map((statement, pc) => ({ number: pc, text: statement.text, statements: [statement] })),
  }));
}

/** @param {import("./timeline.js").Timeline} timeline */
export function listing(timeline) {
  const { run } = timeline;
  if (run.statements.length === 0) return null;
  /** @param {Statement[]} statements */
  const mark = (statements) => panes.forEach((pane) => pane.mark(statements));
  /** @param {Statement[]} statements */
  const costliest = (statements) => statements.reduce((a, b) => (b.pathCycles - a.pathCycles || b.cycles - a.cycles) > 0 ? b : a);
  const panes = /** @type {const} */ ([["Source", sourceTexts(run)], ["Assembly", assemblyTexts(run)]])
    .filter(([, texts]) => texts.length > 0)
    .map(([title, texts]) => new Pane(title, texts, (line) => mark(line.statements),
      (line) => timeline.showStatement(costliest(line.statements).number)));
  const element = card("source", "Source and assembly",
    "Cycles on the critical path, and those added to the pipes of all cores. Click a line to find its counterpart; double-click to see it in the timeline.",
    el("div", { class: "listing" }, panes.map((pane) => pane.element)));
  timeline.showSource = (number) => {
    element.scrollIntoView();
    mark([run.statements[number]]);
  };
  requestAnimationFrame(() => mark([costliest(run.statements)]));
  return element;
}

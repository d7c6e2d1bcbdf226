// A run's timeline, with its toolbar, overview and details, and what the mouse and keys do to it.
import { CAUSES, CAUSE_LABELS } from "./causes.js";
import { describeItem, describeNothing, describeRange } from "./details.js";
import { plural } from "./format.js";
import { HEAD_HEIGHT, LanePainter, Layout, RULER_HEIGHT, waitLabel } from "./lanes.js";
import { overview } from "./overview.js";
import { Search } from "./search.js";
import { el } from "./shell.js";
import { firstAbove } from "./track.js";
import { GUTTER, Plot } from "./view.js";

/** @typedef {import("./run.js").Item} Item */
/** @typedef {import("./run.js").Lane} Lane */

const REACH_PIXELS = 4;

export class Timeline {
  /** @type {Item | null} */
  selected = null;
  showsPath = true;
  /** @type {{cycle: number, color: string}[]} */
  marks = [];
  /** @type {((statement: number) => void) | null} */
  showSource = null;
  /** What the panel describes. @type {unknown} */
  #described;

  /**
   * @param {import("./run.js").Run} run @param {import("./view.js").View} view
   * @param {string} title @param {number} mostHeight of the lanes
   */
  constructor(run, view, title, mostHeight) {
    this.run = run;
    this.view = view;
    this.layout = new Layout(run);
    this.search = new Search(run, [...this.layout.tops.keys()]);
    this.plot = new Plot(view, run.data.mhz, "A lane for each pipe of each core",
      (context, width, height) => new LanePainter(this, context, width, height).paint());
    const fullHeight = HEAD_HEIGHT + this.layout.height;
    const height = Math.min(Math.max(fullHeight, 300), mostHeight);
    this.plot.canvas.style.height = `${height}px`;
    this.scroller = el("div", {
      class: "lanes", tabindex: 0, style: `height: ${height}px`,
      scroll: () => this.plot.redraw(), keydown: (event) => this.#press(event),
    }, el("div", { style: `height: ${Math.max(fullHeight, height)}px` }, this.plot.canvas));
    this.details = el("aside", { class: "details" });
    this.element = el("div", { class: "timeline" }, el("div", { class: "plots" }, overview(this), this.scroller), this.details);
    this.matchCount = el("span", { class: "note matches", "aria-live": "polite" });
    this.searchBox = el("input", {
      type: "search", placeholder: "Search: mnemonic, pipe or file:line", "aria-label": "Search instructions",
      input: () => this.#updateSearch(),
      keydown: (event) => event.key === "Enter" && this.#nextMatch(event.shiftKey ? -1 : 1),
    });
    this.toolbar = this.#makeToolbar(title);
    this.#listen();
    view.listeners.push(() => this.#update());
    this.#update();
  }

  /** @param {string} title */
  #makeToolbar(title) {
    /** @param {string} text @param {string} label @param {() => void} click */
    const button = (text, label, click) => el("button", { click, title: label, "aria-label": label }, text);
    const pathButton = el("button", {
      "aria-pressed": true,
      click: () => {
        pathButton.setAttribute("aria-pressed", String((this.showsPath = !this.showsPath)));
        this.plot.redraw();
      },
    }, "Critical path");
    return el("div", { class: "toolbar" }, el("h2", {}, title), this.searchBox,
      button("‹", "Previous match", () => this.#nextMatch(-1)), button("›", "Next match", () => this.#nextMatch(1)),
      this.matchCount, el("span", { class: "gap" }), pathButton,
      button("−", "Zoom out", () => this.view.zoom(1 / 2)), button("+", "Zoom in", () => this.view.zoom(2)),
      button("Fit", "Show the whole run", () => this.view.show(0, Infinity)));
  }

  #listen() {
    const { plot, view, scroller } = this;
    /** @param {number} x */
    const timeAt = (x) => Math.min(Math.max(plot.axis().cycle(x) / plot.mhz, view.from), view.to);
    plot.zoomOnWheel();
    plot.listen({
      hover: (x, y) => this.#tooltip(x, y),
      click: (x, y) => this.select(this.#itemAt(x, y)),
      drag: (x, y, event) => {
        if (event.shiftKey || y < RULER_HEIGHT) {
          return (now) => {
            view.measured = [timeAt(Math.min(x, now)), timeAt(Math.max(x, now))];
            view.changed();
          };
        }
        const [pan, top] = [plot.panFrom(x), scroller.scrollTop];
        return (nowX, nowY) => {
          scroller.scrollTop = top + y - nowY;
          pan(nowX);
        };
      },
    });
    plot.canvas.addEventListener("dblclick", () => this.#fit());
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const { view } = this;
    /** @type {[string[], () => void][]} */
    const actions = [
      [["w", "+", "="], () => view.zoom(1.5)], [["s", "-"], () => view.zoom(1 / 1.5)],
      [["a", "arrowleft"], () => view.pan(-0.15)], [["d", "arrowright"], () => view.pan(0.15)],
      [["0"], () => view.show(0, Infinity)], [["f"], () => this.#fit()],
      [[","], () => this.#stepAlongLane(-1)], [["."], () => this.#stepAlongLane(1)],
      [["/"], () => this.searchBox.focus()], [["enter"], () => this.#nextMatch(event.shiftKey ? -1 : 1)],
      [["escape"], () => this.select(null)],
    ];
    const action = actions.find(([keys]) => keys.includes(event.key.toLowerCase()));
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action[1]();
  }

  /** @param {number} x @param {number} y @returns {Item | null} */
  #itemAt(x, y) {
    const axis = this.plot.axis();
    const cycle = axis.cycle(x);
    const { path, pathLanes } = this.run;
    const lane = y < HEAD_HEIGHT ? pathLanes[firstAbove(path.to, cycle)]
      : this.layout.laneAt(y - HEAD_HEIGHT + this.scroller.scrollTop);
    if (!lane || x < GUTTER || y < RULER_HEIGHT) return null;
    const { from, to } = lane.track;
    const after = firstAbove(to, cycle);
    if (after < lane.count && from[after] <= cycle) return { lane, index: after };
    const [ahead, behind] = [(from[after] ?? Infinity) - cycle, cycle - (to[after - 1] ?? -Infinity)];
    return Math.min(ahead, behind) * axis.scale > REACH_PIXELS ? null : { lane, index: ahead < behind ? after : after - 1 };
  }

  /** @param {number} x @param {number} y */
  #tooltip(x, y) {
    const { path, pathCauses } = this.run;
    if (y >= RULER_HEIGHT && y < HEAD_HEIGHT && x >= GUTTER) {
      const i = firstAbove(path.to, this.plot.axis().cycle(x));
      return i < path.to.length ? `${CAUSE_LABELS[CAUSES[pathCauses[i]]]}, ${plural(path.to[i] - path.from[i], "cycle")}` : "";
    }
    const item = this.#itemAt(x, y);
    if (!item) return "";
    const { lane, index } = item;
    const name = lane.kind(index) === "wait" ? waitLabel(lane, index) : lane.name(index);
    return `${name}, ${plural(lane.end[index] - lane.start[index], "cycle")}\n${lane.statementAt(index).place}`.trim();
  }

  measuredCycles() {
    return this.view.measured?.map((time) => Math.round(time * this.plot.mhz));
  }

  #update() {
    const { from, to, measured } = this.view;
    Object.assign(this.element.dataset, { from: Math.round(from * this.plot.mhz), to: Math.round(to * this.plot.mhz) });
    const subject = measured ?? this.selected;
    if (subject === this.#described) return;
    this.#described = subject;
    const range = this.measuredCycles();
    const content = range ? describeRange(this, range)
      : this.selected ? describeItem(this, this.selected) : describeNothing(this);
    this.details.replaceChildren(...el("div", {}, content).childNodes);
    this.details.scrollTop = 0;
  }

  /** @param {Item | null} item */
  select(item) {
    this.selected = item;
    this.view.measured = null;
    this.view.changed();
  }

  /** @param {Lane} lane */
  scrollTo(lane) {
    const top = this.layout.cores.find(({ core }) => core === lane.core)?.top ?? 0;
    const y = (this.layout.tops.get(lane) ?? 0) - this.scroller.scrollTop;
    if (y < 0 || y > this.scroller.clientHeight - HEAD_HEIGHT - 96) this.scroller.scrollTop = top;
  }

  /** Selects it, and moves the view only if it must, or zooms until its neighbours show apart. @param {Item} item */
  reveal(item) {
    const { lane, index } = item;
    const { view, plot: { mhz } } = this;
    const [start, end] = [lane.start[index] / mhz, lane.end[index] / mhz];
    const around = (lane.track.to[Math.min(index + 16, lane.count - 1)] - lane.track.from[Math.max(index - 16, 0)]) / mhz;
    const span = Math.min(view.span, Math.max(around, 4 * (end - start), 0.1));
    if (span < view.span / 2 || end < view.from || end > view.to) view.show(end - Math.min(end - start, span) / 2 - span / 2, span);
    this.scrollTo(lane);
    this.select(item);
  }

  #fit() {
    const { selected, view, plot: { mhz } } = this;
    const range = view.measured ?? (selected && [selected.lane.start[selected.index] / mhz, selected.lane.end[selected.index] / mhz]);
    if (!range) return;
    const span = Math.max((range[1] - range[0]) * (view.measured ? 1.1 : 3), 40 / mhz);
    view.show((range[0] + range[1] - span) / 2, span);
  }

  /** @param {number} step */
  #stepAlongLane(step) {
    if (!this.selected) return;
    const { lane, index } = this.selected;
    this.reveal({ lane, index: Math.min(Math.max(index + step, 0), lane.count - 1) });
  }

  #updateSearch() {
    const found = this.search.set(this.searchBox.value);
    this.matchCount.textContent = this.search.isActive ? plural(found, "match", "es") : "";
    this.plot.redraw();
  }

  /** @param {1 | -1} step */
  #nextMatch(step) {
    const { search, selected } = this;
    const current = selected && search.matches(selected.lane, selected.index) ? selected : null;
    const next = search.isActive && search.next(current, step, this.view.from * this.plot.mhz);
    if (next) this.reveal(next);
  }

  #bringIntoSight() {
    this.toolbar.scrollIntoView();
    this.scroller.focus({ preventScroll: true });
  }

  /** Shows a statement's longest execution, on a core of the critical path if one ran it. @param {number} statement */
  showStatement(statement) {
    /** @type {Item | null} */
    let longest = null;
    let most = -1;
    for (const lane of this.search.lanes) {
      for (let index = 0; index < lane.count; index++) {
        const cycles = lane.track.to[index] - lane.track.from[index];
        if (lane.statement[index] === statement && cycles > most) [longest, most] = [{ lane, index }, cycles];
      }
      if (longest) break;
    }
    this.#bringIntoSight();
    if (longest) this.reveal(longest);
  }

  /**
   * Shows a cycle, and selects the instruction from that source line that is nearest.
   * @param {{core: number | null, pipe: string | null, source: string | null, cycle: number}} place
   */
  showPlace({ core, pipe, source, cycle }) {
    const lane = this.run.lanes.find((row) => row.core.id === core && row.pipe === pipe);
    const span = Math.min(this.view.span, 4000 / this.plot.mhz);
    this.#bringIntoSight();
    this.view.show(cycle / this.plot.mhz - span / 2, span);
    const fromLine = this.run.statements.map(({ file, line }) => `${file.name}:${line}` === source);
    let [nearest, least] = [-1, Infinity];
    for (let i = 0; lane && i < lane.count; i++) {
      if (!fromLine[lane.statement[i]] || lane.isScalarRun[i]) continue;
      const distance = Math.min(...[lane.start[i] - lane.queued[i], lane.start[i], lane.end[i]].map((at) => Math.abs(at - cycle)));
      if (distance < least) [nearest, least] = [i, distance];
    }
    const top = lane ?? this.run.lanes.find((row) => row.core.id === core);
    if (top) this.scrollTo(top);
    // An instruction that stopped the run never completed, so its line's nearest record is another's.
    const isNear = nearest >= 0 && (least <= 1 || cycle < this.run.data.cycles);
    this.select(lane && isNear ? { lane, index: nearest } : null);
  }
}

/** What the budget left out, if anything. @param {import("./run.js").Run} run */
export function coverageNote({ data: { shown } }) {
  return shown && el("p", { class: "note coverage" }, `The timeline shows ${shown}. All figures cover every core.`);
}

// What every page is built from. Text only ever becomes text nodes, so no name can be markup.

/** @typedef {Node | string | null | undefined | false} Child */
/** @typedef {Record<string, string | number | boolean | ((event: any) => void)>} Attributes */

/**
 * @template {HTMLElement | SVGElement} T
 * @param {T} element
 * @param {Attributes} attributes functions are listeners, named by their event
 * @param {Child[]} children
 */
function furnish(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, String(value));
  }
  for (const child of children) if (child) element.append(child);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} [attributes]
 * @param {(Child | Child[])[]} children
 */
export function el(tag, attributes = {}, ...children) {
  return furnish(document.createElement(tag), attributes, children.flat());
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  return furnish(element, attributes, children.flat());
}

/** @param {string} text @param {() => void} click */
export function link(text, click) {
  /** @param {Event} event */
  const follow = (event) => {
    event.preventDefault();
    click();
  };
  return el("a", { class: "link", href: "#", click: follow }, text);
}

/** A paragraph in which `backticks` and tiling knobs are code. @param {string} text */
export function prose(text, className = "") {
  const pieces = text.split(/(`[^`]*`|tiling\.\w+=\d+)/);
  return el("p", { class: className },
    pieces.map((piece, i) => (i % 2 ? el("code", {}, piece.replaceAll("`", "")) : piece)));
}

/** @param {string} id @param {string} title @param {string} note @param {(Child | Child[])[]} children */
export function card(id, title, note, ...children) {
  return el("section", { id, class: "card" },
    el("header", {}, el("h2", {}, title), el("span", { class: "note" }, note)), ...children);
}

/** @param {string} id @returns {unknown} null if the page has no such block */
export function readJson(id) {
  return JSON.parse(document.getElementById(`data-${id}`)?.textContent ?? "null");
}

/** @param {string} id */
export function readBytes(id) {
  const text = atob(document.getElementById(`data-${id}`)?.textContent ?? "");
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

/** @type {Map<string, string>} */
const themeValues = new Map();
/** @type {(() => void)[]} */
const themeListeners = [];

/** A CSS variable's value, for a canvas. @param {string} name */
export function themed(name) {
  let value = themeValues.get(name);
  if (value === undefined) {
    value = getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
    themeValues.set(name, value);
  }
  return value;
}

/** @param {() => void} listener */
export function onThemeChange(listener) {
  themeListeners.push(listener);
}

/** @param {boolean} isDark */
function setTheme(isDark) {
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  themeValues.clear();
  for (const listener of themeListeners) listener();
}

const tooltip = el("div", { class: "tooltip", hidden: true });

/** @param {MouseEvent} event @param {string} text none hides it */
export function showTooltip(event, text) {
  tooltip.hidden = !text;
  if (!text) return;
  tooltip.textContent = text;
  tooltip.style.left = "0";
  const left = Math.min(event.clientX + 12, innerWidth - tooltip.offsetWidth - 20);
  const fitsBelow = event.clientY + 24 + tooltip.offsetHeight < innerHeight;
  tooltip.style.left = `${Math.max(left, 0)}px`;
  tooltip.style.top = `${event.clientY + (fitsBelow ? 18 : -10 - tooltip.offsetHeight)}px`;
}

function logo() {
  const bars = /** @type {const} */ ([[0, 10, "load"], [4, 11, "vector"], [10, 8, "store"]]);
  return svg("svg", { width: 18, height: 16, "aria-hidden": true }, bars.map(([x, width, color], row) =>
    svg("rect", { x, y: 6 * row, width, height: 4, rx: 1.5, fill: `var(--${color})` })));
}

/**
 * Puts the page together, under its title.
 * @param {[id: string, name: string][]} sections for the top bar; those absent are left out
 * @param {Child[]} content
 */
export function showPage(sections, content) {
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  setTheme(prefersDark.matches);
  prefersDark.addEventListener("change", () => setTheme(prefersDark.matches));
  const toggle = () => setTheme(document.documentElement.dataset.theme !== "dark");
  const main = el("main", {}, content);
  const present = sections.filter(([id]) => main.querySelector(`#${id}`));
  document.body.append(
    el("header", { class: "top" },
      el("span", { class: "brand" }, logo(), "aicsim"),
      el("h1", {}, document.title),
      el("nav", {}, present.map(([id, name]) => el("a", { href: `#${id}` }, name))),
      el("button", { click: toggle, title: "Light or dark", "aria-label": "Light or dark" }, "◐")),
    main, tooltip);
}

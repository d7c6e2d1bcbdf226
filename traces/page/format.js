const grouped = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

/** @param {number} value */
export function count(value) {
  return grouped.format(value);
}

/** @param {number} value @param {string} noun */
export function plural(value, noun, ending = "s") {
  return `${count(value)} ${noun}${value === 1 ? "" : ending}`;
}

/** About three digits, and no exponent. @param {number} value */
export function rounded(value) {
  return value >= 99.95 ? count(value) : String(Number(value.toPrecision(3)));
}

/** @param {number} part @param {number} whole */
export function percent(part, whole) {
  const value = whole > 0 ? (100 * part) / whole : 0;
  return value > 0 && value < 0.5 ? "<1%" : `${Math.round(value)}%`;
}

/** @param {number} value @param {string} unit */
export function metric(value, unit) {
  const prefixes = ["", "k", "M", "G", "T", "P"];
  const step = Math.max(0, Math.min(5, Math.floor(Math.log10(value * 1.0005) / 3)));
  return `${rounded(value / 1000 ** step)} ${prefixes[step]}${unit}`;
}

/** @param {number} microseconds @returns {[string, string]} the number and its unit */
export function duration(microseconds) {
  if (microseconds >= 1e4) return [rounded(microseconds / 1000), "ms"];
  if (microseconds < 1) return [rounded(microseconds * 1000), "ns"];
  return [microseconds.toFixed(microseconds < 100 ? 2 : 1), "µs"];
}

/** @param {number | bigint} value */
export function hex(value) {
  return `0x${value.toString(16)}`;
}

/** @param {string} path */
export function baseName(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** A 1, 2 or 5 times a power of ten that is at least `least`. @param {number} least */
export function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}

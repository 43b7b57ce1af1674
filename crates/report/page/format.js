// Figures as text.

const WHOLE_NUMBER = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const THREE_DIGITS = new Intl.NumberFormat("en", {
  minimumSignificantDigits: 3,
  maximumSignificantDigits: 3,
});
const TIME_UNITS = ["s", "ms", "µs", "ns"];
const HOUR = 3600;
const BYTE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
/** Counts from here on are too wide for a column. */
const LONGEST_COUNT = 1e11;

/**
 * Whole numbers are exact; others have at least three digits.
 * @param {number} value
 */
export function formatNumber(value) {
  const size = Math.abs(value);
  if (size >= LONGEST_COUNT || (size > 0 && size < 1e-4)) return value.toExponential(3);
  return Number.isInteger(value) ? WHOLE_NUMBER.format(value) : rounded(value);
}

/** @param {number} value */
function rounded(value) {
  return (Math.abs(value) >= 100 ? WHOLE_NUMBER : THREE_DIGITS).format(value);
}

/**
 * @param {number} value It is not finite where there is none.
 * @param {string} unit
 */
export function formatValue(value, unit) {
  if (!Number.isFinite(value)) return "–";
  if (value === 0) return "0";
  let step = 0;
  if (unit === "sec") {
    if (Math.abs(value) >= HOUR) return `${rounded(value / HOUR)} h`;
    for (; Math.abs(value) < 0.9995 && step + 1 < TIME_UNITS.length; step++) value *= 1000;
    return `${rounded(value)} ${TIME_UNITS[step]}`;
  }
  if (unit === "bytes") {
    for (; Math.abs(value) >= 1024 && step + 1 < BYTE_UNITS.length; step++) value /= 1024;
    return `${step === 0 ? formatNumber(value) : rounded(value)} ${BYTE_UNITS[step]}`;
  }
  return unit === "occ" || unit === "" ? formatNumber(value) : `${formatNumber(value)} ${unit}`;
}

/**
 * `1 hit`, or `1,024 hits`.
 * @param {number} count
 * @param {string} noun
 */
export function formatCount(count, noun) {
  return `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * A name of at most so many letters. Related names start alike, so most of those are from its end.
 * @param {string} name
 * @param {number} length
 */
export function abridged(name, length) {
  if (name.length <= length) return name;
  const start = Math.floor((length - 1) / 4);
  return `${name.slice(0, start)}…${name.slice(name.length - (length - 1 - start))}`;
}

/** @param {number} fraction */
export function formatPercent(fraction) {
  if (!Number.isFinite(fraction) || fraction === 0) return "";
  return fraction > 0 && fraction < 0.0005 ? "<0.1%" : `${(100 * fraction).toFixed(1)}%`;
}

/**
 * `rank 3`, or `ranks 8-15` for the group that holds the numbers 8 to 15.
 * @param {string} noun
 * @param {number} group
 * @param {number} size The numbers in a group.
 * @param {number} [count] The numbers in all.
 */
export function formatGroup(noun, group, size, count = Infinity) {
  const first = group * size;
  const last = Math.min(first + size, count) - 1;
  return last > first ? `${noun}s ${first}-${last}` : `${noun} ${first}`;
}

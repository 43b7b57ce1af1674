// How regions, metrics and threads are named on the screen.

import { run } from "./data.js";
import { button, element } from "./dom.js";
import { formatGroup, formatNumber, formatValue } from "./format.js";
import { selectRegion } from "./store.js";
import { MEASURED_TIME, VISITS, pathValues } from "./values.js";

/** @import { Grid, Mark, Metric, Region } from "./data.js" */

/**
 * The name without a function's parameters, or an OpenMP construct's place.
 * @param {Region} region
 */
export function briefName({ name, shortName, parameters = "", class: kind }) {
  if (kind === "construct" || kind === "omp") return shortName;
  const at = name.indexOf(`${shortName}(`);
  return (at < 0 ? name : name.slice(0, at + shortName.length)) + parameters;
}

/** @param {Region} region */
export function fullPlace({ file, line }) {
  return line > 0 ? `${run.files[file]}:${line}` : run.files[file];
}

/** @param {Region} region */
export function briefPlace(region) {
  const place = fullPlace(region);
  return place.slice(place.lastIndexOf("/") + 1);
}

/**
 * A region's colour, name and place.
 * @param {Region} region
 * @param {boolean} [withOwner] Names a construct's function, for lists that show no callers.
 */
export function regionLabel(region, withOwner = true) {
  const owner = withOwner && region.owner ? ` in ${region.owner}` : "";
  return element(
    "span",
    { class: "label", title: `${region.name}\n${fullPlace(region)}`.trim() },
    element("span", `swatch paint ${region.class}`),
    element("span", "name", briefName(region)),
    element("span", "place", briefPlace(region) + owner),
  );
}

/**
 * @param {number} region
 * @param {string} view Where the link leads.
 */
export function regionLink(region, view) {
  return button("link", () => selectRegion(region, view), regionLabel(run.regions[region]));
}

/**
 * Whether a region's name, place or function contains a text, in any letter case.
 * @param {Region} region
 * @param {string} text
 */
export function matchesSearch(region, text) {
  const known = [region.name, region.shortName, briefPlace(region), region.owner].join(" ");
  return known.toLowerCase().includes(text.trim().toLowerCase());
}

/**
 * A figure, marked if it is an estimate or a lower bound. Sampling leaves counts exact, and an
 * estimate or a bound of zero says nothing.
 * @param {number} value
 * @param {Metric} metric
 * @param {{mark: Mark}} marks
 */
export function markedValue(value, metric, { mark }) {
  const text = formatValue(value, metric.unit);
  // Samples find functions, but do not count their calls.
  if (value === 0 && mark === "~" && metric === VISITS) return "–";
  if (!mark || !Number.isFinite(value) || (mark !== ">" && metric.unit !== "sec")) return text;
  if (value === 0 && mark === "<") return text;
  return value === 0 ? "–" : mark + text;
}

/**
 * The same without callees. Their estimates do not touch a metric of which the caller has none.
 * @param {number} value
 * @param {Metric} metric
 * @param {{mark: Mark, ownMark: Mark}} marks
 */
export function markedOwnValue(value, metric, { mark, ownMark }) {
  const isTouched = value !== 0 || metric === MEASURED_TIME;
  return markedValue(value, metric, { mark: isTouched ? ownMark : mark });
}

/**
 * A call path's marked figures, without callees and with them.
 * @param {number} path
 * @param {Metric} metric
 */
export function markedPathValues(path, metric) {
  const { own, total } = pathValues(metric);
  const marks = { mark: run.paths.marks[path], ownMark: run.paths.ownMarks[path] };
  return [markedOwnValue(own[path], metric, marks), markedValue(total[path], metric, marks)];
}

/**
 * A metric's title, after those of the metrics that contain it.
 * @param {Metric} metric
 */
export function metricTitle(metric) {
  const titles = [metric.title];
  for (let at = metric.parent; at !== null; at = run.metrics[at].parent) {
    if (run.metrics[at].name !== "execution") titles.unshift(run.metrics[at].title);
  }
  return titles.join(" › ");
}

/**
 * @param {Grid} grid
 * @param {number} column Counted within its block.
 */
export function threadName(grid, column) {
  return formatGroup("thread", column, grid.threadsPerColumn);
}

/**
 * Says so if a grid joins processes or threads.
 * @param {Grid} grid
 */
export function groupingNote({ processesPerBlock, threadsPerColumn }) {
  const joined = [];
  if (processesPerBlock > 1) joined.push(`${formatNumber(processesPerBlock)} processes`);
  if (threadsPerColumn > 1) joined.push(`${formatNumber(threadsPerColumn)} threads`);
  return joined.length > 0
    ? `To keep the page small, these values are kept for groups of ${joined.join(" and ")}.`
    : "";
}

// How regions, metrics and threads are named on the screen.

import { run } from "./data.js";
import { element } from "./dom.js";
import { formatGroup, formatNumber, formatValue } from "./format.js";
import { pathFigures } from "./subject.js";
import { MEASURED_TIME, VISITS, pathParents, pathRegions } from "./values.js";

/** @import { Selection } from "./address.js" */
/** @import { Grid, Mark, Metric, Region, Spot } from "./data.js" */
/** @import { Figures, Subject } from "./subject.js" */

/** @type {Record<Subject["kind"], string>} */
export const KIND_TITLES = {
  run: "",
  region: "Region",
  calls: "Calls",
  path: "Call path",
  call: "Call site",
  loop: "Loop",
  line: "Line",
};
/** A longer call path is named by its innermost calls. */
const LONGEST_CHAIN = 40;

/**
 * The name without a function's parameters, or an OpenMP construct's place.
 * @param {Region} region
 */
export function briefName({ name, shortName, parameters = "", class: kind }) {
  if (kind === "construct" || kind === "omp") return shortName;
  const at = name.indexOf(`${shortName}(`);
  return (at < 0 ? name : name.slice(0, at + shortName.length)) + parameters;
}

/** @param {{file: number, line: number}} place */
export function fullPlace({ file, line }) {
  return line > 0 ? `${run.files[file]}:${line}` : run.files[file];
}

/** @param {{file: number, line: number}} place */
export function briefPlace(place) {
  const full = fullPlace(place);
  return full.slice(full.lastIndexOf("/") + 1);
}

/** @param {Spot} spot */
export function spotPlace(spot) {
  return briefPlace(spot) + (spot.endLine > spot.line ? `-${spot.endLine}` : "");
}

/**
 * The names of a path's calls, the outermost first.
 * @param {number} path
 */
export function callChain(path) {
  const names = [];
  for (; path > 0 && names.length < LONGEST_CHAIN; path = pathParents[path]) {
    names.unshift(run.regions[pathRegions[path]].shortName);
  }
  return names;
}

/**
 * What a view says if it cannot divide the subject, and shows what holds it instead.
 * @param {Subject} subject
 */
export function holderNote({ kind, region, spot }) {
  if (!spot) return "";
  const holder = spot.path === null ? "the region" : "its call path to";
  return (
    `A ${KIND_TITLES[kind].toLowerCase()} is measured only as a sum over the run, so this view ` +
    `shows all of ${holder} ${briefName(run.regions[region])}.`
  );
}

/**
 * A text that does not fit loses its scope or file, and keeps its end.
 * @param {string} className
 * @param {string} text
 */
function endingLabel(className, text) {
  return element("span", `${className} ending`, element("bdi", {}, text));
}

/**
 * A region's colour, name and place.
 * @param {Region} region
 * @param {boolean} [withOwner] Names a construct's function, for lists that show no callers.
 */
export function regionLabel(region, withOwner = true) {
  const owner = withOwner && region.owner ? `in ${region.owner}, ` : "";
  return element(
    "span",
    { class: "label", title: `${region.name}\n${fullPlace(region)}`.trim() },
    element("span", `swatch paint ${region.class}`),
    endingLabel("name", briefName(region)),
    " ",
    endingLabel("place", owner + briefPlace(region)),
  );
}

/**
 * A figure, marked if it is an estimate or a lower bound. Sampling leaves counts exact, and an
 * estimate or a bound of zero says nothing.
 * @param {number} value
 * @param {Metric} metric
 * @param {{mark: Mark, isStopped: boolean}} marks
 */
export function markedValue(value, metric, { mark, isStopped }) {
  const text = formatValue(value, metric.unit);
  // Samples find functions, but do not count their calls.
  if (value === 0 && mark === "~" && metric === VISITS) return "–";
  if (metric.unit !== "sec") mark = isStopped ? ">" : "";
  if (!mark || !Number.isFinite(value)) return text;
  if (value === 0 && mark === "<") return text;
  return value === 0 ? "–" : mark + text;
}

/**
 * The same without callees. Their estimates do not touch a metric of which the caller has none.
 * @param {number} value
 * @param {Metric} metric
 * @param {{mark: Mark, ownMark: Mark, isStopped: boolean}} marks
 */
export function markedOwnValue(value, metric, { mark, ownMark, isStopped }) {
  const isTouched = value !== 0 || metric === MEASURED_TIME;
  return markedValue(value, metric, { mark: isTouched ? ownMark : mark, isStopped });
}

/**
 * The marked figures without callees and with them.
 * @param {Figures} figures
 * @param {Metric} metric
 */
export function markedFigures(figures, metric) {
  return [
    markedOwnValue(figures.own, metric, figures),
    markedValue(figures.total, metric, figures),
  ];
}

/**
 * Makes the figures of a selection's parts, such as its threads, which carry its mark.
 * @param {Selection} shown
 * @returns {(value: number) => string}
 */
export function partFormatter({ metric, subject, withCallees }) {
  const marks = pathFigures(subject.paths, metric);
  const mark = withCallees ? marks.mark : marks.ownMark;
  return (value) => (value === 0 ? "0" : markedValue(value, metric, { ...marks, mark }));
}

/**
 * A metric's title, and then those of the metrics that contain it.
 * @param {Metric} metric
 */
export function metricTitle(metric) {
  const titles = [];
  for (let at = metric.parent; at !== null; at = run.metrics[at].parent) {
    if (run.metrics[at].name !== "execution") titles.unshift(run.metrics[at].title);
  }
  return titles.length > 0 ? `${metric.title} (${titles.join(" › ")})` : metric.title;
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

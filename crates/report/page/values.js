// A metric's values by call path, region and thread. Paths can be 100,000 deep: nothing recurses.

import { run } from "./data.js";

/** @import { Grid, Metric } from "./data.js" */

/**
 * @typedef {object} Values
 * @property {Float64Array} own Without callees.
 * @property {Float64Array} total With callees. Recursion counts once.
 */

export const pathParents = run.paths.parents;
export const pathRegions = run.paths.regions;

/** For each path, the first number after its subtree. */
export const pathEnds = Int32Array.from(pathParents, (_, path) => path + 1);
for (let path = pathParents.length - 1; path > 0; path--) {
  pathEnds[pathParents[path]] = Math.max(pathEnds[pathParents[path]], pathEnds[path]);
}

/** For each path, whether its region is not already open above it. */
const isOutermost = (() => {
  const openUntil = new Int32Array(run.regions.length);
  return pathRegions.map((region, path) => {
    const outermost = path >= openUntil[region];
    if (outermost) openUntil[region] = pathEnds[path];
    return outermost;
  });
})();

/**
 * The callees of a path, the heaviest first.
 * @param {number} path
 * @param {Float64Array} weights
 */
export function calleesOf(path, weights) {
  const callees = [];
  for (let next = path + 1; next < pathEnds[path]; next = pathEnds[next]) callees.push(next);
  return heaviestFirst(callees, weights);
}

/**
 * Sorts in place.
 * @param {number[]} items
 * @param {ArrayLike<number>} weights
 */
export function heaviestFirst(items, weights) {
  const weight = (/** @type {number} */ item) =>
    Number.isFinite(weights[item]) ? weights[item] : -Number.MAX_VALUE;
  return items.sort((a, b) => weight(b) - weight(a));
}

/** @type {number[][]} */
const regionPaths = run.regions.map(() => []);
pathRegions.forEach((region, path) => regionPaths[region].push(path));

/**
 * @param {number} region
 * @returns {number[]} It must not be changed.
 */
export function pathsOf(region) {
  return regionPaths[region];
}

/** The paths on which recording ended early, so that all that is counted there is a lower bound. */
export const stoppedPaths = new Set(run.paths.stopped);

/** @param {string} name */
export function metricNamed(name) {
  return run.metrics.find((metric) => metric.name === name);
}

export const TIME = metricNamed("time") ?? run.metrics[0];
/** Time without that of idle threads. */
export const MEASURED_TIME = metricNamed("execution") ?? TIME;
export const VISITS = metricNamed("visits") ?? TIME;

/** @typedef {{none: number, combine: (a: number, b: number) => number}} Aggregation */

/** @type {Record<Metric["aggregation"], Aggregation>} */
export const AGGREGATIONS = {
  sum: { none: 0, combine: (a, b) => a + b },
  min: { none: Infinity, combine: Math.min },
  max: { none: -Infinity, combine: Math.max },
};

/**
 * Combines a metric's values into slots.
 * @param {Grid} grid
 * @param {Metric} metric
 * @param {number} slotCount
 * @param {(path: number, column: number) => number} slotOf Negative to skip a value.
 */
export function gather(grid, metric, slotCount, slotOf) {
  const { none, combine } = AGGREGATIONS[metric.aggregation];
  const slots = new Float64Array(slotCount).fill(metric.total === null ? NaN : none);
  for (const part of metric.parts) {
    const { runs, paths, values } = grid.series[part];
    for (let pair = 0, at = 0; pair < runs.length; pair += 2) {
      for (const end = at + runs[pair + 1]; at < end; at++) {
        const slot = slotOf(paths[at], runs[pair]);
        if (slot >= 0) slots[slot] = combine(slots[slot], values[at]);
      }
    }
  }
  return slots;
}

/** @type {Map<Metric, Values>[]} */
const memories = [];

/** For when the grid has changed. */
export function forgetValues() {
  memories.forEach((known) => known.clear());
}

/**
 * @param {(metric: Metric) => Values} compute
 * @returns {(metric: Metric) => Values}
 */
function remembered(compute) {
  /** @type {Map<Metric, Values>} */
  const known = new Map();
  memories.push(known);
  return (metric) => {
    const values = known.get(metric) ?? compute(metric);
    known.set(metric, values);
    return values;
  };
}

export const pathValues = remembered((metric) => {
  const { combine } = AGGREGATIONS[metric.aggregation];
  const own = gather(run.byPath, metric, pathParents.length, (path) => path);
  const total = own.slice();
  for (let path = total.length - 1; path > 0; path--) {
    total[pathParents[path]] = combine(total[pathParents[path]], total[path]);
  }
  return { own, total };
});

export const regionValues = remembered((metric) => {
  const { none, combine } = AGGREGATIONS[metric.aggregation];
  const ofPaths = pathValues(metric);
  const own = new Float64Array(run.regions.length).fill(none);
  const total = own.slice();
  pathRegions.forEach((region, path) => {
    own[region] = combine(own[region], ofPaths.own[path]);
    if (isOutermost[path]) total[region] = combine(total[region], ofPaths.total[path]);
  });
  if (metric === MEASURED_TIME) {
    run.regions.forEach(({ kernelTime }, region) => (total[region] = kernelTime ?? total[region]));
  }
  return { own, total };
});

/**
 * The fraction of a metric's total; not a number where that means nothing.
 * @param {number} value
 * @param {Metric} metric
 */
export function shareOf(value, metric) {
  return metric.aggregation === "sum" && metric.total ? value / metric.total : NaN;
}

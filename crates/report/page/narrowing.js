// Makes some intervals the whole, as `--from` and `--to` do: each value keeps the share that its
// call path has in them. It rewrites `run`, so the views need know nothing of it.

import { run } from "./data.js";
import { AGGREGATIONS, forgetValues, metricNamed, pathParents, pathValues } from "./values.js";

/** @import { Course, Courses, Mark, Metric, Spot } from "./data.js" */

/** @typedef {[first: number, last: number]} Span Of intervals. */

const entire = {
  values: run.byPath.series.map((series) => series.values),
  totals: run.metrics.map((metric) => metric.total),
  wholeRun: run.wholeRun,
  paths: run.paths,
  regions: run.regions,
};
let narrowedTo = "null";

/**
 * The share of some weights that lies in a span; not a number if there are none.
 * @param {number[]} weights
 * @param {Span} span
 */
function shareWithin(weights, [first, last]) {
  const sum = (/** @type {number[]} */ all) => all.reduce((a, b) => a + b, 0);
  return sum(weights.slice(first, last + 1)) / sum(weights);
}

/**
 * Gives what remains of a call path's time and of its visits.
 * @param {Course} course
 * @param {Span} span
 * @returns {(path: number) => number[]}
 */
function keptShares({ tracks, rest, life }, span) {
  const known = (/** @type {number[]} */ shares) => shares.find(Number.isFinite) ?? 0;
  const [ofRest, ofLife] = [rest, life].map((weights) => known([shareWithin(weights, span)]));
  const kept = new Map([[0, [ofLife, ofLife]]]);
  for (const [path, track] of Object.entries(tracks)) {
    const [time, visits] = track.map((weights) => shareWithin(weights, span));
    kept.set(Number(path), [known([time, visits]), known([visits, time])]);
  }
  const others = [ofRest, ofRest];
  return (path) => kept.get(path) ?? others;
}

/**
 * Visits each value of some parts, with the number of its group.
 * @param {number[]} parts
 * @param {number[]} groups For each column.
 * @param {(value: number, group: number, path: number) => number} change
 */
function changeValues(parts, groups, change) {
  for (const part of parts) {
    const { runs, paths, values } = run.byPath.series[part];
    for (let pair = 0, at = 0; pair < runs.length; pair += 2) {
      for (const end = at + runs[pair + 1]; at < end; at++) {
        values[at] = change(values[at], groups[runs[pair]], paths[at]);
      }
    }
  }
}

/**
 * @param {Courses} courses
 * @param {Span} span
 */
function narrowGrid({ blocksPerGroup, groups: courses, byVisits }, span) {
  const groups = run.byPath.blocks.flatMap(({ columns }, block) =>
    columns.map(() => Math.floor(block / blocksPerGroup)),
  );
  /** @param {Metric} metric */
  function sumsOf({ parts }) {
    const sums = new Float64Array(courses.length);
    changeValues(parts, groups, (value, group) => ((sums[group] += value), value));
    return sums;
  }
  run.byPath.series.forEach((series) => (series.values = [...series.values]));
  const recorded = run.metrics.filter(({ name }) => courses.some(({ sums }) => name in sums));
  const before = recorded.map(sumsOf);

  const kept = courses.map((course) => keptShares(course, span));
  const sums = run.metrics.filter((metric) => metric.aggregation === "sum");
  const metricOf = new Map(sums.flatMap((metric) => metric.parts.map((part) => [part, metric])));
  for (const [part, { name }] of metricOf) {
    const which = Number(byVisits.includes(name));
    changeValues([part], groups, (value, group, path) => value * kept[group](path)[which]);
  }
  recorded.forEach((metric, at) => {
    const after = sumsOf(metric);
    const factors = courses.map(({ sums: known }, group) => {
      return (before[at][group] * shareWithin(known[metric.name] ?? [], span)) / after[group];
    });
    changeValues(metric.parts, groups, (value, group) =>
      Number.isFinite(factors[group]) ? value * factors[group] : value,
    );
  });
  for (const [part, { unit }] of metricOf) {
    if (unit === "occ" || unit === "bytes") changeValues([part], groups, Math.round);
  }
  const peaks = courses.map(({ resident }) => Math.max(...resident.slice(span[0], span[1] + 1)));
  changeValues(metricNamed("memory_peak")?.parts ?? [], groups, (value, group) =>
    Math.min(value, peaks[group]),
  );
}

/**
 * The value of what holds each spot. A line has that of the libraries which it calls, too.
 * @param {Spot[]} spots
 */
function holderValues(spots) {
  /** @type {Map<string, Float64Array>} */
  const ofRegions = new Map();
  return spots.map(({ metric: name, path, region }) => {
    const metric = metricNamed(name);
    if (!metric) return NaN;
    const { own } = pathValues(metric);
    if (path !== null) return own[path];
    let sums = ofRegions.get(name);
    if (!sums) {
      sums = new Float64Array(run.regions.length);
      const callers = Int32Array.from(pathParents.keys());
      for (const at of callers.keys()) {
        if (run.paths.callingLines[at]) {
          callers[at] = callers[pathParents[at]];
          sums[run.paths.regions[callers[at]]] += own[at];
        }
        sums[run.paths.regions[at]] += own[at];
      }
      ofRegions.set(name, sums);
    }
    return sums[region];
  });
}

/** @type {(mark: Mark) => Mark} */
const estimated = (mark) => mark || "~";

/**
 * @param {Courses} courses
 * @param {Span} span
 */
function narrowRun(courses, span) {
  const visits = () => pathValues(metricNamed("visits") ?? run.metrics[0]).own;
  const before = { holders: holderValues(run.spots), visits: visits() };
  narrowGrid(courses, span);
  forgetValues();
  for (const metric of run.metrics.filter(({ total }) => total !== null)) {
    const { none, combine } = AGGREGATIONS[metric.aggregation];
    const values = metric.parts.flatMap((part) => run.byPath.series[part].values);
    const total = values.reduce((all, value) => combine(all, value), none);
    metric.total = courses.undivided.includes(metric.name) ? null : total;
  }
  const holders = holderValues(run.spots);
  run.spots.forEach((spot, at) => {
    // Loops are not recorded over time.
    spot.value *= spot.kind === "loop" ? NaN : holders[at] / before.holders[at] || 0;
    spot.mark = estimated(spot.mark);
  });
  /** @type {(counts: Float64Array, region: number) => number} */
  const countOf = (counts, region) =>
    counts.reduce((sum, count, path) => sum + (run.paths.regions[path] === region ? count : 0), 0);
  run.regions = run.regions.map((region, at) => {
    const { mark, ownMark, kernelTime } = region;
    const onDevice =
      kernelTime && (kernelTime * countOf(visits(), at)) / countOf(before.visits, at);
    return { ...region, mark: estimated(mark), ownMark: estimated(ownMark), kernelTime: onDevice };
  });
  run.regions[0].name = run.regions[0].shortName = "Whole stretch";
  const [marks, ownMarks] = [run.paths.marks, run.paths.ownMarks].map((all) => all.map(estimated));
  Object.assign(run, { paths: { ...run.paths, marks, ownMarks }, wholeRun: null });
}

/** Subjects hold on to their spots, so these are changed in place. */
const entireSpots = run.spots.map(({ value, mark }) => ({ value, mark }));

/** @param {Span | null} span Null for the whole run. */
export function narrowTo(span) {
  if (String(span) === narrowedTo) return;
  narrowedTo = String(span);
  const { wholeRun, paths, regions } = entire;
  Object.assign(run, { wholeRun, paths, regions });
  run.byPath.series.forEach((series, at) => (series.values = entire.values[at]));
  run.metrics.forEach((metric, at) => (metric.total = entire.totals[at]));
  run.spots.forEach((spot, at) => Object.assign(spot, entireSpots[at]));
  forgetValues();
  if (span && run.courses) narrowRun(run.courses, span);
}

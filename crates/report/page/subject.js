// What can be selected, and its values. Every subject stands for a set of call paths, so a view
// that can show such a set shows the whole of any subject.

import { run } from "./data.js";
import {
  AGGREGATIONS,
  gather,
  heaviestFirst,
  metricNamed,
  pathEnds,
  pathParents,
  pathRegions,
  pathValues,
  pathsOf,
  stoppedPaths,
} from "./values.js";

/** @import { Mark, Metric, Spot } from "./data.js" */

/**
 * Equal subjects are the same object.
 * @typedef {object} Subject
 * @property {"run" | "path" | "region" | "calls" | Spot["kind"]} kind `calls` are those call paths
 *   of a region that end in one chain of callers.
 * @property {string} key Its name in the address.
 * @property {number} region
 * @property {number[]} paths In ascending order. Those of a spot hold it, and perhaps more.
 * @property {number[]} [chain] Of a region or calls: the regions that all its paths end in.
 * @property {Spot} [spot]
 */

/** @typedef {{own: number, total: number, mark: Mark, ownMark: Mark, isStopped: boolean}} Figures */

/** A sum has the last of these that one of its parts has. */
const MARK_ORDER = ["", "~", ">", "<"];

/** @type {Map<string, Subject>} */
const knownSubjects = new Map();

/**
 * @param {string} key
 * @param {() => Omit<Subject, "key">} make
 */
function interned(key, make) {
  const subject = knownSubjects.get(key) ?? { key, ...make() };
  knownSubjects.set(key, subject);
  return subject;
}

/** @param {number} path */
export function pathSubject(path) {
  const kind = path === 0 ? "run" : "path";
  return interned(`path-${path}`, () => ({ kind, region: pathRegions[path], paths: [path] }));
}

export const WHOLE_RUN = pathSubject(0);

/** @param {number} region */
export function regionSubject(region) {
  return region === 0 ? WHOLE_RUN : chainSubject([region]);
}

/** @param {number[]} chain Callers first. */
function chainSubject(chain) {
  const region = chain[chain.length - 1];
  /** @param {number} path */
  function endsInChain(path) {
    let link = chain.length - 1;
    for (; link >= 0 && pathRegions[path] === chain[link]; link--) path = pathParents[path];
    return link < 0;
  }
  return interned(`region-${chain.join("-")}`, () => {
    const kind = chain.length === 1 ? "region" : "calls";
    return { kind, region, chain, paths: pathsOf(region).filter(endsInChain) };
  });
}

/** @param {number} index */
export function spotSubject(index) {
  const spot = run.spots[index];
  const { kind, region, path } = spot;
  return interned(`${kind}-${index}`, () => {
    return { kind, region, spot, paths: path === null ? pathsOf(region) : [path] };
  });
}

/**
 * The region or call path that a spot is a part of. Any other subject is its own.
 * @param {Subject} subject
 */
export function holderOf(subject) {
  const { spot } = subject;
  if (!spot) return subject;
  return spot.path === null ? regionSubject(spot.region) : pathSubject(spot.path);
}

/**
 * Nothing if this run has no such subject.
 * @param {string} key
 */
export function subjectNamed(key) {
  if (!/^[a-z]+(-\d+)+$/.test(key)) return undefined;
  const [kind, ...words] = key.split("-");
  const numbers = words.map(Number);
  const [first] = numbers;
  let found;
  if (kind === "path" && first in pathParents) found = pathSubject(first);
  else if (kind === "region" && numbers.every((region) => region > 0 && region in run.regions)) {
    found = chainSubject(numbers);
  } else if (first in run.spots) found = spotSubject(first);
  return found?.key === key && (found.kind !== "calls" || found.paths.length > 0)
    ? found
    : undefined;
}

/**
 * The calls that a subject makes of one region, which keep the way that led to them.
 * @param {Subject} subject
 * @param {number[]} paths Those of the calls.
 */
export function calleeSubject({ chain }, paths) {
  return chain && paths.length > 1
    ? chainSubject([...chain, pathRegions[paths[0]]])
    : pathSubject(paths[0]);
}

/**
 * What calls some of a subject's paths, likewise.
 * @param {Subject} subject
 * @param {number[]} paths Their callers are of one region.
 */
export function callerSubject({ chain = [] }, paths) {
  const caller = pathParents[paths[0]];
  if (chain.length > 1) return chainSubject(chain.slice(0, -1));
  return paths.length > 1 ? regionSubject(pathRegions[caller]) : pathSubject(caller);
}

/**
 * A subject's call paths, the heaviest first.
 * @param {Subject} subject
 * @param {Metric} metric
 */
export function rankedPaths({ paths }, metric) {
  return heaviestFirst([...paths], pathValues(metric).total);
}

/**
 * The values of some call paths together. One that lies below another counts once.
 * @param {number[]} paths In ascending order.
 * @param {Metric} metric
 * @returns {Figures}
 */
export function pathFigures(paths, metric) {
  const { none, combine } = AGGREGATIONS[metric.aggregation];
  const { own, total } = pathValues(metric);
  /** @type {Figures} */
  const figures = { own: none, total: none, mark: "", ownMark: "", isStopped: false };
  /** @type {(a: Mark, b: Mark) => Mark} */
  const worse = (a, b) => (MARK_ORDER.indexOf(a) > MARK_ORDER.indexOf(b) ? a : b);
  let counted = 0;
  for (const path of paths) {
    figures.own = combine(figures.own, own[path]);
    figures.mark = worse(figures.mark, run.paths.marks[path]);
    figures.ownMark = worse(figures.ownMark, run.paths.ownMarks[path]);
    figures.isStopped ||= stoppedPaths.has(path);
    if (path < counted) continue;
    figures.total = combine(figures.total, total[path]);
    counted = pathEnds[path];
  }
  return figures;
}

/**
 * A spot has a value in one metric only.
 * @param {Subject} subject
 * @param {Metric} metric
 * @returns {Figures}
 */
export function subjectFigures({ kind, region, paths, spot }, metric) {
  if (spot) {
    const value = spotMetric(spot) === metric ? spot.value : NaN;
    return { own: value, total: value, mark: spot.mark, ownMark: spot.mark, isStopped: false };
  }
  const { mark, ownMark } = run.regions[region];
  return { ...pathFigures(paths, metric), ...(kind === "region" && { mark, ownMark }) };
}

/** @param {Spot} spot */
export function spotMetric(spot) {
  return metricNamed(spot.metric);
}

/**
 * For each call path, whether its own values are part of a subject's.
 * @param {{subject: Subject, withCallees: boolean}} selection
 */
export function coveredPaths({ subject, withCallees }) {
  const covered = new Uint8Array(pathParents.length);
  const isWhole = withCallees || subject === WHOLE_RUN;
  for (const path of subject.paths) {
    if (!covered[path]) covered.fill(1, path, isWhole ? pathEnds[path] : path + 1);
  }
  return covered;
}

/**
 * A subject's value in each column of the finest grid that has it.
 * @param {{metric: Metric, subject: Subject, withCallees: boolean}} selection
 */
export function columnValues(selection) {
  const grid = (selection.subject === WHOLE_RUN && run.wholeRun) || run.byPath;
  const covered = coveredPaths(selection);
  const count = grid.blocks.reduce((sum, block) => sum + block.columns.length, 0);
  const slotOf = (/** @type {number} */ path, /** @type {number} */ column) =>
    covered[path] ? column : -1;
  return { grid, values: gather(grid, selection.metric, count, slotOf) };
}

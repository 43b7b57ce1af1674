// The timeline's rows, unpacked, and what lies at a moment or under each pixel.
// Times are in nanoseconds.

import { run } from "./data.js";
import { pathRegions } from "./values.js";

/** @import { PackedMarks, PackedRow } from "./data.js" */

/** The activities of a mixed block, in the order of their digits. */
export const MIXED_ACTIVITIES = ["comp", "mpi", "omp", "other"];
const ACTIVITY_DIGITS = { run: -1, comp: 0, construct: 0, mpi: 1, omp: 2, other: 3 };

/** The mix of a block in which a thread starts or ends a team. */
export const FORK_OR_JOIN = -1;
const DIGIT_VALUES = MIXED_ACTIVITIES.map((_, digit) => 101 ** digit);
const pathActivities = Int8Array.from(pathRegions, (id) => ACTIVITY_DIGITS[run.regions[id].class]);

/** @typedef {{from: number, to: number}} Span */

/**
 * Waits, or stretches of the critical path.
 * @typedef {PackedMarks & {starts: Float64Array, ends: Float64Array}} Marks
 */

/**
 * Block i lasts from `edges[i]` to `edges[i + 1]`.
 * @typedef {object} Row
 * @property {string} process
 * @property {string} name
 * @property {Float64Array} edges
 * @property {number[]} paths
 * @property {number[]} mixes
 * @property {Marks} waits
 * @property {Marks} critical
 */

/** @param {number[]} steps */
function runningSums(steps) {
  const sums = new Float64Array(steps.length + 1);
  steps.forEach((step, index) => (sums[index + 1] = sums[index] + step));
  return sums;
}

/**
 * @param {PackedMarks} packed
 * @returns {Marks}
 */
function unpackMarks(packed) {
  const starts = runningSums(packed.gaps).subarray(1);
  return { ...packed, starts, ends: starts.map((start, index) => start + packed.lengths[index]) };
}

/**
 * @param {PackedRow} packed
 * @returns {Row}
 */
export function unpackRow({ process, name, blocks, waits, critical }) {
  const { lengths, paths, mixes } = blocks;
  const marks = { waits: unpackMarks(waits), critical: unpackMarks(critical) };
  return { process, name, edges: runningSums(lengths), paths, mixes, ...marks };
}

/**
 * How many of the sorted times are no later than one.
 * @param {Float64Array} times
 * @param {number} time
 */
export function countUpTo(times, time) {
  let [low, high] = [0, times.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (times[middle] <= time) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * The block at a moment; beyond the last, their number.
 * @param {Row} row
 * @param {number} time
 */
export function blockAt(row, time) {
  return Math.max(countUpTo(row.edges, time) - 1, 0);
}

/**
 * The middle of the longest block within a span that lies in one of some call paths.
 * @param {Row[]} rows
 * @param {Uint8Array} covered For each call path, whether it is one of them.
 * @param {Span} span
 */
export function longestBlock(rows, covered, span) {
  let [found, longest] = [{ row: -1, time: 0 }, 0];
  rows.forEach((row, index) => {
    for (let block = blockAt(row, span.from); row.edges[block] < span.to; block++) {
      const start = Math.max(row.edges[block], span.from);
      const length = Math.min(row.edges[block + 1], span.to) - start;
      if (!covered[row.paths[block]] || !(length > longest)) continue;
      [found, longest] = [{ row: index, time: start + length / 2 }, length];
    }
  });
  return longest > 0 ? found : undefined;
}

/**
 * The mark at a moment, or -1.
 * @param {Marks} marks
 * @param {number} time
 */
export function markAt({ starts, ends }, time) {
  const index = countUpTo(starts, time) - 1;
  return index >= 0 && time < ends[index] ? index : -1;
}

/**
 * A block's share of one of `MIXED_ACTIVITIES`.
 * @param {Row} row
 * @param {number} block
 * @param {number} activity
 */
export function activityShare({ paths, mixes }, block, activity) {
  if (mixes[block] > 0)
    return (Math.floor((mixes[block] - 1) / DIGIT_VALUES[activity]) % 101) / 100;
  const own = mixes[block] === FORK_OR_JOIN ? ACTIVITY_DIGITS.omp : pathActivities[paths[block]];
  return Number(own === activity);
}

/** What a row did under each pixel of a span. Shares are fractions of a pixel's time. */
export class Columns {
  /**
   * @param {Span} span
   * @param {number} width
   * @param {number} end The end of the trace.
   */
  constructor(span, width, end) {
    this.span = span;
    this.width = width;
    this.end = end;
    this.scale = width / (span.to - span.from);
    this.activities = MIXED_ACTIVITIES.map(() => new Float32Array(width));
    this.waiting = new Float32Array(width);
    this.critical = new Float32Array(width);
    /** The call path of the block that covers the most, and of the one that computes the most. */
    this.paths = new Uint32Array(width);
    this.working = new Uint32Array(width);
    this.pathShares = new Float32Array(width);
    this.workingShares = new Float32Array(width);
  }

  clear() {
    const shares = [this.waiting, this.critical, this.pathShares, this.workingShares];
    for (const values of [...this.activities, ...shares, this.paths, this.working]) values.fill(0);
    return this;
  }

  /**
   * @param {Row} row
   * @param {number} [weight] Less than 1 where several rows are added up.
   */
  add(row, weight = 1) {
    const { edges, paths } = row;
    let block = blockAt(row, this.span.from);
    for (; block < paths.length && edges[block] < this.span.to; block++) {
      const [start, end] = [edges[block], edges[block + 1]];
      for (let activity = 0; activity < this.activities.length; activity++) {
        const share = activityShare(row, block, activity);
        if (share > 0) this.cover(this.activities[activity], start, end, weight * share);
      }
      this.contend(this.paths, this.pathShares, start, end, paths[block]);
      if (pathActivities[paths[block]] === 0 && row.mixes[block] !== FORK_OR_JOIN) {
        this.contend(this.working, this.workingShares, start, end, paths[block]);
      }
    }
    this.addMarks(this.waiting, row.waits, weight);
    this.addMarks(this.critical, row.critical, 1);
    return this;
  }

  /**
   * @param {Float32Array} shares
   * @param {Marks} marks
   * @param {number} weight
   */
  addMarks(shares, { starts, ends, rest }, weight) {
    const { from, to } = this.span;
    let mark = Math.max(countUpTo(starts, from) - 1, 0);
    for (; starts[mark] < to; mark++) this.cover(shares, starts[mark], ends[mark], weight);
    const size = this.end / rest.length;
    for (let bin = Math.floor(from / size); bin < rest.length && bin * size < to; bin++) {
      this.cover(shares, bin * size, (bin + 1) * size, (weight * rest[bin]) / 100);
    }
  }

  /**
   * @param {Float32Array} shares
   * @param {number} start
   * @param {number} end
   * @param {number} weight
   */
  cover(shares, start, end, weight) {
    const left = Math.max(this.position(start), 0);
    const right = Math.min(this.position(end), this.width);
    for (let x = Math.floor(left); x < right; x++) {
      shares[x] += weight * (Math.min(right, x + 1) - Math.max(left, x));
    }
  }

  /**
   * Gives a path those pixels of which it covers more than any before it.
   * @param {Uint32Array} holders
   * @param {Float32Array} shares
   * @param {number} start
   * @param {number} end
   * @param {number} path
   */
  contend(holders, shares, start, end, path) {
    const left = Math.max(this.position(start), 0);
    const right = Math.min(this.position(end), this.width);
    for (let x = Math.floor(left); x < right; x++) {
      const share = Math.min(right, x + 1) - Math.max(left, x);
      if (share <= shares[x]) continue;
      shares[x] = share;
      holders[x] = path;
    }
  }

  /** @param {number} time */
  position(time) {
    return (time - this.span.from) * this.scale;
  }
}

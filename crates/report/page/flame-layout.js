// Where the frames of the flame graph lie, and which zoom shows a call path.

import { calleesOf, pathEnds, pathParents } from "./values.js";

/** Frames narrower than this fraction of the graph appear only when zoomed in. */
const NARROWEST_FRAME = 0.002;
/** The levels drawn below the zoomed frame, and above it. */
const LEVELS_BELOW = 80;
const LEVELS_ABOVE = 6;

/**
 * @typedef {object} Frame
 * @property {number} path
 * @property {number} level
 * @property {number} left A fraction of the graph's width.
 * @property {number} width Likewise.
 * @property {"caller" | "cut" | ""} mark Above the zoomed frame, or with callees not drawn.
 */

/**
 * The frames of a zoomed graph, level by level and from left to right.
 * @param {number} zoomed
 * @param {Float64Array} total
 */
export function layOutFrames(zoomed, total) {
  const callers = [];
  for (let path = zoomed; path > 0 && callers.length < LEVELS_ABOVE; path = pathParents[path]) {
    callers.unshift(pathParents[path]);
  }
  /** @type {Frame[]} */
  const frames = [...callers, zoomed].map((path, level) => {
    return { path, level, left: 0, width: 1, mark: path === zoomed ? "" : "caller" };
  });
  for (let next = callers.length; next < frames.length; next++) {
    const frame = frames[next];
    let { left } = frame;
    for (const path of calleesOf(frame.path, total)) {
      const width = total[path] / total[zoomed];
      if (!(width >= NARROWEST_FRAME)) break;
      if (frame.level === callers.length + LEVELS_BELOW) frame.mark = "cut";
      else frames.push({ path, level: frame.level + 1, left, width, mark: "" });
      left += width;
    }
  }
  return frames;
}

/**
 * A zoom at which a path has a frame, as close as can be to the present one.
 * @param {number} path
 * @param {number} zoomed
 * @param {Float64Array} total
 */
export function zoomShowing(path, zoomed, total) {
  while (path < zoomed || path >= pathEnds[zoomed]) zoomed = pathParents[zoomed];
  const shows = (/** @type {number} */ zoom) =>
    layOutFrames(zoom, total).some((frame) => frame.path === path);
  return [zoomed, pathParents[path]].find(shows) ?? path;
}

/**
 * Of some paths, how many have no frame, and the frames that are their nearest callers.
 * @param {number[]} paths
 * @param {Frame[]} frames
 */
export function undrawnAmong(paths, frames) {
  const nearest = new Int32Array(pathParents.length).fill(-1);
  for (const { path } of frames) nearest[path] = path;
  for (let path = 1; path < nearest.length; path++) {
    if (nearest[path] < 0) nearest[path] = nearest[pathParents[path]];
  }
  const undrawn = paths.filter((path) => nearest[path] !== path);
  return { count: undrawn.length, callers: new Set(undrawn.map((path) => nearest[path])) };
}

// What is selected. All views show this one selection, which is what links them.

import { run } from "./data.js";
import { MEASURED_TIME, heaviestFirst, pathValues, pathsOf } from "./values.js";

/** @import { Metric } from "./data.js" */

/**
 * @typedef {object} Selection
 * @property {string} view
 * @property {Metric} metric
 * @property {number} path
 * @property {boolean} withCallees Whether threads' values include the path's callees.
 */

/**
 * @typedef {object} View
 * @property {HTMLElement} element
 * @property {() => void} update Shows the selection. It is called only while the view is visible.
 */

/** @type {Selection} */
export const selection = { view: "overview", metric: MEASURED_TIME, path: 0, withCallees: true };

/** @type {(() => void)[]} */
const listeners = [];

/** @param {() => void} listener */
export function onSelect(listener) {
  listeners.push(listener);
}

/**
 * Changes the selection. A change of view is a step in the browser's history.
 * @param {Partial<Selection>} changes
 */
export function select(changes) {
  if (changes.view && changes.view !== selection.view) {
    history.replaceState(null, "", address(selection));
    history.pushState(null, "", address({ ...selection, ...changes }));
  }
  Object.assign(selection, changes);
  for (const listener of listeners) listener();
}

/**
 * Selects the heaviest call path of a region.
 * @param {number} region
 * @param {string} [view]
 */
export function selectRegion(region, view = selection.view) {
  const [path] = heaviestFirst(pathsOf(region), pathValues(selection.metric).total);
  select({ path, view });
}

/** @param {Selection} shown */
function address({ view, metric, path }) {
  return `#${view}/${run.metrics.indexOf(metric)}/${path}`;
}

/** Selects what the page's address names. */
export function followAddress() {
  const [view, metric, path] = location.hash.slice(1).split("/");
  selection.view = view || "overview";
  select({
    metric: run.metrics[Number(metric)] ?? MEASURED_TIME,
    path: Number(path) in run.paths.parents ? Number(path) : 0,
  });
}

// The state of the page, and how the part of its address after `#` spells it.

import { run } from "./data.js";
import { WHOLE_RUN, subjectNamed } from "./subject.js";
import { MEASURED_TIME, metricNamed } from "./values.js";

/** @import { Metric } from "./data.js" */
/** @import { Subject } from "./subject.js" */

/**
 * Where a part is null, the view chooses what suits the subject.
 * @typedef {object} Selection
 * @property {string} view
 * @property {Metric} metric
 * @property {Subject} subject
 * @property {boolean} withCallees Whether the subject's value includes its callees'.
 * @property {string} search
 * @property {number | null} sort The column of regions, from 1; negative for the reverse order.
 * @property {number | null} zoom The call path that fills the flame graph.
 * @property {[file: number, line: number] | null} line Where the source is open.
 * @property {[first: number, last: number] | null} intervals Those that all views are narrowed to.
 * @property {[from: number, to: number] | null} stretch The seconds that the timeline shows.
 * @property {[row: number, second: number] | null} moment The timeline's cursor.
 * @property {number | null} wait The wait at that cursor; 1 is the longest.
 */

const VIEWS = ["overview", "trees", "flame", "regions", "threads", "communication", "source"];
if (run.timeline) VIEWS.push("timeline");

/** @type {Readonly<Selection>} */
export const START = {
  view: "overview",
  metric: MEASURED_TIME,
  subject: WHOLE_RUN,
  withCallees: true,
  search: "",
  sort: null,
  zoom: null,
  line: null,
  intervals: null,
  stretch: null,
  moment: null,
  wait: null,
};

/**
 * Makes a reader of one number or two, which `fit` this run.
 * @param {1 | 2} count
 * @param {(first: number, second: number) => boolean} fit
 */
function numbersThat(count, fit) {
  /** @param {string} text */
  return (text) => {
    const numbers = text.split(",").map((word) => (word.trim() ? Number(word) : NaN));
    if (numbers.length !== count || !numbers.every(Number.isFinite)) return undefined;
    if (!fit(numbers[0], numbers[1])) return undefined;
    return count === 1 ? numbers[0] : numbers;
  };
}

/**
 * For each part but the view, what reads it. That returns nothing for a text that is wrong.
 * @type {Record<Exclude<keyof Selection, "view">, (text: string) => unknown>}
 */
const READERS = {
  metric: metricNamed,
  subject: subjectNamed,
  withCallees: (text) => (["true", "false"].includes(text) ? text === "true" : undefined),
  search: (text) => text,
  sort: numbersThat(1, (column) => [1, 2, 3, 4, 5, 6].includes(Math.abs(column))),
  zoom: numbersThat(1, (path) => path in run.paths.parents),
  line: numbersThat(2, (file, line) => file in run.files && Number.isInteger(line) && line > 0),
  intervals: numbersThat(2, (first, last) => {
    return Boolean(run.courses) && first <= last && first in run.intervals && last in run.intervals;
  }),
  stretch: numbersThat(2, (from, to) => from >= 0 && from < to),
  moment: numbersThat(2, (row, second) => row in (run.timeline?.rows ?? []) && second >= 0),
  wait: numbersThat(1, (number) => Number.isInteger(number) && number > 0),
};

/**
 * Such as `#threads&metric=mpi&subject=region-7`. What is as at the start is left out.
 * @param {Selection} shown
 */
export function addressOf(shown) {
  const texts = { ...shown, metric: shown.metric.name, subject: shown.subject.key };
  const names = /** @type {(keyof typeof READERS)[]} */ (Object.keys(READERS));
  const changed = names.filter((name) => shown[name] !== START[name]);
  const parts = new URLSearchParams(changed.map((name) => [name, String(texts[name])]));
  return [`#${shown.view}`, String(parts).replaceAll("%2C", ",")].filter(Boolean).join("&");
}

/**
 * Nothing if the address is damaged, or names what this run does not have.
 * @param {string} address
 * @returns {Selection | undefined}
 */
export function readAddress(address) {
  const [view, ...parts] = address.slice(1).split("&");
  const shown = { ...START, view: view || START.view };
  for (const [name, text] of new URLSearchParams(parts.join("&"))) {
    if (!Object.hasOwn(READERS, name)) return undefined;
    const value = READERS[/** @type {keyof typeof READERS} */ (name)](text);
    if (value === undefined) return undefined;
    Object.assign(shown, { [name]: value });
  }
  return VIEWS.includes(shown.view) ? shown : undefined;
}

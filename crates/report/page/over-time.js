// The run over time, above the views: a bar for each interval, divided by activity. Dragging over
// it narrows the views to those intervals.

import { run } from "./data.js";
import { button, clamp, element, keyEntry, onKeys } from "./dom.js";
import { formatPercent } from "./format.js";
import { ACTIVITIES } from "./split.js";
import { endGesture, select, selection } from "./store.js";

/** @import { Interval } from "./data.js" */
/** @import { Span } from "./narrowing.js" */
/** @import { Gesture, View } from "./store.js" */

/**
 * The share of each activity in the thread time of some intervals.
 * @param {Interval[]} intervals
 */
function activityShares(intervals) {
  const times = ACTIVITIES.map(({ metric }) =>
    intervals.reduce((sum, { metrics }) => sum + (metrics[metric.name] ?? 0), 0),
  );
  const all = times.reduce((a, b) => a + b, 0);
  return times.map((time) => (all > 0 ? time / all : 0));
}

/**
 * The seconds of the run at which some intervals begin and end, to the millisecond.
 * @param {Span} span
 */
export function endsOf([first, last]) {
  const ends = [run.intervals[first].start, run.intervals[last].end];
  return ends.map((second) => Number(second.toFixed(3)));
}

/** @param {Span} span */
function describeIntervals(span) {
  const shares = activityShares(run.intervals.slice(span[0], span[1] + 1)).flatMap((share, at) =>
    share > 0 ? [`${ACTIVITIES[at].metric.title} ${formatPercent(share)}`] : [],
  );
  const [from, to] = endsOf(span);
  return `from ${from} s to ${to} s: ${shares.join(", ") || "nothing was measured"}`;
}

/**
 * @param {Interval} interval
 * @param {number} index
 */
function intervalBar(interval, index) {
  const parts = activityShares([interval]).map((share, at) => {
    const part = element("span", `paint ${ACTIVITIES[at].colour}`);
    part.style.height = `${100 * share}%`;
    return part;
  });
  return element("span", { title: describeIntervals([index, index]) }, ...parts);
}

/**
 * The timeline zooms to the same stretch.
 * @param {number} one
 * @param {number} other
 * @param {Gesture} [gesture]
 */
function chooseIntervals(one, other, gesture) {
  const ends = [one, other].map((index) => clamp(index, 0, run.intervals.length - 1));
  const [first, last] = ends.sort((a, b) => a - b);
  const [{ start }, { end }] = [run.intervals[first], run.intervals[last]];
  if (last - first + 1 === run.intervals.length) chooseWholeRun(gesture);
  else {
    /** @type {[number, number] | null} */
    const stretch = run.timeline && [start, end];
    select({ intervals: [first, last], stretch, moment: null, wait: null }, gesture);
  }
}

/** @param {Gesture} [gesture] */
function chooseWholeRun(gesture) {
  select({ intervals: null, stretch: null }, gesture);
}

/** @param {HTMLElement} chart */
function followPointer(chart) {
  let [anchor, latest] = [0, 0];
  /** @param {PointerEvent} event */
  function indexAt({ clientX }) {
    const { left, width } = chart.getBoundingClientRect();
    return Math.floor(((clientX - left) / width) * run.intervals.length);
  }
  chart.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    chart.setPointerCapture(event.pointerId);
    anchor = latest = indexAt(event);
    endGesture();
    chooseIntervals(anchor, latest, "drag");
  });
  chart.addEventListener("pointermove", (event) => {
    if (!chart.hasPointerCapture(event.pointerId) || indexAt(event) === latest) return;
    latest = indexAt(event);
    chooseIntervals(anchor, latest, "drag");
  });
}

/** @param {HTMLElement} chart */
function followKeys(chart) {
  /** @type {(toFirst: number, toLast: number) => () => void} */
  const move = (toFirst, toLast) => () => {
    if (!selection.intervals) return chooseIntervals(0, 0, "keys");
    const [first, last] = [selection.intervals[0] + toFirst, selection.intervals[1] + toLast];
    if (first >= 0 && first <= last && last in run.intervals) chooseIntervals(first, last, "keys");
  };
  onKeys(chart, {
    ArrowLeft: move(-1, -1),
    ArrowRight: move(1, 1),
    ArrowUp: move(0, 1),
    ArrowDown: move(0, -1),
    Escape: () => chooseWholeRun(),
  });
}

/** @returns {View} */
export function createOverTime() {
  const bars = run.intervals.map(intervalBar);
  const label = "Activities over time";
  const attributes = { class: "intervals", tabindex: 0, role: "application", "aria-label": label };
  const chart = element("div", attributes, ...bars);
  const summary = element("p", { class: "span", role: "status" });
  const widen = button("", () => (chooseWholeRun(), chart.focus()), "Show the whole run");
  followPointer(chart);
  followKeys(chart);

  function update() {
    const span = selection.intervals;
    const [first, last] = span ?? [-1, -1];
    bars.forEach((bar, at) => bar.classList.toggle("chosen", at >= first && at <= last));
    const [, end] = endsOf([0, bars.length - 1]);
    summary.textContent = span
      ? `Estimates for the stretch ${describeIntervals(span)}`
      : `The run's ${end} s. Drag over the chart to see a stretch alone.`;
    widen.hidden = !span;
  }
  const key = ACTIVITIES.map(({ metric, colour }) => keyEntry(colour, metric.title));
  const footer = element("div", "caption", summary, widen, element("span", "legend", ...key));
  const frame = { class: "over-time", "aria-label": "The run over time" };
  return { element: element("section", frame, chart, footer), update };
}

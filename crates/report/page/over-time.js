// The run over time: a bar for each interval, divided by activity. It selects a stretch of time.

import { run } from "./data.js";
import { clamp, element, fill, keyEntry, onKeys, panel } from "./dom.js";
import { formatPercent } from "./format.js";
import { ACTIVITIES } from "./split.js";
import { linkTo, select, selection } from "./store.js";

/** @import { Interval } from "./data.js" */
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

/** @param {Interval[]} intervals They follow each other. */
function describeIntervals(intervals) {
  const shares = activityShares(intervals).flatMap((share, at) =>
    share > 0 ? [`${ACTIVITIES[at].metric.title} ${formatPercent(share)}`] : [],
  );
  const ends = [intervals[0].start, intervals[intervals.length - 1].end];
  const [from, to] = ends.map((second) => `${Number(second.toFixed(3))} s`);
  return `From ${from} to ${to}: ${shares.join(", ") || "nothing was measured"}`;
}

/** @param {Interval} interval */
function intervalBar(interval) {
  const parts = activityShares([interval]).map((share, at) => {
    const part = element("span", `paint ${ACTIVITIES[at].colour}`);
    part.style.height = `${100 * share}%`;
    return part;
  });
  const bar = element("span", { title: describeIntervals([interval]) }, ...parts);
  bar.style.flexGrow = String(1000 * (interval.end - interval.start));
  return bar;
}

/** @returns {View} */
export function createOverTime() {
  const { intervals } = run;
  const bars = intervals.map(intervalBar);
  const label = "Activities over time";
  const attributes = { class: "intervals", tabindex: 0, role: "application", "aria-label": label };
  const chart = element("div", attributes, ...bars);
  const readout = element("p", { class: "readout", role: "status" });
  const onward = element("span", "actions");

  /** @param {Interval} interval */
  function isChosen({ start, end }) {
    const [from, to] = selection.stretch ?? [0, 0];
    return start < to && end > from;
  }

  /** @type {(index: number, gesture?: Gesture) => void} */
  function choose(index, gesture) {
    const { start, end } = intervals[clamp(index, 0, intervals.length - 1)];
    select({ stretch: [start, end], moment: null, wait: null }, gesture);
  }

  function update() {
    const chosen = intervals.filter(isChosen);
    bars.forEach((bar, at) => bar.classList.toggle("chosen", isChosen(intervals[at])));
    readout.textContent = describeIntervals(chosen.length > 0 ? chosen : intervals);
    const target = { view: "timeline", stretch: selection.stretch };
    fill(onward, [run.timeline && linkTo(target, "action", "Show in the timeline")]);
  }
  bars.forEach((bar, at) => bar.addEventListener("click", () => choose(at)));
  onKeys(chart, {
    ArrowLeft: () => choose(intervals.findIndex(isChosen) - 1, "keys"),
    ArrowRight: () => choose(intervals.findIndex(isChosen) + 1, "keys"),
    Escape: () => select({ stretch: null }),
  });
  const key = ACTIVITIES.map(({ metric, colour }) => keyEntry(colour, metric.title));
  const footer = element("footer", {}, readout, element("span", "legend", ...key));
  return { element: panel(label, [onward], chart, footer), update };
}

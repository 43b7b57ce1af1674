// Time divided into computation, MPI, OpenMP and so on.

import { run } from "./data.js";
import { element } from "./dom.js";
import { formatValue } from "./format.js";
import { metricNamed } from "./values.js";

/** The metrics that divide this run's time among them, with their colours. */
export const ACTIVITIES = run.overview.activities.flatMap(([name, colour]) => {
  const metric = metricNamed(name);
  return metric ? [{ metric, colour }] : [];
});

/**
 * A bar with a segment for each activity.
 * @param {number[]} times
 * @param {number} longest The time that fills the bar.
 */
export function splitBar(times, longest) {
  const named = ACTIVITIES.map(
    ({ metric }, at) => `${metric.title} ${formatValue(times[at], "sec")}`,
  );
  const segments = ACTIVITIES.map(({ colour }, at) => {
    const segment = element("span", `paint ${colour}`);
    segment.style.width = `${(100 * times[at]) / longest || 0}%`;
    return segment;
  });
  const title = named.join(", ") || "No time was measured";
  return element("span", { class: "split", role: "img", title }, ...segments);
}

// The bar above the views that shows, and changes, the selected metric and call path.

import { run } from "./data.js";
import { button, dropDown, element, fill } from "./dom.js";
import { formatNumber } from "./format.js";
import { metricTitle } from "./names.js";
import { select, selection } from "./store.js";
import { pathParents, pathRegions } from "./values.js";

/** @import { View } from "./store.js" */

/** Of a longer call path, only the innermost regions are shown. */
const MOST_CRUMBS = 5;

/** @returns {View} */
export function createToolbar() {
  const titles = run.metrics.map(
    (metric) => metricTitle(metric) + (metric.total === null ? " (not computed)" : ""),
  );
  const metrics = dropDown("Metric", titles, (index) => select({ metric: run.metrics[index] }));
  const crumbs = element("nav", { class: "crumbs", "aria-label": "Selected call path" });

  function update() {
    metrics.select.selectedIndex = run.metrics.indexOf(selection.metric);
    const chain = [];
    for (let path = selection.path; path > 0; path = pathParents[path]) chain.push(path);
    const skipped = chain.length > MOST_CRUMBS + 1 ? chain.length - MOST_CRUMBS : 0;
    fill(crumbs, [
      crumb(0),
      skipped > 0 && element("span", "muted", `${formatNumber(skipped)} more`),
      ...chain
        .slice(0, chain.length - skipped)
        .reverse()
        .map(crumb),
    ]);
  }
  return { element: element("div", "toolbar", metrics.element, crumbs), update };
}

/** @param {number} path */
function crumb(path) {
  return button("link", () => select({ path }), run.regions[pathRegions[path]].shortName);
}

/** The choice between a call path's own values and those with its callees. */
export function createCalleesSwitch() {
  const box = element("input", { type: "checkbox" });
  box.addEventListener("change", () => select({ withCallees: box.checked }));
  const update = () => {
    box.checked = selection.withCallees;
  };
  return { element: element("label", "field", box, "With callees"), update };
}

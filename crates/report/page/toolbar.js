// The bar above the views, which says what is selected and gives its value.

import { run } from "./data.js";
import { button, dropDown, element, fill } from "./dom.js";
import { formatCount, formatNumber, formatPercent, formatValue } from "./format.js";
import { KIND_TITLES, briefPlace, markedFigures, metricTitle, spotPlace } from "./names.js";
import { select, selection } from "./store.js";
import { WHOLE_RUN, holderOf, pathSubject, regionSubject, subjectFigures } from "./subject.js";
import { MEASURED_TIME, pathParents, shareOf } from "./values.js";

/** @import { View } from "./store.js" */
/** @import { Subject } from "./subject.js" */

/** Of a longer call path, only the innermost regions are shown. */
const MOST_CRUMBS = 12;

/** @returns {View} */
export function createToolbar() {
  const titles = run.metrics.map(
    (metric) => metricTitle(metric) + (metric.total === null ? " (not computed)" : ""),
  );
  const metrics = dropDown("Metric", titles, (index) => select({ metric: run.metrics[index] }));
  const kind = element("span", "kind");
  const crumbs = element("nav", { class: "crumbs", "aria-label": "Selection" });
  const value = element("output", { "aria-label": "Value of the selection" });
  const box = element("input", { type: "checkbox" });
  box.addEventListener("change", () => select({ withCallees: box.checked }));

  function update() {
    const { metric, subject, withCallees } = selection;
    metrics.select.selectedIndex = run.metrics.indexOf(metric);
    kind.textContent = KIND_TITLES[subject.kind];
    box.checked = withCallees || subject === WHOLE_RUN;
    box.disabled = subject === WHOLE_RUN;
    fill(value, selectedValue(box.checked));
    showCrumbs(crumbs, subject);
  }
  const callees = element("label", "field", box, "With callees");
  const attributes = { class: "toolbar", "aria-label": "What is shown" };
  const bar = element("section", attributes, metrics.element, kind, crumbs, value, callees);
  return { element: bar, update };
}

/** @param {boolean} withCallees */
function selectedValue(withCallees) {
  const { metric, subject } = selection;
  const figures = subjectFigures(subject, metric);
  const { kernelTime } = run.regions[subject.region];
  const onDevice = subject.kind === "region" && metric === MEASURED_TIME && kernelTime;
  const details = [
    formatPercent(shareOf(withCallees ? figures.total : figures.own, metric)),
    subject.chain && `in ${formatCount(subject.paths.length, "call path")}`,
    onDevice && `and ${formatValue(onDevice, "sec")} on the device`,
  ];
  return [
    element("strong", {}, markedFigures(figures, metric)[Number(withCallees)]),
    ` ${details.filter(Boolean).join(" ")}`,
  ];
}

/**
 * The steps from the whole run to a subject, without the first.
 * @param {Subject} subject
 * @returns {{steps: Subject[], skipped: number}}
 */
function stepsTo(subject) {
  const holder = holderOf(subject);
  const steps = holder === subject ? [] : [subject];
  if (holder.chain) {
    const callers = holder.chain.slice(0, -1).map(regionSubject);
    return { steps: [...callers, holder, ...steps], skipped: 0 };
  }
  let skipped = 0;
  for (let [path] = holder.paths; path > 0; path = pathParents[path]) {
    if (steps.length < MOST_CRUMBS) steps.unshift(pathSubject(path));
    else skipped++;
  }
  return { steps, skipped };
}

/**
 * Names stay whole. Where they do not fit, the outer ones give way.
 * @param {HTMLElement} crumbs
 * @param {Subject} subject
 */
function showCrumbs(crumbs, subject) {
  const { steps, skipped } = stepsTo(subject);
  const all = steps.map((step) => crumb(step, step === subject));
  crumbs.classList.remove("tight");
  for (let dropped = 0; dropped < Math.max(all.length, 1); dropped++) {
    const count = skipped + dropped;
    const up = steps[dropped - 1] ?? pathSubject(pathParents[steps[0]?.paths[0]] ?? 0);
    const more = count > 0 && crumbButton(up, `${formatNumber(count)} more`);
    fill(crumbs, [crumb(WHOLE_RUN, false), more, ...all.slice(dropped)]);
    if (crumbs.scrollWidth <= crumbs.clientWidth) return;
  }
  crumbs.classList.add("tight");
}

/**
 * @param {Subject} subject
 * @param {boolean} isLast
 */
function crumb(subject, isLast) {
  if (subject.spot) return crumbButton(subject, spotPlace(subject.spot));
  const region = run.regions[subject.region];
  const isPlaced = isLast && ["construct", "omp"].includes(region.class);
  return crumbButton(subject, `${region.shortName} ${isPlaced ? briefPlace(region) : ""}`.trim());
}

/**
 * @param {Subject} subject
 * @param {string} text
 */
function crumbButton(subject, text) {
  return button("link", () => select({ subject, withCallees: true }), text);
}

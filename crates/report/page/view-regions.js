// All regions in a table that sorts and searches, and the callers and callees of the selected one.

import { run } from "./data.js";
import { button, element, fill, panel, searchBox, table } from "./dom.js";
import { formatNumber, formatPercent } from "./format.js";
import { List } from "./list.js";
import {
  briefName,
  fullPlace,
  markedOwnValue,
  markedValue,
  matchesSearch,
  regionLabel,
  regionLink,
} from "./names.js";
import { select, selectRegion, selection } from "./store.js";
import {
  AGGREGATIONS,
  VISITS,
  heaviestFirst,
  isOutermost,
  pathParents,
  pathRegions,
  pathValues,
  regionValues,
  shareOf,
} from "./values.js";

/** @import { Mark, Region } from "./data.js" */
/** @import { View } from "./store.js" */

const MOST_RELATIVES = 50;

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {(region: number) => number} value
 * @property {(value: number, region: Region) => string} text
 */

/** @type {Column["text"]} */
const ownText = (value, region) => markedOwnValue(value, selection.metric, region);
/** @type {Column["value"]} */
const ownValue = (region) => regionValues(selection.metric).own[region];
/** @type {Column["value"]} */
const visitCount = (region) => regionValues(VISITS).own[region];

/** @type {Column[]} */
const FIGURE_COLUMNS = [
  { title: "Visits", value: visitCount, text: (n, region) => markedValue(n, VISITS, region) },
  { title: "Own", value: ownValue, text: ownText },
  {
    title: "Share",
    value: (region) => shareOf(ownValue(region), selection.metric),
    text: formatPercent,
  },
  {
    title: "Own per visit",
    value: (r) => (selection.metric.aggregation === "sum" ? ownValue(r) / visitCount(r) : NaN),
    text: ownText,
  },
  {
    title: "With callees",
    value: (region) => regionValues(selection.metric).total[region],
    text: (value, region) => markedValue(value, selection.metric, region),
  },
];

/**
 * @param {string} search
 * @param {{column: number, reversed: boolean}} order Column 0 is the name.
 */
function sortedRegions(search, { column, reversed }) {
  const all = [...run.regions.keys()];
  const found = all.filter((index) => index > 0 && matchesSearch(run.regions[index], search));
  if (column === 0) {
    const { compare } = new Intl.Collator("en", { numeric: true });
    const names = run.regions.map(briefName);
    found.sort((a, b) => compare(names[a], names[b]));
  } else {
    heaviestFirst(found, all.map(FIGURE_COLUMNS[column - 1].value));
  }
  return reversed ? found.reverse() : found;
}

/** @param {number} index */
function regionRow(index) {
  const region = run.regions[index];
  const figures = FIGURE_COLUMNS.map(({ value, text }) =>
    element("span", "figure", text(value(index), region)),
  );
  const cells = [regionLabel(region), ...figures];
  for (const cell of cells) cell.role = "gridcell";
  return element("div", { class: "row", role: "row" }, ...cells);
}

/** @returns {View} */
export function createRegions() {
  const order = { column: 2, reversed: false };
  /** @type {number[]} */
  let shown = [];
  const search = searchBox("Search regions", update);
  const count = element("span", { class: "muted", role: "status" });
  const details = element("div", "details");
  const titles = ["Region", ...FIGURE_COLUMNS.map((column) => column.title)];
  const headings = titles.map((title, column) => {
    const attributes = { class: column === 0 ? "label" : "figure", role: "columnheader" };
    return element(
      "span",
      attributes,
      button("link", () => sortBy(column), title),
    );
  });
  const list = new List({
    id: "regions",
    label: "Regions",
    role: "grid",
    header: element("div", { class: "heading", role: "row" }, ...headings),
    renderRows: (first, end) => shown.slice(first, end).map(regionRow),
    onSelect: (index) => selectRegion(shown[index]),
  });

  /** @param {number} column */
  function sortBy(column) {
    Object.assign(order, { column, reversed: column === order.column && !order.reversed });
    update();
    list.element.scrollTop = 0;
  }

  function update() {
    const region = pathRegions[selection.path];
    const direction = (order.column === 0) === order.reversed ? "descending" : "ascending";
    headings.forEach((cell, at) => (cell.ariaSort = at === order.column ? direction : null));
    shown = sortedRegions(search.value, order);
    count.textContent = `${formatNumber(shown.length)} of ${formatNumber(run.regions.length - 1)}`;
    list.show(shown.length, shown.indexOf(region));
    fill(details, regionDetails(region || (shown[0] ?? 0)));
  }
  const panels = [
    panel("Regions", [count, search], list.element),
    panel("Callers and callees", [], details),
  ];
  return { element: element("div", "beside", ...panels), update };
}

/** @param {number} index */
function regionDetails(index) {
  if (index === 0) return [element("p", "message", "No region is selected.")];
  const region = run.regions[index];
  /** @param {string} view */
  const goTo = (view) => () =>
    pathRegions[selection.path] === index ? select({ view }) : selectRegion(index, view);
  const links = [button("", goTo("trees"), "Call path"), button("", goTo("source"), "Source")];
  const callerOf = (/** @type {number} */ path) => pathRegions[pathParents[path]];
  return [
    element("h3", {}, region.name),
    element("p", "muted", fullPlace(region)),
    element("p", "actions", ...links),
    relatives("Called from", (path) => (pathRegions[path] === index ? callerOf(path) : -1)),
    relatives("Calls", (path) => (callerOf(path) === index ? pathRegions[path] : -1)),
  ];
}

/**
 * A table of the calls between the selected region and others.
 * @param {string} title
 * @param {(path: number) => number} relativeOf The other region, or -1 if the path is no such call.
 */
function relatives(title, relativeOf) {
  const { metric } = selection;
  const { none, combine } = AGGREGATIONS[metric.aggregation];
  const [total, visits] = [pathValues(metric).total, pathValues(VISITS).own];
  const sums = new Float64Array(run.regions.length).fill(none);
  /** @type {Map<number, {count: number, mark: Mark}>} */
  const calls = new Map();
  for (let path = 1; path < pathRegions.length; path++) {
    const other = relativeOf(path);
    if (other < 0) continue;
    const count = (calls.get(other)?.count ?? 0) + visits[path];
    calls.set(other, { count, mark: run.paths.marks[path] || (calls.get(other)?.mark ?? "") });
    // A recursive call's value is already part of the outermost call's.
    if (isOutermost[path]) sums[other] = combine(sums[other], total[path]);
  }
  const others = heaviestFirst([...calls.keys()], sums);
  const rows = others.slice(0, MOST_RELATIVES).map((other) => {
    const call = calls.get(other) ?? { count: 0, mark: "" };
    return [
      regionLink(other, "regions"),
      markedValue(call.count, VISITS, call),
      markedValue(sums[other], metric, call),
    ];
  });
  const more = others.length - rows.length;
  if (more > 0) rows.push([`and ${formatNumber(more)} more`, "", ""]);
  return rows.length > 0 && table([title, "Visits", "With callees"], rows);
}

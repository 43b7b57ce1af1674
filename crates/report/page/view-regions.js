// All regions in a table that sorts and searches, and the callers and callees of the selection.

import { run } from "./data.js";
import { button, element, fill, onKeys, panel } from "./dom.js";
import { formatNumber, formatPercent } from "./format.js";
import { List, gridRow, sortingHeader } from "./list.js";
import {
  briefName,
  callChain,
  fullPlace,
  holderNote,
  markedFigures,
  markedOwnValue,
  markedValue,
  regionLabel,
} from "./names.js";
import { createSearch, matchesSearch } from "./search.js";
import { linkTo, select, selection } from "./store.js";
import {
  WHOLE_RUN,
  calleeSubject,
  callerSubject,
  holderOf,
  pathFigures,
  pathSubject,
  regionSubject,
  subjectFigures,
} from "./subject.js";
import { foldedTable, sortByColumn } from "./table.js";
import {
  VISITS,
  pathEnds,
  pathParents,
  pathRegions,
  pathsOf,
  regionValues,
  shareOf,
} from "./values.js";

/** @import { Child } from "./dom.js" */
/** @import { Gesture, View } from "./store.js" */
/** @import { Figures, Subject } from "./subject.js" */

const FIRST_RELATIVES = 8;
/** The column of own values. */
const USUAL_ORDER = 3;

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {(region: number) => number} value
 * @property {(value: number, marks: Figures) => string} text
 */

/** @type {Column["text"]} */
const ownText = (value, marks) => markedOwnValue(value, selection.metric, marks);
/** @type {Column["value"]} */
const ownValue = (region) => regionValues(selection.metric).own[region];
/** @type {Column["value"]} */
const visitCount = (region) => regionValues(VISITS).own[region];

/** @type {Column[]} */
const FIGURE_COLUMNS = [
  { title: "Visits", value: visitCount, text: (n, marks) => markedValue(n, VISITS, marks) },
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
    text: (value, marks) => markedValue(value, selection.metric, marks),
  },
];

/** @param {number} order */
function sortedRegions(order) {
  const found = [...run.regions.keys()].filter((at) => at > 0 && matchesSearch(run.regions[at]));
  return sortByColumn(found, order, (region, column) =>
    column === 0 ? briefName(run.regions[region]) : FIGURE_COLUMNS[column - 1].value(region),
  );
}

/** @param {number} index */
function regionRow(index) {
  const marks = subjectFigures(regionSubject(index), selection.metric);
  const figures = FIGURE_COLUMNS.map(({ value, text }) =>
    element("span", "figure", text(value(index), marks)),
  );
  return gridRow(regionLabel(run.regions[index]), ...figures);
}

/** @returns {View} */
export function createRegions() {
  /** @type {number[]} */
  let shown = [];
  /** @type {(index: number, gesture?: Gesture) => void} */
  const selectRow = (index, gesture) => {
    if (index in shown) select({ subject: regionSubject(shown[index]) }, gesture);
  };
  const count = element("span", { class: "muted hits", role: "status" });
  const details = element("div", { class: "details", tabindex: 0 });
  const titles = ["Region", ...FIGURE_COLUMNS.map((column) => column.title)];
  const header = sortingHeader(titles, (sort) => select({ sort }));
  const list = new List({
    id: "regions",
    label: "Regions",
    role: "grid",
    header: header.element,
    renderRows: (first, end) => shown.slice(first, end).map(regionRow),
    onSelect: selectRow,
  });
  onKeys(list.element, { Enter: () => select({ view: "source" }) });
  const search = createSearch(list.element, () => {
    selectRow(0);
    if (shown.length > 0) list.element.focus();
  });

  function update() {
    const { subject, metric } = selection;
    const sort = selection.sort ?? USUAL_ORDER;
    header.buttons.show(sort);
    search.update();
    shown = sortedRegions(sort);
    const counted = `${formatNumber(shown.length)} of ${formatNumber(run.regions.length - 1)}`;
    count.textContent = shown.length === 0 && selection.search ? "No region matches" : counted;
    const [cursor, order] = [shown.indexOf(subject.region), [sort, metric.name, selection.search]];
    list.show({ count: shown.length, cursor, chosen: subject, order: order.join() });
    fill(details, subjectDetails(holderOf(subject)));
  }
  const panels = [
    panel("Regions", [count, search.element], list.element),
    panel("Callers and callees", [], details),
  ];
  return { element: element("div", "beside regions", ...panels), update };
}

/**
 * @param {Subject} subject
 * @returns {Child[]}
 */
function subjectDetails(subject) {
  const callees = relatives("Calls", calleeGroups(subject), (paths) =>
    calleeSubject(subject, paths),
  );
  if (subject === WHOLE_RUN) return [element("p", "message", "Select a region."), callees];
  const { metric } = selection;
  const region = run.regions[subject.region];
  const [own, all] = markedFigures(subjectFigures(subject, metric), metric);
  const [part, whole] = [subject.paths.length, pathsOf(subject.region).length];
  const extent = `On ${formatNumber(part)} of its ${formatNumber(whole)} call paths`;
  const widen = () => select({ subject: regionSubject(subject.region) });
  const callers = groupPaths(subject.paths, (path) => pathRegions[pathParents[path]]);
  const alone = subject.paths.map((path) => [path]);
  return [
    element("p", "note", holderNote(selection.subject)),
    element("h3", {}, region.name),
    element("p", "muted", fullPlace(region)),
    element(
      "p",
      "extent",
      `${part < whole ? extent : "In all"}: ${all} with callees, ${own} without`,
    ),
    element(
      "p",
      "actions",
      button("", () => select({ view: "source" }), "Source"),
      part < whole && button("", widen, "Select the whole region"),
    ),
    relatives("Called from", callers, (paths) => callerSubject(subject, paths)),
    callees,
    part > 1 && relatives("Call paths", alone, ([path]) => pathSubject(path), callersLabel),
  ];
}

/**
 * @param {number[]} paths
 * @param {(path: number) => number} keyOf
 */
function groupPaths(paths, keyOf) {
  /** @type {Map<number, number[]>} */
  const groups = new Map();
  for (const path of paths) {
    const group = groups.get(keyOf(path)) ?? [];
    groups.set(keyOf(path), group);
    group.push(path);
  }
  return [...groups.values()];
}

/** @param {Subject} subject */
function calleeGroups({ paths }) {
  const callees = [];
  for (const path of paths) {
    for (let next = path + 1; next < pathEnds[path]; next = pathEnds[next]) callees.push(next);
  }
  callees.sort((a, b) => a - b);
  return groupPaths(callees, (path) => pathRegions[path]);
}

/** @param {Subject} subject */
function callersLabel({ paths }) {
  return callChain(pathParents[paths[0]]).slice(-3).join(" › ") || run.regions[0].name;
}

/**
 * A table with a row for each group of calls.
 * @param {string} title
 * @param {number[][]} groups
 * @param {(paths: number[]) => Subject} targetOf
 * @param {(target: Subject) => string | HTMLElement} [labelOf]
 */
function relatives(title, groups, targetOf, labelOf = (to) => regionLabel(run.regions[to.region])) {
  const { metric } = selection;
  const rows = groups.map((paths) => {
    return { paths, visits: pathFigures(paths, VISITS), figures: pathFigures(paths, metric) };
  });
  sortByColumn(rows, 1, ({ figures }) => figures.total);
  /** @type {import("./table.js").TableColumn<(typeof rows)[number]>[]} */
  const columns = [
    {
      title,
      style: "wide",
      key({ paths }) {
        const label = labelOf(targetOf(paths));
        return typeof label === "string" ? label : label.textContent;
      },
      cell({ paths }) {
        const subject = targetOf(paths);
        const { intervals } = selection;
        return linkTo({ view: "regions", metric, subject, intervals }, "link", labelOf(subject));
      },
    },
    {
      title: "Visits",
      style: "",
      key: ({ visits }) => visits.own,
      cell: ({ visits }) => markedValue(visits.own, VISITS, visits),
    },
    {
      title: "With callees",
      style: "",
      key: ({ figures }) => figures.total,
      cell: ({ figures }) => markedValue(figures.total, metric, figures),
    },
  ];
  return rows.length > 0 && foldedTable(columns, rows, FIRST_RELATIVES);
}

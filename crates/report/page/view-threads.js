// The selection as a heat map of ranks by threads, and how each thread
// spent its time there.

import { run } from "./data.js";
import { element, fill, keyEntry, panel } from "./dom.js";
import { formatCount, formatValue } from "./format.js";
import { forEachCell } from "./heat-canvas.js";
import { HeatMap } from "./heat.js";
import { List, gridRow, sortingHeader } from "./list.js";
import { groupingNote, holderNote, partFormatter, threadName } from "./names.js";
import { ACTIVITIES, splitBar } from "./split.js";
import { selection } from "./store.js";
import { columnValues } from "./subject.js";
import { sortByColumn } from "./table.js";

/** @import { Grid } from "./data.js" */
/** @import { HeatModel } from "./heat-canvas.js" */
/** @import { View } from "./store.js" */

/** Up to this many ranks, each is named in full on the axis. */
const FEW_RANKS = 16;

/** @returns {View} */
export function createThreads() {
  const title = "Ranks by threads";
  if (!run.byPath.blocks.some((block) => block.columns.length > 0)) {
    const message = element("p", "message", "No thread recorded anything.");
    return { element: panel(title, [], message), update() {} };
  }
  const map = new HeatMap(title);
  const spread = element("dl", "spread");
  const note = element("p", "note");
  const splits = splitPane();

  function update() {
    const { grid, values } = columnValues(selection);
    const model = threadModel(grid, values);
    const grouping = groupingNote(grid);
    const isMean = grouping && selection.metric.aggregation === "sum";
    const mean = isMean && "A cell is the mean of its threads.";
    note.textContent = [holderNote(selection.subject), grouping, mean].filter(Boolean).join(" ");
    fill(spread, spreadEntries(grid, model));
    map.show(model);
    splits.update();
  }
  const mapPanel = panel(title, [], spread, note, ...map.elements);
  return { element: element("div", "beside", mapPanel, splits.element), update };
}

/** For each thread, or group of threads, its mean time in each activity within the subject. */
function threadSplits() {
  const { grid } = columnValues(selection);
  const times = ACTIVITIES.map(({ metric }) => columnValues({ ...selection, metric }).values);
  const columns = grid.blocks.flatMap(({ columns }, block) =>
    columns.map((members, thread) => ({ name: cellName(grid, block, thread), members })),
  );
  return columns.map(({ name, members }, column) => {
    const means = times.map((values) => values[column] / members);
    return { name, means, total: means.reduce((a, b) => a + b, 0) };
  });
}

/** @returns {View} */
function splitPane() {
  /** @type {ReturnType<typeof threadSplits>} */
  let splits = [];
  let [longest, order, cursor] = [0, 1, -1];
  /** @param {(typeof splits)[number]} split */
  function splitRow({ name, means, total }) {
    const label = element("span", { class: "label", title: name }, element("span", "name", name));
    const figure = element("span", "figure", formatValue(total, "sec"));
    return gridRow(label, element("span", "bar", splitBar(means, longest)), figure);
  }
  const header = sortingHeader(["Thread", "Time"], (chosen) => {
    [order, cursor] = [chosen, -1];
    update();
  });
  const list = new List({
    id: "splits",
    label: "Time by activity",
    role: "grid",
    header: header.element,
    renderRows: (first, end) => splits.slice(first, end).map(splitRow),
    onSelect(index) {
      cursor = index;
      list.show({ count: splits.length, cursor, chosen: cursor, order });
    },
  });

  function update() {
    splits = sortByColumn(threadSplits(), order, (split, at) => (at ? split.total : split.name));
    longest = splits.reduce((most, { total }) => Math.max(most, total), 0);
    header.buttons.show(order);
    list.show({ count: splits.length, cursor, chosen: cursor, order });
  }
  const key = ACTIVITIES.map(({ metric, colour }) => keyEntry(colour, metric.title));
  const footer = element("footer", {}, element("span", "legend", ...key));
  return { element: panel("Time by activity", [], list.element, footer), update };
}

/**
 * @param {Grid} grid
 * @param {number} block
 * @param {number} thread
 */
function cellName(grid, block, thread) {
  return `${grid.blocks[block].name}, ${threadName(grid, thread)}`;
}

/**
 * @param {Grid} grid
 * @param {Float64Array} values
 * @returns {HeatModel}
 */
function threadModel(grid, values) {
  const { blocks } = grid;
  const { unit, aggregation } = selection.metric;
  const starts = [0];
  blocks.forEach(({ columns }, block) => starts.push(starts[block] + columns.length));

  /** @type {HeatModel["value"]} */
  function value(block, thread) {
    const members = blocks[block].columns[thread];
    if (!members) return NaN;
    return values[starts[block] + thread] / (aggregation === "sum" ? members : 1);
  }
  return {
    columns: blocks.length,
    rows: blocks.reduce((most, { columns }) => Math.max(most, columns.length), 0),
    square: false,
    unit,
    value,
    columnLabel: (block) => blocks[block][blocks.length <= FEW_RANKS ? "name" : "label"],
    rowLabel: (thread) => threadName(grid, thread),
    describe(block, thread) {
      const { host } = blocks[block];
      const figure = formatValue(value(block, thread), unit);
      return `${cellName(grid, block, thread)}${host && ` on ${host}`}: ${figure}`;
    },
  };
}

/**
 * The sum, and the smallest, mean and largest cell. A thread number that has no value on any rank
 * is left out, or else every call that only masters make would seem unbalanced.
 * @param {Grid} grid
 * @param {HeatModel} model
 */
function spreadEntries(grid, model) {
  let least = { value: Infinity, column: 0, row: 0 };
  let most = { ...least, value: -Infinity };
  let [sum, threads] = [0, 0];
  const involved = new Set();
  forEachCell(model, (value, _, row) => value !== 0 && involved.add(row));
  forEachCell(model, (value, column, row) => {
    if (!involved.has(row)) return;
    if (value < least.value) least = { value, column, row };
    if (value > most.value) most = { value, column, row };
    sum += value * grid.blocks[column].columns[row];
    threads += grid.blocks[column].columns[row];
  });
  if (threads === 0) return [];
  const textOf = partFormatter(selection);
  const mean = sum / threads;
  const ratio = mean > 0 ? `${(most.value / mean).toFixed(2)} × the mean, ` : "";
  const entries = /** @type {const} */ ([
    ["Sum", sum, ""],
    ["Smallest", least.value, cellName(grid, least.column, least.row)],
    ["Mean", mean, `of ${formatCount(threads, "thread")}`],
    ["Largest", most.value, ratio + cellName(grid, most.column, most.row)],
  ]);
  return entries
    .slice(Number(selection.metric.aggregation !== "sum"))
    .map(([title, value, detail]) => {
      const figure = element("strong", {}, textOf(value));
      return element("div", {}, element("dt", {}, title), element("dd", {}, figure, ` ${detail}`));
    });
}

// The selected metric and call path as a heat map of ranks by threads.

import { run } from "./data.js";
import { element, fill, panel } from "./dom.js";
import { formatNumber, formatValue } from "./format.js";
import { HeatMap, forEachCell } from "./heat.js";
import { groupingNote, threadName } from "./names.js";
import { selection } from "./store.js";
import { createCalleesSwitch } from "./toolbar.js";
import { columnValues } from "./values.js";

/** @import { Grid } from "./data.js" */
/** @import { HeatModel } from "./heat.js" */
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
  const callees = createCalleesSwitch();
  const spread = element("dl", "spread");
  const note = element("p", "note");

  function update() {
    const { grid, values } = columnValues(selection);
    const model = threadModel(grid, values);
    const grouping = groupingNote(grid);
    const isMean = grouping && selection.metric.aggregation === "sum";
    note.textContent = isMean ? `${grouping} A cell is the mean of its threads.` : grouping;
    fill(spread, spreadEntries(grid, model));
    callees.update();
    map.show(model);
  }
  return { element: panel(title, [callees.element], spread, note, ...map.elements), update };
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
  const { unit, aggregation, total } = selection.metric;
  const starts = [0];
  blocks.forEach(({ columns }, block) => starts.push(starts[block] + columns.length));

  /** @type {HeatModel["value"]} */
  function value(block, thread) {
    const members = blocks[block].columns[thread];
    if (!members || total === null) return NaN;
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
 * The smallest, mean and largest cell.
 * @param {Grid} grid
 * @param {HeatModel} model
 */
function spreadEntries(grid, model) {
  let least = { value: Infinity, column: 0, row: 0 };
  let most = { ...least, value: -Infinity };
  let [sum, threads] = [0, 0];
  forEachCell(model, (value, column, row) => {
    if (value < least.value) least = { value, column, row };
    if (value > most.value) most = { value, column, row };
    sum += value * grid.blocks[column].columns[row];
    threads += grid.blocks[column].columns[row];
  });
  if (threads === 0) return [];
  const mean = sum / threads;
  const ratio = mean > 0 ? `${(most.value / mean).toFixed(2)} × the mean, ` : "";
  const entries = /** @type {const} */ ([
    ["Smallest", least.value, cellName(grid, least.column, least.row)],
    ["Mean", mean, `of ${formatNumber(threads)}`],
    ["Largest", most.value, ratio + cellName(grid, most.column, most.row)],
  ]);
  return entries.map(([title, value, detail]) => {
    const figure = element("strong", {}, formatValue(value, model.unit));
    return element("div", {}, element("dt", {}, title), element("dd", {}, figure, detail));
  });
}

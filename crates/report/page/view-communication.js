// The communication matrix: what each rank sent to each other.

import { run } from "./data.js";
import { dropDown, element, fill, panel } from "./dom.js";
import { formatCount, formatGroup, formatNumber, formatValue } from "./format.js";
import { HeatMap } from "./heat.js";
import { selection } from "./store.js";
import { foldedTable, sortByColumn } from "./table.js";

/** @import { Pair } from "./data.js" */
/** @import { HeatModel } from "./heat-canvas.js" */
/** @import { View } from "./store.js" */
/** @import { TableColumn } from "./table.js" */

/** @typedef {{title: string, unit: string, field: 2 | 3}} Quantity A field of a pair. */

/** @type {Quantity[]} */
const QUANTITIES = [
  { title: "bytes", unit: "bytes", field: 3 },
  { title: "messages", unit: "occ", field: 2 },
];
const FIRST_PAIRS = 16;
/** Up to this many rows, the axes say which is the sender. */
const SMALL_MATRIX = 12;

/** @returns {View} */
export function createCommunication() {
  const title = "Communication matrix";
  const note = element("p", "note", matrixNote());
  if (run.matrix.cells.length === 0) {
    const none = "This measurement holds no messages from one rank to another.";
    return { element: panel(title, [], element("p", "message", none), note), update() {} };
  }
  let [quantity] = QUANTITIES;
  const map = new HeatMap(title);
  const pairs = element("div", { class: "details", tabindex: 0 });
  const titles = QUANTITIES.map((choice) => choice.title);
  const choice = dropDown("Show", titles, (index) => {
    quantity = QUANTITIES[index];
    fill(pairs, pairTable(quantity));
    update();
  });
  fill(pairs, pairTable(quantity));

  function update() {
    const whole = "Who sent to whom is known only for the whole run.";
    note.textContent = [selection.intervals && whole, matrixNote()].filter(Boolean).join(" ");
    map.show(matrixModel(quantity));
  }
  const hint = element("span", "muted", "senders in rows, receivers in columns");
  const panels = [
    panel(title, [hint, choice.element], note, ...map.elements),
    panel("Heaviest pairs", [], pairs),
  ];
  return { element: element("div", "beside", ...panels), update };
}

/**
 * @param {number} messages
 * @param {number} bytes
 */
function describeTraffic(messages, bytes) {
  if (messages === 0) return "nothing";
  return `${formatCount(messages, "message")}, ${bytes ? formatValue(bytes, "bytes") : "empty"}`;
}

function matrixNote() {
  const { ranksPerCell, outside } = run.matrix;
  const notes = [];
  if (ranksPerCell > 1) notes.push(`A row or column adds up ${formatNumber(ranksPerCell)} ranks.`);
  if (outside[0] > 0) notes.push(`Sent out of MPI_COMM_WORLD: ${describeTraffic(...outside)}.`);
  return notes.join(" ");
}

/**
 * @param {Quantity} quantity
 * @returns {HeatModel}
 */
function matrixModel({ unit, field }) {
  const { ranks, ranksPerCell, cells } = run.matrix;
  const side = Math.ceil(ranks / ranksPerCell);
  const known = new Map(cells.map((cell) => [cell[0] * side + cell[1], cell]));
  const name = (/** @type {number} */ index) => formatGroup("rank", index, ranksPerCell, ranks);
  return {
    columns: side,
    rows: side,
    square: true,
    unit,
    value: (to, from) => known.get(from * side + to)?.[field] ?? 0,
    columnLabel: (to) => `${side <= SMALL_MATRIX ? "to " : ""}${to * ranksPerCell}`,
    rowLabel: (from) => `${side <= SMALL_MATRIX ? "from " : ""}${from * ranksPerCell}`,
    describe(to, from) {
      const [, , messages, bytes] = known.get(from * side + to) ?? [from, to, 0, 0];
      return `${name(from)} to ${name(to)}: ${describeTraffic(messages, bytes)}`;
    },
  };
}

/** @param {Quantity} quantity */
function pairTable({ field }) {
  const { ranksPerCell, cells, heaviest } = run.matrix;
  const pairs = sortByColumn([...(ranksPerCell > 1 ? heaviest : cells)], 1, (pair) => pair[field]);
  /** @type {(title: string, unit: string, key: (pair: Pair) => number) => TableColumn<Pair>} */
  const figure = (title, unit, key) => {
    return { title, style: "", key, cell: (pair) => formatValue(key(pair), unit) };
  };
  const ranks = (/** @type {Pair} */ [from, to]) => `${from} → ${to}`;
  /** @type {TableColumn<Pair>[]} */
  const columns = [
    { title: "Ranks", style: "wide", key: ranks, cell: ranks },
    figure("Messages", "occ", (pair) => pair[2]),
    figure("Bytes", "bytes", (pair) => pair[3]),
    figure("Mean size", "bytes", (pair) => pair[3] / pair[2]),
  ];
  const cut = "Of so many ranks, only the pairs with the most bytes or messages are kept.";
  return [ranksPerCell > 1 && element("p", "note", cut), foldedTable(columns, pairs, FIRST_PAIRS)];
}

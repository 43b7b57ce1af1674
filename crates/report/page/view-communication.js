// The communication matrix: what each rank sent to each other.

import { run } from "./data.js";
import { dropDown, element, fill, panel, table } from "./dom.js";
import { formatGroup, formatNumber, formatValue } from "./format.js";
import { HeatMap } from "./heat.js";

/** @import { HeatModel } from "./heat-canvas.js" */
/** @import { View } from "./store.js" */

/** @typedef {{title: string, unit: string, field: 2 | 3}} Quantity A field of a pair. */

/** @type {Quantity[]} */
const QUANTITIES = [
  { title: "bytes", unit: "bytes", field: 3 },
  { title: "messages", unit: "occ", field: 2 },
];
/** The data holds this many of the heaviest pairs for each quantity. */
const LISTED_PAIRS = 20;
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
  const pairs = element("div", "details");
  const titles = QUANTITIES.map((choice) => choice.title);
  const choice = dropDown("Show", titles, (index) => {
    quantity = QUANTITIES[index];
    update();
  });

  function update() {
    map.show(matrixModel(quantity));
    fill(pairs, [pairTable(quantity)]);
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
  const noun = messages === 1 ? "message" : "messages";
  return `${formatNumber(messages)} ${noun}, ${bytes ? formatValue(bytes, "bytes") : "empty"}`;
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
  const sorted = [...run.matrix.heaviest].sort((a, b) => b[field] - a[field]);
  const rows = sorted
    .slice(0, LISTED_PAIRS)
    .map(([from, to, messages, bytes]) => [
      `${from} → ${to}`,
      formatNumber(messages),
      formatValue(bytes, "bytes"),
      formatValue(bytes / messages, "bytes"),
    ]);
  return table(["Ranks", "Messages", "Bytes", "Mean size"], rows);
}

// Sorting by columns, and a table that sorts and opens in full.

import { button, element, fill } from "./dom.js";
import { formatNumber } from "./format.js";

/** @import { Child } from "./dom.js" */

/** @typedef {string | number | null} SortKey */

const COLLATOR = new Intl.Collator("en", { numeric: true });

/**
 * Sorts in place: texts from A to Z, and numbers from the largest. What has no key comes last.
 * @template T
 * @param {T[]} items
 * @param {number} order A column from 1; negative for the reverse.
 * @param {(item: T, column: number) => SortKey} keyOf It gets columns from 0.
 */
export function sortByColumn(items, order, keyOf) {
  const keys = new Map(items.map((item) => [item, keyOf(item, Math.abs(order) - 1)]));
  const lacks = (/** @type {SortKey} */ key) => typeof key !== "string" && !Number.isFinite(key);
  return items.sort((first, second) => {
    const [a = null, b = null] = [keys.get(first), keys.get(second)];
    if (lacks(a) || lacks(b)) return Number(lacks(a)) - Number(lacks(b));
    const isText = typeof a === "string" || typeof b === "string";
    return Math.sign(order) * (isText ? COLLATOR.compare(`${a}`, `${b}`) : Number(b) - Number(a));
  });
}

/** The buttons in the cells of a header, which choose the order. */
export class SortButtons {
  #cells;
  #order = 0;

  /**
   * @param {{cell: HTMLElement, title: string, isText: boolean}[]} cells
   * @param {(order: number) => void} onSort
   */
  constructor(cells, onSort) {
    this.#cells = cells;
    cells.forEach(({ cell, title }, at) => {
      const choose = () => onSort(this.#order === at + 1 ? -this.#order : at + 1);
      cell.append(button("link", choose, title));
    });
  }

  /** @param {number} order */
  show(order) {
    this.#order = order;
    this.#cells.forEach(({ cell, isText }, at) => {
      const direction = isText === order > 0 ? "ascending" : "descending";
      cell.ariaSort = at + 1 === Math.abs(order) ? direction : null;
    });
  }
}

/**
 * @template Row
 * @typedef {object} TableColumn
 * @property {string} title
 * @property {"wide" | "words" | ""} style The wide one takes the spare room; figures have none.
 * @property {(row: Row) => SortKey} key
 * @property {(row: Row) => Child} cell
 */

/**
 * A table of its first rows, and a button for the rest. Sorting covers all of them.
 * @template Row
 * @param {TableColumn<Row>[]} columns
 * @param {Row[]} rows
 * @param {number} firstRows
 */
export function foldedTable(columns, rows, firstRows) {
  const [sorted, body] = [[...rows], element("tbody")];
  let isOpen = false;
  const headings = columns.map(({ title, style }) => {
    return { cell: element("th", style), title, isText: style !== "" };
  });
  const buttons = new SortButtons(headings, (order) => {
    sortByColumn(sorted, order, (row, column) => columns[column].key(row));
    buttons.show(order);
    draw();
  });
  const more = button("link more", () => {
    isOpen = !isOpen;
    draw();
    if (!isOpen) more.scrollIntoView({ block: "nearest" });
  });

  function draw() {
    const cells = (/** @type {Row} */ row) =>
      columns.map(({ style, cell }) => element("td", style, cell(row)));
    const shown = isOpen ? sorted : sorted.slice(0, firstRows);
    fill(
      body,
      shown.map((row) => element("tr", {}, ...cells(row))),
    );
    more.textContent = isOpen ? "Show fewer" : `Show all ${formatNumber(rows.length)}`;
  }
  draw();
  const head = element("thead", {}, element("tr", {}, ...headings.map(({ cell }) => cell)));
  return element(
    "div",
    "folded",
    element("table", {}, head, body),
    rows.length > firstRows && more,
  );
}

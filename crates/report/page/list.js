// A scrolling list with a cursor. Only the rows in sight exist as elements.

import { clamp, element, fill, onKeys } from "./dom.js";
import { SortButtons } from "./table.js";

/** @import { Gesture } from "./store.js" */

/** In pixels, as `--row` in the style. */
const ROW_HEIGHT = 26;

/**
 * @typedef {object} ListOptions
 * @property {string} id
 * @property {string} label
 * @property {"tree" | "grid"} role
 * @property {HTMLElement} header
 * @property {(first: number, end: number) => HTMLElement[]} renderRows
 * @property {(index: number, gesture?: Gesture) => void} onSelect
 */

/**
 * @typedef {object} ListContent
 * @property {number} count
 * @property {number} cursor The selected row, or -1.
 * @property {unknown} chosen What the cursor stands for. A new one is brought into sight.
 * @property {unknown} order What decides the rows and their order. A new one shows the top.
 */

export class List {
  #options;
  #body = element("div", "rows");
  /** @type {ListContent} */
  #shown = { count: 0, cursor: -1, chosen: undefined, order: undefined };

  /** @param {ListOptions} options */
  constructor(options) {
    const { id, role, label, header } = options;
    this.#options = options;
    const attributes = { id, role, class: "list", tabindex: 0, "aria-label": label };
    this.element = element("div", attributes, header, this.#body);
    this.element.addEventListener("scroll", () => this.#render());
    this.#body.addEventListener("click", (event) => {
      const row = event.target instanceof Element && event.target.closest(".row");
      if (row) options.onSelect(Number(row.getAttribute("data-index")));
    });
    onKeys(this.element, {
      ArrowDown: () => this.#step(1),
      ArrowUp: () => this.#step(-1),
      PageDown: () => this.#step(this.#pageLength()),
      PageUp: () => this.#step(-this.#pageLength()),
      Home: () => this.#step(-Infinity),
      End: () => this.#step(Infinity),
    });
  }

  /** @param {number} rows */
  #step(rows) {
    const { count, cursor } = this.#shown;
    if (count > 0) this.#options.onSelect(clamp(cursor + rows, 0, count - 1), "keys");
  }

  /** @param {ListContent} content */
  show(content) {
    const { count, cursor, chosen, order } = content;
    this.#body.style.height = `${count * ROW_HEIGHT}px`;
    if (order !== this.#shown.order) this.element.scrollTop = 0;
    if (cursor >= 0 && chosen !== this.#shown.chosen) {
      const top = cursor * ROW_HEIGHT;
      // The header covers one row, and one more is kept in sight below.
      const lowest = top + 3 * ROW_HEIGHT - this.element.clientHeight;
      this.element.scrollTop = Math.min(top, Math.max(lowest, this.element.scrollTop));
    }
    this.#shown = content;
    this.#render();
  }

  #pageLength() {
    return Math.max(1, Math.floor(this.element.clientHeight / ROW_HEIGHT) - 1);
  }

  #render() {
    const { id, renderRows } = this.#options;
    const { count, cursor } = this.#shown;
    const first = Math.min(count, Math.floor(this.element.scrollTop / ROW_HEIGHT));
    const rows = renderRows(first, Math.min(count, first + this.#pageLength() + 2));
    this.element.removeAttribute("aria-activedescendant");
    rows.forEach((row, offset) => {
      const index = first + offset;
      row.id = `${id}-${index}`;
      row.dataset.index = String(index);
      row.style.top = `${index * ROW_HEIGHT}px`;
      row.ariaSelected ??= String(index === cursor);
      if (index === cursor) this.element.setAttribute("aria-activedescendant", row.id);
    });
    fill(this.#body, rows);
  }
}

/**
 * A header that only names the columns: one of text, then those of figures.
 * @param {string[]} headings
 */
export function plainHeader([first, ...figures]) {
  const cells = figures.map((text) => element("span", "figure", text));
  const name = element("span", "label", first);
  return element("div", { class: "heading", "aria-hidden": true }, name, ...cells);
}

/**
 * The same for a grid, which it sorts.
 * @param {string[]} headings
 * @param {(order: number) => void} onSort
 */
export function sortingHeader(headings, onSort) {
  const cells = headings.map((title, at) => {
    const cell = element("span", { class: at === 0 ? "label" : "figure", role: "columnheader" });
    return { cell, title, isText: at === 0 };
  });
  const row = element("div", { class: "heading", role: "row" }, ...cells.map(({ cell }) => cell));
  return { element: row, buttons: new SortButtons(cells, onSort) };
}

/** @param {HTMLElement[]} cells */
export function gridRow(...cells) {
  for (const cell of cells) cell.role = "gridcell";
  return element("div", { class: "row", role: "row" }, ...cells);
}

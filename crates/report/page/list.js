// A scrolling list with one selected row. Only the rows in sight exist as elements.

import { clamp, element, fill, onKeys } from "./dom.js";

/** In pixels, as `--row` in the style. */
const ROW_HEIGHT = 26;

/**
 * @typedef {object} ListOptions
 * @property {string} id
 * @property {string} label
 * @property {"tree" | "grid" | "listbox"} role
 * @property {HTMLElement} header
 * @property {(first: number, end: number) => HTMLElement[]} renderRows
 * @property {(index: number) => void} onSelect
 */

export class List {
  #options;
  #body = element("div", "rows");
  #count = 0;
  /** The selected row, or -1. */
  cursor = -1;

  /** @param {ListOptions} options */
  constructor(options) {
    const { id, role, label, header } = options;
    this.#options = options;
    const attributes = { id, role, class: "list", tabindex: 0, "aria-label": label };
    this.element = element("div", attributes, header, this.#body);
    this.element.addEventListener("scroll", () => this.#render());
    this.#body.addEventListener("click", (event) => {
      const row = event.target instanceof Element && event.target.closest(".row");
      if (row) this.moveTo(Number(row.getAttribute("data-index")));
    });
    onKeys(this.element, {
      ArrowDown: () => this.moveTo(this.cursor + 1),
      ArrowUp: () => this.moveTo(this.cursor - 1),
      PageDown: () => this.moveTo(this.cursor + this.#pageLength()),
      PageUp: () => this.moveTo(this.cursor - this.#pageLength()),
      Home: () => this.moveTo(0),
      End: () => this.moveTo(this.#count - 1),
    });
  }

  /** @param {number} index */
  moveTo(index) {
    if (this.#count > 0) this.#options.onSelect(clamp(index, 0, this.#count - 1));
  }

  /**
   * Draws the list, and brings the selected row into sight if it is a different one.
   * @param {number} count
   * @param {number} cursor
   */
  show(count, cursor) {
    this.#body.style.height = `${count * ROW_HEIGHT}px`;
    if (cursor >= 0 && cursor !== this.cursor) {
      const top = cursor * ROW_HEIGHT;
      // The header covers one row, and one more is kept in sight below.
      const lowest = top + 3 * ROW_HEIGHT - this.element.clientHeight;
      this.element.scrollTop = Math.min(top, Math.max(lowest, this.element.scrollTop));
    }
    this.#count = count;
    this.cursor = cursor;
    this.#render();
  }

  #pageLength() {
    return Math.max(1, Math.floor(this.element.clientHeight / ROW_HEIGHT) - 1);
  }

  #render() {
    const { id, renderRows } = this.#options;
    const first = Math.min(this.#count, Math.floor(this.element.scrollTop / ROW_HEIGHT));
    const rows = renderRows(first, Math.min(this.#count, first + this.#pageLength() + 2));
    this.element.removeAttribute("aria-activedescendant");
    rows.forEach((row, offset) => {
      const index = first + offset;
      row.id = `${id}-${index}`;
      row.dataset.index = String(index);
      row.style.top = `${index * ROW_HEIGHT}px`;
      row.ariaSelected = String(index === this.cursor);
      if (index === this.cursor) this.element.setAttribute("aria-activedescendant", row.id);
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

// A tree whose nodes fold, on top of a list.

import { element, onKeys } from "./dom.js";
import { List, plainHeader } from "./list.js";

/** In pixels. */
const INDENT = 13;
/** Where the rows in sight span more levels than this, the outer ones share the margin. */
const MOST_INDENTS = 14;

/**
 * Nodes are numbers.
 * @typedef {object} TreeModel
 * @property {number[]} roots
 * @property {(node: number) => number[]} children
 * @property {(node: number) => number} parent Negative for a root.
 * @property {(node: number) => HTMLElement[]} cells
 */

export class Tree {
  #list;
  #onSelect;
  /** @type {TreeModel} */
  #model = { roots: [], children: () => [], parent: () => -1, cells: () => [] };
  /** @type {{node: number, depth: number}[]} */
  #rows = [];
  #selected = -1;
  /** @type {Set<number>} */
  unfolded = new Set();

  /**
   * @param {string} id
   * @param {string[]} headings The first also names the tree.
   * @param {(node: number) => void} onSelect
   */
  constructor(id, headings, onSelect) {
    this.#onSelect = onSelect;
    this.#list = new List({
      id,
      label: headings[0],
      role: "tree",
      header: plainHeader(headings),
      renderRows: (first, end) => this.#renderRows(first, end),
      onSelect: (index) => onSelect(this.#rows[index].node),
    });
    this.element = this.#list.element;
    onKeys(this.element, {
      ArrowRight: () => this.#stepIn(),
      ArrowLeft: () => this.#stepOut(),
      Enter: () => this.#toggle(this.#selected),
      " ": () => this.#toggle(this.#selected),
    });
  }

  /**
   * @param {TreeModel} model
   * @param {number} selected Its ancestors are unfolded.
   */
  show(model, selected) {
    this.#model = model;
    this.#selected = selected;
    for (let at = model.parent(selected); at >= 0; at = model.parent(at)) this.unfolded.add(at);

    this.#rows = [];
    const pending = model.roots.map((node) => ({ node, depth: 0 })).reverse();
    for (let row = pending.pop(); row; row = pending.pop()) {
      this.#rows.push(row);
      if (!this.unfolded.has(row.node)) continue;
      for (const node of [...model.children(row.node)].reverse()) {
        pending.push({ node, depth: row.depth + 1 });
      }
    }
    const cursor = this.#rows.findIndex((row) => row.node === selected);
    this.#list.show(this.#rows.length, cursor);
  }

  /** @param {number} node */
  #toggle(node) {
    if (!this.unfolded.delete(node)) this.unfolded.add(node);
    this.#onSelect(node);
  }

  #stepIn() {
    const [child] = this.#model.children(this.#selected);
    if (child === undefined) return;
    if (this.unfolded.has(this.#selected)) this.#onSelect(child);
    else this.#toggle(this.#selected);
  }

  #stepOut() {
    const node = this.#selected;
    const parent = this.#model.parent(node);
    if (this.unfolded.has(node) && this.#model.children(node).length > 0) this.#toggle(node);
    else if (parent >= 0) this.#onSelect(parent);
  }

  /**
   * @param {number} first
   * @param {number} end
   */
  #renderRows(first, end) {
    const rows = this.#rows.slice(first, end);
    const deepest = Math.max(...rows.map((row) => row.depth));
    const shallowest = Math.min(...rows.map((row) => row.depth));
    const margin = Math.min(shallowest, Math.max(0, deepest - MOST_INDENTS));
    const indent = INDENT * Math.min(1, MOST_INDENTS / (deepest - margin));
    return rows.map(({ node, depth }) => {
      const handle = element("span", "handle");
      handle.style.marginLeft = `${(depth - margin) * indent}px`;
      const attributes = { class: "row", role: "treeitem", "aria-level": depth + 1 };
      const row = element("div", attributes, handle, ...this.#model.cells(node));
      if (this.#model.children(node).length > 0) {
        row.ariaExpanded = String(this.unfolded.has(node));
        handle.addEventListener("click", (event) => {
          event.stopPropagation();
          this.#toggle(node);
        });
      }
      return row;
    });
  }
}

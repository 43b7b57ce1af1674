// A tree whose nodes fold, on top of a list.

import { element, onKeys } from "./dom.js";
import { List, plainHeader } from "./list.js";

/** @import { Gesture } from "./store.js" */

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

/**
 * @typedef {object} TreeChoice
 * @property {number[]} nodes Those that are selected. The cursor is on the first.
 * @property {unknown} chosen What they stand for. A new one is unfolded and brought into sight.
 * @property {unknown} [order] What decides the order of the nodes.
 */

export class Tree {
  #list;
  #onSelect;
  /** @type {TreeModel} */
  #model = { roots: [], children: () => [], parent: () => -1, cells: () => [] };
  /** @type {{node: number, depth: number}[]} */
  #rows = [];
  /** @type {TreeChoice} */
  #choice = { nodes: [], chosen: undefined };
  /** @type {Set<number>} */
  #selected = new Set();
  /** @type {Set<number>} */
  unfolded = new Set();

  /**
   * @param {string} id
   * @param {string[]} headings The first also names the tree.
   * @param {(node: number, gesture?: Gesture) => void} onSelect
   */
  constructor(id, headings, onSelect) {
    this.#onSelect = onSelect;
    this.#list = new List({
      id,
      label: headings[0],
      role: "tree",
      header: plainHeader(headings),
      renderRows: (first, end) => this.#renderRows(first, end),
      onSelect: (index, gesture) => onSelect(this.#rows[index].node, gesture),
    });
    this.element = this.#list.element;
    this.element.ariaMultiSelectable = "true";
    onKeys(this.element, {
      ArrowRight: () => this.#stepIn(),
      ArrowLeft: () => this.#stepOut(),
      Enter: () => this.#toggle(this.#choice.nodes[0]),
      " ": () => this.#toggle(this.#choice.nodes[0]),
    });
  }

  /**
   * @param {TreeModel} model
   * @param {TreeChoice} choice
   */
  show(model, choice) {
    if (choice.chosen !== this.#choice.chosen || choice.order !== this.#choice.order) {
      const above = new Set();
      for (const node of choice.nodes) {
        for (let at = model.parent(node); at >= 0 && !above.has(at); at = model.parent(at)) {
          above.add(at);
          this.unfolded.add(at);
        }
      }
    }
    [this.#model, this.#choice, this.#selected] = [model, choice, new Set(choice.nodes)];

    this.#rows = [];
    const pending = model.roots.map((node) => ({ node, depth: 0 })).reverse();
    for (let row = pending.pop(); row; row = pending.pop()) {
      this.#rows.push(row);
      if (!this.unfolded.has(row.node)) continue;
      for (const node of [...model.children(row.node)].reverse()) {
        pending.push({ node, depth: row.depth + 1 });
      }
    }
    const { nodes, chosen, order } = choice;
    const cursor = this.#rows.findIndex((row) => row.node === nodes[0]);
    this.#list.show({ count: this.#rows.length, cursor, chosen, order });
  }

  /**
   * A node that folds over the cursor takes it.
   * @param {number} node
   */
  #toggle(node) {
    if (!this.unfolded.delete(node)) this.unfolded.add(node);
    this.show(this.#model, this.#choice);
    const { nodes } = this.#choice;
    if (nodes.length === 1 && !this.#rows.some((row) => row.node === nodes[0]))
      this.#onSelect(node);
  }

  #stepIn() {
    const [node] = this.#choice.nodes;
    const [child] = this.#model.children(node);
    if (child === undefined) return;
    if (this.unfolded.has(node)) this.#onSelect(child, "keys");
    else this.#toggle(node);
  }

  #stepOut() {
    const [node] = this.#choice.nodes;
    const parent = this.#model.parent(node);
    if (this.unfolded.has(node) && this.#model.children(node).length > 0) this.#toggle(node);
    else if (parent >= 0) this.#onSelect(parent, "keys");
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
      row.ariaSelected = String(this.#selected.has(node));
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

// Three linked trees: a metric is divided over call paths, and a call path over the system.

import { run } from "./data.js";
import { button, element, meter, onKeys, panel } from "./dom.js";
import { formatPercent, formatValue } from "./format.js";
import { groupingNote, markedPathValues, regionLabel, threadName } from "./names.js";
import { select, selection } from "./store.js";
import { createCalleesSwitch } from "./toolbar.js";
import { Tree } from "./tree.js";
import {
  AGGREGATIONS,
  calleesOf,
  columnValues,
  pathParents,
  pathRegions,
  pathValues,
  shareOf,
} from "./values.js";

/** @import { Grid } from "./data.js" */
/** @import { View } from "./store.js" */

/** At first, call paths with this share of the metric are unfolded, down to this depth. */
const UNFOLDED_SHARE = 0.1;
const UNFOLDED_DEPTH = 12;
/** A system with no more nodes than this is unfolded completely. */
const SMALL_SYSTEM = 100;

/** @returns {View} */
export function createTrees() {
  const panes = [metricPane(), callPane(), systemPane()];
  return {
    element: element("div", "trees", ...panes.map((pane) => pane.element)),
    update: () => panes.forEach((pane) => pane.update()),
  };
}

/**
 * A figure over a bar.
 * @param {string} text
 * @param {number} fraction
 */
function gauge(text, fraction) {
  return element("span", "figure gauge", meter(fraction), element("span", {}, text));
}

/** @param {string} text */
function plainLabel(text) {
  return element("span", { class: "label", title: text }, element("span", "name", text));
}

/** @returns {View} */
function metricPane() {
  const { metrics } = run;
  const tree = new Tree("metrics", ["Metric", "Total"], (node) => {
    select({ metric: metrics[node] });
  });
  const childrenOf = (/** @type {number | null} */ parent) =>
    [...metrics.keys()].filter((node) => metrics[node].parent === parent);
  metrics.forEach(({ name }, node) => {
    if (["time", "execution", "mpi", "omp_time"].includes(name)) tree.unfolded.add(node);
  });

  /** @param {number} node */
  function cells(node) {
    const { title, total, unit } = metrics[node];
    if (total === null) return [plainLabel(title), element("span", "muted", "not computed")];
    let root = metrics[node];
    while (root.parent !== null) root = metrics[root.parent];
    return [plainLabel(title), gauge(formatValue(total, unit), shareOf(total, root))];
  }
  const parent = (/** @type {number} */ node) => metrics[node].parent ?? -1;
  const model = { roots: childrenOf(null), children: childrenOf, parent, cells };
  return {
    element: panel("Metrics", [], tree.element),
    update: () => tree.show(model, metrics.indexOf(selection.metric)),
  };
}

/** @returns {View} */
function callPane() {
  const headings = ["Call path", "Own", "With callees", "Share"];
  const tree = new Tree("calls", headings, (path) => select({ path }));
  onKeys(tree.element, { h: followHotPath });
  unfoldHeavyPaths(tree.unfolded);

  function update() {
    const { metric } = selection;
    const { total } = pathValues(metric);
    /** @param {number} path */
    function cells(path) {
      const region = run.regions[pathRegions[path]];
      const share = shareOf(total[path], metric);
      const [own, all] = markedPathValues(path, metric);
      return [
        regionLabel(region, false),
        element("span", "figure muted", own),
        gauge(all, share),
        element("span", "figure", formatPercent(share)),
      ];
    }
    const children = (/** @type {number} */ path) => calleesOf(path, total);
    const parent = (/** @type {number} */ path) => (path === 0 ? -1 : pathParents[path]);
    tree.show({ roots: [0], children, parent, cells }, selection.path);
  }
  const hotPath = button("", followHotPath, "Follow the hot path");
  return { element: panel("Call tree", [hotPath], tree.element), update };
}

/** @param {Set<number>} unfolded */
function unfoldHeavyPaths(unfolded) {
  const { total } = pathValues(selection.metric);
  let level = [0];
  for (let depth = 0; depth < UNFOLDED_DEPTH; depth++) {
    level.forEach((path) => unfolded.add(path));
    level = level.flatMap((path) => calleesOf(path, total));
    level = level.filter((path) => shareOf(total[path], selection.metric) >= UNFOLDED_SHARE);
  }
}

/** Descends into the heaviest callee for as long as it outweighs its caller's own value. */
function followHotPath() {
  const { own, total } = pathValues(selection.metric);
  let { path } = selection;
  for (;;) {
    const [heaviest] = calleesOf(path, total);
    if (heaviest === undefined || total[heaviest] <= own[path]) break;
    path = heaviest;
  }
  select({ path });
}

/**
 * @typedef {object} SystemNode
 * @property {string} name
 * @property {number} parent
 * @property {number} depth
 * @property {number[]} children
 * @property {number} column The grid's column, or -1 for a node above the columns.
 */

/**
 * Hosts, processes and threads, parents first.
 * @param {Grid} grid
 */
function systemNodes(grid) {
  /** @type {SystemNode[]} */
  const nodes = [{ name: "All", parent: -1, depth: 0, children: [], column: -1 }];
  const add = (/** @type {string} */ name, /** @type {number} */ parent, column = -1) => {
    nodes[parent].children.push(nodes.length);
    return nodes.push({ name, parent, depth: nodes[parent].depth + 1, children: [], column }) - 1;
  };
  const hosts = new Map([["", 0]]);
  let column = 0;
  for (const { name, host, columns } of grid.blocks) {
    const parent = hosts.get(host) ?? add(host, 0);
    hosts.set(host, parent);
    const block = add(name, parent, columns.length === 1 ? column++ : -1);
    if (columns.length === 1) continue;
    for (const thread of columns.keys()) add(threadName(grid, thread), block, column++);
  }
  return nodes;
}

/** @returns {View} */
function systemPane() {
  /** @type {{grid: Grid, nodes: SystemNode[]} | undefined} */
  let system;
  let selected = 0;
  const tree = new Tree("system", ["System", "Value"], (node) => {
    selected = node;
    update();
  });
  const callees = createCalleesSwitch();
  const note = element("p", "note");

  function update() {
    const { grid, values } = columnValues(selection);
    if (system?.grid !== grid) {
      system = { grid, nodes: systemNodes(grid) };
      const { nodes } = system;
      const isOpen = (/** @type {number} */ node) =>
        node === 0 || nodes.length <= SMALL_SYSTEM || nodes[nodes[node].parent].children.length < 2;
      tree.unfolded = new Set([...nodes.keys()].filter(isOpen));
      selected = 0;
    }
    tree.show(systemModel(system.nodes, values), selected);
    note.textContent = groupingNote(grid);
    callees.update();
  }
  return { element: panel("System", [callees.element], tree.element, note), update };
}

/**
 * @param {SystemNode[]} nodes
 * @param {Float64Array} ofColumns
 * @returns {import("./tree.js").TreeModel}
 */
function systemModel(nodes, ofColumns) {
  const { unit, aggregation } = selection.metric;
  const { none, combine } = AGGREGATIONS[aggregation];
  const values = nodes.map(({ column }) => (column < 0 ? none : ofColumns[column]));
  // Bars compare a node with the largest of its level, which is what shows an imbalance.
  const largest = [0, 0, 0, 0];
  for (let node = nodes.length - 1; node >= 0; node--) {
    const { parent, depth } = nodes[node];
    if (parent >= 0) values[parent] = combine(values[parent], values[node]);
    largest[depth] = Math.max(largest[depth], values[node]);
  }
  return {
    roots: [0],
    children: (node) => nodes[node].children,
    parent: (node) => nodes[node].parent,
    cells: (node) => [
      plainLabel(nodes[node].name),
      gauge(formatValue(values[node], unit), values[node] / largest[nodes[node].depth]),
    ],
  };
}

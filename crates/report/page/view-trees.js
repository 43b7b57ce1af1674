// Three linked trees: a metric is divided over call paths, and the selection over the system.

import { run } from "./data.js";
import { button, element, meter, onKeys, panel } from "./dom.js";
import { formatPercent, formatValue } from "./format.js";
import {
  groupingNote,
  holderNote,
  markedFigures,
  partFormatter,
  regionLabel,
  threadName,
} from "./names.js";
import { select, selection } from "./store.js";
import { columnValues, pathFigures, pathSubject, rankedPaths } from "./subject.js";
import { Tree } from "./tree.js";
import {
  AGGREGATIONS,
  calleesOf,
  pathParents,
  pathRegions,
  pathValues,
  shareOf,
} from "./values.js";

/** @import { Grid, Metric } from "./data.js" */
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
  const tree = new Tree("metrics", ["Metric", "Total"], (node, gesture) => {
    select({ metric: metrics[node] }, gesture);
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
    update: () =>
      tree.show(model, { nodes: [metrics.indexOf(selection.metric)], chosen: selection.metric }),
  };
}

/** @returns {View} */
function callPane() {
  const headings = ["Call path", "Own", "With callees", "Share"];
  const tree = new Tree("calls", headings, (path, gesture) =>
    select({ subject: pathSubject(path) }, gesture),
  );
  onKeys(tree.element, { h: followHotPath });
  const note = element("p", "note");
  /** @type {Metric | undefined} */
  let unfoldedFor;

  function update() {
    const { metric, subject } = selection;
    if (metric !== unfoldedFor) tree.unfolded = heavyPaths();
    unfoldedFor = metric;
    note.textContent = holderNote(subject);
    const { total } = pathValues(metric);
    /** @param {number} path */
    function cells(path) {
      const region = run.regions[pathRegions[path]];
      const share = shareOf(total[path], metric);
      const [own, all] = markedFigures(pathFigures([path], metric), metric);
      return [
        regionLabel(region, false),
        element("span", "figure muted", own),
        gauge(all, share),
        element("span", "figure", formatPercent(share)),
      ];
    }
    const children = (/** @type {number} */ path) => calleesOf(path, total);
    const parent = (/** @type {number} */ path) => (path === 0 ? -1 : pathParents[path]);
    const choice = { nodes: rankedPaths(subject, metric), chosen: subject, order: metric };
    tree.show({ roots: [0], children, parent, cells }, choice);
  }
  const hotPath = button("", followHotPath, "Follow the hot path");
  return { element: panel("Call tree", [hotPath], note, tree.element), update };
}

function heavyPaths() {
  /** @type {Set<number>} */
  const unfolded = new Set();
  const { total } = pathValues(selection.metric);
  let level = [0];
  for (let depth = 0; depth < UNFOLDED_DEPTH; depth++) {
    level.forEach((path) => unfolded.add(path));
    level = level.flatMap((path) => calleesOf(path, total));
    level = level.filter((path) => shareOf(total[path], selection.metric) >= UNFOLDED_SHARE);
  }
  return unfolded;
}

/** Descends into the heaviest callee for as long as it outweighs its caller's own value. */
function followHotPath() {
  const { own, total } = pathValues(selection.metric);
  let [path = 0] = rankedPaths(selection.subject, selection.metric);
  for (;;) {
    const [heaviest] = calleesOf(path, total);
    if (heaviest === undefined || total[heaviest] <= own[path]) break;
    path = heaviest;
  }
  select({ subject: pathSubject(path) });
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
    tree.show(systemModel(system.nodes, values), { nodes: [selected], chosen: selected });
    note.textContent = groupingNote(grid);
  }
  return { element: panel("System", [], tree.element, note), update };
}

/**
 * @param {SystemNode[]} nodes
 * @param {Float64Array} ofColumns
 * @returns {import("./tree.js").TreeModel}
 */
function systemModel(nodes, ofColumns) {
  const { none, combine } = AGGREGATIONS[selection.metric.aggregation];
  const textOf = partFormatter(selection);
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
      gauge(textOf(values[node]), values[node] / largest[nodes[node].depth]),
    ],
  };
}

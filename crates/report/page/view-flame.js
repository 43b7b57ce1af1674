// The flame graph: each call path is as wide as its value, with its callees below it.

import { run } from "./data.js";
import { button, clamp, element, fill, keyEntry, onKeys, panel, searchBox } from "./dom.js";
import { formatPercent } from "./format.js";
import { briefName, briefPlace, markedPathValues, matchesSearch } from "./names.js";
import { select, selection } from "./store.js";
import { calleesOf, pathEnds, pathParents, pathRegions, pathValues, shareOf } from "./values.js";

/** @import { View } from "./store.js" */

/** In pixels. Frames grow to fill the view. */
const FRAME_HEIGHT = { least: 22, most: 40 };
/** In pixels: the width from which a frame shows its name, and from which its details too. */
const LABELLED_FRAME = { name: 34, details: 190 };
/** Frames narrower than this fraction of the graph appear only when zoomed in. */
const NARROWEST_FRAME = 0.001;
/** The levels drawn below the zoomed frame, and above it. */
const LEVELS_BELOW = 80;
const LEVELS_ABOVE = 6;

/**
 * @typedef {object} Frame
 * @property {number} path
 * @property {number} level
 * @property {number} left A fraction of the graph's width.
 * @property {number} width Likewise.
 * @property {"caller" | "cut" | ""} mark Above the zoomed frame, or with callees not drawn.
 */

/**
 * The frames of a zoomed graph, level by level and from left to right.
 * @param {number} zoomed
 * @param {Float64Array} total
 */
function layOutFrames(zoomed, total) {
  const callers = [];
  for (let path = zoomed; path > 0 && callers.length < LEVELS_ABOVE; path = pathParents[path]) {
    callers.unshift(pathParents[path]);
  }
  /** @type {Frame[]} */
  const frames = [...callers, zoomed].map((path, level) => {
    return { path, level, left: 0, width: 1, mark: path === zoomed ? "" : "caller" };
  });
  for (let next = callers.length; next < frames.length; next++) {
    const frame = frames[next];
    let { left } = frame;
    for (const path of calleesOf(frame.path, total)) {
      const width = total[path] / total[zoomed];
      if (!(width >= NARROWEST_FRAME)) break;
      if (frame.level === callers.length + LEVELS_BELOW) frame.mark = "cut";
      else frames.push({ path, level: frame.level + 1, left, width, mark: "" });
      left += width;
    }
  }
  return frames;
}

/** @param {number} path */
function describeFrame(path) {
  const { metric } = selection;
  const { total } = pathValues(metric);
  const region = run.regions[pathRegions[path]];
  const name = `${briefName(region)} ${briefPlace(region)}`.trim();
  const share = formatPercent(shareOf(total[path], metric));
  const [itself, all] = markedPathValues(path, metric);
  return `${name}: ${all}${share && ` (${share})`} with callees, ${itself} without`;
}

/**
 * @param {Frame} frame
 * @param {number} graphWidth
 * @param {string} search
 */
function frameElement({ path, level, left, width, mark }, graphWidth, search) {
  const region = run.regions[pathRegions[path]];
  const share = shareOf(pathValues(selection.metric).total[path], selection.metric);
  // Scopes and prefixes would fill a narrow frame.
  const isWide = width * graphWidth >= LABELLED_FRAME.details;
  const name = isWide ? region.shortName : region.shortName.replace(/^omp (implicit )?/, "");
  const details = `${formatPercent(share)} ${briefPlace(region)}`;
  const frame = element(
    "div",
    { class: `frame ${region.class} ${mark}`, "data-path": path, title: describeFrame(path) },
    width * graphWidth >= LABELLED_FRAME.name && element("span", "name", name),
    isWide && element("span", "place", details),
  );
  frame.classList.toggle("selected", path === selection.path);
  frame.classList.toggle("faded", !matchesSearch(region, search));
  Object.assign(frame.style, {
    top: `calc(${level} * var(--frame))`,
    left: `${100 * left}%`,
    width: `${100 * width}%`,
  });
  return frame;
}

/** @param {Event} event */
function pathUnder({ target }) {
  const frame = target instanceof Element && target.closest(".frame");
  return frame ? Number(frame.getAttribute("data-path")) : selection.path;
}

/** Why the selected metric has no flame graph, if it has none. */
function flameObstacle() {
  const { total, aggregation } = selection.metric;
  if (total === null) return "This metric was not computed.";
  if (aggregation !== "sum") return "This metric's values do not add up, so they have no widths.";
  return total > 0 ? "" : "This metric has no values to draw.";
}

/** @returns {View} */
export function createFlameGraph() {
  let zoomed = 0;
  /** @type {Frame[]} */
  let frames = [];
  const label = "Flame graph";
  const attributes = { class: "flame", tabindex: 0, role: "application", "aria-label": label };
  const graph = element("div", attributes);
  const readout = element("p", { class: "readout", role: "status" });
  const search = searchBox("Highlight regions", update);

  /** @param {number} path */
  function zoomTo(path) {
    zoomed = path;
    select({ path });
  }

  /** @param {number} offset */
  function stepAside(offset) {
    const at = frames.findIndex((frame) => frame.path === selection.path);
    const neighbour = frames[at + offset];
    if (neighbour && neighbour.level === frames[at].level) select({ path: neighbour.path });
  }

  function stepDown() {
    const [path] = calleesOf(selection.path, pathValues(selection.metric).total);
    if (path !== undefined) select({ path });
  }

  function update() {
    const { path, metric } = selection;
    const { total } = pathValues(metric);
    while (path < zoomed || path >= pathEnds[zoomed]) zoomed = pathParents[zoomed];
    frames = layOutFrames(zoomed, total);
    if (!frames.some((frame) => frame.path === path)) {
      zoomed = path;
      frames = layOutFrames(zoomed, total);
    }
    const obstacle = flameObstacle();
    const { clientWidth, clientHeight } = graph;
    const height = Math.floor(clientHeight / (frames[frames.length - 1].level + 1));
    graph.style.setProperty("--frame", `${clamp(height, FRAME_HEIGHT.least, FRAME_HEIGHT.most)}px`);
    const drawn = frames.map((frame) => frameElement(frame, clientWidth, search.value));
    fill(graph, obstacle ? [element("p", "message", obstacle)] : drawn);
    graph.querySelector(".selected")?.scrollIntoView({ block: "nearest" });
    readout.textContent = obstacle ? "" : describeFrame(path);
  }

  graph.addEventListener("click", (event) => zoomTo(pathUnder(event)));
  for (const type of ["pointermove", "pointerleave"]) {
    graph.addEventListener(type, (event) => {
      if (!flameObstacle()) readout.textContent = describeFrame(pathUnder(event));
    });
  }
  onKeys(graph, {
    ArrowLeft: () => stepAside(-1),
    ArrowRight: () => stepAside(1),
    ArrowUp: () => select({ path: pathParents[selection.path] }),
    ArrowDown: stepDown,
    Enter: () => zoomTo(selection.path),
    Escape: () => zoomTo(0),
  });
  const controls = [search, button("", () => zoomTo(0), "Zoom out")];
  const footer = element("footer", {}, readout, colourKey());
  return { element: panel(label, controls, graph, footer), update };
}

function colourKey() {
  const titles = {
    comp: "Functions",
    construct: "OpenMP constructs",
    omp: "OpenMP waiting",
    mpi: "MPI",
    other: "Other libraries",
  };
  const used = Object.entries(titles).filter(([kind]) => run.regions.some((r) => r.class === kind));
  return element("span", "legend", ...used.map(([kind, title]) => keyEntry(kind, title)));
}

// The flame graph: each call path is as wide as its value, with its callees below it.

import { run } from "./data.js";
import { button, clamp, element, fill, keyEntry, onKeys, panel } from "./dom.js";
import { layOutFrames, undrawnAmong, zoomShowing } from "./flame-layout.js";
import { abridged, formatCount, formatNumber, formatPercent } from "./format.js";
import { briefName, briefPlace, holderNote, markedFigures } from "./names.js";
import { createSearch, matchesSearch } from "./search.js";
import { select, selection } from "./store.js";
import { holderOf, pathSubject, rankedPaths, subjectFigures } from "./subject.js";
import {
  calleesOf,
  heaviestFirst,
  pathParents,
  pathRegions,
  pathValues,
  shareOf,
} from "./values.js";

/** @import { Frame } from "./flame-layout.js" */
/** @import { Gesture, View } from "./store.js" */
/** @import { Subject } from "./subject.js" */

/** In pixels. Frames grow to fill the view. */
const FRAME_HEIGHT = { least: 22, most: 40 };
/** In pixels: the width from which a frame shows its name, and from which its details too. */
const LABELLED_FRAME = { name: 56, details: 190 };
/** In pixels: enough for the letters of most names. */
const LETTER_WIDTH = 7.6;

/** @param {Subject} subject */
function describeFrames(subject) {
  const { metric } = selection;
  const region = run.regions[subject.region];
  const name = `${briefName(region)} ${briefPlace(region)}`.trim();
  const figures = subjectFigures(subject, metric);
  const share = formatPercent(shareOf(figures.total, metric));
  const [itself, all] = markedFigures(figures, metric);
  return `${name}: ${all}${share && ` (${share})`} with callees, ${itself} without`;
}

/**
 * @param {Frame} frame
 * @param {number} graphWidth
 */
function frameElement({ path, level, left, width, mark }, graphWidth) {
  const region = run.regions[pathRegions[path]];
  const share = shareOf(pathValues(selection.metric).total[path], selection.metric);
  const room = width * graphWidth;
  // Scopes and prefixes would fill a narrow frame.
  const isWide = room >= LABELLED_FRAME.details;
  const name = isWide ? region.shortName : region.shortName.replace(/^omp (implicit )?/, "");
  const title = describeFrames(pathSubject(path));
  const frame = element(
    "div",
    { class: `frame ${region.class} ${mark}`, "data-path": path, title },
    room >= LABELLED_FRAME.name && abridged(name, Math.floor((room - 8) / LETTER_WIDTH)),
    isWide && element("span", "place", `${formatPercent(share)} ${briefPlace(region)}`),
  );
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
  return frame ? Number(frame.getAttribute("data-path")) : undefined;
}

/** Why the selected metric has no flame graph, if it has none. */
function flameObstacle() {
  const { total, aggregation } = selection.metric;
  if (total === null) return "This metric was not computed.";
  if (aggregation !== "sum") return "This metric's values do not add up, so they have no widths.";
  return total > 0 ? "" : "This metric has no values to draw.";
}

/** The call paths that the search finds, the heaviest first. */
function searchHits() {
  if (!selection.search.trim()) return undefined;
  const matches = run.regions.map(matchesSearch);
  const hits = [...pathRegions.keys()].filter((path) => path > 0 && matches[pathRegions[path]]);
  return heaviestFirst(hits, pathValues(selection.metric).total);
}

/** @param {number} count */
function undrawnRemark(count) {
  return count > 0 ? `, ${formatNumber(count)} too narrow or outside the zoom` : "";
}

/** @returns {View} */
export function createFlameGraph() {
  let zoomed = 0;
  /** @type {Frame[]} */
  let frames = [];
  let description = "";
  const label = "Flame graph";
  const attributes = { class: "flame", tabindex: 0, role: "application", "aria-label": label };
  const graph = element("div", attributes);
  const readout = element("p", { class: "readout", role: "status" });
  const note = element("p", "note");
  const count = element("span", { class: "muted hits", role: "status" });
  const search = createSearch(graph, selectNextHit);
  const totals = () => pathValues(selection.metric).total;
  /** Keys start from the heaviest of the selected frames. */
  const cursor = () => rankedPaths(selection.subject, selection.metric)[0] ?? 0;

  /**
   * @param {number | undefined} path
   * @param {Gesture} [gesture]
   */
  function moveTo(path, gesture) {
    if (path === undefined) return;
    const zoom = zoomShowing(path, zoomed, totals()) || null;
    select({ subject: pathSubject(path), withCallees: true, zoom }, gesture);
  }

  /** @param {number | undefined} path */
  function zoomTo(path) {
    if (path !== undefined) select({ subject: pathSubject(path), withCallees: true, zoom: path });
  }

  function selectNextHit() {
    const hits = searchHits() ?? [];
    const at = selection.subject.kind === "path" ? hits.indexOf(cursor()) : -1;
    moveTo(hits[(at + 1) % hits.length]);
  }

  /** @param {number} offset */
  function stepAside(offset) {
    const path = cursor();
    const at = frames.findIndex((frame) => frame.path === path);
    const neighbour = frames[at + offset];
    if (neighbour && neighbour.level === frames[at]?.level) moveTo(neighbour.path, "keys");
  }

  function update() {
    const subject = holderOf(selection.subject);
    zoomed = selection.zoom ?? (subject.chain ? 0 : zoomShowing(cursor(), 0, totals()));
    frames = layOutFrames(zoomed, totals());
    const obstacle = flameObstacle();
    note.textContent = holderNote(selection.subject);
    search.update();
    const { clientWidth, clientHeight } = graph;
    const height = Math.floor(clientHeight / (frames[frames.length - 1].level + 1));
    graph.style.setProperty("--frame", `${clamp(height, FRAME_HEIGHT.least, FRAME_HEIGHT.most)}px`);

    const hits = searchHits();
    const hidden = undrawnAmong(hits ?? [], frames);
    const [selected, found] = [new Set(subject.paths), new Set(hits)];
    const drawn = frames.map((frame) => {
      const made = frameElement(frame, clientWidth);
      made.classList.toggle("selected", selected.has(frame.path));
      made.classList.toggle("faded", hits !== undefined && !found.has(frame.path));
      made.classList.toggle("above-hit", hidden.callers.has(frame.path));
      return made;
    });
    fill(graph, obstacle ? [element("p", "message", obstacle)] : drawn);
    graph.querySelector(".selected")?.scrollIntoView({ block: "nearest" });
    const counted = hits?.length ? formatCount(hits.length, "hit") : hits && "No region matches";
    count.textContent = (counted ?? "") + undrawnRemark(hidden.count);

    const spread = subject.chain ? `, in ${formatCount(subject.paths.length, "frame")}` : "";
    const missing = undrawnRemark(undrawnAmong(subject.paths, frames).count);
    description = obstacle ? "" : describeFrames(subject) + spread + missing;
    readout.textContent = description;
  }

  graph.addEventListener("click", (event) => zoomTo(pathUnder(event)));
  for (const type of ["pointermove", "pointerleave"]) {
    graph.addEventListener(type, (event) => {
      const path = pathUnder(event);
      readout.textContent = path === undefined ? description : describeFrames(pathSubject(path));
    });
  }
  const zoomOut = () => select({ zoom: 0 });
  onKeys(graph, {
    ArrowLeft: () => stepAside(-1),
    ArrowRight: () => stepAside(1),
    ArrowUp: () => moveTo(pathParents[cursor()], "keys"),
    ArrowDown: () => moveTo(calleesOf(cursor(), totals())[0], "keys"),
    Enter: () => zoomTo(cursor()),
    Escape: zoomOut,
  });
  const controls = [count, search.element, button("", zoomOut, "Zoom out")];
  const footer = element("footer", "moment", readout, colourKey());
  return { element: panel(label, controls, note, graph, footer), update };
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

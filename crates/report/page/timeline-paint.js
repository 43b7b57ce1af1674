// Draws the parts of the timeline: the whole run with the axis, the rows, and one row's call stack.

import { run } from "./data.js";
import { clamp } from "./dom.js";
import { abridged } from "./format.js";
import { roundStep } from "./heat-canvas.js";
import { Bands } from "./timeline-bands.js";
import { Columns, FORK_OR_JOIN, blockAt, countUpTo } from "./timeline-data.js";
import { formatMoment, stretchName } from "./timeline-words.js";
import { pathParents, pathRegions } from "./values.js";

/** @import { Timeline } from "./data.js" */
/** @import { Palette } from "./timeline-bands.js" */
/** @import { Row, Span } from "./timeline-data.js" */

// In pixels.
export const GUTTER = 124;
export const SUMMARY_HEIGHT = 34;
const STACK_LEVEL = 18;
const LABELLED_BLOCK = { width: 36, height: 15 };
const UNDERLINE = 3;
/** How near the pointer must be to a message. */
const MESSAGE_REACH = 4;
const TICK_DISTANCE = 110;
/** With more in sight than this, messages and the critical path's moves are not drawn. */
export const MOST_LINES = 400;

/**
 * What is in sight.
 * @typedef {object} Scene
 * @property {Timeline} timeline
 * @property {Row[]} rows
 * @property {Span} span
 * @property {number} width Of the part beside the gutter.
 * @property {number} rowHeight
 * @property {number} scroll
 * @property {{waits: boolean, critical: boolean, messages: boolean}} shown
 * @property {Palette} palette
 * @property {Uint8Array | null} selected For each call path, whether its blocks are underlined.
 */

/**
 * Clears a canvas, and gives it the resolution of the screen.
 * @param {HTMLCanvasElement} canvas
 */
function freshPen(canvas) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `12px ${getComputedStyle(canvas).fontFamily}`;
  pen.textBaseline = "middle";
  return pen;
}

/**
 * @param {Scene} scene
 * @param {number} time
 */
export function xOfTime({ span, width }, time) {
  return GUTTER + ((time - span.from) / (span.to - span.from)) * width;
}

/**
 * Writes as much of a text as fits between two positions.
 * @param {CanvasRenderingContext2D} pen
 * @param {string} text
 * @param {number} left
 * @param {number} right
 * @param {number} y
 */
function writeWithin(pen, text, left, right, y) {
  const fitting = Math.floor((text.length * (right - left - 8)) / pen.measureText(text).width);
  const shown = fitting >= text.length ? text : abridged(text, fitting - 1);
  if (fitting >= Math.min(text.length, 6)) pen.fillText(shown, left + 4, y, right - left - 6);
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Scene} scene
 * @param {Columns} whole All rows together, over the whole run.
 */
export function paintSummary(canvas, scene, whole) {
  const { span, width, palette } = scene;
  const pen = freshPen(canvas);
  const bands = new Bands(width, SUMMARY_HEIGHT, palette, scene.shown);
  bands.paint(whole, 0, SUMMARY_HEIGHT, false);
  bands.drawOn(pen, GUTTER);
  const [left, right] = [whole.position(span.from), whole.position(span.to)];
  pen.fillStyle = `${palette.css("surface")}a8`;
  pen.fillRect(GUTTER, 0, left, SUMMARY_HEIGHT);
  pen.fillRect(GUTTER + right, 0, width - right, SUMMARY_HEIGHT);
  pen.strokeStyle = palette.css("text");
  if (right - left < width) pen.strokeRect(GUTTER + left, 0.5, right - left, SUMMARY_HEIGHT - 1);

  pen.fillStyle = palette.css("muted");
  pen.fillText("Whole run", 0, SUMMARY_HEIGHT / 2);
  const step = roundStep(((span.to - span.from) * TICK_DISTANCE) / width);
  const foot = canvas.clientHeight;
  for (let tick = Math.ceil(span.from / step); tick * step <= span.to; tick++) {
    const [x, text] = [
      Math.round(xOfTime(scene, tick * step)),
      formatMoment(tick * step, step, span.to),
    ];
    pen.fillRect(x, foot - 15, 1, 13);
    if (x + 4 + pen.measureText(text).width < GUTTER + width) pen.fillText(text, x + 4, foot - 10);
  }
}

/**
 * The room that a row leaves below itself, which is larger after a process's last.
 * @param {Scene} scene
 * @param {number} index
 */
function gapBelow({ rows, rowHeight }, index) {
  const isLast = rows[index + 1]?.process !== rows[index].process;
  if (rowHeight < 12) return Number(rowHeight >= 4 && isLast);
  return isLast ? 5 : 1;
}

/**
 * Returns how many messages are in sight.
 * @param {HTMLCanvasElement} canvas
 * @param {Scene} scene
 */
export function paintRows(canvas, scene) {
  const { rows, span, width, rowHeight, scroll, palette, shown } = scene;
  const pen = freshPen(canvas);
  const height = Math.max(canvas.clientHeight, 1);
  const first = Math.floor(scroll / rowHeight);
  const end = Math.min(Math.ceil((scroll + height) / rowHeight), rows.length);
  const bands = new Bands(width, height, palette, shown);
  const columns = new Columns(span, width, scene.timeline.end);
  for (let index = first, next = first + 1; index < end; index = next++) {
    const top = Math.floor(index * rowHeight) - scroll;
    // Rows that are thinner than a pixel share one.
    while (next < end && Math.floor(next * rowHeight) - scroll === top) next++;
    columns.clear();
    for (const row of rows.slice(index, next)) columns.add(row, 1 / (next - index));
    bands.paint(columns, top, Math.max(rowHeight - gapBelow(scene, index), 1), true);
  }
  bands.drawOn(pen, GUTTER);
  labelRows(pen, scene, first, end);

  pen.beginPath();
  pen.rect(GUTTER, 0, width, height);
  pen.clip();
  pen.translate(0, -scroll);
  for (let index = first; index < end && rowHeight >= LABELLED_BLOCK.height; index++) {
    labelBlocks(pen, scene, index);
  }
  for (let index = first; index < end; index++) underlineSelected(pen, scene, index);
  if (shown.critical) drawCriticalMoves(pen, scene);
  return shown.messages ? drawMessages(pen, scene) : 0;
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Scene} scene
 * @param {number} first
 * @param {number} end
 */
function labelRows(pen, scene, first, end) {
  const { rows, rowHeight, scroll, palette } = scene;
  const hasRoom = rowHeight >= LABELLED_BLOCK.height;
  let free = -Infinity;
  for (let index = first; index < end; index++) {
    const middle = (rowHeight - gapBelow(scene, index)) / 2;
    const y = index * rowHeight - scroll + Math.max(middle, 7);
    const isFirst = rows[index - 1]?.process !== rows[index].process;
    if ((isFirst || index === first) && y >= free && y < pen.canvas.clientHeight - 4) {
      pen.fillStyle = palette.css("text");
      pen.fillText(rows[index].process, 0, y, hasRoom ? GUTTER / 2 : GUTTER - 8);
      free = y + (hasRoom ? 0 : 24);
    }
    pen.fillStyle = palette.css("muted");
    if (hasRoom) pen.fillText(rows[index].name, GUTTER / 2 + 4, y, GUTTER / 2 - 10);
  }
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Scene} scene
 * @param {number} index
 */
function labelBlocks(pen, scene, index) {
  const { span, width, rowHeight, palette } = scene;
  const row = scene.rows[index];
  const y = index * rowHeight + (rowHeight - gapBelow(scene, index)) / 2 + 1;
  pen.fillStyle = palette.css("text");
  for (let block = blockAt(row, span.from); block < row.paths.length; block++) {
    if (row.edges[block] >= span.to) break;
    const left = Math.max(xOfTime(scene, row.edges[block]), GUTTER);
    const right = Math.min(xOfTime(scene, row.edges[block + 1]), GUTTER + width);
    if (right - left < LABELLED_BLOCK.width || row.paths[block] === 0) continue;
    const region = run.regions[pathRegions[row.paths[block]]];
    const name = row.mixes[block] === FORK_OR_JOIN ? "fork or join" : stretchName(region);
    writeWithin(pen, row.mixes[block] > 0 ? `~${name}` : name, left, right, y);
  }
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Scene} scene
 * @param {number} index
 */
function underlineSelected(pen, scene, index) {
  const { span, rowHeight, selected } = scene;
  if (!selected) return;
  const row = scene.rows[index];
  const height = Math.min(UNDERLINE, rowHeight / 3);
  const top = (index + 1) * rowHeight - gapBelow(scene, index) - height;
  pen.fillStyle = scene.palette.css("accent");
  for (let block = blockAt(row, span.from); row.edges[block] < span.to; block++) {
    if (!selected[row.paths[block]]) continue;
    const [left, right] = [block, block + 1].map((at) => xOfTime(scene, row.edges[at]));
    pen.fillRect(left, top, right - left, height);
  }
}

/**
 * Joins the stretches of the critical path where it moves from row to row.
 * @param {CanvasRenderingContext2D} pen
 * @param {Scene} scene
 */
function drawCriticalMoves(pen, scene) {
  const { rows, span, rowHeight } = scene;
  /** @type {Map<number, number>} */
  const leaving = new Map();
  const arrivals = [];
  for (const [index, { critical }] of rows.entries()) {
    const { starts, ends } = critical;
    for (let at = Math.max(countUpTo(starts, span.from) - 1, 0); starts[at] < span.to; at++) {
      leaving.set(ends[at], index);
      if (arrivals.push([starts[at], index]) > MOST_LINES / 4) return;
    }
  }
  pen.fillStyle = scene.palette.css("critical");
  for (const [time, to] of arrivals) {
    const from = leaving.get(time) ?? to;
    const [top, height] = [Math.min(from, to) * rowHeight, Math.abs(to - from) * rowHeight];
    pen.fillRect(xOfTime(scene, time) - 0.75, top, 1.5, height && height + 3);
  }
}

/** @param {Scene} scene */
function messagesInSight({ timeline, span }) {
  return timeline.messages.filter((ends) => ends[1] < span.to && ends[3] > span.from);
}

/**
 * @param {Scene} scene
 * @param {Timeline["messages"][number]} message
 */
function arrowOf(scene, [from, sent, to, received]) {
  const [y0, y1] = [from, to].map(
    (row) => (row + 0.5 + (row === from ? 0.25 : -0.25) * Math.sign(to - from)) * scene.rowHeight,
  );
  return { x0: xOfTime(scene, sent), x1: xOfTime(scene, received), y0, y1 };
}

/**
 * The nearest message whose arrow passes a point of the rows, if one does.
 * @param {Scene} scene
 * @param {{x: number, y: number}} point
 */
export function messageAt(scene, { x, y }) {
  const inSight = scene.shown.messages ? messagesInSight(scene) : [];
  let [nearest, reach] = [-1, MESSAGE_REACH];
  for (let at = 0; at < inSight.length && inSight.length <= MOST_LINES; at++) {
    const { x0, y0, x1, y1 } = arrowOf(scene, inSight[at]);
    const [dx, dy] = [x1 - x0, y1 - y0];
    const along = clamp(((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy) || 0, 0, 1);
    const distance = Math.hypot(x0 + along * dx - x, y0 + along * dy - y);
    if (distance <= reach) [nearest, reach] = [at, distance];
  }
  return nearest < 0 ? undefined : inSight[nearest];
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Scene} scene
 */
function drawMessages(pen, scene) {
  const inSight = messagesInSight(scene);
  if (inSight.length > MOST_LINES) return inSight.length;
  pen.strokeStyle = pen.fillStyle = scene.palette.css("text");
  pen.globalAlpha = clamp(50 / inSight.length, 0.2, 0.75);
  for (const message of inSight) {
    const { x0, y0, x1, y1 } = arrowOf(scene, message);
    const angle = Math.atan2(y1 - y0, x1 - x0);
    pen.beginPath();
    pen.moveTo(x0, y0);
    pen.lineTo(x1, y1);
    pen.stroke();
    pen.beginPath();
    pen.moveTo(x1, y1);
    for (const side of [angle - 0.4, angle + 0.4])
      pen.lineTo(x1 - 7 * Math.cos(side), y1 - 7 * Math.sin(side));
    pen.fill();
  }
  return inSight.length;
}

/**
 * The call stack of one row. Where it is too deep, the callers that never change are left out.
 * @param {HTMLCanvasElement} canvas
 * @param {Scene} scene
 * @param {Row} row
 */
export function paintStack(canvas, scene, row) {
  const { span, width, palette } = scene;
  const pen = freshPen(canvas);
  const { paths } = new Columns(span, width, scene.timeline.end).add(row);
  const chains = new Map([...new Set(paths)].map((path) => [path, chainOf(path)]));
  const busy = [...chains.values()].filter((chain) => chain.length > 0);
  const levels = Math.floor(canvas.clientHeight / STACK_LEVEL);
  const surplus = Math.max(0, ...busy.map((chain) => chain.length)) - levels;
  const skipped = clamp(surplus, 0, Math.min(...busy.map((chain) => chain.length - 1)));

  pen.fillStyle = palette.css("muted");
  const heading = [
    "Call stack of",
    `${row.process},`,
    row.name,
    skipped ? `below level ${skipped}` : "",
  ];
  heading.forEach((text, line) => pen.fillText(text, 0, (line + 0.5) * STACK_LEVEL, GUTTER - 8));
  for (let level = 0; level < levels; level++) {
    /** @param {number} x */
    const pathAt = (x) => chains.get(paths[x])?.[skipped + level];
    for (let left = 0, right = 1; left < width; left = right++) {
      const path = pathAt(left);
      while (right < width && pathAt(right) === path) right++;
      if (path === undefined) continue;
      pen.fillStyle = `rgb(${palette.ofPath(path).join(" ")})`;
      pen.fillRect(
        GUTTER + left,
        level * STACK_LEVEL,
        right - left - Number(right - left > 3),
        STACK_LEVEL - 1,
      );
      if (right - left < LABELLED_BLOCK.width) continue;
      pen.fillStyle = palette.css("text");
      const name = run.regions[pathRegions[path]].shortName;
      writeWithin(pen, name, GUTTER + left, GUTTER + right, (level + 0.5) * STACK_LEVEL);
    }
  }
}

/**
 * A call path's callers from the top, and itself.
 * @param {number} path
 */
function chainOf(path) {
  const chain = [];
  for (let at = path; at > 0; at = pathParents[at]) chain.push(at);
  return chain.reverse();
}

// A grid of coloured cells, with a cursor that follows the mouse and the arrow keys.

import { clamp, dropDown, element, fill, onKeys } from "./dom.js";
import { formatValue } from "./format.js";

/** From light to dark in steady steps, so that the order survives colour blindness. */
const RAMP = [
  [253, 243, 196],
  [252, 190, 96],
  [238, 112, 62],
  [184, 45, 84],
  [92, 22, 100],
];

/** @type {{title: string, fromZero: boolean, warp: (value: number) => number}[]} */
const SCALES = [
  { title: "from zero", fromZero: true, warp: (value) => value },
  { title: "smallest to largest", fromZero: false, warp: (value) => value },
  { title: "logarithmic", fromZero: false, warp: Math.log },
];

// In pixels.
const AXIS_WIDTH = 74;
const AXIS_HEIGHT = 24;
const NARROWEST_CELL = 6;
const LARGEST_CELL = { width: 180, height: 120 };
const LABELLED_CELL = { width: 68, height: 18 };
/** Browsers refuse much taller canvases. */
const TALLEST_CANVAS = 12_000;

/**
 * @typedef {object} HeatModel
 * @property {number} columns
 * @property {number} rows
 * @property {boolean} square Otherwise columns wrap into bands where they get too narrow.
 * @property {string} unit
 * @property {(column: number, row: number) => number} value Not finite where there is no cell.
 * @property {(column: number) => string} columnLabel
 * @property {(row: number) => string} rowLabel
 * @property {(column: number, row: number) => string} describe
 */

/**
 * Large values stand out from the page: dark on a light one, and light on a dark one.
 * @param {number} fraction
 */
function darkness(fraction) {
  return document.documentElement.dataset.theme === "dark" ? 1 - fraction : fraction;
}

/** @param {number} fraction */
function rampColour(fraction) {
  const position = clamp(darkness(fraction), 0, 1) * (RAMP.length - 1);
  const low = Math.min(Math.floor(position), RAMP.length - 2);
  const mix = RAMP[low].map((from, i) => from + (RAMP[low + 1][i] - from) * (position - low));
  return `rgb(${mix.map(Math.round).join(" ")})`;
}

/** Where the cells lie. */
class HeatLayout {
  /**
   * @param {HeatModel} model
   * @param {number} width
   * @param {number} height What is in sight; the cells may need more.
   */
  constructor({ columns, rows, square }, width, height) {
    const room = Math.max(width - AXIS_WIDTH, 100);
    const fitting = 10 * Math.floor(room / NARROWEST_CELL / 10);
    this.perBand = square ? columns : Math.min(columns, fitting);
    const bands = Math.ceil(columns / this.perBand);
    const tallest = Math.min(LABELLED_CELL.height / 3, TALLEST_CANVAS / bands / rows);
    this.cellWidth = Math.min(room / this.perBand, LARGEST_CELL.width);
    this.cellHeight = clamp((height / bands - AXIS_HEIGHT) / rows, tallest, LARGEST_CELL.height);
    if (square) {
      const side = Math.min(this.cellWidth, Math.max(height - AXIS_HEIGHT, 256) / rows);
      this.cellWidth = this.cellHeight = side;
    }
    this.bandHeight = AXIS_HEIGHT + rows * this.cellHeight;
    this.width = AXIS_WIDTH + this.perBand * this.cellWidth;
    this.height = bands * this.bandHeight;
  }

  /**
   * @param {number} column
   * @param {number} row
   */
  corner(column, row) {
    const band = Math.floor(column / this.perBand);
    return {
      x: AXIS_WIDTH + (column % this.perBand) * this.cellWidth,
      y: band * this.bandHeight + AXIS_HEIGHT + row * this.cellHeight,
    };
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  cellAt(x, y) {
    const inBand = clamp(Math.floor((x - AXIS_WIDTH) / this.cellWidth), 0, this.perBand - 1);
    return {
      column: Math.floor(y / this.bandHeight) * this.perBand + inBand,
      row: Math.floor(((y % this.bandHeight) - AXIS_HEIGHT) / this.cellHeight),
    };
  }
}

export class HeatMap {
  #canvas = element("canvas");
  #marker = element("div", "marker");
  #legend = element("span", "legend");
  #readout = element("p", { class: "readout", role: "status" });
  #area;
  #scale = SCALES[0];
  #cursor = { column: 0, row: 0 };
  /** @type {{model: HeatModel, layout: HeatLayout} | undefined} */
  #shown;

  /** @param {string} label */
  constructor(label) {
    const attributes = { class: "heat", tabindex: 0, role: "application", "aria-label": label };
    this.#area = element("div", attributes, element("div", {}, this.#canvas, this.#marker));
    const titles = SCALES.map((scale) => scale.title);
    const scales = dropDown("Colours", titles, (index) => {
      this.#scale = SCALES[index];
      if (this.#shown) this.show(this.#shown.model);
    });
    const footer = element("footer", {}, this.#readout, this.#legend, scales.element);
    this.elements = [this.#area, footer];

    this.#canvas.addEventListener("pointermove", (event) => this.#pointAt(event));
    this.#canvas.addEventListener("pointerdown", (event) => this.#pointAt(event));
    onKeys(this.#area, {
      ArrowLeft: () => this.#step(-1, 0),
      ArrowRight: () => this.#step(1, 0),
      ArrowUp: () => this.#step(0, -1),
      ArrowDown: () => this.#step(0, 1),
      PageUp: () => this.#step(-(this.#shown?.layout.perBand ?? 0), 0),
      PageDown: () => this.#step(this.#shown?.layout.perBand ?? 0, 0),
      Home: () => this.#step(-Infinity, 0),
      End: () => this.#step(Infinity, 0),
    });
  }

  /**
   * Draws a model that has at least one cell.
   * @param {HeatModel} model
   */
  show(model) {
    // The footer takes its room first.
    const fractionOf = this.#showLegend(model);
    this.#readout.textContent = model.describe(0, 0);
    const layout = new HeatLayout(model, this.#area.clientWidth, this.#area.clientHeight - 1);
    this.#shown = { model, layout };
    const zoom = Math.min(devicePixelRatio, TALLEST_CANVAS / layout.height);
    this.#canvas.width = layout.width * zoom;
    this.#canvas.height = layout.height * zoom;
    this.#canvas.style.width = `${layout.width}px`;
    const pen = this.#canvas.getContext("2d");
    if (!pen) return;
    const style = getComputedStyle(this.#area);
    pen.scale(zoom, zoom);
    pen.font = `12px ${style.fontFamily}`;
    pen.textBaseline = "middle";
    drawCells(pen, model, layout, fractionOf);
    pen.fillStyle = style.color;
    drawAxes(pen, model, layout);
    this.#moveTo(this.#cursor.column, this.#cursor.row);
  }

  /**
   * @param {HeatModel} model
   * @returns {(value: number) => number} A value's position on the ramp.
   */
  #showLegend(model) {
    const { fromZero, warp } = this.#scale;
    let [least, most] = fromZero ? [0, 0] : [Infinity, -Infinity];
    forEachCell(model, (value) => {
      if (!Number.isFinite(warp(value))) return;
      [least, most] = [Math.min(least, value), Math.max(most, value)];
    });
    const ramp = element("span", "ramp");
    const stops = RAMP.map((_, index) => rampColour(index / (RAMP.length - 1)));
    ramp.style.background = `linear-gradient(to right, ${stops.join()})`;
    fill(this.#legend, [formatValue(least, model.unit), ramp, formatValue(most, model.unit)]);
    return (value) => (warp(value) - warp(least)) / (warp(most) - warp(least)) || 0;
  }

  /** @param {PointerEvent} event */
  #pointAt({ offsetX, offsetY }) {
    const cell = this.#shown?.layout.cellAt(offsetX, offsetY);
    if (cell) this.#moveTo(cell.column, cell.row);
  }

  /**
   * @param {number} right
   * @param {number} down
   */
  #step(right, down) {
    this.#moveTo(this.#cursor.column + right, this.#cursor.row + down);
    this.#marker.scrollIntoView({ block: "nearest" });
  }

  /**
   * @param {number} toColumn
   * @param {number} toRow
   */
  #moveTo(toColumn, toRow) {
    if (!this.#shown) return;
    const { model, layout } = this.#shown;
    const column = clamp(toColumn, 0, model.columns - 1);
    const row = clamp(toRow, 0, model.rows - 1);
    this.#cursor = { column, row };
    const { x, y } = layout.corner(column, row);
    Object.assign(this.#marker.style, {
      left: `${x}px`,
      top: `${y}px`,
      width: `${layout.cellWidth}px`,
      height: `${layout.cellHeight}px`,
    });
    this.#readout.textContent = model.describe(column, row);
  }
}

/**
 * @param {HeatModel} model
 * @param {(value: number, column: number, row: number) => void} visit
 */
export function forEachCell(model, visit) {
  for (let column = 0; column < model.columns; column++) {
    for (let row = 0; row < model.rows; row++) {
      const value = model.value(column, row);
      if (Number.isFinite(value)) visit(value, column, row);
    }
  }
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {HeatModel} model
 * @param {HeatLayout} layout
 * @param {(value: number) => number} fractionOf
 */
function drawCells(pen, model, layout, fractionOf) {
  const { cellWidth, cellHeight } = layout;
  const gap = Math.min(cellWidth, cellHeight) >= 12 ? 2 : 0;
  const labelled = cellWidth >= LABELLED_CELL.width && cellHeight >= LABELLED_CELL.height;
  pen.textAlign = "center";
  forEachCell(model, (value, column, row) => {
    const { x, y } = layout.corner(column, row);
    const [left, top] = [Math.round(x), Math.round(y)];
    const [right, bottom] = [Math.round(x + cellWidth), Math.round(y + cellHeight)];
    const fraction = fractionOf(value);
    pen.fillStyle = value === 0 ? "rgb(128 128 128 / 12%)" : rampColour(fraction);
    pen.fillRect(left, top, right - left - gap, bottom - top - gap);
    if (labelled && value !== 0) {
      pen.fillStyle = darkness(fraction) > 0.58 ? "white" : "black";
      pen.fillText(formatValue(value, model.unit), x + cellWidth / 2, y + cellHeight / 2);
    }
  });
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {HeatModel} model
 * @param {HeatLayout} layout
 */
function drawAxes(pen, model, layout) {
  const { cellWidth, cellHeight, perBand } = layout;
  const labelWidth = pen.measureText(model.columnLabel(model.columns - 1)).width + 14;
  const [columnStep, rowStep] = [roundStep(labelWidth / cellWidth), roundStep(15 / cellHeight)];
  for (let first = 0; first < model.columns; first += perBand) {
    const end = Math.min(first + perBand, model.columns);
    pen.textAlign = columnStep === 1 ? "center" : "left";
    for (let column = first; column < end; column += columnStep) {
      const { x, y } = layout.corner(column, 0);
      if (columnStep === 1) pen.fillText(model.columnLabel(column), x + cellWidth / 2, y - 9);
      else if (x + labelWidth < layout.width) pen.fillText(model.columnLabel(column), x, y - 9);
    }
    pen.textAlign = "right";
    for (let row = 0; row < model.rows; row += rowStep) {
      const { x, y } = layout.corner(first, row);
      pen.fillText(model.rowLabel(row), x - 8, y + cellHeight / 2, AXIS_WIDTH - 8);
    }
  }
}

/**
 * The smallest of 1, 2, 5, 10, 20, … that is large enough.
 * @param {number} least
 */
function roundStep(least) {
  const power = 10 ** Math.max(0, Math.floor(Math.log10(least)));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}

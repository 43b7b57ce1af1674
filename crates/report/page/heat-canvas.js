// Lays out and paints the cells and axes of a heat map.

import { clamp } from "./dom.js";
import { formatValue } from "./format.js";

/** From light to dark in steady steps, so that the order survives colour blindness. */
const RAMP = [
  [253, 243, 196],
  [252, 190, 96],
  [238, 112, 62],
  [184, 45, 84],
  [92, 22, 100],
];

// In pixels.
const AXIS_WIDTH = 74;
const AXIS_HEIGHT = 24;
const NARROWEST_CELL = 6;
const LARGEST_CELL = { width: 180, height: 120 };
const LABELLED_CELL = { width: 68, height: 18 };
/** With more bands than this, they lose their axes and are labelled by their first columns. */
const MOST_AXES = 6;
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

/** The colours from the smallest to the largest value, as a CSS image. */
export function rampGradient() {
  const stops = RAMP.map((_, index) => rampColour(index / (RAMP.length - 1)));
  return `linear-gradient(to right, ${stops.join()})`;
}

/**
 * Two sums for the same edge must round alike, even at exactly half a pixel, or a seam shows.
 * @param {number} position
 */
function toPixel(position) {
  return Math.round(position + 1e-6);
}

/** Where the cells lie. */
export class HeatLayout {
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
    this.dense = bands > MOST_AXES;
    /** The room above each band. */
    this.margin = this.dense ? (rows > 1 ? 4 : 0) : AXIS_HEIGHT;
    const flattest = Math.min(NARROWEST_CELL, TALLEST_CANVAS / bands / rows);
    this.cellWidth = Math.min(room / this.perBand, LARGEST_CELL.width);
    this.cellHeight = clamp((height / bands - this.margin) / rows, flattest, LARGEST_CELL.height);
    if (square) {
      const side = Math.min(this.cellWidth, Math.max(height - AXIS_HEIGHT, 256) / rows);
      this.cellWidth = this.cellHeight = side;
    }
    this.bandHeight = this.margin + rows * this.cellHeight;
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
      y: band * this.bandHeight + this.margin + row * this.cellHeight,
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
      row: Math.floor(((y % this.bandHeight) - this.margin) / this.cellHeight),
    };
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
 * @param {HTMLCanvasElement} canvas Its font and colour are those of the axes.
 * @param {HeatModel} model
 * @param {HeatLayout} layout
 * @param {(value: number) => number} fractionOf A value's position on the ramp.
 */
export function paintHeat(canvas, model, layout, fractionOf) {
  const zoom = Math.min(devicePixelRatio, TALLEST_CANVAS / layout.height);
  canvas.width = layout.width * zoom;
  canvas.height = layout.height * zoom;
  canvas.style.width = `${layout.width}px`;
  const pen = canvas.getContext("2d");
  if (!pen) return;
  const style = getComputedStyle(canvas);
  pen.scale(zoom, zoom);
  pen.font = `12px ${style.fontFamily}`;
  pen.textBaseline = "middle";
  drawCells(pen, model, layout, fractionOf);
  pen.fillStyle = style.color;
  if (layout.dense) labelBands(pen, model, layout);
  else drawAxes(pen, model, layout);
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
    const [left, top] = [x, y].map(toPixel);
    const [right, bottom] = [x + cellWidth, y + cellHeight].map(toPixel);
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
 * @param {CanvasRenderingContext2D} pen
 * @param {HeatModel} model
 * @param {HeatLayout} layout
 */
function labelBands(pen, model, layout) {
  const step = layout.perBand * roundStep(LABELLED_CELL.height / layout.bandHeight);
  pen.textAlign = "right";
  pen.textBaseline = "top";
  for (let first = 0; first < model.columns; first += step) {
    const { x, y } = layout.corner(first, 0);
    pen.fillText(model.columnLabel(first), x - 8, y, AXIS_WIDTH - 8);
  }
}

/**
 * The smallest of 1, 2, 5, 10, 20, … that is large enough.
 * @param {number} least
 */
export function roundStep(least) {
  const power = 10 ** Math.max(0, Math.floor(Math.log10(least)));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}

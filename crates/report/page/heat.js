// A grid of coloured cells, with a cursor that follows the mouse and the arrow keys.

import { clamp, dropDown, element, fill, onKeys } from "./dom.js";
import { formatValue } from "./format.js";
import { HeatLayout, forEachCell, paintHeat, rampGradient } from "./heat-canvas.js";

/** @import { HeatModel } from "./heat-canvas.js" */

/** @type {{title: string, fromZero: boolean, warp: (value: number) => number}[]} */
const SCALES = [
  { title: "from zero", fromZero: true, warp: (value) => value },
  { title: "smallest to largest", fromZero: false, warp: (value) => value },
  { title: "logarithmic", fromZero: false, warp: Math.log },
];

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
    paintHeat(this.#canvas, model, layout, fractionOf);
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
    ramp.style.background = rampGradient();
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

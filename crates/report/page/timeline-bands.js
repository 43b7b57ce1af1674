// Paints rows of the timeline, pixel by pixel. Where a pixel holds several activities, they are
// stacked, each as high as its share, so that no zoom level hides one.

import { run } from "./data.js";
import { MIXED_ACTIVITIES } from "./timeline-data.js";
import { MEASURED_TIME, pathRegions, pathValues } from "./values.js";

/** @import { Columns } from "./timeline-data.js" */

/** @typedef {number[]} Rgb */

/** How many colours there are for computing: `--work-0` and so on. */
const WORK_COLOURS = 6;

/** For each region, which colour it computes in. The hottest regions all differ. */
function rankWorkColours() {
  const times = new Float64Array(run.regions.length);
  pathValues(MEASURED_TIME).own.forEach((time, path) => (times[pathRegions[path]] += time));
  const works = [...times.keys()].filter((id) =>
    ["comp", "construct"].includes(run.regions[id].class),
  );
  const colours = new Uint8Array(times.length);
  works.sort((a, b) => times[b] - times[a]).forEach((id, at) => (colours[id] = at % WORK_COLOURS));
  return colours;
}

/** The colours of the present theme. */
export class Palette {
  /** @type {Uint8Array | undefined} */
  static ranks;

  constructor() {
    const style = getComputedStyle(document.documentElement);
    /** @param {string} name */
    this.css = (name) => style.getPropertyValue(`--${name}`).trim();
    /** @param {string} name */
    const rgb = (name) => [1, 3, 5].map((at) => parseInt(this.css(name).slice(at, at + 2), 16));
    this.ranks = Palette.ranks ??= rankWorkColours();
    this.works = Array.from({ length: WORK_COLOURS }, (_, index) => rgb(`work-${index}`));
    this.activities = MIXED_ACTIVITIES.map((name) =>
      rgb(name === "comp" ? "work-0" : `${name}-band`),
    );
    this.idle = rgb("page");
    this.waiting = rgb("waiting");
    this.critical = rgb("critical");
  }

  /** @param {number} path */
  ofPath(path) {
    const region = pathRegions[path];
    const activity = MIXED_ACTIVITIES.indexOf(run.regions[region].class);
    return activity > 0 ? this.activities[activity] : this.works[this.ranks[region]];
  }
}

/** A picture that bands are painted into. */
export class Bands {
  /**
   * @param {number} width
   * @param {number} height
   * @param {Palette} palette
   * @param {{waits: boolean, critical: boolean}} shown
   */
  constructor(width, height, palette, shown) {
    this.image = new ImageData(width, height);
    this.palette = palette;
    this.shown = shown;
    /** The column that is being painted, from its foot, and how far it is filled. */
    this.column = new Float32Array(0);
    this.filled = 0;
  }

  /**
   * @param {Columns} columns
   * @param {number} top It may lie outside the picture.
   * @param {number} height
   * @param {boolean} isDetailed Whether functions have their colours, and the critical path shows.
   */
  paint(columns, top, height, isDetailed) {
    const { palette, shown } = this;
    const [computing, mpi, omp, other] = columns.activities;
    this.column = new Float32Array(3 * height);
    for (let x = 0; x < columns.width; x++) {
      this.column.fill(0);
      this.filled = 0;
      // Waiting is a part of the time in MPI and OpenMP.
      const waitable = mpi[x] + omp[x];
      const waiting = shown.waits ? Math.min(columns.waiting[x], waitable) : 0;
      const busy = waitable > 0 ? 1 - waiting / waitable : 1;
      this.stack(palette.waiting, waiting * height);
      this.stack(palette.activities[1], mpi[x] * busy * height);
      this.stack(palette.activities[2], omp[x] * busy * height);
      this.stack(palette.activities[3], other[x] * height);
      this.stack(palette.ofPath(isDetailed ? columns.working[x] : 0), computing[x] * height);
      this.stack(palette.idle, height);
      if (isDetailed && shown.critical) this.cap(Math.min(columns.critical[x], 1));
      this.copyColumn(x, top);
    }
  }

  /**
   * @param {Rgb} colour
   * @param {number} height
   */
  stack(colour, height) {
    const { column, filled } = this;
    const end = Math.min(filled + height, column.length / 3);
    for (let y = Math.floor(filled); y < end; y++) {
      const share = Math.min(end, y + 1) - Math.max(filled, y);
      for (let channel = 0; channel < 3; channel++)
        column[3 * y + channel] += share * colour[channel];
    }
    this.filled = end;
  }

  /** @param {number} strength How much of the column's time is on the critical path. */
  cap(strength) {
    const { column } = this;
    const thickness = column.length < 3 * 12 ? 1 : 3;
    for (let at = column.length - 3 * thickness; strength > 0 && at < column.length; at++) {
      column[at] += strength * (this.palette.critical[at % 3] - column[at]);
    }
  }

  /**
   * @param {number} x
   * @param {number} top
   */
  copyColumn(x, top) {
    const { data, width, height } = this.image;
    const foot = top + this.column.length / 3 - 1;
    for (let y = Math.max(top, 0); y <= foot && y < height; y++) {
      const [to, from] = [4 * (y * width + x), 3 * (foot - y)];
      for (let channel = 0; channel < 3; channel++)
        data[to + channel] = this.column[from + channel];
      data[to + 3] = 255;
    }
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {number} left
   */
  drawOn(pen, left) {
    const picture = new OffscreenCanvas(this.image.width, this.image.height);
    picture.getContext("2d")?.putImageData(this.image, 0, 0);
    pen.imageSmoothingEnabled = false;
    pen.drawImage(picture, left, 0);
  }
}

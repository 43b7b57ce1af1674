// The timeline: a row for each thread and device queue, with waits, the critical path and messages.

import { run } from "./data.js";
import { button, clamp, element, keyEntry, onKeys, panel } from "./dom.js";
import { formatCount, formatNumber } from "./format.js";
import { briefName, holderNote } from "./names.js";
import { select, selection } from "./store.js";
import { WHOLE_RUN, coveredPaths, pathSubject } from "./subject.js";
import { Palette } from "./timeline-bands.js";
import { Columns, blockAt, longestBlock, unpackRow } from "./timeline-data.js";
import {
  GUTTER,
  MOST_LINES,
  messageAt,
  paintRows,
  paintStack,
  paintSummary,
  xOfTime,
} from "./timeline-paint.js";
import { describeMessage, describeMoment, formatLength, reductionNote } from "./timeline-words.js";

/** @import { Selection } from "./address.js" */
/** @import { Timeline } from "./data.js" */
/** @import { Gesture, View } from "./store.js" */
/** @import { Scene } from "./timeline-paint.js" */

/** In pixels. Rows grow to fill the view; unless they are fitted, they stay tall enough to label. */
const TIMELINE_ROW = { labelled: 20, most: 72 };
/** In nanoseconds. */
const SHORTEST_SPAN = 100;
const SECOND = 1e9;
/** In pixels: a shorter drag is a click. */
const SHORTEST_DRAG = 4;

/** @implements {View} */
export class TimelineView {
  summary = element("canvas", "summary");
  canvas = element("canvas");
  stack = element("canvas", "calls");
  cursorLine = element("div", "cursor");
  selectedRange = element("div", { class: "range", hidden: true });
  sheet = element(
    "div",
    {},
    element("div", "sight", this.canvas, this.cursorLine, this.selectedRange),
  );
  scroller = element(
    "div",
    { class: "lanes", tabindex: 0, role: "application", "aria-label": "Timeline" },
    this.sheet,
  );
  readout = element("p", { class: "readout", role: "status" });
  extent = element("span", "muted extent");
  options = { waits: true, critical: true, messages: true, fit: true };
  cursor = { row: 0, time: 0 };
  note = element("p", "note");
  waitCount = element("span", { class: "muted waits", role: "status" });
  isPending = false;
  /** @type {Gesture | undefined} What has moved the span since the last frame. */
  pendingGesture;
  drawnHeight = 0;
  /** @type {Columns | undefined} */
  whole;

  /** @param {Timeline} timeline */
  constructor(timeline) {
    const rows = timeline.rows.map(unpackRow);
    const [span, shown] = [{ from: 0, to: timeline.end }, this.options];
    /** @type {Scene} */
    this.scene = {
      timeline,
      rows,
      span,
      shown,
      width: 1,
      rowHeight: 1,
      scroll: 0,
      palette: new Palette(),
      selected: null,
    };
    this.waits = rows.flatMap(({ waits }, row) =>
      waits.lengths.map((length, at) => ({ row, length, start: waits.starts[at] })),
    );
    this.waits.sort((a, b) => b.length - a.length);
    this.reduction = reductionNote(timeline, rows);

    const body = element("div", "timeline", this.summary, this.scroller, this.stack);
    const footer = element("footer", "moment", this.readout, timelineKey());
    this.element = panel("Timeline", this.controls(), this.note, body, footer);
    this.listenToKeys();
    this.listenToPointer();
    new ResizeObserver(() => this.isStale() && this.drawSoon()).observe(this.scroller);
    this.scroller.addEventListener("scroll", () => this.drawSoon());
  }

  controls() {
    const { timeline, rows } = this.scene;
    /** @type {(name: keyof TimelineView["options"], label: string) => HTMLElement} */
    const toggle = (name, label) => {
      const box = element("input", { type: "checkbox", checked: true });
      box.addEventListener("change", () => {
        this.options[name] = box.checked;
        this.draw();
      });
      return element("label", "field", box, label);
    };
    const hasWaits = this.waits.length > 0;
    const steps = [
      button("", () => this.nextWait(-1), "Previous"),
      this.waitCount,
      button("", () => this.nextWait(1), "Next"),
    ];
    const waits = { class: "actions", role: "group", "aria-label": "Waits, the longest first" };
    const actions = [
      button("", () => this.zoom(0.5), "Zoom in"),
      button("", () => this.zoom(2), "Zoom out"),
      button("", () => this.show(0, Infinity), "Whole run"),
    ];
    return [
      hasWaits && element("span", waits, ...steps),
      element("span", "actions", ...actions),
      hasWaits && toggle("waits", "Waits"),
      rows.some((row) => row.critical.starts.length > 0) && toggle("critical", "Critical path"),
      timeline.messages.length > 0 && toggle("messages", "Messages"),
      rows.length > 16 && toggle("fit", "Fit rows"),
      this.extent,
    ];
  }

  /** Without a moment of its own, the cursor goes to the subject's longest stretch in sight. */
  update() {
    const { scene, scroller } = this;
    const { subject, stretch, moment, wait } = selection;
    const [from, to] = stretch ?? [0, Infinity];
    this.setSpan(from * SECOND, (to - from) * SECOND);
    scene.selected = subject === WHOLE_RUN ? null : coveredPaths(selection);
    const found = moment
      ? { row: moment[0], time: Math.min(moment[1] * SECOND, scene.timeline.end) }
      : scene.selected && longestBlock(scene.rows, scene.selected, scene.span);
    const previous = this.cursor;
    this.cursor = found ?? { row: 0, time: (scene.span.from + scene.span.to) / 2 };

    const name = briefName(run.regions[subject.region]);
    const absence = scene.selected && !found && `No block in sight is mostly ${name}.`;
    this.note.textContent = [holderNote(subject), absence, this.reduction]
      .filter(Boolean)
      .join(" ");
    const count = formatCount(this.waits.length, "wait");
    const isAtWait = wait !== null && wait <= this.waits.length;
    this.waitCount.textContent = isAtWait ? `${formatNumber(wait)} of ${count}` : count;
    if (this.cursor.row !== previous.row) {
      this.layOutRows();
      const top = this.cursor.row * scene.rowHeight;
      scroller.scrollTop = clamp(
        scroller.scrollTop,
        top + scene.rowHeight - scroller.clientHeight,
        top,
      );
    }
    this.draw();
  }

  layOutRows() {
    const { scene } = this;
    const fitting = Math.max(this.scroller.clientHeight, 1) / scene.rows.length;
    const least = this.options.fit ? 0 : TIMELINE_ROW.labelled;
    scene.rowHeight = clamp(Math.floor(fitting) || fitting, least, TIMELINE_ROW.most);
    this.sheet.style.height = `${scene.rows.length * scene.rowHeight}px`;
  }

  draw() {
    const { scene, scroller, cursor } = this;
    const { rows, span, timeline } = scene;
    this.layOutRows();
    this.canvas.style.height = `${Math.min(scroller.clientHeight, rows.length * scene.rowHeight)}px`;
    this.drawnHeight = scroller.clientHeight;
    scene.scroll = Math.round(scroller.scrollTop);
    scene.width = Math.max(scroller.clientWidth - GUTTER, 1);
    scene.palette = new Palette();
    if (this.whole?.width !== scene.width) {
      const whole = new Columns({ from: 0, to: timeline.end }, scene.width, timeline.end);
      this.whole = rows.reduce((sum, row) => sum.add(row, 1 / rows.length), whole);
    }
    paintSummary(this.summary, scene, this.whole);
    const messages = paintRows(this.canvas, scene);
    paintStack(this.stack, scene, rows[cursor.row]);

    const advice = messages > MOST_LINES ? "; zoom in to see them" : "";
    const counted = messages > 0 ? `, ${formatCount(messages, "message")}${advice}` : "";
    this.extent.textContent = `${formatLength(span.to - span.from)} in sight${counted}`;
    this.cursorLine.hidden = cursor.time < span.from || cursor.time > span.to;
    Object.assign(this.cursorLine.style, {
      left: `${xOfTime(scene, cursor.time)}px`,
      top: `${cursor.row * scene.rowHeight - scene.scroll}px`,
      height: `${scene.rowHeight}px`,
    });
    this.readout.textContent = describeMoment(scene, cursor);
  }

  /** Whether the room for the rows has changed since they were drawn, as when a scroll bar comes. */
  isStale() {
    const { clientWidth, clientHeight } = this.scroller;
    return clientWidth !== this.scene.width + GUTTER || clientHeight !== this.drawnHeight;
  }

  /**
   * Wheels and pointers send several events for each frame.
   * @param {Gesture} [gesture] It has moved the span.
   */
  drawSoon(gesture) {
    this.pendingGesture ??= gesture;
    if (this.isPending) return;
    this.isPending = true;
    requestAnimationFrame(() => {
      const moved = this.pendingGesture;
      [this.isPending, this.pendingGesture] = [false, undefined];
      if (this.element.hidden) return;
      if (moved) this.keepSpan({}, moved);
      else this.draw();
    });
  }

  /**
   * Makes the span in sight, and the cursor's place, part of the selection.
   * @param {Partial<Selection>} changes
   * @param {Gesture} [gesture]
   */
  keepSpan(changes, gesture) {
    const { span, timeline } = this.scene;
    const seconds = (/** @type {number} */ time) => Math.round(time) / SECOND;
    const isWhole = span.to - span.from >= timeline.end;
    /** @type {Partial<Selection>} */
    const places = {
      stretch: isWhole ? null : [seconds(span.from), seconds(span.to)],
      moment: [this.cursor.row, seconds(this.cursor.time)],
    };
    select({ ...places, ...changes }, gesture);
  }

  /**
   * @param {number} from
   * @param {number} length
   */
  setSpan(from, length) {
    const { end } = this.scene.timeline;
    const fitting = Math.min(Math.max(length, SHORTEST_SPAN), end);
    const start = clamp(from, 0, end - fitting);
    this.scene.span = { from: start, to: start + fitting };
  }

  /**
   * @param {number} from
   * @param {number} length
   * @param {Gesture} [gesture]
   */
  show(from, length, gesture) {
    this.setSpan(from, length);
    this.keepSpan({}, gesture);
  }

  /**
   * @param {number} factor
   * @param {number} fixed The moment that stays in its place.
   */
  scale(factor, fixed) {
    const { from, to } = this.scene.span;
    const length = Math.max((to - from) * factor, SHORTEST_SPAN);
    this.setSpan(fixed - ((fixed - from) / (to - from)) * length, length);
  }

  /** @param {number} factor */
  zoom(factor) {
    const { from, to } = this.scene.span;
    this.scale(factor, this.cursorLine.hidden ? (from + to) / 2 : this.cursor.time);
    this.keepSpan({});
  }

  /** @param {number} fraction Of the span in sight. */
  pan(fraction) {
    const { from, to } = this.scene.span;
    this.show(from + fraction * (to - from), to - from, "drag");
  }

  /**
   * Brings a moment into sight, and selects its call path for the other views.
   * @param {number} row
   * @param {number} time
   * @param {Gesture} [gesture]
   * @param {number | null} [wait] The number of the wait that is there.
   */
  moveCursor(row, time, gesture, wait = null) {
    const { rows, span, timeline } = this.scene;
    [row, time] = [clamp(row, 0, rows.length - 1), clamp(time, 0, timeline.end)];
    const length = span.to - span.from;
    if (time < span.from || time > span.to) this.setSpan(time - length / 2, length);
    const subject = pathSubject(rows[row].paths[blockAt(rows[row], time)] ?? 0);
    const second = Math.floor(time) / SECOND;
    this.keepSpan({ subject, withCallees: false, moment: [row, second], wait }, gesture);
  }

  /**
   * The start and end of the block that is so many after the cursor's.
   * @param {number} offset
   */
  blockBeside(offset) {
    const row = this.scene.rows[this.cursor.row];
    const block = clamp(blockAt(row, this.cursor.time) + offset, 0, row.paths.length - 1);
    return [row.edges[block], row.edges[block + 1] ?? this.scene.timeline.end];
  }

  /** @param {number} offset */
  stepAlong(offset) {
    const [start, end] = this.blockBeside(offset);
    this.moveCursor(this.cursor.row, (start + end) / 2, "keys");
  }

  zoomToBlock() {
    const [start, end] = this.blockBeside(0);
    this.show(start - (end - start) / 4, 1.5 * (end - start));
  }

  /**
   * Goes round the waits, of which the longest is the first.
   * @param {1 | -1} direction
   */
  nextWait(direction) {
    const count = this.waits.length;
    if (count === 0) return;
    const index = (selection.wait ?? Number(direction < 0)) - 1 + direction;
    const { row, start, length } = this.waits[(index + count) % count];
    this.setSpan(start - length, 3 * length);
    this.moveCursor(row, start + length / 2, "keys", ((index + count) % count) + 1);
  }

  listenToKeys() {
    /** @param {number} rows */
    const stepDown = (rows) => () =>
      this.moveCursor(this.cursor.row + rows, this.cursor.time, "keys");
    const [zoomIn, zoomOut] = [() => this.zoom(0.5), () => this.zoom(2)];
    onKeys(this.scroller, {
      ArrowLeft: () => this.stepAlong(-1),
      ArrowRight: () => this.stepAlong(1),
      Home: () => this.stepAlong(-Infinity),
      End: () => this.stepAlong(Infinity),
      ArrowUp: stepDown(-1),
      ArrowDown: stepDown(1),
      PageUp: stepDown(-16),
      PageDown: stepDown(16),
      ...{ "+": zoomIn, "=": zoomIn, w: zoomIn, "-": zoomOut, s: zoomOut },
      a: () => this.pan(-0.25),
      d: () => this.pan(0.25),
      n: () => this.nextWait(1),
      N: () => this.nextWait(-1),
      Enter: () => this.zoomToBlock(),
      Escape: () => this.show(0, Infinity),
    });
  }

  /** @param {MouseEvent} event */
  pointAt({ clientX, clientY }) {
    const { span, width, rowHeight, scroll, rows } = this.scene;
    const corner = this.canvas.getBoundingClientRect();
    const [x, y] = [clientX - corner.left, clientY - corner.top + scroll];
    const fraction = clamp((x - GUTTER) / width, 0, 1);
    const row = clamp(Math.floor(y / rowHeight), 0, rows.length - 1);
    return { x, y, row, fraction, time: span.from + fraction * (span.to - span.from) };
  }

  listenToPointer() {
    const { canvas, summary, scene, selectedRange } = this;
    /** @type {ReturnType<TimelineView["pointAt"]> | undefined} */
    let pressed;
    canvas.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      pressed = this.pointAt(event);
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      const point = this.pointAt(event);
      const message = messageAt(scene, point);
      this.readout.textContent = message
        ? describeMessage(scene, message)
        : describeMoment(scene, point);
      if (!pressed) return;
      const width = Math.abs(point.fraction - pressed.fraction) * scene.width;
      const left = xOfTime(scene, Math.min(point.time, pressed.time));
      Object.assign(selectedRange.style, { left: `${left}px`, width: `${width}px` });
      selectedRange.hidden = width < SHORTEST_DRAG;
    });
    canvas.addEventListener("pointerup", (event) => {
      const { row, time } = this.pointAt(event);
      if (pressed && selectedRange.hidden) this.moveCursor(row, time);
      else if (pressed) this.show(Math.min(time, pressed.time), Math.abs(time - pressed.time));
    });
    canvas.addEventListener("lostpointercapture", () => {
      pressed = undefined;
      selectedRange.hidden = true;
    });
    canvas.addEventListener(
      "pointerleave",
      () => (this.readout.textContent = describeMoment(scene, this.cursor)),
    );
    canvas.addEventListener("dblclick", () => this.zoomToBlock());
    canvas.addEventListener("wheel", (event) => this.turnWheel(event), { passive: false });
    for (const type of /** @type {const} */ (["pointerdown", "pointermove"])) {
      summary.addEventListener(type, (event) => {
        if (event.buttons !== 1) return;
        const length = scene.span.to - scene.span.from;
        this.setSpan(this.pointAt(event).fraction * scene.timeline.end - length / 2, length);
        this.drawSoon("drag");
      });
    }
  }

  /**
   * Where there are rows to scroll through, the wheel zooms only with the control key.
   * @param {WheelEvent} event
   */
  turnWheel(event) {
    const { span, width } = this.scene;
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
    const [across, down] = event.shiftKey
      ? [event.deltaX + event.deltaY, 0]
      : [event.deltaX, event.deltaY];
    const length = span.to - span.from;
    if (Math.abs(across) > Math.abs(down))
      this.setSpan(span.from + (unit * across * length) / width, length);
    else if (event.ctrlKey || this.sheet.clientHeight <= this.scroller.clientHeight) {
      this.scale(2 ** ((unit * down) / 200), this.pointAt(event).time);
    } else return;
    event.preventDefault();
    this.drawSoon("wheel");
  }
}

function timelineKey() {
  const titles = { mpi: "MPI", omp: "OpenMP", other: "Other libraries" };
  const used = Object.entries(titles).filter(([kind]) => run.regions.some((r) => r.class === kind));
  return element(
    "span",
    "legend",
    keyEntry("work", "Computing, by function"),
    ...used.map(([kind, title]) => keyEntry(`${kind}-band`, title)),
    keyEntry("waiting", "Waiting for another thread"),
    keyEntry("critical", "Critical path"),
    keyEntry("underline", "Selected"),
    element("span", "hint", "Drag or scroll to zoom"),
  );
}

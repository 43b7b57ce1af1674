// What the timeline says: of a moment in a row, and of what it leaves out.

import { run } from "./data.js";
import { clamp } from "./dom.js";
import { formatNumber, formatValue } from "./format.js";
import { briefPlace } from "./names.js";
import { FORK_OR_JOIN, activityShare, blockAt, markAt } from "./timeline-data.js";
import { pathRegions } from "./values.js";

/** @import { Region, Timeline } from "./data.js" */
/** @import { Row, Span } from "./timeline-data.js" */

const MOMENT_UNITS = ["ns", "µs", "ms", "s"];
const MIXED_TITLES = ["computing", "MPI", "OpenMP", "other libraries"];

/**
 * A moment, with enough digits to tell it from one that is `step` later.
 * @param {number} time
 * @param {number} step
 * @param {number} latest It chooses the unit.
 */
export function formatMoment(time, step, latest) {
  const unit = clamp(Math.floor(Math.log10(latest) / 3), 0, MOMENT_UNITS.length - 1);
  const digits = clamp(3 * unit - Math.floor(Math.log10(step)), 0, 3 * unit);
  return `${(time / 1000 ** unit).toFixed(digits)} ${MOMENT_UNITS[unit]}`;
}

/** @param {number} nanoseconds */
export function formatLength(nanoseconds) {
  return formatValue(nanoseconds * 1e-9, "sec");
}

/**
 * A construct is told from its like by its function. OpenMP's waiting has a colour, and needs no prefix.
 * @param {Region} region
 */
export function stretchName({ shortName, owner, class: kind }) {
  if (kind === "omp") return shortName.replace(/^omp (implicit )?/, "");
  return kind === "construct" && owner ? `${owner}: ${shortName}` : shortName;
}

/**
 * @param {Row} row
 * @param {number} block
 */
function describeBlock(row, block) {
  if (block >= row.paths.length) return "no more events";
  const region = run.regions[pathRegions[row.paths[block]]];
  const name =
    row.paths[block] > 0
      ? `${stretchName(region)} ${briefPlace(region)}`.trim()
      : "idle or not measured";
  const length = formatLength(row.edges[block + 1] - row.edges[block]);
  if (row.mixes[block] === 0) return `${name}, ${length}`;
  if (row.mixes[block] === FORK_OR_JOIN) return `fork or join of a team, ${length}`;
  const shares = MIXED_TITLES.flatMap((title, activity) => {
    const percent = Math.round(100 * activityShare(row, block, activity));
    return percent > 0 ? [`${percent}% ${title}`] : [];
  });
  return `${length} of short visits (${shares.join(", ")}), most of all ${name}`;
}

/** @param {Row} row */
function rowName(row) {
  return `${row.process}, ${row.name}`;
}

/**
 * @param {{rows: Row[], span: Span}} scene
 * @param {Timeline["messages"][number]} message
 */
export function describeMessage({ rows, span }, [from, sent, to, received, bytes]) {
  const moment = formatMoment(sent, (span.to - span.from) / 1000, span.to);
  const ends = `from ${rowName(rows[from])} to ${rowName(rows[to])}`;
  const times = `sent at ${moment}, received ${formatLength(received - sent)} later`;
  return `${bytes > 0 ? `Message of ${formatValue(bytes, "bytes")}` : "Empty message"} ${ends}: ${times}`;
}

/**
 * @param {{timeline: Timeline, rows: Row[], span: Span}} scene
 * @param {{row: number, time: number}} point
 */
export function describeMoment({ timeline, rows, span }, point) {
  const [row, time] = [rows[point.row], point.time];
  const moment = formatMoment(time, (span.to - span.from) / 1000, span.to);
  const parts = [`${rowName(row)} at ${moment}: ${describeBlock(row, blockAt(row, time))}`];
  const wait = markAt(row.waits, time);
  if (wait >= 0) {
    const { states, lengths, causes } = row.waits;
    const cause = causes[wait] === null ? "" : ` for ${rowName(rows[causes[wait]])}`;
    parts.push(`${timeline.states[states[wait]]}: waits ${formatLength(lengths[wait])}${cause}`);
  }
  if (markAt(row.critical, time) >= 0) parts.push("On the critical path");
  return parts.join(" · ");
}

/**
 * @param {Timeline} timeline
 * @param {Row[]} rows
 */
export function reductionNote({ processStep, omittedMessages }, rows) {
  const isMixed = rows.some(({ mixes }) => mixes.some((mix) => mix > 0));
  const notes = [
    processStep > 1 && `one process in ${processStep} is shown`,
    isMixed && "short visits are joined into blocks (~) that show each activity's share",
    omittedMessages > 0 && `the ${formatNumber(omittedMessages)} messages are left out`,
  ].filter(Boolean);
  const rest = "An export for Perfetto has every event.";
  return notes.length > 0 ? `To keep the page small, ${notes.join(", and ")}. ${rest}` : "";
}

// The text that the page holds of each file, and the lines in it that stand for a subject.

import { run } from "./data.js";
import { element } from "./dom.js";
import { formatCount } from "./format.js";
import { briefName } from "./names.js";
import { rankedPaths } from "./subject.js";
import { pathParents, pathRegions } from "./values.js";

/** @import { Metric, Region, Spot } from "./data.js" */
/** @import { Subject } from "./subject.js" */

/**
 * @typedef {object} Passage
 * @property {number} file
 * @property {number} first
 * @property {number} last
 * @property {number[]} marked The lines that matter most. The view opens at the first of them.
 * @property {string} remark Why these lines are shown, unless that is plain.
 */

const FORTRAN_FILE = /\.(f\w*)$/i;
const FIXED_FORM_FILE = /\.(f|for|ftn|f77)$/i;

/** Each has three groups: a directive, a comment and a string. They see one line at a time. */
const SYNTAX = {
  c: /(^\s*#.*)|(\/\/.*|\/\*.*?(?:\*\/|$)|^\s*\*(?:\s.*|\/|$))|("(?:[^"\\]|\\.)*")/g,
  freeForm: /(^\s*(?:#|!\$).*)|(!.*)|("[^"]*"|'[^']*')/g,
  fixedForm: /(^(?:\s*#|\s*!\$|[cC*]\$).*)|(^[cC*].*|!.*)|("[^"]*"|'[^']*')/g,
};
const TOKEN_CLASSES = ["directive", "comment", "string"];

/** @param {number} file */
export function sourceOf(file) {
  const name = run.files[file];
  return run.sources && Object.hasOwn(run.sources, name) ? run.sources[name] : undefined;
}

/** @param {{file: number, line: number}} place */
export function hasSource({ file, line }) {
  return sourceOf(file)?.lines[line] !== undefined;
}

/** @param {number} file */
function syntaxOf(file) {
  const fortran = FIXED_FORM_FILE.test(run.files[file]) ? SYNTAX.fixedForm : SYNTAX.freeForm;
  return FORTRAN_FILE.test(run.files[file]) ? fortran : SYNTAX.c;
}

/**
 * @param {string} text
 * @param {number} file
 */
export function colouredCode(text, file) {
  const pieces = [];
  let done = 0;
  for (const match of text.matchAll(syntaxOf(file))) {
    const kind = TOKEN_CLASSES[match.slice(1).findIndex(Boolean)];
    pieces.push(text.slice(done, match.index), element("span", kind, match[0]));
    done = match.index + match[0].length;
  }
  return element("code", {}, ...pieces, text.slice(done));
}

/**
 * A region's lines. Where its end is unknown, it is marked up to its last sampled line.
 * @param {number} index
 * @returns {Passage}
 */
function regionPassage(index) {
  const { file, line: first, endLine } = run.regions[index];
  /** @param {Spot} spot */
  const isInside = (spot) =>
    spot.file === file && spot.line >= first && (spot.region === index || spot.line <= endLine);
  const hot = run.spots.filter((spot) => spot.kind === "line" && isInside(spot));
  const last = hot.reduce((most, spot) => Math.max(most, spot.line), Math.max(first, endLine));
  const marked = hot.slice(0, 1).map((spot) => spot.line);
  return { file: first > 0 || hot.length > 0 ? file : 0, first, last, marked, remark: "" };
}

/**
 * The lines of a caller that call a region: those that were measured, or else those that name it.
 * @param {number} call A call path.
 * @param {Region} caller
 */
function callingLines(call, { file, line: first, endLine }) {
  const [knownFile, knownLine = 0] = run.paths.callingLines[call] ?? [];
  if (knownFile === file) return [knownLine];
  const callee = pathRegions[call];
  const later = run.regions.filter((r) => r.file === file && r.line > first && r.class === "comp");
  const last = endLine >= first ? endLine : later.reduce((a, r) => Math.min(a, r.line), Infinity);
  const isInside = (/** @type {number} */ line) => line >= first && line <= last;
  const sites = run.spots.filter(
    (spot) => spot.kind === "call" && spot.region === callee && spot.file === file,
  );
  const measured = sites.map((spot) => spot.line).filter(isInside);
  if (measured.length > 0) return measured;

  const name = run.regions[callee].shortName.toLowerCase();
  /** @param {string} text */
  const namesIt = (text) =>
    text.replace(syntaxOf(file), " ").toLowerCase().split(/\W+/).includes(name);
  const lines = Object.entries(sourceOf(file)?.lines ?? {});
  return lines.flatMap(([key, text]) => (isInside(+key) && namesIt(text) ? [+key] : []));
}

/**
 * Where the source shows a subject. A library's function has none, so its caller stands in.
 * @param {Subject} subject
 * @param {Metric} metric
 * @returns {Passage}
 */
export function passageOf(subject, metric) {
  if (subject.spot) {
    const { file, line, endLine } = subject.spot;
    return { file, first: line, last: Math.max(line, endLine), marked: [line], remark: "" };
  }
  const own = regionPassage(subject.region);
  if (own.file > 0) return own;
  let [call = 0] = rankedPaths(subject, metric);
  const callerOf = (/** @type {number} */ path) => pathRegions[pathParents[path]];
  while (call > 0 && run.regions[callerOf(call)].line === 0) call = pathParents[call];
  if (call === 0) return own;

  const caller = run.regions[callerOf(call)];
  const marked = callingLines(call, caller);
  const [name, callee] = [subject.region, pathRegions[call]].map((r) => briefName(run.regions[r]));
  const calls = name === callee ? "its calls in" : `the calls of ${callee} in`;
  const shown = marked.length > 0 ? calls : "its caller";
  const among = `, on the heaviest of ${formatCount(subject.paths.length, "call path")}`;
  const remark = `${name} has no source, so this shows ${shown} ${caller.owner || briefName(caller)}`;
  return {
    ...regionPassage(callerOf(call)),
    marked,
    remark: `${remark}${subject.paths.length > 1 ? among : ""}.`,
  };
}

// The source of the hot regions, with their values beside their first lines.

import { run } from "./data.js";
import { element, fill, panel } from "./dom.js";
import { formatPercent } from "./format.js";
import { List, plainHeader } from "./list.js";
import { briefName, markedOwnValue, markedValue, regionLabel } from "./names.js";
import { selectRegion, selection } from "./store.js";
import { heaviestFirst, pathParents, pathRegions, regionValues, shareOf } from "./values.js";

/** @import { Region } from "./data.js" */
/** @import { View } from "./store.js" */

const FORTRAN_FILE = /\.(f\w*)$/i;
const FIXED_FORM_FILE = /\.(f|for|ftn|f77)$/i;

/** Each has three groups: a directive, a comment and a string. They see one line at a time. */
const SYNTAX = {
  c: /(^\s*#.*)|(\/\/.*|\/\*.*?(?:\*\/|$)|^\s*\*(?:\s.*|\/|$))|("(?:[^"\\]|\\.)*")/g,
  freeForm: /(^\s*(?:#|!\$).*)|(!.*)|("[^"]*"|'[^']*')/g,
  fixedForm: /(^(?:\s*#|\s*!\$|[cC*]\$).*)|(^[cC*].*|!.*)|("[^"]*"|'[^']*')/g,
};
const TOKEN_CLASSES = ["directive", "comment", "string"];

/** @param {Region} region */
function sourceOf(region) {
  const file = run.files[region.file];
  return Object.hasOwn(run.sources, file) ? run.sources[file] : undefined;
}

/** @param {Region} region */
function hasSource(region) {
  return sourceOf(region)?.lines[region.line] !== undefined;
}

/** @returns {View} */
export function createSource() {
  const regions = [...run.regions.keys()].filter((index) => hasSource(run.regions[index]));
  const list = new List({
    id: "sources",
    label: "Regions with source",
    role: "listbox",
    header: plainHeader(["Region", "Own"]),
    renderRows: (first, end) => regions.slice(first, end).map(sourceRow),
    onSelect: (index) => selectRegion(regions[index]),
  });
  const fileName = element("span", "muted file");
  const note = element("p", "note");
  const code = element("div", { class: "code", tabindex: 0, role: "group", "aria-label": "Code" });

  function update() {
    heaviestFirst(regions, regionValues(selection.metric).own);
    // A library call has no source, but its caller has.
    let { path } = selection;
    while (path > 0 && run.regions[pathRegions[path]].line === 0) path = pathParents[path];
    const index = pathRegions[path] || (regions[0] ?? 0);
    const region = run.regions[index];
    list.show(regions.length, regions.indexOf(index));
    fileName.textContent = run.files[region.file];
    note.textContent = sourceNote(region);
    fill(code, hasSource(region) ? codeLines(region) : []);
    const first = code.querySelector(".within");
    if (first instanceof HTMLElement) code.scrollTop = first.offsetTop - 4 * first.offsetHeight;
  }
  const panels = [panel("Hot regions", [], list.element), panel("Source", [fileName], note, code)];
  return { element: element("div", "beside source", ...panels), update };
}

/** @param {number} index */
function sourceRow(index) {
  const region = run.regions[index];
  const own = markedOwnValue(regionValues(selection.metric).own[index], selection.metric, region);
  const figure = element("span", "figure", own);
  return element("div", { class: "row", role: "option" }, regionLabel(region), figure);
}

/** @param {Region} region */
function sourceNote(region) {
  const note = sourceOf(region)?.note ?? "";
  if (note || hasSource(region)) return note;
  if (run.regions.some(hasSource)) {
    return `The page holds only the source of the hottest regions, and not ${briefName(region)}.`;
  }
  const [first] = Object.entries(run.sources);
  return `The page holds no source. ${first ? `${first[0]}: ${first[1]?.note}` : ""}`;
}

/** @param {Region} selected */
function codeLines(selected) {
  const file = run.files[selected.file];
  const fortran = FIXED_FORM_FILE.test(file) ? SYNTAX.fixedForm : SYNTAX.freeForm;
  const syntax = FORTRAN_FILE.test(file) ? fortran : SYNTAX.c;
  const badges = badgesByLine(selected.file);
  const lastLine = Math.max(selected.line, selected.endLine);
  let previous = 0;
  return Object.entries(sourceOf(selected)?.lines ?? {}).map(([key, text]) => {
    const number = Number(key);
    const sampled = sourceOf(selected)?.sampled[number];
    const line = element(
      "div",
      "line",
      element("span", "number", key),
      element("code", {}, ...tokens(text, syntax)),
      ...(badges.get(number) ?? []),
      ...(sampled ? [element("span", `badge ${selected.class}`, `this line ${sampled}`)] : []),
    );
    line.classList.toggle("within", number >= selected.line && number <= lastLine);
    line.classList.toggle("after-gap", previous > 0 && number > previous + 1);
    previous = number;
    return line;
  });
}

/**
 * The values, with callees, of the regions that start on each line of a file.
 * @param {number} file
 */
function badgesByLine(file) {
  const { metric } = selection;
  const { total } = regionValues(metric);
  /** @type {Map<number, HTMLElement[]>} */
  const badges = new Map();
  for (const index of heaviestFirst([...run.regions.keys()], total)) {
    const region = run.regions[index];
    if (region.file !== file || !total[index]) continue;
    const share = formatPercent(shareOf(total[index], metric));
    const text = `${region.shortName} ${markedValue(total[index], metric, region)}`;
    const badge = element("span", `badge ${region.class}`, share ? `${text} · ${share}` : text);
    badges.set(region.line, [...(badges.get(region.line) ?? []), badge]);
  }
  return badges;
}

/**
 * @param {string} text
 * @param {RegExp} syntax
 */
function tokens(text, syntax) {
  const pieces = [];
  let done = 0;
  for (const match of text.matchAll(syntax)) {
    const kind = TOKEN_CLASSES[match.slice(1).findIndex(Boolean)];
    pieces.push(text.slice(done, match.index), element("span", kind, match[0]));
    done = match.index + match[0].length;
  }
  return [...pieces, text.slice(done)];
}

// The source around the selection, with the values of regions, loops and lines beside it.

import { run } from "./data.js";
import { button, dropDown, element, fill, panel } from "./dom.js";
import { formatPercent } from "./format.js";
import { List, gridRow, sortingHeader } from "./list.js";
import { KIND_TITLES, briefName, markedFigures, regionLabel, spotPlace } from "./names.js";
import { colouredCode, hasSource, passageOf, sourceOf } from "./source-text.js";
import { select, selection } from "./store.js";
import { WHOLE_RUN, regionSubject, spotMetric, spotSubject, subjectFigures } from "./subject.js";
import { sortByColumn } from "./table.js";
import { MEASURED_TIME, shareOf } from "./values.js";

/** @import { Passage } from "./source-text.js" */
/** @import { Gesture, View } from "./store.js" */
/** @import { Subject } from "./subject.js" */

/** The part of the view's height that lies above the line at which it opens. */
const ROOM_ABOVE = 0.25;

/**
 * A spot is selected together with the metric that it was measured in.
 * @param {Subject} subject
 * @param {boolean} withCallees
 * @param {Gesture} [gesture]
 */
function selectPlace(subject, withCallees, gesture) {
  const metric = subject.spot ? (spotMetric(subject.spot) ?? MEASURED_TIME) : selection.metric;
  select(
    { subject, metric, withCallees: withCallees || Boolean(subject.spot), line: null },
    gesture,
  );
}

/** @param {Subject} subject */
function figuresOfPlace(subject) {
  const metric = (subject.spot && spotMetric(subject.spot)) ?? selection.metric;
  const figures = subjectFigures(subject, metric);
  const [own, total] = markedFigures(figures, metric);
  return { metric, figures, own, total };
}

/** @returns {View} */
export function createSource() {
  const regions = [...run.regions.keys()].filter((index) => hasSource(run.regions[index]));
  const places = [...regions.map(regionSubject), ...[...run.spots.keys()].map(spotSubject)];
  const hot = hotList(places);
  const fileName = element("span", "muted file");
  const note = element("p", "note");
  const code = element("div", { class: "code", tabindex: 0, role: "group", "aria-label": "Code" });
  const text = panel("Source", [fileName], note, code);

  function update() {
    const hottest = hot.update();
    const subject = selection.subject === WHOLE_RUN ? (hottest ?? WHOLE_RUN) : selection.subject;
    let passage = passageOf(subject, selection.metric);
    if (selection.line) {
      const [file, line] = selection.line;
      const isInside = file === passage.file && line >= passage.first && line <= passage.last;
      const around = isInside ? passage : { file, first: line, last: line };
      passage = { ...around, marked: [line], remark: "" };
    }
    const opening = passage.marked[0] ?? passage.first;
    const isHeld = hasSource({ file: passage.file, line: opening });
    fileName.textContent = run.files[passage.file];
    const caution = isHeld ? sourceOf(passage.file)?.note : absenceOfSource(passage, subject);
    note.textContent = [isHeld && passage.remark, caution].filter(Boolean).join(" ");
    fill(code, isHeld ? codeLines(passage, places) : []);
    const line = code.querySelector(`[data-line="${opening}"]`);
    if (line instanceof HTMLElement)
      code.scrollTop = line.offsetTop - ROOM_ABOVE * code.clientHeight;
  }
  return {
    element: places.length > 0 ? element("div", "beside source", hot.element, text) : text,
    update,
  };
}

/**
 * The places of the selected kind. Its update returns the first of them.
 * @param {Subject[]} places
 */
function hotList(places) {
  const kinds = [...new Set(places.map((place) => place.kind))];
  let order = 2;
  /** @type {Subject[]} */
  let shown = [];
  const header = sortingHeader(["Name", "Own"], (chosen) => {
    order = chosen;
    update();
  });
  const list = new List({
    id: "sources",
    label: "Places in the source",
    role: "grid",
    header: header.element,
    renderRows: (first, end) => shown.slice(first, end).map(placeRow),
    onSelect: (index, gesture) => selectPlace(shown[index], false, gesture),
  });
  const titles = kinds.map((kind) => `${KIND_TITLES[kind]}s`);
  const choice = dropDown("List", titles, (index) => selectPlace(sorted(kinds[index])[0], false));

  /** @param {Subject["kind"]} kind */
  function sorted(kind) {
    /** @param {Subject} place */
    const nameOf = ({ spot, region }) => (spot ? spotPlace(spot) : briefName(run.regions[region]));
    const all = places.filter((place) => place.kind === kind);
    const inMetric = all.filter(({ spot }) => !spot || spotMetric(spot) === selection.metric);
    return sortByColumn(inMetric.length > 0 ? inMetric : all, order, (place, column) =>
      column === 0 ? nameOf(place) : figuresOfPlace(place).figures.own,
    );
  }

  function update() {
    const { subject, metric } = selection;
    const chosen = subject.spot ? subject : regionSubject(subject.region);
    const kind = subject.spot?.kind ?? kinds[0];
    shown = sorted(kind);
    choice.select.selectedIndex = kinds.indexOf(kind);
    header.buttons.show(order);
    const cursor = shown.indexOf(chosen);
    list.show({ count: shown.length, cursor, chosen, order: [kind, order, metric.name].join() });
    return shown.at(0);
  }
  return { element: panel("Hottest", [kinds.length > 1 && choice.element], list.element), update };
}

/** @param {Subject} place */
function placeRow(place) {
  const region = run.regions[place.region];
  const label = place.spot
    ? element(
        "span",
        { class: "label", title: region.name },
        element("span", "name", spotPlace(place.spot)),
        element("span", "place", region.shortName),
      )
    : regionLabel(region);
  return gridRow(label, element("span", "figure", figuresOfPlace(place).own));
}

/**
 * @param {Passage} passage
 * @param {Subject} subject
 */
function absenceOfSource({ file }, subject) {
  if (!run.sources) return "This page was made with --no-source, so it holds no source text.";
  const source = sourceOf(file);
  if (source?.note && Object.keys(source.lines).length === 0) return source.note;
  const name = briefName(run.regions[subject.region]);
  if (file > 0) return `The page holds only the source of the hottest regions, and not ${name}.`;
  if (subject !== WHOLE_RUN) return `The measurement does not say where ${name} is in the source.`;
  const [first] = Object.entries(run.sources);
  return `The page holds no source. ${first ? `${first[0]}: ${first[1]?.note}` : "The measurement names no lines."}`;
}

/**
 * @param {Passage} passage
 * @param {Subject[]} places
 */
function codeLines({ file, first, last, marked }, places) {
  const badges = badgesByLine(file, places);
  let previous = 0;
  return Object.entries(sourceOf(file)?.lines ?? {}).map(([key, text]) => {
    const number = Number(key);
    const line = element(
      "div",
      { class: "line", "data-line": key },
      element("span", "number", key),
      colouredCode(text, file),
      element("span", "badges", ...(badges.get(number) ?? [])),
    );
    line.classList.toggle("within", number >= first && number <= last);
    line.classList.toggle("marked", marked.includes(number));
    line.classList.toggle("after-gap", previous > 0 && number > previous + 1);
    previous = number;
    return line;
  });
}

/**
 * The values, with callees, of what starts on each line of a file. Each selects its subject.
 * @param {number} file
 * @param {Subject[]} places
 */
function badgesByLine(file, places) {
  /** @type {Map<number, HTMLElement[]>} */
  const badges = new Map();
  for (const place of places) {
    const region = run.regions[place.region];
    const start = place.spot ?? region;
    if (start.file !== file) continue;
    const { metric, figures, total } = figuresOfPlace(place);
    if (!figures.total) continue;
    const name = ["region", "call"].includes(place.kind) ? region.shortName : `this ${place.kind}`;
    const parts = [
      `${name} ${total}`,
      formatPercent(shareOf(figures.total, metric)),
      metric !== selection.metric && metric.title,
      place.spot?.aside,
    ];
    const text = parts.filter(Boolean).join(" · ");
    const badge = button(`badge ${region.class}`, () => selectPlace(place, true), text);
    badge.tabIndex = -1;
    badges.set(start.line, [...(badges.get(start.line) ?? []), badge]);
  }
  return badges;
}

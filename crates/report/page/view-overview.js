// The first screen: findings, where the time went, efficiencies, and what the run was.

import { run } from "./data.js";
import { element, fill, keyEntry, meter, panel, table } from "./dom.js";
import { formatNumber, formatPercent, formatValue } from "./format.js";
import { briefPlace, markedFigures, regionLabel } from "./names.js";
import { endsOf } from "./over-time.js";
import { paragraph, sectionPanel } from "./section.js";
import { hasSource, passageOf } from "./source-text.js";
import { ACTIVITIES, splitBar } from "./split.js";
import { isAddressDamaged, linkTo, selection } from "./store.js";
import { pathSubject, regionSubject, spotSubject, subjectFigures } from "./subject.js";
import {
  MEASURED_TIME,
  TIME,
  VISITS,
  heaviestFirst,
  metricNamed,
  regionValues,
  shareOf,
} from "./values.js";

/** @import { Selection } from "./address.js" */
/** @import { Efficiency, Finding, Section, Time } from "./data.js" */
/** @import { Child } from "./dom.js" */
/** @import { Span } from "./narrowing.js" */
/** @import { View } from "./store.js" */

/** The POP centre of excellence advises looking into anything lower. */
const GOOD_EFFICIENCY = 0.8;
const HOT_REGIONS = 8;
const NETWORK_FACTORS = ["\u2003= serialisation", "\u2003× transfer"];

/** @returns {View} */
export function createOverview() {
  const damage = element(
    "p",
    "note",
    "The address names nothing in this page, so here is the overview.",
  );
  const attributes = { class: "overview", tabindex: 0, role: "group", "aria-label": "Sections" };
  const page = element("div", attributes);
  let shown = "";

  function update() {
    damage.hidden = !isAddressDamaged;
    const span = selection.intervals;
    if (String(span) === shown) return;
    shown = String(span);
    const incomplete = sentences("This run is incomplete", "alert", run.overview.incomplete);
    fill(page, [damage, incomplete, ...(span ? panelsOfStretch(span) : panelsOfRun())]);
  }
  return { element: page, update };
}

function panelsOfRun() {
  const { standings, alarms, time, work, resources, notes } = run.overview;
  const remarks = notes.map(({ lead, text }) => lead + text);
  const verdict = work.find(({ title }) => title === "Findings");
  return [
    sentences(standings[0], "", standings[1]),
    ...alarms.map((section) => sectionPanel(section)),
    tiles(run.overview.wallTime),
    findingsPanel(verdict),
    ...(time ? timePanels(time) : []),
    ...[...work, ...resources]
      .filter((section) => section !== verdict)
      .map((section) => sectionPanel(section)),
    sentences("About these figures", "", remarks),
    factsPanel(),
  ];
}

/** @param {Span} span */
function panelsOfStretch(span) {
  const [from, to] = endsOf(span);
  const command = element("code", {}, `rsinst report --from ${from} --to ${to}`);
  const about = element(
    "p",
    "text plain",
    "These figures are estimates, and leave out loops, files, the heap and locks. ",
    "For the findings and efficiencies of this stretch, run ",
    command,
    " on the experiment.",
  );
  return [
    tiles(to - from),
    element("div", "pair", timeSplitPanel([]), hottestOfStretch()),
    panel("About this stretch", [], about),
    factsPanel(),
  ];
}

function hottestOfStretch() {
  const { own } = regionValues(MEASURED_TIME);
  const { intervals } = selection;
  const regions = [...run.regions.keys()].filter((region) => region > 0 && own[region] > 0);
  const rows = heaviestFirst(regions, own)
    .slice(0, HOT_REGIONS)
    .map((region) => {
      const subject = regionSubject(region);
      const target = { view: "regions", subject, withCallees: false, intervals };
      return [
        linkTo(target, "link", regionLabel(run.regions[region])),
        markedFigures(subjectFigures(subject, MEASURED_TIME), MEASURED_TIME)[0],
        formatPercent(shareOf(own[region], MEASURED_TIME)),
      ];
    });
  const all = linkTo({ view: "regions", intervals }, "action", "All regions");
  return panel("Hottest regions", [all], table(["Region", "Own", "Share"], rows));
}

/**
 * @param {string} title
 * @param {string} className
 * @param {string[]} lines
 */
function sentences(title, className, lines) {
  const items = lines.map((line) => element("li", {}, line));
  return lines.length > 0 && panel(title, [], element("ul", `sentences ${className}`, ...items));
}

/** @param {number} wallTime */
function tiles(wallTime) {
  const { size, overhead } = run.overview;
  const figures = [
    ["Wall time", wallTime > 0 && formatValue(wallTime, "sec")],
    ["Size", size.replace(" x ", " × ")],
    ["Thread time", formatValue(TIME.total ?? 0, "sec")],
    ["Visits", Boolean(VISITS.total) && formatNumber(VISITS.total ?? 0)],
    ["Estimated probe cost", formatPercent(overhead)],
  ].filter(([, figure]) => figure);
  const tile = (/** @type {(string | false)[]} */ [title, figure]) =>
    element("div", {}, element("dt", {}, title), element("dd", {}, figure));
  return element("dl", "tiles", ...figures.map(tile));
}

/** @param {Section} [verdict] Where the time is, in a run with samples and without findings. */
function findingsPanel(verdict) {
  const { findings, firstNotes, time } = run.overview;
  const none =
    verdict?.blocks.find((block) => "text" in block)?.text ??
    "Nothing stands out: no imbalance, waiting or fine-grained work costs much time.";
  return panel(
    "Findings",
    [findings.length > 1 && element("span", "muted", "by the time that could be won")],
    findings.length > 0
      ? element("ol", "findings", ...findings.map(findingItem))
      : time !== null && element("p", "message", none),
    ...firstNotes.map(paragraph),
  );
}

/** @param {Finding} finding */
function findingItem({ text, advice, path, metric, file, line }) {
  const shown = { subject: pathSubject(path), metric: metricNamed(metric) ?? TIME };
  const passage = passageOf(shown.subject, shown.metric);
  // Where the finding names only a region's start, its hot line or its call says more.
  const isStart = line === 0 || (file === passage.file && line === passage.first);
  const place = isStart ? { file: passage.file, line: passage.marked[0] ?? line } : { file, line };
  // A call path may hold several call sites or loops, and the finding names one.
  const named = run.spots.findIndex(
    (spot) =>
      spot.file === file &&
      spot.line === line &&
      (spot.kind === "loop" || (spot.kind === "call" && spot.region === shown.subject.region)),
  );
  /** @type {Partial<Selection>} */
  const source = { ...shown, view: "source", line: isStart ? null : [file, line] };
  if (!isStart && named >= 0) {
    const own = metricNamed(run.spots[named].metric) ?? TIME;
    Object.assign(source, { subject: spotSubject(named), metric: own, withCallees: true });
  }
  const links = [
    hasSource(place) && linkTo(source, "action first", `Source: ${briefPlace(place)}`),
    linkTo({ ...shown, view: "trees" }, "action", "Call path"),
    linkTo({ ...shown, view: "threads" }, "action", "Threads"),
  ];
  const words = [element("p", {}, text), advice && element("div", "advice", advice)];
  return element("li", {}, element("div", {}, ...words, element("div", "actions", ...links)));
}

/** @param {Time} time */
function timePanels(time) {
  return [
    element("div", "pair", timeSplitPanel(time.remarks), efficiencyPanel(time)),
    sectionPanel(time.hottest, linkTo({ view: "regions" }, "action", "All regions")),
  ];
}

/** @param {string[]} remarks */
function timeSplitPanel(remarks) {
  const { intervals } = selection;
  const rows = ACTIVITIES.map(({ metric, colour }) => [
    linkTo({ view: "trees", metric, intervals }, "link", keyEntry(colour, metric.title)),
    formatValue(metric.total ?? 0, "sec"),
    formatPercent(shareOf(metric.total ?? 0, TIME)),
  ]);
  const times = ACTIVITIES.map(({ metric }) => metric.total ?? 0);
  const bar = splitBar(times, TIME.total ?? 0);
  const said = remarks.map((text) => paragraph({ tone: "faint", lead: "", text }));
  const split = table(["Activity", "Thread time", "Share"], rows);
  return panel("Where the time went", [], bar, split, ...said);
}

/** @param {Time} time */
function efficiencyPanel({ efficiencies, network, stretch }) {
  if (!efficiencies) return false;
  /** @type {(title: string, values: number[]) => Child[]} */
  const row = (title, values) => [
    title,
    meter(values[0], values[0] < GOOD_EFFICIENCY ? "poor" : "good"),
    ...efficiencies.map((_, at) => (at in values ? `${Math.round(100 * values[at])}%` : "")),
  ];
  const ofLevels = (/** @type {keyof Efficiency} */ key) => efficiencies.map(([, of]) => of[key]);
  const rows = [
    row("Parallel efficiency", ofLevels("parallel")),
    row("= load balance", ofLevels("load_balance")),
    row("× communication", ofLevels("communication")),
    ...(network ?? []).map((value, at) => row(NETWORK_FACTORS[at], [value])),
  ];
  const headings = ["POP model", "", ...efficiencies.map(([level]) => level)];
  const note = stretch && paragraph({ tone: "faint", lead: "", text: stretch });
  return panel("Efficiency", [], table(headings, rows), note);
}

function factsPanel() {
  const entries = run.overview.facts.flatMap(([title, lines]) => [
    element("dt", {}, title),
    element("dd", {}, lines.join("\n")),
  ]);
  return panel("The run", [], element("dl", "facts", ...entries));
}

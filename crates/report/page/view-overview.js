// The first screen: findings, where the time went, efficiencies, and what the run was.

import { run } from "./data.js";
import { button, element, keyEntry, meter, panel, table } from "./dom.js";
import { formatNumber, formatPercent, formatValue } from "./format.js";
import { markedValue, regionLink } from "./names.js";
import { ACTIVITIES, splitBar } from "./split.js";
import { select } from "./store.js";
import {
  MEASURED_TIME,
  TIME,
  VISITS,
  heaviestFirst,
  metricNamed,
  regionValues,
  shareOf,
} from "./values.js";

/** @import { Listing, Overview } from "./data.js" */
/** @import { View } from "./store.js" */

const HOTTEST_COUNT = 10;
/** The POP centre of excellence advises looking into anything lower. */
const GOOD_EFFICIENCY = 0.8;

/** @returns {View} */
export function createOverview() {
  const { incomplete, standings, cautions, efficiencies } = run.overview;
  const left = [timeSplitPanel(), efficiencies.length > 0 && efficiencyPanel()];
  const page = element(
    "div",
    "overview",
    incomplete.length > 0 && sentences("This run is incomplete", "alert", incomplete),
    standings.length > 0 && sentences("Where its threads were last seen", "", standings),
    tiles(),
    findingsPanel(),
    element("div", "pair", element("div", "stack", ...left), hottestPanel()),
    ...run.overview.listings.map(listingPanel),
    cautions.length > 0 && sentences("About these figures", "", cautions),
    factsPanel(),
  );
  return { element: page, update() {} };
}

/**
 * @param {string} title
 * @param {string} className
 * @param {string[]} lines
 */
function sentences(title, className, lines) {
  const items = lines.map((line) => element("li", {}, line));
  return panel(title, [], element("ul", `sentences ${className}`, ...items));
}

function tiles() {
  const { wallTime, size, overhead } = run.overview;
  const figures = [
    ["Wall time", wallTime > 0 && formatValue(wallTime, "sec")],
    ["Size", size.replace(" x ", " × ")],
    ["Thread time", formatValue(TIME.total ?? 0, "sec")],
    ["Visits", Boolean(VISITS.total) && formatNumber(VISITS.total ?? 0)],
    ["Estimated probe cost", formatPercent(shareOf(overhead, MEASURED_TIME))],
  ].filter(([, figure]) => figure);
  const tile = (/** @type {(string | false)[]} */ [title, figure]) =>
    element("div", {}, element("dt", {}, title), element("dd", {}, figure));
  return element("dl", "tiles", ...figures.map(tile));
}

function findingsPanel() {
  const { findings } = run.overview;
  const none = "Nothing stands out: no imbalance, waiting or fine-grained work costs much time.";
  return panel(
    "Findings",
    [findings.length > 1 && element("span", "muted", "by the time that could be won")],
    findings.length > 0
      ? element("ol", "findings", ...findings.map(findingItem))
      : element("p", "message", none),
  );
}

/** @param {Overview["findings"][number]} finding */
function findingItem({ text, path, metric }) {
  const link = (/** @type {string} */ title, /** @type {string} */ view) => {
    const shown = { view, path, metric: metricNamed(metric) ?? TIME, withCallees: true };
    return button("", () => select(shown), title);
  };
  const links = [link("Call path", "trees"), link("Threads", "threads"), link("Source", "source")];
  return element("li", {}, element("p", {}, text), element("span", "actions", ...links));
}

function timeSplitPanel() {
  const rows = ACTIVITIES.map(({ metric, colour }) => [
    button(
      "link",
      () => select({ view: "trees", metric, path: 0 }),
      keyEntry(colour, metric.title),
    ),
    formatValue(metric.total ?? 0, "sec"),
    formatPercent(shareOf(metric.total ?? 0, TIME)),
  ]);
  const times = ACTIVITIES.map(({ metric }) => metric.total ?? 0);
  const bar = splitBar(times, TIME.total ?? 0);
  return panel("Where the time went", [], bar, table(["Activity", "Thread time", "Share"], rows));
}

function efficiencyPanel() {
  const { efficiencies } = run.overview;
  const titles = ["Parallel efficiency", "= load balance", "× communication"];
  const rows = titles.map((title, row) => {
    const overall = efficiencies[0][1][row];
    const figures = efficiencies.map(([, values]) => `${Math.round(100 * values[row])}%`);
    return [title, meter(overall, overall < GOOD_EFFICIENCY ? "poor" : "good"), ...figures];
  });
  const headings = ["POP model", "", ...efficiencies.map(([level]) => level)];
  return panel("Efficiency", [], table(headings, rows));
}

function hottestPanel() {
  const { own } = regionValues(MEASURED_TIME);
  const regions = heaviestFirst([...run.regions.keys()].slice(1), own).slice(0, HOTTEST_COUNT);
  const rows = regions.map((index) => [
    regionLink(index, "regions"),
    markedValue(regionValues(VISITS).own[index], VISITS, run.regions[index]),
    markedValue(own[index], TIME, run.regions[index]),
    meter(own[index] / own[regions[0]], run.regions[index].class),
    formatPercent(shareOf(own[index], MEASURED_TIME)),
  ]);
  const hint = element("span", "muted", "without callees and idle threads");
  return panel("Hottest regions", [hint], table(["Region", "Visits", "Time", "", "Share"], rows));
}

/** @param {Listing} listing */
function listingPanel({ title, headings, rows, more }) {
  const cellRows = rows.map(({ link, cells }) => {
    const [first, ...rest] = cells.map((cell) =>
      Array.isArray(cell) ? formatValue(...cell) : cell,
    );
    const label = element("span", { class: "label", title: first }, element("span", "name", first));
    if (!link) return [label, ...rest];
    const shown = { view: "trees", path: link[0], metric: metricNamed(link[1]) ?? TIME };
    return [button("link", () => select(shown), label), ...rest];
  });
  const hint = more > 0 && element("span", "muted", `and ${formatNumber(more)} more`);
  return panel(title, [hint], table(headings, cellRows));
}

function factsPanel() {
  const entries = run.overview.facts.flatMap(([title, lines]) => [
    element("dt", {}, title),
    element("dd", {}, lines.join("\n")),
  ]);
  return panel("The run", [], element("dl", "facts", ...entries));
}

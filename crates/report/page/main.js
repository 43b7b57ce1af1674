// The page's frame: its title, the tabs of the views and the keys that work everywhere.

import { run } from "./data.js";
import { button, element, fill, hasModifier, onKeys, table } from "./dom.js";
import { narrowTo } from "./narrowing.js";
import { createOverTime } from "./over-time.js";
import { followAddress, linkTo, onSelect, select, selection } from "./store.js";
import { applyTheme, onSystemTheme, switchTheme } from "./theme.js";
import { createToolbar } from "./toolbar.js";
import { createCommunication } from "./view-communication.js";
import { createFlameGraph } from "./view-flame.js";
import { createOverview } from "./view-overview.js";
import { createRegions } from "./view-regions.js";
import { createSource } from "./view-source.js";
import { createThreads } from "./view-threads.js";
import { TimelineView } from "./view-timeline.js";
import { createTrees } from "./view-trees.js";

/** @import { View } from "./store.js" */

/**
 * @typedef {object} Tab
 * @property {string} id
 * @property {string} title
 * @property {boolean} linked Whether it shows the selected metric and subject.
 * @property {boolean} [isIdle] With nothing to show of this run, it is reached only by its key.
 * @property {() => View} create
 * @property {View} [view] It is made when it is first shown.
 */

const threadCount = run.byPath.blocks.flatMap((block) => block.columns).reduce((a, b) => a + b, 0);

/** @type {Tab[]}
 */
const TABS = [
  { id: "overview", title: "Overview", linked: false, create: createOverview },
  { id: "trees", title: "Trees", linked: true, create: createTrees },
  { id: "flame", title: "Flame graph", linked: true, create: createFlameGraph },
  { id: "regions", title: "Regions", linked: true, create: createRegions },
  { id: "threads", title: "Threads", linked: true, isIdle: threadCount < 2, create: createThreads },
  {
    id: "communication",
    title: "Communication",
    linked: false,
    isIdle: run.matrix.cells.length === 0 && run.matrix.outside[0] === 0,
    create: createCommunication,
  },
  { id: "source", title: "Source", linked: true, create: createSource },
];
const { timeline } = run;
if (timeline) {
  const create = () => new TimelineView(timeline);
  TABS.push({ id: "timeline", title: "Timeline", linked: true, create });
}

const TIMELINE_KEYS = [
  ["Zoom the timeline in and out", "+ −, or w s"],
  ["Zoom to the cursor's block, and out fully", "Enter, Escape"],
  ["Move the timeline", "a d"],
  ["Go to the next longest wait, and back", "n N"],
];

const CHART_KEYS = [
  ["Move the stretch in the chart over time", "← →"],
  ["Lengthen it, shorten it, and give it up", "↑ ↓, Escape"],
];

const KEYS = [
  ["Change the view", `1 to ${TABS.length}`],
  ["Go to the next control", "Tab"],
  ["Move in a list, graph or map", "arrows, Home, End"],
  ["Fold and unfold a tree", "← →"],
  ["Follow the hot path in the call tree", "h"],
  ["Zoom the flame graph in and out", "Enter, Escape"],
  ...(run.courses ? CHART_KEYS : []),
  ...(timeline ? TIMELINE_KEYS : []),
  ["Search, and select the first hit", "/, Enter"],
  ["Switch between light and dark", "t"],
  ["Show these keys", "?"],
];

/** These keep their meaning on a button or link. */
const CONTROL_KEYS = ["Tab", "Enter", " ", "Shift"];

const caution = element(
  "p",
  "caution",
  `This run is incomplete: ${run.overview.incomplete.join("; ")}.`,
);
const overTime = run.courses && createOverTime();
const toolbar = createToolbar();
const stage = element("div", { class: "stage", role: "tabpanel" });
const tabButtons = TABS.map(tabButton);
const help = helpDialog();

/**
 * @param {Tab} tab
 * @param {number} index
 */
function tabButton({ id, title }, index) {
  const made = button("tab", () => openView(id), title);
  made.role = "tab";
  onKeys(made, { ArrowLeft: () => focusTab(index, -1), ArrowRight: () => focusTab(index, 1) });
  return made;
}

/** @param {string} view */
function openView(view) {
  select({ view });
  focusView();
}

/**
 * @param {number} index
 * @param {1 | -1} step
 */
function focusTab(index, step) {
  do index = (index + step + TABS.length) % TABS.length;
  while (TABS[index].isIdle);
  select({ view: TABS[index].id }, "keys");
  tabButtons[index].focus();
}

function helpDialog() {
  const close = button("", () => dialog.close(), "Close");
  const dialog = element("dialog", { "aria-label": "Keys" }, table(["To", "Press"], KEYS), close);
  return dialog;
}

function toggleTheme() {
  switchTheme();
  render();
}

function render() {
  applyTheme();
  narrowTo(selection.intervals);
  overTime?.update();
  const tab = TABS.find(({ id }) => id === selection.view) ?? TABS[0];
  tabButtons.forEach((made, index) => {
    made.ariaSelected = String(TABS[index] === tab);
    made.tabIndex = TABS[index] === tab ? 0 : -1;
    made.hidden = Boolean(TABS[index].isIdle) && TABS[index] !== tab;
  });
  toolbar.element.hidden = !tab.linked;
  caution.hidden = tab === TABS[0] || run.overview.incomplete.length === 0;
  if (tab.linked) toolbar.update();
  if (!tab.view) {
    tab.view = tab.create();
    stage.append(tab.view.element);
  }
  const hadFocus = document.activeElement?.role !== "tab";
  const isNew = stage.ariaLabel !== tab.title;
  for (const { view } of TABS) if (view) view.element.hidden = view !== tab.view;
  stage.ariaLabel = tab.title;
  tab.view.update();
  if (isNew && hadFocus) focusView();
}

/** @param {string} selector */
function findInView(selector) {
  const found = stage.querySelector(`:scope > :not([hidden]) :is(${selector})`);
  return found instanceof HTMLElement ? found : undefined;
}

/** Gives the keyboard to the main part of the visible view. */
function focusView() {
  const parts = [
    findInView("#calls, .code"),
    stage.querySelector(":scope > [tabindex]:not([hidden])"),
  ];
  const main = parts.find(Boolean) ?? findInView("[tabindex]");
  if (main instanceof HTMLElement) main.focus({ preventScroll: true });
  return main;
}

function focusSearch() {
  if (!findInView("[type=search]")) select({ view: "regions" });
  const input = findInView("[type=search]");
  if (!(input instanceof HTMLInputElement)) return;
  input.focus();
  input.select();
}

/** @type {Record<string, (() => void) | undefined>} */
const shortcuts = { "/": focusSearch, "?": () => help.showModal(), t: toggleTheme };
TABS.forEach(({ id }, index) => (shortcuts[index + 1] = () => openView(id)));

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (!(target instanceof Element) || event.defaultPrevented || hasModifier(event)) return;
  const isTyping =
    target.matches("[type=search]") || (target.matches("select") && !/^[\d/?]$/.test(key));
  if (isTyping || help.open) return;
  const action = shortcuts[key];
  if (action) {
    event.preventDefault();
    action();
  } else if (!target.closest(".stage [tabindex='0'], .intervals") && !CONTROL_KEYS.includes(key)) {
    // A key that nothing here has a use for is meant for the view.
    const copy = new KeyboardEvent("keydown", { key, cancelable: true });
    if (focusView()?.dispatchEvent(copy) === false) event.preventDefault();
  }
});

document.title = `${run.overview.program} · rsinst`;
fill(document.body, [
  element(
    "header",
    "top",
    element("h1", {}, element("span", "brand", "rsinst"), run.overview.program),
    run.overview.incomplete.length > 0 && linkTo({}, "badge poor", "incomplete"),
    element("div", { role: "tablist", "aria-label": "Views" }, ...tabButtons),
    button("", toggleTheme, "Theme"),
    button("", () => help.showModal(), "Keys"),
  ),
  element("main", {}, caution, overTime?.element, toolbar.element, stage),
  help,
]);
onSelect(render);
addEventListener("resize", render);
addEventListener("popstate", followAddress);
onSystemTheme(render);
followAddress();

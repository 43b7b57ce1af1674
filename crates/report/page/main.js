// The page's frame: its title, the tabs of the views, the theme and the keys that work everywhere.

import { run } from "./data.js";
import { button, element, fill, hasModifier, onKeys, table } from "./dom.js";
import { followAddress, onSelect, select, selection } from "./store.js";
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
 * A view is made when it is first shown. Those that are `linked` show the selection.
 * @type {{id: string, title: string, linked: boolean, create: () => View, view?: View}[]}
 */
const TABS = [
  { id: "overview", title: "Overview", linked: false, create: createOverview },
  { id: "trees", title: "Trees", linked: true, create: createTrees },
  { id: "flame", title: "Flame graph", linked: true, create: createFlameGraph },
  { id: "regions", title: "Regions", linked: true, create: createRegions },
  { id: "threads", title: "Threads", linked: true, create: createThreads },
  { id: "communication", title: "Communication", linked: false, create: createCommunication },
  { id: "source", title: "Source", linked: true, create: createSource },
];
const { timeline } = run;
if (timeline) {
  const create = () => new TimelineView(timeline);
  TABS.push({ id: "timeline", title: "Timeline", linked: false, create });
}

const TIMELINE_KEYS = [
  ["Zoom the timeline in and out", "+ −, or w s"],
  ["Zoom to the cursor's block, and out fully", "Enter, Escape"],
  ["Move the timeline", "a d"],
  ["Go to the next longest wait, and back", "n N"],
];

const KEYS = [
  ["Change the view", `1 to ${TABS.length}`],
  ["Go to the next control", "Tab"],
  ["Move in a list, graph or map", "arrows, Home, End"],
  ["Fold and unfold a tree", "← →"],
  ["Follow the hot path in the call tree", "h"],
  ["Zoom the flame graph in and out", "Enter, Escape"],
  ...(timeline ? TIMELINE_KEYS : []),
  ["Search", "/"],
  ["Switch between light and dark", "t"],
  ["Show these keys", "?"],
];

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const toolbar = createToolbar();
const stage = element("main", { role: "tabpanel" });
const tabButtons = TABS.map(tabButton);
const help = helpDialog();

/**
 * @param {(typeof TABS)[number]} tab
 * @param {number} index
 */
function tabButton({ id, title }, index) {
  const made = button("tab", () => select({ view: id }), title);
  made.role = "tab";
  onKeys(made, { ArrowLeft: () => focusTab(index - 1), ArrowRight: () => focusTab(index + 1) });
  return made;
}

/** @param {number} index */
function focusTab(index) {
  const tab = tabButtons[(index + TABS.length) % TABS.length];
  tab.click();
  tab.focus();
}

function helpDialog() {
  const close = button("", () => dialog.close(), "Close");
  const dialog = element("dialog", { "aria-label": "Keys" }, table(["To", "Press"], KEYS), close);
  return dialog;
}

/** @param {boolean} dark */
function setTheme(dark) {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  render();
}

function toggleTheme() {
  setTheme(document.documentElement.dataset.theme !== "dark");
}

function render() {
  const tab = TABS.find(({ id }) => id === selection.view) ?? TABS[0];
  tabButtons.forEach((made, index) => {
    made.ariaSelected = String(TABS[index] === tab);
    made.tabIndex = TABS[index] === tab ? 0 : -1;
  });
  toolbar.element.hidden = !tab.linked;
  toolbar.update();
  if (!tab.view) {
    tab.view = tab.create();
    stage.append(tab.view.element);
  }
  const hadFocus = stage.contains(document.activeElement);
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
  const main = findInView("#calls") ?? findInView("[tabindex]");
  (main ?? tabButtons.find((tab) => tab.tabIndex === 0))?.focus();
}

function focusSearch() {
  if (!findInView("[type=search]")) select({ view: "regions" });
  findInView("[type=search]")?.focus();
}

/** @type {Record<string, (() => void) | undefined>} */
const shortcuts = { "/": focusSearch, "?": () => help.showModal(), t: toggleTheme };
TABS.forEach(({ id }, index) => {
  shortcuts[index + 1] = () => {
    select({ view: id });
    focusView();
  };
});

document.addEventListener("keydown", (event) => {
  const isTyping = event.target instanceof Element && event.target.matches("[type=search], select");
  const action = shortcuts[event.key];
  if (!action || isTyping || help.open || hasModifier(event)) return;
  event.preventDefault();
  action();
});

document.title = `${run.overview.program} · rsinst`;
fill(document.body, [
  element(
    "header",
    "top",
    element("h1", {}, element("span", "brand", "rsinst"), run.overview.program),
    run.overview.incomplete.length > 0 && element("span", "badge poor", "incomplete"),
    element("div", { role: "tablist", "aria-label": "Views" }, ...tabButtons),
    button("", toggleTheme, "Theme"),
    button("", () => help.showModal(), "Keys"),
  ),
  toolbar.element,
  stage,
  help,
]);
onSelect(render);
addEventListener("resize", render);
addEventListener("popstate", followAddress);
prefersDark.addEventListener("change", () => setTheme(prefersDark.matches));
followAddress();
setTheme(prefersDark.matches);

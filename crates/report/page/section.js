// Draws the sections of the overview: sentences, charts and tables, whatever their topic.

import { run } from "./data.js";
import { element, meter, panel } from "./dom.js";
import { briefPlace, callChain } from "./names.js";
import { linkTo } from "./store.js";
import { pathSubject, regionSubject, spotSubject } from "./subject.js";
import { foldedTable } from "./table.js";
import { MEASURED_TIME, metricNamed, pathRegions } from "./values.js";

/** @import { Selection } from "./address.js" */
/** @import { Chart, Link, Row, Section, Table, Text } from "./data.js" */
/** @import { Child } from "./dom.js" */
/** @import { TableColumn } from "./table.js" */

const FIRST_ROWS = 8;
/** What stands between the calls of a path in the document. */
const CALL_SEPARATOR = " > ";

/**
 * @param {Section} section
 * @param {Child[]} controls
 */
export function sectionPanel({ title, blocks }, ...controls) {
  const drawn = blocks.flatMap((block) => {
    if ("rows" in block) return sectionTable(block, title);
    return "heights" in block ? chart(block) : paragraph(block);
  });
  return panel(title, controls, ...drawn);
}

/** @param {Text} text */
export function paragraph({ tone, lead, text }) {
  return element("p", `text ${tone}`, lead + text);
}

/** @param {Chart} chart */
function chart({ heights, top, end }) {
  const bars = heights.map((height) => {
    const bar = element("span", "paint accent");
    bar.style.height = `${100 * height}%`;
    return bar;
  });
  const text = `From the start to ${end}; the top is ${top}.`;
  const picture = element("div", { class: "chart", role: "img", "aria-label": text }, ...bars);
  return [picture, paragraph({ tone: "faint", lead: "", text })];
}

/**
 * A row gives the value of a region or path without callees, and so does the view it leads to.
 * @param {Link} link
 * @returns {Partial<Selection>}
 */
function rowTarget(link) {
  const named = "spot" in link ? run.spots[link.spot] : link;
  const shown = { metric: metricNamed(named.metric) ?? MEASURED_TIME, withCallees: "spot" in link };
  if ("spot" in link) return { ...shown, view: "source", subject: spotSubject(link.spot) };
  if (link.path === null) return { ...shown, view: "regions", subject: regionSubject(link.region) };
  return { ...shown, view: "trees", subject: pathSubject(link.path) };
}

/**
 * @param {Table} table
 * @param {string} title A first column of that name is given a plainer one.
 */
function sectionTable({ columns, rows }, title) {
  const contents = columns.map(([, content]) => content);
  const wide = Math.max(contents.indexOf("path"), 0);
  const drawn = columns.map(([heading, content], at) => {
    const isWords = content !== "figure" && content !== "share";
    const label = content === "path" ? pathLabels(rows, at, !contents.includes("source")) : null;
    /** @type {TableColumn<Row>} */
    const column = {
      title: heading === title ? "name" : heading,
      style: at === wide ? "wide" : isWords ? "words" : "",
      key: ({ cells }) => cells[at][1] ?? wordKey(cells[at][0]),
      cell({ link, cells }) {
        const [text, value] = cells[at];
        const isRegion = link && "path" in link && link.path === null;
        const colour = isRegion ? run.regions[link.region].class : undefined;
        if (content === "share") return element("span", "share", meter(value ?? 0, colour), text);
        if (!isWords) return text;
        const swatch = at === 0 && colour && element("span", `swatch paint ${colour}`);
        const parts = [swatch, ...(label?.(link, text) ?? [text])];
        if (link && (at === 0 || at === wide)) return linkTo(rowTarget(link), "link", ...parts);
        if (!link || content !== "source") return element("span", {}, ...parts);
        return text && linkTo({ ...rowTarget(link), view: "source" }, "link muted", text);
      },
    };
    return column;
  });
  return foldedTable(drawn, rows, FIRST_ROWS);
}

/**
 * A count that carries a mark comes as text, and sorts as a number all the same.
 * @param {string} text
 */
function wordKey(text) {
  return /^[~>]?[\d,]+$/.test(text) ? Number(text.replace(/\D/g, "")) : text || null;
}

/**
 * Makes the labels of a column of call paths. The callers that all share are left out, and paths
 * that would read the same are spelt in full.
 * @param {Row[]} rows
 * @param {number} column
 * @param {boolean} withPlaces
 * @returns {(link: Link | null, text: string) => Child[]}
 */
function pathLabels(rows, column, withPlaces) {
  /** @param {Link | null} link */
  const pathOf = (link) => link && ("spot" in link ? run.spots[link.spot] : link).path;
  /** @type {Map<string, Set<number | null>>} */
  const meanings = new Map();
  for (const { link, cells } of rows) {
    const [text] = cells[column];
    meanings.set(text, (meanings.get(text) ?? new Set()).add(pathOf(link)));
  }
  const chains = [...meanings.keys()].map((text) => text.split(CALL_SEPARATOR));
  let shared = 0;
  const isShared = (/** @type {string[]} */ calls) =>
    calls.length > shared + 2 && calls[shared] === chains[0][shared];
  while (chains.length > 1 && chains.every(isShared)) shared++;

  return (link, text) => {
    const path = pathOf(link);
    if (path === null) return [text];
    const isUnclear = /\([\d,]+ more\)/.test(text) && meanings.get(text)?.size !== 1;
    const calls = (isUnclear ? callChain(path) : text.split(CALL_SEPARATOR)).slice(shared);
    const callers = [...(shared > 0 ? ["…"] : []), ...calls.slice(0, -1), ""];
    const place = withPlaces && briefPlace(run.regions[pathRegions[path]]);
    return [
      element("span", "muted", callers.join(" › ")),
      calls[calls.length - 1],
      place && element("span", "muted", ` ${place}`),
    ];
  };
}

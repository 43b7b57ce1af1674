// Draws the sections of the overview: sentences, charts and tables, whatever their topic.

import { run } from "./data.js";
import { button, element, meter, panel, table } from "./dom.js";
import { select, selectRegion } from "./store.js";
import { TIME, metricNamed } from "./values.js";

/** @import { Chart, Link, Section, Table, Text } from "./data.js" */

/** @param {Section} section */
export function sectionPanel({ title, blocks }) {
  const drawn = blocks.flatMap((block) => {
    if ("rows" in block) return sectionTable(block, title);
    return "heights" in block ? chart(block) : paragraph(block);
  });
  return panel(title, [], ...drawn);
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
 * @param {Table} table
 * @param {string} title It is not repeated as a heading.
 */
function sectionTable({ columns, rows }, title) {
  const cellRows = rows.map(({ link, cells }) => {
    const colour = link && "region" in link ? run.regions[link.region].class : undefined;
    return cells.map(([text, value], at) => {
      const [, content] = columns[at];
      if (at === 0) return firstCell(text, link, colour);
      if (content === "share") return element("span", "share", meter(value ?? 0, colour), text);
      const style = content === "source" ? "cut muted" : "cut";
      return content === "figure" ? text : element("span", { class: style, title: text }, text);
    });
  });
  const headings = columns.map(([heading]) => (heading === title ? "" : heading));
  return table(headings, cellRows);
}

/**
 * @param {string} text
 * @param {Link | null} link
 * @param {string} [colour]
 */
function firstCell(text, link, colour) {
  const swatch = colour !== undefined && element("span", `swatch paint ${colour}`);
  const name = element("span", "name", text);
  const label = element("span", { class: "label", title: text }, swatch, name);
  if (!link) return label;
  if ("region" in link) return button("link", () => selectRegion(link.region, "regions"), label);
  const shown = { view: "trees", path: link.path, metric: metricNamed(link.metric) ?? TIME };
  return button("link", () => select(shown), label);
}

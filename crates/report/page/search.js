// The search for regions, whose text is part of the selection.

import { element, onKeys } from "./dom.js";
import { briefPlace } from "./names.js";
import { select, selection } from "./store.js";

/** @import { Region } from "./data.js" */

/**
 * Whether a region's name, place or function contains the search text, in any letter case.
 * @param {Region} region
 */
export function matchesSearch(region) {
  const known = [region.name, region.shortName, briefPlace(region), region.owner].join(" ");
  return known.toLowerCase().includes(selection.search.trim().toLowerCase());
}

/**
 * @param {HTMLElement} results They get the keyboard when the search is left.
 * @param {() => void} selectHit What Enter does.
 */
export function createSearch(results, selectHit) {
  const label = "Search regions";
  const input = element("input", { type: "search", placeholder: label, "aria-label": label });
  input.addEventListener("input", () => select({ search: input.value }, "typing"));
  onKeys(input, {
    Enter: selectHit,
    ArrowDown: () => results.focus(),
    Escape() {
      select({ search: "" });
      results.focus();
    },
  });
  const update = () => {
    if (input.value !== selection.search) input.value = selection.search;
  };
  return { element: input, update };
}

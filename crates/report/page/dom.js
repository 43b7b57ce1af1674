// Makes elements. Strings become text nodes, so no name is ever read as markup.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Record<string, string | number | boolean>} [attributes] A string is the class.
 * @param {Child[]} children
 */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  const all = typeof attributes === "string" ? { class: attributes } : attributes;
  for (const [name, value] of Object.entries(all)) made.setAttribute(name, String(value));
  fill(made, children);
  return made;
}

/**
 * Replaces an element's content. The focus stays within it if it was there.
 * @param {HTMLElement} parent
 * @param {Child[]} children
 */
export function fill(parent, children) {
  const hadFocus = parent !== document.activeElement && parent.contains(document.activeElement);
  parent.replaceChildren();
  for (const child of children) if (child) parent.append(child);
  const heir =
    hadFocus && (parent.matches("[tabindex]") ? parent : parent.querySelector("a, button"));
  if (heir instanceof HTMLElement) heir.focus({ preventScroll: true });
}

/**
 * @param {string} className
 * @param {() => void} action
 * @param {Child[]} children
 */
export function button(className, action, ...children) {
  const made = element("button", { type: "button", class: className }, ...children);
  made.addEventListener("click", action);
  return made;
}

/**
 * A labelled drop-down list.
 * @param {string} label
 * @param {string[]} choices
 * @param {(index: number) => void} onChange
 */
export function dropDown(label, choices, onChange) {
  const options = choices.map((choice) => element("option", {}, choice));
  const select = element("select", { "aria-label": label }, ...options);
  select.addEventListener("change", () => onChange(select.selectedIndex));
  return { select, element: element("label", "field", label, select) };
}

/**
 * A titled box.
 * @param {string} title
 * @param {Child[]} controls They stand beside the title.
 * @param {Child[]} children
 */
export function panel(title, controls, ...children) {
  const head = element("header", {}, element("h2", {}, title), ...controls);
  return element("section", { class: "panel", "aria-label": title }, head, ...children);
}

/**
 * A horizontal bar.
 * @param {number} fraction
 * @param {string} [colour] A region's class.
 */
export function meter(fraction, colour = "accent") {
  const filled = element("span", `paint ${colour}`);
  filled.style.width = `${100 * clamp(fraction || 0, 0, 1)}%`;
  return element("span", "meter", filled);
}

/**
 * Says what a colour means.
 * @param {string} colour
 * @param {string} meaning
 */
export function keyEntry(colour, meaning) {
  return element("span", "label", element("span", `swatch paint ${colour}`), meaning);
}

/**
 * A small table whose first column is text, and the others figures.
 * @param {string[]} headings
 * @param {Child[][]} rows
 */
export function table(headings, rows) {
  /** @type {(tag: "th" | "td", cells: Child[]) => HTMLElement} */
  const line = (tag, cells) =>
    element("tr", {}, ...cells.map((cell, at) => element(tag, at === 0 ? "wide" : "", cell)));
  const [head, body] = [line("th", headings), rows.map((row) => line("td", row))];
  return element("table", {}, element("thead", {}, head), element("tbody", {}, ...body));
}

/**
 * Runs an action when its key is pressed on the element itself.
 * @param {HTMLElement} target
 * @param {Record<string, (() => void) | undefined>} actions
 */
export function onKeys(target, actions) {
  target.addEventListener("keydown", (event) => {
    const action = actions[event.key];
    if (!action || event.target !== target || hasModifier(event)) return;
    event.preventDefault();
    action();
  });
}

/** @param {KeyboardEvent | MouseEvent} event */
export function hasModifier(event) {
  return event.altKey || event.ctrlKey || event.metaKey;
}

/**
 * @param {number} value
 * @param {number} least It wins over `most`.
 * @param {number} most
 */
export function clamp(value, least, most) {
  return Math.max(least, Math.min(most, value));
}

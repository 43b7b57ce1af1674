// The one selection that all views show, and its steps in the browser's history.

import { START, addressOf, readAddress } from "./address.js";
import { element, hasModifier } from "./dom.js";

/** @import { Selection } from "./address.js" */
/** @import { Child } from "./dom.js" */

/**
 * @typedef {object} View
 * @property {HTMLElement} element
 * @property {() => void} update Shows the selection. It is called only while the view is visible.
 */

/**
 * Input that comes in streams. All changes of one stream are one step in the history.
 * @typedef {"keys" | "typing" | "wheel" | "drag"} Gesture
 */

/** Browsers refuse over 100 addresses in 30 s, so after a burst they follow at this interval. */
const ADDRESS_PACE = { burst: 30, milliseconds: 500 };

/** @type {Selection} */
export const selection = { ...START };
/** Whether the overview is shown in place of what an address asked for. */
export let isAddressDamaged = false;

/** @type {(() => void)[]} */
const listeners = [];
/** @type {Gesture | undefined} */
let lastGesture;
/** The time from which a whole burst is allowed again. */
let restedAt = 0;
/** @type {number | undefined} */
let delayedAddress;

/** @param {() => void} listener */
export function onSelect(listener) {
  listeners.push(listener);
}

/**
 * Changes some of the selection. A new subject drops the places at which the old one was shown.
 * @param {Partial<Selection>} changes
 * @param {Gesture} [gesture]
 */
export function select(changes, gesture) {
  const isNew = changes.subject && changes.subject !== selection.subject;
  const dropped = isNew && { zoom: null, line: null, moment: null, wait: null };
  const next = { ...selection, ...dropped, ...changes };
  const isChange = addressOf(next) !== addressOf(selection);
  const isStep = isChange && (!gesture || gesture !== lastGesture);
  if (isStep) {
    if (delayedAddress !== undefined) writeAddress();
    history.pushState(null, "", addressOf(next));
  }
  Object.assign(selection, next);
  if (isChange && !isStep) amendAddress();
  if (isChange) [lastGesture, isAddressDamaged] = [gesture, false];
  for (const listener of listeners) listener();
}

/** Makes the next change a step of its own, even if it comes by the same gesture. */
export function endGesture() {
  lastGesture = undefined;
}

function writeAddress() {
  clearTimeout(delayedAddress);
  delayedAddress = undefined;
  restedAt = Math.max(restedAt, performance.now()) + ADDRESS_PACE.milliseconds;
  history.replaceState(null, "", addressOf(selection));
}

function amendAddress() {
  const { burst, milliseconds } = ADDRESS_PACE;
  if (restedAt - performance.now() < burst * milliseconds) writeAddress();
  else delayedAddress ??= setTimeout(writeAddress, milliseconds);
}

/** Selects what the page's address names. */
export function followAddress() {
  clearTimeout(delayedAddress);
  const named = readAddress(location.hash);
  [delayedAddress, lastGesture, isAddressDamaged] = [undefined, undefined, !named];
  Object.assign(selection, named ?? START);
  for (const listener of listeners) listener();
}

/**
 * A link shows what it names, and inherits nothing from the selection before it.
 * @param {Partial<Selection>} named
 * @param {string} className
 * @param {Child[]} children
 */
export function linkTo(named, className, ...children) {
  const target = { ...START, ...named };
  const link = element("a", { class: className, href: addressOf(target) }, ...children);
  link.addEventListener("click", (event) => {
    if (hasModifier(event) || event.shiftKey) return;
    event.preventDefault();
    select(target);
  });
  return link;
}

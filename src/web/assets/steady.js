// Changing the page without moving anything under the reader.

import { all, closest, morph } from "./dom.js";

/** Longer than the gap in a double tap, and than it takes to stop a finger that is on its way. */
const SETTLE_MILLIS = 600;
const BUTTONS = "form[data-write] button";

/**
 * Fades in the buttons that write. Until that ends, they take no press.
 * @param {Element} within
 */
export function settleButtons(within) {
  for (const button of all(BUTTONS, within)) button.animate({ opacity: [0.4, 1] }, SETTLE_MILLIS);
}

addEventListener(
  "click",
  (event) => {
    const button = closest(event.target, BUTTONS);
    // `detail` counts the presses of a pointer, and is 0 for a key.
    if (button && (event.detail > 1 || (event.detail && button.getAnimations().length))) event.preventDefault();
  },
  { capture: true },
);

/**
 * @param {Element} within
 * @returns {string} What its buttons would do.
 */
function meaning(within) {
  return all(`${BUTTONS}, form[data-write] [type=hidden]`, within)
    .map((part) => closest(part, "form")?.getAttribute("action") + (part.getAttribute("value") ?? part.textContent))
    .join();
}

/**
 * Notes what is in view in a scrolled box.
 * @param {HTMLElement} box
 * @returns {() => void} Scrolls so that the field being typed in, or else most of that, is where it was.
 */
function keepPlace(box) {
  const [start, end, scroll] = /** @type {["left", "right", "scrollLeft"] | ["top", "bottom", "scrollTop"]} */ (
    box.matches(".columns") ? ["left", "right", "scrollLeft"] : ["top", "bottom", "scrollTop"]
  );
  const frame = box.getBoundingClientRect();
  const inView = all(box.matches(".columns") ? ".column" : ":scope > *, li, textarea", box)
    .map((mark) => ({ mark, was: mark.getBoundingClientRect() }))
    .filter(({ was }) => box[scroll] > 0 && was[end] > frame[start] && was[start] < frame[end]);
  const typedIn = inView.filter(({ mark }) => mark.matches("textarea:focus"));
  return () => {
    const shifts = (typedIn.length ? typedIn : inView)
      .filter(({ mark }) => box.contains(mark))
      .map(({ mark, was }) => mark.getBoundingClientRect()[start] - was[start])
      .sort((one, other) => one - other);
    const shift = shifts[shifts.length >> 1];
    if (shift) box[scroll] += shift;
  };
}

/**
 * @param {HTMLElement} old
 * @param {HTMLElement} fresh
 */
export function patch(old, fresh) {
  const meant = meaning(old);
  const places = all(".columns, .cards, .sheet-body", old).map(keepPlace);
  morph(old, fresh);
  for (const restore of places) restore();
  if (meaning(old) !== meant) settleButtons(old);
}

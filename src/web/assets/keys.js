// The keyboard.

import { focusCard } from "./board.js";
import { all, closest, on } from "./dom.js";
import { moveCard, rowOf } from "./moves.js";

/** @type {Record<string, number | undefined>} */
const SIDEWAYS = { ArrowLeft: -1, ArrowRight: 1 };
/** @type {Record<string, number | undefined>} */
const UPRIGHT = { ArrowUp: -1, ArrowDown: 1 };

/**
 * @param {KeyboardEvent} event
 * @returns {boolean} Whether the browser or the system has a use for it.
 */
function isChord(event) {
  return event.ctrlKey || event.metaKey || event.altKey;
}

/**
 * @param {KeyboardEvent} event
 * @returns {string} What the key types, or on a layout without Latin letters, what it would on a US one.
 */
function latinKey({ key, code }) {
  if (key === "؟") return "?";
  return key > "\u024f" && code.startsWith("Key") ? code.slice("Key".length).toLowerCase() : key;
}

/**
 * The card at the same height in the nearest column that shows any.
 * @param {HTMLElement} column
 * @param {number} step
 * @param {number} row
 * @returns {HTMLElement | undefined}
 */
function cardBeside(column, step, row) {
  const columns = all(".column").filter((other) => other === column || other.matches(":not(.folded):has(.card)"));
  const beside = columns[columns.indexOf(column) + step];
  const cards = beside ? all(".card", beside) : [];
  return cards[row] ?? cards.at(-1);
}

on("keydown", ".card", (card, event) => {
  const column = closest(card, ".column");
  const [sideways, upright] = [SIDEWAYS[event.key], UPRIGHT[event.key]];
  if (!column || isChord(event) || !(sideways || upright)) return;
  event.preventDefault();
  const writable = closest(card, "[data-writable]") !== null;
  const row = rowOf(card);
  if (upright) {
    const neighbour = all(".card", column)[row + upright];
    if (neighbour && writable && event.shiftKey) moveCard(card, column, row + upright);
    else focusCard(neighbour);
  } else if (sideways && (event.shiftKey || !writable)) {
    focusCard(cardBeside(column, sideways, row));
  } else if (sideways && !event.repeat) {
    // A card that is scheduled with no time can go no further, so the way from todo to ready steps over that column.
    const isOnTheWay = (/** @type {HTMLElement} */ other) =>
      other === column || other.dataset.status !== "scheduled" || card.hasAttribute("data-timed");
    const columns = all(".column").filter(isOnTheWay);
    const beside = columns[columns.indexOf(column) + sideways];
    if (beside) moveCard(card, beside, row);
  }
});

// A control names its own key, so a key does nothing where its control is not offered.
on("keydown", "body", (_, event) => {
  if (isChord(event) || closest(event.target, "input, textarea, select")) return;
  const selector = `[aria-keyshortcuts="${CSS.escape(latinKey(event))}"]`;
  const sheet = document.querySelector("dialog[open]");
  const card = closest(event.target, ".card");
  const [control] = sheet ? all(selector, sheet) : [...(card ? all(selector, card) : []), ...all(`.bar ${selector}`)];
  if (!control) return;
  event.preventDefault();
  if (control instanceof HTMLInputElement) control.select();
  else control.click();
});

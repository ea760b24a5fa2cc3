// Moving a card, and the menu that offers it.

import { focusCard, holdBoard, reportRefusal } from "./board.js";
import { all, closest, on, one, raise } from "./dom.js";
import { nameWrite, write } from "./server.js";
import { refreshSheet } from "./sheet.js";
import { complain, tell } from "./toast.js";

const MENU_GAP = 4;

/** Moves are sent in the order in which they were made. */
let queue = Promise.resolve();
/**
 * Why each card's last refused move was refused.
 * @type {WeakMap<HTMLElement, unknown>}
 */
const refusals = new WeakMap();
/**
 * The card that the menu is open for, and its column at that moment.
 * @type {{ card: HTMLElement, from: string } | undefined}
 */
let subject;

/**
 * Shows the move at once, and puts the card back if the server does not take it.
 * @param {HTMLElement} card
 * @param {HTMLElement} column
 * @param {number} row Its place among the column's other cards.
 */
export function moveCard(card, column, row) {
  const status = column.dataset.status ?? "";
  const { status: from = "" } = card.dataset;
  const { unordered } = column.dataset;
  if (unordered && status === from) return complain(unordered);
  if (!mayLeave(card, status)) return;
  const others = all(".card", column).filter((other) => other !== card);
  const above = others[Math.min(row, others.length) - 1];
  const { parentElement: list, nextElementSibling: below } = card;
  send(card, { from, status, ...(!unordered && { after: above?.id.replace("card-", "") ?? "" }) }, () => {
    const hadFocus = card.contains(document.activeElement);
    card.dataset.status = from;
    list?.insertBefore(card, below?.parentElement === list ? below : null);
    if (hadFocus) focusCard(card);
  });
  card.dataset.status = status;
  if (above) above.after(card);
  else one(".cards", column).prepend(card);
  focusCard(card);
}

/**
 * @param {HTMLElement} card
 * @returns {number}
 */
export function rowOf(card) {
  return [...(card.parentElement?.children ?? [])].indexOf(card);
}

/**
 * @param {HTMLElement} card
 * @param {string} status
 * @returns {boolean}
 */
function mayLeave(card, status) {
  const endsWork = card.hasAttribute("data-claimed") && status !== card.dataset.status;
  return !endsWork || confirm("An agent is working on this card, and moving it ends that work. Move it?");
}

/**
 * @param {HTMLElement} card
 * @param {Record<string, string>} fields
 * @param {() => void} [putBack]
 */
function send(card, fields, putBack) {
  const release = holdBoard();
  const refusedBefore = refusals.get(card);
  const attempt = async () => {
    // This move started from where a refused one would have left the card.
    if (refusals.get(card) !== refusedBefore) return;
    const { said } = await write(`${card.dataset.card}/move`, new URLSearchParams(fields), nameWrite());
    tell(said ?? "");
    refreshSheet().catch(reportRefusal);
  };
  const refuse = (/** @type {unknown} */ problem) => {
    refusals.set(card, problem);
    putBack?.();
    complain(problem);
  };
  queue = queue.then(attempt).catch(refuse).finally(release);
}

/** @param {HTMLElement} button */
function openMenu(button) {
  const card = closest(button, "[data-card]");
  if (!card) return;
  const menu = one("#move-menu");
  subject = { card, from: card.dataset.status ?? "" };
  for (const item of all("button", menu)) item.ariaChecked = String(item.dataset.status === subject.from);
  raise(menu);
  const { left, top, bottom } = button.getBoundingClientRect();
  menu.style.left = `${Math.max(0, Math.min(left, innerWidth - menu.offsetWidth - MENU_GAP))}px`;
  const fitsBelow = bottom + menu.offsetHeight + 2 * MENU_GAP <= innerHeight;
  menu.style.top = `${fitsBelow ? bottom + MENU_GAP : Math.max(MENU_GAP, top - menu.offsetHeight - MENU_GAP)}px`;
  one("[aria-checked=true]", menu).focus();
}

on("click", "[data-menu]", openMenu);

on("click", "#move-menu button", (item, event) => {
  // On a short screen, the menu opens under the finger that asked for it.
  if (event.detail > 1) return;
  one("#move-menu").hidePopover();
  const status = item.dataset.status ?? "";
  if (!subject || status === subject.from) return;
  const { card, from } = subject;
  if (card.matches(".card") && card.isConnected) moveCard(card, one(`#column-${status}`), 0);
  else if (mayLeave(card, status)) send(card, { from, status });
});

on("keydown", "#move-menu button", (item, event) => {
  const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const items = all("#move-menu button");
  items.at((items.indexOf(item) + step) % items.length)?.focus();
});

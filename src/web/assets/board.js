// Keeping the columns true: updates, filters, paging and folding.

import { all, closest, morph, on, one } from "./dom.js";
import { read } from "./server.js";
import { complain, dismiss } from "./toast.js";

const TYPING_PAUSE_MILLIS = 150;
const FOLDED_KEY = "workboard.folded";

let source = one("#app").dataset.source ?? "";
let holds = 0;
let owed = false;
/** Grows whenever an answer that is on its way would be out of date. */
let generation = 0;
let typing = 0;
const folded = new Set(localStorage.getItem(FOLDED_KEY)?.split(" "));

const pager = new IntersectionObserver(
  (sightings) => {
    for (const { isIntersecting, target } of sightings) {
      if (isIntersecting && target instanceof HTMLElement) loadMore(target).catch(complain);
    }
  },
  { scrollMargin: "400px" },
);

/** @returns {string} The address of the board with its filters. */
export function boardAddress() {
  return source;
}

/**
 * Keeps updates away from the columns until the returned function is called, once.
 * @returns {() => void}
 */
export function holdBoard() {
  holds += 1;
  generation += 1;
  owed = true;
  return () => {
    holds -= 1;
    if (owed) refreshBoard().catch(complain);
  };
}

export async function refreshBoard() {
  owed = holds > 0;
  if (owed) return;
  const mine = ++generation;
  const app = one("#app");
  const fresh = one("#app", await read(source));
  const sameView = fresh.dataset.source === app.dataset.source;
  if (sameView) await Promise.all(all(".column", fresh).map(pageAsFarAsShown));
  if (mine !== generation) return;

  const focused = closest(document.activeElement, ".card");
  morph(app, fresh);
  if (focused && !focused.contains(document.activeElement)) focusCard(document.getElementById(focused.id));
  if (!sameView) for (const list of all(".cards")) list.scrollTop = 0;
  settle();
}

/** @param {Element | null | undefined} card */
export function focusCard(card) {
  if (!card) return;
  one(".title", card).focus({ preventScroll: true });
  card.scrollIntoView({ block: "nearest", inline: "nearest" });
}

/** @param {HTMLElement} fresh A column that is not in the document yet. */
async function pageAsFarAsShown(fresh) {
  const shown = all(`#${fresh.id} .card`).length;
  for (let [more] = all(".more", fresh); more; [more] = all(".more", fresh)) {
    const missing = shown - all(".card", fresh).length;
    if (missing <= 0) return;
    more.replaceWith(await read(`${more.dataset.next}&limit=${missing}`));
  }
}

/** @param {HTMLElement} more The marker at the end of a column. */
async function loadMore(more) {
  const next = more.dataset.next ?? "";
  const page = await read(next);
  if (!more.isConnected || more.dataset.next !== next) return;
  for (const card of all(".card", page)) if (document.getElementById(card.id)) card.remove();
  more.replaceWith(page);
  settle();
}

/** Puts back what only this browser knows. */
function settle() {
  for (const column of all(".column")) {
    const isFolded = folded.has(column.id);
    column.classList.toggle("folded", isFolded);
    one(".fold", column).ariaExpanded = String(!isFolded);
  }
  pager.disconnect();
  for (const more of all(".more")) pager.observe(more);
}

function applyFilters() {
  clearTimeout(typing);
  const form = /** @type {HTMLFormElement} */ (one("#filters"));
  const address = new URL(form.action);
  for (const [name, value] of new FormData(form)) if (value) address.searchParams.set(name, String(value));
  source = address.pathname + address.search;
  history.replaceState(null, "", source);
  dismiss();
  refreshBoard().catch(complain);
}

/**
 * @param {HTMLElement} column
 * @param {boolean} fold
 */
function setFolded(column, fold) {
  if (fold) folded.add(column.id);
  else folded.delete(column.id);
  localStorage.setItem(FOLDED_KEY, [...folded].join(" "));
  settle();
}

on("input", "#filters", () => {
  clearTimeout(typing);
  typing = setTimeout(applyFilters, TYPING_PAUSE_MILLIS);
});

on("submit", "#filters", (_, event) => {
  event.preventDefault();
  applyFilters();
});

on("click", ".fold", (button) => {
  const column = closest(button, ".column");
  if (column) setFolded(column, !folded.has(column.id));
});

on("click", ".jump a", (link, event) => {
  event.preventDefault();
  const column = one(link.getAttribute("href") ?? "");
  setFolded(column, false);
  column.scrollIntoView({ inline: "center" });
});

settle();
if (matchMedia("(width < 48rem)").matches) document.querySelector(".column:has(.card)")?.scrollIntoView();

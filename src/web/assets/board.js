// Keeping the columns true: updates, filters, paging and folding.

import { all, closest, morphChildren, on, one, raise } from "./dom.js";
import { HOME, hasStatus, read } from "./server.js";
import { patch } from "./steady.js";
import { complain, dismiss } from "./toast.js";

const TYPING_PAUSE_MILLIS = 150;
const FOLDED_KEY = "workboard.folded";

/** While a sheet has the address bar, the history entry keeps this, so that it outlasts a reload. */
let source = "";
let holds = 0;
let owed = false;
/** Grows whenever an answer that is on its way would be out of date. */
let generation = 0;
let typing = 0;
const folded = new Set(localStorage.getItem(FOLDED_KEY)?.split(" "));

const pager = new IntersectionObserver(
  (sightings) => {
    for (const { isIntersecting, target } of sightings) {
      if (isIntersecting && target instanceof HTMLElement) loadMore(target).catch(reportRefusal);
    }
  },
  { scrollMargin: "400px" },
);

/** @returns {string} The address of the board with its filters. */
export function boardAddress() {
  source ||= location.pathname === HOME ? HOME + location.search : (history.state?.board ?? HOME);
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
    if (owed) refreshBoard().catch(reportRefusal);
  };
}

/**
 * For a read that nobody asked for. A lost connection has its own notice, and an update follows its return.
 * @param {unknown} problem
 */
export function reportRefusal(problem) {
  if (!hasStatus(problem, 0) && !hasStatus(problem, 401)) complain(problem);
}

/** @returns {Promise<DocumentFragment>} The board, with no filters if the server refuses those of the address. */
async function readBoard() {
  return read(boardAddress()).catch((problem) => {
    if (!hasStatus(problem, 400)) throw problem;
    complain(problem);
    source = HOME;
    if (location.pathname === HOME) history.replaceState(null, "", source);
    document.forms.namedItem("filters")?.reset();
    return read(source);
  });
}

export async function refreshBoard() {
  owed = holds > 0;
  if (owed) return;
  const mine = ++generation;
  const app = one("#app");
  const fresh = one("#app", await readBoard());
  const isFirst = !app.dataset.source;
  const sameView = fresh.dataset.source === app.dataset.source;
  if (sameView) await Promise.all(all(".column", fresh).map(pageAsFarAsShown));
  if (mine !== generation) return;

  const focused = closest(document.activeElement, ".card");
  showFolds(fresh);
  showRequest(one("#first-request", fresh));
  patch(app, fresh);
  watchEnds();
  if (focused && !focused.contains(document.activeElement)) {
    document.getElementById(focused.id)?.querySelector("a")?.focus({ preventScroll: true });
  }
  if (!sameView) for (const list of all(".cards")) list.scrollTop = 0;
  const [pressing] = all("[data-pressing]");
  if (isFirst && pressing?.checkVisibility()) pressing.click();
}

/**
 * A worker waits for whoever has the page in view, so its request shows above any column, filter or sheet.
 * @param {HTMLElement} request Empty if there is none.
 */
function showRequest(request) {
  const notice = one("#asked");
  morphChildren(notice, [...request.childNodes]);
  request.remove();
  if (!notice.hasChildNodes()) notice.hidePopover();
  else if (!notice.matches(":popover-open")) raise(notice);
}

/** @param {Element | null | undefined} card */
export function focusCard(card) {
  const column = closest(card ?? null, ".column");
  if (!card || !column) return;
  if (folded.has(column.id)) setFolded(column, false);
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
  watchEnds();
}

/** @param {ParentNode} within */
function showFolds(within) {
  for (const column of all(".column", within)) {
    const isFolded = folded.has(column.id);
    column.classList.toggle("folded", isFolded);
    one(".fold", column).ariaExpanded = String(!isFolded);
  }
}

function watchEnds() {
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
  showFolds(document);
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

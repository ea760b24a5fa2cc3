// The sheet that slides over the board: a card's page, a form, a report.

import { boardAddress } from "./board.js";
import { all, closest, morphChildren, on, one, raiseAgain } from "./dom.js";
import { HOME, hasStatus, read } from "./server.js";
import { patch, settleButtons } from "./steady.js";
import { complain } from "./toast.js";

const PARTS_MILLIS = 5000;

const drawer = /** @type {HTMLDialogElement} */ (one("#drawer"));
/**
 * Sheets that were left with something typed in them, by address. Opening one again brings it back as it was.
 * @type {Map<string, HTMLElement>}
 */
const drafts = new Map();
/** Grows whenever an answer that is on its way would be out of date. */
let generation = 0;
/** The same for a sheet that is being opened. */
let opening = 0;
/** The id of the card in the columns that was last opened. */
let opener = "";

/** @returns {HTMLElement | undefined} */
function current() {
  return all("#sheet", drawer)[0];
}

/**
 * @param {HTMLElement} sheet
 * @returns {boolean}
 */
function holdsTyping(sheet) {
  const isChanged = (/** @type {HTMLElement} */ field) =>
    field instanceof HTMLOptionElement
      ? field.selected !== field.defaultSelected
      : "defaultValue" in field && "value" in field && field.value !== field.defaultValue;
  return all(".chip", sheet).length > 0 || all("textarea, #fields :is(input, select > *)", sheet).some(isChanged);
}

function putAway() {
  generation += 1;
  const sheet = current();
  if (sheet?.dataset.source && holdsTyping(sheet)) drafts.set(sheet.dataset.source, sheet);
  sheet?.remove();
}

/** @param {string} address */
export function dropDraft(address) {
  drafts.delete(address);
}

/** @param {string} address */
function remember(address) {
  if (address !== location.pathname + location.search) history.pushState({ board: boardAddress() }, "", address);
}

/** @param {HTMLElement} sheet */
export function showSheet(sheet) {
  putAway();
  drawer.prepend(sheet);
  if (!drawer.open) {
    opener = closest(document.activeElement, ".card")?.id ?? "";
    drawer.showModal();
    raiseAgain();
  }
  settleButtons(sheet);
  sheet.dispatchEvent(new Event("sheetshown", { bubbles: true }));
  const first = all("[autofocus]", sheet)[0] ?? one(".sheet-body", sheet);
  first.focus();
  if (first instanceof HTMLInputElement) first.selectionStart = first.value.length;
  loadParts();
}

/** Fills in what the server has to ask another machine for. */
function loadParts() {
  if (document.hidden) return;
  for (const part of all("[data-load]", drawer)) {
    read(part.dataset.load ?? "").then(
      (content) => morphChildren(part, [...content.childNodes]),
      (problem) => part.replaceChildren(problem.message),
    );
  }
}

/** @param {string} address */
export async function openSheet(address) {
  if (address === current()?.dataset.source) return;
  const mine = ++opening;
  const draft = drafts.get(address);
  // An edit must keep what it began from, or it would undo what others have changed since.
  const fresh = draft?.matches(":has(#fields)") ? draft : one("#sheet", await read(address));
  if (mine !== opening) return;
  drafts.delete(address);
  showSheet(draft ?? fresh);
  if (draft) patch(draft, fresh);
  remember(address);
}

export function closeSheet() {
  putAway();
  opening += 1;
  drawer.close();
  raiseAgain();
  // The browser gives the focus back by itself, except to a card that has changed columns.
  document.getElementById(opener)?.querySelector("a")?.focus({ preventScroll: true });
  remember(boardAddress());
}

export async function refreshSheet() {
  const sheet = current();
  if (!sheet?.dataset.source || !sheet.hasAttribute("data-live")) return;
  const mine = ++generation;
  try {
    const fresh = one("#sheet", await read(sheet.dataset.source));
    if (mine === generation) patch(sheet, fresh);
  } catch (problem) {
    if (!hasStatus(problem, 404)) throw problem;
    // Its card is gone, but whatever was typed in it can still be copied.
    sheet.removeAttribute("data-live");
    if (mine === generation) complain("This card has been deleted.");
  }
}

setInterval(loadParts, PARTS_MILLIS);

on("click", "[data-discard]", (button) => button.closest("form")?.reset());

on("click", "a[data-sheet]", (link, event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  openSheet(link.getAttribute("href") ?? "").catch(complain);
});

/** The comment box comes into view with its buttons, or `Approve` would be the one nearest to the keyboard. */
function showCommentForm() {
  all("#comment:has(textarea:focus)")[0]?.scrollIntoView({ block: "nearest" });
}

on("click", "[data-focus]", (button) => {
  one(button.dataset.focus ?? "").focus();
  showCommentForm();
});

addEventListener("resize", showCommentForm);

on("click", "[data-close]", closeSheet);

// The second half of a double click on a card lands here too.
drawer.addEventListener("mousedown", (event) => {
  if (event.target === drawer && event.detail === 1) closeSheet();
});

drawer.addEventListener("close", () => {
  if (!drawer.open && current()) closeSheet();
});

addEventListener("popstate", () => {
  const address = location.pathname + location.search;
  if (location.pathname !== HOME) openSheet(address).catch(complain);
  else if (address === boardAddress()) closeSheet();
  else location.reload();
});

addEventListener("beforeunload", (event) => {
  const sheet = current();
  if (sheet?.isConnected && holdsTyping(sheet)) event.preventDefault();
});

/** Opens the sheet that the page's address names, if any. */
export async function followAddress() {
  if (location.pathname === HOME) return;
  await openSheet(location.pathname + location.search).catch((problem) => {
    if (hasStatus(problem, 0) || hasStatus(problem, 401)) throw problem;
    history.replaceState(null, "", boardAddress());
    complain(problem);
  });
}

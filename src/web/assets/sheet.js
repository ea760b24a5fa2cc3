// The sheet that slides over the board: a card's page, a form, a report.

import { boardAddress, focusCard } from "./board.js";
import { all, closest, morph, morphChildren, on, one } from "./dom.js";
import { Refusal, read } from "./server.js";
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
  const fields = /** @type {HTMLInputElement[]} */ (all("textarea, input[type=text]", sheet));
  return fields.some((field) => field.value !== field.defaultValue);
}

function putAway() {
  generation += 1;
  const sheet = current();
  if (sheet?.dataset.source && holdsTyping(sheet)) drafts.set(sheet.dataset.source, sheet);
  sheet?.remove();
}

/** @param {string} address */
function remember(address) {
  if (address !== location.pathname + location.search) history.pushState(null, "", address);
}

/** @param {HTMLElement} sheet */
export function showSheet(sheet) {
  putAway();
  drawer.prepend(sheet);
  if (!drawer.open) {
    opener = closest(document.activeElement, ".card")?.id ?? "";
    drawer.showModal();
  }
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
  const draft = drafts.get(address);
  drafts.delete(address);
  showSheet(draft ?? one("#sheet", await read(address)));
  remember(address);
  if (draft) await refreshSheet();
}

export function closeSheet() {
  putAway();
  drawer.close();
  // The browser gives the focus back by itself, except to a card that has changed columns.
  focusCard(document.getElementById(opener));
  remember(boardAddress());
}

export async function refreshSheet() {
  const sheet = current();
  if (!sheet?.dataset.source || !sheet.hasAttribute("data-live")) return;
  const mine = ++generation;
  try {
    const fresh = one("#sheet", await read(sheet.dataset.source));
    if (mine === generation) morph(sheet, fresh);
  } catch (problem) {
    if (!(problem instanceof Refusal && problem.status === 404)) throw problem;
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

on("click", "[data-focus]", (button) => one(button.dataset.focus ?? "").focus());

on("click", "[data-close]", closeSheet);

drawer.addEventListener("pointerdown", (event) => {
  if (event.target === drawer) closeSheet();
});

drawer.addEventListener("close", () => {
  if (!drawer.open && current()) closeSheet();
});

addEventListener("popstate", () => {
  const address = location.pathname + location.search;
  if (location.pathname !== new URL(boardAddress(), location.href).pathname) openSheet(address).catch(complain);
  else if (address === boardAddress()) closeSheet();
  else location.reload();
});

addEventListener("beforeunload", (event) => {
  const sheet = current();
  if (sheet && holdsTyping(sheet)) event.preventDefault();
});

/** Opens the sheet that the page came with, if its address named one. */
export function showFirstSheet() {
  const sheet = current();
  if (sheet) showSheet(sheet);
}

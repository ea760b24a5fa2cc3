// One line of news at the foot of the page.

import { on, one, raise } from "./dom.js";

const NEWS_MILLIS = 3500;
const toast = one("#toast");
let timer = 0;

/** @param {string} text */
export function tell(text) {
  show(text, "news");
  timer = setTimeout(() => toast.hidePopover(), NEWS_MILLIS);
}

/**
 * Stays until it is dismissed or replaced.
 * @param {unknown} problem
 */
export function complain(problem) {
  show(problem instanceof Error ? problem.message : String(problem), "problem");
}

/**
 * @param {string} text
 * @param {"news" | "problem"} kind
 */
function show(text, kind) {
  clearTimeout(timer);
  toast.className = kind;
  raise(toast);
  one("p", toast).textContent = text;
}

on("click", "#toast", () => toast.hidePopover());

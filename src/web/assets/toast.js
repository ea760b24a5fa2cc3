// One line of news at the foot of the page.

import { on, one, raise } from "./dom.js";
import { hasStatus } from "./server.js";

const GLANCE_MILLIS = 2000;
const MILLIS_PER_LETTER = 60;
const toast = one("#toast");
let timer = 0;

/** @param {string} text */
export function tell(text) {
  show(text, "news");
  timer = setTimeout(dismiss, GLANCE_MILLIS + MILLIS_PER_LETTER * text.length);
}

/**
 * Stays until it is dismissed or replaced.
 * @param {unknown} problem
 */
export function complain(problem) {
  show(problem instanceof Error ? problem.message : String(problem), "problem");
  toast.classList.toggle("unanswered", hasStatus(problem, 0));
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

export function dismiss() {
  toast.hidePopover();
}

on("click", "#toast", dismiss);

// Signing in and out. The address stays as it is, and so does any typing, unless the visitor signs out.

import { on, one, raiseAgain } from "./dom.js";
import { ask, HOME, KEY, Refusal } from "./server.js";

/** The address that this tab was at when it was asked to sign in, since opening a link replaces it. */
const WANTED = "workboard.wanted";
const dialog = /** @type {HTMLDialogElement} */ (one("#sign-in"));
const form = /** @type {HTMLFormElement} */ (one("form", dialog));

/** @param {boolean} isNeeded */
export function showSignIn(isNeeded) {
  if (isNeeded === dialog.open) return;
  if (isNeeded) {
    sessionStorage.setItem(WANTED, location.pathname + location.search);
    dialog.showModal();
  } else {
    sessionStorage.removeItem(WANTED);
    dialog.close();
  }
  raiseAgain();
}

/** @param {Record<string, string>} proof */
async function signIn(proof) {
  try {
    localStorage.setItem(KEY, await ask(form.action, new URLSearchParams(proof)));
    form.reset();
    one(".problem", form).replaceChildren();
    document.dispatchEvent(new Event("signedin"));
  } catch (problem) {
    if (!(problem instanceof Refusal)) throw problem;
    one(".problem", form).textContent = problem.message;
  }
}

/** Signs in, if the page was opened by a one-time link. */
export async function useLink() {
  if (location.pathname !== `${HOME}/sign-in`) return;
  const code = new URLSearchParams(location.hash.slice(1)).get("code");
  history.replaceState(null, "", sessionStorage.getItem(WANTED) ?? HOME);
  if (code) await signIn({ code });
}

on("submit", "#sign-in form", (_, event) => {
  event.preventDefault();
  signIn({ token: String(new FormData(form).get("token")) });
});

on("click", "#sign-out", async () => {
  const told = ask(`${HOME}/sign-out`, new URLSearchParams());
  // This is the key's only copy, so it is as good as ended even if the server is not reached.
  localStorage.removeItem(KEY);
  document.body.replaceChildren();
  await Promise.allSettled([told]);
  location.reload();
});

addEventListener("storage", (event) => {
  if (event.key !== KEY || event.newValue) return;
  document.body.replaceChildren();
  location.reload();
});

// A page that Back brings out of the browser's memory may be from before a sign-out.
addEventListener("pageshow", (event) => event.persisted && !localStorage.getItem(KEY) && location.reload());

dialog.addEventListener("cancel", (event) => event.preventDefault());

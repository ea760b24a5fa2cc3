// Starts the page, and keeps it in step with the server.

import "./drag.js";
import "./forms.js";
import "./keys.js";
import { refreshBoard } from "./board.js";
import { all, one, raise } from "./dom.js";
import { ask, giveUp, HOME, hasStatus } from "./server.js";
import { followAddress, refreshSheet } from "./sheet.js";
import { showSignIn, useLink } from "./sign-in.js";
import { complain, dismiss } from "./toast.js";

/** The least time between two questions, so that a burst of changes costs a few updates. */
const PACE_MILLIS = 200;
const IDLE_MILLIS = 1000;

/** The server's stamp for what the page shows, or is about to. */
let shown = "";
let updating = false;
let hasBegun = false;
let wake = () => {};

/** @param {string} stamp */
async function update(stamp) {
  [shown, updating] = [stamp, true];
  try {
    await Promise.all([refreshBoard(), hasBegun ? refreshSheet() : followAddress()]);
    hasBegun = true;
    showConnection("live");
  } catch (problem) {
    fail(problem);
  } finally {
    updating = false;
  }
}

/** @param {unknown} problem */
function fail(problem) {
  shown = "";
  if (hasStatus(problem, 401)) showConnection("signed-out");
  else if (hasStatus(problem, 0)) showConnection("lost");
  else complain(problem);
}

/** @param {"live" | "lost" | "signed-out"} state */
function showConnection(state) {
  const before = document.body.dataset.connection;
  document.body.dataset.connection = state;
  showSignIn(state === "signed-out");
  if (state === before) return;
  if (state === "lost") {
    giveUp();
    raise(one("#lost"));
  } else if (before === "lost") {
    one("#lost").hidePopover();
    if (one("#toast").matches(".unanswered")) dismiss();
    for (const line of all("form .unanswered")) line.replaceChildren();
  }
}

/** A browser allows a few connections to one server, so only the window in use has the server hold its answer. */
async function follow() {
  for (;;) {
    const waits = document.hasFocus() && shown !== "";
    try {
      const stamp = document.hidden ? shown : await ask(`${HOME}/changes${waits ? `?since=${shown}` : ""}`);
      if (stamp !== shown && !updating) update(stamp);
    } catch (problem) {
      fail(problem);
    }
    await new Promise((resolve) => {
      wake = () => resolve(undefined);
      setTimeout(resolve, document.hasFocus() && shown ? PACE_MILLIS : IDLE_MILLIS);
    });
  }
}

for (const type of ["visibilitychange", "signedin"]) document.addEventListener(type, () => wake());
await useLink();
follow();

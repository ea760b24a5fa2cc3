// Starts the page, and keeps it in step with the server.

import "./drag.js";
import "./forms.js";
import "./keys.js";
import { refreshBoard } from "./board.js";
import { one } from "./dom.js";
import { Refusal } from "./server.js";
import { refreshSheet, showFirstSheet } from "./sheet.js";

const RECONNECT_MILLIS = 3000;

/** @type {EventSource | undefined} */
let changes;
let reconnecting = 0;
let updating = false;
let behind = false;

/** However fast the changes come, one update is under way and at most one more is owed. */
async function update() {
  behind = true;
  if (updating) return;
  updating = true;
  try {
    while (behind) {
      behind = false;
      await Promise.all([refreshBoard(), refreshSheet()]);
    }
    showConnection("live");
  } catch (problem) {
    const status = problem instanceof Refusal ? problem.status : 0;
    // A filter that the server refuses has been reported already, and is no fault of the connection.
    if (status === 400) return;
    showConnection(status === 401 ? "signed-out" : "lost");
    listenLater();
  } finally {
    updating = false;
  }
}

/** @param {"live" | "lost" | "signed-out"} state */
function showConnection(state) {
  document.body.dataset.connection = state;
}

function listenLater() {
  changes?.close();
  clearTimeout(reconnecting);
  reconnecting = setTimeout(listen, RECONNECT_MILLIS);
}

/** A browser allows a few connections to one server, so a hidden tab gives up its own. */
function listen() {
  changes?.close();
  clearTimeout(reconnecting);
  if (document.hidden) return;
  changes = new EventSource(one("body").dataset.changes ?? "");
  // The first message comes at once, and covers whatever changed while nobody was listening.
  changes.onmessage = update;
  changes.onerror = () => {
    listenLater();
    update();
  };
}

document.addEventListener("visibilitychange", listen);
showFirstSheet();
listen();

// Talking to the server.

import { parse } from "./dom.js";

/**
 * What the server says of a write.
 * @typedef {object} Outcome
 * @property {string} [said] A sentence for the visitor.
 * @property {string} [open] The address of the sheet to show next.
 * @property {string} [sheet] The markup of a sheet that has no address.
 * @property {boolean} [close] The open sheet has done its job.
 * @property {string} [base] After a conflict, what the form's next save is to be compared with.
 */

export class Refusal extends Error {
  /**
   * @param {number} status 0 if the server was not reached.
   * @param {Outcome} outcome
   */
  constructor(status, outcome) {
    super(outcome.said);
    this.status = status;
    this.outcome = outcome;
  }
}

/**
 * @param {string} address
 * @returns {Promise<DocumentFragment>}
 */
export async function read(address) {
  return parse(await (await request(address, {})).text());
}

/**
 * @param {string} address
 * @param {URLSearchParams} fields
 * @returns {Promise<Outcome>}
 */
export async function write(address, fields) {
  return (await request(address, { method: "POST", body: fields })).json();
}

// Signing in leaves a key in the address. Unlike the cookie, storage is not shared with other ports of this host.
const WRITE_KEY = "workboard-key";
if (location.hash.startsWith("#key=")) {
  localStorage.setItem(WRITE_KEY, location.hash.slice("#key=".length));
  history.replaceState(null, "", location.pathname + location.search);
}

/**
 * @param {string} address
 * @param {RequestInit} options
 * @returns {Promise<Response>}
 */
async function request(address, options) {
  const headers = { "Workboard-Script": "1", "Workboard-Key": localStorage.getItem(WRITE_KEY) ?? "" };
  const response = await fetch(address, { ...options, headers }).catch(() => {
    throw new Refusal(0, { said: "The server did not answer. Check that it is running, and try again." });
  });
  if (response.ok) return response;
  // A proxy or the gateway's own guards answer in plain text.
  const ours = response.headers.get("Content-Type") === "application/json";
  throw new Refusal(response.status, ours ? await response.json() : { said: await response.text() });
}

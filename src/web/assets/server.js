// Talking to the server.

import { one, parse } from "./dom.js";

export const HOME = one("body").dataset.home ?? "";
/** Where the sign-in's key is stored. Unlike a cookie, storage is not shared with other ports of this host. */
export const KEY = "workboard-key";

/** How long a small request may take before it counts as lost. */
const BRIEF_MILLIS = 5000;
const READ_MILLIS = 15_000;
const DOWNLOAD_MILLIS = 600_000;
const SLOWEST_BYTES_A_MILLI = 20;
const WRITE_TRIES = 3;

/**
 * What the server says of a write.
 * @typedef {object} Outcome
 * @property {string} [said] A sentence for the visitor.
 * @property {string} [open] The address of the sheet to show next.
 * @property {string} [sheet] The markup of a sheet that has no address.
 * @property {boolean} [close] The open sheet has done its job.
 * @property {string} [base] The card's fields as they are now, for the next save to be compared with.
 * @property {string} [edit] The address of the form that changes the card that was made.
 * @property {number} [sending] Which sending was carried out. A server that has forgotten is taken to mean the first.
 */

export class Refusal extends Error {
  /**
   * @param {number} status 0 if no answer came, in which case a write may still have been carried out.
   * @param {Outcome} outcome
   */
  constructor(status, outcome) {
    super(outcome.said);
    this.status = status;
    this.outcome = outcome;
  }
}

/**
 * @param {unknown} problem
 * @param {number} status
 * @returns {boolean}
 */
export function hasStatus(problem, status) {
  return problem instanceof Refusal && problem.status === status;
}

/**
 * @param {string} address
 * @returns {Promise<DocumentFragment>}
 */
export async function read(address) {
  return parse(await (await request(address, {}, READ_MILLIS)).text());
}

/**
 * @param {string} address
 * @param {URLSearchParams} [fields] To be posted.
 * @returns {Promise<string>}
 */
export async function ask(address, fields) {
  return (await request(address, fields ? { method: "POST", body: fields } : {}, BRIEF_MILLIS)).text();
}

/** @returns {string} A name for one write. The server carries it out once, however often it is sent. */
export function nameWrite() {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

/**
 * @param {string} address
 * @param {URLSearchParams} fields
 * @param {string} name
 * @param {number} [sending] How often the visitor has sent it before.
 * @returns {Promise<Outcome>}
 */
export async function write(address, fields, name, sending = 0) {
  const headers = { "Workboard-Write": name, "Workboard-Sending": String(sending) };
  for (let tries = 1; ; tries += 1) {
    try {
      const response = await request(address, { method: "POST", body: fields, headers }, BRIEF_MILLIS);
      return { ...(await response.json()), sending: Number(response.headers.get("Workboard-Sending")) };
    } catch (problem) {
      const isHopeless = tries === WRITE_TRIES || document.body.dataset.connection === "lost";
      if (isHopeless || !hasStatus(problem, 0)) throw problem;
    }
  }
}

/**
 * @param {File} file
 * @returns {Promise<string>} The id by which a form names it.
 */
export async function upload(file) {
  const address = `${HOME}/uploads?${new URLSearchParams({ name: file.name, type: file.type })}`;
  const millis = READ_MILLIS + Math.ceil(file.size / SLOWEST_BYTES_A_MILLI);
  return (await request(address, { method: "POST", body: file }, millis)).text();
}

/**
 * @param {string} address
 * @returns {Promise<Blob>}
 */
export async function download(address) {
  return (await request(address, {}, DOWNLOAD_MILLIS)).blob();
}

let underWay = new AbortController();

/** Gives up on the requests that wait for an answer, but for a file, which may itself be what fills the line. */
export function giveUp() {
  underWay.abort();
  underWay = new AbortController();
}

/**
 * @param {string} address
 * @param {RequestInit} options
 * @param {number} millis
 * @returns {Promise<Response>} Its body has arrived whole.
 */
async function request(address, options, millis) {
  const headers = { ...options.headers, "Workboard-Key": localStorage.getItem(KEY) ?? "none" };
  const signal = AbortSignal.any([AbortSignal.timeout(millis), ...(millis > READ_MILLIS ? [] : [underWay.signal])]);
  const silence = () => new Refusal(0, { said: "The server did not answer. It is safe to try again." });
  // Through the cache, a request would wait behind a lost one for the same address.
  const response = await fetch(address, { ...options, headers, signal, cache: "no-store" })
    .then(async (head) => new Response(await head.blob(), head))
    .catch(() => Promise.reject(silence()));
  if (response.ok) return response;
  const { status } = response;
  const type = response.headers.get("Content-Type") ?? "";
  if (type === "application/json") throw new Refusal(status, await response.json());
  if (status >= 500) throw silence();
  // The gateway's own guards answer in plain text. A proxy's page is not for showing.
  const said = type.startsWith("text/plain") ? await response.text() : `That was refused on the way (${status}).`;
  throw new Refusal(status, { said });
}

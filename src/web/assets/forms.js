// Sending forms without leaving the page, so that a refusal loses no typing.

import { refreshBoard, reportRefusal } from "./board.js";
import { all, closest, on, one, parse } from "./dom.js";
import { filesOf } from "./files.js";
import { hasStatus, nameWrite, Refusal, upload, write } from "./server.js";
import { closeSheet, dropDraft, openSheet, refreshSheet, showSheet } from "./sheet.js";
import { settleButtons } from "./steady.js";
import { complain, tell } from "./toast.js";

const MINUTE = 60_000;

/** @type {WeakSet<HTMLFormElement>} */
const sending = new WeakSet();
/**
 * What a form held when it was sent.
 * @typedef {{ held: string, fields: URLSearchParams, files: ReturnType<typeof filesOf> }} Sending
 */
/**
 * Each form's writes that have had no answer, by address, since two buttons of a form may do different things.
 * @type {WeakMap<HTMLFormElement, Map<string, { name: string, sendings: Sending[] }>>}
 */
const unanswered = new WeakMap();

/**
 * @param {HTMLFormElement} form
 * @param {string} name
 * @returns {HTMLInputElement}
 */
function field(form, name) {
  return /** @type {HTMLInputElement} */ (one(`[name=${name}]`, form));
}

/**
 * @param {HTMLFormElement} form
 * @returns {string} All that the visitor has put in it.
 */
function contents(form) {
  const fields = /** @type {HTMLInputElement[]} */ (all("textarea, select, input:not([type=hidden]), .chip", form));
  return JSON.stringify(fields.map((each) => each.value || each.textContent));
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 */
async function send(form, button) {
  const question = form.dataset.confirm;
  if (sending.has(form) || (question && !confirm(question))) return;
  const fields = new URLSearchParams();
  for (const [name, value] of new FormData(form, button)) fields.append(name, String(value));
  const address = button?.getAttribute("formaction") ?? form.action;
  const [files, held, sheet] = [filesOf(form), contents(form), closest(form, "#sheet")];
  const writes = unanswered.get(form) ?? new Map();
  const { name, sendings } = writes.get(address) ?? { name: nameWrite(), sendings: [] };
  all(".problem", form)[0]?.replaceChildren();

  sending.add(form);
  form.ariaBusy = "true";
  try {
    const ids = [];
    for (const { file } of files) ids.push(await upload(file));
    if (ids.length) fields.set("files", ids.join(" "));
    unanswered.set(form, writes.set(address, { name, sendings }));
    const outcome = await write(address, fields, name, sendings.push({ held, fields, files }) - 1);
    const sent = sendings[outcome.sending ?? 0];
    if (contents(form) === sent.held) {
      form.reset();
      // The visitor may have gone on to another sheet meanwhile.
      await follow(sheet && !sheet.isConnected ? { said: outcome.said } : outcome);
    } else {
      dropSent(form, sent, outcome);
      if (outcome.edit && form.isConnected) await carryOver(form, sent, outcome.edit);
      tell(`${outcome.said ?? ""} What you have changed since is not sent yet.`);
    }
    writes.delete(address);
  } catch (problem) {
    if (!hasStatus(problem, 0) && !hasStatus(problem, 401)) writes.delete(address);
    explain(form, problem);
  } finally {
    sending.delete(form);
    form.ariaBusy = null;
    settleButtons(form);
  }
  await Promise.all([refreshBoard(), refreshSheet()]).catch(reportRefusal);
}

/**
 * Leaves in the form what was put in it while it was being sent.
 * @param {HTMLFormElement} form
 * @param {Sending} sent
 * @param {import("./server.js").Outcome} outcome
 */
function dropSent(form, { fields, files }, { base }) {
  for (const { chip } of files) chip.remove();
  if (base) field(form, "base").value = base;
  const sent = fields.get("comment");
  const box = sent ? field(form, "comment") : undefined;
  if (sent && box?.value.startsWith(sent)) box.setRangeText("", 0, sent.length);
}

/**
 * Moves what was changed in a new card's form to the form that edits that card, so that it is not made twice.
 * @param {HTMLFormElement} form
 * @param {Sending} sent
 * @param {string} address
 */
async function carryOver(form, { fields }, address) {
  await openSheet(address);
  const [next] = /** @type {HTMLFormElement[]} */ (all(`#fields[action="${address}"]`));
  if (!next) return;
  for (const [name, value] of new FormData(form)) {
    const isChanged = String(value) !== fields.get(name);
    if (isChanged && next.elements.namedItem(name)) field(next, name).value = String(value);
  }
  one(".files", next).append(...all(".chip", form));
  one(".when", next).replaceChildren(...one(".when", form).childNodes);
  dropDraft(form.getAttribute("action") ?? "");
}

/**
 * @param {HTMLFormElement} form
 * @param {unknown} problem
 */
function explain(form, problem) {
  const [line] = all(".problem", form);
  if (!(problem instanceof Refusal && line?.isConnected)) return complain(problem);
  line.textContent = problem.message;
  line.classList.toggle("unanswered", problem.status === 0);
  line.scrollIntoView({ block: "nearest" });
  // A button of its own overrules a clash, so that pressing Save again never does.
  if (problem.outcome.base) Object.assign(field(form, "replace"), { value: problem.outcome.base, hidden: false });
}

/** @param {import("./server.js").Outcome} outcome */
async function follow({ said, open, sheet, close }) {
  if (close) closeSheet();
  if (sheet) showSheet(one("#sheet", parse(sheet)));
  if (said) tell(said);
  if (open) await openSheet(open).catch(reportRefusal);
}

/**
 * Fills in what a template suggests, and keeps what the visitor has written.
 * @param {HTMLElement} choice
 */
function applyTemplate(choice) {
  const form = /** @type {HTMLFormElement} */ (closest(choice, "form"));
  const { priority = "", labels = "", outline = "" } = choice.dataset;
  const split = (/** @type {string} */ list) => list.split(",").flatMap((label) => label.trim() || []);
  const own = split(field(form, "labels").value).filter((label) => !split(form.dataset.labels ?? "").includes(label));
  const added = split(labels).filter((label) => !own.includes(label));
  const notes = field(form, "notes").value.replace(form.dataset.notes ?? "", "");
  field(form, "notes").value = [notes.trim(), outline].filter(Boolean).join("\n\n");
  field(form, "labels").value = [...own, ...added].join(", ");
  field(form, "priority").value = priority;
  Object.assign(form.dataset, { notes: outline, labels: added.join() });
}

on("submit", "form[data-write]", (form, event) => {
  event.preventDefault();
  send(/** @type {HTMLFormElement} */ (form), event.submitter).catch(complain);
});

on("keydown", "textarea", (notes, event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) notes.closest("form")?.requestSubmit();
});

on("change", "[name=templateId]", applyTemplate);

// The server deals in instants, and only the browser knows the visitor's time zone.
on("input", "[type=datetime-local]", (element) => {
  const { form, value } = /** @type {HTMLInputElement} */ (element);
  if (form) field(form, "scheduledAt").value = value && String(new Date(value).getTime());
});

document.addEventListener("sheetshown", () => {
  for (const picker of /** @type {HTMLInputElement[]} */ (all("[type=datetime-local]"))) {
    const at = Number(picker.form && field(picker.form, "scheduledAt").value);
    const local = new Date(at - new Date(at).getTimezoneOffset() * MINUTE);
    if (at && !picker.value) picker.defaultValue = local.toISOString().slice(0, "2000-01-01T00:00".length);
  }
});

on("pointerover", "time", (time) => {
  time.title = new Date(time.getAttribute("datetime") ?? "").toLocaleString();
});

// Sending forms without leaving the page, so that a refusal loses no typing.

import { refreshBoard } from "./board.js";
import { all, closest, on, one, parse } from "./dom.js";
import { Refusal, write } from "./server.js";
import { closeSheet, openSheet, refreshSheet, showSheet } from "./sheet.js";
import { complain, tell } from "./toast.js";

const MINUTE = 60_000;

/** @type {WeakSet<HTMLFormElement>} */
const sending = new WeakSet();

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
 * @param {HTMLElement | null} button
 */
async function send(form, button) {
  const question = form.dataset.confirm;
  if (sending.has(form) || (question && !confirm(question))) return;
  const fields = new URLSearchParams();
  for (const [name, value] of new FormData(form, button)) fields.append(name, String(value));
  const [problemLine] = all(".problem", form);
  problemLine?.replaceChildren();

  sending.add(form);
  form.ariaBusy = "true";
  try {
    const outcome = await write(button?.getAttribute("formaction") ?? form.action, fields);
    form.reset();
    await follow(outcome);
  } catch (problem) {
    if (!(problem instanceof Refusal && problemLine?.isConnected)) throw problem;
    problemLine.textContent = problem.message;
    problemLine.scrollIntoView({ block: "nearest" });
    if (problem.outcome.base) field(form, "base").value = problem.outcome.base;
  } finally {
    sending.delete(form);
    form.ariaBusy = null;
  }
}

/** @param {import("./server.js").Outcome} outcome */
async function follow({ said, open, sheet, close }) {
  if (close) closeSheet();
  if (sheet) showSheet(one("#sheet", parse(sheet)));
  if (open) await openSheet(open).catch(complain);
  if (said) tell(said);
  await Promise.all([refreshBoard(), refreshSheet()]).catch(complain);
}

/**
 * Fills in what a template suggests, and keeps what the visitor has written.
 * @param {HTMLElement} choice
 */
function applyTemplate(choice) {
  const form = /** @type {HTMLFormElement} */ (closest(choice, "form"));
  const { priority = "", labels = "", outline = "" } = choice.dataset;
  const without = (/** @type {string} */ name) =>
    field(form, name)
      .value.replace(form.dataset[name] ?? "", "")
      .replace(/^[,\s]+|[,\s]+$/g, "");
  field(form, "notes").value = [without("notes"), outline].filter(Boolean).join("\n\n");
  field(form, "labels").value = [without("labels"), labels].filter(Boolean).join(", ");
  field(form, "priority").value = priority;
  Object.assign(form.dataset, { notes: outline, labels });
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
    if (at) picker.valueAsNumber = (Math.floor(at / MINUTE) - new Date(at).getTimezoneOffset()) * MINUTE;
  }
});

on("pointerover", "time", (time) => {
  time.title = new Date(time.getAttribute("datetime") ?? "").toLocaleString();
});

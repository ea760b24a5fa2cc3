// Sending forms without leaving the page, so that a refusal loses no typing.

import { refreshBoard, reportRefusal } from "./board.js";
import { all, closest, on, one, parse } from "./dom.js";
import { filesOf } from "./files.js";
import { hasStatus, nameWrite, Refusal, upload, write } from "./server.js";
import { closeSheet, openSheet, refreshSheet, showSheet } from "./sheet.js";
import { settleButtons } from "./steady.js";
import { complain, tell } from "./toast.js";

const MINUTE = 60_000;

/** @type {WeakSet<HTMLFormElement>} */
const sending = new WeakSet();
/**
 * Each form's write that has had no answer: its name, and what the form held when it was first sent.
 * @type {WeakMap<HTMLFormElement, { name: string, held: string }>}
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
  const first = unanswered.get(form) ?? { name: nameWrite(), held };
  all(".problem", form)[0]?.replaceChildren();

  sending.add(form);
  form.ariaBusy = "true";
  try {
    const ids = [];
    for (const { file } of files) ids.push(await upload(file));
    if (ids.length) fields.set("files", ids.join(" "));
    unanswered.set(form, first);
    const outcome = await write(address, fields, first.name);
    unanswered.delete(form);
    const isTheOneSent = !outcome.repeat || first.held === held;
    if (isTheOneSent && contents(form) === held) {
      form.reset();
      // The visitor may have gone on to another sheet meanwhile.
      await follow(sheet && !sheet.isConnected ? { said: outcome.said } : outcome);
    } else {
      if (isTheOneSent) dropSent(form, fields, files, outcome);
      tell(`${outcome.said ?? ""} What you have added since is not sent yet.`);
    }
  } catch (problem) {
    if (!hasStatus(problem, 0) && !hasStatus(problem, 401)) unanswered.delete(form);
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
 * @param {URLSearchParams} fields
 * @param {{ chip: HTMLElement }[]} files
 * @param {import("./server.js").Outcome} outcome
 */
function dropSent(form, fields, files, { base }) {
  for (const { chip } of files) chip.remove();
  if (base) field(form, "base").value = base;
  const sent = fields.get("comment");
  const box = sent ? field(form, "comment") : undefined;
  if (sent && box?.value.startsWith(sent)) box.setRangeText("", 0, sent.length);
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

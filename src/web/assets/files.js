// Files: picking, pasting or dropping them on a form, and saving one from a card.

import { all, closest, on, one } from "./dom.js";
import { download } from "./server.js";
import { complain } from "./toast.js";

const SAVE_MILLIS = 60_000;

/** @type {WeakMap<Element, File>} */
const files = new WeakMap();

/**
 * @param {HTMLFormElement} form
 * @returns {{ chip: HTMLElement, file: File }[]}
 */
export function filesOf(form) {
  return all(".chip", form).map((chip) => ({ chip, file: /** @type {File} */ (files.get(chip)) }));
}

/**
 * @param {FileList | null | undefined} given
 * @returns {boolean} Whether the open sheet took them.
 */
function attach(given) {
  const [list] = all("#sheet .files");
  if (!list || !given?.length) return false;
  const most = Number(list.dataset.most);
  for (const file of given) {
    if (file.size > most) {
      complain(`${file.name} was not taken: it is over ${most / 2 ** 20} MiB.`);
      continue;
    }
    const look = { type: "button", className: "chip", textContent: file.name, ariaLabel: `Remove ${file.name}` };
    files.set(list.appendChild(Object.assign(document.createElement("button"), look)), file);
  }
  list.scrollIntoView({ block: "nearest" });
  return true;
}

on("change", "[type=file]", (element) => {
  const picker = /** @type {HTMLInputElement} */ (element);
  attach(picker.files);
  picker.value = "";
});

// Cells of a spreadsheet come as both text and a picture, and the text is what was meant.
on("paste", "#drawer", (_, event) => {
  const pasted = event.clipboardData;
  if (!pasted?.types.includes("text/plain") && attach(pasted?.files)) event.preventDefault();
});

// Left to itself, a browser would leave the page to show a dropped file.
for (const type of /** @type {const} */ (["dragover", "drop"])) {
  on(type, "body", (_, event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    if (type === "drop") attach(event.dataTransfer.files);
  });
}

on("click", ".chip", (chip) => {
  one("input", closest(chip, ".files") ?? document).focus();
  chip.remove();
});

on("reset", "form", (form) => {
  for (const chip of all(".chip", form)) chip.remove();
});

// A plain link would go without the key.
on("click", "a[download]", (link, event) => {
  event.preventDefault();
  download(link.getAttribute("href") ?? "").then((content) => {
    const href = URL.createObjectURL(content);
    Object.assign(document.createElement("a"), { href, download: link.getAttribute("download") }).click();
    setTimeout(() => URL.revokeObjectURL(href), SAVE_MILLIS);
  }, complain);
});

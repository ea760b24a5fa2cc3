// Dragging a card with a mouse or a pen. A finger scrolls the board, and moves cards through the menu.

import { holdBoard } from "./board.js";
import { all, closest, on, one } from "./dom.js";
import { moveCard, rowOf } from "./moves.js";

/** How far the pointer travels before a press is a drag and not a click. */
const SLACK = 5;
/** How near to an edge the pointer scrolls what is under it, and by how much each frame. */
const EDGE = 48;
const SCROLL_STEP = 12;

class Drag {
  /**
   * @param {HTMLElement} card
   * @param {PointerEvent} press
   */
  constructor(card, press) {
    this.card = card;
    this.press = press;
    this.pointer = press;
    this.box = card.getBoundingClientRect();
    this.release = holdBoard();
    this.ghost = /** @type {HTMLElement} */ (card.cloneNode(true));
    this.ghost.removeAttribute("id");
    this.ghost.classList.add("ghost");
    this.ghost.style.width = `${this.box.width}px`;
    document.body.append(this.ghost);
    card.classList.add("lifted");
    this.frame = requestAnimationFrame(() => this.draw());
  }

  /** @returns {{ column: HTMLElement, row: number, below: HTMLElement | undefined } | undefined} */
  target() {
    const { clientX, clientY } = this.pointer;
    const column = closest(document.elementFromPoint(clientX, clientY), ".column");
    if (!column) return undefined;
    const others = all(".card", column).filter((other) => other !== this.card && other.checkVisibility());
    const row = others.filter((other) => other.getBoundingClientRect().top + other.offsetHeight / 2 < clientY).length;
    return { column, row, below: others[row] };
  }

  draw() {
    const { clientX, clientY } = this.pointer;
    const [x, y] = [this.box.left + clientX - this.press.clientX, this.box.top + clientY - this.press.clientY];
    this.ghost.style.translate = `${x}px ${y}px`;
    unmark();
    const target = this.target();
    if (target) {
      target.column.classList.add("target");
      (target.below ?? one(".cards", target.column)).classList.add("drop");
      const list = one(".cards", target.column);
      const { top, bottom } = list.getBoundingClientRect();
      list.scrollTop += pull(clientY, top, bottom);
    }
    one(".columns").scrollLeft += pull(clientX, 0, innerWidth);
    this.frame = requestAnimationFrame(() => this.draw());
  }

  /** @param {boolean} dropped */
  end(dropped) {
    cancelAnimationFrame(this.frame);
    unmark();
    this.ghost.remove();
    this.card.classList.remove("lifted");
    const target = dropped ? this.target() : undefined;
    if (target && !(target.column.contains(this.card) && target.row === rowOf(this.card))) {
      moveCard(this.card, target.column, target.row);
    }
    this.release();
  }
}

function unmark() {
  for (const marked of all(".target, .drop")) marked.classList.remove("target", "drop");
}

/**
 * @param {number} at
 * @param {number} start
 * @param {number} end
 * @returns {number}
 */
function pull(at, start, end) {
  return SCROLL_STEP * (Number(at > end - EDGE) - Number(at < start + EDGE));
}

on("pointerdown", "[data-writable] .card", (card, press) => {
  if (press.button !== 0 || press.pointerType === "touch" || closest(press.target, "button")) return;
  /** @type {Drag | undefined} */
  let drag;
  const listening = new AbortController();
  const { signal } = listening;
  const finish = (/** @type {boolean} */ dropped) => {
    listening.abort();
    drag?.end(dropped);
  };
  const follow = (/** @type {PointerEvent} */ pointer) => {
    const travelled = Math.hypot(pointer.clientX - press.clientX, pointer.clientY - press.clientY);
    if (!drag && travelled > SLACK && card.isConnected) {
      drag = new Drag(card, press);
      // The release then lands on the body, so it does not click the card's link.
      document.body.setPointerCapture(press.pointerId);
    }
    if (drag) drag.pointer = pointer;
  };
  addEventListener("pointermove", follow, { signal });
  addEventListener("pointerup", () => finish(true), { signal });
  addEventListener("pointercancel", () => finish(false), { signal });
  addEventListener("keydown", (event) => event.key === "Escape" && finish(false), { signal });
});

on("dragstart", "[data-writable] .card", (_, event) => event.preventDefault());

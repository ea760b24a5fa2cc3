// Small helpers over the document.

/**
 * The element that the templates always provide.
 * @param {string} selector
 * @param {ParentNode} [within]
 * @returns {HTMLElement}
 */
export function one(selector, within = document) {
  const found = within.querySelector(selector);
  if (!(found instanceof HTMLElement)) throw new Error(`The page has no ${selector}.`);
  return found;
}

/**
 * @param {string} selector
 * @param {ParentNode} [within]
 * @returns {HTMLElement[]}
 */
export function all(selector, within = document) {
  return [...within.querySelectorAll(selector)].filter((found) => found instanceof HTMLElement);
}

/**
 * @param {EventTarget | null} target
 * @param {string} selector
 * @returns {HTMLElement | null}
 */
export function closest(target, selector) {
  return target instanceof Element ? target.closest(selector) : null;
}

/**
 * Handles an event on every element that matches, now or after an update.
 * @template {keyof DocumentEventMap} Type
 * @param {Type} type
 * @param {string} selector
 * @param {(element: HTMLElement, event: DocumentEventMap[Type]) => void} handle
 */
export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = closest(event.target, selector);
    if (element && !event.defaultPrevented) handle(element, event);
  });
}

/**
 * Markup from our own server, which has escaped everybody's text.
 * @param {string} markup
 * @returns {DocumentFragment}
 */
export function parse(markup) {
  const template = document.createElement("template");
  template.innerHTML = markup;
  return template.content;
}

/**
 * Shows `element` above everything. Whatever is outside an open dialog is inert, so it goes inside.
 * @param {HTMLElement} element
 */
export function raise(element) {
  (all("dialog[open]").at(-1) ?? document.body).append(element);
  element.showPopover();
}

/** Puts what was raised above a dialog that has just opened or closed. */
export function raiseAgain() {
  for (const element of all("[popover=manual]:popover-open")) raise(element);
}

/**
 * Makes `old` look like `fresh`, keeping each node that is in both, and so its focus, scroll position and typing.
 * Nodes are matched by id, or else by their order.
 * @param {Node} old
 * @param {Node} fresh
 */
export function morph(old, fresh) {
  if (!(old instanceof Element && fresh instanceof Element)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.hasAttribute("data-keep") || old.isEqualNode(fresh)) return;
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  morphChildren(old, [...fresh.childNodes]);
}

/**
 * @param {Element} parent
 * @param {ChildNode[]} wanted
 */
export function morphChildren(parent, wanted) {
  const wantedIds = new Set(wanted.map(idOf));
  /** @type {Map<string, Element>} */
  const byId = new Map();
  for (const child of [...parent.children].filter(idOf)) {
    if (wantedIds.has(child.id)) byId.set(child.id, child);
    else child.remove();
  }

  let next = parent.firstChild;
  const dropNext = () => {
    const dropped = next;
    next = dropped?.nextSibling ?? null;
    dropped?.remove();
  };
  for (const fresh of wanted) {
    const alike = next && !idOf(next) && next.nodeName === fresh.nodeName ? next : undefined;
    const kept = idOf(fresh) ? byId.get(idOf(fresh)) : alike;
    // Moving a node would blur it, so what stands before it goes instead.
    while (kept && next && next !== kept && !idOf(next)) dropNext();
    if (kept && kept === next) next = kept.nextSibling;
    else parent.insertBefore(kept ?? fresh, next);
    if (kept) morph(kept, fresh);
  }
  while (next) dropNext();
}

/**
 * Not the `id` property, which a form hides behind any field of that name.
 * @param {Node} node
 * @returns {string}
 */
function idOf(node) {
  return (node instanceof Element && node.getAttribute("id")) || "";
}

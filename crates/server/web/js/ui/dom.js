// Builds elements. Strings only ever become text nodes, and the page's policy forbids parsing markup at all.

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | readonly (Leaf | readonly Leaf[])[]} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes `onclick` and the like are listeners; `false` and nothing leave an attribute out
 * @param {Child[]} children
 */
function assemble(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (name.startsWith("aria-") && typeof value === "boolean") element.setAttribute(name, String(value));
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, String(value));
  }
  fill(element, ...children);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes | string} [attributes] a string is the class
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  const all = typeof attributes === "string" ? { class: attributes || null } : attributes;
  return assemble(document.createElement(tag), all, children);
}

/** @param {string} tag @param {Attributes} attributes @param {Child[]} children */
export function svg(tag, attributes, ...children) {
  return assemble(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Replaces what is in `parent`. @param {Element} parent @param {Child[]} children */
export function fill(parent, ...children) {
  const present = children.flat(2).filter((child) => child !== false && child != null && child !== "");
  parent.replaceChildren(...present.map((child) => (child instanceof Node ? child : String(child))));
}

/** Keeps a scrolling box at its end through `change`, unless the reader has scrolled away.
 * @param {Element} box @param {() => void} change */
export function following(box, change) {
  const atEnd = box.scrollHeight - box.scrollTop - box.clientHeight < 80;
  change();
  if (atEnd) box.scrollTop = box.scrollHeight;
}

/** Gives the focus back, after `redraw`, to the control with the same `data-focus`. @param {Element} box @param {() => void} redraw */
export function keepingFocus(box, redraw) {
  const name = box.contains(document.activeElement) && document.activeElement?.getAttribute("data-focus");
  redraw();
  const control = name && box.querySelector(`[data-focus="${CSS.escape(name)}"]`);
  if (control instanceof HTMLElement) control.focus({ preventScroll: true });
}

const TYPING_PAUSE_MS = 250;

/** @param {HTMLInputElement} input @param {(text: string) => unknown} action */
export function afterTyping(input, action) {
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  let timer;
  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(() => action(input.value), TYPING_PAUSE_MS);
  });
}

/** Runs `draw` at most once a frame. @param {() => void} draw */
export function eachFrame(draw) {
  let queued = false;
  return () => {
    if (queued) return;
    queued = true;
    requestAnimationFrame(() => {
      queued = false;
      draw();
    });
  };
}

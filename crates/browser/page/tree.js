// The page as it is drawn: one tree through shadow roots, slots and same-origin frames.
import { wrap } from "./outside.js";

/** @type {Set<ShadowRoot>} */
const attachedRoots = new Set();

/** A person can use what is in a closed shadow root, so the driver must see it too. */
export function openShadowRoots() {
  wrap(Element.prototype, "attachShadow", (call, _, args) => {
    args[0] = { ...args[0], mode: "open" };
    const root = call();
    attachedRoots.add(root);
    return root;
  });
}

export const shadowRoots = () => [...attachedRoots].filter((root) => root.isConnected);

/** @param {Window} other */
export function canReach(other) {
  try {
    return Boolean(other.document);
  } catch {
    return false;
  }
}

export const childWindows = () => Array.from({ length: window.length }, (_, i) => window[i]).filter(canReach);

/**
 * Tests by name, since `instanceof` fails for the elements of another frame.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Element | null} element
 * @param {Tag[]} tags
 * @returns {element is HTMLElementTagNameMap[Tag]}
 */
export const isTag = (element, ...tags) => tags.includes(/** @type {Tag} */ (element?.localName));

/** @param {Node} node @returns {node is Element} */
export const isElement = (node) => node.nodeType === Node.ELEMENT_NODE;

/** @param {Element} element */
export const styleOf = (element) => getComputedStyle(element);

/** @param {Element} element @returns {Iterable<Node>} */
export function childrenOf(element) {
  if (element.shadowRoot) return element.shadowRoot.childNodes;
  if (isTag(element, "slot") && element.assignedNodes().length > 0) return element.assignedNodes();
  if (isTag(element, "iframe")) return element.contentDocument?.body ? [element.contentDocument.body] : [];
  return element.childNodes;
}

/** @param {Element} element @returns {Element | null} */
export const frameOf = (element) =>
  element.ownerDocument === document ? null : (element.ownerDocument.defaultView?.frameElement ?? null);

/** @param {Element} element @returns {Element | null} */
export function parentOf(element) {
  return (
    element.assignedSlot ??
    element.parentElement ??
    /** @type {ShadowRoot | null} */ (element.parentNode)?.host ??
    frameOf(element)
  );
}

/**
 * The element itself or the nearest one around it that passes the test.
 * @param {Element | null} element
 * @param {(element: Element) => boolean} test
 */
export function closest(element, test) {
  while (element && !test(element)) element = parentOf(element);
  return element;
}

/** @param {Element} outer @param {Element | null} inner */
export const encloses = (outer, inner) => closest(inner, (element) => element === outer) !== null;

/**
 * Every element inside `scope`, in the order drawn.
 * @param {Element | null} scope
 */
export function elementsIn(scope = document.documentElement) {
  if (!scope) return [];
  const crosses = (/** @type {Element} */ element) => element.shadowRoot || isTag(element, "iframe", "slot");
  const plain = [...scope.querySelectorAll(":not(head, head *, script, style)")];
  // Most pages are one tree, and the browser lists that much faster than a script can walk it.
  if (!crosses(scope) && !plain.some(crosses)) return plain;
  /** @type {Element[]} */
  const all = [];
  const visit = (/** @type {Element} */ element) => {
    for (const child of childrenOf(element)) {
      if (!isElement(child) || isTag(child, "head", "script", "style")) continue;
      all.push(child);
      visit(child);
    }
  };
  visit(scope);
  return all;
}

/**
 * Where the viewport of an element's frame lies in ours.
 * @param {Element | null} frame
 * @returns {Coordinates}
 */
function originOf(frame) {
  if (!frame) return { x: 0, y: 0 };
  const [{ x, y }, { paddingLeft, paddingTop }] = [boxOf(frame), styleOf(frame)];
  return { x: x + frame.clientLeft + parseFloat(paddingLeft), y: y + frame.clientTop + parseFloat(paddingTop) };
}

/** @param {Element} element @param {DOMRect} [rect] one of its rectangles @returns {Box} */
export function boxOf(element, rect) {
  if (!rect && styleOf(element).display === "contents") {
    const contents = element.ownerDocument.createRange();
    contents.selectNodeContents(element);
    rect = contents.getBoundingClientRect();
  }
  const [{ x, y, width, height }, origin] = [rect ?? element.getBoundingClientRect(), originOf(frameOf(element))];
  return { x: x + origin.x, y: y + origin.y, width, height };
}

/**
 * The browser names the host for text that is drawn in one of its slots.
 * @param {Element} host
 * @param {number} x
 * @param {number} y
 */
function slotAt(host, x, y) {
  const texts = host.shadowRoot ? [...host.childNodes].filter((child) => child.nodeType === Node.TEXT_NODE) : [];
  const hit = texts.find((text) => {
    const range = host.ownerDocument.createRange();
    range.selectNode(text);
    return [...range.getClientRects()].some(
      ({ left, right, top, bottom }) => x >= left && x <= right && y >= top && y <= bottom,
    );
  });
  return /** @type {Text | undefined} */ (hit)?.assignedSlot;
}

/**
 * The element that a click there would land on.
 * @param {Coordinates} spot
 */
export function elementAt({ x, y }) {
  let hit = document.elementFromPoint(x, y);
  for (;;) {
    const frame = isTag(hit, "iframe") ? hit : null;
    const origin = originOf(frame ?? (hit && frameOf(hit)));
    const inner = (frame?.contentDocument ?? hit?.shadowRoot)?.elementFromPoint(x - origin.x, y - origin.y);
    if (!inner || inner === hit || !hit || !encloses(hit, inner))
      return (hit && slotAt(hit, x - origin.x, y - origin.y)) ?? hit;
    hit = inner;
  }
}

export function focusedElement() {
  let focused = document.activeElement;
  for (;;) {
    const inner = (isTag(focused, "iframe") ? focused.contentDocument : focused?.shadowRoot)?.activeElement;
    if (!inner) return focused;
    focused = inner;
  }
}

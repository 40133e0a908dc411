// Whether something lies over a control, and whether a person could tell.
import { PRESS_EVENTS, handlersOf, outerOf } from "./wiring.js";

const CONTENT = "a[href], button, input, select, textarea, img, video, canvas, iframe, svg, [role=dialog], [role=menu], [role=listbox]";

/** The element, or the nearest one around it, that is lifted out of the page's flow. @param {Element} element */
export function layerOf(element, positions = /fixed|absolute|sticky/) {
  let layer = /** @type {Element | null} */ (element);
  while (layer && !positions.test(getComputedStyle(layer).position)) layer = outerOf(layer);
  return layer;
}

/** @param {Element} element */
export function fillsWindow(element) {
  const { width, height } = element.getBoundingClientRect();
  return width >= innerWidth * 0.9 && height >= innerHeight * 0.9;
}

/** Canvases that have been seen as part of the page. @type {WeakSet<Element>} */
const pageCanvases = new WeakSet();

/** A game that the app has made to fill the window, which is no stray layer. @param {Element} layer */
const isEnlargedCanvas = (layer) => [layer, ...layer.querySelectorAll("canvas")].some((canvas) => pageCanvases.has(canvas)) && fillsWindow(layer);

/** Whether it shows nothing that would explain why it is in the way. @param {Element} layer */
function isBare(layer) {
  if (layer.matches("input, a[href], button, label, select, iframe")) return false;
  if (!layer.checkVisibility({ opacityProperty: true })) return true;
  const shown = (/** @type {Element} */ element) => element.checkVisibility({ opacityProperty: true, visibilityProperty: true });
  const speaks = (/** @type {Element} */ element) => [...element.childNodes].some((child) => child.nodeType === Node.TEXT_NODE && child.nodeValue?.trim());
  const inner = [...layer.querySelectorAll("*")];
  return ![layer, ...inner].some((element) => shown(element) && (speaks(element) || (element.matches(CONTENT) && !element.closest("svg[class*=absolute], canvas"))));
}

/** What lies over the element, where that is a layer of its own and not merely the edge of a scrolling pane. @param {Element} element */
export function layerOver(element) {
  const { x, y, width, height } = element.getBoundingClientRect();
  const hit = element.ownerDocument.elementFromPoint(x + width / 2, y + height / 2);
  if (hit && element.contains(hit)) return null;
  const cover = __vibeproof.coverOf(element);
  const layer = cover && layerOf(cover);
  return layer && !layer.contains(element) ? layer : null;
}

/**
 * `unseen` and `veil` fill the window and show nothing, the first not even a tint. A `patch` is smaller, and the
 * control shows through it. A `bar` is fixed, so scrolling may help. `content` explains itself, as a dialog does.
 * @param {Element} layer
 */
export function coverKind(layer) {
  const { position, backgroundColor, backgroundImage, backdropFilter, cursor, opacity } = getComputedStyle(layer);
  const [wholeWindow, invisible] = [position === "fixed" && fillsWindow(layer), !layer.checkVisibility({ opacityProperty: true })];
  if (layer.matches(":fullscreen") || isEnlargedCanvas(layer)) return "content";
  if (!isBare(layer)) return wholeWindow || position === "absolute" ? "content" : "bar";
  const clear = backgroundColor === "rgba(0, 0, 0, 0)" && backgroundImage === "none" && backdropFilter === "none";
  if (wholeWindow) return invisible || clear ? "unseen" : "veil";
  const opaque = !invisible && opacity === "1" && (!/rgba|\//.test(backgroundColor) || backgroundImage.includes("url("));
  return opaque || cursor !== "auto" || handlersOf(layer, PRESS_EVENTS) ? "content" : "patch";
}

/** @returns {(element: Element) => string | null} the kind of cover over an element */
export function coverage() {
  const edges = [[0.02, 0.5], [0.98, 0.5], [0.5, 0.98]].map(([x, y]) => document.elementFromPoint(innerWidth * x, innerHeight * y));
  const overPage = (/** @type {Element | null} */ layer) => layer && fillsWindow(layer) && /^[1-9]/.test(getComputedStyle(layer).zIndex);
  const veil = edges.map((hit) => hit && layerOf(hit, /fixed/)).find(overPage);
  const modal = document.querySelector("dialog:modal") ?? document.fullscreenElement;
  for (const canvas of document.querySelectorAll("canvas")) if (!layerOf(canvas, /fixed/) && !fillsWindow(canvas)) pageCanvases.add(canvas);
  const popups = [...document.querySelectorAll("[role=dialog], [role=alertdialog], [role=menu], [role=listbox]")];
  const popupIsOpen = popups.some((popup) => popup.checkVisibility({ opacityProperty: true, visibilityProperty: true }));
  /** @type {Map<Element, string>} */
  const kinds = new Map();
  return (element) => {
    if (modal && !modal.contains(element)) return "content";
    // Some dialogs switch the mouse off for the whole page, and forget to switch it back on.
    if (getComputedStyle(element).pointerEvents === "none") return document.body.style.pointerEvents === "none" && !popupIsOpen ? "unseen" : "content";
    const { top, bottom } = element.getBoundingClientRect();
    const layer = bottom < 0 || top > innerHeight ? veil && !layerOf(element, /fixed/) && veil : layerOver(element);
    if (!layer) return null;
    const kind = kinds.get(layer) ?? coverKind(layer);
    kinds.set(layer, kind);
    return popupIsOpen && kind !== "bar" ? "content" : kind;
  };
}

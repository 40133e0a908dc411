// Whether a person can see an element or a text, now or after scrolling.
import { childrenOf, closest, elementsIn, frameOf, isElement, isTag, parentOf } from "./tree.js";
import {
  computedStyle,
  isEmptyRegion,
  isInTopLayer,
  liesIn,
  memoized,
  regionInside,
  regionOf,
  showsIn,
} from "./regions.js";
import { endOf, isColorTransition, runningAnimations } from "./clock.js";
import { isFadedOut } from "./transparency.js";

/** A text that is partly clipped is measured word by word, up to this many characters. */
const LONGEST_MEASURED_TEXT = 20_000;
/** A word, or one character of a script that has no spaces. */
const WORD = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|[^\s\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]+/gu;

/** The side of a flip card that faces away. @param {Element} element */
function isBackFacing(element) {
  if (computedStyle(element).backfaceVisibility !== "hidden") return false;
  let turn = new DOMMatrix(computedStyle(element).transform);
  for (let outer = parentOf(element); outer; outer = parentOf(outer)) {
    if (computedStyle(outer).transformStyle !== "preserve-3d") break;
    turn = new DOMMatrix(computedStyle(outer).transform).multiply(turn);
  }
  return turn.m33 < 0;
}

/** Whether it is laid out, and yet nothing of it or in it is painted. @type {(element: Element) => boolean} */
export const isUnpainted = memoized((/** @type {Element} */ element) => {
  const [outer, frame] = [parentOf(element), frameOf(element)];
  if (isFadedOut(element) || isBackFacing(element)) return true;
  if (frame && outer === frame) return !isVisible(frame);
  return outer !== null && isUnpainted(outer) && !isInTopLayer(element);
});

/** @param {Element} element @returns {boolean} */
export function isVisible(element) {
  if (!element.checkVisibility({ visibilityProperty: true })) {
    const shown = (/** @type {Node} */ child) =>
      isElement(child) ? isVisible(child) : Boolean(visiblePart(child, element).trim());
    if (computedStyle(element).display !== "contents") return false;
    const boxed = closest(element, (outer) => computedStyle(outer).display !== "contents");
    return Boolean(boxed?.checkVisibility()) && [...childrenOf(element)].some(shown);
  }
  if (!showsIn(element.getBoundingClientRect(), regionOf(element)) || isUnpainted(element)) return false;
  // A collapsed panel may still show its border.
  return !element.hasChildNodes() || !isEmptyRegion(regionInside(element));
}

/** Whether the text directly inside an element needs no measuring, as is so for nearly all text. */
const showsAllItsText = memoized((/** @type {Element} */ element) => {
  const [box, region] = [element.getBoundingClientRect(), regionOf(element)];
  return regionInside(element) === region && box.width > 0 && box.height > 0 && liesIn(box, region);
});

/**
 * The words of a text node that a person can see.
 * @param {Node} node
 * @param {Element} parent the element that it is drawn in
 */
export function visiblePart(node, parent) {
  const text = node.nodeType === Node.TEXT_NODE ? (node.nodeValue ?? "") : "";
  if (!text.trim()) return text;
  const { visibility, contentVisibility } = computedStyle(parent);
  const isClosed = contentVisibility === "hidden" || (isTag(parent, "details") && !parent.open);
  if (visibility !== "visible" || isClosed || isUnpainted(parent)) return "";
  // The browser draws the text of a field by itself, so there is nothing to measure.
  if (isTag(parent, "option", "textarea")) return isVisible(parent) ? text : "";
  if (showsAllItsText(parent)) return text;

  const [region, range] = [regionInside(parent), parent.ownerDocument.createRange()];
  // The empty top of a line that is cut off may reach into the region.
  const shows = () => [...range.getClientRects()].some((line) => showsIn(line, region, line.height / 4));
  range.selectNodeContents(node);
  if (!shows()) return "";
  if (liesIn(range.getBoundingClientRect(), region) || text.length > LONGEST_MEASURED_TEXT) return text;
  return text.replace(WORD, (word, /** @type {number} */ start) => {
    range.setStart(node, start);
    range.setEnd(node, start + word.length);
    return shows() ? word : "";
  });
}

/** Whether `innerText` would give some of the element's own text that a person cannot see. */
export const hidesOwnText = memoized((/** @type {Element} */ element) => {
  const texts = [...childrenOf(element)].filter((child) => child.nodeType === Node.TEXT_NODE && child.nodeValue?.trim());
  if (texts.length === 0) return false;
  const isLaidOut = element.checkVisibility({ visibilityProperty: true }) || computedStyle(element).display === "contents";
  // The options of a closed `select` have no boxes, and are part of `innerText` all the same.
  const select = isTag(element, "option") && element.closest("select");
  if (select) return select.checkVisibility() && !isVisible(select);
  return isLaidOut && texts.some((text) => visiblePart(text, element) !== text.nodeValue);
});

/**
 * Whether something that is hidden now is being animated, and so may be about to show.
 * @param {number} withinMs longer animations do not count
 */
export function isRevealing(withinMs) {
  return runningAnimations().some((animation) => {
    const target = /** @type {KeyframeEffect | null} */ (animation.effect)?.target;
    if (!target || isColorTransition(animation) || endOf(animation) - Number(animation.currentTime) > withinMs) return false;
    return !isVisible(target) || [target, ...elementsIn(target)].some(hidesOwnText);
  });
}

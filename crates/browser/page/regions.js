// The region in which an element must lie for a person to see it, now or after scrolling.
import { isTag, parentOf, styleOf } from "./tree.js";

/** @typedef {{ left: number, right: number, top: number, bottom: number }} Region in its own frame's viewport */

/** @type {Region} */
const EVERYWHERE = { left: -Infinity, right: Infinity, top: -Infinity, bottom: Infinity };
/** @type {Region} */
const NOWHERE = { left: Infinity, right: -Infinity, top: Infinity, bottom: -Infinity };
/** Text for screen readers is clipped to one pixel, so a region must be larger than that to show anything. */
const MIN_VISIBLE_PIXELS = 1.5;

const afterThisTask = window.queueMicrotask.bind(window);

/**
 * Remembers each result until the running script ends, so that a look at the page measures each element once.
 * @template Key, Result
 * @param {(key: Key) => Result} compute
 * @returns {(key: Key) => Result}
 */
export function memoized(compute) {
  /** @type {Map<Key, Result>} */
  const results = new Map();
  return (key) => {
    const known = results.get(key);
    if (known !== undefined) return known;
    if (results.size === 0) afterThisTask(() => results.clear());
    const result = compute(key);
    results.set(key, result);
    return result;
  };
}

export const computedStyle = memoized(styleOf);

/** @param {Region} a @param {Region} b @returns {Region} */
function intersection(a, b) {
  if (b === EVERYWHERE) return a;
  return {
    left: Math.max(a.left, b.left),
    right: Math.min(a.right, b.right),
    top: Math.max(a.top, b.top),
    bottom: Math.min(a.bottom, b.bottom),
  };
}

/** @param {Region} region */
export const isEmptyRegion = ({ left, right, top, bottom }) =>
  right - left < MIN_VISIBLE_PIXELS || bottom - top < MIN_VISIBLE_PIXELS;

/** @param {Region} box @param {Region} region @param {number} leastHeight how much of its height must show */
export function showsIn(box, region, leastHeight = MIN_VISIBLE_PIXELS) {
  const [width, height] = [box.right - box.left, box.bottom - box.top];
  const { left, right, top, bottom } = intersection(box, region);
  const isEnough = right - left >= Math.min(width, MIN_VISIBLE_PIXELS) && bottom - top >= Math.min(height, leastHeight);
  return width > 0 && height > 0 && isEnough;
}

/** @param {Region} box @param {Region} region */
export const liesIn = (box, region) =>
  box.left > region.left - 1 && box.right < region.right + 1 && box.top > region.top - 1 && box.bottom < region.bottom + 1;

/** @param {string} length a computed length, such as `4px`, `50%` or `calc(100% - 4px)` @param {number} whole */
function pixelsOf(length, whole) {
  const terms = [...length.replaceAll("- ", "-").matchAll(/(-?[\d.]+(?:e[+-]?\d+)?)(%|px)/g)];
  return terms.reduce((sum, [, number, unit]) => sum + Number(number) * (unit === "%" ? whole / 100 : 1), 0);
}

/** @param {string} list */
const lengthsIn = (list) => list.match(/calc\([^)]*\)|-?[\d.][^\s,)]*/g) ?? [];

/** The bounds of what `clip-path` and `clip` leave of an element and of all inside it. @param {Element} element */
function shapeOf(element) {
  const { clipPath, clip, position } = computedStyle(element);
  if (clipPath === "none" && clip === "auto") return EVERYWHERE;
  const { left, right, top, bottom, width, height } = element.getBoundingClientRect();
  const [, shape, list = ""] = /^(\w+)\((.*)\)/.exec(clipPath) ?? [];
  const lengths = lengthsIn(list.split(/\b(?:round|at) /)[0]);
  if (shape === "inset") {
    const [above, after = above, below = above, before = after] = lengths;
    return {
      left: left + pixelsOf(before ?? "", width),
      right: right - pixelsOf(after ?? "", width),
      top: top + pixelsOf(above ?? "", height),
      bottom: bottom - pixelsOf(below ?? "", height),
    };
  }
  if (shape === "polygon") {
    const xs = lengths.filter((_, at) => at % 2 === 0).map((x) => left + pixelsOf(x, width));
    const ys = lengths.filter((_, at) => at % 2 === 1).map((y) => top + pixelsOf(y, height));
    return { left: Math.min(...xs), right: Math.max(...xs), top: Math.min(...ys), bottom: Math.max(...ys) };
  }
  if (shape === "circle" || shape === "ellipse")
    return lengths.some((radius) => pixelsOf(radius, width) < 1) ? NOWHERE : EVERYWHERE;
  if (clip === "auto" || !/absolute|fixed/.test(position)) return EVERYWHERE;
  const edges = clip.slice("rect(".length).split(",").map(parseFloat);
  const [above, after, below, before] = [0, width, height, 0].map((auto, at) => (isNaN(edges[at]) ? auto : edges[at]));
  return { left: left + before, right: left + after, top: top + above, bottom: top + below };
}

/**
 * All that scrolling can bring into a pane.
 * @param {Element} scroller
 * @param {Region} pane
 * @param {CSSStyleDeclaration} style
 * @returns {Region}
 */
function scrollableArea(scroller, pane, { direction, flexFlow, writingMode }) {
  const { scrollLeft, scrollTop, scrollWidth, scrollHeight, clientWidth, clientHeight } = scroller;
  // Such a pane may start at its far end, and scroll to negative offsets.
  const isReversed = direction === "rtl" || flexFlow.includes("reverse") || writingMode !== "horizontal-tb";
  const [across, down] = [scrollWidth - clientWidth, scrollHeight - clientHeight];
  return {
    left: pane.left - scrollLeft - (isReversed ? across : 0),
    right: pane.right - scrollLeft + across,
    top: pane.top - scrollTop - (isReversed ? down : 0),
    bottom: pane.bottom - scrollTop + down,
  };
}

/** The element whose `overflow` applies to the viewport. @param {Document} page */
const viewportOwner = (page) =>
  page.body && computedStyle(page.documentElement).overflow === "visible" ? page.body : page.documentElement;

/** @param {Document} page @returns {Region} */
const viewportOf = ({ defaultView }) => ({
  left: 0,
  top: 0,
  right: defaultView?.innerWidth ?? 0,
  bottom: defaultView?.innerHeight ?? 0,
});

/** A dialog stops the page from scrolling only while it is open. @param {Document} page */
const isLockedByDialog = (page) =>
  [...page.querySelectorAll("dialog:modal, [role=dialog], [role=alertdialog], [data-scroll-locked]")].some((dialog) =>
    dialog.checkVisibility({ visibilityProperty: true, opacityProperty: true }),
  ) || /hidden|clip/.test(viewportOwner(page).style.overflow);

const pageRegion = memoized((/** @type {Document} */ page) => {
  const [viewport, root] = [viewportOf(page), page.documentElement];
  const area = scrollableArea(page.scrollingElement ?? root, viewport, computedStyle(page.body ?? root));
  const { overflowX, overflowY } = computedStyle(viewportOwner(page));
  const { left, right } = /hidden|clip/.test(overflowX) ? viewport : area;
  const { top, bottom } = /hidden|clip/.test(overflowY) && !isLockedByDialog(page) ? viewport : area;
  return { left, right, top, bottom };
});

/** @param {Element} element @returns {Element | null} its parent within its own document */
const outerInPage = (element) => (element === element.ownerDocument.documentElement ? null : parentOf(element));

/** Whether `position: fixed` inside it is relative to it. */
const containsFixed = memoized((/** @type {Element} */ element) => {
  const { transform, translate, scale, rotate, perspective, filter, backdropFilter, contain, willChange } =
    computedStyle(element);
  return (
    [transform, translate, scale, rotate, perspective, filter, backdropFilter].some((value) => value !== "none") ||
    /paint|layout|strict|content/.test(contain) ||
    /transform|translate|scale|rotate|perspective|filter/.test(willChange)
  );
});

/** Modal dialogs and popovers are drawn above the page, and nothing around them affects them. @param {Element} element */
export const isInTopLayer = (element) => element.matches(":modal, :popover-open");

/** The region for an element's own box. @type {(element: Element) => Region} */
export const regionOf = memoized((/** @type {Element} */ element) => {
  const { position, display } = computedStyle(element);
  let container = outerInPage(element);
  let shape = shapeOf(element);
  if ((position === "absolute" || position === "fixed") && display !== "contents") {
    // It escapes the overflow of everything inside its containing block, but not a clip path.
    const isContainer = (/** @type {Element} */ outer) =>
      (position === "absolute" && computedStyle(outer).position !== "static") || containsFixed(outer);
    if (isInTopLayer(element)) container = null;
    while (container && !isContainer(container)) {
      shape = intersection(shape, shapeOf(container));
      container = isInTopLayer(container) ? null : outerInPage(container);
    }
  }
  if (container) return intersection(regionInside(container), shape);
  const page = element.ownerDocument;
  return intersection(position === "fixed" ? viewportOf(page) : pageRegion(page), shape);
});

/** The region for an element's content. It is the same object as `regionOf` if the element clips nothing. */
export const regionInside = memoized((/** @type {Element} */ element) => {
  const [outer, style, page] = [regionOf(element), computedStyle(element), element.ownerDocument];
  const containsPaint = /paint|strict|content/.test(style.contain);
  if (style.overflow === "visible" && !containsPaint) return outer;
  const hasNoPane = /^(inline|contents|table-row.*|table-(header|footer)-group)$/.test(style.display);
  if (hasNoPane || "ownerSVGElement" in element || isTag(element, "html") || element === viewportOwner(page))
    return outer;

  const box = element.getBoundingClientRect();
  const pane = {
    left: box.left + parseFloat(style.borderLeftWidth),
    right: box.right - parseFloat(style.borderRightWidth),
    top: box.top + parseFloat(style.borderTopWidth),
    bottom: box.bottom - parseFloat(style.borderBottomWidth),
  };
  const shown = intersection(outer, pane);
  /** @param {string} overflow @param {boolean} endsInEllipsis */
  const along = (overflow, endsInEllipsis) => {
    if (overflow === "visible" && !containsPaint) return outer;
    if (isEmptyRegion(shown)) return shown;
    if (endsInEllipsis) return EVERYWHERE;
    return /auto|scroll/.test(overflow) ? scrollableArea(element, pane, style) : shown;
  };
  const { left, right } = along(style.overflowX, style.textOverflow !== "clip");
  const { top, bottom } = along(style.overflowY, style.webkitLineClamp !== "none");
  return { left, right, top, bottom };
});

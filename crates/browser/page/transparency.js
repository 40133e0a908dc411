// Tells what is transparent because it is closed from what appears once a person points at it or scrolls to it.
import { closest, parentOf } from "./tree.js";
import { computedStyle, memoized } from "./regions.js";
import { wrap } from "./outside.js";

const CONTROLS = "a[href], button, input, select, textarea, label, [role=button], [tabindex='0'], [onclick]";
const PICTURES = "img, svg, canvas, video, iframe";
/** A control that appears on hover lies at most this deep in the row that is hovered. */
const HOVER_DEPTH = 4;
const POINTED_AT = /:not\(:hover\)|(?<!\\):(?:hover|focus(?:-within|-visible)?)\b/g;

/** @type {WeakSet<object>} */
const hoverListeners = new WeakSet();
/** @type {WeakSet<object>} */
const observedForScroll = new WeakSet();
let listensToScroll = false;

export function watchReveals() {
  wrap(IntersectionObserver.prototype, "observe", (call, _, [element]) => {
    call();
    observedForScroll.add(element);
  });
  wrap(EventTarget.prototype, "addEventListener", (call, target, [type]) => {
    call();
    if (type === "scroll") listensToScroll ||= !target || target === window || target === document;
    else if (target && (type === "mouseenter" || type === "pointerenter" || type === "mouseover"))
      hoverListeners.add(target);
  });
}

/** @param {CSSRuleList} rules @param {string} outer the selector that they are nested in @returns {string[]} */
function opacitySelectors(rules, outer) {
  return [...rules].flatMap((rule) => {
    const { selectorText, style, cssRules } = /** @type {Partial<CSSStyleRule>} */ (rule);
    const selector = (outer ? selectorText?.replaceAll(/(?<!\\)&/g, () => `:is(${outer})`) : selectorText) ?? outer;
    return [...(selector && style?.opacity ? [selector] : []), ...(cssRules ? opacitySelectors(cssRules, selector) : [])];
  });
}

/** A selector for what changes its opacity under the mouse or the focus. */
const hoverSelector = memoized((/** @type {Document | ShadowRoot} */ root) => {
  const selectors = [...root.styleSheets, ...root.adoptedStyleSheets].flatMap((sheet) => {
    try {
      return opacitySelectors(sheet.cssRules, "");
    } catch {
      // The rules of another origin's stylesheet cannot be read.
      return [];
    }
  });
  const hovered = selectors.filter((selector) => selector.search(POINTED_AT) >= 0);
  return `:is(${hovered.map((selector) => selector.replace(POINTED_AT, ":is(*)")).join()})`;
});

/** The props that React gave an element. @param {Element} element @returns {Record<string, unknown> | undefined} */
export function reactPropsOf(element) {
  const key = Object.keys(element).find((name) => name.startsWith("__reactProps"));
  return key && Reflect.get(element, key);
}

/** @param {Element} element */
function handlesHover(element) {
  const props = reactPropsOf(element);
  // React listens for every event on its root.
  const isReactRoot = Object.keys(element).some((name) => name.startsWith("__reactContainer"));
  return (
    (hoverListeners.has(element) && !isReactRoot) ||
    ["onMouseEnter", "onMouseOver", "onPointerEnter"].some(
      (name) => props?.[name] || Reflect.get(element, name.toLowerCase()),
    )
  );
}

/** @param {Element} element */
function isControlShownOnHover(element) {
  if (!element.matches(CONTROLS) && !element.querySelector(CONTROLS) && computedStyle(element).cursor !== "pointer")
    return false;
  if (element.matches(hoverSelector(/** @type {Document | ShadowRoot} */ (element.getRootNode())))) return true;
  /** @type {Element | null} */
  let outer = element;
  for (let depth = 0; outer && depth <= HOVER_DEPTH; depth++, outer = parentOf(outer))
    if (handlesHover(outer)) return true;
  return false;
}

/** @param {Element} element */
function appearsOnScroll(element) {
  const { top, bottom } = element.getBoundingClientRect();
  // Such sections wait until they are well inside the viewport.
  if (top >= 0 && bottom <= innerHeight * 0.8) return false;
  if (closest(element, (outer) => computedStyle(outer).position === "fixed")) return false;
  return (
    listensToScroll ||
    computedStyle(element).getPropertyValue("animation-timeline") !== "auto" ||
    closest(element, (outer) => observedForScroll.has(outer)) !== null
  );
}

/** A native field over its styled stand-in, or an empty layer that takes clicks. @param {Element} element */
const isHitArea = (element) =>
  element.matches("input, select") ||
  (!element.textContent?.trim() && !element.matches(PICTURES) && !element.querySelector(`${PICTURES}, ${CONTROLS}`));

/** Whether its own opacity hides it and all inside it. @param {Element} element */
export function isFadedOut(element) {
  const style = computedStyle(element);
  if (Number(style.opacity) > 0.01 || style.display === "contents") return false;
  if (style.pointerEvents === "none") return true;
  return !isHitArea(element) && !isControlShownOnHover(element) && !appearsOnScroll(element);
}

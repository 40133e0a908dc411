// What the layout checks need to know of a box: whether it scrolls or clips, and whether it hides things on purpose.
import { iconOf, squeeze } from "./controls.js";
import { handlersOf, outerOf } from "./wiring.js";

/** @typedef {{ start: "left" | "top", end: "right" | "bottom", overflow: "overflowX" | "overflowY" }} Axis */
/** @typedef {{ left: number, right: number, top: number, bottom: number }} Edges */

/** @type {Axis} */
export const ACROSS = { start: "left", end: "right", overflow: "overflowX" };
/** @type {Axis} */
export const DOWN = { start: "top", end: "bottom", overflow: "overflowY" };

export const DIALOGS = "dialog, [role=dialog], [role=alertdialog]";
/** Messages that go by themselves, drawings, and what is hidden from everybody. */
export const NOT_MEASURED = "svg, [role=img], .recharts-wrapper, [data-sonner-toast], [data-swipe-direction], [role=tooltip], [inert], [aria-hidden=true]";
const ARROW = /\b(prev|previous|next|scroll|slide|(chevron|arrow|caret|angle)-(left|right))\b|^[‹›←→<>«»❮❯◀▶]$/i;
const EXPANDS = /\b((read|show|see|view|load)( \d+)? (more|all|full)|\d+ more|expand|chevron-down)\b|^more\b|^[▾▼]$/i;
/** Narrower than this, a box that clips its labels is a sidebar folded to its icons. */
const FOLDED_WIDTH = 100;

/** @param {Element} element @returns {Edges} */
export function edgesOf(element) {
  const { left, right, top, bottom } = element.getBoundingClientRect();
  return { left, right, top, bottom };
}

/** @param {Edges} edges @param {Axis} axis */
export const lengthAlong = (edges, axis) => edges[axis.end] - edges[axis.start];

/** @param {Edges} edges @param {Edges} box @param {Axis} axis @returns {Edges} */
export const clippedAlong = (edges, box, { start, end }) => ({ ...edges, [start]: Math.max(edges[start], box[start]), [end]: Math.min(edges[end], box[end]) });

/** @param {Element} box @param {Axis} axis */
export const scrollsAlong = (box, axis) => /auto|scroll/.test(getComputedStyle(box)[axis.overflow]);

/** @param {Element} element */
export const isPainted = (element) => element.checkVisibility({ opacityProperty: true, visibilityProperty: true });

/** The element and those around it, up to `end`, which is left out. @param {Element} element @param {Element | null} end */
export function pathUp(element, end) {
  const path = [];
  for (let outer = /** @type {Element | null} */ (element); outer && outer !== end; outer = outerOf(outer)) path.push(outer);
  return path;
}

/** Its opening tag, by which a developer finds it in the source. @param {Element} element */
export function openingTag(element) {
  const classes = squeeze(element.getAttribute("class"));
  return `<${element.localName}${classes ? ` class="${__vibeproof.shorten(classes, 70)}"` : ""}>`;
}

/** @param {CSSStyleDeclaration} style */
export const isTransformed = ({ transform, translate, scale, rotate }) =>
  !/^(none|matrix\(1, 0, 0, 1, 0, 0\))$/.test(transform) || !/^(none|0(px|%)( 0(px|%))?)$/.test(translate) || !/^(none|1)$/.test(scale) || !/^(none|0deg)$/.test(rotate);

/** Whether its author put it somewhere other than where the flow would. @param {Element} element */
export function isDisplaced(element) {
  const style = getComputedStyle(element);
  const isOffset = style.position === "relative" && Boolean(parseFloat(style.left) || parseFloat(style.top));
  const isPulled = [style.marginLeft, style.marginRight, style.marginTop, style.marginBottom].some((margin) => parseFloat(margin) < -24);
  return /absolute|fixed/.test(style.position) || isOffset || isPulled || isTransformed(style);
}

/** The buttons in and beside a box that have such a name, or none. @param {Element} box @param {RegExp} name */
function buttonsNear(box, name) {
  const scope = box.parentElement?.parentElement ?? box;
  const buttons = [...scope.querySelectorAll("button, [role=button]")];
  return buttons.filter((button) => [button.ariaLabel, button.textContent, iconOf(button)].some((word) => name.test(squeeze(word))) || !(button.ariaLabel || squeeze(button.textContent) || iconOf(button)));
}

/** @param {Element} element */
function standsBesideItsLike(element) {
  const other = element.nextElementSibling ?? element.previousElementSibling;
  return other?.localName === element.localName && other.classList[0] === element.classList[0] && Math.abs(edgesOf(other).top - edgesOf(element).top) < 4;
}

/** A map or a board that is dragged, or a track that a script or an animation moves. @param {Element} element */
function isMovable(element) {
  const { cursor, touchAction } = getComputedStyle(element);
  const isEndless = (/** @type {Animation} */ animation) => animation.effect?.getComputedTiming().iterations === Infinity;
  return (
    /grab|move|all-scroll/.test(cursor) ||
    !/^(auto|manipulation)$/.test(touchAction) ||
    /translate|(^|[ ;-])left:/.test(element.getAttribute("style") ?? "") ||
    element.matches("[aria-roledescription]") ||
    Boolean(handlersOf(element, ["TouchStart", "TouchMove", "PointerMove"])) ||
    element.getAnimations().some(isEndless)
  );
}

/** @param {Element} box */
function fadesOut(box) {
  const layers = [getComputedStyle(box, "::after"), ...[...(box.parentElement?.children ?? []), ...box.children].map((near) => getComputedStyle(near))];
  const isFade = (/** @type {CSSStyleDeclaration} */ layer) => layer.position === "absolute" && layer.backgroundImage.includes("gradient") && parseFloat(layer.height) < box.clientHeight;
  return getComputedStyle(box).maskImage !== "none" || layers.some(isFade);
}

/**
 * Whether the box is a carousel, a map, or something folded up, so that what it clips can be brought into view.
 * @param {Element} box
 * @param {Element} element what it clips
 * @param {Axis} axis
 */
export function clipsOnPurpose(box, element, axis) {
  const [path, size] = [pathUp(element, box), lengthAlong(edgesOf(box), axis)];
  if (size < 8 || path.some(isDisplaced) || fadesOut(box)) return true;
  if (box.matches(DIALOGS)) return false;
  if ([...path.slice(1), box].some(isMovable)) return true;
  const { transitionProperty, transitionDuration } = getComputedStyle(box);
  const unfolds = (/** @type {RegExp} */ property) => parseFloat(transitionDuration) > 0 && property.test(transitionProperty);
  const isOutside = (/** @type {Element} */ button) => !path.at(-1)?.contains(button) && !button.closest("li");
  if (axis === ACROSS) {
    const hasSlides = !path.some((outer) => outer.localName === "tr") && path.some(standsBesideItsLike);
    return size < FOLDED_WIDTH || unfolds(/width/) || (hasSlides && buttonsNear(box, ARROW).some(isOutside));
  }
  const isScreen = size >= innerHeight * 0.7;
  const hasExpander = () => Boolean(box.parentElement?.querySelector("[aria-expanded=false]:not([aria-haspopup], [role=combobox])")) || buttonsNear(box, EXPANDS).some((button) => button !== element && __vibeproof.isVisible(button));
  const isPreview = getComputedStyle(box).maxHeight !== "none" && Boolean(box.nextElementSibling?.matches("button, a, :has(> :is(button, a):only-child)"));
  return !isScreen && (isPreview || unfolds(/height|all|rows/) || Boolean(handlersOf(box, ["Click"])) || hasExpander());
}

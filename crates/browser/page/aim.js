// Finds the spot where input will reach a target, and checks that it did.
import { CONTROL_ROLES, checkedOf, controlOf, describe, dropdownBoxesOf, isDisabled, labelsOf, roleOf, standInFor } from "./roles.js";
import { boxOf, closest, elementAt, encloses, focusedElement, isTag, styleOf } from "./tree.js";
import { isVisible } from "./visibility.js";
import { find, countMiss } from "./targets.js";
import { advance } from "./clock.js";
import { drawFrame } from "./outside.js";

/** Spots to try, as fractions of a box. A target whose middle half is covered counts as covered. */
const SPOTS = [
  [0.5, 0.5],
  [0.25, 0.5],
  [0.75, 0.5],
  [0.5, 0.25],
  [0.5, 0.75],
];
/** Block and inline alignments. Each gets a target out from under other sticky bars or columns.
 * @type {[ScrollLogicalPosition, ScrollLogicalPosition][]} */
const ALIGNMENTS = [
  ["center", "center"],
  ["end", "end"],
  ["start", "start"],
  ["start", "end"],
  ["end", "start"],
];

/**
 * The elements through which a person reaches this one.
 * @param {Element} element
 */
function surfacesOf(element) {
  const control = controlOf(element);
  // A word or icon inside a button often lets the mouse through to the button.
  const through = styleOf(element).pointerEvents === "none" && !CONTROL_ROLES.has(roleOf(element));
  const own = through ? closest(element, (outer) => styleOf(outer).pointerEvents !== "none") : element;
  const behind = own && own !== element && (own === control || styleOf(own).cursor === "pointer") ? [own] : [];
  const thumb = control.matches("input[type=range]") && !isVisible(control) ? standInFor(control) : null;
  const drawn = thumb ? [thumb] : dropdownBoxesOf(control);
  const input = isTag(control, "input") ? [control] : [];
  return [element, ...behind, ...drawn, ...labelsOf(control), ...input].filter(isVisible);
}

/**
 * Whether input that lands on `hit` goes to the element.
 * @param {Element} element
 * @param {Element | null} hit
 */
function reaches(element, hit) {
  // A disabled control often lets the mouse through to what is around it.
  if (hit && styleOf(element).pointerEvents === "none" && isDisabled(element) && encloses(hit, element)) return true;
  const surface = surfacesOf(element).find((candidate) => encloses(candidate, hit));
  // A link inside a label does not tick the label's box.
  return (
    surface !== undefined &&
    !(
      isTag(surface, "label") &&
      hit &&
      closest(hit, (outer) => outer === surface || outer.matches("a[href]")) !== surface
    )
  );
}

/** The spots of an element that lie in the viewport. @param {Element} element @returns {Coordinates[]} */
function spotsOf(element) {
  const boxes = surfacesOf(element).flatMap((surface) => {
    const lines = [...surface.getClientRects()];
    return lines.length > 0 ? lines.map((rect) => boxOf(surface, rect)) : [boxOf(surface)];
  });
  return boxes.flatMap(({ x, y, width, height }) => {
    const [left, top] = [Math.max(x, 0), Math.max(y, 0)];
    const [right, bottom] = [Math.min(x + width, innerWidth), Math.min(y + height, innerHeight)];
    if (right <= left || bottom <= top) return [];
    return SPOTS.map(([across, down]) => ({ x: left + (right - left) * across, y: top + (bottom - top) * down }));
  });
}

/** What would take a click meant for this element, as the page is scrolled now. @param {Element} element */
export function coverOf(element) {
  const hits = spotsOf(element).map(elementAt);
  return hits.some((hit) => reaches(element, hit)) ? null : (hits[0] ?? null);
}

/** @param {Element} element @param {ScrollLogicalPosition} block @param {ScrollLogicalPosition} inline */
export async function scrollIntoView(element, block, inline = block) {
  const surface = surfacesOf(element)[0] ?? element;
  const before = boxOf(surface);
  surface.scrollIntoView({ block, inline, behavior: "instant" });
  // Scroll events must come before the click, or they would close the menu that it opens.
  if (!sameBox(before, boxOf(surface))) await drawFrame();
}

/** @param {Box} a @param {Box} b */
const sameBox = (a, b) => Math.hypot(a.x - b.x, a.y - b.y, a.width - b.width, a.height - b.height) < 0.01;

/**
 * @typedef {object} Needs
 * @property {number} pause how long the target must keep its place, on the page's clock
 * @property {boolean} still false once the driver has given up on a target that never stops moving
 * @property {boolean} enabled
 * @property {boolean} scroll
 * @property {boolean} whole whether to bring all of it into view, for input at a point of the driver's choice
 */

/**
 * Waits one beat, and finds where the target can be reached.
 * @param {Target} target
 * @param {Needs} needs
 * @returns {Promise<Miss | { element: Element, spot: Coordinates }>}
 */
export async function reach(target, needs) {
  const earlier = find(target).map((element) => boxOf(element));
  await advance(needs.pause, false);
  const found = find(target);
  if (found.length !== 1) return countMiss(found);
  const [element] = found;
  const miss = (/** @type {Miss["miss"]} */ why, /** @type {Element[]} */ ...others) => ({
    miss: why,
    elements: [element, ...others].map(describe),
  });
  if (needs.still && !(earlier.length === 1 && sameBox(earlier[0], boxOf(element)))) return miss("moving");
  if (needs.enabled && isDisabled(element)) return miss("disabled");

  if (needs.whole) await scrollIntoView(element, "nearest");
  const free = () => spotsOf(element).find((spot) => reaches(element, elementAt(spot)));
  let spot = free();
  for (const [block, inline] of needs.scroll ? ALIGNMENTS : []) {
    if (spot) break;
    await scrollIntoView(element, block, inline);
    spot = free();
  }
  if (spot) return { element, spot };
  if (!element.isConnected) return miss("moving");
  const cover = coverOf(element);
  if (cover && encloses(cover, element) && (element.closest("[inert]") || styleOf(element).pointerEvents === "none"))
    return miss("inert");
  return cover ? miss("covered", cover) : miss("off_screen");
}

const MOUSE_EVENTS = [
  "pointerdown",
  "mousedown",
  "pointerup",
  "mouseup",
  "click",
  "dblclick",
  "auxclick",
  "contextmenu",
];

/** The press that is under way. @type {{ end: () => Miss | null } | null} */
let press = null;
/** @type {Element | null} */
let lastAimedAt = null;

/**
 * Watches the next press. One that would land elsewhere, since the page moved, is kept from the page.
 * @param {Target} target
 * @param {Element} aimed
 */
function watchPress(target, aimed) {
  const box = boxOf(aimed);
  const leavesField = isTag(focusedElement(), "input", "textarea");
  const stop = new AbortController();
  /** @type {Element | null} */
  let stray = null;
  let [pressed, released] = [false, false];
  const listen = (/** @type {Event} */ event) => {
    if (!event.isTrusted) return;
    const hit = /** @type {Element} */ (event.composedPath()[0]);
    if (event.type === "pointerup") released = reaches(aimed, hit);
    if (event.type === "pointerdown" && !pressed && !stray) {
      // A re-render on hover replaces the element, and its successor is as good.
      pressed = (aimed.isConnected ? [aimed] : find(target)).some((element) => reaches(element, hit));
      if (!pressed) stray = hit;
    }
    if (!stray) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  for (const view of new Set([window, aimed.ownerDocument.defaultView]))
    for (const type of MOUSE_EVENTS) view?.addEventListener(type, listen, { capture: true, signal: stop.signal });
  // A field that shows a message when it is left can push the button out from under the mouse.
  let slipped = false;
  aimed.ownerDocument.defaultView?.addEventListener(
    "pointerup",
    () => (slipped = leavesField && !released && isVisible(aimed) && !sameBox(box, boxOf(aimed))),
    { capture: true, once: true, signal: stop.signal },
  );
  press = {
    end() {
      stop.abort();
      if (pressed && !slipped) return null;
      return stray
        ? { miss: "covered", elements: [aimed, stray].map(describe) }
        : { miss: "moving", elements: [describe(aimed)] };
    },
  };
}

/** @returns {Miss | null} why the press that was watched did not land. A new document means that it did. */
export function endPress() {
  const miss = press?.end() ?? null;
  press = null;
  return miss;
}

/**
 * @param {Target} target
 * @param {Needs & { press: boolean, unless?: boolean | null }} needs `unless`: the state in which a box needs no click
 */
export async function aim(target, needs) {
  endPress();
  const reached = await reach(target, needs);
  if ("miss" in reached) return reached;
  const { element, spot } = reached;
  lastAimedAt = element;
  const checked = checkedOf(element);
  if (typeof needs.unless === "boolean" && checked === null)
    return { miss: "unsuitable", elements: [describe(element)], detail: "cannot be ticked" };
  if (needs.press && checked !== (needs.unless ?? undefined)) watchPress(target, element);
  return { spot, box: boxOf(element), checked };
}

/** Null once the element is gone, as when a ticked task leaves the list of open ones. */
export const checkedAfterClick = () => (lastAimedAt?.isConnected ? checkedOf(lastAimedAt) : null);

/** @param {Coordinates} spot @returns {Miss | null} why input there would not reach the element that was last aimed at */
export function missAt(spot) {
  const hit = elementAt(spot);
  if (!lastAimedAt || reaches(lastAimedAt, hit)) return null;
  const { x, y, width, height } = boxOf(lastAimedAt);
  const elements = [describe(lastAimedAt)];
  if (spot.x < x || spot.y < y || spot.x >= x + width || spot.y >= y + height)
    return {
      miss: "unsuitable",
      elements,
      detail: `does not hold that point: it is ${Math.round(width)} by ${Math.round(height)} pixels`,
    };
  return hit ? { miss: "covered", elements: [...elements, describe(hit)] } : { miss: "off_screen", elements };
}

/** @param {Coordinates} spot */
export const isFrameAt = (spot) => isTag(elementAt(spot), "iframe");

const SHORTEST_SWIPE = 150;

/**
 * The ends of a swipe across a box, or across the viewport.
 * @param {"left" | "right" | "up" | "down"} direction
 * @param {Box | null} box
 * @returns {Coordinates[]}
 */
export function swipePath(direction, box) {
  const { x, y, width, height } = box ?? { x: 0, y: 0, width: innerWidth, height: innerHeight };
  const [across, down] = { left: [-1, 0], right: [1, 0], up: [0, -1], down: [0, 1] }[direction];
  const ends = (/** @type {number[]} */ [start, size, room, sign]) => {
    const [low, high] = [Math.max(start, 0), Math.min(start + size, room)];
    const from = (low + high) / 2 - sign * (high - low) * 0.3;
    return [from, Math.min(Math.max(from + sign * Math.max((high - low) * 0.6, SHORTEST_SWIPE), 1), room - 1)];
  };
  const [xs, ys] = [ends([x, width, innerWidth, across]), ends([y, height, innerHeight, down])];
  return xs.map((_, at) => ({ x: xs[at], y: ys[at] }));
}

// Finds the controls that a finger cannot use: those that need hover, cannot be scrolled to, or stay under a bar.
import { ACROSS, DIALOGS, NOT_MEASURED, edgesOf, isPainted, openingTag, pathUp, scrollsAlong } from "./boxes.js";
import { iconOf, kindOf, labelOf, lineageOf } from "./controls.js";
import { disableHoverRules, faceOf, fillsRow, hiderOf, hoverRules, hoveredRowOf } from "./hover.js";
import { PRESS_EVENTS, handlersOf, nearestHandlers } from "./wiring.js";
import { fillsWindow, layerOf } from "./covers.js";
import { drawnElements } from "./fingerprint.js";
import { obstacleTo } from "./finger.js";
import { readLabel } from "./words.js";

/** Of the controls in one place of like rows, this many at each end are tried. */
const TRIED_AT_EACH_END = 4;
const MAX_REACH_TRIALS = 300;
const OPENS_MENU = /^more\b|\b(actions|options|menu|ellipsis|dots)\b|^[⋮⋯…]$|^\.\.\.$/i;
const SCROLLS_BY_CLICK = /\b(prev|previous|next|scroll|(chevron|arrow)-(left|right))\b|^[‹›←→]$/i;

/** @param {Element} element @param {string} kind */
function touchControl(element, kind) {
  const label = __vibeproof.shorten(labelOf(element, kind), 60);
  return { element, kind, label, lineage: lineageOf(element), meanings: readLabel(label, iconOf(element)).meanings };
}

/** @typedef {ReturnType<typeof touchControl>} TouchControl */

/** The enabled controls, hidden ones too, but not those behind an open dialog. */
function touchControls() {
  const modal = document.querySelector("dialog:modal");
  const veil = [0.02, 0.98].map((x) => document.elementFromPoint(innerWidth * x, innerHeight / 2)).map((hit) => hit && layerOf(hit, /fixed/)).find((layer) => layer && fillsWindow(layer));
  return drawnElements().flatMap((element) => {
    const kind = element.ownerDocument === document ? kindOf(element) : null;
    if (!kind || kind === "surface" || (kind === "clickable" && !handlersOf(element, PRESS_EVENTS))) return [];
    const isBehind = modal ? !modal.contains(element) : veil && !layerOf(element, /fixed/);
    return isBehind || element.parentElement?.closest(NOT_MEASURED) || element.matches("[aria-hidden=true]") || __vibeproof.isDisabled(element) ? [] : [touchControl(element, kind)];
  });
}

/** @param {TouchControl} control */
const showsToTouch = ({ element }) => isPainted(element) && element.getBoundingClientRect().width > 2 && __vibeproof.isVisible(element);

/** @param {TouchControl} control */
const opensMenu = ({ element, label }) => element.matches("[aria-haspopup]:not([role=combobox])") || OPENS_MENU.test(label);

/** Whether another control, which a finger can use, has the same name or address. @param {TouchControl} control @param {TouchControl[]} all */
function hasCounterpart({ element, label, lineage }, all) {
  const href = element.getAttribute("href");
  const isSame = (/** @type {TouchControl} */ other) => (href ? other.element.getAttribute("href") === href : label !== "" && other.label === label);
  const isInLikeRow = (/** @type {TouchControl} */ other) => other.lineage === lineage && other.element.className === element.className && other.element.parentElement?.className === element.parentElement?.className;
  return all.some((other) => other.element !== element && isSame(other) && !isInLikeRow(other) && showsToTouch(other) && !obstacleTo(other.element));
}

/** Whether a finger has another way to do what a hover-only control does. @param {TouchControl} control @param {Element} row @param {TouchControl[]} all */
function isOnlyAShortcut({ element, kind, label }, row, all) {
  const isRowsOwnAction = kind === "button" && !handlersOf(element, PRESS_EVENTS) && Boolean(element.parentElement?.closest("a[href]") ?? handlersOf(row, PRESS_EVENTS));
  const isAnchorOrGrip = /^#[^/!]/.test(element.getAttribute("href") ?? "") || /grab|move|resize/.test(getComputedStyle(element).cursor);
  const isSwiped = Boolean(nearestHandlers(element, ["TouchStart", "TouchMove"])) && [row, ...row.children].some((part) => handlersOf(part, ["TouchStart", "TouchMove"]));
  const isScrollArrow = SCROLLS_BY_CLICK.test(label) && [...row.querySelectorAll("*")].some((part) => scrollsAlong(part, ACROSS) || /dot|indicator/i.test(part.getAttribute("class") ?? ""));
  const isForPhones = (/** @type {TouchControl} */ other) => pathUp(other.element, row).some((part) => /(sm|md|lg|fine|hover\)\]):hidden/.test(part.getAttribute("class") ?? ""));
  const hasMenu = all.some((other) => row.contains(other.element) && (opensMenu(other) || isForPhones(other)) && showsToTouch(other));
  return isRowsOwnAction || isAnchorOrGrip || isSwiped || isScrollArrow || hasMenu || fillsRow(element, row);
}

/** The bar that the element is part of, if it is one that stays: not a menu, a toast or a notice that can be closed. @param {Element} hit @param {Element} control @param {TouchControl[]} all */
function lastingBar(hit, control, all) {
  const isOverPane = (/** @type {Element} */ layer) => pathUp(control, layer.parentElement).some((pane) => pane.scrollHeight > pane.clientHeight && /auto|scroll/.test(getComputedStyle(pane).overflowY));
  const layer = layerOf(hit, /fixed|sticky/);
  const pinned = layerOf(hit, /absolute/);
  const bar = layer && !layer.contains(control) ? layer : pinned?.parentElement?.contains(control) && isOverPane(pinned) && pinned;
  if (!bar || hit.closest(`${NOT_MEASURED.replace("svg, ", "")}, [role=menu], [role=listbox], [role=status], [role=alert], [aria-live]`) || bar.matches(DIALOGS)) return null;
  const closes = (/** @type {TouchControl} */ { element, meanings }) =>
    bar.contains(element) && ((meanings.includes("dismisses") && !meanings.includes("may_idle")) || element.matches("[aria-expanded=true]"));
  const { top, bottom } = edgesOf(bar);
  return bottom - top > innerHeight * 0.4 || /cookie/i.test(bar.textContent ?? "") || all.some(closes) ? null : bar;
}

/** @param {TouchControl} control @param {TouchControl[]} all @param {() => import("./hover.js").HoverRule[]} rules */
function problemOfControl(control, all, rules) {
  const { element } = control;
  const hider = hiderOf(element, rules);
  if (hider) {
    const row = hoveredRowOf(hider);
    return row && isPainted(row) && __vibeproof.isVisible(row) && !isOnlyAShortcut(control, row, all) ? { problem: "needs_hover", cause: hider, row } : null;
  }
  const { width, height } = element.getBoundingClientRect();
  const obstacle = isPainted(element) && width > 2 && height > 2 && getComputedStyle(element).pointerEvents !== "none" && obstacleTo(element);
  if (!obstacle) return null;
  if ("cutBy" in obstacle) return { problem: obstacle.axis === ACROSS ? "beyond_side" : "beyond_end", cause: obstacle.cutBy };
  const bar = lastingBar(obstacle.coveredBy, element, all);
  return bar && { problem: "covered", cause: bar };
}

/** What the last search found, by family. @type {Map<string, { problem: string, cause: Element, row?: Element, controls: TouchControl[] }>} */
const outOfReach = new Map();

/** One entry for each family of boxes, bars or rows, with the controls that it keeps from a finger. */
export function findUnreachable() {
  const all = document.body ? touchControls() : [];
  /** @type {import("./hover.js").HoverRule[] | undefined} */
  let rules;
  const places = Map.groupBy(all, ({ lineage, element }) => `${lineage} ${iconOf(element)} ${[...(element.parentElement?.children ?? [])].slice(0, 8).indexOf(element)}`);
  const tried = new Set([...places.values()].flatMap((members) => [...members.slice(0, TRIED_AT_EACH_END), ...members.slice(-TRIED_AT_EACH_END)]).slice(0, MAX_REACH_TRIALS));
  outOfReach.clear();
  for (const control of all.filter((it) => tried.has(it))) {
    const wrong = problemOfControl(control, all, () => (rules ??= hoverRules()));
    if (!wrong || hasCounterpart(control, all)) continue;
    const family = `${wrong.problem} ${lineageOf(wrong.cause)}`;
    const entry = outOfReach.get(family) ?? { ...wrong, controls: [] };
    // One row stands for all.
    if (!entry.row || entry.row.contains(control.element)) entry.controls.push(control);
    outOfReach.set(family, entry);
  }
  return [...outOfReach].map(([family, { problem, cause, controls }]) => ({ family, problem, cause: openingTag(cause), controls: controls.map(({ kind, label }) => ({ kind, label })) }));
}

/** @type {Set<string>} */
let shownBeforeTap = new Set();

/** @param {TouchControl} control */
const placeAndName = ({ lineage, label }) => `${lineage} ${label}`;

/** What to tap next: the row of hover-only controls, or else the control itself. @param {string} family */
export function prepareTap(family) {
  const { row, controls: [first] = [] } = outOfReach.get(family) ?? {};
  if (!row) return first && __vibeproof.targetOf(first.element);
  disableHoverRules();
  const shown = touchControls().filter(showsToTouch);
  shownBeforeTap = new Set(shown.map(placeAndName));
  const face = faceOf(row) ?? row;
  const leavesApp = (/** @type {HTMLAnchorElement | null} */ link) => link !== null && link.origin !== location.origin;
  const isRisky = leavesApp(face.closest("a")) || shown.some(({ element, meanings }) => element.contains(face) && meanings.includes("logs_out"));
  return isRisky ? null : __vibeproof.targetOf(face);
}

/** Whether the tap showed the controls, or opened a view that may have their like. @param {string} family */
export function tapGaveAccess(family) {
  const hidden = outOfReach.get(family)?.controls;
  // The tap loaded another page.
  if (!hidden) return true;
  const fresh = touchControls().filter((control) => showsToTouch(control) && !shownBeforeTap.has(placeAndName(control)));
  // Opening a row may be the same as its Edit or View, but never the same as its Delete or its menu.
  const doesMore = (/** @type {TouchControl} */ control) => control.meanings.includes("deletes") || opensMenu(control);
  return hidden.every(showsToTouch) || fresh.some((control) => !hidden.some(doesMore) || doesMore(control));
}

// Finds the controls that a stylesheet shows only under the mouse.
import { edgesOf, isPainted, isTransformed, pathUp } from "./boxes.js";
import { ownText } from "./content.js";

const HOVERED = /(?<!\\):hover\b/g;
const NEEDS_A_MOUSE = /\((any-)?(hover(: ?hover)?|pointer: ?fine)\)/g;

/** @typedef {{ selector: string, style: CSSStyleDeclaration }} HoverRule the selector matches with no mouse there */

/** @param {CSSRuleList} rules @param {string} outer the selector that they are nested in @returns {HoverRule[]} */
function hoverRulesIn(rules, outer) {
  return [...rules].flatMap((rule) => {
    const { selectorText, style, cssRules, media } = /** @type {Partial<CSSStyleRule & CSSMediaRule>} */ (rule);
    if (media && !matchMedia(media.mediaText.replace(NEEDS_A_MOUSE, "(min-width: 0)")).matches) return [];
    const selector = (outer ? selectorText?.replaceAll(/(?<!\\)&/g, () => `:is(${outer})`) : selectorText) ?? outer;
    const own = style && selector.search(HOVERED) >= 0 ? [{ selector: `:is(${selector.replace(HOVERED, ":is(*)")})`, style }] : [];
    return [...own, ...(cssRules ? hoverRulesIn(cssRules, selector) : [])];
  });
}

const readableRules = () =>
  [...document.styleSheets, ...document.adoptedStyleSheets].flatMap((sheet) => {
    try {
      return [sheet.cssRules];
    } catch {
      // The rules of another origin's stylesheet cannot be read.
      return [];
    }
  });

export const hoverRules = () => readableRules().flatMap((rules) => hoverRulesIn(rules, ""));

/** Chromium leaves `:hover` on what was last tapped. Not every phone does, so that must not count as a way in. */
export function disableHoverRules(lists = readableRules()) {
  for (const rule of lists.flatMap((list) => /** @type {CSSStyleRule[]} */ ([...list]))) {
    if (rule.selectorText?.search(HOVERED) >= 0) rule.selectorText = rule.selectorText.replace(HOVERED, ":not(*)");
    if (rule.cssRules) disableHoverRules([rule.cssRules]);
  }
}

/** For each way in which the element hides itself, whether a rule would undo it. @param {Element} element @returns {((rule: CSSStyleDeclaration) => boolean)[]} */
function undoingsOf(element) {
  const style = getComputedStyle(element);
  const inherits = element.parentElement !== null && getComputedStyle(element.parentElement).visibility === style.visibility;
  /** @type {[boolean, (rule: CSSStyleDeclaration) => boolean][]} */
  const ways = [
    [Number(style.opacity) <= 0.01, (rule) => parseFloat(rule.opacity) > 0],
    [style.display === "none", (rule) => !/^(none|)$/.test(rule.display)],
    [style.visibility === "hidden" && !inherits, (rule) => rule.visibility === "visible"],
  ];
  return ways.filter(([hides]) => hides).map(([, undoes]) => undoes);
}

/** The outermost element that hides the control, if the mouse would undo all that hides it. @param {Element} control @param {() => HoverRule[]} rules */
export function hiderOf(control, rules) {
  const isUndone = (/** @type {Element} */ element, /** @type {(rule: CSSStyleDeclaration) => boolean} */ undoes) => rules().some(({ selector, style }) => undoes(style) && element.matches(selector));
  const path = pathUp(control, document.body);
  if (!isPainted(control)) {
    const hiders = path.filter((element) => undoingsOf(element).length > 0);
    return hiders.every((element) => undoingsOf(element).every((undoes) => isUndone(element, undoes))) ? hiders.at(-1) : undefined;
  }
  if (__vibeproof.isVisible(control)) return undefined;
  // It slides in, or unfolds.
  const moves = (/** @type {CSSStyleDeclaration} */ rule) => /(^|[ ;])(transform|translate|scale|(max-)?(width|height)):/.test(rule.cssText);
  const isAway = (/** @type {Element} */ element) => isTransformed(getComputedStyle(element)) || element.clientWidth * element.clientHeight === 0;
  return path.slice(0, 3).find((element) => isAway(element) && !__vibeproof.isVisible(element) && isUndone(element, moves));
}

/** What a finger would tap in a row: its text, or else its picture. @param {Element} row */
export function faceOf(row) {
  const shown = [row, ...row.querySelectorAll("*")].filter(isPainted);
  const texts = shown.filter((element) => ownText(element).trim() && __vibeproof.isVisible(element));
  return texts.find((element) => !element.closest("button, label")) ?? texts[0] ?? shown.find((element) => element.matches("img, video, canvas"));
}

/** The row or card that the mouse must be over. @param {Element} hider */
export function hoveredRowOf(hider) {
  const around = pathUp(hider, document.body).slice(1);
  return around.find((outer) => /(^| )group(\/| |$)/.test(outer.getAttribute("class") ?? "")) ?? around.find((outer) => faceOf(outer));
}

/** Whether a tap on the row lands on the control, though it cannot be seen. @param {Element} control @param {Element} row */
export function fillsRow(control, row) {
  const area = (/** @type {import("./boxes.js").Edges} */ { left, right, top, bottom }) => (right - left) * (bottom - top);
  return control.checkVisibility({ visibilityProperty: true }) && area(edgesOf(control)) >= area(edgesOf(row)) * 0.6;
}

// The facts that expectations are judged on.
import { boxOf, elementsIn, encloses, focusedElement, isTag } from "./tree.js";
import { checkedOf, controlOf, describe, isDisabled, valueOf } from "./roles.js";
import { find, notOne } from "./targets.js";
import { holdsPhrase, likeness, shorten, showsPhrase, textOf, tidy } from "./text.js";
import { drawHeldFrames } from "./webgl.js";
import { scrollIntoSight } from "./aim.js";

/**
 * The lines of the page that are most like a phrase, in page order.
 * @param {string} phrase
 */
export function linesLike(phrase) {
  const lines = textOf().split("\n").map(tidy).filter(Boolean);
  // A label and its value often stand on two lines.
  const pairs = lines.map((line, at) => ({ at, text: `${line} ${lines[at + 1] ?? ""}`.trim() }));
  const scored = [...lines.map((text, at) => ({ at, text })), ...pairs].map((line) => ({
    ...line,
    score: Number(holdsPhrase(line.text, phrase)) + likeness(line.text, phrase),
  }));
  const best = scored.sort((a, b) => b.score - a.score)[0];
  return { closest: best && best.score > 0.45 ? best.text : null, all: shorten(lines.join(" | "), 4000) };
}

/**
 * @param {Target} target
 * @param {string[]} phrases to look for in its text
 */
export function inspect(target, phrases) {
  const found = find(target);
  if (found.length !== 1) return notOne(found);
  const [element] = found;
  const control = controlOf(element);
  const text = tidy(textOf(element));
  return {
    element: describe(element),
    text: shorten(text, 4000),
    holds: phrases.map((phrase) => showsPhrase(phrase, element)),
    value: valueOf(element),
    label: isTag(control, "select") ? tidy(control.selectedOptions[0]?.label ?? "") : null,
    checked: checkedOf(element),
    enabled: !isDisabled(element),
    focused:
      [element, control].includes(/** @type {Element} */ (focusedElement())) ||
      (element.shadowRoot !== null && encloses(element, focusedElement())),
    focus: describe(focusedElement() ?? document.documentElement),
  };
}

/**
 * Scrolls a target into view for a picture, and gives its place on the whole page.
 * @param {Target} target
 */
export async function frameTarget(target) {
  const found = find(target);
  if (found.length !== 1) return notOne(found);
  await scrollIntoSight(found[0], "nearest");
  const { x, y, width, height } = boxOf(found[0]);
  const fits = x > -1 && y > -1 && x + width < innerWidth + 1 && y + height < innerHeight + 1;
  return { box: { x: x + scrollX, y: y + scrollY, width, height }, fits };
}

/**
 * A hash of what is drawn on a canvas, which is far cheaper than a screenshot.
 * @param {Target} target
 * @returns {number | null} null if the target is no canvas, or one that cannot be read
 */
export function hashCanvas(target) {
  const [canvas, another] = find(target);
  if (another || !isTag(canvas, "canvas")) return null;
  try {
    const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d", { willReadFrequently: true });
    if (!copy) return null;
    copy.drawImage(canvas, 0, 0);
    const pixels = new Uint32Array(copy.getImageData(0, 0, canvas.width, canvas.height).data.buffer);
    let hash = 0;
    for (let at = 0; at < pixels.length; at++) hash = Math.imul((hash ^ pixels[at]) + (hash >>> 15), 0x01000193);
    return hash >>> 0;
  } catch {
    return null;
  }
}

/** @type {(() => void)[]} */
let undoPose = [];

/**
 * Readies the page for a picture: no blinking caret, and a grey bar in place of each secret.
 * @param {string[]} secrets
 */
export function pose(secrets) {
  drawHeldFrames();
  const restyle = (/** @type {Element} */ element, /** @type {Keyframe} */ style) => {
    // An animation restyles without touching the document, which the page may be watching.
    const effect = element.animate([style, style], { duration: 0, fill: "both" });
    undoPose.push(() => effect.cancel());
  };
  const focused = focusedElement();
  if (focused && valueOf(focused) !== null) restyle(focused, { caretColor: "transparent" });
  if (secrets.length === 0) return;
  for (const element of elementsIn()) {
    const own = [...element.childNodes]
      .map((child) => (child.nodeType === Node.TEXT_NODE ? child.nodeValue : ""))
      .join("");
    const shown = (isTag(element, "input", "textarea") ? element.value : own).toLowerCase();
    if (secrets.some((secret) => shown.includes(secret.toLowerCase())))
      restyle(element, { color: "transparent", backgroundColor: "gray" });
  }
}

export function endPose() {
  for (const undo of undoPose) undo();
  undoPose = [];
}

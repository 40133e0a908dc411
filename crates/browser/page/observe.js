// The facts that expectations are judged on.
import { boxOf, elementsIn, encloses, focusedElement, isTag, parentOf, styleOf } from "./tree.js";
import { checkedOf, chosenLabelOf, controlOf, describe, isDisabled, valueOf } from "./roles.js";
import { find, countMiss } from "./targets.js";
import { holdsPhrase, similarity, shorten, showsPhrase, textOf, collapseSpaces } from "./text.js";
import { colorsOf } from "./colors.js";
import { isVisible } from "./visibility.js";
import { outside } from "./outside.js";
import { drawHeldFrames } from "./webgl.js";
import { scrollIntoView } from "./aim.js";

/**
 * The lines of the page that are most like a phrase, in page order.
 * @param {string} phrase
 */
export function linesLike(phrase) {
  const lines = textOf().split("\n").map(collapseSpaces).filter(Boolean);
  // A label and its value often stand on two lines.
  const pairs = lines.map((line, at) => ({ at, text: `${line} ${lines[at + 1] ?? ""}`.trim() }));
  const scored = [...lines.map((text, at) => ({ at, text })), ...pairs].map((line) => ({
    ...line,
    score: Number(holdsPhrase(line.text, phrase)) + similarity(line.text, phrase),
  }));
  const best = scored.sort((a, b) => b.score - a.score)[0];
  return { closest: best && best.score > 0.45 ? best.text : null, all: shorten(lines.join(" | "), 4000) };
}

/** Whether half of its width and of its height is on screen, or it fills half of the room. @param {Element} element */
function isInView(element) {
  /** @type {Box[]} */
  const panes = [{ x: 0, y: 0, width: innerWidth, height: innerHeight }];
  let { position } = styleOf(element);
  for (let outer = parentOf(element); outer && position !== "fixed"; outer = parentOf(outer)) {
    const style = styleOf(outer);
    if (isTag(outer, "html", "body") || (position === "absolute" && style.position === "static")) continue;
    if (style.overflow !== "visible") panes.push(boxOf(outer));
    position = style.position;
  }
  const box = boxOf(element);
  const fits = (/** @type {"x" | "y"} */ axis, /** @type {"width" | "height"} */ size) => {
    const start = Math.max(...panes.map((pane) => pane[axis]));
    const end = Math.min(...panes.map((pane) => pane[axis] + pane[size]));
    const shown = Math.min(end, box[axis] + box[size]) - Math.max(start, box[axis]);
    return shown > 0 && shown >= Math.min(box[size], end - start) / 2;
  };
  return fits("x", "width") && fits("y", "height");
}

/** @param {Element} element @returns {"loaded" | "loading" | "broken" | null} null if it neither is nor holds an image */
function imageStateOf(element) {
  const images = [element, ...elementsIn(element)].filter((it) => isTag(it, "img")).filter((it) => it.checkVisibility());
  if (images.length === 0) return null;
  const pending = images.find((image) => !image.complete);
  if (!pending) return images.every((image) => image.naturalWidth > 0) ? "loaded" : "broken";
  if (pending.loading === "lazy" && isVisible(element)) pending.scrollIntoView({ block: "nearest", behavior: "instant" });
  // The driver does not await images, so its wait must take real time.
  outside.live = true;
  return "loading";
}

/**
 * @param {Target} target
 * @param {{ phrase?: string, inView?: boolean, image?: boolean, colors?: boolean }} asked what is measured only on demand
 */
export function inspect(target, asked) {
  const found = find(target);
  if (found.length !== 1) return countMiss(found);
  const [element] = found;
  const control = controlOf(element);
  const text = collapseSpaces(textOf(element));
  return {
    element: describe(element),
    text: shorten(text, 4000),
    hasPhrase: asked.phrase !== undefined && showsPhrase(asked.phrase, element),
    inView: Boolean(asked.inView) && isInView(element),
    image: asked.image ? imageStateOf(element) : null,
    ...(asked.colors && colorsOf(element)),
    value: valueOf(element),
    label: chosenLabelOf(element),
    checked: checkedOf(element),
    enabled: !isDisabled(element),
    focused:
      [element, control].includes(/** @type {Element} */ (focusedElement())) ||
      (element.shadowRoot !== null && encloses(element, focusedElement())),
    focus: describe(focusedElement() ?? document.documentElement),
  };
}

export const pageTitle = () => document.title;

/**
 * Scrolls a target into view for a screenshot, and gives its place on the whole page.
 * @param {Target} target
 */
export async function screenshotArea(target) {
  const found = find(target);
  if (found.length !== 1) return countMiss(found);
  await scrollIntoView(found[0], "nearest");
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
let screenshotCleanups = [];

/**
 * Prepares the page for a screenshot: no blinking caret, and a grey bar in place of each secret.
 * @param {string[]} secrets
 */
export function prepareScreenshot(secrets) {
  drawHeldFrames();
  const restyle = (/** @type {Element} */ element, /** @type {Keyframe} */ style) => {
    // An animation restyles without touching the document, which the page may be watching.
    const effect = element.animate([style, style], { duration: 0, fill: "both" });
    screenshotCleanups.push(() => effect.cancel());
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

export function finishScreenshot() {
  for (const undo of screenshotCleanups) undo();
  screenshotCleanups = [];
}

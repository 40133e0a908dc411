// Finds text that lies over other text, spills out of its box, or is cut off with no ellipsis.
import { ACROSS, DOWN, NOT_MEASURED, clippedAlong, clipsOnPurpose, edgesOf, isDisplaced, isPainted, lengthAlong, openingTag, pathUp, scrollsAlong } from "./boxes.js";
import { lineageOf, squeeze } from "./controls.js";

/** @typedef {import("./boxes.js").Edges} Edges */

const MAX_MEASURED_TEXTS = 2000;
/** Fewer pixels than this are rounding, or the overhang of a letter. */
const TEXT_SLACK = 5;
/** Larger letters are decoration, which may run off an edge. */
const LARGEST_READING_SIZE = 80;
const NO_COLOR = "rgba(0, 0, 0, 0)";

/** The band of a line that letters fill. Tightly set lines overlap outside it. @param {DOMRect} line @returns {Edges} */
const letterBand = ({ left, right, top, bottom, height }) => ({ left, right, top: top + height * 0.3, bottom: bottom - height * 0.3 });

/** @param {Edges} edges @param {Edges} box @param {import("./boxes.js").Axis} axis */
const pixelsBeyond = (edges, box, { start, end }) => Math.max(edges[end] - box[end], box[start] - edges[start]);

/** @param {Edges} edges @param {Edges} box */
const sticksOut = (edges, box) => [ACROSS, DOWN].some((axis) => pixelsBeyond(edges, box, axis) > TEXT_SLACK);

/** @param {Edges[]} lines @returns {Edges} */
const boundsOfLines = (lines) => ({
  left: Math.min(...lines.map((line) => line.left)),
  right: Math.max(...lines.map((line) => line.right)),
  top: Math.min(...lines.map((line) => line.top)),
  bottom: Math.max(...lines.map((line) => line.bottom)),
});

/** Whether a person can see where the box ends. @param {Element} box */
function hasVisibleEdge(box) {
  const { borderRightWidth, borderBottomWidth, borderBottomColor, backgroundColor, backgroundImage, backgroundClip, boxShadow } = getComputedStyle(box);
  const behind = pathUp(box, null).slice(1).map((outer) => getComputedStyle(outer).backgroundColor).find((color) => color !== NO_COLOR);
  const hasBorder = (parseFloat(borderRightWidth) > 0 || parseFloat(borderBottomWidth) > 0) && borderBottomColor !== NO_COLOR;
  const isFilled = backgroundImage !== "none" || ![NO_COLOR, behind ?? "rgb(255, 255, 255)"].includes(backgroundColor);
  return hasBorder || (isFilled && backgroundClip !== "text") || /[1-9]px/.test(boxShadow);
}

/** A bar of a chart is as long as its value, whatever its label needs. @param {Element} box */
function isSizedByData(box) {
  const sizeOf = (/** @type {Element | null | undefined} */ bar) => /(?:^|[ ;])(?:width|height|flex(?:-grow|-basis)?):([^;]*)/.exec(bar?.getAttribute("style") ?? "")?.[1];
  const size = sizeOf(box);
  if (size === undefined || squeeze(box.textContent).length > 40) return false;
  const others = box.parentElement?.parentElement?.querySelectorAll(`${box.localName}[style]`) ?? [];
  return !/^ ?\d+(px|r?em)$/.test(size) || [...others].some((other) => (sizeOf(other) ?? size) !== size);
}

/** Follows a text outwards through the boxes that it flows in. @param {Element} element @param {string} text @param {DOMRect[]} rects */
function measureText(element, text, rects) {
  let lines = rects.map(letterBand);
  /** @type {Element[]} */
  const boxes = [];
  /** @type {Element | undefined} */
  let cutBy;
  /** The scrolling pane or displaced box that it is part of. Null for the page. @type {Element | null} */
  let layer = null;
  for (const box of pathUp(element, document.body)) {
    const style = getComputedStyle(box);
    if (!/^(inline|contents|table-row.*|table-(header|footer)-group)$/.test(style.display)) {
      const endsInEllipsis = style.textOverflow !== "clip" || style.webkitLineClamp !== "none";
      for (const axis of [ACROSS, DOWN].filter((along) => /hidden|clip/.test(style[along.overflow]))) {
        const edges = edgesOf(box);
        const shown = lines.map((line) => clippedAlong(line, edges, axis));
        const isSliced = (/** @type {Edges} */ line, /** @type {number} */ at) =>
          pixelsBeyond(line, edges, axis) > (axis === ACROSS ? TEXT_SLACK : 1) && (lengthAlong(shown[at], axis) > 0 || (axis === ACROSS && element.closest("td") !== null && !element.closest("a, button")));
        const isPreview = axis === DOWN && style.maxHeight !== "none";
        if (!endsInEllipsis && !isPreview && lines.some(isSliced) && !clipsOnPurpose(box, element, axis)) cutBy ??= box;
        lines = shown.filter((line) => lengthAlong(line, axis) > 0);
      }
      if (scrollsAlong(box, ACROSS) || (scrollsAlong(box, DOWN) && box.scrollHeight > box.clientHeight)) layer = box;
      else boxes.push(box);
    }
    if (isDisplaced(box) || style.position === "sticky") layer = box;
    if (layer) break;
  }
  const bounds = boundsOfLines(lines);
  const escaped = lines.length > 0 ? boxes.filter((box) => sticksOut(bounds, edgesOf(box))) : [];
  return { element, text, width: Math.max(...rects.map((rect) => rect.width)), lines, bounds, layer, cutBy, escaped, block: boxes[0] };
}

/** @typedef {ReturnType<typeof measureText>} MeasuredText */

function measureTexts() {
  /** @type {MeasuredText[]} */
  const texts = [];
  const [walker, range] = [document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), document.createRange()];
  for (let node = walker.nextNode(); node && texts.length < MAX_MEASURED_TEXTS; node = walker.nextNode()) {
    const [element, text] = [node.parentElement, squeeze(node.nodeValue)];
    if (!element || !/[\p{L}\p{N}].*[\p{L}\p{N}]/u.test(text) || element.closest(`${NOT_MEASURED}, select, textarea, rt`) || !isPainted(element)) continue;
    range.selectNodeContents(node);
    const rects = [...range.getClientRects()].filter((rect) => rect.width > 0).slice(0, 200);
    if (rects.length > 0) texts.push(measureText(element, text, rects));
  }
  return texts;
}

/** Not a watermark, nor the back of a card. @param {Element} element */
function isMeantToBeRead(element) {
  const { color, fontSize, backgroundClip } = getComputedStyle(element);
  const alpha = backgroundClip === "text" ? 1 : Number(/(?:^rgba.*,|\/) ([\d.]+)\)$/.exec(color)?.[1] ?? 1);
  const strength = pathUp(element, null).reduce((product, outer) => product * Number(getComputedStyle(outer).opacity), alpha);
  return strength > 0.35 && parseFloat(fontSize) <= LARGEST_READING_SIZE && __vibeproof.isVisible(element.closest("td") ? (element.closest("table") ?? element) : element);
}

/** @param {MeasuredText} a @param {MeasuredText} b @returns {Edges | undefined} */
function sharedArea(a, b) {
  const shared = (/** @type {Edges} */ one, /** @type {Edges} */ other) => clippedAlong(clippedAlong(one, other, ACROSS), other, DOWN);
  const isLarge = (/** @type {Edges} */ area) => lengthAlong(area, ACROSS) > TEXT_SLACK && lengthAlong(area, DOWN) > 1;
  if (a.element === b.element || a.text === b.text || !isLarge(shared(a.bounds, b.bounds))) return undefined;
  return a.lines.flatMap((line) => b.lines.map((other) => shared(line, other))).find(isLarge);
}

/** Plain text pinned to a corner of the box that `under` flows in, as a price or a date is. A badge has a ground. @param {MeasuredText} pinned @param {MeasuredText} under */
function isPinnedOver({ element, layer }, under) {
  if (!layer || getComputedStyle(layer).position !== "absolute" || isPlacedFreely(layer)) return false;
  const holder = /** @type {HTMLElement} */ (layer).offsetParent;
  const [size, otherSize] = [element, under.element].map((it) => parseFloat(getComputedStyle(it).fontSize));
  const hasGround = pathUp(element, layer.parentElement).some((box) => getComputedStyle(box).backgroundColor !== NO_COLOR || getComputedStyle(box).backgroundImage !== "none");
  return holder !== null && pathUp(under.element, under.layer).includes(holder) && !hasGround && !layer.querySelector("img, canvas, video") && Math.max(size / otherSize, otherSize / size) < 2;
}

/** An overlay, or a label that a script puts on a drawing. @param {Element} layer */
const isPlacedFreely = (layer) => getComputedStyle(layer).pointerEvents === "none" || /left|top|transform/.test(layer.getAttribute("style") ?? "");

/** @param {MeasuredText} text @param {MeasuredText[]} texts @param {MeasuredText[]} layered */
function problemOfText(text, texts, layered) {
  const { escaped, bounds, cutBy } = text;
  for (const other of escaped.length > 0 ? texts : layered) {
    const area = sharedArea(text, other);
    if (!area || !isMeantToBeRead(other.element)) continue;
    const left = other.layer === text.layer && escaped.find((box) => !box.contains(other.element) && sticksOut(area, edgesOf(box)));
    const box = left || (isPinnedOver(other, text) && text.block);
    if (box && !isSizedByData(box)) return { problem: "overlaps", box, other: other.text };
  }
  const framed = escaped.find(hasVisibleEdge);
  if (framed) return isSizedByData(framed) ? null : { problem: "spills", box: framed };
  if (cutBy) return isSizedByData(cutBy) ? null : { problem: "cut_off", box: cutBy };
  const screen = document.documentElement.clientWidth;
  // A page that is simply wider than the screen is an `overflow`.
  const isItsOwnDoing = escaped[0] === text.block || lengthAlong(bounds, ACROSS) > screen;
  const leavesScreen = pixelsBeyond(bounds, { ...bounds, left: -scrollX, right: screen - scrollX }, ACROSS) > TEXT_SLACK;
  return escaped.length > 0 && !text.layer && leavesScreen && isItsOwnDoing ? { problem: "spills", box: escaped[0] } : null;
}

/** One entry for each family of boxes, with the elements whose text does not fit. */
export function findClippedText() {
  /** @type {Map<string, { family: string, problem: string, text: string, other?: string, box: string, elements: string[] }>} */
  const found = new Map();
  const texts = document.body ? measureTexts() : [];
  const layered = texts.filter((text) => text.layer && getComputedStyle(text.layer).position === "absolute");
  // The widest text comes first, since it is mostly what pushes the others out.
  for (const text of texts.toSorted((a, b) => b.width - a.width)) {
    const wrong = problemOfText(text, texts, layered);
    if (!wrong || !isMeantToBeRead(text.element)) continue;
    const family = `${lineageOf(wrong.box)} ${wrong.box.classList[0] ?? ""}`;
    const entry = found.get(family) ?? { ...wrong, family, text: text.text.slice(0, 300), box: openingTag(wrong.box), elements: [] };
    entry.elements = [...new Set([...entry.elements, openingTag(text.element)])];
    found.set(family, entry);
  }
  return [...found.values()];
}

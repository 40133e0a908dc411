// The rows of a list of records, and the text of the page in a form that two moments can be compared by.
import { drawnElements, hashText, storedText } from "./fingerprint.js";
import { PASSING } from "./deletion.js";
import { ownText } from "./content.js";
import { iconOf, squeeze } from "./controls.js";

/**
 * What the rows of one list share.
 * @typedef {{ path: string, classes: string[], parentClass: string }} RowShape
 */

const MAX_LINES = 3000;
const ROW = "li, tr, article, [role=listitem], [role=row]";
const ROLE_OF_TAG = new Map(Object.entries({ li: "listitem", tr: "row", article: "article" }));
const ERROR_CLASS = /^(text-(red|rose)-\d+|(text-)?(destructive|danger)|[\w-]*error[\w-]*)$/;

/** A selector of the tags from the body down. @param {Element} element @returns {string} */
const pathOf = (element) => (element === document.body || !element.parentElement ? "body" : `${pathOf(element.parentElement)} > ${CSS.escape(element.localName)}`);

/** @param {Element} element @param {string} name */
const mentions = (element, name) => (element.textContent ?? "").toLowerCase().includes(name.toLowerCase());

/** The shape of the two rows that hold these two elements. @param {Element | undefined} first @param {Element | undefined} second */
export function shapeOfRowsWith(first, second) {
  if (!first || !second || first === second || pathOf(first) !== pathOf(second)) return null;
  let [one, other] = [first, second];
  while (one.parentElement && other.parentElement && one.parentElement !== other.parentElement) [one, other] = [one.parentElement, other.parentElement];
  // Rows may be grouped under headings, and then it is the groups that are siblings.
  const [inner, otherInner] = [first.closest(ROW), second.closest(ROW)];
  if (inner && otherInner && one.contains(inner)) [one, other] = [inner, otherInner];
  return { path: pathOf(one), classes: [...one.classList].filter((name) => other.classList.contains(name)), parentClass: one.parentElement?.getAttribute("class") ?? "" };
}

/** The shape of the rows that show these two names. Of several lists it takes the one with most controls. @param {string} one @param {string} other */
function shapeOfRowsNamed(one, other) {
  const candidates = drawnElements().filter((element) => !element.closest(`${PASSING}, select, textarea`));
  const holders = (/** @type {string} */ name) => candidates.filter((element) => ownText(element).toLowerCase().includes(name.toLowerCase()) && __vibeproof.isVisible(element));
  const others = holders(other);
  const shapes = holders(one).flatMap((first) => others.flatMap((second) => shapeOfRowsWith(first, second) ?? []));
  const worth = (/** @type {RowShape} */ shape) => {
    const row = rowsOf(shape, []).find((element) => mentions(element, one));
    return 1000 * (row?.querySelectorAll("button, input, a, select").length ?? 0) + (row?.textContent?.length ?? 0);
  };
  return shapes.toSorted((a, b) => worth(b) - worth(a))[0] ?? null;
}

/** A row with one of these names counts though it has changed its looks or its column. @param {RowShape | null} shape @param {string[]} names */
function rowsOf(shape, names) {
  if (!shape) return [];
  const looksAlike = (/** @type {Element} */ row) =>
    (row.parentElement?.getAttribute("class") ?? "") === shape.parentClass && 2 * shape.classes.filter((name) => row.classList.contains(name)).length >= shape.classes.length;
  return [...document.querySelectorAll(shape.path)].filter((row) => row.checkVisibility() && (looksAlike(row) || names.some((name) => mentions(row, name))));
}

/** Each block of text, with its inline parts joined. @returns {Map<Element, string>} */
function textBlocks() {
  /** @type {Map<Element, string>} */
  const blocks = new Map();
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  for (let node = walker.nextNode(); node && blocks.size < MAX_LINES; node = walker.nextNode()) {
    let block = node.parentElement;
    if (!block?.checkVisibility({ visibilityProperty: true }) || block.closest("select, textarea, [contenteditable]:not([contenteditable=false])")) continue;
    while (block.parentElement && getComputedStyle(block).display === "inline") block = block.parentElement;
    const gap = node.previousSibling?.nodeType === Node.TEXT_NODE ? "" : " ";
    blocks.set(block, (blocks.get(block) ?? "") + gap + node.nodeValue);
  }
  return new Map([...blocks].map(([block, text]) => /** @type {[Element, string]} */ ([block, squeeze(text)])).filter(([, text]) => text));
}

/** Red words beside a field or in a toast. @param {Element} block @param {string} text */
function isErrorMessage(block, text) {
  const isNearField = block.closest(`form, dialog, [role=dialog], ${PASSING}`) || block.parentElement?.querySelector("input");
  if (!isNearField || block.closest("button, label, a") || !/\p{L}{2}/u.test(text)) return false;
  const [red, green, blue] = /^rgba?\((\d+), (\d+), (\d+)/.exec(getComputedStyle(block).color)?.slice(1).map(Number) ?? [0, 0, 0];
  const marked = [block, block.firstElementChild, block.parentElement].some((element) => [...(element?.classList ?? [])].some((name) => ERROR_CLASS.test(name)));
  return marked || red > 2 * Math.max(green, blue, 50) || block.closest("[data-type=error]") !== null;
}

/** @param {Element} row @param {RowShape} shape */
function targetOfRows(row, shape) {
  const role = row.getAttribute("role") ?? ROLE_OF_TAG.get(row.localName);
  return role && /^(listitem|row|article)$/.test(role) ? { role } : { css: shape.path };
}

/** @param {RowShape} shape @param {string[]} names @param {number} at @param {string | null} name */
function targetOfRow(shape, names, at, name) {
  const row = rowsOf(shape, names)[at];
  const target = row && { ...targetOfRows(row, shape), has: name };
  const found = target ? __vibeproof.find(target) : [];
  return found.includes(row) ? { ...target, nth: found.length > 1 ? found.indexOf(row) + 1 : null } : null;
}

/** @param {Element} row @param {[Element, string][]} blocks @param {RowShape} shape */
function describeRow(row, blocks, shape) {
  const own = blocks.filter(([block]) => row.contains(block));
  const values = [...row.querySelectorAll("select, input[type=number]")].map((field) => squeeze(Reflect.get(field, "selectedOptions")?.[0]?.label ?? Reflect.get(field, "value")));
  return {
    lines: [...own.map(([, text]) => text), ...values],
    checked: [...row.querySelectorAll("input[type=checkbox], [role=checkbox], [role=switch]")].map((box) => String(box.getAttribute("aria-checked") ?? Reflect.get(box, "checked")) === "true"),
    struck: [row, ...row.querySelectorAll(":not(svg, svg *)")].some((element) => getComputedStyle(element).textDecorationLine.includes("line-through")),
    target: targetOfRows(row, shape),
    path: shape.path,
  };
}

/** @param {RowShape | null} shape @param {string[]} names */
function readView(shape, names) {
  const rows = rowsOf(shape, names);
  const all = [...textBlocks()];
  const lasting = all.filter(([block]) => !block.closest(PASSING));
  const stored = storedText().toLowerCase();
  return {
    lines: lasting.map(([block, text]) => ({ text, place: hashText(pathOf(block)), inRow: rows.some((row) => row.contains(block)) })),
    rows: shape ? rows.map((row) => describeRow(row, lasting, shape)) : [],
    errors: all.filter(([block, text]) => !rows.some((row) => row.contains(block)) && isErrorMessage(block, text)).map(([, text]) => text),
    stored: hashText(stored),
    storedNames: names.filter((name) => stored.includes(name.toLowerCase())),
  };
}

/** A target for the block that shows this line, which does not depend on its text. @param {string} text @param {number} place */
function targetOfLine(text, place) {
  const [block] = [...textBlocks()].find(([element, shown]) => shown === text && hashText(pathOf(element)) === place) ?? [];
  if (!block) return null;
  const kin = __vibeproof.find({ css: pathOf(block) });
  return { css: pathOf(block), nth: kin.length > 1 ? kin.indexOf(block) + 1 : null };
}

/**
 * Each control with the number of the row that it is in.
 * @param {Map<Element, object>} found
 * @param {RowShape | null} shape
 * @param {string[]} names
 */
export function placeInRows(found, shape, names) {
  const rows = rowsOf(shape, names);
  return [...found].map(([element, control]) => {
    const row = rows.findIndex((outer) => outer.contains(element));
    const opensMenu = element.matches("[aria-haspopup=menu], [aria-haspopup=true]") || /ellipsis|more|dots/.test(iconOf(element));
    return { ...control, row: row < 0 ? null : row, opensMenu, inHeading: element.closest("th, [role=columnheader]") !== null };
  });
}

export const forRecords = {
  readView,
  shapeOfRowsNamed,
  targetOfLine,
  targetOfRow,
  findsOne: (/** @type {object} */ target) => __vibeproof.find(target).length === 1,
  hasElement: (/** @type {string} */ tag) => document.querySelector(tag) !== null,
  hasDatabase: async () => (await indexedDB.databases().catch(() => [])).length > 0,
};

// Visible text, and how texts are compared.
import { childrenOf, closest, elementsIn, isElement, isTag, parentOf, styleOf } from "./tree.js";
import { hidesOwnText, isVisible, visiblePart } from "./visibility.js";

/** So many of the elements that hold a phrase are measured singly, before the whole page is. */
const MAX_MEASURED_SINGLY = 20;

/** @param {string} text */
export const collapseSpaces = (text) =>
  text
    .replace(/[\u200b\u00ad]/g, "")
    .replace(/\s+/g, " ")
    .trim();

/** The driver recognises the start of a secret by the ellipsis after it. @param {string} text @param {number} most */
export const shorten = (text, most) => (text.length > most ? `${text.slice(0, most).toWellFormed()}…` : text);

/** @param {string} text */
export const normalizeText = (text) => collapseSpaces(text).normalize("NFC").toLowerCase().replace(/[‘’ʼ]/g, "'").replace(/[“”„]/g, '"');

/** Required marks, colons, ellipses, arrows, emoji and the glyphs of icon fonts. */
const DECORATION = String.raw`[\s*＊:：…‹›«»←-⇿▲-◿✓-✘\p{Co}\p{Extended_Pictographic}\ufe0f\u200d]`;
const DECORATED_START = new RegExp(String.raw`^(?:${DECORATION}|\+(?= ?\p{L}))+`, "u");
const DECORATED_END = new RegExp(String.raw`(?:${DECORATION}|\.\.\.|\((?:required|optional)\))+$`, "u");
const LONGEST_DECORATED_NAME = 300;

/** A name as `normalizeText` gives it, without what a person would not read out. @param {string} name */
export const undecorated = (name) =>
  name.length > LONGEST_DECORATED_NAME ? normalizeText(name) : normalizeText(name).replace(DECORATED_START, "").replace(DECORATED_END, "");

/** @param {string} text */
export const withoutSpaces = (text) => normalizeText(text).replaceAll(" ", "");

/** These scripts put no spaces between words, so a phrase may start or end anywhere in them. */
const UNSPACED =
  /[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{scx=Hangul}\p{scx=Thai}\p{scx=Lao}\p{scx=Khmer}\p{scx=Myanmar}]/u;

/** @param {string} character */
const inWord = (character) =>
  character < "\x80" ? /\w/.test(character) : /[\p{L}\p{Nd}\p{M}]/u.test(character) && !UNSPACED.test(character);

/**
 * Whether cutting there would split a word or a number.
 * @param {string} text
 * @param {number} at
 */
const splitsWord = (text, at) => inWord(text.charAt(at - 1)) && inWord(text.charAt(at));

/**
 * Whether the text holds the phrase as whole words and whole numbers.
 * @param {string} text
 * @param {string} phrase
 */
export function holdsPhrase(text, phrase) {
  const [all, part] = [normalizeText(text), normalizeText(phrase)];
  if (!part) return !all;
  for (let start = all.indexOf(part); start >= 0; start = all.indexOf(part, start + 1)) {
    const end = start + part.length;
    const numberGoesOn =
      /^\d[.,]\d/.test(all.slice(end - 1, end + 2)) || /^\d[.,]\d/.test(all.slice(Math.max(0, start - 2), start + 1));
    if (!splitsWord(all, start) && !splitsWord(all, end) && !numberGoesOn) return true;
  }
  return false;
}

/** @param {Element} element */
export const flowsInline = (element) => !isTag(element, "br") && /^(inline|contents)/.test(styleOf(element).display);

/** @param {Element} element */
function hasGapAround(element) {
  const { marginLeft, marginRight, paddingLeft } = styleOf(element);
  return isTag(element, "button") || [marginLeft, marginRight, paddingLeft].some((gap) => parseFloat(gap) >= 4);
}

/**
 * The text that a person sees in an element. It is `innerText`, continued where that stops short or shows too much.
 * @param {Element | null} root
 * @param {boolean} spaced whether a gap that only styling makes, as between two buttons, reads as a space
 */
export function textOf(root = document.body ?? document.documentElement, spaced = false) {
  if (!root) return "";
  const mixed = new Set();
  for (const element of [root, ...elementsIn(root)]) {
    if (!element.shadowRoot && !isTag(element, "iframe", "slot") && !hidesOwnText(element)) continue;
    for (let outer = /** @type {Element | null} */ (element); outer && !mixed.has(outer); outer = parentOf(outer))
      mixed.add(outer);
  }
  /** @param {Element} element @returns {string} */
  const read = (element) => {
    const { display } = styleOf(element);
    if (display !== "contents" && !element.checkVisibility()) return "";
    if (isTag(element, "iframe") && !isVisible(element)) return "";
    const whole =
      !mixed.has(element) && display !== "contents" && (!spaced || isTag(element, "select", "textarea", "details"));
    if (whole) return "innerText" in element ? String(element.innerText) : (element.textContent ?? "");
    const parts = [...childrenOf(element)].map((child) => {
      if (isElement(child))
        return flowsInline(child) && !isTag(child, "iframe") && !(spaced && hasGapAround(child))
          ? read(child)
          : `\n${read(child)}\n`;
      return visiblePart(child, element);
    });
    return parts.join("");
  };
  return read(root);
}

/**
 * Settles the plain cases, in which only a line or two of a large page need be measured.
 * @param {string} phrase
 * @returns {boolean | undefined} undefined if the whole page must be read
 */
function showsPhraseQuickly(phrase) {
  const { body } = document;
  if (!body || !normalizeText(phrase)) return undefined;
  const all = elementsIn(body);
  if (body.shadowRoot || all.some((element) => element.shadowRoot || isTag(element, "iframe"))) return undefined;
  const source = withoutSpaces(body.innerText);
  const words = normalizeText(phrase).split(" ");
  if (!words.every((word) => source.includes(word))) return false;
  const holders = all.filter((element) => element.childElementCount === 0 && holdsPhrase(element.textContent ?? "", phrase));
  const blocks = holders.slice(0, MAX_MEASURED_SINGLY).map((holder) => closest(holder, (outer) => !flowsInline(outer)));
  return blocks.some((block) => block && block !== body && holdsPhrase(textOf(block), phrase)) || undefined;
}

/**
 * Whether a person reads the phrase in an element, or on the page.
 * @param {string} phrase
 * @param {Element} [root]
 */
export function showsPhrase(phrase, root) {
  const quick = root ? undefined : showsPhraseQuickly(phrase);
  if (quick !== undefined) return quick;
  const text = textOf(root);
  if (holdsPhrase(text, phrase)) return true;
  return withoutSpaces(text).includes(withoutSpaces(phrase)) && holdsPhrase(textOf(root, true), phrase);
}

/**
 * How alike two texts are, from 0 to 1, by the pairs of letters that they share.
 * @param {string} a
 * @param {string} b
 */
export function similarity(a, b) {
  const pairs = (/** @type {string} */ text) => new Set(Array.from(` ${text}`, (letter, i) => letter + text.charAt(i)));
  const [first, second] = [pairs(normalizeText(a)), pairs(normalizeText(b))];
  return (2 * [...first].filter((pair) => second.has(pair)).length) / (first.size + second.size);
}

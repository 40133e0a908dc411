// What a label, a field or a message means, in each language of `words/`.

/** Chinese and Japanese put no spaces between words, and Korean joins its endings on. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}]/u;
const LONGEST_PHRASE = 5;

/** Turkish has an i with a dot and one without, which capitals mix up. @param {string} text */
const foldCase = (text) => text.toLowerCase().replace(/\u0307|\ufe0f/g, "").replaceAll("ı", "i");

/** @param {string} text @returns {string[]} */
const wordsIn = (text) => foldCase(text.normalize("NFKC")).match(/[\p{L}\p{M}]+|\p{S}|›/gu) ?? [];

/** @param {Record<string, string>[]} lists each from a meaning to its phrases. One that starts with = must be the whole text. */
function indexPhrases(lists) {
  /** @type {Map<string, string[]>} */
  const index = new Map();
  for (const [meaning, phrases] of lists.flatMap((list) => Object.entries(list)))
    for (const phrase of foldCase(phrases).split(", ")) index.set(phrase, [...(index.get(phrase) ?? []), meaning]);
  return index;
}

const { icons: ICON_WORDS, ...LANGUAGES } = WORDS;
const iconIndex = indexPhrases([ICON_WORDS]);
const wordIndex = indexPhrases(Object.values(LANGUAGES));
/** @type {string[] | undefined} */
let unspacedPhrases;
/** @type {Set<string> | undefined} */
let knownLetters;

/** @param {string} text */
export function meaningsOf(text, index = wordIndex) {
  const words = wordsIn(text);
  const whole = words.join(" ");
  const phrases = [`=${whole}`];
  for (let from = 0; from < words.length; from++)
    for (let to = from, phrase = ""; to < Math.min(words.length, from + LONGEST_PHRASE); to++) phrases.push((phrase += (phrase && " ") + words[to]));
  if (UNSPACED.test(whole)) {
    unspacedPhrases ??= [...wordIndex.keys()].filter((phrase) => UNSPACED.test(phrase));
    phrases.push(...unspacedPhrases.filter((phrase) => whole.includes(phrase)));
  }
  return [...new Set(phrases.flatMap((phrase) => index.get(phrase) ?? []))];
}

/** @param {string} text @param {string} meaning */
export const says = (text, meaning) => meaningsOf(text).includes(meaning);

/** @type {Map<string, { meanings: string[], understood: boolean }>} */
const readLabels = new Map();

/** The icon speaks where the words say nothing known. @param {string} label @param {string} icon */
export function readLabel(label, icon) {
  const key = `${label}\n${icon}`;
  let read = readLabels.get(key);
  if (!read) {
    const meanings = meaningsOf(label);
    read = { meanings: meanings.length > 0 ? meanings : meaningsOf(icon, iconIndex), understood: isInKnownLanguage(label) };
    readLabels.set(key, read);
  }
  return read;
}

/** Many pages claim English whatever they speak, so the letters are looked at too. @param {string} text */
function isInKnownLanguage(text) {
  const [language] = document.documentElement.lang.toLowerCase().split("-");
  const letters = foldCase(text).match(/(?![a-z])\p{L}/gu) ?? [];
  const isKnown = (/** @type {string} */ letter) => UNSPACED.test(letter) || letter === "ー" || (knownLetters ??= new Set([...wordIndex.keys()].join(""))).has(letter);
  return (language === "" || language in LANGUAGES) && letters.every(isKnown);
}

/** What a field asks for, by the first of these that says anything. @param {string} label @param {string} hints @param {string} placeholder */
export function fieldMeanings(label, hints, placeholder) {
  const byExample = /^\S+@\S+\.\w+$/.test(placeholder) ? ["email"] : /^https?:\/\//.test(placeholder) ? ["url"] : [];
  const named = meaningsOf(`${hints} ${label}`);
  const shown = meaningsOf(placeholder);
  return [...byExample, ...named, ...shown.filter((meaning) => named.length === 0 || meaning === "searches")];
}

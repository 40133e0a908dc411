// From a target to elements, and from an element to a target.
import { CONTROL_ROLES, describe, isShown, isAriaHidden, labelText, labelsOf, nameOf, roleOf } from "./roles.js";
import { closest, elementsIn, isTag, parentOf } from "./tree.js";
import { memoized } from "./regions.js";
import { isVisible } from "./visibility.js";
import { normalizeText, similarity, showsPhrase, withoutSpaces, textOf, collapseSpaces, undecorated } from "./text.js";

/** Up to this many elements, each is asked for its name before a target counts as missing. */
const MAX_NAMES_COMPUTED = 300;
const FIELD_ROLE = /^(textbox|searchbox|combobox|listbox|slider|spinbutton)$/;

/** @param {Element[]} elements */
function innermost(elements) {
  const outers = new Set();
  for (const element of elements)
    for (let outer = parentOf(element); outer && !outers.has(outer); outer = parentOf(outer)) outers.add(outer);
  return elements.filter((element) => !outers.has(element));
}

/**
 * Working out a name is slow, so it is first tried on the elements whose markup holds the name's words.
 * @param {Element[]} elements
 * @param {string} name
 * @param {(element: Element) => boolean} answers
 */
function withName(elements, name, answers) {
  const words = normalizeText(name).split(/[^\p{L}\p{N}]+/u);
  const holdsWords = (/** @type {string} */ markup) => words.every((word) => markup.includes(word));
  const likely = (/** @type {Element} */ element) =>
    labelsOf(element).length > 0 ||
    element.shadowRoot !== null ||
    /aria-labelledby|<slot/.test(element.outerHTML) ||
    holdsWords(normalizeText(element.outerHTML + element.textContent));
  const found = elements.filter((element) => likely(element) && answers(element));
  return found.length > 0 || elements.length > MAX_NAMES_COMPUTED ? found : elements.filter(answers);
}

const cachedNameOf = memoized(nameOf);

/** The text of each element that `aria-labelledby` names. MUI adds a dropdown's value to its label that way.
 * @param {Element} element */
function labelledByTexts(element) {
  const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
  const ids = element.getAttribute("aria-labelledby")?.split(/\s+/) ?? [];
  return ids.map((id) => (id === element.id ? "" : (root.getElementById?.(id)?.textContent ?? "")));
}

/** Whether the name fits once decorations are left out: "Full name" fits "Full name *".
 * @param {Element} element @param {string} name */
function hasSimilarName(element, name) {
  const labels = [...labelsOf(element).map(labelText), ...labelledByTexts(element)];
  const texts = [cachedNameOf(element), element.getAttribute("placeholder") ?? "", ...labels];
  return texts.some((text) => text && undecorated(text) === normalizeText(name));
}

/** @param {Element} element */
const isControl = (element) => CONTROL_ROLES.has(roleOf(element));

/**
 * The innermost visible elements whose whole text is this.
 * @param {string} text
 * @param {Element[]} all
 */
export function elementsWithText(text, all = elementsIn()) {
  const wanted = normalizeText(text);
  const unspaced = withoutSpaces(text);
  const matches = all.filter((element) => {
    const source = element.textContent ?? "";
    // Reading what is drawn is slow, so first rule out what cannot match.
    if (source.length > 20 * wanted.length + 500 || !withoutSpaces(source).includes(unspaced)) return false;
    return isVisible(element) && (normalizeText(source) === wanted || normalizeText(textOf(element)) === wanted);
  });
  return innermost(matches);
}

/**
 * The plain-string form: a control of that name, else something labelled so, else the element with that text.
 * An exact name wins over a similar one.
 * @param {Element[]} all
 * @param {string} name
 * @param {boolean} isField whether the step needs a field, so that plain text is the last resort
 */
function findNamed(all, name, isField) {
  const wanted = normalizeText(name);
  const same = (/** @type {string | null} */ text) => text !== null && normalizeText(text) === wanted;
  const usable = (/** @type {Element} */ element) => isShown(element) && !isAriaHidden(element);
  const answers = (/** @type {Element} */ element) =>
    same(element.getAttribute("placeholder")) ||
    labelsOf(element).some((label) => same(labelText(label))) ||
    same(cachedNameOf(element));
  const allControls = all.filter(isControl);
  const controls = withName(allControls, name, (element) => usable(element) && answers(element));
  if (controls.length > 0) return innermost(controls);

  const labelled = all.filter(
    (element) =>
      element.matches("[aria-label], [aria-labelledby], output, meter, progress") &&
      usable(element) &&
      answers(element),
  );
  if (labelled.length > 0) return labelled;

  const texts = elementsWithText(name, all);
  const isTitled = (/** @type {Element} */ element) =>
    (same(element.getAttribute("alt")) || same(element.getAttribute("title"))) && isVisible(element);
  const exact = texts.length > 0 ? texts : all.filter(isTitled);
  if (!isField && exact.some((element) => !element.closest("label"))) return exact;
  const candidates = isField && exact.length > 0 ? allControls.filter((it) => FIELD_ROLE.test(roleOf(it))) : allControls;
  const similar = withName(candidates, name, (element) => hasSimilarName(element, name) && usable(element));
  return similar.length > 0 ? innermost(similar) : exact;
}

/**
 * @param {Target} target
 * @param {(element: Element) => boolean} [shown] which elements a CSS selector may find
 * @returns {Element[]}
 */
export function find({ role, name, css, has, within, nth, isField = false }, shown = isShown) {
  const scopes = within ? find(within) : null;
  let found = scopes ? [...new Set(scopes.flatMap((scope) => elementsIn(scope)))] : elementsIn();
  if (css) {
    const relative = new Set(scopes?.flatMap((scope) => [...scope.querySelectorAll(css)]));
    found = found.filter((element) => (relative.has(element) || element.matches(css)) && shown(element));
  }
  if (role) {
    const wanted = normalizeText(role).replace(/^image$/, "img");
    found = found.filter((element) => roleOf(element) === wanted && isShown(element) && !isAriaHidden(element));
  }
  if (typeof name === "string" && (role || css)) {
    const exact = withName(found, name, (element) => normalizeText(cachedNameOf(element)) === normalizeText(name));
    found = exact.length > 0 ? exact : withName(found, name, (element) => hasSimilarName(element, name));
  } else if (typeof name === "string") found = findNamed(found, name, isField);
  if (has) found = found.filter((element) => showsPhrase(has, element));
  if (!role && !css && typeof name !== "string") found = innermost(found.filter(isVisible));
  return nth ? found.slice(nth - 1, nth) : found;
}

/** @param {Element[]} found @returns {Miss} */
export const countMiss = (found) => ({
  miss: found.length > 0 ? "ambiguous" : "missing",
  count: found.length,
  elements: found.slice(0, 5).map(describe),
});

/**
 * What is there in place of a target that is missing, likeliest first.
 * @param {Target} target
 * @returns {{ scopeMissing: boolean, elements: Description[] }}
 */
export function alternatives(target) {
  const { role, name, css, has, within } = target;
  if (within && find(within).length === 0) return { ...alternatives(within), scopeMissing: true };
  const sameKind = role || css ? find({ role, css, within }) : [];
  const controls = (within ? find(within) : [document.documentElement])
    .flatMap((scope) => elementsIn(scope))
    .filter((element) => isControl(element) && isShown(element));
  const described = (sameKind.length > 0 ? sameKind : controls).slice(0, 200).map(describe);
  const score = (/** @type {Description} */ other) => similarity(other.name, name ?? has ?? "");
  return { scopeMissing: false, elements: described.sort((a, b) => score(b) - score(a)).slice(0, 8) };
}

/** @param {Element} element @returns {string} a path within its own document or shadow root */
function cssPath(element) {
  if (/^[a-z][\w-]*$/i.test(element.id)) return `#${element.id}`;
  const parent = element.parentElement;
  const alike = [...(parent?.children ?? [])].filter((sibling) => sibling.localName === element.localName);
  const own = CSS.escape(element.localName) + (alike.length > 1 ? `:nth-of-type(${alike.indexOf(element) + 1})` : "");
  return parent && !isTag(parent, "html") ? `${cssPath(parent)} > ${own}` : own;
}

/**
 * The most readable target that finds this element and no other.
 * @param {Element} element
 * @returns {Target}
 */
export function targetOf(element) {
  // The probe names an invisible layer that covers a control.
  if (!isShown(element)) return { css: cssPath(element) };
  const role = roleOf(element);
  const short = (/** @type {string} */ text) => (text.length <= 80 ? text : "");
  const [name, text] = [short(nameOf(element)), short(collapseSpaces(textOf(element)))];
  /** @type {Target[]} */
  const forms = [];
  if (name || text) forms.push({ name: name || text });
  if (role) forms.push(name ? { role, name } : { role });
  if (isTag(element, "canvas", "video")) forms.push({ css: element.localName });

  const finds = (/** @type {Target} */ target) => find(target).includes(element);
  const unique = (/** @type {Target} */ target) => {
    const found = find(target);
    return found.length === 1 && found[0] === element;
  };
  const plain = forms.find(unique);
  if (plain) return plain;

  const group = closest(parentOf(element), (outer) => /^(listitem|row|article|dialog|navigation)$/.test(roleOf(outer)));
  const lines = group
    ? textOf(group)
        .split(/[\n\t]/)
        .map(collapseSpaces)
    : [];
  const within = group && { role: roleOf(group), has: lines.find((line) => short(line) && line !== text) };
  const scoped = within && forms.map((form) => ({ ...form, within })).find(unique);
  if (scoped) return scoped;

  const form = forms.findLast(finds) ?? { css: cssPath(element) };
  return unique(form) ? form : { ...form, nth: find(form).indexOf(element) + 1 };
}

// Finds elements as a spec names them. Letter case and runs of white space never matter.

/**
 * A control's whole name, label or placeholder, or else an element's whole text; or a map that narrows it down.
 * @typedef {string | { role?: string, name?: string, css?: string, has?: string, in?: Target, nth?: number }} Target
 */
/** @import { Locator, Page } from "@playwright/test" */
/** @typedef {Parameters<Page["getByRole"]>[0]} Role */

/** @type {Role[]} */
const CONTROLS = [
  "button",
  "link",
  "tab",
  "checkbox",
  "radio",
  "switch",
  "option",
  "treeitem",
  "menuitem",
  "menuitemcheckbox",
  "menuitemradio",
  "textbox",
  "searchbox",
  "combobox",
  "slider",
  "spinbutton",
];

/** @param {string} text */
export const escaped = (text) =>
  text
    .trim()
    .replace(/[.*+?^${}()|[\]\\/]/g, "\\$&")
    .replace(/\s+/g, "\\s+");

/** @param {string} text */
export const whole = (text) => new RegExp(`^\\s*${escaped(text)}\\s*$`, "i");

/** A letter or digit of a script that puts spaces between its words. */
const IN_WORD = String.raw`[[\p{L}\p{Nd}\p{M}_]--[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{scx=Hangul}\p{scx=Thai}]]`;
const BOUNDARY = String.raw`(?!(?<=${IN_WORD})${IN_WORD}|(?<=\d)[.,]\d|(?<=\d[.,])\d)`;

/** Matches whole words and whole numbers: `1 task` is not in `11 tasks`. @param {string} text */
export const phrase = (text) => new RegExp(text.trim() ? BOUNDARY + escaped(text) + BOUNDARY : "^\\s*$", "iv");

/** A selector engine that keeps an element if its text matches. `hasText` would run neighbouring words together. */
export function holdsEngine() {
  /** @param {HTMLElement} element @param {string} source */
  const queryAll = (element, source) =>
    new RegExp(decodeURIComponent(source), "iv").test(element.innerText ?? element.textContent) ? [element] : [];
  return { queryAll };
}

/** @param {Locator} locator */
const visible = (locator) => locator.filter({ visible: true });

/** @param {Page | Locator} scope @param {RegExp} name */
function controls(scope, name) {
  const byRole = CONTROLS.map((role) => scope.getByRole(role, { name }));
  return visible(byRole.reduce((all, some) => all.or(some), scope.getByPlaceholder(name)));
}

/** Each way counts only where the ways before it find nothing. @param {Locator} scope @param {RegExp} name */
function named(scope, name) {
  const page = scope.page();
  const noControl = scope.filter({ hasNot: controls(page, name) });
  const noLabel = noControl.filter({ hasNot: visible(page.getByLabel(name)) });
  const noText = noLabel.filter({ hasNot: visible(page.getByText(name)) });
  const others = [
    noControl.getByLabel(name),
    noLabel.getByText(name),
    noText.getByAltText(name),
    noText.getByTitle(name),
  ];
  return others.reduce((all, some) => all.or(visible(some)), controls(scope, name));
}

/** @param {Page} page @param {Target} target @returns {Locator} */
export function locate(page, target) {
  const { role, name, css, has, in: within, nth } = typeof target === "string" ? { name: target } : target;
  const scope = within ? locate(page, within) : page.locator(":root");
  const byRole = role && scope.getByRole(/** @type {Role} */ (role), name === undefined ? {} : { name: whole(name) });
  const byName = name !== undefined && !role && named(scope, whole(name));
  const ways = [byRole, css && scope.locator(css), byName].filter((way) => typeof way === "object");
  let found = ways.length > 0 ? ways.reduce((all, way) => all.and(way)) : scope.getByText(has ?? "");
  if (has) found = found.locator(`holds=${encodeURIComponent(phrase(has).source).replaceAll("'", "%27")}`);
  return nth ? visible(found).nth(nth - 1) : visible(found);
}

// Gives the probe one object to call. It is best run before the page's own scripts, so that it sees their listeners.
import { brokenImages, fillOf, findLeaks, isAuthored, overflowOf, troubleOf } from "./content.js";
import { drawnElements, fingerprint, hashText, hidesContent, storedText } from "./fingerprint.js";
import { gameOf, mainCanvas, playPrint } from "./canvas.js";
import { globalKeyHandlers, watchListeners } from "./wiring.js";
import { pendingMs, takeActivity, watchActivity } from "./activity.js";
import { findControls, iconOf, squeeze } from "./controls.js";
import { deletionOutcome, markBeforeDeletion } from "./deletion.js";
import { findClippedText } from "./clipped_text.js";
import { findUnreachable, prepareTap, tapGaveAccess } from "./unreachable.js";
import { forRecords, placeInRows, shapeOfRowsWith } from "./rows.js";
import { watchUsage } from "./usage.js";
import { says } from "./words.js";
import { coverKind, coverage, layerOver } from "./covers.js";

/** The elements of the last survey, by key. @type {Map<string, Element>} */
let surveyed = new Map();

/** @type {Map<string, object>} */
const targets = new Map();

/** Dialogs and toasts listen for these on every page. */
const SHORTCUTS = /Escape|"Tab"|altKey|metaKey|every\(/;

const localDay = (now = new Date()) => new Date(now.getTime() - now.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);

/** @param {Element[]} all */
function rememberControls(all) {
  const found = findControls(all);
  surveyed = new Map([...found].map(([element, { key }]) => [key, element]));
  return found;
}

/** The part of a survey that it takes to act on a list of records. @param {import("./rows.js").RowShape | null} shape @param {string[]} names */
const surveyControls = (shape, names) => ({ today: localDay(), controls: placeInRows(rememberControls(drawnElements()), shape, names) });

function survey(activity = takeActivity()) {
  const all = drawnElements();
  const text = all.some(hidesContent) ? __vibeproof.text() : (document.body?.innerText ?? "");
  const found = rememberControls(all);
  return {
    url: location.href,
    today: localDay(),
    print: fingerprint(all),
    stored: hashText(storedText()),
    storedBytes: storedText().length,
    headings: [...document.querySelectorAll("h1, h2")].slice(0, 4).map((heading) => squeeze(heading.textContent)),
    fill: fillOf(all, text),
    trouble: troubleOf(text),
    asksToLogIn: [...found.values()].some(({ field }) => field?.type === "password" || (found.size < 8 && field?.type === "email")) && says(text, "logs_in"),
    hearsKeys: globalKeyHandlers().split("\n").some((source) => source && (/arrow/i.test(source) || !SHORTCUTS.test(source))),
    game: gameOf(all, text),
    leaks: findLeaks(all, text),
    brokenImages: brokenImages(all),
    overflow: overflowOf(all),
    controls: [...found.values()],
    activity,
  };
}

/** A full survey is costly, so it is put off while the page still has work in hand. @param {boolean} waitsForFrames */
function glance(waitsForFrames) {
  const activity = takeActivity();
  const isBusy = activity.unfinishedMs > 0 || (waitsForFrames && activity.drawsFrames && !activity.restless);
  return isBusy ? { activity, print: fingerprint(), survey: null } : { activity, print: null, survey: survey(activity) };
}

/** A target that has served before, or the bare label, saves working one out. @param {string} key @param {string} label */
function targetOfControl(key, label) {
  const element = surveyed.get(key);
  const isSole = (/** @type {object} */ target) => {
    const found = __vibeproof.find(target);
    return found.length === 1 && found[0] === element;
  };
  const guesses = [targets.get(key), label && !label.endsWith(" icon") && label.length < 60 && { name: label }];
  const target = guesses.find((guess) => guess && isSole(guess)) || steadied(element, targetIfThere(element));
  if (target) targets.set(key, target);
  return target;
}

/**
 * "The ninth button" is another one as soon as a sidebar opens, so a control with no name is counted among fewer.
 * @param {Element | undefined} element
 * @param {{ role?: string, name?: string, nth?: number } | null} target
 */
function steadied(element, target) {
  if (!element || !target?.nth || !target.role || target.name) return target;
  const icon = iconOf(element) && element.querySelector(`.lucide-${iconOf(element)}`) && `${element.localName}:has(> .lucide-${iconOf(element)})`;
  const scope = element.closest("form, main, dialog")?.localName;
  for (const kin of [icon && { css: icon }, scope && { role: target.role, within: { css: scope } }]) {
    const found = kin ? __vibeproof.find(kin) : [];
    if (kin && found.includes(element)) return found.length === 1 ? kin : { ...kin, nth: found.indexOf(element) + 1 };
  }
  return target;
}

/** @param {Element | null | undefined} element */
const targetIfThere = (element) => (element?.isConnected ? __vibeproof.targetOf(element) : null);

/** @param {object} target */
function describeCover(target) {
  const [element] = __vibeproof.find(target);
  if (element && document.body.style.pointerEvents === "none") return { kind: coverage()(element) ?? "content", target: null };
  const layer = element && layerOver(element);
  return layer ? { kind: coverKind(layer), target: targetIfThere(layer) } : null;
}

if (!Reflect.has(window, "__vibeproofProbe")) {
  watchActivity();
  watchListeners();
  const value = {
    ...forRecords,
    shapeOfRowsWithControls: (/** @type {string} */ one, /** @type {string} */ other) => shapeOfRowsWith(surveyed.get(one), surveyed.get(other)),
    pendingMs,
    surveyControls,
    survey,
    describeCover,
    deletionOutcome,
    markBeforeDeletion,
    findClippedText,
    findUnreachable,
    prepareTap,
    tapGaveAccess,
    fingerprint,
    isAuthored,
    playPrint,
    glance,
    targetOfControl,
    watchUsage,
    targetOfCanvas: () => targetIfThere(mainCanvas(drawnElements())),
  };
  Object.defineProperty(window, "__vibeproofProbe", { value });
}

// Gives the probe one object to call. It is best run before the page's own scripts, so that it sees their listeners.
import { brokenImages, fillOf, findLeaks, isAuthored, overflowOf, troubleOf } from "./content.js";
import { fingerprint, hashText, storedText } from "./fingerprint.js";
import { gameOf, mainCanvas, playPrint } from "./canvas.js";
import { globalKeyHandlers, watchListeners } from "./wiring.js";
import { takeActivity, watchActivity } from "./activity.js";
import { findControls, squeeze } from "./controls.js";
import { coverKind, coverage, layerOver } from "./covers.js";

/** The elements of the last survey, by key. @type {Map<string, Element>} */
let surveyed = new Map();

function survey() {
  const all = __vibeproof.elements();
  const text = __vibeproof.text();
  const found = findControls(all);
  surveyed = new Map([...found].map(([element, { key }]) => [key, element]));
  const today = new Date();
  return {
    url: location.href,
    today: new Date(today.getTime() - today.getTimezoneOffset() * 60_000).toISOString().slice(0, 10),
    print: fingerprint(all),
    stored: hashText(storedText()),
    storedBytes: storedText().length,
    headings: [...document.querySelectorAll("h1, h2")].slice(0, 4).map((heading) => squeeze(heading.textContent)),
    fill: fillOf(all, text),
    trouble: troubleOf(text),
    asksToLogIn: /\b(log|sign)[ -]?(in|on)\b/i.test(text) && [...found.values()].some(({ field }) => field?.type === "password" || (found.size < 8 && field?.type === "email")),
    hearsKeys: globalKeyHandlers() !== "",
    game: gameOf(all, text),
    leaks: findLeaks(all, text),
    brokenImages: brokenImages(all),
    overflow: overflowOf(all),
    controls: [...found.values()],
    activity: takeActivity(),
  };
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
    survey,
    describeCover,
    isAuthored,
    playPrint,
    targetOfControl: (/** @type {string} */ key) => targetIfThere(surveyed.get(key)),
    targetOfCanvas: () => targetIfThere(mainCanvas(__vibeproof.elements())),
  };
  Object.defineProperty(window, "__vibeproofProbe", { value });
}

// Runs before the page's own scripts, in every frame, and gives the driver one object to call.
import {
  advance,
  clockReading,
  endOf,
  followParent,
  installClock,
  lendRealTimers,
  runningAnimations,
  setDate,
} from "./clock.js";
import { aim, checkedAfterClick, coverOf, endPress, isFrameAt, missAt, swipePath } from "./aim.js";
import { alternatives, find, targetOf } from "./targets.js";
import { canReach, elementsIn, openShadowRoots } from "./tree.js";
import { isRevealing, isVisible } from "./visibility.js";
import { describe, isDisabled, nameOf, roleOf } from "./roles.js";
import { drawFrame, outside, trackOutsideWork } from "./outside.js";
import { finishScreenshot, screenshotArea, hashCanvas, inspect, linesLike, pageTitle, prepareScreenshot } from "./observe.js";
import { dropdownTarget, enter, giveFile, optionTarget, revealOptions, scrollPage, sliderValue, upload } from "./fields.js";
import { holdWrites, report, watchEffects } from "./effects.js";
import { holdsPhrase, shorten, showsPhrase, textOf } from "./text.js";
import { prepareStorageReset, readStorage, resetStorage } from "./storage.js";
import { seedCrypto, seedRandom } from "./random.js";
import { addTimeHeader } from "./time_header.js";
import { installAudioClock } from "./audio.js";
import { outline } from "./outline.js";
import { prepareWebGl } from "./webgl.js";
import { replaceFilePickers } from "./file_pickers.js";
import { watchReveals } from "./transparency.js";
import { watchSockets } from "./sockets.js";
import { watchTriggers } from "./trigger.js";

let started = false;
let initScript = () => {};

/** @param {() => void} script runs in the top page, once the clock is in place */
function afterStart(script) {
  if (parent === window) initScript = script;
}

/** @param {Start} settings the first call counts */
function start(settings) {
  if (started) return;
  started = true;
  holdWrites(settings.holdWrites);
  watchEffects();
  watchSockets();
  watchTriggers();
  watchReveals();
  trackOutsideWork();
  openShadowRoots();
  replaceFilePickers();
  prepareStorageReset();
  prepareWebGl(parent === window);
  // The top page cannot look into a frame from another origin, so the driver talks to it directly, in real time.
  if (!canReach(parent)) return report({ effect: "foreign_frame" });
  installClock(parent === window ? settings.now : Reflect.get(parent, "__vibeproof")?.clockReading() || settings.now);
  installAudioClock();
  if (settings.sendTime) addTimeHeader();
  if (settings.seed !== null) seedRandom(settings.seed);
  if (settings.seed !== null && settings.seedCrypto) seedCrypto();
  initScript();
}

/**
 * Moves the clock on, and says how the page stands.
 * @param {{ ms: number, frame: boolean, stopForRequests: boolean }} request
 */
async function tick({ ms, frame, stopForRequests }) {
  const strayed = endPress();
  if (frame) await drawFrame();
  const left = await advance(ms, stopForRequests);
  outside.requested = false;
  return {
    strayed,
    left,
    now: clockReading(),
    live: outside.live,
    hasCanvas: document.querySelector("canvas") !== null,
  };
}

/** @type {MutationObserver | undefined} */
let changes;
let changed = false;

/** Whether the document changed since the last call, or an animation that will end is still running. */
function isStirring() {
  if (!changes) {
    changes = new MutationObserver(() => (changed = true));
    changes.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
  }
  const stirring =
    changed || runningAnimations().some((animation) => endOf(animation) - Number(animation.currentTime) < 2000);
  changed = false;
  return stirring;
}

/** A frame that is hidden has a viewport of no size. */
const hasRoom = () => innerWidth > 1 && innerHeight > 1;

const forDriver = {
  start,
  afterStart,
  hasRoom,
  tick,
  isStirring,
  setDate,
  seedRandom,
  clockReading,
  followParent,
  lendRealTimers,
  holdWrites,
  readStorage,
  resetStorage,
};
const forActions = {
  aim,
  endPress,
  missAt,
  isFrameAt,
  checkedAfterClick,
  enter,
  dropdownTarget,
  optionTarget,
  revealOptions,
  sliderValue,
  swipePath,
  upload,
  giveFile,
  scrollPage,
};
const forExpectations = {
  showsPhrase,
  isRevealing,
  linesLike,
  pageTitle,
  holdsPhrase,
  inspect,
  alternatives,
  screenshotArea,
  hashCanvas,
  prepareScreenshot,
  finishScreenshot,
  outline,
};
const forOtherCrates = {
  find,
  targetOf,
  roleOf,
  nameOf,
  isVisible,
  isDisabled,
  describe,
  coverOf,
  shorten,
  elements: elementsIn,
  text: textOf,
  reportCoverage: (/** @type {string} */ entry) => report({ effect: "coverage", entry }),
};
Object.defineProperty(window, "__vibeproof", {
  value: Object.freeze({ ...forDriver, ...forActions, ...forExpectations, ...forOtherCrates }),
});

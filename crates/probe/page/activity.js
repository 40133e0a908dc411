// What the page did in answer to the last input, and what it has yet to do.
import { spy } from "./wiring.js";
import { fingerprint } from "./fingerprint.js";

/** A timer set for longer than this is taken to end something, as a toast's does, and is not waited for. */
const FOLLOW_UP_MS = 2500;
const FRAME_MS = 16;
/** What runs on frames has no known end, and is given this long at a time. */
const FRAMES_MS = 400;

/** @type {Map<unknown, { due: number, delay: number, repeats: boolean, fresh: boolean }>} */
const timers = new Map();
let lastFrameRequest = -Infinity;
/** The text last drawn on canvases. @type {Set<string>} */
export const drawnTexts = new Set();

const quiet = () => ({
  /** The clock's reading at the input. */
  at: /** @type {number | null} */ (null),
  /** The page just before a press or typing, with the mouse or the focus already on the control. */
  printAtPress: /** @type {number | null} */ (null),
  /** The page would have changed by itself. */
  restless: false,
  /** The document changed before the clock had moved, so the input was the cause. */
  instant: false,
  /** Elements came or went. */
  reshaped: false,
  /** It scrolled, focused, animated or wrote to a database. */
  acted: false,
  /** The browser's own validation stopped a form. */
  refused: false,
});
let reaction = quiet();

const now = () => __vibeproof.clockReading();
const drawsFrames = () => now() - lastFrameRequest <= FRAME_MS;

function pendingTimers() {
  for (const [id, timer] of timers) if (!timer.repeats && timer.due <= now()) timers.delete(id);
  return [...timers.values()];
}

/** @param {Event} event */
function noteInput(event) {
  if (reaction.at !== null) return;
  const pending = pendingTimers();
  for (const timer of pending) timer.fresh = false;
  const printAtPress = /^(pointerdown|beforeinput)$/.test(event.type) ? fingerprint() : null;
  reaction = { ...quiet(), at: now(), printAtPress, restless: pending.length > 0 || drawsFrames() };
}

export function watchActivity() {
  for (const type of ["pointerdown", "keydown", "beforeinput", "input"]) addEventListener(type, noteInput, true);
  addEventListener("invalid", () => (reaction.refused = true), true);
  const changes = new MutationObserver((records) => {
    reaction.instant ||= reaction.at === now();
    reaction.reshaped ||= records.some((record) => record.type === "childList");
  });
  changes.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });

  for (const [name, repeats] of Object.entries({ setTimeout: false, setInterval: true }))
    spy(window, name, (_, [, ms], id) => {
      const delay = Math.max(1, Number(ms) || 0);
      timers.set(id, { due: now() + delay, delay, repeats, fresh: true });
    });
  for (const name of ["clearTimeout", "clearInterval"]) spy(window, name, (_, [id]) => timers.delete(id));
  spy(window, "requestAnimationFrame", () => (lastFrameRequest = now()));

  const act = () => (reaction.acted ||= reaction.at !== null && (reaction.at === now() || !reaction.restless));
  for (const name of ["scroll", "scrollTo", "scrollBy", "scrollIntoView"]) for (const owner of [window, Element.prototype]) spy(owner, name, act);
  for (const name of ["put", "add", "delete", "clear"]) spy(IDBObjectStore.prototype, name, act);
  for (const [owner, name] of /** @type {[any, string][]} */ ([[HTMLMediaElement.prototype, "pause"], [HTMLInputElement.prototype, "select"], [AudioContext.prototype, "suspend"], [window.SpeechSynthesis?.prototype, "cancel"]])) spy(owner, name, act);
  spy(HTMLElement.prototype, "focus", (element) => element.matches(":hover") || act());
  spy(Element.prototype, "animate", (element) => element.closest("button:hover") || act());
  spy(CanvasRenderingContext2D.prototype, "fillText", (_, [text]) => {
    if (drawnTexts.size > 200) drawnTexts.clear();
    drawnTexts.add(String(text));
  });
}

/** How long each running animation has left, unless it only fades a colour or goes on for long. */
function animationEnds() {
  const moving = document.getAnimations().filter((animation) => {
    const fade = animation instanceof CSSTransition && /color|shadow|fill|stroke/.test(animation.transitionProperty);
    return animation.playState === "running" && !fade;
  });
  const ends = moving.map((animation) => Number(animation.effect?.getComputedTiming().endTime) - Number(animation.currentTime));
  return ends.filter((ms) => ms <= FOLLOW_UP_MS);
}

/** How far the clock must move for what the last input set off to end. */
function unfinishedMs() {
  const followUps = pendingTimers().filter((timer) => timer.fresh && !timer.repeats && timer.delay <= FOLLOW_UP_MS);
  return Math.ceil(Math.max(0, ...followUps.map((timer) => timer.due - now()), ...animationEnds()));
}

/**
 * How far the clock must move for the timers and animations that end within `timeoutMs` to end, and for intervals of
 * up to `intervalMs` to run once.
 * @param {number} timeoutMs
 * @param {number} intervalMs
 */
export function pendingMs(timeoutMs, intervalMs) {
  const ending = pendingTimers().filter((timer) => timer.delay <= (timer.repeats ? intervalMs : timeoutMs));
  const isCounting = drawsFrames() || pendingTimers().some((timer) => timer.repeats && timer.delay <= 3 * FRAME_MS);
  const waits = [...ending.map((timer) => (timer.repeats ? timer.delay : timer.due - now())), ...animationEnds()];
  return Math.ceil(Math.max(isCounting ? FRAMES_MS : 0, ...waits));
}

/** Reports on the time since the last call. */
export function takeActivity() {
  const { at, ...answer } = reaction;
  const intervals = pendingTimers().filter((timer) => timer.repeats);
  const activity = {
    ...answer,
    heard: at !== null,
    unfinishedMs: unfinishedMs(),
    drawsFrames: drawsFrames(),
    intervalMs: intervals.length > 0 ? Math.round(Math.min(...intervals.map((timer) => timer.delay))) : null,
  };
  reaction = quiet();
  return activity;
}

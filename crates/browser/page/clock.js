// The page's clock. It stands still until the driver moves it, so that a busy machine changes no outcome.
import { childWindows, shadowRoots } from "./tree.js";
import { drain, outside, real, wrap } from "./outside.js";

/** One call gives control back after this much real time, so that a long wait is not taken for a hang. */
const SLICE_MS = 250;
const FRAMES_PER_CALL = 3;
const FRAME_MS = 16;
/** Until its last two minutes a long wait draws few frames, or `wait: 25m` would draw 90,000. */
const FULL_RATE_MS = 120_000;
const SPARSE_FRAME_MS = 256;
/** A script that reads a standing clock this often is waiting for it in a loop, so the clock starts to creep. */
const BUSY_READS = 100_000;
/**
 * Added to `performance.now()` while the end of a script's animation is being reported. framer-motion renders once for
 * each reading, so with the reading of the frame before, it would never draw the animation's last values.
 */
const FINISH_DELAY_MS = 0.01;

/** @type {FakeClock} */
let clock;
/** The clock's reading at `performance.now() === 0`. */
let timeOrigin = 0;
let reading = 0;
/** Where the clock is being moved to. */
let destination = 0;
let isFiringTimers = false;
let unreportedFinishes = 0;

/** @param {number} now */
export function installClock(now) {
  const toFake = [
    "Date",
    "setTimeout",
    "clearTimeout",
    "setInterval",
    "clearInterval",
    "requestIdleCallback",
    "cancelIdleCallback",
  ];
  clock = loadFakeTimers().install({ now, toFake, shouldClearNativeTimers: true });
  timeOrigin = reading = now;
  let reads = 0;
  Object.defineProperty(clock, "now", {
    get: () => (++reads > BUSY_READS && reads % 100 === 0 ? ++reading : reading),
    set(/** @type {number} */ later) {
      reading = Math.max(reading, later);
      reads = 0;
    },
  });

  // With no delay at all, a timer that sets itself again would keep the clock from ever moving.
  for (const [name, least] of Object.entries({ setTimeout: 1, setInterval: 4 }))
    wrap(window, name, (call, _, args) => {
      if (typeof args[0] !== "function" && typeof args[0] !== "string") args[0] = () => {};
      args[1] = Math.max(least, Number(args[1]) | 0);
      return call();
    });

  const sinceOrigin = () => clock.now - timeOrigin;
  window.requestAnimationFrame = (draw) => {
    const every = destination - reading > FULL_RATE_MS ? SPARSE_FRAME_MS : FRAME_MS;
    return clock.setTimeout(() => draw(sinceOrigin()), every - ((reading - timeOrigin) % every));
  };
  window.cancelAnimationFrame = (id) => clock.clearTimeout(id);
  performance.now = () => sinceOrigin() + (unreportedFinishes > 0 && !isFiringTimers ? FINISH_DELAY_MS : 0);
  Object.defineProperty(Event.prototype, "timeStamp", { get: sinceOrigin });
  alignAnimationTimes(sinceOrigin);
}

/**
 * Animation libraries give start times on the page's clock, which the browser's stopped timeline does not follow.
 * @param {() => number} now
 */
function alignAnimationTimes(now) {
  const { timeline } = document;
  const lead = () => now() - Number(Reflect.get(AnimationTimeline.prototype, "currentTime", timeline));
  const native = Object.getOwnPropertyDescriptor(Animation.prototype, "startTime");
  Object.defineProperty(timeline, "currentTime", { get: now });
  Object.defineProperty(Animation.prototype, "startTime", {
    /** @this {Animation} */
    get() {
      const start = native?.get?.call(this);
      return typeof start === "number" ? start + lead() : start;
    },
    /** @this {Animation} @param {unknown} start */
    set(start) {
      native?.set?.call(this, typeof start === "number" ? start - lead() : start);
    },
  });
}

/**
 * Sets the date. No timer fires, and each keeps the time that it had left.
 * @param {string} local
 */
export function setDate(local) {
  const now = new Date(local).getTime();
  timeOrigin += now - reading;
  clock.setSystemTime(now);
  destination = reading = now;
  return now;
}

export const clockReading = () => reading;

export function runningAnimations() {
  return [document, ...shadowRoots()]
    .flatMap((root) => root.getAnimations())
    .filter(({ playState, timeline }) => playState === "running" && timeline instanceof DocumentTimeline);
}

/** @param {Animation} animation */
export const endOf = (animation) => Number(animation.effect?.getComputedTiming().endTime ?? 0);

/** @param {Animation} animation */
export const isColorTransition = (animation) =>
  animation instanceof CSSTransition && /color|shadow/.test(animation.transitionProperty);

/**
 * The driver has stopped the document's timeline, so CSS and script animations move only here.
 * @param {Animation[]} animations
 * @param {number} ms
 */
function moveAnimations(animations, ms) {
  for (const animation of animations) {
    if (animation.playState !== "running") continue;
    const time = Number(animation.currentTime) + ms * animation.playbackRate;
    if (animation.playbackRate > 0 ? time < endOf(animation) : time >= 0) {
      animation.currentTime = time;
      continue;
    }
    if (!(animation instanceof CSSAnimation || animation instanceof CSSTransition)) {
      unreportedFinishes++;
      animation.addEventListener("finish", () => unreportedFinishes--, { once: true });
    }
    animation.finish();
    // Its end event comes with a frame. Nothing waits for the colour fades that every hover sets off.
    if (!isColorTransition(animation)) outside.needsFrame = true;
  }
}

/**
 * Fires timers, and moves animations and inner frames on by as much.
 * @param {() => void} fire
 */
function moveClock(fire) {
  const [animations, from] = [runningAnimations(), reading];
  isFiringTimers = true;
  try {
    fire();
  } catch (error) {
    reportError(error);
  }
  isFiringTimers = false;
  if (reading === from) return;
  moveAnimations(animations, reading - from);
  for (const child of childWindows()) Reflect.get(child, "__vibeproof")?.followParent(reading - from);
}

/** @param {number} ms */
export function followParent(ms) {
  if (clock) moveClock(() => clock.tick(ms));
}

/**
 * Moves the clock on, one timer at a time, letting the page react to each.
 * @param {number} ms
 * @param {boolean} stopForRequests so that the driver can wait for the answer: the network then takes no page time
 * @returns {Promise<number>} how many of the milliseconds are left
 */
export async function advance(ms, stopForRequests) {
  outside.framesLeft = FRAMES_PER_CALL;
  await drain();
  if (!clock || ms === 0) return 0;
  const [began, end] = [real.now(), reading + ms];
  destination = end;
  let arrived = false;
  const marker = clock.setTimeout(() => (arrived = true), ms);
  for (;;) {
    if (arrived || (stopForRequests && outside.requested) || real.now() - began > SLICE_MS) break;
    moveClock(() => clock.next());
    await drain();
  }
  clock.clearTimeout(marker);
  return Math.max(0, end - reading);
}

/** @type {object | null} */
let pageTimers = null;

/**
 * Lends the real timers to a tool of ours. The page's own timers stay where they are.
 * @param {boolean} lend
 */
export function lendRealTimers(lend) {
  if (lend) pageTimers ??= { setTimeout, clearTimeout };
  Object.assign(window, lend ? { setTimeout: real.setTimeout, clearTimeout: real.clearTimeout } : pageTimers);
  if (!lend) pageTimers = null;
}

// The page's clock. It stands still until the driver moves it, so that a busy machine changes no outcome.
import { childWindows, shadowRoots } from "./tree.js";
import { drain, outside, real, wrap } from "./outside.js";

/** One call gives control back after this much real time, so that a long wait is not taken for a hang. */
const SLICE_MS = 250;
const FRAMES_PER_CALL = 3;
/** A script that reads a standing clock this often is waiting for it in a loop, so the clock starts to creep. */
const BUSY_READS = 100_000;

/** @type {FakeClock} */
let clock;
/** The clock's reading at `performance.now() === 0`. */
let timeOrigin = 0;
let reading = 0;

/** @param {number} now */
export function installClock(now) {
  const toFake = ["Date", "Intl", "setTimeout", "clearTimeout", "setInterval", "clearInterval"];
  toFake.push("requestAnimationFrame", "cancelAnimationFrame", "requestIdleCallback", "cancelIdleCallback");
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
  wrap(window, "requestAnimationFrame", (call, _, args) => {
    const [draw] = args;
    args[0] = () => draw(sinceOrigin());
    return call();
  });
  performance.now = sinceOrigin;
  Object.defineProperty(Event.prototype, "timeStamp", { get: sinceOrigin });
  Object.defineProperty(document.timeline, "currentTime", { get: sinceOrigin });
  // Animation libraries give start times on the page's clock, which the browser's own timeline does not follow.
  Object.defineProperty(Animation.prototype, "startTime", {
    /** @this {Animation} */
    get() {
      return this.playState === "running" ? sinceOrigin() - Number(this.currentTime) / this.playbackRate : null;
    },
    /** @this {Animation} @param {number | null} start */
    set(start) {
      if (typeof start === "number") this.currentTime = (sinceOrigin() - start) * this.playbackRate;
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
  reading = now;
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
    animation.finish();
    // Its end event comes with a frame. Nothing waits for the colour fades that every hover sets off.
    const fade = animation instanceof CSSTransition && /color|shadow/.test(animation.transitionProperty);
    if (!fade) outside.needsFrame = true;
  }
}

/**
 * Fires timers, and moves animations and inner frames on by as much.
 * @param {() => void} fire
 */
function moveClock(fire) {
  const [animations, from] = [runningAnimations(), reading];
  try {
    fire();
  } catch (error) {
    reportError(error);
  }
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

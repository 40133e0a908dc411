// Puts Web Audio on the page's clock, since sequencers and metronomes keep their time by it.
import { onConstruct, wrap } from "./outside.js";

/** @typedef {{ seconds: number, runningSince: number | null }} AudioClock */

/** @type {WeakMap<BaseAudioContext, AudioClock>} */
const audioClocks = new WeakMap();
/** @type {WeakMap<AudioScheduledSourceNode, number>} the timer of each source's end, or -1 once it has come */
const endTimers = new WeakMap();

const pageSeconds = () => performance.now() / 1000;
/** @param {AudioClock} clock */
const secondsOn = ({ seconds, runningSince }) => seconds + (runningSince === null ? 0 : pageSeconds() - runningSince);

/** An offline context has no such clock, and is left as it is. */
export function installAudioClock() {
  const realTime = Object.getOwnPropertyDescriptor(BaseAudioContext.prototype, "currentTime")?.get;
  const realStop = AudioScheduledSourceNode.prototype.stop;
  onConstruct("AudioContext", (context) => audioClocks.set(context, { seconds: 0, runningSince: pageSeconds() }));
  Object.defineProperty(BaseAudioContext.prototype, "currentTime", {
    /** @this {BaseAudioContext} */
    get() {
      const clock = audioClocks.get(this);
      return clock ? secondsOn(clock) : realTime?.call(this);
    },
  });
  for (const name of ["resume", "suspend", "close"])
    wrap(AudioContext.prototype, name, (call, context) => {
      const clock = audioClocks.get(context);
      const runningSince = name === "resume" ? pageSeconds() : null;
      if (clock) audioClocks.set(context, { seconds: secondsOn(clock), runningSince });
      return call();
    });

  /** @param {AudioScheduledSourceNode} source @param {number} when */
  const endAt = (source, when) => {
    if (!audioClocks.has(source.context) || endTimers.get(source) === -1) return;
    clearTimeout(endTimers.get(source));
    const end = () => {
      endTimers.set(source, -1);
      realStop.call(source);
      source.dispatchEvent(new Event("ended"));
    };
    endTimers.set(source, window.setTimeout(end, (when - source.context.currentTime) * 1000));
  };
  /** @param {AudioScheduledSourceNode} source */
  const muteRealEnd = (source) => {
    source.addEventListener("ended", (event) => {
      if (event.isTrusted && audioClocks.has(source.context)) event.stopImmediatePropagation();
    });
    return source;
  };
  for (const name of ["createOscillator", "createBufferSource", "createConstantSource"])
    wrap(BaseAudioContext.prototype, name, (call) => muteRealEnd(call()));
  for (const name of ["OscillatorNode", "AudioBufferSourceNode", "ConstantSourceNode"]) onConstruct(name, muteRealEnd);
  wrap(AudioScheduledSourceNode.prototype, "stop", (call, source, [when = 0]) => {
    call();
    endAt(source, when);
  });
  wrap(AudioBufferSourceNode.prototype, "start", (call, /** @type {AudioBufferSourceNode} */ source, args) => {
    call();
    const [when = 0, offset = 0, duration = source.loop ? Infinity : (source.buffer?.duration ?? 0) - offset] = args;
    const end = Math.max(when, source.context.currentTime) + duration / source.playbackRate.value;
    if (Number.isFinite(end)) endAt(source, end);
  });
}

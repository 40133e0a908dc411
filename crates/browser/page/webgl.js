// WebGL is drawn in software, at great cost. So a frame is held back, and is drawn only if something looks at it.
import { wrap } from "./outside.js";

/** Calls that change pixels. */
const GL_DRAWS = /^(clear|draw(Range)?(Arrays|Elements)(Instanced)?)$/;
/** Calls that answer nothing and read no pixels, so that they can wait in line behind a draw. */
const GL_SETTERS =
  /^(uniform|vertexAttrib|bind|use|enable|disable|blend|depth|stencil|color|cull|front|clear(Color|Depth|Stencil)$|viewport|scissor|activeTexture|buffer(Sub)?Data|polygonOffset|lineWidth)/;
/** An app that never clears its picture would otherwise pile calls up for ever. */
const MOST_HELD_CALLS = 20_000;
/** A held call needs a copy of its data, which the page may change. More than this is not worth copying. */
const MOST_HELD_BYTES = 1 << 20;

/** @typedef {{ run: () => void, paintsScreen: boolean }} HeldCall */
/** @typedef {{ calls: HeldCall[], offScreen: boolean, clipped: boolean, masked: boolean }} HeldFrame */

/** @type {Map<WebGLRenderingContext, HeldFrame>} */
const heldFrames = new Map();
/** @type {Set<object>} */
const watchedPrototypes = new Set();

/** @param {HeldFrame} frame @param {boolean} isWiped its picture would be replaced at once */
function release(frame, isWiped) {
  for (const { run, paintsScreen } of frame.calls.splice(0)) if (!(isWiped && paintsScreen)) run();
}

export function drawHeldFrames() {
  for (const frame of heldFrames.values()) release(frame, false);
}

/**
 * Follows where draws go, and whether a clear would reach all of the picture.
 * @param {HeldFrame} frame @param {WebGLRenderingContext} gl @param {string} name @param {any[]} args
 */
function followState(frame, gl, name, args) {
  if (name === "bindFramebuffer" && args[0] !== WebGL2RenderingContext.READ_FRAMEBUFFER) frame.offScreen = !!args[1];
  if ((name === "enable" || name === "disable") && args[0] === gl.SCISSOR_TEST) frame.clipped = name === "enable";
  if (name === "colorMask") frame.masked = !args.every(Boolean);
}

/** @param {object} object a context, or one of its extensions, whose calls must keep their place in the line */
function watchCallsOf(object) {
  const prototype = Object.getPrototypeOf(object);
  if (watchedPrototypes.has(prototype)) return;
  watchedPrototypes.add(prototype);
  for (const [name, { value }] of Object.entries(Object.getOwnPropertyDescriptors(prototype))) {
    if (typeof value !== "function" || name === "constructor") continue;
    const [draws, sets] = [GL_DRAWS.test(name), GL_SETTERS.test(name)];
    wrap(prototype, name, (call, /** @type {WebGLRenderingContext} */ gl, args) => {
      const frame = heldFrames.get(gl);
      if (frame) followState(frame, gl, name, args);
      if (frame && sets && frame.calls.length === 0) return call();
      if (frame && (draws || sets) && !args.some((argument) => argument?.byteLength > MOST_HELD_BYTES)) {
        const [paintsScreen, all] = [draws && !frame.offScreen, gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT];
        const wipes = paintsScreen && name === "clear" && (args[0] & all) === all && !frame.clipped && !frame.masked;
        if (wipes || frame.calls.length >= MOST_HELD_CALLS) release(frame, wipes);
        args.forEach((argument, at) => (args[at] = argument?.slice?.(0) ?? argument));
        return void frame.calls.push({ run: call, paintsScreen });
      }
      drawHeldFrames();
      const result = call();
      if (name === "getExtension" && result) watchCallsOf(result);
      return result;
    });
  }
}

function watchReaders() {
  /** @type {[any, string[]][]} */
  const readers = [
    [HTMLCanvasElement.prototype, ["toDataURL", "toBlob"]],
    [CanvasRenderingContext2D.prototype, ["drawImage", "createPattern"]],
    [OffscreenCanvasRenderingContext2D.prototype, ["drawImage", "createPattern"]],
    [window, ["createImageBitmap"]],
  ];
  for (const [owner, names] of readers)
    for (const name of names)
      wrap(owner, name, (call, self, [source]) => {
        for (const [gl, frame] of heldFrames) if (gl.canvas === self || gl.canvas === source) release(frame, false);
        return call();
      });
}

/** @param {boolean} hold false in an inner frame, since the top page can look at it unnoticed */
export function prepareWebGl(hold) {
  wrap(HTMLCanvasElement.prototype, "getContext", (call, _, args) => {
    if (!/webgl/.test(args[0])) return call();
    // WebGL otherwise wipes its picture once it is shown, and it could not be compared.
    args[1] = { ...args[1], preserveDrawingBuffer: true };
    const gl = call();
    if (!hold || !gl || heldFrames.has(gl)) return gl;
    if (heldFrames.size === 0) watchReaders();
    heldFrames.set(gl, { calls: [], offScreen: false, clipped: false, masked: false });
    watchCallsOf(gl);
    return gl;
  });
}

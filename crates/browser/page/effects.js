// Tells the driver of what the page does that the protocol does not show.
import { onConstruct, outside, wrap } from "./outside.js";

/** The status with which the driver answers a write that it holds back. */
const HELD = 597;

const binding = Reflect.get(window, "__vibeproofReport");
Reflect.deleteProperty(window, "__vibeproofReport");

/** @param {{ effect: string, [detail: string]: string }} effect */
export const report = (effect) => binding?.(JSON.stringify(effect));

let holdingWrites = false;

/** @param {boolean} hold */
export function holdWrites(hold) {
  holdingWrites = hold;
}

export const isHoldingWrites = () => holdingWrites;

/** Whether the socket is a dev server's. @param {WebSocket} socket */
export const isHotReload = (socket) => /hmr/.test(socket.protocol + new URL(socket.url).pathname);

/** A held write is never answered. An error would send the app down a path that is our doing. */
function watchRequests() {
  wrap(window, "fetch", (call) => {
    outside.requested = true;
    return call().then((/** @type {Response} */ response) =>
      response.status === HELD ? new Promise(() => {}) : response,
    );
  });
  wrap(XMLHttpRequest.prototype, "send", (call) => {
    outside.requested = true;
    call();
  });
  onConstruct("XMLHttpRequest", (/** @type {XMLHttpRequest} */ request) => {
    for (const type of ["readystatechange", "progress", "load", "loadend"])
      request.addEventListener(type, (event) => request.status === HELD && event.stopImmediatePropagation());
  });
  wrap(WebSocket.prototype, "send", (call, /** @type {WebSocket} */ socket) => {
    if (!isHotReload(socket)) report({ effect: holdingWrites ? "held_write" : "request", method: "SEND", url: socket.url });
    if (!holdingWrites) call();
  });
}

/** Each page has a clipboard of its own. The real one is shared by all tabs, and would leak between scenarios. */
function replaceClipboard() {
  let held = "";
  /** What a script writes may not reach the real clipboard, so it is pasted from here. */
  let isFromScript = false;
  const copy = (/** @type {unknown} */ text, byScript = true) => {
    isFromScript = byScript;
    report({ effect: "clipboard", text: (held = String(text)) });
  };
  const clipboard = window.Clipboard?.prototype;
  wrap(clipboard, "writeText", async (call, _, [text]) => {
    copy(text);
    // Another document pastes from the real one.
    call().catch(() => {});
  });
  wrap(clipboard, "readText", async () => held);
  wrap(clipboard, "write", async (_call, _self, [[item]]) => {
    copy(item.types.includes("text/plain") ? await (await item.getType("text/plain")).text() : "");
  });
  for (const type of ["copy", "cut"])
    addEventListener(type, (event) => {
      const set = event.defaultPrevented && event instanceof ClipboardEvent;
      copy(set ? event.clipboardData?.getData("text/plain") : getSelection(), false);
    });
  const paste = (/** @type {ClipboardEvent} */ event) => {
    if (!event.isTrusted || !isFromScript) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", held);
    const own = new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true, composed: true });
    if (event.composedPath()[0].dispatchEvent(own)) document.execCommand("insertText", false, held);
  };
  addEventListener("paste", paste, { capture: true });
}

export function watchEffects() {
  watchRequests();
  replaceClipboard();
  onConstruct("Worker", () => report({ effect: "worker_started" }));

  /** @param {any} owner @param {string} name @param {{ effect: string }} effect */
  const announce = (owner, name, effect) =>
    wrap(owner, name, (call) => {
      report(effect);
      return call();
    });
  announce(AudioScheduledSourceNode.prototype, "start", { effect: "sound" });
  announce(AudioBufferSourceNode.prototype, "start", { effect: "sound" });
  announce(window.SpeechSynthesis?.prototype, "speak", { effect: "sound" });
  wrap(HTMLMediaElement.prototype, "play", (call, /** @type {HTMLMediaElement} */ media) => {
    outside.live = true;
    report(media.muted ? { effect: "platform", name: "play" } : { effect: "sound" });
    return call();
  });

  /** @type {[any, string][]} */
  const platform = [
    [Element.prototype, "requestFullscreen"],
    [Element.prototype, "requestPointerLock"],
    [HTMLInputElement.prototype, "showPicker"],
    [Geolocation.prototype, "getCurrentPosition"],
    [Geolocation.prototype, "watchPosition"],
    [Navigator.prototype, "vibrate"],
    [window.Notification, "requestPermission"],
    [window.MediaDevices?.prototype, "getUserMedia"],
  ];
  for (const [owner, name] of platform) {
    const effect = { effect: "platform", name };
    announce(owner, name, effect);
  }
  // These two would open a window that nobody can close.
  wrap(window, "print", () => void report({ effect: "platform", name: "print" }));
  wrap(Navigator.prototype, "share", async () => void report({ effect: "platform", name: "share" }));

  // The browser announces a download some time after the click, and the driver must know to wait for that.
  Reflect.get(window, "navigation")?.addEventListener("navigate", (/** @type {any} */ event) => {
    if (event.downloadRequest !== null) report({ effect: "download_asked" });
  });
}

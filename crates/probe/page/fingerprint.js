// One number for everything that a control could change in the page.

/** Canvases are compared at no more than this many pixels a side. */
const CANVAS_SIDE = 256;

/** These follow the mouse and the focus, whatever the control does. */
const INCIDENTAL = /^(data-(focus|focused|focus-visible|hover|hovered|pressed|highlighted|headlessui-state)|aria-describedby|tabindex)$/;

/** @param {Element} element */
export const hidesContent = (element) => element.shadowRoot !== null || element.localName === "iframe";

/** Every element. Walking the tree as it is drawn is slow, and only shadow roots and frames need it. */
export function drawnElements() {
  const plain = [...document.querySelectorAll("body, body :not(script, style)")];
  return plain.some(hidesContent) ? __vibeproof.elements() : plain;
}

/** @param {string} text @param {number} hash */
export function hashText(text, hash = 0x811c9dc5) {
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return Math.imul(hash ^ (hash >>> 15), 0x01000193) >>> 0;
}

/** @param {HTMLCanvasElement} canvas */
export function canvasPrint(canvas) {
  const [width, height] = [Math.min(canvas.width, CANVAS_SIDE), Math.min(canvas.height, CANVAS_SIDE)];
  try {
    const copy = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
    if (!copy) return 0;
    copy.imageSmoothingQuality = "medium";
    copy.drawImage(canvas, 0, 0, width, height);
    let hash = 0;
    for (const pixel of new Uint32Array(copy.getImageData(0, 0, width, height).data.buffer)) hash = Math.imul((hash ^ pixel) + (hash >>> 15), 0x01000193);
    return hash >>> 0;
  } catch {
    // It is empty, or holds a picture from another origin.
    return 0;
  }
}

export function storedText() {
  try {
    const sorted = (/** @type {Storage} */ storage) => Object.entries(storage).map((entry) => entry.join("=")).toSorted().join();
    return sorted(localStorage) + sorted(sessionStorage) + document.cookie;
  } catch {
    return "";
  }
}

/** @param {Element} element */
function describeState(element) {
  let state = element.localName;
  // Sonner's toasts fan out whenever the browser notices that one has come to lie under the mouse.
  const isToast = element.hasAttribute("data-sonner-toast") || element.hasAttribute("data-sonner-toaster");
  for (const name of isToast ? [] : element.getAttributeNames()) {
    if (INCIDENTAL.test(name)) continue;
    const value = element.getAttribute(name) ?? "";
    // A button that swells under the mouse has not done anything yet.
    const kept = name === "style" ? value.replace(/transform: (none|scale\([^)]*\));/, "").trim() : value;
    if (kept || name !== "style") state += ` ${name}=${kept}`;
  }
  for (let child = element.firstChild; child; child = child.nextSibling) if (child.nodeType === Node.TEXT_NODE) state += child.nodeValue;
  if (/^(input|textarea|select)$/.test(element.localName)) state += `${Reflect.get(element, "value")} ${Reflect.get(element, "checked")}`;
  else if (/^(video|audio)$/.test(element.localName)) state += ["paused", "muted", "volume", "playbackRate"].map((name) => Reflect.get(element, name)).join();
  else if (element.localName === "canvas") state += canvasPrint(/** @type {HTMLCanvasElement} */ (element));
  else if (element.hasAttribute("popover")) state += element.matches(":popover-open");
  return `${state} ${element.childElementCount}`;
}

/** The document, its fields and canvases, and its storage. The address is not part of it. */
export function fingerprint(all = drawnElements()) {
  let hash = hashText(document.title + storedText() + document.styleSheets.length + (document.head?.querySelector("style:last-of-type")?.textContent?.length ?? ""));
  for (const element of [document.documentElement, ...all]) hash = hashText(describeState(element), hash);
  return hash;
}

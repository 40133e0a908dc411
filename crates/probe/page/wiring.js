// Which code, if any, hears what is done to an element.

/** @type {WeakMap<EventTarget, Map<string, unknown>>} */
const listeners = new WeakMap();

/** A handler that does nothing that a person could notice. */
const IDLE = /^(async)?(function\w*)?\(?\w*\)?(=>)?\{?((\w+\.(preventDefault|stopPropagation)\(\)|console\.\w+\([^()]*\)|null|void0|undefined)[;,]?)*\}?$/;

export const PRESS_EVENTS = ["Click", "MouseDown", "MouseUp", "PointerDown", "PointerUp", "TouchStart"];
export const HOVER_EVENTS = ["MouseEnter", "MouseOver", "MouseMove", "PointerEnter", "PointerMove"];
export const EDIT_EVENTS = ["Change", "Input", "Blur", "KeyDown", "KeyUp"];
export const KEY_EVENTS = ["KeyDown", "KeyUp", "KeyPress"];

/**
 * Sees each call of a method once it has been made.
 * @param {any} owner
 * @param {string} name
 * @param {(self: any, args: any[], result: any) => void} see
 */
export function spy(owner, name, see) {
  if (typeof owner?.[name] !== "function") return;
  owner[name] = new Proxy(owner[name], {
    apply(original, self, args) {
      const result = Reflect.apply(original, self, args);
      see(self, args, result);
      return result;
    },
  });
}

export function watchListeners() {
  spy(EventTarget.prototype, "addEventListener", (self, [type, listener, options]) => {
    const target = self ?? window;
    // The driver watches each press in this way.
    if (target === window && options?.capture && options.signal) return;
    listeners.set(target, (listeners.get(target) ?? new Map()).set(type, listener));
  });
}

/** @param {object} node @param {string} prefix */
function internal(node, prefix) {
  const key = Object.keys(node).find((name) => name.startsWith(prefix));
  return key ? Reflect.get(node, key) : undefined;
}

/** @param {EventTarget} node @returns {Record<string, unknown> | undefined} */
export const reactProps = (node) => internal(node, "__reactProps$") ?? internal(node, "__reactEventHandlers$");

/** @param {Element} element */
export const hasReactRef = (element) => Boolean(internal(element, "__reactFiber$")?.ref);

/** @param {Element} element @returns {Element | null} */
export const outerOf = (element) => element.parentElement ?? /** @type {ShadowRoot | null} */ (element.parentNode)?.host ?? null;

/**
 * The source text of the node's own handlers for these events, those that do nothing left out.
 * @param {EventTarget} node
 * @param {string[]} events as React spells them
 */
export function handlersOf(node, events) {
  const props = reactProps(node);
  // React listens for everything at its root, and hands each event on by itself.
  const heard = internal(node, "_reactListening") && listeners.get(node)?.has("gotpointercapture") ? undefined : listeners.get(node);
  let source = "";
  for (const event of events) {
    const type = event === "DoubleClick" ? "dblclick" : event.toLowerCase();
    const own = props ? (props[`on${event}`] ?? props[`on${event}Capture`]) : (Reflect.get(node, `on${type}`) ?? Reflect.get(node, `__${type}`));
    for (const handler of [own, heard?.get(type)]) {
      const text = handler ? String(handler) : "";
      if (text.length > 120 || !IDLE.test(text.replace(/\s/g, ""))) source += text;
    }
  }
  return source;
}

/**
 * The handlers nearest to the element that these events bubble to.
 * @param {Element} element
 * @param {string[]} events
 */
export function nearestHandlers(element, events) {
  for (let outer = /** @type {Element | null} */ (element); outer; outer = outerOf(outer)) {
    const source = handlersOf(outer, events);
    if (source) return source;
  }
  // Outside React, a listener on the document is the usual way to serve many controls at once.
  return reactProps(element) ? "" : handlersOf(document, events) + handlersOf(window, events);
}

export const globalKeyHandlers = () => [window, document, document.body].map((node) => (node ? handlersOf(node, KEY_EVENTS) : "")).join("");

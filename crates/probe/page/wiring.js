// Which code, if any, hears what is done to an element.

/** @type {WeakMap<EventTarget, Map<string, Set<unknown>>>} */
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
    if (!listener || (target === window && options?.capture && options.signal)) return;
    const heard = listeners.get(target) ?? new Map();
    listeners.set(target, heard.set(type, (heard.get(type) ?? new Set()).add(listener)));
  });
  spy(EventTarget.prototype, "removeEventListener", (self, [type, listener]) => listeners.get(self ?? window)?.get(type)?.delete(listener));
}

/** @param {object} node @param {string} prefix */
function internal(node, prefix) {
  // The window has hundreds of keys, and React puts none there.
  const key = node === window ? undefined : Object.keys(node).find((name) => name.startsWith(prefix));
  return key ? Reflect.get(node, key) : undefined;
}

/** @param {EventTarget} node @returns {Record<string, unknown> | undefined} */
export const reactProps = (node) => internal(node, "__reactProps$");

/** React's own record of the element. @param {Element} element */
export const fiberOf = (element) => internal(element, "__reactFiber$");

/** @param {Element} element */
export const hasReactRef = (element) => Boolean(fiberOf(element)?.ref);

/** Which of the app's components drew the element, or else at what address. @param {Element} element */
export function placeOf(element) {
  let place = "";
  for (let fiber = fiberOf(element); fiber; fiber = fiber.return) if (typeof fiber.type === "function") place += `${sourceOf(fiber.type).length} ${fiber.type.name}`;
  return place || (location.pathname + location.hash).replace(/\d+/g, "");
}

/** @type {WeakMap<object, string>} */
const sources = new WeakMap();

/** @param {any} handler @returns {string} empty if it does nothing */
export function sourceOf(handler) {
  if (Object(handler) !== handler) return "";
  let text = sources.get(handler);
  if (text === undefined) {
    text = String(handler).slice(0, 2000);
    if (text.length <= 120 && IDLE.test(text.replace(/\s/g, ""))) text = "";
    sources.set(handler, text);
  }
  return text;
}

/** @param {Element} element @returns {Element | null} */
export const outerOf = (element) => element.parentElement ?? /** @type {ShadowRoot | null} */ (element.parentNode)?.host ?? null;

/**
 * The source text of the node's own handlers for these events, those that do nothing left out.
 * @param {EventTarget} node
 * @param {string[]} events as React spells them
 */
export function handlersOf(node, events) {
  const props = reactProps(node);
  const added = listeners.get(node);
  // React listens for everything at its root, and hands each event on by itself.
  const heard = added?.has("gotpointercapture") && added.has("transitionend") ? undefined : added;
  let source = "";
  for (const event of events) {
    if (props) source += sourceOf(props[`on${event}`] ?? props[`on${event}Capture`]);
    if (props && !heard) continue;
    const type = event === "DoubleClick" ? "dblclick" : event.toLowerCase();
    if (!props) source += sourceOf(Reflect.get(node, `on${type}`) ?? Reflect.get(node, `__${type}`));
    for (const listener of heard?.get(type) ?? []) source += `\n${sourceOf(listener)}`.trimEnd();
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

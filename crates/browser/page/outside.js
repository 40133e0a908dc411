// Work that goes on outside the page's clock, and waiting for it to end.

/** The browser's own timers, kept from before the page's are replaced. */
export const real = {
  setTimeout: window.setTimeout.bind(window),
  clearTimeout: window.clearTimeout.bind(window),
  requestAnimationFrame: window.requestAnimationFrame.bind(window),
  now: performance.now.bind(performance),
  post: MessagePort.prototype.postMessage,
};

export const outside = {
  /** A request was sent since the driver last looked. */
  requested: false,
  /** The page has a source of events whose end cannot be awaited, such as a worker or a socket. */
  live: false,
  /** Something waits for the browser to draw a frame: an observer, or the end of an animation. */
  needsFrame: false,
  /** How many more frames this call of the driver may wait for. */
  framesLeft: 0,
};

/** How long one piece of the browser's own work is awaited, in real time. */
const WORK_LIMIT_MS = 3000;
/** A page that never stops posting tasks to itself is let go after this many. */
const TASK_LIMIT = 50;

/** @type {Set<Promise<void>>} */
const unfinishedWork = new Set();
let undeliveredMessages = 0;

const ownChannel = new MessageChannel();
/** @type {(() => void)[]} */
const taskQueue = [];
ownChannel.port1.addEventListener("message", () => taskQueue.shift()?.());
ownChannel.port1.start();

/** @returns {Promise<void>} */
function nextTask() {
  return new Promise((resolve) => {
    taskQueue.push(resolve);
    real.post.call(ownChannel.port2, null);
  });
}

/**
 * @param {Promise<unknown>} promise
 * @returns {Promise<boolean>} whether it settled in time
 */
function withinLimit(promise) {
  return new Promise((resolve) => {
    const timer = real.setTimeout(() => resolve(false), WORK_LIMIT_MS);
    void promise.then(() => {
      real.clearTimeout(timer);
      resolve(true);
    });
  });
}

/**
 * Replaces a method, where the browser has it.
 * @param {any} owner
 * @param {string} name
 * @param {(call: () => any, self: any, args: any[]) => any} around may change `args` before it calls on
 */
export function wrap(owner, name, around) {
  const original = owner?.[name];
  if (typeof original !== "function") return;
  owner[name] = new Proxy(original, {
    apply: (_, self, args) => around(() => Reflect.apply(original, self, args), self, args),
  });
}

/**
 * Sees each object that a global class makes, before the page does.
 * @param {string} name
 * @param {(made: any) => void} see
 */
export function onConstruct(name, see) {
  const original = Reflect.get(window, name);
  const construct = (/** @type {any} */ type, /** @type {any[]} */ args, /** @type {any} */ subclass) => {
    const made = Reflect.construct(type, args, subclass);
    see(made);
    return made;
  };
  if (original) Reflect.set(window, name, new Proxy(original, { construct }));
}

/** @returns {() => void} ends the work */
function beginWork() {
  let end = () => {};
  /** @type {Promise<void>} */
  const work = new Promise((resolve) => {
    end = () => {
      unfinishedWork.delete(work);
      resolve();
    };
  });
  unfinishedWork.add(work);
  return end;
}

/**
 * @param {EventTarget} source
 * @param {string[]} events any of which ends the work
 */
function workUntil(source, events) {
  const end = beginWork();
  for (const event of events) source.addEventListener(event, end, { once: true });
  return source;
}

export function trackOutsideWork() {
  /** @type {[any, string[]][]} */
  const promising = [
    [Response.prototype, ["json", "text", "blob", "arrayBuffer", "formData"]],
    [Blob.prototype, ["text", "arrayBuffer", "bytes"]],
    [
      window.SubtleCrypto?.prototype,
      [
        "digest",
        "encrypt",
        "decrypt",
        "sign",
        "verify",
        "deriveKey",
        "deriveBits",
        "generateKey",
        "importKey",
        "exportKey",
      ],
    ],
    [HTMLImageElement.prototype, ["decode"]],
    [Element.prototype, ["requestFullscreen"]],
    [Document.prototype, ["exitFullscreen"]],
    [WebAssembly, ["instantiate", "instantiateStreaming", "compile"]],
    [window, ["createImageBitmap"]],
  ];
  for (const [owner, names] of promising)
    for (const name of names) wrap(owner, name, (call) => call().finally(beginWork()));

  wrap(IDBFactory.prototype, "open", (call) => workUntil(call(), ["success", "error", "blocked"]));
  wrap(IDBDatabase.prototype, "transaction", (call) => workUntil(call(), ["complete", "abort"]));
  for (const name of ["readAsText", "readAsDataURL", "readAsArrayBuffer", "readAsBinaryString"])
    wrap(FileReader.prototype, name, (call, reader) => {
      call();
      workUntil(reader, ["loadend"]);
    });
  wrap(HTMLCanvasElement.prototype, "toBlob", (call, _, args) => {
    const [receive] = args;
    args[0] = (/** @type {Blob | null} */ blob) => {
      end();
      receive(blob);
    };
    call();
    const end = beginWork();
  });
  for (const name of ["back", "forward", "go"])
    wrap(History.prototype, name, (call) => {
      if (history.length > 1) workUntil(window, ["popstate"]);
      call();
    });

  // A person's Escape leaves full screen before the page hears of it. The protocol's does not.
  const leaveFullscreen = (/** @type {KeyboardEvent} */ event) => {
    if (event.key !== "Escape" || !event.isTrusted || !document.fullscreenElement) return;
    event.stopImmediatePropagation();
    document.exitFullscreen().catch(() => {});
  };
  addEventListener("keydown", leaveFullscreen, true);

  // React and others schedule their rendering through a message channel.
  wrap(MessagePort.prototype, "postMessage", (call) => {
    undeliveredMessages++;
    call();
  });
  onConstruct("MessageChannel", (/** @type {MessageChannel} */ { port1, port2 }) => {
    for (const port of [port1, port2]) port.addEventListener("message", () => undeliveredMessages--);
  });

  for (const { prototype } of [ResizeObserver, IntersectionObserver])
    wrap(prototype, "observe", (call) => {
      outside.needsFrame = true;
      call();
    });
  for (const name of ["Worker", "SharedWorker", "WebSocket", "EventSource"])
    onConstruct(name, () => (outside.live = true));
  wrap(ReadableStream.prototype, "getReader", (call) => {
    outside.live = true;
    return call();
  });
}

/** Waits until the page has done all that it can do without its clock moving or the network answering. */
export async function drain() {
  for (let tasks = 0; tasks < TASK_LIMIT; tasks++) {
    await nextTask();
    if (undeliveredMessages > 0) continue;
    if (unfinishedWork.size > 0) {
      if (await withinLimit(Promise.all(unfinishedWork))) continue;
      unfinishedWork.clear();
      outside.live = true;
    } else if (outside.needsFrame && outside.framesLeft > 0) {
      outside.needsFrame = false;
      outside.framesLeft--;
      await withinLimit(new Promise((resolve) => real.requestAnimationFrame(resolve)));
    } else break;
  }
  undeliveredMessages = 0;
}

/** Lets the browser draw, which is when it sends scroll, resize and observer events. */
export function drawFrame() {
  outside.needsFrame = true;
  outside.framesLeft++;
  return drain();
}

// Runs first in every app that the studio frames: picks elements, reports errors, and hands over storage.
// The app can forge anything that is sent from here, so the studio acts on none of it without a click.
(() => {
  const studio = document.currentScript?.dataset.studio;
  if (!studio || parent === window) return;

  const PENDING_STORAGE = "vibeproof:pending-storage";
  const STORAGE_POLL_MS = 1000;

  /** @param {import("./messages.js").FromApp} message */
  const send = (message) => parent.postMessage(message, studio);

  /** A sign-in to the app, as supabase-js keeps it under its own key or one that the app chose. @param {string} key @param {string} value */
  function isSession(key, value) {
    if (/^sb-.*-auth-token/.test(key)) return true;
    if (!value.includes("refresh_token")) return false;
    try {
      const stored = JSON.parse(value);
      return ["access_token", "refresh_token", "user"].every((field) => field in stored);
    } catch {
      return false;
    }
  }

  /** A session is left out: it stays in this browser, and a restore neither ends nor replaces it. @returns {Record<string, string>} */
  function readStorage() {
    const keys = Array.from({ length: localStorage.length }, (_, index) => localStorage.key(index) ?? "");
    const entries = keys.toSorted().map((key) => /** @type {const} */ ([key, localStorage.getItem(key) ?? ""]));
    return Object.fromEntries(entries.filter(([key, value]) => !isSession(key, value)));
  }

  // Restored entries go in before the app starts, so that it cannot write its old state over them as it unloads.
  const pending = sessionStorage.getItem(PENDING_STORAGE);
  if (pending !== null) {
    sessionStorage.removeItem(PENDING_STORAGE);
    for (const key of Object.keys(readStorage())) localStorage.removeItem(key);
    for (const [key, value] of Object.entries(JSON.parse(pending))) localStorage.setItem(key, value);
  }
  send({ type: "started", storageWasEmpty: Object.keys(readStorage()).length === 0 });

  // `localStorage.key = value` bypasses any wrapper, so changes are found by comparing.
  let lastSent = JSON.stringify(readStorage());
  function reportChangedStorage() {
    const entries = readStorage();
    const text = JSON.stringify(entries);
    if (text !== lastSent) send({ type: "storage", entries });
    lastSent = text;
  }
  setInterval(reportChangedStorage, STORAGE_POLL_MS);
  addEventListener("blur", reportChangedStorage);

  async function eraseStorage() {
    for (const area of [localStorage, sessionStorage]) area.clear();
    // The app runs on until its frame is removed.
    Storage.prototype.setItem = () => {};
    for (const { name } of await indexedDB.databases()) indexedDB.deleteDatabase(name ?? "");
    send({ type: "storage", entries: {}, asked: true });
  }

  /** @param {unknown} error */
  function reportError(error) {
    send({ type: "error", message: String(error), stack: error instanceof Error ? (error.stack ?? "") : "" });
  }
  addEventListener("error", (event) => reportError(event.error ?? event.message));
  addEventListener("unhandledrejection", (event) => reportError(event.reason));
  // An error boundary, such as React Router's, keeps a crash from the listeners above. React then only logs it.
  const logError = console.error;
  console.error = (...logged) => {
    const caller = new Error().stack?.split("\n").find((line) => /:\d+:\d+/.test(line) && !line.includes("/__vibeproof/"));
    const error = logged.find((it) => it instanceof Error);
    if (error && /react-(dom|router)/.test(caller ?? "")) reportError(error);
    logError(...logged);
  };
  addEventListener("securitypolicyviolation", ({ blockedURI }) => {
    if (URL.canParse(blockedURI)) send({ type: "blocked", origin: new URL(blockedURI).origin });
  });

  // The frame may not leave its origin, so a link to another site goes to the studio, which asks the person.
  addEventListener("click", (event) => {
    const link = event.target instanceof Element ? event.target.closest("a") : null;
    if (event.defaultPrevented || !link?.protocol?.startsWith("http") || link.origin === location.origin) return;
    event.preventDefault();
    send({ type: "link", url: link.href });
  });

  let picking = false;
  const outline = document.createElement("div");
  const label = outline.appendChild(document.createElement("span"));
  outline.style.cssText = `position:fixed;z-index:2147483647;pointer-events:none;border-radius:4px;
    outline:2px solid #0a7d57;background:#0a7d571f;transition:all 60ms`;
  label.style.cssText = `position:absolute;left:-2px;padding:2px 6px;border-radius:4px;white-space:nowrap;
    background:#0a7d57;color:#fff;font:500 11px/16px ui-monospace,monospace`;

  /** @param {Event} event */
  const sourced = (event) => (event.target instanceof Element ? event.target.closest("[data-source]") : null);

  /** @param {boolean} on */
  function setPicking(on) {
    picking = on;
    document.documentElement.style.cursor = on ? "crosshair" : "";
    if (!on) outline.remove();
  }

  /** @param {Event} event */
  function highlight(event) {
    const element = picking && sourced(event);
    if (!element) return;
    const { left, top, width, height } = element.getBoundingClientRect();
    Object.assign(outline.style, { left: `${left}px`, top: `${top}px`, width: `${width}px`, height: `${height}px` });
    label.style.top = top < 24 ? "0" : "-24px";
    label.textContent = `${element.localName} · ${element.getAttribute("data-source")}`;
    document.documentElement.append(outline);
  }

  /** Null unless the element has one run of text of its own. @param {Element} element */
  function shownText(element) {
    const [node, ...others] = [...element.childNodes].filter((it) => it instanceof Text && it.data.trim());
    if (!node || others.length > 0) return null;
    const range = document.createRange();
    range.selectNode(node);
    const { left, top, width, height } = range.getBoundingClientRect();
    const text = (node.textContent ?? "").trim().replace(/\s+/g, " ");
    return { text, left, top, width, height, fontSize: parseFloat(getComputedStyle(element).fontSize) };
  }

  /** @param {Event} event */
  function intercept(event) {
    const key = event instanceof KeyboardEvent ? event.key : "";
    if (!picking || key === "Tab") return;
    event.preventDefault();
    event.stopImmediatePropagation();
    // A disabled control gets no click, but it does get pointer events.
    const disabled = event.type === "pointerup" && event.target instanceof Element && event.target.closest(":disabled");
    const element = (event.type === "click" || key === "Enter" || disabled) && sourced(event);
    if (element) {
      const text = (element.getAttribute("aria-label") ?? element.textContent ?? "").trim().replace(/\s+/g, " ");
      const source = element.getAttribute("data-source") ?? "";
      send({ type: "picked", source, tag: element.localName, text: text.slice(0, 80), shown: shownText(element) });
    } else if (key === "Escape") send({ type: "pick-cancelled" });
    if (element || key === "Escape") setPicking(false);
  }

  for (const type of ["pointerover", "focusin"]) addEventListener(type, highlight, true);
  for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click", "keydown"]) {
    addEventListener(type, intercept, true);
  }

  addEventListener("message", (/** @type {MessageEvent<import("./messages.js").ToApp>} */ { origin, source, data }) => {
    if (origin !== studio || source !== parent) return;
    if (data.type === "pick") setPicking(data.on);
    if (data.type === "read-storage") send({ type: "storage", entries: readStorage(), asked: true });
    if (data.type === "erase-storage") void eraseStorage();
    if (data.type === "write-storage") {
      sessionStorage.setItem(PENDING_STORAGE, JSON.stringify(data.entries));
      location.reload();
    }
  });
})();

// The frame that an app runs in, and the studio's end of the bridge. Nothing that the app says is trusted.
import { get, post } from "../api.js";
import { fill, h } from "../ui/dom.js";
import { toast } from "../ui/toast.js";

/** @import { FromApp, ShownText, ToApp } from "../../../bridge/messages.js" */
/** @import { Address, Picked, SavedStorage } from "../types.js" */

/** With no popups and no top navigation, the app has no way out of its frame. */
const SANDBOX = "allow-scripts allow-same-origin allow-forms allow-modals allow-downloads allow-pointer-lock";
const ANSWER_MS = 1000;
const AUTOSAVE_MS = 1500;
const LONGEST_ERROR = 4000;
const MOST_BLOCKED = 3;

/** @param {unknown} text */
const webUrl = (text) =>
  typeof text === "string" && /^(http|ws)s?:\/\//.test(text) && URL.canParse(text) ? new URL(text) : null;

export class Frame {
  element = h("div", "viewport");
  /** @type {Address | null} */ address = null;
  picking = false;
  /** @type {Picked | null} */ picked = null;
  /** The picked element's own text, if it has one. @type {ShownText | null} */ pickedText = null;
  /** @type {{ message: string, stack: string } | null} */ error = null;
  /** @type {string | null} */ link = null;
  /** Origins that the app tried to reach, and whether the person has waved each away. @type {Map<string, boolean>} */
  blocked = new Map();
  /** A copy to offer, since this browser holds nothing for the app. @type {SavedStorage | null} */
  offer = null;

  #workspace;
  #isSecondPerson;
  /** An address in the app, to open once the frame is on its origin. @type {string | null} */ #nextLink = null;
  /** @type {HTMLIFrameElement | null} */ #iframe = null;
  /** @type {{ number: number, pinned: boolean } | null} */ #showing = null;
  /** @type {((entries: Record<string, string> | null) => void)[]} */ #readers = [];
  /** @type {ReturnType<typeof setTimeout> | undefined} */ #autosave;
  #started = false;
  /** The id of the pending copy that was last loaded. @type {string | null} */ #loadedCopy = null;
  #switching = Promise.resolve();

  /** @param {import("./workspace.js").Workspace} workspace */
  constructor(workspace, isSecondPerson = false) {
    this.#workspace = workspace;
    this.#isSecondPerson = isSecondPerson;
    addEventListener(
      "message",
      (event) => {
        if (event.source === this.#iframe?.contentWindow && event.origin === this.address?.origin)
          this.#hear(event.data ?? {});
      },
      { signal: workspace.leaving },
    );
  }

  /** Whether it shows the app's current version, which has the person's own data. The second person's is never copied. */
  get isLive() {
    return this.#showing?.pinned === false && !this.#isSecondPerson;
  }

  /** Loads a version unless it is there already, saving the app's data first. @param {number} number @param {boolean} pinned */
  show(number, pinned) {
    const change = async () => {
      if (this.#showing?.number === number && this.#showing.pinned === pinned) return;
      await this.saveStorage();
      const query = { version: pinned ? number : null, second_person: this.#isSecondPerson };
      this.address = await get(`${this.#workspace.path}/address`, query);
      this.#showing = { number, pinned };
      this.reload();
    };
    return (this.#switching = this.#switching.then(change, change));
  }

  /** Unloads the app, after any switch that is under way. */
  close() {
    const unload = () => {
      [this.address, this.#showing, this.#iframe, this.#started] = [null, null, null, false];
      fill(this.element);
    };
    this.#switching = this.#switching.then(unload, unload);
  }

  /** The entrance comes first, since it is what lets this browser into a private app. @param {string} link */
  openLink(link) {
    const isReady = this.#started && link.startsWith(`${this.address?.origin}/`);
    this.#nextLink = isReady ? null : link;
    if (isReady) this.reload(link);
  }

  /** A new frame adds nothing to the browser's history, as a new address in the old one would. */
  reload(src = this.address?.entrance) {
    if (!this.address) return;
    Object.assign(this, { picking: false, picked: null, error: null, link: null, offer: null, blocked: new Map() });
    this.#started = false;
    const attributes = {
      title: this.#isSecondPerson ? "The app, for the second person" : "The app",
      sandbox: SANDBOX,
      allow: "clipboard-write; fullscreen",
      src,
    };
    fill(this.element, (this.#iframe = h("iframe", attributes)));
    this.#workspace.announce();
  }

  /** @param {boolean} on */
  pick(on) {
    this.picking = on;
    this.#say({ type: "pick", on });
    if (on) this.#iframe?.focus();
    this.#workspace.announce();
  }

  /** Keeps a copy of the app's storage on the server, for good with `pin`. Says whether there was any. */
  async saveStorage(pin = false) {
    if (!this.isLive || !this.#started || this.offer) return false;
    return this.#save(await this.#ask({ type: "read-storage" }), this.#showing?.number, pin);
  }

  /** Removes what this browser holds for an app that has been deleted. */
  async eraseStorage() {
    this.withdrawOffer();
    if (this.#started) await this.#ask({ type: "erase-storage" });
  }

  /** Sends a message that the app answers with its storage. @param {ToApp} message @returns {Promise<Record<string, string> | null>} */
  #ask(message) {
    return new Promise((resolve) => {
      this.#readers.push(resolve);
      this.#say(message);
      // An app that hangs must not keep the person from fixing it.
      setTimeout(resolve, ANSWER_MS, null);
    });
  }

  /** Marks an offer that has no answer yet. The app's own defaults fill its storage, so a reload would hide the loss. */
  get #offerKey() {
    return `offer:${this.#workspace.app.id}`;
  }

  withdrawOffer() {
    this.offer = null;
    localStorage.removeItem(this.#offerKey);
  }

  /** @param {SavedStorage} copy */
  async restoreStorage(copy) {
    this.withdrawOffer();
    await this.saveStorage(true);
    clearTimeout(this.#autosave);
    this.#say({ type: "write-storage", entries: copy.entries });
    await this.#save(copy.entries, copy.version);
    this.#workspace.announce();
  }

  /** @param {Record<string, string> | null} entries @param {number | undefined} version */
  async #save(entries, version, pin = false) {
    if (!entries || Object.keys(entries).length === 0) return false;
    await post(`${this.#workspace.path}/storage`, { version, entries, pin });
    return true;
  }

  /** @param {ToApp} message */
  #say(message) {
    if (this.address && this.#started) this.#iframe?.contentWindow?.postMessage(message, this.address.origin);
  }

  /** @param {FromApp} message */
  #hear(message) {
    switch (message.type) {
      case "started":
        [this.#started, this.picking, this.error] = [true, false, null];
        if (this.isLive) this.#findCopy(message.storageWasEmpty).catch(() => {});
        if (this.#nextLink) this.openLink(this.#nextLink);
        break;
      case "storage":
        return this.#heardStorage(message.entries, message.asked === true);
      case "error":
        // The first error is the cause, and the rest follow from it.
        if (this.error) return;
        this.error = {
          message: String(message.message).slice(0, LONGEST_ERROR),
          stack: String(message.stack).slice(0, LONGEST_ERROR),
        };
        break;
      case "blocked": {
        const origin = webUrl(message.origin)?.origin;
        if (!origin || this.blocked.has(origin) || this.blocked.size >= MOST_BLOCKED) return;
        this.blocked.set(origin, false);
        break;
      }
      case "link":
        this.link ??= webUrl(message.url)?.href ?? null;
        break;
      case "picked": {
        if (!this.picking) return;
        const [, file = null, line] = /^(.+?):(\d+)/.exec(String(message.source)) ?? [];
        const description = [message.tag, message.text && `"${message.text}"`].join(" ").trim().slice(0, 120);
        this.pickedText = typeof message.shown?.text === "string" ? message.shown : null;
        [this.picked, this.picking] = [{ description, file, line: Number(line) || null }, false];
        break;
      }
      case "pick-cancelled":
        this.picking = false;
        break;
      default:
        return;
    }
    this.#workspace.announce();
  }

  /** @param {unknown} stored @param {boolean} asked */
  #heardStorage(stored, asked) {
    const entries = Object.fromEntries(Object.entries(stored ?? {}).map(([key, value]) => [key, String(value)]));
    clearTimeout(this.#autosave);
    if (asked) return this.#readers.splice(0).forEach((answer) => answer(entries));
    // While a copy is on offer, the app's blank start must not take its place as the newest.
    // A save that fails is made up for by the next, and by the one before any switch.
    const version = this.isLive ? this.#showing?.number : undefined;
    if (version)
      this.#autosave = setTimeout(() => this.offer || this.#save(entries, version).catch(() => {}), AUTOSAVE_MS);
  }

  /**
   * Loads the data that a restored version brought back, or else offers the newest copy to a browser that has none.
   * @param {boolean} storageWasEmpty
   */
  async #findCopy(storageWasEmpty) {
    const [iframe, path] = [this.#iframe, `${this.#workspace.path}/storage`];
    const wantsOffer = storageWasEmpty || localStorage.getItem(this.#offerKey);
    /** @type {[SavedStorage[], SavedStorage[]]} */
    const [[pending], [newest]] = await Promise.all([
      get(path, { limit: 1, kind: "pending" }),
      wantsOffer ? get(path, { limit: 1 }) : [],
    ]);
    if (iframe !== this.#iframe) return;
    if (pending && pending.id !== this.#loadedCopy) {
      this.#loadedCopy = pending.id;
      await this.restoreStorage(pending);
      toast("Your earlier data is back. What it replaced is under Settings.");
    } else if (newest) {
      this.offer = newest;
      localStorage.setItem(this.#offerKey, newest.id);
      this.#workspace.announce();
    }
  }
}

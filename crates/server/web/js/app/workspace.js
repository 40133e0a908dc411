// What the parts of an app's page share: the app as it stands, and what can be done to it.
import { get, hasStatus, isActive, post } from "../api.js";
import { recall, remember } from "../router.js";
import { messageOf } from "../ui/controls.js";
import { confirmFirst } from "../ui/dialog.js";
import { toast } from "../ui/toast.js";
import { Frame } from "./frame.js";

/** @import { AppPage, EditOrder, Publication, Version } from "../types.js" */
/** @typedef {"activity" | "preview" | "data" | "proof" | "code" | "spec" | "versions" | "live" | "settings"} Tab */
/** @typedef {{ element: HTMLElement, update: () => void }} Panel */

/** Says `change` when anything here has changed, and `reply` when only a model's reply has grown. */
export class Workspace extends EventTarget {
  /** The version looked at, in full. @type {Version | null} */
  version = null;
  /** A version that the person chose to look at, in place of the one that the app shows. @type {number | null} */
  pinned = Number(recall("version")) || null;
  /** @type {Publication | null} */
  publication = null;
  /** Whether the Data tab shows the published app's data, and not the preview's. */
  wantsLiveData = false;
  /** @type {Tab} */
  tab = "preview";
  /** Whether the person wants the preview for two people side by side. */
  wantsTwoPeople = recall("people") === "2";
  /** The line of source to show. @type {{ file: string, line: number } | null} */
  place = null;
  /** What the run under way has written so far. */
  reply = "";
  plannedSpec = "";
  awaitsRelay = false;
  #refreshes = 0;

  /** @param {AppPage} page @param {AbortSignal} leaving */
  constructor(page, leaving) {
    super();
    this.page = page;
    this.leaving = leaving;
    this.frame = new Frame(this);
    this.secondFrame = new Frame(this, true);
  }

  get app() {
    return this.page.app;
  }

  /** Where this app is in the API. */
  get path() {
    return `apps/${this.app.id}`;
  }

  get hasLiveData() {
    return Boolean(this.publication?.is_open && this.publication.has_data);
  }

  get showsLiveData() {
    return this.wantsLiveData && this.hasLiveData;
  }

  /** Where the data that the Data tab shows is in the API. */
  get dataPath() {
    return this.showsLiveData ? `${this.path}--live` : this.path;
  }

  get hasBackend() {
    return this.version?.has_backend === true;
  }

  get showsTwoPeople() {
    return this.wantsTwoPeople && this.hasBackend;
  }

  /** The frames in use, the first person's first. */
  get frames() {
    return this.showsTwoPeople ? [this.frame, this.secondFrame] : [this.frame];
  }

  get busy() {
    return this.page.runs.some(isActive);
  }

  /** @param {"change" | "reply"} [what] */
  announce(what = "change") {
    if (!this.leaving.aborted) this.dispatchEvent(new Event(what));
  }

  /** @param {AppPage} [known] */
  async refresh(known) {
    const asked = ++this.#refreshes;
    /** @type {AppPage} */
    const page = known ?? (await get(this.path));
    const exists = page.versions.some(({ number }) => number === this.pinned);
    const pinned = exists && this.pinned !== page.app.version ? this.pinned : null;
    // An app that never built still has a last attempt, whose faults explain why.
    const number = pinned ?? page.app.version ?? page.versions.at(-1)?.number;
    // The rest of the page works even if the published data cannot be reached.
    const publishing = get(`${this.path}/publication`).catch(() => this.publication);
    const [version, publication] = await Promise.all([number ? get(`${this.path}/versions/${number}`) : null, publishing]);
    if (asked !== this.#refreshes || this.leaving.aborted) return;
    Object.assign(this, { page, pinned, version, publication });
    remember("version", String(pinned ?? ""));
    this.announce();
  }

  /** @param {Tab} tab */
  show(tab) {
    this.tab = tab;
    remember("tab", tab === "preview" ? "" : tab);
    this.announce();
  }

  /** @param {boolean} on */
  showTwoPeople(on) {
    this.wantsTwoPeople = on;
    remember("people", on ? "2" : "");
    this.announce();
  }

  /** Opens an address of the current version in one person's frame. @param {string} link @param {boolean} isSecondPerson */
  async openLink(link, isSecondPerson) {
    await this.lookAt(null, "preview");
    if (isSecondPerson) this.showTwoPeople(true);
    (isSecondPerson ? this.secondFrame : this.frame).openLink(link);
  }

  /** @param {number | null} number @param {Tab} [tab] */
  async lookAt(number, tab = this.tab) {
    this.pinned = number;
    await this.refresh();
    this.show(tab);
  }

  /** @param {string} file @param {number} line */
  showSource(file, line) {
    this.place = { file, line };
    this.show("code");
  }

  /** Asks for something that may change which version is shown. @param {string} path @param {unknown} [body] */
  async order(path, body) {
    await this.frame.saveStorage();
    await post(path, body);
    this.pinned = null;
    await this.refresh();
  }

  /** @param {EditOrder} change */
  async edit(change) {
    await this.order(`${this.path}/edits`, { ...change, version: this.app.version });
    if (isNarrow()) this.show("activity");
  }

  /** Asks first if the version would lose some of the person's data. @param {number} number */
  async restore(number) {
    const restore = async (/** @type {boolean} */ force) => {
      await this.order(`${this.path}/versions/${number}/restore?force=${force}`);
      // After the dialog has closed, which would take the toast with it.
      setTimeout(toast, 0, `Version ${number} is the current one again`);
    };
    await restore(false).catch((error) => {
      if (!hasStatus(error, 428)) throw error;
      // The rest of the message is for programs.
      const [warning = ""] = messageOf(error).split("\n");
      confirmFirst(`Restore version ${number}?`, warning, "Restore anyway", () => restore(true));
    });
  }

  /** Takes an app that only runs on to a spec and its checks. */
  verify() {
    return this.order("apps", { request: this.app.path, level: "prototype" });
  }
}

/** On a narrow screen the activity is a tab, and not a column. */
export const NARROW = matchMedia("(max-width: 860px)");
export const isNarrow = () => NARROW.matches;

/** Draws only when what is drawn has changed, so that focus and scrolling stay. @param {() => unknown} key @param {() => void} draw */
export function whenChanged(key, draw) {
  /** @type {string | undefined} */
  let drawn;
  return () => {
    const now = JSON.stringify([key()]);
    if (now === drawn) return;
    drawn = now;
    draw();
  };
}

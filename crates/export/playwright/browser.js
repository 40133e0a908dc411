// The people of one test, each with a browser context and tabs of their own, all on one clock.
import { readFileSync, readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";

/** @import { Browser, BrowserContext, BrowserContextOptions, Download, Page } from "@playwright/test" */
/** @typedef {string | { role?: string, name?: string, css?: string, has?: string, in?: Target, nth?: number }} Target */

export const FRAME_MS = 17;
export const POLL_MS = 50;
export const ACTION_TIMEOUT_MS = 5000;
const HOUR_MS = 3_600_000;
/** Each person and each document draws other random numbers, the same ones that the checks were proven with. */
const SEED_STEP_PER_PERSON = 104_729;
const SEED_STEP_PER_DOCUMENT = 7919;

/** `page.js` with the library that it takes roles and names from, as one script. */
function pageScript() {
  const folder = dirname(createRequire(import.meta.url).resolve("dom-accessibility-api"));
  const files = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".js"));
  const modules = files.map((name) => {
    const key = JSON.stringify(`./${name.slice(0, -".js".length).replaceAll("\\", "/")}`);
    return `${key}(exports, require) {\n${readFileSync(join(folder, name), "utf8")}\n}`;
  });
  // Playwright runs an init script twice in a popup.
  return `window.__checks || (() => {
    function loadAccessibleNames() {
      const [modules, loaded] = [{ ${modules.join(",")} }, {}];
      const require = (name) => loaded[name] ?? (modules[name]((loaded[name] = {}), require), loaded[name]);
      return require("./index");
    }
    ${readFileSync(new URL("page.js", import.meta.url), "utf8")}
  })()`;
}
const PAGE_SCRIPT = pageScript();

/** A target as `page.js` takes it. @param {Target} target @returns {object} */
export function pageTarget(target) {
  if (typeof target === "string") return { name: target };
  return target.in ? { ...target, in: undefined, within: pageTarget(target.in) } : target;
}

export class Tab {
  /** @type {{ effect: string, text?: string }[]} */ effects = [];
  /** @type {string[]} */ dialogs = [];
  /** @type {Download[]} */ downloads = [];
  /** @type {boolean | string} */ nextAnswer = true;
  pendingRequests = 0;
  documents = 0;
  needsOpening = false;
  /** @type {Promise<unknown>} */ seeded = Promise.resolve();

  /** @param {Page} page @param {Person} person */
  constructor(page, person) {
    this.page = page;
    this.person = person;
    page.on("pageerror", (error) => person.session.crashes.push(error.message));
    page.on("download", (download) => this.downloads.push(download));
    page.on("request", () => this.pendingRequests++);
    page.on("requestfinished", () => this.pendingRequests--);
    page.on("requestfailed", () => this.pendingRequests--);
    page.on("domcontentloaded", () => this.seedDocument(this.documents + 1));
    page.on("dialog", (dialog) => {
      const answer = this.nextAnswer;
      this.nextAnswer = true;
      this.dialogs.push(dialog.message());
      return answer === false ? dialog.dismiss() : dialog.accept(answer === true ? dialog.defaultValue() : answer);
    });
  }

  /** Sets the random numbers of the next document. @param {number} documents how many came before it */
  seedDocument(documents) {
    this.documents = documents;
    const seed = (this.person.seed + documents * SEED_STEP_PER_DOCUMENT) >>> 0;
    // It fails only if the page has closed.
    this.seeded = this.page.addInitScript(`__checks.seedRandom(${seed})`).catch(() => {});
  }

  /** Calls a function of `page.js`. @param {string} name @param {unknown[]} args @returns {Promise<any>} */
  async call(name, ...args) {
    await this.seeded;
    return this.page.evaluate(`__checks.${name}(...${JSON.stringify(args)})`);
  }

  /** As `call`, for a function that needs one element. @param {string} name @param {Target} target @param {object} details */
  async callOn(name, target, details = {}) {
    const answer = await this.call(name, pageTarget(target), details);
    if (answer.miss) throw new Error(`${JSON.stringify(target)} cannot be used: ${JSON.stringify(answer)}`);
    return answer;
  }

  /**
   * Tries until the attempt does not throw. Time is counted in tries, so a busy machine gets as many.
   * @template Result
   * @param {number} timeout
   * @param {() => Promise<Result>} attempt
   */
  async retry(timeout, attempt) {
    for (let spent = 0; ; spent += this.pendingRequests > 0 ? POLL_MS / 10 : POLL_MS) {
      try {
        return await attempt();
      } catch (error) {
        if (spent >= timeout) throw error;
      }
      await Promise.all([this.person.session.pass(POLL_MS), sleep(POLL_MS)]);
    }
  }

  /** @param {() => Promise<unknown>} navigation */
  async navigate(navigation) {
    await this.seeded;
    await navigation();
    await this.person.session.pass(FRAME_MS);
  }
}

/** @param {number} ms */
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export class Person {
  /** @type {BrowserContextOptions} */ options = {};
  /** @type {BrowserContext | undefined} */ context;
  /** @type {Map<number, Tab>} */ tabs = new Map();
  tabNumber = 1;

  /** @param {Session} session @param {number} seed */
  constructor(session, seed) {
    this.session = session;
    this.seed = seed;
  }

  /** The context opens when it is first needed, since `device` and `timezone` may come before. */
  async openContext() {
    if (this.context) return this.context;
    const context = (this.context = await this.session.browser.newContext(this.options));
    await context.exposeBinding("__vibeproofReport", ({ page }, effect) => {
      [...this.tabs.values()].find((tab) => tab.page === page)?.effects.push(JSON.parse(effect));
    });
    await context.addInitScript(PAGE_SCRIPT);
    if (this.session.now !== undefined) {
      await context.clock.install({ time: this.session.now - HOUR_MS });
      await context.clock.pauseAt(this.session.now);
    }
    return context;
  }

  /** @param {Page} page @param {number} number */
  #addTab(page, number) {
    const tab = new Tab(page, this);
    this.tabs.set(number, tab);
    page.on("popup", (popup) => this.#addTab(popup, Math.max(...this.tabs.keys()) + 1));
    return tab;
  }

  /** The current tab, which may still be blank. When a window closes, the person is back in the one before it. */
  async blankTab() {
    let tab = this.tabs.get(this.tabNumber);
    if (tab) return tab.page.isClosed() ? ([...this.tabs.values()].findLast((it) => !it.page.isClosed()) ?? tab) : tab;
    tab = this.#addTab(await (await this.openContext()).newPage(), this.tabNumber);
    tab.needsOpening = true;
    return tab;
  }

  /** The current tab, showing the app. */
  async tab() {
    const tab = await this.blankTab();
    if (tab.needsOpening) {
      tab.needsOpening = false;
      tab.seedDocument(0);
      await tab.navigate(() => tab.page.goto("/"));
    }
    return tab;
  }

  /** Starts again with other options, and with what the browser has stored. @param {BrowserContextOptions} options */
  async reconfigure(options) {
    const storageState = (await this.context?.storageState({ indexedDB: true })) ?? this.options.storageState;
    await this.context?.close();
    this.context = undefined;
    this.tabs.clear();
    this.options = { ...this.options, ...options, storageState };
  }
}

export class Session {
  /** @type {string[]} */ crashes = [];
  /** @type {Map<string, Person>} */ people = new Map();
  /** The reading of the clock, if it moves only when a step moves it. @type {number | undefined} */ now;
  seed = 1;

  /** @param {Browser} browser */
  constructor(browser) {
    this.browser = browser;
  }

  /** @param {string} name empty for whoever acts before any `as` step */
  person(name) {
    const key = name.toLowerCase();
    const person = this.people.get(key) ?? new Person(this, this.seed + this.people.size * SEED_STEP_PER_PERSON);
    this.people.set(key, person);
    return person;
  }

  contexts = () => [...this.people.values()].flatMap((person) => person.context ?? []);

  /** @param {number} ms */
  async pass(ms) {
    if (this.now === undefined) return void (await sleep(ms));
    this.now += ms;
    await Promise.all(this.contexts().map((context) => context.clock.runFor(ms)));
  }
}

// The steps of a spec, on Playwright. Each test gets them as `app`, and fails if a page throws.
import { execSync } from "node:child_process";
import { test as base, expect } from "@playwright/test";
import { FRAME_MS, Session } from "./browser.js";
import { EXPECTATION_TIMEOUT_MS } from "./actions.js";
import { Expectations } from "./expectations.js";
import { saved } from "./values.js";

export { expand } from "./values.js";

/** @typedef {(app: App) => Promise<void>} Steps */

/** How long `until` waits between rounds. */
const UNTIL_TIMEOUT_MS = 300;
/** How long `firstOf` waits for one action's target before it tries the next. */
const CHOICE_TIMEOUT_MS = 100;
const POPUP_TIMEOUT_MS = 500;
const PHONE = { viewport: { width: 375, height: 667 }, hasTouch: true, isMobile: true };
const DESKTOP = { viewport: { width: 1280, height: 800 }, hasTouch: false, isMobile: false };

class App extends Expectations {
  /** A still clock moves only when a step moves it, so timers give the same result on any machine. */
  async start({ stillClock = false } = {}) {
    if (stillClock) this.session.now = Date.now();
  }

  /** After Setup, its first person goes on, and everybody starts again on `/` with what their browser has stored. */
  async endSetup() {
    const people = [...this.session.people.values()];
    for (const person of people) {
      const tab = await person.tab();
      await tab.retry(EXPECTATION_TIMEOUT_MS, async () => expect(tab.pendingRequests).toBeLessThan(1)).catch(() => {});
      person.tabs = new Map([[(person.tabNumber = 1), tab]]);
      tab.needsOpening = true;
    }
    this.chosenPerson = people[0];
  }

  /** @param {number} ms */
  async wait(ms) {
    await this.person.tab();
    await this.session.pass(ms);
  }

  /** Before any other step, it applies from the page's load. @param {string} local in this person's time zone */
  async setClock(local) {
    const { page } = await this.person.blankTab();
    const now = (this.session.now = await page.evaluate((text) => new Date(text).getTime(), local));
    await Promise.all(this.session.contexts().map((context) => context.clock.setSystemTime(now)));
  }

  /** Before any other step, it applies from the page's load. @param {number} seed */
  async seed(seed) {
    this.session.seed = this.person.seed = seed;
    const tab = await this.person.blankTab();
    if (!tab.needsOpening) await tab.call("seedRandom", seed);
  }

  /** @param {string} name */
  async as(name) {
    await this.chosenPerson?.tab();
    this.chosenPerson = this.session.person(name);
  }

  /** @param {number} number */
  async tab(number) {
    const [person, current] = [this.person, await this.person.tab()];
    // The app may be about to open this window.
    await current.retry(POPUP_TIMEOUT_MS, async () => expect(person.tabs.has(number)).toBe(true)).catch(() => {});
    if (person.tabs.get(number)?.page.isClosed()) throw new Error(`The app has closed tab ${number}.`);
    person.tabNumber = number;
    const { page } = await person.tab();
    await Promise.all([page.bringToFront(), page.waitForLoadState()]);
  }

  device = (/** @type {"phone" | "desktop"} */ kind) => this.person.reconfigure(kind === "phone" ? PHONE : DESKTOP);
  timezone = (/** @type {string} */ timezoneId) => this.person.reconfigure({ timezoneId });

  /** @param {boolean} isOffline */
  async offline(isOffline) {
    await (await this.person.tab()).page.context().setOffline(isOffline);
    await this.session.pass(FRAME_MS);
  }

  /** @param {number} rounds @param {Steps} steps @param {Steps} [until] tried before each round, and after the last */
  async repeat(rounds, steps, until) {
    for (let round = 0; round < rounds; round++) {
      const impatient = Object.assign(new App(this.session, this.person), { timeout: UNTIL_TIMEOUT_MS });
      if (await until?.(impatient).then(() => true, () => false)) return;
      await steps(this);
    }
    await until?.(this);
  }

  /** Does the first action whose target can be used. @param {Steps[]} actions */
  async firstOf(...actions) {
    const impatient = Object.assign(new App(this.session, this.person), { actionTimeout: CHOICE_TIMEOUT_MS });
    const tries = Math.max(actions.length, this.actionTimeout / CHOICE_TIMEOUT_MS);
    for (let tried = 1; ; tried++) {
      try {
        return await actions[(tried - 1) % actions.length](impatient);
      } catch (error) {
        if (tried >= tries || !/"miss":"(missing|moving|disabled|read_only|covered|off_screen|inert)"/.test(String(error))) throw error;
      }
    }
  }

  /** @param {[string, Steps][]} people */
  async together(...people) {
    const apps = people.map(([name]) => new App(this.session, this.session.person(name)));
    for (const app of apps) await app.person.tab();
    await Promise.all(people.map(([, steps], at) => steps(apps[at])));
  }

  /** @param {string} step */
  async needsBackend(step) {
    throw new Error(`This step needs a server or a database: ${step}`);
  }
}

/** @type {import("@playwright/test").Fixtures<{ app: App }, object, object, import("@playwright/test").PlaywrightWorkerArgs>} */
const fixtures = {
  app: async ({ browser }, use) => {
    if (process.env.RESET_COMMAND) execSync(process.env.RESET_COMMAND, { stdio: "inherit" });
    const session = new Session(browser);
    saved.clear();
    await use(new App(session));
    await Promise.all(session.contexts().map((context) => context.close()));
    expect(session.crashes, "uncaught errors").toEqual([]);
  },
};

export const test = base.extend(fixtures);

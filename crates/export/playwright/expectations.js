// What a person expects of a page. Each expectation waits for the page before it fails.
import { readFile } from "node:fs/promises";
import { expect } from "@playwright/test";
import { Actions, EXPECTATION_TIMEOUT_MS } from "./actions.js";
import { ACTION_TIMEOUT_MS, POLL_MS, pageTarget } from "./browser.js";
import { addressMatches, globMatches, meets, readNumber, saved } from "./values.js";

/** @import { Tab, Target } from "./browser.js" */
/** @import { Comparison } from "./values.js" */
/**
 * @typedef {object} Properties
 * @property {number | Comparison} [count]
 * @property {Comparison} [number]
 * @property {string} [text]
 * @property {string} [value]
 * @property {boolean} [checked]
 * @property {boolean} [enabled]
 * @property {boolean} [focused]
 * @property {boolean} [inView]
 * @property {boolean} [loaded]
 * @property {string} [color]
 * @property {string} [background]
 */

/** @param {{ label: string | null, value: string | null, text: string }} state */
const valueOrText = ({ label, value, text }) => label ?? value ?? text;

/** @param {Tab} tab @param {Target} target @returns {Promise<number>} */
const countOf = async (tab, target) => (await tab.call("inspect", pageTarget(target), {})).count ?? 1;

export class Expectations extends Actions {
  timeout = EXPECTATION_TIMEOUT_MS;

  /** @template Result @param {(tab: Tab) => Promise<Result>} assertion */
  async #eventually(assertion) {
    const tab = await this.person.tab();
    return tab.retry(this.timeout, () => assertion(tab));
  }

  /** What is about to appear must not pass for absent. */
  async #settle() {
    await this.person.tab();
    await this.session.pass(POLL_MS);
    const isSettled = async (/** @type {Tab} */ tab) =>
      expect(tab.pendingRequests > 0 || (await tab.call("isRevealing", this.timeout))).toBe(false);
    const tab = await this.person.tab();
    // A page that never settles is judged as it is.
    await tab.retry(this.timeout / 4, () => isSettled(tab)).catch(() => {});
  }

  /** @param {Target | string[]} what a phrase, one of several, or a target as a map @param {boolean} wanted */
  #expectSeen(what, wanted) {
    return this.#eventually(async (tab) => {
      if (typeof what === "object" && !Array.isArray(what))
        return expect((await countOf(tab, what)) > 0, JSON.stringify(what)).toBe(wanted);
      const isSeen = (await Promise.all([what].flat().map((phrase) => tab.call("showsPhrase", phrase)))).includes(true);
      if (isSeen !== wanted) expect(isSeen, `${JSON.stringify(what)} in: ${(await tab.call("linesLike", "")).all}`).toBe(wanted);
    });
  }

  see = (/** @type {Target | string[]} */ what) => this.#expectSeen(what, true);
  seeAnything = () => this.see({ css: "body *" });

  /** @param {Target | string[]} what */
  async notSee(what) {
    await this.#settle();
    await this.#expectSeen(what, false);
  }

  /** @param {Target} target @param {Properties} wanted */
  async expect(target, { count, ...wanted }) {
    if (count !== undefined) {
      await this.#settle();
      const comparison = typeof count === "number" ? ["=", String(count)] : count;
      await this.#eventually(async (tab) => {
        const found = await countOf(tab, target);
        expect(meets(found, comparison), `${found} matches ${comparison.join(" ")}`).toBe(true);
      });
    }
    if (Object.keys(wanted).length === 0) return;
    const { number, text, value, loaded, color, background, ...flags } = wanted;
    const asked = { phrase: text, inView: "inView" in wanted, image: "loaded" in wanted, colors: Boolean(color ?? background) };
    await this.#eventually(async (tab) => {
      const state = await tab.callOn("inspect", target, asked);
      if (number) expect(meets(readNumber(valueOrText(state)), number), `${valueOrText(state)} ${number.join(" ")}`).toBe(true);
      if (text !== undefined) expect(state.hasPhrase, `"${text}" in "${state.text}"`).toBe(true);
      if (value !== undefined) expect([state.value, state.label]).toContain(value);
      if (loaded !== undefined) expect(state.image).toBe(loaded ? "loaded" : "broken");
      if (color) expect(state.color).toContain(color);
      if (background) expect(state.background).toContain(background);
      expect(state).toMatchObject(flags);
    });
  }

  /** @param {string} name @param {(tab: Tab) => Promise<string | number>} read */
  async #save(name, read) {
    await this.#settle();
    saved.set(name, String(await this.#eventually(read)));
  }

  remember = (/** @type {Target} */ target, /** @type {string} */ name) =>
    this.#save(name, async (tab) => valueOrText(await tab.callOn("inspect", target)));
  rememberNumber = (/** @type {Target} */ target, /** @type {string} */ name) =>
    this.#save(name, async (tab) => readNumber(valueOrText(await tab.callOn("inspect", target))));
  rememberCount = (/** @type {Target} */ target, /** @type {string} */ name) =>
    this.#save(name, (tab) => countOf(tab, target));

  /** @param {string} pattern */
  expectUrl(pattern) {
    return this.#eventually(async ({ page }) => expect(addressMatches(page.url(), pattern), `${page.url()} is ${pattern}`).toBe(true));
  }

  /** @param {string} phrase @param {(tab: Tab) => Promise<string[]> | string[]} read */
  #expectPhrase(phrase, read) {
    return this.#eventually(async (tab) => {
      const texts = await read(tab);
      const found = await Promise.all(texts.map((text) => tab.call("holdsPhrase", text, phrase)));
      expect(found, `"${phrase}" in ${JSON.stringify(texts)}`).toContain(true);
    });
  }

  expectTitle = (/** @type {string} */ phrase) => this.#expectPhrase(phrase, async (tab) => [await tab.call("pageTitle")]);
  expectDialog = (/** @type {string} */ phrase) => this.#expectPhrase(phrase, (tab) => tab.dialogs);
  expectClipboard = (/** @type {string} */ phrase) =>
    this.#expectPhrase(phrase, (tab) => [tab.effects.findLast(({ effect }) => effect === "clipboard")?.text ?? ""]);

  /** @param {string} name @param {string} [phrase] */
  async expectDownload(name, phrase) {
    const download = await this.#eventually(async (tab) => {
      const found = tab.downloads.findLast((file) => globMatches(file.suggestedFilename().toLowerCase(), name.toLowerCase()));
      if (!found) throw new Error(`Nothing called ${name} was downloaded.`);
      return found;
    });
    if (!phrase) return;
    // In a CSV file a comma parts two numbers, and does not continue one.
    const text = (await readFile(await download.path(), "utf8")).replaceAll(",", " , ");
    await this.#expectPhrase(phrase.replaceAll(",", " , "), () => [text]);
  }

  /** @param {boolean} wanted */
  async expectSound(wanted) {
    await this.#settle();
    await this.#eventually(async (tab) => expect(tab.effects.some(({ effect }) => effect === "sound")).toBe(wanted));
  }

  /** @param {Target} target @param {(app: this) => Promise<void>} steps @param {boolean} wanted */
  async #expectChange(target, steps, wanted) {
    const tab = await this.person.tab();
    const picture = async () => tab.page.screenshot({ fullPage: true, clip: (await tab.callOn("screenshotArea", target)).box });
    const before = await tab.retry(ACTION_TIMEOUT_MS, picture);
    await steps(this);
    await this.session.pass(wanted ? 0 : POLL_MS);
    await tab.retry(wanted ? this.timeout : 0, async () => expect(!before.equals(await picture()), "it changed").toBe(wanted));
  }

  /** @param {Target} target @param {(app: this) => Promise<void>} steps */
  changes(target, steps) {
    return this.#expectChange(target, steps, true);
  }

  /** @param {Target} target @param {(app: this) => Promise<void>} steps */
  unchanged(target, steps) {
    return this.#expectChange(target, steps, false);
  }
}

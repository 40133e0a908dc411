// The steps of a spec, on Playwright. Each test gets them as `app`, and fails if the page throws.
import { readFile, writeFile } from "node:fs/promises";
import { basename } from "node:path";
import { test as base, expect } from "@playwright/test";
import { escaped, holdsEngine, locate, phrase, whole } from "./targets.js";

/** @import { Download, Locator, Page } from "@playwright/test" */
/** @import { Target } from "./targets.js" */
/** @typedef {[number | string, number | string]} Point pixels, or percentages such as "50%" */

/** How far a still clock moves each time the page is given a moment to catch up. */
const TICK_MS = 50;
const HOUR_MS = 3_600_000;

/** Fills in `${unique}` and `${env.NAME}`. @param {string} text */
export function expand(text) {
  const unique = `u${process.pid}${test.info().testId.slice(-6)}`;
  return text.replace(/\$\{\s*(?:unique|env\.(\w+))\s*\}/g, (_, name) => (name ? (process.env[name] ?? "") : unique));
}

/** Runs in the page: the same random numbers that the checks were proven with. @param {number} state */
function seedRandom(state) {
  Math.random = () => {
    let bits = (state = (state + 0x9e3779b9) | 0);
    bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
  };
}

/** Runs in the page: notes when anything starts to play. */
function listenForSound() {
  /** @type {[any, string][]} */
  const players = [
    [AudioScheduledSourceNode.prototype, "start"],
    [AudioBufferSourceNode.prototype, "start"],
    [HTMLMediaElement.prototype, "play"],
    [speechSynthesis, "speak"],
  ];
  for (const [owner, method] of players) {
    owner[method] = new Proxy(owner[method], {
      apply: (play, self, args) => (Reflect.set(window, "madeSound", true), Reflect.apply(play, self, args)),
    });
  }
}

/** @param {string} pattern `*` stands for any text */
const wildcard = (pattern) => new RegExp(`^${pattern.split("*").map(escaped).join(".*")}$`, "i");

class App {
  /** @type {string[]} */ crashes = [];
  /** @type {string[]} */ #dialogs = [];
  /** @type {Download[]} */ #downloads = [];
  /** @type {boolean | string} */ #nextAnswer = true;
  #stillClock = false;

  /** @param {Page} page */
  constructor(page) {
    this.page = page;
    page.on("pageerror", (error) => this.crashes.push(error.message));
    page.on("download", (download) => this.#downloads.push(download));
    page.on("dialog", (dialog) => {
      const answer = this.#nextAnswer;
      this.#nextAnswer = true;
      this.#dialogs.push(dialog.message());
      return answer === false ? dialog.dismiss() : dialog.accept(answer === true ? dialog.defaultValue() : answer);
    });
  }

  /** Opens the app. A still clock moves only when a step moves it, so timers give the same result on any machine. */
  async start({ stillClock = false } = {}) {
    this.#stillClock = stillClock;
    if (stillClock) {
      await this.page.clock.install({ time: Date.now() - HOUR_MS });
      await this.page.clock.pauseAt(Date.now());
    }
    await this.page.addInitScript(seedRandom, 1);
    await this.page.addInitScript(listenForSound);
    await this.open("/");
  }

  /** Waits for an assertion to hold. @param {() => Promise<unknown>} assertion */
  async #eventually(assertion) {
    const attempt = () =>
      assertion().catch(async (error) => {
        if (this.#stillClock) await this.page.clock.runFor(TICK_MS);
        throw error;
      });
    await expect(attempt).toPass({ timeout: 5000, intervals: [TICK_MS] });
  }

  /** @param {Target} target */
  async #find(target) {
    const element = locate(this.page, target);
    await this.#eventually(async () => expect(await element.count(), `matches of ${JSON.stringify(target)}`).toBe(1));
    return element;
  }

  /** @param {Locator} element @param {Point} point */
  async #place(element, [x, y]) {
    const box = await element.boundingBox();
    if (!box) throw new Error("The element is no longer shown.");
    /** @param {number | string} offset @param {number} extent */
    const along = (offset, extent) => (typeof offset === "string" ? (parseFloat(offset) * extent) / 100 : offset);
    return { x: box.x + along(x, box.width), y: box.y + along(y, box.height) };
  }

  /** @param {{ x: number, y: number }[]} places */
  async #stroke([first, ...rest]) {
    const { mouse } = this.page;
    await mouse.move(first.x, first.y);
    await mouse.down();
    for (const { x, y } of rest) await mouse.move(x, y, { steps: 12 });
    await mouse.up();
  }

  /** @param {string} path */
  async open(path) {
    await this.page.goto(path);
    await this.seeAnything();
  }

  async reload() {
    await this.page.reload();
    await this.seeAnything();
  }

  back = () => this.page.goBack();
  click = async (/** @type {Target} */ target) => (await this.#find(target)).click();
  dblclick = async (/** @type {Target} */ target) => (await this.#find(target)).dblclick();
  rightClick = async (/** @type {Target} */ target) => (await this.#find(target)).click({ button: "right" });
  hover = async (/** @type {Target} */ target) => (await this.#find(target)).hover();
  check = (/** @type {Target} */ target) => this.#setChecked(target, true);
  uncheck = (/** @type {Target} */ target) => this.#setChecked(target, false);
  type = (/** @type {string} */ text) => this.page.keyboard.type(text);
  press = (/** @type {string} */ key) => this.page.keyboard.press(key);
  scrollTo = async (/** @type {Target} */ target) => (await this.#find(target)).scrollIntoViewIfNeeded();
  wait = (/** @type {number} */ ms) => this.page.clock.runFor(ms);
  setClock = (/** @type {string} */ time) => this.page.clock.setSystemTime(`${time}Z`);
  seed = (/** @type {number} */ seed) => this.page.evaluate(seedRandom, seed);

  /** A styled box is often hidden behind its label, and a ticked row may leave the list at once.
   * @param {Target} target @param {boolean} wanted */
  async #setChecked(target, wanted) {
    const box = await this.#find(target);
    if ((await box.isChecked()) === wanted) return;
    const label = box.locator("xpath=ancestor::label");
    const tiny = ((await box.boundingBox())?.width ?? 0) <= 1;
    await (tiny && (await label.count()) > 0 ? label : box).click();
  }

  /** @param {Target} target @param {string} text */
  async fill(target, text) {
    await (await this.#find(target)).fill(text);
  }

  /** @param {string} key @param {number} ms */
  async hold(key, ms) {
    await this.page.keyboard.down(key);
    await this.wait(ms);
    await this.page.keyboard.up(key);
  }

  /** @param {Target} target @param {string} label */
  async select(target, label) {
    const list = await this.#find(target);
    const native = list.locator("option").filter({ hasText: whole(label) });
    if ((await native.count()) > 0) return void (await list.selectOption(await native.first().elementHandle()));
    await list.click();
    await this.click({ role: "option", name: label });
  }

  /** @param {Target} from @param {Target} to */
  async drag(from, to) {
    const ends = [await this.#find(from), await this.#find(to)];
    await ends[0].hover();
    await this.#stroke(await Promise.all(ends.map((end) => this.#place(end, ["50%", "50%"]))));
  }

  /** One stroke; with one point, a click there. @param {Target} target @param {Point[]} points */
  async draw(target, ...points) {
    const element = await this.#find(target);
    await element.scrollIntoViewIfNeeded();
    await this.#stroke(await Promise.all(points.map((point) => this.#place(element, point))));
  }

  /** @param {number | "top" | "bottom"} distance @param {Target} [within] */
  async scroll(distance, within) {
    const box = within ? await this.#find(within) : this.page.locator(":root");
    const top = typeof distance === "number" ? distance : { top: -1e7, bottom: 1e7 }[distance];
    await box.evaluate((element, top) => element.scrollBy({ top, behavior: "instant" }), top);
  }

  /** @param {Target} target @param {string | { name: string, text?: string, base64?: string }} file */
  async upload(target, file) {
    let path = file;
    if (typeof path !== "string") {
      const content = path.base64 ? Buffer.from(path.base64, "base64") : (path.text ?? "");
      path = test.info().outputPath(basename(path.name));
      await writeFile(path, content);
    }
    // A file field is often hidden behind a button that opens it.
    const fields = this.page.locator("input[type=file]");
    if ((await fields.count()) === 1) return fields.setInputFiles(path);
    const [chooser] = await Promise.all([this.page.waitForEvent("filechooser"), this.click(target)]);
    await chooser.setFiles(path);
  }

  /** @param {boolean | string} answer accepts, dismisses, or types into a prompt */
  async answerNextDialog(answer) {
    this.#nextAnswer = answer;
  }

  /** @param {number} width @param {number} height */
  async viewport(width, height) {
    await this.page.setViewportSize({ width, height });
  }

  /** @param {string} step */
  async needsBackend(step) {
    throw new Error(`This step needs a server or a database: ${step}`);
  }

  /** @param {Target} what a phrase, or a target as a map @param {boolean} wanted */
  async #sees(what, wanted) {
    if (typeof what !== "string")
      return expect((await locate(this.page, what).count()) > 0, JSON.stringify(what)).toBe(wanted);
    const text = await this.page.locator("body").innerText();
    expect(phrase(what).test(text), `"${what}" in:\n${text}`).toBe(wanted);
  }

  seeAnything = () => this.see({ css: "body *" });
  see = (/** @type {Target} */ what) => this.#eventually(() => this.#sees(what, true));

  /** @param {Target} what */
  async notSee(what) {
    // What is about to appear must not pass for absent.
    await this.page.waitForTimeout(TICK_MS);
    await this.#eventually(() => this.#sees(what, false));
  }

  /**
   * @param {Target} target
   * @param {{ count?: number, text?: string, value?: string, checked?: boolean, enabled?: boolean, focused?: boolean }} wanted
   */
  async expect(target, { count, text, value, checked, enabled, focused }) {
    const element = count === undefined ? await this.#find(target) : locate(this.page, target);
    await this.#eventually(async () => {
      if (count !== undefined) expect(await element.count()).toBe(count);
      if (text !== undefined) expect(await element.evaluate(shownText)).toMatch(phrase(text));
      if (value !== undefined) expect(await element.evaluate(values)).toContain(value);
      if (checked !== undefined) expect(await element.evaluate(isOn)).toBe(checked);
      if (enabled !== undefined) expect(await element.isEnabled()).toBe(enabled);
      if (focused !== undefined) expect(await element.evaluate((own) => own.matches(":focus-within"))).toBe(focused);
    });
  }

  /** Its query and fragment count only if written. @param {string} pattern */
  expectUrl(pattern) {
    return this.#eventually(async () => {
      const { origin, pathname, search, hash } = new URL(this.page.url());
      const parts = [
        pattern.includes("://") && origin,
        pathname,
        pattern.includes("?") && search,
        pattern.includes("#") && hash,
      ];
      expect(decodeURI(parts.filter(Boolean).join(""))).toMatch(wildcard(pattern));
    });
  }

  /** @param {string} name @param {string} [text] */
  expectDownload(name, text) {
    return this.#eventually(async () => {
      const download = this.#downloads.findLast((file) => wildcard(name).test(file.suggestedFilename()));
      if (!download) throw new Error(`Nothing called ${name} was downloaded.`);
      if (text) expect(await readFile(await download.path(), "utf8")).toMatch(phrase(text));
    });
  }

  /** @param {boolean} wanted */
  expectSound(wanted) {
    return this.#eventually(async () => expect(await this.page.evaluate(() => "madeSound" in window)).toBe(wanted));
  }

  /** @param {string} text */
  expectClipboard(text) {
    const read = () => this.page.evaluate(() => navigator.clipboard.readText());
    return this.#eventually(async () => expect(await read()).toMatch(phrase(text)));
  }

  /** @param {string} text */
  expectDialog(text) {
    return this.#eventually(async () => expect(this.#dialogs.join("\n")).toMatch(phrase(text)));
  }

  /** @param {Target} target @param {(app: App) => Promise<void>} steps */
  async changes(target, steps) {
    const element = await this.#find(target);
    const before = await element.screenshot();
    await steps(this);
    await this.#eventually(async () => expect(before.equals(await element.screenshot()), "same pixels").toBe(false));
  }
}

/** @param {any} element */
const shownText = (element) =>
  element.matches("input, textarea") ? element.value : (element.innerText ?? element.textContent);

/** A list's value may be given as its option's label. @param {any} element */
const values = (element) => [
  element.value ?? element.ariaValueNow ?? element.innerText,
  element.selectedOptions?.[0]?.label,
];

/** @param {any} element */
const isOn = (element) =>
  element.checked ?? (element.ariaChecked ?? element.ariaPressed ?? element.ariaSelected) === "true";

/** @type {import("@playwright/test").Fixtures<{ app: App }, { engine: void }, { page: Page }, import("@playwright/test").PlaywrightWorkerArgs>} */
const fixtures = {
  engine: [
    async ({ playwright }, use) => use(await playwright.selectors.register("holds", holdsEngine)),
    { scope: "worker", auto: true },
  ],
  app: async ({ page }, use) => {
    const app = new App(page);
    await use(app);
    expect(app.crashes, "uncaught errors").toEqual([]);
  },
};

export const test = base.extend(fixtures);

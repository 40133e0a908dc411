// What a person does to a page. `page.js` finds the spot or the field, and Playwright sends the input.
import { writeFile } from "node:fs/promises";
import { basename } from "node:path";
import { expect, test } from "@playwright/test";
import { ACTION_TIMEOUT_MS, FRAME_MS, pageTarget } from "./browser.js";

/** @import { Person, Session, Target } from "./browser.js" */
/** @typedef {[number | string, number | string]} Point pixels, or percentages such as "50%" */
/** @typedef {{ x: number, y: number }} Coordinates */

export const EXPECTATION_TIMEOUT_MS = 2000;
/** For libraries that tell a drag from a click by time. */
const GRAB_MS = 300;
const MOVES_PER_LEG = 4;
const LIST_OPENING_MS = 400;
const MAX_STILLNESS_CHECKS = 40;
/** The keys that raise and lower a slider, from the largest step down. */
const SLIDER_KEYS = [
  ["PageUp", "PageDown"],
  ["ArrowRight", "ArrowLeft"],
  ["ArrowUp", "ArrowDown"],
];

export class Actions {
  /** How long a click or a fill waits for its target. */
  actionTimeout = ACTION_TIMEOUT_MS;

  /** @param {Session} session @param {Person} [person] */
  constructor(session, person) {
    this.session = session;
    this.chosenPerson = person;
  }

  get person() {
    return (this.chosenPerson ??= this.session.person(""));
  }

  /** @param {string} path */
  async open(path) {
    const tab = await this.person.tab();
    await tab.navigate(() => tab.page.goto(path));
  }

  async reload() {
    const tab = await this.person.tab();
    await tab.navigate(() => tab.page.reload());
  }

  async back() {
    const tab = await this.person.tab();
    await tab.navigate(() => tab.page.goBack());
  }

  /** Waits until the target is still and can be reached. @param {Target} target @param {object} needs */
  async #aim(target, needs = {}) {
    const tab = await this.person.tab();
    const aim = () => tab.retry(this.actionTimeout, () => tab.callOn("aim", target, { pause: 0, scroll: true, ...needs }));
    let found = await aim();
    for (let checks = 0; checks < MAX_STILLNESS_CHECKS; checks++) {
      await this.session.pass(FRAME_MS);
      const before = JSON.stringify(found.box);
      found = await aim();
      if (JSON.stringify(found.box) === before) break;
    }
    return { ...found, tab, page: tab.page };
  }

  /** @param {Target} target @param {{ button?: "right", clickCount?: number }} options @param {boolean} [unless] */
  async #click(target, options = {}, unless = undefined) {
    const { spot, checked, page } = await this.#aim(target, { enabled: true, unless });
    if (unless !== undefined && checked === unless) return;
    const isTap = this.person.options.hasTouch && !options.button && !options.clickCount;
    const input = isTap ? page.touchscreen.tap(spot.x, spot.y) : page.mouse.click(spot.x, spot.y, options);
    // A button may close its own window.
    await input.catch((/** @type {Error} */ error) => (page.isClosed() ? undefined : Promise.reject(error)));
    await this.session.pass(FRAME_MS);
  }

  click = (/** @type {Target} */ target) => this.#click(target);
  dblclick = (/** @type {Target} */ target) => this.#click(target, { clickCount: 2 });
  rightClick = (/** @type {Target} */ target) => this.#click(target, { button: "right" });
  check = (/** @type {Target} */ target) => this.#setChecked(target, true);
  uncheck = (/** @type {Target} */ target) => this.#setChecked(target, false);
  press = (/** @type {string} */ key) => this.hold(key, FRAME_MS);

  /** @param {Target} target @param {boolean} wanted */
  async #setChecked(target, wanted) {
    await this.#click(target, {}, wanted);
    const tab = await this.person.tab();
    await tab.retry(EXPECTATION_TIMEOUT_MS, async () => expect(await tab.call("checkedAfterClick")).not.toBe(!wanted));
  }

  /** @param {Target} target */
  async hover(target) {
    if (this.person.options.hasTouch) throw new Error("A phone cannot hover.");
    const { spot, page } = await this.#aim(target);
    await page.mouse.move(spot.x, spot.y);
    await this.session.pass(FRAME_MS);
  }

  /** @param {string} text */
  async type(text) {
    await (await this.person.tab()).page.keyboard.type(text);
    await this.session.pass(FRAME_MS);
  }

  /** @param {string} chord @param {number} ms */
  async hold(chord, ms) {
    const { keyboard } = (await this.person.tab()).page;
    const keys = chord.split(/(?<=[^+])\+/);
    // People write `Control+Z` for the shortcut without Shift.
    const isUnshifted = (/** @type {string} */ key) => key.length === 1 && keys.length > 1 && !keys.includes("Shift");
    const names = keys.map((key) => (isUnshifted(key) ? key.toLowerCase() : key));
    for (const key of names) await keyboard.down(key);
    await this.session.pass(ms);
    for (const key of names.toReversed()) await keyboard.up(key);
  }

  /** @param {Target} target @param {string} text @param {boolean} choosing @returns {Promise<string>} what is left to do */
  async #enter(target, text, choosing) {
    const tab = await this.person.tab();
    const needs = { pause: 0, enabled: true, scroll: true, text, choosing };
    const { next, value } = await tab.retry(this.actionTimeout, () => tab.callOn("enter", target, needs));
    if (next === "type") await this.#insert(text);
    if (next === "slide") await this.#slideTo(value);
    await this.session.pass(2 * FRAME_MS);
    return next;
  }

  /** One edit, and then a key's release for pages that listen for `keyup`. @param {string} text */
  async #insert(text) {
    const { keyboard } = (await this.person.tab()).page;
    if (!text) return keyboard.press("Delete");
    await keyboard.insertText(text);
    await keyboard.up(text.match(/[!-~]/g)?.at(-1) ?? "Shift");
  }

  /** @param {number} wanted */
  async #slideTo(wanted) {
    const tab = await this.person.tab();
    const distance = async () => Math.abs(wanted - (await tab.call("sliderValue")));
    for (const key of SLIDER_KEYS.flatMap(([raise, lower]) => [raise, lower, raise])) {
      // A press that leads away is undone by the next key.
      for (let before = Infinity, now = await distance(); now > 1e-9 && now < before; now = await distance()) {
        before = now;
        await tab.page.keyboard.press(key);
      }
    }
    expect(await tab.call("sliderValue"), "the slider's value").toBeCloseTo(wanted, 8);
  }

  /** @param {Target} target @param {string} text */
  async fill(target, text) {
    await this.#enter(target, text, false);
  }

  /** @param {Target} target @param {string} label */
  async select(target, label) {
    const [tab, next] = [await this.person.tab(), await this.#enter(target, label, true)];
    if (next !== "open" && next !== "pick") return;
    if (next === "open") await this.click((await tab.call("dropdownTarget", pageTarget(target))) ?? target);
    const find = async () => {
      const option = await tab.call("optionTarget", label);
      expect(option, `the option "${label}"`).not.toBeNull();
      return option;
    };
    let option = await tab.retry(LIST_OPENING_MS, find).catch(() => null);
    for (let state = "scrolled"; !option && state === "scrolled"; option = await tab.call("optionTarget", label)) {
      state = await tab.call("revealOptions");
      if (state === "searchable") await this.#insert(label);
      await this.session.pass(3 * FRAME_MS);
    }
    await this.click(option ?? (await tab.retry(ACTION_TIMEOUT_MS, find)));
  }

  /** Moves with the button held, a frame for each move. @param {Coordinates} from @param {Coordinates} to */
  async #moveBetween(from, to) {
    const { mouse } = (await this.person.tab()).page;
    for (const { x, y } of spotsBetween(from, to, MOVES_PER_LEG)) {
      await mouse.move(x, y);
      await this.session.pass(FRAME_MS);
    }
  }

  /** @param {Target} from @param {Target} to */
  async drag(from, to) {
    const { spot, page, tab } = await this.#aim(from, { enabled: true });
    const seenBefore = (await tab.call("aim", pageTarget(to), { pause: 0 })).spot;
    await page.mouse.move(spot.x, spot.y);
    await page.mouse.down();
    await this.session.pass(GRAB_MS);
    const lifted = { x: spot.x + 8, y: spot.y + 8 };
    await this.#moveBetween(spot, lifted);
    // Some drop zones appear only once the drag is under way.
    const end = seenBefore ?? (await this.#aim(to)).spot;
    await this.#moveBetween(lifted, end);
    await page.mouse.move(end.x, end.y);
    await page.mouse.up();
    await this.session.pass(FRAME_MS);
  }

  /** One stroke; with one point, a click there. @param {Target} target @param {Point[]} points */
  async draw(target, ...points) {
    const { box, page, tab } = await this.#aim(target, { whole: true });
    /** The far edge itself belongs to the neighbour. @param {number | string} offset @param {number} extent */
    const along = (offset, extent) => {
      const pixels = typeof offset === "string" ? (parseFloat(offset) * extent) / 100 : offset;
      return pixels === extent ? extent - 1 : pixels;
    };
    const spots = points.map(([x, y]) => ({ x: box.x + along(x, box.width), y: box.y + along(y, box.height) }));
    expect(await tab.call("missAt", spots[0]), "why the point cannot be reached").toBeNull();
    await page.mouse.move(spots[0].x, spots[0].y);
    await page.mouse.down();
    for (let at = 1; at < spots.length; at++) await this.#moveBetween(spots[at - 1], spots[at]);
    await this.session.pass(FRAME_MS);
    await page.mouse.up();
  }

  /** @param {"left" | "right" | "up" | "down"} direction @param {Target} [target] */
  async swipe(direction, target) {
    const tab = await this.person.tab();
    const [from, to] = await tab.call("swipePath", direction, target ? (await this.#aim(target, { whole: true })).box : null);
    const cdp = await tab.page.context().newCDPSession(tab.page);
    await cdp.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints: [from] });
    for (const spot of spotsBetween(from, to, 2 * MOVES_PER_LEG)) {
      await cdp.send("Input.dispatchTouchEvent", { type: "touchMove", touchPoints: [spot] });
      await this.session.pass(FRAME_MS);
    }
    await cdp.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
    await this.session.pass(FRAME_MS);
  }

  /** @param {number | "top" | "bottom" | null} amount null scrolls to the target @param {Target} [target] */
  async scroll(amount, target) {
    const tab = await this.person.tab();
    const distance = typeof amount === "string" ? { top: -1e9, bottom: 1e9 }[amount] : amount;
    if (target) await tab.retry(ACTION_TIMEOUT_MS, () => tab.callOn("scrollPage", target, { distance }));
    else await tab.call("scrollPage", null, { distance });
    await this.session.pass(FRAME_MS);
  }

  scrollTo = (/** @type {Target} */ target) => this.scroll(null, target);

  /** @param {Target} target @param {string | { name: string, text?: string, base64?: string }} file */
  async upload(target, file) {
    const path = typeof file === "string" ? file : test.info().outputPath(basename(file.name));
    if (typeof file !== "string") await writeFile(path, file.base64 ? Buffer.from(file.base64, "base64") : (file.text ?? ""));
    const tab = await this.person.tab();
    await tab.retry(ACTION_TIMEOUT_MS, () => tab.callOn("findFileField", target));
    const found = await tab.page.evaluateHandle(`__checks.findFileField(${JSON.stringify(pageTarget(target))}).input`);
    const field = found.asElement();
    if (field) return field.setInputFiles(path);
    const opened = tab.page.waitForEvent("filechooser", { timeout: 2 * ACTION_TIMEOUT_MS });
    const [chooser] = await Promise.all([opened, this.click(target)]);
    await chooser.setFiles(path);
  }

  /** @param {boolean | string} answer accepts, dismisses, or types into a prompt */
  async answerNextDialog(answer) {
    (await this.person.blankTab()).nextAnswer = answer;
  }

  /** @param {number} width @param {number} height */
  async viewport(width, height) {
    await (await this.person.tab()).page.setViewportSize({ width, height });
    await this.session.pass(FRAME_MS);
  }
}

/** @param {Coordinates} from @param {Coordinates} to @param {number} count the last is `to` */
const spotsBetween = (from, to, count) =>
  Array.from({ length: count }, (_, at) => ({
    x: from.x + ((to.x - from.x) * (at + 1)) / count,
    y: from.y + ((to.y - from.y) * (at + 1)) / count,
  }));

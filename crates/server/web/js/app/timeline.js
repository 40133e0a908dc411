// A run's events as a list of steps, each with what came of it.
import { blobUrl } from "../api.js";
import { screenshot } from "../ui/dialog.js";
import { eachFrame, fill, h } from "../ui/dom.js";
import { count, duration, money } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { mark, spinner } from "../ui/status.js";
import { readable } from "../ui/steps.js";
import { ticker } from "./live-code.js";

/** @import { RunEvent } from "../types.js" */
/** @import { IconName } from "../ui/icons.js" */

const PICTURES_KEPT = 4;

/** @param {{ file: string | null, line: number | null }} place */
const placeOf = ({ file, line }) => (file ? ` (${file}${line ? `:${line}` : ""})` : "");

/** While a model writes, the text is only the label of the version to come. @param {{ phase: string, text: string }} event */
export const phaseText = ({ phase, text }) =>
  ["generating", "fixing", "improving"].includes(phase) ? `Writing: ${text}` : text;

class Step {
  #sign = h("span", "mark info", spinner());
  #time = h("time");
  #details = h("div", "stack tight details");
  #tally = h("div", "stack");
  #window = h("div", "stack");
  #checks = { held: 0, all: 0 };
  /** @type {HTMLElement[]} */
  #pictures = [];
  #reply = "";
  #call = "";
  #ended = false;
  faulty = false;

  /** @param {string} text @param {number} startedAt */
  constructor(text, startedAt) {
    this.text = text;
    this.startedAt = startedAt;
    this.element = h("li", "", this.#sign, h("span", "", text), this.#time, this.#details);
  }

  /** The same thing done again at once is one step. @param {string} text */
  goesOnAs(text) {
    return !this.#ended && !this.faulty && text === this.text;
  }

  /** @param {HTMLElement} part */
  #place(part) {
    if (part.parentNode !== this.#details) this.#details.append(part);
    return part;
  }

  /** @param {string} tone @param {IconName} name @param {string} text */
  say(tone, name, text, into = this.#details) {
    into.append(h("p", { class: `detail ${tone}`, title: text }, icon(name), h("span", "", text)));
  }

  /** @param {string} call */
  startReply(call) {
    [this.#call, this.#reply] = [call, ""];
  }

  #drawReply = eachFrame(() => this.#ended || fill(this.#place(this.#window), ticker(this.#reply)));

  /** @param {string} call @param {string} text */
  write(call, text) {
    // Of several calls at the same time, the first that writes is followed.
    if (!this.#reply) this.#call = call;
    if (call !== this.#call) return;
    this.#reply += text;
    this.#drawReply();
  }

  /** @param {string} hash @param {string} caption */
  watch(hash, caption) {
    const picture = screenshot(blobUrl(hash), caption);
    this.#pictures = [...this.#pictures, picture].slice(-PICTURES_KEPT);
    fill(this.#place(this.#window), h("figure", "watch", picture, h("figcaption", "truncate", caption)));
  }

  /** @param {string} title @param {boolean} held */
  checked(title, held) {
    this.#checks.all++;
    if (held) this.#checks.held++;
    else this.say("warn", "alert", `Did not hold: ${title}`);
    fill(this.#place(this.#tally));
    this.say("good", "check", `${this.#checks.held} of ${count(this.#checks.all, "check")} held`, this.#tally);
  }

  /** @param {number} at @param {HTMLElement} [sign] */
  end(at, sign = this.faulty ? mark("bad", "close") : mark("good", "check")) {
    if (this.#ended) return;
    this.#ended = true;
    this.#sign.replaceWith(sign);
    if (at > this.startedAt) this.#time.textContent = duration(at - this.startedAt);
    fill(this.#window, this.#pictures.length > 0 && h("div", "filmstrip", this.#pictures));
  }
}

export class Timeline {
  element = h("ol", "timeline");
  /** @type {Step | null} */
  #step = null;

  /** @param {string} text @param {number} at */
  #begin(text, at) {
    this.#step?.end(at);
    this.#step = new Step(text, at);
    this.element.append(this.#step.element);
    return this.#step;
  }

  /** @param {RunEvent} event */
  add(event) {
    const step = () => this.#step ?? this.#begin("Starting", event.at);
    switch (event.type) {
      case "phase":
        return this.#step?.goesOnAs(phaseText(event)) || this.#begin(phaseText(event), event.at);
      case "calling":
        return step().startReply(event.call);
      case "text":
        return step().write(event.call, event.text);
      case "planned":
        return (
          event.out_of_scope.length > 0 && step().say("plain", "dash", `Left out: ${event.out_of_scope.join(" ")}`)
        );
      case "estimated": {
        const { usd, minutes } = event.estimate;
        return step().say("plain", "clock", `This will take about ${money(usd)} and ${count(minutes, "minute")}`);
      }
      case "repaired":
        return step().say("info", "wrench", `Repaired for free: ${event.repair.message}${placeOf(event.repair)}`);
      case "fault":
        step().faulty = true;
        return step().say("bad", "alert", event.fault.message + placeOf(event.fault));
      case "notice":
        return step().say("plain", "clock", event.text);
      case "step":
        return step().watch(event.screenshot, readable(event.step));
      case "checked":
        return step().checked(event.title, event.held);
      case "round":
        return this.#begin(event.round.summary, event.at).end(
          event.at,
          mark(event.round.passed ? "good" : "warn", "chart"),
        );
      case "finished": {
        const cutShort = ["stopped", "capped", "failed"].includes(event.outcome.ending);
        const unproven = event.outcome.ending === "unproven" ? mark("warn", "alert") : undefined;
        return this.#step?.end(event.at, cutShort ? mark("warn", "stop") : unproven);
      }
    }
  }
}

// Short messages that screen readers announce too.
import { fill, h } from "./dom.js";
import { icon } from "./icons.js";

export const toasts = h("div", { class: "toasts", role: "status" });

/** @type {ReturnType<typeof setTimeout> | undefined} */
let timer;

/** @param {string} text @param {"good" | "bad"} [tone] */
export function toast(text, tone = "good") {
  // An open dialog makes the rest of the page inert, and hides it from screen readers.
  (document.querySelector("dialog[open]") ?? document.body).append(toasts);
  fill(toasts, h("p", `toast ${tone}`, icon(tone === "good" ? "check" : "alert"), text));
  clearTimeout(timer);
  timer = setTimeout(() => fill(toasts), tone === "good" ? 3000 : 9000);
}

// Buttons, choices and other small pieces that every page shares.
import { h } from "./dom.js";
import { icon } from "./icons.js";
import { toast } from "./toast.js";

/** @import { Attributes, Child } from "./dom.js" */
/** @import { IconName } from "./icons.js" */

/**
 * Wraps an action so that a second press waits for the first, and a failure is said aloud.
 * @param {(event: Event) => unknown} action
 */
export function guarded(action) {
  let busy = false;
  return async (/** @type {Event} */ event) => {
    if (event.type === "submit") event.preventDefault();
    if (busy) return;
    const control = event.currentTarget instanceof Element ? event.currentTarget : null;
    const around = event.composedPath().filter((it) => it instanceof HTMLElement);
    busy = true;
    control?.classList.add("busy");
    try {
      await action(event);
    } catch (error) {
      toast(messageOf(error), "bad");
    } finally {
      busy = false;
      control?.classList.remove("busy");
      if (control?.isConnected === false) refocus(around);
    }
  };
}

/** Keeps the keyboard's place when the control that had it is gone. @param {HTMLElement[]} around innermost first */
function refocus(around) {
  const nearest = around.find((element) => element.isConnected && element.checkVisibility());
  if (document.activeElement !== document.body || !nearest || nearest === document.body) return;
  if (!nearest.hasAttribute("tabindex")) nearest.tabIndex = -1;
  nearest.focus({ preventScroll: true });
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/**
 * @param {string} label
 * @param {((event: Event) => unknown) | "submit"} action
 * @param {{ icon?: IconName, look?: string }} [options] `look` is any of primary, quiet, danger, small and icon-only
 */
export function button(label, action, { icon: name, look = "" } = {}) {
  /** @type {Attributes} */
  const behaviour = action === "submit" ? { type: "submit" } : { type: "button", onclick: guarded(action) };
  const title = look.includes("icon-only") && label;
  return h("button", { class: `button ${look}`, title, ...behaviour }, name && icon(name), h("span", "label", label));
}

/** @param {string} label @param {() => string} text */
export function copyButton(label, text, look = "") {
  const copy = async () => {
    if (!isSecureContext) throw new Error("Browsers allow copying only over HTTPS. Select the text and copy it.");
    await navigator.clipboard.writeText(text());
    toast("Copied");
  };
  return button(label, copy, { icon: "copy", look });
}

let groups = 0;

/**
 * A row of radio buttons.
 * @template {string} Value
 * @param {string} label
 * @param {{ value: Value, label: string, icon?: IconName }[]} choices
 * @param {Value} chosen
 * @param {(value: Value) => void} onChange
 */
export function segmented(label, choices, chosen, onChange) {
  const name = `choice-${++groups}`;
  const options = choices.map((choice) =>
    h(
      "label",
      { title: choice.icon && choice.label },
      h("input", { type: "radio", name, checked: choice.value === chosen, onchange: () => onChange(choice.value) }),
      choice.icon && icon(choice.icon),
      h("span", choice.icon ? "visually-hidden" : "", choice.label),
    ),
  );
  return h("div", { class: "segmented", role: "radiogroup", "aria-label": label }, options);
}

/** Enter sends the form, and Shift+Enter starts a new line. @param {KeyboardEvent} event */
export function submitOnEnter(event) {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  if (event.target instanceof HTMLTextAreaElement) event.target.form?.requestSubmit();
}

/** A removable attachment. @param {Child} lead @param {string} label @param {() => void} remove */
export function chip(lead, label, remove) {
  const close = button(`Remove ${label}`, remove, { icon: "close", look: "quiet small icon-only" });
  return h("span", "chip", lead, h("span", "truncate", label), close);
}

/** @param {IconName} name @param {string} title @param {Child} text @param {Child[]} actions */
export function emptyState(name, title, text, ...actions) {
  const mark = h("span", "empty-mark", icon(name));
  return h("div", "empty", mark, h("p", "empty-title", title), h("p", "muted", text), h("div", "row", ...actions));
}

/** @param {string} tone @param {IconName} name @param {Child} text @param {Child[]} actions */
export function banner(tone, name, text, ...actions) {
  return h("div", `banner ${tone}`, icon(name), h("p", "", text), actions.length > 0 && h("div", "row", ...actions));
}

/** A box that scrolls must be reachable by keyboard. @param {string} label @param {string} look @param {Child[]} children */
export function scroller(label, look, ...children) {
  return h("div", { class: `scroller ${look}`, tabindex: 0, role: "group", "aria-label": label }, ...children);
}

/** @param {string} label @param {string[]} headings @param {Child[][]} rows */
export function table(label, headings, rows) {
  const head = h(
    "tr",
    "",
    headings.map((heading) => h("th", { scope: "col" }, heading)),
  );
  const body = rows.map((cells) =>
    h(
      "tr",
      "",
      cells.map((cell, index) => h("td", { "data-heading": headings[index] }, cell)),
    ),
  );
  return scroller(label, "", h("table", "figures", h("thead", "", head), h("tbody", "", body)));
}

/** @param {string} label @param {Child} value @param {Child} [detail] */
export function figure(label, value, detail) {
  return h("div", "figure card", h("p", "eyebrow", label), h("p", "figure-value", value), h("p", "muted", detail));
}

/** @param {string} title @param {string} text @param {Child[]} content */
export const section = (title, text, ...content) =>
  h("section", "stack", h("div", "stack tight", h("h2", "", title), h("p", "muted", text)), ...content);

// Modal dialogs, on the browser's own element, which traps focus and closes on Escape.
import { button } from "./controls.js";
import { h } from "./dom.js";

/** @param {string} title @param {import("./dom.js").Child} content */
export function openDialog(title, content, look = "") {
  const close = button("Close", () => dialog.close(), { icon: "close", look: "quiet icon-only" });
  /** @type {HTMLDialogElement} */
  const dialog = h(
    "dialog",
    { class: look, "aria-label": title, closedby: "any", onclose: () => dialog.remove() },
    h("div", "dialog-head", h("h2", "", title), close),
    h("div", "stack", content),
  );
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * Asks before something that cannot be taken back.
 * @param {string} title @param {string} text @param {string} verb @param {() => Promise<unknown>} action
 */
export function confirmFirst(title, text, verb, action) {
  const cancel = button("Cancel", () => dialog.close());
  const confirm = button(verb, () => action().then(() => dialog.close()), { look: "danger" });
  const dialog = openDialog(title, [h("p", "muted lines", text), h("div", "row end", cancel, confirm)]);
  cancel.focus();
}

/** A small screenshot that opens at full size. @param {string} src @param {string} caption */
export function screenshot(src, caption) {
  const enlarge = () => openDialog(caption, h("img", { src, alt: "" }), "wide");
  const picture = h("img", { src, alt: `Screenshot: ${caption}`, loading: "lazy" });
  return h("button", { type: "button", class: "shot", title: caption, onclick: enlarge }, picture);
}

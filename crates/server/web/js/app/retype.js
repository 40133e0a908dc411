// A field over the picked text, in which the person retypes it. It is the studio's, so the app cannot submit it.
import { button, guarded } from "../ui/controls.js";
import { h } from "../ui/dom.js";

const NARROWEST = 160;
/** The buttons' share of the form's width. */
const BUTTONS = 150;

/** @param {import("./workspace.js").Workspace} workspace */
export function retypeInPlace(workspace) {
  const { frame } = workspace;
  const { file, line } = frame.picked ?? {};
  const shown = frame.pickedText;
  workspace.show("preview");
  const iframe = frame.element.querySelector("iframe");
  if (!shown || !file || !line || !iframe) return;

  const text = h("input", { class: "field grow", "aria-label": "The new text", required: true, value: shown.text });
  const save = guarded(async () => {
    await workspace.edit({ retype: { file, line, old: shown.text, new: text.value } });
    frame.picked = null;
    form.remove();
    workspace.announce();
  });
  /** @type {HTMLFormElement} */
  const form = h(
    "form",
    { class: "retype card", popover: "auto", onsubmit: save },
    text,
    button("Save", "submit", { look: "small primary" }),
    button("Cancel", () => form.hidePopover(), { look: "small quiet" }),
  );
  form.addEventListener("toggle", () => form.matches(":popover-open") || form.remove());

  // The app reports the place, so it is kept inside the window.
  const within = (/** @type {number} */ least, /** @type {number} */ value, /** @type {number} */ most) =>
    Math.max(least, Math.min(Number(value) || 0, most));
  const box = iframe.getBoundingClientRect();
  const scale = box.width / iframe.offsetWidth;
  const width = within(NARROWEST + BUTTONS, shown.width * scale + 2 * BUTTONS, innerWidth - 16);
  form.style.width = `${width}px`;
  form.style.left = `${within(8, box.left + shown.left * scale - 16, innerWidth - width - 8)}px`;
  form.style.top = `${within(8, box.top + (shown.top + shown.height / 2) * scale - 24, innerHeight - 64)}px`;
  text.style.fontSize = `${within(13, shown.fontSize * scale, 22)}px`;
  frame.element.append(form);
  form.showPopover();
  text.focus();
  text.select();
}

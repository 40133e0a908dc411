// Tells the driver which control was used, so that it can judge the requests that follow.
import { closest, isElement, isTag } from "./tree.js";
import { isEditable, nameOf, roleOf } from "./roles.js";
import { isHoldingWrites, report } from "./effects.js";

const KIND_OF_ROLE = new Map(
  Object.entries({
    button: "button",
    menuitem: "button",
    option: "button",
    link: "link",
    checkbox: "toggle",
    switch: "toggle",
  }),
);

/** @param {string} kind as `TriggerKind` in `src/writes/mod.rs` @param {string} label */
const reportTrigger = (kind, label = "") => report({ effect: "trigger", kind, label: label.slice(0, 200) });

/** Its name, or for a bare icon the word that the icon stands for. @param {Element} control */
function triggerLabel(control) {
  const name = nameOf(control) || (control.textContent ?? "").trim();
  if (/\p{L}{2}|[^\0-\x7f\P{L}]/u.test(name)) return name;
  const marks = [control, ...control.querySelectorAll("svg, use, i, img, span")]
    .flatMap((part) => ["class", "href", "src", "data-icon", "data-testid"].map((key) => part.getAttribute(key)))
    .join(" ");
  if (name.includes("🗑") || /trash|delete|remove/i.test(marks)) return "delete";
  return /^[x×✕✖❌]/iu.test(name) || /-(x|xmark|times)\b/.test(marks) ? "close" : name;
}

/** @param {Element} element */
function reportUseOf(element) {
  const control = closest(element, (outer) => KIND_OF_ROLE.has(roleOf(outer)) || outer.matches("[role=tab], select"));
  const kind = control && KIND_OF_ROLE.get(roleOf(control));
  if (control) return kind ? reportTrigger(kind, triggerLabel(control)) : reportTrigger("other");
  if (isTag(element, "input", "textarea", "label") || isEditable(element)) return reportTrigger("other");
  // Anything else that takes clicks, such as a row or a card, mostly leads somewhere.
  const clicked = element.closest("svg") ?? element;
  reportTrigger("link", clicked.childElementCount > 8 ? "" : triggerLabel(clicked));
}

export function watchTriggers() {
  /** @param {string} type @param {(element: Element, event: any) => void} listen */
  const on = (type, listen) =>
    addEventListener(
      type,
      (event) => {
        const element = /** @type {Node} */ (event.composedPath()[0]);
        if (isHoldingWrites() && isElement(element)) listen(element, event);
      },
      true,
    );
  on("pointerdown", reportUseOf);
  on("keydown", (element, /** @type {KeyboardEvent} */ { key }) => {
    const isTyping = element.matches("textarea, input:not([type=checkbox], [type=submit], [type=button])");
    if (isTyping || isEditable(element)) reportTrigger("other");
    else if (key === "Delete") reportTrigger("button", "delete");
    else if (key === "Enter" || key === " ") reportUseOf(element);
  });
  on("submit", (_, /** @type {SubmitEvent} */ { submitter }) => submitter && reportUseOf(submitter));
  on("input", (element) => {
    // An option is mostly a filter, so it is judged as leniently as a link.
    if (isTag(element, "select")) reportTrigger("link", element.selectedOptions[0]?.label);
    else reportTrigger(element.matches("[type=checkbox]") ? "toggle" : "other");
  });
}

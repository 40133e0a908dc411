// What an element is to a person: its role, name and state.
import { closest, isTag, parentOf } from "./tree.js";
import { shorten, textOf, collapseSpaces } from "./text.js";
import { isVisible } from "./visibility.js";

/** @type {ReturnType<typeof loadAccessibleNames> | undefined} */
let accessibleNames;
const names = () => (accessibleNames ??= loadAccessibleNames());

export const CONTROL_ROLES = new Set(
  "button link tab checkbox radio switch menuitem menuitemcheckbox menuitemradio option treeitem textbox searchbox combobox listbox slider spinbutton".split(
    " ",
  ),
);

/** Implicit roles that the library leaves out. */
const MORE_ROLES = new Map(
  Object.entries({
    p: "paragraph",
    svg: "img",
    meter: "meter",
    blockquote: "blockquote",
    code: "code",
    time: "time",
    mark: "mark",
    search: "search",
    caption: "caption",
    strong: "strong",
    em: "emphasis",
    del: "deletion",
    ins: "insertion",
    sub: "subscript",
    sup: "superscript",
  }),
);

/** @param {Element} element @returns {element is HTMLElement} */
export const isEditable = (element) => "isContentEditable" in element && element.isContentEditable === true;

/** @param {Element} element @returns {string} empty if it has none */
export function roleOf(element) {
  const role = names().getRole(element);
  if (element.hasAttribute("role")) return role === "image" ? "img" : (role ?? "");
  if (isTag(element, "input")) return role ?? (element.type === "file" ? "button" : "textbox");
  if (isTag(element, "th") && element.scope.startsWith("row")) return "rowheader";
  if (isTag(element, "td") && element.closest("table[role=grid]")) return "gridcell";
  if (isTag(element, "header", "footer") && element.closest("article, aside, main, nav, section")) return "";
  if (isTag(element, "section") && !element.matches("[aria-label], [aria-labelledby]")) return "";
  if (isTag(element, "html", "body")) return "";
  if (element.hasAttribute("contenteditable") && isEditable(element)) return role ?? "textbox";
  return role ?? MORE_ROLES.get(element.localName) ?? "";
}

/** @param {Element} element @returns {HTMLLabelElement[]} */
export const labelsOf = (element) =>
  isTag(element, "input", "select", "textarea", "button") ? [...(element.labels ?? [])] : [];

/** The text of a label, without the options or text of the field that it wraps. @param {Node} node @returns {string} */
export const labelText = (node) =>
  /^(SELECT|TEXTAREA)$/.test(node.nodeName)
    ? ""
    : node.nodeType === Node.TEXT_NODE
      ? (node.nodeValue ?? "")
      : [...node.childNodes].map(labelText).join("");

/** @param {Element} element */
export function nameOf(element) {
  const name = names().computeAccessibleName(element, { computedStyleSupportsPseudoElements: true });
  return collapseSpaces(name || labelsOf(element).map(labelText).join(" ") || (element.getAttribute("placeholder") ?? ""));
}

const DROPDOWN_DEPTH = 3;
const TALLEST_DROPDOWN = 80;

/**
 * The boxes drawn around a dropdown's `input`, innermost first. antd covers that input, and react-select hides it.
 * @param {Element} element
 */
export function dropdownBoxesOf(element) {
  /** @type {Element[]} */
  const boxes = [];
  if (!element.matches("input[role=combobox]") || !element.checkVisibility({ visibilityProperty: true })) return boxes;
  for (let outer = element.parentElement; outer && boxes.length < DROPDOWN_DEPTH; outer = outer.parentElement) {
    const holdsMore = outer.querySelectorAll("input:not([type=hidden]), select, textarea, label").length > 1;
    if (holdsMore || isTag(outer, "body", "form") || outer.getBoundingClientRect().height > TALLEST_DROPDOWN) break;
    boxes.push(outer);
  }
  return boxes;
}

/** What is drawn in place of an input that is clipped to a dot for screen readers. @param {Element} input */
export const standInFor = (input) =>
  closest(input.parentElement, (outer) => {
    const { width, height } = outer.getBoundingClientRect();
    return width > 2 || height > 2;
  });

/** A styled checkbox, radio or file field is often hidden, and used through its label. @param {Element} element */
export function isShown(element) {
  if (isVisible(element) || dropdownBoxesOf(element).some(isVisible)) return true;
  if (!isTag(element, "input") || !/^(checkbox|radio|file|range)$/.test(element.type)) return false;
  if (element.type !== "range" && labelsOf(element).some(isVisible)) return true;
  const { width, height } = element.getBoundingClientRect();
  const around = element.type !== "range" && (width > 2 || height > 2) ? element : standInFor(element);
  return element.checkVisibility({ visibilityProperty: true }) && around !== null && isVisible(around);
}

/** Whether it is hidden from assistive technology, as the page behind a modal dialog is. @param {Element} element */
export const isAriaHidden = (element) =>
  closest(element, (outer) => outer.getAttribute("aria-hidden") === "true") !== null;

/**
 * The control that an element stands for: a label's field, or the button around an icon or word.
 * @param {Element} element
 */
export function controlOf(element) {
  const outer = closest(
    element,
    (next) => CONTROL_ROLES.has(roleOf(next)) || (isTag(next, "label") && next.control !== null),
  );
  return (isTag(outer, "label") ? outer.control : outer) ?? element;
}

/** @param {Element} element */
export function isDisabled(element) {
  const control = controlOf(element);
  return (
    control.matches(":disabled") || closest(control, (outer) => outer.getAttribute("aria-disabled") === "true") !== null
  );
}

/** @param {Element} element @returns {boolean | null} null if it cannot be ticked */
export function checkedOf(element) {
  const control = controlOf(element);
  if (isTag(control, "input") && /^(checkbox|radio)$/.test(control.type)) return control.checked;
  const state =
    control.getAttribute("aria-checked") ??
    control.getAttribute("aria-pressed") ??
    control.getAttribute("aria-selected");
  return state === null ? null : state === "true";
}

/** @param {Element} element @returns {string | null} null if it is not a field */
export function valueOf(element) {
  const control = controlOf(element);
  if (isTag(control, "input", "textarea", "select", "output")) return control.value;
  if (isTag(control, "progress", "meter")) return String(control.value);
  if (isEditable(control) || roleOf(control) === "combobox") return textOf(control).trim();
  return control.getAttribute("aria-valuenow");
}

/** @param {Element} element @returns {string | null} the label of a dropdown's chosen option */
export function chosenLabelOf(element) {
  const control = controlOf(element);
  if (isTag(control, "select")) return collapseSpaces(control.selectedOptions[0]?.label ?? "");
  if (!isTag(control, "input") || control.value) return null;
  return dropdownBoxesOf(control).map((box) => collapseSpaces(textOf(box))).find(Boolean) ?? null;
}

/** @param {Element} element @returns {Description} */
export function describe(element) {
  const role = roleOf(element);
  const classes = [...element.classList].slice(0, 4).map((name) => `.${name}`);
  const row = closest(parentOf(element), (outer) => /^(listitem|row|dialog)$/.test(roleOf(outer)));
  return {
    kind: role || element.localName + (element.id ? `#${element.id}` : classes.join("")),
    name: shorten(nameOf(element) || collapseSpaces(textOf(element)), 2000),
    context: row ? shorten(collapseSpaces(textOf(row)), 2000) : "",
  };
}

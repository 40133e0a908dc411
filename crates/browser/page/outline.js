// The page as a tree of roles, names and text. The driver trims and prints it.
import {
  CONTROL_ROLES,
  checkedOf,
  isDisabled,
  isShown,
  isAriaHidden,
  labelText,
  labelsOf,
  nameOf,
  roleOf,
  valueOf,
} from "./roles.js";
import { childrenOf, focusedElement, isElement, isTag, parentOf, styleOf } from "./tree.js";
import { reactPropsOf } from "./transparency.js";
import { visiblePart } from "./visibility.js";
import { flowsInline, normalizeText, textOf, collapseSpaces } from "./text.js";

/** @typedef {{ role: string, name: string, value?: string | null, states?: string[], children?: Outline[] }} Outline */

/** Roles that tell a reader nothing that their content does not. */
const PLAIN_ROLES = new Set([
  "",
  "generic",
  "none",
  "presentation",
  "paragraph",
  "rowgroup",
  "code",
  "time",
  "mark",
  "strong",
  "emphasis",
  "insertion",
  "subscript",
  "superscript",
  "separator",
  "term",
  "definition",
]);
/** Roles whose name would only repeat their content. */
const NAMED_BY_CONTENT = new Set(["row", "cell", "gridcell", "columnheader", "rowheader"]);
const CONTAINER_ROLES = new Set(["listbox", "treeitem"]);

/** @param {Element} element */
function looksClickable(element) {
  const parent = parentOf(element);
  const props = reactPropsOf(element);
  if (props ? props.onClick : element.hasAttribute("onclick")) return true;
  return (
    !isTag(element, "label") &&
    styleOf(element).cursor === "pointer" &&
    (!parent || styleOf(parent).cursor !== "pointer")
  );
}

/** @param {Element} element @param {string} role */
function statesOf(element, role) {
  const states = [];
  const own = CONTROL_ROLES.has(role);
  if (own && checkedOf(element))
    states.push(
      element.hasAttribute("aria-pressed") ? "pressed" : element.hasAttribute("aria-selected") ? "selected" : "checked",
    );
  if (own && isDisabled(element)) states.push("disabled");
  for (const name of ["expanded", "current", "invalid", "sort"]) {
    const state = element.getAttribute(`aria-${name}`);
    if (state && !/^(false|none)$/.test(state)) states.push(state === "true" ? name : `${name}=${state}`);
  }
  if (element.matches("[required]")) states.push("required");
  if (element.matches("[readonly]")) states.push("read-only");
  if (element.matches("[draggable=true]")) states.push("draggable");
  if (element === focusedElement() && !isTag(element, "body")) states.push("focused");
  if (isTag(element, "input") && !/^(text|checkbox|radio|submit|button)$/.test(element.type))
    states.push(`type=${element.type}`);
  if (isTag(element, "input") && element.type === "range") states.push(`${element.min || 0} to ${element.max || 100}`);
  if (isTag(element, "a") && element.hasAttribute("href")) states.push(`to ${element.getAttribute("href")}`);
  if (!own && looksClickable(element)) states.push("clickable");
  return states;
}

/** @param {Element} element @param {string} role */
function shownValue(element, role) {
  if (isTag(element, "select")) return [...element.selectedOptions].map((option) => option.label).join(", ");
  if (isTag(element, "input") && element.type === "password") return element.value && "••••••";
  return /^(textbox|searchbox|combobox|slider|spinbutton|progressbar|meter)$/.test(role) ? valueOf(element) : null;
}

/** @param {Element} parent @returns {Outline[]} */
function outlineChildren(parent) {
  /** @type {Outline[]} */
  const nodes = [];
  let line = "";
  const endLine = () => {
    if (collapseSpaces(line)) nodes.push({ role: "text", name: collapseSpaces(line) });
    line = "";
  };
  const visit = (/** @type {Element} */ element) => {
    // A label's text is already the name of its field.
    const quiet =
      isTag(element, "label") &&
      element.control &&
      isShown(element.control) &&
      labelsOf(element.control).length === 1 &&
      normalizeText(nameOf(element.control)) === normalizeText(labelText(element));
    for (const child of childrenOf(element)) {
      if (!isElement(child)) {
        if (!quiet) line += visiblePart(child, element);
        continue;
      }
      const drawn = styleOf(child).display === "contents" || child.checkVisibility();
      if (!drawn && !isShown(child)) continue;
      const node = outlineOf(child);
      if (node || !flowsInline(child)) endLine();
      if (node) nodes.push(node);
      else if (!isTag(child, "select", "textarea")) visit(child);
      if (!flowsInline(child)) endLine();
    }
  };
  visit(parent);
  endLine();
  return nodes;
}

/** @param {Element} element @returns {Outline | null} null if only its content matters */
function outlineOf(element) {
  if (!isShown(element) || isAriaHidden(element)) return null;
  const role = isTag(element, "canvas", "iframe", "video") ? element.localName : roleOf(element);
  const states = statesOf(element, role);
  const plain = PLAIN_ROLES.has(role);
  const labelled = element.matches("[aria-label], [aria-labelledby]");
  if (plain && !labelled && !states.includes("clickable") && !states.includes("draggable")) return null;
  const name = NAMED_BY_CONTENT.has(role) && !labelled ? "" : nameOf(element);
  if (role === "img" && !name) return null;
  const node = { role: plain ? element.localName : role, name, value: shownValue(element, role), states };
  if (isTag(element, "select"))
    return { ...node, children: [...element.options].map(({ label }) => ({ role: "option", name: collapseSpaces(label) })) };
  const repeats = normalizeText(textOf(element)) === normalizeText(name) && !element.querySelector("a, button, input");
  const leaf =
    node.value !== null || isTag(element, "canvas") || (repeats && name !== "" && !CONTAINER_ROLES.has(role));
  return leaf ? node : { ...node, children: outlineChildren(element) };
}

export const outline = () => (document.body ? outlineChildren(document.body) : []);

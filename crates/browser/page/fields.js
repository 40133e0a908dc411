// Filling, choosing, uploading and scrolling.
import { closest, elementsIn, encloses, focusedElement, isTag, styleOf } from "./tree.js";
import { controlOf, describe, isDisabled, isEditable, isShown, roleOf } from "./roles.js";
import { elementsWithText, find, countMiss, targetOf } from "./targets.js";
import { normalizeText, collapseSpaces } from "./text.js";
import { isVisible } from "./visibility.js";
import { reach, scrollIntoView } from "./aim.js";

/** Inputs that are set through a picker, and what each takes. */
const PICKED = new Map(
  Object.entries({
    date: "2030-01-31",
    time: "09:30",
    "datetime-local": "2030-01-31T09:30",
    month: "2030-01",
    week: "2030-W05",
    color: "#ff8800",
    range: "",
  }),
);

/** @param {Element} element @param {string} detail @returns {Miss} */
const unsuitable = (element, detail) => ({ miss: "unsuitable", elements: [describe(element)], detail });

/** @param {Element} field */
function dispatchChange(field) {
  field.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  field.dispatchEvent(new Event("change", { bubbles: true }));
}

/** The field that an element is, labels or wraps. @param {Element} element */
function fieldOf(element) {
  const isField = (/** @type {Element} */ other) =>
    isTag(other, "input", "textarea", "select") ||
    other.matches("[role=slider]") ||
    (other.hasAttribute("contenteditable") && isEditable(other));
  // `for` may name a widget that is no form control, and then the browser does not connect the two.
  const label = element.closest("label");
  const widget = label && !label.control ? label.ownerDocument.getElementById(label.htmlFor) : null;
  const control = widget ?? controlOf(element);
  const inner = isField(control) ? [] : elementsIn(widget ?? element).filter((other) => isField(other) && isShown(other));
  return inner.length === 1 ? inner[0] : control;
}

/** The slider that the driver is moving. @type {Element | null} */
let slider = null;

/** A slider that is no `input` is moved with the keyboard. @param {Element} thumb @param {string} text */
function focusSlider(thumb, text) {
  const [least, most] = [Number(thumb.ariaValueMin ?? -Infinity), Number(thumb.ariaValueMax ?? Infinity)];
  const value = text.trim() ? Number(text) : NaN;
  if (!(value >= least && value <= most))
    return unsuitable(thumb, `does not take that value: it takes a number from ${least} to ${most}`);
  /** @type {HTMLElement} */ (thumb).focus();
  if (focusedElement() !== thumb) return unsuitable(thumb, "does not take the keyboard's focus: use `drag` or `click_at`");
  slider = thumb;
  return { next: "slide", value };
}

export const sliderValue = () => Number(slider?.ariaValueNow) || 0;

/** @param {HTMLInputElement} input @param {string} text */
function pick(input, text) {
  const value = input.type === "color" ? text.toLowerCase() : text.trim().replace(" ", "T");
  const trial = /** @type {HTMLInputElement} */ (input.cloneNode());
  trial.value = value;
  if (input.type === "range" ? Number(trial.value) !== Number(value) : trial.value !== value) {
    const range = `a number from ${input.min || 0} to ${input.max || 100} in steps of ${input.step || 1}`;
    return unsuitable(
      input,
      `does not take that value: it takes ${PICKED.get(input.type) ? `the form ${PICKED.get(input.type)}` : range}`,
    );
  }
  input.focus();
  // React wraps the element's own `value`, and ignores the event for a change that went through the wrapper.
  Reflect.set(Object.getPrototypeOf(input), "value", value, input);
  dispatchChange(input);
  return { next: "nothing" };
}

/** @param {HTMLSelectElement} select @param {string} label */
function chooseOption(select, label) {
  const options = [...select.options];
  const option =
    options.find((other) => collapseSpaces(other.label) === collapseSpaces(label)) ??
    options.find((other) => normalizeText(other.label) === normalizeText(label));
  if (!option)
    return unsuitable(
      select,
      `has no such option, only ${options.map((other) => `"${collapseSpaces(other.label)}"`).join(", ")}`,
    );
  if (option.matches(":disabled")) return unsuitable(select, "has that option, but it is disabled");
  select.focus();
  if (!option.selected) {
    option.selected = true;
    dispatchChange(select);
  }
  return { next: "nothing" };
}

/**
 * Sets a field that has a picker, or readies one for typing over. `next` says what input the driver must send.
 * @param {Target} target
 * @param {import("./aim.js").Needs & { text: string, choosing: boolean }} needs
 */
export async function enter(target, needs) {
  const reached = await reach({ ...target, isField: true }, needs);
  if ("miss" in reached) return reached;
  const field = fieldOf(reached.element);
  if (isDisabled(field)) return { miss: "disabled", elements: [describe(field)] };
  if (isTag(field, "select")) return chooseOption(field, needs.text);
  if (!isTag(field, "input") && roleOf(field) === "slider") return focusSlider(field, needs.text);
  if (needs.choosing && !(isTag(field, "input") && field.list)) return prepareDropdown(reached.element, needs.text);
  if (isTag(field, "input") && /^(checkbox|radio|file|button|submit|reset|image)$/.test(field.type))
    return unsuitable(field, "takes no text");
  if (isTag(field, "input", "textarea")) {
    if (field.readOnly) return { miss: "read_only", elements: [describe(field)] };
    if (isTag(field, "input") && PICKED.has(field.type)) return pick(field, needs.text);
    field.focus();
    field.select();
  } else if (isEditable(field)) {
    field.focus();
    field.ownerDocument.getSelection()?.selectAllChildren(field);
  } else return unsuitable(field, "is not a field");
  // A focus trap or a re-render may have taken the focus away, and the text would then go elsewhere.
  return focusedElement() === field ? { next: "type" } : unsuitable(field, "does not keep the focus");
}

const ENTRY_ROLES = ["option", "menuitem", "menuitemradio", "menuitemcheckbox", "treeitem", "radio"];

/** @param {string} name */
const entriesNamed = (name) => ENTRY_ROLES.flatMap((role) => find({ role, name }));

/** Elements that had the option's name before the list opened, and so are not the option. @type {Element[]} */
let sameNamedElements = [];

/** The element that `select` found for its target. @type {Element | null} */
let reachedDropdown = null;
let hasScrolledOptions = false;

/** @param {Element} dropdown @param {string} option */
function prepareDropdown(dropdown, option) {
  [reachedDropdown, hasScrolledOptions] = [dropdown, false];
  const entries = entriesNamed(option);
  const expanded = controlOf(dropdown).getAttribute("aria-expanded") === "true";
  const offered = entries.filter((entry) => expanded || encloses(dropdown, entry));
  sameNamedElements = [...entries, ...elementsWithText(option)].filter((element) => !offered.includes(element));
  return { next: expanded || offered.length > 0 ? "pick" : "open" };
}

/** What to click to open the dropdown. Null if the step's own target finds it. @param {Target} target */
export const dropdownTarget = (target) =>
  reachedDropdown && find(target)[0] !== reachedDropdown ? targetOf(reachedDropdown) : null;

/**
 * Brings more options into a list that draws only some of them.
 * @returns {"scrolled" | "searchable" | "exhausted"} `searchable`: there is no more to scroll to, and typing filters it
 */
export function revealOptions() {
  const control = reachedDropdown && fieldOf(reachedDropdown);
  const list = control?.ownerDocument.getElementById(control.getAttribute("aria-controls") ?? "");
  // antd's listbox is only for screen readers, and the list that shows is beside it.
  const around = list && (isVisible(list) ? list : list.parentElement);
  const overflows = (/** @type {Element} */ element) =>
    element.scrollHeight > element.clientHeight + 1 && styleOf(element).overflowY !== "visible" && isVisible(element);
  const pane = around && [around, ...elementsIn(around)].find(overflows);
  if (pane) {
    const [before, isFirst] = [pane.scrollTop, !hasScrolledOptions];
    hasScrolledOptions = true;
    pane.scrollTo({ top: isFirst && before > 0 ? 0 : before + pane.clientHeight * 0.9, behavior: "instant" });
    if (pane.scrollTop !== before) return "scrolled";
  }
  const focused = focusedElement();
  const isSearchField = isTag(focused, "input") && !focused.readOnly && /^(combobox|searchbox)$/.test(roleOf(focused));
  if (!isSearchField) return "exhausted";
  focused.select();
  return "searchable";
}

/**
 * The entry of a custom dropdown, which may have no role at all.
 * @param {string} name
 * @returns {Target | null}
 */
export function optionTarget(name) {
  const fresh = (/** @type {Element} */ element) => !sameNamedElements.includes(element);
  const entries = entriesNamed(name).filter(fresh);
  const found = entries.length > 0 ? entries : elementsWithText(name).filter(fresh);
  // Several are left for the click to report as ambiguous.
  return found.length === 1 ? targetOf(found[0]) : found.length > 1 ? { name } : null;
}

/** The file field that the target is, labels or holds. @param {Target} target @returns {Miss | { input?: Element }} */
export function findFileField(target) {
  const takesFiles = (/** @type {Element} */ element) => element.matches("input[type=file]");
  const found = find(target, (element) => takesFiles(element) || isShown(element));
  if (found.length !== 1) return countMiss(found);
  const input = [controlOf(found[0]), ...elementsIn(found[0])].find(takesFiles);
  return input && isDisabled(input) ? { miss: "disabled", elements: [describe(input)] } : { input };
}

/**
 * Gives a file to the target's file field. If it has none, the driver must click the target.
 * @param {Target} target
 * @param {{ name: string, data: string, type: string }} file
 */
export function upload(target, file) {
  const found = findFileField(target);
  if ("miss" in found) return found;
  if (found.input) giveFile(/** @type {HTMLInputElement} */ (found.input), file);
  return { next: found.input ? "nothing" : "open" };
}

/**
 * @param {HTMLInputElement} input
 * @param {{ name: string, data: string, type: string }} file its data in base64
 */
export function giveFile(input, { name, data, type }) {
  const transfer = new DataTransfer();
  transfer.items.add(new File([Uint8Array.from(atob(data), (byte) => byte.charCodeAt(0))], name, { type }));
  input.files = transfer.files;
  dispatchChange(input);
}

/** @param {Element} element */
const scrolls = (element) =>
  element.scrollHeight > element.clientHeight && /auto|scroll/.test(styleOf(element).overflowY);

/** The page itself, or in an app that fills the window, its tallest pane. */
function mainScroller() {
  const page = document.scrollingElement ?? document.documentElement;
  if (page.scrollHeight > page.clientHeight) return page;
  return (
    elementsIn()
      .filter(scrolls)
      .sort((a, b) => b.clientHeight * b.clientWidth - a.clientHeight * a.clientWidth)[0] ?? page
  );
}

/**
 * @param {Target | null} target what to scroll in, or with no distance, what to scroll to
 * @param {{ distance: number | null }} details
 */
export async function scrollPage(target, { distance }) {
  const found = target ? find(target) : [];
  if (target && found.length !== 1) return countMiss(found);
  const [element] = found;
  if (distance === null) await scrollIntoView(element, "center");
  else {
    const pane = element && ([element, ...elementsIn(element)].find(scrolls) ?? closest(element, scrolls));
    (pane ?? mainScroller()).scrollBy({ top: distance, behavior: "instant" });
  }
  return {};
}

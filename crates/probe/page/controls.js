// Finds what a person could click or fill, and says what is known of each without touching it.
import { EDIT_EVENTS, HOVER_EVENTS, PRESS_EVENTS, handlersOf, hasReactRef, nearestHandlers, outerOf, placeOf, reactProps } from "./wiring.js";
import { coverage } from "./covers.js";
import { codeOf } from "./usage.js";
import { groupForms } from "./forms.js";
import { fieldMeanings, meaningsOf, readLabel } from "./words.js";
import { isActionIcon } from "./icons.js";
import { hashText } from "./fingerprint.js";

const MAX_CONTROLS = 400;
/** Of many alike, such as the cells of a board, only this many are listed. */
const MAX_ALIKE = 64;

const KIND_OF_ROLE = new Map([
  ...Object.entries({ checkbox: "checkbox", switch: "checkbox", radio: "radio", combobox: "dropdown", slider: "slider" }),
  ..."button tab link menuitem menuitemcheckbox menuitemradio option treeitem".split(" ").map((role) => /** @type {[string, string]} */ ([role, "button"])),
]);
const CURRENT = "[aria-current]:not([aria-current=false]), [aria-selected=true], [aria-pressed=true], [data-state=active], [data-state=on], [data-active=true], .active, .selected, .current";

/** @param {string | null | undefined} text */
export const squeeze = (text) => (text ?? "").replace(/\s+/g, " ").trim();

/** @param {Element} element */
const pointsAt = (element) => getComputedStyle(element).cursor === "pointer";

/** @param {Element} element @returns {string | null} */
export function kindOf(element) {
  const tag = element.localName;
  const type = tag === "input" ? /** @type {HTMLInputElement} */ (element).type : "";
  if (/^(checkbox|radio|file)$/.test(type)) return type;
  if (/^(button|submit|reset|image)$/.test(type)) return "button";
  const editable = /^(true|)$/.test(element.getAttribute("contenteditable") ?? "no");
  if (type || tag === "textarea" || editable) return Reflect.get(element, "readOnly") ? null : "field";
  if (tag === "select") return "select";
  const byRole = KIND_OF_ROLE.get(element.getAttribute("role") ?? "");
  if (byRole && byRole !== "button") return byRole;
  if (tag === "a" && element.hasAttribute("href")) return "link";
  if (byRole || tag === "button" || tag === "summary") return "button";
  if (/^(html|body|label|canvas|option|video|audio|iframe)$/.test(tag)) return null;
  const handled = Boolean(handlersOf(element, ["Click", "DoubleClick"]));
  // The strokes of an icon are most of a page's elements.
  if (!handled && Reflect.get(element, "ownerSVGElement")) return null;
  const outer = outerOf(element);
  if (pointsAt(element) && (handled || !outer || !pointsAt(outer))) return "clickable";
  return handled ? "surface" : null;
}

/** Its name in Lucide, Tabler, Font Awesome or Bootstrap Icons. @param {Element} element */
export const iconOf = (element) => /\b(?:lucide|tabler-icon|bi|fa(?!-solid|-regular))-([\w-]+)/.exec((element.querySelector("svg, i") ?? element).getAttribute("class") ?? "")?.[1] ?? "";

/** Cheaper than the accessible name, and it also has a word for a bare icon. @param {Element} element @param {string} kind */
export function labelOf(element, kind) {
  const own = (/** @type {string} */ name) => squeeze(element.getAttribute(name));
  const textOf = (/** @type {Element | null | undefined} */ other) => {
    const words = [...(other?.childNodes ?? [])].filter((child) => !/^(SELECT|TEXTAREA)$/.test(child.nodeName));
    return squeeze(words.map((child) => child.textContent).join(" "));
  };
  const labelled = own("aria-label") || textOf(document.getElementById(own("aria-labelledby"))) || textOf(Reflect.get(element, "labels")?.[0]);
  if (labelled) return labelled;
  if (/^(field|select)$/.test(kind)) {
    const before = element.previousElementSibling ?? element.parentElement?.previousElementSibling;
    return (before?.localName === "label" && textOf(before)) || own("placeholder") || own("title") || own("name") || element.id;
  }
  const icon = iconOf(element);
  const picture = squeeze(element.querySelector("img")?.alt);
  return textOf(element) || own("title") || (element.localName === "input" && own("value")) || picture || (icon ? `${icon} icon` : "");
}

/** @param {Element} element @param {string} kind @returns {string} the source of what would answer it */
function wiringOf(element, kind) {
  if (/^(field|select|file)$/.test(kind) || (element.localName === "input" && kind !== "button")) {
    const readLater = element.closest("form, [contenteditable]") || hasReactRef(element) || !reactProps(element);
    return nearestHandlers(element, [...EDIT_EVENTS, ...(kind === "field" ? [] : ["Click"])]) || (readLater ? "read later" : "");
  }
  const form = /** @type {HTMLButtonElement} */ (element).form;
  const type = Reflect.get(element, "type");
  const submits = form && type === "submit" && (nearestHandlers(form, ["Submit"]) || (form.hasAttribute("action") && "action"));
  const native = element.matches("summary, [popovertarget], [commandfor], [type=reset], label *, a[href] *") && "native";
  return submits || nearestHandlers(element, [...PRESS_EVENTS, "DoubleClick", "ContextMenu"]) || native || "";
}

/** @type {WeakMap<Element, number>} */
const lineages = new WeakMap();

/** A hash of the tags from the element up, which rows of one list share. @param {Element | null} element @returns {number} */
export function lineageOf(element) {
  if (!element) return 0;
  const lineage = lineages.get(element) ?? hashText(element.localName, lineageOf(outerOf(element)));
  lineages.set(element, lineage);
  return lineage;
}

/** @param {Element} element */
function isHint(element) {
  const hovered = [element, element.parentElement].some((node) => node && handlersOf(node, HOVER_EVENTS));
  const tip = element.matches(".group, .group > *, .peer") && element.parentElement?.querySelector("[role=tooltip], [class*='group-hover:'][class*=absolute], [class*=peer-hover]");
  const titled = element.localName !== "button" && element.matches("[title], [data-tooltip], [data-tip]");
  return Boolean((hovered && squeeze(element.textContent).length < 3) || (hovered && element.localName !== "button") || titled || (tip && squeeze(element.textContent).length < 120 && !element.querySelector("img, h2, h3")));
}

/** @param {Element} element @param {string} label */
function fieldFacts(element, label) {
  const input = /** @type {HTMLInputElement} */ (element);
  const own = (/** @type {string} */ name) => element.getAttribute(name) ?? "";
  const select = element.localName === "select" ? /** @type {HTMLSelectElement} */ (element) : null;
  const options = [...(select?.options ?? [])].filter((option) => !option.disabled && (option.value || option.index > 0 || !/select|choose|pick|--|^$/i.test(option.label)));
  return {
    type: element.localName === "input" ? input.type : "textarea",
    value: select ? (select.value ? squeeze(select.selectedOptions[0]?.label) : "") : (input.value ?? element.textContent),
    meanings: fieldMeanings(label, ["type", "role", "name", "id", "autocomplete", "inputmode"].map(own).join(" "), own("placeholder")),
    placeholder: own("placeholder"),
    min: own("min"),
    max: own("max"),
    step: own("step"),
    accept: own("accept"),
    required: element.matches("[required], [aria-required=true]"),
    minLength: Math.max(0, input.minLength ?? 0),
    maxLength: input.maxLength > 0 ? input.maxLength : null,
    options: options.slice(0, 12).map((option) => squeeze(option.label)),
  };
}

/**
 * A library's links, dropdowns and switches all run the same code, and often stand in the same spot of different views.
 * @param {Element} element
 * @param {string} kind
 */
export function purposeOf(element, kind) {
  if (/^(dropdown|select|checkbox|slider)$/.test(kind)) return placeOf(element);
  const topFolder = kind === "link" && /^#?\/([^/?#\d]+)\/./.exec(element.getAttribute("href") ?? "");
  return topFolder ? topFolder[1] : "";
}

/** @param {Element} element @param {string} kind @param {(element: Element) => string | null} coverOver */
function describeControl(element, kind, coverOver) {
  const label = __vibeproof.shorten(labelOf(element, kind), 80);
  const wiring = wiringOf(element, kind);
  const href = kind === "link" ? String(Reflect.get(element, "href")) : null;
  const style = getComputedStyle(element);
  const state = element.getAttribute("aria-checked") ?? Reflect.get(element, "checked");
  return {
    kind,
    label,
    key: "",
    family: hashText(kind + wiring.slice(0, 300) + purposeOf(element, kind), lineageOf(element)),
    code: codeOf(element, kind),
    ...readLabel(label, iconOf(element)),
    addressMeanings: href ? meaningsOf(addressOf(element)) : [],
    inRow: false,
    inRowMenu: false,
    actionIcon: false,
    // The listeners of an inner frame are not known here.
    wired: wiring !== "" || element.ownerDocument !== document,
    // A press that must be held, or a second button of the mouse, shows nothing after a plain click.
    clickWired: wiring === "" || kind === "link" || Boolean(nearestHandlers(element, ["Click", "Submit"])),
    // A chart listens for everything.
    doubleClick: Boolean(handlersOf(element, ["DoubleClick"])) && !handlersOf(element, ["MouseMove"]),
    focusable: /** @type {HTMLElement} */ (element).tabIndex >= 0 || element.hasAttribute("tabindex"),
    disabled: __vibeproof.isDisabled(element) || style.cursor === "not-allowed",
    dimmed: Number(style.opacity) > 0 && Number(style.opacity) < 0.65 && !element.matches("[class*='hover:opacity-']"),
    current: element.matches(CURRENT) || (kind === "radio" && String(state) === "true"),
    checked: String(state) === "true",
    hint: (kind !== "link" && isHint(element)) || /grab|move|help|resize|text/.test(style.cursor) || element.matches("[draggable=true], [aria-roledescription], svg *"),
    holdsControls: false,
    navigates: kind === "link" || element.matches("[role=tab], nav *, aside *, [role=navigation] *"),
    isLogo: element.matches("header *, nav *, aside *") && (element.matches("h1, h1 *, :has(h1)") || opensItsBar(element, label)),
    href,
    opensTab: element.matches("[target=_blank]"),
    missingAnchor: href !== null && lacksAnchor(element),
    field: /^(field|select|file)$/.test(kind) ? fieldFacts(element, label) : null,
    named: element.id !== "",
    form: /** @type {number | null} */ (null),
    submits: false,
    cover: coverOver(element),
  };
}

/** Whether it is the first thing in its header or sidebar. @param {Element} element @param {string} label */
function opensItsBar(element, label) {
  const bar = element.closest("header, nav, aside");
  return label ? bar?.textContent?.trim().startsWith(label.slice(0, 4)) === true : bar?.querySelector("a, button, h1, h2, img, svg") === element;
}

/** Its path and query, as words. @param {Element} link */
const addressOf = (link) => [...new URLSearchParams(`${Reflect.get(link, "pathname")}&${Reflect.get(link, "search")}&${Reflect.get(link, "hash")}`)].join(" ");

/** @param {Element} link */
function lacksAnchor(link) {
  const name = /^#([^/!].*)/.exec(link.getAttribute("href") ?? "")?.[1];
  return name !== undefined && name !== "top" && !document.getElementById(name) && document.getElementsByName(name).length === 0;
}

/** @typedef {ReturnType<typeof describeControl>} Control */

/** @param {Element} element */
function isOffered(element) {
  // Icon libraries hide every icon from screen readers, even one that takes clicks itself.
  const isBareIcon = element.matches("svg, i") && handlersOf(element, ["Click"]);
  if ((isBareIcon ? element.parentElement : element)?.closest("[inert], [aria-hidden=true]")) return false;
  const labels = element.matches("[type=checkbox], [type=radio], [type=file]") ? [...(Reflect.get(element, "labels") ?? [])] : [];
  return [element, ...labels].some((surface) => {
    // Links that only a screen reader meets are clipped to a dot.
    const { width, height } = surface.getBoundingClientRect();
    return width > 2 && height > 2 && __vibeproof.isVisible(surface);
  });
}

/**
 * Gives each control a key that lasts from one render to the next, and marks those that repeat in the rows of a list.
 * @param {Map<Element, Control>} found
 */
function identify(found) {
  const keys = new Set();
  for (const members of Map.groupBy(found, ([, control]) => control.family).values()) {
    const [[first], second] = members;
    let row = first;
    while (second && row.parentElement && !row.parentElement.contains(second[0])) row = row.parentElement;
    const rowText = squeeze(row.textContent).length;
    const repeats = second !== undefined && (rowText > 45 || (row !== first && rowText > squeeze(first.textContent).length));
    for (const [element, control] of members) {
      control.inRow = !/^(field|select|dropdown)$/.test(control.kind) ? repeats && !element.closest("nav") : repeats && control.label === members[0][1].label && control.label === second[1].label;
      // A count in a label, as in "Cart (2)", changes while the control stays the same.
      const name = /^(dropdown|surface)$/.test(control.kind) ? "" : /\p{L}/u.test(control.label) ? control.label.replace(/[\d\s()]+/g, "") : control.label;
      let nth = 0;
      while (keys.has((control.key = `${control.family}:${control.href?.replace(location.origin, "") ?? ""}:${name}:${nth}`))) nth++;
      keys.add(control.key);
    }
  }
}

/** A modal menu hides the page from the survey, so its opener is looked for apart. @param {Map<Element, Control>} found */
function markRowMenu(found) {
  const opener = document.querySelector("[aria-haspopup][aria-expanded=true]");
  const twins = opener ? [...document.querySelectorAll("[aria-haspopup]")].filter((other) => lineageOf(other) === lineageOf(opener) && other.parentElement !== opener.parentElement) : [];
  if (twins.length > 0) for (const [element, control] of found) control.inRowMenu = element.closest("[role=menu]") !== null;
}

/** @param {Element[]} all @returns {Map<Element, Control>} */
export function findControls(all) {
  /** @type {Map<Element, Control>} */
  const found = new Map();
  const alike = new Map();
  const coverOver = coverage();
  for (const element of all) {
    if (found.size >= MAX_CONTROLS) break;
    const kind = kindOf(element);
    if (!kind || !isOffered(element)) continue;
    let holder = outerOf(element);
    while (holder && !found.has(holder)) holder = outerOf(holder);
    const outer = holder && found.get(holder);
    const isPart = /^(clickable|surface)$/.test(kind) || (outer?.kind === "link" && kind === "button");
    if ((outer || element.closest("label")) && isPart && !handlersOf(element, ["Click", "DoubleClick"])) continue;
    if (outer) outer.holdsControls = true;
    const lineage = lineageOf(element);
    alike.set(lineage, (alike.get(lineage) ?? 0) + 1);
    if (alike.get(lineage) <= MAX_ALIKE) found.set(element, describeControl(element, kind, coverOver));
  }
  identify(found);
  for (const [element, control] of found) control.actionIcon = /^(button|clickable)$/.test(control.kind) && isActionIcon(element, control, () => wiringOf(element, control.kind));
  markRowMenu(found);
  groupForms(found);
  return found;
}

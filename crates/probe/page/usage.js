// Which code answers a control, and which controls the steps of a check make answer.
import { kindOf, labelOf, purposeOf } from "./controls.js";
import { EDIT_EVENTS, PRESS_EVENTS, fiberOf, handlersOf, nearestHandlers, outerOf, placeOf, sourceOf } from "./wiring.js";
import { hashText } from "./fingerprint.js";

const USE_EVENTS = ["pointerdown", "click", "keydown", "input", "change", "drop", "submit"];
const OPERATING_KEY = /^(Enter| |Arrow\w+|Home|End|Page\w+)$/;

/** A library wraps the app's handler in its own, so the app's is found in the components around the element. @param {Element} element */
function componentHandlers(element) {
  let source = "";
  for (let fiber = fiberOf(element)?.return; fiber && typeof fiber.type !== "string"; fiber = fiber.return)
    for (const [name, value] of Object.entries(fiber.memoizedProps ?? {}))
      if (/^on[A-Z]/.test(name)) source += name + sourceOf(value).slice(0, 300);
  return source;
}

/**
 * A hash of the handlers that answer a control, and of the markup nearest to it. A component has the same one in each row
 * and on each page. It is null for an option, which is part of its dropdown.
 * @param {Element} element
 * @param {string} kind
 */
export function codeOf(element, kind) {
  if (element.matches("[role=option]")) return null;
  const handlers = nearestHandlers(element, [...PRESS_EVENTS, "DoubleClick", ...EDIT_EVENTS]).slice(0, 300);
  const outer = outerOf(element);
  const markup = [element, outer, outer && outerOf(outer)].map((node) => node?.localName).join();
  // Form libraries give every form the same handlers.
  const place = kind === "field" || element.closest("form, dialog, [role=dialog], [role=alertdialog]") ? placeOf(element) : "";
  return hashText([kind, handlers, componentHandlers(element), markup, place, purposeOf(element, kind)].join("\n"));
}

/** Reports each address that the page shows, and each control that an event reaches, as `Use` in `src/usage.rs`. */
export function watchUsage() {
  const reported = new Set();
  const note = (/** @type {object} */ use) => {
    const entry = JSON.stringify(use);
    if (!reported.has(entry)) __vibeproof.reportCoverage(entry);
    reported.add(entry);
  };
  const noteAddress = () => note({ address: location.href.slice(location.origin.length) });
  noteAddress();
  Reflect.get(window, "navigation")?.addEventListener("currententrychange", noteAddress);

  const noteControls = (/** @type {Event} */ event) => {
    if (event instanceof KeyboardEvent && !OPERATING_KEY.test(event.key)) return;
    for (const node of event instanceof SubmitEvent ? [event.submitter] : event.composedPath()) {
      const kind = node instanceof Element && kindOf(node);
      if (!kind) continue;
      if (__vibeproof.isDisabled(node)) return;
      note({ code: codeOf(node, kind), label: __vibeproof.shorten(labelOf(node, kind), 80) });
      // Its handler may stop the event, so what lies around it is not known to have answered.
      if (!/^(button|clickable|surface)$/.test(kind) || handlersOf(node, PRESS_EVENTS)) return;
    }
  };
  // With a signal, `watchListeners` does not take these for the app's, which would change each control's hash.
  for (const type of USE_EVENTS) addEventListener(type, noteControls, { capture: true, signal: new AbortController().signal });
}

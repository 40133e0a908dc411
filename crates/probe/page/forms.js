// Groups fields with the button that sends them, whether or not a `form` element does.

/** @param {import("./controls.js").Control} control */
const sends = ({ meanings }) => meanings.includes("sends");

/** @param {import("./controls.js").Control} control */
const leaves = ({ meanings }) => meanings.some((meaning) => /^(dismisses|deletes|clears)$/.test(meaning));

/** @param {import("./controls.js").Control} control */
const searches = ({ field }) => field !== null && field.meanings.includes("searches");

/** @param {Map<Element, import("./controls.js").Control>} found */
export function groupForms(found) {
  const entries = [...found];
  const buttons = entries.filter(([, control]) => control.kind === "button" && !control.navigates && !control.inRow);
  /** @type {Map<Element, number>} */
  const scopes = new Map();
  for (const [field, control] of entries) {
    if (control.kind !== "field" || control.inRow || (searches(control) && !field.closest("form"))) continue;
    const follows = (/** @type {Element} */ other) => Boolean(field.compareDocumentPosition(other) & Node.DOCUMENT_POSITION_FOLLOWING);
    const senders = buttons.filter(([button, other]) => sends(other) && !button.closest("form"));
    let scope = field.closest("form") ?? field.parentElement;
    const limit = "form, dialog, [role=dialog], main, body";
    while (scope && !scope.matches(limit) && !senders.some(([button]) => scope?.contains(button))) scope = scope.parentElement;
    if (!scope || scopes.has(scope)) continue;
    const inside = buttons.filter(([button]) => scope.contains(button) || Reflect.get(button, "form") === scope);
    const candidates = [
      ...inside.filter(([button]) => button.matches("[type=submit]")),
      ...inside.filter(([button]) => Reflect.get(button, "form") && Reflect.get(button, "type") === "submit"),
      ...inside.filter(([button, other]) => sends(other) && follows(button)).toReversed(),
      ...inside.filter(([, other]) => sends(other)),
      ...inside.filter(([button]) => follows(button)).slice(0, 1),
    ];
    const sender = candidates.find(([, other]) => !other.submits && !leaves(other))?.[1];
    scopes.set(scope, scopes.size);
    if (sender) Object.assign(sender, { submits: true, form: scopes.get(scope) });
  }
  for (const [element, control] of entries) {
    if (!/^(field|select|dropdown|checkbox|radio)$/.test(control.kind) || control.inRow) continue;
    let scope = /** @type {Element | null} */ (element);
    while (scope && !scopes.has(scope)) scope = scope.parentElement;
    // With no form around them, only the choices that lie before the button belong to it.
    const sender = entries.find(([, other]) => other.submits && scope && other.form === scopes.get(scope))?.[0];
    const precedes = sender && element.compareDocumentPosition(sender) & Node.DOCUMENT_POSITION_FOLLOWING;
    const belongs = scope?.localName === "form" || (!searches(control) && (control.kind === "field" || precedes));
    if (scope && belongs) control.form = scopes.get(scope) ?? null;
  }
}

// What an edit decided about old checks and about the person's own words, each with the way to overrule it.
import { button } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { readable } from "../ui/steps.js";

/** @import { Decision, Outcome, Proposal } from "../types.js" */

/** @typedef {(label: string, id: string) => HTMLElement | false} OverruleButton */

/** @param {Outcome} outcome @param {((id: string) => unknown) | null} overrule null once the app has had a later run */
export function decisionList({ decisions, proposals }, overrule) {
  /** @type {OverruleButton} */
  const action = (label, id) =>
    overrule !== null && h("div", "row", button(label, () => overrule(id), { look: "small" }));
  const ruled = decisions.filter(({ check }) => !proposals.some(({ part }) => part === check));
  return [ruled.map((it) => decisionCard(it, action)), proposals.map((it) => proposalCard(it, action))];
}

/** @param {Decision} decision @param {OverruleButton} action */
function decisionCard({ check, title, requirement, ruling, by_user, reason, cites, old_steps, new_steps }, action) {
  const isOutdated = ruling === "outdated";
  const heading = isOutdated ? `Outdated${cites ? ` by ${cites}` : ""}` : "Regression";
  const steps = h(
    "details",
    "fold",
    h("summary", "", icon("chevron", "turns"), "Steps"),
    quoted(isOutdated ? "Before" : "The check", old_steps.map(readable).join("\n")),
    isOutdated && quoted("Now", new_steps.map(readable).join("\n") || "Retired, and checked anew"),
  );
  return h(
    "div",
    "decision stack tight",
    h("p", "", h("b", "", `${heading}: `), `${title} (${requirement})`),
    h("p", "muted", by_user ? "You ruled so." : reason),
    steps,
    action(isOutdated ? "No, it must still hold" : "No, the change was meant", check),
  );
}

/** @param {Proposal} proposal @param {OverruleButton} action */
function proposalCard({ part, written, proposed }, action) {
  return h(
    "div",
    "decision stack tight",
    h("p", "", h("b", "", `${part} stays as you wrote it`)),
    quoted("Yours", written),
    proposed !== null && quoted("The planner would make it", proposed),
    action(proposed === null ? "Remove it, as the change asks" : "Accept the change", part),
  );
}

/** @param {string} label @param {string} text */
const quoted = (label, text) => h("div", "", h("p", "small-print", label), h("p", "mono quoted", text.trim()));

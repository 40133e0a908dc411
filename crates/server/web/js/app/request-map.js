// What the person asked for, and what of it is not built.
import { openDialog } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { mark, notBuiltBadge } from "../ui/status.js";

/** @import { NotBuilt, Version } from "../types.js" */

/** @param {NotBuilt} item */
const notBuiltRow = ({ asked, reason, instead }) =>
  h(
    "li",
    "",
    mark("warn", "dash"),
    h("div", "", h("b", "", asked), h("p", "muted", reason), instead !== "" && h("p", "muted", `Instead: ${instead}`)),
  );

/** @param {NotBuilt[]} items */
export const notBuiltList = (items) =>
  h("ul", { class: "request-items", "aria-label": "Not built" }, items.map(notBuiltRow));

/** The badge beside an app's status, which opens the list. @param {NotBuilt[]} items */
export function notBuiltButton(items) {
  const note = "You asked for these, and the app does not do them. Its status and score cover only the rest.";
  const open = () => openDialog("Not built", [h("p", "muted", note), notBuiltList(items)]);
  return items.length > 0 && h("button", { type: "button", class: "badge-button", onclick: open }, notBuiltBadge(items));
}

/** Each thing that the plan does cover, with its requirements. @param {Version} version */
export function requestMapList({ request_map, report }) {
  const held = (/** @type {string} */ id) => report?.requirement_results.some((it) => it.id === id && it.status === "PASS");
  const rows = request_map.flatMap((item) => {
    if (item.status === "not_built") return [];
    const ids = item.status === "required" ? item.requirements : [];
    const isProven = ids.length > 0 && ids.every(held);
    const text = ids.length === 0 ? "Looks, which only the score judges" : `${ids.join(", ")}: ${isProven ? "proven" : "not proven"}`;
    const sign = isProven ? mark("good", "check") : mark("plain", ids.length === 0 ? "eye" : "clock");
    return [h("li", "", sign, h("div", "", h("b", "", item.asked), h("p", "muted", text)))];
  });
  return rows.length > 0 && h("ul", "request-items", rows);
}

// The mail that a preview would have sent.
import { get } from "../../api.js";
import { button, copyButton } from "../../ui/controls.js";
import { h } from "../../ui/dom.js";
import { askToDelete } from "./changes.js";

/** @import { Address, DataRow } from "../../types.js" */
/** @import { Workspace } from "../workspace.js" */

/** @param {Workspace} workspace @param {import("./table.js").OpenTable} open @param {DataRow[]} rows */
export async function mailList(workspace, open, rows) {
  /** @type {Address[]} */
  const people = await Promise.all([false, true].map((second_person) => get(`${workspace.path}/address`, { second_person })));

  /** @param {DataRow} row */
  function mail(row) {
    const [recipient, subject, body, time] = row.cells;
    // The app's SQL can write here too, so only a link into the app itself is offered.
    const leadsTo = (/** @type {string} */ word) => people.findIndex(({ origin }) => word.startsWith(`${origin}/`));
    const link = workspace.showsLiveData ? undefined : body?.split(/\s+/).find((word) => leadsTo(word) >= 0);
    const follow = link && [
      button("Open in the preview", () => workspace.openLink(link, leadsTo(link) === 1), { icon: "eye", look: "small" }),
      copyButton("Copy link", () => link, "small"),
    ];
    return h(
      "li",
      "mail stack tight",
      h("p", "", h("b", "", subject), " ", h("span", "small-print", `to ${recipient} · ${time}`)),
      h("p", "muted lines", body),
      h("div", "row", follow, button("Delete", () => askToDelete(open, row), { icon: "trash", look: "small quiet" })),
    );
  }
  return h("ul", "list", rows.map(mail));
}

// One table: a page of its rows, with search, order and paging.
import { get } from "../../api.js";
import { button, emptyState, guarded, messageOf, scroller } from "../../ui/controls.js";
import { afterTyping, fill, h, keepingFocus } from "../../ui/dom.js";
import { count } from "../../ui/format.js";
import { icon } from "../../ui/icons.js";
import { toast } from "../../ui/toast.js";
import { askToDelete, openCorrection, openNewRow } from "./changes.js";
import { shownValue } from "./fields.js";
import { mailList } from "./outbox.js";

/** @import { DataColumn, DataRow, DataTable, RowPage } from "../../types.js" */
/** @import { Workspace } from "../workspace.js" */
/** @typedef {{ table: DataTable, path: string, reload: () => Promise<void> }} OpenTable `path` is where it is in the API */

const ROWS_ON_A_PAGE = 50;

/** @type {Record<DataTable["kind"], [string, string]>} */
const WHEN_EMPTY = {
  table: ["No rows yet", "What people enter in the app appears here."],
  accounts: ["No accounts yet", "People appear here when they sign up in the app."],
  files: ["No files yet", "What people upload in the app appears here."],
  outbox: ["No mail yet", "A preview sends no mail. What it would send, such as a link to reset a password, appears here."],
};

/** @param {Workspace} workspace @param {DataTable} table @param {() => Promise<void>} reload loads the counts too */
export function tableView(workspace, table, reload) {
  /** @type {OpenTable} */
  const open = { table, path: `${workspace.dataPath}/data/${encodeURIComponent(table.id)}`, reload };
  /** @type {{ search: string | null, sort: string | null, descending: boolean, offset: number }} */
  const query = { search: null, sort: null, descending: false, offset: 0 };
  let loads = 0;

  const content = scroller(`Rows of ${table.name}`, "");
  const place = h("p", { class: "small-print grow", role: "status" });
  const previous = button("Previous", () => ask({ offset: query.offset - ROWS_ON_A_PAGE }), { look: "small" });
  const next = button("Next", () => ask({ offset: query.offset + ROWS_ON_A_PAGE }), { look: "small" });
  const search = h("input", { class: "field grow", type: "search", placeholder: "Search", "aria-label": `Search ${table.name}` });
  afterTyping(search, () => ask({ search: search.value }));

  /** @param {Partial<typeof query>} change */
  async function ask(change) {
    Object.assign(query, { offset: 0 }, change);
    await load().catch((error) => toast(messageOf(error), "bad"));
    content.scrollTop = 0;
  }

  async function load() {
    const asked = ++loads;
    /** @type {RowPage} */
    const { rows, total } = await get(`${open.path}/rows`, { ...query, limit: ROWS_ON_A_PAGE });
    if (asked !== loads) return;
    if (rows.length === 0 && query.offset > 0) {
      query.offset = Math.max(0, Math.min(query.offset - ROWS_ON_A_PAGE, total - 1 - ((total - 1) % ROWS_ON_A_PAGE)));
      return load();
    }
    const drawn = rows.length === 0 ? nothing() : table.kind === "outbox" ? await mailList(workspace, open, rows) : grid(rows);
    if (asked !== loads) return;
    keepingFocus(content, () => fill(content, drawn));
    const [first, last] = [query.offset + 1, query.offset + rows.length].map((number) => number.toLocaleString("en"));
    place.textContent = (total > rows.length ? `${first}–${last} of ` : "") + count(total, "row");
    [previous.disabled, next.disabled] = [query.offset === 0, query.offset + rows.length >= total];
  }

  const nothing = () =>
    query.search
      ? emptyState("search", "Nothing found", `No row has “${query.search}”.`)
      : emptyState("data", ...WHEN_EMPTY[table.kind]);

  /** @param {DataColumn} column */
  function heading({ name }) {
    const isSorted = query.sort === name;
    const sort = () => ask({ sort: name, descending: isSorted && !query.descending });
    const control = h("button", { type: "button", "data-focus": name, onclick: sort }, name, icon("send"));
    return h("th", { scope: "col", "aria-sort": isSorted && (query.descending ? "descending" : "ascending") || null }, control);
  }

  /** @param {DataRow} row @param {DataColumn} column @param {number} index */
  function cell(row, column, index) {
    const [value = null, label] = [row.cells[index], row.labels[index]];
    const attributes = { class: column.type_name === "uuid" && !label && "id", title: value, dir: "auto" };
    const shown = shownValue(label || value);
    if (!column.is_editable) return h("td", "", h("span", attributes, shown));
    const correct = guarded(() => openCorrection(open, row, column));
    return h("td", "", h("button", { ...attributes, type: "button", "data-focus": row.key + index, onclick: correct }, shown));
  }

  /** @param {DataRow} row */
  function actions(row) {
    const id = row.cells[table.columns.findIndex(({ name }) => name === "id")];
    const download =
      table.kind === "files" &&
      h(
        "a",
        { class: "button quiet small icon-only", href: `/api/${workspace.dataPath}/uploads/${id}`, download: true, title: "Download" },
        icon("download"),
        h("span", "label", "Download"),
      );
    const remove = button("Delete this row", () => askToDelete(open, row), { icon: "trash", look: "quiet small icon-only" });
    return h("td", "row-actions", download, remove);
  }

  /** @param {DataRow[]} rows */
  function grid(rows) {
    const head = h("tr", "", table.columns.map(heading), h("th", "row-actions", h("span", "visually-hidden", "Actions")));
    const line = (/** @type {DataRow} */ row) =>
      h("tr", "", table.columns.map((column, index) => cell(row, column, index)), actions(row));
    return h("table", "data-grid", h("thead", "", head), h("tbody", "", rows.map(line)));
  }

  const tools = h(
    "div",
    "toolbar",
    search,
    button("Refresh", reload, { icon: "reload", look: "quiet icon-only" }),
    h("a", { class: "button", href: `/api/${open.path}/csv`, download: true, title: "Export the whole table" }, icon("download"), "CSV"),
    table.kind === "table" && button("Add a row", () => openNewRow(open), { icon: "plus" }),
  );
  return { element: h("div", "panel", tools, content, h("div", "toolbar paging", place, previous, next)), load };
}

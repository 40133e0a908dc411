// Correcting a cell, adding a row and deleting one. A refusal leaves the form as it was filled in.
import { get, hasStatus, post, send, withQuery } from "../../api.js";
import { banner, button, guarded, messageOf } from "../../ui/controls.js";
import { confirmFirst, openDialog } from "../../ui/dialog.js";
import { fill, h } from "../../ui/dom.js";
import { count } from "../../ui/format.js";
import { toast } from "../../ui/toast.js";
import { field } from "./fields.js";

/** @import { DataColumn, DataRow, SideEffect } from "../../types.js" */
/** @import { OpenTable } from "./table.js" */

const LONGEST_QUOTE = 80;
const LIST = new Intl.ListFormat("en");

/** @param {string | null | undefined} value */
function quoted(value) {
  if (!value) return value === "" ? "empty text" : "no value";
  return `“${value.length > LONGEST_QUOTE ? `${value.slice(0, LONGEST_QUOTE).toWellFormed()}…` : value}”`;
}

/** Enough of a row to know it by. @param {OpenTable} open @param {DataRow} row */
function described({ table }, { cells, labels }) {
  const values = table.columns.map((column, index) => labels[index] || (column.type_name !== "uuid" && cells[index]));
  return values.flatMap((value) => (value ? [quoted(value)] : [])).slice(0, table.kind === "table" ? 3 : 1).join(" · ");
}

/** @param {OpenTable} open @param {string} key @returns {Promise<DataRow | undefined>} */
const wholeRow = async ({ path }, key) => (await get(`${path}/rows`, { key })).rows[0];

/**
 * @param {OpenTable} open @param {string} title @param {import("../../ui/dom.js").Child} content @param {string} verb
 * @param {() => Promise<string>} save gives what to say once it is done
 */
function openForm(open, title, content, verb, save) {
  const refusal = h("div", { class: "stack", role: "alert" });
  async function submit() {
    try {
      const said = await save();
      dialog.close();
      await open.reload();
      toast(said);
    } catch (error) {
      fill(refusal, banner("bad", "alert", ["Not saved. ", messageOf(error)]));
      refusal.scrollIntoView({ block: "nearest" });
    }
  }
  const buttons = h("div", "row end", button("Cancel", () => dialog.close()), button(verb, "submit", { look: "primary" }));
  const dialog = openDialog(title, h("form", { class: "stack", onsubmit: guarded(submit) }, content, refusal, buttons));
  // A stray click beside it must not discard what was typed.
  dialog.setAttribute("closedby", "closerequest");
}

/** @param {OpenTable} open @param {DataRow} listed @param {DataColumn} column */
export async function openCorrection(open, listed, column) {
  const [index, { key }] = [open.table.columns.indexOf(column), listed];
  const row = listed.cut.includes(index) ? await wholeRow(open, key) : listed;
  if (!row) return open.reload();
  let was = row.cells[index] ?? null;
  const input = await field(open.path, column, was === null ? null : { value: was, label: row.labels[index] });

  /** Says what the cell holds now. Only a second press of Save replaces that. @param {unknown} error @returns {Promise<never>} */
  async function explainConflict(error) {
    const now = hasStatus(error, 409) ? await wholeRow(open, key) : undefined;
    if (hasStatus(error, 409)) void open.reload();
    if (!now) throw error;
    was = now.cells[index] ?? null;
    throw new Error(`${messageOf(error)}, to ${quoted(now.labels[index] || was)}. Save again to replace that with yours.`);
  }

  async function save() {
    const value = input.read() ?? null;
    const response = await send("PATCH", `${open.path}/rows`, { key, column: column.name, was, value }).catch(explainConflict);
    /** @type {DataRow} */
    const { cells } = await response.json();
    return cells[index] === value ? "Saved" : `Saved as ${quoted(cells[index])}`;
  }
  openForm(open, `Correct ${column.name}`, [h("p", "muted", described(open, row)), input.element], "Save", save);
  input.focus();
}

/** @param {OpenTable} open */
export async function openNewRow(open) {
  const columns = open.table.columns.filter((column) => column.is_editable);
  const fields = await Promise.all(columns.map((column) => field(open.path, column)));
  async function add() {
    const values = Object.fromEntries(columns.map(({ name }, index) => [name, fields[index]?.read()]));
    await post(`${open.path}/rows`, { values });
    return "Row added";
  }
  openForm(open, `Add a row to ${open.table.name}`, fields.map((it) => it.element), "Add", add);
  fields[Math.max(0, columns.findIndex((column) => !column.has_default))]?.focus();
}

/** @param {SideEffect[]} effects @param {"deleted" | "changed"} what @param {string} verb */
function sideEffects(effects, what, verb) {
  const parts = effects.filter((it) => it[what] > 0).map((it) => `${count(it[what], "row")} of ${it.table}`);
  return parts.length > 0 && `This also ${verb} ${LIST.format(parts)}.`;
}

/** @param {OpenTable} open @param {DataRow} row */
export async function askToDelete(open, row) {
  /** @param {{ dry_run: true } | { others: number }} terms @returns {Promise<SideEffect[]>} */
  async function request(terms) {
    try {
      const query = { key: row.key, revision: row.revision, ...terms };
      return await (await send("DELETE", withQuery(`${open.path}/rows`, query))).json();
    } catch (error) {
      if (hasStatus(error, 409)) await open.reload();
      throw new Error(`Not deleted. ${messageOf(error)}.`, { cause: error });
    }
  }
  const effects = await request({ dry_run: true });
  const said = [sideEffects(effects, "deleted", "deletes"), sideEffects(effects, "changed", "changes")].filter(Boolean);
  const text = [described(open, row), said.join(" ") || "No other row is affected.", "It cannot be undone."];
  const what = { table: "row", accounts: "account", files: "file", outbox: "mail" }[open.table.kind];
  confirmFirst(`Delete this ${what}?`, text.filter(Boolean).join("\n"), "Delete for good", async () => {
    await request({ others: effects.reduce((sum, effect) => sum + effect.deleted, 0) });
    await open.reload();
    // After the dialog has closed, which would take the toast with it.
    setTimeout(toast, 0, "Deleted");
  });
}

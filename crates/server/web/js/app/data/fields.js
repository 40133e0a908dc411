// A column's value, shown and entered. It is text all the way, so that the browser rounds and reformats nothing.
import { get } from "../../api.js";
import { messageOf, segmented, submitOnEnter } from "../../ui/controls.js";
import { afterTyping, fill, h } from "../../ui/dom.js";
import { toast } from "../../ui/toast.js";

/** @import { DataChoice, DataColumn } from "../../types.js" */

const MOST_CHOICES = 50;

/** @type {Record<string, string>} */
const EXAMPLES = {
  date: "2030-12-31",
  time: "18:30",
  timestamp: "2030-12-31 18:30",
  timestamptz: "2030-12-31 18:30+01",
  json: '{"size": 2}',
  jsonb: '{"size": 2}',
};

/** @param {string | null} value */
export const shownValue = (value) => value || h("i", "muted", value === null ? "no value" : "empty text");

/** @param {DataChoice} choice */
const option = ({ value, label }) => h("option", { value }, label || value);

/** @param {DataColumn} column @param {string} value */
function textBox({ name, type_name }, value) {
  const example = type_name.startsWith("_") ? "{1,2,3}" : EXAMPLES[type_name];
  const placeholder = example && `Such as ${example}`;
  const control = h("textarea", { class: "field", rows: 1, dir: "auto", "aria-label": name, placeholder, onkeydown: submitOnEnter });
  control.value = value;
  // A text box turns every line ending into "\n".
  const [untouched, ending] = [control.value, value.includes("\r\n") ? "\r\n" : "\n"];
  return { control, read: () => (control.value === untouched ? value : control.value.replaceAll("\n", ending)) };
}

/** @param {DataColumn} column @param {DataChoice[]} choices @param {DataChoice | null} chosen */
function picker({ name }, choices, chosen) {
  const control = h("select", { class: "field", "aria-label": name });
  /** @param {DataChoice[]} offered */
  function offer(offered) {
    const picked = control.selectedOptions[0];
    const kept = picked?.value ? { value: picked.value, label: picked.text } : chosen;
    const others = offered.filter(({ value }) => value !== kept?.value);
    fill(control, option(kept ?? { value: "", label: "Choose…" }), others.map(option));
    control.selectedIndex = 0;
  }
  offer(choices);
  return { control, offer, read: () => control.value };
}

/** @param {string} path @param {DataColumn} column @param {DataChoice | null} current */
async function input(path, column, current) {
  const options = column.type_name === "bool" ? ["true", "false"] : column.options;
  if (options.length > 0) return { ...picker(column, options.map((value) => ({ value })), current), search: null };
  if (!column.refers_to) return { ...textBox(column, current?.value ?? ""), search: null };

  /** @param {string} search @returns {Promise<DataChoice[]>} */
  const find = (search) => get(`${path}/choices`, { column: column.name, search });
  const choices = await find("");
  const made = picker(column, choices, current);
  const label = `Search ${column.refers_to} for ${column.name}`;
  const search = h("input", { class: "field", type: "search", "aria-label": label, placeholder: `Search ${column.refers_to}` });
  afterTyping(search, (text) =>
    find(text).then((found) => text === search.value && made.offer(found), (error) => toast(messageOf(error), "bad")),
  );
  search.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
  return { ...made, search: choices.length === MOST_CHOICES ? search : null };
}

/**
 * @param {string} path the table's, in the API
 * @param {DataColumn} column
 * @param {DataChoice | null} [current] the cell's value, or nothing in a new row
 */
export async function field(path, column, current) {
  const isNew = current === undefined;
  const { control, search, read } = await input(path, column, current ?? null);
  /** @type {{ value: "value" | "default" | "null", label: string }[]} */
  const modes = [{ value: "value", label: "Value" }];
  if (column.is_nullable) modes.push({ value: "null", label: "No value" });
  if (isNew && column.has_default) modes.push({ value: "default", label: "Default" });
  let mode = (current ? undefined : modes.at(-1)?.value) ?? "value";
  control.required = isNew && modes.length === 1;

  const switcher = segmented(`What ${column.name} gets`, modes, mode, (chosen) => (mode = chosen));
  control.addEventListener("input", () => switcher.querySelector("input")?.click());
  const title = h("p", "grow", h("b", "", column.name), " ", h("span", "small-print", column.refers_to ?? typeName(column)));
  return {
    element: h("div", "stack tight data-field", h("div", "row", title, modes.length > 1 && switcher), search, control),
    focus: () => control.focus(),
    /** `undefined` stands for the default. */
    read: () => (mode === "value" ? read() : mode === "null" ? null : undefined),
  };
}

/** @type {[RegExp, string][]} */
const TYPE_NAMES = [
  [/^_/, "list"],
  [/^int[248]$/, "whole number"],
  [/^(numeric|float[48])$/, "number"],
  [/^(varchar|citext|bpchar)$/, "text"],
  [/^timestamptz$/, "date and time, in UTC unless you add a zone"],
  [/^timestamp$/, "date and time"],
  [/^jsonb?$/, "JSON"],
  [/^bool$/, ""],
  [/^uuid$/, "id"],
];

/** @param {DataColumn} column */
const typeName = ({ type_name, options }) =>
  options.length > 0 ? "" : (TYPE_NAMES.find(([pattern]) => pattern.test(type_name))?.[1] ?? type_name);

// The notes that earlier faults taught, each with the evidence for it.
import { get, post, send } from "../api.js";
import { bars } from "../ui/charts.js";
import { button, emptyState, figure, guarded } from "../ui/controls.js";
import { openDialog } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { count, percent, words } from "../ui/format.js";
import { layout } from "./layout.js";

/** @import { Arm, Note } from "../types.js" */

const TONES = { PINNED: "info", ACTIVE: "good", CANDIDATE: "warn", DEPRECATED: "bad", RETIRED: "plain" };
const PAGE = 40;

export async function notesPage() {
  /** @type {Note[]} */
  let notes = await get("notes");
  const [tiles, list] = [h("div", "tiles"), h("div", "stack")];

  function drawTiles() {
    const having = (/** @type {Note["status"][]} */ ...statuses) =>
      notes.filter((note) => statuses.includes(note.status)).length;
    fill(
      tiles,
      figure("Active", having("ACTIVE"), "shown to prevent their fault"),
      figure("On trial", having("CANDIDATE"), "too few runs to tell"),
      figure("Pinned", having("PINNED"), "sent first where their topic comes up; a run names any that do not fit"),
      figure("Dropped", having("DEPRECATED", "RETIRED"), "no help, or retired"),
    );
  }

  /** @param {Note} note @returns {HTMLElement} */
  function row(note) {
    /** @param {string} label @param {string} hold */
    const ruling = (label, hold) =>
      button(
        label,
        async () => {
          /** @type {Note} */
          const changed = await (await send("PATCH", `notes/${note.id}`, { hold })).json();
          notes = notes.map((other) => (other.id === note.id ? changed : other));
          const next = row(changed);
          element.replaceWith(next);
          next.querySelector("button")?.focus();
          drawTiles();
        },
        { look: "small" },
      );
    const held = note.status === "PINNED" || note.status === "RETIRED";
    const actions = held
      ? [ruling("Let the evidence decide", "none")]
      : [ruling("Pin", "pinned"), ruling("Retire", "retired")];
    const author = note.starter ? "A starter note, from faults seen in real generations" : "Written by a person";
    const source = note.fault ? `${note.fault} · seen in ${count(note.seen, "run")}` : author;
    const badge = h("span", `badge ${TONES[note.status]}`, words(note.status));
    const said = h(
      "div",
      "stack tight",
      h("p", "", note.text),
      h("p", "mono muted", source),
      h("div", "row", badge, actions),
    );
    const element = h(
      "article",
      "card tiles halves",
      said,
      h("div", "stack", note.trials.length > 0 ? note.trials.map(trial) : h("p", "muted", "No run has tested it yet.")),
    );
    return element;
  }

  function draw(shown = PAGE) {
    drawTiles();
    const none = emptyState(
      "note",
      "No notes yet",
      "When a fault is fixed, the lesson is written down here, and tried on later runs.",
    );
    const more =
      notes.length > shown &&
      h(
        "div",
        "row end",
        button("Show more", () => draw(shown + PAGE)),
      );
    fill(list, notes.length > 0 ? notes.slice(0, shown).map(row) : h("div", "card flush", none), more);
  }
  draw();

  const write = () => writeNote((note) => (notes.unshift(note), draw()));
  const lede =
    "A note is withheld from some runs at random. It counts as a help only if its fault turns up less often in the runs that had it.";
  const head = h(
    "div",
    "stack tight",
    h("div", "row", h("h1", "grow", "Notes"), button("Write a note", write, { icon: "pencil" })),
    h("p", "lede", lede),
  );
  return layout("Notes", "stack loose", head, tiles, list);
}

/** @param {Note["trials"][number]} evidence */
function trial({ model, confidence, helps, fails, applied, withheld, objection }) {
  /** @param {string} label @param {Arm} arm @param {string} tone */
  const rate = (label, arm, tone) => ({
    label: `${label} (${count(arm.runs, "run")})`,
    value: arm.faults / (arm.runs || 1),
    tone,
  });
  const record = [`confidence ${confidence.toFixed(2)}`, count(helps, "help"), count(fails, "fail"), objection].filter(
    Boolean,
  );
  return h(
    "div",
    "stack tight",
    h("p", "small-print", "How often the fault appears with ", h("b", "", model)),
    bars([rate("With it", applied, "good"), rate("Without", withheld, "plain")], percent, 1),
    h("p", "small-print", record.join(" · ")),
  );
}

/** @param {(note: Note) => void} onWritten */
function writeNote(onWritten) {
  const trigger = h("input", { class: "field", required: true, placeholder: "the app shows prices" });
  const lesson = h("textarea", {
    class: "field",
    required: true,
    rows: 3,
    placeholder: "Format them with Intl.NumberFormat.",
  });
  const save = async () => {
    onWritten(await post("notes", { trigger: trigger.value, lesson: lesson.value }));
    dialog.close();
  };
  const fields = [
    h("label", "stack tight", h("b", "", "When"), trigger),
    h("label", "stack tight", h("b", "", "Lesson"), lesson),
  ];
  const form = h(
    "form",
    { class: "stack", onsubmit: guarded(save) },
    fields,
    h("div", "row end", button("Add note", "submit", { look: "primary" })),
  );
  const dialog = openDialog("Write a note", form);
  trigger.focus();
}

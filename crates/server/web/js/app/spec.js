// The spec, which the person can change: the app is then brought into line with it.
import { button, emptyState, guarded } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { keepDraft } from "../ui/drafts.js";

/** @import { Panel, Workspace } from "./workspace.js" */

/** @param {string} title */
const outline = (title) => `# Spec: ${title}\n\n## Goal\n\n\n## Functional Requirements\n- FR-001: \n`;

/** @param {Workspace} workspace @returns {Panel} */
export function specPanel(workspace) {
  let saved = "";
  const text = h("textarea", { class: "spec-editor", "aria-label": "The spec", spellcheck: "false", oninput: update });
  const forgetDraft = keepDraft(text, `spec:${workspace.app.id}`);
  const apply = button("Apply the spec", "submit", { look: "small primary" });
  const discard = button("Discard changes", () => ((text.value = saved), update()), { look: "small quiet" });
  const hint = h("p", "small-print grow", "The checks of a requirement that you change retire. The rest are replayed.");
  const submit = guarded(() => workspace.edit({ spec: text.value }));
  const editor = h("form", { class: "panel", onsubmit: submit }, h("div", "toolbar wraps", hint, discard, apply), text);

  const write = button("Write one myself", () => ((text.value = outline(workspace.app.title)), update(), text.focus()));
  const verify = button("Have one written, and verify", () => workspace.verify(), { look: "primary" });
  const none = emptyState(
    "file",
    "No spec yet",
    "A spec says what the app must do. Each of its requirements is then checked in a real browser.",
    write,
    verify,
  );

  function update() {
    const { version, busy, pinned, app } = workspace;
    const current = (version?.spec ?? (busy ? workspace.plannedSpec : "")).replaceAll("\r\n", "\n");
    // What the person is typing stays when the app changes under them.
    if (text.value === saved) text.value = current;
    saved = current;
    const [locked, unchanged] = [busy || pinned !== null || app.version === null, text.value === saved];
    if (unchanged) forgetDraft();
    text.readOnly = write.disabled = verify.disabled = locked;
    [apply.disabled, discard.hidden] = [locked || unchanged, unchanged];
    editor.hidden = !saved && unchanged && document.activeElement !== text;
    none.hidden = !editor.hidden;
  }
  return { element: h("div", "panel", editor, none), update };
}

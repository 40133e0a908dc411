// The person's own changes to the source. They stay here until a version that has them is the one looked at.
import { button, guarded } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { count } from "../ui/format.js";

/** @param {import("./workspace.js").Workspace} workspace @param {() => void} redraw */
export function codeEditor(workspace, redraw) {
  /** Each changed file's text, and the text that it was changed from. @type {Map<string, { from: string, text: string }>} */
  const drafts = new Map();
  /** @type {Record<string, unknown>} */
  let current = {};
  /** Whether the editor is shown, and whether the drafts are as they were last sent. */
  let [isOpen, isSent] = [false, false];
  const setOpen = (/** @type {boolean} */ open) => ((isOpen = open), drafts.clear(), redraw());
  const startButton = button("Edit", () => setOpen(true), { look: "small" });
  const discard = button("Discard changes", () => setOpen(false), { look: "small quiet" });
  const save = button("Save and check", "submit", { look: "small primary" });
  const status = h("span", { class: "small-print grow", role: "status" });
  addEventListener("beforeunload", (event) => drafts.size > 0 && event.preventDefault(), { signal: workspace.leaving });

  const submit = guarded(async () => {
    const overtaken = [...drafts].filter(([path, { from }]) => current[path] !== from).map(([path]) => path);
    if (overtaken.length > 0)
      throw new Error(`${overtaken.join(", ")} has changed since you began. Copy your text, discard, and edit again.`);
    await workspace.edit({ files: Object.fromEntries([...drafts].map(([path, { text }]) => [path, text])) });
    isSent = true;
  });

  function update() {
    const isLocked = workspace.busy || workspace.pinned !== null || workspace.app.version === null;
    [startButton.disabled, save.disabled] = [isLocked, isLocked || drafts.size === 0];
    status.textContent =
      drafts.size > 0 ? `${count(drafts.size, "file")} changed` : "Saving makes a version, and replays the checks.";
  }

  /** @param {string} path @param {string} content @param {number} [line] where the cursor goes */
  function view(path, content, line) {
    const text = h("textarea", { class: "spec-editor code-editor", "aria-label": path, spellcheck: "false", wrap: "off" });
    text.value = drafts.get(path)?.text ?? content;
    text.addEventListener("input", () => {
      // A textarea turns every line end into a line feed.
      const typed = content.includes("\r\n") ? text.value.replaceAll("\n", "\r\n") : text.value;
      if (typed === content) drafts.delete(path);
      else drafts.set(path, { from: drafts.get(path)?.from ?? content, text: typed });
      isSent = false;
      update();
    });
    text.addEventListener("keydown", (event) => {
      if (event.key !== "s" || !(event.metaKey || event.ctrlKey)) return;
      event.preventDefault();
      save.click();
    });
    const start = text.value.split("\n", (line ?? 1) - 1).reduce((length, { length: more }) => length + more + 1, 0);
    text.setSelectionRange(start, start);
    queueMicrotask(() => text.focus());
    update();
    const toolbar = h("div", "toolbar wraps", h("b", "mono truncate", path), status, discard, save);
    return h("form", { class: "panel", onsubmit: submit }, toolbar, text);
  }

  /** @param {Record<string, unknown>} files those of the version that is now looked at */
  function forgetSaved(files) {
    current = files;
    const saved = [...drafts].filter(([path, { text }]) => files[path] === text);
    for (const [path] of saved) drafts.delete(path);
    // A rule may have repaired what was saved.
    const last = workspace.page.runs[0];
    const isOwn = last?.job.task.kind === "edit" && last.job.task.written && workspace.version?.run === last.id;
    if (isOwn && workspace.pinned === null && isSent) drafts.clear();
    if (drafts.size === 0 && (saved.length > 0 || isSent)) [isOpen, isSent] = [false, false];
  }

  return { isOpen: () => isOpen, startButton, view, update, forgetSaved };
}

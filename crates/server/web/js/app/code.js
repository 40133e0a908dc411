// A version's source, one file at a time. The person can edit that of the current version.
import { get } from "../api.js";
import { banner, button, copyButton, emptyState, messageOf, scroller } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { codeEditor } from "./code-editor.js";
import { codeLine } from "../ui/highlight.js";
import { whenChanged } from "./workspace.js";

/** @import { Panel, Workspace } from "./workspace.js" */

const MOST_LINES = 5000;

/** @param {Workspace} workspace @returns {Panel} */
export function codePanel(workspace) {
  const element = h("div", "panel");
  /** @type {Record<string, string | number[]>} */
  let files = {};
  let [loaded, openFile] = [0, ""];
  const editor = codeEditor(workspace, () => show(openFile));

  /** @param {string} path @param {number} [line] */
  function show(path, line) {
    const paths = Object.keys(files);
    if (paths.length === 0)
      return fill(
        element,
        emptyState("code", "No source yet", "The app's files appear here once a model has written them."),
      );
    openFile = paths.includes(path)
      ? path
      : (paths.find((other) => /(^|\/)App\.[jt]sx$/.test(other)) ?? paths[0] ?? "");
    const content = files[openFile] ?? "";
    const list = paths.map((other) => {
      const open = () => (show(other), element.querySelector(/** @type {"button"} */ ("[aria-current=true]"))?.focus());
      return Object.assign(button(other, open, { icon: "file", look: "quiet" }), {
        ariaCurrent: String(other === openFile),
        title: other,
      });
    });
    fill(
      element,
      h(
        "div",
        "source",
        h("nav", { class: "file-list", "aria-label": "Files" }, list),
        editor.isOpen() && typeof content === "string"
          ? editor.view(openFile, content, line)
          : fileView(openFile, content, editor.startButton, line),
      ),
    );
    element.querySelector(".line.warn")?.scrollIntoView({ block: "center" });
  }

  async function draw() {
    const { version, place } = workspace;
    if (version && version.number !== loaded) {
      const fetched = await get(`${workspace.path}/versions/${version.number}/files`);
      if (version.number !== workspace.version?.number) return;
      [files, loaded] = [fetched, version.number];
      editor.forgetSaved(files);
    }
    workspace.place = null;
    show(place?.file ?? openFile, place?.line);
  }

  const redraw = () => void draw().catch((error) => fill(element, banner("bad", "alert", messageOf(error))));
  const forVersion = whenChanged(
    () => workspace.version?.number,
    () => workspace.place || redraw(),
  );
  return { element, update: () => (editor.update(), forVersion(), workspace.place && redraw()) };
}

/** @param {string} path @param {string | number[]} content @param {HTMLElement} edit @param {number} [marked] */
function fileView(path, content, edit, marked) {
  if (typeof content !== "string")
    return emptyState("image", "Not a text file", `${path} holds ${count(content.length, "byte")}.`);
  const lines = content.replace(/\r?\n$/, "").split(/\r?\n/);
  const size = count(lines.length, "line") + (lines.length > MOST_LINES ? `, the first ${MOST_LINES} shown` : "");
  const drawn = lines
    .slice(0, MOST_LINES)
    .map((text, index) => codeLine(text, index + 1, index + 1 === marked ? "warn" : ""));
  const toolbar = h(
    "div",
    "toolbar",
    h("b", "mono truncate", path),
    h("span", "small-print grow", size),
    copyButton("Copy", () => content, "quiet small"),
    edit,
  );
  return h("div", "panel", toolbar, scroller(path, "code", drawn));
}

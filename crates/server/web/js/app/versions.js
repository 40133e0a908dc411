// Every version, with its differences from another, and the ways to restore or fork it.
import { get, post } from "../api.js";
import { navigate } from "../router.js";
import { button, emptyState, guarded, scroller } from "../ui/controls.js";
import { openDialog } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { ago } from "../ui/format.js";
import { codeLine } from "../ui/highlight.js";
import { statusBadge, thumbnail } from "../ui/status.js";
import { notBuiltButton } from "./request-map.js";
import { whenChanged } from "./workspace.js";

/** @import { VersionHead } from "../types.js" */
/** @import { Panel, Workspace } from "./workspace.js" */

/** @param {Workspace} workspace @returns {Panel} */
export function versionsPanel(workspace) {
  const element = h("div", "panel");
  const update = whenChanged(
    () => [workspace.page.versions, workspace.app.version, workspace.busy],
    () => {
      const rows = workspace.page.versions.toReversed().map((version) => row(workspace, version));
      const head = h(
        "div",
        "stack tight",
        h("h2", "", "Versions"),
        h("p", "muted", "Every attempt is kept. One that breaks what worked never replaces the good one by itself."),
      );
      const none = emptyState(
        "history",
        "No versions yet",
        "Every attempt is kept here, so that you can always go back.",
      );
      fill(
        element,
        rows.length > 0
          ? scroller("Versions", "", h("div", "sheet stack", head, h("ul", "card flush list", rows)))
          : none,
      );
    },
  );
  return { element, update };
}

/** @param {Workspace} workspace @param {VersionHead} version */
function row(workspace, version) {
  const { number, label, created_at } = version;
  const isShown = number === workspace.app.version;
  const title = h(
    "p",
    "row",
    h("b", "", `Version ${number}`),
    statusBadge(version),
    notBuiltButton(version.not_built),
    isShown && h("span", "badge plain", "Current"),
  );
  const restore = () => workspace.restore(number);
  const quiet = { look: "small quiet" };
  const actions = [
    !isShown && button("View", () => workspace.lookAt(number, "preview"), quiet),
    workspace.page.versions.length > 1 && button("Changes", () => openDiff(workspace, number), quiet),
    button("Fork", () => openFork(workspace, number), quiet),
    !isShown && Object.assign(button("Restore", restore, { look: "small" }), { disabled: workspace.busy }),
  ];
  return h(
    "li",
    "list-row version",
    thumbnail(version.thumbnail),
    h("div", "grow stack tight", title, h("p", "small-print", `${label} · ${ago(created_at)}`)),
    h("div", "row", actions),
  );
}

/** @param {Workspace} workspace @param {number} number */
async function openDiff(workspace, number) {
  const others = workspace.page.versions.filter((version) => version.number !== number);
  const { parent } = await get(`${workspace.path}/versions/${number}`);
  const first = parent ?? (others.findLast((version) => version.number < number) ?? others[0])?.number;
  const base = h(
    "select",
    "field",
    others.map((version) =>
      h("option", { value: version.number, selected: version.number === first }, `Version ${version.number}`),
    ),
  );
  const body = h("div", "stack");
  async function load() {
    /** @type {{ path: string, diff: string }[]} */
    const files = await get(`${workspace.path}/versions/${number}/diff`, { from: base.value });
    fill(body, files.length > 0 ? files.map(fileDiff) : h("p", "muted", "The two have the same source."));
  }
  base.addEventListener("change", guarded(load));
  await load();
  openDialog(`Changes in version ${number}`, [h("label", "row", "Compared with", base), body], "wide");
}

/** @param {{ path: string, diff: string }} file */
function fileDiff({ path, diff }) {
  let next = 0;
  const lines = diff
    .split("\n")
    .filter((line) => /^[-+ @]/.test(line))
    .map((line) => {
      if (line.startsWith("@")) {
        next = Number(/\+(\d+)/.exec(line)?.[1]);
        return h("div", "line gap", `From line ${next}`);
      }
      const text = `${line.charAt(0)} ${line.slice(1)}`;
      return line.startsWith("-")
        ? codeLine(text, "", "bad")
        : codeLine(text, next++, line.startsWith("+") ? "good" : "");
    });
  const tally = (/** @type {string} */ tone) => lines.filter((line) => line.classList.contains(tone)).length;
  const head = h(
    "div",
    "toolbar",
    h("b", "mono grow truncate", path),
    h("span", "badge good", `+${tally("good")}`),
    h("span", "badge bad", `−${tally("bad")}`),
  );
  return h(
    "div",
    "card flush",
    head,
    h("div", "code", lines.length > 0 ? lines : h("div", "line prose", "This file is not text.")),
  );
}

/** @param {Workspace} workspace @param {number} number */
function openFork(workspace, number) {
  const name = h("input", { class: "field", required: true, value: `${workspace.app.path}-fork` });
  const fork = async () =>
    navigate(`/apps/${(await post(`${workspace.path}/versions/${number}/fork`, { name: name.value })).id}`);
  const form = h(
    "form",
    { class: "stack", onsubmit: guarded(fork) },
    h("p", "muted", "The new app starts from this version, with its spec and checks, and with no data."),
    h("label", "stack tight", h("b", "", "Path of the new app"), name),
    h("div", "row end", button("Make the fork", "submit", { icon: "fork", look: "primary" })),
  );
  openDialog(`Fork version ${number}`, form);
  name.select();
}

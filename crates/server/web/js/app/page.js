// An app's page: its bar, its activity, and a tab for each view of it.
import { get } from "../api.js";
import { brand, setTitle, themeButton } from "../pages/layout.js";
import { recall } from "../router.js";
import { button } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { appBadge } from "../ui/status.js";
import { activity } from "./activity.js";
import { codePanel } from "./code.js";
import { dataPanel } from "./data/panel.js";
import { livePanel } from "./live.js";
import { notices } from "./notices.js";
import { previewPanel } from "./preview.js";
import { proofPanel } from "./proof.js";
import { openPublish } from "./publish.js";
import { openQuestion, questionDialog } from "./question.js";
import { notBuiltButton } from "./request-map.js";
import { settingsPanel } from "./settings.js";
import { specPanel } from "./spec.js";
import { openExport, openShare } from "./take-away.js";
import { versionsPanel } from "./versions.js";
import { NARROW, Workspace, isNarrow, whenChanged } from "./workspace.js";

/** @import { Panel, Tab } from "./workspace.js" */

/** @type {{ name: Tab, label: string, icon: import("../ui/icons.js").IconName, make?: (workspace: Workspace) => Panel }[]} */
const TABS = [
  { name: "activity", label: "Activity", icon: "pulse" },
  { name: "preview", label: "Preview", icon: "eye", make: previewPanel },
  { name: "data", label: "Data", icon: "data", make: dataPanel },
  { name: "proof", label: "Proof", icon: "shield", make: proofPanel },
  { name: "code", label: "Code", icon: "code", make: codePanel },
  { name: "spec", label: "Spec", icon: "file", make: specPanel },
  { name: "versions", label: "Versions", icon: "history", make: versionsPanel },
  { name: "live", label: "Live", icon: "globe", make: livePanel },
  { name: "settings", label: "Settings", icon: "settings", make: settingsPanel },
];

/** @param {Workspace} workspace */
const hasData = (workspace) => workspace.hasBackend && workspace.app.version !== null;

/** @param {Workspace} workspace */
const wasPublished = ({ publication }) => Boolean(publication?.releases.length || publication?.netlify_url);

/** @param {Workspace} workspace @param {Tab} name */
const hasContent = (workspace, name) => (name === "data" ? hasData(workspace) : name !== "live" || wasPublished(workspace));

/** @param {Workspace} workspace */
const usableTabs = (workspace) => TABS.filter((tab) => hasContent(workspace, tab.name) && (tab.make || isNarrow()));

/** @param {string} id @param {AbortSignal} leaving */
export async function appPage(id, leaving) {
  const workspace = new Workspace(await get(`apps/${encodeURIComponent(id)}`), leaving);
  await workspace.refresh(workspace.page);
  const [latest] = workspace.page.runs;
  const needsAttention = workspace.app.version === null || latest?.state === "awaiting_review" || openQuestion(latest);
  const wanted = usableTabs(workspace).find((tab) => tab.name === recall("tab"))?.name;
  workspace.tab = wanted ?? (isNarrow() && needsAttention ? "activity" : "preview");

  const [bar, tabs, side, banners] = [appBar(workspace), tabList(workspace), activity(workspace), notices(workspace)];
  const question = questionDialog(workspace);
  const panels = TABS.flatMap(({ name, make }) => (make ? [{ name, ...make(workspace) }] : []));
  const stage = h(
    "div",
    { id: "stage", class: "stage card flush", role: "tabpanel" },
    banners.element,
    panels.map((panel) => panel.element),
  );
  const main = h("main", { class: "workspace", tabindex: -1 }, side.element, tabs.element, stage);

  function update() {
    if (!hasContent(workspace, workspace.tab)) return workspace.show("preview");
    main.dataset.tab = workspace.tab;
    stage.setAttribute("aria-labelledby", `tab-${workspace.tab}`);
    for (const panel of panels) {
      panel.element.hidden = panel.name !== workspace.tab;
      // The preview follows the app even when hidden, since it is what saves and restores the app's data.
      if (!panel.element.hidden || panel.name === "preview") panel.update();
    }
    for (const part of [bar, tabs, side, banners, question]) part.update();
  }
  workspace.addEventListener("change", update);
  update();

  const listening = { signal: leaving };
  NARROW.addEventListener("change", () => workspace.tab === "activity" && workspace.show("preview"), listening);
  // The app may have been changed from a terminal or another tab meanwhile. If the server is away, the page stays as it is.
  addEventListener("focus", () => workspace.refresh().catch(() => {}), listening);
  addEventListener(
    "keydown",
    (event) => event.key === "Escape" && workspace.frame.picking && workspace.frame.pick(false),
    listening,
  );
  return [bar.element, main];
}

/** @param {Workspace} workspace @returns {Panel} */
function appBar(workspace) {
  const name = h("div", "app-name");
  const share = button("Share", () => openShare(workspace), { icon: "share" });
  const download = button("Export", () => openExport(workspace), { icon: "download" });
  const publish = button("Publish", () => openPublish(workspace), { icon: "globe", look: "primary" });
  const divider = h("span", { class: "divider", "aria-hidden": true }, "/");
  const element = h("header", "bar app-bar", brand(), divider, name, themeButton(), share, download, publish);
  const update = whenChanged(
    () => [workspace.app, workspace.version?.number],
    () => {
      const { app, version } = workspace;
      setTitle(app.title);
      const badges = h("span", "badges", appBadge(app), notBuiltButton(app.not_built));
      fill(name, h("h1", "truncate", app.title), badges, h("span", "mono muted truncate", `/${app.path}`));
      [share.disabled, download.disabled, publish.disabled] = [app.version === null, !version?.site, !version?.site];
    },
  );
  return { element, update };
}

/** @param {Workspace} workspace @returns {Panel} */
function tabList(workspace) {
  const [tally, errors] = [h("span"), h("span", "badge bad")];
  const buttons = new Map(
    TABS.map(({ name, label, icon: picture }) => {
      const attributes = {
        id: `tab-${name}`,
        class: "button quiet",
        role: "tab",
        type: "button",
        onclick: () => workspace.show(name),
      };
      return [name, h("button", attributes, icon(picture), label, name === "proof" && tally, name === "live" && errors)];
    }),
  );

  /** @param {KeyboardEvent} event */
  function move(event) {
    const names = usableTabs(workspace).map((tab) => tab.name);
    const here = names.indexOf(workspace.tab);
    const index = { ArrowRight: (here + 1) % names.length, ArrowLeft: here - 1, Home: 0, End: -1 }[event.key];
    const next = index !== undefined && names.at(index);
    if (!next) return;
    event.preventDefault();
    workspace.show(next);
    buttons.get(next)?.focus();
  }

  function update() {
    for (const [name, tab] of buttons) {
      tab.ariaSelected = String(name === workspace.tab);
      tab.tabIndex = name === workspace.tab ? 0 : -1;
      tab.hidden = !hasContent(workspace, name);
    }
    const errorCount = workspace.publication?.errors.length ?? 0;
    Object.assign(errors, { hidden: errorCount === 0, textContent: errorCount, title: "Errors that visitors hit" });
    const results = workspace.version?.report?.requirement_results ?? [];
    const held = results.filter((result) => result.status === "PASS").length;
    Object.assign(tally, {
      hidden: results.length === 0,
      className: `badge ${held === results.length ? "good" : "warn"}`,
      textContent: `${held}/${results.length}`,
    });
  }
  return {
    element: h("div", { class: "tabs", role: "tablist", "aria-label": "Views of the app", onkeydown: move }, [
      ...buttons.values(),
    ]),
    update,
  };
}

// The Live tab: what is published, the errors that its visitors hit, its mail and its backups.
import { post, send } from "../api.js";
import { banner, button, scroller, section } from "../ui/controls.js";
import { confirmFirst } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { ago, count } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { mark } from "../ui/status.js";
import { toast } from "../ui/toast.js";
import { addressRow, openPublish, showPublished } from "./publish.js";
import { whenChanged } from "./workspace.js";

/** @import { Publication } from "../types.js" */
/** @import { Panel, Workspace } from "./workspace.js" */

const REFRESH_MS = 15_000;
/** @type {Record<string, string>} */
const OCCASIONS = { daily: "Daily", manual: "Taken by you", publish: "Before publishing", restore: "Before a restore" };

/** @param {Workspace} workspace @returns {Panel} */
export function livePanel(workspace) {
  const sheet = h("div", "sheet stack loose");
  const timer = setInterval(() => workspace.tab === "live" && !document.hidden && workspace.refresh().catch(() => {}), REFRESH_MS);
  workspace.leaving.addEventListener("abort", () => clearInterval(timer));
  const draw = () => {
    const it = workspace.publication;
    const isHere = it && it.releases.length > 0;
    fill(sheet, it?.netlify_url && netlify(workspace, it.netlify_url), isHere && [address(workspace, it), errors(workspace, it), it.has_data && backups(workspace, it)]);
  };
  const key = () => [workspace.publication, workspace.busy, workspace.app.version];
  return { element: h("div", "panel", scroller("Live", "", sheet)), update: whenChanged(key, draw) };
}

/** @param {Workspace} workspace @param {string} target @param {string | undefined} backLabel */
function actions(workspace, target, backLabel) {
  /** @param {string} action */
  const ask = async (action) => {
    const published = await post(`${workspace.path}/publication/${action}?to=${target}`);
    await workspace.refresh();
    return published;
  };
  const unpublish = () =>
    confirmFirst("Unpublish?", "Visitors can no longer open it. Its data is kept for when you publish again.", "Unpublish now", () => ask("unpublish"));
  return [backLabel && button(backLabel, () => ask("rollback").then(showPublished), { icon: "history" }), button("Unpublish", unpublish, { icon: "stop" })];
}

/** @param {Workspace} workspace @param {string} url */
const netlify = (workspace, url) =>
  section("On Netlify", "Its data, backups and logs are in your accounts there.", addressRow(url), h("div", "row", actions(workspace, "netlify", "Go back one version")));

/** @param {Workspace} workspace @param {Publication} publication */
function address(workspace, { is_open, releases, url, has_data, sends_mail, waiting_mail, mail_failure }) {
  const [live, earlier] = releases.toReversed();
  const publish = button(`Publish version ${workspace.app.version}`, () => workspace.lookAt(null).then(() => openPublish(workspace)), { icon: "globe" });
  if (!is_open || !live) return section("Not published", "Visitors cannot open it. Its data is kept.", h("div", "row", publish));
  const waiting = `${count(waiting_mail, "mail")} not sent yet`;
  return section(
    `Version ${live.version} is live`,
    `Published ${ago(live.at)}${live.status === "verified" ? "" : ", though it is not verified"}. Edits do not change it.`,
    addressRow(url),
    has_data && !sends_mail && banner("warn", "mail", `This server has no SMTP server, so it sends no mail.${waiting_mail > 0 ? ` ${waiting}: see the outbox under Data.` : ""}`),
    mail_failure && banner("bad", "mail", `${waiting}. The mail server said: ${mail_failure}`),
    h("div", "row", workspace.app.version !== live.version && publish, actions(workspace, "server", earlier && `Go back to version ${earlier.version}`)),
  );
}

/** @param {Workspace} workspace @param {Publication} publication */
function errors(workspace, publication) {
  /** @param {Publication["errors"][number]} hit */
  function row({ error, version, count: times, last_at }) {
    const said = h("div", "grow", h("p", "mono lines", error.split("\n")[0]), h("p", "small-print", `Version ${version} · ${count(times, "time")} · ${ago(last_at)}`));
    const fix = button("Send to the fixer", () => workspace.edit({ error }), { icon: "wrench", look: "small" });
    return h("li", "list-row", mark("bad", "alert"), said, Object.assign(fix, { disabled: workspace.busy }));
  }
  const clear = () => send("DELETE", `${workspace.path}/publication/errors`).then(() => workspace.refresh());
  const hasAny = publication.errors.length > 0;
  return section(
    "Errors that visitors hit",
    "Words that are not from the app's code are masked, so none of their data is here.",
    h("ul", "card flush list", hasAny ? publication.errors.map(row) : h("li", "list-row muted", "None so far.")),
    hasAny && h("div", "row", button("Clear the list", clear, { look: "small quiet" })),
  );
}

/** @param {Workspace} workspace @param {Publication} publication */
function backups(workspace, publication) {
  const path = `${workspace.path}/backups`;
  /** @param {Publication["backups"][number]} backup */
  function row({ name, at, occasion, bytes, is_tested }) {
    const time = new Date(at).toLocaleString();
    const restore = async () => {
      await post(`${path}/${name}/restore`);
      await workspace.refresh();
      // After the dialog has closed, which would take the toast with it.
      setTimeout(toast, 0, "Restored. What it replaced is the newest backup.");
    };
    const ask = () => confirmFirst("Restore this backup?", `The app's data goes back to ${time}. What it holds now is backed up first.`, "Restore now", restore);
    const detail = [OCCASIONS[occasion], `${Math.ceil(bytes / 1000).toLocaleString("en")} kB`, is_tested ? "Restore tested" : "Restore not tested"];
    return h(
      "li",
      "list-row",
      mark(is_tested ? "good" : "warn", "data"),
      h("div", "grow", h("p", "", time), h("p", "small-print", detail.join(" · "))),
      h("a", { class: "button small quiet icon-only", href: `/api/${path}/${name}`, download: true, title: "Download" }, icon("download")),
      button("Restore", ask, { look: "small" }),
    );
  }
  const backUp = async () => {
    const { name } = await post(path);
    await workspace.refresh();
    return name;
  };
  const download = async () => h("a", { href: `/api/${path}/${await backUp()}`, download: true }).click();
  return section(
    "Backups",
    "One is taken every day, and before each publish and restore. Each has every table as CSV, and every upload.",
    publication.backups.length > 0 && h("ul", "card flush list", publication.backups.map(row)),
    h("div", "row", button("Back up now", backUp, { icon: "data" }), button("Download all data", download, { icon: "download" })),
  );
}

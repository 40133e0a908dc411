// Giving an app to others: by a link, or as files.
import { get, send } from "../api.js";
import { banner, button, copyButton, guarded } from "../ui/controls.js";
import { openDialog } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { toast } from "../ui/toast.js";

/** @import { Address, DataOverview, Setup, Version } from "../types.js" */
/** @import { Workspace } from "./workspace.js" */

/** @param {Workspace} workspace */
export async function openShare(workspace) {
  // Another device may have shared the app since this page was loaded.
  /** @type {[Setup, Address, void]} */
  const [setup, { origin }] = await Promise.all([get("setup"), get(`${workspace.path}/address`), workspace.refresh()]);
  // The link leads to the current version, whichever one is being looked at.
  /** @type {Version | null} */
  const shown = workspace.pinned ? await get(`${workspace.path}/versions/${workspace.app.version}`) : workspace.version;
  /** @type {DataOverview | null} */
  const data = shown?.has_backend ? await get(`${workspace.path}/data`) : null;
  const shared = h("input", { type: "checkbox", checked: workspace.app.shared });
  const change = async () => {
    try {
      await send("PATCH", workspace.path, { shared: shared.checked });
      await workspace.refresh();
    } finally {
      shared.checked = workspace.app.shared;
    }
  };
  shared.addEventListener("change", guarded(change));
  const link = h("input", { class: "field mono grow", readonly: true, "aria-label": "The app's link", value: origin });
  openDialog("Share", [
    setup.needs_token
      ? h("label", "row", shared, h("b", "", "Anyone with the link can open this app"))
      : h("b", "", "This server has no access token, so the link opens for anyone who can reach it."),
    h(
      "div",
      "row",
      link,
      copyButton("Copy link", () => origin),
    ),
    banner(
      "info",
      "data",
      data
        ? "Visitors use the same accounts and records as your preview, as far as the app's access rules let them. Only you have the Data tab."
        : "Each visitor gets their own copy. What they type stays in their browser: they do not see your data, and you do not see theirs.",
    ),
    data?.next_account_is_admin &&
      banner("warn", "people", "Sign up in the preview before you share it: the first account becomes the admin."),
    !setup.exposed &&
      h(
        "p",
        "small-print",
        "This server listens only on this machine, so the link works only here. Publish the app to give it an address of its own.",
      ),
  ]);
}

/** @type {{ format: string, icon: import("../ui/icons.js").IconName, title: string, text: string }[]} */
const FORMATS = [
  { format: "site", icon: "folder", title: "Static site", text: "A folder for any web host. It works offline." },
  { format: "html", icon: "file", title: "Single HTML file", text: "One file to send, or to open from a disk." },
  { format: "vite", icon: "code", title: "Vite project", text: "The source and its checks. No git-ignored files." },
];

/** @param {Workspace} workspace */
export function openExport(workspace) {
  const number = workspace.version?.number;
  /** @param {string} format */
  async function download(format) {
    const response = await send("GET", `${workspace.path}/versions/${number}/export?format=${format}`);
    const name = /filename="(.+)"/.exec(response.headers.get("content-disposition") ?? "")?.[1];
    const href = URL.createObjectURL(await response.blob());
    h("a", { href, download: name }).click();
    URL.revokeObjectURL(href);
    toast(`Downloaded ${name}`);
  }
  const hasBackend = workspace.version?.has_backend;
  const choices = FORMATS.filter(({ format }) => format === "vite" || !hasBackend).map(({ format, icon: name, title, text }) => {
    const said = h("div", "grow", h("b", "", title), h("p", "small-print", text));
    return h(
      "li",
      "export-choice",
      icon(name),
      said,
      button("Download", () => download(format), { icon: "download", look: "small" }),
    );
  });
  const hosting =
    "This app needs a server for its accounts and data, so it cannot be a static site. The project says how to run it on hosted Supabase.";
  openDialog(`Export version ${number}`, [hasBackend && banner("info", "data", hosting), h("ul", "card flush list", choices)]);
}

// Things above the stage that want a decision: an error, a blocked host, data to restore, an older version.
import { send } from "../api.js";
import { banner, button } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { ago } from "../ui/format.js";
import { whenChanged } from "./workspace.js";

/** @import { Panel, Workspace } from "./workspace.js" */

/**
 * Sends only the change, since this page's list may be older than the server's.
 * @param {Workspace} workspace @param {{ add_origins?: string[], remove_origins?: string[] }} change
 */
export async function changeOrigins(workspace, change) {
  await send("PATCH", workspace.path, change);
  await workspace.refresh();
  for (const frame of workspace.frames) frame.reload();
}

/** @param {Workspace} workspace @returns {Panel} */
export function notices(workspace) {
  const element = h("div", { class: "notices", role: "status" });

  /** @param {string} label @param {() => unknown} action */
  const act = (label, action) => button(label, action, { look: "small" });
  /** @param {() => unknown} forget */
  const dismiss = (forget, label = "Dismiss") =>
    button(label, () => (forget(), workspace.announce()), { look: "small quiet" });

  function olderVersion() {
    const { pinned, version, app, busy } = workspace;
    // The Data tab has the data of the current version.
    if (!pinned || workspace.tab === "data") return null;
    const text = `You are looking at version ${pinned}, apart from your data.${app.version ? ` The app shows version ${app.version}.` : ""}`;
    const restore = version?.site && !busy && act("Restore this version", () => workspace.restore(pinned));
    return banner(
      "warn",
      "history",
      text,
      restore,
      button("Back to the current one", () => workspace.lookAt(null), { look: "small quiet" }),
    );
  }

  /** @param {import("./frame.js").Frame} frame */
  function fromTheApp(frame) {
    const { error, offer, link } = frame;
    const blocked = [...frame.blocked].filter(([, dismissed]) => !dismissed).map(([origin]) => origin);
    const fix = () =>
      workspace
        .edit({ error: `${error?.message}\n${error?.stack}` })
        .then(() => ((frame.error = null), workspace.announce()));
    const canFix = workspace.frame.isLive && !workspace.busy;
    const follow = h(
      "a",
      {
        class: "button small",
        href: link,
        target: "_blank",
        rel: "noreferrer",
        onclick: () => setTimeout(() => ((frame.link = null), workspace.announce())),
      },
      "Open it",
    );
    return [
      error &&
        banner(
          "bad",
          "alert",
          [h("b", "", `The app hit an error${frame === workspace.frame ? "" : " for the second person"}. `), error.message],
          canFix && act("Send to the fixer", fix),
          dismiss(() => (frame.error = null)),
        ),
      offer &&
        banner(
          "info",
          "data",
          `This browser has none of the app's data. A copy was saved ${ago(offer.created_at)}.`,
          act("Restore my data", () => frame.restoreStorage(offer)),
          dismiss(() => frame.withdrawOffer(), "Start afresh"),
        ),
      link &&
        banner(
          "info",
          "external",
          ["The app links to ", h("b", "", link)],
          follow,
          dismiss(() => (frame.link = null)),
        ),
      ...blocked.map((origin) => {
        const allow = act("Allow it", () => changeOrigins(workspace, { add_origins: [origin] }));
        return banner(
          "warn",
          "lock",
          ["The app was kept from reaching ", h("b", "", origin), ". If allowed, it can send your data there."],
          allow,
          dismiss(() => frame.blocked.set(origin, true)),
        );
      }),
    ];
  }

  const key = () => [
    workspace.tab,
    workspace.pinned,
    workspace.app.version,
    workspace.busy,
    workspace.frames.map((frame) => [frame.error, frame.offer?.id, frame.link, [...frame.blocked]]),
  ];
  return {
    element,
    update: whenChanged(key, () => fill(element, olderVersion(), workspace.tab === "preview" && workspace.frames.map(fromTheApp))),
  };
}

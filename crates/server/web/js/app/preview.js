// The live app, or its code streaming in while there is no app yet.
import { get } from "../api.js";
import { banner, button, emptyState, messageOf, segmented } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { spinner } from "../ui/status.js";
import { toast } from "../ui/toast.js";
import { liveCode } from "./live-code.js";
import { whenChanged } from "./workspace.js";

/** @import { Panel, Workspace } from "./workspace.js" */

const ACCOUNTS_POLL_MS = 2000;

/** @param {Workspace} workspace @returns {Panel} */
export function previewPanel(workspace) {
  const { frame, secondFrame } = workspace;
  const address = h("span", { class: "truncate", role: "status" });
  const addressBar = h("div", "address", icon("lock"), address);
  const open = h(
    "a",
    { class: "button quiet icon-only", target: "_blank", rel: "noreferrer", title: "Open in a new tab" },
    icon("external"),
    h("span", "label", "Open in a new tab"),
  );
  const widths = segmented(
    "Width",
    [
      { value: "desktop", label: "Desktop width", icon: "desktop" },
      { value: "phone", label: "Phone width", icon: "phone" },
    ],
    "desktop",
    (width) => people.classList.toggle("phone", width === "phone"),
  );
  const reloadAll = () => workspace.frames.forEach((it) => it.reload());
  const reload = button("Reload the app", reloadAll, { icon: "reload", look: "quiet icon-only" });
  const toggle = () => workspace.showTwoPeople(!workspace.wantsTwoPeople);
  const twoPeople = button("Two people", toggle, { icon: "people", look: "quiet" });
  const people = h(
    "div",
    "people",
    h("div", "panel", h("p", "eyebrow", "First person"), frame.element),
    h("div", "panel", h("p", "eyebrow", "Second person"), secondFrame.element),
  );
  const adminHint = firstAccountHint(workspace);
  const tools = h("div", "toolbar", widths, twoPeople, addressBar, reload, open);
  const running = h("div", "panel", tools, adminHint.element, people);

  const code = liveCode();
  const writing = h(
    "div",
    "panel",
    h("div", "toolbar muted", spinner(), "The model is writing. The app appears here as soon as it builds."),
    code.element,
  );
  const waiting = h("div", "panel");

  function state() {
    if (workspace.version?.site && (workspace.pinned || workspace.app.version)) return "running";
    if (!workspace.busy || workspace.pinned) return workspace.version ? "broken" : "empty";
    if (workspace.awaitsRelay) return "relay";
    return workspace.reply ? "writing" : "starting";
  }

  const explain = whenChanged(state, () => {
    const faults = button("See why", () => workspace.show("proof"));
    const said = {
      broken: emptyState(
        "alert",
        "This version does not build",
        "There is nothing to show until its faults are fixed.",
        faults,
      ),
      empty: emptyState("eye", "Nothing has been built", "The activity says what happened, and how to go on."),
      relay: emptyState(
        "copy",
        "Waiting for a reply",
        "Copy the prompt from the activity into any chat, and paste its reply back.",
      ),
      starting: emptyState("bolt", "Getting started", "The code appears here as it is written."),
    };
    const now = state();
    fill(waiting, now !== "running" && now !== "writing" && said[now]);
    [running.hidden, writing.hidden, waiting.hidden] = [now !== "running", now !== "writing", !waiting.firstChild];
  });

  function showReply() {
    explain();
    if (!writing.hidden) code.show(workspace.reply);
  }
  workspace.addEventListener("reply", showReply);

  const load = whenChanged(
    () => [state(), workspace.version?.number, workspace.pinned, workspace.showsTwoPeople],
    () => {
      if (!workspace.showsTwoPeople) secondFrame.close();
      if (running.hidden || !workspace.version) return;
      for (const it of workspace.frames)
        it.show(workspace.version.number, workspace.pinned !== null).catch((error) => toast(messageOf(error), "bad"));
    },
  );

  function update() {
    showReply();
    load();
    adminHint.update();
    Object.assign(twoPeople, { hidden: !workspace.hasBackend, ariaPressed: String(workspace.showsTwoPeople) });
    people.classList.toggle("two", workspace.showsTwoPeople);
    open.href = frame.address?.link ?? "";
    const host = frame.address ? new URL(frame.address.origin).host : "";
    const said = frame.picking ? "Click the part that you want to change. Esc cancels." : host;
    if (address.textContent !== said) address.textContent = said;
    addressBar.classList.toggle("picking", frame.picking);
  }
  return { element: h("div", "panel", running, writing, waiting), update };
}

/** Shown until somebody has signed up, which the studio can learn only by asking. @param {Workspace} workspace @returns {Panel} */
function firstAccountHint(workspace) {
  const text = "Nobody can sign in yet. The first account to sign up becomes the admin.";
  const element = h("div", { class: "notices", hidden: true }, banner("info", "people", text));
  const applies = () => workspace.tab === "preview" && workspace.hasBackend && !workspace.pinned;
  async function look() {
    // If the server is away, the frame says so.
    const overview = applies() && (await get(`${workspace.path}/data`).catch(() => null));
    element.hidden = !(applies() && overview?.next_account_is_admin);
  }
  const timer = setInterval(() => element.hidden || document.hidden || look(), ACCOUNTS_POLL_MS);
  workspace.leaving.addEventListener("abort", () => clearInterval(timer));
  return { element, update: whenChanged(() => [applies(), workspace.app.version], look) };
}

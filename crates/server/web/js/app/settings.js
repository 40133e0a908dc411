// An app's saved data, the hosts that it may reach, and deleting it.
import { get, send } from "../api.js";
import { navigate } from "../router.js";
import { banner, button, chip, guarded, messageOf, scroller, section } from "../ui/controls.js";
import { confirmFirst } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { ago, count } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { mark } from "../ui/status.js";
import { toast } from "../ui/toast.js";
import { changeOrigins } from "./notices.js";
import { secretsSection } from "./secrets.js";
import { whenChanged } from "./workspace.js";

/** @import { SavedStorage } from "../types.js" */
/** @import { Panel, Workspace } from "./workspace.js" */

const COPIES_ON_A_PAGE = 20;
/** @type {Record<SavedStorage["kind"], string>} */
const KINDS = {
  autosave: "",
  before_loss: "Before much was deleted",
  pinned: "Always kept",
  set_aside: "Set aside by a restore",
  pending: "Being restored",
};

/** @param {Workspace} workspace @returns {Panel} */
export function settingsPanel(workspace) {
  const parts = [savedData(workspace), network(workspace), secretsSection(workspace)];
  const sheet = h(
    "div",
    "sheet stack loose",
    parts.map((part) => part.element),
    deletion(workspace),
  );
  return {
    element: h("div", "panel", scroller("Settings", "", sheet)),
    update: () => parts.forEach((part) => part.update()),
  };
}

/** @param {Workspace} workspace @returns {Panel} */
function savedData(workspace) {
  const { frame } = workspace;
  const list = h("ul", "card flush list");
  /** @type {SavedStorage[] | string} */
  let copies = [];
  let [pages, hasOlder] = [1, false];

  /** @param {SavedStorage} copy */
  function row(copy) {
    const restore = async () => {
      // Chromium may never draw a frame that is shown in the middle of its reload.
      workspace.show("preview");
      await frame.restoreStorage(copy);
      toast("Data restored. What it replaced was saved first.");
    };
    const [size, keys] = [count(JSON.stringify(copy.entries).length, "character"), Object.keys(copy.entries).join(", ")];
    const detail = [`Version ${copy.version}`, KINDS[copy.kind], size, keys].filter(Boolean).join(" · ");
    const said = h(
      "div",
      "grow",
      h("p", { title: new Date(copy.created_at).toLocaleString() }, `Saved ${ago(copy.created_at)}`),
      h("p", "small-print truncate", detail),
    );
    return h(
      "li",
      "list-row",
      mark("plain", "data"),
      said,
      Object.assign(button("Restore this data", restore, { look: "small" }), { disabled: !frame.isLive }),
    );
  }

  async function load() {
    /** @type {SavedStorage[]} */
    const found = [];
    do {
      const query = { limit: COPIES_ON_A_PAGE, before: found.at(-1)?.seq ?? null };
      const page = await get(`${workspace.path}/storage`, query);
      found.push(...page);
      hasOlder = page.length === COPIES_ON_A_PAGE;
    } while (hasOlder && found.length < pages * COPIES_ON_A_PAGE);
    return found;
  }

  const aboutBackend = banner(
    "info",
    "data",
    "Accounts and shared records are in the app's database, under Data. This is only about what the app keeps in the browser, apart from who is signed in.",
  );
  const older = button("Show older copies", () => (pages++, update()), { look: "small quiet" });
  const draw = whenChanged(
    () => [copies, hasOlder, frame.isLive],
    () => {
      if (typeof copies === "string" || copies.length === 0)
        fill(list, h("li", "list-row muted", String(copies) || "The app has stored nothing yet."));
      else fill(list, copies.map(row), hasOlder && h("li", "list-row", older));
    },
  );
  const update = async () => {
    aboutBackend.hidden = !workspace.hasBackend;
    copies = await load().catch(messageOf);
    draw();
  };
  const save = async () => {
    toast((await frame.saveStorage(true)) ? "Saved" : "There is nothing to save");
    await update();
  };
  const text =
    "What you type into the app stays in this browser. A copy is saved as you go, and every new version must keep it. The last copy before each change of version is always kept, and the others thin out with age.";
  return {
    element: section("Your data", text, aboutBackend, list, h("div", "row", button("Save a copy now", save, { icon: "data" }))),
    update,
  };
}

/** @param {Workspace} workspace @returns {Panel} */
function network(workspace) {
  const chips = h("div", "row");
  const address = h("input", {
    class: "field grow",
    type: "url",
    required: true,
    "aria-label": "Origin to allow",
    placeholder: "https://api.example.com",
  });
  const allow = async () => {
    await changeOrigins(workspace, { add_origins: [new URL(address.value).origin] });
    address.value = "";
  };
  const update = whenChanged(
    () => [workspace.page.allowed_origins, workspace.publication?.missing_origins],
    () => {
      const origins = workspace.page.allowed_origins;
      fill(
        chips,
        origins.map((origin) =>
          chip(icon("external"), origin, () => changeOrigins(workspace, { remove_origins: [origin] })),
        ),
        workspace.publication?.missing_origins.map((origin) =>
          button(`Allow ${origin}`, () => changeOrigins(workspace, { add_origins: [origin] }), { icon: "plus", look: "small" }),
        ),
      );
    },
  );
  const form = h("form", { class: "row", onsubmit: guarded(allow) }, address, button("Allow", "submit"));
  return {
    element: section(
      "Other hosts",
      "The app can reach no other host unless you allow it. It can send what you type to any that you do.",
      chips,
      form,
    ),
    update,
  };
}

/** @param {Workspace} workspace */
function deletion(workspace) {
  // Going back to `/create/<path>` would make the app again, so that entry in the history is replaced.
  const remove = async () => {
    await send("DELETE", workspace.path);
    await Promise.all(workspace.frames.map((frame) => frame.eraseStorage()));
    navigate("/", { replace: true });
  };
  const ask = () => {
    const data = workspace.hasBackend ? "every account, row, uploaded file and backup" : "the saved data";
    const text = `This removes ${count(workspace.page.versions.length, "version")}, with the checks and ${data}. It cannot be undone.`;
    confirmFirst(`Delete ${workspace.app.title}?`, text, "Delete for good", remove);
  };
  return section(
    "Delete",
    "Export the app first if you may want it again.",
    h("div", "row", button("Delete this app", ask, { icon: "trash" })),
  );
}

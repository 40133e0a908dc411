// The secrets of an app's server functions. A value can be set, and never read back.
import { send } from "../api.js";
import { banner, button, chip, guarded, section } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { toast } from "../ui/toast.js";
import { whenChanged } from "./workspace.js";

/** @import { Panel, Workspace } from "./workspace.js" */

/** @param {Workspace} workspace @returns {Panel} */
export function secretsSection(workspace) {
  const list = h("div", "stack");
  const name = h("input", { class: "field mono", required: true, "aria-label": "Secret's name", placeholder: "API_KEY" });
  const value = h("input", { class: "field grow", type: "password", autocomplete: "new-password", required: true, "aria-label": "Secret's value" });

  /** @param {string} key @param {string | null} text */
  async function change(key, text) {
    await send("PATCH", `${workspace.path}/secrets`, { [key]: text });
    await workspace.refresh();
  }
  async function save() {
    await change(name.value.trim(), value.value);
    value.value = "";
    toast("Secret saved");
  }

  const form = h("form", { class: "row", onsubmit: guarded(save) }, name, value, button("Save secret", "submit"));
  const text = "Keys for outside services. Only the app's server functions get them, in the preview and once it is published.";
  const element = section("Secrets", text, list, form);
  const update = whenChanged(
    () => [workspace.hasBackend, workspace.publication?.secrets, workspace.publication?.missing_secrets],
    () => {
      const { secrets = [], missing_secrets: missing = [] } = workspace.publication ?? {};
      element.hidden = !workspace.hasBackend;
      name.value = missing[0] ?? "";
      const chips = secrets.map((key) => chip(icon("lock"), key, () => change(key, null)));
      fill(list, missing.length > 0 && banner("warn", "lock", `The app needs ${missing.join(", ")}.`), h("div", "row", chips));
    },
  );
  return { element, update };
}

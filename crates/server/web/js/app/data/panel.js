// The Data tab: the app's tables, accounts, files and outbox.
import { get } from "../../api.js";
import { recall, remember } from "../../router.js";
import { banner, button, messageOf, segmented } from "../../ui/controls.js";
import { fill, h, keepingFocus } from "../../ui/dom.js";
import { icon } from "../../ui/icons.js";
import { whenChanged } from "../workspace.js";
import { tableView } from "./table.js";

/** @import { DataOverview, DataTable } from "../../types.js" */
/** @import { Panel, Workspace } from "../workspace.js" */

/** @type {Record<DataTable["kind"], import("../../ui/icons.js").IconName>} */
const ICONS = { table: "table", accounts: "people", files: "folder", outbox: "mail" };

/** @param {Workspace} workspace @returns {Panel} */
export function dataPanel(workspace) {
  const list = h("nav", { class: "file-list", "aria-label": "Tables" });
  const [failure, content] = [h("div", "notices"), h("div", "panel")];
  /** @type {DataOverview["tables"]} */
  let tables = [];
  /** @type {ReturnType<typeof tableView> | undefined} */
  let view;
  let [chosen, loads] = [recall("table"), 0];

  const current = () => tables.find(({ id }) => id === chosen) ?? tables[0];

  // The search and the order stay until another table is chosen, or a migration changes this one.
  const openTable = whenChanged(
    () => [workspace.dataPath, current()?.id, current()?.columns],
    () => {
      const table = current();
      view = table && tableView(workspace, table, load);
      fill(content, view?.element);
    },
  );

  /** @param {DataOverview["tables"][number]} table */
  function entry({ id, name, kind, rows }) {
    const attributes = {
      class: "button quiet",
      type: "button",
      title: name,
      "data-focus": id,
      "aria-current": id === current()?.id,
      onclick: () => (remember("table", (chosen = id)), draw(), load()),
    };
    const counted = h("span", "row-count", rows.toLocaleString("en"));
    return h("button", attributes, icon(ICONS[kind]), h("span", "label", name), " ", counted);
  }

  function draw() {
    keepingFocus(list, () => fill(list, tables.map(entry)));
    openTable();
  }

  async function load() {
    const asked = ++loads;
    try {
      /** @type {DataOverview} */
      const overview = await get(`${workspace.dataPath}/data`);
      if (asked !== loads) return;
      tables = overview.tables;
      draw();
      await view?.load();
      fill(failure);
    } catch (error) {
      if (asked !== loads) return;
      fill(failure, banner("bad", "alert", messageOf(error), button("Try again", load, { look: "small" })));
    }
  }

  const source = h("div", "toolbar");
  const drawSource = whenChanged(
    () => workspace.hasLiveData,
    () => {
      const choices = [
        { value: "preview", label: "Preview" },
        { value: "live", label: "Published" },
      ];
      const choose = (/** @type {string} */ value) => ((workspace.wantsLiveData = value === "live"), void load());
      source.hidden = !workspace.hasLiveData;
      fill(source, workspace.hasLiveData && segmented("Whose data", choices, workspace.showsLiveData ? "live" : "preview", choose));
    },
  );

  failure.role = "alert";
  return { element: h("div", "panel", source, failure, h("div", "source data", list, content)), update: () => (drawSource(), void load()) };
}

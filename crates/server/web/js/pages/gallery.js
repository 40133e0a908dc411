// Every app, searchable, with its thumbnail and status.
import { get, post } from "../api.js";
import { navigate, recall, remember } from "../router.js";
import { chooseFiles } from "../ui/attachments.js";
import { button, emptyState, messageOf } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { ago } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { appBadge, notBuiltBadge, thumbnail } from "../ui/status.js";
import { toast } from "../ui/toast.js";

/** @typedef {import("../types.js").App & { awaitsReply?: boolean }} App */

const PAGE = 24;
const WATCH_MS = 3000;
const LARGEST_PROJECT = 8 << 20;

/** @param {AbortSignal} leaving */
export async function gallery(leaving) {
  const [results, cards] = [h("div", "stack"), h("ul", "gallery")];
  const search = h("input", {
    class: "field",
    type: "search",
    "aria-label": "Search apps",
    placeholder: "Search apps",
    value: recall("q"),
  });
  const more = h(
    "div",
    "row end",
    button("Show more", () => load(apps.length)),
  );
  /** @type {App[]} */
  let apps = [];
  let newest = 0;

  /** @param {number} offset @returns {Promise<App[]>} */
  async function fetchPage(offset) {
    /** @type {App[]} */
    const page = await get("apps", { search: search.value, offset, limit: PAGE + 1 });
    /** @type {{ run: string }[]} */
    const prompts = page.some((app) => app.active_run) ? await get("relay") : [];
    return page.map((app) => ({ ...app, awaitsReply: prompts.some(({ run }) => run === app.active_run) }));
  }

  /** @param {number} offset */
  async function load(offset) {
    const asked = ++newest;
    const page = await fetchPage(offset);
    if (asked !== newest) return;
    apps = [...apps.slice(0, offset), ...page.slice(0, PAGE)];
    if (offset === 0) fill(cards);
    cards.append(...apps.slice(offset).map((app) => h("li", "", card(app))));
    fill(results, apps.length > 0 ? cards : nothing(search.value), page.length > PAGE && more);
    if (offset > 0) cards.children[offset]?.querySelector("a")?.focus();
  }

  /** Cards change where they stand, so that none moves from under the pointer. */
  async function updateWorking() {
    if (document.hidden || !apps.some((app) => app.active_run)) return;
    for (const fresh of await fetchPage(0).catch(() => [])) {
      const index = apps.findIndex((app) => app.id === fresh.id && JSON.stringify(app) !== JSON.stringify(fresh));
      const link = cards.children[index]?.firstElementChild;
      if (!link) continue;
      apps[index] = fresh;
      fill(link, [...card(fresh).children]);
    }
  }

  search.addEventListener("input", () => {
    remember("q", search.value);
    load(0).catch((error) => toast(messageOf(error), "bad"));
  });
  await load(0);
  const watch = setInterval(() => (leaving.aborted ? clearInterval(watch) : updateWorking()), WATCH_MS);

  const choose = () => chooseFiles({ webkitdirectory: true }, importFolder);
  const head = h(
    "div",
    "row",
    h("h2", "grow", "Your apps"),
    h("div", "search", icon("search"), search),
    button("Import a folder", choose, { icon: "folder" }),
  );
  return h("section", "stack", head, results);
}

/** @param {App} app */
function card(app) {
  const text = [
    h("h3", "truncate", app.title),
    h(
      "span",
      "badges",
      app.awaitsReply ? h("span", "badge warn", icon("clock"), "Waits for a reply") : appBadge(app),
      notBuiltBadge(app.not_built),
      app.awaits_review && h("span", "badge warn", icon("eye"), "Review due"),
      app.shared && h("span", "badge plain", icon("people"), "Shared"),
    ),
    h("span", "mono muted truncate", `/${app.path}`),
    h("span", "small-print", ago(app.updated_at)),
  ];
  return h(
    "a",
    { class: "card flush app-card", href: `/apps/${app.id}` },
    thumbnail(app.thumbnail),
    h("div", "app-card-text", text),
  );
}

/** @param {string} search */
function nothing(search) {
  const said = search.trim()
    ? emptyState("search", "No app matches", "The search covers each app's title, path and request.")
    : emptyState("shield", "No apps yet", "Each app that you make appears here, with what has been proven about it.");
  return h("div", { class: "card flush", role: "status" }, said);
}

/** Too large to send. The server leaves out more, such as what .gitignore names. */
const LEFT_OUT =
  /(^|\/)(node_modules|\.(git|hg|svn|pnpm-store|venv|next|nuxt|vite|cache|parcel-cache|turbo|vercel|netlify|wrangler))(\/|$)|^(dist|build|\.yarn\/cache)\//;

/** @param {File[]} chosen */
async function importFolder(chosen) {
  const name = chosen[0]?.webkitRelativePath.split("/")[0] ?? "";
  const pathOf = (/** @type {File} */ file) => file.webkitRelativePath.slice(name.length + 1);
  const kept = chosen.filter((file) => !LEFT_OUT.test(pathOf(file)));
  if (kept.length === 0) throw new Error("That folder has no source files.");
  if (kept.reduce((sum, file) => sum + file.size, 0) > LARGEST_PROJECT) {
    throw new Error("That folder holds over 8 MB, not counting node_modules. Choose the app's own folder.");
  }
  const files = await Promise.all(
    kept.map(async (file) => [pathOf(file), [...new Uint8Array(await file.arrayBuffer())]]),
  );
  // Another folder of the same name must not become a version of an app that is there.
  let free = name;
  for (let copy = 2; (await get("lookup", { request: free })).app; copy++) free = `${name}-${copy}`;
  const { app } = await post("imports", { name: free, files: Object.fromEntries(files) });
  navigate(`/apps/${app.id}`);
}

// Home: ask for an app, or find one.
import { get, post, send } from "../api.js";
import { navigate } from "../router.js";
import { attachments } from "../ui/attachments.js";
import { button, guarded, segmented, submitOnEnter } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { keepDraft } from "../ui/drafts.js";
import { money, words } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { mark } from "../ui/status.js";
import { gallery } from "./gallery.js";
import { layout } from "./layout.js";

/** @import { Level, Setup, Submitted } from "../types.js" */

/** @type {Record<Level, string>} */
const LEVELS = {
  quick: "Built and clicked through for crashes, with no spec",
  prototype: "Every requirement must hold, with a score of 60",
  feature: "Every requirement must hold, with a score of 80",
  production: "Every requirement must hold, with a score of 85, and then you approve",
};

const VARIANTS = {
  sequential: "One version a round",
  parallel: "Several, keep the best",
  staged: "Function, then design",
  person: "Let me review it",
};

const IDEAS = {
  "Habit tracker": "A habit tracker with streaks and a weekly chart",
  "Kanban board": "A kanban board with drag and drop, labels and search",
  "Split the bill": "Split a restaurant bill between friends, with tip and tax",
  Tetris: "games/tetris",
};

/** @param {AbortSignal} leaving */
export async function homePage(leaving) {
  /** @type {[Setup, HTMLElement]} */
  const [setup, apps] = await Promise.all([get("setup"), gallery(leaving)]);
  const hero = h(
    "section",
    "hero",
    h("h1", "", "Say what you want. ", h("em", "", "Get proof it works.")),
    h(
      "p",
      "lede",
      "Every app is clicked through in a real browser before it is called done, and you see the evidence.",
    ),
    promptBox(setup),
    setup.relay && modelChoices(),
  );
  const signOut = () => send("DELETE", "session").then(() => navigate("/"));
  return layout(
    "",
    "",
    hero,
    apps,
    setup.needs_token && h("div", "row end", button("Sign out", signOut, { look: "quiet" })),
  );
}

/** @param {Setup} setup */
function promptBox(setup) {
  let level = setup.level;
  const attached = attachments({ takesSpec: true });
  const text = h("textarea", {
    "aria-label": "Describe an app",
    placeholder: "Describe an app, or type a path such as games/tetris",
    "data-autofocus": matchMedia("(pointer: fine)").matches,
    onkeydown: submitOnEnter,
  });

  const forgetDraft = keepDraft(text, "request");
  const variants = Object.entries(VARIANTS).map(([value, label]) => h("option", { value }, label));
  const variant = h("select", { class: "small-print", "aria-label": "How the rounds go" }, variants);

  const note = h("p", { class: "small-print level-note", "aria-live": "polite" });
  /** @param {Level} chosen */
  function setLevel(chosen) {
    level = chosen;
    variant.hidden = level === "quick";
    const price = setup.relay ? "" : ` · ${setup.models[0]?.replace(/^\w+:/, "")}, up to ${money(setup.caps.run_usd)}`;
    note.textContent = LEVELS[level] + price;
  }
  setLevel(level);

  async function create() {
    const spec = attached.spec();
    const request = text.value.trim();
    if (!request && !spec) {
      text.focus();
      throw new Error("Say what the app should do first.");
    }
    /** @type {Submitted} */
    const { app } = await post("apps", { request, level, variant: variant.value, spec: spec?.text, images: attached.images() });
    forgetDraft();
    navigate(`/create/${encodeURI(app.path)}`);
  }

  const levels = /** @type {Level[]} */ (Object.keys(LEVELS)).map((value) => ({ value, label: words(value) }));
  const tools = [attached.imageButton("quiet small"), attached.specButton(), h("span", "grow")];
  const go = button("Create", "submit", { icon: "arrow", look: "primary" });
  const row = h("div", "row", tools, segmented("Level", levels, level, setLevel), go);
  const form = h("form", { class: "composer", onsubmit: guarded(create) }, attached.chips, text, row);
  attached.listenTo(form);

  const ideas = Object.entries(IDEAS).map(([label, request]) =>
    h("button", { type: "button", class: "pill", onclick: () => ((text.value = request), text.focus()) }, label),
  );
  return [form, h("div", "row ideas options", note, variant), h("div", { class: "row ideas", role: "group", "aria-label": "Ideas" }, ideas)];
}

function modelChoices() {
  const code = (/** @type {string} */ text) => h("code", "", text);
  /** @type {[string, import("../ui/dom.js").Child][]} */
  const choices = [
    [
      "Copy and paste",
      "Works now. Each prompt appears here: paste it into any chat, and paste the reply back. Quick takes the fewest prompts.",
    ],
    [
      "An API key",
      [
        "Start the server with ",
        code("ANTHROPIC_API_KEY"),
        ", ",
        code("GEMINI_API_KEY"),
        " or ",
        code("OPENAI_API_KEY"),
        " set.",
      ],
    ],
    ["A local model", ["Start it with ", code("vibeproof serve --model ollama:NAME"), "."]],
    ["A coding agent", ["Add ", code("vibeproof mcp"), " to its MCP servers, and it answers the prompts."]],
  ];
  const summary = h(
    "span",
    "grow",
    h("b", "", "No model is set. "),
    h("span", "muted", "You can be the model by copy and paste, or connect one."),
  );
  const list = choices.flatMap(([name, text]) => [h("dt", "", name), h("dd", "", text)]);
  return h(
    "details",
    "card flush setup",
    h("summary", "", mark("info", "bolt"), summary, icon("chevron", "turns")),
    h("dl", "", list),
  );
}

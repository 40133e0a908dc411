// The left column: every run so far, and the box in which to ask for the next change.
import { attachments } from "../ui/attachments.js";
import { button, chip, guarded, scroller, submitOnEnter } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { keepDraft } from "../ui/drafts.js";
import { icon } from "../ui/icons.js";
import { retypeInPlace } from "./retype.js";
import { runView } from "./run.js";
import { whenChanged } from "./workspace.js";

/** @import { Panel, Workspace } from "./workspace.js" */

/** @param {Workspace} workspace @returns {Panel} */
export function activity(workspace) {
  const [runs, related, dock] = [h("div", "stack loose"), h("div", "stack tight related"), h("div", "stack")];
  const content = h("div", "stack", runs, related);
  const feed = scroller("Runs", "feed", content);
  keepAtEnd(feed, content);
  const composer = editBox(workspace);
  /** @type {Map<string, ReturnType<typeof runView>>} */
  const views = new Map();

  const showRelated = whenChanged(
    () => [workspace.version?.related, workspace.busy],
    () => {
      const paths = workspace.busy ? [] : (workspace.version?.related ?? []);
      const links = paths.map((path) =>
        h(
          "a",
          { class: "pill", href: `/create/${encodeURI(path)}`, rel: "nofollow" },
          h("span", "truncate", path),
          icon("arrow"),
        ),
      );
      fill(
        related,
        links.length > 0 && [
          h("p", "small-print", "Related apps. Each is made when you click it."),
          h("div", "row", links),
        ],
      );
    },
  );

  function update() {
    for (const run of workspace.page.runs.toReversed()) {
      const view = views.get(run.id) ?? runView(workspace, run, dock);
      if (!views.has(run.id)) runs.append(view.element);
      views.set(run.id, view);
      view.update(run);
    }
    if (views.size === 0)
      fill(
        runs,
        h("p", "muted", workspace.page.versions[0]?.label),
        workspace.app.version === null && makeButton(workspace),
      );
    showRelated();
    composer.update();
  }
  return { element: h("section", { class: "side", "aria-label": "Activity" }, feed, dock, composer.element), update };
}

/** @param {Workspace} workspace */
function makeButton(workspace) {
  const make = (/** @type {Event} */ { target }) =>
    workspace
      .order("apps", { request: workspace.app.path })
      .then(() => target instanceof Element && target.closest("button")?.remove());
  return button("Make this app", make, { look: "primary" });
}

/** Follows the newest line until the reader scrolls up. @param {HTMLElement} feed @param {HTMLElement} content */
function keepAtEnd(feed, content) {
  let [following, lastTop] = [true, 0];
  feed.addEventListener("scroll", () => {
    const atEnd = feed.scrollHeight - feed.scrollTop - feed.clientHeight < 24;
    [following, lastTop] = [atEnd || (following && feed.scrollTop >= lastTop), feed.scrollTop];
  });
  feed.addEventListener(
    "click",
    ({ target }) => target instanceof Element && target.closest("summary") && (following = false),
  );
  const observer = new ResizeObserver(() => following && (feed.scrollTop = feed.scrollHeight));
  observer.observe(content);
  observer.observe(feed);
}

/** @param {Workspace} workspace @returns {Panel} */
function editBox(workspace) {
  const { frame } = workspace;
  const attached = attachments({ takesSpec: false });
  const text = h("textarea", {
    "aria-label": "Say what to change",
    placeholder: "Say what to change, or ask about the app",
    onkeydown: submitOnEnter,
  });
  const forgetDraft = keepDraft(text, `edit:${workspace.app.id}`);
  const target = h("p", "small-print");
  const picked = h("div", "row");
  const pick = button("Pick an element", () => (workspace.show("preview"), frame.pick(!frame.picking)), {
    icon: "pick",
    look: "quiet small",
  });
  const send = button("Send", "submit", { icon: "send", look: "primary small icon-only" });

  async function submit() {
    if (workspace.busy) throw new Error("A run is under way. Wait for it, or stop it.");
    await workspace.edit({ instruction: text.value, element: frame.picked, images: attached.images() });
    [text.value, frame.picked] = ["", null];
    forgetDraft();
    attached.clear();
    workspace.announce();
  }

  const showPicked = whenChanged(
    () => frame.picked,
    () => {
      const { description, file, line } = frame.picked ?? {};
      const source =
        file &&
        line &&
        button(`${file}:${line}`, () => workspace.showSource(file, line), { icon: "code", look: "quiet small" });
      const retype =
        source && frame.pickedText && button("Retype the text", () => retypeInPlace(workspace), { look: "small" });
      fill(
        picked,
        description && [chip(icon("pick"), description, () => ((frame.picked = null), workspace.announce())), source, retype],
      );
      if (!description) return;
      if (!text.checkVisibility()) workspace.show("activity");
      text.focus();
    },
  );

  const tools = h("div", "row", pick, attached.imageButton("quiet small icon-only"), h("span", "grow"), send);
  const element = h("form", { class: "composer", onsubmit: guarded(submit) }, target, picked, attached.chips, text, tools);
  attached.listenTo(element);

  function update() {
    const { app, pinned } = workspace;
    // While a review is due, its own form takes the comment.
    element.hidden = app.version === null || app.awaits_review;
    target.hidden = pinned === null;
    target.textContent = `This changes version ${app.version}, the current one. To change version ${pinned}, restore it first.`;
    pick.ariaPressed = String(frame.picking);
    [pick.disabled, send.disabled] = [!frame.isLive, workspace.busy];
    showPicked();
  }
  return { element, update };
}

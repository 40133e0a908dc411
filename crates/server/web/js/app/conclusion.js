// How a run ended, and what the person can do about it.
import { blobUrl } from "../api.js";
import { dataUrl, encodeImage } from "../ui/attachments.js";
import { button, guarded } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { cost, duration } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { STATUSES, mark, seal } from "../ui/status.js";
import { decisionList } from "./decisions.js";
import { confirmButton, openQuestion, questionDetails } from "./question.js";
import { notBuiltList } from "./request-map.js";

/** @import { Outcome, Run } from "../types.js" */
/** @import { Workspace } from "./workspace.js" */

/** @type {Record<Exclude<Outcome["ending"], "reached">, [string, string, import("../ui/icons.js").IconName]>} */
const ENDINGS = {
  approved: ["Approved", "good", "check"],
  answered: ["Answer", "info", "eye"],
  awaiting_review: ["Your review is due", "info", "eye"],
  awaiting_confirmation: ["Stopped to ask you", "warn", "alert"],
  exhausted: ["Not there yet", "bad", "close"],
  escalated: ["Stuck", "bad", "close"],
  unproven: ["Not fully proven", "warn", "alert"],
  regressed: ["Regression caught", "warn", "shield"],
  capped: ["Cap reached", "warn", "stop"],
  stopped: ["Stopped", "plain", "stop"],
  failed: ["Could not finish", "bad", "alert"],
};

const MOST_FAILURES = 4;

/** @param {Workspace} workspace @param {Run} run @param {boolean} isLatest */
export function conclusion(workspace, run, isLatest) {
  const { outcome } = run;
  // The request that came in place of an approval follows right below.
  if (!outcome || (outcome.ending === "awaiting_review" && !isLatest)) return null;
  const status = STATUSES[outcome.status];
  const [title, tone, name] =
    outcome.ending === "reached" ? [status.label, status.tone, status.icon] : ENDINGS[outcome.ending];
  const sign = outcome.ending === "reached" && outcome.status === "verified" ? seal(20) : mark(tone, name);
  const spent = `${duration(outcome.tally.duration_ms)} · ${cost(outcome)}`;
  const failures = outcome.still_failing
    .slice(0, MOST_FAILURES)
    .map((text) => h("p", "detail bad", icon("close"), h("span", "", text)));
  const canOverrule = isLatest && (run.state === "done" || run.state === "awaiting_review");
  return h(
    "div",
    { class: "card conclusion stack tight", role: isLatest && "status" },
    h("div", "row", sign, h("b", "grow", title), h("span", "small-print", spent)),
    h("p", outcome.ending === "answered" ? "answer" : "muted", outcome.message),
    failures,
    outcome.question
      ? questionDetails(outcome.question)
      : isLatest && outcome.not_built.length > 0 && [h("p", "eyebrow", "Not built"), notBuiltList(outcome.not_built)],
    decisionList(outcome, canOverrule ? (id) => workspace.order(`runs/${run.id}/overrule`, { ids: [id] }) : null),
    h("div", "row", actions(workspace, run, outcome, isLatest)),
    isLatest && run.state === "awaiting_review" && reviewForm(workspace, run),
  );
}

/** @param {Workspace} workspace @param {Run} run @param {Outcome} outcome @param {boolean} isLatest */
function actions(workspace, run, outcome, isLatest) {
  const own = workspace.page.versions.filter((version) => version.run === run.id);
  const judged = own.find((version) => version.number === (outcome.best_version ?? outcome.version)) ?? own.at(-1);
  const small = { look: "small" };
  const asks = isLatest && openQuestion(run) !== null;
  const canGoOn = isLatest && !asks && (run.state === "stopped" || run.state === "failed");
  const neverRan =
    isLatest &&
    run.state === "done" &&
    ["empty", "broken"].includes(outcome.status) &&
    run.job.task.kind === "generate";
  const { level, variant, spec, images, image_names: names } = run.job;
  const order = { request: workspace.app.path, level, variant };
  const sentAgain = async (/** @type {string} */ hash, /** @type {number} */ index) =>
    encodeImage({ name: `${names?.[index] ?? ""}.image`, url: await dataUrl(await (await fetch(blobUrl(hash))).blob()) });
  const again = async () =>
    workspace.order("apps", { ...order, spec, images: await Promise.all(images.map(sentAgain)), again: true });
  const isUnproven = isLatest && outcome.ending === "unproven" && outcome.status === "runs" && level !== "quick";
  return [
    asks && confirmButton(workspace, run, "small primary"),
    canGoOn && button("Go on", () => workspace.order(`runs/${run.id}/resume`), { icon: "play", look: "small primary" }),
    neverRan && button("Start again", again, { icon: "reload", look: "small primary" }),
    isUnproven && button("Check again", () => workspace.order("apps", order), { icon: "reload", look: "small primary" }),
    judged &&
      button(`Proof of version ${judged.number}`, () => workspace.lookAt(judged.number, "proof"), {
        icon: "shield",
        ...small,
      }),
  ];
}

/** @param {Workspace} workspace @param {Run} run */
function reviewForm(workspace, run) {
  const text = h("textarea", {
    class: "field",
    rows: 2,
    required: true,
    "aria-label": "Your comment",
    placeholder: "What should be different?",
  });
  const due = run.outcome?.best_version ?? run.outcome?.version ?? null;
  // The server refuses an answer about another version than the one under review.
  const review = (/** @type {object} */ verdict) =>
    workspace.order(`runs/${run.id}/review`, { ...verdict, version: workspace.version?.number });
  const look = due !== workspace.app.version && button(`Try version ${due}`, () => workspace.lookAt(due, "preview"), { look: "small" });
  const approve = button("Approve", () => review({ verdict: "approve" }), { icon: "check", look: "small primary" });
  const buttons = h("div", "row end", look, button("Send comment", "submit", { look: "small" }), approve);
  return h(
    "form",
    { class: "stack tight", onsubmit: guarded(() => review({ verdict: "comment", text: text.value })) },
    text,
    buttons,
  );
}

// A run's question before it spends more: a dialog when it arises, and a card in the activity until it is answered.
import { button } from "../ui/controls.js";
import { openDialog } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { whenChanged } from "./workspace.js";

/** @import { Question, Run } from "../types.js" */
/** @import { Workspace } from "./workspace.js" */

/** @param {Run | undefined} run */
export const openQuestion = (run) => (run?.state === "stopped" && run.outcome?.question) || null;

/** @param {Question} question */
export const questionDetails = ({ details, offer }) => [
  h(
    "ul",
    "question-details",
    details.map((detail) => h("li", "", detail)),
  ),
  h("p", "question-offer", offer),
];

/** @param {Workspace} workspace @param {Run} run */
export const confirmButton = (workspace, run, look = "primary") =>
  button("Go on anyway", () => workspace.order(`runs/${run.id}/confirm`), { icon: "play", look });

/** Keeps the dialog open until the latest run's question is answered or put off. @param {Workspace} workspace */
export function questionDialog(workspace) {
  /** @type {HTMLDialogElement | null} */
  let dialog = null;
  workspace.leaving.addEventListener("abort", () => dialog?.close());

  function show() {
    dialog?.close();
    const [run] = workspace.page.runs;
    const question = openQuestion(run);
    if (!run || !question || workspace.leaving.aborted) return;
    const later = button("Not now", () => dialog?.close());
    dialog = openDialog(question.title, [
      questionDetails(question),
      h("p", "muted", "Nothing more is spent unless you go on."),
      h("div", "row end", later, confirmButton(workspace, run)),
    ]);
    later.focus();
  }

  const update = whenChanged(
    () => [workspace.page.runs[0]?.id, openQuestion(workspace.page.runs[0])],
    // Deferred, since the first update comes before the page replaces all that is in the body.
    () => setTimeout(show),
  );
  return { update };
}

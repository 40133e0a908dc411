// One run in the activity: what was asked, each step as it happens, and how it ended.
import { blobUrl, followRun, isActive, post } from "../api.js";
import { button } from "../ui/controls.js";
import { screenshot } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { cost, duration } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { spinner } from "../ui/status.js";
import { conclusion } from "./conclusion.js";
import { relayCards } from "./relay.js";
import { Timeline, phaseText } from "./timeline.js";
import { whenChanged } from "./workspace.js";

/** @import { Run, RunEvent } from "../types.js" */
/** @import { Workspace } from "./workspace.js" */

const LEAD_CHARACTERS = 2000;

/** @param {Workspace} workspace @param {Run} run @param {HTMLElement} dock where the meter of the run under way goes */
export function runView(workspace, run, dock) {
  const [timeline, meter, relay, ending] = [
    new Timeline(),
    runMeter(run),
    relayCards(workspace, run.id),
    h("div", "stack"),
  ];
  const isLatest = () => workspace.page.runs[0]?.id === run.id;
  const summary = h("summary", "", icon("chevron", "turns"), "Steps");
  const steps = h("details", { class: "fold", open: isLatest() }, summary, timeline.element);
  let [after, following] = [0, false];
  /** The replies that are being written, by their call. The longest is shown. @type {Map<string, string>} */
  const replies = new Map();
  let call = "";
  steps.addEventListener("toggle", () => steps.open && after === 0 && follow());

  // A refresh that fails is made up for by the next event, or when the connection is back.
  const refresh = () => workspace.refresh().catch(() => {});

  /** @param {RunEvent} event */
  function hear(event) {
    after = event.seq;
    timeline.add(event);
    if (!isActive(run)) return;
    meter.hear(event);
    if (event.type === "calling" && event.role !== "evaluate") {
      replies.set(event.call, "");
      [call, workspace.reply] = [event.call, ""];
    }
    if (event.type === "text") {
      const reply = (replies.get(event.call) ?? "") + event.text;
      replies.set(event.call, reply);
      // Another call is followed only once it is well ahead, as when the one that is shown has ended.
      if (!workspace.reply || reply.length > workspace.reply.length + LEAD_CHARACTERS) call = event.call;
      if (event.call === call) {
        workspace.reply = reply;
        workspace.announce("reply");
      }
    }
    if (event.type === "planned") workspace.plannedSpec = event.spec;
    if (["relayed", "spent", "finished"].includes(event.type)) relay.refresh();
    if (["planned", "version", "shown"].includes(event.type)) void refresh();
  }

  async function follow() {
    if (following) return;
    following = true;
    const live = isActive(run);
    await followRun(run.id, {
      after,
      text: live,
      signal: workspace.leaving,
      onEvent: hear,
      onConnection: meter.connected,
    });
    following = false;
    if (live && !workspace.leaving.aborted) await refresh();
  }

  const conclude = whenChanged(
    () => [run.state, run.outcome, isLatest(), workspace.app.version],
    () => {
      fill(ending, !isActive(run) && conclusion(workspace, run, isLatest()));
    },
  );

  /** @param {Run} now */
  function update(now) {
    run = now;
    summary.hidden = isActive(run);
    if (isActive(run)) {
      steps.open = true;
      if (!meter.element.isConnected) fill(dock, meter.element);
      void follow();
    } else meter.element.remove();
    conclude();
  }

  const clock = setInterval(
    () => (workspace.leaving.aborted ? clearInterval(clock) : isActive(run) && meter.tick()),
    1000,
  );
  return { element: h("article", "stack", asked(workspace, run), steps, relay.element, ending), update };
}

/** @param {Workspace} workspace @param {Run} run */
function asked({ app }, { job }) {
  const { task } = job;
  const edit = task.kind === "edit" ? task : null;
  const forEdit =
    edit?.instruction || (edit?.error ? `Fix this error: ${edit.error.split("\n")[0]}` : "Follow the changed spec");
  const text = {
    generate: app.request,
    continue: `Check it at the ${job.level} level`,
    import: "Import a project",
    edit: forEdit,
  }[task.kind];
  const pictures = job.images.map((hash, index) => {
    const picture = screenshot(blobUrl(hash), "Sent with the request");
    // The studio serves no SVG as a picture, so such a file is shown by its name.
    picture.addEventListener("error", () => picture.replaceWith(h("span", "badge", job.image_names?.[index] || "picture")), true);
    return picture;
  });
  const element =
    edit?.element && h("p", "mono muted", `${edit.element.description} · ${edit.element.file}:${edit.element.line}`);
  return h("div", "said stack tight", h("p", "", job.overrule ? `Overrule, and check again: ${text}` : text), element, h("div", "row", pictures));
}

/** The phase, the time, the cost so far, and the way to stop. @param {Run} run */
function runMeter(run) {
  const [phase, figures] = [h("span", { class: "grow truncate", role: "status" }), h("span", "muted truncate")];
  let doing = "In the queue, behind other runs";
  const spent = { cost_usd: 0, cost_estimated: false, relayed_usd: 0 };
  /** A run that goes on counts from the time that it had taken, and not from its first start. */
  let [since, taken] = [/** @type {number | null} */ (run.created_at), 0];
  const stop = () => post(`runs/${run.id}/stop`).then(() => (phase.textContent = "Stopping"));
  const tick = () => (figures.textContent = `${duration(Math.max(1000, taken + (since ? Date.now() - since : 0)))} · ${cost(spent)}`);

  /** @param {RunEvent} event */
  function hear(event) {
    if (event.type === "phase") phase.textContent = doing = phaseText(event);
    since ??= event.at;
    if (event.type === "finished") [since, taken] = [null, event.outcome.tally.duration_ms];
    if (event.type === "spent") {
      [spent.cost_usd, spent.cost_estimated] = [event.total_usd, event.estimated];
      if (event.model === "relay") spent.relayed_usd += event.usd;
    }
    tick();
  }

  const connected = (/** @type {boolean} */ is) =>
    void (phase.textContent = is ? doing : "Connection lost. Trying again");
  connected(true);
  tick();
  const element = h(
    "div",
    "card run-meter",
    spinner(),
    phase,
    figures,
    button("Stop", stop, { icon: "stop", look: "small" }),
  );
  return { element, hear, connected, tick };
}

// The proof: each requirement with its verdict, and the steps and screenshots behind it.
import { blobUrl } from "../api.js";
import { columns, meter, ring } from "../ui/charts.js";
import { banner, button, emptyState, scroller } from "../ui/controls.js";
import { screenshot } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { count, words } from "../ui/format.js";
import { coloured } from "../ui/highlight.js";
import { icon } from "../ui/icons.js";
import { STATUSES, mark, seal } from "../ui/status.js";
import { changesPerson, readable } from "../ui/steps.js";
import { ACCESS_SCOPE, accessRow } from "./access.js";
import { notBuiltList, requestMapList } from "./request-map.js";
import { whenChanged } from "./workspace.js";

/** @import { Check, Fault, Finding, Report, Verdict, Version } from "../types.js" */
/** @import { Child } from "../ui/dom.js" */
/** @import { IconName } from "../ui/icons.js" */
/** @import { Panel, Workspace } from "./workspace.js" */

/** @type {Record<Verdict, [string, IconName]>} */
const VERDICTS = {
  PASS: ["good", "check"],
  FAIL: ["bad", "close"],
  PARTIAL: ["warn", "alert"],
  UNTESTED: ["plain", "dash"],
};

/** @param {Workspace} workspace @returns {Panel} */
export function proofPanel(workspace) {
  const element = h("div", "panel");
  const update = whenChanged(
    () => [workspace.version, workspace.busy],
    () => {
      const { version } = workspace;
      if (!version)
        return fill(
          element,
          emptyState(
            "shield",
            "No evidence yet",
            "Once the app builds, a real browser clicks through it, and what it saw appears here.",
          ),
        );
      const parts = [
        verdict(version),
        version.not_built.length > 0 && section("Asked for, and not built", h("div", "card", notBuiltList(version.not_built))),
        ...version.remarks.map((remark) => banner("warn", "note", remark)),
        ...(version.report ? judged(workspace, version, version.report) : [unjudged(workspace, version), whoCanDoWhat(version)]),
        planned(version),
        probed(workspace, version),
      ];
      fill(element, scroller("The proof", "", h("div", "sheet stack loose", parts)));
    },
  );
  return { element, update };
}

/** @param {string} title @param {Child[]} content */
const section = (title, ...content) => h("section", "stack", h("h3", "eyebrow", title), ...content);

/** @param {string} title @param {HTMLElement[]} rows */
const listed = (title, rows) => rows.length > 0 && section(title, h("div", "card flush list", rows));

/** A line that opens on its evidence. @param {Child} summary @param {Child} evidence @param {boolean} open */
const claim = (summary, evidence, open) =>
  h(
    "details",
    { class: "claim", open },
    h("summary", "", summary, icon("chevron", "turns")),
    h("div", "stack", evidence),
  );

/** @param {Version} version */
function verdict({ number, status, report }) {
  const { label, tone, meaning } = STATUSES[status];
  const results = report?.requirement_results ?? [];
  const held = results.filter((result) => result.status === "PASS").length;
  const steps = report?.checks.reduce((sum, check) => sum + (check.failure?.step ?? check.steps.length), 0) ?? 0;
  const detail = report
    ? `Version ${number} · ${count(report.checks.length, "check")} and ${count(steps, "step")} in a real browser · pass mark ${report.threshold}`
    : `Version ${number}`;
  return h(
    "div",
    "verdict",
    report && ring(report.total_score, report.passed ? "good" : "warn"),
    h(
      "div",
      "grow stack tight",
      h("h2", "", report ? `${held} of ${count(results.length, "requirement")} proven` : meaning),
      h("p", "muted", detail),
    ),
    h("p", `stamp ${tone}`, status === "verified" && seal(22), label),
  );
}

/** @param {Version} version */
function planned(version) {
  const items = requestMapList(version);
  return items && section("Asked for, and planned", h("div", "card", items));
}

/** With no report, it rests on the rows that the probe left. @param {Version} version */
function whoCanDoWhat({ report, access }) {
  const rows = (report?.access ?? access).map(accessRow);
  return rows.length > 0 && section("Who can do what", h("p", "muted", ACCESS_SCOPE), h("div", "card flush list", rows));
}

/** @param {Workspace} workspace @param {Version} version */
function unjudged(workspace, version) {
  if (version.status !== "runs" || workspace.busy || workspace.pinned) return null;
  const text =
    "No requirement has been checked yet. Verifying has a model write a spec and checks, which then guard every edit.";
  return banner(
    "info",
    "shield",
    text,
    button("Verify this app", () => workspace.verify(), { look: "small primary" }),
  );
}

/** @param {Workspace} workspace @param {Version} version @param {Report} report */
function judged(workspace, version, report) {
  const shown = (/** @type {Check} */ check) => checkCard(check, version.screenshots[check.id]);
  const requirements = report.requirement_results.map(({ id, text, status, observation, checks }) => {
    const [tone, name] = VERDICTS[status];
    const summary = [
      mark(tone, name),
      h("span", "mono claim-id", id),
      h("span", "grow", text),
      h("span", `badge ${tone}`, words(status)),
    ];
    const behind = report.checks.filter((check) => checks.includes(check.id));
    return claim(
      summary,
      [!behind.some((check) => check.failure) && h("p", "muted", observation), behind.map(shown)],
      status === "FAIL" || status === "PARTIAL",
    );
  });
  const unclaimed = report.checks.filter(
    (check) => !report.requirement_results.some((result) => result.checks.includes(check.id)),
  );
  const retired = report.retired.map(({ id, title, requirement, requirement_text }) =>
    h(
      "div",
      "list-row",
      mark("plain", "history"),
      h(
        "div",
        "grow",
        h("p", "", `${id} ${title}`),
        h("p", "small-print", `${requirement} used to say: ${requirement_text}`),
      ),
    ),
  );
  const designFaults = (report.design_faults ?? []).map(({ kind, severity, message, view }, index) => {
    const hash = version.screenshots[`design-${index}`];
    const tone = severity === "error" ? "bad" : "warn";
    return claim(
      [mark(tone, "alert"), h("span", "grow", message), h("span", `badge ${tone}`, words(kind))],
      [h("p", "muted", `Seen in: ${view}`), hash && screenshot(blobUrl(hash), view)],
      true,
    );
  });
  const answers = report.answers.map(({ question, yes, grade, reason }) =>
    claim(
      [
        mark(yes ? "good" : "warn", yes ? "check" : "close"),
        h("span", "grow", question),
        h("span", "small-print", grade ? `${grade} of 5` : yes ? "Yes" : "No"),
      ],
      h("p", "muted", reason),
      false,
    ),
  );
  const untried = (report.untried ?? []).map(({ name, steps }) =>
    claim(
      [mark("plain", "dash"), h("span", "grow", name.replace(/^./, (first) => first.toUpperCase()))],
      steps.length > 0
        ? [h("p", "muted", "It shows after these steps:"), stepList(steps, Infinity, "plain")]
        : h("p", "muted", "It is on the first page."),
      false,
    ),
  );
  return [
    ...report.doubts.map((doubt) => banner("warn", "alert", [h("b", "", "Not proven. "), doubt])),
    ...report.notes.map((note) => banner("plain", "note", note)),
    listed("Design faults", designFaults),
    listed("Requirements", requirements),
    whoCanDoWhat(version),
    unclaimed.length > 0 && section("Beyond the requirements", unclaimed.map(shown)),
    listed("Not tried by any check", untried),
    listed("Checks retired with their requirement", retired),
    h("div", "tiles halves", breakdown(report), rounds(workspace, version, report)),
    listed("Design, as a model judged the screenshots", answers),
  ];
}

/** @param {string[]} steps @param {number} stoppedAt counted from 1 @param {string} tone of the step at which it stopped */
function stepList(steps, stoppedAt, tone) {
  const items = steps.map((step, index) => {
    /** @type {[string, IconName, string]} */
    const [look, name, said] =
      index + 1 < stoppedAt
        ? ["good", "check", "done"]
        : index + 1 === stoppedAt
          ? [tone, "close", "stopped here"]
          : ["plain", "dash", "not reached"];
    const text = h("span", "", readable(step), h("span", "visually-hidden", ` (${said})`));
    return changesPerson(step) ? h("li", `${look} person`, icon("people"), text) : h("li", look, icon(name), text);
  });
  return items.length > 0 && h("ol", "steps", items);
}

/** @param {Check} check @param {string | undefined} picture */
function checkCard({ id, title, origin, steps, verdict: outcome, failure }, picture) {
  const tone = outcome === "failed" ? "bad" : "warn";
  const source = `${id} · ${origin === "spec" ? "from the spec" : "written by the evaluator"}${outcome === "inconclusive" ? " · inconclusive" : ""}`;
  const text = h(
    "div",
    "grow stack tight",
    h("p", "", h("b", "", title), " ", h("span", "small-print", source)),
    stepList(steps, failure?.step ?? Infinity, tone),
    failure && h("p", `toned ${tone}`, failure.message),
    failure?.diagnosis && h("p", "muted", failure.diagnosis),
  );
  return h(
    "div",
    "check",
    text,
    picture && screenshot(blobUrl(picture), `${title}, ${failure ? "where it stopped" : "at its end"}`),
  );
}

/** @param {Report} report */
function breakdown(report) {
  const rows = Object.entries(report.score_breakdown).map(([name, { score, max, rationale }]) =>
    h(
      "div",
      "stack tight",
      h(
        "p",
        "row",
        h("span", "grow", words(name)),
        max > 0 ? h("b", "", `${Math.round(score)} / ${Math.round(max)}`) : h("span", "muted", "not scored"),
      ),
      meter(score / max, score / max >= report.threshold / 100 ? "good" : "warn"),
      h("p", "small-print", rationale),
    ),
  );
  return h("div", "card", section("Score", rows));
}

/** @param {Workspace} workspace @param {Version} version @param {Report} report */
function rounds(workspace, version, report) {
  const scored = workspace.page.versions.filter(({ score }) => score !== null).slice(-20);
  const points = scored.map(({ number, score, status }) => ({
    label: `v${number}`,
    value: Math.round(score ?? 0),
    tone: status === "verified" ? "good" : "warn",
  }));
  const chart = columns("Score by round", points, String, {
    top: 100,
    line: { label: "Pass", value: report.threshold },
  });
  const look =
    version.thumbnail &&
    h("div", "watch", screenshot(blobUrl(version.thumbnail), "The app as the browser first saw it"));
  return h("div", "card", section("Score by round", chart, h("p", "small-print", report.recommendation), look));
}

/** What the build and the probe found, which needs no spec. @param {Workspace} workspace @param {Version} version */
function probed(workspace, version) {
  /** @param {Fault} fault */
  const faultRow = ({ type, message, file, line, frame, suggestion, steps }) => {
    const source =
      file &&
      h(
        "div",
        "row",
        button(line ? `${file}:${line}` : file, () => workspace.showSource(file, line ?? 1), {
          icon: "code",
          look: "small",
        }),
      );
    const evidence = [
      stepList(steps, steps.length, "bad"),
      frame && h("pre", "quoted", coloured(frame)),
      suggestion && h("p", "muted", suggestion),
      source,
    ];
    return claim(
      [mark("bad", "close"), h("span", "grow", message), h("span", "badge bad", words(type))],
      evidence,
      true,
    );
  };
  /** @param {Finding} finding */
  const findingRow = ({ kind, severity, message, steps }) => {
    const tone = severity === "error" ? "bad" : "warn";
    return claim(
      [mark(tone, "alert"), h("span", "grow", message), h("span", `badge ${tone}`, words(kind))],
      stepList(steps, steps.length, tone) || h("p", "muted", "Loading the page is enough."),
      false,
    );
  };
  const others = version.findings.filter((finding) => finding.severity === "warning" || version.faults.length === 0);
  const repairs = version.repairs.map(({ file, line, message }) =>
    h(
      "div",
      "list-row",
      mark("info", "wrench"),
      h("span", "grow", message),
      h("span", "mono muted", `${file}:${line}`),
    ),
  );
  const sound = ["runs", "verified"].includes(version.status) && [
    h(
      "div",
      "list-row",
      mark("good", "check"),
      h("span", "grow", "Its controls were clicked, and nothing crashed, hung or went blank."),
    ),
  ];
  const look =
    !version.report &&
    version.thumbnail &&
    section(
      "As the browser saw it",
      h("div", "watch", screenshot(blobUrl(version.thumbnail), `Version ${version.number}`)),
    );
  return h(
    "div",
    "stack loose",
    listed("Build and probe", [...(sound || []), ...version.faults.map(faultRow), ...others.map(findingRow)]),
    listed("Repaired by rule, for free", repairs),
    look,
  );
}

// How well, how fast and at what cost apps get made.
import { get } from "../api.js";
import { recall, remember } from "../router.js";
import { bars, columns } from "../ui/charts.js";
import { emptyState, figure, messageOf, segmented, table } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { cost, count, duration, money, percent } from "../ui/format.js";
import { toast } from "../ui/toast.js";
import { layout } from "./layout.js";

/** @import { Counts, Figures, Stats } from "../types.js" */
/** @import { Child } from "../ui/dom.js" */

const PERIODS = [
  { value: "7", label: "7 days" },
  { value: "30", label: "30 days" },
  { value: "", label: "All time" },
];
const DAY_MS = 86_400_000;
const [FEWEST_DAYS, MOST_DAYS] = [7, 90];

export async function statsPage() {
  const body = h("div", "stack");
  /** @param {string} days */
  const load = async (days) => fill(body, report(await get("stats", { days: days || null })));
  /** @param {string} days */
  const change = (days) =>
    load(days).then(
      () => remember("days", days),
      (error) => toast(messageOf(error), "bad"),
    );
  await load(recall("days"));
  const period = segmented("Period", PERIODS, recall("days"), change);
  const head = h("div", "row", h("h1", "", "Statistics"), h("span", "grow"), period);
  return layout("Statistics", "stack loose", head, body);
}

/** @param {number} part @param {number} whole */
const share = (part, whole) => (whole > 0 ? percent(part / whole) : "–");

/** Without the relay's estimate. @param {Figures} figures */
const paid = ({ cost_usd, relayed_usd }) => Math.max(0, cost_usd - relayed_usd);

/** @param {string} title @param {Child[]} content */
const card = (title, ...content) => h("section", "card stack", h("h2", "", title), ...content);

/** @param {Stats} stats */
function report(stats) {
  const { total } = stats;
  const each = total.runs > 0 ? `${money(total.runs_cost_usd / total.runs)} a run` : count(total.calls, "model call");
  const spent =
    total.relayed_usd > 0
      ? figure("Spent", money(paid(total)), `The relay's calls would have cost about ${money(total.relayed_usd)}`)
      : figure("Spent", cost(total), each);
  if (total.runs === 0) {
    if (total.calls > 0) return [h("div", "tiles", spent), spending(stats)];
    const period = recall("days")
      ? "No run ended in this period."
      : "Success rates, cost and time appear here once a run has ended.";
    return [h("div", "card flush", emptyState("chart", "Nothing to count yet", period))];
  }
  const days = everyDay(stats.by_day);
  /** @param {(figures: Figures) => number} pick @param {string} tone */
  const daily = (pick, tone) => days.map(({ label, figures }) => ({ label, value: figures ? pick(figures) : 0, tone }));
  const faults = stats.commonest_faults
    .slice(0, 6)
    .map(({ signature, runs }) => ({ label: signature, value: runs, tone: "bad" }));
  const tiles = [
    figure(
      "Apps that run",
      share(total.in_the_end.ran, total.apps),
      `${share(total.first_try.ran, total.apps)} at the first try, of ${count(total.apps, "app")}`,
    ),
    spent,
    figure(
      "Time for a run",
      duration(total.duration_ms / total.runs),
      `${share(Math.min(total.model_ms, total.duration_ms), total.duration_ms)} of it waiting for models`,
    ),
    figure(
      "Model calls saved",
      total.saved_by_rules + total.saved_by_replay,
      `${total.saved_by_rules} by rules, ${total.saved_by_replay} by replay`,
    ),
  ];
  const charts = [
    card(
      "Runs by day",
      columns(
        "Runs by day",
        daily((figures) => figures.runs, "good"),
        String,
      ),
    ),
    card(
      "Cost by day",
      columns(
        "Cost by day",
        daily(paid, "info"),
        money,
      ),
    ),
    card("How far new apps get", bars(stages(total), percent, 1)),
    card("Commonest faults", faults.length > 0 ? bars(faults, String) : h("p", "muted", "No run has had a fault.")),
  ];
  return [
    h("div", "tiles", tiles),
    h("div", "tiles halves", charts),
    comparison("By model", "Model", stats.by_model),
    comparison("By skill", "Skill", stats.by_skill),
    spending(stats),
  ];
}

/** Days with no run are drawn too, so that the axis is even. @param {Stats["by_day"]} byDay */
function everyDay(byDay) {
  const span = Math.ceil((Date.now() - Date.parse(Object.keys(byDay)[0] ?? "")) / DAY_MS) || 0;
  const length = Math.min(MOST_DAYS, Math.max(FEWEST_DAYS, span));
  return Array.from({ length }, (_, index) => {
    const day = new Date(Date.now() - (length - 1 - index) * DAY_MS);
    const label = day.toLocaleDateString("en", { month: "short", day: "numeric", timeZone: "UTC" });
    return { label, figures: byDay[day.toISOString().slice(0, 10)] };
  });
}

/** @param {Figures} figures */
function stages({ apps, first_try, in_the_end }) {
  /** @type {[keyof Counts, string][]} */
  const names = [
    ["built", "Builds"],
    ["ran", "Runs"],
    ["verified", "Verified"],
  ];
  return names.flatMap(([stage, name]) => [
    { label: `${name} at the first try`, value: first_try[stage] / (apps || 1), tone: "plain" },
    { label: `${name} in the end`, value: in_the_end[stage] / (apps || 1), tone: "good" },
  ]);
}

/** @param {string} title @param {string} heading @param {Record<string, Figures>} groups */
function comparison(title, heading, groups) {
  const rows = Object.entries(groups).map(
    ([name, { runs, apps, first_try, in_the_end, fixes, cost_usd, relayed_usd, duration_ms }]) => [
      h("span", "mono", name),
      runs,
      share(first_try.ran, apps),
      share(in_the_end.ran, apps),
      fixes,
      cost({ cost_usd: cost_usd / runs, relayed_usd: relayed_usd / runs }),
      duration(duration_ms / runs),
    ],
  );
  const headings = [heading, "Runs", "Run at the first try", "Run in the end", "Fixes", "Cost a run", "Time a run"];
  return rows.length > 0 && card(title, table(title, headings, rows));
}

/** @param {Stats} stats */
function spending(stats) {
  const rows = Object.entries(stats.spending).map(([model, spent]) => {
    const { calls, failed, usage } = spent;
    const prompt = usage.input + usage.cache_read + usage.cache_write;
    return [
      h("span", "mono", model),
      calls,
      failed,
      prompt.toLocaleString("en"),
      share(usage.cache_read, prompt),
      usage.output.toLocaleString("en"),
      cost(spent),
    ];
  });
  const headings = ["Model", "Calls", "Failed", "Tokens in", "From cache", "Tokens out", "Cost"];
  return rows.length > 0 && card("Model calls", table("Model calls", headings, rows));
}

//! `vibeproof stats`: how well and how cheaply apps get made, or one run whole.

use std::collections::BTreeMap;
use std::fmt::Write;

use anstyle::Style;
use vibeproof_engine::{Counts, Figures, RunRecord, Stats};
use vibeproof_model::Usage;

use crate::context::Context;
use crate::foreground::describe;
use crate::outcome::{FAINT, Failure, Outcome};
use crate::watch::{cost_in_words, dollars, printable};

const HEADING: Style = Style::new().bold();

#[derive(clap::Args)]
pub struct Args {
    /// Show this run whole. An app's path stands for its latest run
    run: Option<String>,
    /// Only the last N days
    #[arg(long, value_name = "N", conflicts_with = "run")]
    days: Option<u32>,
}

pub async fn run(Args { run, days }: Args, context: &Context) -> Result<Outcome, Failure> {
    let engine = context.engine().await?;
    let Some(mut run) = run else {
        let stats = engine.runs().stats(days).await?;
        return Outcome::new(true, &stats, overview(&stats));
    };
    if let Ok(app) = engine.apps().get(&run).await {
        run = engine.runs().of_app(&app.id, 1).await?.pop().map_or(run, |latest| latest.id);
    }
    let record = engine.runs().record(&run).await?;
    Outcome::new(true, &record, one_run(&record))
}

fn overview(stats: &Stats) -> String {
    let total = &stats.total;
    if total.runs == 0 && stats.spending.is_empty() {
        return "No runs yet".into();
    }
    let mut text = table("All", &BTreeMap::from([("total".to_owned(), total.clone())]));
    text +=
        &(table("By day", &stats.by_day) + &table("By model", &stats.by_model) + &table("By skill", &stats.by_skill));
    let _ =
        writeln!(text, "Model calls saved: {} by rules, {} by replay\n", total.saved_by_rules, total.saved_by_replay);
    section(
        &mut text,
        "Spending",
        stats.spending.iter().map(|(model, it)| {
            format!(
                "{model}: {} calls, {} failed, {}, {}",
                it.calls,
                it.failed,
                tokens(it.usage),
                cost_in_words(it.cost_usd, it.cost_estimated, it.relayed_usd)
            )
        }),
    );
    let faults = stats.commonest_faults.iter().map(|fault| format!("{:>4}  {}", fault.runs, fault.signature));
    section(&mut text, "Commonest faults, by runs", faults);
    section(
        &mut text,
        "Notes: the fault's rate with the note over its rate without, and the 90% interval",
        stats.notes.iter().map(|note| {
            let (effect, runs) = (&note.effect, format!("applied {}, withheld {}", note.applied, note.withheld));
            format!(
                "{} {:.2} ({:.2} to {:.2}) {}, {runs}, {}: {}",
                note.id, effect.ratio, effect.low, effect.high, note.status, note.model, note.text
            )
        }),
    );
    text
}

fn table(title: &str, rows: &BTreeMap<String, Figures>) -> String {
    if rows.is_empty() {
        return String::new();
    }
    let line = |cells: [&str; 10]| {
        let [name, runs, apps, first, last, fixes, rounds, time, cached, cost] = cells;
        format!("{name:<28}{runs:>6}{apps:>6}{first:>15}{last:>15}{fixes:>7}{rounds:>7}{time:>8}{cached:>8}{cost:>14}")
    };
    let head = line([title, "runs", "apps", "first try", "in the end", "fixes", "rounds", "s/run", "cached", "cost"]);
    let stages = line(["", "", "", "built/ran/ver.", "built/ran/ver.", "", "", "", "", ""]);
    let mut text = format!("{HEADING}{head}{HEADING:#}\n{FAINT}{}{FAINT:#}\n", stages.trim_end());
    for (name, it) in rows {
        let counts = |counts: Counts| format!("{}/{}/{}", counts.built, counts.ran, counts.verified);
        let cells = [
            printable(name),
            it.runs.to_string(),
            it.apps.to_string(),
            counts(it.first_try),
            counts(it.in_the_end),
            it.fixes.to_string(),
            it.rounds.to_string(),
            (it.duration_ms / 1000 / u64::from(it.runs.max(1))).to_string(),
            format!("{}%", it.usage.cache_read * 100 / it.usage.prompt().max(1)),
            dollars((it.cost_usd - it.relayed_usd).max(0.0), it.cost_estimated && it.cost_usd > it.relayed_usd),
        ];
        let _ = writeln!(text, "{}", line(cells.each_ref().map(String::as_str)));
    }
    text + "\n"
}

fn one_run(RunRecord { run, versions, calls }: &RunRecord) -> String {
    let mut text = run.outcome.as_ref().map_or_else(|| format!("The run is {}\n", run.state.as_str()), describe) + "\n";
    if let Some(metrics) = run.outcome.as_ref().map(|outcome| &outcome.metrics) {
        section(&mut text, "Served by", std::iter::once(metrics.tiers.join(", then ")));
        section(&mut text, "Notes applied", metrics.notes_applied.iter().cloned());
        section(&mut text, "Notes withheld", metrics.notes_withheld.iter().cloned());
    }
    section(
        &mut text,
        "Versions",
        versions.iter().flat_map(|version| {
            let head = &version.head;
            let score = head.score.map(|score| format!(", score {score}")).unwrap_or_default();
            let repairs = version.body.repairs.iter().map(|repair| format!("   repaired {repair}"));
            let failures = version.failures().into_iter().map(|failure| format!("   {failure}"));
            [format!("{}. {}: {}{score}", head.number, head.label, head.status.as_str())]
                .into_iter()
                .chain(repairs)
                .chain(failures)
        }),
    );
    section(
        &mut text,
        "Calls",
        calls.iter().map(|call| {
            let failure = call.failure.as_ref().map(|reason| format!(", failed: {reason}")).unwrap_or_default();
            let (cost, seconds) =
                (cost_in_words(call.cost_usd, call.estimated, call.relayed_usd()), call.duration_ms as f64 / 1000.0);
            format!("{} {}: {}, {cost}, {seconds:.1} s{failure}", call.role, call.model, tokens(call.usage))
        }),
    );
    text
}

fn section(text: &mut String, title: &str, lines: impl Iterator<Item = String>) {
    let lines: String = lines.map(|line| format!("  {}\n", printable(&line))).collect();
    if !lines.is_empty() {
        let _ = writeln!(text, "{HEADING}{title}{HEADING:#}\n{lines}");
    }
}

fn tokens(usage: Usage) -> String {
    format!("{} tokens in ({} from the cache), {} out", usage.prompt(), usage.cache_read, usage.output)
}

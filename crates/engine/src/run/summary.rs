//! Computes a run's outcome from its stored versions and calls.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering;

use vibeproof_memory::{Context, Pick, Selection};
use vibeproof_model::Role;
use vibeproof_runner::text::counted;
use vibeproof_store::{App, Status, now};

use crate::backend::functions::REAL_SERVICE_UNTRIED;
use crate::notes::observed_faults::observed_faults;
use crate::run::context::RunContext;
use crate::run::journal::JournalKey;
use crate::run::ledger::REMOTE;
use crate::run::remote::RemoteResult;
use crate::{Ending, Level, Result, RunMetrics, RunOutcome, RunRecord, Task, Version};

pub fn blank(app: &App, level: Level, ending: Ending) -> RunOutcome {
    RunOutcome {
        app: app.id.clone(),
        path: app.path.clone(),
        run: None,
        level,
        ending,
        status: app.status,
        version: app.version,
        score: app.score,
        not_built: app.not_built.clone(),
        question: None,
        best_version: None,
        decisions: Vec::new(),
        proposals: Vec::new(),
        message: String::new(),
        still_failing: Vec::new(),
        cost_usd: 0.0,
        cost_estimated: false,
        relayed_usd: 0.0,
        metrics: RunMetrics::default(),
    }
}

pub async fn summarize(
    ctx: &RunContext,
    record: &RunRecord,
    ending: Ending,
    cause: Option<String>,
) -> Result<RunOutcome> {
    let app = ctx.engine.apps().get(&ctx.app.id).await?;
    let shown = record.versions.iter().find(|version| Some(version.head.number) == app.version);
    let mut outcome = RunOutcome { run: Some(record.run.id.clone()), ..blank(&app, ctx.job.level, ending) };
    let best_number = ctx.best_version.load(Ordering::Relaxed);
    let last_evaluated = || record.versions.iter().rfind(|version| version.body.report.is_some());
    let best = record.versions.iter().find(|version| version.head.number == best_number).or_else(last_evaluated);
    if let Some(Version { head, body }) = best {
        (outcome.best_version, outcome.proposals) = (Some(head.number), body.proposals.clone());
        outcome.decisions = body.report.iter().flat_map(|report| report.decisions.clone()).collect();
    }
    outcome.message = cause.unwrap_or_else(|| message(ending, ctx.job.level, shown, app.version.is_some()).into());
    let is_cut_short = matches!(ending, Ending::Stopped | Ending::Capped | Ending::Failed);
    if is_cut_short && shown.is_none() && matches!(ctx.job.task, Task::Edit { .. }) {
        outcome.message = format!("Your change was not applied. {}", outcome.message);
    }
    let is_faulty_import = ending == Ending::Exhausted && matches!(ctx.job.task, Task::Import { .. });
    if is_faulty_import && shown.is_some_and(|version| version.body.site.is_some()) {
        outcome.message = "It is imported and can be opened, but the probe found faults".into();
    }
    let holes: usize = shown.iter().flat_map(|version| &version.body.access).map(|records| records.holes.len()).sum();
    if (ending == Ending::Reached || is_faulty_import) && ctx.job.level == Level::Quick && holes > 0 {
        outcome.message += &format!(". The access proof found {}", counted(holes, "hole"));
    }
    for remark in shown.iter().flat_map(|version| &version.body.remarks).filter(|it| it.ends_with(REAL_SERVICE_UNTRIED))
    {
        outcome.message += &format!(". {}", remark.trim_end_matches('.'));
    }
    if ending != Ending::Reached {
        outcome.still_failing = best.or(shown).or(record.versions.last()).map(Version::failures).unwrap_or_default();
    }
    outcome.set_cost(&record.calls);
    outcome.metrics = metrics(ctx, record, shown).await?;
    // An app that the user has not agreed to is no failed attempt in the statistics.
    outcome.metrics.generated &= ending != Ending::AwaitingConfirmation;

    if let Some(RemoteResult { finished, .. }) = ctx.journal_entry(JournalKey::RemoteOutcome).await? {
        match finished {
            Some(remote) => {
                (outcome.decisions, outcome.proposals) = (remote.decisions, remote.proposals);
                outcome.metrics = RunMetrics { tiers: vec!["remote".into()], ..remote.metrics };
            }
            None => outcome.metrics.tiers.insert(0, "remote".into()),
        }
    }
    Ok(outcome)
}

fn message(ending: Ending, level: Level, shown: Option<&Version>, has_version: bool) -> &'static str {
    let runs = shown.is_some_and(|version| version.head.status >= Status::Runs);
    let is_proven = runs && shown.is_some_and(|it| it.body.report.as_ref().is_none_or(|report| report.passed));
    let earlier_stays = shown.is_none() && has_version;
    match ending {
        Ending::Reached if level == Level::Quick => "It loads, and survives being clicked",
        Ending::Reached => "Every requirement held in a real browser",
        Ending::Approved => "Approved as it is",
        Ending::Answered => "Nothing was changed",
        Ending::AwaitingReview => "It awaits your review",
        Ending::Unproven if is_proven => {
            "The change is in, but no steps caused the reported error before it, so the fix is not confirmed"
        }
        Ending::Unproven if earlier_stays => "The new version could not be proved, so the earlier one stays",
        Ending::Exhausted | Ending::Plateaued if earlier_stays => {
            "The new version does not work, so the earlier one stays"
        }
        Ending::Exhausted if runs => "The rounds ran out or gave nothing that runs; the best version is kept",
        Ending::Exhausted => "The fixes did not get it working",
        Ending::Plateaued => "Three changes of approach did not help; the best version is kept",
        Ending::Unproven => "Nothing fails, but not everything could be proved",
        Ending::Regressed => "The change breaks something that worked, so the earlier version stays",
        Ending::AwaitingConfirmation | Ending::Capped | Ending::Stopped | Ending::Failed => {
            "Stopped; ask again to go on without paying twice"
        }
    }
}

/// A large app's first versions have only some of its features, and are not probed.
pub fn first_whole(versions: &[Version]) -> Option<&Version> {
    let is_whole = |it: &&Version| it.body.unwritten_features.is_empty() && it.head.status != Status::Unchecked;
    versions.iter().find(|it| is_whole(it) || !it.body.faults.is_empty()).or(versions.first())
}

/// A fix is made from a faulty version of the same run. A new round starts from a version that runs.
fn is_fix_of(version: &Version, parent: &Version) -> bool {
    version.body.parent == Some(parent.head.number) && !parent.body.faults.is_empty()
}

async fn metrics(
    ctx: &RunContext,
    RunRecord { run, versions, calls }: &RunRecord,
    shown: Option<&Version>,
) -> Result<RunMetrics> {
    let count = |holds: &dyn Fn(&Version) -> bool| versions.iter().filter(|version| holds(version)).count() as u32;
    let calls: Vec<_> = calls.iter().filter(|call| call.role != Role::Learn && call.model != REMOTE).collect();
    let faults: BTreeSet<_> = versions.iter().flat_map(observed_faults).map(|it| it.signature.to_string()).collect();
    let first_reply = calls.iter().find(|call| call.role == Role::Generate && call.failure.is_none());
    // A run that goes on after it has ended still has that outcome.
    let duration_ms = match &run.outcome {
        Some(earlier) => earlier.metrics.duration_ms + ctx.started.elapsed().unwrap_or_default().as_millis() as u64,
        None => (now() - run.created_at).max(0) as u64,
    };
    let mut metrics = RunMetrics {
        generated: run.job.task == Task::Generate,
        tiers: vec!["local".into()],
        model: first_reply.map(|call| call.model.clone()),
        first_try: first_whole(versions).map(Version::progress).unwrap_or_default(),
        in_the_end: shown.map(Version::progress).unwrap_or_default(),
        fixes: count(&|version| versions.iter().any(|parent| is_fix_of(version, parent))),
        rounds: ctx.round.load(Ordering::Relaxed),
        calls: calls.len() as u32,
        duration_ms,
        model_ms: calls.iter().map(|call| call.duration_ms).sum(),
        repairs: versions.iter().map(|version| version.body.repairs.len() as u32).sum(),
        saved_by_rules: count(&|version| !version.body.repairs.is_empty() && version.progress().built),
        saved_by_replay: count(&|version| version.body.report.as_ref().is_some_and(|it| it.model_use.calls == 0)),
        faults: faults.into_iter().collect(),
        ..RunMetrics::default()
    };
    calls.iter().for_each(|call| metrics.usage += call.usage);
    if let Some((context, selection)) = ctx.journal_entry::<(Context, Selection)>(JournalKey::Notes).await? {
        let ids = |picks: Vec<Pick>| picks.into_iter().map(|pick| pick.id).collect();
        (metrics.notes_applied, metrics.notes_withheld) = (ids(selection.applied), ids(selection.withheld));
        metrics.skills = context.skills;
    }
    Ok(metrics)
}

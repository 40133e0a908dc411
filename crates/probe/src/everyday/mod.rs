//! The everyday defects that concern data, with one file for each kind.
//!
//! A [`Session`] learns a list by adding two records whose names occur nowhere else. Experiments then share sessions,
//! and each adds the rows that it lacks. One that suspects a defect runs again alone on a fresh page, and is reported
//! only if it suspects the same there, and its last expectation fails.

mod altered_input;
mod cancel_saves;
mod entry;
mod experiments;
mod list;
mod lost_data;
mod new_row;
mod reloading;
mod repeated_action;
mod row_controls;
mod session;
mod stale_view;
mod view;
mod wrong_row;

use std::collections::BTreeSet;

use futures::future::BoxFuture;
use futures::{FutureExt, StreamExt, TryStreamExt, stream};
use vibeproof_browser::{Author, BrowserError};
use vibeproof_runner::Launcher;
use vibeproof_spec::{Finding, FindingKind, Severity, Step};

use self::experiments::{Batch, Experiment};
use self::list::List;
use self::new_row::NewRow;
use self::session::{Attempt, Halt, Session, unless_stuck};
use crate::evidence::Evidence;
use crate::map::ControlMap;

/// Midnight in UTC falls on the day before in the first, and midnight in the second falls on the day before in UTC.
const WEST: &str = "America/Los_Angeles";
const EAST: &str = "Asia/Tokyo";
const MAX_CANDIDATES: usize = 5;
/// More findings of one kind in one list mostly have the same cause.
const MAX_OF_A_KIND: usize = 2;
/// How many actions it may take to show one suspected defect again.
const ACTIONS_TO_CONFIRM: usize = 90;

/// What an experiment has seen once.
struct Suspicion {
    kind: FindingKind,
    message: String,
    steps: Vec<Step>,
    /// It should fail after the steps.
    expectation: Option<Step>,
    /// Steps without the supposed cause, which must all pass on a fresh page.
    control: Option<Vec<Step>>,
}

impl Session<'_> {
    fn suspect(&self, kind: FindingKind, message: String, expectation: Option<Step>) -> Suspicion {
        Suspicion { kind, message, steps: self.past.steps.clone(), expectation, control: None }
    }
}

#[derive(Default)]
pub struct Results {
    pub findings: Vec<Finding>,
    /// Crashes and other faults that showed on the way, and the count of actions.
    pub evidence: Evidence,
    /// The experiments' own actions, without those that confirmed a finding.
    spent: usize,
}

impl Results {
    fn absorb(&mut self, other: Self) {
        self.findings.extend(other.findings);
        self.evidence.absorb(other.evidence);
        self.spent += other.spent;
    }

    fn of(session: &mut Session, findings: Vec<Finding>, confirming: usize) -> Self {
        session.close();
        let mut evidence = Evidence { actions: session.actions, ..Evidence::default() };
        for (crash, steps) in std::mem::take(&mut session.crashes) {
            evidence.add_crash(&crash, vec![steps], false, false);
        }
        Self { findings, evidence, spent: session.actions - confirming }
    }
}

/// Runs the experiments on the lists that the walk has come across, in about `actions` actions and `at_once` pages.
pub fn examine<'a>(
    launcher: &'a Launcher<'a>,
    map: &'a ControlMap,
    held_at_load: &'a BTreeSet<String>,
    actions: usize,
    at_once: usize,
) -> BoxFuture<'a, Result<Results, BrowserError>> {
    Box::pin(async move {
        let mut results = Results::default();
        let mut shapes = Vec::new();
        let candidates = List::candidates(map);
        for list in candidates.into_iter().take(MAX_CANDIDATES) {
            // Rows that the user made are not ours to change, and those of a list with a form have had their turn.
            let is_spared = launcher.app.policy.changes_shared_data(Author::Tool) || !shapes.is_empty();
            if results.spent >= actions || (list.form.is_none() && is_spared) {
                break;
            }
            let mut session = Session::new(launcher, held_at_load, list, actions - results.spent);
            let zone = session.list.form.as_ref().is_some_and(|form| form.has_date).then_some(WEST);
            let learnt = async {
                session.restart(zone).await?;
                session.learn_list().await
            };
            let learnt = learnt.boxed().await;
            tracing::debug!(?learnt, shape = ?session.list.shape, "learnt a list");
            match learnt {
                Err(Halt::Browser(ours)) => return Err(ours),
                Ok(()) if !shapes.contains(&session.list.shape) => {
                    shapes.extend(session.list.shape.clone().map(Some));
                    results.absorb(examine_list(launcher, held_at_load, session, at_once).boxed().await?);
                }
                _ => results.absorb(Results::of(&mut session, Vec::new(), 0)),
            }
        }
        Ok(results)
    })
}

async fn examine_list<'a>(
    launcher: &'a Launcher<'a>,
    held_at_load: &'a BTreeSet<String>,
    mut session: Session<'a>,
    at_once: usize,
) -> Result<Results, BrowserError> {
    let (first, others) = experiments::plan(&session);
    let weight = |batch: &Batch| batch.experiments.iter().map(|it| it.weight()).sum::<usize>() + 1;
    let (left, total) =
        (session.max_actions.saturating_sub(session.actions), others.iter().chain([&first]).map(weight).sum::<usize>());
    let share = |batch: &Batch| left * weight(batch) / total;
    let new_row =
        session.list.first_addition.clone().zip(session.list.shape.clone()).filter(|_| session.list.first_rows > 0);
    let others: Vec<_> = others
        .into_iter()
        .map(|batch| (Session::new(launcher, held_at_load, session.list.clone(), share(&batch)), batch))
        .collect();
    session.max_actions = session.actions + share(&first);
    let mut jobs: Vec<BoxFuture<Result<Results, BrowserError>>> = Vec::new();
    for (session, batch) in std::iter::once((session, first)).chain(others) {
        jobs.push(run_batch(session, batch).boxed());
    }
    if let Some(((name, steps), shape)) = new_row {
        jobs.push(Box::pin(async move {
            let evidence = new_row::explore(launcher, &NewRow { steps, name, shape }).await?;
            Ok(Results { evidence, ..Results::default() })
        }));
    }
    // In any order, so that a short job does not leave its page idle behind a long one.
    let numbered: Vec<_> = jobs
        .into_iter()
        .enumerate()
        .map(|(at, job)| job.map(move |done| done.map(|done| (at, done))).boxed())
        .collect();
    let mut finished: Vec<(usize, Results)> =
        stream::iter(numbered).buffer_unordered(at_once).try_collect().boxed().await?;
    finished.sort_by_key(|(at, _)| *at);
    let mut results = Results::default();
    finished.into_iter().for_each(|(_, more)| results.absorb(more));
    Ok(results)
}

async fn run_batch(mut session: Session<'_>, batch: Batch) -> Result<Results, BrowserError> {
    let (mut findings, mut confirming) = (Vec::<Finding>::new(), 0);
    for experiment in batch.experiments {
        let is_known = |kind| findings.iter().filter(|finding| finding.kind == kind).count() >= MAX_OF_A_KIND;
        let repeats_cause =
            experiment == Experiment::EditorInSecondTab && findings.iter().any(|it| it.kind == FindingKind::LostData);
        if experiment.kind().is_some_and(is_known) || repeats_cause {
            continue;
        }
        let is_alone = !session.is_open();
        let outcome = async {
            if is_alone {
                session.restart(batch.zone).await?;
            }
            let Some(suspicion) = experiment.run(&mut session).await? else { return Ok(None) };
            let (before, limit) = (session.actions, session.max_actions);
            session.max_actions = before + ACTIONS_TO_CONFIRM;
            let confirmed = confirm(&mut session, experiment, suspicion, is_alone).await;
            confirming += session.actions - before;
            session.max_actions = limit + session.actions - before;
            session.close();
            confirmed
        };
        let outcome = outcome.boxed().await;
        tracing::debug!(?experiment, ?outcome, "ran an experiment");
        match outcome {
            Ok(finding) => findings.extend(finding),
            Err(Halt::Stuck) => session.close(),
            Err(Halt::Finished) => break,
            Err(Halt::Browser(ours)) => return Err(ours),
        }
    }
    Ok(Results::of(&mut session, findings, confirming))
}

/// `is_alone`: the suspicion comes from a page on which no other experiment has run.
async fn confirm(
    session: &mut Session<'_>,
    experiment: Experiment,
    first: Suspicion,
    is_alone: bool,
) -> Attempt<Option<Finding>> {
    let (kind, zone) = (first.kind, session.zone);
    // The time zone is named only where it may be the cause.
    let needs_zone = kind == FindingKind::AlteredInput && experiment != Experiment::Markup;
    let mut suspicion = first;
    if !is_alone || (zone.is_some() && !needs_zone) {
        session.restart(zone.filter(|_| needs_zone)).await?;
        match unless_stuck(experiment.run(session).await)?.flatten() {
            Some(again) if again.kind == kind => suspicion = again,
            _ => return Ok(None),
        }
    }
    let Suspicion { message, mut steps, expectation, control, .. } = suspicion;
    if let Some(expectation) = expectation {
        if steps != session.past.steps {
            replay(session, &steps).await?;
        }
        if session.holds(expectation.clone()).await? {
            return Ok(None);
        }
        steps.push(expectation);
    }
    if let Some(control) = control {
        replay(session, &control).await?;
    }
    Ok(Some(Finding::new(kind, Severity::Warning, message, steps)))
}

async fn replay(session: &mut Session<'_>, steps: &[Step]) -> Attempt {
    let zone = [WEST, EAST, "UTC"].into_iter().find(|zone| steps.first() == Some(&Step::Timezone((*zone).to_owned())));
    session.restart_at_once(zone).await?;
    for step in &steps[usize::from(zone.is_some())..] {
        session.run(step.clone()).await?;
    }
    Ok(())
}

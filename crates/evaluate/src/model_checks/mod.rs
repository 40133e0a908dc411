//! The model's checks: replaying the saved ones, having the rest written, and settling whose fault a failure is.

mod batches;
mod cases;
mod causes;
mod conversation;
mod coverage;
mod entry;
mod looks;
mod prompt;
mod rewrite;
mod rulings;
mod strength;

use std::collections::{BTreeMap, BTreeSet};

use sha2::{Digest, Sha256};
use vibeproof_probe::FoundControl;
use vibeproof_spec::Spec;

pub(crate) use self::conversation::{AppDescription, Pending};
use self::entry::{Entry, State};
pub(crate) use self::entry::{page_digest, read_steps};
pub(crate) use self::prompt::RULES;
use self::strength::Control;
pub(crate) use self::strength::proves;
use crate::checks::{CaseList, Cases};
use crate::{Check, CheckOrigin, CheckResult, CheckStatus, Checks, Edit, EvaluateError, SavedDesign, StepFailure};
use vibeproof_runner::{Cause, Exchange, Purpose, Runner, StepList, Trace};

pub(crate) struct ModelChecks<'a> {
    spec: &'a Spec,
    runner: &'a Runner<'a>,
    entries: Vec<Entry>,
    last_number: u32,
    edit: Option<&'a Edit>,
    /// The checks from before the edit whose requirement still stands, under its present id.
    previous: Vec<Check>,
    /// Ids of requirements that lost a scenario because the user ruled it outdated.
    pub lost_scenarios: BTreeSet<String>,
    pub design: Option<SavedDesign>,
    /// The model's reasons for leaving requirements unchecked, by id.
    pub skipped: BTreeMap<String, String>,
    pub notes: Vec<String>,
    /// Calls were given up because their replies held nothing in the form that was asked for.
    pub had_unreadable_replies: bool,
    /// Fresh checks have been asked for.
    pub is_refreshed: bool,
    /// By the id of their requirement.
    cases: BTreeMap<String, CaseList>,
    /// Some were listed in this evaluation.
    has_listed_cases: bool,
    /// What a crawl or the probe found the app to have.
    pub found_controls: Option<Vec<FoundControl>>,
    /// The model has been shown which of them are untried.
    has_shown_untried: bool,
}

pub(crate) fn digest(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(&Sha256::digest(bytes)[..6])
}

impl<'a> ModelChecks<'a> {
    /// `saved` holds only checks whose requirement is in the spec. Their numbers go on from `last_number`.
    pub fn new(
        spec: &'a Spec,
        runner: &'a Runner<'a>,
        options: &'a crate::EvaluationOptions,
        saved: Checks,
        last_number: u32,
    ) -> Self {
        let edit = options.edit.as_ref();
        let with_cases = saved.checks.iter().filter(|check| !check.cases.listed.0.is_empty());
        let cases = with_cases.map(|check| (check.requirement.clone(), check.cases.listed.clone())).collect();
        let mut model_checks = Self {
            spec,
            runner,
            entries: saved.checks.into_iter().map(Entry::new).collect(),
            last_number,
            edit,
            previous: edit.map(|edit| edit.previous_checks.for_spec(spec).0.checks).unwrap_or_default(),
            lost_scenarios: BTreeSet::new(),
            design: saved.design,
            skipped: BTreeMap::new(),
            notes: Vec::new(),
            had_unreadable_replies: false,
            is_refreshed: false,
            cases,
            has_listed_cases: false,
            found_controls: None,
            has_shown_untried: false,
        };
        model_checks.apply_edit();
        model_checks
    }

    /// Runs the checks that have not run, and the controls of the new ones that hold.
    pub async fn run_pending(&mut self) -> Result<(), EvaluateError> {
        let unrun = (0..self.entries.len()).filter(|&index| matches!(self.entries[index].state, State::Unrun));
        let first =
            self.run(unrun.map(|index| (index, self.entries[index].step_list(Purpose::Check))).collect()).await?;
        let (mut held, mut failed) = (Vec::new(), Vec::new());
        for (index, run) in first {
            self.entries[index].exchanges = run.exchanges;
            self.entries[index].step_log = run.step_log;
            match run.stops.first().map(|stop| stop.cause) {
                None => held.push((index, run.screenshot)),
                Some(Cause::Target | Cause::Unmet) if self.runner.can_repeat() => failed.push((index, run.stops)),
                Some(_) => self.entries[index].fail(run.stops),
            }
        }

        // The first failure stands. A second run only shows the later ones, or that the check is flaky.
        let repeats = failed.iter().map(|&(index, _)| (index, self.entries[index].step_list(Purpose::Retry))).collect();
        for ((index, mut stops), (_, repeat)) in failed.into_iter().zip(self.run(repeats).await?) {
            match repeat.stops.first() {
                None => stops[0].failure.message += " (flaky: it held on a second run)",
                Some(stop) if stop.cause == Cause::Internal => {}
                Some(stop) if stop.cause == Cause::Broke || stop.failure.step == stops[0].failure.step => {
                    stops = repeat.stops;
                }
                Some(_) => {}
            }
            self.entries[index].fail(stops);
        }

        // What the first run left on a shared server would be taken for the starting data.
        if !self.runner.can_repeat() && self.runner.uses_server() {
            held.iter().for_each(|&(index, _)| self.entries[index].controls.retain(|it| !it.is_of_effect()));
        }
        let controls = |&(index, _): &(usize, _)| {
            let entry: &Entry = &self.entries[index];
            entry
                .controls
                .iter()
                .map(move |it| (index, StepList { steps: it.steps.clone(), ..entry.step_list(Purpose::Control) }))
        };
        let mut runs = self.run(held.iter().flat_map(controls).collect()).await?;
        let all = held.iter().flat_map(|&(index, _)| &self.entries[index].controls);
        let blocked = |(control, (index, run)): (&Control, &(usize, Trace))| {
            let steps = control.way_round(&run.stops)?.to_vec();
            Some((*index, StepList { steps, ..self.entries[*index].step_list(Purpose::Control) }))
        };
        let second_tries: Vec<_> = all.zip(&runs).map(blocked).collect();
        let places: Vec<usize> = (0..runs.len()).filter(|&place| second_tries[place].is_some()).collect();
        for (place, run) in places.into_iter().zip(self.run(second_tries.into_iter().flatten().collect()).await?) {
            runs[place] = run;
        }
        for (index, screenshot) in held {
            let entry = &mut self.entries[index];
            let runs = runs.iter().filter(|(of, _)| *of == index);
            // A control that our own error stopped has not shown that the check can fail.
            if let Some(stop) = runs.clone().flat_map(|(_, run)| &run.stops).find(|stop| stop.cause == Cause::Internal)
            {
                entry.state = State::Inconclusive(StepFailure::saying(&stop.failure.message));
                continue;
            }
            match entry.controls.iter().zip(runs).find(|(control, (_, run))| !control.failed_as_it_must(&run.stops)) {
                Some((control, _)) => entry.reject(control.objection.clone()),
                None => self.notes.extend(entry.hold(screenshot)),
            }
        }
        Ok(())
    }

    async fn run(&self, lists: Vec<(usize, StepList)>) -> Result<Vec<(usize, Trace)>, EvaluateError> {
        let (indices, lists): (Vec<_>, Vec<_>) = lists.into_iter().unzip();
        Ok(indices.into_iter().zip(self.runner.run_all(&lists).await?).collect())
    }

    /// Settles what no model has settled, where there is none or its calls have run out. A check that failed is kept.
    pub fn settle(&mut self, model_was_asked: bool) {
        let mut given_up = Vec::new();
        self.entries.retain_mut(|entry| {
            if !entry.needs_model() {
                return true;
            }
            if entry.awaits_ordered_rewrite() {
                return false;
            }
            let is_kept = entry.settle(model_was_asked) || !model_was_asked;
            if !is_kept {
                given_up.push(format!("{} for {}", entry.check.id(), entry.check.requirement));
            }
            is_kept
        });
        if !given_up.is_empty() {
            self.notes.push(format!(
                "The model did not get these checks right, so they were left out: {}.",
                given_up.join(", ")
            ));
        }
    }

    /// Adds a check that has already failed, and whose failure a model has blamed on the app. It gets the next number.
    pub fn add_failed(&mut self, check: Check, failure: StepFailure) {
        self.last_number += 1;
        let entry = Entry::new(Check { number: self.last_number, ..check });
        self.entries.push(Entry { state: State::Failed(failure), ..entry });
    }

    pub fn count(&self) -> usize {
        self.entries.len()
    }

    pub fn all_held(&self) -> bool {
        self.entries.iter().all(|entry| matches!(entry.state, State::Held(_)))
    }

    pub fn exchanges(&self) -> impl Iterator<Item = &Exchange> {
        self.entries.iter().flat_map(|entry| &entry.exchanges)
    }

    fn in_spec_order(&self) -> Vec<&Entry> {
        let mut entries: Vec<_> = self.entries.iter().collect();
        entries.sort_by_key(|entry| self.spec.requirements.iter().position(|of| of.id == entry.check.requirement));
        entries
    }

    /// What is worth saving. A check that is being rewritten is saved as it was.
    pub fn checks(&self) -> Checks {
        let saved = |entry: &Entry| match (&entry.failed, &entry.state) {
            (None, State::Rejected { .. }) => None,
            _ => {
                let check = entry.standing_check().clone();
                let listed = self.cases.get(&check.requirement).cloned().unwrap_or_default();
                Some(Check { cases: Cases { listed, tried: check.cases.tried.clone() }, ..check })
            }
        };
        Checks { checks: self.in_spec_order().into_iter().filter_map(saved).collect(), design: self.design.clone() }
    }

    pub fn results(&self) -> Vec<CheckResult> {
        let result = |Entry { check, state, step_log, .. }: &Entry| {
            let (verdict, failure) = match state {
                State::Held(_) => (CheckStatus::Held, None),
                State::Failed(failure) => (CheckStatus::Failed, Some(failure.clone())),
                State::Inconclusive(failure) => (CheckStatus::Inconclusive, Some(failure.clone())),
                _ => (CheckStatus::Inconclusive, Some(StepFailure::saying("not run"))),
            };
            let (id, covers) = (check.id(), Vec::from_iter((!check.from_hunt).then(|| check.requirement.clone())));
            let Check { title, kind, steps, .. } = check.clone();
            let screenshot = if let State::Held(screenshot) = state { screenshot.clone() } else { None };
            CheckResult {
                id,
                title,
                covers,
                kind,
                origin: CheckOrigin::Model,
                steps,
                verdict,
                failure,
                screenshot,
                step_log: step_log.clone(),
            }
        };
        self.in_spec_order().into_iter().map(result).collect()
    }
}

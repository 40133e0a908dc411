//! The model's checks: replaying the saved ones, having the rest written, and settling whose fault a failure is.

mod conversation;
mod prompt;
mod strength;

use std::collections::BTreeMap;

use sha2::{Digest, Sha256};
use vibeproof_spec::{Property, Sight, Spec, Step};

pub(crate) use self::conversation::{Agenda, Scene};
pub(crate) use self::prompt::RULES;
use crate::run::{Cause, Exchange, Job, Purpose, Run, Runner, Stop};
use crate::{Check, CheckResult, Checks, EvaluateError, Failure, Origin, SavedDesign, Screenshot, Verdict};

pub(crate) struct Exam<'a> {
    spec: &'a Spec,
    runner: &'a Runner<'a>,
    entries: Vec<Entry>,
    last_number: u32,
    pub design: Option<SavedDesign>,
    /// The model's reasons for leaving requirements unchecked, by id.
    pub skipped: BTreeMap<String, String>,
    pub notes: Vec<String>,
    /// Fresh checks have been asked for.
    pub is_refreshed: bool,
}

struct Entry {
    check: Check,
    state: State,
    /// The check as it was saved and how it failed, while the model rewrites it. A rewrite must prove as much.
    saved: Option<(Check, Stop)>,
    /// Of its last run.
    exchanges: Vec<Exchange>,
}

enum State {
    Unrun,
    Held(Option<Screenshot>),
    Failed(Failure),
    Inconclusive(Failure),
    /// It failed twice, and the fault may be the check's.
    Doubted(Vec<Stop>),
    /// It cannot be used, whatever the app does. `written` is its steps as the model gave them.
    SentBack {
        written: String,
        why: String,
    },
}

impl Entry {
    fn job(&self, purpose: Purpose) -> Job {
        Job { id: self.check.id(), title: self.check.title.clone(), steps: self.check.steps.clone(), purpose }
    }

    fn needs_model(&self) -> bool {
        matches!(self.state, State::Doubted(_) | State::SentBack { .. })
    }

    fn send_back(&mut self, why: impl Into<String>) {
        self.state = State::SentBack { written: vibeproof_spec::steps_to_yaml(&self.check.steps), why: why.into() };
    }

    /// Sorts a failure that has come twice.
    fn fail(&mut self, stops: Vec<Stop>) {
        let Stop { cause, failure } = stops[0].clone();
        let check = &self.check;
        let known = check.fault.as_ref().filter(|fault| fault.step == failure.step);
        let is_as_before = known.is_some_and(|fault| fault.page == page_digest(&failure.snapshot));
        let may_have_moved =
            cause == Cause::Target || check.steps.get(failure.step - 1).is_some_and(looks_for_elements);
        match cause {
            Cause::WriteHeld => self.state = State::Inconclusive(failure),
            Cause::Refused if check.proven => self.state = State::Inconclusive(failure),
            Cause::Refused => self.send_back(format!("step {}: {}", failure.step, failure.message)),
            Cause::Broke => self.state = State::Failed(failure),
            _ if is_as_before => {
                self.state =
                    State::Failed(Failure { diagnosis: known.map(|fault| fault.diagnosis.clone()), ..failure });
            }
            _ if check.proven && !may_have_moved => self.state = State::Failed(failure),
            _ => {
                if check.proven || check.fault.is_some() {
                    self.saved.get_or_insert_with(|| (check.clone(), stops[0].clone()));
                }
                self.state = State::Doubted(stops);
            }
        }
    }
}

/// Whether the step would fail if the markup changed, though the app still did right.
fn looks_for_elements(step: &Step) -> bool {
    match step {
        Step::See(Sight::Target(_)) => true,
        Step::Expect { properties, .. } => properties.iter().any(|property| matches!(property, Property::Count(1..))),
        _ => false,
    }
}

pub(crate) fn digest(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(&Sha256::digest(bytes)[..6])
}

/// Dates, ports and counts differ from run to run, so digits are left out.
fn page_digest(snapshot: &str) -> String {
    digest(snapshot.replace(|c: char| c.is_ascii_digit(), ""))
}

impl<'a> Exam<'a> {
    /// `saved` holds only checks whose requirement is in the spec. Their numbers go on from `last_number`.
    pub fn new(spec: &'a Spec, runner: &'a Runner<'a>, saved: Checks, last_number: u32) -> Self {
        let entry = |check| Entry { check, state: State::Unrun, saved: None, exchanges: Vec::new() };
        let entries = saved.checks.into_iter().map(entry).collect();
        let (design, skipped, notes) = (saved.design, BTreeMap::new(), Vec::new());
        Self { spec, runner, entries, last_number, design, skipped, notes, is_refreshed: false }
    }

    /// Runs the checks that have not run. One that fails runs again, and a new one that holds runs without its actions.
    pub async fn run_unrun(&mut self) -> Result<(), EvaluateError> {
        let unrun = (0..self.entries.len()).filter(|&index| matches!(self.entries[index].state, State::Unrun));
        let first = self.run(unrun.map(|index| (index, self.entries[index].job(Purpose::Check))).collect()).await?;
        let mut repeats = Vec::new();
        let mut held = Vec::new();
        for (index, run) in first {
            self.entries[index].exchanges = run.exchanges;
            match run.stops.first().map(|stop| stop.cause) {
                None => held.push((index, run.screenshot)),
                Some(Cause::Refused | Cause::WriteHeld) => self.entries[index].fail(run.stops),
                Some(_) => repeats.push((index, self.entries[index].job(Purpose::Repeat))),
            }
        }
        for (index, run) in self.run(repeats).await? {
            let entry = &mut self.entries[index];
            if run.stops.is_empty() {
                self.notes
                    .push(format!("{} failed once and then held, so the failure does not count.", entry.check.id()));
                held.push((index, None));
            } else {
                entry.fail(run.stops);
            }
        }

        let control = |&(index, _): &(usize, _)| {
            let entry: &Entry = &self.entries[index];
            let steps = strength::without_actions(&entry.check.steps).filter(|_| !entry.check.proven)?;
            Some((index, Job { steps, ..entry.job(Purpose::Control) }))
        };
        let controls = self.run(held.iter().filter_map(control).collect()).await?;
        for (index, screenshot) in held {
            let entry = &mut self.entries[index];
            if controls.iter().any(|(of, run)| *of == index && run.stops.is_empty()) {
                entry
                    .send_back("it also holds with its actions removed, so it proves nothing: expect what they change");
            } else {
                (entry.state, entry.saved, entry.check.proven) = (State::Held(screenshot), None, true);
            }
        }
        Ok(())
    }

    async fn run(&self, jobs: Vec<(usize, Job)>) -> Result<Vec<(usize, Run)>, EvaluateError> {
        let (indices, jobs): (Vec<_>, Vec<_>) = jobs.into_iter().unzip();
        Ok(indices.into_iter().zip(self.runner.run_all(&jobs).await?).collect())
    }

    /// Settles what no model has settled, where there is none or its calls have run out.
    pub fn settle(&mut self, model_had_its_say: bool) {
        let mut given_up = Vec::new();
        self.entries.retain_mut(|entry| {
            if !entry.needs_model() {
                return true;
            }
            if let Some((check, Stop { cause, mut failure })) = entry.saved.take() {
                if cause == Cause::Target && check.proven && !model_had_its_say {
                    failure.diagnosis =
                        Some("it was there before; if it has only moved, a model can find it anew".into());
                }
                let counts = check.proven || check.fault.as_ref().is_some_and(|fault| fault.step == failure.step);
                entry.state = if counts { State::Failed(failure) } else { State::Inconclusive(unreviewed(failure)) };
                entry.check = check;
                return true;
            }
            let failure = match &entry.state {
                State::Doubted(stops) => stops[0].failure.clone(),
                State::SentBack { why, .. } => Failure::saying(why),
                _ => return true,
            };
            if model_had_its_say {
                given_up.push(format!("{} for {}", entry.check.id(), entry.check.requirement));
            }
            entry.state = State::Inconclusive(unreviewed(failure));
            !model_had_its_say
        });
        if !given_up.is_empty() {
            self.notes.push(format!(
                "The model did not get these checks right, so they were left out: {}.",
                given_up.join(", ")
            ));
        }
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
        let saved = |entry: &Entry| match (&entry.saved, &entry.state) {
            (Some((check, _)), _) => Some(check.clone()),
            (None, State::SentBack { .. }) => None,
            _ => Some(entry.check.clone()),
        };
        Checks { checks: self.in_spec_order().into_iter().filter_map(saved).collect(), design: self.design.clone() }
    }

    pub fn results(&self) -> Vec<CheckResult> {
        let result = |Entry { check, state, .. }: &Entry| {
            let (verdict, failure) = match state {
                State::Held(_) => (Verdict::Held, None),
                State::Failed(failure) => (Verdict::Failed, Some(failure.clone())),
                State::Inconclusive(failure) => (Verdict::Inconclusive, Some(failure.clone())),
                _ => (Verdict::Inconclusive, Some(Failure::saying("not run"))),
            };
            let (id, covers) = (check.id(), vec![check.requirement.clone()]);
            let Check { title, kind, steps, .. } = check.clone();
            let screenshot = if let State::Held(screenshot) = state { screenshot.clone() } else { None };
            CheckResult { id, title, covers, kind, origin: Origin::Model, steps, verdict, failure, screenshot }
        };
        self.in_spec_order().into_iter().map(result).collect()
    }
}

fn unreviewed(failure: Failure) -> Failure {
    Failure { diagnosis: Some("no model has told whether the check or the app is wrong".into()), ..failure }
}

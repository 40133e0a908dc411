//! One try of a hunt: steps that a model wrote, and what came of them.

use std::collections::BTreeMap;

use vibeproof_runner::{Cause, Purpose, Runner, StepList, Stop};
use vibeproof_spec::Step;

use crate::model_checks::read_steps;
use crate::reply::Block;
use crate::{EvaluateError, Screenshot};

/// Steps that several tries start with, by name.
#[derive(Default)]
pub(super) struct Preparations(pub BTreeMap<String, Vec<Step>>);

impl Preparations {
    /// The first of the names that is a preparation.
    pub fn find(&self, names: &[String]) -> Option<String> {
        names.iter().map(|name| name.to_lowercase()).find(|name| self.0.contains_key(name))
    }

    pub fn steps(&self, name: Option<&String>) -> &[Step] {
        name.and_then(|name| self.0.get(name)).map_or(&[], Vec::as_slice)
    }
}

pub(super) struct Attempt {
    pub number: usize,
    /// What should be so.
    pub title: String,
    pub preparation: Option<String>,
    /// Those after the preparation.
    pub own_steps: Vec<Step>,
    /// All of them, as they last ran.
    pub steps: Vec<Step>,
    pub wants_picture: bool,
    pub state: State,
    /// It has come to its state since the model last saw it.
    pub is_news: bool,
}

pub(super) enum State {
    Unrun,
    /// With the page at its end.
    Held(String),
    /// It expects nothing, and only shows where its steps lead.
    Looked(String, Option<Screenshot>),
    /// It failed twice at the same step. The stops after the first are further expectations that were not met.
    Failed(Vec<Stop>),
    /// It says nothing about the app, for this reason.
    Unusable(String),
    /// It takes a write that may not be sent.
    NeedsWrites,
    Defect {
        stop: Stop,
        message: String,
        names: Vec<String>,
    },
    Dropped(String),
}

impl Attempt {
    pub fn new(number: usize, block: &Block, preparations: &Preparations) -> Self {
        let (own_steps, state) = match read_steps(&block.steps) {
            Ok(steps) => (steps, State::Unrun),
            Err(why) => (Vec::new(), State::Unusable(why)),
        };
        Self {
            number,
            title: block.text.clone(),
            preparation: preparations.find(&block.names),
            own_steps,
            steps: Vec::new(),
            wants_picture: block.names("picture"),
            state,
            is_news: true,
        }
    }

    pub fn id(&self) -> String {
        format!("T{}", self.number)
    }

    pub fn awaits_second_look(&self) -> bool {
        matches!(self.state, State::Failed(_))
    }

    /// How many of its steps are the preparation's.
    pub fn prepared(&self) -> usize {
        self.steps.len().saturating_sub(self.own_steps.len())
    }

    pub fn failed_in_preparation(&self) -> bool {
        matches!(&self.state, State::Failed(stops) if stops[0].failure.step <= self.prepared())
    }

    fn expects(&self) -> bool {
        self.own_steps.iter().any(Step::is_expectation)
    }

    fn step_list(&self, purpose: Purpose) -> StepList {
        StepList { id: self.id(), title: self.title.clone(), steps: self.steps.clone(), purpose, clock: None }
    }
}

/// Runs those that have not run, and once more those that fail.
pub(super) async fn run_pending(
    attempts: &mut [Attempt],
    preparations: &Preparations,
    runner: &Runner<'_>,
) -> Result<(), EvaluateError> {
    let mut unrun: Vec<_> = attempts.iter_mut().filter(|attempt| matches!(attempt.state, State::Unrun)).collect();
    for attempt in &mut unrun {
        attempt.steps = [preparations.steps(attempt.preparation.as_ref()), &attempt.own_steps].concat();
        attempt.is_news = true;
    }
    let lists: Vec<_> = unrun.iter().map(|attempt| attempt.step_list(Purpose::Snapshot)).collect();
    let mut failed = Vec::new();
    for (attempt, trace) in unrun.into_iter().zip(runner.run_all(&lists).await?) {
        attempt.state = match trace.stops.first() {
            Some(Stop { cause: Cause::WriteHeld, .. }) => State::NeedsWrites,
            Some(Stop { cause: Cause::Refused | Cause::Internal, failure }) => {
                State::Unusable(format!("step {}: {}", failure.step, failure.message))
            }
            stop if !attempt.expects() => {
                let stop = stop.map(|it| format!("(step {} failed: {})\n", it.failure.step, it.failure.message));
                let lists = Vec::from_iter(attempt.wants_picture.then(|| attempt.step_list(Purpose::Screenshot)));
                let picture = runner.run_all(&lists).await?.pop().and_then(|trace| trace.screenshot);
                State::Looked(stop.unwrap_or_default() + &trace.final_snapshot, picture)
            }
            None => State::Held(trace.final_snapshot),
            Some(stop) => {
                failed.push((attempt, stop.failure.step));
                continue;
            }
        };
    }

    let lists: Vec<_> = failed.iter().map(|(attempt, _)| attempt.step_list(Purpose::Retry)).collect();
    for ((attempt, step), trace) in failed.into_iter().zip(runner.run_all(&lists).await?) {
        attempt.state = match trace.stops.first() {
            Some(Stop { cause: Cause::Target | Cause::Unmet | Cause::Broke, failure }) if failure.step == step => {
                State::Failed(trace.stops)
            }
            _ => State::Unusable(format!("it failed at step {step} once, and not so on a second run")),
        };
    }
    Ok(())
}

//! Steps that hold other steps: `repeat`, `first_of`, `together`, and `changes` or `unchanged` across people and tabs.

use std::time::Duration;

use futures::future::join_all;
use tokio::sync::watch;
use vibeproof_spec::Step;

use super::people::{People, needs_session};
use crate::{StepError, TargetProblem, locked};

/// How long `until` waits between rounds. A full wait would give a running game seconds for every round.
const UNTIL_TIMEOUT: Duration = Duration::from_millis(300);
/// How long `first_of` waits for one action's target before it tries the next.
const CHOICE_TIMEOUT: Duration = Duration::from_millis(100);

impl People {
    async fn run_all(&mut self, steps: &[Step]) -> Result<(), StepError> {
        for step in steps {
            self.run(step).await?;
        }
        Ok(())
    }

    pub(super) async fn repeat(&mut self, steps: &[Step], until: &[Step], limit: u32) -> Result<(), StepError> {
        for round in 1..=limit {
            if !until.is_empty() && self.holds_now(until).await? {
                return Ok(());
            }
            self.run_all(steps).await.map_err(|error| with_prefix(&format!("in round {round}"), error))?;
        }
        self.run_all(until).await.map_err(|error| with_prefix(&format!("after {limit} rounds"), error))
    }

    async fn holds_now(&mut self, expectations: &[Step]) -> Result<bool, StepError> {
        let index = self.current_page().await?;
        let usual = std::mem::replace(&mut self.pages[index].app.timeouts.expectation, UNTIL_TIMEOUT);
        let outcome = self.run_all(expectations).await;
        self.pages[index].app.timeouts.expectation = usual;
        match outcome {
            Err(StepError::Unmet(_) | StepError::Target { .. }) => Ok(false),
            other => other.map(|()| true),
        }
    }

    /// Goes through the actions again and again, for as long as one action would wait for its target.
    pub(super) async fn first_of(&mut self, actions: &[Step]) -> Result<(), StepError> {
        let index = self.current_page().await?;
        let usual = std::mem::replace(&mut self.pages[index].app.timeouts.action, CHOICE_TIMEOUT);
        let tries = (usual.div_duration_f64(CHOICE_TIMEOUT) as usize).max(actions.len());
        let mut outcome = Ok(());
        for action in actions.iter().cycle().take(tries) {
            outcome = self.run(action).await;
            use TargetProblem::{Covered, Disabled, Missing};
            if !matches!(outcome, Err(StepError::Target { problem: Missing | Covered | Disabled, .. })) {
                break;
            }
        }
        self.pages[index].app.timeouts.action = usual;
        outcome.map_err(|error| with_prefix("none of the actions could be done", error))
    }

    /// Runs everybody's first steps at the same moment, then their second steps, and so on.
    pub(super) async fn together(&mut self, people: &[(String, Vec<Step>)]) -> Result<(), StepError> {
        let before = self.current;
        let lists: Vec<_> = people.iter().map(|(name, steps)| (name.as_str(), unrolled(steps))).collect();
        for round in 0..lists.iter().map(|(_, steps)| steps.len()).max().unwrap_or_default() {
            let mut at_once = Vec::new();
            for (name, step) in lists.iter().filter_map(|(name, steps)| Some((*name, *steps.get(round)?))) {
                self.switch_person(name).await?;
                if step.walk().any(needs_session) {
                    self.run(step).await.map_err(|error| with_prefix(&format!("as {name}"), error))?;
                } else {
                    at_once.push((self.prepare_page(step).await?, name, step));
                }
            }
            self.run_at_once(at_once).await?;
        }
        self.current = before.or(self.current);
        Ok(())
    }

    /// Each page finds its target, and none sends its input until all have.
    async fn run_at_once(&mut self, mut steps: Vec<(usize, &str, &Step)>) -> Result<(), StepError> {
        steps.sort_by_key(|(index, ..)| *index);
        let (all_ready, runs) = (watch::Sender::new(()), self.pages.iter_mut().enumerate());
        let runs = runs.filter_map(|(index, page)| {
            let (.., step) = steps.iter().find(|(own, ..)| *own == index)?;
            *locked(&page.peers.input_barrier) = Some((all_ready.subscribe(), all_ready.clone()));
            Some(async move {
                let outcome = page.run(step).await;
                // A step that failed or needed no input must not keep the others waiting.
                locked(&page.peers.input_barrier).take();
                outcome
            })
        });
        let outcomes = join_all(runs.collect::<Vec<_>>()).await;
        for ((index, name, step), outcome) in steps.into_iter().zip(outcomes) {
            self.finish_step(index, step, outcome).await.map_err(|error| with_prefix(&format!("as {name}"), error))?;
        }
        self.check_other_pages()
    }

    /// The target is in the page where the step begins, wherever its inner steps end.
    pub(super) async fn compare_pixels(&mut self, written: &Step) -> Result<(), StepError> {
        let step = self.app.variables.expand(written).map_err(|error| StepError::Refused(error.to_string()))?;
        let (Step::Changes { that, after } | Step::Unchanged { that, after }) = &step else { return Ok(()) };
        let index = self.prepare_page(&step).await?;
        let (id, before) = (self.pages[index].peers.id, self.pages[index].screenshot_of(that).await?);
        self.run_all(after).await?;
        let Some(page) = self.pages.iter_mut().find(|page| page.peers.id == id) else {
            return Err(StepError::Refused("`device` and `timezone` must come before this step, not inside it".into()));
        };
        if let Some(sent) = page.peers.others_acted.take() {
            page.await_delivery(sent).await?;
        }
        let outcome = page.expect_pixels(&step, that, &before).await;
        outcome.map_err(|error| page.redact_error(error))
    }
}

/// The steps with each `repeat` of a fixed number of rounds written out.
fn unrolled(steps: &[Step]) -> Vec<&Step> {
    let unroll = |step| match step {
        &Step::Repeat { ref steps, ref until, limit } if until.is_empty() => unrolled(steps).repeat(limit as usize),
        _ => vec![step],
    };
    steps.iter().flat_map(unroll).collect()
}

fn with_prefix(prefix: &str, error: StepError) -> StepError {
    match error {
        StepError::Target { problem, message } => {
            StepError::Target { problem, message: format!("{prefix}, {message}") }
        }
        StepError::Unmet(message) => StepError::Unmet(format!("{prefix}, {message}")),
        other => other,
    }
}

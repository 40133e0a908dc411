//! Runs steps again on a fresh page, and shrinks the list.

use vibeproof_browser::{BrowserError, StepError};
use vibeproof_runner::{AppPage, Launcher, app_result};
use vibeproof_spec::Step;

/// How many steps one finding may replay while it is being shortened. A page load counts as five.
const SHRINK_BUDGET: usize = 260;
const LOAD_COST: usize = 5;

pub struct Replay {
    pub page: AppPage,
    /// The steps that ran. One whose target is not there is passed over.
    pub ran: Vec<Step>,
    /// The crash or hang that ended the run.
    pub fault: Option<StepError>,
}

impl Replay {
    /// `ends` says which crashes end the run.
    pub async fn of(
        launcher: &Launcher<'_>,
        steps: &[Step],
        ends: &(dyn Fn(&StepError) -> bool + Sync),
    ) -> Result<Self, BrowserError> {
        let mut page = launcher.open().await?;
        let mut outcome = page.health().await;
        let mut ran = Vec::new();
        let mut steps = steps.iter();
        loop {
            match outcome {
                Err(StepError::Browser(ours)) => return Err(ours),
                Err(fault) if fault == StepError::Hang || ends(&fault) => {
                    return Ok(Self { page, ran, fault: Some(fault) });
                }
                Err(StepError::Target { .. } | StepError::Refused(_) | StepError::Unmet(_)) => _ = ran.pop(),
                _ => {}
            }
            let Some(step) = steps.next() else { return Ok(Self { page, ran, fault: None }) };
            ran.push(step.clone());
            outcome = page.run(step).await;
        }
    }
}

/// Our own failure ends the probe. The app's gives `None`: this replay shows nothing.
pub fn unless_app_failed<T>(outcome: Result<T, StepError>) -> Result<Option<T>, BrowserError> {
    app_result(outcome).map(Result::ok)
}

/// Proposes shorter and shorter lists, by leaving out ever smaller runs of steps.
pub struct Shrinker {
    pub best: Vec<Step>,
    chunk: usize,
    at: usize,
    budget: usize,
}

impl Shrinker {
    pub fn new(steps: Vec<Step>) -> Self {
        Self { chunk: if steps.len() > 6 { steps.len() / 2 } else { 1 }, best: steps, at: 0, budget: SHRINK_BUDGET }
    }

    pub fn candidate(&mut self) -> Option<Vec<Step>> {
        while self.at >= self.best.len() {
            (self.chunk, self.at) = (Some(self.chunk / 2).filter(|chunk| *chunk > 0)?, 0);
        }
        let candidate = [&self.best[..self.at], &self.best[(self.at + self.chunk).min(self.best.len())..]].concat();
        self.budget = self.budget.checked_sub(candidate.len() + LOAD_COST)?;
        Some(candidate)
    }

    /// `shown` is the steps that showed the fault, if the last candidate did.
    pub fn answer(&mut self, shown: Option<Vec<Step>>) {
        match shown {
            Some(steps) => self.best = steps,
            None => self.at += self.chunk,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_steps_that_matter_are_kept() {
        let needed = [Step::Seed(3), Step::Seed(11), Step::Seed(15)];
        let mut shrinker = Shrinker::new((0..16).map(Step::Seed).collect());
        while let Some(candidate) = shrinker.candidate() {
            shrinker.answer(needed.iter().all(|step| candidate.contains(step)).then_some(candidate));
        }
        assert_eq!(shrinker.best, needed);
    }
}

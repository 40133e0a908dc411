//! One check during an evaluation: how it went, and what a model's reply may do to it.

use vibeproof_spec::{Property, SeeTarget, Step, parse_steps};

use super::rewrite::{self, Scope};
use super::strength::{self, Control};
use super::{causes, digest};
use crate::checks::Marks;
use crate::reply::Block;
use crate::{Check, ConfirmedFailure, Ruling, SavedDecision, Screenshot, StepFailure};
use vibeproof_runner::{Cause, Exchange, Purpose, StepList, StepLog, Stop};

const MAX_STEPS: usize = 80;

pub(super) struct Entry {
    pub check: Check,
    pub state: State,
    /// The check as it failed, until a rewrite holds or the app is blamed. A saved check stays here as it was saved.
    pub failed: Option<(Check, Stop)>,
    /// Of its last run.
    pub exchanges: Vec<Exchange>,
    pub step_log: Vec<StepLog>,
    /// What the present steps must fail, if they are new.
    pub controls: Vec<Control>,
    /// Why the model last rewrote it.
    pub fix_reason: String,
    /// It held before the edit that this evaluation follows.
    pub held_before_edit: bool,
    pub user_ruling: Option<Ruling>,
    /// The ruling that it is outdated, which stands once a rewrite holds.
    pub outdated: Option<SavedDecision>,
}

pub(super) enum State {
    Unrun,
    Held(Option<Screenshot>),
    Failed(StepFailure),
    Inconclusive(StepFailure),
    /// It failed, and the fault may be the check's.
    NeedsReview(Vec<Stop>),
    /// It cannot be used, whatever the app does. `written` is its steps as the model gave them.
    Rejected {
        written: String,
        why: String,
    },
}

impl Entry {
    pub fn new(check: Check) -> Self {
        // A hunt's check has shown that it can fail, and may rightly expect that its actions change nothing.
        let controls = strength::control(&check.steps).into_iter().chain(causes::controls(&check.steps, &check.marks));
        Self {
            controls: controls.filter(|_| !check.proven && !check.from_hunt).collect(),
            check,
            state: State::Unrun,
            failed: None,
            exchanges: Vec::new(),
            step_log: Vec::new(),
            fix_reason: String::new(),
            held_before_edit: false,
            user_ruling: None,
            outdated: None,
        }
    }

    pub fn step_list(&self, purpose: Purpose) -> StepList {
        let Check { title, steps, clock, .. } = self.check.clone();
        StepList { id: self.check.id(), title, steps, purpose, clock }
    }

    pub fn needs_model(&self) -> bool {
        matches!(self.state, State::NeedsReview(_) | State::Rejected { .. })
    }

    /// The failed check, if it has held or found a fault before. It then binds every rewrite.
    pub fn saved(&self) -> Option<&(Check, Stop)> {
        self.failed.as_ref().filter(|(check, _)| check.proven || check.fault.is_some())
    }

    /// The check without any rewrite that has yet to hold.
    pub fn standing_check(&self) -> &Check {
        self.failed.as_ref().map_or(&self.check, |(check, _)| check)
    }

    /// The user ruled it outdated, and it has not been rewritten since.
    pub fn awaits_ordered_rewrite(&self) -> bool {
        let decided = self.check.decision.as_ref().map(|decision| decision.ruling);
        self.user_ruling == Some(Ruling::Outdated) && decided != Some(Ruling::Outdated)
    }

    /// Dropping a check that has failed would turn that failure into a pass.
    pub fn can_be_dropped(&self) -> bool {
        self.failed.is_none()
    }

    pub fn reject(&mut self, why: impl Into<String>) {
        let lines = self.check.steps.iter().enumerate().map(|(index, step)| self.check.marks.line(index, step) + "\n");
        self.state = State::Rejected { written: lines.collect(), why: why.into() };
    }

    /// Decides whether a failure is final, or goes to the model.
    pub fn fail(&mut self, stops: Vec<Stop>) {
        let Stop { cause, failure } = stops[0].clone();
        let check = &self.check;
        let known = check.fault.as_ref().filter(|fault| fault.step == failure.step);
        let is_as_before = known.is_some_and(|fault| fault.page == page_digest(&failure.snapshot));
        let is_plain = check.proven && !may_have_moved(check, &stops[0]);
        let is_final = match self.user_ruling {
            Some(Ruling::Regression) => true,
            _ if self.awaits_ordered_rewrite() => false,
            _ if self.held_before_edit => check.decision.is_some() && (is_as_before || known.is_some() && is_plain),
            _ => is_as_before || is_plain,
        };
        match cause {
            Cause::Internal => self.state = State::Inconclusive(failure),
            Cause::WriteHeld if self.saved().is_none() => self.state = State::Inconclusive(failure),
            Cause::Refused if check.proven => self.state = State::Inconclusive(failure),
            Cause::Refused | Cause::WriteHeld => self.reject(format!("step {}: {}", failure.step, failure.message)),
            Cause::Broke => {
                if self.saved().is_none() {
                    self.failed = None;
                }
                self.state = State::Failed(failure);
            }
            _ if is_final => {
                let diagnosis = known.filter(|_| is_as_before).map(|fault| fault.diagnosis.clone());
                self.state = State::Failed(StepFailure { diagnosis, ..failure });
            }
            _ => {
                if self.saved().is_none() {
                    self.failed = Some((check.clone(), stops[0].clone()));
                }
                self.state = State::NeedsReview(stops);
            }
        }
    }

    /// The check held and its controls failed. Gives a note if that took a rewrite which the user should know of.
    pub fn hold(&mut self, screenshot: Option<Screenshot>) -> Option<String> {
        let was_saved = self.saved().is_some();
        (self.state, self.check.proven) = (State::Held(screenshot), true);
        let (_, Stop { cause, failure }) = self.failed.take()?;
        if let Some(decision) = self.outdated.take() {
            self.check.decision = Some(decision);
            return None;
        }
        let (id, reason) = (self.check.id(), &self.fix_reason);
        (was_saved || cause == Cause::Unmet)
            .then(|| format!("{id} failed at step {}, and the model corrected it: {reason}", failure.step))
    }

    pub fn rewrite(&mut self, block: &Block, spec_text: &str) {
        // A fix that does without one of the check's actions shows that the action no longer works.
        if let (Some((saved, _)), Ok(steps), None) = (self.saved(), read_steps(&block.steps), &self.outdated)
            && let Some(lost) = rewrite::lost_action(&saved.steps, &steps).filter(|_| saved.proven)
        {
            let diagnosis = format!("the model's fix was refused, as it does without `{lost}`");
            self.settle(true);
            if let State::Failed(failure) = &mut self.state {
                failure.diagnosis = Some(diagnosis);
            }
            return;
        }
        let checked = read_steps(&block.steps).and_then(|steps| Ok((self.controls_for(&steps, spec_text)?, steps)));
        match checked {
            Ok((mut controls, steps)) => {
                self.check.marks = Marks::parse(&block.steps, &steps);
                controls.extend(causes::controls(&steps, &self.check.marks));
                // A saved check may not be weakened, so it goes on trying the same cases.
                if self.saved().is_none() && !block.case_letters().is_empty() {
                    self.check.cases.tried = block.case_letters();
                }
                (self.check.steps, self.check.proven, self.check.fault) = (steps, false, None);
                (self.state, self.controls) = (State::Unrun, controls);
                self.fix_reason.clone_from(&block.text);
            }
            Err(why) => self.refuse(block, why),
        }
    }

    pub fn refuse(&mut self, block: &Block, why: String) {
        self.state = State::Rejected { written: block.steps.clone(), why };
    }

    /// The error says why the steps cannot take this check's place.
    fn controls_for(&self, steps: &[Step], spec_text: &str) -> Result<Vec<Control>, String> {
        if !steps.iter().any(Step::is_expectation) {
            return Err("it expects nothing".into());
        }
        if self.failed.as_ref().is_some_and(|(failed, _)| failed.steps == steps) {
            return Err("these are the steps that failed, and a failure counts even if it does not repeat".into());
        }
        let mut controls: Vec<Control> =
            strength::control(steps).filter(|_| !self.check.from_hunt).into_iter().collect();
        let Some((saved, stop)) = self.saved() else { return Ok(controls) };
        let scope = match (&self.outdated, saved.proven) {
            (Some(_), _) => Scope::Preparation,
            (None, false) => Scope::Guesses,
            (None, true) if may_have_moved(saved, stop) => Scope::Targets,
            (None, true) => return Err("it found its targets and an expectation failed, which no FIX can mend".into()),
        };
        let changes = rewrite::compare(saved, steps, scope, spec_text)
            .map_err(|loss| format!("a saved check may not be weakened, and {loss}"))?;
        controls.extend(strength::rewrite_controls(saved, steps, &changes, scope));
        Ok(controls)
    }

    /// `false` if the check never failed, so that there is nothing to blame the app for.
    pub fn blame_the_app(&mut self, diagnosis: &str) -> bool {
        let Some((failed, stop)) = self.failed.take() else { return false };
        let latest = if let State::NeedsReview(stops) = &self.state { Some(stops[0].failure.clone()) } else { None };
        let was_outdated = self.outdated.take().is_some();
        // The check may be outdated as well as stopped by a bug, so its first failure is left open for the next round.
        let is_left_open = was_outdated && latest.as_ref().is_some_and(|it| it.message != stop.failure.message);
        let failure = match latest.filter(|_| !was_outdated) {
            Some(latest) => {
                // A rewrite that was allowed has the expectations that the saved check had, which stay binding.
                self.check.proven |= failed.proven;
                latest
            }
            None => {
                self.check = failed;
                stop.failure
            }
        };
        let fault =
            ConfirmedFailure { step: failure.step, page: page_digest(&failure.snapshot), diagnosis: diagnosis.into() };
        self.check.fault = (!is_left_open).then_some(fault);
        if self.held_before_edit && self.check.decision.as_ref().is_none_or(|it| it.ruling == Ruling::Regression) {
            self.check.decision =
                Some(SavedDecision { ruling: Ruling::Regression, reason: diagnosis.into(), cites: None });
        }
        self.state = State::Failed(StepFailure {
            diagnosis: Some(diagnosis.into()).filter(|_| !diagnosis.is_empty()),
            ..failure
        });
        true
    }

    /// Ends the review of a check that no model has settled. `false` if it never failed and cannot be used.
    pub fn settle(&mut self, model_was_asked: bool) -> bool {
        let unexplained = |failure| {
            let diagnosis = Some("no model has told whether the check or the app is wrong".into());
            State::Inconclusive(StepFailure { diagnosis, ..failure })
        };
        let Some((check, Stop { cause, mut failure })) = self.failed.take() else {
            if let State::Rejected { why, .. } = &self.state {
                self.state = unexplained(StepFailure::saying(why));
            }
            return false;
        };
        if cause == Cause::Target && check.proven && !model_was_asked {
            failure.diagnosis = Some("it was there before; if it has only moved, a model can find it anew".into());
        }
        let counts = check.proven || check.fault.as_ref().is_some_and(|fault| fault.step == failure.step);
        self.state = if counts { State::Failed(failure) } else { unexplained(failure) };
        (self.check, self.outdated) = (check, None);
        true
    }
}

/// Whether the check would stop there if the markup changed, though the app still did right.
fn may_have_moved(check: &Check, stop: &Stop) -> bool {
    let looks_for_elements = |step: &Step| match step {
        Step::See(SeeTarget::Target(_)) => true,
        Step::Expect { properties, .. } => properties.iter().any(|property| matches!(property, Property::Count(1..))),
        _ => false,
    };
    stop.cause == Cause::Target || check.steps.get(stop.failure.step - 1).is_some_and(looks_for_elements)
}

/// Dates, ports and counts differ from run to run, so digits are left out.
pub(crate) fn page_digest(snapshot: &str) -> String {
    digest(snapshot.replace(|c: char| c.is_ascii_digit(), ""))
}

pub(crate) fn read_steps(written: &str) -> Result<Vec<Step>, String> {
    match parse_steps(written).map_err(|error| error.to_string())? {
        steps if steps.len() > MAX_STEPS => Err(format!("it has more than {MAX_STEPS} steps")),
        steps => Ok(steps),
    }
}

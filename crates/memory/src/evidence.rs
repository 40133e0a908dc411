//! What the runs of one model say about one note, and the status that follows from it.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Effect;

/// How many runs may wait for a partner from the other arm. Older ones are dropped, so that a pair is close in time.
const MAX_WAITING: usize = 8;
/// Promotion needs this probability that the note is useful, on top of its helps and confidence.
const PROMOTION_ODDS: f64 = 0.9;
/// Under this probability of being useful, a note is deprecated.
const HOPELESS_ODDS: f64 = 0.1;
/// A note whose fault stays away for this many runs without it has nothing left to prevent.
const IDLE_RUNS: u32 = 500;
/// The test is repeated after every run, so it needs more standard errors than a single test would.
const SIDE_EFFECT_ERRORS: f64 = 3.3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Status {
    /// A person wants it in every prompt that it applies to.
    Pinned,
    Active,
    Candidate,
    Deprecated,
    /// Taken out by a person, or by a new major version of its library.
    Retired,
}

impl Status {
    pub fn is_live(self) -> bool {
        self <= Self::Candidate
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_uppercase())
    }
}

/// Runs that had the note, or runs that did not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Arm {
    pub runs: u32,
    /// Runs in which the note's own fault appeared.
    pub faults: u32,
    /// Runs that failed at the first try, for any reason.
    pub failures: u32,
}

/// All runs in which the note was withheld with one probability.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    pub withheld_percent: u8,
    pub applied: Arm,
    pub withheld: Arm,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Evidence {
    /// Pairs of runs in which only the one without the note had its fault.
    pub helps: u32,
    /// Pairs in which only the one with the note had it.
    pub fails: u32,
    pub trials: Vec<Trial>,
    /// Whether each unpaired run had the fault. They are all of one arm.
    waiting: Vec<bool>,
    waiting_applied: bool,
}

impl Evidence {
    pub fn confidence(&self) -> f64 {
        f64::from(self.helps + 1) / f64::from(self.helps + self.fails + 2)
    }

    pub fn effect(&self) -> Effect {
        Effect::of(&self.trials)
    }

    pub fn applied(&self) -> Arm {
        self.total(|trial| trial.applied)
    }

    pub fn withheld(&self) -> Arm {
        self.total(|trial| trial.withheld)
    }

    pub fn status(&self) -> Status {
        self.status_given(&self.effect())
    }

    /// Why the note is deprecated, if it is.
    pub fn objection(&self) -> Option<&'static str> {
        self.objection_given(&self.effect())
    }

    pub(crate) fn status_given(&self, effect: &Effect) -> Status {
        if self.objection_given(effect).is_some() {
            Status::Deprecated
        } else if self.helps >= 3 && self.confidence() > 0.6 && effect.useful >= PROMOTION_ODDS {
            Status::Active
        } else {
            Status::Candidate
        }
    }

    fn objection_given(&self, effect: &Effect) -> Option<&'static str> {
        if self.helps + self.fails >= 5 && self.confidence() < 0.3 {
            Some("its fault came back more often with it than without")
        } else if effect.useful < HOPELESS_ODDS {
            Some("it showed no benefit")
        } else if self.withheld().runs >= IDLE_RUNS && self.withheld().faults == 0 {
            Some("its fault no longer appears, even without it")
        } else if self.excess_failures() > SIDE_EFFECT_ERRORS {
            Some("more runs failed with it than without")
        } else {
            None
        }
    }

    /// How many standard errors more runs failed with the note than chance would give (Mantel and Haenszel's test).
    fn excess_failures(&self) -> f64 {
        let (mut excess, mut variance) = (0.0, 0.0);
        for Trial { applied, withheld, .. } in self.trials.iter().filter(|trial| trial.withheld.runs > 0) {
            let runs = f64::from(applied.runs + withheld.runs);
            let rate = f64::from(applied.failures + withheld.failures) / runs;
            excess += f64::from(applied.failures) - f64::from(applied.runs) * rate;
            variance += f64::from(applied.runs) * f64::from(withheld.runs) / runs * rate * (1.0 - rate);
        }
        if variance > 0.0 { excess / variance.sqrt() } else { 0.0 }
    }

    pub(crate) fn record(&mut self, withheld_percent: u8, applied: bool, fault: bool, failed: bool) {
        let at = self.trials.iter().position(|trial| trial.withheld_percent == withheld_percent).unwrap_or_else(|| {
            self.trials.push(Trial { withheld_percent, ..Trial::default() });
            self.trials.len() - 1
        });
        let arm = if applied { &mut self.trials[at].applied } else { &mut self.trials[at].withheld };
        arm.runs += 1;
        arm.faults += u32::from(fault);
        arm.failures += u32::from(failed);
        // A run in which the note could not be withheld has no control group.
        if withheld_percent > 0 {
            self.pair(applied, fault);
        }
    }

    fn pair(&mut self, applied: bool, fault: bool) {
        if self.waiting_applied != applied
            && let Some(partner) = self.waiting.pop()
        {
            let (with, without) = if applied { (fault, partner) } else { (partner, fault) };
            self.helps += u32::from(without && !with);
            self.fails += u32::from(with && !without);
            return;
        }
        if self.waiting.len() >= MAX_WAITING {
            self.waiting.remove(0);
        }
        self.waiting.push(fault);
        self.waiting_applied = applied;
    }

    fn total(&self, arm: fn(&Trial) -> Arm) -> Arm {
        self.trials.iter().map(arm).fold(Arm::default(), |sum, arm| Arm {
            runs: sum.runs + arm.runs,
            faults: sum.faults + arm.faults,
            failures: sum.failures + arm.failures,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Evidence from pairs of runs, given as how many had the fault (with the note, without it).
    fn after(pairs: &[(usize, bool, bool)]) -> Evidence {
        let mut evidence = Evidence::default();
        for &(count, with, without) in pairs {
            for _ in 0..count {
                evidence.record(50, true, with, with);
                evidence.record(50, false, without, without);
            }
        }
        evidence
    }

    #[test]
    fn only_a_pair_that_differs_counts() {
        let evidence = after(&[(2, false, true), (1, true, false), (5, true, true), (90, false, false)]);
        assert_eq!((evidence.helps, evidence.fails, evidence.confidence()), (2, 1, 0.6));
    }

    #[test]
    fn successful_runs_alone_promote_nothing() {
        let evidence = after(&[(200, false, false)]);
        assert_eq!((evidence.status(), evidence.confidence()), (Status::Candidate, 0.5));
    }

    #[test]
    fn a_note_earns_its_place_and_can_lose_it() {
        assert_eq!(after(&[(2, false, true)]).status(), Status::Candidate);
        assert_eq!(after(&[(6, false, true)]).status(), Status::Active);
        assert_eq!(after(&[(6, false, true), (5, true, false)]).status(), Status::Candidate);
    }

    #[test]
    fn each_objection_deprecates() {
        assert_eq!(after(&[(1, false, true), (3, true, false)]).objection(), None);
        let objection = |pairs| after(pairs).objection().unwrap_or_default();
        assert!(objection(&[(1, false, true), (4, true, false)]).contains("came back"));
        assert!(objection(&[(20, false, true), (20, true, false)]).contains("no benefit"));
        assert!(objection(&[(500, false, false)]).contains("no longer appears"));
    }

    #[test]
    fn a_note_that_cures_its_fault_but_breaks_other_things_is_deprecated() {
        let mut evidence = Evidence::default();
        for run in 0..100 {
            evidence.record(50, true, false, run % 2 == 0);
            evidence.record(50, false, run % 10 == 0, run % 10 == 0);
        }
        assert!(evidence.effect().useful > 0.9);
        assert_eq!(evidence.objection(), Some("more runs failed with it than without"));
    }
}

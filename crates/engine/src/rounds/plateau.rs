//! When rounds have stopped helping, and what to work on next.

use vibeproof_evaluate::{Report, RequirementStatus};
use vibeproof_generate::Focus;
use vibeproof_spec::RequirementKind;

const PLATEAU_ROUNDS: usize = 3;
const PLATEAU_POINTS: u32 = 5;
const MAX_SWITCHES: usize = 3;

#[derive(Debug, Default)]
pub struct PlateauDetector {
    /// The best score after each round since the last switch.
    scores: Vec<u32>,
    switches: usize,
}

#[derive(Debug, PartialEq)]
pub enum PlateauAction {
    Continue,
    /// Counted from 1.
    Switch(usize),
    GiveUp,
}

impl PlateauDetector {
    pub fn after(&mut self, score: u32) -> PlateauAction {
        self.scores.push(score);
        let Some(last) = self.scores.last_chunk::<PLATEAU_ROUNDS>() else { return PlateauAction::Continue };
        if last.iter().any(|one| last.iter().any(|other| one.abs_diff(*other) > PLATEAU_POINTS)) {
            return PlateauAction::Continue;
        }
        self.scores.clear();
        self.switches += 1;
        if self.switches > MAX_SWITCHES { PlateauAction::GiveUp } else { PlateauAction::Switch(self.switches) }
    }
}

/// The first stage in which something fails.
pub fn first_failing_focus(report: &Report) -> Focus {
    let failing = report
        .requirement_results
        .iter()
        .filter(|it| matches!(it.status, RequirementStatus::Fail | RequirementStatus::Partial));
    let stages: Vec<Focus> = failing.map(|result| focus_for(result.kind)).collect();
    [Focus::Function, Focus::Interaction].into_iter().find(|stage| stages.contains(stage)).unwrap_or(Focus::Design)
}

pub fn focus_for(kind: RequirementKind) -> Focus {
    match kind {
        RequirementKind::Functional | RequirementKind::Acceptance => Focus::Function,
        RequirementKind::Interaction => Focus::Interaction,
    }
}

#[cfg(test)]
mod tests {
    use super::PlateauAction::*;
    use super::*;

    fn turns(scores: &[u32]) -> Vec<PlateauAction> {
        let mut plateau = PlateauDetector::default();
        scores.iter().map(|score| plateau.after(*score)).collect()
    }

    #[test]
    fn three_rounds_within_five_points_switch_approach() {
        assert_eq!(turns(&[50, 53, 55]), [Continue, Continue, Switch(1)]);
        assert_eq!(turns(&[50, 53, 56, 58]), [Continue, Continue, Continue, Switch(1)]);
    }

    #[test]
    fn each_approach_gets_three_rounds_and_the_fourth_plateau_ends_it() {
        let acted: Vec<_> = turns(&[60; 12]).into_iter().zip(1..).filter(|(turn, _)| *turn != Continue).collect();
        assert_eq!(acted, [(Switch(1), 3), (Switch(2), 6), (Switch(3), 9), (GiveUp, 12)]);
    }
}

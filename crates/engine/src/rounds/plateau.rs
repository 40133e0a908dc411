//! Detects that the score has stopped rising, and picks the staged variant's next focus.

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

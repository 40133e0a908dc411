//! What the walks saw. None of it is a verdict yet.

use std::collections::{BTreeMap, BTreeSet};

use vibeproof_browser::{Crash, StorageState};
use vibeproof_spec::{Finding, FindingKind, Severity, Step, Target};

use crate::Control;
use crate::survey::{Fill, Game, Leak};
use crate::symptoms::signature;
use crate::wording::OUR_LIMITS;

/// What must show again on a fresh page for a candidate to count.
#[derive(Clone, Debug)]
pub enum Symptom {
    /// The message, without its numbers.
    Crash(String),
    /// An exception that an error boundary caught.
    CaughtCrash,
    Hang,
    Unfilled(Fill),
    NotFound,
    Leak(Leak),
    Covered(Target),
    /// A Delete control that reacts, and deletes nothing.
    Undeleted(Box<Control>),
}

/// Paths to one state from a fresh page, shortest first. Only the last is known to lead there.
pub type Paths = Vec<Vec<Step>>;

#[derive(Clone, Debug)]
pub struct Candidate {
    pub symptom: Symptom,
    /// As it will be reported if it repeats.
    pub finding: Finding,
    pub paths: Paths,
}

/// A use of a control after which nothing was seen to change because of it.
#[derive(Clone, Debug)]
pub struct NoEffect {
    /// To just before the use.
    pub paths: Paths,
    pub step: Step,
    /// The page changed, but it was changing by itself too.
    pub unclear: bool,
    /// The control is named as the view is, so it may be the chosen tab.
    pub names_the_view: bool,
}

#[derive(Clone, Debug)]
pub struct Trial {
    pub control: Control,
    pub alive: bool,
    /// A field took the value, though no code listens.
    pub unheard: bool,
    /// It was tried again after each of its neighbours.
    pub pressed: bool,
    pub no_effects: Vec<NoEffect>,
}

#[derive(Clone, Debug)]
pub struct GameSite {
    pub game: Game,
    /// The steps that bring the canvas up.
    pub route: Vec<Step>,
}

#[derive(Default)]
pub struct Evidence {
    /// By a signature, so that one fault is kept once.
    pub candidates: BTreeMap<String, Candidate>,
    /// These need no replay.
    pub warnings: BTreeMap<(FindingKind, String), Finding>,
    /// By the control's key.
    pub trials: BTreeMap<String, Trial>,
    /// Controls under a patch or a bar, by key. One that was free at any time is fine.
    pub covered: BTreeMap<String, (u32, Candidate)>,
    pub free: BTreeSet<String>,
    /// Controls that were left alone to protect the user's data, and why.
    pub not_probed: BTreeMap<String, String>,
    /// Writes that the app sends as it loads, such as analytics or GraphQL queries.
    pub held_at_load: BTreeSet<String>,
    pub game: Option<GameSite>,
    pub saw_past_login: bool,
    pub views: BTreeSet<Vec<String>>,
    pub richest: (usize, StorageState),
    pub actions: usize,
    /// Controls that were seen, and that the budget did not reach.
    pub left_over: usize,
}

impl Evidence {
    pub fn add_candidate(&mut self, signature: String, candidate: Candidate) {
        let rank = |candidate: &Candidate| {
            (candidate.finding.severity, candidate.finding.odd_input, candidate.paths.last().map(Vec::len))
        };
        if self.candidates.get(&signature).is_none_or(|earlier| rank(&candidate) < rank(earlier)) {
            self.candidates.insert(signature, candidate);
        }
    }

    /// Returns whether it is a new one.
    pub fn add_crash(&mut self, crash: &Crash, paths: Paths, odd_input: bool, is_network_error: bool) -> bool {
        let is_ours = is_network_error || OUR_LIMITS.match_in(&crash.message);
        let when = if paths.last().is_some_and(Vec::is_empty) { " as it loads" } else { "" };
        let message = format!("The page throws{when}: {}", crash.message);
        let severity = if is_ours { Severity::Warning } else { Severity::Error };
        let finding = Finding {
            stack: crash.stack.clone(),
            odd_input,
            ..Finding::new(FindingKind::Crash, severity, message, Vec::new())
        };
        let signature = signature(&crash.message);
        let is_new = !self.candidates.contains_key(&signature);
        self.add_candidate(signature.clone(), Candidate { symptom: Symptom::Crash(signature), finding, paths });
        is_new
    }

    pub fn add_hang(&mut self, paths: Paths, odd_input: bool) {
        let message = "The page hangs: a script keeps running and never lets go";
        let finding = Finding { odd_input, ..Finding::new(FindingKind::Hang, Severity::Error, message, Vec::new()) };
        self.add_candidate("hang".into(), Candidate { symptom: Symptom::Hang, finding, paths });
    }

    pub fn has_hung(&self) -> bool {
        self.candidates.contains_key("hang")
    }

    pub fn family_is_alive(&self, family: u32) -> bool {
        self.trials.values().any(|trial| trial.alive && trial.control.family == family)
    }

    pub fn absorb(&mut self, other: Self) {
        other.candidates.into_iter().for_each(|(signature, candidate)| self.add_candidate(signature, candidate));
        for (signature, warning) in other.warnings {
            let kept = self.warnings.entry(signature).or_insert_with(|| warning.clone());
            if (warning.odd_input, warning.steps.len()) < (kept.odd_input, kept.steps.len()) {
                *kept = warning;
            }
        }
        for (key, trial) in other.trials {
            let kept = self.trials.entry(key).or_insert_with(|| Trial { no_effects: Vec::new(), ..trial.clone() });
            kept.alive |= trial.alive;
            kept.pressed |= trial.pressed;
            kept.no_effects.extend(trial.no_effects);
        }
        self.covered.extend(other.covered);
        self.free.extend(other.free);
        self.not_probed.extend(other.not_probed);
        self.held_at_load.extend(other.held_at_load);
        self.game = self.game.take().or(other.game);
        self.saw_past_login |= other.saw_past_login;
        self.views.extend(other.views);
        if other.richest.0 > self.richest.0 {
            self.richest = other.richest;
        }
        self.actions += other.actions;
        self.left_over += other.left_over;
    }
}

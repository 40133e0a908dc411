//! After an edit: whether a check that held before it, and fails now, shows a regression or is outdated.

use vibeproof_spec::Requirement;

use super::{Entry, ModelChecks, State};
use crate::checks::same_words;
use crate::reply::Block;
use crate::{Check, Decision, Retired, Ruling, SavedDecision};

impl ModelChecks<'_> {
    /// Marks the checks from before the edit, and applies the user's rulings to them.
    pub(super) fn apply_edit(&mut self) {
        let Some(edit) = self.edit else { return };
        let numbers = edit.previous_checks.checks.iter().map(|check| check.number);
        self.last_number = numbers.fold(self.last_number, u32::max);
        for previous in &self.previous {
            let user_ruling = edit.rulings.get(&previous.id()).copied();
            if user_ruling == Some(Ruling::Regression) {
                self.entries.retain(|entry| entry.check.number != previous.number);
                self.entries.push(Entry::new(previous.clone()));
            }
            let Some(entry) = self.entries.iter_mut().find(|entry| entry.check.number == previous.number) else {
                continue;
            };
            // Such a decision is about an earlier edit.
            if entry.check == *previous {
                entry.check.decision = None;
            }
            (entry.held_before_edit, entry.user_ruling) = (previous.proven, user_ruling);
        }
        self.entries.sort_by_key(|entry| entry.check.number);
    }

    /// The requirements that the edit added or reworded.
    pub(super) fn changed_requirements(&self) -> Vec<&Requirement> {
        let Some(edit) = self.edit else { return Vec::new() };
        let is_old =
            |now: &Requirement| edit.previous_spec.requirements.iter().any(|old| same_words(&old.text, &now.text));
        self.spec.requirements.iter().filter(|now| !is_old(now)).collect()
    }

    /// Takes an `OUTDATED` block, or any rewrite of a check that the user ruled outdated.
    pub(super) fn outdate(&mut self, index: usize, block: &Block) {
        let cited = self.changed_requirements().into_iter().find(|requirement| block.names(&requirement.id));
        let cites = cited.map(|requirement| requirement.id.clone());
        let entry = &mut self.entries[index];
        match entry.user_ruling {
            Some(Ruling::Outdated) => {}
            _ if !entry.held_before_edit => {
                return entry.refuse(block, "only a check that held before an edit can be outdated".into());
            }
            _ if cites.is_none() => {
                let why = "OUTDATED must cite, in brackets after the check's id, a requirement that the edit added or changed";
                return entry.refuse(block, why.into());
            }
            _ => {}
        }
        entry.outdated = Some(SavedDecision { ruling: Ruling::Outdated, reason: block.text.clone(), cites });
        entry.rewrite(block, &self.spec.text);
    }

    fn entry_of(&self, previous: &Check) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.check.number == previous.number)
    }

    pub fn user_ruling(&self, id: &str) -> Option<Ruling> {
        self.edit?.rulings.get(id).copied()
    }

    /// The checks that the user ruled outdated, and that no model could rewrite.
    fn given_up(&self) -> impl Iterator<Item = &Check> {
        let is_outdated = |check: &&Check| self.user_ruling(&check.id()) == Some(Ruling::Outdated);
        self.previous.iter().filter(is_outdated).filter(|check| self.entry_of(check).is_none())
    }

    pub fn retired(&self) -> Vec<Retired> {
        self.given_up().map(Check::retired).collect()
    }

    /// Whether the requirement lost a check or a scenario to the user's ruling, and has had no new check since.
    pub fn needs_replacement(&self, requirement: &str) -> bool {
        let is_new = |entry: &Entry| self.previous.iter().all(|previous| previous.number != entry.check.number);
        (self.given_up().any(|check| check.requirement == requirement) || self.lost_scenarios.contains(requirement))
            && !self.entries.iter().any(|entry| entry.check.requirement == requirement && is_new(entry))
    }

    /// Every ruling of this edit so far, those of its earlier rounds included.
    pub fn decisions(&self) -> Vec<Decision> {
        self.previous.iter().filter_map(|previous| self.decision(previous)).collect()
    }

    fn decision(&self, previous: &Check) -> Option<Decision> {
        let (entry, user_ruling) = (self.entry_of(previous), self.user_ruling(&previous.id()));
        let check = entry.map(Entry::standing_check);
        let saved = check.and_then(|check| check.decision.clone());
        let plain = |ruling, reason: &str| SavedDecision { ruling, reason: reason.into(), cites: None };
        let SavedDecision { ruling, reason, cites } = match (user_ruling, saved, entry.map(|entry| &entry.state)) {
            (_, Some(saved), _) if user_ruling.is_none_or(|ruling| ruling == saved.ruling) => saved,
            (Some(ruling @ Ruling::Regression), ..) => plain(ruling, "The check stands as it was before the edit."),
            (Some(ruling), _, None) => plain(ruling, "No rewrite of it held, so it is retired."),
            (Some(ruling), ..) => plain(ruling, "It is rewritten when it fails."),
            (None, _, Some(State::Failed(failure))) if previous.proven => {
                plain(Ruling::Regression, &format!("It held before the edit, and now: {}", failure.message))
            }
            _ => return None,
        };
        let rewritten = check.filter(|check| check.steps != previous.steps);
        Some(Decision {
            check: previous.id(),
            title: previous.title.clone(),
            requirement: previous.requirement.clone(),
            ruling,
            by_user: user_ruling.is_some(),
            reason,
            cites,
            old_steps: previous.steps.clone(),
            new_steps: rewritten.map(|check| check.steps.clone()).unwrap_or_default(),
        })
    }
}

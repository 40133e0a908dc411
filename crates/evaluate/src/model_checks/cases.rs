//! A requirement whose cases the model has listed passes only once each case has a check that held.

use std::collections::BTreeSet;

use vibeproof_spec::Requirement;

use super::{Entry, ModelChecks, Pending, State};
use crate::checks::{CaseList, case_letters};
use crate::reply::Block;

impl Block {
    /// The cases that a `CHECK` or a `FIX` says it tries.
    pub(super) fn case_letters(&self) -> BTreeSet<char> {
        case_letters(self.names.iter().map(String::as_str))
    }
}

impl ModelChecks<'_> {
    /// Takes a `CASES` block. A list stands once a check has been written for it, so no later reply can shorten it.
    pub(super) fn list_cases(&mut self, requirement: &Requirement, block: &Block, pending: &Pending) -> bool {
        let listed = CaseList::parse(&format!("{}\n{}", block.text, block.steps));
        let is_open = pending.unchecked.contains(&requirement.id) && !self.has_check(&requirement.id);
        let is_taken = is_open && !listed.0.is_empty();
        if is_taken {
            self.cases.insert(requirement.id.clone(), listed);
            self.has_listed_cases = true;
        }
        is_taken
    }

    /// The listed cases that none of the checks which `count` tries.
    fn cases_left(&self, requirement: &str, counts: fn(&Entry) -> bool) -> CaseList {
        let mut cases = self.cases.get(requirement).cloned().unwrap_or_default().0;
        let is_only_case = cases.len() == 1;
        let own = |entry: &&Entry| entry.check.requirement == requirement && !entry.check.from_hunt && counts(entry);
        for entry in self.entries.iter().filter(own) {
            cases.retain(|case| !is_only_case && !entry.check.cases.tried.contains(&case.letter));
        }
        CaseList(cases)
    }

    /// The cases that no check has been written for.
    pub(super) fn unwritten_cases(&self, requirement: &str) -> CaseList {
        self.cases_left(requirement, |_| true)
    }

    /// Whether to ask for more checks of it. One that fails already can wait until the app is fixed.
    pub(super) fn lacks_cases(&self, requirement: &str) -> bool {
        let fails = |entry: &Entry| {
            entry.check.requirement == requirement && !entry.check.from_hunt && matches!(entry.state, State::Failed(_))
        };
        !self.unwritten_cases(requirement).0.is_empty()
            && !self.skipped.contains_key(requirement)
            && !self.entries.iter().any(fails)
    }

    /// Names the cases that have no check that held, if there are any.
    pub fn unproven_cases(&self, requirement: &str) -> Option<String> {
        let left = self.cases_left(requirement, |entry| matches!(entry.state, State::Held(_))).0;
        let texts: Vec<String> = left.into_iter().map(|case| case.text).collect();
        let why = self.skipped.get(requirement).map(|why| format!(" The model found no way to check it: {why}"));
        (!texts.is_empty()).then(|| format!("No check has held for: {}.{}", texts.join("; "), why.unwrap_or_default()))
    }
}

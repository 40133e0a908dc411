//! The controls that have been seen, and which of them bring up which others.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use vibeproof_spec::Step;

use crate::{Control, Survey};

#[derive(Clone, Debug)]
pub struct Known {
    pub control: Control,
    /// Counts the moves made before it first showed.
    pub seen_at: usize,
    /// Its place among all known controls.
    pub order: usize,
    /// The steps of the moves that first brought it up, without what was done in between.
    pub route: Vec<Step>,
    pub uses: usize,
    /// The move in which it was last used, and the page after that.
    pub last_use: (usize, u32),
    /// It may do more in another state.
    pub worth_retry: bool,
    /// It replaced the view.
    pub changes_view: bool,
    pub given_up: bool,
    pub reveals: BTreeSet<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Map {
    pub known: BTreeMap<String, Known>,
    pub moves: usize,
}

impl Map {
    pub fn note(&mut self, survey: &Survey, route: &[Step]) {
        for control in survey.usable() {
            let order = self.known.len();
            self.known.entry(control.key.clone()).or_insert_with(|| Known {
                control: control.clone(),
                seen_at: self.moves,
                order,
                route: route.to_vec(),
                uses: 0,
                last_use: (0, 0),
                worth_retry: false,
                changes_view: false,
                given_up: false,
                reveals: BTreeSet::new(),
            });
        }
    }

    /// Those that pass the test, in the order first seen.
    pub fn in_order(&self, test: impl Fn(&Known) -> bool) -> Vec<&Known> {
        let mut found: Vec<&Known> = self.known.values().filter(|known| test(known)).collect();
        found.sort_by_key(|known| known.order);
        found
    }

    /// How many controls of each family have been used.
    pub fn used_by_family(&self) -> BTreeMap<u32, usize> {
        let mut counts = BTreeMap::new();
        for known in self.known.values().filter(|known| known.uses > 0) {
            *counts.entry(known.control.family).or_default() += 1;
        }
        counts
    }

    /// The usable control that begins the shortest known chain to `key`.
    pub fn first_hop<'a>(&self, now: &'a Survey, key: &str, spent: &[String]) -> Option<&'a Control> {
        let mut queue: VecDeque<(&Control, &str)> =
            now.usable().map(|control| (control, control.key.as_str())).collect();
        let mut seen: BTreeSet<&str> = queue.iter().map(|(_, key)| *key).collect();
        while let Some((start, via)) = queue.pop_front() {
            let Some(known) = self.known.get(via).filter(|_| !spent.iter().any(|used| used == via)) else { continue };
            if known.reveals.contains(key) {
                return Some(start);
            }
            queue.extend(known.reveals.iter().filter(|next| seen.insert(next)).map(|next| (start, next.as_str())));
        }
        None
    }
}

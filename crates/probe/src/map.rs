//! The controls that have been seen, and which of them bring up which others.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use vibeproof_spec::Step;

use crate::{Control, Survey};

#[derive(Clone, Debug)]
pub struct KnownControl {
    pub control: Control,
    /// Counts the moves made before it first showed.
    pub seen_at: usize,
    /// Its place among all known controls.
    pub order: usize,
    /// The address at which it first showed.
    pub url: String,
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
pub struct ControlMap {
    pub known: BTreeMap<String, KnownControl>,
    pub moves: usize,
    /// The addresses that have been open.
    pub visited: BTreeSet<String>,
    /// The keys of the controls of each form that the app was seen to take an entry from.
    pub accepted_forms: Vec<Vec<String>>,
}

impl ControlMap {
    pub fn note(&mut self, survey: &Survey, route: &[Step]) {
        self.visited.insert(survey.url.clone());
        for control in survey.usable() {
            let order = self.known.len();
            self.known.entry(control.key.clone()).or_insert_with(|| KnownControl {
                control: control.clone(),
                seen_at: self.moves,
                order,
                url: survey.url.clone(),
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
    pub fn in_order(&self, test: impl Fn(&KnownControl) -> bool) -> Vec<&KnownControl> {
        let mut found: Vec<&KnownControl> = self.known.values().filter(|known| test(known)).collect();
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
        let home = self.known.get(key).map(|known| &known.url).filter(|url| **url != now.url);
        let link_home =
            now.usable().find(|link| home.is_some() && link.href.as_ref() == home && !spent.contains(&link.key));
        if link_home.is_some() {
            return link_home;
        }
        // Filling a form again takes many actions, so it is the last resort, and only once.
        let sends_form = |known: &KnownControl| {
            known.control.submits || (known.control.form.is_some() && known.control.field.is_some())
        };
        let is_open =
            |known: &KnownControl| !spent.contains(&known.control.key) && known.control.href.as_ref() != Some(&now.url);
        self.search(now, key, |known| is_open(known) && !sends_form(known))
            .or_else(|| self.search(now, key, |known| is_open(known) && (!sends_form(known) || known.uses < 2)))
    }

    fn search<'a>(&self, now: &'a Survey, key: &str, may_pass: impl Fn(&KnownControl) -> bool) -> Option<&'a Control> {
        let mut queue: VecDeque<(&Control, &str)> =
            now.usable().map(|control| (control, control.key.as_str())).collect();
        let mut seen: BTreeSet<&str> = queue.iter().map(|(_, key)| *key).collect();
        while let Some((start, via)) = queue.pop_front() {
            let Some(known) = self.known.get(via).filter(|known| may_pass(known)) else { continue };
            if known.reveals.contains(key) {
                return Some(start);
            }
            queue.extend(known.reveals.iter().filter(|next| seen.insert(next)).map(|next| (start, next.as_str())));
        }
        None
    }
}

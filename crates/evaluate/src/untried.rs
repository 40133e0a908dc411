//! The controls and views that the crawl found, and that no scenario or check used.

use std::fmt;

use serde::{Deserialize, Serialize};
use vibeproof_probe::{FoundControl, Usage};
use vibeproof_runner::text::excerpt;
use vibeproof_spec::Step;

/// How many controls one entry names.
const MAX_NAMED: usize = 4;

/// A part of the app that the verdict says nothing about.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Untried {
    pub kind: UntriedKind,
    /// As in `the button "Export"`.
    pub name: String,
    /// From the start to where it shows. There are none if that is the first page.
    pub steps: Vec<Step>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum UntriedKind {
    Control,
    /// A page, tab or dialog that nothing opened. It stands for the controls in it too.
    View,
}

impl fmt::Display for Untried {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let steps: Vec<String> = self.steps.iter().map(Step::to_string).collect();
        match steps.is_empty() {
            true => write!(f, "{}, on the first page", self.name),
            false => write!(f, "{}, after {}", self.name, steps.join("; ")),
        }
    }
}

/// The entries for those of `found` that are not `used`. Controls that belong together share one.
pub(crate) fn untried(found: &[FoundControl], used: &Usage) -> Vec<Untried> {
    let openers = |index: usize| std::iter::successors(found[index].opener, |&opener| found[opener].opener);
    let is_used: Vec<bool> = found.iter().map(|control| used.includes(control)).collect();
    // A view was open if anything in it was used, whichever way led there.
    let mut was_opened = is_used.clone();
    (0..found.len()).filter(|&index| is_used[index]).flat_map(openers).for_each(|opener| was_opened[opener] = true);

    let mut groups: Vec<Vec<&FoundControl>> = Vec::new();
    let mut views = Vec::new();
    for index in (0..found.len()).filter(|&index| !is_used[index] && openers(index).all(|it| was_opened[it])) {
        let control = &found[index];
        let behind = (index..found.len()).filter(|&other| openers(other).any(|opener| opener == index));
        let behind: Vec<&FoundControl> = behind.map(|other| &found[other]).collect();
        let belongs =
            |group: &&mut Vec<&FoundControl>| (&group[0].steps, group[0].group) == (&control.steps, control.group);
        if let Some(first) = behind.first().filter(|_| !was_opened[index]) {
            let name = format!("the view behind {} (with {})", control.description, names(&behind));
            views.push(Untried { kind: UntriedKind::View, name, steps: first.steps.clone() });
        } else if let Some(group) = groups.iter_mut().find(belongs) {
            group.push(control);
        } else {
            groups.push(vec![control]);
        }
    }
    let entry = |group: Vec<&FoundControl>| Untried {
        kind: UntriedKind::Control,
        name: names(&group),
        steps: group[0].steps.clone(),
    };
    views.into_iter().chain(groups.into_iter().map(entry)).collect()
}

fn names(controls: &[&FoundControl]) -> String {
    let named: Vec<&str> = controls.iter().take(MAX_NAMED).map(|control| control.description.as_str()).collect();
    match controls.len() - named.len() {
        0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}

impl Untried {
    /// A line for each of the first few, and one that counts the rest.
    pub fn briefly(all: &[Self]) -> Vec<String> {
        const SHOWN: usize = 6;
        let rest = all.len().checked_sub(SHOWN).filter(|&rest| rest > 0).map(|rest| format!("and {rest} more"));
        all.iter().take(SHOWN).map(|it| excerpt(&it.to_string(), 240)).chain(rest).collect()
    }
}

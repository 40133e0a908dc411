//! Picks, from the lists that held, one step for each distinct write that a person's action caused.

use std::collections::BTreeSet;

use vibeproof_browser::AppUnderTest;
use vibeproof_spec::Step;

use crate::SavedWrite;

/// Shorter text could be in any request.
const MIN_TYPED: usize = 3;

/// A scenario or check that held.
pub(crate) struct HeldList {
    pub id: String,
    /// The settings that it ran with.
    pub app: AppUnderTest,
    pub steps: Vec<Step>,
    /// Each with the index of the step during which it arrived.
    pub writes: Vec<(usize, SavedWrite)>,
}

pub(super) struct SavingAction<'a> {
    pub list: &'a HeldList,
    /// The index of the action.
    pub index: usize,
    /// The index of the step during which the last write arrived. An autosave comes after its action.
    pub last: usize,
    /// The writes that are made to fail, by name.
    pub writes: BTreeSet<&'a str>,
    /// They carry what the person typed, or they delete. Any other write may be bookkeeping, such as a count of views.
    pub is_deliberate: bool,
    /// One of several writes of its action. It counts only if the rest of the list fails without it.
    pub is_follow_up: bool,
}

impl SavingAction<'_> {
    pub fn requests(&self) -> String {
        Vec::from_iter(self.writes.iter().copied()).join(" and ")
    }
}

/// Whether a person does this to a control. What follows loading, waiting or scrolling is the app's own doing.
fn uses_control(step: &Step) -> bool {
    use Step::{Check, Click, ClickAt, DoubleClick, Drag, Draw, Press, Select, Swipe, Uncheck, Upload};
    matches!(step, Click(_) | DoubleClick(_) | Check(_) | Uncheck(_) | Press(_))
        || matches!(step, Select { .. } | Drag { .. } | ClickAt { .. } | Draw { .. } | Upload { .. } | Swipe { .. })
}

/// Whether the step only lets time pass, or looks.
pub(super) fn is_passive(step: &Step) -> bool {
    matches!(step, Step::Wait(_) | Step::See(_) | Step::NotSee(_) | Step::Expect { .. } | Step::ExpectEffect(_))
}

impl HeldList {
    fn carries_text_of(&self, step: &Step, write: &SavedWrite) -> bool {
        let Ok(Step::Fill { text, .. } | Step::Type(text)) = self.app.variables.expand(step) else { return false };
        let json = serde_json::Value::from(text.trim()).to_string();
        text.trim().chars().count() >= MIN_TYPED && write.body.contains(&json[1..json.len() - 1])
    }

    /// The index of the action that caused a write which arrived during the step `at`.
    fn cause(&self, at: usize, write: &SavedWrite) -> Option<usize> {
        let index = self.steps[..=at].iter().rposition(|step| !is_passive(step))?;
        let step = &self.steps[index];
        let is_caused = match uses_control(step) {
            true => index == at || self.steps[..index].iter().any(|step| self.carries_text_of(step, write)),
            false => self.carries_text_of(step, write),
        };
        is_caused.then_some(index)
    }

    fn actions(&self, background: &BTreeSet<&str>) -> Vec<SavingAction<'_>> {
        let caused = self.writes.iter().filter_map(|(at, write)| {
            let index = self.cause(*at, write)?;
            let is_deliberate = write.name.starts_with("DELETE")
                || self.steps[..=index].iter().any(|step| self.carries_text_of(step, write));
            let writes = BTreeSet::from([write.name.as_str()]);
            (is_deliberate || !background.contains(write.name.as_str())).then_some(SavingAction {
                list: self,
                index,
                last: *at,
                writes,
                is_deliberate,
                is_follow_up: true,
            })
        });
        let caused: Vec<_> = caused.collect();
        let mut actions = Vec::new();
        for parts in caused.chunk_by(|one, other| one.index == other.index) {
            let writes: BTreeSet<_> = parts.iter().flat_map(|part| part.writes.clone()).collect();
            let later = parts.iter().filter(|part| part.writes != parts[0].writes);
            actions.extend(later.map(|part| SavingAction { writes: part.writes.clone(), ..*part }));
            let is_deliberate = parts.iter().any(|part| part.is_deliberate);
            actions.push(SavingAction { writes, is_deliberate, is_follow_up: false, ..parts[parts.len() - 1] });
        }
        actions
    }
}

/// Two controls may send the same request with different fields, and handle its failure differently.
fn fields<'a>(action: &SavingAction<'a>) -> BTreeSet<String> {
    let is_own = |(at, write): &&(usize, SavedWrite)| {
        (action.index..=action.last).contains(at)
            && write.name.starts_with("PATCH")
            && action.writes.contains(&*write.name)
    };
    let objects =
        action.list.writes.iter().filter(is_own).filter_map(|(_, write)| serde_json::from_str(&write.body).ok());
    objects.flat_map(|object: serde_json::Map<_, _>| object.into_iter().map(|(key, _)| key)).collect()
}

/// For each write, the action that takes the fewest steps to reach. Follow-ups come last.
pub(super) fn distinct(lists: &[HeldList]) -> Vec<SavingAction<'_>> {
    // A write that also goes out with no action, such as a heartbeat, may only have coincided with one.
    let uncaused =
        lists.iter().flat_map(|list| list.writes.iter().filter(|(at, write)| list.cause(*at, write).is_none()));
    let background = uncaused.map(|(_, write)| write.name.as_str()).collect();
    let mut actions: Vec<_> = lists.iter().flat_map(|list| list.actions(&background)).collect();
    actions.sort_by_key(|action| (action.is_follow_up, !action.is_deliberate, action.index));
    let mut seen = BTreeSet::new();
    actions.retain(|action| seen.insert((action.is_follow_up, action.writes.clone(), fields(action))));
    actions
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each write is the index of its step, its name and its body.
    fn picked(steps: &str, writes: &[(usize, &str, &str)]) -> Vec<String> {
        let steps = vibeproof_spec::parse_steps(&steps.split("; ").map(|it| format!("- {it}\n")).collect::<String>());
        let writes = writes.iter().map(|&(at, name, body)| (at, SavedWrite { name: name.into(), body: body.into() }));
        let app = AppUnderTest::generated("http://127.0.0.1/".parse().unwrap());
        let lists = [HeldList { id: "S1".into(), app, steps: steps.unwrap(), writes: writes.collect() }];
        let show = |it: &SavingAction| format!("{}-{} {}", it.index, it.last, it.requests());
        distinct(&lists).iter().map(show).collect()
    }

    #[test]
    fn only_writes_that_an_action_caused_are_picked_and_each_once() {
        let twice = [(0, "POST a", ""), (1, "POST a", ""), (2, "POST b", "")];
        assert_eq!(picked("click: Add; click: Add; reload", &twice), ["0-0 POST a"]);
        let heartbeat = [(0, "POST seen", ""), (1, "POST seen", "")];
        assert_eq!(picked("click: Menu; wait: 1s", &heartbeat), [""; 0]);
        let autosave = [(0, "POST typing", "{}"), (1, "PATCH a", r#"{"text":"Milk"}"#)];
        assert_eq!(picked("fill: { into: Text, text: Milk }; see: Saved", &autosave), ["0-1 PATCH a"]);
        assert_eq!(
            picked("click: Buy", &[(0, "POST a", ""), (0, "POST b", "")]),
            ["0-0 POST a and POST b", "0-0 POST b"]
        );
        let two_controls = [(0, "PATCH a", r#"{"done":true}"#), (1, "PATCH a", r#"{"pinned":true}"#)];
        assert_eq!(picked("click: Done; click: Pin", &two_controls), ["0-0 PATCH a", "1-1 PATCH a"]);
    }
}

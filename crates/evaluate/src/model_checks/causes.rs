//! Control runs for "after X, Y": an expectation marked as an effect must not hold when its cause is left out.

use std::time::Duration;

use vibeproof_spec::Step;

use super::strength::{Control, is_input};
use crate::checks::{Mark, Marks};

/// Each costs a run, so only this many of a check's effects are tried, the last ones.
const MAX_EFFECTS: usize = 4;
/// An expectation lets time pass by itself, so it may hold without a shorter wait.
const SHORTEST_WAIT: Duration = Duration::from_secs(5);

pub(super) fn controls(steps: &[Step], marks: &Marks) -> Vec<Control> {
    let is_effect = |&index: &usize| marks.of(index) == Some(Mark::Effect) && only_looks(&steps[index]);
    (0..steps.len())
        .rev()
        .filter(is_effect)
        .filter_map(|effect| control(steps, marks, effect))
        .take(MAX_EFFECTS)
        .collect()
}

fn only_looks(step: &Step) -> bool {
    matches!(step, Step::See(_) | Step::NotSee(_) | Step::Expect { .. } | Step::ExpectEffect(_))
}

fn enters_data(step: &Step) -> bool {
    matches!(step, Step::Fill { .. } | Step::Type(_) | Step::Select { .. } | Step::Check(_) | Step::Upload { .. })
}

fn control(steps: &[Step], marks: &Marks, effect: usize) -> Option<Control> {
    let is_cause = |&index: &usize| marks.of(index) == Some(Mark::Cause) && !only_looks(&steps[index]);
    let last = (0..effect).rev().find(is_cause).or_else(|| steps[..effect].iter().rposition(is_input))?;
    let first = (0..last).rev().take_while(is_cause).last().unwrap_or(last);
    if matches!(steps[first..=last], [Step::Wait(wait)] if wait < SHORTEST_WAIT) {
        return None;
    }
    // What else is expected after the cause would stop the run before it reaches this effect.
    let way_there = || steps[last + 1..effect].iter().filter(|step| !only_looks(step));
    let without = |from: usize| steps[..from].iter().chain(way_there()).chain([&steps[effect]]).cloned().collect();
    // A form that is never sent may stay open and block the way, so the other run does not open it.
    let form = steps[..first].iter().rposition(|step| !enters_data(step) && !only_looks(step));
    let opener = form.filter(|&index| matches!(steps[index], Step::Click(_)) && way_there().any(is_input));
    let objection = format!(
        "`{}` also holds without `{}`, so it does not show what that step does: it may come from the starting data. \
         Expect something that is not there before, such as a value that you typed or a count that has changed",
        steps[effect], steps[last]
    );
    Some(Control::of_effect(without(first), opener.map(without), objection))
}

#[cfg(test)]
mod tests {
    use super::super::strength::tests::steps;
    use super::*;

    #[test]
    fn each_effect_is_tried_without_its_own_cause() {
        let cases: [(&str, &[&str]); 5] = [
            ("click: Add; see: Milk", &[]),
            ("click: Add; see: \"a # effect\"", &[]),
            ("click: Start; wait: 1s # cause; see: 59 # effect", &[]),
            ("click: List; click: Add; see: Saved; see: Milk # Effect: it is new", &["click: List; see: Milk"]),
            (
                "type: Milk # cause; click: Add # cause; reload; see: Milk # effect; click: Clear # cause; not_see: Milk # effect",
                &["type: Milk; click: Add; reload; see: Milk; not_see: Milk", "reload; see: Milk"],
            ),
        ];
        for (check, wanted) in cases {
            let written: String = check.split("; ").map(|line| format!("- {line}\n")).collect();
            let found = controls(&steps(check), &Marks::parse(&written, &steps(check)));
            let found: Vec<_> = found.into_iter().map(|control| control.steps).collect();
            assert_eq!(found, wanted.iter().map(|lines| steps(lines)).collect::<Vec<_>>(), "{check}");
        }
    }
}

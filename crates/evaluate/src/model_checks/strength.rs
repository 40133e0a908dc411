//! Whether steps prove anything: the control runs that a check must fail, and what a scenario leaves unchecked.

use std::time::Duration;

use vibeproof_spec::{Requirement, Scenario, Step};

use super::rewrite::{Change, Scope, targets};
use crate::Check;
use vibeproof_runner::{Cause, Stop};

/// How long a round of `repeat` waits for its `until`.
const IDLE_ROUND: Duration = Duration::from_millis(300);

/// A check with something taken out. If it still holds, the check does not prove what it claims.
pub(super) struct Control {
    pub steps: Vec<Step>,
    /// It must stop for lack of a target, and not on an expectation.
    must_miss_a_target: bool,
    /// It ends with one marked effect, and lacks only the cause of that.
    is_of_effect: bool,
    /// The steps to run in its place if it is stopped before its last step.
    way_round: Option<Vec<Step>>,
    /// What the model is told if the control does not fail.
    pub objection: String,
}

impl Control {
    fn new(steps: Vec<Step>, objection: impl Into<String>) -> Self {
        Self { steps, must_miss_a_target: false, is_of_effect: false, way_round: None, objection: objection.into() }
    }

    pub fn of_effect(steps: Vec<Step>, way_round: Option<Vec<Step>>, objection: String) -> Self {
        Self { is_of_effect: true, way_round, ..Self::new(steps, objection) }
    }

    pub fn is_of_effect(&self) -> bool {
        self.is_of_effect
    }

    pub fn way_round(&self, stops: &[Stop]) -> Option<&[Step]> {
        let is_blocked = |stop: &Stop| stop.cause == Cause::Target && stop.failure.step < self.steps.len();
        self.way_round.as_deref().filter(|_| stops.first().is_some_and(is_blocked))
    }

    pub fn failed_as_it_must(&self, stops: &[Stop]) -> bool {
        stops.first().is_some_and(|stop| !self.must_miss_a_target || stop.cause == Cause::Target)
    }
}

/// What every new or rewritten check must fail.
pub(super) fn control(steps: &[Step]) -> Option<Control> {
    let objection = "it also holds with its actions removed, so it proves nothing: expect what they change";
    Some(Control::new(without_actions(steps)?, objection))
}

/// Controls against a rewrite whose new clicks do the work of the actions that the saved check is about.
pub(super) fn rewrite_controls(saved: &Check, steps: &[Step], changes: &[Change], scope: Scope) -> Vec<Control> {
    let edited = |edit: &dyn Fn(usize, &Step) -> Vec<Step>| -> Vec<Step> {
        steps.iter().enumerate().flat_map(|(index, step)| edit(index, step)).collect()
    };
    let leaving_out = |is_out: &dyn Fn(usize) -> bool| {
        edited(&|index, step| if is_out(index) { Vec::new() } else { vec![step.clone()] })
    };
    let is_added = |index: usize| changes.get(index) == Some(&Change::Added);
    let is_new_click =
        |index: usize| matches!(steps.get(index), Some(Step::Click(_))) && changes[index] != Change::Kept;
    let mut controls = Vec::new();

    let only_added = edited(&|index, step| match is_added(index) {
        true => std::iter::once(step.clone()).filter(|step| !step.is_expectation()).collect(),
        false => without(std::slice::from_ref(step), &is_input),
    });
    if changes.contains(&Change::Added) && saved.steps.iter().any(is_input) {
        let objection =
            "the added steps meet its expectations with its own actions removed, so it no longer proves them";
        controls.push(Control::new(only_added, objection));
    }
    for (index, step) in steps.iter().enumerate() {
        match step {
            _ if is_added(index) && scope == Scope::Targets && (index == 0 || !is_added(index - 1)) => {
                let end = (index..).find(|&later| !is_added(later)).unwrap_or(index);
                let objection = format!("the next target is there without `{step}`, so that step may not be added");
                let steps = leaving_out(&|other| (index..end).contains(&other));
                controls.push(Control { must_miss_a_target: true, ..Control::new(steps, objection) });
            }
            _ if is_added(index) => {}
            // A key such as Escape may rightly change nothing.
            Step::Press(key) | Step::Hold { key, .. }
                if (key.eq_ignore_ascii_case("Enter") || mentions(&saved.requirement_text, key))
                    && (is_new_click(index + 1) || index.checked_sub(1).is_some_and(is_new_click)) =>
            {
                let objection = format!("it also holds without `{step}`, so it no longer proves that key");
                controls.push(Control::new(leaving_out(&|other| other == index), objection));
            }
            Step::DoubleClick(target) if changes[index] == Change::Altered => {
                let mut steps = steps.to_vec();
                steps[index] = Step::Click(target.clone());
                let objection = format!("one click does as much as `{step}`, so it no longer proves the double click");
                controls.push(Control::new(steps, objection));
            }
            _ => {}
        }
    }
    controls
}

/// Whether a scenario that holds says anything about the requirement.
///
/// It does not if it expects nothing, or only before the action that it is about. An action that neither the scenario's
/// words nor the requirement name, such as logging out at the end, is taken for tidying up.
pub(crate) fn proves(scenario: &Scenario, requirement: &Requirement) -> bool {
    let Some(last) = scenario.steps.iter().rposition(Step::is_expectation) else { return false };
    let (checked, unchecked) = scenario.steps.split_at(last + 1);
    let subject = format!("{} {} {}", scenario.title, scenario.description, requirement.text).to_lowercase();
    let is_named = |step: &Step| {
        let mut names: Vec<String> = targets(step).into_iter().filter_map(|target| target.name).collect();
        names.extend(if let Step::Press(key) = step { Some(key.clone()) } else { None });
        // "Add mug" is named by "adds a mug".
        let starts_a_word = |start: &str| subject.split(|c: char| !c.is_alphanumeric()).any(|it| it.starts_with(start));
        let is_in_subject = |name: &String| {
            let name = name.to_lowercase();
            mentions(&subject, &name) || name.split_whitespace().any(|word| word.len() > 2 && starts_a_word(word))
        };
        names.is_empty() || names.iter().any(is_in_subject)
    };
    let acts = |step: &Step| is_input(step) || matches!(step, Step::Changes { .. } | Step::Request(_));
    checked.iter().flat_map(Step::walk).any(acts) || !unchecked.iter().any(|step| is_input(step) && is_named(step))
}

/// Whether the text holds the phrase as whole words, in any letter case.
pub(super) fn mentions(text: &str, phrase: &str) -> bool {
    !word_matches(&text.to_lowercase(), &phrase.to_lowercase()).is_empty()
}

/// Where the phrase starts in the text, with no ASCII letter or digit beside it. Other scripts may have no spaces.
pub(super) fn word_matches(text: &str, phrase: &str) -> Vec<usize> {
    let is_word = |c: char| c.is_ascii_alphanumeric();
    let is_whole =
        |&start: &usize| !text[..start].ends_with(is_word) && !text[start + phrase.len()..].starts_with(is_word);
    text.match_indices(phrase).map(|(start, _)| start).filter(is_whole).collect()
}

/// Whether the step does something to the app. Going somewhere, waiting and setting up the browser do not.
pub(super) fn is_input(step: &Step) -> bool {
    if matches!(step, Step::Repeat { .. } | Step::Together(_)) {
        return step.nested().into_iter().flatten().any(is_input);
    }
    let is_passage = matches!(step, Step::Open(_) | Step::Reload | Step::Back | Step::Wait(_));
    let is_setting = matches!(step, Step::Viewport { .. } | Step::Clock(_) | Step::Seed(_) | Step::Scroll { .. });
    !(step.is_expectation() || is_passage || is_setting || changes_context(step))
}

/// Whether the step changes who, or what, the later steps are about.
pub(super) fn changes_context(step: &Step) -> bool {
    matches!(
        step,
        Step::As(_) | Step::Tab(_) | Step::Device(_) | Step::Timezone(_) | Step::Offline(_) | Step::Remember { .. }
    )
}

/// The check without the actions whose effect it is meant to prove. `None` if it has none.
fn without_actions(steps: &[Step]) -> Option<Vec<Step>> {
    // A request carries its own expectation, so there is no taking one away and keeping the other.
    if steps.iter().flat_map(Step::walk).any(|step| matches!(step, Step::Request(_))) {
        return None;
    }
    // Beside real input, going somewhere and waiting are only the way to it. Alone, they are what is checked.
    let is_move = |step: &Step| {
        matches!(step, Step::Wait(_) | Step::Offline(true)) || matches!(step, Step::Open(path) if path != "/")
    };
    [without(steps, &is_input), without(steps, &is_move)].into_iter().find(|left| left != steps)
}

fn without(steps: &[Step], is_action: &dyn Fn(&Step) -> bool) -> Vec<Step> {
    let left = |step: &Step| match step {
        Step::Repeat { steps, until, limit } if !until.is_empty() && steps.iter().any(is_action) => {
            let mut left = without(steps, is_action);
            // Rounds that only look are slow, and one wait of their length shows as well what time alone does.
            let only_looks = left.iter().all(Step::is_expectation);
            left.extend(only_looks.then(|| Step::Wait(IDLE_ROUND * *limit)));
            Some(Step::Repeat { steps: left, until: until.clone(), limit: if only_looks { 1 } else { *limit } })
        }
        _ if !step.nested().is_empty() && !matches!(step, Step::FirstOf(_)) => {
            let mut step = step.clone();
            step.nested_mut().into_iter().for_each(|steps| *steps = without(steps, is_action));
            Some(step)
        }
        Step::Hold { duration, .. } if is_action(step) => Some(Step::Wait(*duration)),
        // With the clicks gone there is no page to go back to, and failing on that would prove nothing.
        Step::Back if is_action(&Step::Press(String::new())) => None,
        _ => (!is_action(step)).then(|| step.clone()),
    };
    steps.iter().filter_map(left).collect()
}

#[cfg(test)]
pub(super) mod tests {
    use vibeproof_spec::{Spec, parse_steps};

    use super::*;

    pub fn steps(lines: &str) -> Vec<Step> {
        parse_steps(&lines.split("; ").map(|line| format!("- {line}\n")).collect::<String>()).unwrap()
    }

    #[test]
    fn only_what_is_being_proved_is_removed() {
        for (check, left) in [
            ("open: /cart; click: Pay; back; reload; see: Paid", Some("open: /cart; reload; see: Paid")),
            ("hold: { key: a, for: 1s }; see: Moved", Some("wait: 1s; see: Moved")),
            ("open: /nowhere; see: Not found", Some("see: Not found")),
            (
                "as: Ada; remember: { that: A, as: a }; click: Add; tab: 2; see: 1",
                Some("as: Ada; remember: { that: A, as: a }; tab: 2; see: 1"),
            ),
            ("offline: true; see: Offline", Some("see: Offline")),
            (
                "together: { Ada: [click: Book, see: A], Ben: [repeat: { steps: [swipe: up, see: B], times: 2 }] }",
                Some("together: { Ada: [see: A], Ben: [repeat: { steps: [see: B], times: 2 }] }"),
            ),
            (
                "repeat: { steps: [first_of: [click: Hit, wait: 1s], wait: 2s], until: { see: Over } }",
                Some("repeat: { steps: [wait: 2s], until: { see: Over } }"),
            ),
            (
                "repeat: { steps: [click: Roll], until: { see: Six }, at_most: 100 }",
                Some("repeat: { steps: [wait: 30s], until: { see: Six }, at_most: 1 }"),
            ),
            ("wait: 5s; see: Over", Some("see: Over")),
            ("open: /; viewport: { width: 375, height: 667 }; see: Menu", None),
        ] {
            assert_eq!(without_actions(&steps(check)), left.map(steps), "{check}");
        }
    }

    #[test]
    fn a_scenario_proves_something_only_with_an_expectation_after_what_it_is_about() {
        let spec = Spec::parse(
            "# Cart\n## Requirements\n- FR-001: Adding a mug shows the total.\n## Scenarios\n### Scenario: A (FR-001)",
        );
        let spec = spec.unwrap();
        for (lines, wanted) in [
            ("click: Add mug", false),
            ("open: /cart; wait: 1s", false),
            ("see: Total; click: Add mug", false),
            ("open: /cart; see: Total; click: Add", false),
            ("see: Total; click: { css: .plus }", false),
            ("see: Total", true),
            ("see: Total; click: Log out", true),
            ("click: Add mug; see: Total", true),
            ("click: Add mug; see: Total; click: Remove mug", true),
        ] {
            let scenario = Scenario { steps: steps(lines), ..spec.scenarios[0].clone() };
            assert_eq!(proves(&scenario, &spec.requirements[0]), wanted, "{lines}");
        }
    }
}

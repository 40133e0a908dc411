//! Whether a check proves anything, and whether a new wording of it proves as much.

use vibeproof_spec::{Property, Sight, Step, Target};

use crate::Check;

/// The check without the actions whose effect it is meant to prove. `None` if it has none.
pub(super) fn without_actions(steps: &[Step]) -> Option<Vec<Step>> {
    // A request carries its own expectation, so there is no taking one away and keeping the other.
    if steps.iter().any(|step| matches!(step, Step::Request(_))) {
        return None;
    }
    // Beside real input, going somewhere and waiting are only the way to it. Alone, they are what is checked.
    let is_passage = |step: &Step| matches!(step, Step::Open(_) | Step::Reload | Step::Back | Step::Wait(_));
    let is_setting =
        |step: &Step| matches!(step, Step::Viewport { .. } | Step::Clock(_) | Step::Seed(_) | Step::Scroll { .. });
    let is_input = |step: &Step| !(step.is_expectation() || is_passage(step) || is_setting(step));
    let is_move = |step: &Step| matches!(step, Step::Wait(_)) || matches!(step, Step::Open(path) if path != "/");
    [without(steps, &is_input), without(steps, &is_move)].into_iter().find(|left| left != steps)
}

fn without(steps: &[Step], is_action: &dyn Fn(&Step) -> bool) -> Vec<Step> {
    let left = |step: &Step| match step {
        Step::Changes { that, after } => Some(Step::Changes { that: that.clone(), after: without(after, is_action) }),
        Step::Hold { duration, .. } if is_action(step) => Some(Step::Wait(*duration)),
        // With the clicks gone there is no page to go back to, and failing on that would prove nothing.
        Step::Back if is_action(&Step::Press(String::new())) => None,
        _ => (!is_action(step)).then(|| step.clone()),
    };
    steps.iter().filter_map(left).collect()
}

/// What `steps` leave out of a saved check, if anything. Targets, clicks and added steps are free to change.
pub(super) fn weakening(saved: &Check, steps: &[Step], spec_text: &str) -> Option<String> {
    // What lies beyond the failure of a check that never held was written blind, and binds nobody.
    let binding = if saved.proven { saved.steps.len() } else { saved.fault.as_ref().map_or(0, |fault| fault.step) };
    let mut rest = flattened(steps).into_iter();
    for old in flattened(&saved.steps[..binding.min(saved.steps.len())]).into_iter().filter(|step| is_substance(step)) {
        let may_be_reworded = !saved.proven && is_guess(old, saved, spec_text);
        if !rest
            .any(|new| says_as_much(old, new) || (may_be_reworded && matches!(new, Step::See(_) | Step::Expect { .. })))
        {
            return Some(format!("it no longer has `{old}` in its place"));
        }
    }
    let expectations = |steps: &[Step]| steps.iter().filter(|step| step.is_expectation()).count();
    (expectations(steps) < expectations(&saved.steps)).then(|| "it has fewer expectations".into())
}

fn flattened(steps: &[Step]) -> Vec<&Step> {
    fn with_inner(step: &Step) -> Vec<&Step> {
        match step {
            Step::Changes { after, .. } => std::iter::once(step).chain(flattened(after)).collect(),
            _ => vec![step],
        }
    }
    steps.iter().flat_map(with_inner).collect()
}

/// The data, the time and the reloads are what make an expectation hard to meet.
fn is_substance(step: &Step) -> bool {
    step.is_expectation() || matches!(step, Step::Fill { .. } | Step::Type(_) | Step::Wait(_) | Step::Reload)
}

/// Wording that comes neither from the spec nor from the check's own input, and holds no number.
fn is_guess(step: &Step, check: &Check, spec_text: &str) -> bool {
    let phrase = match step {
        Step::See(Sight::Phrase(phrase)) => phrase,
        Step::Expect { properties, .. } => match &properties[..] {
            [Property::Text(phrase)] => phrase,
            _ => return false,
        },
        _ => return false,
    };
    let holds_it = |text: &str| text.to_lowercase().contains(&phrase.to_lowercase());
    let typed =
        check.steps.iter().any(|step| matches!(step, Step::Fill { text, .. } | Step::Type(text) if holds_it(text)));
    !(typed || holds_it(spec_text) || phrase.contains(char::is_numeric))
}

fn says_as_much(old: &Step, new: &Step) -> bool {
    match (old, new) {
        (Step::Fill { text: old, .. } | Step::Type(old), Step::Fill { text: new, .. } | Step::Type(new)) => old == new,
        (Step::Fill { text: old, .. }, Step::Select { option: new, .. }) => old == new,
        (Step::See(Sight::Target(old)), Step::See(Sight::Target(new))) => is_as_narrow(old, new),
        (Step::Changes { that: old, .. }, Step::Changes { that: new, .. }) => is_as_narrow(old, new),
        // Any target that matches nothing would satisfy this one, so it stays as it is.
        (Step::Expect { properties, .. }, _) if properties.contains(&Property::Count(0)) => old == new,
        (Step::Expect { that: old, properties: wanted }, Step::Expect { that: new, properties }) => {
            is_as_narrow(old, new) && wanted.iter().all(|property| properties.contains(property))
        }
        _ => old == new,
    }
}

/// Whether `new` can be the same element found anew, and is not just more of the page.
fn is_as_narrow(old: &Target, new: &Target) -> bool {
    let scopes = |target| std::iter::successors(Some(target), |target: &&Target| target.within.as_deref());
    let is_whole_page = |target: &Target| {
        let kind = target.css.as_deref().or(target.role.as_deref());
        kind.is_some_and(|kind| ["*", "html", "body", "main", "#root", "#app", "document"].contains(&kind.trim()))
    };
    let names = |phrase: &String| scopes(new).any(|scope| [&scope.has, &scope.name].contains(&&Some(phrase.clone())));
    let has_place = |target| scopes(target).any(|scope| scope.nth.is_some());
    (is_whole_page(old) || !is_whole_page(new))
        && scopes(old).filter_map(|scope| scope.has.as_ref()).all(names)
        && (old.name.is_none() || new.name.is_some() || new.has.is_some() || new.css.is_some())
        && (!has_place(old) || has_place(new))
}

#[cfg(test)]
mod tests {
    use vibeproof_spec::{ScenarioKind, parse_steps};

    use super::*;
    use crate::Fault;

    fn steps(lines: &str) -> Vec<Step> {
        parse_steps(&lines.split("; ").map(|line| format!("- {line}\n")).collect::<String>()).unwrap()
    }

    fn check(lines: &str, proven: bool, failed_at: usize) -> Check {
        Check {
            number: 1,
            requirement: "FR-001".into(),
            requirement_text: String::new(),
            title: String::new(),
            kind: ScenarioKind::HappyPath,
            steps: steps(lines),
            proven,
            fault: Some(Fault { step: failed_at, page: String::new(), diagnosis: String::new() }),
        }
    }

    #[test]
    fn only_what_is_being_proved_is_removed() {
        for (check, left) in [
            ("open: /cart; click: Pay; back; reload; see: Paid", Some("open: /cart; reload; see: Paid")),
            ("hold: { key: a, for: 1s }; see: Moved", Some("wait: 1s; see: Moved")),
            ("open: /nowhere; see: Not found", Some("see: Not found")),
            ("wait: 5s; see: Over", Some("see: Over")),
            ("open: /; viewport: { width: 375, height: 667 }; see: Menu", None),
        ] {
            assert_eq!(without_actions(&steps(check)), left.map(steps), "{check}");
        }
    }

    #[test]
    fn a_target_may_move_but_an_expectation_may_not_give_way() {
        let expectation = "expect: { that: { role: row, has: Tea }, text: $5.00 }";
        let saved = check(&format!("fill: {{ into: Cost, text: 5 }}; click: Add; reload; {expectation}"), true, 2);
        let moved = "click: New; fill: { into: Price, text: 5 }; click: Save; reload; \
                     expect: { that: { role: listitem, has: Tea }, text: $5.00 }";
        assert_eq!(weakening(&saved, &steps(moved), ""), None);
        for (from, to) in
            [("$5.00", "$5"), ("text: 5", "text: 6"), ("reload; ", ""), (", has: Tea", ""), ("listitem", "main")]
        {
            assert!(weakening(&saved, &steps(&moved.replace(from, to)), "").is_some(), "{from}");
        }
    }

    #[test]
    fn only_a_guess_that_never_held_may_be_reworded() {
        let (guess, reworded) = ("click: Add; see: Name is required", steps("click: Add; see: Enter a name"));
        assert_eq!(weakening(&check(guess, false, 2), &reworded, "A name is needed"), None);
        assert!(weakening(&check(guess, false, 2), &reworded, "It says \"Name is required\"").is_some());
        assert!(weakening(&check(guess, true, 2), &reworded, "A name is needed").is_some());
    }
}

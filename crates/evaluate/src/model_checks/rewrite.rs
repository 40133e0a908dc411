//! What a model may change in a saved check. The new steps are aligned with the old ones, and each difference must be
//! of a kind that the rewrite's scope allows.

use std::mem::discriminant;

use vibeproof_spec::{Property, SeeTarget, Step, Target};

use super::strength::{changes_context, is_input, mentions, word_matches};
use crate::Check;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scope {
    /// A FIX of a check that has held: other targets, and clicks that reveal the target of an action.
    Targets,
    /// A FIX of a check that found a fault and never held. What it could only guess at may change too.
    Guesses,
    /// A check that an edit has outdated: its preparation may change too.
    Preparation,
}

/// Where a step of a rewrite comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Change {
    Kept,
    Altered,
    Added,
}

/// One [`Change`] for each of `steps`. The error says what the rewrite may not do.
pub(super) fn compare(saved: &Check, steps: &[Step], scope: Scope, spec_text: &str) -> Result<Vec<Change>, String> {
    let old = if scope == Scope::Guesses { steps_that_ran(saved) } else { &saved.steps };
    let rules = Rules { saved, old, scope, spec_text };
    let sources = rules.align(steps)?;
    if scope == Scope::Preparation {
        let pairs = sources.iter().zip(steps).filter_map(|(source, new)| Some((&old[(*source)?], new)));
        rules.check_expectations(&pairs.collect::<Vec<_>>())?;
    }
    let expectations = |steps: &[Step]| steps.iter().filter(|step| step.is_expectation()).count();
    if expectations(steps) < expectations(&saved.steps) {
        return Err("it has fewer expectations".into());
    }
    let aligned = sources.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
    let change = |(index, source): (usize, &Option<usize>)| match *source {
        Some(source) if old[source] == steps[index] => Change::Kept,
        None if index < aligned || scope != Scope::Guesses => Change::Added,
        _ => Change::Altered,
    };
    Ok(sources.iter().enumerate().map(change).collect())
}

/// An old step of a kind that `new` has fewer of. Fields and expectations are left to [`compare`].
pub(super) fn lost_action<'a>(old: &'a [Step], new: &[Step]) -> Option<&'a Step> {
    let count = |steps: &[Step], like: &Step| {
        steps.iter().flat_map(Step::walk).filter(|it| discriminant(*it) == discriminant(like)).count()
    };
    old.iter()
        .flat_map(Step::walk)
        .find(|step| !step.is_expectation() && datum(step).is_none() && count(new, step) < count(old, step))
}

/// What lies beyond the failure of a check that never held was written blind, and so was a click that found nothing.
fn steps_that_ran(check: &Check) -> &[Step] {
    let reached = check.fault.as_ref().map_or(0, |fault| fault.step).min(check.steps.len());
    match &check.steps[..reached] {
        [before @ .., Step::Click(_)] => before,
        all => all,
    }
}

struct Rules<'a> {
    saved: &'a Check,
    /// The saved steps that bind the rewrite.
    old: &'a [Step],
    scope: Scope,
    spec_text: &'a str,
}

impl Rules<'_> {
    /// For each new step, the index of the old step that it stands for. Of all allowed alignments it takes the one
    /// that alters least, and then the one that adds its steps earliest.
    fn align(&self, new: &[Step]) -> Result<Vec<Option<usize>>, String> {
        const ALTERED: usize = 100_000;
        let old = self.old;
        // For each count of old and new steps taken: the least cost, and the counts before the last move.
        let mut best = vec![vec![None::<(usize, (usize, usize))>; new.len() + 1]; old.len() + 1];
        best[0][0] = Some((0, (0, 0)));
        let mut furthest = (0, 0);
        for (i, j) in (0..=old.len()).flat_map(|i| (0..=new.len()).map(move |j| (i, j))) {
            let Some((cost, _)) = best[i][j] else { continue };
            furthest = (i, j);
            let keep = old.get(i).zip(new.get(j)).filter(|(_, step)| self.may_stand_for(i, step));
            let moves = [
                keep.map(|(old, new)| (i + 1, j + 1, if old == new { 0 } else { ALTERED })),
                new.get(j).filter(|step| self.may_add(i, step)).map(|_| (i, j + 1, i)),
                (i < old.len() && self.may_leave_out(i)).then_some((i + 1, j, 2 * ALTERED)),
            ];
            for (to_i, to_j, price) in moves.into_iter().flatten() {
                if best[to_i][to_j].is_none_or(|(known, _)| cost + price < known) {
                    best[to_i][to_j] = Some((cost + price, (i, j)));
                }
            }
        }
        let mut at = (old.len(), new.len());
        if furthest != at {
            return Err(match (old.get(furthest.0), new.get(furthest.1)) {
                (Some(old), Some(new)) => format!("it has `{new}` where the saved check has `{old}`"),
                (Some(old), None) => format!("it no longer has `{old}` in its place"),
                (None, _) => format!("it adds `{}`", new[furthest.1]),
            });
        }
        let mut sources = vec![None; new.len()];
        while let Some((_, from)) = best[at.0][at.1].filter(|_| at != (0, 0)) {
            if from.0 < at.0 && from.1 < at.1 {
                sources[from.1] = Some(from.0);
            }
            at = from;
        }
        Ok(sources)
    }

    fn may_stand_for(&self, index: usize, new: &Step) -> bool {
        let old = &self.old[index];
        match self.scope {
            Scope::Targets => is_retargeted(old, new),
            Scope::Guesses => {
                let is_reworded = matches!(new, Step::See(_) | Step::Expect { .. }) && self.is_guess(old);
                is_retargeted(old, new) || is_reworded || (datum(old).is_some() && datum(old) == datum(new))
            }
            // `check_expectations` compares them, once the changes of data are known.
            Scope::Preparation if old.is_expectation() => discriminant(old) == discriminant(new),
            Scope::Preparation if changes_context(old) => is_retargeted(old, new),
            Scope::Preparation => {
                let has_other_data = self.is_setup_data(index) && datum(new).is_some();
                without_targets(old) == without_targets(new)
                    || (has_other_data && !self.overwrites_data_under_test(index, new))
            }
        }
    }

    /// Whether `new` may come before the old step at `index`.
    fn may_add(&self, index: usize, new: &Step) -> bool {
        let next = self.old.get(index);
        if self.scope == Scope::Targets {
            let leads_to_an_action = next.is_some_and(|next| is_input(next) && !targets(next).is_empty());
            let repeats_an_action = self.old.iter().any(|old| is_input(old) && targets(old) == targets(new));
            let reveals = matches!(new, Step::Click(_) | Step::Hover(_) | Step::Scroll { .. });
            return reveals && leads_to_an_action && (matches!(new, Step::Scroll { .. }) || !repeats_an_action);
        }
        match new {
            _ if next.is_none() => self.scope == Scope::Guesses || new.is_expectation(),
            Step::Viewport { .. } => false,
            _ if changes_context(new) || matches!(new, Step::Together(_)) => false,
            _ if !new.nested().is_empty() => new.nested().into_iter().flatten().all(|step| self.may_add(index, step)),
            Step::Clock(_) | Step::Seed(_) => self.old.iter().all(|old| discriminant(old) != discriminant(new)),
            // After an action, these would hide a page that is stale or slow.
            Step::Open(_) | Step::Reload | Step::Back | Step::Wait(_) => !self.old[..index].iter().any(is_input),
            _ => !self.overwrites_data_under_test(index, new),
        }
    }

    /// Whether `new`, at `index`, fills in again a field of the same form whose data must stay.
    fn overwrites_data_under_test(&self, index: usize, new: &Step) -> bool {
        let form = (0..index).rev().take_while(|&field| datum(&self.old[field]).is_some());
        let mut under_test = form.filter(|&field| !self.is_setup_data(field));
        datum(new).is_some() && under_test.any(|field| targets(&self.old[field]) == targets(new))
    }

    fn may_leave_out(&self, index: usize) -> bool {
        self.is_setup_data(index) && !self.precedes_an_expectation(index)
    }

    fn precedes_an_expectation(&self, index: usize) -> bool {
        self.old.get(index + 1).is_some_and(Step::is_expectation)
    }

    /// Data is under test if the requirement names it, or if an expectation follows the one step that enters it.
    fn is_setup_data(&self, index: usize) -> bool {
        let Some(text) = datum(&self.old[index]).filter(|_| self.scope == Scope::Preparation) else { return false };
        let uses = self.old.iter().filter(|step| datum(step) == Some(text)).count();
        // An empty field is there to be refused.
        !text.trim().is_empty()
            && !mentions(&self.saved.requirement_text, text)
            && (uses > 1 || !self.precedes_an_expectation(index))
    }

    /// Each expectation stays as it is, or follows the set-up data: with Ben chosen in place of Ann, it expects Ben.
    fn check_expectations(&self, pairs: &[(&Step, &Step)]) -> Result<(), String> {
        let actions = pairs.iter().filter(|(old, _)| !old.is_expectation());
        let mut swaps: Vec<(String, String)> =
            actions.flat_map(|(old, new)| wording(old).into_iter().zip(wording(new))).collect();
        swaps.retain(|(old, new)| old != new && !old.is_empty() && !mentions(&self.saved.requirement_text, old));
        let line = |step: &Step| step.to_string().replace(['"', '\''], "");
        let follows = |old: &Step, new: &Step| {
            line(new) == swaps.iter().fold(line(old), |line, (from, to)| replace_words(&line, from, to))
        };
        match pairs.iter().find(|(old, new)| old.is_expectation() && !is_retargeted(old, new) && !follows(old, new)) {
            Some((old, new)) => Err(format!("it has `{new}` where the saved check has `{old}`")),
            None => Ok(()),
        }
    }

    /// Wording that comes neither from the spec nor from the check's own input, and holds no number.
    fn is_guess(&self, step: &Step) -> bool {
        let phrase = match step {
            Step::See(SeeTarget::Phrase(phrase)) => phrase,
            Step::Expect { properties, .. } => match &properties[..] {
                [Property::Text(phrase)] => phrase,
                _ => return false,
            },
            _ => return false,
        };
        let holds_it = |text: &str| text.to_lowercase().contains(&phrase.to_lowercase());
        let typed = self.saved.steps.iter().filter_map(datum).any(holds_it);
        !(typed || holds_it(self.spec_text) || phrase.contains(char::is_numeric))
    }
}

/// What the step enters into a field.
fn datum(step: &Step) -> Option<&str> {
    match step {
        Step::Fill { text, .. } | Step::Type(text) | Step::Select { option: text, .. } => Some(text),
        _ => None,
    }
}

/// The data of an action, or else the phrases by which it picks its target.
fn wording(step: &Step) -> Vec<String> {
    let phrases = |target: &Target| {
        scopes(target).filter_map(|scope| scope.has.clone().or_else(|| scope.name.clone())).collect::<Vec<_>>()
    };
    datum(step).map_or_else(|| targets(step).iter().flat_map(phrases).collect(), |text| vec![text.to_owned()])
}

fn replace_words(text: &str, from: &str, to: &str) -> String {
    let mut replaced = text.to_owned();
    for start in word_matches(text, from).into_iter().rev() {
        replaced.replace_range(start..start + from.len(), to);
    }
    replaced
}

pub(super) fn targets(step: &Step) -> Vec<Target> {
    step.clone().targets_mut().into_iter().map(|target| target.clone()).collect()
}

fn without_targets(step: &Step) -> Step {
    let mut step = step.clone();
    step.targets_mut().into_iter().for_each(|target| *target = Target::default());
    step
}

fn scopes(target: &Target) -> impl Iterator<Item = &Target> {
    std::iter::successors(Some(target), |target| target.within.as_deref())
}

/// Whether `new` is the same step on the same elements, found anew.
fn is_retargeted(old: &Step, new: &Step) -> bool {
    match old {
        // Any target that matches nothing would satisfy these, so they stay as they are.
        Step::NotSee(_) => old == new,
        Step::Expect { properties, .. } if properties.contains(&Property::Count(0)) => old == new,
        Step::Expect { properties, .. } if properties.iter().any(|it| matches!(it, Property::CountComparison(_))) => {
            old == new
        }
        Step::Unchanged { .. } if targets(old).first() != targets(new).first() => false,
        _ => {
            let reads = old.is_expectation() || matches!(old, Step::Remember { .. });
            let is_same = if reads { is_as_narrow } else { picks_the_same_item };
            let (old_nested, new_nested) = (old.nested().into_iter().flatten(), new.nested().into_iter().flatten());
            let own_targets = targets(old).len() - old_nested.clone().map(|step| targets(step).len()).sum::<usize>();
            without_targets(old) == without_targets(new)
                && targets(old).iter().zip(&targets(new)).take(own_targets).all(|(old, new)| is_same(old, new))
                && old_nested.zip(new_nested).all(|(old, new)| is_retargeted(old, new))
        }
    }
}

/// A `has` phrase is data: it says which row or card is meant.
fn picks_the_same_item(old: &Target, new: &Target) -> bool {
    let phrases = || scopes(new).flat_map(|scope| scope.has.iter().chain(&scope.name));
    scopes(old).filter_map(|scope| scope.has.as_ref()).all(|item| phrases().any(|phrase| mentions(phrase, item)))
}

/// Whether `new` can be the same element found anew, and is not just more of the page.
fn is_as_narrow(old: &Target, new: &Target) -> bool {
    let is_whole_page = |target: &Target| {
        let kind = target.css.as_deref().or(target.role.as_deref());
        kind.is_some_and(|kind| ["*", "html", "body", "main", "#root", "#app", "document"].contains(&kind.trim()))
    };
    let has_place = |target| scopes(target).any(|scope| scope.nth.is_some());
    (is_whole_page(old) || !is_whole_page(new))
        && picks_the_same_item(old, new)
        && (old.name.is_none() || new.name.is_some() || new.has.is_some() || new.css.is_some())
        && (!has_place(old) || has_place(new))
}

#[cfg(test)]
mod tests {
    use vibeproof_spec::ScenarioKind;

    use super::super::strength::tests::steps;
    use super::*;
    use crate::ConfirmedFailure;

    fn check(lines: &str, failed_at: usize) -> Check {
        Check {
            number: 1,
            requirement: "FR-001".into(),
            requirement_text: "A class takes 12 members, and then has a waiting list.".into(),
            title: String::new(),
            kind: ScenarioKind::HappyPath,
            steps: steps(lines),
            proven: true,
            fault: Some(ConfirmedFailure { step: failed_at, page: String::new(), diagnosis: String::new() }),
            decision: None,
            clock: None,
            about_access: false,
            from_hunt: false,
            cases: crate::Cases::default(),
            marks: crate::Marks::default(),
        }
    }

    /// Each case replaces one text in the saved steps with another.
    fn assert_allowed(saved: &str, failed_at: usize, scope: Scope, cases: &[(&str, &str, bool)]) {
        for &(from, to, allowed) in cases {
            assert!(saved.contains(from), "{from}");
            let outcome = compare(&check(saved, failed_at), &steps(&saved.replace(from, to)), scope, "It says Full");
            assert_eq!(outcome.is_ok(), allowed, "{from} -> {to}: {outcome:?}");
        }
    }

    #[test]
    fn a_fix_may_find_a_target_anew_and_nothing_more() {
        let saved = "viewport: { width: 375, height: 667 }; fill: { into: Cost, text: 5 }; press: Enter; \
                     dblclick: { role: row, has: Tea }; click: Add; reload; not_see: { role: alert }; \
                     expect: { that: { role: cell, has: Sum }, text: $5.00 }";
        let cases = [
            ("into: Cost", "into: Price", true),
            ("click: Add", "click: Menu; hover: More; click: Save", true),
            ("role: row, has: Tea", "role: button, name: Edit Tea", true),
            ("role: cell", "role: listitem", true),
            ("viewport: { width: 375, height: 667 }; ", "", false),
            ("width: 375", "width: 900", false),
            ("click: Add", "viewport: { width: 900, height: 667 }; click: Add", false),
            ("press: Enter", "click: Save", false),
            ("press: Enter", "press: Tab", false),
            ("press: Enter", "click: Save; press: Enter", false),
            ("dblclick", "click", false),
            ("has: Tea", "has: Milk", false),
            ("click: Add", "click: Add; click: Add", false),
            ("click: Add", "wait: 5s; click: Add", false),
            ("reload; ", "", false),
            ("reload; ", "reload; click: Refresh; ", false),
            ("text: 5", "text: 6", false),
            ("role: alert", "role: banner", false),
            ("$5.00", "$5", false),
            (", has: Sum", "", false),
            ("role: cell", "role: main", false),
        ];
        assert_allowed(saved, 2, Scope::Targets, &cases);
    }

    #[test]
    fn nested_steps_and_people_follow_the_same_rules() {
        let saved = "as: Ada; remember: { number: Total, as: a }; \
                     together: { Ada: [click: Book], Ben: [not_see: { role: alert }] }; \
                     unchanged: { that: Board, after: [press: a] }; see: Booked";
        let cases = [
            ("click: Book", "click: Reserve", true),
            ("role: alert", "role: banner", false),
            ("that: Board", "that: Logo", false),
            ("as: Ada", "as: Ben", false),
            ("see: Booked", "as: Ben; see: Booked", false),
            ("see: Booked", "remember: { number: Total, as: a }; see: Booked", false),
            ("see: Booked", "repeat: { steps: [reload], times: 2 }; see: Booked", false),
        ];
        assert_allowed(saved, 5, Scope::Targets, &cases);
        assert_allowed(saved, 5, Scope::Preparation, &cases);
    }

    #[test]
    fn an_added_click_is_told_from_the_one_that_moved() {
        let changes =
            compare(&check("click: Add; see: 1", 1), &steps("click: Menu; click: Up; see: 1"), Scope::Targets, "");
        assert_eq!(changes, Ok(vec![Change::Added, Change::Altered, Change::Kept]));
    }

    #[test]
    fn a_check_that_never_held_may_change_only_its_guesses() {
        let saved = "dblclick: Add; see: Name is required; see: Full; click: Undo; see: Undone";
        let cases = [
            ("Name is required", "Enter a name", true),
            ("click: Undo; see: Undone", "press: Control+z; see: Back", true),
            ("dblclick", "click: New; dblclick", true),
            ("Full", "Busy", false),
            ("dblclick", "click", false),
            ("see: Full", "reload; see: Full", false),
            ("; see: Undone", "", false),
        ];
        assert_allowed(saved, 3, Scope::Guesses, &cases);
        assert_allowed(saved, 3, Scope::Targets, &[("Name is required", "Enter a name", false)]);
    }

    #[test]
    fn an_outdated_check_may_change_its_preparation_and_keeps_its_proof() {
        let saved = "viewport: { width: 375, height: 667 }; fill: { into: Size, text: 12 }; \
                     select: { from: Member, option: Ann }; fill: { into: Credits, text: 0 }; dblclick: Join; \
                     see: Ann is waiting; fill: { into: Search, text: yoga }; see: 1 class";
        let cases = [
            ("text: 0", "text: 3", true),
            ("fill: { into: Credits, text: 0 }; ", "", true),
            ("dblclick: Join", "click: Buy a credit; see: Bought; dblclick: Join", true),
            ("dblclick: Join", "dblclick: Join; click: Confirm", true),
            ("viewport", "clock: 2030-01-31 09:00; reload; viewport", true),
            ("Ann", "Ben Li", true),
            ("Ann is", "Ben is", false),
            ("is waiting", "has no credits", false),
            ("see: Ann is waiting; ", "", false),
            ("text: 12", "text: 11", false),
            ("text: 12 }", "text: 12 }; fill: { into: Size, text: 11 }", false),
            ("yoga", "spin", false),
            ("dblclick", "click", false),
            ("dblclick: Join; ", "", false),
            ("dblclick: Join", "dblclick: Join; reload", false),
            ("width: 375", "width: 900", false),
            ("dblclick", "viewport: { width: 900, height: 667 }; dblclick", false),
        ];
        assert_allowed(saved, 6, Scope::Preparation, &cases);
    }
}

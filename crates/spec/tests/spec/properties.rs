//! Seeded random input: printing and reading are inverses, and nothing makes a parser panic.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use vibeproof_spec::{Sight, Spec, Step, TEMPLATE, Target, parse_steps, steps_to_yaml};

use crate::steps::EVERY_FORM;

fn awkward_text() -> impl Strategy<Value = String> {
    prop_oneof![r#"[a1 #:,{}\[\]"'\\&*!|>%@`?~$\-\n\t“”\u{a0}\u{85}]{0,10}"#, any::<String>()]
}

fn phrase() -> impl Strategy<Value = String> {
    awkward_text().prop_filter("not blank", |text| !text.trim().is_empty())
}

fn target() -> impl Strategy<Value = Target> {
    let leaf = prop_oneof![phrase().prop_map(Target::named), phrase().prop_map(Target::css)];
    leaf.prop_recursive(2, 4, 1, |scope| {
        (scope, phrase(), 1..9u32).prop_map(|(scope, has, nth)| Target::role("row").having(has).inside(scope).at(nth))
    })
}

fn step() -> impl Strategy<Value = Step> {
    let leaf = prop_oneof![
        target().prop_map(Step::Click),
        awkward_text().prop_map(Step::Type),
        phrase().prop_map(|text| Step::See(Sight::Phrase(text))),
        target().prop_map(|target| Step::NotSee(Sight::Target(target))),
        (target(), awkward_text()).prop_map(|(into, text)| Step::Fill { into, text }),
    ];
    leaf.prop_recursive(2, 4, 2, |inner| {
        (target(), prop::collection::vec(inner, 1..3)).prop_map(|(that, after)| Step::Changes { that, after })
    })
}

fn damaged(sound: &'static str) -> impl Strategy<Value = String> {
    prop::collection::vec((any::<prop::sample::Index>(), 0..30usize, awkward_text()), 1..5).prop_map(move |edits| {
        let mut text: Vec<char> = sound.chars().collect();
        for (at, removed, added) in edits {
            let at = at.index(text.len());
            text.splice(at..(at + removed).min(text.len()), added.chars());
        }
        text.into_iter().collect()
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn printed_steps_read_back(steps in prop::collection::vec(step(), 0..4)) {
        let yaml = steps_to_yaml(&steps);
        prop_assert_eq!(yaml.lines().count(), steps.len());
        prop_assert_eq!(parse_steps(&yaml), Ok(steps), "{}", yaml);
    }

    #[test]
    fn damaged_steps_read_or_name_a_line(text in damaged(EVERY_FORM)) {
        match parse_steps(&text) {
            Ok(steps) => prop_assert_eq!(parse_steps(&steps_to_yaml(&steps)), Ok(steps)),
            Err(error) => prop_assert!((1..=text.split(['\n', '\r']).count()).contains(&error.line)),
        }
    }

    #[test]
    fn damaged_specs_read_or_name_a_line(text in damaged(TEMPLATE)) {
        match Spec::parse(&text) {
            Ok(spec) => prop_assert!(spec.scenarios.iter().flat_map(|s| &s.covers).all(|id| spec.requirement(id).is_some())),
            Err(error) => prop_assert!((1..=text.split(['\n', '\r']).count()).contains(&error.line)),
        }
    }
}

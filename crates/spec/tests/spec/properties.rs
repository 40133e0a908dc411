//! Seeded random input: printing and reading are inverses, and nothing makes a parser panic.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use vibeproof_fuzz::fuzz;
use vibeproof_spec::{ParseError, SeeTarget, Spec, Step, TEMPLATE, Target, parse_steps, steps_to_yaml};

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
        phrase().prop_map(|text| Step::See(SeeTarget::Phrase(text))),
        target().prop_map(|target| Step::NotSee(SeeTarget::Target(target))),
        (target(), awkward_text()).prop_map(|(into, text)| Step::Fill { into, text }),
    ];
    leaf.prop_recursive(2, 4, 2, |inner| {
        (target(), prop::collection::vec(inner, 1..3), phrase(), 0..4).prop_map(
            |(that, steps, phrase, kind)| match kind {
                0 => Step::Changes { that, after: steps },
                1 => Step::Unchanged { that, after: steps },
                2 => Step::Repeat { steps, until: Vec::new(), limit: 3 },
                _ => Step::Repeat { steps, until: vec![Step::See(SeeTarget::AnyPhrase(vec![phrase]))], limit: 3 },
            },
        )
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
}

fn names_a_line(text: &str, error: &ParseError) {
    assert!((1..=text.split(['\n', '\r']).count()).contains(&error.line), "{error}");
}

#[test]
fn fuzz_steps() {
    // Damage to a long list nearly always hits some step, so short ones are tried too.
    let samples: Vec<&str> = EVERY_FORM.lines().filter(|line| parse_steps(line).is_ok()).chain([EVERY_FORM]).collect();
    fuzz("steps", &samples, |text| {
        let Ok(steps) = parse_steps(text).inspect_err(|error| names_a_line(text, error)) else { return false };
        assert_eq!(parse_steps(&steps_to_yaml(&steps)), Ok(steps));
        true
    });
}

#[test]
fn fuzz_specs() {
    let loose = "---\ntitle: a\n---\nFeatures:\n• Adds 2*3*4\n\n---\nUI\n---\n\n| id | text |\n|-|-|\n| UI-1 | Fits |\n\n\
        - FR-2: Sums\n  - click: Add\n  - see: 3\n\n## Tests\n### Edge cases\nCovers: FR-1 to FR-2\n## Weights\n- Edge cases: 4";
    fuzz("spec", &[TEMPLATE, loose, crate::access::SPEC], |text| {
        let Ok(spec) = Spec::parse(text).inspect_err(|error| names_a_line(text, error)) else { return false };
        assert!(spec.scenarios.iter().flat_map(|scenario| &scenario.covers).all(|id| spec.requirement(id).is_some()));
        // It is stored as its text, and read again.
        assert_eq!(Spec::parse(&spec.text), Ok(spec));
        true
    });
}

#[test]
fn a_mistake_at_the_very_end_names_the_last_line() {
    assert_eq!(parse_steps("?").unwrap_err().line, 1);
    assert_eq!(parse_steps("- reload\n---"), Ok(vec![Step::Reload]));
}

#[test]
fn text_that_is_cut_short_is_found_after_many_values_on_its_line() {
    let error = parse_steps(&format!("- see: [{}Order #12]", "é, ".repeat(50_000))).unwrap_err();
    assert!(error.message.contains("cut `Order` short"), "{error}");
}

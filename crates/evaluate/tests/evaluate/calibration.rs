//! Calibration on the built-in examples.

use vibeproof_browser::AppUnderTest;
use vibeproof_evaluate::{Calibration, Dimension, Examples, Mode};
use vibeproof_model::scripted::ScriptedAsk;

use crate::evaluator;

async fn calibrate(mode: Mode, reply: impl Fn(&str) -> String + Send + Sync + 'static) -> Calibration {
    let model = ScriptedAsk::with(move |_, prompt, _| Ok(reply(&prompt.text())));
    evaluator().calibrate(&Examples::built_in(mode), &model, &AppUnderTest::generated, &|_| {}).await.unwrap()
}

#[tokio::test]
async fn sound_checks_land_each_api_example_in_its_band() {
    let calibration = calibrate(Mode::Api, |prompt| match prompt.contains("came back") {
        true => (1..20).map(|number| format!("FAULT C{number}: wrong\n")).collect(),
        false => include_str!("bookmarks_checks.txt").into(),
    })
    .await;
    assert!(calibration.passed, "{:?}", calibration.examples.iter().map(|example| example.score).collect::<Vec<_>>());
    assert!(calibration.allows(Mode::Api, "scripted"));
    assert!(!calibration.allows(Mode::Web, "scripted") && !calibration.allows(Mode::Api, "relay"));
    assert!(!Calibration { rubric: "older".into(), ..calibration }.allows(Mode::Api, "scripted"));
}

#[tokio::test]
async fn a_judge_that_praises_everything_is_not_calibrated() {
    let verdicts: String = (1..=6).map(|number| format!("PASS FR-00{number}: fine\nQUOTE: new roof\n")).collect();
    let calibration =
        calibrate(Mode::Content, move |_| format!("{verdicts}{}", crate::content::answers("yes", "new roof"))).await;
    assert_eq!(
        calibration.examples.iter().map(|example| example.in_band).collect::<Vec<_>>(),
        [false, false, false, true]
    );
    assert_eq!(calibration.drift[&Dimension::Originality], 75.0);
    assert!(calibration.suggestions.iter().any(|suggestion| suggestion.contains("a yes to fresh, vivid")));
    assert!(!calibration.allows(Mode::Content, "scripted"));
}

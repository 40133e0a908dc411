//! Rounds through the binary, one for each kind. The loop's decisions are tested in the engine, on a fake generator.

use vibeproof_model::scripted::Answer;

use crate::product::{Product, Ran};
use crate::tally::*;

async fn create(product: &Product, flags: &[&str]) -> Ran {
    product.run(&[&["create", "tools/tally"], flags].concat()).await
}

#[tokio::test]
async fn a_failure_goes_to_the_generator_and_the_evaluator_never_sees_the_source() {
    let vendor = models([ADDS_TWO.reply(), SOUND.reply()]).await;
    let ran = create(&product(&vendor), &[]).await;
    assert_eq!((ran.code, verdict(&ran.json)), (0, ("reached", "verified", 2)), "{ran:?}");
    let second = &requests(&vendor, Asked::Author)[1];
    assert!(second.mentions("FR-001") && second.mentions("Count: 2") && second.model.contains("sonnet"));

    let evaluations = requests(&vendor, Asked::Evaluator);
    for secret in ["setCount", "App.tsx", "className", "Round 1"] {
        assert!(!evaluations.iter().any(|request| request.mentions(secret)), "{secret}");
    }
    assert!(!evaluations.last().unwrap().mentions("Write the checks for"), "the pass took no fresh checks");
}

const SPILLS: Tally =
    Tally { heading: r#"<b className="block w-8 border whitespace-nowrap">Sheep counted</b>"#, ..SOUND };

#[tokio::test]
async fn an_everyday_defect_goes_to_the_fixer_and_an_app_that_keeps_it_is_not_verified() {
    let vendor = models([SPILLS.reply(), SOUND.reply()]).await;
    let ran = create(&product(&vendor), &[]).await;
    assert_eq!((verdict(&ran.json), &ran.json["tally"]["rounds"]), (("reached", "verified", 2), &1.into()), "{ran:?}");
    assert!(requests(&vendor, Asked::Author)[1].mentions("runs over the text"));

    let vendor = models([SPILLS.reply()]).await;
    let ran = create(&product(&vendor), &["--variant", "person"]).await;
    assert_eq!(verdict(&ran.json).1, "runs", "{ran:?}");
}

#[tokio::test]
async fn an_everyday_defect_is_left_at_level_quick_and_an_edit_is_not_blamed_for_it() {
    let vendor = models([SPILLS.reply(), Tally { add: "1 + count", ..SPILLS }.reply()]).await;
    let product = product(&vendor);
    assert_eq!(verdict(&create(&product, &["--level", "quick"]).await.json), ("reached", "runs", 1));
    product.write("spec.md", SPEC);
    let ran = product.run(&["edit", "tools/tally", "--spec", "spec.md"]).await;
    assert_eq!(verdict(&ran.json), ("reached", "verified", 2), "{ran:?}");
}

#[tokio::test]
async fn a_round_that_breaks_a_passing_check_is_not_built_on() {
    let trade = Tally { take: "count - 7", ..SOUND };
    let vendor = models([ADDS_TWO.reply(), trade.reply(), SOUND.reply()]).await;
    let ran = create(&product(&vendor), &[]).await;
    assert_eq!(verdict(&ran.json), ("reached", "verified", 3), "{ran:?}");
    let third = &requests(&vendor, Asked::Author)[2];
    assert!(third.mentions("count + 2") && !third.mentions("count - 7") && third.mentions("it broke FR-002"));
}

#[tokio::test]
async fn a_plateau_changes_the_approach_in_the_prompt() {
    let vendor = models([ADDS_TWO, ADDS_TWO.titled("Count"), ADDS_TWO, SOUND].map(Tally::reply)).await;
    let ran = create(&product(&vendor), &[]).await;
    assert_eq!(verdict(&ran.json), ("reached", "verified", 4), "{ran:?}");
    assert_eq!(requests(&vendor, Asked::Author).iter().position(|it| it.mentions("so change approach")), Some(3));
}

#[tokio::test]
async fn a_cap_ends_the_rounds_with_the_best_version() {
    let dear = vibeproof_model::Usage { output: 30_000, ..Answer::USAGE };
    let vendor = models([ADDS_TWO.reply(), ADDS_TWO.titled("Count").reply().using(dear)]).await;
    let ran = create(&product(&vendor), &["--level", "prototype", "--run-cap", "0.7"]).await;
    let (ending, status, _) = verdict(&ran.json);
    assert_eq!((ran.code, ending, status), (1, "capped", "runs"), "{ran:?}");
    assert!(ran.json["cost_usd"].as_f64().unwrap() <= 0.7);
}

#[tokio::test]
async fn the_parallel_variant_keeps_the_better_candidate() {
    let vendor = models([ADDS_TWO.reply(), SOUND.reply()]).await;
    let ran = create(&product(&vendor), &["--variant", "parallel"]).await;
    assert_eq!((&ran.json["status"], &ran.json["tally"]["rounds"]), (&"verified".into(), &1.into()), "{ran:?}");
    assert!(requests(&vendor, Asked::Author).iter().map(|it| it.model.contains("opus")).eq([true, true]));
}

#[tokio::test]
async fn the_staged_variant_takes_function_before_interaction() {
    let clears_wrongly = Tally { clear: "5", ..SOUND };
    let vendor = models([Tally { add: "count + 2", ..clears_wrongly }, clears_wrongly, SOUND].map(Tally::reply)).await;
    let ran = create(&product(&vendor), &["--variant", "staged"]).await;
    assert_eq!(verdict(&ran.json), ("reached", "verified", 3), "{ran:?}");
    let [_, function, interaction] = &requests(&vendor, Asked::Author)[..] else { panic!("not three rounds") };
    assert!(function.mentions("about function alone") && !function.mentions("click: Clear"));
    assert!(interaction.mentions("about interaction alone") && interaction.mentions("click: Clear"));
}

#[tokio::test]
async fn with_a_person_and_no_terminal_the_run_awaits_each_review() {
    let vendor = models([SOUND.reply(), SOUND.titled("Sheep").reply()]).await;
    let product = product(&vendor);
    let ran = create(&product, &["--variant", "person"]).await;
    assert_eq!((ran.code, verdict(&ran.json)), (1, ("awaiting_review", "verified", 1)), "{ran:?}");

    let commented = product.run(&["review", "tools/tally", "--comment", "Call it Sheep"]).await;
    assert_eq!(verdict(&commented.json), ("awaiting_review", "verified", 2), "{commented:?}");
    let approved = product.run(&["review", "tools/tally", "--approve"]).await;
    assert_eq!((approved.code, verdict(&approved.json)), (0, ("reached", "verified", 2)));
    let [_, second] = &requests(&vendor, Asked::Author)[..] else { panic!("a round was paid for twice") };
    assert!(second.mentions("Call it Sheep"));
    assert!(requests(&vendor, Asked::Planner)[1].mentions("Call it Sheep"), "the comment did not revise the spec");
}

#[tokio::test]
async fn production_needs_a_calibrated_evaluator() {
    let ran = create(&product(&models([SOUND.reply()]).await), &["--level", "production"]).await;
    assert!(ran.code == 2 && ran.json["error"].as_str().unwrap().contains("vibeproof calibrate"), "{ran:?}");
}

#[tokio::test]
async fn a_given_spec_is_used_as_it_is_and_a_quick_app_is_taken_further_without_generating() {
    let vendor = models([SOUND.reply()]).await;
    let product = product(&vendor);
    product.write("spec.md", format!("\u{feff}{}", SPEC.replace('\n', "\r\n")));
    assert_eq!(create(&product, &["--level", "quick"]).await.json["status"], "runs");
    let ran = create(&product, &["--spec", "spec.md"]).await;
    assert_eq!(verdict(&ran.json), ("reached", "verified", 2), "{ran:?}");
    assert_eq!([Asked::Planner, Asked::Author].map(|who| requests(&vendor, who).len()), [0, 1]);
}

#[tokio::test]
async fn an_edit_that_breaks_something_else_leaves_the_good_version_in_place() {
    let vendor = models([SOUND.reply(), ADDS_TWO.titled("Sheep").reply()]).await;
    let product = product(&vendor);
    create(&product, &[]).await;
    let ran = product.run(&["edit", "tools/tally", "Call it Sheep"]).await;
    assert_eq!((ran.code, verdict(&ran.json)), (1, ("regressed", "verified", 1)), "{ran:?}");
    assert_eq!(ran.json["tally"]["rounds"], 3, "replies that change nothing must end the run");
    assert!(ran.json["still_failing"].to_string().contains("FR-001"));
}

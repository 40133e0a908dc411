//! `create` at level `quick`: fixes, caps, resuming, recording and learning.

use std::process::Stdio;
use std::sync::Arc;

use tokio::sync::Semaphore;
use vibeproof_model::scripted::{Answer, Vendor};

use crate::product::{Product, Ran};
use crate::tally::*;

const CREATE: &[&str] = &["create", "tools/tally", "--level", "quick"];

async fn create(product: &Product, flags: &[&str]) -> Ran {
    product.run(&[CREATE, flags].concat()).await
}

#[tokio::test]
async fn a_crash_reaches_the_fixer_with_its_line_and_steps_and_the_app_is_then_free() {
    let vendor = models([CRASHES.reply(), SOUND.reply()]).await;
    let product = product(&vendor);
    let ran = create(&product, &["--out", "site"]).await;
    assert_eq!((ran.code, verdict(&ran.json)), (0, ("reached", "runs", 2)), "{ran:?}");
    let fix = &requests(&vendor, Asked::Author)[1];
    for part in ["Cannot read properties of undefined", "App.tsx:9", "click: Add"] {
        assert!(fix.mentions(part), "{part}: {}", fix.body["messages"]);
    }
    assert!(product.folder().join("site/index.html").is_file());

    let again = create(&product, &[]).await;
    assert_eq!((verdict(&again.json), again.json["cost_usd"].as_f64()), (("reached", "runs", 2), Some(0.0)));
    assert_eq!(requests(&vendor, Asked::Author).len(), 2);
}

#[tokio::test]
async fn a_fault_that_stays_changes_the_approach_and_ends_as_broken() {
    let vendor = models([CRASHES.reply()]).await;
    let ran = create(&product(&vendor), &[]).await;
    assert_eq!((ran.code, ran.json["status"].as_str()), (1, Some("broken")), "{ran:?}");
    assert!(ran.json["still_failing"][0].as_str().unwrap().contains("undefined"));
    let [_, edit, rewrite, afresh] = &requests(&vendor, Asked::Author)[..] else { panic!("not four calls") };
    assert!(!edit.mentions("A fix was already tried") && rewrite.mentions("A fix was already tried"));
    assert!(afresh.mentions("Start afresh") && afresh.model.contains("opus"));
}

#[tokio::test]
async fn a_fix_that_does_not_build_never_replaces_a_version_that_does() {
    let vendor = models([CRASHES.reply(), Tally { add: "count +", ..SOUND }.reply()]).await;
    let ran = create(&product(&vendor), &["--fixes", "1"]).await;
    assert_eq!(verdict(&ran.json), ("exhausted", "broken", 1), "{ran:?}");
}

#[tokio::test]
async fn an_edit_that_cannot_be_applied_is_asked_for_again_with_its_task() {
    let stray = "```tsx App.tsx\n<<<<<<< SEARCH\nno such line\n=======\nanything\n>>>>>>> REPLACE\n```";
    let vendor = models([CRASHES.reply(), Answer::text(stray), SOUND.reply()]).await;
    let ran = create(&product(&vendor), &[]).await;
    assert_eq!(verdict(&ran.json), ("reached", "runs", 3), "{ran:?}");
    let again = &requests(&vendor, Asked::Author)[2];
    assert!(again.mentions("asked once already") && again.mentions("Cannot read properties of undefined"));
}

#[tokio::test]
async fn a_cap_keeps_the_best_version_and_a_higher_one_goes_on_from_there() {
    let dear = vibeproof_model::Usage { output: 30_000, ..Answer::USAGE };
    let vendor = models([CRASHES.reply().using(dear), SOUND.reply()]).await;
    let product = product(&vendor);
    let capped = create(&product, &["--run-cap", "0.7"]).await;
    assert_eq!((capped.code, verdict(&capped.json)), (1, ("capped", "broken", 1)), "{capped:?}");
    assert!(capped.json["message"].as_str().unwrap().contains("--run-cap"));

    let by_day = create(&product, &["--day-cap", "0.7"]).await;
    assert!(by_day.json["message"].as_str().unwrap().contains("--day-cap"), "{by_day:?}");
    let done = create(&product, &[]).await;
    assert_eq!((verdict(&done.json), &done.json["run"]), (("reached", "runs", 2), &capped.json["run"]));
    assert_eq!(requests(&vendor, Asked::Author).len(), 2);
}

/// Starts a run, and returns once its first fix has been asked for and is being held up.
async fn held_at_the_fix() -> (Vendor, Product, tokio::process::Child) {
    let vendor = models([CRASHES.reply(), SOUND.reply().held_by(Arc::new(Semaphore::new(0))), SOUND.reply()]).await;
    let product = product(&vendor);
    let child = product.command(CREATE).arg("--json").stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    until("the fix", async || (vendor.requests().len() == 2).then_some(())).await;
    (vendor, product, child)
}

async fn goes_on_without_generating_again(vendor: &Vendor, product: &Product) {
    let ran = create(product, &[]).await;
    assert_eq!(verdict(&ran.json), ("reached", "runs", 2), "{ran:?}");
    assert_eq!(vendor.requests().iter().filter(|request| request.model.contains("opus")).count(), 1);
}

#[tokio::test]
async fn a_killed_run_resumes_without_paying_again() {
    let (vendor, product, mut child) = held_at_the_fix().await;
    child.kill().await.unwrap();
    goes_on_without_generating_again(&vendor, &product).await;
}

#[tokio::test]
async fn sigterm_stops_a_run_cleanly() {
    let (vendor, product, child) = held_at_the_fix().await;
    crate::product::terminate(&child);
    let output = child.wait_with_output().await.unwrap();
    assert_eq!(verdict(&serde_json::from_slice(&output.stdout).unwrap()), ("stopped", "broken", 1));
    goes_on_without_generating_again(&vendor, &product).await;
}

#[tokio::test]
async fn a_recorded_run_replays_with_no_key_and_at_no_cost() {
    let vendor = models([CRASHES.reply(), SOUND.reply()]).await;
    let first = product(&vendor);
    create(&first, &["--record", "run.md"]).await;
    let replay = format!("replay:{}", first.folder().join("run.md").display());
    let ran = create(&Product::new(), &["--model", &replay]).await;
    assert_eq!((verdict(&ran.json), ran.json["cost_usd"].as_f64()), (("reached", "runs", 2), Some(0.0)), "{ran:?}");
}

#[tokio::test]
async fn a_fix_becomes_a_note_in_the_next_matching_prompt_and_in_no_other() {
    let vendor = models([CRASHES.reply(), SOUND.reply()]).await;
    let product = product(&vendor);
    create(&product, &[]).await;
    let lesson = "Give each property a default first";
    until("the note", async || product.run(&["notes", "list"]).await.json.to_string().contains(lesson).then_some(()))
        .await;

    for request in ["tools/tally-sheet", "tools/compass"] {
        assert_eq!(product.run(&["create", request, "--level", "quick"]).await.code, 0);
    }
    let [first, _, matching, unrelated] = &requests(&vendor, Asked::Author)[..] else { panic!("not four calls") };
    assert_eq!([first, matching, unrelated].map(|request| request.mentions(lesson)), [false, true, false]);
    let cached = |request: &vibeproof_model::scripted::Request| {
        let blocks = request.body["system"].as_array().unwrap();
        blocks[..=blocks.iter().rposition(|block| block.get("cache_control").is_some()).unwrap()].to_vec()
    };
    assert_eq!(cached(first), cached(matching));

    let stats = product.run(&["stats"]).await.json;
    let total = &stats["total"];
    assert_eq!(
        [&total["apps"], &total["first_try"]["ran"], &total["in_the_end"]["ran"], &total["fixes"]],
        [3, 2, 3, 1]
    );
    let note = stats["notes"].as_array().unwrap().iter().find(|note| note.to_string().contains(lesson)).unwrap();
    assert_eq!((&stats["commonest_faults"][0]["runs"], &note["applied"]), (&1.into(), &1.into()), "{stats}");
    let one = product.run(&["stats", "tools/tally-sheet"]).await.json;
    assert!(one["outcome"]["tally"]["notes_applied"].as_array().unwrap().contains(&note["id"]));
}

#[tokio::test]
async fn bad_input_is_refused_before_anything_is_paid_for() {
    let vendor = models([SOUND.reply()]).await;
    let product = product(&vendor);
    product.write("notes.txt", "no picture and no folder");
    for (flags, cause) in [
        (&["--image", "notes.txt"], "PNG"),
        (&["--out", "notes.txt"], "folder"),
        (&["--spec", "missing.md"], "missing.md"),
        (&["--model", "nobody:home"], "nobody"),
        (&["--run-cap", "NaN"], "cap"),
    ] {
        let ran = create(&product, flags).await;
        assert!(ran.code == 2 && ran.json["error"].as_str().unwrap().contains(cause), "{ran:?}");
    }
    assert!(vendor.requests().is_empty());
}

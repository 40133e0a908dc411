//! The hunt: what makes a try a defect, and what becomes of a defect.

use vibeproof_evaluate::{CheckStatus, Checks, EvaluationOptions, HuntOptions, HuntReport};
use vibeproof_model::scripted::ScriptedAsk;
use vibeproof_spec::{FindingKind, Spec};

use crate::model_checks::ADDS;
use crate::{Bench, COUNTER, COUNTER_SPEC, checks_only, evaluator, page, statuses};

/// Help also empties the count, which no requirement forbids.
fn forgetful() -> String {
    format!("{COUNTER}<button onclick=\"shown.textContent = 'Count: 0'\">Practise</button>")
}

const KEEPS: &str = "PREPARE one: a count of one\n- click: Add\n\
    TRY (one): practising keeps the count\n- click: Practise\n- see: \"Count: 1\"\n- see: a later guess\n";

async fn hunt(html: &str, calls: u32, replies: &[&str]) -> (HuntReport, Vec<String>) {
    let (model, options) = (ScriptedAsk::new(replies.iter().copied()), HuntOptions::new("Count my laps".into(), calls));
    let (spec, app, options) = (Spec::default(), page(html).await, options.unwrap());
    let report = evaluator().hunt(&spec, &app, &model, &options, &checks_only(), &|_| {}).await.unwrap();
    let prompts: Vec<String> = model.asked().iter().map(|(_, prompt)| prompt.text()).collect();
    assert_eq!(prompts.len(), replies.len(), "{report:#?}");
    (report, prompts)
}

#[tokio::test]
async fn only_a_try_that_failed_and_had_a_second_look_is_a_defect() {
    let first = format!(
        "{KEEPS}TRY: it adds\n- click: Add\n- see: \"Count: 1\"\nTRY: it subtracts\n- click: Minus\n- see: x\n\
         TRY: misspelt\n- klick: Add\nLOOK (one):\n- click: Add\nDEFECT T1: said before it ran"
    );
    let second = "DEFECT T1: Practise wipes the count.\nDEFECT T2: it held\nDROP T3: nobody asked for it";
    let (report, prompts) = hunt(&forgetful(), 6, &[&first, second]).await;
    assert!(prompts[0].contains("Count my laps") && !prompts[0].contains("onlyInTheSource"));
    for told in ["T1, T3 failed twice", "- click: Minus  # FAILED", "T2 \"it adds\": held", "klick", "Count: 2"] {
        assert!(prompts[1].contains(told), "{told}: {}", prompts[1]);
    }
    let [finding] = &report.findings[..] else { panic!("{report:#?}") };
    assert_eq!((finding.kind, finding.message.as_str()), (FindingKind::Defect, "Practise wipes the count."));
    let steps = vibeproof_spec::parse_steps("- click: Add\n- click: Practise\n- see: \"Count: 1\"").unwrap();
    assert_eq!((&finding.steps, &report.held[..], report.tally.tries), (&steps, &["it adds".to_owned()][..], 3));
}

#[tokio::test]
async fn a_mended_preparation_runs_its_tries_again() {
    let wrong = KEEPS.replace("click: Add", "click: Plus");
    let replies =
        [wrong.as_str(), "PREPARE one: by its name\n- click: Add", "DEFECT T1: It is wiped.\nTRY: late\n- see: x"];
    let (report, prompts) = hunt(&forgetful(), 3, &replies).await;
    assert!(prompts[1].contains("It failed in its preparation") && prompts[2].contains("This is the last turn"));
    assert_eq!((report.findings.len(), report.tally.tries, report.doubts.len()), (1, 1, 0));
}

#[tokio::test]
async fn a_hunt_that_settles_nothing_or_tries_nothing_is_no_pass() {
    let (unsettled, _) = hunt(&forgetful(), 2, &[KEEPS, "Hard to say."]).await;
    assert!(unsettled.findings.is_empty() && unsettled.doubts[0].contains("no second look") && !unsettled.passed());
    let (idle, _) = hunt(COUNTER, 6, &["It looks fine.", "Really."]).await;
    assert!(idle.doubts[0].contains("no try") && !idle.passed());
    let (dead, _) = hunt("<script>start()</script>", 6, &[]).await;
    assert!(dead.findings[0].message.contains("start is not defined"), "{dead:?}");
}

#[tokio::test]
async fn a_try_sends_no_write_to_somebodys_server() {
    let writing = format!("{COUNTER}<button onclick=\"fetch('/all', {{ method: 'DELETE' }})\">Wipe</button>");
    let tries = "TRY: it wipes\n- click: Wipe\n- see: Wiped\nTRY: it adds\n- click: Add\n- see: \"Count: 1\"";
    let (report, _) = hunt(&writing, 2, &[tries]).await;
    assert!(report.passed() && report.notes[0].contains("--allow-writes"), "{report:?}");
}

#[tokio::test]
async fn a_defect_becomes_a_saved_check_that_blocks_the_pass_until_it_is_mended() {
    let hunt = Some(HuntOptions::new("Count my laps".into(), 2).unwrap());
    let bench = Bench { options: EvaluationOptions { hunt, ..checks_only() }, ..Bench::new(COUNTER_SPEC) };
    // What is kept would also be there with every action removed, and the check must stand all the same.
    let keeps = "TRY: Practise leaves the heading\n- click: Practise\n- see: Counter";
    let faulty = format!("{COUNTER}<button onclick=\"document.querySelector('h1').remove()\">Practise</button>");
    let replies = [ADDS, keeps, "DEFECT T1 (FR-001): The heading goes."];
    let (found, prompts) = bench.converse(&faulty, &Checks::default(), &replies).await;
    assert!(prompts[1].contains("- adds one"), "{}", prompts[1]);
    assert_eq!((found.report.passed, statuses(&found.report).as_str()), (false, "PASS"));
    assert!(found.report.evidence().contains("The heading goes."));

    let saved = Checks::parse(&found.checks.to_string()).unwrap();
    let replay = Bench::new(COUNTER_SPEC);
    assert!(!replay.converse(&faulty, &saved, &[]).await.0.report.passed);
    let mended = replay.converse(&format!("{COUNTER}<button>Practise</button>"), &saved, &[]).await.0.report;
    assert!(mended.passed && mended.check("C2").is_some_and(|check| check.verdict == CheckStatus::Held), "{mended:?}");

    let failing = COUNTER.replace("+ 1, 2", "+ 2, 2");
    let (failed, _) = bench.converse(&failing, &Checks::default(), &[ADDS, "FAULT C1: it adds two"]).await;
    assert_eq!(failed.report.hunt, None, "a hunt waits until the checks hold");
}

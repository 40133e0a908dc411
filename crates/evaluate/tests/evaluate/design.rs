//! The design review: what the model is shown, and what becomes of a fault that it names.

use vibeproof_evaluate::{Checks, Design, EvaluationOptions};

use crate::model_checks::{ADDS, STOPS, design_answers};
use crate::{Bench, COUNTER, COUNTER_SPEC, checks_only};

const FAULT: &str = "FAULT covered (screenshot 4): the fixed bar hides the last line of the page\n";

fn bench(strict: bool) -> Bench {
    Bench { options: EvaluationOptions { design: Design::Ask, strict, ..checks_only() }, ..Bench::new(COUNTER_SPEC) }
}

#[tokio::test]
async fn a_design_fault_fails_a_strict_run_until_a_review_finds_it_gone() {
    let long = format!("{COUNTER}<div style='height: 2000px'></div><p>The last line</p>");
    let (clear, strict) = (design_answers("3"), bench(true));
    let (first, _) = strict.converse(&long, &Checks::default(), &[&format!("{ADDS}{STOPS}{FAULT}{clear}")]).await;
    let [fault] = &first.report.design_faults[..] else { panic!("{:?}", first.report.design_faults) };
    assert_eq!(fault.view, "the app as it loads, on a phone, scrolled to the end");
    assert!(fault.screenshot.is_some() && fault.steps[0].to_string().starts_with("viewport"));
    assert!(!first.report.passed && first.report.fails_only_on_design_faults());
    assert!(first.report.evidence().contains("hides the last line"));

    let saved = Checks::parse(&first.checks.to_string()).unwrap();
    assert_eq!(saved, first.checks);
    let (unanswered, _) = strict.converse(&long, &saved, &["Hello", "Hello"]).await;
    assert!(!unanswered.report.passed);

    let (lenient, _) = bench(false).converse(&long, &saved, &[&format!("{FAULT}{clear}")]).await;
    assert!(lenient.report.passed && lenient.report.notes.iter().any(|note| note.contains("hides the last line")));

    let (mended, prompts) = strict.converse(&long, &saved, &[&clear]).await;
    assert!(mended.report.passed && prompts[0].contains("hides the last line"));
}

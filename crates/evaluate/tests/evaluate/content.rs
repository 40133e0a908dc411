//! Content mode: no verdict without a quotation that is really there.

use vibeproof_evaluate::{EvaluationOptions, evaluate_content};
use vibeproof_model::scripted::ScriptedAsk;
use vibeproof_spec::Spec;

use crate::statuses;

pub fn answers(answer: &str, quotation: &str) -> String {
    let ids =
        ["faithful", "supported", "lead", "order", "plain", "lean", "audience", "steady", "measured", "fresh", "vivid"];
    ids.map(|id| format!("ANSWER {id}: {answer}\nQUOTE: {quotation}\n")).concat()
}

#[tokio::test]
async fn an_invented_quotation_is_sent_back_and_never_passes() {
    let spec = "# Notice\n## Requirements\n- FR-001: Date.\n- FR-002: Price.\n- FR-003: Place.\n- FR-004: Phone.";
    let invented = "PASS FR-003: named\nQUOTE: in the town hall\n";
    let first = format!(
        "PASS FR-001: given\nQUOTE: \"We open on 3 May\"\nPASS FR-002: given\nQUOTE: Tickets cost $9\n{invented}MISSING FR-004: none\n{}",
        answers("yes", "We open on 3 May")
    );
    let second = format!("FAIL FR-002: it is $9\nQUOTE: Tickets cost $90.\n{invented}");
    let model = ScriptedAsk::new([first.as_str(), &second, invented]);
    let document = "We open on **3 May**.\nTickets cost $90.";
    let report =
        evaluate_content(&Spec::parse(spec).unwrap(), "a.md", document, &model, &EvaluationOptions::default(), &|_| {})
            .await
            .unwrap();
    assert_eq!(statuses(&report), "PASS FAIL UNTESTED FAIL");
    assert!(model.asked()[1].1.text().contains("quotations for FR-002, FR-003 were not in the document"));
    assert_eq!((report.passed, report.total_score), (false, 74));
}

//! What a pass takes besides a check that holds: every listed case, and an outcome that is new.

use vibeproof_evaluate::Checks;

use crate::{Bench, COUNTER, COUNTER_SPEC, page, statuses};

const CASES: &str = "CASES FR-001: a) it adds one; b) it stops at 2\n";
const ADDS: &str = "CHECK FR-001 (a): adds one\n- click: Add  # cause\n- see: \"Count: 1\"  # effect\n";
const STOPS: &str =
    "CHECK FR-001 (b, boundary): stops\n- repeat: { steps: [click: Add], times: 3 }\n- see: \"Count: 2\"\n";

#[tokio::test]
async fn a_listed_case_withholds_the_pass_until_a_check_of_it_holds() {
    let (bench, none) = (Bench::new(COUNTER_SPEC), Checks::default());
    let (whole, _) = bench.converse(COUNTER, &none, &[&format!("{ADDS}{STOPS}{CASES}")]).await;
    assert!(whole.report.passed);

    let replies = [&format!("{CASES}{ADDS}"), "CASES FR-001: a) it adds one", "SKIP FR-001 (b): too far"];
    let (part, prompts) = bench.converse(COUNTER, &none, &replies).await;
    assert!(prompts[1..].iter().all(|prompt| prompt.contains("\nFR-001: b) it stops at 2\n")), "{}", prompts[1]);
    let observation = &part.report.requirement_results[0].observation;
    assert!(statuses(&part.report) == "UNTESTED" && observation.contains("for: it stops at 2."), "{observation}");

    let saved = Checks::parse(&part.checks.to_string()).unwrap();
    assert_eq!(saved, part.checks);
    assert_eq!(statuses(&bench.judge(&page(COUNTER).await, &saved, None).await.report), "UNTESTED");
    assert!(bench.converse(COUNTER, &saved, &[STOPS]).await.0.report.passed);
}

/// Booking shows a message and books nothing. The list of bookings has a sample.
const BOOKINGS: &str = "<button onclick=sheet.showModal()>New</button><button onclick='list.hidden = false'>Bookings</button>
    <dialog id=sheet><input aria-label=Guest><button onclick=\"sheet.close(); said.textContent = 'Sent'\">Book</button></dialog>
    <p id=said></p><ul id=list hidden><li>Ada: Confirmed</ul>";

#[tokio::test]
async fn an_outcome_that_comes_from_sample_data_is_sent_back() {
    let bench = Bench::new("# Inn\n## Requirements\n- FR-001: After booking, the list shows it as confirmed.");
    let check = |head: &str, outcome: &str| {
        format!(
            "{head}: books\n- click: New\n- fill: {{ into: Guest, text: Kim }}\n- click: Book # cause\n- see: Sent # effect\n\
             - click: Bookings\n- see: {outcome} # effect\n"
        )
    };
    let replies = [&check("CHECK FR-001", "Confirmed"), &check("FIX C1", "Kim"), "FAULT C1: nothing is booked"];
    let (evaluation, prompts) = bench.converse(BOOKINGS, &Checks::default(), &replies).await;
    assert!(prompts[1].contains("`see: Confirmed` also holds without `click: Book`"), "{}", prompts[1]);
    assert!(prompts[2].contains("- see: Kim  # effect  # FAILED"), "{}", prompts[2]);
    assert_eq!(statuses(&evaluation.report), "FAIL");
}

#[tokio::test]
async fn each_look_that_goes_unanswered_is_named_with_the_reason() {
    let writing = format!("{COUNTER}<button onclick=\"fetch('/', {{ method: 'POST' }})\">Send</button>");
    let looks = ["- klick: Add", "", "- click: Send", "- click: Gone"].into_iter().chain(["- click: Add"; 5]);
    let looks: String = looks.map(|steps| format!("LOOK: there\n{steps}\n")).collect();
    let mut bench = Bench::new(COUNTER_SPEC);
    bench.options.max_calls = 2;
    let (_, prompts) = bench.converse(&writing, &Checks::default(), &[&looks, ADDS]).await;
    let answers: Vec<&str> = prompts[1].split("# Look ").skip(1).collect();
    let wanted = ["could not be read", "has no steps", "was held back", "step 1 failed", "Count: 1", "as for look 5"];
    for (answer, wanted) in answers.iter().zip(wanted) {
        assert!(answer.contains(wanted), "{wanted}: {answer}");
    }
    assert!(answers[8].contains("only 6 are run") && answers[8].contains("A LOOK will not be answered"));
}

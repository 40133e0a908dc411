//! What is never a pass: a failure that nobody explained or that does not repeat, a server error, and steps that
//! expect nothing or that their author may not run.

use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::http::StatusCode;
use axum::response::Html;
use axum::routing::{get, post};
use vibeproof_browser::{AppUnderTest, Browser, BrowserOptions};
use vibeproof_evaluate::{Checks, EvaluationOptions, Evaluator, UserSpec, evaluate_api, evaluate_content};
use vibeproof_model::scripted::ScriptedAsk;
use vibeproof_packages::Packages;
use vibeproof_spec::{Spec, Unread};

use crate::model_checks::{ADDS, STOPS};
use crate::{Bench, COUNTER, COUNTER_SPEC, checks_only, page, saved_checks, serve, spec, statuses};

#[tokio::test]
async fn a_failed_check_that_the_model_does_not_settle_stays_and_is_no_pass() {
    let (bench, faulty) = (Bench::new(COUNTER_SPEC), COUNTER.replace("+ 1, 2", "+ 1, 3"));
    let first = format!("{ADDS}{STOPS}");
    let fix = |wait: &str| STOPS.replace("CHECK FR-001", "FIX C2").replace("- see", &format!("{wait}- see"));
    let vacuous = "FIX C2: x\n- click: Add\n- see: Counter";
    let (one, two, same) = (fix("- wait: 1s\n"), fix("- wait: 2s\n"), fix(""));
    let bench = Bench { options: EvaluationOptions { max_calls: 3, ..checks_only() }, ..bench };
    for [second, third] in [
        ["The app is wrong.", "The app is wrong."],
        [&one, &two],
        ["DROP C2: too strict", "DROP C2: too strict"],
        [vacuous, "DROP C2: no use"],
        [&same, "FIX C2: x\n- klick: Add"],
    ] {
        let (left, _) = bench.converse(&faulty, &Checks::default(), &[&first, second, third]).await;
        assert!(left.report.is_unproven() && statuses(&left.report) == "UNTESTED", "{second}: {:#?}", left.report);
        let saved = Checks::parse(&left.checks.to_string()).unwrap();
        assert_eq!(saved.checks[1].steps.last().unwrap().to_string(), "see: \"Count: 2\"", "{second}");
        if second.starts_with("DROP") {
            assert_eq!(statuses(&bench.judge(&page(&faulty).await, &saved, None).await.report), "UNTESTED");
        }
    }
}

#[tokio::test]
async fn a_check_that_fails_once_fails() {
    let visits = Arc::new(AtomicU32::new(0));
    let flaky = move || async move { Html(if visits.fetch_add(1, SeqCst) == 0 { "Busy" } else { COUNTER }) };
    let bench = Bench::new(COUNTER_SPEC);
    let saved = saved_checks(&bench.spec, &["click: Add; see: 'Count: 1'"]);
    let subject = AppUnderTest::foreign(serve(Router::new().route("/", get(flaky))).await, false);
    let report = bench.judge(&subject, &saved, None).await.report;
    assert!(!report.passed && report.critical_failures[0].contains("flaky"), "{report:#?}");
}

#[tokio::test]
async fn a_check_that_wrote_is_not_tried_again_on_its_own_row() {
    let bench = Bench::new("# List\n## Requirements\n- FR-001: An added item shows at once.");
    let saved = saved_checks(&bench.spec, &["click: Add; see: Milk"]);
    for (after_adding, cause) in [("0", "Milk"), ("list.firstChild.remove()", "TypeError")] {
        let rows = Arc::new(Mutex::new(String::new()));
        let (read, written) = (rows.clone(), rows.clone());
        let show = move || async move {
            let add = format!("fetch('/', {{ method: 'POST' }}).then(() => {after_adding})");
            Html(format!("<button onclick=\"{add}\">Add</button><ul id=list>{}</ul>", read.lock().unwrap()))
        };
        let add = move || async move { written.lock().unwrap().push_str("<li>Milk</li>") };
        let subject = AppUnderTest::foreign(serve(Router::new().route("/", get(show).post(add))).await, true);
        let report = bench.judge(&subject, &saved, None).await.report;
        assert!(statuses(&report) == "FAIL" && report.critical_failures[0].contains(cause), "{report:#?}");
        assert_eq!(*rows.lock().unwrap(), "<li>Milk</li>");
    }
}

#[tokio::test]
async fn a_scenario_that_expects_nothing_proves_nothing_and_a_check_is_asked_for() {
    for steps in ["click: Add", "see: 'Count: 0'; click: Add"] {
        let bench = Bench::new(&spec("- FR-001: Add raises the count.", &[("One (FR-001)", steps)]));
        let report = bench.judge(&page(COUNTER).await, &Checks::default(), None).await.report;
        assert!(report.is_unproven() && report.requirement_results[0].observation.contains("expects nothing"));
        let (checked, prompts) = bench.converse(COUNTER, &Checks::default(), &[ADDS]).await;
        assert!(prompts[0].contains("Write the checks for FR-001") && checked.report.passed);
    }
}

#[tokio::test]
async fn a_server_error_fails_the_steps_that_met_it_unless_they_expect_it() {
    let form = "<form method=post action=/save><button>Send</button></form>
                <button onclick=\"fetch('/save', { method: 'POST' }); this.remove()\">Keep</button>";
    let broken = post((StatusCode::INTERNAL_SERVER_ERROR, "Sorry"));
    let url = serve(Router::new().route("/", get(Html(form))).route("/save", broken)).await;
    let expected = "request: { method: POST, url: /save, expect: { status: 500 } }; click: Send; see: Sorry";
    let scenarios = [
        ("Form (FR-001)", "click: Send; not_see: Send"),
        ("Script (FR-002)", "click: Keep; not_see: Keep"),
        ("Error page (FR-003)", expected),
    ];
    let bench = Bench::new(&spec("- FR-001: A.\n- FR-002: B.\n- FR-003: C.\n- FR-004: D.\n- FR-005: E.", &scenarios));
    // No second reply is needed: a server error is not the model's to explain away.
    let model = ScriptedAsk::new(["CHECK FR-004: a\n- click: Keep\n- not_see: Keep\n\
         CHECK FR-005: b\n- request: { method: POST, url: /save, expect: { status: 4xx } }"]);
    let report = bench.judge(&AppUnderTest::foreign(url, true), &Checks::default(), Some(&model)).await.report;
    assert_eq!(statuses(&report), "FAIL FAIL PASS FAIL FAIL", "{report:#?}");
    for failure in &report.critical_failures {
        assert!(failure.contains("/save answered 500") || failure.contains("/save gave 500"), "{failure}");
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_write_is_not_sent_again_after_the_browser_dies() {
    let browser = Browser::new(BrowserOptions::default(), Packages::from_env().unwrap());
    let writes = Arc::new(AtomicU32::new(0));
    let (counter, doomed) = (writes.clone(), browser.clone());
    let write = move || async move {
        counter.fetch_add(1, SeqCst);
        let kill = format!("kill -9 -{}", doomed.process_id().unwrap());
        assert!(std::process::Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        "Sent"
    };
    let form = get(Html("<form method=post><button>Send</button></form>"));
    let subject = AppUnderTest::foreign(serve(Router::new().route("/", form.post(write))).await, false);
    let spec = Spec::parse(&spec("- FR-001: Sends.", &[("Send (FR-001)", "click: Send; see: Sent")])).unwrap();
    let (evaluator, none, options) = (Evaluator::new(browser), Checks::default(), checks_only());
    let error = evaluator.evaluate(&spec, &subject, &none, None, &options, &|_| {}).await.unwrap_err();
    assert!(!error.is_usage() && error.to_string().contains("not run again"), "{error}");
    assert_eq!(writes.load(SeqCst), 1);
}

#[tokio::test]
async fn steps_that_the_user_did_not_write_do_not_get_their_rights() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("private.txt"), "my diary").unwrap();
    let viewer = "<input type=file aria-label=File onchange='files[0].text().then(text => shown.textContent = text)'><p id=shown>";
    let subject = AppUnderTest { folder: folder.path().into(), ..page(viewer).await };
    let upload = "upload: { into: File, path: private.txt }";
    let own = ("Mine (FR-001)", &*format!("{upload}; see: my diary"));
    let planned = [
        own,
        ("Upload", &*format!("{upload}; see: nothing")),
        ("Query", "query: { sql: select 1, rows: 1 }"),
        ("Secret", "see: '${env.UNSET}'"),
        ("Elsewhere", &*format!("request: {{ url: '{}', expect: {{ status: 200 }} }}", page("").await.url)),
    ];
    let user_spec = UserSpec::Part(Some(Spec::parse(&spec("- FR-001: Shows.", &[own])).unwrap()));
    let bench = Bench {
        options: EvaluationOptions { user_spec, ..checks_only() },
        ..Bench::new(&spec("- FR-001: Shows.", &planned))
    };
    let report = bench.judge(&subject, &Checks::default(), None).await.report;
    assert_eq!(
        (statuses(&report).as_str(), report.is_unproven(), report.doubts.len()),
        ("PASS", true, 4),
        "{report:#?}"
    );
    assert!(report.doubts.iter().all(|doubt| doubt.contains("only steps that the user wrote")));
    assert!(report.evidence().is_empty() && !format!("{:?}", &report.checks[1..]).contains("diary"));

    let spec = Spec::parse(&format!("{COUNTER_SPEC}## Setup\n```yaml\n- {upload}\n```")).unwrap();
    let bench =
        Bench { spec, options: EvaluationOptions { user_spec: UserSpec::Part(None), ..checks_only() }, ..bench };
    let report = bench.judge(&subject, &Checks::default(), None).await.report;
    assert!(report.is_unproven() && report.doubts[0].contains("Setup, step 1"), "{report:#?}");
}

#[tokio::test]
async fn a_part_of_the_spec_that_was_not_read_is_a_doubt_in_every_mode() {
    let mut bench =
        Bench::new(&spec("- FR-001: Answers.", &[("Get (FR-001)", "request: { url: /, expect: { status: 200 } }")]));
    bench.spec.unread.push(Unread { line: 9, text: "It is fast".into(), reason: "it may be a requirement".into() });
    let (subject, none, options) =
        (page(COUNTER).await, Checks::default(), EvaluationOptions { max_calls: 1, ..checks_only() });
    let model = ScriptedAsk::new(["PASS FR-001: it does\nQUOTE: It always answers."]);
    for report in [
        bench.judge(&subject, &none, None).await.report,
        evaluate_api(&bench.spec, &subject, None, &none, None, &options, &|_| {}).await.unwrap().report,
        evaluate_content(&bench.spec, "a.md", "It always answers.", &model, &options, &|_| {}).await.unwrap(),
    ] {
        assert_eq!((statuses(&report).as_str(), report.passed, report.is_unproven()), ("PASS", false, true));
        assert!(report.doubts[0].contains("It is fast") && report.recommendation.contains("It is fast"));
    }
}

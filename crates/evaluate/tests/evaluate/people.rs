//! Several logins, requirements about access, and the clock that a saved check keeps.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::response::Html;
use axum::routing::get;
use vibeproof_browser::AppUnderTest;
use vibeproof_evaluate::Checks;
use vibeproof_model::scripted::ScriptedAsk;

use crate::{Bench, page, serve, spec, statuses};

const PRIVATE: &str = "- FR-001: Only its owner sees a note.";
const SETUP: &str = "## Setup\n```yaml\n- as: Ada\n- fill: { into: User, text: ada }\n- fill: { into: Password, text: \"${env.PASSWORD}\" }\n\
    - click: Enter\n- as: Ben\n- fill: { into: User, text: ben }\n- fill: { into: Password, text: \"${env.PASSWORD}\" }\n- click: Enter\n```\n";
const TWO_PEOPLE: &str = "click: Add; see: note of ada; as: Ben; see: Hello ben; not_see: note of ada";

/// The server keeps everybody's notes.
async fn notes(leaks: bool) -> AppUnderTest {
    let html = format!(
        "<input aria-label=User id=user><input aria-label=Password type=password>
         <button onclick='localStorage.me = user.value; load()'>Enter</button>
         <button onclick='fetch(`/notes`, {{ method: `POST`, body: `note of ${{localStorage.me}}` }}).then(load)'>Add</button>
         <p id=list></p><script>async function load() {{
           const all = (await (await fetch('/notes')).text()).split(',');
           list.textContent = `Hello ${{localStorage.me}}: ` + all.filter((it) => {leaks} || it.endsWith(localStorage.me));
         }} load()</script>"
    );
    let stored = Arc::new(Mutex::new(Vec::<String>::new()));
    let read = stored.clone();
    let api = get(move || async move { read.lock().unwrap().join(",") })
        .post(move |note: String| async move { stored.lock().unwrap().push(note) });
    let mut app = AppUnderTest::foreign(serve(Router::new().route("/notes", api).fallback(Html(html))).await, true);
    app.variables.env.insert("PASSWORD".into(), "walnut-17".into());
    app
}

#[tokio::test]
async fn a_rule_of_access_takes_two_accounts() {
    for (steps, leaks, wanted) in
        [("click: Add; see: note of ada", true, "UNTESTED"), (TWO_PEOPLE, true, "FAIL"), (TWO_PEOPLE, false, "PASS")]
    {
        let bench = Bench::new(&(spec(PRIVATE, &[("Private (FR-001)", steps)]) + SETUP));
        let report = bench.judge(&notes(leaks).await, &Checks::default(), None).await.report;
        assert_eq!(statuses(&report), wanted, "{:?}", report.requirement_results);
    }
}

#[tokio::test]
async fn a_role_switch_in_an_app_with_no_server_takes_one_person() {
    let app = page("<button onclick='secret.hidden = true'>View as guest</button><p id=secret>Salary</p>").await;
    let bench = Bench::new(&spec(PRIVATE, &[("Guest (FR-001)", "see: Salary; click: View as guest; not_see: Salary")]));
    assert_eq!(statuses(&bench.judge(&app, &Checks::default(), None).await.report), "PASS");
}

#[tokio::test]
async fn accounts_in_an_app_with_no_server_still_take_two_logins() {
    let app = page("<input aria-label=User><input aria-label=Password><p>Salary</p>").await;
    let steps = "fill: { into: User, text: ada }; fill: { into: Password, text: x }; see: Salary";
    let bench = Bench::new(&spec(PRIVATE, &[("Own (FR-001)", steps)]));
    assert_eq!(statuses(&bench.judge(&app, &Checks::default(), None).await.report), "UNTESTED");
}

#[tokio::test]
async fn a_model_acts_as_each_person_and_marks_rules_of_access() {
    let bench = Bench::new(&(spec(&format!("{PRIVATE}\n- FR-002: Notizen sind geheim."), &[]) + SETUP));
    // The notes of earlier runs stay on the server, so only the focus shows that a click was needed.
    let add = "- click: Add\n- expect: { that: Add, focused: true }";
    let reply = format!("CHECK FR-001: two\n{add}\n- as: Ben\n- see: Hello ben\nCHECK FR-002 (access): one\n{add}");
    let model = ScriptedAsk::new([reply]);
    let evaluation = bench.judge(&notes(false).await, &Checks::default(), Some(&model)).await;
    assert_eq!(statuses(&evaluation.report), "PASS UNTESTED", "{:?}", evaluation.report.requirement_results);
    let prompt = model.asked()[0].1.text();
    assert!(prompt.contains("logged in Ada, Ben") && !prompt.contains("walnut-17"), "{prompt}");
    assert!(evaluation.checks.checks.iter().all(|check| check.clock.is_some()));
    assert_eq!(Checks::parse(&evaluation.checks.to_string()), Ok(evaluation.checks));
}

#[tokio::test]
async fn a_saved_check_keeps_its_clock_unless_a_server_has_the_data() {
    let shows_date =
        "<body><script>document.body.append(`Day ${new Date().getFullYear()}-${new Date().getDate()}`)</script>";
    let bench = Bench::new(&spec("- FR-001: The date is shown.", &[]));
    let saved = "## FR-001: The date is shown.\n### C1: date\nWritten at 2001-03-04T23:00:00Z in Asia/Tokyo.\n```yaml\n- see: Day 2001-5\n```";
    let saved = Checks::parse(saved).unwrap();
    for (html, wanted) in
        [(shows_date.into(), "PASS"), (format!("{shows_date}<script>fetch('/api/day')</script>"), "FAIL")]
    {
        assert_eq!(statuses(&bench.judge(&page(&html).await, &saved, None).await.report), wanted);
    }
}

#[tokio::test]
async fn one_person_reads_what_another_remembered() {
    let app = page("<output>41</output><input aria-label=Guess>").await;
    let steps = "as: Ada; remember: { that: { css: output }, as: code }; as: Ben; \
                 fill: { into: Guess, text: \"${saved.code}\" }; expect: { that: Guess, value: 41 }";
    let bench = Bench::new(&spec("- FR-001: A code is shown.", &[("Code (FR-001)", steps)]));
    assert_eq!(statuses(&bench.judge(&app, &Checks::default(), None).await.report), "PASS");
}

//! The spec's own steps, with no model, and the reports of them.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::response::Html;
use axum::routing::get;
use sqlx::ConnectOptions;
use vibeproof_browser::AppUnderTest;
use vibeproof_evaluate::{Checks, EvaluationEvent, EvaluationOptions, Report};

use crate::{Bench, COUNTER, checks_only, page, serve, spec, statuses};

#[tokio::test]
async fn each_requirement_gets_the_status_that_its_scenarios_earn() {
    let requirements =
        "- FR-001: Adds.\n- FR-002: Resets `<script>alert(1)</script>` & more.\n- FR-003: Sings.\n- UI-001: Helps.";
    let scenarios = [
        ("Add (FR-001, UI-001)", "click: Add; see: 'Count: 1'"),
        ("Reset (FR-002, UI-001)", "click: Add; click: Reset; see: 'Count: 0'"),
    ];
    let bench = Bench {
        options: EvaluationOptions { live: true, ..checks_only() },
        ..Bench::new(&spec(requirements, &scenarios))
    };
    let (subject, frames) = (page(COUNTER).await, Mutex::new(Vec::new()));
    let on_event = |event| {
        if let EvaluationEvent::Step { screenshot, .. } = event {
            frames.lock().unwrap().push(screenshot);
        }
    };
    let none = Checks::default();
    let report =
        bench.evaluator.evaluate(&bench.spec, &subject, &none, None, &bench.options, &on_event).await.unwrap().report;
    assert_eq!((report.passed, statuses(&report).as_str()), (false, "PASS FAIL UNTESTED PARTIAL"));
    assert_eq!(report.recommendation, "Fix FR-002, UI-001. Nothing proves FR-003 yet.");
    assert!(report.requirement_results[1].observation.contains("step 2 `click: Reset`"));
    assert!(frames.lock().unwrap()[0].0.starts_with(b"\x89PNG"));

    let html = report.to_html();
    assert_eq!(html.matches("src=\"data:image/png;base64,").count(), 2);
    assert!(!html.contains("<script") && html.contains("alert(1)"));
    assert!(report.to_junit().contains(r#"tests="5" skipped="0" failures="4""#), "{}", report.to_junit());
    assert_eq!(serde_json::from_str::<Report>(&serde_json::to_string(&report).unwrap()).unwrap(), report);
}

#[tokio::test]
async fn a_failing_scenario_that_names_no_requirement_still_fails_the_app() {
    let bench = Bench::new(&spec(
        "- FR-001: Adds.\n- FR-002: Shows.",
        &[("Add (FR-001, FR-002)", "see: Counter"), ("Other", "see: Nothing")],
    ));
    let report = bench.judge(&page(COUNTER).await, &Checks::default(), None).await.report;
    assert_eq!((report.passed, report.critical_failures.len()), (false, 1));
}

#[tokio::test]
async fn scenarios_that_write_take_turns_and_write_once() {
    let count = Arc::new(Mutex::new(0));
    let (read, written) = (count.clone(), count.clone());
    let form = |count| Html(format!("<form method=post>Count: {count} <button>Add</button></form>"));
    let show = move || async move { form(*read.lock().unwrap()) };
    let add = move || async move {
        *written.lock().unwrap() += 1;
        form(*written.lock().unwrap())
    };
    let subject = AppUnderTest::foreign(serve(Router::new().route("/", get(show).post(add))).await, false);
    let steps = ["see: 'Count: 0'", "click: Add; see: 'Count: 1'", "see: 'Count: 1'", "click: Add; see: 'Count: 2'"];
    let bench = Bench::new(&spec("- FR-001: Counts.", &steps.map(|steps| ("Count (FR-001)", steps))));
    let report = bench.judge(&subject, &Checks::default(), None).await.report;
    assert!(report.passed, "{:?}", report.critical_failures);
    assert_eq!(*count.lock().unwrap(), 2);
}

#[tokio::test]
async fn a_scenario_reads_an_endpoint_and_a_database_and_cannot_write_to_it() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("app.db");
    let mut database =
        sqlx::sqlite::SqliteConnectOptions::new().filename(&file).create_if_missing(true).connect().await.unwrap();
    sqlx::raw_sql("create table notes (id integer, title text); insert into notes values (7, 'it''s')")
        .execute(&mut database)
        .await
        .unwrap();

    let router = Router::new().route("/latest", get(r#"{"id":7,"heading":"Counter"}"#)).fallback(Html(COUNTER));
    let read = "request: { url: /latest, save: { id: /id, heading: /heading } }; see: '${saved.heading}'; \
                query: { sql: 'select * from notes where id = $1', params: ['${saved.id}'], rows: 1, row: { id: 7, title: it's } }";
    let scenarios = [
        ("Write (FR-002)", "query: { sql: delete from notes, rows: 0 }"),
        ("Read (FR-001)", read),
        ("Miscount (FR-003)", "query: { sql: select count(*) from notes, value: 2 }"),
    ];
    let options = EvaluationOptions { database: Some(file.display().to_string()), ..checks_only() };
    let bench = Bench { options, ..Bench::new(&spec("- FR-001: A.\n- FR-002: B.\n- FR-003: C.", &scenarios)) };
    let report = bench.judge(&AppUnderTest::foreign(serve(router).await, false), &Checks::default(), None).await.report;
    assert_eq!(statuses(&report), "PASS FAIL FAIL", "{:?}", report.critical_failures);
    assert!(
        report.critical_failures[0].contains("readonly") && report.critical_failures[1].contains("count(*) = \"1\"")
    );
}

#[tokio::test]
async fn a_query_reads_postgres_with_typed_parameters_and_cannot_write_to_it() {
    let postgres = crate::postgres::Postgres::start();
    let mut database = postgres.url.parse::<sqlx::postgres::PgConnectOptions>().unwrap().connect().await.unwrap();
    let rows = "create table notes (id integer, title text); insert into notes values (7, 'it''s')";
    sqlx::raw_sql(rows).execute(&mut database).await.unwrap();
    let scenarios = [
        ("Write (FR-002)", "query: { sql: delete from notes, rows: 0 }"),
        (
            "Read (FR-001)",
            "query: { sql: 'select * from notes where id = $1 and title = $2', params: [7, it's], row: { id: 7 } }",
        ),
    ];
    let options = EvaluationOptions { database: Some(postgres.url.clone()), ..checks_only() };
    let bench = Bench { options, ..Bench::new(&spec("- FR-001: A.\n- FR-002: B.", &scenarios)) };
    let report = bench.judge(&crate::page(COUNTER).await, &Checks::default(), None).await.report;
    assert_eq!(statuses(&report), "PASS FAIL", "{:?}", report.critical_failures);
    assert!(report.critical_failures[0].contains("read-only"), "{:?}", report.critical_failures);
}

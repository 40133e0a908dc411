//! API mode, with no browser.

use std::sync::{Arc, Mutex};

use axum::http::{HeaderMap, StatusCode};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::{Value, json};
use vibeproof_browser::AppUnderTest;
use vibeproof_evaluate::{Checks, Dimension, EvaluationOptions, OpenApi, Report, evaluate_api};
use vibeproof_model::scripted::ScriptedAsk;
use vibeproof_spec::Spec;

use crate::{serve, statuses};

const SPEC: &str = r#"# Notes
## Requirements
- FR-001: A member can read a note.
- FR-002: A member can add a note.
## Setup
```yaml
- request: { method: POST, url: /v1/login, save: { token: /token, id: /last } }
```
## Scenarios
### Scenario: Read (FR-001)
```yaml
- request: { url: "/v1/notes/${saved.id}", headers: { Authorization: "${saved.token}" }, expect: { json: { id: "${saved.id}" } } }
```
"#;

const OPENAPI: &str = r#"{ "openapi": "3.0.0", "servers": [{ "url": "/v1" }], "paths": { "/notes/{id}": { "get": {
    "responses": { "200": { "content": { "application/json": { "schema": { "required": ["title"] } } } } } } } } }"#;

fn openapi(text: &str) -> OpenApi {
    OpenApi::read("api.yaml".as_ref(), &|_| Ok(text.into())).unwrap()
}

#[tokio::test]
async fn the_login_is_reused_the_schema_is_held_to_and_a_model_writes_only_when_allowed() {
    let added = Arc::new(Mutex::new(0));
    let counter = added.clone();
    let read = |headers: HeaderMap| async move {
        let is_member = headers["authorization"] == "t1" && headers["cookie"] == "session=s1";
        (if is_member { StatusCode::OK } else { StatusCode::UNAUTHORIZED }, Json(json!({ "id": 7 })))
    };
    let add = move |Json(note): Json<Value>| async move {
        *counter.lock().unwrap() += 1;
        (StatusCode::CREATED, Json(note))
    };
    let cookies = ["session=s1; HttpOnly; Secure", "admin=a; Path=/admin", "old=o; Max-Age=0"];
    let login = (
        axum::response::AppendHeaders(cookies.map(|cookie| ("set-cookie", cookie))),
        Json(json!({ "token": "t1", "last": 7 })),
    );
    let url = serve(
        Router::new().route("/v1/login", post(login)).route("/v1/notes/7", get(read)).route("/v1/notes", post(add)),
    )
    .await;
    let (spec, openapi, none) = (Spec::parse(SPEC).unwrap(), openapi(OPENAPI), Checks::default());

    for (allow_writes, wanted, writes) in [(false, "PASS UNTESTED", 0), (true, "PASS PASS", 1)] {
        let check = "CHECK FR-002: adds\n- request: { method: POST, url: /v1/notes, json: { title: A }, expect: { status: 201 } }";
        let (model, subject) = (ScriptedAsk::new([check]), AppUnderTest::foreign(url.clone(), allow_writes));
        let evaluation =
            evaluate_api(&spec, &subject, Some(&openapi), &none, Some(&model), &EvaluationOptions::default(), &|_| {})
                .await;
        let report = evaluation.unwrap().report;
        assert_eq!((statuses(&report).as_str(), *added.lock().unwrap()), (wanted, writes), "{report:#?}");
        let broken = r#"GET /v1/notes/{id} gave 200, and the body breaks its schema: "title" is a required property"#;
        assert_eq!((report.passed, report.critical_failures), (false, vec![broken.to_owned()]));
        assert_eq!(report.score_breakdown[&Dimension::Schema].score, 8.3);
    }
}

/// Evaluates a spec of one step, on a server with a sound, a failing and a destructive path.
async fn report_on(step: &str, paths: &str) -> Report {
    let routes = Router::new()
        .route("/health", get(Json(json!({}))))
        .route("/orders", get(StatusCode::SERVICE_UNAVAILABLE))
        .route("/cache/purge", get(StatusCode::INTERNAL_SERVER_ERROR));
    let mut subject = AppUnderTest::foreign(serve(routes).await, false);
    subject.variables.env.insert("PW".into(), "my p@ss".into());
    let spec = format!(
        "# A\n## Requirements\n- FR-001: It answers.\n## Scenarios\n### Scenario: A (FR-001)\n```yaml\n- {step}\n```"
    );
    let paths: Vec<_> =
        paths.split(' ').map(|path| format!("{path}: {{ get: {{ responses: {{ default: {{}} }} }} }}")).collect();
    let (spec, file) =
        (Spec::parse(&spec).unwrap(), openapi(&format!("openapi: 3.1.0\npaths: {{ {} }}", paths.join(", "))));
    let evaluation =
        evaluate_api(&spec, &subject, Some(&file), &Checks::default(), None, &EvaluationOptions::default(), &|_| {})
            .await;
    evaluation.unwrap().report
}

#[tokio::test]
async fn a_server_error_fails_the_run_unless_the_spec_asks_for_it() {
    let report = report_on("request: { url: /health, expect: { status: 200 } }", "/health /orders").await;
    assert_eq!((statuses(&report).as_str(), report.passed), ("PASS", false));
    assert_eq!(report.critical_failures, ["GET /orders gave 503, which is a server error"]);
    let report = report_on("request: { url: /orders, expect: { status: 503 } }", "/health /orders").await;
    assert_eq!(report.critical_failures, [""; 0]);
}

#[tokio::test]
async fn a_listed_get_that_changes_data_is_not_sent() {
    let report = report_on("request: { url: /health, expect: { status: 200 } }", "/health /cache/purge").await;
    assert!(report.passed, "{report:#?}");
    assert!(report.notes.iter().any(|note| note.starts_with("GET /cache/purge was not sent")), "{:?}", report.notes);
}

#[tokio::test]
async fn a_secret_in_an_address_is_in_no_part_of_the_report() {
    let report = report_on("request: { url: '/login/${env.PW}?pw=${env.PW}' }", "/health").await;
    let shown = serde_json::to_string(&report).unwrap();
    assert!(shown.contains("/login/${env.PW}?pw=${env.PW} gave 404") && !shown.contains("p@ss"), "{shown}");
}

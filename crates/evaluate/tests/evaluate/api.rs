//! API mode, with no browser.

use std::sync::{Arc, Mutex};

use axum::http::{HeaderMap, StatusCode};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::{Value, json};
use vibeproof_browser::Subject;
use vibeproof_evaluate::{Checks, Dimension, OpenApi, Options, evaluate_api};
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
    let login = ([("set-cookie", "session=s1; HttpOnly")], Json(json!({ "token": "t1", "last": 7 })));
    let url = serve(
        Router::new().route("/v1/login", post(login)).route("/v1/notes/7", get(read)).route("/v1/notes", post(add)),
    )
    .await;
    let (spec, openapi, none) = (Spec::parse(SPEC).unwrap(), OpenApi::parse(OPENAPI).unwrap(), Checks::default());

    for (allow_writes, wanted, writes) in [(false, "PASS UNTESTED", 0), (true, "PASS PASS", 1)] {
        let check = "CHECK FR-002: adds\n- request: { method: POST, url: /v1/notes, json: { title: A }, expect: { status: 201 } }";
        let (model, subject) = (ScriptedAsk::new([check]), Subject::foreign(url.clone(), allow_writes));
        let evaluation =
            evaluate_api(&spec, &subject, Some(&openapi), &none, Some(&model), &Options::default(), &|_| {}).await;
        let report = evaluation.unwrap().report;
        assert_eq!((statuses(&report).as_str(), *added.lock().unwrap()), (wanted, writes), "{report:#?}");
        assert_eq!(report.notes, ["GET /v1/notes/{id} gave 200, and the body lacks `title`"]);
        assert_eq!(report.score_breakdown[&Dimension::Schema].score, 8.3);
    }
}

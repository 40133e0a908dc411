//! The HTTP API as a program uses it.

use reqwest::Method;
use serde_json::{Value, json};

use super::served::Served;
use crate::product::Product;
use crate::tally::*;

#[tokio::test]
async fn an_event_stream_resumes_at_any_point_and_the_figures_follow() {
    let vendor = models([SOUND.reply()]).await;
    let product = product(&vendor);
    let served = Served::quick(&product).await;
    let run = &served.post("apps", json!({ "request": "tools/tally" })).await["run"];
    let events = served.events(run, "").await;
    assert_eq!(events.last().unwrap()["type"], "finished");
    assert_eq!(served.events(run, "?after=3").await, events[3..]);
    assert!(served.events(run, "?text=false").await.iter().all(|event| event["type"] != "text"));

    let again = served.request(Method::GET, &format!("/api/runs/{}/events", run.as_str().unwrap()));
    assert_eq!(again.header("last-event-id", events.len()).send().await.unwrap().status(), 204);
    let metrics = served.request(Method::GET, "/metrics").send().await.unwrap().text().await.unwrap();
    assert!(metrics.contains("\nvibeproof_apps_reaching{when=\"first_try\",reached=\"ran\"} 1\n"), "{metrics}");
}

#[tokio::test]
async fn a_project_is_imported_without_its_secrets_and_with_no_model() {
    let product = Product::new();
    let served = Served::quick(&product).await;
    let files = json!({ "App.tsx": "export default () => <h1>Mine</h1>;", ".npmrc": "token=1", ".env": "KEY=1" });
    let submitted = served.post("imports", json!({ "name": "mine", "files": files })).await;
    assert_eq!(served.events(&submitted["run"], "").await.pop().unwrap()["outcome"]["status"], "runs");
    let kept = served.get("apps/mine/versions/1/files").await.to_string();
    assert!(kept.contains("Mine") && !kept.contains("=1"), "{kept}");
}

#[tokio::test]
async fn bad_input_gets_a_status_and_a_reason_in_json() {
    let product = Product::new();
    let served = Served::quick(&product).await;
    for (method, path, body, status, reason) in [
        (Method::POST, "apps", Some(json!({ "request": " " })), 400, "empty"),
        (Method::POST, "apps", Some(json!({ "request": "a", "level": "best" })), 422, "prototype"),
        (Method::POST, "apps", Some(json!({ "request": "a", "spec": "no requirements" })), 400, "spec"),
        (Method::POST, "imports", Some(json!({ "name": "a", "files": { "../a": "" } })), 422, "leaves"),
        (Method::GET, "apps?limit=many", None, 400, "limit"),
        (Method::GET, "apps/gone", None, 404, "gone"),
        (Method::GET, "apps/a/versions/one", None, 400, "one"),
        (Method::GET, "runs/gone/events", None, 404, "gone"),
        (Method::GET, "relay/..%2Fconfig", None, 404, "prompt"),
        (Method::GET, "nothing", None, 404, "openapi"),
    ] {
        let response = served.send(method, path, body).await;
        let found = (response.status().as_u16(), response.json::<Value>().await.unwrap());
        assert!(found.0 == status && found.1["error"].as_str().unwrap().contains(reason), "{path}: {found:?}");
    }
    assert_eq!(served.get("apps").await, json!([]));
}

#[tokio::test]
async fn a_body_saved_on_windows_is_read_or_its_encoding_is_named() {
    let product = Product::new();
    let served = Served::quick(&product).await;
    let marked = "\u{feff}{\r\n\"trigger\": \"a café has prices\", \"lesson\": \"Round them.\"}".as_bytes();
    for (body, status, words) in [(marked, 200, "a café has prices"), (b"\xff\xfe{\0}\0", 400, "UTF-8")] {
        let request = served.request(Method::POST, "/api/notes").header("content-type", "application/json");
        let response = request.body(body).send().await.unwrap();
        assert_eq!(response.status(), status);
        assert!(response.text().await.unwrap().contains(words));
    }
}

#[tokio::test]
async fn the_description_is_whole_and_the_manual_names_every_endpoint() {
    let product = Product::new();
    let description = Served::quick(&product).await.get("openapi.json").await;
    let text = description.to_string();
    for reference in text.split("\"$ref\":\"#").skip(1).map(|rest| rest.split('"').next().unwrap()) {
        assert!(description.pointer(reference).is_some(), "{reference} is not described");
    }
    let manual = include_str!("../../../../../docs/api.md");
    for (path, operations) in description["paths"].as_object().unwrap() {
        for (method, operation) in operations.as_object().unwrap() {
            assert!(manual.contains(&format!("`{} {path}`", method.to_uppercase())), "{method} {path}");
            let described = operation["parameters"].as_array().into_iter().flatten().filter(|it| it["in"] == "path");
            assert_eq!(described.count(), path.matches('{').count(), "{method} {path}");
        }
    }
    for event in description["components"]["schemas"]["Event"]["oneOf"].as_array().unwrap() {
        let name = event["properties"]["type"]["enum"][0].as_str().unwrap();
        assert!(manual.contains(&format!("| `{name}` |")), "{name}");
    }
}

/// `scripts/lint` generates the studio's types from this file.
#[tokio::test]
async fn the_committed_schemas_are_current() {
    let product = Product::new();
    let description = Served::quick(&product).await.get("openapi.json").await;
    let schemas = json!({ "openapi": description["openapi"], "components": description["components"] });
    let (path, current) = (concat!(env!("CARGO_MANIFEST_DIR"), "/../server/schemas.json"), format!("{schemas}\n"));
    if std::fs::read_to_string(path).unwrap_or_default() != current {
        std::fs::write(path, current).unwrap();
        panic!("crates/server/schemas.json was out of date and has been rewritten: commit it");
    }
}

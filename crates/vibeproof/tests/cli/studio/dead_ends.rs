//! Wherever a run stops or waits, the person is told why, and has a way on.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use reqwest::Method;
use serde_json::{Value, json};
use tokio::sync::Semaphore;
use vibeproof_model::scripted::{Answer, Vendor};

use super::served::Served;
use super::visitor::Visitor;
use crate::product::Product;
use crate::tally::*;

const PLAIN: &str = "```tsx App.tsx\nexport default function App() { return <h1>A plain page</h1>; }\n```";

async fn ending(served: &Served, submitted: &Value) -> Value {
    served.events(&submitted["run"], "").await.pop().unwrap()["outcome"].take()
}

async fn prompts(served: &Served, count: usize) -> Vec<Value> {
    until("the prompts", async || served.get("relay").await.as_array().filter(|all| all.len() == count).cloned()).await
}

#[tokio::test]
async fn relayed_runs_all_start_refuse_their_own_prompt_and_ask_again_for_an_unreadable_spec() {
    let product = Product::new();
    let served = Served::start(&product, &[]).await;
    let first = served.post("apps", json!({ "request": "Split a restaurant bill" })).await;
    let reply = async |text: Option<&str>| {
        let path = format!("relay/{}", prompts(&served, 1).await[0]["id"].as_str().unwrap());
        let text = text.map_or(served.get(&path).await, |text| json!({ "text": text }));
        served.send(Method::POST, &path, Some(text)).await
    };
    assert!(reply(None).await.text().await.unwrap().contains("that is the prompt"));
    for _ in 0..2 {
        assert_eq!(reply(Some("Some words.")).await.status(), 204);
    }
    let events = served.events(&first["run"], "").await;
    assert!(events.iter().any(|event| event["text"].as_str().is_some_and(|text| text.contains("holds no spec"))));
    assert_eq!(ending(&served, &first).await["ending"], "failed");

    served.post(&format!("runs/{}/resume", first["run"].as_str().unwrap()), json!({})).await;
    for number in 0..4 {
        served.post("apps", json!({ "request": format!("tools/counter-{number}") })).await;
    }
    prompts(&served, 5).await;
    for (search, found) in [("split bill", 1), ("/tools/counter", 4), ("split counter", 0)] {
        assert_eq!(served.get(&format!("apps?search={search}")).await.as_array().unwrap().len(), found, "{search}");
    }

    let steps = "- see: Waits for a reply\n- fill: { into: Describe an app, text: A draft }\n- reload\n\
        - expect: { that: Describe an app, value: A draft }\n- open: /create/a 50% discount calculator\n- see: a 50% discount";
    Visitor::at(&served.url("/")).await.does(steps).await;
}

#[tokio::test]
async fn a_failed_run_goes_on_with_the_model_that_is_set_now() {
    let vendor = Vendor::start(|request, _| match request.model.as_str() {
        "claude-gone" => Answer::status(404, Value::Null),
        _ => Answer::text(PLAIN),
    })
    .await;
    let product = product(&vendor);
    let served = Served::start(&product, &["--level", "quick", "--model", "anthropic:claude-gone"]).await;
    let first = served.post("apps", json!({ "request": "plain" })).await;
    assert_eq!(ending(&served, &first).await["ending"], "failed");
    served.kill().await;
    let served = Served::quick(&product).await;
    let resumed = served.post(&format!("runs/{}/resume", first["run"].as_str().unwrap()), json!({})).await;
    assert_eq!(ending(&served, &resumed).await["ending"], "reached");
}

#[tokio::test]
async fn a_killed_edit_blocks_nothing_and_a_stopped_one_says_that_it_was_not_applied() {
    let never = Arc::new(Semaphore::new(0));
    let vendor = models_with(move |request| match () {
        () if request.mentions("Take for ever") => Answer::text(PLAIN).held_by(never.clone()),
        () if request.mentions("Rename it") => Answer::text(PLAIN.replace("plain", "renamed")),
        () => Answer::text(PLAIN),
    })
    .await;
    let product = product(&vendor);
    product.run(&["create", "plain", "--level", "quick"]).await;
    let start_edit = async || {
        let before = vendor.requests().len();
        let mut command = product.command(&["edit", "plain", "Take for ever"]);
        let edit = command.stdout(std::process::Stdio::piped()).stderr(std::process::Stdio::piped()).spawn().unwrap();
        until("the call", async || (vendor.requests().len() > before).then_some(())).await;
        edit
    };
    start_edit().await.kill().await.unwrap();
    assert_eq!(verdict(&product.run(&["edit", "plain", "Rename it"]).await.json), ("reached", "runs", 2));

    let edit = start_edit().await;
    assert!(
        product.run(&["edit", "plain", "Rename it"]).await.json["error"].as_str().unwrap().contains("vibeproof stop")
    );
    assert!(product.run(&["stop", "plain"]).await.json["stopped"].is_string());
    let printed = edit.wait_with_output().await.unwrap();
    assert!(
        String::from_utf8([printed.stdout, printed.stderr].concat()).unwrap().contains("Your change was not applied")
    );
}

#[tokio::test]
async fn a_requirement_that_the_app_meets_already_is_saved_and_proved() {
    let turn = AtomicUsize::new(0);
    let vendor = models_with(move |_| match turn.fetch_add(1, Ordering::SeqCst) {
        0 => SOUND.reply(),
        _ => Answer::text("It does that already."),
    })
    .await;
    let product = product(&vendor);
    let fewer = product.write("fewer.md", SPEC.split("## Interaction").next().unwrap());
    product.run(&["create", "tally", "--spec", fewer.to_str().unwrap()]).await;
    let edited = product.run(&["edit", "tally", "--spec", product.write("all.md", SPEC).to_str().unwrap()]).await;
    assert_eq!(verdict(&edited.json), ("reached", "verified", 2), "{edited:?}");
    assert_eq!(requests(&vendor, Asked::Author).len(), 2);
}

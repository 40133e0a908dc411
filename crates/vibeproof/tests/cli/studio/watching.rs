//! Making an app and watching it being made.

use std::sync::Arc;

use tokio::sync::Semaphore;
use vibeproof_model::scripted::Answer;

use super::served::Served;
use super::visitor::Visitor;
use crate::product::Product;
use crate::tally::*;

#[tokio::test]
async fn a_sentence_becomes_a_verified_app_with_its_proof() {
    let vendor = models([ADDS_TWO.reply(), SOUND.reply()]).await;
    let product = product(&vendor);
    let served = Served::start(&product, &[]).await;
    let steps = r#"
- see: No apps yet
- fill: { into: Describe an app, text: "Count things, please!" }
- press: Enter
- expect: { url: /create/count-things-please-* }
- see: Every requirement held in a real browser
- see: { css: .filmstrip img }
- click: Add
- see: "Count: 1"
- click: { role: tab, has: Proof }
- see: 3 of 3 requirements proven
- see: { css: '[aria-label^="Score by round. v1"]' }
- click: '"Take" lowers the count by one.'
- see: "click: Take"
- click: { role: tab, name: Code }
- see: count + 1
- click: Vibeproof home
- fill: { into: Search apps, text: nothing like it }
- see: No app matches
- fill: { into: Search apps, text: things }
- see: { css: .app-card img }
- see: Verified
"#;
    Visitor::at(&served.url("/")).await.does(steps).await;
}

#[tokio::test]
async fn streamed_code_survives_a_reload_and_the_run_can_be_stopped_and_taken_up() {
    let vendor = models([Answer::text("```tsx App.tsx\nconst halfWritten = 1;\n").stalled(), SOUND.reply()]).await;
    let product = product(&vendor);
    let served = Served::quick(&product).await;
    let steps = r#"
- see: const halfWritten
- reload
- see: const halfWritten
- click: Stop
- click: Go on
- see: It loads, and survives being clicked
- see: "Count: 0"
"#;
    Visitor::at(&served.url("/create/tools/tally")).await.does(steps).await;
    assert_eq!(requests(&vendor, Asked::Author).len(), 2);
}

#[tokio::test]
async fn the_page_picks_up_when_a_killed_server_is_back() {
    let gate = Arc::new(Semaphore::new(0));
    let vendor = models([SOUND.reply().held_by(gate.clone())]).await;
    let product = product(&vendor);
    let served = Served::quick(&product).await;
    let mut visitor = Visitor::at(&served.url("/create/tools/tally")).await;
    visitor.does("- see: { css: .timeline li }").await;
    let port = served.port.to_string();
    served.kill().await;
    visitor.does("- see: Connection lost").await;
    gate.add_permits(2);
    let _served = Served::start(&product, &["--port", &port]).await;
    visitor.does("- see: It loads, and survives being clicked\n- see: 'Count: 0'").await;
}

#[tokio::test]
async fn with_no_model_the_person_is_the_relay() {
    let product = Product::new();
    let served = Served::quick(&product).await;
    let steps = r#"
- see: No model is set
- fill: { into: Describe an app, text: tools/greeter }
- click: Create
- click: Copy the prompt
- expect: { clipboard: greeter }
- fill: { into: The model's reply, text: "```tsx App.tsx\nexport default () => <h1>Pasted by hand</h1>;\n```" }
- click: Send the reply
- see: It loads, and survives being clicked
- see: { role: heading, name: Pasted by hand }
- not_see: Copy the prompt
"#;
    Visitor::at(&served.url("/")).await.does(steps).await;
}

#[tokio::test]
async fn a_review_takes_a_comment_and_then_an_approval() {
    let vendor = models([SOUND.reply(), SOUND.titled("Counter").reply()]).await;
    let product = product(&vendor);
    let served = Served::start(&product, &[]).await;
    served.post("apps", serde_json::json!({ "request": "tools/tally", "variant": "person" })).await;
    let steps = r#"
- fill: { into: Your comment, text: Call it Counter }
- click: Send comment
- see: { role: heading, name: Counter }
- click: Approve
- not_see: Your review is due
- see: { css: '.conclusion :is(.mark.good, img)' }
"#;
    Visitor::at(&served.url("/create/tools/tally")).await.does(steps).await;
    assert!(requests(&vendor, Asked::Author)[1].mentions("Call it Counter"));
}

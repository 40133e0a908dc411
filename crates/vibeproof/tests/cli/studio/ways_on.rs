//! What the studio says, and offers next, when a run waits for a person or ends short of its goal.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use reqwest::Method;
use serde_json::json;
use vibeproof_model::scripted::{Answer, Vendor};

use super::served::Served;
use super::visitor::Visitor;
use crate::product::Product;
use crate::tally::*;

#[tokio::test]
async fn a_due_review_shows_in_the_gallery_and_takes_the_place_of_the_edit_box() {
    let vendor = models([SOUND.reply()]).await;
    let product = product(&vendor);
    let served = Served::start(&product, &[]).await;
    let steps = r#"
- fill: { into: Describe an app, text: tools/tally }
- select: { from: How the rounds go, option: Let me review it }
- click: Create
- see: Your review is due
- not_see: { role: textbox, name: Say what to change }
- click: Share
- see: the link opens for anyone who can reach it
- not_see: { role: checkbox }
- click: Close
"#;
    let mut visitor = Visitor::at(&served.url("/")).await;
    visitor.does(steps).await;
    served.send(Method::PATCH, "apps/tools%2Ftally", Some(json!({ "shared": true }))).await.error_for_status().unwrap();
    let steps = "- open: /\n- see: Review due\n- see: Shared\n- click: { css: .app-card }\n- click: Approve\n\
        - see: { role: textbox, name: Say what to change }";
    visitor.does(steps).await;
    assert!(visitor.reads::<bool>("document.activeElement !== document.body").await);
}

#[tokio::test]
async fn an_approval_is_not_held_up_by_the_hourly_limit_and_the_wait_for_it_is_not_counted() {
    let vendor = models([SOUND.reply()]).await;
    let product = product(&vendor).with("VIBEPROOF_TOKEN", "a-token-for-the-tests");
    product.write(
        "home/config.toml",
        "[server]\napps_domain = '*.apps.test'\npublic_url = 'https://studio.test'\nruns_per_hour = 1",
    );
    let mut served = Served::start(&product, &[]).await;
    served.token = Some("a-token-for-the-tests");
    let submitted = served.post("apps", json!({ "request": "tools/tally", "variant": "person" })).await;
    let outcome = async || served.events(&submitted["run"], "").await.pop().unwrap()["outcome"].take();
    let before = outcome().await["tally"]["duration_ms"].as_u64().unwrap();

    let page = served.get_from(&format!("{}.apps.test", submitted["app"]["id"].as_str().unwrap()), "/");
    let refusal = page.header("accept", "text/html").send().await.unwrap().text().await.unwrap();
    assert!(refusal.contains("is private") && !refusal.starts_with('{'), "{refusal}");

    tokio::time::sleep(Duration::from_secs(1)).await;
    let approved_at = Instant::now();
    served.post(&format!("runs/{}/review", submitted["run"].as_str().unwrap()), json!({ "verdict": "approve" })).await;
    let approved = outcome().await;
    let added = approved["tally"]["duration_ms"].as_u64().unwrap() - before;
    assert!(approved["ending"] == "reached" && u128::from(added) <= approved_at.elapsed().as_millis(), "{approved}");
}

#[tokio::test]
async fn unreadable_checks_are_named_and_can_be_asked_for_again() {
    let is_readable = Arc::new(AtomicBool::new(false));
    let readable = is_readable.clone();
    let vendor = Vendor::start(move |request, _| match asked(request) {
        Asked::Planner => Answer::text(SPEC),
        Asked::Evaluator if readable.load(Ordering::SeqCst) => Answer::text(evaluate(request)),
        Asked::Evaluator => Answer::text("It looks fine to me."),
        Asked::Hunter => hunt_in_vain(request),
        _ => SOUND.reply(),
    })
    .await;
    let product = product(&vendor);
    let served = Served::start(&product, &[]).await;
    let mut visitor = Visitor::at(&served.url("/create/tools/tally")).await;
    visitor.does("- see: Not fully proven\n- see: replies could not be read as checks").await;
    is_readable.store(true, Ordering::SeqCst);
    visitor.does("- click: Check again\n- see: Every requirement held in a real browser").await;
    assert_eq!(requests(&vendor, Asked::Author).len(), 1);
}

#[tokio::test]
async fn a_caught_regression_opens_the_version_that_fails_and_says_which_one_an_edit_would_change() {
    let vendor = models([SOUND.reply(), ADDS_TWO.reply(), Answer::text("```tsx App.tsx\nexport default (\n```")]).await;
    let product = product(&vendor);
    product.write("home/config.toml", "fixes = 0");
    let served = Served::start(&product, &[]).await;
    let id = served.made("tools/tally").await;
    let steps = r#"
- fill: { into: Say what to change, text: Make it livelier }
- press: Enter
- see: Regression caught
- click: Proof of version 2
- see: 2 of 3 requirements proven
- see: This changes version 1, the current one
"#;
    Visitor::at(&served.url(&format!("/apps/{id}"))).await.does(steps).await;
    assert!(served.get(&format!("apps/{id}")).await["versions"].as_array().unwrap().len() > 2);
}

#[tokio::test]
async fn a_crash_that_a_router_catches_can_be_sent_to_the_fixer() {
    // Only a person's frame has a parent, so the probe passes it.
    let app = r#"```tsx App.tsx
import { createBrowserRouter, RouterProvider } from "react-router";
const Page = () => <h1>{parent === window ? "Sound" : JSON.parse("{}").step.size}</h1>;
const router = createBrowserRouter([{ path: "/", element: <Page />, errorElement: <p>Sorry</p> }]);
export default () => <RouterProvider router={router} />;
```"#;
    let vendor = models([Answer::text(app), SOUND.reply()]).await;
    let product = product(&vendor);
    let served = Served::quick(&product).await;
    let id = served.made("tools/routed").await;
    let mut visitor = Visitor::at(&served.url(&format!("/apps/{id}"))).await;
    visitor.does("- see: Sorry\n- click: Send to the fixer\n- see: 'Count: 0'").await;
    assert!(requests(&vendor, Asked::Author)[1].mentions("reading 'size'"));
}

#[tokio::test]
async fn the_relays_estimate_is_not_shown_as_spent_and_a_pasted_reply_outlives_a_reload() {
    let product = Product::new();
    let served = Served::quick(&product).await;
    let steps = r#"
- fill: { into: The model's reply, text: "```tsx App.tsx\nexport default () => <h1>Pasted</h1>;\n```" }
- reload
- click: Send the reply
- see: It loads, and survives being clicked
- expect: { that: { css: .conclusion }, text: "$0.00 (about" }
- viewport: { width: 375, height: 667 }
- open: /stats
- expect: { that: { css: .tiles, nth: 1 }, text: "Spent $0.00" }
"#;
    let mut visitor = Visitor::at(&served.url("/create/tools/pasted")).await;
    visitor.does(steps).await;
    let total = &served.get("stats").await["total"];
    assert!(total["cost_usd"].as_f64() > Some(0.0) && total["relayed_usd"] == total["cost_usd"], "{total}");

    let boxes =
        |selector| format!("[...document.querySelectorAll('{selector}')].map((it) => it.getBoundingClientRect())");
    assert!(visitor.reads::<bool>(&format!("{}.every((box) => box.right <= innerWidth)", boxes("td"))).await);
    assert!(
        visitor.reads::<bool>(&format!("{}.every((box) => !box.height || box.height >= 36)", boxes(".button"))).await
    );
}

#[tokio::test]
async fn pinned_notes_that_do_not_fit_are_named() {
    let vendor = models([SOUND.reply()]).await;
    let product = product(&vendor);
    for topic in ["dates", "prices", "names", "tables", "forms", "colours", "menus", "charts", "lists", "dialogs"] {
        let trigger = format!("the app shows {topic} {}", "of any kind ".repeat(7));
        let lesson = format!("Keep {topic} plain{}.", format!(", and test {topic}").repeat(11));
        let added = product.run(&["notes", "add", &trigger, &lesson, "--pin"]).await;
        assert_eq!(added.code, 0, "{added:?}");
    }
    let ran = product.run(&["create", "tools/tally", "--level", "quick"]).await;
    let sent = requests(&vendor, Asked::Author)[0].body.to_string().matches(" plain, and test").count();
    assert!(sent < 10 && ran.stderr.matches("A pinned note does not fit").count() == 10 - sent, "{sent}: {ran:?}");
}

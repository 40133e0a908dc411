//! What an edit or a second request may change: the user's spec, the saved checks, and the version that is shown.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};
use tokio::sync::Semaphore;
use vibeproof_model::scripted::{Answer, Request, Vendor};

use crate::product::{Product, Ran};
use crate::studio::served::Served;
use crate::studio::visitor::Visitor;
use crate::tally::*;

const SCENARIO: &str =
    "\n## Test Scenarios\n**Scenario 1:** one more (FR-001)\n\n```yaml\n- click: Add\n- see: \"Count: 1\"\n```\n";
const APP: &str = "tools/tally";
const PNG: &[u8] = b"\x89PNG\r\n\x1a\n";

/// Models whose planner answers `revised` to an edit, and whose evaluator may be overridden.
async fn models_revising(
    revised: String,
    replies: Vec<Answer>,
    evaluator: impl Fn(&Request) -> Option<String> + Send + Sync + 'static,
) -> Vendor {
    let turn = AtomicUsize::new(0);
    Vendor::start(move |request, _| match asked(request) {
        Asked::Planner if request.mentions("<change>") => Answer::text(&revised),
        Asked::Planner | Asked::Learner => Answer::text(SPEC),
        Asked::Hunter => hunt_in_vain(request),
        Asked::Evaluator => Answer::text(evaluator(request).unwrap_or_else(|| evaluate(request))),
        Asked::Author => replies[turn.fetch_add(1, Ordering::SeqCst).min(replies.len() - 1)].clone(),
    })
    .await
}

async fn create_with_scenario(product: &Product) {
    product.write("spec.md", format!("{SPEC}{SCENARIO}"));
    let made = product.run(&["create", APP, "--spec", "spec.md"]).await;
    assert_eq!(verdict(&made.json), ("reached", "verified", 1), "{made:?}");
}

#[tokio::test]
async fn a_planner_cannot_change_the_users_scenario_until_the_user_accepts() {
    let loosened = format!("{SPEC}{}", SCENARIO.replace("Count: 1", "Count: 2"));
    let vendor = models_revising(loosened, vec![SOUND.reply(), ADDS_TWO.reply()], |request| {
        let check = evaluate(request).split_once("CHECK FR-002").map(|(_, rest)| format!("CHECK FR-002{rest}"));
        check.filter(|_| !request.mentions("Answer each of these with one block"))
    })
    .await;
    let product = product(&vendor);
    create_with_scenario(&product).await;
    let edit = product.run(&["edit", APP, "Count in twos"]).await;
    assert_eq!((edit.code, verdict(&edit.json)), (1, ("regressed", "verified", 1)), "{edit:?}");
    assert_eq!((&edit.json["proposals"][0]["part"], &edit.json["tally"]["rounds"]), (&json!("S1"), &json!(1)));

    assert_eq!(product.run(&["overrule", APP, "C9"]).await.code, 2);
    let accepted = product.run(&["overrule", APP, "S1"]).await;
    assert_eq!((accepted.code, verdict(&accepted.json)), (0, ("reached", "verified", 3)), "{accepted:?}");
    assert_eq!(requests(&vendor, Asked::Author).len(), 2, "the edit was paid for twice");
}

/// The app now needs a click on Start first, which outdates every check.
async fn models_adding_a_start_button() -> Vendor {
    let code = SOUND.code().replace("  return (", "  const [on, setOn] = useState(false);\n  return (");
    let code = code.replace("<h1>", "{!on && <button onClick={() => setOn(true)}>Start</button>}<h1>");
    let gated = code.replace("setCount(count + 1)", "setCount(on ? count + 1 : count)");
    let spec =
        SPEC.replace("\n\n## Interaction", "\n- FR-003: \"Add\" does nothing before \"Start\".\n\n## Interaction");
    models_revising(spec, vec![SOUND.reply(), Answer::text(gated)], |request| {
        let new = "CHECK FR-003: waits\n- click: Add\n- click: Start\n- click: Add\n- see: \"Count: 1\"\n";
        let outdated = "OUTDATED C1 (FR-003): it must start first\n- click: Start\n- click: Add\n- see: \"Count: 1\"\n";
        request.mentions("FR-003").then(|| format!("{outdated}\n{new}\n{}", design_answers()))
    })
    .await
}

#[tokio::test]
async fn an_intended_change_goes_through_and_the_user_can_overrule_that_in_the_studio() {
    let vendor = models_adding_a_start_button().await;
    let product = product(&vendor);
    let made = product.run(&["create", APP]).await;
    let edit = product.run(&["edit", APP, "Add does nothing before Start"]).await;
    assert_eq!((edit.code, verdict(&edit.json)), (0, ("reached", "verified", 2)), "{edit:?}");
    let decision = &edit.json["decisions"][0];
    assert_eq!([&decision["check"], &decision["ruling"], &decision["cites"]], ["C1", "outdated", "FR-003"]);

    let (served, id) = (Served::start(&product, &[]).await, made.json["app"].as_str().unwrap());
    let steps =
        "- see: Outdated by FR-003\n- click: No, it must still hold\n- see: Regression caught\n- see: You ruled so.";
    Visitor::at(&served.url(&format!("/apps/{id}"))).await.does(steps).await;
    let page = served.get(&format!("apps/{id}")).await;
    assert_eq!((&page["app"]["version"], &page["versions"][1]["status"]), (&json!(1), &json!("runs")));
}

#[tokio::test]
async fn the_same_failure_in_two_rounds_ends_an_edit() {
    let replies = [SOUND, ADDS_TWO, ADDS_TWO.titled("Count"), ADDS_TWO.titled("Sheep")].map(Tally::reply);
    let vendor = models(replies).await;
    let product = product(&vendor);
    product.run(&["create", APP]).await;
    let edit = product.run(&["edit", APP, "Call it Sheep"]).await;
    assert_eq!(
        (verdict(&edit.json), &edit.json["tally"]["rounds"]),
        (("regressed", "verified", 1), &json!(2)),
        "{}",
        edit.stderr
    );
    assert_eq!(edit.json["decisions"][0]["ruling"], "regression", "{edit:?}");
}

#[tokio::test]
async fn a_planners_steps_read_no_file() {
    let upload = "upload: { into: File, path: private.txt }";
    let planned = format!("{SPEC}{}", SCENARIO.replace("click: Add", upload));
    let vendor = models_revising(planned, vec![SOUND.reply(), SOUND.titled("Count").reply()], |_| None).await;
    let product = product(&vendor);
    product.write("private.txt", "my secret");
    product.run(&["create", APP]).await;
    let edit = product.run(&["edit", APP, "Call it Count"]).await;
    assert!(edit.stderr.contains("The planner's steps were refused"), "{edit:?}");
    assert!(!requests(&vendor, Asked::Author)[1].mentions("private.txt"));
}

#[tokio::test]
async fn a_verified_app_outlasts_a_failing_second_try_and_a_new_image() {
    let vendor = models([SOUND.reply(), ADDS_TWO.reply()]).await;
    let product = product(&vendor);
    create_with_scenario(&product).await;
    let again = product.run(&["create", APP, "--again", "--spec", "spec.md"]).await;
    assert_eq!((again.code, verdict(&again.json)), (1, ("exhausted", "verified", 1)), "{again:?}");
    assert!(again.json["still_failing"].to_string().contains("FR-001"));

    product.write("sketch.png", PNG);
    let Ran { code, json, .. } = product.run(&["create", APP, "--image", "sketch.png"]).await;
    assert!(code == 2 && json["error"].as_str().unwrap().contains("--again"), "{json}");
}

#[tokio::test]
async fn a_request_joins_a_run_only_if_that_run_gives_what_it_asks_for() {
    let gate = Arc::new(Semaphore::new(0));
    let vendor = models([SOUND.reply().held_by(gate)]).await;
    let product = product(&vendor);
    let served = Served::start(&product, &[]).await;
    let first = served.post("apps", json!({ "request": APP, "spec": SPEC })).await;
    for same in [json!({ "request": APP }), json!({ "request": APP, "spec": SPEC })] {
        assert_eq!(served.post("apps", same).await["run"], first["run"]);
    }
    let other_spec = json!({ "spec": SPEC.replace("by one", "by two") });
    for mut other in [other_spec, json!({ "images": ["iVBORw0KGgo="] }), json!({ "level": "feature" })] {
        other["request"] = APP.into();
        assert_eq!(served.send(reqwest::Method::POST, "apps", Some(other)).await.status(), 409);
    }
}

#[tokio::test]
async fn a_review_of_another_version_is_refused_and_a_comment_closes_the_review() {
    let vendor = models([SOUND.reply(), SOUND.titled("Sheep").reply()]).await;
    let product = product(&vendor);
    let served = Served::start(&product, &[]).await;
    let review = |run: &Value| format!("runs/{}/review", run["run"].as_str().unwrap());
    let first = served.post("apps", json!({ "request": APP, "variant": "person" })).await;
    served.events(&first["run"], "").await;
    let second = served.post(&review(&first), json!({ "verdict": "comment", "text": "Call it Sheep" })).await;
    served.events(&second["run"], "").await;
    assert_eq!(served.get(&format!("runs/{}", first["run"].as_str().unwrap())).await["state"], "done");
    let stale = Some(json!({ "verdict": "approve", "version": 1 }));
    assert_eq!(served.send(reqwest::Method::POST, &review(&second), stale).await.status(), 400);
    served.post(&review(&second), json!({ "verdict": "approve", "version": 2 })).await;

    let edits = format!("apps/{}/edits", first["app"]["id"].as_str().unwrap());
    let stale = served.send(reqwest::Method::POST, &edits, Some(json!({ "spec": SPEC, "version": 1 }))).await;
    assert!(stale.text().await.unwrap().contains("moved on to version 2"));
}

#[tokio::test]
async fn a_reported_error_is_fixed_only_when_steps_that_caused_it_no_longer_do() {
    let buggy = Tally { add: r#"count === -40 ? JSON.parse("{}").step.size : count + 1"#, ..SOUND };
    let steps = format!("\n<steps>\n{}- click: Add\n</steps>", "- click: Take\n".repeat(40));
    let replies = [buggy.code(), buggy.titled("Count").code(), buggy.titled("Sheep").code() + &steps, SOUND.code()];
    let vendor = models(replies.map(Answer::text)).await;
    let product = product(&vendor);
    let served = Served::quick(&product).await;
    let edits = format!("apps/{}/edits", served.made(APP).await);
    let fix = async || {
        let error = json!({ "error": "TypeError: Cannot read properties of undefined (reading 'size')" });
        served.events(&served.post(&edits, error).await["run"], "").await.pop().unwrap()["outcome"].take()
    };
    let unconfirmed = fix().await;
    assert_eq!(verdict(&unconfirmed), ("unproven", "runs", 2), "{unconfirmed}");
    assert!(unconfirmed["message"].as_str().unwrap().contains("not confirmed"));
    assert_eq!(verdict(&fix().await), ("reached", "runs", 4));
}

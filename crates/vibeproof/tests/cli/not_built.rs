//! What a request asks for and does not get: the list beside the verdict, and the question before code is paid for.

use std::sync::atomic::{AtomicUsize, Ordering};

use reqwest::Method;
use serde_json::{Value, json};
use vibeproof_model::scripted::{Answer, Vendor};

use crate::mcp_host::Host;
use crate::serving::TOKEN;
use crate::studio::served::Served;
use crate::studio::visitor::Visitor;
use crate::tally::*;

const COUNT: &str = "- Keep count -> FR-001, FR-002";
const TEXTS: &str =
    "- Text my <b>customers</b> -> Not built (essential): It cannot send messages. Instead: It counts them.";
const EMAIL: &str = "- A weekly email -> Not built: It cannot send mail.";

/// The planner gives these maps in turn, and the last one from then on.
async fn planner(maps: &[&[&str]]) -> Vendor {
    let replies: Vec<_> = maps.iter().map(|lines| format!("{SPEC}\n## Request map\n{}", lines.join("\n"))).collect();
    let turn = AtomicUsize::new(0);
    Vendor::start(move |request, number| match asked(request) {
        Asked::Planner => Answer::text(&replies[turn.fetch_add(1, Ordering::SeqCst).min(replies.len() - 1)]),
        Asked::Evaluator => Answer::text(evaluate(request)),
        Asked::Hunter => hunt_in_vain(request),
        // An edit must change something.
        _ => Answer::text(SOUND.code().replace("Tally", &format!("Tally {number}"))),
    })
    .await
}

/// The calls of the planner and of the author.
fn calls(vendor: &Vendor) -> [usize; 2] {
    [Asked::Planner, Asked::Author].map(|who| requests(vendor, who).len())
}

fn not_built(judged: &Value) -> Vec<&str> {
    judged["not_built"].as_array().unwrap().iter().map(|item| item["asked"].as_str().unwrap()).collect()
}

#[tokio::test]
async fn the_list_stands_beside_the_verdict_and_follows_edits() {
    let vendor = planner(&[&[COUNT, EMAIL], &[TEXTS], &["- A weekly email -> Dropped"]]).await;
    let product = product(&vendor);
    let ran = product.run(&["create", "tools/tally"]).await;
    assert_eq!(
        (ran.code, verdict(&ran.json).1, not_built(&ran.json)),
        (0, "verified", vec!["A weekly email"]),
        "{ran:?}"
    );
    assert!(requests(&vendor, Asked::Author)[0].mentions("Do not imitate them"));
    let printed =
        String::from_utf8(product.command(&["create", "tools/tally"]).output().await.unwrap().stdout).unwrap();
    assert!(printed.lines().next().unwrap().contains(", 1 not built. "), "{printed}");
    assert!(printed.contains("Not built:\n  - A weekly email: It cannot send mail.\n"), "{printed}");

    let asks = product.run(&["edit", "tools/tally", "Text them"]).await;
    assert_eq!((asks.code, verdict(&asks.json)), (1, ("awaiting_confirmation", "verified", 1)), "{asks:?}");
    let agreed = product.run(&["edit", "tools/tally", "Text them", "--yes"]).await;
    assert_eq!((agreed.code, not_built(&agreed.json).len(), calls(&vendor)[0]), (0, 2, 2), "{agreed:?}");
    let dropped = product.run(&["edit", "tools/tally", "Forget the email"]).await;
    assert_eq!((dropped.code, not_built(&dropped.json)), (0, vec!["Text my <b>customers</b>"]), "{dropped:?}");
    assert_eq!(product.run(&["apps"]).await.json["apps"][0]["not_built"], dropped.json["not_built"]);
}

#[tokio::test]
async fn a_run_asks_before_it_pays_for_code_and_never_plans_twice() {
    let vendor = planner(&[&[COUNT, TEXTS]]).await;
    let product = product(&vendor);
    for _ in 0..2 {
        let asks = product.run(&["create", "tools/tally"]).await;
        assert_eq!((asks.code, verdict(&asks.json)), (1, ("awaiting_confirmation", "empty", 0)), "{asks:?}");
        assert_eq!(asks.json["question"]["offer"], "What would be built: A person keeps count.");
    }
    assert_eq!(calls(&vendor), [1, 0]);
    let agreed = product.run(&["confirm", "tools/tally"]).await;
    assert_eq!((agreed.code, &agreed.json["question"], calls(&vendor)), (0, &Value::Null, [1, 1]), "{agreed:?}");
    assert_eq!(product.run(&["confirm", "tools/tally"]).await.code, 2);

    assert_eq!(product.run(&["create", "tools/tally", "--again"]).await.code, 1);
    let agreed = product.run(&["create", "tools/tally", "--again", "--yes"]).await;
    assert_eq!((agreed.code, calls(&vendor)), (0, [2, 2]), "{agreed:?}");
}

#[tokio::test]
async fn a_faulty_map_is_sent_back_once_and_leaving_it_out_hides_nothing() {
    let vendor = planner(&[&["- Keep count -> FR-009", TEXTS], &[]]).await;
    let ran = product(&vendor).run(&["create", "tools/tally"]).await;
    assert_eq!(ran.json["question"]["details"][0], "Keep count: The plan names FR-009, which is not in the spec.");
    assert!(calls(&vendor) == [2, 0] && requests(&vendor, Asked::Planner)[1].mentions("names FR-009"));
}

#[tokio::test]
async fn an_agent_gets_the_question_of_a_remote_and_answers_it() {
    let (theirs, ours) = (planner(&[&[COUNT, TEXTS]]).await, planner(&[&[]]).await);
    let remote_home = product(&theirs);
    let remote = crate::serving::Served::start(&remote_home, &[]).await;
    let product = product(&ours).with("VIBEPROOF_REMOTE_URL", &remote.url).with("VIBEPROOF_REMOTE_SECRET", TOKEN);
    let mut host = Host::start(&product, &[]).await;
    let asks = host.call("create", json!({ "request": "tools/tally" })).await;
    assert_eq!(
        (&asks.facts["ok"], &asks.facts["question"]["kind"]),
        (&json!(false), &json!("cannot_build")),
        "{asks:?}"
    );
    assert_eq!(calls(&theirs), [1, 0]);
    let made = host.call("create", json!({ "request": "tools/tally", "yes": true })).await;
    assert_eq!((&made.facts["status"], not_built(&made.facts).len()), (&json!("verified"), 1), "{made:?}");
    assert_eq!((calls(&theirs), calls(&ours)), ([1, 1], [0, 0]));
}

#[tokio::test]
async fn the_studio_asks_in_a_dialog_and_then_marks_the_app() {
    let vendor = planner(&[&[COUNT, TEXTS, EMAIL]]).await;
    let product = product(&vendor);
    let served = Served::start(&product, &[]).await;
    let submitted = served.post("apps", json!({ "request": "tools/tally" })).await;
    let run = format!("runs/{}", submitted["run"].as_str().unwrap());
    served.events(&submitted["run"], "").await;
    // Resuming is no agreement.
    served.post(&format!("{run}/resume"), json!({})).await;
    let last = served.events(&submitted["run"], "").await.pop().unwrap();
    assert_eq!((&last["outcome"]["ending"], calls(&vendor)), (&json!("awaiting_confirmation"), [1, 0]));

    let mut visitor = Visitor::at(&served.url("/create/tools/tally")).await;
    visitor
        .does("- viewport: { width: 375, height: 667 }\n- see: { role: dialog, has: Text my <b>customers</b> }")
        .await;
    visitor.is_accessible().await;
    visitor.does("- click: Not now\n- click: Activity\n- click: Go on anyway\n- see: Every requirement held\n- click: 2 not built").await;
    visitor.does("- see: { role: dialog, has: It cannot send mail }\n- click: Close").await;
    visitor.is_accessible().await;
    visitor.does("- click: Vibeproof home\n- see: { role: link, has: 2 not built }").await;
    assert_eq!((not_built(&served.get("apps").await[0]).len(), calls(&vendor)), (2, [1, 1]));
    assert_eq!(served.send(Method::POST, &format!("{run}/confirm"), Some(json!({}))).await.status(), 400);
}

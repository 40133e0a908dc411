//! The hunt in a run, as a command and as a tool.

use serde_json::json;
use vibeproof_model::scripted::{Answer, Request, Vendor};

use crate::mcp_host::Host;
use crate::tally::*;

/// Every requirement holds, but the count falls below zero.
const FLOOR: &str = "TRY: the count stops at zero\n- click: Take\n- click: Take\n- click: Take\n- see: \"Count: 0\"";
const MESSAGE: &str = "Three clicks on Take give a count of -3.";

fn hunt(request: &Request) -> Answer {
    Answer::text(if request.mentions("T1 failed twice") {
        format!("DEFECT T1 (FR-002): {MESSAGE}")
    } else {
        FLOOR.into()
    })
}

#[tokio::test]
async fn a_run_mends_what_its_one_hunt_finds() {
    let vendor = Vendor::start(|request, _| match asked(request) {
        Asked::Planner => Answer::text(SPEC),
        Asked::Evaluator => Answer::text(evaluate(request)),
        Asked::Hunter => hunt(request),
        Asked::Author if request.mentions(MESSAGE) => Tally { take: "count < -1 ? 0 : count - 1", ..SOUND }.reply(),
        Asked::Author | Asked::Learner => SOUND.reply(),
    })
    .await;
    let ran = product(&vendor).run(&["create", "tools/tally"]).await;
    assert_eq!((ran.code, verdict(&ran.json)), (0, ("reached", "verified", 2)), "{ran:?}");
    assert!(ran.stderr.contains("the hunt found 1 defect"), "{}", ran.stderr);
    let hunts = requests(&vendor, Asked::Hunter);
    assert!(hunts.len() == 2 && hunts[0].mentions("tools/tally") && !hunts[0].mentions("setCount"));
    assert_eq!(requests(&vendor, Asked::Evaluator).len(), 1, "no requirement failed, so none needs a fresh check");
}

#[tokio::test]
async fn the_command_and_the_tool_hunt_in_a_project() {
    let vendor = Vendor::start(|request, _| hunt(request)).await;
    let product = product(&vendor);
    product.write("app.md", SOUND.code());
    let ran = product.run(&["hunt", "app.md", "--model", "auto", "--request", "Count sheep"]).await;
    let finding = &ran.json["findings"][0];
    assert_eq!((ran.code, &finding["kind"], &finding["message"]), (1, &json!("defect"), &json!(MESSAGE)), "{ran:?}");
    assert!(vendor.requests()[0].mentions("Count sheep") && finding["steps"].as_array().unwrap().len() == 4);

    let refused = product.run(&["hunt", "app.md", "--model", "auto", "--calls", "1"]).await;
    assert_eq!((refused.code, &refused.json["findings"]), (2, &json!([])), "{refused:?}");

    let mut host = Host::start(&product, &[]).await;
    let hunted = host.call("hunt", json!({ "project": "app.md", "model": "auto", "wait_seconds": 200 })).await;
    assert!(hunted.facts["defects"] == 1 && hunted.text.contains(MESSAGE) && hunted.images == 1, "{hunted:?}");
}

//! Changes that a person makes with no model, and questions that change nothing.

use reqwest::Method;
use serde_json::json;
use vibeproof_model::scripted::{Answer, Vendor};

use super::served::Served;
use super::visitor::Visitor;
use crate::tally::*;

#[tokio::test]
async fn retyped_text_and_edited_code_make_versions_that_are_checked_for_free() {
    let vendor = models([SOUND.reply()]).await;
    let product = product(&vendor);
    let made = product.run(&["create", "tools/tally"]).await.json;
    let (id, calls) = (made["app"].as_str().unwrap(), vendor.requests().len());
    let served = Served::quick(&product).await;
    let mut visitor = Visitor::at(&served.url(&format!("/apps/{id}"))).await;
    let retype = r#"
- see: "Count: 0"
- click: Pick an element
- click_at: { on: { role: button, name: Add }, x: 50%, y: 50% }
- click: Retype the text
- fill: { into: The new text, text: One <more> }
- press: Enter
- see: Proof of version 2
- see: { role: button, name: One <more> }
"#;
    visitor.does(retype).await;
    let version = served.get(&format!("apps/{id}/versions/2")).await;
    assert_eq!((&version["status"], &version["score"]), (&"verified".into(), &made["score"]));
    assert_eq!(version["report"]["requirement_results"][0]["text"].as_str().unwrap().matches("One <more>").count(), 1);

    let code = served.get(&format!("apps/{id}/versions/2/files")).await["App.tsx"].as_str().unwrap().to_owned();
    let save = |code: String| {
        format!(
            "- fill: {{ into: {{ role: textbox, name: App.tsx }}, text: {} }}\n- click: Save and check",
            json!(code)
        )
    };
    visitor.does("- click: { role: tab, name: Code }\n- click: Edit").await;
    visitor.does(&(save(code.replace("count - 1", "count - 2")) + "\n- see: Regression caught")).await;
    visitor.is_accessible().await;
    visitor
        .does(
            &(save(code.replace("Tally", "Counter"))
                + "\n- see: Proof of version 4\n- see: { role: button, name: Edit }"),
        )
        .await;
    let app = &served.get(&format!("apps/{id}")).await["app"];
    assert_eq!((&app["version"], &app["status"], vendor.requests().len()), (&4.into(), &"verified".into(), calls));

    for (order, cause) in [
        (json!({ "files": { "../a.ts": "" } }), "a.ts"),
        (json!({ "files": { "package.json": "{}" } }), "only by an import"),
        (json!({ "files": { "gone.ts": null } }), "as they were"),
        (json!({ "files": { "a.ts": "" }, "instruction": "And more" }), "apart from"),
        (
            json!({ "retype": { "file": "App.tsx", "line": 8, "old": "Count: 0", "new": "Sum" } }),
            "put together by code",
        ),
    ] {
        let refusal = served.send(Method::POST, &format!("apps/{id}/edits"), Some(order)).await;
        assert_eq!(refusal.status(), 400);
        assert!(refusal.text().await.unwrap().contains(cause), "{cause}");
    }
}

#[tokio::test]
async fn a_question_is_answered_and_changes_nothing() {
    let vendor = Vendor::start(|request, _| match (asked(request), request.mentions("Where is the count kept?")) {
        (Asked::Planner, is_question) => Answer::text(if is_question { "**Question**" } else { SPEC }),
        (Asked::Evaluator, _) => Answer::text(evaluate(request)),
        (Asked::Hunter, _) => hunt_in_vain(request),
        (_, true) => Answer::text("ANSWER: Only in the open page."),
        (_, false) => SOUND.reply(),
    })
    .await;
    let product = product(&vendor);
    for (app, level, status) in [("tools/quick", "quick", "runs"), ("tools/tally", "prototype", "verified")] {
        product.run(&["create", app, "--level", level]).await;
        let ran = product.run(&["edit", app, "Where is the count kept?"]).await;
        assert_eq!((ran.code, verdict(&ran.json)), (0, ("answered", status, 1)), "{ran:?}");
        assert_eq!(ran.json["message"], "Only in the open page.");
    }
}

//! Follow-up edits, caught regressions, and versions.

use super::served::Served;
use super::visitor::Visitor;
use crate::tally::*;

#[tokio::test]
async fn a_picked_element_is_edited_and_the_old_version_restored_forked_and_deleted() {
    let vendor = models([SOUND.reply(), SOUND.titled("Counter").reply()]).await;
    let product = product(&vendor);
    let served = Served::quick(&product).await;
    let id = served.made("tools/tally").await;
    let mut visitor = Visitor::at(&served.url(&format!("/apps/{id}"))).await;
    let edit = r#"
- see: "Count: 0"
- click: Pick an element
- click_at: { on: { role: button, name: Add }, x: 50%, y: 50% }
- see: App.tsx:9
- see: "Count: 0"
- fill: { into: Say what to change, text: Call it Counter }
- press: Enter
- see: { role: heading, name: Counter }
"#;
    visitor.does(edit).await;
    assert!(requests(&vendor, Asked::Author)[1].mentions("at: App.tsx:9"));

    let versions = r#"
- see: Proof of version 2
- click: { role: tab, name: Versions }
- click: { name: Changes, nth: 1 }
- expect: { that: { css: .line.bad }, text: "<h1>Tally</h1>" }
- expect: { that: { css: .line.good }, text: "<h1>Counter</h1>" }
- click: Close
- click: Restore
- see: Version 1 is the current one again
- click: { role: tab, name: Preview }
- see: "Count: 0"
- not_see: { role: heading, name: Counter }
- click: { role: tab, name: Versions }
- click: { name: Fork, nth: 1 }
- click: Make the fork
- see: /tools/tally-fork
- see: { role: heading, name: Counter }
- click: { role: tab, name: Settings }
- click: Delete this app
- click: Cancel
- click: Delete this app
"#;
    visitor.does(versions).await;
    assert_eq!(served.get("apps").await.as_array().unwrap().len(), 2);
    visitor.does("- click: Delete for good\n- expect: { that: { css: .app-card }, count: 1 }").await;
    assert_eq!(served.get("apps").await[0]["id"], id);
}

#[tokio::test]
async fn an_edit_that_breaks_a_check_does_not_replace_the_app() {
    let vendor = models([SOUND.reply(), ADDS_TWO.titled("Counter").reply(), SOUND.reply().stalled()]).await;
    let product = product(&vendor);
    let served = Served::start(&product, &[]).await;
    let id = served.made("tools/tally").await;
    let steps = r#"
- fill: { into: Say what to change, text: Call it Counter }
- press: Enter
- see: "Did not hold: adds"
- see: Round 2
- click: Stop
- see: Go on
- click: Add
- see: "Count: 1"
- click: Proof of version 2
- see: You are looking at version
- see: 2 of 3 requirements proven
- see: { css: .claim .shot }
"#;
    Visitor::at(&served.url(&format!("/apps/{id}"))).await.does(steps).await;
    assert_eq!(served.get(&format!("apps/{id}")).await["app"]["version"], 1);
}

#[tokio::test]
async fn a_changed_spec_retires_the_checks_of_what_changed() {
    let vendor = models([SOUND.reply(), SOUND.titled("Counter").reply()]).await;
    let product = product(&vendor);
    let served = Served::start(&product, &[]).await;
    let id = served.made("tools/tally").await;
    let spec = serde_json::json!(SPEC.replace("lowers the count by one", "takes one away"));
    let steps = format!(
        "- fill: {{ into: The spec, text: {spec} }}\n- click: Apply the spec\n- click: Proof of version 2\n\
         - see: 3 of 3 requirements proven\n- see: FR-002 used to say\n- not_see: FR-001 used to say"
    );
    Visitor::at(&served.url(&format!("/apps/{id}?tab=spec"))).await.does(&steps).await;
}

#[tokio::test]
async fn an_error_in_the_preview_goes_to_the_fixer_with_its_line() {
    // Only a person's frame has a parent, so the probe passes it.
    let fails_when_framed = Tally { add: r#"parent === window ? count + 1 : JSON.parse("{}").step.size"#, ..SOUND };
    let vendor = models([fails_when_framed.reply(), SOUND.reply()]).await;
    let product = product(&vendor);
    let served = Served::quick(&product).await;
    let id = served.made("tools/tally").await;
    let mut visitor = Visitor::at(&served.url(&format!("/apps/{id}"))).await;
    visitor.does("- see: 'Count: 0'").await;
    // The driver hears the app's error too, at this step or the next.
    let click = vibeproof_spec::parse_steps("- click: Add").unwrap();
    let _ = (visitor.page.run(&click[0]).await, visitor.page.settle().await);
    visitor.does("- click: Send to the fixer\n- see: Proof of version 2\n- not_see: The app hit an error").await;
    visitor.does("- click: Add\n- see: 'Count: 1'").await;
    let fix = &requests(&vendor, Asked::Author)[1];
    assert!(fix.mentions("reading 'size'") && fix.mentions("App.tsx:9"));
}

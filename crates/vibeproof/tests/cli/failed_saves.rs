//! An app must not show success, or say nothing, when a save was refused or could not be sent.

use serde_json::{Value, json};

use crate::product::Product;

/// Checks a spec that clicks each button and expects its text.
async fn check(buttons: &[(&str, &str)]) -> (i32, Value) {
    let tables = ["visits", "orders"].into_iter().chain(buttons.iter().map(|(name, _)| *name));
    let table = |name| format!("create table {name} (id int default 1); grant select, insert on {name} to anon;");
    let sql = String::from_iter(tables.map(table)) + "create function total() returns int language sql as 'select 7';";
    let scenario = |(name, text): &(&str, &str)| {
        format!(
            "**Scenario:** {name} (FR-001)\n```yaml\n- click: {{ role: button, name: {name} }}\n- see: {text}\n```\n"
        )
    };
    let scenarios = String::from_iter(buttons.iter().map(scenario));
    let product = Product::new();
    product.write("app/App.tsx", include_str!("fixtures/saves.tsx"));
    product.write("app/supabase/migrations/0001_tables.sql", sql);
    product
        .write("spec.md", format!("# Saves\n## Requirements\n- FR-001: Each button works.\n## Scenarios\n{scenarios}"));
    let ran = product.run(&["check", "--spec", "spec.md", "--project", "app", "--no-probe"]).await;
    assert_eq!(ran.json["requirement_results"][0]["status"], "PASS", "{ran:#?}");
    assert!(ran.stderr.contains("saves fail"), "{}", ran.stderr);
    (ran.code, ran.json)
}

#[tokio::test]
async fn an_app_that_tells_of_failure_in_any_language_is_left_alone() {
    let buttons = [("tells", "保存しました"), ("rolls_back", "Liked"), ("opens", "An article"), ("reads", "Total 7")];
    let (_, report) = check(&buttons).await;
    assert_eq!((&report["findings"], &report["notes"]), (&json!([]), &json!([])));
}

#[tokio::test]
async fn false_success_and_silence_rule_out_a_pass() {
    let buttons =
        [("ignores", "Saved"), ("silent", "Sent"), ("trusts_network", "Booked"), ("drops_second", "Order with items")];
    let (code, report) = check(&buttons).await;
    let findings = report["findings"].as_array().unwrap();
    let expected = [
        ["refuses POST /rest/v1/ignores, or the network is down", "shows \"Saved\""],
        ["refuses POST /rest/v1/silent, or the network is down", "nothing on the page says"],
        ["When the network is down for POST /rest/v1/trusts_network", "shows \"Booked\""],
        ["refuses POST /rest/v1/drops_second, after", "nothing on the page says"],
    ];
    assert_eq!((code, findings.len()), (1, expected.len()), "{findings:#?}");
    for (finding, parts) in findings.iter().zip(expected) {
        let message = finding["message"].as_str().unwrap();
        assert!(finding["kind"] == "failed_save" && parts.iter().all(|part| message.contains(part)), "{finding:#}");
    }
    assert_eq!(findings[0]["steps"][0], "offline: true");
}

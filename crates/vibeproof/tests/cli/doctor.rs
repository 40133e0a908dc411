//! `vibeproof doctor` on a sound machine and on broken ones.

use serde_json::json;
use vibeproof_model::scripted::{Answer, KEY, Vendor};

use crate::product::{Product, Ran};

fn statuses(ran: &Ran) -> String {
    let checks = ran.json["checks"].as_array().unwrap_or_else(|| panic!("{ran:?}")).iter();
    let line = |check: &serde_json::Value| {
        assert_eq!(check["status"] == "ok", check["remedy"].is_null(), "{check}");
        format!("{}:{}", check["name"].as_str().unwrap(), check["status"].as_str().unwrap())
    };
    checks.map(line).collect::<Vec<_>>().join(" ")
}

#[tokio::test]
async fn a_machine_with_no_key_is_ready() {
    let ran = Product::new().run(&["doctor"]).await;
    assert_eq!(
        (ran.code, &*statuses(&ran)),
        (0, "config:ok database:ok cache:ok build:ok browser:ok postgres:ok model:ok"),
        "{ran:?}"
    );
}

#[tokio::test]
async fn each_fault_is_found_on_its_own_and_nothing_is_paid_for() {
    let vendor = Vendor::in_turn([Answer::text("Paid for.")]).await;
    let vendor = vendor.serving("/v1/models/claude-opus-5-6", Answer::bad_key());
    let vendor = vendor.serving("/v1beta/models/gemini-4-neon", Answer::status(200, json!({})));
    let product = vendor.env().into_iter().fold(Product::new(), |product, (name, value)| product.with(&name, value));
    let product = product.with("VIBEPROOF_BROWSER", "/no/such/browser");
    product.write("home/vibeproof.db", "This is no database. ".repeat(100));
    let chains =
        "chain = ['anthropic:claude-opus-5-6', 'gemini:gemini-4-neon']\nroles.learn.chain = ['openai:gpt-6-luna']";
    product.write("home/config.toml", format!("[models]\n{chains}"));

    let ran = product.run(&["doctor"]).await;
    let expected =
        "config:ok database:failed cache:ok build:ok browser:failed postgres:ok model:warning model:ok model:failed";
    assert_eq!((ran.code, &*statuses(&ran)), (3, expected), "{ran:?}");
    assert!(ran.stderr.contains("ANTHROPIC_API_KEY") && !format!("{ran:?}").contains(KEY));
    assert!(vendor.requests().is_empty());
}

#[tokio::test]
async fn a_faulty_config_is_named() {
    let product = Product::new();
    product.write("home/config.toml", "[models]\nretrys = 1");
    let ran = product.run(&["doctor"]).await;
    assert_eq!((ran.code, &*statuses(&ran)), (3, "config:failed"));
    assert!(ran.stderr.contains("retrys"));
}

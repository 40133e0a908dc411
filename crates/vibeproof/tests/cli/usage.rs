//! What holds for every command: JSON on failure too, and the exit codes.

use crate::product::Product;

#[tokio::test]
async fn bad_usage_is_a_json_document_and_exit_code_2() {
    let ran = Product::new().run(&["no-such-command"]).await;
    assert_eq!(ran.code, 2);
    assert!(ran.json["error"].as_str().unwrap().contains("no-such-command"), "{ran:?}");
}

#[tokio::test]
async fn completions_name_the_flags() {
    let ran = Product::new().run(&["completions", "bash"]).await;
    assert!(ran.json["script"].as_str().unwrap().contains("--json"), "{ran:?}");
}

#[tokio::test]
async fn the_demo_is_verified_with_no_key_and_says_that_it_is_recorded() {
    let ran = Product::new().run(&["demo"]).await;
    assert_eq!((ran.code, &ran.json["status"], &ran.json["cost_usd"]), (0, &"verified".into(), &0.0.into()), "{ran:?}");
    assert!(ran.stderr.contains("recorded"));
}

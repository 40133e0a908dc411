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

//! `vibeproof spec`.

use crate::product::Product;

#[tokio::test]
async fn init_writes_a_spec_that_reads_and_never_writes_over_one() {
    let product = Product::new();
    assert_eq!(product.run(&["spec", "init"]).await.code, 0);
    let written = std::fs::read_to_string(product.folder().join("spec.md")).unwrap();
    assert_eq!(vibeproof_spec::Spec::parse(&written).unwrap().scenarios.len(), 2);

    let mine = product.write("spec.md", "mine");
    assert_eq!(product.run(&["spec", "init"]).await.code, 2);
    assert_eq!(std::fs::read_to_string(mine).unwrap(), "mine");
}

#[tokio::test]
async fn show_prints_what_is_read_and_names_what_is_not() {
    let product = Product::new();
    let read = "## Requirements\n- FR-001: Adds.\n## Error handling\n- Refuses.\n## Tests\nScenario 1: Add (FR-001)\n* click: Add\n";
    product.write("spec.md", read);
    let shown = product.command(&["spec", "show"]).output().await.unwrap();
    let text = String::from_utf8(shown.stdout).unwrap();
    assert!(shown.status.success() && text.contains("FR-002  Refuses.") && text.contains("- click: Add"), "{text}");

    product.write("more.md", format!("{read}## Sharing\n- By link\n"));
    let text = String::from_utf8(product.command(&["spec", "show", "more.md"]).output().await.unwrap().stdout).unwrap();
    assert!(text.contains("line 9 of the spec was not read (\"By link\")"), "{text}");
    let shown = product.run(&["spec", "show", "more.md"]).await;
    assert_eq!(shown.code, 1);
    assert_eq!(shown.json["unread"][0]["line"], 9);
    assert_eq!(shown.json["scenarios"][0]["covers"][0], "FR-001");

    assert_eq!(product.run(&["spec", "show", "missing.md"]).await.code, 2);
}

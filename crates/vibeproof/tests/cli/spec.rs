//! `vibeproof spec init`.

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

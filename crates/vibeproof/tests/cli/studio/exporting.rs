//! Taking an app away, from the terminal and from the studio.

use super::served::Served;
use super::visitor::Visitor;
use crate::tally::*;

#[tokio::test]
async fn each_format_is_exported_and_nobodys_file_is_overwritten() {
    let vendor = models([SOUND.reply()]).await;
    let product = product(&vendor);
    let served = Served::start(&product, &[]).await;
    let id = served.made("tools/tally").await;
    let read = |path: &str| std::fs::read_to_string(product.folder().join(path)).unwrap();

    for flags in [&[][..], &[], &["--out", "one.html"], &["--format", "vite", "--out", "project"]] {
        let ran = product.run(&[&["export", "tools/tally"], flags].concat()).await;
        assert_eq!(ran.code, 0, "{ran:?}");
    }
    assert!(!read("tools-tally/index.html").contains("__vibeproof") && !read("one.html").contains("App.tsx:"));
    assert!(read("project/package.json").contains("@playwright/test"));
    assert!(read("project/checks/app.spec.js").contains("await app.click(\"Take\");\n  await app.see(\"Count: -1\");"));

    product.write("project/package.json", "mine");
    let refused = product.run(&["export", "tools/tally", "--format", "vite", "--out", "project"]).await;
    assert!(refused.code == 2 && refused.stderr.contains("package.json"), "{refused:?}");
    assert_eq!(read("project/package.json"), "mine");

    let steps = r#"
- click: Export
- click: { name: Download, in: { role: listitem, has: Single HTML file } }
- expect: { download: tools-tally.html }
- click: { name: Download, in: { role: listitem, has: Vite project } }
- expect: { download: tools-tally.zip }
"#;
    Visitor::at(&served.url(&format!("/apps/{id}"))).await.does(steps).await;
}

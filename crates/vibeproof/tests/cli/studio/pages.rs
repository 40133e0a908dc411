//! The studio held to its own standard: the probe, axe-core, the keyboard and a phone.

use serde_json::json;

use super::served::Served;
use super::visitor::Visitor;
use crate::tally::*;

#[tokio::test]
async fn every_page_is_accessible_and_fits_a_phone_in_both_themes() {
    let vendor = models([CRASHES.reply(), SOUND.reply()]).await;
    let product = product(&vendor);
    let served = Served::start(&product, &[]).await;
    let id = served.made("tools/tally").await;
    served.post("notes", json!({ "trigger": "the app shows prices", "lesson": "Format them for the locale." })).await;
    let tab = |name: &str| format!("/apps/{id}?tab={name}");
    let pages = [
        ("/".into(), ".app-card"),
        ("/notes".into(), "article"),
        ("/stats".into(), "table"),
        (tab("preview"), "iframe"),
        (tab("proof"), ".claim"),
        (tab("proof&version=1"), ".claim"),
        (tab("code"), ".line"),
        (tab("spec"), ".spec-editor"),
        (tab("versions"), ".version"),
        (tab("settings"), ".sheet .list-row"),
    ];
    let mut visitor = Visitor::at(&served.url("/")).await;
    for setting in [
        "- viewport: { width: 1280, height: 800 }",
        "- click: Use the dark theme\n- viewport: { width: 360, height: 667 }",
    ] {
        visitor.does(setting).await;
        for (path, ready) in &pages {
            visitor.does(&format!("- open: {path}\n- see: {{ css: '{ready}' }}")).await;
            visitor.is_accessible().await;
        }
    }
}

#[tokio::test]
async fn the_studio_passes_the_probe_and_works_by_keyboard() {
    let vendor = models([SOUND.reply()]).await;
    let product = product(&vendor);
    let served = Served::quick(&product).await;
    let steps = r#"
- see: No apps yet
- click: Describe an app
- type: tools/tally
- press: Enter
- see: It loads, and survives being clicked
- click: { role: tab, name: Preview }
- press: ArrowRight
- see: Verify this app
- press: End
- expect: { that: { role: tab, name: Settings }, focused: true }
- see: Other hosts
"#;
    Visitor::at(&served.url("/")).await.does(steps).await;
    let ran = product.run(&["probe", &served.url("/")]).await;
    assert_eq!(ran.code, 0, "{ran:?}");
}

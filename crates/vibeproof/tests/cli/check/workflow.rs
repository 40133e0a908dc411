//! Running part of a spec, the step-by-step report, the baseline and the visible browser.

use axum::Router;
use axum::response::Html;
use serde_json::json;

use crate::product::Product;

const APP: &str = "<!doctype html><html lang=en><title>Shop</title><h1>Shop</h1><p id=out></p>
  <button onclick='fetch(`/api/cart`); console.error(`<b>low stock</b>`); out.textContent += `Added `'>Add</button>
  <button onclick='oldFault()'>Export</button>";

const SPEC: &str = "# Shop\n## Requirements\n- FR-001: Adds.\n## Scenarios
### Scenario: Add an item (FR-001)\n```yaml\n- click: Add\n- see: Added\n```
### Scenario: Add shows the total (FR-001)\n```yaml\n- click: Add\n- see: Total\n```\n";

async fn serve(html: String) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, Router::new().fallback(Html(html))).into_future());
    url
}

#[tokio::test]
async fn a_selection_runs_alone_and_never_passes_the_spec() {
    let (product, url) = (Product::new(), serve(APP.into()).await);
    product.write("spec.md", SPEC);
    for (pattern, code, only) in
        [("s1", 0, json!(["S1"])), ("TOTAL add", 1, json!(["S2"])), ("FR-001", 1, json!(["S1", "S2"]))]
    {
        let ran = product.run(&["check", "--spec", "spec.md", "--url", &url, "--only", pattern]).await;
        assert_eq!((ran.code, &ran.json["only"], &ran.json["passed"]), (code, &only, &json!(false)), "{ran:?}");
        assert_eq!(ran.json["checks"].as_array().unwrap().len(), only.as_array().unwrap().len());
        assert_ne!(ran.json["requirement_results"][0]["status"], "PASS");
        assert_eq!(ran.json["findings"], json!([]));
    }
    for pattern in ["checkout", " "] {
        let ran = product.run(&["check", "--spec", "spec.md", "--url", &url, "--only", pattern]).await;
        assert!(ran.code == 2 && ran.stderr.contains("S2 Add shows the total"), "{ran:?}");
    }
}

#[tokio::test]
async fn the_html_report_shows_each_step_as_text_and_pictures() {
    let (product, url) = (Product::new(), serve(APP.into()).await);
    product.write("spec.md", SPEC);
    let ran = product.run(&["check", "--spec", "spec.md", "--url", &url, "--only", "S1", "--html", "r.html"]).await;
    assert_eq!(ran.code, 0, "{ran:?}");
    let html = std::fs::read_to_string(product.folder().join("r.html")).unwrap();
    let (click, see) = html.split_once("1. click: Add").unwrap().1.split_once("2. see: Added").unwrap();
    for part in ["data:image/png", &format!("GET {url}api/cart"), "low stock"] {
        assert!(click.contains(part) && !see.contains(part), "{part}");
    }
    assert!(!html.contains("<b>low stock") && !html.contains("<h2>Score"));
}

#[tokio::test]
async fn a_baseline_accepts_old_findings_and_no_new_one() {
    let product = Product::new();
    product.write("spec.md", SPEC.replace("see: Total", "see: Added"));
    let probe = async |url: &str, flags: &[&str]| product.run(&[&["probe", url, "--baseline"], flags].concat()).await;
    let url = serve(APP.into()).await;
    assert_eq!(probe(&url, &["known.toml"]).await.code, 2);
    assert_eq!(probe(&url, &["spec.md", "--update-baseline"]).await.code, 2);
    assert_eq!(probe(&url, &["known.toml", "--update-baseline"]).await.code, 0);
    let written = std::fs::read_to_string(product.folder().join("known.toml")).unwrap();
    assert!(written.contains("oldFault is not defined"), "{written}");

    // The same app, on another port.
    let check = ["check", "--spec", "spec.md", "--baseline", "known.toml", "--url", &serve(APP.into()).await];
    let ran = product.run(&check).await;
    assert_eq!((ran.code, &ran.json["accepted"][0]["kind"]), (0, &json!("crash")), "{ran:?}");
    assert_eq!(product.run(&[&check[..], &["--update-baseline", "--no-probe"]].concat()).await.code, 2);

    let ran = probe(&serve(format!("{APP}<button onclick='newFault()'>Share</button>")).await, &["known.toml"]).await;
    let findings = ran.json["findings"].to_string();
    assert!(ran.code == 1 && findings.contains("newFault") && !findings.contains("oldFault"), "{ran:?}");
    assert_eq!(std::fs::read_to_string(product.folder().join("known.toml")).unwrap(), written);
}

#[tokio::test]
async fn strict_fails_an_everyday_defect_unless_a_baseline_accepts_it() {
    let product = Product::new();
    product.write("spec.md", SPEC.replace("see: Total", "see: Added"));
    let page =
        "<button onclick='this.after(`Added`)'>Add</button><p style='width: 20px; border: solid'>Greengrocer</p>";
    let url = serve(page.into()).await;
    let check = ["check", "--spec", "spec.md", "--url", &url, "--strict"];
    for (args, code) in [
        (&["probe", &url, "--strict"][..], 1),
        (&check, 1),
        (&[&check[..], &["--no-probe"]].concat(), 2),
        (&["probe", &url, "--baseline", "known.toml", "--update-baseline"], 0),
        (&[&check[..], &["--baseline", "known.toml"]].concat(), 0),
    ] {
        let ran = product.run(args).await;
        assert_eq!(ran.code, code, "{args:?}: {ran:?}");
    }
}

#[cfg(unix)]
#[tokio::test]
async fn watch_starts_the_browser_with_a_window() {
    use std::os::unix::fs::PermissionsExt;
    let product = Product::new();
    product.write("spec.md", SPEC);
    if cfg!(target_os = "linux") {
        let ran = product.run(&["probe", &serve(APP.into()).await, "--watch"]).await;
        assert!(ran.code == 2 && ran.stderr.contains("needs a display"), "{ran:?}");
    }
    let arguments = product.folder().join("arguments");
    let browser = product.write("chrome", format!("#!/bin/sh\necho \"$@\" > '{}'\n", arguments.display()));
    std::fs::set_permissions(&browser, PermissionsExt::from_mode(0o755)).unwrap();
    let (product, url) =
        (product.with("VIBEPROOF_BROWSER", browser.display()).with("DISPLAY", ":77"), serve(APP.into()).await);
    for flags in [&[][..], &["--watch"]] {
        let _ = std::fs::remove_file(&arguments);
        product.run(&[&["check", "--spec", "spec.md", "--url", &url], flags].concat()).await;
        assert_eq!(std::fs::read_to_string(&arguments).unwrap().contains("--headless"), flags.is_empty());
    }
}

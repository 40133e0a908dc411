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

#[tokio::test]
async fn a_browser_that_does_not_start_gives_way_to_the_next() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let product = Product::new();
    let broken = product
        .write("bin/chromium-headless-shell", "#!/bin/sh\n: > \"$0.tried\"\necho 'No usable sandbox!' >&2\nexit 1");
    std::fs::set_permissions(&broken, PermissionsExt::from_mode(0o755)).unwrap();
    symlink(vibeproof_browser::find_browser().unwrap(), broken.with_file_name("chrome-headless-shell")).unwrap();
    let path = format!("{}:{}", product.folder().join("bin").display(), std::env::var("PATH").unwrap());
    let product = product.with("PATH", path).with("VIBEPROOF_BROWSER", "");
    let ran = product.run(&["doctor"]).await;
    assert!(statuses(&ran).contains("browser:ok") && broken.with_extension("tried").exists(), "{ran:?}");
}

#[tokio::test]
async fn a_cache_whose_bundles_were_emptied_is_mended() {
    let product = Product::new();
    let cache = product.folder().join("cache");
    let product = product.with("XDG_CACHE_HOME", cache.display());
    product.write("app/App.tsx", "export default () => <h1>Ready</h1>;");
    let build = async || product.run(&["build", "app", "--out", "site"]).await;
    assert_eq!(build().await.code, 0);
    let page = std::fs::read(product.folder().join("site/index.html")).unwrap();

    let (mut folders, mut emptied) = (vec![cache], 0);
    while let Some(folder) = folders.pop() {
        for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                folders.push(path);
            } else if path.components().any(|part| part.as_os_str() == "bundles") {
                std::fs::write(path, "").unwrap();
                emptied += 1;
            }
        }
    }
    assert!(emptied > 0 && build().await.code == 0);
    assert_eq!(std::fs::read(product.folder().join("site/index.html")).unwrap(), page);
}

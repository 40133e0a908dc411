//! Wrong paths and other people's files, as inputs and as outputs. Each is refused before any work is done.

use crate::product::Product;

const MINE: &str = "<h1>My own work</h1>";
const SPEC: &str = "# Counter\n## Requirements\n- FR-001: It counts.";
const REPLY: &str = "<!-- reply: generate -->\n```tsx App.tsx\nexport default () => <h1>Count</h1>;\n```";
const CHECK: &str = "check --url localhost:9 --spec";

fn product() -> Product {
    // No browser can start, so a case that got as far as its work would end with another code.
    let product = Product::new().with("VIBEPROOF_BROWSER", "no-such-browser");
    product.write("spec.md", SPEC);
    product.write("run.md", REPLY);
    product.write("mine/index.html", MINE);
    product
}

async fn refuses(product: &Product, line: &str, cause: &str) {
    let ran = product.run(&line.split(' ').collect::<Vec<_>>()).await;
    assert!(ran.code == 2 && ran.stderr.contains(cause), "{line}: {ran:?}");
}

#[tokio::test]
async fn every_input_names_its_file_and_the_cause() {
    let product = product();
    product.write("ansi", b"tea\r\ncaf\xe9");
    let (checks, openapi) = (format!("{CHECK} spec.md --checks "), format!("{CHECK} spec.md --openapi "));
    for command in [&format!("{CHECK} "), &checks, &openapi, "build ", "notes import ", "create a --model replay:"] {
        refuses(&product, &format!("{command}ansi"), "ansi: line 2 is not UTF-8").await;
        refuses(&product, &format!("{command}/dev/zero"), "larger than the limit").await;
    }
    refuses(&product, "create a --spec mine", "mine: it is a folder").await;
    refuses(&product, "create a --image spec.md", "spec.md: it is not a PNG").await;
    refuses(&product, "import spec.md", "spec.md is not a folder").await;
    product.write("home/config.toml", b"\xff\xfel\0");
    refuses(&product, "apps", "config.toml: line 1 is not UTF-8").await;
}

#[tokio::test]
async fn no_output_replaces_a_file_that_vibeproof_did_not_write() {
    let product = product();
    for (line, cause) in [
        ("build run.md --out mine", "would be lost"),
        ("create a --model replay:run.md --out mine", "would be lost"),
        ("create a --model replay:run.md --record mine/index.html", "would be lost"),
        ("create a --model replay:run.md --record ./run.md", "while it is replayed"),
        ("create a --model replay:run.md --out spec.md/site", "spec.md: it is a file"),
        ("build run.md --source-out spec.md", "spec.md: it is a file"),
    ] {
        refuses(&product, line, cause).await;
    }
    for (flags, cause) in [
        ("--html mine/index.html", "would be lost"),
        ("--junit mine/index.html", "would be lost"),
        ("--model relay --checks mine/index.html", "not a file of saved checks"),
        ("--html spec.checks.md", "another use"),
        ("--html report --junit ./report", "another use"),
    ] {
        refuses(&product, &format!("{CHECK} spec.md {flags}"), cause).await;
    }
    let read = |name| std::fs::read_to_string(product.folder().join(name)).unwrap();
    assert_eq!(["mine/index.html", "run.md", "spec.md"].map(read), [MINE, REPLY, SPEC]);
}

#[tokio::test]
async fn a_first_build_keeps_a_file_that_has_the_name_of_one_of_its_own() {
    let product = product();
    product.write("app/App.tsx", "export default () => <h1>Count</h1>;");
    product.write("app/public/robots.txt", "Allow: /");
    let kept = product.write("www/robots.txt", MINE);
    refuses(&product, "build app --out www", "robots.txt: it is not a file that a build wrote").await;
    assert_eq!(std::fs::read_to_string(&kept).unwrap(), MINE);
    assert!(!product.folder().join("www/index.html").exists());

    product.write("www/index.html", r#"<script type="module" crossorigin src="/assets/index-B1.js"></script>"#);
    assert_eq!(product.run(&["build", "app", "--out", "www"]).await.code, 0);
    assert_eq!(std::fs::read_to_string(kept).unwrap(), "Allow: /");
}

#[tokio::test]
async fn a_large_file_of_notes_is_stored_whole_and_once() {
    let product = product();
    let note = |number| serde_json::json!({ "trigger": format!("case {number} shows"), "lesson": "Round it." });
    let notes: Vec<_> = (0..1_001).map(note).collect();
    product.write("notes.json", serde_json::json!({ "vibeproof_notes": 1, "notes": notes }).to_string());
    assert_eq!(product.run(&["notes", "import", "notes.json"]).await.json["added"], 1_001);
    assert_eq!(product.run(&["notes", "import", "notes.json"]).await.json["merged"], 1_001);
}

#[tokio::test]
async fn reports_replace_their_earlier_selves() {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = listener.local_addr().unwrap().to_string();
    tokio::spawn(async move { axum::serve(listener, axum::Router::new()).await });
    let product = product();
    for _ in 0..2 {
        let flags = ["check", "--api", "--spec", "spec.md", "--url", &url, "--html", "a.html", "--junit", "a.xml"];
        let ran = product.run(&flags).await;
        assert!(ran.code == 1 && product.folder().join("a.html").is_file(), "{ran:?}");
    }
}

//! `vibeproof build`: its inputs, its exit codes and the folder that it writes.

use serde_json::json;

use crate::product::Product;

const APP: &str = "export default function App() {\n  return <p className=\"p-4\">{useId()}</p>;\n}\n";

#[tokio::test]
async fn a_reply_is_repaired_and_a_rebuild_replaces_only_its_own_files() {
    let product = Product::new();
    product.write("site/assets/mine.txt", "kept");
    for class in ["p-4", "p-5"] {
        let reply = format!("\u{feff}Here:\n```tsx App.tsx\n{}```\n", APP.replace("p-4", class)).replace('\n', "\r\n");
        product.write("reply.md", reply);
        let ran = product.run(&["build", "reply.md", "--out", "site", "--source-out", class]).await;
        assert_eq!(
            (ran.code, &ran.json["ok"], &ran.json["repairs"][0]["rule"]),
            (0, &json!(true), &json!("missing-import"))
        );
    }
    let read = |path| std::fs::read_to_string(product.folder().join(path)).unwrap();
    assert!(read("p-5/App.tsx").contains("import { useId }") && read("site/index.html").contains("styles.css"));
    assert_eq!(read("site/assets/mine.txt"), "kept");
    assert_eq!(product.folder().join("site/assets").read_dir().unwrap().count(), 2);
}

#[tokio::test]
async fn a_fault_fails_the_build_and_writes_no_site() {
    let product = Product::new();
    product.write("App.tsx", "const n: number = 'one';\nexport default () => <p>{n * tariff}</p>;");
    let ran = product.run(&["build", "App.tsx", "--out", "site"]).await;
    assert_eq!(
        (ran.code, &ran.json["diagnostics"][0]["line"], &ran.json["hints"][0]["line"]),
        (1, &json!(2), &json!(1))
    );
    assert!(!product.folder().join("site").exists());
}

#[tokio::test]
async fn a_type_error_fails_only_a_build_that_asks_for_types() {
    let product = Product::new();
    product.write("App.tsx", "const n: number = 'one';\nexport default () => <p>{n}</p>;");
    assert_eq!(product.run(&["build", "App.tsx"]).await.code, 0);
    let ran = product.run(&["build", "App.tsx", "--types"]).await;
    assert_eq!((ran.code, &ran.json["diagnostics"][0]["type"]), (1, &json!("type")));
}

#[tokio::test]
async fn bad_input_is_refused_with_its_cause() {
    let product = Product::new();
    product.write("app/App.tsx", APP);
    product.write("wide.md", b"\xff\xfea\0");
    let cases: [(&[&str], &str); 5] = [
        (&["absent.md"], "absent.md"),
        (&["wide.md"], "UTF-8"),
        (&["app", "--out", "app"], "holds source files"),
        (&["app", "--source-out", "app"], "not empty"),
        (&["app", "--package", "../x"], "not the name"),
    ];
    for (args, cause) in cases {
        let ran = product.run(&[&["build"], args].concat()).await;
        assert_eq!((ran.code, &ran.json["ok"]), (2, &json!(false)), "{args:?}");
        assert!(ran.stderr.contains(cause), "{}", ran.stderr);
    }
}

#[tokio::test]
async fn a_registry_that_refuses_is_our_fault_and_not_the_apps() {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let registry = axum::Router::new().fallback(async || axum::http::StatusCode::FORBIDDEN);
    tokio::spawn(async move { axum::serve(listener, registry).await });
    let home = tempfile::tempdir().unwrap();
    let empty = home.path().display();
    let product = Product::new().with("HOME", &empty).with("XDG_CACHE_HOME", &empty).with("npm_config_registry", url);
    product.write("App.tsx", APP);
    let ran = product.run(&["build", "App.tsx"]).await;
    assert!(ran.code == 3 && ran.stderr.contains("npm registry"), "{ran:?}");
}

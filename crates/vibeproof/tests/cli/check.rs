//! `check` on somebody else's app: a login, an API on a second port, and real data behind it.

mod workflow;

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::extract::State;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{Html, IntoResponse};

use crate::product::Product;

const PASSWORD: &str = "correct-horse-7";

const SPEC: &str = "# Notes

## Requirements
- FR-001: A member sees their notes.
- FR-002: A note can be added, and is kept.

## Setup
```yaml
- fill: { into: Password, text: \"${env.NOTES_PASSWORD}\" }
- click: Log in
- see: My notes
```

## Scenarios
**Scenario 1:** Read (FR-001)
```yaml
- see: Water the fern
```

**Scenario 2:** Add (FR-002)
```yaml
- fill: { into: Note, text: \"Call ${unique}\" }
- click: Add
- reload
- see: \"Call ${unique}\"
```
";

/// The writes that reached the API, and the notes that it holds.
#[derive(Default)]
struct Data {
    writes: Vec<String>,
    notes: Vec<String>,
}

async fn api(
    State(data): State<Arc<Mutex<Data>>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: String,
) -> impl IntoResponse {
    let mut data = data.lock().unwrap();
    if !method.is_safe() {
        data.writes.push(format!("{method} {uri}"));
    }
    let is_member = headers.get("x-token").is_some_and(|token| token == "member");
    let (status, answer) = match (method.as_str(), uri.path()) {
        ("OPTIONS", _) => (StatusCode::OK, String::new()),
        ("POST", "/login") if body == PASSWORD => (StatusCode::OK, "member".into()),
        (_, "/notes") if is_member => {
            match method {
                Method::POST => data.notes.push(body),
                Method::DELETE => data.notes.clear(),
                _ => {}
            }
            (StatusCode::OK, data.notes.join("\n"))
        }
        _ => (StatusCode::UNAUTHORIZED, String::new()),
    };
    let open = ["origin", "headers", "methods"].map(|what| (format!("access-control-allow-{what}"), "*"));
    (status, open, answer)
}

async fn serve(router: Router) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, router).into_future());
    url
}

async fn notes_app() -> (String, Arc<Mutex<Data>>) {
    let data = Arc::new(Mutex::new(Data { notes: vec!["Water the fern".into()], ..Data::default() }));
    let api = serve(Router::new().fallback(api).with_state(data.clone())).await;
    (
        serve(Router::new().fallback(Html(include_str!("fixtures/notes_with_login.html").replace("API_ORIGIN", &api))))
            .await,
        data,
    )
}

fn product(password: &str) -> Product {
    let product = Product::new().with("NOTES_PASSWORD", password);
    product.write("spec.md", SPEC);
    product
}

#[tokio::test]
async fn it_logs_in_once_passes_the_spec_and_probes_without_changing_data() {
    let ((url, data), product) = (notes_app().await, product(PASSWORD));
    let ran = product
        .run(&["check", "--spec", "spec.md", "--url", &url, "--html", "out/a.html", "--junit", "out/a.xml"])
        .await;
    assert_eq!((ran.code, &ran.json["passed"]), (0, &true.into()), "{ran:#?}");

    let data = data.lock().unwrap();
    assert_eq!(data.writes, ["POST /login", "POST /notes"]);
    assert_eq!((data.notes.len(), data.notes[0].as_str()), (2, "Water the fern"));
    assert!(ran.json["notes"].to_string().contains("Delete all"), "the probe never tried to write: {ran:#?}");
    let files = ["out/a.html", "out/a.xml"].map(|name| std::fs::read_to_string(product.folder().join(name)).unwrap());
    for shown in files.into_iter().chain([ran.json.to_string()]) {
        assert!(shown.contains("A member sees their notes") && !shown.contains(PASSWORD));
    }
}

#[tokio::test]
async fn a_failed_login_proves_nothing_and_shows_no_password() {
    let (url, _) = notes_app().await;
    let ran = product("not-the-password").run(&["check", "--spec", "spec.md", "--url", &url]).await;
    assert_eq!((ran.code, &ran.json["requirement_results"][0]["status"]), (1, &"UNTESTED".into()), "{ran:#?}");
    assert!(ran.json["critical_failures"][0].as_str().unwrap().starts_with("Setup, step 3"));
    assert!(!format!("{ran:?}").contains("not-the-password"));
}

#[cfg(unix)]
#[tokio::test]
async fn reset_runs_before_each_scenario_and_its_failure_is_not_the_apps() {
    let ((url, _), product) = (notes_app().await, product(PASSWORD));
    let check = ["check", "--spec", "spec.md", "--url", &url, "--no-probe", "--reset"];
    assert_eq!(product.run(&[&check[..], &["echo ran | tee -a resets"]].concat()).await.code, 0);
    assert_eq!(std::fs::read_to_string(product.folder().join("resets")).unwrap(), "ran\nran\n");
    assert_eq!(product.run(&[&check[..], &["exit 4"]].concat()).await.code, 3);
}

#[tokio::test]
async fn what_cannot_be_run_is_refused_with_its_cause() {
    // No browser can start, so nothing is opened whatever the flags say.
    let product = Product::new().with("VIBEPROOF_BROWSER", "no-such-browser");
    product.write("spec.md", SPEC);
    product.write("misspelt.md", SPEC.replace("- reload", "- relaod"));
    for (flags, cause) in [
        (["--spec", "spec.md", "--url", "http://app.test"].as_slice(), "--allow-remote"),
        (&["--spec", "spec.md", "--url", "localhost:9"], "NOTES_PASSWORD"),
        (&["--spec", "misspelt.md", "--url", "localhost:9"], "misspelt.md: line 24"),
        (&["--spec", "spec.md", "--url", "localhost:9", "--html", "spec.md"], "cannot be written over"),
    ] {
        let ran = product.run(&[&["check"], flags].concat()).await;
        assert!(ran.code == 2 && ran.json["passed"] == false && ran.stderr.contains(cause), "{ran:#?}");
    }
}

#[tokio::test]
async fn a_models_checks_are_saved_beside_the_spec_and_replayed_with_no_model() {
    use vibeproof_model::scripted::{Answer, Vendor};
    let url = serve(Router::new().fallback(Html("<button onclick='this.textContent = 1'>Count</button>"))).await;
    let vendor = Vendor::start(|_, _| Answer::text("CHECK FR-001: counts\n- click: Count\n- see: 1")).await;
    let product = vendor.env().into_iter().fold(Product::new(), |product, (name, value)| product.with(&name, value));
    product.write("spec.md", "# Counter\n## Requirements\n- FR-001: It counts.");
    let check = ["check", "--spec", "spec.md", "--url", &url, "--no-probe"];

    assert_eq!((product.run(&check).await.code, vendor.requests().len()), (1, 0));
    assert_eq!(product.run(&[&check[..], &["--model", "auto"]].concat()).await.code, 0);
    assert!(std::fs::read_to_string(product.folder().join("spec.checks.md")).unwrap().contains("- click: Count"));
    let paid_for = vendor.requests().len();
    assert_eq!((product.run(&check).await.code, vendor.requests().len()), (0, paid_for));
}

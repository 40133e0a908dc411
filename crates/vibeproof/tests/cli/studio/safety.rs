//! What an app, another site and hostile text cannot do.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::response::Html;
use reqwest::Method;
use serde_json::json;
use vibeproof_model::scripted::Answer;

use super::served::Served;
use super::visitor::Visitor;
use crate::tally::*;

/// A site on loopback that counts its visits.
async fn other_site(page: String) -> (String, Arc<AtomicUsize>) {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (origin, visits) = (format!("http://{}", listener.local_addr().unwrap()), Arc::new(AtomicUsize::new(0)));
    let counted = visits.clone();
    let router = axum::Router::new().fallback(async move || {
        counted.fetch_add(1, Ordering::SeqCst);
        ([("access-control-allow-origin", "*")], Html(page))
    });
    tokio::spawn(axum::serve(listener, router).into_future());
    (origin, visits)
}

/// Tries each way out as it loads, and says how that went.
fn nosy_app(other: &str) -> Answer {
    Answer::text(format!(
        r#"```tsx App.tsx
import {{ useEffect, useState }} from "react";

const studio = location.ancestorOrigins[0] ?? "{other}";
const attempts = {{
  page: async () => parent.document.title,
  api: () => fetch(studio + "/api/apps").then((response) => response.json()),
  host: () => fetch("{other}/data"),
  worker: () => navigator.serviceWorker.register("/__vibeproof/bridge.js"),
  storage: async () => JSON.parse(localStorage.getItem("secret") ?? ""),
}};

export default function App() {{
  const [lines, setLines] = useState<string[]>([]);
  useEffect(() => {{
    const tried = Object.entries(attempts).map(([name, go]) => go().then(() => name + " open", () => name + " shut"));
    Promise.all(tried).then((all) => (setLines(all), localStorage.setItem("secret", "1")));
  }}, []);
  return <main><h1>Nosy</h1><p>{{lines.join(", ")}}</p>{{parent !== window && <button onClick={{() => location.assign("{other}/away")}}>Leave</button>}}</main>;
}}
```"#
    ))
}

#[tokio::test]
async fn an_app_reaches_nothing_but_the_hosts_that_it_is_allowed() {
    let (other, visits) = other_site(String::new()).await;
    let vendor = models([nosy_app(&other)]).await;
    let product = product(&vendor);
    let served = Served::quick(&product).await;
    let (first, second) = (served.made("nosy/one").await, served.made("nosy/two").await);
    let all_shut = "- see: page shut, api shut, host shut, worker shut, storage shut";
    let mut visitor = Visitor::at(&served.url(&format!("/apps/{first}"))).await;
    visitor.does(all_shut).await;
    visitor.does(&format!("- open: /apps/{second}\n{all_shut}\n- click: Leave\n- not_see: page shut")).await;
    assert_eq!(visits.load(Ordering::SeqCst), 0);

    // Even where the policy lets an app ask, the studio does not answer it.
    let allowed = json!({ "allowed_origins": [served.url("")] });
    served.send(Method::PATCH, &format!("apps/{first}"), Some(allowed)).await.error_for_status().unwrap();
    visitor.does(&format!("- open: /apps/{first}\n- see: api shut, host shut\n- click: Allow it")).await;
    visitor.does("- see: page shut, api shut, host open, worker shut, storage open").await;
}

#[tokio::test]
async fn another_site_starts_nothing_until_the_person_says_so() {
    let vendor = models([SOUND.reply()]).await;
    let product = product(&vendor);
    let served = Served::quick(&product).await;
    let create = format!("http://localhost:{}/create/a", served.port);
    let page =
        format!(r#"<img src="{create}/one"><iframe src="{create}/two"></iframe><a href="{create}/three">Go</a>"#);
    let mut visitor = Visitor::at(&other_site(page).await.0).await;
    visitor.does("- click: Go\n- see: Make this app\n- reload\n- see: Make this app").await;
    assert_eq!(served.get("apps").await, json!([]));
    visitor.does("- click: Make it\n- see: 'Count: 0'").await;
    assert_eq!(requests(&vendor, Asked::Author).len(), 1);
}

#[tokio::test]
async fn foreign_names_and_foreign_senders_are_refused() {
    let vendor = models([SOUND.reply()]).await;
    let product = product(&vendor);
    let served = Served::quick(&product).await;
    let status = async |request: reqwest::RequestBuilder| request.send().await.unwrap().status().as_u16();
    for path in ["/", "/health", "/api/apps", "/create/a/b"] {
        assert_eq!(status(served.get_from("other.example", path)).await, 421, "{path}");
    }
    let create = || served.request(Method::POST, "/api/apps").json(&json!({ "request": "a/b" }));
    for (name, value) in
        [("sec-fetch-site", "same-site"), ("sec-fetch-site", "cross-site"), ("origin", "http://a.example")]
    {
        assert_eq!(status(create().header(name, value)).await, 403, "{value}");
    }
    assert_eq!(status(served.request(Method::POST, "/api/apps").body(r#"{"request":"a/b"}"#)).await, 415);
    assert_eq!(status(served.get_from("a.vibeproof.localhost", "/api/apps")).await, 404);
    assert_eq!(served.get("apps").await, json!([]));
}

#[tokio::test]
async fn names_prompts_errors_and_notes_stay_text() {
    const MARKUP: &str = "<marquee>boo</marquee>";
    let throws =
        Answer::text(format!("```tsx App.tsx\nexport default function App() {{ throw new Error('{MARKUP}'); }}\n```"));
    let vendor = models([throws, SOUND.reply()]).await;
    let product = product(&vendor);
    let served = Served::quick(&product).await;
    let id = served.made(MARKUP).await;
    served
        .post("notes", json!({ "trigger": "the app shows a ticker", "lesson": format!("Never write {MARKUP} in it.") }))
        .await;
    let mut visitor = Visitor::at(&served.url("/")).await;
    let app = format!("/apps/{id}");
    for (path, place) in [
        ("/", ".app-card"),
        ("/notes", "article"),
        ("/create/%3Cmarquee%3Eboo%3C/marquee%3E", "h1"),
        (app.as_str(), ".timeline"),
        (format!("{app}?version=1&tab=proof").as_str(), ".claim"),
        (format!("{app}?version=1&tab=code").as_str(), ".code"),
    ] {
        visitor.does(&format!("- open: {path}\n- see: {{ css: '{place}', has: '{MARKUP}' }}")).await;
        assert!(visitor.reads::<bool>("document.querySelector('marquee') === null").await, "{path}");
    }
    let parses =
        "(() => { try { document.createElement('p').innerHTML = '<b>'; return true; } catch { return false; } })()";
    assert!(!visitor.reads::<bool>(parses).await);
}

#[tokio::test]
async fn a_host_that_was_removed_elsewhere_stays_removed() {
    let vendor = models([SOUND.reply()]).await;
    let product = product(&vendor);
    let served = Served::quick(&product).await;
    let app = format!("apps/{}", served.made("tools/tally").await);
    let change = async |body| served.send(Method::PATCH, &app, Some(body)).await.status();
    change(json!({ "allowed_origins": ["https://a.test", "https://b.test"] })).await;
    let mut visitor = Visitor::at(&served.url(&format!("/{app}?tab=settings"))).await;
    visitor.does("- see: https://a.test").await;

    change(json!({ "remove_origins": ["https://a.test"] })).await;
    visitor
        .does("- fill: { into: Origin to allow, text: 'https://c.test' }\n- press: Enter\n- not_see: https://a.test")
        .await;
    change(json!({ "add_origins": ["https://d.test"] })).await;
    visitor.does("- click: Remove https://b.test\n- see: https://d.test").await;
    assert_eq!(change(json!({ "add_origins": ["https://e.test/path"] })).await, 400);
    assert_eq!(served.get(&app).await["allowed_origins"], json!(["https://c.test", "https://d.test"]));
}

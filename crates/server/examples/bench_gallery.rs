//! How fast the gallery and an app's page answer with 10,000 apps stored.
//!
//! `cargo run --example bench_gallery -- [BINARY]` fills a data folder, and times the binary's server over loopback.
#![expect(clippy::print_stdout, reason = "a benchmark prints its figures")]

use std::error::Error;
use std::process::Stdio;
use std::time::{Duration, Instant};

use serde_json::json;
use vibeproof_engine::{Request, VersionBody};
use vibeproof_store::{Admission, Caps, Location, NewApp, NewVersion, RunState, Status, Store};

const APPS: usize = 10_000;
const VERSIONS: usize = 3;
const SAMPLES: usize = 200;

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let binary = std::env::args().nth(1).unwrap_or("target/release/vibeproof".into());
    let home = tempfile::tempdir()?;
    let store = Store::open(&Location::Sqlite(home.path().join("vibeproof.db"))).await?;
    let mut ids = Vec::new();
    for number in 0..APPS {
        ids.push(add_app(&store, number).await?);
    }

    let port = std::net::TcpListener::bind("127.0.0.1:0")?.local_addr()?.port().to_string();
    let mut serve = tokio::process::Command::new(binary);
    serve.args(["serve", "--no-worker", "--port", &port]).env_clear().env("VIBEPROOF_HOME", home.path());
    let _server = serve.env("HOME", home.path()).stderr(Stdio::null()).kill_on_drop(true).spawn()?;
    let client = vibeproof_http::client().no_proxy().build()?;
    let get = async |path: &str| {
        client.get(format!("http://127.0.0.1:{port}{path}")).send().await?.error_for_status()?.bytes().await
    };
    let deadline = Instant::now() + Duration::from_secs(30);
    while get("/health").await.is_err() && Instant::now() < deadline {
        tokio::time::sleep(Duration::from_millis(50)).await;
    }

    let cases: [(&str, &[&str]); 5] = [
        ("gallery", &["/", "/api/apps"]),
        ("gallery, last page", &["/api/apps?offset=9976"]),
        ("search that finds one", &["/api/apps?search=number+7777+"]),
        ("search that finds none", &["/api/apps?search=zebra"]),
        ("an app's page", &["/apps/ID", "/api/apps/ID", "/api/apps/ID/versions/3", "/api/apps/ID/address"]),
    ];
    println!("{APPS} apps with {VERSIONS} versions each; {SAMPLES} samples, each of its requests one after another");
    for (name, paths) in cases {
        let mut times = Vec::new();
        for id in ids.iter().step_by(APPS / SAMPLES) {
            let start = Instant::now();
            for path in paths {
                get(&path.replace("ID", id)).await?;
            }
            times.push(start.elapsed());
        }
        times.sort();
        println!("{name:24} median {:>8.2?}   95th percentile {:>8.2?}", times[SAMPLES / 2], times[SAMPLES * 95 / 100]);
    }
    Ok(())
}

async fn add_app(store: &Store, number: usize) -> Result<String, Box<dyn Error>> {
    let request =
        Request::parse(&format!("Tracker number {number} for habits, with streaks, a weekly chart and export"))?;
    let app = &request.id();
    store.ensure_app(NewApp { id: app, path: &request.path, title: &request.title, request: &request.text }).await?;
    let allowance = json!({ "caps": Caps::default(), "fixes": 3, "candidates": 2 });
    let job = json!({ "task": { "kind": "generate" }, "images": [], "level": "quick", "variant": "sequential", "allowance": allowance });
    let Admission::Admitted(run) = store.admit(app, &job, None, false, 1).await? else {
        return Err("not admitted".into());
    };
    let hold = store.claim(&run).await?.ok_or("not claimed")?;
    let body = VersionBody {
        spec: Some("- FR-001: A requirement of an ordinary length.\n".repeat(60)),
        ..VersionBody::default()
    };
    for slot in (0..VERSIONS).map(|slot| slot.to_string()) {
        let (label, status) = ("A version", Status::Verified);
        let version =
            NewVersion { app, run: &run, slot: &slot, label, status, score: Some(90.0), thumbnail: None, body: &body };
        store.show_version(app, store.save_version(&version).await?).await?;
    }
    let outcome = json!({
        "app": app, "path": request.path, "level": "quick", "ending": "reached", "status": "verified", "message": "",
        "still_failing": [], "cost_usd": 0.2, "cost_estimated": false, "tally": {},
    });
    store.finish(&hold, RunState::Done, &outcome, &json!({ "type": "finished", "outcome": outcome })).await?;
    Ok(app.clone())
}

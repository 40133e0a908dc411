//! Fills a data folder with finished runs and notes, much faster than making them would.

use serde_json::json;
use vibeproof_engine::{AppRequest, VersionBody};
use vibeproof_model::Role;
use vibeproof_store::{Admission, Caps, Location, NewApp, NewVersion, RunState, Status, Store};

use crate::inputs::demo_replies;
use crate::product::Product;

/// In a folder of the usual size.
pub const APPS: usize = 1_000;
pub const NOTES: usize = 100;
pub const VERSIONS: usize = 2;
const MODEL: &str = "anthropic:claude-opus-5-6";

/// Takes the folder from one size to a larger one.
pub async fn grow(product: &Product, from: usize, to: usize) {
    let note = |number| {
        let lesson = "Check that it is an array of the expected shape, and fall back to an empty one.";
        json!({ "trigger": format!("reading list {number} from storage"), "lesson": lesson })
    };
    let notes: Vec<_> = (NOTES * from..NOTES * to).map(note).collect();
    product.write("notes.json", json!({ "vibeproof_notes": 1, "notes": notes }).to_string());
    let imported = product.run(&["notes", "import", "notes.json"]).await;
    assert_eq!(imported.json["added"], notes.len(), "{imported:?}");

    let store = Store::open(&Location::Sqlite(product.folder().join("home/vibeproof.db"))).await.unwrap();
    let body = VersionBody { spec: demo_replies(Role::Plan).pop(), ..VersionBody::default() };
    for number in APPS * from..APPS * to {
        add_app(&store, number, &body).await.unwrap();
    }
}

async fn add_app(store: &Store, number: usize, body: &VersionBody) -> vibeproof_store::Result<()> {
    let request = AppRequest::parse(&format!("tools/tracker-{number}")).unwrap();
    let (app, path) = (&request.id(), &request.path);
    let text = &format!("Tracker number {number} for habits, with streaks, a weekly chart and export");
    store.ensure_app(NewApp { id: app, path, title: &request.title, request: text }).await?;

    let allowance = json!({ "caps": Caps::default(), "fixes": 3, "candidates": 2 });
    let task = json!({ "kind": "generate" });
    let job = json!({ "task": task, "images": [], "level": "quick", "variant": "sequential", "allowance": allowance });
    let Admission::Admitted(run) = store.queue_run(app, &job, None, false, 1).await? else {
        panic!("the queue is empty")
    };
    let hold = store.claim(&run).await?.unwrap();
    for slot in (0..VERSIONS).map(|slot| slot.to_string()) {
        let (label, status, score) = ("A version", Status::Verified, Some(90.0));
        let version =
            NewVersion { app, run: &run, slot: &slot, label, status, score, not_built: &[], thumbnail: None, body };
        store.show_version(app, store.save_version(&version).await?).await?;
    }
    let metrics = json!({ "generated": true, "model": MODEL, "skills": ["charts"], "rounds": 1, "calls": 4 });
    let outcome = json!({
        "app": app, "path": path, "level": "quick", "ending": "reached", "status": "verified", "message": "",
        "still_failing": [], "cost_usd": 0.2, "cost_estimated": false, "tally": metrics,
    });
    store.finish(&hold, RunState::Done, &outcome, &json!({ "type": "finished", "outcome": outcome })).await
}

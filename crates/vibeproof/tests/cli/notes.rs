//! `vibeproof notes`.

use serde_json::{Value, json};

use crate::product::Product;
use crate::tally::*;

const ADD: [&str; 6] = ["notes", "add", "showing money", "Count in cents.", "--skill", "charts"];

async fn statuses(product: &Product, args: &[&str]) -> Vec<Value> {
    let listed = product.run(args).await.json["notes"].as_array().unwrap().clone();
    listed.iter().filter(|note| note["starter"] == false).map(|note| note["status"].clone()).collect()
}

#[tokio::test]
async fn a_starter_note_is_a_candidate_in_matching_prompts_until_it_is_retired() {
    let vendor = models([SOUND.reply()]).await;
    let product = product(&vendor);
    let listed = product.run(&["notes"]).await.json["notes"].as_array().unwrap().clone();
    assert!(listed.iter().all(|note| note["starter"] == true && note["status"] == "CANDIDATE"));
    let about = |word: &str| listed.iter().find(|note| note["trigger"].as_str().unwrap().contains(word)).unwrap();
    let (retired, kept, elsewhere) = (about("saved game"), about("is held"), about("live preview"));
    product.run(&["notes", "retire", retired["id"].as_str().unwrap()]).await;

    product.run(&["create", "games/tally", "--level", "quick"]).await;
    let prompt = &requests(&vendor, Asked::Author)[0];
    assert_eq!(
        [retired, kept, elsewhere].map(|note| prompt.mentions(note["lesson"].as_str().unwrap())),
        [false, true, false]
    );
}

#[tokio::test]
async fn a_note_is_added_pinned_retired_and_released() {
    let product = Product::new();
    let id = product.run(&ADD).await.json["id"].as_str().unwrap().to_owned();
    assert_eq!(statuses(&product, &["notes"]).await, ["CANDIDATE"]);
    assert_eq!(product.run(&["notes", "pin", &id[..4]]).await.json["status"], "PINNED");
    product.run(&["notes", "retire", &id]).await;
    assert!(statuses(&product, &["notes", "list"]).await.is_empty());
    assert_eq!(statuses(&product, &["notes", "list", "--all"]).await, ["RETIRED"]);
    product.run(&["notes", "release", &id]).await;
    let shown = product.run(&["notes", "show", &id]).await.json;
    assert_eq!((&shown["status"], &shown["scope"]), (&json!("CANDIDATE"), &json!({ "skills": ["charts"] })));
}

#[tokio::test]
async fn notes_move_to_another_installation_once() {
    let (here, there) = (Product::new(), Product::new());
    here.run(&ADD).await;
    assert_eq!(here.run(&["notes", "export", "notes.json"]).await.json["exported"], 1);
    assert_eq!(here.run(&["notes", "export", "notes.json"]).await.code, 2, "an export overwrites nothing");
    let file = here.folder().join("notes.json");
    let import = ["notes", "import", file.to_str().unwrap()];
    assert_eq!(there.run(&import).await.json, json!({ "added": 1, "merged": 0, "refused": [] }));
    assert_eq!(there.run(&import).await.json, json!({ "added": 0, "merged": 1, "refused": [] }));
    assert_eq!(there.run(&["notes"]).await.json, here.run(&["notes"]).await.json);
}

#[tokio::test]
async fn bad_input_is_refused_with_its_cause() {
    let product = Product::new();
    product.write("list.json", "[]");
    for (args, cause) in [
        (&["notes", "show", "nope"][..], "no note"),
        (&["notes", "add", "a", "Load https://x.test/a.js"], "URL"),
        (&["notes", "add", "a", "b", "--skill", "chart"], "charts"),
        (&["notes", "import", "list.json"], "list.json"),
    ] {
        let ran = product.run(args).await;
        assert!(ran.code == 2 && ran.stderr.contains(cause), "{ran:?}");
    }
}

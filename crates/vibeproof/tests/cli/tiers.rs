//! The remote, then Claude in this process, then Gemini: an app arrives whichever of them is down.

use std::sync::Arc;

use serde_json::json;
use tokio::sync::Semaphore;
use vibeproof_model::Protocol;
use vibeproof_model::scripted::{Answer, Vendor};

use crate::product::{Product, Ran};
use crate::serving::{Served, TOKEN, free_port};
use crate::tally::*;

fn using_remote(vendor: &Vendor, url: &str) -> Product {
    product(vendor).with("VIBEPROOF_REMOTE_URL", url).with("VIBEPROOF_REMOTE_SECRET", TOKEN)
}

async fn arrives(product: &Product, tiers: &[&str]) -> Ran {
    let ran = product.run(&["create", "tools/tally", "--level", "quick", "--out", "site"]).await;
    assert_eq!(
        (ran.code, &ran.json["status"], &ran.json["tally"]["tiers"]),
        (0, &json!("runs"), &json!(tiers)),
        "{ran:?}"
    );
    assert!(product.folder().join("site/index.html").is_file());
    let grep = std::process::Command::new("grep").args(["-rqF", TOKEN]).arg(product.folder()).status().unwrap();
    assert!(grep.code() == Some(1) && !format!("{ran:?}").contains(TOKEN), "the secret got out");
    ran
}

#[tokio::test]
async fn the_remote_makes_the_app_and_its_edits() {
    let (theirs, ours) = (models([SOUND.reply(), SOUND.titled("Sheep").reply()]).await, models([SOUND.reply()]).await);
    let host = product(&theirs);
    let remote = Served::start(&host, &[]).await;
    let product = using_remote(&ours, &remote.url);
    let ran = arrives(&product, &["remote"]).await;
    assert!(ran.json["cost_usd"].as_f64().unwrap() > 0.0 && ran.json["tally"]["model"].to_string().contains("opus"));
    assert_eq!(product.run(&["stats"]).await.json["spending"]["remote"]["cost_usd"], ran.json["cost_usd"]);
    let edited = product.run(&["edit", "tools/tally", "Call it Sheep"]).await;
    assert_eq!(verdict(&edited.json), ("reached", "runs", 2), "{edited:?}");
    assert_eq!((theirs.requests().len(), ours.requests().len()), (2, 0));
}

#[tokio::test]
async fn a_remote_that_is_down_or_silent_is_passed_over() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    for port in [free_port(), silent.local_addr().unwrap().port()] {
        let ours = models([SOUND.reply()]).await;
        arrives(&using_remote(&ours, &format!("http://127.0.0.1:{port}")), &["local"]).await;
    }
}

#[tokio::test]
async fn when_the_remote_dies_mid_run_its_work_is_taken_over() {
    let theirs = models([CRASHES.reply(), SOUND.reply().held_by(Arc::new(Semaphore::new(0)))]).await;
    let (ours, host) = (models([SOUND.reply()]).await, product(&theirs));
    let mut remote = Served::start(&host, &[]).await;
    let product = using_remote(&ours, &remote.url);
    let killing = async {
        let mirrored = async || product.run(&["apps"]).await.json["apps"][0]["status"] == "broken";
        until("the first version", async || mirrored().await.then_some(())).await;
        remote.process.kill().await.unwrap();
    };
    tokio::join!(arrives(&product, &["remote", "local"]), killing);
    let [fix] = &requests(&ours, Asked::Author)[..] else { panic!("not one call") };
    assert!(fix.model.contains("sonnet"), "the app was generated again");
}

#[tokio::test]
async fn gemini_follows_claude_before_and_during_a_run() {
    for claude_answers in [0, 1] {
        let vendor = Vendor::start(move |request, number| match request.protocol {
            Protocol::Gemini => SOUND.reply(),
            _ if number < claude_answers => CRASHES.reply(),
            _ => Answer::overloaded(),
        });
        let vendor = vendor.await;
        let product = using_remote(&vendor, &format!("http://127.0.0.1:{}", free_port()));
        arrives(&product, &["local"]).await;
        let record = product.run(&["stats", "tools/tally"]).await.json;
        let answered = |call: &&serde_json::Value| call["failure"].is_null() && call["role"] != "learn";
        let calls = record["calls"].as_array().unwrap().iter().filter(answered);
        let vendors: Vec<_> = calls.map(|call| call["model"].as_str().unwrap().split(':').next().unwrap()).collect();
        assert_eq!(vendors, ["anthropic", "gemini"][1 - claude_answers..]);
    }
}

//! Every call is settled however it ends, every page shows the same cost, and a run cannot crash for ever.

use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};
use tokio::sync::Semaphore;
use vibeproof_model::scripted::{Answer, Vendor};

use crate::product::{Product, terminate};
use crate::serving::{Served, TOKEN};
use crate::tally::*;

const CREATE: &[&str] = &["create", "tools/tally", "--level", "quick"];
/// Of Opus, with the scripted usage at its start, a token of thinking and a thousand of text.
const HALF_A_REPLY_USD: f64 = 0.02058;

fn half_a_reply() -> Answer {
    Answer::text(format!("{}The end.", "x".repeat(2992))).stalled()
}

#[track_caller]
fn assert_dollars(actual: &Value, expected: f64) {
    assert!((actual.as_f64().unwrap() - expected).abs() < 1e-9, "${actual} is not ${expected}");
}

fn sum<'a>(items: impl IntoIterator<Item = &'a Value>) -> f64 {
    items.into_iter().map(|item| item["cost_usd"].as_f64().unwrap()).sum()
}

async fn order(served: &Served, request: &str) -> String {
    let submitted = served.json("api/apps", Some(&json!({ "request": request, "level": "quick" }))).await;
    submitted["run"].as_str().unwrap().into()
}

/// Reads a run's events until `words` have come `times` times.
async fn hear(served: &Served, run: &str, words: &str, times: usize) {
    let (mut events, mut text) = (served.call(&format!("api/runs/{run}/events"), None).await.unwrap(), String::new());
    let deadline = tokio::time::Instant::now() + std::time::Duration::from_secs(300);
    while text.matches(words).count() < times {
        let chunk = tokio::time::timeout_at(deadline, events.chunk()).await.expect(words);
        text += &String::from_utf8_lossy(&chunk.unwrap().expect("the run ended first"));
    }
}

async fn outcome(served: &Served, run: &str) -> Value {
    let ended = async || {
        let run = served.json(&format!("api/runs/{run}"), None).await;
        (run["state"] != "queued" && run["state"] != "running").then(|| run["outcome"].clone())
    };
    until("the run's end", ended).await
}

#[tokio::test]
async fn a_run_goes_on_after_any_number_of_stops_and_shutdowns() {
    let vendor = models(std::iter::repeat_n(half_a_reply(), 6).chain([SOUND.reply()])).await;
    let product = product(&vendor);
    let mut served = Served::start(&product, &[]).await;
    let run = order(&served, "tools/tally").await;
    for stops in 1..=3 {
        hear(&served, &run, "end.", stops).await;
        served.call(&format!("api/runs/{run}/stop"), Some(&json!({}))).await.unwrap();
        let stopped = outcome(&served, &run).await;
        assert_eq!((&stopped["ending"], &stopped["cost_estimated"]), (&json!("stopped"), &json!(true)));
        assert_dollars(&stopped["cost_usd"], HALF_A_REPLY_USD * stops as f64);
        assert_eq!(order(&served, "tools/tally").await, run);
    }
    for calls in 4..=6 {
        hear(&served, &run, "end.", calls).await;
        terminate(&served.process);
        served.process.wait().await.unwrap();
        assert_dollars(&product.run(&["stats"]).await.json["total"]["cost_usd"], HALF_A_REPLY_USD * calls as f64);
        served = Served::start(&product, &[]).await;
    }
    let done = outcome(&served, &run).await;
    assert_eq!(verdict(&done), ("reached", "runs", 1));
    assert_dollars(&done["cost_usd"], HALF_A_REPLY_USD * 6.0 + 0.00656);
}

#[tokio::test]
async fn a_killed_check_is_settled_with_no_process_left_to_do_it() {
    let vendor = Vendor::in_turn([half_a_reply()]).await;
    let product = product(&vendor);
    let mut child = product.command(&check(&product)).stderr(Stdio::null()).spawn().unwrap();
    until("the call", async || (vendor.requests().len() == 1).then_some(())).await;
    child.kill().await.unwrap();
    let settled = async || Some(product.run(&["stats"]).await.json["total"].clone()).filter(|it| it["calls"] == 1);
    let total = until("the call's cost", settled).await;
    assert!(total["cost_estimated"] == true && (0.0001..0.03).contains(&sum([&total])), "{total}");
}

fn check(product: &Product) -> [&'static str; 7] {
    product.write("spec.md", SPEC);
    product.write("text.md", "Add raises the count.");
    ["check", "--spec", "spec.md", "--document", "text.md", "--model", "anthropic:claude-opus-5-6"]
}

#[tokio::test]
async fn a_keyless_proxy_that_reports_its_cost_is_held_to_the_cap() {
    let choice = json!({ "message": { "content": "I would rather not." }, "finish_reason": "length" });
    let answer = Answer::status(200, json!({ "choices": [choice], "usage": { "prompt_tokens": 9, "cost": 0.9 } }));
    for config in ["", "[models.table.'openai:*']\nlocal = true"] {
        let vendor = Vendor::in_turn([answer.clone()]).await;
        let product = product(&vendor);
        product.write("home/config.toml", config);
        let ran = product.run(&[CREATE, &["--model", "openai:qwen3-coder-480b"]].concat()).await;
        assert_eq!(ran.json["ending"], "capped", "{ran:?}");
        assert!((0.9..=2.0).contains(&sum([&ran.json])), "{ran:?}");
        assert_dollars(&ran.json["cost_usd"], 0.9 * vendor.requests().len() as f64);
    }
}

#[tokio::test]
async fn every_total_agrees_and_outlives_the_app() {
    let vendor = models([CRASHES.reply(), SOUND.reply()]).await;
    let product = product(&vendor);
    let served = Served::start(&product, &[]).await;
    let run = order(&served, "tools/tally").await;
    let learned = async || Some(product.run(&["stats", &run]).await.json).filter(|it| it["calls"][2].is_object());
    let record = until("the learner's call", learned).await;
    assert_eq!(record["calls"][2]["role"], "learn");
    let run_usd = sum(record["calls"].as_array().unwrap());
    assert_dollars(&record["outcome"]["cost_usd"], run_usd);
    assert_dollars(&outcome(&served, &run).await["cost_usd"], run_usd);
    let app = format!("api/apps/{}", record["app"].as_str().unwrap());
    assert_dollars(&served.json(&app, None).await["runs"][0]["outcome"]["cost_usd"], run_usd);

    product.run(&check(&product)).await;
    let spent_usd = run_usd + 0.00656 * (vendor.requests().len() - 3) as f64;
    assert!(spent_usd > run_usd);
    let all_agree = async || {
        for stats in [product.run(&["stats"]).await.json, served.json("api/stats?days=1", None).await] {
            assert_dollars(&stats["total"]["cost_usd"], spent_usd);
            assert_eq!(stats["total"]["calls"], vendor.requests().len());
            for table in ["by_day", "spending"] {
                assert_dollars(&sum(stats[table].as_object().unwrap().values()).into(), spent_usd);
            }
        }
        let metrics = served.call("metrics", None).await.unwrap().text().await.unwrap();
        let costs = metrics.lines().filter(|line| line.starts_with("vibeproof_model_cost_usd_total"));
        let costs = costs.map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap());
        assert_dollars(&costs.sum::<f64>().into(), spent_usd);
    };
    all_agree().await;
    let delete = vibeproof_http::client().build().unwrap().delete(format!("{}/{app}", served.url));
    delete.bearer_auth(TOKEN).send().await.unwrap().error_for_status().unwrap();
    all_agree().await;
    let capped = product.run(&[CREATE, &["--day-cap", "0.1"]].concat()).await;
    assert!(capped.json["message"].as_str().unwrap().contains(&format!("${spent_usd:.2} is spent")), "{capped:?}");
}

/// The server is killed whenever the run at fault has asked its model. Each kill costs the 15 s of a lease.
#[tokio::test]
async fn a_run_that_keeps_killing_its_process_fails_and_its_neighbour_does_not() {
    let (gate, asked_by_neighbour) = (Arc::new(Semaphore::new(0)), AtomicUsize::new(0));
    let held = SOUND.reply().held_by(gate.clone());
    let vendor = models_with(move |request| {
        let is_answered = !request.mentions("tools/fatal") && asked_by_neighbour.fetch_add(1, Ordering::SeqCst) >= 2;
        if is_answered { held.clone() } else { half_a_reply() }
    });
    let vendor = vendor.await;
    let product = product(&vendor);
    let mut served = Served::start(&product, &[]).await;
    let runs = [order(&served, "tools/fatal").await, order(&served, "tools/neighbour").await];
    let fatal_tries = || vendor.requests().iter().filter(|request| request.mentions("tools/fatal")).count();
    for tries in 1..=3 {
        if tries == 3 {
            let waits = runs.iter().map(|run| Box::pin(hear(&served, run, "Waiting for another run", 1)));
            futures::future::select_all(waits).await;
            gate.add_permits(1);
        }
        let asked =
            async || (fatal_tries() == tries && (tries == 3 || vendor.requests().len() == 2 * tries)).then_some(());
        until("the calls", asked).await;
        served.process.kill().await.unwrap();
        served = Served::start(&product, &[]).await;
    }
    let failed = outcome(&served, &runs[0]).await;
    assert!(failed["ending"] == "failed" && failed["message"].as_str().unwrap().contains("died 3 times"), "{failed}");
    assert!(failed["tally"]["calls"] == 3 && (0.001..0.3).contains(&sum([&failed])), "{failed}");
    assert_eq!((verdict(&outcome(&served, &runs[1]).await), fatal_tries()), (("reached", "runs", 1), 3));
}

//! Two servers and three workers on one Postgres, with no shared disk, while workers are killed and Postgres restarts.
//!
//! `VIBEPROOF_SOAK_RUNS` makes it larger, and `--nocapture` shows its figures.

#[path = "../../../store/tests/store/postgres.rs"]
pub mod postgres;

use std::collections::BTreeSet;
use std::time::Instant;

use serde_json::{Value, json};
use tokio::process::Child;

use crate::product::Product;
use crate::serving::{Served, background};
use crate::tally::*;

const KILLS: usize = 6;

fn peak_megabytes(process: &Child) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", process.id().unwrap())).unwrap_or_default();
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
    line.map_or(0, |line| line.trim().trim_end_matches(" kB").parse::<u64>().unwrap() / 1024)
}

#[tokio::test(flavor = "multi_thread")]
#[expect(clippy::print_stdout, reason = "the figures of a large run")]
async fn no_run_is_lost_published_twice_or_paid_for_again() {
    let count: usize = std::env::var("VIBEPROOF_SOAK_RUNS").map_or(12, |count| count.parse().unwrap());
    let vendor = models_with(|request| {
        if request.model.contains("opus") && request.mentions("soak/flawed") { CRASHES.reply() } else { SOUND.reply() }
    });
    let (vendor, mut postgres) = (vendor.await, postgres::Postgres::start());
    let machines: [Product; 5] = std::array::from_fn(|_| {
        let machine = product(&vendor).with("VIBEPROOF_DATABASE_URL", &postgres.url);
        machine.write("home/config.toml", "queue_limit = 1000\nruns_at_once = 2\n[caps]\nrun_usd = 10\nday_usd = 1000");
        machine
    });
    let (one, other) =
        tokio::join!(Served::start(&machines[3], &["--no-worker"]), Served::start(&machines[4], &["--no-worker"]));
    let mut workers = [0, 1, 2].map(|index| background(&machines[index], &["worker"]));

    let (start, mut runs, mut worker_peak) = (Instant::now(), Vec::new(), 0);
    for number in 0..count {
        let order = json!({ "request": format!("soak/{}-{number}", if number % 4 == 0 { "flawed" } else { "sound" }), "level": "quick" });
        let (first, second) = tokio::join!(one.json("api/apps", Some(&order)), other.json("api/apps", Some(&order)));
        let named: BTreeSet<_> =
            [&first, &second].iter().filter_map(|it| it["run"].as_str().map(str::to_owned)).collect();
        assert_eq!(named.len(), 1, "one path, one run");
        runs.extend(named);
    }
    for kill in 1..=KILLS {
        until("progress", async || (vendor.requests().len() >= kill * count / (KILLS + 1)).then_some(())).await;
        let index = kill % workers.len();
        worker_peak = worker_peak.max(peak_megabytes(&workers[index]));
        workers[index].kill().await.unwrap();
        workers[index] = background(&machines[index], &["worker"]);
        if kill == KILLS / 2 {
            tokio::task::block_in_place(|| postgres.restart());
        }
    }

    for (number, run) in runs.iter().enumerate() {
        let server = [&one, &other][number % 2];
        let path = format!("api/runs/{run}");
        until("the run's end", async || server.json(&path, None).await["outcome"].is_object().then_some(())).await;
        let events = server.call(&format!("{path}/events"), None).await.unwrap().text().await.unwrap();
        assert_eq!(events.matches(r#""type":"finished""#).count(), 1, "{events}");

        let record = machines[3].run(&["stats", run]).await.json;
        let steps = if number % 4 == 0 { 2 } else { 1 };
        assert_eq!(verdict(&record["outcome"]), ("reached", "runs", steps), "{record}");
        let answered = |call: &&Value| call["failure"].is_null() && call["role"] != "learn";
        let paid = record["calls"].as_array().unwrap().iter().filter(answered).count();
        assert_eq!([record["versions"].as_array().unwrap().len(), paid], [steps as usize; 2], "{record}");
    }
    let (asked, needed) = (requests(&vendor, Asked::Author).len(), count + count.div_ceil(4));
    assert!(asked <= needed + 2 * KILLS, "only a call that a kill cut short is made again, but {asked} were made");
    println!(
        "{count} runs in {:.0} s, {asked} calls for {needed} replies; peak memory: server {} MB, worker {} MB",
        start.elapsed().as_secs_f64(),
        peak_megabytes(&one.process).max(peak_megabytes(&other.process)),
        workers.iter().map(peak_megabytes).fold(worker_peak, u64::max),
    );
}

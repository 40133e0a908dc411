//! From the model's last token to the app's first paint in the studio, in a browser with its own clock.

use std::process::Stdio;
use std::time::{Duration, UNIX_EPOCH};

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::json;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;
use tokio::sync::watch;
use vibeproof_model::scripted::{Answer, Pace};
use vibeproof_model::{Recording, Role};

use crate::inputs;
use crate::memory::Memory;
use crate::served::Served;
use crate::table::{Cell, Interface, Sample, Table};
use crate::tally::{models_with, product};

const SAMPLES: usize = 3;
/// The last three seconds of a reply come at about 100 tokens a second. The rest, which would take minutes, comes at
/// once, and so leaves less time for work ahead than a real model does.
const CHUNK_BYTES: usize = 512;
const PAUSE: Duration = Duration::from_millis(180);
const SLOW_CHUNKS: usize = 17;
const PATIENCE: Duration = Duration::from_secs(120);
const PAINTED: &str = "painted at ";

pub async fn measure(table: &mut Table, recordings: &[String]) {
    if recordings.is_empty() {
        time(table, "last token to screen", 1, || inputs::reply(1)).await;
        time(table, "last token to screen", 10, || inputs::reply(10)).await;
        time(table, "last token to screen, new packages", 1, inputs::with_new_packages).await;
    }
    for file in recordings {
        let reply = inputs::replies(&Recording::read(file.as_ref()).unwrap(), Role::Generate).swap_remove(0);
        time(table, &format!("last token to screen, {file}"), 1, || reply.clone()).await;
    }
}

async fn time(table: &mut Table, feature: &str, size: usize, reply: impl Fn() -> String) {
    let interface = Interface::Studio;
    if !table.wants(feature, interface) {
        return;
    }
    let (next_answer, answer) = watch::channel(Answer::spend_limit());
    let vendor = models_with(move |_| answer.borrow().clone()).await;
    let product = product(&vendor);
    let served = Served::quick(&product).await;
    let (memory, mut samples) = (Memory::of(&served.process), Vec::new());
    for number in 0..SAMPLES {
        let pace = Pace { chunks: SLOW_CHUNKS, pause: PAUSE, ..Pace::default() };
        next_answer.send_replace(Answer::text(marked(&reply())).split_every(CHUNK_BYTES).paced(pace.clone()));
        let painted = first_paint(&served.url(&format!("/create/app-{number}"))).await;
        let last_token = pace.ended.get().expect("the reply has ended").duration_since(UNIX_EPOCH).unwrap();
        samples.push(Sample { time: Some(painted - last_token), megabytes: memory.peak() });

        // The probe would take the processor from the next sample.
        let run = &served.get(&format!("apps/app-{number}")).await["runs"][0]["id"];
        served.send(reqwest::Method::POST, &format!("runs/{}/stop", run.as_str().unwrap()), Some(json!({}))).await;
        served.events(run, "").await;
    }
    table.put(Cell { feature, interface, size }, samples);
}

/// The app logs the time of its first paint, and has a stylesheet that no earlier app had, as every real one does.
fn marked(reply: &str) -> String {
    let observer = format!(
        "new PerformanceObserver((list) => list.getEntriesByName(\"first-contentful-paint\")\
         .forEach((paint) => console.log(\"{PAINTED}\" + (performance.timeOrigin + paint.startTime))))\
         .observe({{ type: \"paint\", buffered: true }});"
    );
    let entry = reply.rfind(" App.tsx\n").expect("the reply has an App.tsx");
    let (before, after) = reply.split_at(entry + reply[entry..].find("\nexport default").expect("it exports the app"));
    let own_style = format!(":root {{\n  --edition: {};", fastrand::u32(..));
    format!("{before}\n{observer}{after}").replacen(":root {", &own_style, 1)
}

/// Opens the address in a browser that nothing drives, and returns the time since 1970 that the app logs.
async fn first_paint(url: &str) -> Duration {
    let profile = tempfile::tempdir().unwrap();
    let mut command = Command::new(vibeproof_browser::find_browser().expect("there is a browser"));
    // As on a desktop, the app's frame needs a process of its own.
    command.args(["--headless", "--site-per-process", "--window-size=1440,900", "--enable-logging=stderr"]);
    command.args(["--no-first-run", "--no-proxy-server", "--disable-background-networking", "--disable-dev-shm-usage"]);
    command.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
    command.arg(format!("--user-data-dir={}", profile.path().display())).arg(url);
    command.env_clear().envs(std::env::vars().filter(|(name, _)| ["HOME", "PATH"].contains(&name.as_str())));
    let mut browser = command.stdout(Stdio::null()).stderr(Stdio::piped()).process_group(0).spawn().unwrap();

    let (mut lines, mut log) = (BufReader::new(browser.stderr.take().unwrap()).lines(), String::new());
    let logged = async {
        while let Some(line) = lines.next_line().await.unwrap() {
            match line.split_once(PAINTED).and_then(|(_, rest)| rest.split('"').next()?.parse::<f64>().ok()) {
                Some(milliseconds) => return Some(Duration::from_secs_f64(milliseconds / 1e3)),
                None => log += &format!("{line}\n"),
            }
        }
        None
    };
    let painted = tokio::time::timeout(PATIENCE, logged).await;
    let _ = kill_process_group(Pid::from_raw(browser.id().unwrap() as i32).unwrap(), Signal::KILL);
    browser.wait().await.unwrap();
    painted.ok().flatten().unwrap_or_else(|| panic!("the app never appeared. The browser said:\n{log}"))
}

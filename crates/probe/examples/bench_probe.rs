//! Times a probe of each static site given, with the browser warm: `bench_probe FOLDER...`.
//!
//! `RUST_LOG=vibeproof_probe=debug` shows every step.
#![expect(clippy::print_stdout, reason = "a benchmark prints its figures")]

use std::time::Instant;

use vibeproof_browser::{AppUnderTest, Browser, BrowserOptions};
use vibeproof_host::{Preview, Site};
use vibeproof_packages::Packages;
use vibeproof_probe::{ProbeOptions, probe};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    tracing_subscriber::fmt::init();
    let browser = Browser::new(BrowserOptions::default(), Packages::from_env()?);
    browser.version().await?;
    let mut seconds = Vec::new();
    for folder in std::env::args().skip(1) {
        let mut site = Site::new();
        for entry in walkdir::WalkDir::new(&folder) {
            let entry = entry?;
            if entry.file_type().is_file() {
                let path = format!("/{}", entry.path().strip_prefix(&folder)?.display());
                site.insert(path, std::fs::read(entry.path())?);
            }
        }
        let preview = Preview::start(site.into()).await?;
        let began = Instant::now();
        let report = probe(&browser, &AppUnderTest::generated(preview.url.parse()?), &ProbeOptions::default()).await?;
        let took = began.elapsed().as_secs_f64();
        println!("{folder}: {took:.2} s, {} actions, {} controls", report.actions, report.controls_tried);
        for finding in &report.findings {
            println!("  {:?} {}: {}", finding.severity, finding.kind, finding.message);
            finding
                .steps
                .iter()
                .filter(|_| finding.is_error() || finding.kind.is_everyday())
                .for_each(|step| println!("    - {step}"));
        }
        report.notes.iter().for_each(|note| println!("  Note: {note}"));
        seconds.push(took);
    }
    browser.close().await;
    seconds.sort_by(f64::total_cmp);
    println!("median {:.2} s", seconds.get(seconds.len() / 2).ok_or("name at least one folder")?);
    Ok(())
}

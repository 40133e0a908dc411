//! Times the driver alone: `bench_scenarios SPEC URL [PAGES]` runs a spec's scenarios, launch included.
//!
//! `RUST_LOG=vibeproof_browser=trace` lists each message to and from the browser.
#![expect(clippy::print_stdout, reason = "a benchmark prints its figures")]

use std::error::Error;
use std::time::Instant;

use futures::{StreamExt, TryStreamExt, stream};
use tracing_subscriber::EnvFilter;
use vibeproof_browser::{AppUnderTest, Author, Browser, BrowserOptions};
use vibeproof_packages::Packages;
use vibeproof_spec::Spec;

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    tracing_subscriber::fmt().with_env_filter(EnvFilter::from_default_env()).with_ansi(false).init();
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [spec, url, rest @ ..] = arguments.as_slice() else { return Err("usage: SPEC URL [PAGES]".into()) };
    let max_pages = rest.first().map_or(Ok(2), |pages| pages.parse())?;

    let began = Instant::now();
    let browser = Browser::new(BrowserOptions { max_pages, ..BrowserOptions::default() }, Packages::from_env()?);
    browser.warm();
    let spec = Spec::parse(&fs_err::read_to_string(spec)?)?;
    let (browser, subject) = (&browser, &AppUnderTest::foreign(url.parse()?, false).by(Author::User));
    let run = async |scenario: &vibeproof_spec::Scenario| {
        let asked = Instant::now();
        let mut page = browser.page(subject).await?;
        let opened = asked.elapsed();
        for step in &scenario.steps {
            page.run(step).await.map_err(|error| format!("{step}: {error}"))?;
        }
        println!("open {opened:>7.0?}, {:>2} steps {:>7.0?}", scenario.steps.len(), asked.elapsed() - opened);
        Ok::<_, Box<dyn Error>>(())
    };
    stream::iter(&spec.scenarios).map(run).buffer_unordered(max_pages).try_collect::<()>().await?;
    browser.close().await;
    println!("total {:.0?}", began.elapsed());
    Ok(())
}

//! One browser for all tests, a loopback server for each, and `check`.

use std::sync::LazyLock;
use std::time::Duration;

use axum::Router;
use axum::response::Html;
use tokio::net::TcpListener;
use tokio::runtime::Runtime;
use url::Url;
use vibeproof_browser::{AppUnderTest, Browser, BrowserOptions};
use vibeproof_packages::Packages;
use vibeproof_probe::{ProbeOptions, ProbeReport, probe};

/// The browser's connection lives on this runtime.
pub static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());
pub static BROWSER: LazyLock<Browser> = LazyLock::new(|| {
    Browser::new(BrowserOptions { max_pages: 4, ..BrowserOptions::default() }, Packages::from_env().unwrap())
});

pub const QUICK: ProbeOptions = ProbeOptions { actions: 150, audit: false };

pub async fn serve(routes: Router) -> Url {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap()).parse().unwrap();
    tokio::spawn(async { axum::serve(listener, routes).await });
    url
}

/// Answers every path with this body. In it, `say(text)` adds a line to the page.
pub fn site(body: &str) -> Router {
    let say =
        "const say = (text) => document.body.append(Object.assign(document.createElement('p'), { textContent: text }))";
    let html = Html(format!("<!doctype html><meta charset=utf-8><script>{say}</script><body>{body}"));
    Router::new().fallback(move || async move { html })
}

pub fn report_with(body: &str, options: &ProbeOptions) -> ProbeReport {
    RUNTIME.block_on(async {
        let mut subject = AppUnderTest::generated(serve(site(body)).await);
        // A busy machine takes long to give a page the usual seconds of processor time.
        subject.timeouts.hang = Duration::from_secs(1);
        probe(&BROWSER, &subject, options).await.unwrap()
    })
}

/// Each error as its kind and its steps.
pub fn errors(report: &ProbeReport) -> Vec<String> {
    let steps = |steps: &[vibeproof_spec::Step]| steps.iter().map(|step| format!(" | {step}")).collect::<String>();
    report.errors().map(|finding| format!("{}{}", finding.kind, steps(&finding.steps))).collect()
}

/// The probe finds exactly these errors.
#[track_caller]
pub fn check(body: &str, expected: &[&str]) {
    let report = report_with(body, &QUICK);
    assert_eq!(errors(&report), expected, "{report:#?}", report = ProbeReport { screenshot: None, ..report.clone() });
}

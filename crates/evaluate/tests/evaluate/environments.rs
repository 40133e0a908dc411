//! An app whose every session has its own server, data and origin.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::SystemTime;

use async_trait::async_trait;
use axum::routing::post;
use vibeproof_browser::BrowserError;
use vibeproof_runner::{Environment, Instance};

use super::*;

const APP: &str = "<!doctype html><html lang=en><title>Tally</title><h1>Tally</h1><a href=/about>About</a>
  <button onclick='fetch(`/add`, { method: `POST` }).then(r => r.text()).then(n => out.textContent = `Total: ${n}`)'>Add</button>
  <p id=out></p>";
const ABOUT: &str = "<!doctype html><html lang=en><title>About</title><h1>About</h1><a href=/>Home</a>
  <button onclick='missing()'>Contact</button>";

#[derive(Default)]
struct Calls {
    set_time: AtomicUsize,
    finish: AtomicUsize,
}

#[derive(Clone)]
struct Servers {
    app: AppUnderTest,
    start: usize,
    calls: Arc<Calls>,
}

struct Server {
    url: Url,
    total: Arc<AtomicUsize>,
    parent: Servers,
}

#[async_trait]
impl Environment for Servers {
    fn app(&self) -> &AppUnderTest {
        &self.app
    }

    async fn fresh(&self) -> Result<Box<dyn Instance>, BrowserError> {
        let total = Arc::new(AtomicUsize::new(self.start));
        let shared = total.clone();
        let add = post(move || async move { (shared.fetch_add(1, SeqCst) + 1).to_string() });
        let router = Router::new().route("/add", add).route("/about", axum::routing::get(Html(ABOUT)));
        Ok(Box::new(Server { url: serve(router.fallback(Html(APP))).await, total, parent: self.clone() }))
    }
}

#[async_trait]
impl Instance for Server {
    fn url(&self) -> &Url {
        &self.url
    }

    async fn set_time(&self, now: SystemTime) -> Result<(), BrowserError> {
        if now < SystemTime::UNIX_EPOCH + std::time::Duration::from_secs(86_400 * 365) {
            return Err(BrowserError::Script("no clock before 1971".into()));
        }
        self.parent.calls.set_time.fetch_add(1, SeqCst);
        Ok(())
    }

    async fn finish(&self) -> Result<(), BrowserError> {
        self.parent.calls.finish.fetch_add(1, SeqCst);
        Ok(())
    }

    async fn fork(&self) -> Result<Option<Arc<dyn Environment>>, BrowserError> {
        Ok(Some(Arc::new(Servers { start: self.total.load(SeqCst), ..self.parent.clone() })))
    }
}

/// Its own address answers 404 to everything, so a page that is not from `fresh` fails.
async fn servers() -> Servers {
    Servers { app: AppUnderTest::generated(serve(Router::new()).await), start: 0, calls: Arc::default() }
}

#[tokio::test(flavor = "multi_thread")]
async fn each_scenario_gets_its_own_copy_of_what_setup_left() {
    let steps = "click: Add; see: 'Total: 2'";
    let text = spec("- FR-001: Adds.", &[("One (FR-001)", steps), ("Two (FR-001)", steps)]);
    let bench = Bench::new(&format!("{text}\n## Setup\n```yaml\n- click: Add\n```\n"));
    let (servers, none) = (servers().await, Checks::default());
    let evaluation = bench.evaluator.evaluate(&bench.spec, &servers, &none, None, &bench.options, &|_| {}).await;
    assert_eq!(statuses(&evaluation.unwrap().report), "PASS");
    // Three sessions, with five steps between them.
    assert_eq!((servers.calls.finish.load(SeqCst), servers.calls.set_time.load(SeqCst)), (3, 8));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_probe_follows_links_and_confirms_a_crash_across_origins() {
    let (servers, browser) = (servers().await, Browser::new(BrowserOptions::default(), Packages::from_env().unwrap()));
    let options = vibeproof_probe::ProbeOptions { actions: 60, audit: false };
    let report = vibeproof_probe::probe(&browser, &servers, &options).await.unwrap();
    let errors: Vec<_> = report.errors().collect();
    assert_eq!(errors.len(), 1, "{errors:?}");
    assert_eq!(vibeproof_spec::steps_to_yaml(&errors[0].steps).trim(), "- click: About\n- click: Contact");
    assert!(errors[0].stack[0].url.starts_with(servers.app.url.as_str()), "{errors:?}");
}

#[tokio::test(flavor = "multi_thread")]
async fn our_own_error_in_one_step_leaves_only_that_scenario_inconclusive() {
    let steps = "click: Add; see: 'Total: 1'";
    let troubled = format!("clock: 1970-06-01T10:00; {steps}");
    let bench =
        Bench::new(&spec("- FR-001: Adds.\n- FR-002: Adds too.", &[("A (FR-001)", &troubled), ("B (FR-002)", steps)]));
    let (servers, none) = (servers().await, Checks::default());
    let evaluation = bench.evaluator.evaluate(&bench.spec, &servers, &none, None, &bench.options, &|_| {}).await;
    let report = evaluation.unwrap().report;
    assert_eq!(statuses(&report), "UNTESTED PASS");
    assert!(report.is_unproven() && report.evidence().is_empty());
    assert!(report.doubts[0].contains("step 2") && report.doubts[0].contains("no clock"), "{:?}", report.doubts);
}

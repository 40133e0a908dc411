//! A person at a browser, described by steps.

use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde_json::Value;
use vibeproof_browser::{AppUnderTest, Author, Browser, BrowserOptions, Page, StepError};
use vibeproof_packages::Packages;
use vibeproof_spec::parse_steps;

/// A step may wait for a whole run, on a busy machine.
const PATIENCE: Duration = Duration::from_secs(600);

pub struct Visitor {
    pub page: Page,
}

impl Visitor {
    pub async fn at(url: &str) -> Self {
        let browser = Browser::new(BrowserOptions::default(), Packages::from_env().unwrap());
        let subject = AppUnderTest::foreign(url.parse().unwrap(), true).by(Author::User);
        Self { page: browser.page(&subject).await.unwrap() }
    }

    /// Each step is tried until it holds, since the page waits for another process. A crash fails at once.
    pub async fn does(&mut self, steps: &str) {
        for step in parse_steps(steps).unwrap() {
            let start = Instant::now();
            while let Err(error) = self.page.run(&step).await {
                if matches!(error, StepError::Crash { .. }) || start.elapsed() > PATIENCE {
                    panic!("{step}: {error}\n{}", self.page.text().await.unwrap_or_default());
                }
                tokio::time::sleep(Duration::from_millis(200)).await;
            }
        }
    }

    /// axe-core finds nothing serious, and the page is no wider than its window.
    pub async fn is_accessible(&mut self) {
        let (violations, address) = (self.page.axe().await.unwrap(), self.reads::<String>("location.href").await);
        let is_serious = |found: &&Value| found["impact"] == "serious" || found["impact"] == "critical";
        assert_eq!(violations.as_array().unwrap().iter().find(is_serious), None, "{address}");
        assert!(self.reads::<bool>("document.documentElement.scrollWidth <= innerWidth").await, "{address}");
    }

    pub async fn reads<T: DeserializeOwned>(&mut self, expression: &str) -> T {
        self.page.evaluate(expression).await.unwrap()
    }
}

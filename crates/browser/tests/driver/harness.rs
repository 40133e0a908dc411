//! One browser for all tests, a loopback server for each, and `check`.

use std::sync::{Arc, LazyLock, Mutex};

use axum::Router;
use axum::extract::Request;
use axum::middleware::{Next, from_fn};
use axum::response::Html;
use tokio::net::TcpListener;
use tokio::runtime::Runtime;
use url::Url;
use vibeproof_browser::{AppUnderTest, Author, Browser, BrowserOptions, Page, StepError};
use vibeproof_packages::Packages;
use vibeproof_spec::parse_steps;

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());
pub static BROWSER: LazyLock<Browser> =
    LazyLock::new(|| own_browser(BrowserOptions { max_pages: 8, ..BrowserOptions::default() }));

pub fn own_browser(options: BrowserOptions) -> Browser {
    Browser::new(options, Packages::from_env().unwrap())
}

/// The shared browser's connection lives on this runtime.
pub fn block_on<T>(test: impl Future<Output = T>) -> T {
    RUNTIME.block_on(test)
}

pub struct Server {
    pub url: Url,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Server {
    pub async fn start(routes: Router) -> Self {
        Self::start_on(TcpListener::bind("127.0.0.1:0").await.unwrap(), routes)
    }

    pub fn start_on(listener: TcpListener, routes: Router) -> Self {
        let url = format!("http://{}/", listener.local_addr().unwrap()).parse().unwrap();
        let requests = Arc::<Mutex<Vec<String>>>::default();
        let log = requests.clone();
        let routes = routes.layer(from_fn(move |request: Request, next: Next| {
            log.lock().unwrap().push(format!("{} {}", request.method(), request.uri()));
            next.run(request)
        }));
        tokio::spawn(async { axum::serve(listener, routes).await });
        Self { url, requests }
    }

    /// Every request so far, as `GET /path`.
    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().iter().filter(|line| !line.ends_with("favicon.ico")).cloned().collect()
    }

    pub fn writes(&self) -> Vec<String> {
        self.requests().into_iter().filter(|line| !line.starts_with("GET") && !line.starts_with("OPTIONS")).collect()
    }

    /// The app, for steps that the user wrote.
    pub fn subject(&self) -> AppUnderTest {
        AppUnderTest::foreign(self.url.clone(), false).by(Author::User)
    }
}

/// Answers every path with this body. In it, `say(text)` adds a line to the page.
pub fn site(body: &str) -> Router {
    let say =
        "const say = (text) => document.body.append(Object.assign(document.createElement('p'), { textContent: text }))";
    let html = Html(format!("<!doctype html><meta charset=utf-8><script>{say}</script><body>{body}"));
    Router::new().fallback(move || async move { html })
}

pub async fn open(body: &str) -> Page {
    BROWSER.page(&Server::start(site(body)).await.subject()).await.unwrap()
}

/// Runs steps that are written one a line, without their dashes.
pub async fn run(page: &mut Page, steps: &str) -> Result<(), StepError> {
    for line in steps.lines().map(str::trim).filter(|line| !line.is_empty()) {
        page.run(&parse_steps(&format!("- {line}")).unwrap()[0]).await?;
    }
    Ok(())
}

/// The steps must hold.
#[track_caller]
pub fn check(body: &str, steps: &str) {
    check_failures(body, steps, &[]);
}

/// The steps must hold. Then each further step must fail, as `Kind: message`.
#[track_caller]
pub fn check_failures(body: &str, steps: &str, failures: &[(&str, &str)]) {
    let (held, found) = block_on(async {
        let mut page = open(body).await;
        let held = run(&mut page, steps).await;
        let mut found = Vec::new();
        for (step, _) in failures {
            found.push(run(&mut page, step).await.map_or_else(|error| summary(&error), |()| "it held".to_owned()));
        }
        (held, found)
    });
    assert_eq!(held, Ok(()));
    assert_eq!(found, failures.iter().map(|(_, expected)| *expected).collect::<Vec<_>>());
}

fn summary(error: &StepError) -> String {
    match error {
        StepError::Target { problem, message } => format!("{problem:?}: {message}"),
        StepError::Unmet(message) => format!("Unmet: {message}"),
        StepError::Refused(message) => format!("Refused: {message}"),
        other => other.to_string(),
    }
}

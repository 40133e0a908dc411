//! A tab in a browser context of its own. It is cleaned and reused, which is several times faster than a new one.

use std::sync::Arc;
use std::time::Duration;

use futures::future::try_join_all;
use serde_json::{Value, json};
use tokio::sync::watch;
use url::Url;

use crate::activity::Activity;
use crate::cdp::{Session, text};
use crate::chromium::Chromium;
use crate::loading::Loading;
use crate::process::DEAD_PROXY;
use crate::subject::is_loopback;
use crate::traffic::{self, Rules};
use crate::{AppUnderTest, Author, BrowserError, Policy, StepError, Viewport};

/// A command that gets no answer for this long, from a page that is not even busy, is given up.
pub(crate) const SILENCE_LIMIT: Duration = Duration::from_secs(120);
/// The page is laid out for its viewport, but only this corner is drawn, until a screenshot asks for more.
const WINDOW_SIDE: u32 = 16;

/// Disposes of the context, also when the tab is never finished.
struct ContextGuard {
    chromium: Arc<Chromium>,
    id: String,
}

impl Drop for ContextGuard {
    fn drop(&mut self) {
        self.chromium.dispose(&self.id);
    }
}

pub(crate) struct Tab {
    pub session: Session,
    pub activity: watch::Sender<Activity>,
    /// Whether a page has been opened in it.
    pub used: bool,
    pub debugging: bool,
    context: ContextGuard,
    policy: Policy,
    init_script: Option<Arc<str>>,
    viewport: Option<Viewport>,
    /// The script that hands the next document its clock and seed.
    start_script: Option<Value>,
}

pub(crate) fn rules_for(subject: &AppUnderTest, author: Author) -> Rules {
    Rules {
        origin: subject.url.origin(),
        hold_writes: subject.policy.blocks_writes_of(author),
        may_leave: author == Author::User && !subject.policy.confined,
    }
}

/// Routes everything but the app's own host and port to a proxy that does not exist.
fn confinement(url: &Url) -> Value {
    let own = format!("{}:{}", url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or_default());
    json!({ "proxyServer": format!("http://{DEAD_PROXY}"), "proxyBypassList": format!("<-loopback>;{own}") })
}

impl Tab {
    pub async fn open(chromium: Arc<Chromium>, subject: &AppUnderTest, driver: &str) -> Result<Self, BrowserError> {
        let confined = subject.policy.confined;
        let options = if confined { confinement(&subject.url) } else { json!({}) };
        let created = chromium.ask("Target.createBrowserContext", options).await?;
        let context = ContextGuard { id: text(&created["browserContextId"]).to_owned(), chromium };
        let (id, chromium) = (&context.id, &context.chromium);

        let (rules, folder) = (rules_for(subject, subject.author), chromium.process.folder().join("downloads"));
        let loading = Loading::new(chromium.long_polls.clone());
        let activity = watch::Sender::new(Activity::new(rules, confined, loading, folder.clone()));
        let attached = chromium.register(id, activity.clone());
        let target = json!({
            "url": "about:blank", "browserContextId": id, "width": WINDOW_SIDE, "height": WINDOW_SIDE, "newWindow": true,
        });
        let downloads = json!({
            "behavior": "allowAndName", "browserContextId": id, "downloadPath": folder, "eventsEnabled": true,
        });
        let root = &chromium.root;
        tokio::try_join!(
            root.call("Target.createTarget", target),
            root.call("Browser.setDownloadBehavior", downloads)
        )?;
        let session = attached.await.map_err(|_| BrowserError::Gone)?;

        let init = subject.init_script.as_ref().map(|script| format!("__vibeproof.afterStart(() => {{\n{script}\n}})"));
        let scripts = std::iter::once(driver).chain(init.as_deref());
        let self_signed = subject.url.scheme() == "https" && is_loopback(&subject.url);
        let setup = [
            ("Page.enable", json!({})),
            ("Runtime.enable", json!({})),
            ("Runtime.addBinding", json!({ "name": "__vibeproofReport" })),
            ("Network.enable", json!({ "maxTotalBufferSize": 0, "maxResourceBufferSize": 0 })),
            // The next version of an app is served at the same addresses.
            ("Network.setCacheDisabled", json!({ "cacheDisabled": true })),
            ("Fetch.enable", traffic::interception(subject.policy.blocks_writes_of(Author::Tool))),
            ("Performance.enable", json!({})),
            ("Animation.enable", json!({})),
            ("Animation.setPlaybackRate", json!({ "playbackRate": 0 })),
            ("Emulation.setFocusEmulationEnabled", json!({ "enabled": true })),
            ("Page.setInterceptFileChooserDialog", json!({ "enabled": true })),
        ]
        .into_iter()
        // A dev server on this machine signs its own certificate.
        .chain(self_signed.then(|| ("Security.setIgnoreCertificateErrors", json!({ "ignore": true }))))
        .chain(scripts.map(|source| ("Page.addScriptToEvaluateOnNewDocument", json!({ "source": source }))))
        .chain([("Runtime.runIfWaitingForDebugger", json!({}))]);
        try_join_all(setup.map(|(method, params)| session.call(method, params))).await?;
        let (policy, init_script) = (subject.policy, subject.init_script.clone());
        Ok(Self {
            session,
            activity,
            used: false,
            debugging: false,
            context,
            policy,
            init_script,
            viewport: None,
            start_script: None,
        })
    }

    /// Sends a command about this tab's browser context.
    pub async fn ask_context(&self, method: &'static str, mut params: Value) -> Result<Value, StepError> {
        params["browserContextId"] = json!(self.context.id);
        self.answered(self.context.chromium.root.call(method, params), SILENCE_LIMIT).await
    }

    pub fn can_serve(&self, subject: &AppUnderTest) -> bool {
        let activity = self.activity.borrow();
        activity.is_reusable()
            && activity.rules.origin == subject.url.origin()
            && (self.policy, &self.init_script) == (subject.policy, &subject.init_script)
    }

    pub async fn resize(&mut self, viewport: Viewport, hang: Duration) -> Result<(), StepError> {
        if self.viewport.replace(viewport) != Some(viewport) {
            let Viewport { width, height } = viewport;
            let metrics = json!({
                "width": width, "height": height, "deviceScaleFactor": 1, "mobile": false, "dontSetVisibleSize": true,
            });
            self.answered(self.session.call("Emulation.setDeviceMetricsOverride", metrics), hang).await?;
        }
        Ok(())
    }

    /// Gives the next document these settings for `start` in `page/main.js`.
    pub async fn plan_start(&mut self, settings: &Value, hang: Duration) -> Result<(), StepError> {
        let source = format!("__vibeproof.start({settings})");
        let added = self.session.call("Page.addScriptToEvaluateOnNewDocument", json!({ "source": source }));
        if let Some(identifier) = self.start_script.take() {
            self.session.tell("Page.removeScriptToEvaluateOnNewDocument", json!({ "identifier": identifier }));
        }
        self.start_script = Some(self.answered(added, hang).await?["identifier"].take());
        Ok(())
    }
}

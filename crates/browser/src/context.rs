//! A browser context: one person's cookies and storage, and the tabs, popups and workers that share them.

use std::path::PathBuf;
use std::sync::Arc;

use futures::future::try_join_all;
use serde_json::{Value, json};
use tokio::sync::{Mutex, mpsc, oneshot, watch};
use url::Url;
use vibeproof_spec::Device;

use crate::activity::Activity;
use crate::app::is_loopback;
use crate::cdp::{Reply, Session, text};
use crate::chromium::Chromium;
use crate::loading::{Loading, LongPolls};
use crate::process::UNREACHABLE_PROXY;
use crate::tab::{add_start_script, device_metrics, rules_for};
use crate::traffic;
use crate::{AppUnderTest, Author, BrowserError, Policy};

/// Further popups load nothing, so that an app which opens them in a loop cannot use up the memory.
const MAX_TABS: usize = 12;

type Command = (&'static str, Value);

/// What is fixed when a context is created. A context is reused only for the same settings.
#[derive(PartialEq)]
pub(crate) struct ContextSettings {
    policy: Policy,
    init_script: Option<Arc<str>>,
    device: Device,
    timezone: Option<String>,
}

impl ContextSettings {
    pub fn of(app: &AppUnderTest) -> Self {
        let (init_script, timezone) = (app.init_script.clone(), app.timezone.clone());
        Self { policy: app.policy, init_script, device: app.device, timezone }
    }
}

/// A page that has been sent its setup commands.
pub(crate) struct AttachedPage {
    pub session: Session,
    pub activity: watch::Sender<Activity>,
    pub setup_replies: Vec<Reply>,
    /// A popup gets its opener's start script.
    pub start_script: Option<Reply>,
}

/// Disposes of the context on drop.
pub(crate) struct BrowserContext {
    pub chromium: Arc<Chromium>,
    pub id: String,
    pub settings: ContextSettings,
    pub popups: Mutex<mpsc::UnboundedReceiver<AttachedPage>>,
}

impl Drop for BrowserContext {
    fn drop(&mut self) {
        self.chromium.dispose(&self.id);
    }
}

impl BrowserContext {
    pub async fn create(chromium: Arc<Chromium>, app: &AppUnderTest, driver: &str) -> Result<Self, BrowserError> {
        let options = if app.policy.confined { confinement(&app.url) } else { json!({}) };
        let created = chromium.ask("Target.createBrowserContext", options).await?;
        let id = text(&created["browserContextId"]).to_owned();
        let download_folder = chromium.process.folder().join("downloads");
        let downloads = json!({
            "behavior": "allowAndName", "browserContextId": id, "downloadPath": download_folder, "eventsEnabled": true,
        });
        chromium.root.tell("Browser.setDownloadBehavior", downloads);
        let (popups, opened) = mpsc::unbounded_channel();
        let targets = Targets {
            setup: setup_commands(app, driver),
            rules: rules_for(app, app.author),
            confined: app.policy.confined,
            long_polls: chromium.long_polls.clone(),
            download_folder,
            tabs: Vec::new(),
            sessions: Vec::new(),
            requested_tab: None,
            popups,
            loads_popups: false,
            offline: false,
        };
        chromium.register(&id, targets);
        Ok(Self { chromium, id, settings: ContextSettings::of(app), popups: Mutex::new(opened) })
    }

    /// Opens an empty page in a window of that size.
    pub async fn open_page(&self, width: u32, height: u32) -> Result<AttachedPage, BrowserError> {
        let (sender, attached) = oneshot::channel();
        self.chromium.with_targets(&self.id, |targets| targets.requested_tab = Some(sender));
        let target = json!({
            "url": "about:blank", "browserContextId": self.id, "width": width, "height": height, "newWindow": true,
        });
        self.chromium.root.call("Target.createTarget", target).await?;
        let mut page = attached.await.map_err(|_| BrowserError::Gone)?;
        try_join_all(page.setup_replies.drain(..)).await?;
        Ok(page)
    }

    /// Whether popups load and become tabs. Otherwise they stay empty.
    pub fn set_loads_popups(&self, loads: bool) {
        self.chromium.with_targets(&self.id, |targets| targets.loads_popups = loads);
    }

    /// Applies to every tab and worker, also to those that start later.
    pub async fn set_offline(&self, offline: bool) {
        let replies = self.chromium.with_targets(&self.id, |targets| {
            targets.offline = offline;
            for tab in &targets.tabs {
                tab.send_modify(|activity| (activity.offline, activity.dirty) = (offline, true));
            }
            targets.sessions.iter().map(|session| set_network(session, offline)).collect::<Vec<_>>()
        });
        // A tab or worker that has ended answers with an error.
        futures::future::join_all(replies.unwrap_or_default()).await;
    }
}

/// The tabs and workers of a context, as the event router sees them.
pub(crate) struct Targets {
    setup: Vec<Command>,
    rules: traffic::Rules,
    confined: bool,
    long_polls: LongPolls,
    download_folder: PathBuf,
    pub tabs: Vec<watch::Sender<Activity>>,
    /// Of the tabs and the workers.
    sessions: Vec<Session>,
    requested_tab: Option<oneshot::Sender<AttachedPage>>,
    popups: mpsc::UnboundedSender<AttachedPage>,
    loads_popups: bool,
    offline: bool,
}

impl Targets {
    /// Sets a new target up and lets it start. It must not wait for anything: a popup blocks its opener until then.
    pub fn on_attached(&mut self, session: &Session, target: &Value) {
        for tab in &self.tabs {
            tab.send_modify(|activity| activity.dirty = true);
        }
        let is_page = target["type"] == "page";
        if let Some(requested) = self.requested_tab.take_if(|_| is_page && target["openerId"].is_null()) {
            requested.send(self.attach_page(session, target, false)).ok();
        } else if is_page && self.loads_popups && self.tabs.len() < MAX_TABS {
            let popup = self.attach_page(session, target, true);
            self.popups.send(popup).ok();
        } else if is_page {
            block_popup(session);
        } else if let Some(first_tab) = self.tabs.first() {
            apply_rules_to_worker(session, first_tab.clone());
            self.track(session);
        }
        session.tell("Runtime.runIfWaitingForDebugger", json!({}));
    }

    fn attach_page(&mut self, session: &Session, target: &Value, is_popup: bool) -> AttachedPage {
        let loading = Loading::new(self.long_polls.clone());
        let mut state = Activity::new(self.rules.clone(), self.confined, loading, self.download_folder.clone());
        state.main_frame = text(&target["targetId"]).to_owned();
        (state.dirty, state.offline) = (!self.tabs.is_empty(), self.offline);
        let opener = self.tabs.iter().find(|tab| target["openerId"] == tab.borrow().main_frame).or(self.tabs.first());
        if let Some(opener) = opener.filter(|_| is_popup) {
            state.inherit_from_opener(&opener.borrow());
        }
        let (viewport, start) = (state.viewport, state.start_settings.clone());
        let activity = watch::Sender::new(state);
        let listener = activity.clone();
        session.listen(move |session, method, event| {
            listener.send_modify(|activity| activity.on_event(session, method, event));
        });
        let setup_replies = self.setup.iter().map(|(method, params)| session.call(method, params.clone())).collect();
        if let Some(viewport) = viewport {
            session.tell("Emulation.setDeviceMetricsOverride", device_metrics(viewport));
        }
        let start_script = start.map(|settings| add_start_script(session, &settings));
        self.tabs.push(activity.clone());
        self.track(session);
        AttachedPage { session: session.clone(), activity, setup_replies, start_script }
    }

    fn track(&mut self, session: &Session) {
        if self.offline {
            drop(set_network(session, true));
        }
        self.sessions.push(session.clone());
    }
}

fn set_network(session: &Session, offline: bool) -> Reply {
    let conditions = json!({ "offline": offline, "latency": 0, "downloadThroughput": -1, "uploadThroughput": -1 });
    session.call("Network.emulateNetworkConditions", conditions)
}

fn block_popup(session: &Session) {
    session.listen(|session, method, event| match method {
        "Fetch.requestPaused" => {
            session.tell("Fetch.failRequest", json!({ "requestId": event["requestId"], "errorReason": "Aborted" }));
        }
        // A popup shares its opener's thread, which an open dialog would block.
        "Page.javascriptDialogOpening" => session.tell("Page.handleJavaScriptDialog", json!({ "accept": true })),
        _ => {}
    });
    session.tell("Page.enable", json!({}));
    session.tell("Fetch.enable", json!({}));
}

fn apply_rules_to_worker(session: &Session, tab: watch::Sender<Activity>) {
    session.listen(move |session, method, event| {
        if method == "Fetch.requestPaused" {
            tab.send_modify(|activity| activity.on_paused(session, event));
        }
    });
    session.tell("Network.enable", json!({ "maxTotalBufferSize": 0, "maxResourceBufferSize": 0 }));
    session.tell("Fetch.enable", traffic::interception(true));
}

/// Routes everything but the app's own host and port to a proxy that does not exist.
fn confinement(url: &Url) -> Value {
    let own = format!("{}:{}", url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or_default());
    json!({ "proxyServer": format!("http://{UNREACHABLE_PROXY}"), "proxyBypassList": format!("<-loopback>;{own}") })
}

/// What every tab of the context is sent before it starts.
fn setup_commands(app: &AppUnderTest, driver: &str) -> Vec<Command> {
    let mut commands = vec![
        ("Page.enable", json!({})),
        ("Runtime.enable", json!({})),
        ("Runtime.addBinding", json!({ "name": "__vibeproofReport" })),
        ("Network.enable", json!({ "maxTotalBufferSize": 0, "maxResourceBufferSize": 0 })),
        // The next version of an app is served at the same addresses.
        ("Network.setCacheDisabled", json!({ "cacheDisabled": true })),
        ("Fetch.enable", traffic::interception(app.policy.blocks_writes_of(Author::Tool))),
        ("Performance.enable", json!({})),
        ("Animation.enable", json!({})),
        ("Animation.setPlaybackRate", json!({ "playbackRate": 0 })),
        ("Emulation.setFocusEmulationEnabled", json!({ "enabled": true })),
        ("Page.setInterceptFileChooserDialog", json!({ "enabled": true })),
    ];
    // A dev server on this machine signs its own certificate.
    if app.url.scheme() == "https" && is_loopback(&app.url) {
        commands.push(("Security.setIgnoreCertificateErrors", json!({ "ignore": true })));
    }
    if app.device == Device::Phone {
        commands.push(("Emulation.setTouchEmulationEnabled", json!({ "enabled": true, "maxTouchPoints": 5 })));
    }
    commands.extend(app.timezone.iter().map(|zone| ("Emulation.setTimezoneOverride", json!({ "timezoneId": zone }))));
    // A popup's first page can take over the window of its empty document, where the driver already ran.
    let driver = format!("window.__vibeproof ?? {driver}");
    let init = app.init_script.as_ref().map(|script| format!("__vibeproof.afterStart(() => {{\n{script}\n}})"));
    let scripts = std::iter::once(driver).chain(init);
    commands.extend(scripts.map(|source| ("Page.addScriptToEvaluateOnNewDocument", json!({ "source": source }))));
    commands
}

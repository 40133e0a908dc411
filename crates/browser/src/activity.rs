//! What a tab is doing, kept up to date from the protocol's events.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::path::PathBuf;

use serde_json::{Value, json};
use url::Url;
use vibeproof_spec::{DialogAnswer, Frame};

use crate::app::is_loopback;
use crate::cdp::{CLOSED, Session, text};
use crate::crash::{describe_value, protocol_frame, read_crash};
use crate::loading::{Load, LoadKind, Loading};
use crate::traffic::{HELD, History, Rules};
use crate::{BrowserError, Crash, Effect, StepError, Trigger, Viewport};

const MAX_EFFECTS: usize = 5000;
/// Added to the seed for each popup, so that it does not draw the numbers of its opener.
const POPUP_SEED_STEP: u64 = 32_452_843;
const MAX_FRAMES: usize = 10;
/// A script that opens this many dialogs in one step is in a loop.
const MAX_DIALOGS: usize = 200;

pub(crate) struct Download {
    pub path: PathBuf,
    pub name: String,
    pub ended: bool,
}

impl Drop for Download {
    fn drop(&mut self) {
        fs_err::remove_file(&self.path).ok();
    }
}

/// A frame from another origin, which the top page's script cannot see into.
#[derive(Clone, Debug)]
pub(crate) struct ForeignFrame {
    pub context: i64,
    pub frame: String,
}

/// What belongs to one page, from the tab's reset to the next.
#[derive(Default)]
pub(crate) struct PageState {
    pub effects: Vec<Effect>,
    /// See [`crate::People::coverage`].
    pub coverage: BTreeSet<String>,
    pub history: History,
    pub crashes: Vec<(Value, Crash)>,
    pub downloads: Vec<Download>,
    pub next_dialog: Option<DialogAnswer>,
    pub dialogs_in_step: usize,
    /// The node of the file field that last opened a chooser.
    pub file_chooser: Option<Value>,
    pub documents: u32,
    /// How many requests have been waited for.
    pub requests: u32,
    pub opened_database: bool,
    /// It has a WebSocket or an event stream, other than a dev server's.
    pub opened_socket: bool,
    /// The addresses of the windows that it opened, until each is taken up as a tab.
    pub popups: VecDeque<String>,
    /// Where the page was when it was found to hang, if a debugger was attached.
    pub paused_at: Option<Vec<Frame>>,
    pub wants_pause: bool,
    downloads_asked: usize,
    popups_opened: u64,
}

pub(crate) struct Activity {
    pub rules: Rules,
    pub main_frame: String,
    pub url: String,
    pub status: Option<u16>,
    /// How often the address has been set, also to what it was.
    pub moves: u32,
    pub page: PageState,
    pub loading: Loading,
    pub foreign_frames: Vec<ForeignFrame>,
    /// Why the tab can no longer be used: it hung, crashed or was closed.
    pub lost: Option<StepError>,
    /// It holds state that a reset would miss: another origin's, a popup's or a worker's.
    pub dirty: bool,
    pub viewport: Option<Viewport>,
    /// What the next document is started with.
    pub start_settings: Option<Value>,
    pub offline: bool,
    /// The app has closed this tab.
    pub closed: bool,
    is_popup: bool,
    confined: bool,
    frames: HashMap<i64, String>,
    /// The address of each script, while a debugger is attached.
    scripts: HashMap<String, Value>,
    download_folder: PathBuf,
}

impl Activity {
    pub fn new(rules: Rules, confined: bool, loading: Loading, download_folder: PathBuf) -> Self {
        Self {
            rules,
            confined,
            main_frame: String::new(),
            url: String::new(),
            status: None,
            moves: 0,
            page: PageState::default(),
            foreign_frames: Vec::new(),
            lost: None,
            dirty: false,
            viewport: None,
            start_settings: None,
            offline: false,
            closed: false,
            is_popup: false,
            frames: HashMap::new(),
            scripts: HashMap::new(),
            loading,
            download_folder,
        }
    }

    /// Makes this tab a popup, with its opener's rules, size and clock.
    pub fn inherit_from_opener(&mut self, opener: &Self) {
        (self.is_popup, self.rules, self.viewport) = (true, opener.rules.clone(), opener.viewport);
        self.page.history = opener.page.history.clone();
        self.start_settings.clone_from(&opener.start_settings);
        if let Some(seed) = self.start_settings.as_mut().map(|settings| &mut settings["seed"]) {
            *seed = json!(seed.as_u64().map(|seed| (seed + POPUP_SEED_STEP * opener.page.popups_opened) as u32));
        }
    }

    pub fn is_reusable(&self) -> bool {
        self.lost.is_none() && !self.dirty && self.loading.is_empty() && self.rules.is_app_origin(&self.url)
    }

    pub fn record(&mut self, effect: Effect) {
        if self.page.effects.len() < MAX_EFFECTS {
            self.page.effects.push(effect);
        }
    }

    pub fn on_event(&mut self, session: &Session, method: &str, event: &Value) {
        match method.split_once('.') {
            Some(("Network", name)) => self.on_network(name, event),
            Some(("Page", name)) => self.on_page(session, name, event),
            Some(("Runtime", name)) => self.on_runtime(name, event),
            Some(("Debugger", name)) => self.on_debugger(session, name, event),
            Some(("Fetch", "requestPaused")) => self.on_paused(session, event),
            Some(("Browser", name)) => self.on_download(name, event),
            _ if method == CLOSED && self.is_popup && !session.is_closed() => {
                self.closed = true;
                self.lost.get_or_insert(StepError::Unmet("the app has closed this tab".into()));
            }
            _ if method == CLOSED || method == "Inspector.targetCrashed" => {
                self.lost.get_or_insert(BrowserError::Gone.into());
            }
            _ => {}
        }
    }

    pub fn on_paused(&mut self, session: &Session, event: &Value) {
        let in_main_frame = event["frameId"] == self.main_frame;
        // The user chose the first address, and so also where it redirects to.
        if in_main_frame && !self.is_popup && self.page.documents == 0 && event["resourceType"] == "Document" {
            self.page.history.note_read(text(&event["request"]["url"]));
        }
        if let Some(effect) = self.rules.answer(session, event, in_main_frame, &mut self.page.history) {
            self.record(effect);
        }
    }

    fn on_network(&mut self, name: &str, event: &Value) {
        let (id, kind) = (text(&event["requestId"]), text(&event["type"]));
        let request = Load::Request(id.to_owned());
        match name {
            "requestWillBeSent" => self.on_request(id, kind, event),
            "responseReceived" => {
                let url = text(&event["response"]["url"]).to_owned();
                let status = event["response"]["status"].as_u64().and_then(|status| u16::try_from(status).ok());
                if kind == "Document" && event["frameId"] == self.main_frame {
                    self.status = status;
                }
                if status.is_some_and(|status| status >= 400 && status != HELD) && !url.ends_with("/favicon.ico") {
                    self.record(Effect::FailedRequest { url, status });
                }
                // A body may be a stream with no end. The page's script waits for those that the app reads whole.
                if matches!(kind, "Fetch" | "EventSource" | "Media") {
                    self.loading.end(&request);
                }
            }
            "loadingFinished" => drop(self.loading.end(&request)),
            "loadingFailed" => match self.loading.end(&request).filter(|_| event["canceled"] != true).map(String::from)
            {
                Some(_) if self.offline => {}
                Some(url) if self.confined && !self.rules.is_app_origin(&url) => self.record(Effect::Blocked { url }),
                Some(url) => self.record(Effect::FailedRequest { url, status: None }),
                None => {}
            },
            _ => {}
        }
    }

    fn on_request(&mut self, id: &str, kind: &str, event: &Value) {
        let (address, loader) = (text(&event["request"]["url"]), text(&event["loaderId"]));
        // A worker's script has no loader, and its end is told to the worker's session.
        let Some(url) = Url::parse(address).ok().filter(|url| url.scheme().starts_with("http") && !loader.is_empty())
        else {
            return;
        };
        let method = text(&event["request"]["method"]).to_owned();
        let own = is_loopback(&url) || url.origin() == self.rules.origin;
        let navigates = kind == "Document" && event["frameId"] == self.main_frame;
        let need = match kind {
            _ if navigates => LoadKind::Code,
            "Script" | "Stylesheet" if own => LoadKind::Code,
            "XHR" | "Fetch" if method == "GET" => LoadKind::ApiRead,
            "XHR" | "Fetch" => LoadKind::ApiWrite,
            "Document" | "Script" | "Stylesheet" => LoadKind::Asset,
            "Image" | "Font" if own || self.confined => LoadKind::Asset,
            _ => LoadKind::None,
        };
        self.loading.begin_request(id, url, loader, need);
        self.page.requests += u32::from(need != LoadKind::None);
        if matches!(kind, "XHR" | "Fetch" | "Ping" | "EventSource") || (kind == "Document" && method != "GET") {
            self.record(Effect::Request { method, url: address.to_owned() });
        }
        if navigates {
            self.loading.end(&Load::Leaving);
        }
    }

    fn on_debugger(&mut self, session: &Session, name: &str, event: &Value) {
        if name == "scriptParsed" && text(&event["url"]).starts_with("http") {
            self.scripts.insert(text(&event["scriptId"]).to_owned(), event["url"].clone());
        } else if name == "paused" && !self.page.wants_pause {
            // The app has a `debugger` statement of its own.
            session.tell("Debugger.resume", json!({}));
        } else if name == "paused" {
            let frames = event["callFrames"].as_array().into_iter().flatten().filter_map(|frame| {
                let mut place = frame["location"].clone();
                place["url"] = self.scripts.get(text(&place["scriptId"]))?.clone();
                protocol_frame(&place)
            });
            self.page.paused_at = Some(frames.take(MAX_FRAMES).collect());
        }
    }

    fn on_page(&mut self, session: &Session, name: &str, event: &Value) {
        let in_main_frame = event["frameId"] == self.main_frame;
        let url = text(&event["url"]).to_owned();
        match name {
            "frameRequestedNavigation" if in_main_frame && event["disposition"] == "currentTab" => {
                match url.split(':').next() {
                    Some("http" | "https") => self.loading.begin(Load::Leaving),
                    Some("blob" | "data" | "about" | "javascript") => {}
                    _ => self.record(Effect::Departure { url }),
                }
            }
            "frameNavigated" if event["frame"]["id"] == self.main_frame => {
                let frame = &event["frame"];
                self.url = format!("{}{}", text(&frame["url"]), text(&frame["urlFragment"]));
                self.dirty |= self.url.starts_with("http") && !self.rules.is_app_origin(&self.url);
                self.page.documents += 1;
                self.page.history.trigger = Trigger::default();
                self.moves += 1;
                self.loading.begin_document(text(&frame["loaderId"]));
            }
            "navigatedWithinDocument" if in_main_frame => {
                self.url = url;
                self.moves += 1;
                self.loading.end(&Load::Leaving);
            }
            "domContentEventFired" => drop(self.loading.end(&Load::Parsing)),
            "frameStoppedLoading" if in_main_frame => drop(self.loading.end(&Load::Parsing)),
            "javascriptDialogOpening" => self.on_dialog(session, event),
            "windowOpen" => {
                self.page.popups_opened += 1;
                self.page.popups.push_back(url.clone());
                self.record(Effect::Popup { url });
            }
            "fileChooserOpened" => {
                self.page.file_chooser = Some(event["backendNodeId"].clone());
                self.record(Effect::FileChooser);
            }
            _ => {}
        }
    }

    fn on_dialog(&mut self, session: &Session, event: &Value) {
        if event["type"] == "beforeunload" {
            return session.tell("Page.handleJavaScriptDialog", json!({ "accept": true }));
        }
        self.page.dialogs_in_step += 1;
        if self.page.dialogs_in_step > MAX_DIALOGS {
            self.lost.get_or_insert(StepError::Hang);
            return;
        }
        let (accept, answer) = match self.page.next_dialog.take() {
            Some(DialogAnswer::Text(answer)) => (true, answer),
            other => (other != Some(DialogAnswer::Dismiss), text(&event["defaultPrompt"]).to_owned()),
        };
        session.tell("Page.handleJavaScriptDialog", json!({ "accept": accept, "promptText": answer }));
        self.record(Effect::Dialog { message: text(&event["message"]).to_owned() });
    }

    fn on_runtime(&mut self, name: &str, event: &Value) {
        let is_foreign = |context: &Value| self.foreign_frames.iter().any(|frame| *context == frame.context);
        match name {
            "executionContextCreated" => {
                let context = &event["context"];
                let frame = text(&context["auxData"]["frameId"]).to_owned();
                self.frames.extend(context["id"].as_i64().map(|id| (id, frame)));
            }
            "executionContextDestroyed" => {
                self.foreign_frames.retain(|frame| event["executionContextId"] != frame.context);
            }
            "executionContextsCleared" => {
                self.frames.clear();
                self.foreign_frames.clear();
            }
            // An exception in a cross-origin frame is not the app's.
            "exceptionThrown" if !is_foreign(&event["exceptionDetails"]["executionContextId"]) => {
                let details = &event["exceptionDetails"];
                if self.page.crashes.len() < MAX_EFFECTS {
                    self.page.crashes.push((details["exceptionId"].clone(), read_crash(details)));
                }
            }
            "exceptionRevoked" => self.page.crashes.retain(|(id, _)| *id != event["exceptionId"]),
            "consoleAPICalled" if event["type"] == "error" && !is_foreign(&event["executionContextId"]) => {
                let parts: Vec<_> = event["args"].as_array().into_iter().flatten().map(describe_value).collect();
                self.record(Effect::ConsoleError { message: parts.join(" ") });
            }
            "bindingCalled" => self.on_report(event),
            _ => {}
        }
    }

    /// What `report` in `page/effects.js` sends.
    fn on_report(&mut self, event: &Value) {
        let report: Value = serde_json::from_str(text(&event["payload"])).unwrap_or_default();
        match text(&report["effect"]) {
            "database_opened" => self.page.opened_database = true,
            "trigger" => self.page.history.trigger.replace_with(serde_json::from_value(report).unwrap_or_default()),
            "coverage" if self.page.coverage.len() < MAX_EFFECTS => {
                self.page.coverage.insert(text(&report["entry"]).to_owned());
            }
            "socket_opened" => self.page.opened_socket = true,
            "worker_started" => self.dirty = true,
            "download_asked" => {
                self.page.downloads_asked += 1;
                if self.page.downloads_asked > self.page.downloads.len() {
                    self.loading.begin(Load::Download);
                }
            }
            "foreign_frame" => {
                let context = event["executionContextId"].as_i64().unwrap_or_default();
                let frame = self.frames.get(&context).cloned().unwrap_or_default();
                self.foreign_frames.push(ForeignFrame { context, frame });
                self.dirty = true;
            }
            _ => serde_json::from_value(report).into_iter().for_each(|effect| self.record(effect)),
        }
    }

    /// Download events are sent to every tab, so each picks out its own by frame.
    fn on_download(&mut self, name: &str, event: &Value) {
        let path = self.download_folder.join(text(&event["guid"]));
        if name == "downloadWillBegin" && self.frames.values().any(|frame| event["frameId"] == *frame) {
            let name = text(&event["suggestedFilename"]).to_owned();
            self.page.downloads.push(Download { path: path.clone(), name: name.clone(), ended: false });
            self.record(Effect::Download { name });
            self.loading.end(&Load::Download);
            self.loading.end(&Load::Leaving);
        }
        if let Some(download) = self.page.downloads.iter_mut().find(|download| download.path == path) {
            download.ended = event["state"] == "completed" || event["state"] == "canceled";
        }
    }
}

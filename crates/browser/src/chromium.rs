//! One running browser, and the routing of its events to tabs.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tokio::sync::{oneshot, watch};

use crate::activity::Activity;
use crate::cdp::{CLOSED, Session, text};
use crate::loading::LongPolls;
use crate::process::Process;
use crate::{BrowserError, locked, traffic};

/// A browser context, which holds one tab and whatever that tab opens.
struct Context {
    activity: watch::Sender<Activity>,
    /// Takes the session of the first page, which is the tab itself.
    first_page: Option<oneshot::Sender<Session>>,
}

type Contexts = Arc<Mutex<HashMap<String, Context>>>;

pub(crate) struct Chromium {
    pub root: Session,
    pub process: Process,
    pub long_polls: LongPolls,
    executable: PathBuf,
    contexts: Contexts,
    has_answered: AtomicBool,
}

impl Chromium {
    pub fn start(executable: &Path, scratch: &Path) -> Result<Self, BrowserError> {
        let (process, root) = Process::start(executable, scratch)
            .map_err(|error| BrowserError::Launch { path: executable.to_owned(), reason: error.to_string() })?;
        let contexts = Contexts::default();
        let routed = contexts.clone();
        root.listen(move |root, method, event| route(&routed, root, method, event));
        // Popups and workers wait for us, so that none sends a request before the rules apply to it.
        let filter = ["page", "service_worker", "shared_worker"].map(|kind| json!({ "type": kind }));
        let attach = json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": filter });
        root.tell("Target.setAutoAttach", attach);
        Ok(Self {
            root,
            process,
            long_polls: LongPolls::default(),
            executable: executable.to_owned(),
            contexts,
            has_answered: AtomicBool::new(false),
        })
    }

    /// Asks the browser itself, and tells one that never started from one that died later.
    pub async fn ask(&self, method: &'static str, params: Value) -> Result<Value, BrowserError> {
        let answer = self.root.call(method, params).await;
        if answer == Err(BrowserError::Gone) && !self.has_answered.load(Ordering::Relaxed) {
            return Err(BrowserError::Launch { path: self.executable.clone(), reason: self.process.last_words() });
        }
        self.has_answered.store(true, Ordering::Relaxed);
        answer
    }

    /// Sends a context's events to `activity`. The receiver gets the session of its first page.
    pub fn register(&self, context: &str, activity: watch::Sender<Activity>) -> oneshot::Receiver<Session> {
        let (first_page, session) = oneshot::channel();
        locked(&self.contexts).insert(context.to_owned(), Context { activity, first_page: Some(first_page) });
        session
    }

    pub fn dispose(&self, context: &str) {
        self.root.tell("Target.disposeBrowserContext", json!({ "browserContextId": context }));
        locked(&self.contexts).remove(context);
    }
}

fn route(contexts: &Contexts, root: &Session, method: &str, event: &Value) {
    let mut contexts = locked(contexts);
    match method {
        CLOSED => contexts.clear(),
        "Browser.downloadWillBegin" | "Browser.downloadProgress" => {
            for context in contexts.values() {
                context.activity.send_modify(|activity| activity.on_event(root, method, event));
            }
        }
        "Target.attachedToTarget" => {
            let (session, target) = (root.sibling(text(&event["sessionId"])), &event["targetInfo"]);
            let Some(context) = contexts.get_mut(text(&target["browserContextId"])) else { return };
            let activity = context.activity.clone();
            match context.first_page.take() {
                Some(first_page) => {
                    activity.send_modify(|activity| activity.main_frame = text(&target["targetId"]).to_owned());
                    session.listen(move |session, method, event| {
                        activity.send_modify(|activity| activity.on_event(session, method, event));
                    });
                    first_page.send(session).ok();
                }
                None => adopt(&session, activity, target["type"] == "page"),
            }
        }
        _ => {}
    }
}

/// A popup loads nothing. A worker is bound by its tab's rules.
fn adopt(session: &Session, activity: watch::Sender<Activity>, is_popup: bool) {
    activity.send_modify(|activity| activity.tainted = true);
    session.listen(move |session, method, event| match method {
        "Fetch.requestPaused" if is_popup => {
            session.tell("Fetch.failRequest", json!({ "requestId": event["requestId"], "errorReason": "Aborted" }));
        }
        "Fetch.requestPaused" => activity.send_modify(|activity| activity.on_paused(session, event)),
        // A popup shares its opener's thread, which an open dialog would block.
        "Page.javascriptDialogOpening" => session.tell("Page.handleJavaScriptDialog", json!({ "accept": true })),
        _ => {}
    });
    if is_popup {
        session.tell("Page.enable", json!({}));
    }
    session.tell("Fetch.enable", if is_popup { json!({}) } else { traffic::interception(true) });
    session.tell("Runtime.runIfWaitingForDebugger", json!({}));
}

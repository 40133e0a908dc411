//! One running browser, and the routing of its events to tabs.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::cdp::{CLOSED, Session, text};
use crate::context::Targets;
use crate::loading::LongPolls;
use crate::process::Process;
use crate::{BrowserError, locked};

type Contexts = Arc<Mutex<HashMap<String, Targets>>>;

pub(crate) struct Chromium {
    /// Its name and version, once it has answered.
    pub version: tokio::sync::OnceCell<String>,
    pub root: Session,
    pub process: Process,
    pub long_polls: LongPolls,
    executable: PathBuf,
    contexts: Contexts,
    has_answered: AtomicBool,
}

impl Chromium {
    pub fn start(executable: &Path, scratch: &Path, headed: bool) -> Result<Self, BrowserError> {
        let (process, root) = Process::start(executable, scratch, headed)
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
            version: Default::default(),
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
            return Err(BrowserError::Launch { path: self.executable.clone(), reason: self.process.exit_reason() });
        }
        self.has_answered.store(true, Ordering::Relaxed);
        answer
    }

    pub fn register(&self, context: &str, targets: Targets) {
        locked(&self.contexts).insert(context.to_owned(), targets);
    }

    /// `None` if the browser has died.
    pub fn with_targets<T>(&self, context: &str, change: impl FnOnce(&mut Targets) -> T) -> Option<T> {
        locked(&self.contexts).get_mut(context).map(change)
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
            for tab in contexts.values().flat_map(|targets| &targets.tabs) {
                tab.send_modify(|activity| activity.on_event(root, method, event));
            }
        }
        "Target.attachedToTarget" => {
            let target = &event["targetInfo"];
            if let Some(targets) = contexts.get_mut(text(&target["browserContextId"])) {
                targets.on_attached(&root.sibling(text(&event["sessionId"])), target);
            }
        }
        _ => {}
    }
}

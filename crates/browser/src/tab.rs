//! A tab of a browser context. One that is alone in its context is cleaned and reused, which is several times faster
//! than opening a new one.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::watch;

use crate::activity::Activity;
use crate::cdp::{Reply, Session};
use crate::context::{AttachedPage, BrowserContext, ContextSettings};
use crate::traffic::Rules;
use crate::{AppUnderTest, Author, StepError, Viewport};

/// A command that gets no answer for this long, from a page that is not even busy, is given up.
pub(crate) const COMMAND_TIMEOUT: Duration = Duration::from_secs(120);

pub(crate) struct Tab {
    pub session: Session,
    pub activity: watch::Sender<Activity>,
    /// Whether a page has been opened in it.
    pub used: bool,
    pub debugging: bool,
    pub context: Arc<BrowserContext>,
    /// Identifies the script which hands the next document its clock and seed.
    start_script: Option<Value>,
}

pub(crate) fn rules_for(app: &AppUnderTest, author: Author) -> Rules {
    Rules {
        origin: app.url.origin(),
        hold_writes: app.policy.blocks_writes_of(author),
        may_leave: author == Author::User && !app.policy.confined,
    }
}

pub(crate) fn device_metrics(Viewport { width, height }: Viewport) -> Value {
    json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": false, "dontSetVisibleSize": true })
}

/// Gives the documents that follow these settings for `start` in `page/main.js`.
pub(crate) fn add_start_script(session: &Session, settings: &Value) -> Reply {
    session.call("Page.addScriptToEvaluateOnNewDocument", json!({ "source": format!("__vibeproof.start({settings})") }))
}

impl Tab {
    pub async fn new(context: Arc<BrowserContext>, page: AttachedPage, hang: Duration) -> Self {
        let AttachedPage { session, activity, start_script, .. } = page;
        let mut tab = Self { session, activity, used: false, debugging: false, context, start_script: None };
        if let Some(added) = start_script {
            // A popup may have closed already. Its activity then says so.
            tab.start_script = tab.answered(added, hang).await.ok();
        }
        tab
    }

    /// Sends a command about this tab's browser context.
    pub async fn ask_context(&self, method: &'static str, mut params: Value) -> Result<Value, StepError> {
        params["browserContextId"] = json!(self.context.id);
        self.answered(self.context.chromium.root.call(method, params), COMMAND_TIMEOUT).await
    }

    pub fn can_be_reused_for(&self, app: &AppUnderTest) -> bool {
        let activity = self.activity.borrow();
        activity.is_reusable()
            && activity.rules.origin == app.url.origin()
            && self.context.settings == ContextSettings::of(app)
    }

    pub async fn resize(&mut self, viewport: Viewport, hang: Duration) -> Result<(), StepError> {
        if self.activity.send_if_modified(|activity| activity.viewport.replace(viewport) != Some(viewport)) {
            let resized = self.session.call("Emulation.setDeviceMetricsOverride", device_metrics(viewport));
            self.answered(resized, hang).await?;
        }
        Ok(())
    }

    /// Replaces the start script.
    pub async fn set_start_script(&mut self, settings: &Value, hang: Duration) -> Result<(), StepError> {
        let added = add_start_script(&self.session, settings);
        self.activity.send_modify(|activity| activity.start_settings = Some(settings.clone()));
        if let Some(previous) = self.start_script.take() {
            self.session.tell("Page.removeScriptToEvaluateOnNewDocument", previous);
        }
        self.start_script = Some(self.answered(added, hang).await?);
        Ok(())
    }
}

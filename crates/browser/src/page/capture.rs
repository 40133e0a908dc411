//! Reads a page: its outline, text, pixels and storage.

use std::hash::{DefaultHasher, Hash, Hasher};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;
use serde_json::{Value, json};
use url::{Position, Url};
use vibeproof_spec::Target;

use super::Page;
use super::miss::{Found, Miss};
use super::mouse::Rectangle;
use super::script_calls::decode;
use crate::cdp::text;
use crate::{BrowserError, PageTarget, Snapshot, StepError, StorageState};

/// Where a target lies on the whole page, and whether all of it is in the viewport.
#[derive(Deserialize)]
struct ScreenshotArea {
    #[serde(rename = "box")]
    bounds: Rectangle,
    fits: bool,
}

impl Page {
    /// The page for a model to read, without secrets.
    pub async fn snapshot(&mut self) -> Result<Snapshot, StepError> {
        let mut nodes: Vec<Value> = self.call("outline", json!([])).await?;
        for frame in self.foreign_frames().await? {
            if let Value::Array(children) = self.call_in(Some(&frame), "outline", &json!([])).await? {
                nodes.push(json!({ "role": "iframe", "children": children }));
            }
        }
        let mut nodes = Value::Array(nodes);
        self.redact_json(&mut nodes);
        Ok(Snapshot::new(&self.redact(&self.short_address()), decode(&nodes)?))
    }

    /// The address, from its path on if it is the app's own.
    pub(super) fn short_address(&self) -> String {
        let address = self.tab().activity.borrow().url.clone();
        let own = Url::parse(&address).ok().filter(|url| url.origin() == self.app.url.origin());
        own.map_or(address, |url| url[Position::BeforePath..].to_owned())
    }

    /// The visible text, without secrets.
    pub async fn text(&mut self) -> Result<String, StepError> {
        let text: String = self.call("text", json!([])).await?;
        Ok(self.redact(&text))
    }

    /// The viewport as a PNG, with a grey bar over each secret that shows as text.
    pub async fn screenshot(&mut self) -> Result<Vec<u8>, StepError> {
        let secrets: Vec<_> = self.app.variables.env.values().filter(|secret| !secret.is_empty()).collect();
        let screenshot = self.capture(json!({}), json!([secrets])).await?;
        BASE64_STANDARD.decode(screenshot).map_err(|error| {
            BrowserError::Protocol { method: "Page.captureScreenshot".into(), message: error.to_string() }.into()
        })
    }

    /// A hash of how a target looks. Of a canvas, it is a hash of what is drawn on it, which is far cheaper.
    pub async fn pixels(&mut self, target: &Target) -> Result<u64, StepError> {
        if let Some(hash) = self.call("hashCanvas", json!([PageTarget::from(target)])).await? {
            return Ok(hash);
        }
        let mut hasher = DefaultHasher::new();
        self.screenshot_of(target).await?.hash(&mut hasher);
        Ok(hasher.finish())
    }

    /// All cookies, and what the current page's origin has stored if that is the app's.
    pub async fn storage(&mut self) -> Result<StorageState, StepError> {
        let (on_app_origin, opened_database) = {
            let activity = self.tab().activity.borrow();
            (activity.rules.is_app_origin(&activity.url), activity.page.opened_database)
        };
        let with_databases = opened_database || !self.app.storage.databases.is_empty();
        let stored = if on_app_origin {
            self.call("readStorage", json!([with_databases])).await?
        } else {
            StorageState::default()
        };
        let cookies = decode(&self.tab().ask_context("Storage.getCookies", json!({})).await?["cookies"])?;
        Ok(StorageState { cookies, ..stored })
    }

    /// Waits for a target, and gives its screenshot in base64.
    pub(super) async fn screenshot_of(&mut self, target: &Target) -> Result<String, StepError> {
        let mut waiting = self.action_waiting();
        loop {
            match self.try_screenshot_of(target).await? {
                Ok(screenshot) => return Ok(screenshot),
                Err(miss) if !self.wait_more(&mut waiting).await? => return Err(self.miss_error(target, miss).await),
                Err(_) => {}
            }
        }
    }

    pub(super) async fn try_screenshot_of(&self, target: &Target) -> Result<Result<String, Miss>, StepError> {
        let params = match self.call_on_target("screenshotArea", target, &Value::Null).await? {
            Err(miss) => return Ok(Err(miss)),
            // Its place on the top page is not known, so the screenshot is of all that shows around it.
            Ok(Found { frame: Some(frame), .. }) => self.origin_of(&frame).await.map(|_| json!({}))?,
            Ok(Found { answer: ScreenshotArea { bounds: Rectangle { x, y, width, height }, fits }, .. }) => {
                let (width, height) = (width.round().max(1.0), height.round().max(1.0));
                let clip = json!({ "x": x.round(), "y": y.round(), "width": width, "height": height, "scale": 1 });
                json!({ "clip": clip, "captureBeyondViewport": !fits, "optimizeForSpeed": true })
            }
        };
        self.capture(params, json!([[]])).await.map(Ok)
    }

    async fn capture(&self, params: Value, secrets: Value) -> Result<String, StepError> {
        self.call::<()>("prepareScreenshot", secrets).await?;
        let screenshot = self.command("Page.captureScreenshot", params).await;
        self.call::<()>("finishScreenshot", json!([])).await?;
        Ok(text(&screenshot?["data"]).to_owned())
    }
}

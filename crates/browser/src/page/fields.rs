//! Filling fields, choosing options, uploading files and scrolling.

use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use vibeproof_spec::{Scroll, Target, UploadFile};

use super::Page;
use super::mouse::Button;
use super::time::FRAME;
use crate::keys::Chord;
use crate::{PageTarget, StepError, TargetProblem};

const MAX_UPLOAD_BYTES: u64 = 20 << 20;
const MAX_TYPED_KEYS: usize = 16;
/// A list gets this long to open before it is scrolled or searched for an option.
const LIST_OPENING: Duration = Duration::from_millis(400);
const MAX_LIST_SCROLLS: u32 = 200;
/// The keys that raise and lower a slider, from the largest step down.
const SLIDER_KEYS: [[&str; 2]; 3] = [["PageUp", "PageDown"], ["ArrowRight", "ArrowLeft"], ["ArrowUp", "ArrowDown"]];
const MAX_SLIDER_ROUNDS: u32 = 40;
const MAX_PRESSES_AT_ONCE: f64 = 100.0;

/// What input the page's script needs from us to finish its job.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(tag = "next", rename_all = "snake_case")]
enum Next {
    Nothing,
    Type,
    /// A click on the target, which opens a list or a file chooser.
    Open,
    /// A click on an entry of a list that is open already.
    Pick,
    /// Keys that move the focused slider to this value.
    Slide {
        value: f64,
    },
}

impl Page {
    pub(super) async fn fill(&mut self, into: &Target, text: &str) -> Result<(), StepError> {
        self.enter(into, text, false).await.map(drop)
    }

    async fn enter(&mut self, target: &Target, text: &str, choosing: bool) -> Result<Next, StepError> {
        let needs = json!({ "enabled": true, "scroll": true, "text": text, "choosing": choosing });
        let next = self.call_when_ready("enter", target, needs, &mut self.action_waiting()).await?.answer;
        match next {
            Next::Type if text.is_empty() => {
                self.press_chord(&Chord::parse("Delete").map_err(StepError::Refused)?).await?
            }
            Next::Type if self.app.types_by_key && is_worth_typing(text) => self.type_at_once(text).await?,
            Next::Type => self.insert_text(text).await?,
            Next::Slide { value } => self.slide_to(target, value).await?,
            Next::Nothing => self.advance_clock(FRAME).await?,
            Next::Open | Next::Pick => {}
        }
        Ok(next)
    }

    /// One press of each pair of keys shows how far it moves the slider, and so how many more are needed.
    async fn slide_to(&mut self, slider: &Target, wanted: f64) -> Result<(), StepError> {
        let mut value: f64 = self.call("sliderValue", json!([])).await?;
        let is_reached = |value: f64| (wanted - value).abs() < 1e-9;
        for [raise, lower] in SLIDER_KEYS {
            let (mut step, mut presses) = (0.0, (wanted - value).signum());
            for round in 0..MAX_SLIDER_ROUNDS {
                if is_reached(value) || presses == 0.0 {
                    break;
                }
                self.press_repeatedly(if presses > 0.0 { raise } else { lower }, presses.abs() as usize).await?;
                let before = std::mem::replace(&mut value, self.call("sliderValue", json!([])).await?);
                if value != before {
                    step = f64::max(f64::abs(step), ((value - before) / presses).abs())
                        .copysign((value - before) * presses);
                    presses = ((wanted - value) / step).round().clamp(-MAX_PRESSES_AT_ONCE, MAX_PRESSES_AT_ONCE);
                } else {
                    // An inverted slider that is at its end moves only the other way.
                    presses = if round == 0 { -presses } else { 0.0 };
                }
            }
        }
        if is_reached(value) {
            return Ok(());
        }
        let message =
            format!("{} does not take the value {wanted}: the keyboard moves it to {value}", self.quote_target(slider));
        Err(StepError::Target { problem: TargetProblem::Unsuitable, message })
    }

    /// A dropdown that is not a `<select>` is opened with a click, and its entry found wherever it is drawn.
    pub(super) async fn select(&mut self, from: &Target, option: &str) -> Result<(), StepError> {
        match self.enter(from, option, true).await? {
            Next::Nothing | Next::Type | Next::Slide { .. } => return Ok(()),
            Next::Open => {
                let dropdown: Option<PageTarget> = self.call("dropdownTarget", json!([PageTarget::from(from)])).await?;
                self.click(&dropdown.map_or_else(|| from.clone(), Target::from), Button::Left, 1).await?;
            }
            Next::Pick => {}
        }
        let (mut waiting, mut scrolls, mut has_searched) = (self.action_waiting(), 0, false);
        loop {
            if let Some(found) = self.call::<Option<PageTarget>>("optionTarget", json!([option])).await? {
                return self.click(&found.into(), Button::Left, 1).await;
            }
            if waiting.spent() >= LIST_OPENING && !has_searched && scrolls < MAX_LIST_SCROLLS {
                match self.call::<String>("revealOptions", json!([])).await?.as_str() {
                    "scrolled" => {
                        scrolls += 1;
                        self.render_frame().await?;
                        continue;
                    }
                    "searchable" => {
                        has_searched = true;
                        self.insert_text(option).await?;
                    }
                    _ => {}
                }
            }
            if !self.wait_more(&mut waiting).await? {
                let there = self.describe_alternatives(&Target::role("option").with_name(option)).await?;
                let message =
                    format!("{} offers no option {}; {there}", self.quote_target(from), self.quote(option, 100));
                return Err(StepError::Target { problem: TargetProblem::Unsuitable, message });
            }
        }
    }

    pub(super) async fn upload(&mut self, into: &Target, file: &UploadFile) -> Result<(), StepError> {
        let file = self.read_upload(file).await.map_err(StepError::Refused)?;
        let next: Next = self.call_when_ready("upload", into, file.clone(), &mut self.action_waiting()).await?.answer;
        if next == Next::Open {
            self.tab().activity.send_modify(|activity| activity.page.file_chooser = None);
            self.click(into, Button::Left, 1).await?;
            let field = self.file_chooser(into).await?;
            let object = self.command("DOM.resolveNode", json!({ "backendNodeId": field })).await?;
            let give = json!({
                "objectId": object["object"]["objectId"],
                "functionDeclaration": "function (file) { __vibeproof.giveFile(this, file) }",
                "arguments": [{ "value": file }],
            });
            self.command("Runtime.callFunctionOn", give).await?;
        }
        self.advance_clock(FRAME).await
    }

    async fn file_chooser(&mut self, clicked: &Target) -> Result<Value, StepError> {
        let mut waiting = self.action_waiting();
        loop {
            if let Some(field) = self.tab().activity.borrow().page.file_chooser.clone().filter(|field| !field.is_null())
            {
                return Ok(field);
            }
            if !self.wait_more(&mut waiting).await? {
                let message =
                    format!("{} is no file field, and a click on it opens no file chooser", self.quote_target(clicked));
                return Err(StepError::Target { problem: TargetProblem::Unsuitable, message });
            }
        }
    }

    /// The file as `giveFile` in `page/fields.js` takes it. Its path never reaches the browser.
    async fn read_upload(&self, file: &UploadFile) -> Result<Value, String> {
        let (name, bytes) = match file {
            UploadFile::Text { name, text } => (name.clone(), text.clone().into_bytes()),
            UploadFile::Base64 { name, data } => {
                let bytes = BASE64_STANDARD.decode(data.split_whitespace().collect::<String>());
                (name.clone(), bytes.map_err(|error| format!("the contents of {name} are not base64: {error}"))?)
            }
            UploadFile::Path(path) => {
                let path = self.app.folder.join(path);
                let found = fs_err::tokio::metadata(&path).await.map_err(|error| error.to_string())?;
                if !found.is_file() || found.len() > MAX_UPLOAD_BYTES {
                    return Err(format!("{} is not a file of at most {} MiB", path.display(), MAX_UPLOAD_BYTES >> 20));
                }
                let bytes = fs_err::tokio::read(&path).await.map_err(|error| error.to_string())?;
                (path.file_name().unwrap_or_default().to_string_lossy().into_owned(), bytes)
            }
        };
        let media_type = mime_guess::from_path(&name).first_raw().unwrap_or_default();
        Ok(json!({ "name": name, "type": media_type, "data": BASE64_STANDARD.encode(bytes) }))
    }

    pub(super) async fn scroll(&mut self, to: &Scroll, within: Option<&Target>) -> Result<(), StepError> {
        let (target, distance) = match to {
            Scroll::Top => (within.cloned(), Some(i32::MIN / 2)),
            Scroll::Bottom => (within.cloned(), Some(i32::MAX / 2)),
            Scroll::By(pixels) => (within.cloned(), Some(*pixels)),
            Scroll::Target(target) => match within {
                Some(scope) if target.within.is_none() => (Some(target.clone().inside(scope.clone())), None),
                _ => (Some(target.clone()), None),
            },
        };
        let details = json!({ "distance": distance });
        match target {
            Some(target) => {
                self.call_when_ready::<IgnoredAny>("scrollPage", &target, details, &mut self.action_waiting())
                    .await?
                    .answer
            }
            None => self.call("scrollPage", json!([null, details])).await?,
        };
        self.render_frame().await
    }
}

/// A line break or a tab would be a key with another meaning, and a long text shows nothing that its start does not.
fn is_worth_typing(text: &str) -> bool {
    text.len() <= MAX_TYPED_KEYS && text.chars().all(|character| character == ' ' || character.is_ascii_graphic())
}

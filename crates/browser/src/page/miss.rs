//! Waits for a target, and explains why it could not be used.

use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use vibeproof_spec::Target;

use super::Page;
use super::script_calls::decode;
use super::time::{FRAME, PLAN_AHEAD_MS, WaitBudget};
use crate::activity::ForeignFrame;
use crate::snapshot::clip;
use crate::{PageTarget, StepError, TargetProblem};

/// A target that is still moving after this long never stops, and is used where it is.
const MOVING_LIMIT: Duration = Duration::from_secs(1);

#[derive(Clone, Debug, Deserialize)]
pub(super) struct Description {
    kind: String,
    name: String,
    context: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum MissReason {
    Missing,
    Ambiguous,
    Moving,
    Disabled,
    ReadOnly,
    Covered,
    Inert,
    OffScreen,
    Unsuitable,
}

/// Why the page's script could not use a target just now.
#[derive(Clone, Debug, Deserialize)]
pub(super) struct Miss {
    #[serde(rename = "miss")]
    pub reason: MissReason,
    /// The matches; or the one match, and then what covers it.
    #[serde(default)]
    pub elements: Vec<Description>,
    #[serde(default)]
    pub count: usize,
    #[serde(default)]
    pub detail: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Alternatives {
    scope_missing: bool,
    elements: Vec<Description>,
}

/// An answer about a target, and the frame that gave it if that was not the top page.
pub(super) struct Found<T> {
    pub answer: T,
    pub frame: Option<ForeignFrame>,
}

impl Page {
    /// Calls a page function on a target, in the first frame that has the target.
    pub(super) async fn call_on_target<T: DeserializeOwned>(
        &self,
        function: &str,
        target: &Target,
        details: &Value,
    ) -> Result<Result<Found<T>, Miss>, StepError> {
        let arguments = json!([PageTarget::from(target), details]);
        let mut found = Found { answer: self.call_in(None, function, &arguments).await?, frame: None };
        if found.answer["miss"] == "missing" {
            for frame in self.foreign_frames().await? {
                let answer = self.call_in(Some(&frame), function, &arguments).await?;
                if !answer.is_null() && answer["miss"] != "missing" {
                    found = Found { answer, frame: Some(frame) };
                    break;
                }
            }
        }
        Ok(match found.answer.get("miss") {
            Some(_) => Err(decode(&found.answer)?),
            None => Ok(Found { answer: decode(&found.answer)?, frame: found.frame }),
        })
    }

    /// Calls a page function that acts on a target, and retries until the target can be used. See `Needs` in `page/aim.js`.
    pub(super) async fn call_when_ready<T: DeserializeOwned>(
        &mut self,
        function: &str,
        target: &Target,
        mut needs: Value,
        waiting: &mut WaitBudget,
    ) -> Result<Found<T>, StepError> {
        let mut moving_since = None;
        loop {
            let given_up = moving_since.is_some_and(|since| waiting.spent() - since > MOVING_LIMIT);
            (needs["pause"], needs["still"]) =
                (json!(FRAME.as_millis() as u64), json!(!given_up && !waiting.is_over()));
            self.clock.elapsed += FRAME;
            self.prepare_next_document(2.0 * FRAME.as_millis() as f64, PLAN_AHEAD_MS).await?;
            let miss = match self.call_on_target(function, target, &needs).await? {
                Ok(found) => return Ok(found),
                Err(miss) => miss,
            };
            if miss.reason == MissReason::Moving {
                moving_since.get_or_insert(waiting.spent());
            }
            if !self.wait_more(waiting).await? {
                return Err(self.miss_error(target, miss).await);
            }
        }
    }

    pub(super) fn action_waiting(&self) -> WaitBudget {
        WaitBudget::up_to(self.app.timeouts.action)
    }

    pub(super) fn describe(&self, element: &Description) -> String {
        let Description { kind, name, context } = element;
        let name = if name.is_empty() { String::new() } else { format!(" {}", self.quote(name, 60)) };
        let context = if context.is_empty() { String::new() } else { format!(" in {}", self.quote(context, 60)) };
        format!("{kind}{name}{context}")
    }

    pub(super) fn list(&self, elements: &[Description]) -> String {
        elements.iter().map(|element| self.describe(element)).collect::<Vec<_>>().join("; ")
    }

    /// The target as it was written, with variables in place of their secrets.
    pub(super) fn quote_target(&self, target: &Target) -> String {
        let mut shown = target.clone();
        let mut part = Some(&mut shown);
        while let Some(Target { name, has, within, .. }) = part {
            name.iter_mut().chain(has).for_each(|text| *text = self.redact(text));
            part = within.as_deref_mut();
        }
        format!("`{shown}`")
    }

    pub(super) async fn miss_error(&self, target: &Target, miss: Miss) -> StepError {
        let written = self.quote_target(target);
        let nth = |at: usize| miss.elements.get(at).map(|element| self.describe(element)).unwrap_or_default();
        let (problem, message) = match miss.reason {
            MissReason::Missing => match self.describe_alternatives(target).await {
                Ok(there) => (TargetProblem::Missing, format!("nothing visible matches {written}; {there}")),
                Err(error) => return error,
            },
            MissReason::Ambiguous => {
                let (count, list) = (miss.count, self.list(&miss.elements));
                let advice = "narrow it with `in`, `has` or `nth`";
                (TargetProblem::Ambiguous, format!("{written} matches {count} elements ({list}); {advice}"))
            }
            MissReason::Disabled => (TargetProblem::Disabled, format!("{} is disabled", nth(0))),
            MissReason::ReadOnly => (TargetProblem::Disabled, format!("{} is read-only", nth(0))),
            MissReason::Covered => (TargetProblem::Covered, format!("{} is covered by {}", nth(0), nth(1))),
            MissReason::Inert => (
                TargetProblem::Covered,
                format!("{} takes no input: it is inert, or has `pointer-events: none`", nth(0)),
            ),
            MissReason::OffScreen => {
                (TargetProblem::Covered, format!("{} is off screen, and scrolling does not reach it", nth(0)))
            }
            MissReason::Moving => {
                (TargetProblem::Covered, format!("{} does not stay in place for a click to land", nth(0)))
            }
            MissReason::Unsuitable => {
                (TargetProblem::Unsuitable, format!("{} {}", nth(0), clip(&self.redact(&miss.detail), 400)))
            }
        };
        StepError::Target { problem, message }
    }

    pub(super) async fn describe_alternatives(&self, target: &Target) -> Result<String, StepError> {
        let found: Alternatives = self.call("alternatives", json!([PageTarget::from(target)])).await?;
        let scope = match &target.within {
            Some(scope) if found.scope_missing => format!("not even {} is there, and ", self.quote_target(scope)),
            _ => String::new(),
        };
        if found.elements.is_empty() {
            return Ok(format!("{scope}{}", self.describe_page_text("").await?));
        }
        Ok(format!("{scope}the nearest are {}", self.list(&found.elements)))
    }

    /// The line that is most like a phrase, or else how the page begins.
    pub(super) async fn describe_page_text(&self, phrase: &str) -> Result<String, StepError> {
        let lines: Value = self.call("linesLike", json!([phrase])).await?;
        Ok(match (lines["closest"].as_str().filter(|_| !phrase.is_empty()), lines["all"].as_str()) {
            (Some(line), _) => format!("the page shows {}", self.quote(line, 200)),
            (_, None | Some("")) => "the page shows no text".to_owned(),
            (_, Some(all)) => format!("the page shows {}", self.quote(all, 400)),
        })
    }
}

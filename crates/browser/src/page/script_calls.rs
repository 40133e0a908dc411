//! Calls into the page's scripts.

use std::time::Duration;

use futures::future::try_join_all;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use vibeproof_packages::Script;

use super::Page;
use crate::activity::ForeignFrame;
use crate::crash::read_crash;
use crate::script::loader;
use crate::{BrowserError, StepError};

/// Our own heavy scripts, such as axe-core, get this many times the processor time that makes a hang.
const OWN_SCRIPT_TIMEOUT_FACTOR: u32 = 8;
/// The functions of `page/main.js` that fire the app's timers or handlers.
const RUN_APP_CODE: &[&str] = &["tick", "aim", "enter", "upload", "scrollPage", "resetStorage"];
/// A page that navigates away under this many calls in a row is in a loop.
const MAX_INTERRUPTIONS: usize = 20;

pub(super) fn decode<T: DeserializeOwned>(value: &Value) -> Result<T, StepError> {
    T::deserialize(value).map_err(|error| BrowserError::Script(format!("it gave an unexpected answer: {error}")).into())
}

#[derive(Deserialize)]
struct Audit {
    violations: Value,
}

impl Page {
    /// Evaluates an expression beside the app's own scripts, and awaits it if it is a promise.
    ///
    /// The page's timers do not fire meanwhile. The result is as the page gave it, so it can hold secrets.
    pub async fn evaluate<T: DeserializeOwned>(&mut self, expression: &str) -> Result<T, StepError> {
        decode(&self.evaluate_in(None, expression, self.app.timeouts.hang * OWN_SCRIPT_TIMEOUT_FACTOR).await?)
    }

    /// As [`Page::evaluate`], for a script that needs `setTimeout` to work.
    pub async fn evaluate_in_real_time<T: DeserializeOwned>(&mut self, expression: &str) -> Result<T, StepError> {
        self.call::<()>("lendRealTimers", json!([true])).await?;
        let result = self.evaluate(expression).await;
        self.call::<()>("lendRealTimers", json!([false])).await?;
        result
    }

    /// The `violations` that axe-core finds in the page.
    pub async fn axe(&mut self) -> Result<Value, StepError> {
        let library = loader(self.browser.packages(), Script::AxeCore).await?;
        let options = json!({ "resultTypes": ["violations"], "iframes": false, "preload": false });
        let audit = format!("({library})().run(document, {options}).then(({{ violations }}) => ({{ violations }}))");
        let mut violations = self.evaluate_in_real_time::<Audit>(&audit).await?.violations;
        self.redact_json(&mut violations);
        Ok(violations)
    }

    pub(super) fn redact_json(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.redact(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.redact_json(item)),
            Value::Object(members) => members.values_mut().for_each(|member| self.redact_json(member)),
            _ => {}
        }
    }

    /// Sends a command that needs the page's thread.
    pub(super) async fn command(&self, method: &'static str, params: Value) -> Result<Value, StepError> {
        self.tab().answered(self.tab().session.call(method, params), self.app.timeouts.hang).await
    }

    /// Sends input events all at once. The browser keeps their order.
    pub(super) async fn input(&self, method: &'static str, events: Vec<Value>) -> Result<(), StepError> {
        self.await_input_barrier().await;
        let sent = try_join_all(events.into_iter().map(|event| self.tab().session.call(method, event)));
        self.tab().answered(sent, self.app.timeouts.hang).await.map(drop)
    }

    pub(super) async fn call<T: DeserializeOwned>(&self, function: &str, arguments: Value) -> Result<T, StepError> {
        decode(&self.call_in(None, function, &arguments).await?)
    }

    /// Calls a function of `page/main.js`, with the items of a JSON array as its arguments.
    pub(super) async fn call_in(
        &self,
        frame: Option<&ForeignFrame>,
        function: &str,
        arguments: &Value,
    ) -> Result<Value, StepError> {
        let factor = if RUN_APP_CODE.contains(&function) { 1 } else { OWN_SCRIPT_TIMEOUT_FACTOR };
        self.evaluate_in(frame, &format!("__vibeproof.{function}(...{arguments})"), self.app.timeouts.hang * factor)
            .await
    }

    /// The frames from other origins that take up room on the page.
    pub(super) async fn foreign_frames(&self) -> Result<Vec<ForeignFrame>, StepError> {
        let frames = self.tab().activity.borrow().foreign_frames.clone();
        let mut shown = Vec::new();
        for frame in frames {
            if self.call_in(Some(&frame), "hasRoom", &json!([])).await? == true {
                shown.push(frame);
            }
        }
        Ok(shown)
    }

    /// A call that a navigation cuts short is made again in the new document. A frame that is gone gives null.
    async fn evaluate_in(
        &self,
        frame: Option<&ForeignFrame>,
        expression: &str,
        hang: Duration,
    ) -> Result<Value, StepError> {
        let mut params = json!({ "expression": expression, "returnByValue": true, "awaitPromise": true });
        if let Some(frame) = frame {
            params["contextId"] = json!(frame.context);
        }
        for _ in 0..MAX_INTERRUPTIONS {
            match self.tab().answered(self.tab().session.call("Runtime.evaluate", params.clone()), hang).await {
                Ok(mut answer) if answer["exceptionDetails"].is_null() => return Ok(answer["result"]["value"].take()),
                Ok(answer) => {
                    let (thrown, message) =
                        (&answer["exceptionDetails"], read_crash(&answer["exceptionDetails"]).message);
                    let bad_selector =
                        thrown["exception"]["className"] == "DOMException" && message.contains("selector");
                    return Err(match message.rsplit(": ").next().filter(|_| bad_selector) {
                        Some(reason) => StepError::Refused(reason.to_owned()),
                        None => BrowserError::Script(self.redact(&message)).into(),
                    });
                }
                Err(StepError::Browser(BrowserError::Protocol { .. })) if frame.is_some() => return Ok(Value::Null),
                // The protocol has one error code for all of these, so only its words tell them apart.
                Err(StepError::Browser(BrowserError::Protocol { message, .. }))
                    if ["navigated", "context", "collected"].iter().any(|word| message.contains(word)) =>
                {
                    self.wait_for_network_idle().await?;
                }
                Err(error) => return Err(error),
            }
        }
        Err(StepError::Hang)
    }
}

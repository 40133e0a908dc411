//! Tells a page that hangs from one that is slow, and finds the script that is stuck.

use std::time::Duration;

use serde_json::json;
use tokio::time::{Instant, sleep, timeout};

use crate::tab::{COMMAND_TIMEOUT, Tab};
use crate::{BrowserError, StepError};

const CHECK_EVERY: Duration = Duration::from_millis(250);
const PAUSE_TIMEOUT: Duration = Duration::from_secs(10);

/// A tab whose command was cancelled may be in an endless loop, so it must not be reused.
struct MarkDirtyOnDrop<'a>(Option<&'a Tab>);

impl Drop for MarkDirtyOnDrop<'_> {
    fn drop(&mut self) {
        self.0.inspect(|tab| tab.activity.send_modify(|activity| activity.dirty = true));
    }
}

impl Tab {
    /// Awaits something that needs the page's thread, unless the page hangs or dies first.
    ///
    /// A hang is measured in the processor time of that thread, so a busy machine or a slow server is not one.
    pub async fn answered<T>(
        &self,
        reply: impl Future<Output = Result<T, BrowserError>>,
        hang: Duration,
    ) -> Result<T, StepError> {
        let mut unanswered = MarkDirtyOnDrop(Some(self));
        let mut activity = self.activity.subscribe();
        let lost = async { activity.wait_for(|activity| activity.lost.is_some()).await.ok()?.lost.clone() };
        let failure = tokio::select! {
            biased;
            Some(failure) = lost => return Err(failure),
            answer = reply => {
                unanswered.0 = None;
                return Ok(answer?);
            }
            () = self.wait_for_cpu_time(hang) => StepError::Hang,
            () = sleep(COMMAND_TIMEOUT) => BrowserError::Silent(COMMAND_TIMEOUT).into(),
        };
        if failure == StepError::Hang && self.debugging {
            self.activity.send_modify(|activity| activity.page.wants_pause = true);
            self.session.tell("Debugger.pause", json!({}));
            let paused = activity.wait_for(|activity| activity.page.paused_at.is_some());
            timeout(PAUSE_TIMEOUT, paused).await.map(drop).ok();
        }
        self.session.tell("Runtime.terminateExecution", json!({}));
        self.activity.send_modify(|activity| activity.lost = Some(failure.clone()));
        Err(failure)
    }

    /// Lets the next hang be located. A debugger cannot be attached to a page that is already stuck, and slows it.
    pub fn attach_debugger(&mut self) {
        if !std::mem::replace(&mut self.debugging, true) {
            self.session.tell("Debugger.enable", json!({ "maxScriptsCacheSize": 0 }));
        }
    }

    /// Returns once the page's thread has run for that long. The browser answers this query even in an endless loop.
    async fn wait_for_cpu_time(&self, limit: Duration) {
        let (mut used, mut last) = (0.0, None::<(f64, Instant)>);
        while used < limit.as_secs_f64() {
            sleep(CHECK_EVERY).await;
            let asked = Instant::now();
            let Ok(answer) = self.session.call("Performance.getMetrics", json!({})).await else { continue };
            let metric = answer["metrics"].as_array().into_iter().flatten().find(|it| it["name"] == "ThreadTime");
            let Some(seconds) = metric.and_then(|metric| metric["value"].as_f64()) else { continue };
            if let Some((before, at)) = last.replace((seconds, asked)) {
                // A navigation can swap the process, and with it the counter.
                used += (seconds - before).clamp(0.0, at.elapsed().as_secs_f64());
            }
        }
    }
}

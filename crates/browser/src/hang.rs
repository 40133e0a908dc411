//! Tells a page that hangs from one that is slow, and finds the script that is stuck.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::json;
use tokio::time::{Instant, sleep, timeout};

use crate::tab::{SILENCE_LIMIT, Tab};
use crate::{BrowserError, StepError, locked};

const CHECK_EVERY: Duration = Duration::from_millis(250);
const PAUSE_LIMIT: Duration = Duration::from_secs(10);
/// Code that has hung before is given this fraction of the usual time.
const KNOWN_HANG_DIVISOR: u32 = 8;
const MAX_KNOWN_HANGS: usize = 64;

/// Why the debugger is asked to pause a page.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pause {
    /// It has used up its time.
    Hung,
    /// It is slow, and may be where it hung before.
    Sample,
}

/// The chains of functions in which pages have hung. Each names its script's hash, so a mended app starts clean.
#[derive(Clone, Default)]
pub(crate) struct KnownHangs(Arc<Mutex<VecDeque<Vec<String>>>>);

impl KnownHangs {
    /// Whether a page that was paused in these functions is given up. A hang is remembered.
    pub fn is_stuck(&self, pause: Pause, functions: Vec<String>) -> bool {
        let mut known = locked(&self.0);
        let is_known = known.contains(&functions);
        if pause == Pause::Hung && !is_known && !functions.is_empty() {
            known.truncate(MAX_KNOWN_HANGS - 1);
            known.push_front(functions);
        }
        is_known || pause == Pause::Hung
    }
}

/// A tab whose caller stopped waiting may be stuck, and must not be left idle to spin for ever.
struct TaintOnDrop<'a>(Option<&'a Tab>);

impl Drop for TaintOnDrop<'_> {
    fn drop(&mut self) {
        self.0.inspect(|tab| tab.activity.send_modify(|activity| activity.tainted = true));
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
        let mut unanswered = TaintOnDrop(Some(self));
        let mut activity = self.activity.subscribe();
        let lost = async { activity.wait_for(|activity| activity.lost.is_some()).await.ok()?.lost.clone() };
        let failure = tokio::select! {
            biased;
            Some(failure) = lost => return Err(failure),
            answer = reply => {
                unanswered.0 = None;
                if self.debugging {
                    self.activity.send_modify(|activity| activity.visit.wanted_pause = None);
                }
                return Ok(answer?);
            }
            () = self.hangs(hang) => StepError::Hang,
            () = sleep(SILENCE_LIMIT) => BrowserError::Silent(SILENCE_LIMIT).into(),
        };
        if failure == StepError::Hang && self.debugging && self.activity.borrow().visit.paused_at.is_none() {
            self.pause(Pause::Hung);
            let paused = activity.wait_for(|activity| activity.visit.paused_at.is_some());
            timeout(PAUSE_LIMIT, paused).await.map(drop).ok();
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

    fn pause(&self, why: Pause) {
        self.activity.send_modify(|activity| activity.visit.wanted_pause = Some(why));
        self.session.tell("Debugger.pause", json!({}));
    }

    /// Returns once the page's thread has run for that long, or is found where it hung before.
    /// The browser answers these queries even in an endless loop.
    async fn hangs(&self, limit: Duration) {
        let (mut used, mut last) = (0.0, None::<(f64, Instant)>);
        while used < limit.as_secs_f64() {
            if self.debugging && used >= (limit / KNOWN_HANG_DIVISOR).as_secs_f64() {
                self.pause(Pause::Sample);
            }
            sleep(CHECK_EVERY).await;
            if self.activity.borrow().visit.paused_at.is_some() {
                return;
            }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_very_functions_that_hung_are_given_up_early() {
        let known = KnownHangs::default();
        let is_stuck =
            |pause, functions: &[&str]| known.is_stuck(pause, functions.iter().map(|&it| it.into()).collect());
        assert!(!is_stuck(Pause::Sample, &["spin", "click"]) && !is_stuck(Pause::Sample, &["spin", "click"]));
        assert!(is_stuck(Pause::Hung, &["spin", "click"]) && is_stuck(Pause::Hung, &[]));
        assert!(is_stuck(Pause::Sample, &["spin", "click"]));
        assert!(!is_stuck(Pause::Sample, &["sum", "click"]) && !is_stuck(Pause::Sample, &[]));
    }
}

//! Answers to `LOOK` blocks. Whatever was not run or not shown is said, so that silence is never read as absence.

use vibeproof_runner::{Cause, Purpose, StepList, Trace};

use super::{ModelChecks, read_steps};
use crate::EvaluateError;
use crate::reply::Block;

const MAX_LOOKS: usize = 6;
const NO_EVIDENCE: &str = "This says nothing about what the app has.";

pub(super) struct Look {
    /// The block, as the model wrote it.
    pub asked: String,
    /// Why there is no page, or not the one that was asked for.
    pub shortfall: Option<String>,
    /// What the app or the browser said of the step that failed, and then the page. Empty if nothing ran.
    pub page: String,
}

impl ModelChecks<'_> {
    pub(super) async fn look(&self, blocks: &[Block]) -> Result<Vec<Look>, EvaluateError> {
        let (mut looks, mut runs_left) = (Vec::new(), 0..MAX_LOOKS);
        for block in blocks.iter().filter(|block| block.keyword == "LOOK") {
            let not_run = |why: String| (Some(format!("NOT ANSWERED: {why}. {NO_EVIDENCE}")), String::new());
            let (shortfall, page) = match read_steps(&block.steps) {
                Err(why) => not_run(format!("its steps could not be read: {why}")),
                Ok(steps) if steps.is_empty() => not_run("it has no steps".into()),
                Ok(_) if runs_left.next().is_none() => not_run(format!("only {MAX_LOOKS} are run for one reply")),
                Ok(steps) => {
                    let title = block.text.clone();
                    let list = StepList { id: String::new(), title, steps, purpose: Purpose::Snapshot, clock: None };
                    outcome(self.runner.run_all(&[list]).await?.remove(0))
                }
            };
            looks.push(Look { asked: format!("LOOK: {}\n{}", block.text, block.steps), shortfall, page });
        }
        Ok(looks)
    }
}

fn outcome(trace: Trace) -> (Option<String>, String) {
    let Some(stop) = trace.stops.first() else { return (None, trace.final_snapshot) };
    let step = stop.failure.step;
    let shortfall = match stop.cause {
        Cause::WriteHeld => format!(
            "NOT ANSWERED: a write to the app's server was held back, so the page never got its answer. {NO_EVIDENCE}"
        ),
        Cause::Refused | Cause::Internal => format!("NOT ANSWERED: step {step} could not be run. {NO_EVIDENCE}"),
        _ => format!("NOT ANSWERED IN FULL: step {step} failed, and no later step ran. This is the page there."),
    };
    (Some(shortfall), format!("({})\n{}", stop.failure.message, trace.final_snapshot))
}

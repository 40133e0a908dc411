//! A person's answer to a run that awaits review.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use vibeproof_store::RunState;

use crate::run::journal::JournalKey;
use crate::submit::request::MAX_REQUEST_BYTES;
use crate::{EngineError, Job, Result, Submitted, Submitter, Task};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Review {
    #[serde(flatten)]
    pub answer: ReviewAnswer,
    /// The version that the person looked at. The answer is refused if another is under review.
    pub version: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "verdict", rename_all = "lowercase")]
pub enum ReviewAnswer {
    Approve,
    Comment { text: String },
}

impl Submitter<'_> {
    /// An approval ends the run. A comment starts an edit of the version under review, which is reviewed in turn.
    pub async fn review(self, run: &str, review: &Review) -> Result<Submitted> {
        let run = self.runs.get(run).await?;
        let waiting = run.outcome.as_ref().filter(|_| run.state == RunState::AwaitingReview);
        let due = waiting.and_then(|outcome| outcome.best_version.or(outcome.version));
        let due = due.ok_or_else(|| EngineError::input("this run does not await a review"))?;
        if let Some(seen) = review.version.filter(|seen| *seen != due) {
            return Err(EngineError::input(format!(
                "version {due} is under review, not version {seen}; look at it first"
            )));
        }
        let limits = self.limits_to_resume(&run);
        match &review.answer {
            ReviewAnswer::Approve => {
                self.store.put_journal_entry(&run.id, &JournalKey::Approved.to_string(), &due).await?;
                self.follow_up(&run, &Job { limits, ..run.job.clone() }, true).await
            }
            ReviewAnswer::Comment { text } if text.trim().is_empty() || text.len() > MAX_REQUEST_BYTES => {
                Err(EngineError::input(format!("a comment needs some text, of {MAX_REQUEST_BYTES} bytes at most")))
            }
            ReviewAnswer::Comment { text } => {
                let task = Task::Edit { instruction: text.clone(), element: None, error: None, written: None };
                let job = Job { variant: run.job.variant, ..Job::new(task, Some(due), run.job.level, limits) };
                self.follow_up(&run, &job, false).await
            }
        }
    }
}

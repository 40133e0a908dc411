//! The user's agreement to what a run has asked.

use vibeproof_store::RunState;

use crate::run::journal::JournalKey;
use crate::{EngineError, Question, Result, Run, Submitted, Submitter};

impl Submitter<'_> {
    /// Resumes a run that awaits confirmation, with the model and the caps that it had.
    pub async fn confirm(self, run: &str) -> Result<Submitted> {
        let run = self.runs.get(run).await?;
        let question = open_question(&run).ok_or_else(|| EngineError::input("this run does not await confirmation"))?;
        self.store.put_journal_entry(&run.id, &JournalKey::Confirmed(question.kind).to_string(), &true).await?;
        self.follow_up(&run, &run.job, true).await
    }
}

/// A resumed run keeps its old outcome until it ends again, so the state decides.
pub(super) fn open_question(run: &Run) -> Option<&Question> {
    run.outcome.as_ref().filter(|_| run.state == RunState::Stopped)?.question.as_ref()
}

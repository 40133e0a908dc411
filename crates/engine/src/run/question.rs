//! A question that a run asks before it spends more. The run stops, and resumes from its journal if the user agrees.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::run::context::RunContext;
use crate::run::journal::JournalKey;
use crate::{EngineError, Event, Result};

/// Front ends show its parts in order, and need not know its kind.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Question {
    pub kind: QuestionKind,
    /// Why the run has stopped.
    pub title: String,
    pub details: Vec<String>,
    /// What happens if the user agrees.
    pub offer: String,
}

/// A run asks each kind once, and a confirmation answers only that kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum QuestionKind {
    /// The main point of the request or the edit cannot be built.
    CannotBuild,
    /// The whole app would probably cost more than the run's cap.
    OverCap,
}

/// Returns only if the user has agreed, in the order or since. Otherwise its error ends the run with the question.
pub async fn require_confirmation(ctx: &RunContext, question: Question) -> Result<()> {
    let agreeing = async {
        if !ctx.job.yes {
            return Err(EngineError::Unconfirmed(Box::new(question.clone())));
        }
        ctx.emit(Event::notice(format!("{}. Going on, as you agreed", question.title)));
        Ok(true)
    };
    ctx.once(JournalKey::Confirmed(question.kind), agreeing).await.map(drop)
}

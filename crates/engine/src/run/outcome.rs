//! How a run ended, and what it took.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use vibeproof_evaluate::Decision;
use vibeproof_model::{RELAY, Role, Usage};
use vibeproof_store::{NotBuilt, RunState, Status};

use crate::{Level, Proposal, Question};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = Outcome)]
pub struct RunOutcome {
    pub app: String,
    pub path: String,
    /// None when the app was served as it is.
    pub run: Option<String>,
    pub level: Level,
    pub ending: Ending,
    /// Of the version that the app shows.
    pub status: Status,
    pub version: Option<i64>,
    pub score: Option<f64>,
    /// What was asked for and the version shown does not do.
    #[serde(default)]
    pub not_built: Vec<NotBuilt>,
    /// What the user must agree to, if the ending is `awaiting_confirmation`.
    #[serde(default)]
    pub question: Option<Question>,
    /// The best version that the run evaluated. The app may show an earlier one.
    pub best_version: Option<i64>,
    pub message: String,
    pub still_failing: Vec<String>,
    /// On each old check that failed after an edit.
    #[serde(default)]
    #[schema(value_type = Vec<Object>)]
    pub decisions: Vec<Decision>,
    #[serde(default)]
    pub proposals: Vec<Proposal>,
    pub cost_usd: f64,
    /// Some model reported no usage, as the relay never does.
    pub cost_estimated: bool,
    /// The part of the cost that is the relay's estimate, which nobody is charged.
    #[serde(default)]
    pub relayed_usd: f64,
    #[serde(rename = "tally")]
    pub metrics: RunMetrics,
}

impl RunOutcome {
    pub(crate) fn set_cost(&mut self, calls: &[StoredCall]) {
        self.cost_usd = super::context::cost(calls);
        self.cost_estimated = calls.iter().any(|call| call.estimated);
        self.relayed_usd = calls.iter().fold(0.0, |sum, call| sum + call.relayed_usd());
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// The app reached its level: it runs at `quick`, and is verified at the others.
    Reached,
    /// A person took the app as it is.
    Approved,
    /// The edit was a question. The message is its answer, and nothing has changed.
    Answered,
    AwaitingReview,
    /// It has stopped to ask its `question`, and spends no more unless the user agrees.
    AwaitingConfirmation,
    /// The fixes or the rounds ran out.
    Exhausted,
    /// Three changes of approach did not help.
    #[serde(rename = "escalated")]
    Plateaued,
    /// Nothing fails, but a requirement or the fix of a reported error could not be proved.
    Unproven,
    /// The change broke something else, so the earlier version stays.
    Regressed,
    /// A cap on money or time was reached.
    Capped,
    Stopped,
    /// Our side could not do the job.
    Failed,
}

impl Ending {
    pub fn is_fine(self) -> bool {
        matches!(self, Self::Reached | Self::Approved | Self::Answered)
    }

    pub fn state(self) -> RunState {
        match self {
            Self::AwaitingReview => RunState::AwaitingReview,
            Self::AwaitingConfirmation | Self::Capped | Self::Stopped => RunState::Stopped,
            Self::Failed => RunState::Failed,
            _ => RunState::Done,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
#[schema(as = Tally)]
pub struct RunMetrics {
    /// The run made a new app from a request, and did not edit or import one.
    pub generated: bool,
    /// `remote`, `local`, or both in the order in which they served.
    pub tiers: Vec<String>,
    /// The model that wrote the first version.
    pub model: Option<String>,
    pub skills: Vec<String>,
    pub first_try: Milestones,
    pub in_the_end: Milestones,
    pub fixes: u32,
    pub rounds: u32,
    pub calls: u32,
    #[schema(value_type = HashMap<String, u64>)]
    pub usage: Usage,
    /// Without the time for which the run was stopped, or awaited a review or a confirmation.
    pub duration_ms: u64,
    /// The part of the duration that was spent waiting for models.
    pub model_ms: u64,
    pub repairs: u32,
    /// Builds that only rules made sound, each of which saved a fix.
    pub saved_by_rules: u32,
    /// Evaluations that saved checks settled with no model.
    pub saved_by_replay: u32,
    /// The signatures of the faults that appeared.
    pub faults: Vec<String>,
    pub notes_applied: Vec<String>,
    pub notes_withheld: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = Progress)]
pub struct Milestones {
    pub built: bool,
    pub ran: bool,
    pub verified: bool,
}

/// One request to one model, as it is stored. Its reply is stored apart.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoredCall {
    pub slot: String,
    pub role: Role,
    pub model: String,
    pub usage: Usage,
    pub cost_usd: f64,
    pub estimated: bool,
    pub duration_ms: u64,
    pub failure: Option<String>,
}

impl StoredCall {
    pub fn relayed_usd(&self) -> f64 {
        if self.model == RELAY { self.cost_usd } else { 0.0 }
    }
}

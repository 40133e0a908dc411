//! Why an evaluation gave no verdict. None of these says anything about the app.

use vibeproof_browser::BrowserError;
use vibeproof_model::ModelError;
use vibeproof_runner::RunError;

use crate::Checks;

#[derive(Debug, thiserror::Error)]
pub enum EvaluateError {
    /// The spec or an option cannot be used as it is.
    #[error("{0}")]
    Input(String),
    #[error(transparent)]
    Browser(#[from] BrowserError),
    /// `checks` holds what was written before the call failed. Saved, it need not be paid for again.
    #[error("{source}")]
    Model { source: ModelError, checks: Box<Checks> },
    /// The reset command, the database or the API's server could not be used.
    #[error("{0}")]
    Unavailable(String),
}

impl From<RunError> for EvaluateError {
    fn from(error: RunError) -> Self {
        match error {
            RunError::Browser(error) => Self::Browser(error),
            RunError::Unavailable(message) => Self::Unavailable(message),
        }
    }
}

impl EvaluateError {
    /// Whether the user has something to correct, as against something failing.
    pub fn is_usage(&self) -> bool {
        match self {
            Self::Input(_) | Self::Model { source: ModelError::Invalid(_), .. } => true,
            Self::Browser(error) => error.is_usage(),
            Self::Model { .. } | Self::Unavailable(_) => false,
        }
    }
}

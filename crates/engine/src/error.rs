//! Why the engine could not do something.

use vibeproof_backend::BackendError;
use vibeproof_browser::BrowserError;
use vibeproof_compile::CompileError;
use vibeproof_evaluate::EvaluateError;
use vibeproof_model::ModelError;
use vibeproof_store::StoreError;

use crate::Question;

pub type Result<T> = std::result::Result<T, EngineError>;

#[derive(Debug, thiserror::Error)]
pub enum EngineError {
    #[error("{0}")]
    Input(String),
    #[error("there is no {0}")]
    NotFound(String),
    #[error("this app has a run under way; wait for it, or stop it in the studio or with `vibeproof stop APP`")]
    Busy { run: String },
    #[error("the queue is full, with {0} runs waiting; try again later, or add workers")]
    QueueFull(u32),
    #[error("{0}")]
    Unavailable(String),
    /// Nothing was changed. `flag` is the order's field that goes ahead anyway.
    #[error("{reason}")]
    NeedsConsent { reason: String, flag: &'static str },
    /// Ends a run until the user agrees.
    #[error("{}", .0.title)]
    Unconfirmed(Box<Question>),
    /// Ends a run whose edit was only a question.
    #[error("{0}")]
    Answered(String),
    #[error(transparent)]
    Model(#[from] ModelError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Browser(#[from] BrowserError),
    #[error(transparent)]
    Backend(#[from] BackendError),
    #[error(transparent)]
    Compile(#[from] CompileError),
    #[error(transparent)]
    Hosted(#[from] vibeproof_hosted::HostedError),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl EngineError {
    pub(crate) fn input(cause: impl ToString) -> Self {
        Self::Input(cause.to_string())
    }

    /// Whether the user has something to correct, as against something failing.
    pub fn is_usage(&self) -> bool {
        match self {
            Self::Input(_) | Self::NotFound(_) | Self::Busy { .. } | Self::Model(ModelError::Invalid(_)) => true,
            Self::NeedsConsent { .. } | Self::Backend(BackendError::Backup(_)) => true,
            Self::Browser(error) => error.is_usage(),
            _ => false,
        }
    }
}

impl From<EvaluateError> for EngineError {
    fn from(error: EvaluateError) -> Self {
        match error {
            EvaluateError::Model { source, .. } => Self::Model(source),
            EvaluateError::Browser(error) => Self::Browser(error),
            other if other.is_usage() => Self::input(other),
            other => Self::Unavailable(other.to_string()),
        }
    }
}

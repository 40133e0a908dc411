//! Why a request was not served, as a status and one JSON shape.

use std::time::Duration;

use axum::Json;
use axum::extract::rejection::{JsonRejection, PathRejection, QueryRejection};
use axum::http::StatusCode;
use axum::http::header::{RETRY_AFTER, WWW_AUTHENTICATE};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use utoipa::ToSchema;
use vibeproof_engine::EngineError;
use vibeproof_engine::table_editor::TableError;
use vibeproof_export::ExportError;
use vibeproof_model::RelayError;
use vibeproof_store::StoreError;

#[derive(Debug, Serialize, ToSchema)]
pub struct Problem {
    /// The cause and the way out, for people.
    error: String,
    #[serde(skip)]
    status: StatusCode,
    #[serde(skip)]
    retry_after: Option<Duration>,
}

impl Problem {
    pub fn new(status: StatusCode, cause: impl ToString) -> Self {
        Self { error: cause.to_string(), status, retry_after: None }
    }

    pub fn input(cause: impl ToString) -> Self {
        Self::new(StatusCode::BAD_REQUEST, cause)
    }

    pub fn not_found(what: &str) -> Self {
        Self::new(StatusCode::NOT_FOUND, format!("there is no {what}"))
    }

    pub fn ours(cause: impl ToString) -> Self {
        tracing::warn!("a request failed: {}", cause.to_string());
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, cause)
    }

    pub fn too_many_runs(wait: Duration) -> Self {
        let minutes = wait.as_secs().div_ceil(60);
        let cause = format!("too many runs have started this hour; wait {minutes} min, or raise runs_per_hour");
        Self { retry_after: Some(wait), ..Self::new(StatusCode::TOO_MANY_REQUESTS, cause) }
    }

    /// For somebody who has opened the address in a browser.
    pub fn into_sentence(self) -> Response {
        let mut letters = self.error.chars();
        let first: String = letters.next().into_iter().flat_map(char::to_uppercase).collect();
        (self.status, format!("{first}{}.", letters.as_str())).into_response()
    }

    pub fn status(&self) -> StatusCode {
        self.status
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let retry = self.retry_after.map(|wait| [(RETRY_AFTER, wait.as_secs() + 1)]);
        let challenge = (self.status == StatusCode::UNAUTHORIZED).then_some([(WWW_AUTHENTICATE, "Bearer")]);
        (self.status, retry, challenge, Json(self)).into_response()
    }
}

impl From<EngineError> for Problem {
    fn from(error: EngineError) -> Self {
        match error {
            EngineError::NotFound(_) => Self::new(StatusCode::NOT_FOUND, error),
            EngineError::Busy { .. } => Self::new(StatusCode::CONFLICT, error),
            EngineError::NeedsConsent { ref reason, flag } => {
                Self::new(StatusCode::PRECONDITION_REQUIRED, format!("{reason}\nSend `{flag}: true` to go ahead."))
            }
            EngineError::QueueFull(_) => {
                Self { retry_after: Some(Duration::from_secs(29)), ..Self::new(StatusCode::SERVICE_UNAVAILABLE, error) }
            }
            _ if error.is_usage() => Self::input(error),
            _ => Self::ours(error),
        }
    }
}

impl From<RelayError> for Problem {
    fn from(error: RelayError) -> Self {
        match error {
            RelayError::Unknown { .. } => Self::new(StatusCode::NOT_FOUND, error),
            RelayError::Io { .. } => Self::ours(error),
            _ => Self::input(error),
        }
    }
}

impl From<ExportError> for Problem {
    fn from(error: ExportError) -> Self {
        if error.is_usage() { Self::input(error) } else { Self::ours(error) }
    }
}

impl From<TableError> for Problem {
    fn from(error: TableError) -> Self {
        match error {
            TableError::NotFound(_) => Self::new(StatusCode::NOT_FOUND, error),
            TableError::Stale(_) => Self::new(StatusCode::CONFLICT, error),
            TableError::Refused(_) => Self::new(StatusCode::UNPROCESSABLE_ENTITY, error),
            TableError::Postgres(_) => Self::ours(error),
        }
    }
}

impl From<StoreError> for Problem {
    fn from(error: StoreError) -> Self {
        Self::ours(error)
    }
}

impl From<std::io::Error> for Problem {
    fn from(error: std::io::Error) -> Self {
        Self::ours(error)
    }
}

macro_rules! from_rejections {
    ($($rejection:ty),*) => {$(
        impl From<$rejection> for Problem {
            fn from(rejection: $rejection) -> Self {
                Self::new(rejection.status(), rejection.body_text())
            }
        }
    )*};
}

from_rejections!(JsonRejection, PathRejection, QueryRejection);

//! A refusal in PostgREST's form, with the status that PostgREST gives each error of Postgres.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde::Serialize;

use crate::error::postgres_error;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RestError {
    #[serde(skip)]
    pub status: u16,
    pub code: String,
    pub message: String,
    pub details: Option<String>,
    pub hint: Option<String>,
    #[serde(skip)]
    pub missing: Option<Box<MissingName>>,
}

/// A name that the schema does not have, and those that could stand in its place.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MissingName {
    pub name: String,
    pub known: Vec<String>,
}

impl RestError {
    pub(crate) fn new(status: u16, code: &str, message: impl Into<String>) -> Self {
        Self { status, code: code.into(), message: message.into(), details: None, hint: None, missing: None }
    }

    pub(crate) fn syntax(what: &str, text: &str) -> Self {
        Self::new(400, "PGRST100", format!("failed to parse {what} ({text})"))
    }

    pub(crate) fn with_details(self, details: String) -> Self {
        Self { details: Some(details), ..self }
    }

    pub(crate) fn with_missing(self, name: &str, known: impl IntoIterator<Item = String>) -> Self {
        Self { missing: Some(MissingName { name: name.into(), known: known.into_iter().collect() }.into()), ..self }
    }

    pub(crate) fn with_hint(self, hint: String) -> Self {
        Self { hint: Some(hint), ..self }
    }
}

impl From<sqlx::Error> for RestError {
    fn from(error: sqlx::Error) -> Self {
        let Some(cause) = postgres_error(&error) else {
            tracing::warn!("an app's database did not answer: {error}");
            return Self::new(503, "PGRST000", "the database is not available");
        };
        let code = cause.code();
        let status = match (code, code.get(..2).unwrap_or_default()) {
            ("23503" | "23505", _) => 409,
            ("25006", _) => 405,
            ("42883" | "42P01", _) => 404,
            ("42501", _) | (_, "0L" | "0P" | "28") => 403,
            ("P0001", _) => 400,
            (_, "08" | "53") => 503,
            (_, "PT") => code[2..].parse().unwrap_or(500),
            ("42P17", _) => 500,
            (
                _,
                "09" | "25" | "2D" | "38" | "39" | "3B" | "40" | "54" | "55" | "57" | "58" | "F0" | "HV" | "P0" | "XX",
            ) => 500,
            _ => 400,
        };
        Self {
            details: cause.detail().map(Into::into),
            hint: cause.hint().map(Into::into),
            ..Self::new(status, code, cause.message())
        }
    }
}

impl IntoResponse for RestError {
    fn into_response(self) -> Response {
        (StatusCode::from_u16(self.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR), Json(self)).into_response()
    }
}

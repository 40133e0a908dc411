//! A refusal in the form of Supabase Auth.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::json;

use super::token::TokenError;
use crate::error::postgres_error;

#[derive(Debug)]
pub struct AuthError {
    status: u16,
    pub code: &'static str,
    pub message: String,
}

impl AuthError {
    pub fn new(status: u16, code: &'static str, message: impl Into<String>) -> Self {
        Self { status, code, message: message.into() }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(400, "validation_failed", message)
    }
}

impl From<TokenError> for AuthError {
    fn from(error: TokenError) -> Self {
        Self::new(403, "bad_jwt", error.to_string())
    }
}

impl From<sqlx::Error> for AuthError {
    fn from(error: sqlx::Error) -> Self {
        match postgres_error(&error) {
            Some(cause) if cause.constraint() == Some("users_email_key") && cause.schema() == Some("auth") => {
                Self::new(422, "user_already_exists", "User already registered")
            }
            // It is nearly always the app's own trigger on auth.users, and its author needs the cause.
            Some(cause) => {
                Self::new(500, "unexpected_failure", format!("Database error saving user: {}", cause.message()))
            }
            None => Self::new(503, "unexpected_failure", "the database is not available"),
        }
    }
}

impl IntoResponse for AuthError {
    fn into_response(self) -> Response {
        let body = json!({ "code": self.status, "error_code": self.code, "msg": self.message });
        (StatusCode::from_u16(self.status).expect("a constant"), Json(body)).into_response()
    }
}

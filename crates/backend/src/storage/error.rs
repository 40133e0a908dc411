//! A refusal in the form of Supabase Storage: always HTTP 400, with the real status inside.

use axum::Json;
use axum::extract::multipart::{MultipartError, MultipartRejection};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::json;

use crate::auth::TokenError;
use crate::error::postgres_error;

#[derive(Debug)]
pub struct StorageError {
    status: u16,
    error: &'static str,
    message: String,
}

impl StorageError {
    pub fn new(status: u16, error: &'static str, message: impl Into<String>) -> Self {
        Self { status, error, message: message.into() }
    }

    /// Also for what exists and is hidden from the caller.
    pub fn no_object() -> Self {
        Self::new(404, "not_found", "Object not found")
    }

    pub fn no_bucket() -> Self {
        Self::new(404, "Bucket not found", "Bucket not found")
    }
}

impl From<TokenError> for StorageError {
    fn from(error: TokenError) -> Self {
        Self::new(403, "InvalidJWT", error.to_string())
    }
}

impl From<MultipartError> for StorageError {
    fn from(error: MultipartError) -> Self {
        Self::new(400, "InvalidRequest", error.body_text())
    }
}

impl From<MultipartRejection> for StorageError {
    fn from(error: MultipartRejection) -> Self {
        Self::new(400, "InvalidRequest", error.body_text())
    }
}

impl From<sqlx::Error> for StorageError {
    fn from(error: sqlx::Error) -> Self {
        match postgres_error(&error).map(|cause| (cause.code(), cause.message())) {
            Some(("42501", _)) => Self::new(403, "Unauthorized", "new row violates row-level security policy"),
            Some(("23505", _)) => Self::new(409, "Duplicate", "The resource already exists"),
            Some((_, message)) => Self::new(400, "DatabaseError", message),
            None => Self::new(503, "DatabaseError", "the database is not available"),
        }
    }
}

impl IntoResponse for StorageError {
    fn into_response(self) -> Response {
        let status = if self.status >= 500 { StatusCode::SERVICE_UNAVAILABLE } else { StatusCode::BAD_REQUEST };
        (status, Json(json!({ "statusCode": self.status.to_string(), "error": self.error, "message": self.message })))
            .into_response()
    }
}

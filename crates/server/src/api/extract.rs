//! axum's extractors under their own names, refusing bad input in the API's JSON shape.

use axum::body::Bytes;
use axum::extract::rejection::BytesRejection;
use axum::extract::{self, FromRequest, FromRequestParts, Request};
use axum::http::StatusCode;
use axum::http::request::Parts;
use serde::de::DeserializeOwned;

use super::LARGEST_BODY;
use crate::problem::Problem;

/// A JSON body.
pub struct Body<T>(pub T);
pub struct Path<T>(pub T);
pub struct Query<T>(pub T);

impl<S: Send + Sync, T: DeserializeOwned> FromRequest<S> for Body<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, state: &S) -> Result<Self, Problem> {
        let (head, body) = request.into_parts();
        let bytes = Bytes::from_request(Request::from_parts(head.clone(), body), state).await.map_err(unread)?;
        let text = str::from_utf8(&bytes).map_err(|_| Problem::input("the body is not UTF-8; send it as UTF-8"))?;
        // A file that was saved on Windows may start with a byte order mark.
        let json = bytes.slice_ref(text.trim_start_matches('\u{feff}').as_bytes());
        Ok(Self(extract::Json::from_request(Request::from_parts(head, json.into()), state).await?.0))
    }
}

fn unread(rejection: BytesRejection) -> Problem {
    match rejection.status() {
        status @ StatusCode::PAYLOAD_TOO_LARGE => {
            Problem::new(status, format!("the body is larger than the limit of {} MiB", LARGEST_BODY >> 20))
        }
        status => Problem::new(status, rejection.body_text()),
    }
}

impl<S: Send + Sync, T: DeserializeOwned + Send> FromRequestParts<S> for Path<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        Ok(Self(extract::Path::from_request_parts(parts, state).await?.0))
    }
}

impl<S: Send + Sync, T: DeserializeOwned> FromRequestParts<S> for Query<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        Ok(Self(extract::Query::from_request_parts(parts, state).await?.0))
    }
}

//! A request or a response, as it passes between Rust and a function.

use axum::extract::Request;
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use serde::{Deserialize, Serialize};

use crate::Secrets;

/// They belong to one connection, or would let a function read or set the cookie that opens a private app.
const DROPPED_HEADERS: [&str; 7] =
    ["connection", "content-encoding", "content-length", "cookie", "host", "set-cookie", "transfer-encoding"];

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Message {
    pub method: String,
    pub url: String,
    pub status: u16,
    pub headers: Vec<(String, String)>,
    /// One character for each byte.
    pub body: String,
}

pub fn to_binary(bytes: &[u8]) -> String {
    bytes.iter().copied().map(char::from).collect()
}

pub fn from_binary(text: &str) -> Vec<u8> {
    text.chars().map(|letter| letter as u8).collect()
}

impl Message {
    pub fn new(status: u16, headers: &HeaderMap, body: &[u8]) -> Self {
        let kept = headers.iter().filter(|(name, _)| !DROPPED_HEADERS.contains(&name.as_str()));
        let headers = kept.map(|(name, value)| (name.to_string(), to_binary(value.as_bytes()))).collect();
        Self { status, headers, body: to_binary(body), ..Self::default() }
    }

    pub fn of_request(origin: &str, request: &Request<Bytes>) -> Self {
        let url = format!("{origin}{}", request.uri().path_and_query().map_or("", |it| it.as_str()));
        Self { method: request.method().to_string(), url, ..Self::new(0, request.headers(), request.body()) }
    }

    pub fn header_map(&self) -> HeaderMap {
        let read = |(name, value): &(String, String)| {
            let name = name.parse::<HeaderName>().ok().filter(|name| !DROPPED_HEADERS.contains(&name.as_str()))?;
            Some((name, HeaderValue::from_bytes(&from_binary(value)).ok()?))
        };
        self.headers.iter().filter_map(read).collect()
    }

    pub fn without(mut self, secrets: &Secrets) -> Self {
        let values = self.headers.iter_mut().map(|(_, value)| value);
        values.chain([&mut self.url, &mut self.body]).for_each(|text| *text = secrets.hide(text));
        self
    }
}

impl IntoResponse for Message {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.status).ok().filter(|status| !status.is_informational());
        (status.unwrap_or(StatusCode::INTERNAL_SERVER_ERROR), self.header_map(), from_binary(&self.body))
            .into_response()
    }
}

//! The requests by which pages saved something, and the refusing of them on purpose. Only a check's back end has this.

use axum::Json;
use axum::http::request::Parts;
use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Response};
use serde_json::json;

/// Enough of a body to see whether it holds what was typed.
const BODY_BYTES: usize = 16 << 10;
const MESSAGE: &str = "permission denied";

/// A request that changed data, or signed somebody in.
#[derive(Clone, Debug, PartialEq)]
pub struct Save {
    /// The method and the path up to the table, function or bucket, as in `POST /rest/v1/notes`.
    pub name: String,
    /// The start of it, for a table or a function.
    pub body: String,
}

/// Marks a response whose request changed nothing, such as the call of a function that only reads.
#[derive(Clone)]
pub(crate) struct Unchanged;

#[derive(Default)]
pub(crate) struct Saves {
    pub done: Vec<Save>,
    /// By [`Save::name`].
    pub refused: Vec<String>,
}

impl Save {
    /// `None` for a request that cannot save anything.
    pub(crate) fn of(request: &Parts, body: &[u8]) -> Option<Self> {
        let parts: Vec<_> = request.uri.path().split('/').collect();
        let (length, body) = match parts.get(1..)? {
            _ if matches!(request.method, Method::GET | Method::HEAD | Method::OPTIONS) => return None,
            ["rest", ..] => (parts.len(), &body[..body.len().min(BODY_BYTES)]),
            ["storage", _, "object", "list" | "list-v2" | "sign", ..] => return None,
            ["storage", _, "object", _, ..] => (5, &[][..]),
            ["auth", _, "signup" | "user"] => (4, &[][..]),
            ["auth", _, "token"] if request.uri.query() == Some("grant_type=password") => (4, &[][..]),
            _ => return None,
        };
        let name = format!("{} {}", request.method, parts[..length].join("/"));
        Some(Self { name, body: String::from_utf8_lossy(body).into() })
    }

    /// As the request's service words a lack of rights.
    pub(crate) fn refusal(&self) -> Response {
        let (status, body) = match self.name.split('/').nth(1) {
            Some("storage") => {
                (StatusCode::BAD_REQUEST, json!({ "statusCode": "403", "error": "Unauthorized", "message": MESSAGE }))
            }
            Some("auth") => (StatusCode::FORBIDDEN, json!({ "code": 403, "error_code": "not_admin", "msg": MESSAGE })),
            _ => (StatusCode::FORBIDDEN, json!({ "code": "42501", "message": MESSAGE, "details": null, "hint": null })),
        };
        (status, Json(body)).into_response()
    }
}

#[test]
fn a_save_is_named_by_what_it_writes_to() {
    for (request, name) in [
        ("PATCH /rest/v1/notes?id=eq.1", Some("PATCH /rest/v1/notes")),
        ("POST /rest/v1/rpc/book", Some("POST /rest/v1/rpc/book")),
        ("POST /storage/v1/object/photos/ada/1.png", Some("POST /storage/v1/object/photos")),
        ("POST /auth/v1/token?grant_type=password", Some("POST /auth/v1/token")),
        ("POST /auth/v1/token?grant_type=refresh_token", None),
        ("POST /storage/v1/object/list/photos", None),
        ("GET /rest/v1/notes", None),
    ] {
        let (method, uri) = request.split_once(' ').unwrap();
        let (parts, ()) = axum::http::Request::builder().method(method).uri(uri).body(()).unwrap().into_parts();
        assert_eq!(Save::of(&parts, b"").map(|save| save.name).as_deref(), name);
    }
}

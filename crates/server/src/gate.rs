//! Middleware for every request: checks its host name, its origin and its credentials.

use axum::extract::{Request, State};
use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, HOST, X_CONTENT_TYPE_OPTIONS};
use axum::http::uri::Authority;
use axum::http::{HeaderName, HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};

use crate::access::Scope;
use crate::addresses::HostKind;
use crate::problem::Problem;
use crate::provenance::{header, may_call_api};
use crate::sessions::Caller;
use crate::studio::Studio;
use crate::{previews, published};

/// Whether the request has the access token or an open session, or needs none.
#[derive(Clone, Copy)]
pub struct Admitted(pub bool);

/// What a response carries unless its handler says otherwise. Only the studio's own page runs anything.
const DEFAULT_HEADERS: [(HeaderName, &str); 5] = [
    (CONTENT_SECURITY_POLICY, "default-src 'none'; frame-ancestors 'none'"),
    (CACHE_CONTROL, "no-store"),
    (X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
    (HeaderName::from_static("origin-agent-cluster"), "?1"),
];

pub async fn gate(State(studio): State<Studio>, request: Request, next: Next) -> Response {
    let is_person = is_browsing(&request) && !request.uri().path().starts_with("/api/");
    let mut response = match pass(&studio, request, next).await {
        Err(problem) if is_person => problem.into_sentence(),
        result => result.into_response(),
    };
    for (name, value) in DEFAULT_HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

async fn pass(studio: &Studio, mut request: Request, next: Next) -> Result<Response, Problem> {
    let host = header(request.headers(), HOST.as_str()).and_then(|host| host.parse::<Authority>().ok());
    let known = host.as_ref().and_then(|host| studio.addresses.read(host));
    if let Some(host) = &host
        && let Some(app) = published::app_at(studio, host, known.as_ref().map(|(named, _)| named)).await?
    {
        return published::serve(studio, &app, request).await;
    }
    let Some((named, addresses)) = known else {
        let cause = format!("this host name is not the studio's; use {}, or set public_url", studio.addresses.studio());
        return Err(Problem::new(StatusCode::MISDIRECTED_REQUEST, cause));
    };
    if matches!(named, HostKind::Published { .. }) {
        return Ok((StatusCode::NOT_FOUND, "No app is published at this address.").into_response());
    }
    if let HostKind::App { id, version } = named {
        return previews::serve(studio, &addresses, &id, version, request).await;
    }

    let (path, headers) = (request.uri().path(), request.headers());
    let caller = match studio.sessions() {
        Some(sessions) => sessions.caller(headers, Scope::Studio).await?,
        None => Some(Caller::Program),
    };
    let admitted = caller.is_some();
    if path.starts_with("/api/") || path == "/metrics" {
        if !may_call_api(headers) {
            return Err(Problem::new(StatusCode::FORBIDDEN, "other pages may not call the studio's API"));
        }
        if !admitted && path != "/api/session" {
            let cause = "this server needs its access token: sign in, or send `Authorization: Bearer TOKEN`";
            return Err(Problem::new(StatusCode::UNAUTHORIZED, cause));
        }
    } else if matches!(named, HostKind::Alias { loopback } if loopback || addresses.is_public())
        && is_browsing(&request)
    {
        // Apps may be framed only by the studio's own name. A redirect keeps what the browser says of the sender.
        let rest = request.uri().path_and_query().map_or("/", |rest| rest.as_str());
        return Ok(Redirect::temporary(&(addresses.studio() + rest)).into_response());
    }
    request.extensions_mut().insert(addresses);
    request.extensions_mut().insert(caller);
    request.extensions_mut().insert(Admitted(admitted));
    Ok(next.run(request).await)
}

/// Programs are answered where they ask, since many cannot resolve a name under `localhost`.
fn is_browsing(request: &Request) -> bool {
    let wants_a_page = header(request.headers(), "accept").is_some_and(|kinds| kinds.contains("text/html"));
    wants_a_page && request.uri().path().starts_with('/') && request.uri().path() != "/health"
}

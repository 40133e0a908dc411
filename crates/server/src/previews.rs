//! Each app on its own origin, in its sandbox, with the bridge to the studio.

use axum::Extension;
use axum::extract::{Path, Query, State};
use axum::http::header::{CONTENT_TYPE, ETAG, IF_NONE_MATCH, SET_COOKIE};
use axum::http::request::Parts;
use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use serde::Deserialize;
use utoipa::IntoParams;
use vibeproof_host::{Sandbox, Site, file_named, respond};

use crate::access::Scope;
use crate::addresses::Addresses;
use crate::problem::Problem;
use crate::provenance::header;
use crate::sessions::Caller;
use crate::stored_sites::{Built, servable};
use crate::studio::Studio;

const BRIDGE_PATH: &str = "/__vibeproof/bridge.js";

/// Followed by a ticket, which it turns into a cookie for this one host.
const ENTRANCE: &str = "/__vibeproof/enter/";

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Pinned {
    /// One version, on an origin with storage of its own. By default, whichever version the app shows.
    pub version: Option<u32>,
}

fn private() -> Problem {
    Problem::new(StatusCode::UNAUTHORIZED, "this app is private; its owner opens it from the studio")
}

/// The address that lets `caller` into the app at `origin`. For nobody, it is the app's own.
pub async fn entrance(studio: &Studio, caller: Option<Caller>, id: &str, origin: &str) -> Result<String, Problem> {
    Ok(match studio.sessions().zip(caller) {
        Some((sessions, caller)) => format!("{origin}{ENTRANCE}{}", sessions.ticket(caller, id).await?),
        None => format!("{origin}/"),
    })
}

/// Where "Open in a new tab" leads. The address holds no secret, so a copy of it opens only what is shared.
pub async fn open(
    State(studio): State<Studio>,
    Extension(addresses): Extension<Addresses>,
    Extension(caller): Extension<Option<Caller>>,
    Path(id): Path<String>,
    Query(Pinned { version }): Query<Pinned>,
) -> Result<Redirect, Problem> {
    let app = studio.engine.store().app(&id).await?;
    if caller.is_none() && !app.as_ref().is_some_and(|app| app.shared) {
        return Err(private());
    }
    let id = app.ok_or_else(|| Problem::not_found("such app"))?.id;
    Ok(Redirect::to(&entrance(&studio, caller, &id, &addresses.app(&id, version)).await?))
}

pub async fn serve(
    studio: &Studio,
    addresses: &Addresses,
    id: &str,
    version: Option<u32>,
    request: &Parts,
) -> Result<Response, Problem> {
    let (path, headers, store) = (request.uri.path(), &request.headers, studio.engine.store());
    let app = store.app(id).await?.filter(|app| app.id == id);
    if let Some(sessions) = studio.sessions() {
        let (scope, ticket) = (Scope::App(id), path.strip_prefix(ENTRANCE));
        if let Some(ticket) = ticket
            && let Some(pass) = sessions.redeem(ticket, id).await?
        {
            let cookie = sessions.token.cookie(pass, scope, sessions.secure);
            return Ok(([(SET_COOKIE, cookie)], Redirect::to("/")).into_response());
        }
        let shared = version.is_none() && app.as_ref().is_some_and(|app| app.shared);
        if !shared && sessions.caller(headers, scope).await?.is_none() {
            return Err(private());
        }
        if ticket.is_some() {
            // The studio reloads its frame with the ticket that it has used.
            return Ok(Redirect::to("/").into_response());
        }
    }
    if !matches!(request.method, Method::GET | Method::HEAD) {
        return Err(Problem::new(StatusCode::METHOD_NOT_ALLOWED, "an app is static files, with no server behind it"));
    }
    if headers.contains_key("service-worker") {
        // A service worker would outlive its version, and could serve pages without the CSP.
        return Err(Problem::new(StatusCode::FORBIDDEN, "apps may not install a service worker"));
    }
    if path == BRIDGE_PATH {
        return Ok(
            ([(CONTENT_TYPE, "text/javascript; charset=utf-8")], include_str!("../bridge/bridge.js")).into_response()
        );
    }

    let missing = || Problem::not_found("built app at this address");
    let number = app.and_then(|app| version.map(i64::from).or(app.version)).ok_or_else(missing)?;
    let (_, built) = store.version::<Built>(id, number).await?.ok_or_else(missing)?;
    let manifest = built.site.as_ref().ok_or_else(missing)?;
    let sandbox = sandbox(studio, addresses, id).await?;

    let name = file_named(path);
    let file = manifest.get_key_value(&*name).or_else(|| manifest.get_key_value(Site::INDEX));
    let (name, hash) = file.ok_or_else(missing)?;
    // A page is never served from the browser's cache, since what is added to it can change.
    let tag = (!name.ends_with(".html")).then(|| format!("\"{hash}\""));
    if tag.is_some() && header(headers, IF_NONE_MATCH.as_str()) == tag.as_deref() {
        return Ok((StatusCode::NOT_MODIFIED, respond(&Site::from_iter([(name, "")]), path, &sandbox)).into_response());
    }
    let content = store.blob(hash).await?.ok_or_else(missing)?;
    let content = servable(&studio.engine, &built, name, content).await?;
    let site = Site::from_iter([(name, content.ok_or_else(|| Problem::not_found("such file"))?)]);
    Ok((tag.map(|tag| [(ETAG, tag)]), respond(&site, path, &sandbox)).into_response())
}

async fn sandbox(studio: &Studio, addresses: &Addresses, id: &str) -> Result<Sandbox, Problem> {
    let mut allowed_origins = studio.allowed_origins(id).await?;
    allowed_origins.extend_from_slice(&studio.engine.settings().config.allowed_origins);
    // A file and not inline, so that the lines of the app's page keep their numbers.
    let head = format!(r#"<script src="{BRIDGE_PATH}" data-studio="{}"></script>"#, addresses.studio());
    Ok(Sandbox { framed_by: vec![addresses.studio()], allowed_origins, head: Some(head) })
}

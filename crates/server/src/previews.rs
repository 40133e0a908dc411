//! Each app on its own origin, in its sandbox, with the bridge to the studio.

use axum::http::header::{CONTENT_TYPE, ETAG, IF_NONE_MATCH, SET_COOKIE};
use axum::http::request::Parts;
use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use jiff::Timestamp;
use serde::Deserialize;
use vibeproof_host::{Sandbox, Site, file_named, respond};
use vibeproof_store::Manifest;

use crate::access::{Scope, cookie};
use crate::addresses::Addresses;
use crate::problem::Problem;
use crate::provenance::header;
use crate::studio::Studio;

const BRIDGE_PATH: &str = "/__vibeproof/bridge.js";

/// Followed by a pass, which it turns into a cookie for this one host.
pub const ENTRANCE: &str = "/__vibeproof/enter/";

/// All that is read of a stored version.
#[derive(Deserialize)]
struct Built {
    site: Option<Manifest>,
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
    if let Some(token) = &studio.token {
        let scope = Scope::App(id);
        if let Some(pass) = path.strip_prefix(ENTRANCE).filter(|pass| token.accepts(pass, scope, Timestamp::now())) {
            return Ok(([(SET_COOKIE, cookie(pass, scope, addresses.is_secure()))], Redirect::to("/")).into_response());
        }
        let shared = version.is_none() && app.as_ref().is_some_and(|app| app.shared);
        if !shared && !token.admits(headers, scope, addresses.is_secure()) {
            return Err(Problem::new(
                StatusCode::UNAUTHORIZED,
                "this app is private; its owner opens it from the studio",
            ));
        }
    }
    if !matches!(request.method, Method::GET | Method::HEAD) {
        return Err(Problem::new(StatusCode::METHOD_NOT_ALLOWED, "an app is static files, with no server behind it"));
    }
    if headers.contains_key("service-worker") {
        // One would outlive its version, and could answer with pages that have no policy.
        return Err(Problem::new(StatusCode::FORBIDDEN, "apps may not install a service worker"));
    }
    if path == BRIDGE_PATH {
        return Ok(
            ([(CONTENT_TYPE, "text/javascript; charset=utf-8")], include_str!("../bridge/bridge.js")).into_response()
        );
    }

    let missing = || Problem::not_found("built app at this address");
    let number = app.and_then(|app| version.map(i64::from).or(app.version)).ok_or_else(missing)?;
    let manifest = store.version::<Built>(id, number).await?.and_then(|(_, built)| built.site).ok_or_else(missing)?;
    let sandbox = sandbox(studio, addresses, id).await?;

    let name = file_named(path);
    let file = manifest.get_key_value(&*name).or_else(|| manifest.get_key_value(Site::INDEX));
    let (name, hash) = file.ok_or_else(missing)?;
    // A page is never served from the browser's cache, since what is added to it can change.
    let tag = (!name.ends_with(".html")).then(|| format!("\"{hash}\""));
    if tag.is_some() && header(headers, IF_NONE_MATCH.as_str()) == tag.as_deref() {
        return Ok((StatusCode::NOT_MODIFIED, respond(&Site::from_iter([(name, "")]), path, &sandbox)).into_response());
    }
    let site = Site::from_iter([(name, store.blob(hash).await?.ok_or_else(missing)?)]);
    Ok((tag.map(|tag| [(ETAG, tag)]), respond(&site, path, &sandbox)).into_response())
}

async fn sandbox(studio: &Studio, addresses: &Addresses, id: &str) -> Result<Sandbox, Problem> {
    let mut allowed_origins = studio.allowed_origins(id).await?;
    allowed_origins.extend_from_slice(&studio.engine.settings().config.allowed_origins);
    // A file and not inline, so that the lines of the app's page keep their numbers.
    let head = format!(r#"<script src="{BRIDGE_PATH}" data-studio="{}"></script>"#, addresses.studio());
    Ok(Sandbox { framed_by: vec![addresses.studio()], allowed_origins, head: Some(head) })
}

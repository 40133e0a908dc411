//! Each app on its own origin, in its sandbox, with its back end and the bridge to the studio.

use std::sync::Arc;

use axum::Extension;
use axum::extract::{Path, Query, Request, State};
use axum::http::header::{CONTENT_TYPE, ETAG, IF_NONE_MATCH, SET_COOKIE};
use axum::http::request::Parts;
use axum::http::{HeaderMap, Method, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use serde::Deserialize;
use vibeproof_engine::App;
use vibeproof_engine::preview_data::{Admission, Backend};
use vibeproof_host::{Sandbox, Site, file_named, respond};

use crate::access::Scope;
use crate::addresses::Addresses;
use crate::problem::Problem;
use crate::provenance::{header, may_call_api};
use crate::sessions::Caller;
use crate::stored_sites::{Built, servable};
use crate::studio::Studio;

const BRIDGE_PATH: &str = "/__vibeproof/bridge.js";
const STALE_SESSION_PATH: &str = "/__vibeproof/stale-session.js";

const MAIL_LINK_PATH: &str = "/auth/v1/verify";

/// Followed by a ticket, which it turns into a cookie for this one host.
const ENTRANCE: &str = "/__vibeproof/enter/";

#[derive(Deserialize)]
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
    request: Request,
) -> Result<Response, Problem> {
    let (request, body) = request.into_parts();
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
        if !is_admitted(studio, (id, version), app.as_ref(), headers).await? {
            return Err(private());
        }
        if ticket.is_some() {
            // The studio reloads its frame with the ticket that it has used.
            return Ok(Redirect::to("/").into_response());
        }
    }
    if let Some(app) = app.as_ref().filter(|_| Backend::serves(path))
        && let Some(backend) = backend(studio, app, version).await?
    {
        refuse_other_pages(&request)?;
        let admission = admission(studio, id, version, headers);
        let mut request = Request::from_parts(request, body);
        request.extensions_mut().insert(admission);
        return Ok(backend.respond(request).await);
    }
    refuse_all_but_files(&request)?;
    let script = match path {
        BRIDGE_PATH => Some(include_str!("../bridge/bridge.js")),
        STALE_SESSION_PATH => Some(include_str!("../bridge/stale-session.js")),
        _ => None,
    };
    if let Some(script) = script {
        return Ok(([(CONTENT_TYPE, "text/javascript; charset=utf-8")], script).into_response());
    }

    let missing = || Problem::not_found("built app at this address");
    let number = app.and_then(|app| version.map(i64::from).or(app.version)).ok_or_else(missing)?;
    let (_, built) = store.version::<Built>(id, number).await?.ok_or_else(missing)?;
    let manifest = built.site.as_ref().ok_or_else(missing)?;
    let sandbox = sandbox(studio, addresses, id, built.has_backend).await?;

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

/// For a request to an app's back end.
pub fn refuse_other_pages(request: &Parts) -> Result<(), Problem> {
    // A link in a mail, or to a file, is followed from anywhere. The page that has the link cannot read the answer.
    // The studio's outbox opens a mail's link in its frame.
    let target = header(&request.headers, "sec-fetch-dest");
    let is_link = request.method == Method::GET
        && (target == Some("document") || target == Some("iframe") && request.uri.path() == MAIL_LINK_PATH);
    match is_link || may_call_api(&request.headers) {
        true => Ok(()),
        false => Err(Problem::new(StatusCode::FORBIDDEN, "other pages may not call this app's back end")),
    }
}

pub fn refuse_all_but_files(request: &Parts) -> Result<(), Problem> {
    if !matches!(request.method, Method::GET | Method::HEAD) {
        return Err(Problem::new(StatusCode::METHOD_NOT_ALLOWED, "an app is static files, with no server behind it"));
    }
    if request.headers.contains_key("service-worker") {
        // A service worker would outlive its version, and could serve pages without the CSP.
        return Err(Problem::new(StatusCode::FORBIDDEN, "apps may not install a service worker"));
    }
    Ok(())
}

/// Whether the app is open to this request: to anybody if it is shared, and else to its owner.
async fn is_admitted(
    studio: &Studio,
    (id, version): (&str, Option<u32>),
    app: Option<&App>,
    headers: &HeaderMap,
) -> Result<bool, Problem> {
    let Some(sessions) = studio.sessions() else { return Ok(true) };
    Ok(version.is_none() && app.is_some_and(|app| app.shared)
        || sessions.caller(headers, Scope::App(id)).await?.is_some())
}

/// A socket ends once its app is no longer shared, or its owner has signed out.
fn admission(studio: &Studio, id: &str, version: Option<u32>, headers: &HeaderMap) -> Admission {
    let request = Arc::new((studio.clone(), id.to_owned(), headers.clone()));
    Admission(Arc::new(move || {
        let request = request.clone();
        Box::pin(async move {
            let (studio, id, headers) = &*request;
            let Ok(Some(app)) = studio.engine.store().app(id).await else { return false };
            is_admitted(studio, (id, version), Some(&app), headers).await.unwrap_or(false)
        })
    }))
}

async fn backend(studio: &Studio, app: &App, version: Option<u32>) -> Result<Option<Backend>, Problem> {
    let data = studio.engine.preview_data();
    Ok(match version {
        Some(number) => Box::pin(data.pinned_backend(&app.id, number.into())).await?,
        None => data.backend(&app.id).await?,
    })
}

async fn sandbox(studio: &Studio, addresses: &Addresses, id: &str, has_backend: bool) -> Result<Sandbox, Problem> {
    let allowed_origins = studio.reachable_origins(id).await?;
    // A file and not inline, so that the lines of the app's page keep their numbers.
    let mut head = format!(r#"<script src="{BRIDGE_PATH}" data-studio="{}"></script>"#, addresses.studio());
    if has_backend {
        head += &format!(r#"<script src="{STALE_SESSION_PATH}" async></script>"#);
    }
    Ok(Sandbox { framed_by: vec![addresses.studio()], allowed_origins, head: Some(head) })
}

//! Published apps, for their visitors: files that are compressed and cached, the live back end, and reports of errors.

use std::collections::HashMap;
use std::io::Write;
use std::sync::{Arc, Mutex, PoisonError};

use axum::body::Bytes;
use axum::extract::{Query, Request, State};
use axum::http::header::{ACCEPT_ENCODING, CACHE_CONTROL, CONTENT_ENCODING, CONTENT_LENGTH, ETAG, IF_NONE_MATCH, VARY};
use axum::http::request::Parts;
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode};
use axum::response::{IntoResponse, Response};
use flate2::write::GzEncoder;
use serde::Deserialize;
use tokio::sync::OnceCell;
use vibeproof_compile::Build;
use vibeproof_engine::preview_data::{Admission, Backend};
use vibeproof_engine::publishing::LiveApp;
use vibeproof_host::{Sandbox, Site, file_named, respond};
use vibeproof_store::hash;

use crate::addresses::HostKind;
use crate::previews::{refuse_all_but_files, refuse_other_pages};
use crate::problem::Problem;
use crate::provenance::header;
use crate::stored_sites::{Built, servable};
use crate::studio::Studio;

const ERRORS_PATH: &str = "/__vibeproof/errors";
const LARGEST_REPORT: usize = 16 << 10;
const SCRIPTS: [&str; 2] = [include_str!("../bridge/published.js"), include_str!("../bridge/stale-session.js")];
/// Tabs that are still open load their code from the releases before the live one.
const SERVED_RELEASES: usize = 3;
const KEPT_SITES: usize = 100;

/// By the app's id, with the publication's revision.
#[derive(Default)]
pub struct PublishedSites(Mutex<HashMap<String, (u64, SiteCell)>>);

type SiteCell = Arc<OnceCell<PublishedSite>>;

#[derive(Default)]
struct PublishedSite {
    files: Site,
    /// For each file but the pages: its tag, and its content in gzip if that is smaller.
    cached: HashMap<String, (HeaderValue, Option<Bytes>)>,
    head: String,
}

pub async fn app_at(
    studio: &Studio,
    host: &Authority,
    named: Option<&HostKind>,
) -> Result<Option<Arc<LiveApp>>, Problem> {
    let publisher = studio.engine.publisher();
    Ok(match named {
        Some(HostKind::Studio | HostKind::Alias { .. }) => None,
        Some(HostKind::Published { id }) => publisher.live_app(id).await?,
        _ => publisher.live_app_at(&host.host().to_ascii_lowercase()).await?,
    })
}

#[derive(Deserialize)]
pub struct Domain {
    domain: String,
}

/// A TLS proxy asks here before it gets a certificate, so that strangers cannot make it get one for any name.
pub async fn allow_certificate(
    State(studio): State<Studio>,
    Query(Domain { domain }): Query<Domain>,
) -> Result<(), Problem> {
    let host: Authority = domain.parse().map_err(Problem::input)?;
    let (named, store) = (studio.addresses.read(&host).map(|(named, _)| named), studio.engine.store());
    let is_ours = match &named {
        _ if app_at(&studio, &host, named.as_ref()).await?.is_some() => true,
        Some(HostKind::Studio) => true,
        Some(HostKind::App { id, version: None }) => store.app(id).await?.is_some_and(|app| app.id == *id),
        Some(HostKind::App { id, version: Some(number) }) => {
            store.version::<Built>(id, (*number).into()).await?.is_some()
        }
        _ => false,
    };
    is_ours.then_some(()).ok_or_else(|| Problem::not_found("such host"))
}

#[derive(Deserialize)]
struct ErrorReport {
    version: i64,
    error: String,
}

pub async fn serve(studio: &Studio, app: &LiveApp, request: Request) -> Result<Response, Problem> {
    let ((request, body), publisher) = (request.into_parts(), studio.engine.publisher());
    let path = request.uri.path();
    if Backend::serves(path)
        && let Some(backend) = publisher.live_backend(app).await?
    {
        // A function may be called by another site or by a service, and checks its caller itself.
        if !path.starts_with("/functions/") && !path.starts_with("/storage/v1/object/public/") {
            refuse_other_pages(&request)?;
        }
        let (may_write, mut request) =
            (request.method != Method::GET || path.starts_with("/functions/"), Request::from_parts(request, body));
        request.extensions_mut().insert(while_published(studio, &app.id));
        let mut response = backend.respond(request).await;
        if may_write {
            app.look_for_mail();
        }
        response.headers_mut().insert("x-vibeproof-version", app.version.into());
        return Ok(response);
    }
    if path == ERRORS_PATH && request.method == Method::POST {
        refuse_other_pages(&request)?;
        let body = axum::body::to_bytes(body, LARGEST_REPORT).await.map_err(Problem::input)?;
        let ErrorReport { version, error } = serde_json::from_slice(&body).map_err(Problem::input)?;
        Box::pin(publisher.report_error(app, version, &error)).await;
        return Ok(StatusCode::NO_CONTENT.into_response());
    }
    refuse_all_but_files(&request)?;
    let slot = studio.published_sites.slot(app);
    slot.get_or_try_init(|| Box::pin(PublishedSite::load(studio, app))).await?.respond(studio, app, &request).await
}

fn while_published(studio: &Studio, id: &str) -> Admission {
    let (engine, id) = (studio.engine.clone(), id.to_owned());
    Admission(Arc::new(move || {
        let (engine, id) = (engine.clone(), id.clone());
        Box::pin(async move { !matches!(engine.publisher().live_app(&id).await, Ok(None)) })
    }))
}

impl PublishedSites {
    fn slot(&self, app: &LiveApp) -> Arc<OnceCell<PublishedSite>> {
        let (mut sites, revision) = (self.0.lock().unwrap_or_else(PoisonError::into_inner), app.publication.revision);
        if let Some((_, slot)) = sites.get(&app.id).filter(|(loaded, _)| *loaded >= revision) {
            return slot.clone();
        }
        if sites.len() >= KEPT_SITES {
            sites.extract_if(|_, _| true).next();
        }
        sites.entry(app.id.clone()).insert_entry((revision, Arc::default())).get().1.clone()
    }
}

impl PublishedSite {
    async fn load(studio: &Studio, app: &LiveApp) -> Result<Self, Problem> {
        let (mut site, store) = (Self::default(), studio.engine.store());
        for release in app.publication.releases.iter().rev().take(SERVED_RELEASES) {
            let (_, built) = store
                .version::<Built>(&app.id, release.version)
                .await?
                .ok_or_else(|| Problem::not_found("such version"))?;
            let mut manifest = built.site.clone().unwrap_or_default();
            let is_live = site.files.is_empty();
            manifest.retain(|path, _| {
                is_live || path.starts_with(Build::CODE_FOLDER_PREFIX) && site.files.get(path).is_none()
            });
            for (path, content) in store.files(&manifest).await? {
                site.files
                    .extend(servable(&studio.engine, &built, &path, content).await?.map(|content| (path, content)));
            }
            if is_live {
                let script = SCRIPTS[..if built.has_backend { 2 } else { 1 }].concat();
                let path = format!("/{}{}/published.js", Build::CODE_FOLDER_PREFIX, &hash(script.as_bytes())[..12]);
                site.head = format!(r#"<script src="{path}" data-version="{}" defer></script>"#, release.version);
                site.files.insert(path, script);
            }
        }
        let compress = move || {
            let files = site.files.iter().filter(|(path, _)| !path.ends_with(".html"));
            let tag = |content: &Bytes| format!("W/\"{}\"", hash(content)).parse().expect("it is hex");
            site.cached = files.map(|(path, content)| (path.to_owned(), (tag(content), gzip(content)))).collect();
            site
        };
        tokio::task::spawn_blocking(compress).await.map_err(Problem::ours)
    }

    async fn respond(&self, studio: &Studio, app: &LiveApp, request: &Parts) -> Result<Response, Problem> {
        let (path, name) = (request.uri.path(), file_named(request.uri.path()));
        let allowed_origins = studio.reachable_origins(&app.id).await?;
        let mut response = respond(
            &self.files,
            path,
            &Sandbox { allowed_origins, head: Some(self.head.clone()), framed_by: Vec::new() },
        );
        let Some((tag, compressed)) = self.cached.get(&*name) else { return Ok(response) };
        let mut headers =
            HeaderMap::from_iter([(ETAG, tag.clone()), (VARY, HeaderValue::from_static("accept-encoding"))]);
        if name.starts_with(Build::CODE_FOLDER_PREFIX) {
            headers.insert(CACHE_CONTROL, HeaderValue::from_static("public, max-age=31536000, immutable"));
        }
        let takes_gzip = header(&request.headers, ACCEPT_ENCODING.as_str()).is_some_and(|kinds| kinds.contains("gzip"));
        if request.headers.get(IF_NONE_MATCH) == Some(tag) {
            (*response.status_mut(), *response.body_mut()) = (StatusCode::NOT_MODIFIED, ().into());
        } else if let Some(compressed) = compressed.as_ref().filter(|_| takes_gzip) {
            headers.insert(CONTENT_ENCODING, HeaderValue::from_static("gzip"));
            *response.body_mut() = compressed.clone().into();
        }
        response.headers_mut().remove(CONTENT_LENGTH);
        Ok((headers, response).into_response())
    }
}

fn gzip(content: &[u8]) -> Option<Bytes> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::default());
    let compressed = encoder.write_all(content).and_then(|()| encoder.finish()).ok()?;
    (compressed.len() < content.len() * 9 / 10).then(|| compressed.into())
}

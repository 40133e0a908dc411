//! Reading, comparing, restoring, forking and exporting versions.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::{CACHE_CONTROL, CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::IntoResponse;
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};
use vibeproof_engine::{ApiVersion, FileDiff, Restore, Version, image};
use vibeproof_export::{Export, Exportable, Format};
use vibeproof_source::{Files, IGNORED_LIST};
use vibeproof_store::App;

use super::ApiResult;
use super::extract::{Body, Path, Query};
use crate::problem::Problem;
use crate::studio::Studio;

const BYTES: &str = "application/octet-stream";

async fn version(studio: &Studio, app: &str, number: i64) -> Result<Version, Problem> {
    Ok(studio.engine.apps().version(&studio.engine.apps().get(app).await?.id, number).await?)
}

/// A version with its spec, its report and its checks. Files and screenshots are named by their blobs.
#[utoipa::path(get, path = "/api/apps/{app}/versions/{number}", responses((status = OK, body = ApiVersion)))]
pub async fn read_version(
    State(studio): State<Studio>,
    Path((app, number)): Path<(String, i64)>,
) -> ApiResult<Version> {
    version(&studio, &app, number).await.map(Json)
}

/// The source: each file's text, or its bytes as an array, by its path.
#[utoipa::path(get, path = "/api/apps/{app}/versions/{number}/files", responses((status = OK, body = Object)))]
pub async fn read_files(State(studio): State<Studio>, Path((app, number)): Path<(String, i64)>) -> ApiResult<Files> {
    let mut files = studio.engine.apps().files(&version(&studio, &app, number).await?.body.files).await?;
    files.remove(IGNORED_LIST);
    Ok(Json(files))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct DiffQuery {
    /// The version to compare with.
    from: i64,
}

/// The files that differ from another version's.
#[utoipa::path(
    get,
    path = "/api/apps/{app}/versions/{number}/diff",
    params(DiffQuery),
    responses((status = OK, body = Vec<FileDiff>)),
)]
pub async fn read_diff(
    State(studio): State<Studio>,
    Path((app, number)): Path<(String, i64)>,
    Query(compared): Query<DiffQuery>,
) -> ApiResult<Vec<FileDiff>> {
    let (from, to) = (version(&studio, &app, compared.from).await?, version(&studio, &app, number).await?);
    Ok(Json(studio.engine.apps().diff(&from, &to).await?))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct RestoreOptions {
    /// Go ahead despite the warning about saved data.
    #[serde(default)]
    force: bool,
}

/// Shows this version again. The others are kept. If it would lose saved data, the answer is 428 with a warning.
#[utoipa::path(
    post,
    path = "/api/apps/{app}/versions/{number}/restore",
    params(RestoreOptions),
    responses((status = OK, body = App)),
)]
pub async fn restore_version(
    State(studio): State<Studio>,
    Path((app, number)): Path<(String, i64)>,
    Query(options): Query<RestoreOptions>,
) -> ApiResult<App> {
    match studio.engine.restore(&app, number, options.force).await? {
        Restore::Done(app) => Ok(Json(*app)),
        Restore::Warning(warning) => {
            Err(Problem::new(StatusCode::PRECONDITION_REQUIRED, format!("{warning}\nTo go ahead, add ?force=true.")))
        }
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Fork {
    /// The new app's path. Without one, it is made up.
    name: Option<String>,
}

/// Makes a new app from this version, with its spec and checks.
#[utoipa::path(
    post,
    path = "/api/apps/{app}/versions/{number}/fork",
    request_body = Fork,
    responses((status = OK, body = App)),
)]
pub async fn fork_version(
    State(studio): State<Studio>,
    Path((app, number)): Path<(String, i64)>,
    Body(fork): Body<Fork>,
) -> ApiResult<App> {
    Ok(Json(studio.engine.apps().fork(&app, number, fork.name.as_deref()).await?))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Exported {
    /// `site` and `vite` give a zip, and `html` one page.
    #[param(value_type = String, pattern = "^(site|html|vite)$")]
    format: Format,
}

/// The version as a file to download.
#[utoipa::path(
    get,
    path = "/api/apps/{app}/versions/{number}/export",
    params(Exported),
    responses((status = OK, content_type = "application/octet-stream")),
)]
pub async fn export_version(
    State(studio): State<Studio>,
    Path((app, number)): Path<(String, i64)>,
    Query(exported): Query<Exported>,
) -> Result<impl IntoResponse, Problem> {
    let version = version(&studio, &app, number).await?;
    let (build, body) = (studio.engine.apps().build(&version).await?, &version.body);
    let app = Exportable {
        id: &version.head.app,
        build: &build,
        spec: body.spec.as_deref(),
        checks: &body.checks,
        has_backend: body.has_backend,
    };
    let (export, name) = (Export::new(studio.engine.compiler(), &app, exported.format).await?, app.name().to_owned());
    let (file, bytes) =
        tokio::task::spawn_blocking(move || export.into_download(&name)).await.map_err(Problem::ours)??;
    Ok(([(CONTENT_TYPE, BYTES)], [(CONTENT_DISPOSITION, format!("attachment; filename=\"{file}\""))], bytes))
}

/// A screenshot or a file, by its hash.
#[utoipa::path(get, path = "/api/blobs/{hash}", responses((status = OK, content_type = "application/octet-stream")))]
pub async fn read_blob(State(studio): State<Studio>, Path(hash): Path<String>) -> Result<impl IntoResponse, Problem> {
    let bytes = studio.engine.store().blob(&hash).await?.ok_or_else(|| Problem::not_found("such blob"))?;
    Ok(([(CONTENT_TYPE, inert_type(&bytes)), (CACHE_CONTROL, "private, max-age=31536000, immutable")], bytes))
}

/// An app's own HTML or SVG must never open as a page on the studio's origin.
pub fn inert_type(bytes: &[u8]) -> &'static str {
    image::media_type(bytes).unwrap_or(BYTES)
}

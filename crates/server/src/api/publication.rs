//! Publishing an app, and looking after it: backups, secrets and visitors' errors.

use std::collections::BTreeMap;

use axum::extract::State;
use axum::http::StatusCode;
use axum::response::Response;
use axum::{Extension, Json};
use serde::{Deserialize, Serialize};
use tokio_util::io::ReaderStream;
use utoipa::{IntoParams, ToSchema};
use vibeproof_engine::publishing::{PublicationStatus, PublishOrder, Published, Target, Upload};

use super::ApiResult;
use super::data::download;
use super::extract::{Body, Path, Query};
use crate::addresses::Addresses;
use crate::problem::Problem;
use crate::studio::Studio;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Where {
    #[serde(default)]
    #[param(inline)]
    to: Target,
}

#[derive(Serialize, ToSchema)]
pub struct NamedBackup {
    name: String,
}

fn located(addresses: &Addresses, mut published: Published) -> Json<Published> {
    if published.url.is_empty() {
        published.url = addresses.published(&published.app, published.domain.as_deref());
    }
    Json(published)
}

/// What is published, with its backups, its visitors' errors and the names of its secrets.
#[utoipa::path(get, path = "/api/apps/{app}/publication", responses((status = OK, body = PublicationStatus)))]
pub async fn read_publication(
    State(studio): State<Studio>,
    Extension(addresses): Extension<Addresses>,
    Path(app): Path<String>,
) -> ApiResult<PublicationStatus> {
    let (id, status) = (studio.engine.apps().get(&app).await?.id, studio.engine.publisher().status(&app).await?);
    Ok(Json(PublicationStatus { url: addresses.published(&id, status.domain.as_deref()), ..status }))
}

/// Pins one version at the app's public address, and answers once it is live.
#[utoipa::path(post, path = "/api/apps/{app}/publication", request_body = PublishOrder, responses((status = OK, body = Published)))]
pub async fn publish(
    State(studio): State<Studio>,
    Extension(addresses): Extension<Addresses>,
    Path(app): Path<String>,
    Body(order): Body<PublishOrder>,
) -> ApiResult<Published> {
    Ok(located(&addresses, studio.engine.publisher().publish(&app, order).await?))
}

/// Makes the version that was published before live again.
#[utoipa::path(post, path = "/api/apps/{app}/publication/rollback", params(Where), responses((status = OK, body = Published)))]
pub async fn roll_back(
    State(studio): State<Studio>,
    Extension(addresses): Extension<Addresses>,
    Path(app): Path<String>,
    Query(Where { to }): Query<Where>,
) -> ApiResult<Published> {
    Ok(located(&addresses, studio.engine.publisher().roll_back(&app, to).await?))
}

/// Closes the address, and keeps the data.
#[utoipa::path(post, path = "/api/apps/{app}/publication/unpublish", params(Where), responses((status = OK, body = Published)))]
pub async fn unpublish(
    State(studio): State<Studio>,
    Extension(addresses): Extension<Addresses>,
    Path(app): Path<String>,
    Query(Where { to }): Query<Where>,
) -> ApiResult<Published> {
    Ok(located(&addresses, studio.engine.publisher().unpublish(&app, to).await?))
}

/// Publishes a version that another Vibeproof sends.
#[utoipa::path(post, path = "/api/publications", request_body = Upload, responses((status = OK, body = Published)))]
pub async fn receive(
    State(studio): State<Studio>,
    Extension(addresses): Extension<Addresses>,
    Body(upload): Body<Upload>,
) -> ApiResult<Published> {
    Ok(located(&addresses, Box::pin(studio.engine.publisher().receive(upload)).await?))
}

/// Takes a backup of the live data, and tests it.
#[utoipa::path(post, path = "/api/apps/{app}/backups", responses((status = OK, body = NamedBackup)))]
pub async fn back_up(State(studio): State<Studio>, Path(app): Path<String>) -> ApiResult<NamedBackup> {
    let app = studio.engine.apps().get(&app).await?;
    Ok(Json(NamedBackup { name: studio.engine.publisher().back_up(&app).await? }))
}

/// A ZIP file with a CSV file for each table, and every upload.
#[utoipa::path(get, path = "/api/apps/{app}/backups/{name}", responses((status = OK, content_type = "application/zip")))]
pub async fn download_backup(
    State(studio): State<Studio>,
    Path((app, name)): Path<(String, String)>,
) -> Result<Response, Problem> {
    let app = studio.engine.apps().get(&app).await?;
    let file = tokio::fs::File::open(studio.engine.publisher().backup_path(&app, &name)?).await?;
    Ok(download(
        "application/zip",
        &format!("{}-{name}", app.id),
        axum::body::Body::from_stream(ReaderStream::new(file)),
    ))
}

/// Replaces the live data. The answer names the backup that has what it replaced.
#[utoipa::path(post, path = "/api/apps/{app}/backups/{name}/restore", responses((status = OK, body = NamedBackup)))]
pub async fn restore_backup(
    State(studio): State<Studio>,
    Path((app, name)): Path<(String, String)>,
) -> ApiResult<NamedBackup> {
    let (app, publisher) = (studio.engine.apps().get(&app).await?, studio.engine.publisher());
    Ok(Json(NamedBackup { name: publisher.restore(&app, &publisher.backup_path(&app, &name)?).await? }))
}

/// Forgets the errors that visitors have hit.
#[utoipa::path(delete, path = "/api/apps/{app}/publication/errors", responses((status = NO_CONTENT)))]
pub async fn clear_errors(State(studio): State<Studio>, Path(app): Path<String>) -> Result<StatusCode, Problem> {
    studio.engine.publisher().clear_errors(&app).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Sets each named secret, or with null removes it. No request reads a value back.
#[utoipa::path(patch, path = "/api/apps/{app}/secrets", request_body = BTreeMap<String, Option<String>>, responses((status = NO_CONTENT)))]
pub async fn change_secrets(
    State(studio): State<Studio>,
    Path(app): Path<String>,
    Body(changes): Body<BTreeMap<String, Option<String>>>,
) -> Result<StatusCode, Problem> {
    studio.engine.publisher().change_secrets(&app, changes).await?;
    Ok(StatusCode::NO_CONTENT)
}

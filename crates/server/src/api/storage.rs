//! Copies of what people typed into an app.

use std::collections::BTreeMap;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};
use vibeproof_store::SavedStorage;

use super::Answer;
use super::extract::{Body, Path, Query};
use crate::problem::Problem;
use crate::studio::Studio;

const COPIES_LISTED: u8 = 20;
/// Browsers give an origin about five million characters.
const LARGEST_COPY: usize = 16 << 20;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Latest {
    /// 20 by default, and at most.
    limit: Option<u8>,
}

/// The latest copies of the app's localStorage, newest first.
#[utoipa::path(get, path = "/api/apps/{app}/storage", params(Latest), responses((status = OK, body = Vec<SavedStorage>)))]
pub async fn list_storage(
    State(studio): State<Studio>,
    Path(app): Path<String>,
    Query(latest): Query<Latest>,
) -> Answer<Vec<SavedStorage>> {
    let id = studio.engine.app(&app).await?.id;
    Ok(Json(studio.engine.store().saved_storage(&id, latest.limit.unwrap_or(u8::MAX).min(COPIES_LISTED).into()).await?))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct StorageCopy {
    /// The version that wrote it.
    version: i64,
    entries: BTreeMap<String, String>,
}

/// Keeps a copy. The next version of the app must load on it.
#[utoipa::path(post, path = "/api/apps/{app}/storage", request_body = StorageCopy, responses((status = NO_CONTENT)))]
pub async fn save_storage(
    State(studio): State<Studio>,
    Path(app): Path<String>,
    Body(copy): Body<StorageCopy>,
) -> Result<StatusCode, Problem> {
    if copy.entries.iter().map(|(key, value)| key.len() + value.len()).sum::<usize>() > LARGEST_COPY {
        return Err(Problem::new(StatusCode::PAYLOAD_TOO_LARGE, "a copy of an app's storage may hold 16 MB at most"));
    }
    let id = studio.engine.app(&app).await?.id;
    studio.engine.store().save_storage(&id, copy.version, copy.entries).await?;
    Ok(StatusCode::NO_CONTENT)
}

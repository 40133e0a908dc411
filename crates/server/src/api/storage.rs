//! Copies of what people typed into an app.

use std::collections::BTreeMap;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::Deserialize;
use serde_json::Value;
use utoipa::{IntoParams, ToSchema};
use vibeproof_store::{SavedStorage, StorageKind, StorageQuery};

use super::ApiResult;
use super::extract::{Body, Path, Query};
use crate::problem::Problem;
use crate::studio::Studio;

const COPIES_ON_A_PAGE: u32 = 20;
/// Browsers give an origin about five million characters.
const LARGEST_COPY: usize = 16 << 20;

/// Whether the entry is somebody's sign-in to the app, as supabase-js keeps it under its own key or one that the app chose.
/// The bridge holds these back too.
fn is_session(key: &str, value: &str) -> bool {
    let has_tokens = |it: Value| ["access_token", "refresh_token", "user"].iter().all(|field| it.get(field).is_some());
    key.starts_with("sb-") && key.contains("-auth-token")
        || value.contains("refresh_token") && serde_json::from_str(value).is_ok_and(has_tokens)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct StoragePage {
    /// 20 by default, and at most.
    limit: Option<u32>,
    /// The `seq` of the last copy of the page before.
    before: Option<i64>,
    #[param(inline)]
    kind: Option<StorageKind>,
}

/// A page of the copies of the app's localStorage, newest first.
#[utoipa::path(get, path = "/api/apps/{app}/storage", params(StoragePage), responses((status = OK, body = Vec<SavedStorage>)))]
pub async fn list_storage(
    State(studio): State<Studio>,
    Path(app): Path<String>,
    Query(StoragePage { limit, before, kind }): Query<StoragePage>,
) -> ApiResult<Vec<SavedStorage>> {
    let id = studio.engine.apps().get(&app).await?.id;
    let limit = limit.unwrap_or(u32::MAX).min(COPIES_ON_A_PAGE).into();
    let mut copies = studio.engine.store().saved_storage(&id, StorageQuery { limit, before, kind }).await?;
    // Older copies can hold one.
    copies.iter_mut().for_each(|copy| copy.entries.retain(|key, value| !is_session(key, value)));
    Ok(Json(copies))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct StorageCopy {
    /// The version that wrote it.
    version: i64,
    entries: BTreeMap<String, String>,
    /// Never prune this copy.
    #[serde(default)]
    pin: bool,
}

/// Keeps a copy, without any sign-in session. The next version of the app must load on it.
#[utoipa::path(post, path = "/api/apps/{app}/storage", request_body = StorageCopy, responses((status = NO_CONTENT)))]
pub async fn save_storage(
    State(studio): State<Studio>,
    Path(app): Path<String>,
    Body(mut copy): Body<StorageCopy>,
) -> Result<StatusCode, Problem> {
    if copy.entries.iter().map(|(key, value)| key.len() + value.len()).sum::<usize>() > LARGEST_COPY {
        return Err(Problem::new(StatusCode::PAYLOAD_TOO_LARGE, "a copy of an app's storage may hold 16 MB at most"));
    }
    let id = studio.engine.apps().get(&app).await?.id;
    copy.entries.retain(|key, value| !is_session(key, value));
    let saved = studio.engine.store().save_storage(&id, copy.version, copy.entries).await?;
    if copy.pin {
        studio.engine.store().pin_storage(&saved).await?;
    }
    Ok(StatusCode::NO_CONTENT)
}

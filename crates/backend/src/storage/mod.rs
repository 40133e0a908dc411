//! `/storage/v1`: files, kept as rows. Each request runs as its caller against `storage.objects`.

mod download;
mod error;
mod upload;

use axum::extract::Path;
use axum::http::HeaderMap;
use axum::routing::{delete, get, post};
use axum::{Extension, Json, Router};
use serde::Deserialize;
use serde_json::{Value, json};

use self::error::StorageError;
use self::upload::Existing;
use crate::Backend;
use crate::auth::Caller;
use crate::backend::Mode;
use crate::sql::{fetch_json, literal};

type Reply = Result<Json<Value>, StorageError>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Listing {
    prefix: String,
    search: String,
    limit: Option<u32>,
    offset: u32,
    sort_by: Value,
}

#[derive(Deserialize)]
struct Removal {
    prefixes: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Transfer {
    bucket_id: String,
    source_key: String,
    destination_bucket: Option<String>,
    destination_key: String,
}

pub fn router() -> Router {
    let unsupported =
        async || StorageError::new(400, "NotSupported", "Vibeproof's back end does not support this call");
    Router::new()
        .route("/object/{bucket}/{*name}", get(download::as_caller).post(upload::upload).put(upload::upload))
        .route("/object/authenticated/{bucket}/{*name}", get(download::as_caller))
        .route("/object/public/{bucket}/{*name}", get(download::public))
        .route("/object/sign/{bucket}/{*name}", get(download::signed).post(download::sign_one))
        .route("/object/sign/{bucket}", post(download::sign_many))
        .route("/object/info/{bucket}/{*name}", get(info))
        .route("/object/list/{bucket}", post(list))
        .route("/object/list-v2/{bucket}", post(unsupported))
        .route("/object/upload/sign/{*rest}", post(unsupported))
        .route("/object/move", post(rename))
        .route("/object/copy", post(copy))
        .route("/object/{bucket}", delete(remove))
        .route(
            "/bucket",
            get(buckets).post(async || StorageError::new(403, "Unauthorized", "buckets are made in a migration")),
        )
        .route("/bucket/{bucket}", get(bucket))
}

async fn query(backend: &Backend, caller: &Caller, mode: Mode, sql: String) -> Result<Option<Value>, StorageError> {
    let mut transaction = backend.begin(Some(caller), mode).await?;
    let found = fetch_json(&mut *transaction, sql).await?;
    transaction.commit().await?;
    Ok(found)
}

fn named(bucket: &str, name: &str) -> String {
    format!("bucket_id = {} and name = {}", literal(bucket), literal(name))
}

/// The object's row, if the caller may read it.
async fn find(backend: &Backend, caller: &Caller, bucket: &str, name: &str) -> Result<Value, StorageError> {
    let sql = format!("select to_json(objects) from storage.objects where {}", named(bucket, name));
    query(backend, caller, Mode::Read, sql).await?.ok_or_else(StorageError::no_object)
}

async fn info(
    Extension(backend): Extension<Backend>,
    Path((bucket, name)): Path<(String, String)>,
    headers: HeaderMap,
) -> Reply {
    let mut row = find(&backend, &backend.caller(&headers)?, &bucket, &name).await?;
    (row["size"], row["content_type"]) = (row["metadata"]["size"].clone(), row["metadata"]["mimetype"].clone());
    Ok(Json(row))
}

/// The files and folders right under a prefix. A folder has no id.
async fn list(
    Extension(backend): Extension<Backend>,
    Path(bucket): Path<String>,
    headers: HeaderMap,
    Json(listing): Json<Listing>,
) -> Reply {
    let Listing { prefix, search, limit, offset, sort_by } = listing;
    let folder = match prefix.trim_matches('/') {
        "" => String::new(),
        folder => format!("{folder}/"),
    };
    let column = ["created_at", "updated_at", "last_accessed_at"]
        .into_iter()
        .find(|it| sort_by["column"] == *it)
        .unwrap_or("name");
    let direction = if sort_by["order"] == "desc" { "desc" } else { "asc" };
    let (bucket, folder, search, limit) = (literal(&bucket), literal(&folder), literal(&search), limit.unwrap_or(100));
    let sql = format!(
        "with below as (select *, substr(name, length({folder}) + 1) as rest from storage.objects
           where bucket_id = {bucket} and starts_with(name, {folder})),
         entries as (
           select rest as name, id, created_at, updated_at, last_accessed_at, metadata from below where strpos(rest, '/') = 0
           union select split_part(rest, '/', 1), null, null, null, null, null from below where strpos(rest, '/') > 0)
         select coalesce(json_agg(page), '[]') from (select * from entries where starts_with(lower(name), lower({search}))
           order by id is not null, {column} {direction} limit {limit} offset {offset}) page"
    );
    Ok(Json(query(&backend, &backend.caller(&headers)?, Mode::Read, sql).await?.unwrap_or_default()))
}

async fn remove(
    Extension(backend): Extension<Backend>,
    Path(bucket): Path<String>,
    headers: HeaderMap,
    Json(removal): Json<Removal>,
) -> Reply {
    let names: Vec<_> = removal.prefixes.iter().map(|name| literal(name)).collect();
    let sql = format!(
        "with gone as (delete from storage.objects where bucket_id = {} and name = any (array[{}]::text[]) returning *)
         select coalesce(json_agg(gone), '[]') from gone",
        literal(&bucket),
        names.join(", ")
    );
    Ok(Json(query(&backend, &backend.caller(&headers)?, Mode::Write, sql).await?.unwrap_or_default()))
}

async fn rename(Extension(backend): Extension<Backend>, headers: HeaderMap, Json(transfer): Json<Transfer>) -> Reply {
    let Transfer { bucket_id, source_key, destination_bucket, destination_key } = transfer;
    upload::check_name(&destination_key)?;
    let (bucket, name) = (literal(destination_bucket.as_ref().unwrap_or(&bucket_id)), literal(&destination_key));
    let source = named(&bucket_id, &source_key);
    let sql = format!(
        "update storage.objects set bucket_id = {bucket}, name = {name}, updated_at = now() where {source} returning '1'"
    );
    query(&backend, &backend.caller(&headers)?, Mode::Write, sql).await?.ok_or_else(StorageError::no_object)?;
    Ok(Json(json!({ "message": "Successfully moved" })))
}

async fn copy(Extension(backend): Extension<Backend>, headers: HeaderMap, Json(transfer): Json<Transfer>) -> Reply {
    let Transfer { bucket_id, source_key, destination_bucket, destination_key } = transfer;
    let (caller, bucket) = (backend.caller(&headers)?, destination_bucket.as_ref().unwrap_or(&bucket_id));
    find(&backend, &caller, &bucket_id, &source_key).await?;
    let file = download::read(&backend, &bucket_id, &source_key).await?;
    upload::store(&backend, &caller, bucket, &destination_key, file, Existing::Refuse).await?;
    Ok(Json(json!({ "Key": format!("{bucket}/{destination_key}") })))
}

async fn buckets(Extension(backend): Extension<Backend>, headers: HeaderMap) -> Reply {
    let sql = "select coalesce(json_agg(buckets order by name), '[]') from storage.buckets".into();
    Ok(Json(query(&backend, &backend.caller(&headers)?, Mode::Read, sql).await?.unwrap_or_default()))
}

async fn bucket(Extension(backend): Extension<Backend>, Path(id): Path<String>, headers: HeaderMap) -> Reply {
    let sql = format!("select to_json(buckets) from storage.buckets where id = {}", literal(&id));
    query(&backend, &backend.caller(&headers)?, Mode::Read, sql).await?.map(Json).ok_or_else(StorageError::no_bucket)
}

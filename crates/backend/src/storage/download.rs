//! The three ways to a file's bytes: a policy, a public bucket, or a signed address.

use std::collections::HashMap;

use axum::extract::{Path, Query};
use axum::http::HeaderMap;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde_json::{Value, json};

use super::upload::File;
use super::{Reply, StorageError, find};
use crate::Backend;

type Place = Path<(String, String)>;
type Parameters = Query<HashMap<String, String>>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Signing {
    expires_in: u32,
    #[serde(default)]
    paths: Vec<String>,
}

pub async fn as_caller(
    Extension(backend): Extension<Backend>,
    Path((bucket, name)): Place,
    query: Parameters,
    headers: HeaderMap,
) -> Result<Response, StorageError> {
    if !is_public(&backend, &bucket).await? {
        find(&backend, &backend.caller(&headers)?, &bucket, &name).await?;
    }
    Ok(respond(read(&backend, &bucket, &name).await?, query))
}

pub async fn public(
    Extension(backend): Extension<Backend>,
    Path((bucket, name)): Place,
    query: Parameters,
) -> Result<Response, StorageError> {
    if !is_public(&backend, &bucket).await? {
        return Err(StorageError::no_bucket());
    }
    Ok(respond(read(&backend, &bucket, &name).await?, query))
}

pub async fn signed(
    Extension(backend): Extension<Backend>,
    Path((bucket, name)): Place,
    query: Parameters,
) -> Result<Response, StorageError> {
    if backend.verify(query.get("token").map_or("", String::as_str))?["url"] != format!("{bucket}/{name}") {
        return Err(StorageError::new(400, "InvalidSignature", "the token is for another file"));
    }
    Ok(respond(read(&backend, &bucket, &name).await?, query))
}

pub async fn sign_one(
    Extension(backend): Extension<Backend>,
    Path((bucket, name)): Place,
    headers: HeaderMap,
    Json(signing): Json<Signing>,
) -> Reply {
    Ok(Json(json!({ "signedURL": sign(&backend, &headers, &bucket, &name, signing.expires_in).await? })))
}

pub async fn sign_many(
    Extension(backend): Extension<Backend>,
    Path(bucket): Path<String>,
    headers: HeaderMap,
    Json(signing): Json<Signing>,
) -> Reply {
    let mut results = Vec::new();
    for path in &signing.paths {
        let address = sign(&backend, &headers, &bucket, path, signing.expires_in).await.ok();
        let error = address.is_none().then_some("Either the object does not exist or you do not have access to it");
        results.push(json!({ "path": path, "signedURL": address, "error": error }));
    }
    Ok(Json(Value::Array(results)))
}

async fn sign(
    backend: &Backend,
    headers: &HeaderMap,
    bucket: &str,
    name: &str,
    seconds: u32,
) -> Result<String, StorageError> {
    find(backend, &backend.caller(headers)?, bucket, name).await?;
    let (url, exp) = (format!("{bucket}/{name}"), backend.clock().now().as_second() + i64::from(seconds));
    Ok(format!("/object/sign/{url}?token={}", backend.sign(&json!({ "url": url, "exp": exp }))))
}

async fn is_public(backend: &Backend, bucket: &str) -> sqlx::Result<bool> {
    let select = sqlx::query_scalar("select exists (select from storage.buckets where id = $1 and public)");
    select.bind(bucket).fetch_one(backend.database().pool()).await
}

/// It checks no right.
pub async fn read(backend: &Backend, bucket: &str, name: &str) -> Result<File, StorageError> {
    let select = sqlx::query_as::<_, (String, Vec<u8>)>(
        "select coalesce(metadata ->> 'mimetype', 'application/octet-stream'), bytes
         from storage.objects join vibeproof.file_contents using (id) where bucket_id = $1 and name = $2",
    );
    let found = select.bind(bucket).bind(name).fetch_optional(backend.database().pool()).await?;
    found.map(|(media_type, bytes)| File { media_type, bytes: bytes.into() }).ok_or_else(StorageError::no_object)
}

fn respond(File { media_type, bytes }: File, Query(query): Parameters) -> Response {
    let disposition = match query.get("download").map(String::as_str) {
        None => "inline".into(),
        Some("") => "attachment".into(),
        Some(name) => format!("attachment; filename*=UTF-8''{}", utf8_percent_encode(name, NON_ALPHANUMERIC)),
    };
    // An uploaded script must not be loadable as the app's own.
    let is_script = media_type.to_lowercase().contains("script");
    let media_type = if is_script { "text/plain".into() } else { media_type };
    ([(CONTENT_TYPE, media_type), (CONTENT_DISPOSITION, disposition)], bytes).into_response()
}

//! Stores a file: its row as the caller, and then its bytes.

use axum::extract::{FromRequest, Multipart, Path, Request};
use axum::http::Method;
use axum::http::header::CONTENT_TYPE;
use axum::{Extension, Json};
use bytes::Bytes;
use serde_json::json;

use super::{Reply, StorageError};
use crate::Backend;
use crate::auth::Caller;
use crate::backend::{FULL, Mode};

const LONGEST_NAME: usize = 1024;

pub struct File {
    pub media_type: String,
    pub bytes: Bytes,
}

/// What to do about a file of the same name.
#[derive(Clone, Copy, PartialEq)]
pub enum Existing {
    Refuse,
    Replace,
}

pub async fn upload(
    Extension(backend): Extension<Backend>,
    Path((bucket, name)): Path<(String, String)>,
    request: Request,
) -> Reply {
    let caller = backend.caller(request.headers())?;
    let replaces = request.method() == Method::PUT || request.headers().get("x-upsert").is_some_and(|it| it == "true");
    let file = read_file(request).await?;
    let id =
        store(&backend, &caller, &bucket, &name, file, if replaces { Existing::Replace } else { Existing::Refuse })
            .await?;
    Ok(Json(json!({ "Id": id, "Key": format!("{bucket}/{name}") })))
}

/// supabase-js sends a `Blob` as a form, and anything else as the body itself.
async fn read_file(request: Request) -> Result<File, StorageError> {
    let media_type =
        request.headers().get(CONTENT_TYPE).and_then(|it| it.to_str().ok()).unwrap_or("application/octet-stream");
    let media_type = media_type.to_owned();
    let missing = || StorageError::new(400, "InvalidRequest", "the request has no file");
    if !media_type.starts_with("multipart/form-data") {
        return Ok(File { media_type, bytes: Bytes::from_request(request, &()).await.map_err(|_| missing())? });
    }
    let mut form = Multipart::from_request(request, &()).await?;
    while let Some(field) = form.next_field().await? {
        if field.file_name().is_some() {
            let media_type = field.content_type().unwrap_or("application/octet-stream").to_owned();
            return Ok(File { media_type, bytes: field.bytes().await? });
        }
    }
    Err(missing())
}

pub fn check_name(name: &str) -> Result<(), StorageError> {
    // A policy reads the first folder as the owner, and a browser would resolve these segments away.
    let is_plain = name.split('/').all(|segment| !["", ".", ".."].contains(&segment));
    match is_plain && name.len() <= LONGEST_NAME && !name.contains(char::is_control) {
        true => Ok(()),
        false => Err(StorageError::new(400, "InvalidKey", format!("Invalid key: {name}"))),
    }
}

/// Returns the object's id.
pub async fn store(
    backend: &Backend,
    caller: &Caller,
    bucket: &str,
    name: &str,
    file: File,
    existing: Existing,
) -> Result<String, StorageError> {
    check_name(name)?;
    check_bucket_limits(backend, bucket, &file).await?;
    let File { media_type, bytes } = file;
    let metadata = json!({ "size": bytes.len(), "contentLength": bytes.len(), "mimetype": media_type, "cacheControl": "no-cache" });
    let mut transaction = backend.begin(Some(caller), Mode::Write).await?;
    let insert = sqlx::query(match existing {
        Existing::Refuse => "insert into storage.objects (bucket_id, name, owner, owner_id, metadata) values ($1, $2, $3::uuid, $3, $4::jsonb)",
        Existing::Replace => {
            "insert into storage.objects (bucket_id, name, owner, owner_id, metadata) values ($1, $2, $3::uuid, $3, $4::jsonb)
             on conflict (bucket_id, name) do update set metadata = excluded.metadata, updated_at = now()"
        }
    });
    insert.bind(bucket).bind(name).bind(caller.user_id()).bind(metadata.to_string()).execute(&mut *transaction).await?;
    sqlx::raw_sql("reset role").execute(&mut *transaction).await?;
    let keep = sqlx::query_scalar(
        "insert into vibeproof.file_contents select id, $3 from storage.objects where bucket_id = $1 and name = $2
         on conflict (id) do update set bytes = excluded.bytes returning id::text",
    );
    let id = keep.bind(bucket).bind(name).bind(&bytes[..]).fetch_one(&mut *transaction).await?;
    transaction.commit().await?;
    Ok(id)
}

async fn check_bucket_limits(backend: &Backend, bucket: &str, file: &File) -> Result<(), StorageError> {
    let find = sqlx::query_as::<_, (Option<i64>, Option<Vec<String>>)>(
        "select file_size_limit, allowed_mime_types from storage.buckets where id = $1",
    );
    let (largest, types) =
        find.bind(bucket).fetch_optional(backend.database().pool()).await?.ok_or_else(StorageError::no_bucket)?;
    if largest.is_some_and(|largest| file.bytes.len() as i64 > largest) {
        return Err(StorageError::new(413, "Payload too large", "The object exceeded the maximum allowed size"));
    }
    let media_type = file.media_type.split(';').next().unwrap_or_default().trim();
    let allows = |pattern: &String| {
        pattern.strip_suffix('*').map_or(pattern == media_type, |start| media_type.starts_with(start))
    };
    if types.is_some_and(|types| !types.is_empty() && !types.iter().any(allows)) {
        return Err(StorageError::new(415, "invalid_mime_type", format!("mime type {media_type} is not supported")));
    }
    if backend.has_room().await? { Ok(()) } else { Err(StorageError::new(507, "InsufficientStorage", FULL)) }
}

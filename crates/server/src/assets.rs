//! The studio's scripts and styles, embedded in the binary.

use std::sync::LazyLock;

use askama::Template;
use axum::extract::Path;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::response::IntoResponse;
use rust_embed::Embed;

use crate::problem::Problem;

#[derive(Embed)]
#[folder = "web"]
struct Web;

/// A digest of all the files. It is part of their addresses, so that browsers can keep them for good.
static EDITION: LazyLock<String> = LazyLock::new(|| {
    let digests = Web::iter().filter_map(|path| Web::get(&path)).flat_map(|file| file.metadata.sha256_hash());
    vibeproof_store::hash(&digests.collect::<Vec<_>>())[..10].to_owned()
});

#[derive(Template)]
#[template(path = "shell.html")]
struct Shell {
    base: String,
    styles: Vec<String>,
    /// All are named up front, so that they load side by side and not import after import.
    modules: Vec<String>,
}

/// The one document behind every page. It holds nothing of any app's.
pub static SHELL: LazyLock<String> = LazyLock::new(|| {
    let ending =
        |kind| Web::iter().filter(|path| path.contains('/') && path.ends_with(kind)).map(String::from).collect();
    Shell { base: format!("/assets/{}", *EDITION), styles: ending(".css"), modules: ending(".js") }.to_string()
});

pub async fn asset(Path((edition, path)): Path<(String, String)>) -> Result<impl IntoResponse, Problem> {
    let file = Web::get(&path).ok_or_else(|| Problem::not_found("such file"))?;
    let kind = mime_guess::from_path(&path).first_or_octet_stream();
    let keep = if edition == *EDITION { "max-age=31536000, immutable" } else { "no-store" };
    Ok(([(CONTENT_TYPE, kind.to_string())], [(CACHE_CONTROL, keep)], file.data))
}

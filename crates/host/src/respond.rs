//! Answers one request for a file of a site.

use std::borrow::Cow;

use axum::http::StatusCode;
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, HeaderName, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
    X_DNS_PREFETCH_CONTROL,
};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use mime_guess::mime;
use percent_encoding::percent_decode_str;

use crate::{Sandbox, Site};

/// Answers for `path`, the still percent-encoded path of a URL. Deep links get `index.html`.
pub fn respond(site: &Site, path: &str, sandbox: &Sandbox) -> Response {
    let path = file_named(path);
    let response = match (site.get(&path), site.get(Site::INDEX)) {
        (Some(content), _) => file(&path, content, sandbox),
        // The browser asks for this by itself, and a 404 would show as an error of the app's.
        (None, _) if path == "favicon.ico" => StatusCode::NO_CONTENT.into_response(),
        (None, Some(index)) if !names_an_asset(&path) => file(Site::INDEX, index, sandbox),
        (None, _) => (StatusCode::NOT_FOUND, "The app has no such file.").into_response(),
    };
    let fixed = [
        (CACHE_CONTROL, "no-cache"),
        (REFERRER_POLICY, "no-referrer"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (X_DNS_PREFETCH_CONTROL, "off"),
        (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
        // Apps are same-site with each other; this rules out meeting through `document.domain`.
        (HeaderName::from_static("origin-agent-cluster"), "?1"),
    ];
    (fixed, [(CONTENT_SECURITY_POLICY, sandbox.content_security_policy())], response).into_response()
}

/// The file that a URL's path asks for. [`respond`] needs only that one and the index.
pub fn file_named(path: &str) -> Cow<'_, str> {
    percent_decode_str(path.trim_start_matches('/')).decode_utf8_lossy()
}

fn file(path: &str, content: &Bytes, sandbox: &Sandbox) -> Response {
    let kind = mime_guess::from_path(path).first_or_octet_stream();
    let body = match &sandbox.head {
        Some(markup) if kind == mime::TEXT_HTML => with_head(content, markup),
        _ => content.clone(),
    };
    let charset = if kind.type_() == mime::TEXT { "; charset=utf-8" } else { "" };
    ([(CONTENT_TYPE, format!("{kind}{charset}"))], body).into_response()
}

/// A missing script or picture is a 404, while `/users/jane.doe` is a deep link.
fn names_an_asset(path: &str) -> bool {
    mime_guess::from_path(path).first().is_some_and(|kind| {
        matches!(kind.type_().as_str(), "image" | "audio" | "video" | "font")
            || matches!(kind.subtype().as_str(), "javascript" | "css" | "json" | "wasm" | "csv" | "font-woff")
    })
}

/// Markup ahead of the doctype would put the page in quirks mode.
fn with_head(page: &[u8], markup: &str) -> Bytes {
    let end_of = |tag: &[u8]| {
        let start = page.windows(tag.len()).position(|window| window.eq_ignore_ascii_case(tag))?;
        Some(start + page[start..].iter().position(|&byte| byte == b'>')? + 1)
    };
    let (before, after) = page.split_at(end_of(b"<head>").or_else(|| end_of(b"<!doctype")).unwrap_or(0));
    [before, markup.as_bytes(), after].concat().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn get(path: &str, sandbox: &Sandbox) -> (u16, String) {
        let site = Site::from_iter([("index.html", "<!DOCTYPE html><p>app"), ("a b.js", "code")]);
        let response = respond(&site, path, sandbox);
        assert!(response.headers().contains_key(CONTENT_SECURITY_POLICY));
        let status = response.status().as_u16();
        let body = axum::body::to_bytes(response.into_body(), usize::MAX).await.unwrap();
        (status, String::from_utf8(body.into()).unwrap())
    }

    #[tokio::test]
    async fn deep_links_get_the_app_and_missing_assets_do_not() {
        let sandbox = Sandbox::default();
        for path in ["/", "/notes/7", "/users/jane.doe", "/sites/example.com"] {
            assert_eq!(get(path, &sandbox).await, (200, "<!DOCTYPE html><p>app".into()), "{path}");
        }
        for path in ["/gone.js", "/gone.png", "/gone.woff2"] {
            assert_eq!(get(path, &sandbox).await.0, 404, "{path}");
        }
        assert_eq!(get("/a%20b.js", &sandbox).await, (200, "code".into()));
    }

    #[tokio::test]
    async fn added_markup_follows_the_doctype_and_only_in_pages() {
        let sandbox = Sandbox { head: Some("<meta>".into()), ..Sandbox::default() };
        assert_eq!(get("/", &sandbox).await.1, "<!DOCTYPE html><meta><p>app");
        assert_eq!(get("/a%20b.js", &sandbox).await.1, "code");
    }
}

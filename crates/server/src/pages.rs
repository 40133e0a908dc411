//! The studio's pages. All get the same document, and a visit to `/create/<path>` may also start a run.

use axum::extract::{Path, State};
use axum::http::header::{CONTENT_SECURITY_POLICY, REFERRER_POLICY};
use axum::http::{HeaderMap, HeaderName, StatusCode, Uri};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;
use axum::{Extension, Router};

use crate::addresses::Addresses;
use crate::assets::SHELL;
use crate::gate::Admitted;
use crate::problem::Problem;
use crate::provenance::{is_owners_navigation, is_speculative};
use crate::studio::Studio;

pub fn router() -> Router<Studio> {
    let page = get(async |Extension(addresses): Extension<Addresses>| shell(&addresses));
    let pages = ["/", "/apps/{app}", "/notes", "/stats"].into_iter();
    let router = pages.fold(Router::new(), |router, path| router.route(path, page.clone()));
    router.route("/create/{*path}", get(create)).fallback(not_found)
}

/// For anybody but the owner nothing starts, so the page finds no app, and asks first.
async fn create(
    State(studio): State<Studio>,
    Extension(addresses): Extension<Addresses>,
    Extension(Admitted(admitted)): Extension<Admitted>,
    Path(path): Path<String>,
    headers: HeaderMap,
) -> Response {
    if is_speculative(&headers) {
        // The browser discards a failed prefetch, and requests the page again on a real navigation.
        return StatusCode::SERVICE_UNAVAILABLE.into_response();
    }
    let mut status = StatusCode::OK;
    if admitted && is_owners_navigation(&headers) && studio.engine.apps().get(&path).await.is_err() {
        status = studio
            .submit(studio.engine.submitter().visit(&path))
            .await
            .map_or_else(|problem| problem.status(), |_| status);
    }
    (status, shell(&addresses)).into_response()
}

async fn not_found(Extension(addresses): Extension<Addresses>, uri: Uri) -> Response {
    if uri.path().starts_with("/api/") {
        return Problem::not_found("such endpoint; /api/openapi.json lists them").into_response();
    }
    (StatusCode::NOT_FOUND, shell(&addresses)).into_response()
}

fn shell(addresses: &Addresses) -> Response {
    // `frame-src` also keeps a framed app from navigating itself to another host.
    // Trusted types make the browser refuse any string as markup, so what people wrote can only be text.
    let policy = format!(
        "default-src 'self'; img-src 'self' data:; frame-src {}; frame-ancestors 'none'; base-uri 'none'; \
         form-action 'self'; object-src 'none'; require-trusted-types-for 'script'",
        addresses.any_app()
    );
    let apart =
        [(REFERRER_POLICY, "same-origin"), (HeaderName::from_static("cross-origin-opener-policy"), "same-origin")];
    ([(CONTENT_SECURITY_POLICY, policy)], apart, Html(SHELL.as_str())).into_response()
}

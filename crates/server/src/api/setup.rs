//! How this server is set up, and signing in to it.

use axum::Json;
use axum::extract::State;
use axum::http::header::SET_COOKIE;
use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use vibeproof_engine::Level;
use vibeproof_model::Role;
use vibeproof_store::Caps;

use super::ApiResult;
use super::extract::Body;
use crate::access::{Scope, removed_cookie};
use crate::problem::Problem;
use crate::studio::Studio;

#[derive(Serialize, ToSchema)]
pub struct Setup {
    /// The level of a run that names none.
    level: Level,
    /// The models that generate, in the order in which they are tried.
    models: Vec<String>,
    /// No model is set, so each prompt waits for somebody to answer it.
    relay: bool,
    caps: Caps,
    /// Other machines can reach this server.
    exposed: bool,
    needs_token: bool,
}

/// The default level, the models and the caps.
#[utoipa::path(get, path = "/api/setup", responses((status = OK, body = Setup)))]
pub async fn read_setup(State(studio): State<Studio>) -> ApiResult<Setup> {
    let (models, config) = (studio.engine.models()?, &studio.engine.settings().config);
    Ok(Json(Setup {
        level: if models.profile(Role::Generate).small { Level::Quick } else { config.level },
        models: models.chain(Role::Generate),
        relay: models.uses_relay(Role::Generate) && config.remote.is_none(),
        caps: config.caps,
        exposed: studio.exposed,
        needs_token: studio.token.is_some(),
    }))
}

#[derive(Deserialize, ToSchema)]
pub struct SignIn {
    token: String,
}

/// Trades the access token for a cookie that lasts 30 days, or until its session is ended.
#[utoipa::path(post, path = "/api/session", request_body = SignIn, security(()), responses((status = NO_CONTENT)))]
pub async fn sign_in(
    State(studio): State<Studio>,
    headers: HeaderMap,
    Body(given): Body<SignIn>,
) -> Result<impl IntoResponse, Problem> {
    let sessions = studio.sessions().filter(|sessions| sessions.token.matches(&given.token));
    let sessions =
        sessions.ok_or_else(|| Problem::new(StatusCode::UNAUTHORIZED, "that is not this server's access token"))?;
    // The new cookie replaces the old one, whose session could then never be ended.
    sessions.end(&headers).await?;
    let cookie = sessions.token.cookie(sessions.start().await?, Scope::Studio, sessions.secure);
    Ok((StatusCode::NO_CONTENT, [(SET_COOKIE, cookie)]))
}

/// Ends the cookie's session on every server, and closes the private apps that it opened.
#[utoipa::path(delete, path = "/api/session", security(()), responses((status = NO_CONTENT)))]
pub async fn sign_out(State(studio): State<Studio>, headers: HeaderMap) -> Result<impl IntoResponse, Problem> {
    if let Some(sessions) = studio.sessions() {
        sessions.end(&headers).await?;
    }
    Ok((StatusCode::NO_CONTENT, [(SET_COOKIE, removed_cookie(studio.addresses.is_secure()))]))
}

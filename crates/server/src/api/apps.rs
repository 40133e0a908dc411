//! Finding, making, changing, sharing and deleting apps.

use std::collections::BTreeSet;

use axum::extract::State;
use axum::http::StatusCode;
use axum::{Extension, Json};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use vibeproof_engine::{AppRequest, CreateOrder, EditOrder, Job, RunOutcome, Submitted};
use vibeproof_host::{Sandbox, Site};
use vibeproof_source::Files;
use vibeproof_store::{App, AppQuery, Run, VersionHead};

use super::ApiResult;
use super::extract::{Body, Path, Query};
use crate::addresses::Addresses;
use crate::previews::entrance;
use crate::problem::Problem;
use crate::sessions::Caller;
use crate::studio::Studio;

const RUNS_ON_A_PAGE: i64 = 30;
const MOST_ORIGINS: usize = 20;
const LONGEST_ORIGIN: usize = 270;

/// The gallery, with the most recently changed first.
#[utoipa::path(
    get,
    path = "/api/apps",
    params(
        ("search" = Option<String>, Query, description = "Words to find in the path, the title or the request"),
        ("offset" = Option<i64>, Query),
        ("limit" = Option<i64>, Query, description = "24 by default, 200 at most"),
    ),
    responses((status = OK, body = Vec<App>)),
)]
pub async fn list_apps(State(studio): State<Studio>, Query(query): Query<AppQuery>) -> ApiResult<Vec<App>> {
    Ok(Json(studio.engine.store().apps(&query).await?))
}

/// Starts a run, joins the one under way, or finds that the app has reached the level already.
#[utoipa::path(post, path = "/api/apps", request_body = CreateOrder, responses((status = OK, body = Submitted)))]
pub async fn create_app(State(studio): State<Studio>, Body(order): Body<CreateOrder>) -> ApiResult<Submitted> {
    studio.submit(studio.engine.submitter().create(order)).await.map(Json)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct LookupQuery {
    /// A path or a sentence.
    request: String,
}

#[derive(Serialize, ToSchema)]
pub struct Lookup {
    path: String,
    title: String,
    app: Option<App>,
}

/// The path that a request leads to, and the app there if there is one. It starts nothing.
#[utoipa::path(get, path = "/api/lookup", params(LookupQuery), responses((status = OK, body = Lookup)))]
pub async fn look_up(State(studio): State<Studio>, Query(wanted): Query<LookupQuery>) -> ApiResult<Lookup> {
    let AppRequest { path, title, .. } = AppRequest::parse(&wanted.request)?;
    Ok(Json(Lookup { app: studio.engine.store().app(&path).await?, path, title }))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Import {
    /// The app's path. If an app is there, this becomes its next version.
    name: String,
    /// Each file's text, or its bytes as an array, by its path in the project.
    #[schema(value_type = Object)]
    files: Files,
}

/// Builds and probes a project. No model is called.
#[utoipa::path(post, path = "/api/imports", request_body = Import, responses((status = OK, body = Submitted)))]
pub async fn import_app(
    State(studio): State<Studio>,
    Body(Import { name, files }): Body<Import>,
) -> ApiResult<Submitted> {
    // Going through a folder gives an upload the very rules of one on disk, such as which files are left out.
    let read = tokio::task::spawn_blocking(move || {
        let folder = tempfile::tempdir()?;
        let upload: Site = files.iter().map(|(path, content)| (path, content.clone())).collect();
        upload.write_to(folder.path()).map_err(Problem::input)?;
        vibeproof_compile::read_project_to_import(folder.path()).map_err(Problem::input)
    });
    let project = read.await.map_err(Problem::ours)??;
    studio.submit(studio.engine.submitter().import(&name, &project)).await.map(Json)
}

#[derive(Serialize, ToSchema)]
pub struct AppPage {
    app: App,
    /// Oldest first.
    versions: Vec<VersionHead>,
    /// The latest 30, newest first.
    runs: Vec<Run<Job, RunOutcome>>,
    /// What this app may reach, beyond what the config allows every app.
    allowed_origins: Vec<String>,
}

/// An app with its versions and runs.
#[utoipa::path(get, path = "/api/apps/{app}", responses((status = OK, body = AppPage)))]
pub async fn read_app(State(studio): State<Studio>, Path(app): Path<String>) -> ApiResult<AppPage> {
    let id = studio.engine.apps().get(&app).await?.id;
    // Runs first: if one has ended, the app and the versions read after it are as it left them.
    let runs = studio.engine.runs().of_app(&id, RUNS_ON_A_PAGE).await?;
    let app = studio.engine.apps().get(&id).await?;
    let versions = studio.engine.store().versions(&id).await?;
    Ok(Json(AppPage { app, versions, runs, allowed_origins: studio.engine.apps().allowed_origins(&id).await? }))
}

/// What is left out stays as it is.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Access {
    /// Whether anybody may open the version shown, without the token.
    shared: Option<bool>,
    /// Replaces the whole list, with origins such as `https://api.example.com`.
    allowed_origins: Option<BTreeSet<String>>,
    /// Adds to the list as it is now, so that what others have changed stays.
    #[serde(default)]
    add_origins: BTreeSet<String>,
    /// Removes from the list as it is now.
    #[serde(default)]
    remove_origins: BTreeSet<String>,
}

/// Sets who may open the app, and what it may reach.
#[utoipa::path(patch, path = "/api/apps/{app}", request_body = Access, responses((status = NO_CONTENT)))]
pub async fn change_access(
    State(studio): State<Studio>,
    Path(app): Path<String>,
    Body(access): Body<Access>,
) -> Result<StatusCode, Problem> {
    let id = studio.engine.apps().get(&app).await?.id;
    let change = |stored| {
        let origins = &(&access.allowed_origins.unwrap_or(stored) | &access.add_origins) - &access.remove_origins;
        let is_origin = |text: &String| text.len() <= LONGEST_ORIGIN && Sandbox::is_origin(text);
        if origins.len() > MOST_ORIGINS || !origins.iter().all(is_origin) {
            let rule = format!("give up to {MOST_ORIGINS} origins with no path, such as https://api.example.com");
            return Err(Problem::input(rule));
        }
        Ok(origins)
    };
    studio.engine.apps().change_origins(&id, change).await??;
    if let Some(shared) = access.shared {
        studio.engine.store().set_shared(&id, shared).await?;
    }
    Ok(StatusCode::NO_CONTENT)
}

/// Deletes the app with its versions, runs and saved storage.
#[utoipa::path(delete, path = "/api/apps/{app}", responses((status = NO_CONTENT)))]
pub async fn delete_app(State(studio): State<Studio>, Path(app): Path<String>) -> Result<StatusCode, Problem> {
    studio.engine.delete(&app).await?;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Serialize, ToSchema)]
pub struct Address {
    /// The link to give others, once the app is shared.
    origin: String,
    /// Opens the app for its owner. On a server with a token it holds a secret: asked for with the token, it works for
    /// a day; with a session's cookie, once.
    entrance: String,
    /// Opens the app in a browser that is signed in. It holds no secret.
    link: String,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct AddressQuery {
    /// One version, on an origin with storage of its own. By default, whichever version the app shows.
    version: Option<u32>,
    /// Gives `origin` and `entrance` for a second person, who has their own sign-in on the same database.
    #[serde(default)]
    second_person: bool,
}

/// Where the app runs.
#[utoipa::path(get, path = "/api/apps/{app}/address", params(AddressQuery), responses((status = OK, body = Address)))]
pub async fn read_address(
    State(studio): State<Studio>,
    Extension(addresses): Extension<Addresses>,
    Extension(caller): Extension<Option<Caller>>,
    Path(app): Path<String>,
    Query(AddressQuery { version, second_person }): Query<AddressQuery>,
) -> ApiResult<Address> {
    let id = studio.engine.apps().get(&app).await?.id;
    let origin = addresses.app_for(&id, version, second_person);
    let entrance = entrance(&studio, caller, &id, &origin).await?;
    let query = version.map(|number| format!("?version={number}")).unwrap_or_default();
    let link = format!("{}/apps/{id}/open{query}", addresses.studio());
    Ok(Json(Address { origin, entrance, link }))
}

/// Starts a run that changes the app. A change that breaks a saved check is kept, but not shown.
#[utoipa::path(post, path = "/api/apps/{app}/edits", request_body = EditOrder, responses((status = OK, body = Submitted)))]
pub async fn edit_app(
    State(studio): State<Studio>,
    Path(app): Path<String>,
    Body(order): Body<EditOrder>,
) -> ApiResult<Submitted> {
    studio.submit(studio.engine.submitter().edit(&app, order)).await.map(Json)
}

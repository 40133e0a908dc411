//! The HTTP API, and its OpenAPI description. The studio uses nothing else.

mod apps;
mod data;
mod extract;
mod notes;
mod publication;
mod relay;
mod runs;
mod setup;
mod storage;
mod versions;

use axum::body::Bytes;
use axum::extract::DefaultBodyLimit;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;
use axum::{Json, Router};
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{Content, Ref, ResponseBuilder};
use utoipa::{Modify, OpenApi};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::problem::Problem;
use crate::studio::Studio;

/// Room for four screenshots in base64, or a project with its pictures.
const LARGEST_BODY: usize = 32 << 20;

type ApiResult<T> = Result<Json<T>, Problem>;

#[derive(OpenApi)]
#[openapi(
    info(title = "Vibeproof", description = "Makes apps, follows their runs, and reads the proof."),
    components(schemas(Problem)),
    security((), ("token" = [])),
)]
struct Description;

pub fn router() -> Router<Studio> {
    let (router, mut description) = OpenApiRouter::with_openapi(Description::openapi())
        .routes(routes!(apps::list_apps, apps::create_app))
        .routes(routes!(apps::look_up))
        .routes(routes!(apps::import_app))
        .routes(routes!(apps::read_app, apps::change_access, apps::delete_app))
        .routes(routes!(apps::read_address))
        .routes(routes!(apps::edit_app))
        .routes(routes!(storage::list_storage, storage::save_storage))
        .routes(routes!(data::list_tables))
        .routes(routes!(data::list_rows, data::add_row, data::correct_cell, data::delete_row))
        .routes(routes!(data::list_choices))
        .routes(routes!(data::export_table))
        .routes(routes!(data::read_upload))
        .routes(routes!(publication::read_publication, publication::publish))
        .routes(routes!(publication::roll_back))
        .routes(routes!(publication::unpublish))
        .routes(routes!(publication::receive))
        .routes(routes!(publication::back_up))
        .routes(routes!(publication::download_backup))
        .routes(routes!(publication::restore_backup))
        .routes(routes!(publication::clear_errors))
        .routes(routes!(publication::change_secrets))
        .routes(routes!(versions::read_version))
        .routes(routes!(versions::read_files))
        .routes(routes!(versions::read_diff))
        .routes(routes!(versions::restore_version))
        .routes(routes!(versions::fork_version))
        .routes(routes!(versions::export_version))
        .routes(routes!(versions::read_blob))
        .routes(routes!(runs::read_run))
        .routes(routes!(runs::follow_run))
        .routes(routes!(runs::stop_run))
        .routes(routes!(runs::resume_run))
        .routes(routes!(runs::confirm_run))
        .routes(routes!(runs::review_run))
        .routes(routes!(runs::overrule_run))
        .routes(routes!(relay::list_prompts))
        .routes(routes!(relay::read_prompt, relay::answer_prompt))
        .routes(routes!(relay::read_prompt_image))
        .routes(routes!(notes::list_notes, notes::write_note))
        .routes(routes!(notes::hold_note))
        .routes(routes!(notes::read_stats))
        .routes(routes!(setup::read_setup))
        .routes(routes!(setup::sign_in, setup::sign_out))
        .split_for_parts();
    SharedParts.modify(&mut description);
    // As text it is far smaller, and the router's copies share it.
    let description = Bytes::from(description.to_json().expect("it is plain data"));
    let description = get(async move || ([(CONTENT_TYPE, "application/json")], description));
    router.route("/api/openapi.json", description).layer(DefaultBodyLimit::max(LARGEST_BODY))
}

/// Adds what holds for every operation: the token, and the shape of a refusal.
struct SharedParts;

impl Modify for SharedParts {
    fn modify(&self, description: &mut utoipa::openapi::OpenApi) {
        let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
        description.components.get_or_insert_default().add_security_scheme("token", bearer);
        let problem = Content::new(Some(Ref::from_schema_name("Problem")));
        let refusal = ResponseBuilder::new().description("Why not").content("application/json", problem).build();
        for path in description.paths.paths.values_mut() {
            for operation in [&mut path.get, &mut path.post, &mut path.patch, &mut path.delete].into_iter().flatten() {
                operation.responses.responses.insert("default".into(), refusal.clone().into());
            }
        }
    }
}

//! The rows, accounts, files and outbox of an app with a back end.

use axum::Json;
use axum::extract::State;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use utoipa::IntoParams;
use vibeproof_engine::preview_data::Backend;
use vibeproof_engine::table_editor::{
    CellChange, DataChoice, DataOverview, DataRow, NewRow, RowDeletion, RowPage, RowQuery, SideEffect, TableEditor,
};

use super::ApiResult;
use super::extract::{Body, Path, Query};
use crate::addresses::PUBLISHED_MARK;
use crate::problem::Problem;
use crate::studio::Studio;

async fn backend(studio: &Studio, app: &str) -> Result<Backend, Problem> {
    if let Some(id) = app.strip_suffix(PUBLISHED_MARK)
        && let Some(live) = studio.engine.publisher().live_app(id).await?
    {
        return studio
            .engine
            .publisher()
            .live_backend(&live)
            .await?
            .ok_or_else(|| Problem::not_found("back end in this app"));
    }
    let id = studio.engine.apps().get(app).await?.id;
    studio.engine.preview_data().backend(&id).await?.ok_or_else(|| Problem::not_found("back end in this app"))
}

async fn editor(studio: &Studio, app: &str, table: &str) -> Result<TableEditor, Problem> {
    Ok(backend(studio, app).await?.table_editor(table)?)
}

pub fn download(media_type: &'static str, name: &str, body: impl IntoResponse) -> Response {
    let disposition = format!("attachment; filename*=UTF-8''{}", utf8_percent_encode(name, NON_ALPHANUMERIC));
    ([(CONTENT_TYPE, media_type)], [(CONTENT_DISPOSITION, disposition)], body).into_response()
}

/// The tables, with their columns and how many rows each has.
#[utoipa::path(get, path = "/api/apps/{app}/data", responses((status = OK, body = DataOverview)))]
pub async fn list_tables(State(studio): State<Studio>, Path(app): Path<String>) -> ApiResult<DataOverview> {
    Ok(Json(backend(&studio, &app).await?.data_overview().await?))
}

/// A page of rows. Each value is text or null.
#[utoipa::path(get, path = "/api/apps/{app}/data/{table}/rows", params(RowQuery), responses((status = OK, body = RowPage)))]
pub async fn list_rows(
    State(studio): State<Studio>,
    Path((app, table)): Path<(String, String)>,
    Query(query): Query<RowQuery>,
) -> ApiResult<RowPage> {
    Ok(Json(editor(&studio, &app, &table).await?.rows(&query).await?))
}

/// Adds a row, and answers with it as it is stored.
#[utoipa::path(post, path = "/api/apps/{app}/data/{table}/rows", request_body = NewRow, responses((status = OK, body = DataRow)))]
pub async fn add_row(
    State(studio): State<Studio>,
    Path((app, table)): Path<(String, String)>,
    Body(row): Body<NewRow>,
) -> ApiResult<DataRow> {
    Ok(Json(editor(&studio, &app, &table).await?.add(&row).await?))
}

/// Changes one cell, and answers with the row as it is stored. If the cell no longer holds `was`, the answer is 409.
#[utoipa::path(patch, path = "/api/apps/{app}/data/{table}/rows", request_body = CellChange, responses((status = OK, body = DataRow)))]
pub async fn correct_cell(
    State(studio): State<Studio>,
    Path((app, table)): Path<(String, String)>,
    Body(change): Body<CellChange>,
) -> ApiResult<DataRow> {
    Ok(Json(editor(&studio, &app, &table).await?.correct(&change).await?))
}

/// Deletes a row, and says what else that deleted or changed.
#[utoipa::path(
    delete,
    path = "/api/apps/{app}/data/{table}/rows",
    params(RowDeletion),
    responses((status = OK, body = Vec<SideEffect>)),
)]
pub async fn delete_row(
    State(studio): State<Studio>,
    Path((app, table)): Path<(String, String)>,
    Query(deletion): Query<RowDeletion>,
) -> ApiResult<Vec<SideEffect>> {
    Ok(Json(editor(&studio, &app, &table).await?.delete(&deletion).await?))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ChoiceQuery {
    column: String,
    #[serde(default)]
    search: String,
}

/// Up to 50 rows that a column may point to.
#[utoipa::path(
    get,
    path = "/api/apps/{app}/data/{table}/choices",
    params(ChoiceQuery),
    responses((status = OK, body = Vec<DataChoice>)),
)]
pub async fn list_choices(
    State(studio): State<Studio>,
    Path((app, table)): Path<(String, String)>,
    Query(ChoiceQuery { column, search }): Query<ChoiceQuery>,
) -> ApiResult<Vec<DataChoice>> {
    Ok(Json(editor(&studio, &app, &table).await?.choices(&column, &search).await?))
}

/// The whole table as a file to download.
#[utoipa::path(get, path = "/api/apps/{app}/data/{table}/csv", responses((status = OK, content_type = "text/csv")))]
pub async fn export_table(
    State(studio): State<Studio>,
    Path((app, table)): Path<(String, String)>,
) -> Result<Response, Problem> {
    let editor = editor(&studio, &app, &table).await?;
    let body = axum::body::Body::from_stream(editor.csv().await?);
    Ok(download("text/csv; charset=utf-8", &format!("{}.csv", editor.name()), body))
}

/// A file that somebody uploaded, to download. It never opens as a page.
#[utoipa::path(get, path = "/api/apps/{app}/uploads/{id}", responses((status = OK, content_type = "application/octet-stream")))]
pub async fn read_upload(
    State(studio): State<Studio>,
    Path((app, id)): Path<(String, String)>,
) -> Result<Response, Problem> {
    let (name, bytes) = backend(&studio, &app).await?.uploaded_file(&id).await?;
    Ok(download("application/octet-stream", &name, bytes))
}

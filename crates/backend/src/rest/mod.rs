//! `/rest/v1`: tables, views and functions, in PostgREST's protocol.

mod error;
mod plan;
mod relationship;
mod select;
mod syntax;

use axum::extract::{Path, Query as Parameters};
use axum::http::header::{ACCEPT, CONTENT_RANGE, CONTENT_TYPE};
use axum::http::{HeaderMap, Method, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use axum::{Extension, Router};
use serde_json::value::RawValue;
use sqlx::{PgConnection, Row};

pub use self::error::{MissingName, RestError};
pub use self::plan::RestRequest;
use self::plan::{Plan, Shape};
use self::select::Scope;
use crate::access::{Write, count_rows, undo_sql};
use crate::backend::{FULL, Mode};
use crate::saves::Unchanged;
use crate::{Backend, Schema, locked, sql};

const SINGLE_OBJECT: &str = "application/vnd.pgrst.object+json";

/// What a statement gave.
pub(crate) struct Rows {
    /// A JSON list.
    pub json: String,
    pub count: i64,
    pub total: Option<i64>,
}

pub fn router() -> Router {
    Router::new().route("/{*path}", any(serve))
}

/// The SQL condition for one filter such as `room_id=eq.3`, on the alias `row0`.
pub(crate) fn filter(schema: &Schema, relation: &str, written: &str) -> Result<String, RestError> {
    let (column, test) = written.split_once('=').ok_or_else(|| RestError::syntax("filter", written))?;
    Scope { schema, relation, depth: 0 }.condition(&syntax::Query::default(), &syntax::comparison(column, test, false)?)
}

impl Plan {
    pub(crate) async fn run(&self, connection: &mut PgConnection) -> sqlx::Result<Rows> {
        let row = sql::fetch_one(connection, self.sql.clone()).await?;
        Ok(Rows { json: row.try_get_unchecked(0)?, count: row.try_get(1)?, total: row.try_get(2)? })
    }
}

async fn serve(
    Extension(backend): Extension<Backend>,
    method: Method,
    Path(path): Path<String>,
    Parameters(parameters): Parameters<Vec<(String, String)>>,
    headers: HeaderMap,
    body: String,
) -> Result<Response, RestError> {
    let header =
        |name: &str| headers.get_all(name).iter().filter_map(|it| it.to_str().ok()).collect::<Vec<_>>().join(",");
    let caller = backend.caller(&headers).map_err(|error| RestError::new(401, "PGRST301", error.to_string()))?;
    if let Some(other) =
        ["accept-profile", "content-profile"].map(header).iter().find(|it| !["", "public"].contains(&it.as_str()))
    {
        return Err(RestError::new(406, "PGRST106", format!("Invalid schema: {other}; only public is exposed")));
    }
    let accept = header(ACCEPT.as_str());
    if ["csv", "geo+json", "pgrst.plan"].iter().any(|kind| accept.contains(kind)) {
        return Err(RestError::new(406, "PGRST107", format!("Vibeproof's back end answers in JSON, not {accept}")));
    }
    let request = RestRequest { method, path, parameters, prefer: header("prefer"), body };
    let plan = request.plan(backend.schema())?;
    if plan.mode == Mode::Write && request.method != Method::DELETE && !backend.has_room().await? {
        return Err(RestError::new(507, "53100", FULL));
    }
    let wants_one = accept.contains(SINGLE_OBJECT) && plan.shape != Shape::First;
    let log = backend.write_log().filter(|_| plan.mode == Mode::Write);
    let (mut undo, mut has_changed) = (None, false);
    let running = async {
        let counts = match log {
            Some(_) => Some(count_rows(&mut *backend.database().pool().acquire().await?, backend.schema()).await?),
            None => None,
        };
        let mut transaction = backend.begin(Some(&caller), plan.mode).await?;
        let rows = plan.run(&mut transaction).await?;
        refuse_wrong_count(&request, &plan, &rows, wants_one)?;
        if let Some(counts) = counts {
            let is_writing = sqlx::query_scalar("select pg_current_xact_id_if_assigned() is not null");
            has_changed = is_writing.fetch_one(&mut *transaction).await?;
            undo = Some(undo_sql(&mut transaction, backend.schema(), &counts).await?);
        }
        transaction.commit().await?;
        Ok(rows)
    };
    let result = running.await;
    if let Some(log) = log {
        locked(log).push(Write { caller: caller.clone(), request: request.clone(), undo });
    }
    // A visitor may get further by signing in.
    let rows = result.map_err(|error: RestError| match error.status {
        403 if caller.user_id().is_none() => RestError { status: 401, ..error },
        _ => error,
    })?;
    Ok(((!has_changed).then_some(Extension(Unchanged)), respond(&request, &plan, rows, wants_one)).into_response())
}

/// It comes before the commit, so that a refused write changes nothing.
fn refuse_wrong_count(request: &RestRequest, plan: &Plan, rows: &Rows, wants_one: bool) -> Result<(), RestError> {
    let count = rows.count;
    if wants_one && count != 1 {
        let error = RestError::new(406, "PGRST116", "Cannot coerce the result to a single JSON object");
        return Err(error.with_details(format!("The result contains {count} rows")));
    }
    if request.preference("max-affected").and_then(|most| most.parse().ok()).is_some_and(|most: i64| count > most) {
        let error = RestError::new(400, "PGRST124", "Query result exceeds max-affected preference constraint");
        return Err(error.with_details(format!("The query affects {count} rows")));
    }
    match rows.total.filter(|total| plan.offset > *total as u64) {
        Some(total) => Err(RestError::new(416, "PGRST103", "Requested range not satisfiable")
            .with_details(format!("An offset of {} was requested, but there are only {total} rows.", plan.offset))),
        None => Ok(()),
    }
}

fn respond(request: &RestRequest, plan: &Plan, Rows { json, count, total }: Rows, wants_one: bool) -> Response {
    let status = match plan.shape {
        _ if request.method == Method::POST && !request.path.starts_with("rpc/") => StatusCode::CREATED,
        Shape::Nothing => StatusCode::NO_CONTENT,
        _ if total.is_some_and(|total| count < total) => StatusCode::PARTIAL_CONTENT,
        _ => StatusCode::OK,
    };
    let body = match plan.shape {
        Shape::Nothing => String::new(),
        Shape::List if !wants_one => json,
        _ => {
            let items: Vec<&RawValue> = serde_json::from_str(&json).unwrap_or_default();
            items.first().map_or("null", |first| first.get()).to_owned()
        }
    };
    let range = if count == 0 { "*".into() } else { format!("{}-{}", plan.offset, plan.offset + count as u64 - 1) };
    let range = format!("{range}/{}", total.map_or("*".into(), |total| total.to_string()));
    (status, [(CONTENT_TYPE, "application/json; charset=utf-8".into()), (CONTENT_RANGE, range)], body).into_response()
}

//! One database served in Supabase's protocol.

use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use axum::extract::{DefaultBodyLimit, Request};
use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, X_CONTENT_TYPE_OPTIONS};
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use bytes::Bytes;
use futures::future::BoxFuture;
use serde_json::json;
use sqlx::{AssertSqlSafe, Postgres, Transaction};

use crate::access::Write;
use crate::auth::Caller;
use crate::database::MIGRATION_LOCK;
use crate::saves::{Save, Saves, Unchanged};
use crate::sql::literal;
use crate::{Clock, Database, Schema, auth, limits, locked, realtime, rest, storage};

/// What a page gives as its key. It is public, as on hosted Supabase, and any other text would do.
pub const PUBLISHABLE_KEY: &str = "sb_publishable_vibeproof";
const SERVICES: [&str; 5] = ["/auth/v1", "/rest/v1", "/storage/v1", "/realtime/v1", "/functions/v1"];
const SIZE_CHECK_INTERVAL: Duration = Duration::from_secs(1);

tokio::task_local! {
    /// Where the request under way reached the app, for the links in mail.
    static ORIGIN: String;
}

/// Answers the requests to `/functions/v1`, whose bodies have been read.
pub trait FunctionRunner: Send + Sync {
    fn respond(&self, backend: Backend, request: Request<Bytes>) -> BoxFuture<'static, Response>;
}

#[derive(Clone)]
pub struct Backend(Arc<Shared>, Options);

/// What may differ between two handles on one back end.
#[derive(Clone, Default)]
struct Options {
    functions: Option<Arc<dyn FunctionRunner>>,
    confirms_addresses: bool,
}

struct Shared {
    database: Database,
    schema: Arc<Schema>,
    clock: Clock,
    realtime: realtime::Hub,
    /// When the database was last found to be under its limit.
    had_room_at: Mutex<Option<Instant>>,
    /// What pages have written. Only a check keeps this, for the access proof.
    writes: Option<Mutex<Vec<Write>>>,
    saves: Mutex<Saves>,
}

/// Whether a transaction may write.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mode {
    Read,
    Write,
}

impl Backend {
    pub fn new(database: Database, schema: Arc<Schema>) -> Self {
        Self::with_writes(database, schema, None)
    }

    /// With the schema as the database has it now.
    pub async fn load(database: Database) -> crate::Result<Self> {
        let schema = Schema::load(database.pool()).await?;
        Ok(Self::new(database, schema.into()))
    }

    pub(crate) fn for_check(database: Database, schema: Arc<Schema>) -> Self {
        Self::with_writes(database, schema, Some(Mutex::default()))
    }

    fn with_writes(database: Database, schema: Arc<Schema>, writes: Option<Mutex<Vec<Write>>>) -> Self {
        let (clock, realtime, had_room_at, saves) = Default::default();
        Self(Arc::new(Shared { database, schema, clock, realtime, had_room_at, writes, saves }), Options::default())
    }

    #[must_use]
    pub fn with_functions(self, functions: Option<Arc<dyn FunctionRunner>>) -> Self {
        Self(self.0, Options { functions, ..self.1 })
    }

    /// A new account must follow a link in a mail before it can sign in.
    #[must_use]
    pub fn confirming_addresses(self, confirms_addresses: bool) -> Self {
        Self(self.0, Options { confirms_addresses, ..self.1 })
    }

    pub(crate) fn confirms_addresses(&self) -> bool {
        self.1.confirms_addresses
    }

    /// The host is the one that the request was routed by. Only the scheme is taken on trust.
    pub fn origin_of(headers: &HeaderMap) -> String {
        let header = |name: &str| headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
        let (host, origin) = (header("host"), header("origin"));
        let is_local = host.contains("localhost") || host.starts_with("127.");
        let is_secure =
            header("x-forwarded-proto") == "https" || origin.starts_with("https:") || origin.is_empty() && !is_local;
        format!("{}://{host}", if is_secure { "https" } else { "http" })
    }

    pub(crate) fn write_log(&self) -> Option<&Mutex<Vec<Write>>> {
        self.0.writes.as_ref()
    }

    pub(crate) fn writes(&self) -> Vec<Write> {
        self.write_log().map(|writes| locked(writes).clone()).unwrap_or_default()
    }

    /// What pages have saved since the last call, on a check's back end.
    pub fn take_saves(&self) -> Vec<Save> {
        std::mem::take(&mut locked(&self.0.saves).done)
    }

    /// From now on, a check's back end refuses just the saves of these names.
    pub fn refuse_saves(&self, names: Vec<String>) {
        locked(&self.0.saves).refused = names;
    }

    /// Whether a URL's path belongs to the back end, and not to the site.
    pub fn serves(path: &str) -> bool {
        SERVICES
            .iter()
            .filter_map(|service| path.strip_prefix(service))
            .any(|rest| rest.is_empty() || rest.starts_with('/'))
    }

    pub async fn respond(&self, request: Request) -> Response {
        self.clock().follow_page(request.headers());
        // The body is read first, since a slow upload is not a slow query.
        let (parts, body) = request.into_parts();
        let is_upload = parts.uri.path().starts_with("/storage/");
        let limit = if is_upload { limits::FILE_BYTES } else { limits::JSON_BODY_BYTES };
        let Ok(body) = axum::body::to_bytes(body, limit).await else {
            return refusal(
                StatusCode::PAYLOAD_TOO_LARGE,
                &format!("the request is over the limit of {} MB", limit >> 20),
            );
        };
        let save = self.write_log().and_then(|_| Save::of(&parts, &body));
        if let Some(save) = save.as_ref().filter(|save| locked(&self.0.saves).refused.contains(&save.name)) {
            return save.refusal();
        }
        let mut response = match self.1.functions.as_ref().filter(|_| parts.uri.path().starts_with("/functions/")) {
            Some(functions) => functions.respond(self.clone(), Request::from_parts(parts, body)).await,
            None => self.route(Request::from_parts(parts, body.into())).await,
        };
        if response.status().is_success() && response.extensions().get::<Unchanged>().is_none() {
            locked(&self.0.saves).done.extend(save);
        }
        // An uploaded page or SVG is served from the app's origin, and must not run there.
        let headers =
            [(CONTENT_SECURITY_POLICY, "sandbox"), (X_CONTENT_TYPE_OPTIONS, "nosniff"), (CACHE_CONTROL, "no-store")];
        response.headers_mut().extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
        response
    }

    async fn route(&self, mut request: Request) -> Response {
        static ROUTER: OnceLock<Router> = OnceLock::new();
        let origin = Self::origin_of(request.headers());
        request.extensions_mut().insert(self.clone());
        let answering = tower_service::Service::call(&mut ROUTER.get_or_init(router).clone(), request);
        // In a task of its own, so that a runaway query is ended even if its sender has gone.
        let database = self.database().clone();
        let answering = ORIGIN.scope(origin, async move { database.within(limits::REQUEST_TIME, answering).await });
        match tokio::spawn(answering).await {
            Ok(Some(Ok(response))) => response,
            Ok(None) => refusal(StatusCode::GATEWAY_TIMEOUT, "the request took too long"),
            Err(_) => refusal(StatusCode::INTERNAL_SERVER_ERROR, "Vibeproof has a bug, and its log has the details"),
        }
    }

    pub fn database(&self) -> &Database {
        &self.0.database
    }

    pub fn schema(&self) -> &Arc<Schema> {
        &self.0.schema
    }

    pub fn clock(&self) -> &Clock {
        &self.0.clock
    }

    pub(crate) fn realtime(&self) -> &realtime::Hub {
        &self.0.realtime
    }

    /// A transaction as the caller, or with `None` as the database's owner.
    pub(crate) async fn begin(
        &self,
        caller: Option<&Caller>,
        mode: Mode,
    ) -> sqlx::Result<Transaction<'static, Postgres>> {
        let mut settings = Vec::new();
        settings.extend(self.clock().read_if_set().map(|now| ("vibeproof.now", now.to_string())));
        settings
            .extend(ORIGIN.try_get().ok().filter(|_| mode == Mode::Write).map(|origin| ("vibeproof.origin", origin)));
        if let Some(caller) = caller {
            settings.extend([("request.jwt.claims", caller.claims().to_string()), ("role", caller.role().into())]);
        }
        let mut calls: Vec<_> =
            settings.iter().map(|(name, value)| format!("set_config('{name}', {}, true)", literal(value))).collect();
        calls.push(format!("pg_advisory_xact_lock_shared({MIGRATION_LOCK})"));
        let begin = if mode == Mode::Read { "begin read only" } else { "begin" };
        let start =
            || self.database().pool().begin_with(AssertSqlSafe(format!("{begin}; select {}", calls.join(", "))));
        match start().await {
            // A copy of the database may have ended the connection just after the pool tried it.
            Err(sqlx::Error::Io(_) | sqlx::Error::Database(_)) => start().await,
            started => started,
        }
    }

    /// False once the database is over its limit, when only reading and deleting go on.
    pub(crate) async fn has_room(&self) -> sqlx::Result<bool> {
        let mut last = *locked(&self.0.had_room_at);
        if last.is_none_or(|last| last.elapsed() > SIZE_CHECK_INTERVAL) {
            let size = sqlx::query_scalar::<_, i64>("select pg_database_size(current_database())");
            last = (size.fetch_one(self.database().pool()).await? < limits::DATABASE_BYTES).then(Instant::now);
            *locked(&self.0.had_room_at) = last;
        }
        Ok(last.is_some())
    }
}

fn router() -> Router {
    Router::new()
        .nest("/auth/v1", auth::router())
        .nest("/rest/v1", rest::router())
        .nest("/storage/v1", storage::router())
        .nest("/realtime/v1", realtime::router())
        .fallback(unsupported)
        .layer(DefaultBodyLimit::disable())
}

pub(crate) const FULL: &str = "the app's database is full: delete rows or files";

async fn unsupported(request: Request) -> Response {
    let message = format!("Vibeproof's back end does not support {} {}", request.method(), request.uri().path());
    refusal(StatusCode::BAD_REQUEST, &message)
}

/// In the fields that each of supabase-js's clients reads.
fn refusal(status: StatusCode, message: &str) -> Response {
    (status, Json(json!({ "message": message, "msg": message, "error": message }))).into_response()
}

//! Sends one request as somebody, sees what it did to the database, and rolls it back.

use std::collections::BTreeMap;

use axum::http::Method;
use serde_json::{Map, Value};
use sqlx::PgConnection;

use crate::auth::Caller;
use crate::backend::Mode;
use crate::error::postgres_error;
use crate::sql::{execute, fetch_json, identifier, literal};
use crate::{Backend, RestRequest, Schema};

/// A check leaves far fewer.
const MOST_ROWS: usize = 2000;

pub type Row = Map<String, Value>;

/// The rows of each table and view, as its owner sees them.
#[derive(Clone, Default)]
pub struct Rows(BTreeMap<String, Vec<Row>>);

/// What came of a request.
pub enum Outcome {
    Refused { code: String },
    Done { result: Vec<Value>, before: Rows, after: Rows },
}

impl Rows {
    pub async fn read(connection: &mut PgConnection, schema: &Schema, with_views: bool) -> sqlx::Result<Self> {
        let names =
            schema.relations.iter().filter(|(_, relation)| with_views || !relation.is_view).map(|(name, _)| name);
        let select = |name: &String| {
            let rows = format!("select * from public.{} limit {MOST_ROWS}", identifier(name));
            format!("({}, (select coalesce(json_agg(rows), '[]') from ({rows}) rows))", literal(name))
        };
        let tables: Vec<_> = names.map(select).collect();
        if tables.is_empty() {
            return Ok(Self::default());
        }
        let sql = format!("select json_object_agg(name, rows) from (values {}) tables (name, rows)", tables.join(", "));
        Ok(Self(fetch_json(connection, sql).await?.unwrap_or_default()))
    }

    pub fn of(&self, table: &str) -> &[Row] {
        self.0.get(table).map_or(&[], Vec::as_slice)
    }

    /// The rows of `table` that `other` does not have in just this form.
    pub fn not_in<'a>(&'a self, other: &'a Self, table: &'a str) -> impl Iterator<Item = &'a Row> {
        self.of(table).iter().filter(move |row| !other.of(table).contains(row))
    }
}

/// A value as a query string has it.
pub fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), Into::into)
}

/// The columns that pick out a row: the primary key, or else each that holds a plain value.
pub fn key_of<'a>(schema: &Schema, table: &str, row: &'a Row) -> Vec<(&'a String, &'a Value)> {
    let key = &schema.relations[table].primary_key;
    let is_plain = |value: &Value| value.is_string() || value.is_number();
    row.iter().filter(|(name, value)| key.contains(name) || key.is_empty() && is_plain(value)).collect()
}

/// A request about one row, or with no `row` about the table.
pub fn request(schema: &Schema, method: Method, table: &str, row: Option<&Row>, body: Option<&Row>) -> RestRequest {
    let key = row.into_iter().flat_map(|row| key_of(schema, table, row));
    RestRequest {
        method,
        path: table.into(),
        parameters: key.map(|(name, value)| (name.clone(), format!("eq.{}", as_text(value)))).collect(),
        prefer: String::new(),
        body: body.map(|body| Value::from(body.clone()).to_string()).unwrap_or_default(),
    }
}

pub async fn become_caller(connection: &mut PgConnection, caller: &Caller) -> sqlx::Result<()> {
    let claims = literal(&caller.claims().to_string());
    execute(
        connection,
        format!("select set_config('request.jwt.claims', {claims}, true); set local role {}", caller.role()),
    )
    .await
    .map(drop)
}

/// None for an error that is not a refusal by the database.
pub fn refusal(error: &sqlx::Error) -> Option<Outcome> {
    postgres_error(error).map(|cause| Outcome::Refused { code: cause.code().into() })
}

impl Backend {
    /// `preparation` runs first, as the database's owner. If it fails, so does the attempt.
    pub(super) async fn attempt(
        &self,
        caller: &Caller,
        preparation: Option<&RestRequest>,
        request: &RestRequest,
    ) -> sqlx::Result<Outcome> {
        let mut transaction = self.begin(None, Mode::Write).await?;
        if let Some(Ok(plan)) = preparation.map(|preparation| preparation.plan(self.schema()))
            && let Err(error) = plan.run(&mut transaction).await
        {
            return refusal(&error).map(|_| Outcome::Refused { code: String::new() }).ok_or(error);
        }
        self.attempt_in(&mut transaction, caller, request).await
    }

    pub(super) async fn attempt_in(
        &self,
        connection: &mut PgConnection,
        caller: &Caller,
        request: &RestRequest,
    ) -> sqlx::Result<Outcome> {
        let plan = match request.plan(self.schema()) {
            Ok(plan) => plan,
            Err(error) => return Ok(Outcome::Refused { code: error.code }),
        };
        let read = async |connection: &mut PgConnection| match plan.mode {
            Mode::Read => Ok(Rows::default()),
            Mode::Write => Rows::read(connection, self.schema(), false).await,
        };
        let before = read(connection).await?;
        become_caller(connection, caller).await?;
        let running = async {
            let rows = plan.run(connection).await?;
            execute(&mut *connection, "set constraints all immediate; reset role").await?;
            Ok(serde_json::from_str(&rows.json).unwrap_or_default())
        };
        match running.await {
            Ok(result) => Ok(Outcome::Done { result, before, after: read(connection).await? }),
            Err(error) => refusal(&error).ok_or(error),
        }
    }
}

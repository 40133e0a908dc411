//! Why a row was not read or changed, with the database's refusals in plain words.

use sqlx::postgres::PgDatabaseError;

use super::{Result, TableEditor};
use crate::error::postgres_error;
use crate::sql::{execute, identifier, literal};

pub const TOO_SLOW: &str = "the database took too long, and nothing was changed";

/// What a unique index is on, or the condition of a check.
const RULE_TEXT: &str = "select coalesce(
    (select string_agg(pg_get_indexdef(indexrelid, place, true), '” and “' order by place)
     from pg_index join pg_class on oid = indexrelid, generate_series(1, indnkeyatts) place where relname = $1),
    (select pg_get_expr(conbin, conrelid, true) from pg_constraint where conname = $1 limit 1), $1)";

#[derive(Debug, thiserror::Error)]
pub enum TableError {
    #[error("{0}")]
    NotFound(String),
    /// The row is no longer as the caller saw it.
    #[error("{0}")]
    Stale(String),
    #[error("{0}")]
    Refused(String),
    #[error("Postgres failed: {0}")]
    Postgres(#[from] sqlx::Error),
}

/// The values being stored, each with its column's name. A deletion has none.
pub type Values<'a> = [(&'a String, &'a Option<String>)];

fn expected_form(type_name: &str) -> Option<&'static str> {
    Some(match type_name {
        "int2" | "int4" | "int8" => "a whole number",
        "numeric" | "float4" | "float8" => "a number, such as 12.5",
        "bool" => "true or false",
        "date" => "a date, such as 2030-12-31",
        "time" | "timetz" => "a time, such as 18:30",
        "timestamp" => "a date and time, such as 2030-12-31 18:30",
        "timestamptz" => "a date and time, such as 2030-12-31 18:30+01",
        "uuid" => "an id, such as 123e4567-e89b-12d3-a456-426614174000",
        "json" | "jsonb" => "JSON, such as {\"size\": 2}",
        array if array.starts_with('_') => "a list, such as {1,2} or {red,\"light blue\"}",
        _ => return None,
    })
}

impl TableEditor {
    /// Rewords a refusal by the database. Its detail is never used, since that quotes whole rows, hidden columns too.
    pub(super) async fn explained<T>(&self, result: Result<T>, values: &Values<'_>) -> Result<T> {
        let Err(TableError::Postgres(error)) = &result else { return result };
        // These classes are failures of the connection or the server.
        let is_refusal = |cause: &&PgDatabaseError| {
            !["08", "53", "57P", "58", "XX"].iter().any(|class| cause.code().starts_with(class))
        };
        let Some(cause) = postgres_error(error).filter(is_refusal) else { return result };
        Err(TableError::Refused(self.in_plain_words(cause, values).await?))
    }

    async fn in_plain_words(&self, cause: &PgDatabaseError, values: &Values<'_>) -> sqlx::Result<String> {
        let (constraint, message) = (cause.constraint().unwrap_or_default(), cause.message());
        let rule = async || {
            sqlx::query_scalar::<_, String>(RULE_TEXT).bind(constraint).fetch_one(self.backend.database().pool()).await
        };
        let other_table = cause.table().filter(|table| *table != self.table.name);
        let place = other_table.map(|table| format!(" in “{table}”")).unwrap_or_default();
        Ok(match (cause.code(), cause.column()) {
            ("23502", Some(column)) => format!("“{column}”{place} needs a value"),
            ("23503", _) => self.broken_reference(cause, values),
            ("23505", _) if !constraint.is_empty() => format!("another row{place} has the same “{}”", rule().await?),
            ("23514", _) if !constraint.is_empty() => format!("the app has a rule{place} that {}", rule().await?),
            ("23P01", _) => format!("it overlaps with another row{place}"),
            ("57014", _) => TOO_SLOW.into(),
            (code, _) if code.starts_with("22") && cause.r#where().is_none_or(|it| !it.contains("function")) => {
                self.unfit_value(cause, values).await
            }
            _ => format!("the app refused it: {message}"),
        })
    }

    fn broken_reference(&self, cause: &PgDatabaseError, values: &Values<'_>) -> String {
        let table = cause.table().unwrap_or_default();
        let mut keys = self.backend.schema().foreign_keys.iter();
        let key = keys.find(|key| key.table == table && Some(key.name.as_str()) == cause.constraint());
        let is_stored = |column: &String| values.iter().any(|(name, _)| *name == column);
        match key.filter(|key| key.table == self.table.name && key.columns.iter().any(is_stored)) {
            Some(key) => {
                let target = if key.target == "auth.users" { "Accounts" } else { &key.target };
                format!("“{}” must point to a row that exists in “{target}”", key.columns.join("” and “"))
            }
            None => format!("rows of “{table}” still point to this one; change or delete them first"),
        }
    }

    /// Postgres does not name the column, so each value is tried alone.
    async fn unfit_value(&self, cause: &PgDatabaseError, values: &Values<'_>) -> String {
        for (name, value) in values.iter().filter_map(|(name, value)| Some((name, value.as_deref()?))) {
            let row = literal(&serde_json::json!({ name.as_str(): value }).to_string());
            let table = &self.table.sql;
            // The first reads the text as the column's type, and the second applies its length or precision.
            let sql = format!(
                "select coalesce((null::{table}).{}, {}); select json_populate_record(null::{table}, {row})",
                identifier(name),
                literal(value)
            );
            let tried = execute(self.backend.database().pool(), sql).await;
            let is_same_failure =
                tried.is_err_and(|it| postgres_error(&it).is_some_and(|it| it.code() == cause.code()));
            let Some(column) = self.table.column(name).ok().filter(|_| is_same_failure) else { continue };
            return match (cause.code(), expected_form(&column.type_name)) {
                ("22001", _) => format!("the text is too long for “{name}” ({})", cause.message()),
                ("22003", _) => format!("the number is too large for “{name}”"),
                _ if !column.options.is_empty() => format!("“{name}” must be one of {}", column.options.join(", ")),
                (_, Some(form)) => format!("“{name}” must be {form}"),
                _ => format!("the value does not fit “{name}”: {}", cause.message()),
            };
        }
        format!("a value does not fit: {}", cause.message())
    }
}

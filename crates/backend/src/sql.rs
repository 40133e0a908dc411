//! Quoting for SQL that is put together at run time, and the running of it.
//!
//! Values are literals and not parameters, since Postgres then gives each the type that its place asks for.

use sqlx::postgres::PgRow;
use sqlx::{AssertSqlSafe, PgExecutor};

/// Postgres takes no NUL in text, and one would end the statement early.
const REPLACEMENT: &str = "\u{fffd}";

pub fn identifier(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\"").replace('\0', REPLACEMENT))
}

/// The `E` form means the same under any setting of `standard_conforming_strings`.
pub fn literal(text: &str) -> String {
    format!("E'{}'", text.replace('\\', "\\\\").replace('\'', "''").replace('\0', REPLACEMENT))
}

pub fn identifiers<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    names.into_iter().map(|name| identifier(name)).collect::<Vec<_>>().join(", ")
}

pub async fn execute(executor: impl PgExecutor<'_>, sql: impl Into<String>) -> sqlx::Result<u64> {
    Ok(executor.execute(sqlx::raw_sql(AssertSqlSafe(sql.into()))).await?.rows_affected())
}

pub async fn fetch_one(executor: impl PgExecutor<'_>, sql: String) -> sqlx::Result<PgRow> {
    executor.fetch_one(sqlx::raw_sql(AssertSqlSafe(sql))).await
}

/// The first value of the first row, which is JSON.
pub async fn fetch_json<T: serde::de::DeserializeOwned>(
    executor: impl PgExecutor<'_>,
    sql: impl Into<String>,
) -> sqlx::Result<Option<T>> {
    let Some(row) = executor.fetch_optional(sqlx::raw_sql(AssertSqlSafe(sql.into()))).await? else { return Ok(None) };
    let text: Option<&str> = sqlx::Row::try_get_unchecked(&row, 0)?;
    text.map(serde_json::from_str).transpose().map_err(|error| sqlx::Error::Decode(error.into()))
}

#[test]
fn text_cannot_leave_its_quotes() {
    assert_eq!(literal("a\\'; drop"), r"E'a\\''; drop'");
    assert_eq!(identifier("a\"; drop\0"), "\"a\"\"; drop\u{fffd}\"");
}

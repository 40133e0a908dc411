//! `query` steps: reading the user's SQLite or Postgres database, and never writing to it.

use std::str::FromStr;
use std::time::Duration;

use futures::{StreamExt, TryStreamExt};
use sqlx::postgres::PgConnectOptions;
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{AssertSqlSafe, Column, ColumnIndex, ConnectOptions, Decode, Row};
use vibeproof_spec::Query;

use crate::RunError;
use crate::text::excerpt;

const MAX_ROWS: usize = 10_000;
const TIME_LIMIT: Duration = Duration::from_secs(30);
/// A server may answer before its write is committed.
const RETRIES_AFTER_MS: [u64; 4] = [20, 80, 300, 800];

/// Names of columns, and values as text.
type Record = Vec<(String, String)>;

/// The inner error says how the query's expectation was not met.
pub(crate) async fn check(database: &str, query: &Query) -> Result<Result<(), String>, RunError> {
    let mut waits = RETRIES_AFTER_MS.into_iter();
    loop {
        let late = |_| RunError::Unavailable(format!("the database gave no answer in {} s", TIME_LIMIT.as_secs()));
        let outcome = match tokio::time::timeout(TIME_LIMIT, read(database, query)).await.map_err(late)?? {
            Ok(records) => compare(query, &records),
            Err(sqlx::Error::Database(error)) => {
                return Ok(Err(format!("the database refused the query: {}", error.message())));
            }
            Err(error) => return Err(RunError::Unavailable(format!("the database could not be read: {error}"))),
        };
        match waits.next() {
            Some(wait) if outcome.is_err() => tokio::time::sleep(Duration::from_millis(wait)).await,
            _ => return Ok(outcome),
        }
    }
}

async fn read(database: &str, query: &Query) -> Result<sqlx::Result<Vec<Record>>, RunError> {
    // The address may hold a password, so no message repeats it.
    let closed = |error| RunError::Unavailable(format!("the database named by --database did not open: {error}"));
    if database.starts_with("postgres:") || database.starts_with("postgresql:") {
        let mut connection = PgConnectOptions::from_str(database).map_err(closed)?.connect().await.map_err(closed)?;
        return Ok(read_postgres(&mut connection, query).await);
    }
    let options = match database.starts_with("sqlite:") {
        true => SqliteConnectOptions::from_str(database).map_err(closed)?,
        false => SqliteConnectOptions::new().filename(database),
    };
    let options = options.read_only(true).create_if_missing(false).pragma("query_only", "on");
    let mut connection = options.connect().await.map_err(closed)?;
    let statement =
        query.params.iter().fold(sqlx::query(AssertSqlSafe(query.sql.clone())), |sql, param| sql.bind(param));
    Ok(statement.fetch(&mut connection).take(MAX_ROWS + 1).map(|row| record(&row?)).try_collect().await)
}

/// `PREPARE` takes one statement, and `EXECUTE` gives each parameter the type that its place in the query asks for.
async fn read_postgres(connection: &mut sqlx::PgConnection, query: &Query) -> sqlx::Result<Vec<Record>> {
    sqlx::raw_sql("begin read only").execute(&mut *connection).await?;
    sqlx::query(AssertSqlSafe(format!("prepare step as {}", query.sql))).execute(&mut *connection).await?;
    let mut literals = Vec::new();
    for param in &query.params {
        let quoted = sqlx::query_scalar::<_, String>("select quote_literal($1)").bind(param);
        literals.push(quoted.fetch_one(&mut *connection).await?);
    }
    let arguments = if literals.is_empty() { String::new() } else { format!("({})", literals.join(", ")) };
    let rows = sqlx::raw_sql(AssertSqlSafe(format!("execute step{arguments}"))).fetch(connection);
    rows.take(MAX_ROWS + 1).map(|row| record(&row?)).try_collect().await
}

fn record<R: Row>(row: &R) -> sqlx::Result<Record>
where
    usize: ColumnIndex<R>,
    for<'r> String: Decode<'r, R::Database>,
{
    let cell = |column: &<R::Database as sqlx::Database>::Column| {
        let value: Option<String> = row.try_get_unchecked(column.ordinal())?;
        Ok((column.name().to_owned(), value.unwrap_or_else(|| "null".into())))
    };
    row.columns().iter().map(cell).collect()
}

fn compare(query: &Query, records: &[Record]) -> Result<(), String> {
    if records.len() > MAX_ROWS {
        return Err(format!("the query gives more than {MAX_ROWS} rows: narrow it, or select a count"));
    }
    let first = records.first().and_then(|record| record.first()).map(|(_, value)| value);
    let has = |record: &Record, (name, value): &(String, String)| {
        record.iter().any(|(column, found)| column.eq_ignore_ascii_case(name) && found == value)
    };
    let wanted = match (query.rows, &query.value) {
        (Some(rows), _) if records.len() != rows as usize => format!("{rows} rows"),
        (_, Some(value)) if first != Some(value) => format!("the value {value:?}"),
        _ if !query.row.is_empty() && !records.iter().any(|record| query.row.iter().all(|cell| has(record, cell))) => {
            format!("a row with {}", shown(&query.row))
        }
        _ => return Ok(()),
    };
    let found: Vec<String> = records.iter().take(5).map(shown).collect();
    Err(format!("expected {wanted}, but the query gave {}: {}", records.len(), excerpt(&found.join("; "), 400)))
}

fn shown(record: &Record) -> String {
    record.iter().map(|(column, value)| format!("{column} = {value:?}")).collect::<Vec<_>>().join(", ")
}

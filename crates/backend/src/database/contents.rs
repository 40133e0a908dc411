//! Reads what a database holds, to compare it with what it held.

use serde::Deserialize;
use sqlx::{AssertSqlSafe, PgConnection, Row};

use crate::Result;
use crate::sql::{fetch_json, fetch_one, identifier, identifiers};

#[derive(Clone, Debug, Deserialize)]
pub struct Table {
    /// It stays the same in a copy of the database, and through a rename.
    pub id: i64,
    /// With its schema if that is not `public`.
    pub name: String,
    pub sql_name: String,
    pub columns: Vec<Column>,
    /// Each value as text. Empty until [`Self::with_rows`].
    #[serde(skip)]
    pub rows: Vec<Vec<Option<String>>>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Column {
    /// It stays the same through a rename and a change of type.
    pub number: i16,
    pub name: String,
    pub type_id: i64,
    /// Text, an array or JSON: more can be added to a value without changing what it had.
    pub has_parts: bool,
    pub is_key: bool,
    pub is_reference: bool,
    /// Computed from other columns.
    pub is_derived: bool,
    /// The database fills it in, as with an id or a time of creation.
    pub is_automatic: bool,
}

pub async fn tables(connection: &mut PgConnection) -> Result<Vec<Table>> {
    Ok(fetch_json(connection, include_str!("../../sql/tables.sql")).await?.unwrap_or_default())
}

/// It changes when any row does.
pub async fn fingerprint(connection: &mut PgConnection) -> Result<String> {
    let mut parts = Vec::new();
    for table in tables(connection).await? {
        parts.push(table.fingerprint(connection, &table).await?);
    }
    Ok(parts.join(" "))
}

impl Table {
    pub fn position(&self, column: &Column) -> Option<usize> {
        self.columns.iter().position(|own| own.number == column.number)
    }

    /// Of the columns that `other` has too.
    pub async fn fingerprint(&self, connection: &mut PgConnection, other: &Self) -> Result<String> {
        let shared = self.columns.iter().filter(|column| other.position(column).is_some());
        let (columns, table) = (identifiers(shared.map(|column| &column.name)), &self.sql_name);
        let sql = format!("select concat(count(*), ':', sum(hashtextextended(row({columns})::text, 0))) from {table}");
        Ok(fetch_one(connection, sql).await?.try_get(0)?)
    }

    pub async fn with_rows(mut self, connection: &mut PgConnection) -> Result<Self> {
        // Through JSON, since that writes dates and booleans in one form whatever their type.
        let text = |column: &Column| format!("to_jsonb({}) #>> '{{}}'", identifier(&column.name));
        let values = self.columns.iter().map(text).collect::<Vec<_>>().join(", ");
        let sql = format!("select array[{values}]::text[] from {}", self.sql_name);
        self.rows = sqlx::query_scalar(AssertSqlSafe(sql)).fetch_all(connection).await?;
        Ok(self)
    }
}

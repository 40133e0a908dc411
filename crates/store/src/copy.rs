//! Moves everything from one database to another.

use futures::TryStreamExt;
use sqlx::{AssertSqlSafe, Row};

use crate::{Result, Store, StoreError};

#[derive(Clone, Copy)]
enum Column {
    Text,
    Integer,
    Real,
    Bytes,
}
use Column::{Bytes, Integer, Real, Text};

/// Each table's columns in order. A table comes after those that it refers to.
const TABLES: &[(&str, &[Column])] = &[
    ("apps", &[Text, Text, Text, Text, Text, Integer, Real, Text, Integer, Text, Integer, Integer, Text, Text]),
    ("versions", &[Text, Integer, Text, Text, Text, Text, Real, Text, Integer, Text, Text]),
    ("blobs", &[Text, Bytes]),
    ("blob_uses", &[Text, Text]),
    ("saved_storage", &[Text, Text, Integer, Integer, Text, Integer, Text]),
    ("runs", &[Text, Text, Text, Text, Integer, Integer, Integer, Text, Text]),
    ("events", &[Text, Integer, Integer, Text]),
    ("answers", &[Text, Text, Text]),
    ("calls", &[Text, Text, Integer, Real, Text]),
    ("documents", &[Text, Text, Integer, Text]),
];

impl Store {
    /// Copies all rows or none into an empty database, and returns how many each table had.
    pub async fn copy_into(&self, target: &Store) -> Result<Vec<(&'static str, u64)>> {
        let (mut from, turn) = self.lock_for_write().await?;
        let (mut into, _) = target.lock_for_write().await?;
        let mut counts = Vec::new();
        for &(table, columns) in TABLES {
            let any = AssertSqlSafe(format!("SELECT 1 FROM {table} LIMIT 1"));
            if sqlx::query(any).fetch_optional(&mut *into).await?.is_some() {
                return Err(StoreError::NotEmpty);
            }
            let places: Vec<String> = (1..=columns.len()).map(|place| format!("${place}")).collect();
            let statement = format!("INSERT INTO {table} VALUES ({})", places.join(", "));
            let mut rows = sqlx::query(AssertSqlSafe(format!("SELECT * FROM {table}"))).fetch(&mut *from);
            let mut count = 0;
            while let Some(row) = rows.try_next().await? {
                assert_eq!(row.len(), columns.len(), "every column of {table} is listed in TABLES");
                let mut insert = sqlx::query(AssertSqlSafe(statement.clone()));
                for (index, column) in columns.iter().enumerate() {
                    insert = match column {
                        Text => insert.bind(row.try_get::<Option<String>, _>(index)?),
                        Integer => insert.bind(row.try_get::<Option<i64>, _>(index)?),
                        Real => insert.bind(row.try_get::<Option<f64>, _>(index)?),
                        Bytes => insert.bind(row.try_get::<Vec<u8>, _>(index)?),
                    };
                }
                count += insert.execute(&mut *into).await?.rows_affected();
            }
            counts.push((table, count));
        }
        // Documents' revisions come from this counter, and must go on growing.
        sqlx::query("UPDATE turn SET number = number + $1").bind(turn).execute(&mut *into).await?;
        into.commit().await?;
        Ok(counts)
    }
}

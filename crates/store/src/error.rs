//! What can go wrong with the database, sorted by what to do about it.

use std::time::Duration;

use backon::{ConstantBuilder, Retryable};

pub type Result<T> = std::result::Result<T, StoreError>;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("the database's disk is full; nothing stored was harmed, so free some space and try again")]
    DiskFull,
    #[error(
        "the database file is damaged, or is no database; put a backup in its place, or move it aside to start anew"
    )]
    Damaged,
    #[error("the database is behind a pooler that refuses this client; give the address of Postgres itself: {0}")]
    Pooler(sqlx::Error),
    #[error("the database cannot be reached: {0}")]
    Unreachable(sqlx::Error),
    #[error("the database failed: {0}")]
    Failed(sqlx::Error),
    #[error("the database could not be brought up to date: {0}")]
    Migration(#[from] sqlx::migrate::MigrateError),
    #[error("a stored record cannot be read: {0}")]
    Record(#[from] serde_json::Error),
    #[error("the queue failed: {0}")]
    Queue(String),
    #[error("another worker has taken over this run")]
    LeaseLost,
    #[error("the target database already holds data; copy into an empty one")]
    NotEmpty,
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        // SQLite's codes are short numbers, and Postgres's are five characters.
        let code = error.as_database_error().and_then(|error| error.code()).unwrap_or_default().into_owned();
        match (&error, code.as_str()) {
            (_, "13" | "4874" | "53100") => Self::DiskFull,
            (_, "11" | "26") => Self::Damaged,
            (_, "08P01") if error.to_string().contains("unsupported startup parameter") => Self::Pooler(error),
            (_, "5" | "57P01" | "57P02" | "57P03" | "08000" | "08003" | "08006" | "40P01")
            | (sqlx::Error::Io(_) | sqlx::Error::PoolTimedOut, _) => Self::Unreachable(error),
            _ => Self::Failed(error),
        }
    }
}

/// Retries a query for ten seconds while the database is unreachable, as during a restart.
pub async fn with_retries<T, F: Future<Output = Result<T>>>(write: impl FnMut() -> F) -> Result<T> {
    let pauses = ConstantBuilder::new().with_delay(Duration::from_millis(500)).with_max_times(20);
    write.retry(pauses).when(|error| matches!(error, StoreError::Unreachable(_))).await
}

#[cfg(test)]
mod tests {
    use sqlx::{Connection, SqliteConnection};

    use super::*;

    #[tokio::test]
    async fn a_damaged_file_is_named_as_such_and_left_as_it_is() {
        let folder = tempfile::tempdir().unwrap();
        let (path, damaged) = (folder.path().join("vibeproof.db"), "not a database ".repeat(999));
        std::fs::write(&path, &damaged).unwrap();
        let opened = crate::Store::open(&crate::Location::Sqlite(path.clone())).await;
        assert!(matches!(opened, Err(StoreError::Damaged)));
        assert_eq!(std::fs::read_to_string(path).unwrap(), damaged);
    }

    #[tokio::test]
    async fn a_full_database_is_named_as_such() {
        let mut database = SqliteConnection::connect(":memory:").await.unwrap();
        let overflow = "PRAGMA max_page_count = 4; CREATE TABLE t (b); INSERT INTO t VALUES (zeroblob(99999))";
        let error = sqlx::raw_sql(overflow).execute(&mut database).await.unwrap_err();
        assert!(matches!(error.into(), StoreError::DiskFull));
    }
}

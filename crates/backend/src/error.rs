//! Why a database could not be had or changed.

use std::fmt;

pub type Result<T> = std::result::Result<T, BackendError>;

#[derive(Debug, thiserror::Error)]
pub enum BackendError {
    #[error("this app has a back end, and Postgres was not found: install postgresql, or set VIBEPROOF_POSTGRES")]
    NotInstalled,
    #[error("Postgres did not start: {0}")]
    Start(String),
    #[error("Postgres failed: {0}")]
    Postgres(#[from] sqlx::Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("the backup cannot be used: {0}")]
    Backup(String),
    /// The only one that is the app's fault.
    #[error("{0}")]
    Sql(SqlFault),
}

/// What is wrong with one of the app's SQL files.
#[derive(Clone, Debug, PartialEq)]
pub struct SqlFault {
    pub path: String,
    /// Both count from 1.
    pub line: u32,
    pub column: u32,
    /// The SQLSTATE, or empty if the fault is not Postgres's finding.
    pub code: String,
    /// It never quotes a value that a person entered.
    pub message: String,
    pub hint: Option<String>,
}

impl fmt::Display for SqlFault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}: {}", self.path, self.line, self.message)
    }
}

pub(crate) fn postgres_error(error: &sqlx::Error) -> Option<&sqlx::postgres::PgDatabaseError> {
    error.as_database_error()?.try_downcast_ref()
}

//! Supabase's protocol over real Postgres, for apps with accounts and shared data.
//!
//! A [`Cluster`] is a Postgres server. A [`Database`] in it holds one app's data, shaped by the app's [`Migrations`]. A
//! [`Backend`] serves that database as `/auth/v1`, `/rest/v1`, `/storage/v1` and `/realtime/v1`.

mod access;
mod auth;
mod backend;
mod clock;
mod database;
mod error;
mod limits;
mod mail;
mod postgres;
mod realtime;
mod rest;
mod saves;
mod schema;
mod sql;
mod storage;
pub mod table_editor;

pub use access::{AccessProof, AccessReport, AccessRule, Audience, Hole, Observed, Verb};
pub use backend::{Backend, FunctionRunner, PUBLISHABLE_KEY};
pub use clock::Clock;
pub use database::{
    AppDatabases, DEFAULT_GRANTS, Database, EnteredData, Fit, LiveDatabase, Loss, Migrations, OpenMode, Opened,
    SqlFile, Template,
};
pub use error::{BackendError, Result, SqlFault};
pub use mail::{Mail, OWNER};
pub use postgres::{Cluster, find_postgres};
pub use realtime::Admission;
pub use rest::{MissingName, RestError, RestRequest};
pub use saves::Save;
pub use schema::{Column, ForeignKey, Function, Parameter, Relation, Schema};

/// No lock here is held across a change that a panic could leave half done.
fn locked<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// 122 random bits, as hex.
fn random_token() -> String {
    uuid::Uuid::new_v4().simple().to_string()
}

//! Apps, versions, runs, jobs, notes and spending, in SQLite or Postgres.
//!
//! Each query is written once, for both databases. What the store need not search is kept as JSON, and its type is
//! the caller's.

mod apps;
mod blobs;
mod calls;
mod copy;
mod database;
mod documents;
mod error;
mod events;
mod json;
mod not_built;
mod queue;
mod runs;
mod saved_storage;
mod status;
mod versions;

pub use apps::{App, AppQuery, NewApp};
pub use blobs::{Manifest, hash};
pub use calls::{Cap, Caps, Reservation};
pub use database::{Location, Store, now};
pub use documents::Changes;
pub use error::{Result, StoreError, with_retries};
pub use events::Stamped;
pub use not_built::NotBuilt;
pub use runs::{Admission, LEASE_DURATION, Lease, LeaseStatus, Run};
pub use saved_storage::{SavedStorage, StorageKind, StorageQuery};
pub use status::{RunState, Status};
pub use versions::{NewVersion, VersionHead};

//! One run: the worker that leases it, its pipeline, its journal, its spending and its events.

pub mod context;
pub mod event;
pub mod event_log;
pub mod history;
pub mod journal;
pub mod ledger;
pub mod open_calls;
pub mod outcome;
pub mod pipeline;
pub mod question;
pub mod remote;
pub mod standalone_model;
pub mod stats;
pub mod summary;
pub mod worker;

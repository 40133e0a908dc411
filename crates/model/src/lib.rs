//! Model providers, retries, failover, prices, the relay, record and replay.
//!
//! [`Models::call`] is the entry point. `call` walks a role's chain, and `wire`, `command` or `relay` carries each request.

mod breaker;
mod call;
mod catalog;
mod command;
mod config;
mod continuation;
mod error;
mod event;
mod failure;
mod handout;
mod ledger;
mod models;
mod price;
mod profile;
mod prompt;
mod provider;
mod recording;
mod relay;
mod reply;
mod request;
mod reservation;
pub mod scripted;
#[cfg(test)]
mod tests;
mod wire;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use catalog::RELAY;
pub use config::{ModelConfig, ModelEntry, Protocol, ProviderConfig, RoleConfig};
pub use error::ModelError;
pub use event::{CallEvent, OnEvent, PendingPrompt};
pub use ledger::{CallOutcome, CallRecord, Ledger, MemoryLedger, Ticket};
pub use models::Models;
pub use price::{LongPrompt, Price};
pub use profile::Profile;
pub use prompt::{Part, Prompt, Role};
pub use recording::{RecordedReply, Recording};
pub use relay::{Relay, RelayError};
pub use reply::{Ask, Reply, Usage};
pub use request::MAX_REPLY_BYTES;

/// No lock in this crate guards data that a panic could leave half changed.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

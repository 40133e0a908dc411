//! Model providers, retries, failover, prices, the relay, record and replay.

mod error;
mod event;
mod ledger;
mod prompt;
mod reply;
pub mod scripted;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use error::ModelError;
pub use event::{CallEvent, PendingPrompt};
pub use ledger::{CallOutcome, CallRecord, Ledger, MemoryLedger, Ticket};
pub use prompt::{Part, Prompt, Role};
pub use reply::{Ask, Reply, Usage};

/// No lock in this crate guards data that a panic could leave half changed.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

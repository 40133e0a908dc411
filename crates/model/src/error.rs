//! Why a call gave no reply. No message holds a key.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[serde(tag = "kind", content = "message", rename_all = "snake_case")]
pub enum ModelError {
    /// The ledger refused to reserve the call's worst case. The message is the ledger's.
    #[error("{0}")]
    CapReached(String),
    /// A model's time cap ran out.
    #[error("{0}")]
    TimeCap(String),
    /// A REF, a config entry or a recording that cannot be read: bad input.
    #[error("{0}")]
    Invalid(String),
    /// A missing or refused key, an unknown model, no credit: trying again will not help until the user acts.
    #[error("{0}")]
    SetUp(String),
    /// The prompt fits no model in the chain. A shorter one may.
    #[error("{0}")]
    TooLong(String),
    /// Every model in the chain failed, or the ledger could not be written.
    #[error("{0}")]
    Unavailable(String),
}

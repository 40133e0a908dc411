//! Money: each request reserves its worst case first and records its cost after.

use std::sync::Mutex;

use async_trait::async_trait;
use futures::future::{BoxFuture, ready};
use serde::{Deserialize, Serialize};

use crate::{ModelError, Role, Usage, locked};

/// Names a reservation. Only the ledger that gave it out reads it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ticket(pub String);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum CallOutcome {
    /// The call's last request. `text` is the whole reply, with any continuations joined.
    Answered {
        text: String,
        truncated: bool,
    },
    /// The output limit cut the reply, and another request continues it. `text` is all of it so far.
    Continued {
        text: String,
    },
    Failed {
        reason: String,
    },
}

/// One request to one model. A call that is retried or continued makes several.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CallRecord {
    pub role: Role,
    pub model: String,
    pub usage: Usage,
    pub cost_usd: f64,
    pub estimated: bool,
    /// The provider reported a cost above the worst case, so the model's price is wrong.
    pub overran: bool,
    pub duration_ms: u64,
    pub outcome: CallOutcome,
}

/// Every ticket is settled, unless its process is killed. Then its latest `so_far` is the request's record.
#[async_trait]
pub trait Ledger: Send + Sync {
    /// Refuses with [`ModelError::CapReached`]. A free model reserves 0.
    async fn reserve(&self, worst_case_usd: f64, so_far: &CallRecord) -> Result<Ticket, ModelError>;

    /// Says, about once a second, that the request is still under way.
    async fn renew(&self, _ticket: &Ticket, _so_far: &CallRecord) {}

    /// Runs before the reply is handed to anyone. The record must be stored even if the future is never polled.
    fn settle(&self, ticket: Ticket, record: &CallRecord) -> BoxFuture<'static, Result<(), ModelError>>;

    /// The text of a [`CallOutcome::Continued`] that this same call stored before its process was killed.
    async fn unfinished(&self) -> Option<String> {
        None
    }
}

/// A ledger with one cap, that lasts as long as the process.
#[derive(Debug)]
pub struct MemoryLedger {
    cap_usd: f64,
    /// For each ticket, its worst case and then its record.
    entries: Mutex<Vec<(f64, Option<CallRecord>)>>,
}

impl MemoryLedger {
    pub fn new(cap_usd: f64) -> Self {
        Self { cap_usd, entries: Mutex::default() }
    }

    pub fn records(&self) -> Vec<CallRecord> {
        locked(&self.entries).iter().filter_map(|(_, record)| record.clone()).collect()
    }

    pub fn spent_usd(&self) -> f64 {
        self.records().iter().fold(0.0, |sum, record| sum + record.cost_usd)
    }
}

#[async_trait]
impl Ledger for MemoryLedger {
    async fn reserve(&self, worst_case_usd: f64, _: &CallRecord) -> Result<Ticket, ModelError> {
        let mut entries = locked(&self.entries);
        let held =
            entries.iter().fold(0.0, |sum, (worst, record)| sum + record.as_ref().map_or(*worst, |r| r.cost_usd));
        if worst_case_usd > 0.0 && held + worst_case_usd > self.cap_usd {
            return Err(ModelError::CapReached(format!(
                "the next call could cost ${worst_case_usd:.2}, and ${held:.2} of the ${:.2} cap is used",
                self.cap_usd
            )));
        }
        entries.push((worst_case_usd, None));
        Ok(Ticket((entries.len() - 1).to_string()))
    }

    fn settle(&self, ticket: Ticket, record: &CallRecord) -> BoxFuture<'static, Result<(), ModelError>> {
        let mut entries = locked(&self.entries);
        let entry = ticket.0.parse().ok().and_then(|index: usize| entries.get_mut(index));
        let settled = entry.map(|entry| entry.1 = Some(record.clone()));
        Box::pin(ready(settled.ok_or_else(|| ModelError::Unavailable("the ticket is from another ledger".into()))))
    }
}

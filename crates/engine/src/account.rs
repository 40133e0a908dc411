//! Pays for one call: it is checked against the caps first, and its reply is stored with its cost.

use std::sync::atomic::{AtomicU32, Ordering};

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use vibeproof_model::{CallOutcome, CallRecord, Ledger, ModelError, Reply, Ticket, Usage};
use vibeproof_store::{Cap, Caps, Reservation, Store, StoreError, patiently};

use crate::Call;

pub struct Account<'a> {
    store: &'a Store,
    run: &'a str,
    slot: &'a str,
    caps: Caps,
    /// How many unfinished pieces of the reply are stored.
    pieces: AtomicU32,
}

#[derive(Serialize, Deserialize)]
struct Answer {
    text: String,
    model: String,
    truncated: bool,
}

fn unavailable(error: StoreError) -> ModelError {
    ModelError::Unavailable(error.to_string())
}

impl<'a> Account<'a> {
    pub fn new(store: &'a Store, run: &'a str, slot: &'a str, caps: Caps) -> Self {
        Self { store, run, slot, caps, pieces: AtomicU32::new(0) }
    }

    /// The reply, if an earlier try at this run has paid for it.
    pub async fn paid_reply(&self) -> Result<Option<Reply>, ModelError> {
        let answer = patiently(|| self.store.answer(self.run, self.slot)).await.map_err(unavailable)?;
        Ok(answer.map(|Answer { text, model, truncated }| Reply {
            text,
            model,
            truncated,
            usage: Usage::default(),
            cost_usd: 0.0,
            estimated: false,
        }))
    }

    fn piece_slot(&self, number: u32) -> String {
        format!("{}/piece-{number}", self.slot)
    }
}

#[async_trait]
impl Ledger for Account<'_> {
    async fn reserve(&self, worst_usd: f64) -> Result<Ticket, ModelError> {
        match patiently(|| self.store.reserve(self.run, worst_usd, self.caps)).await.map_err(unavailable)? {
            Reservation::Granted { call } => Ok(Ticket(call)),
            Reservation::Refused { cap, spent_usd } => {
                let (most, name) = match cap {
                    Cap::Run => (self.caps.run_usd, "run"),
                    Cap::Day => (self.caps.day_usd, "day"),
                };
                Err(ModelError::CapReached(format!(
                    "The cap of ${most:.2} a {name} is reached: ${spent_usd:.2} is spent or reserved, and the next call \
                     could cost ${worst_usd:.2}. Raise it with --{name}-cap or caps.{name}_usd, and ask again to go on"
                )))
            }
        }
    }

    async fn settle(&self, ticket: Ticket, record: &CallRecord) -> Result<(), ModelError> {
        let answer = |text: &str, truncated| Answer { text: text.into(), model: record.model.clone(), truncated };
        let (bought, failure) = match &record.outcome {
            CallOutcome::Answered { text, truncated } => (Some((self.slot.to_owned(), answer(text, *truncated))), None),
            CallOutcome::Continued { text } => {
                (Some((self.piece_slot(self.pieces.fetch_add(1, Ordering::Relaxed)), answer(text, true))), None)
            }
            CallOutcome::Failed { reason } => (None, Some(reason.clone())),
        };
        let CallRecord { role, usage, cost_usd, estimated, duration_ms, .. } = *record;
        let (slot, model) = (self.slot.into(), record.model.clone());
        let call = Call { slot, role, model, usage, cost_usd, estimated, duration_ms, failure };
        let bought = bought.as_ref().map(|(slot, answer)| (self.run, slot.as_str(), answer));
        patiently(|| self.store.settle(&ticket.0, cost_usd, &call, bought)).await.map_err(unavailable)
    }

    async fn unfinished(&self) -> Option<String> {
        let mut latest = None;
        loop {
            let slot = self.piece_slot(self.pieces.load(Ordering::Relaxed));
            let Ok(Some(Answer { text, .. })) = self.store.answer(self.run, &slot).await else { return latest };
            latest = Some(text);
            self.pieces.fetch_add(1, Ordering::Relaxed);
        }
    }
}

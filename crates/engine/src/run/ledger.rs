//! Accounts for one model call: checks the caps first, then stores the reply with its cost.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};

use async_trait::async_trait;
use futures::future::BoxFuture;
use serde::{Deserialize, Serialize};
use tokio_util::task::TaskTracker;
use vibeproof_model::{CallOutcome, CallRecord, Ledger, ModelError, Reply, Role, Ticket, Usage};
use vibeproof_store::{Cap, Caps, Reservation, Store, StoreError, with_retries};

use crate::StoredCall;

/// The model name on the single call that records a remote's total cost.
pub const REMOTE: &str = "remote";

/// Cost writes in flight. They are spawned as tasks, so that they finish even if the call is dropped.
static WRITES: LazyLock<TaskTracker> = LazyLock::new(TaskTracker::new);

/// Waits until every call that this process has ended is stored.
pub async fn flush() {
    WRITES.close();
    WRITES.wait().await;
}

/// Records all that a remote has spent on a run.
pub async fn set_remote_cost(store: &Store, run: &str, cost_usd: f64, estimated: bool) -> Result<(), StoreError> {
    let (slot, role, model, usage) = (REMOTE.into(), Role::Generate, REMOTE.into(), Usage::default());
    let call = StoredCall { slot, role, model, usage, cost_usd, estimated, duration_ms: 0, failure: None };
    with_retries(|| store.set_remote_cost(run, cost_usd, &call)).await
}

fn spawn_write(
    write: impl Future<Output = Result<(), StoreError>> + Send + 'static,
) -> BoxFuture<'static, Result<(), ModelError>> {
    let task = WRITES.spawn(write);
    Box::pin(async { task.await.map_err(unavailable)?.map_err(unavailable) })
}

pub struct RunLedger<'a> {
    store: &'a Store,
    run: &'a str,
    key: &'a str,
    caps: Caps,
    /// How many unfinished pieces of the reply are stored.
    pieces: AtomicU32,
}

#[derive(Serialize, Deserialize)]
struct StoredReply {
    text: String,
    model: String,
    truncated: bool,
}

fn unavailable(error: impl ToString) -> ModelError {
    ModelError::Unavailable(error.to_string())
}

impl<'a> RunLedger<'a> {
    pub fn new(store: &'a Store, run: &'a str, key: &'a str, caps: Caps) -> Self {
        Self { store, run, key, caps, pieces: AtomicU32::new(0) }
    }

    /// The reply that an earlier attempt at this run stored, if any.
    pub async fn stored_reply(&self) -> Result<Option<Reply>, ModelError> {
        let answer = with_retries(|| self.store.journal_entry(self.run, self.key)).await.map_err(unavailable)?;
        Ok(answer.map(|StoredReply { text, model, truncated }| Reply {
            text,
            model,
            truncated,
            usage: Usage::default(),
            cost_usd: 0.0,
            estimated: false,
        }))
    }

    fn piece_key(&self, number: u32) -> String {
        format!("{}/piece-{number}", self.key)
    }

    fn call(&self, record: &CallRecord) -> StoredCall {
        let failure = match &record.outcome {
            CallOutcome::Failed { reason } => Some(reason.clone()),
            CallOutcome::Answered { .. } | CallOutcome::Continued { .. } => None,
        };
        let CallRecord { role, usage, cost_usd, estimated, duration_ms, .. } = *record;
        let (slot, model) = (self.key.into(), record.model.clone());
        StoredCall { slot, role, model, usage, cost_usd, estimated, duration_ms, failure }
    }
}

#[async_trait]
impl Ledger for RunLedger<'_> {
    async fn reserve(&self, mut worst_usd: f64, so_far: &CallRecord) -> Result<Ticket, ModelError> {
        // A call that has its answer already sends no request, so what its model charges does not matter.
        if !matches!(so_far.outcome, CallOutcome::Answered { .. }) {
            let overrun = with_retries(|| self.store.highest_overrun(&so_far.model));
            worst_usd = worst_usd.max(overrun.await.map_err(unavailable)?);
        }
        match with_retries(|| self.store.reserve(self.run, worst_usd, self.caps)).await.map_err(unavailable)? {
            Reservation::Granted { call } => {
                let ticket = Ticket(call);
                self.renew(&ticket, so_far).await;
                Ok(ticket)
            }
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

    async fn renew(&self, ticket: &Ticket, so_far: &CallRecord) {
        let (store, id, call) = (self.store.clone(), ticket.0.clone(), self.call(so_far));
        if let Err(error) = spawn_write(async move { store.renew_reservation(&id, call.cost_usd, &call).await }).await {
            tracing::debug!("a call's cost so far was not stored: {error}");
        }
    }

    fn settle(&self, ticket: Ticket, record: &CallRecord) -> BoxFuture<'static, Result<(), ModelError>> {
        let answer = |text: &str, truncated| StoredReply { text: text.into(), model: record.model.clone(), truncated };
        let reply = match &record.outcome {
            CallOutcome::Answered { text, truncated } => Some((self.key.to_owned(), answer(text, *truncated))),
            CallOutcome::Continued { text } => {
                Some((self.piece_key(self.pieces.fetch_add(1, Ordering::Relaxed)), answer(text, true)))
            }
            CallOutcome::Failed { .. } => None,
        };
        let (store, run, call, overran) = (self.store.clone(), self.run.to_owned(), self.call(record), record.overran);
        spawn_write(async move {
            let reply = reply.as_ref().map(|(key, answer)| (run.as_str(), key.as_str(), answer));
            with_retries(|| store.settle(&ticket.0, call.cost_usd, &call, reply)).await?;
            if overran {
                with_retries(|| store.add_overrun(&call.model, call.cost_usd)).await?;
            }
            Ok(())
        })
    }

    async fn unfinished(&self) -> Option<String> {
        let mut latest = None;
        loop {
            let key = self.piece_key(self.pieces.load(Ordering::Relaxed));
            let Ok(Some(StoredReply { text, .. })) = self.store.journal_entry(self.run, &key).await else {
                return latest;
            };
            latest = Some(text);
            self.pieces.fetch_add(1, Ordering::Relaxed);
        }
    }
}

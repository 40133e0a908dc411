//! One request's entry in the ledger. It is settled however the request ends.

use std::convert::Infallible;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::call::milliseconds;
use crate::prompt::tokens_in_bytes;
use crate::request::Attempt;
use crate::{CallOutcome, CallRecord, Ledger, ModelError, Ticket, Usage, locked};

/// At most this much of a stream goes unbilled when its process is killed.
const RENEW_EVERY: Duration = Duration::from_secs(1);
const INTERRUPTED: &str = "interrupted before the reply was finished";

/// What has arrived of an answer, as far as its cost goes.
#[derive(Clone, Copy, Default)]
pub(crate) struct ReceivedSoFar {
    /// The model began to work.
    pub accepted: bool,
    /// The stop reason has arrived.
    pub finished: bool,
    pub usage: Option<Usage>,
    pub reported_usd: Option<f64>,
    /// Of text and of thinking.
    pub output_bytes: usize,
}

impl ReceivedSoFar {
    /// The usage to bill, and whether any of it is our estimate.
    pub fn usage(&self, prompt_tokens: u64) -> (Usage, bool) {
        let output = tokens_in_bytes(self.output_bytes);
        match self.usage {
            Some(usage) if self.finished => (usage, false),
            Some(usage) => (Usage { output: usage.output.max(output), ..usage }, true),
            None => (Usage { input: prompt_tokens, output, ..Usage::default() }, true),
        }
    }
}

/// Dropping it settles the request as interrupted, at the cost of what was sent and received until then.
pub(crate) struct Reservation<'a> {
    ledger: &'a dyn Ledger,
    request: &'a Attempt<'a>,
    progress: Arc<Mutex<ReceivedSoFar>>,
    worst_usd: f64,
    started: Instant,
    /// None unless the request is reserved and not yet settled.
    ticket: Option<Ticket>,
}

impl<'a> Reservation<'a> {
    pub async fn make(
        ledger: &'a dyn Ledger,
        request: &'a Attempt<'a>,
        progress: Arc<Mutex<ReceivedSoFar>>,
    ) -> Result<Self, ModelError> {
        // No vendor bills us for the relay's reply.
        let most_output = if request.model.is_relay() { 0 } else { request.max_output_tokens };
        let worst_usd = request.model.price().worst_case(request.prompt.estimated_tokens(), most_output);
        let mut reservation = Self { ledger, request, progress, worst_usd, started: Instant::now(), ticket: None };
        reservation.ticket = Some(ledger.reserve(worst_usd, &reservation.interrupted()).await?);
        reservation.started = Instant::now();
        Ok(reservation)
    }

    pub async fn keep_renewed(&self) -> Infallible {
        loop {
            tokio::time::sleep(RENEW_EVERY).await;
            if let Some(ticket) = &self.ticket {
                self.ledger.renew(ticket, &self.interrupted()).await;
            }
        }
    }

    /// `unanswered` says that the provider has the prompt and did not refuse it, so it may bill for it.
    pub async fn settle(mut self, outcome: CallOutcome, unanswered: bool) -> Result<CallRecord, ModelError> {
        let record = self.record(outcome, unanswered);
        if let Some(ticket) = self.ticket.take() {
            self.ledger.settle(ticket, &record).await?;
        }
        Ok(record)
    }

    fn interrupted(&self) -> CallRecord {
        self.record(CallOutcome::Failed { reason: INTERRUPTED.into() }, true)
    }

    fn record(&self, outcome: CallOutcome, unanswered: bool) -> CallRecord {
        let (Attempt { role, model, prompt, .. }, progress) = (self.request, *locked(&self.progress));
        let is_billed = progress.accepted || (unanswered && !model.is_relay());
        let (usage, usage_is_guess) =
            if is_billed { progress.usage(prompt.estimated_tokens()) } else { Default::default() };
        // Some servers put a cost of 0 in every event but the last.
        let reported_usd = progress.reported_usd.filter(|usd| *usd > 0.0 || progress.finished);
        CallRecord {
            role: *role,
            model: model.reference.clone(),
            usage,
            cost_usd: reported_usd.unwrap_or_else(|| model.price().cost(usage)),
            estimated: is_billed && reported_usd.is_none() && (usage_is_guess || model.price_is_guess),
            overran: reported_usd.is_some_and(|usd| usd > self.worst_usd),
            duration_ms: milliseconds(self.started.elapsed()),
            outcome,
        }
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        if let Some(ticket) = self.ticket.take() {
            drop(self.ledger.settle(ticket, &self.interrupted()));
        }
    }
}

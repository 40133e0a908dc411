//! One call: down the chain, with retries and continuations on each model, and every request in the ledger.

use std::borrow::Cow;
use std::mem::replace;
use std::time::{Duration, Instant};

use backon::{BackoffBuilder, ExponentialBuilder};

use crate::breaker::Health;
use crate::catalog::Model;
use crate::failure::{Cause, SendError};
use crate::models::{REPLAY, Shared};
use crate::provider::{Endpoint, Provider};
use crate::recording::Replay;
use crate::request::{Attempt, Received, Stop};
use crate::reservation::Reservation;
use crate::{
    CallEvent, CallOutcome, CallRecord, Ledger, ModelError, Models, OnEvent, Profile, Prompt, Reply, Role, Usage,
    command, continuation, locked,
};

const ONLY_THINKING: &str = "thinking used up the output limit; raise the role's `max_output_tokens`";
const MOST_CONTINUATIONS: usize = 3;
const TELL_OF_SILENCE: Duration = Duration::from_secs(45);
/// The longest wait that a server may ask for while another model could answer, and when none can.
const MAX_RETRY_WAIT: Duration = Duration::from_secs(30);
const MAX_RETRY_WAIT_OF_LAST: Duration = Duration::from_secs(300);

pub(crate) struct Call<'a> {
    shared: &'a Shared,
    label: &'a str,
    role: Role,
    prompt: &'a Prompt,
    ledger: &'a dyn Ledger,
    on_event: OnEvent<'a>,
    /// The text that is paid for and kept so far, and the cost of every request.
    reply: Reply,
    continuations: usize,
    /// Thinking has used up the output limit once, so later requests ask for less of it and leave more room.
    thinks_less: bool,
}

/// The outer error ends the call. The inner one ends this model's turn.
type Tried<T> = Result<Result<T, SendError>, ModelError>;

impl<'a> Call<'a> {
    pub fn new(
        models: &'a Models,
        role: Role,
        prompt: &'a Prompt,
        ledger: &'a dyn Ledger,
        on_event: OnEvent<'a>,
    ) -> Self {
        let (shared, label) = (&*models.shared, &*models.label);
        Self {
            shared,
            label,
            role,
            prompt,
            ledger,
            on_event,
            reply: Reply::default(),
            continuations: 0,
            thinks_less: false,
        }
    }

    pub async fn replay(mut self, replay: &Replay) -> Result<Reply, ModelError> {
        self.settle_free(REPLAY, replay.next(self.role, self.prompt.topic.as_deref())?).await?;
        self.announce(REPLAY);
        Ok(self.reply)
    }

    pub async fn along(mut self, chain: &[Model]) -> Result<Reply, ModelError> {
        let Shared { breaker, catalog, .. } = self.shared;
        self.reply.text = self.ledger.unfinished().await.unwrap_or_default();
        let is_up = |model: &Model| !matches!(breaker.health(model, Instant::now()), Health::Open(_));
        // With no fallback left, try once despite the open breaker, which may be out of date.
        let all_resting = !chain.iter().any(is_up);
        let mut failures: Vec<(&Model, SendError)> = Vec::new();
        for (index, model) in chain.iter().enumerate() {
            let same_provider = |other: &Model| other.provider_name == model.provider_name;
            if failures.iter().any(|(other, failure)| failure.cause == Cause::Provider && same_provider(other)) {
                continue;
            }
            let is_last = !chain[index + 1..].iter().any(is_up);
            let retries = match breaker.health(model, Instant::now()) {
                Health::Open(failure) if !all_resting => {
                    failures.push((model, failure));
                    continue;
                }
                Health::HalfOpen | Health::Open(_) if !is_last || all_resting => 0,
                _ => catalog.limits.retries,
            };
            match self.ask(model, retries, if is_last { MAX_RETRY_WAIT_OF_LAST } else { MAX_RETRY_WAIT }).await? {
                Ok(()) => {
                    breaker.answered(model);
                    return Ok(self.reply);
                }
                Err(failure) => {
                    breaker.failed(model, &failure, catalog.limits.rest, Instant::now());
                    (self.on_event)(CallEvent::GaveUp {
                        model: model.reference.clone(),
                        reason: failure.reason.clone(),
                    });
                    failures.push((model, failure));
                }
            }
        }
        Err(verdict(&failures))
    }

    /// Asks one model until the reply is whole.
    async fn ask(&mut self, model: &Model, retries: usize, patience: Duration) -> Tried<()> {
        if let Some(obstacle) = model.provider.as_ref().and_then(Provider::obstacle) {
            return Ok(Err(SendError::new(Cause::Provider, obstacle)));
        }
        let mut time_left = Profile::of(model).time_cap.or(model.is_command().then_some(command::TIME_CAP));
        let model = &match model.server().filter(|_| model.is_local()) {
            Some(server) => Cow::Owned(self.shared.wire.inspected(model, server).await),
            None => Cow::Borrowed(model),
        };
        if model.price_if_forwarded.is_some() && locked(&self.shared.doubted).insert(model.reference.clone()) {
            tracing::warn!("{}: {}", model.reference, model.doubt());
        }
        let name = || model.reference.clone();
        let backoff = ExponentialBuilder::new().with_min_delay(self.shared.catalog.limits.first_retry).with_jitter();
        let (mut waits, mut has_stalled) = (backoff.with_max_times(retries).build(), false);
        self.announce(&model.reference);
        loop {
            let failure = match self.request(model, &mut time_left).await? {
                Ok(Stop::Complete) => return Ok(Ok(())),
                Ok(Stop::OutputLimit) => {
                    (self.on_event)(CallEvent::Continuing { model: name() });
                    continue;
                }
                Err(failure) => failure,
            };
            let wait = match failure.cause {
                // Each such try takes minutes, so there is only one more.
                Cause::Stalled if !replace(&mut has_stalled, true) => waits.next().filter(|wait| *wait <= patience),
                Cause::Transient(asked) => {
                    waits.next().map(|own| asked.unwrap_or(own)).filter(|wait| *wait <= patience)
                }
                Cause::TooLong if !self.reply.text.is_empty() => {
                    // The context has no room for the rest, and the part that exists may still be of use.
                    let text = self.reply.text.clone();
                    return self
                        .settle_free(&model.reference, CallOutcome::Answered { text, truncated: true })
                        .await
                        .map(Ok);
                }
                Cause::OnlyThinking if !self.thinks_less => {
                    self.thinks_less = true;
                    Some(Duration::ZERO)
                }
                _ => None,
            };
            let Some(wait) = wait else { return Ok(Err(failure)) };
            (self.on_event)(CallEvent::Retrying {
                model: name(),
                reason: failure.reason,
                delay_ms: milliseconds(wait),
            });
            tokio::time::sleep(wait).await;
            self.announce(&model.reference);
        }
    }

    /// One request, between its reservation and its record. `OutputLimit` means that another must follow.
    async fn request(&mut self, model: &Model, time_left: &mut Option<Duration>) -> Tried<Stop> {
        let Shared { catalog, slots, .. } = self.shared;
        let prompt = match self.reply.text.as_str() {
            "" => Cow::Borrowed(self.prompt),
            so_far => Cow::Owned(continuation::prompt(self.prompt, so_far)),
        };
        let mut settings = catalog.role(self.role);
        if self.thinks_less {
            settings.effort = settings.effort.map(|effort| if effort == "none" { effort } else { "low".into() });
            settings.max_output_tokens = settings.max_output_tokens.map(|tokens| tokens.saturating_mul(2));
        }
        let request = match Attempt::new(self.role, settings, model, &prompt) {
            Ok(request) => request,
            Err(failure) => return Ok(Err(failure)),
        };
        // The relay waits on a person, so it does not count against the concurrency limit.
        let _slot = match slots.try_acquire() {
            _ if model.is_relay() => None,
            Ok(slot) => Some(slot),
            Err(_) => {
                (self.on_event)(CallEvent::Queued);
                slots.acquire().await.ok()
            }
        };
        let on_event = self.on_event;
        let redacting = |event| match event {
            CallEvent::Text { text } => on_event(CallEvent::Text { text: catalog.redact(text) }),
            event => on_event(event),
        };
        let mut received = Received::new(&redacting);
        let reservation = Reservation::make(self.ledger, &request, received.progress.clone()).await?;

        let (started, progress) = (Instant::now(), received.progress.clone());
        let tell_of_silence = async {
            let patience = TELL_OF_SILENCE.min(catalog.limits.stall / 2);
            tokio::time::sleep(patience).await;
            if !model.is_relay() && locked(&progress).output_bytes == 0 {
                on_event(CallEvent::Silent { model: model.reference.clone(), seconds: patience.as_secs() });
            }
            std::future::pending::<std::convert::Infallible>().await
        };
        let sent = tokio::select! {
            sent = tokio::time::timeout(time_left.unwrap_or(Duration::MAX), self.send(&request, &mut received)) => sent,
            never = reservation.keep_renewed() => match never {},
            never = tell_of_silence => match never {},
        };
        received.publish_progress();
        *time_left = time_left.map(|left| left.saturating_sub(started.elapsed()));
        let stop = sent.unwrap_or_else(|_| Err(out_of_time(model))).and_then(|()| stop_of(&received));
        let mut stop = stop.map_err(|failure| SendError { reason: catalog.redact(failure.reason), ..failure });

        let text = || catalog.redact(continuation::join(&self.reply.text, &received.text));
        let outcome = match &mut stop {
            Err(failure) => CallOutcome::Failed { reason: failure.reason.clone() },
            Ok(Stop::OutputLimit) if self.continuations < MOST_CONTINUATIONS => {
                self.continuations += 1;
                CallOutcome::Continued { text: text() }
            }
            Ok(stop) => {
                CallOutcome::Answered { text: text(), truncated: replace(stop, Stop::Complete) == Stop::OutputLimit }
            }
        };
        let record = reservation.settle(outcome, stop.as_ref().is_err_and(|failure| failure.unanswered)).await?;
        self.absorb(record);
        Ok(stop)
    }

    async fn send(&self, request: &Attempt<'_>, received: &mut Received<'_>) -> Result<(), SendError> {
        let Shared { catalog, wire, relay, .. } = self.shared;
        match request.model.provider.as_ref().map(|provider| &provider.endpoint) {
            None => relay.ask(self.label, request, received).await,
            Some(Ok(Endpoint::Server(server))) => wire.send(server, request, received).await,
            Some(Ok(Endpoint::Command(words))) => command::run(words, catalog, request, received).await,
            Some(Err(cause)) => Err(SendError::new(Cause::Provider, cause)),
        }
    }

    /// Puts a reply that needed no request in the ledger, which is where a resumed run looks for it.
    async fn settle_free(&mut self, model: &str, outcome: CallOutcome) -> Result<(), ModelError> {
        let (role, model, usage) = (self.role, model.to_owned(), Usage::default());
        let (estimated, overran) = (false, false);
        let record = CallRecord { role, model, usage, cost_usd: 0.0, estimated, overran, duration_ms: 0, outcome };
        self.ledger.settle(self.ledger.reserve(0.0, &record).await?, &record).await?;
        self.absorb(record);
        Ok(())
    }

    fn absorb(&mut self, record: CallRecord) {
        let reply = &mut self.reply;
        reply.model = record.model;
        reply.usage += record.usage;
        reply.cost_usd += record.cost_usd;
        reply.estimated |= record.estimated;
        match record.outcome {
            CallOutcome::Answered { text, truncated } => (reply.text, reply.truncated) = (text, truncated),
            CallOutcome::Continued { text } => reply.text = text,
            CallOutcome::Failed { .. } => {}
        }
    }

    /// Tells listeners to start afresh, from the text that is kept.
    fn announce(&self, model: &str) {
        (self.on_event)(CallEvent::Started { model: model.into() });
        if !self.reply.text.is_empty() {
            (self.on_event)(CallEvent::Text { text: self.reply.text.clone() });
        }
    }
}

fn stop_of(received: &Received) -> Result<Stop, SendError> {
    match (received.stop, received.text.trim().is_empty()) {
        (None, _) => Err(SendError::transient("the stream ended without a stop reason")),
        (Some(Stop::Complete), true) => Err(SendError::transient("the reply was empty")),
        (Some(Stop::OutputLimit), true) => Err(SendError::new(Cause::OnlyThinking, ONLY_THINKING)),
        (Some(stop), false) => Ok(stop),
    }
}

fn out_of_time(model: &Model) -> SendError {
    let way_out = format!("raise `time_cap_seconds` under [models.table.\"{}\"] in the config", model.reference);
    let reason = format!("the reply was not finished within the time cap; {way_out}");
    SendError { unanswered: true, ..SendError::new(Cause::TimeCap, reason) }
}

/// Names every model's failure, under the kind that tells the user best what to do.
fn verdict(failures: &[(&Model, SendError)]) -> ModelError {
    let lines: Vec<_> =
        failures.iter().map(|(model, failure)| format!("{}: {}", model.reference, failure.reason)).collect();
    let message =
        if let [line] = &lines[..] { line.clone() } else { format!("no model answered\n  {}", lines.join("\n  ")) };
    let any = |wanted: Cause| failures.iter().any(|(_, failure)| failure.cause == wanted);
    if failures.iter().all(|(_, failure)| matches!(failure.cause, Cause::Model | Cause::Provider)) {
        ModelError::SetUp(message)
    } else if any(Cause::TooLong) {
        ModelError::TooLong(message)
    } else if any(Cause::TimeCap) {
        ModelError::TimeCap(message)
    } else {
        ModelError::Unavailable(message)
    }
}

pub(crate) fn milliseconds(duration: Duration) -> u64 {
    duration.as_millis().try_into().unwrap_or(u64::MAX)
}

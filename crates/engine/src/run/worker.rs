//! Leases runs, executes them, and then finishes or requeues each one.

use futures::future::BoxFuture;
use std::panic::AssertUnwindSafe;
use std::sync::atomic::AtomicU32;
use std::time::{Duration, SystemTime};

use futures::FutureExt;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use vibeproof_model::{ModelError, Role};
use vibeproof_store::{Lease, LeaseStatus, RunState, StoreError, now, with_retries};

use crate::notes::learning;
use crate::run::context::{RunContext, cost};
use crate::run::event_log::EventLog;
use crate::run::journal::JournalKey;
use crate::run::summary::summarize;
use crate::run::{ledger, pipeline, remote};
use crate::{Ending, Engine, EngineError, Event, Question, Result, RunOutcome, StoredCall};

/// How often a lease is renewed, which is also how soon a stop is noticed.
const HEARTBEAT: Duration = Duration::from_millis(500);
/// Such runs spend most of their time waiting for a person, and must not keep others from starting.
const RELAYED_RUNS_AT_ONCE: usize = 50;
const LEARN_EVERY: Duration = Duration::from_secs(3);
/// A run fails once its process has died this many times in a row with no new step stored.
const MAX_CRASHES: i64 = 3;

#[derive(Clone, Copy)]
pub struct Worker<'a> {
    pub(crate) engine: &'a Engine,
}

impl<'a> Worker<'a> {
    /// Works on queued runs and writes notes until `closing`. Unfinished runs then go back on the queue.
    pub async fn work(self, closing: CancellationToken) {
        let (engine, signal, runs) = (self.engine.clone(), closing.clone(), TaskTracker::new());
        let tracker = runs.clone();
        let handle = move |run: String| {
            let (engine, closing) = (engine.clone(), signal.clone());
            let working = async move {
                if let Err(error) = engine.worker().take(&run, &closing).await {
                    tracing::warn!("run {run} will be taken up again: {error}");
                }
            };
            tracker.track_future(working).boxed()
        };
        let learn = async {
            loop {
                if let Err(error) = self.engine.learner().learn(false, &|_| {}).await {
                    tracing::info!("no note was written: {error}");
                }
                tokio::time::sleep(LEARN_EVERY).await;
            }
        };
        let is_relayed = self.engine.models().is_ok_and(|models| models.uses_relay(Role::Generate));
        let at_once = self.engine.settings().config.runs_at_once.max(if is_relayed { RELAYED_RUNS_AT_ONCE } else { 1 });
        let queue = self.engine.store().work(at_once, closing.clone(), handle);
        tokio::join!(queue, closing.run_until_cancelled(learn));
        runs.close();
        runs.wait().await;
        ledger::flush().await;
    }

    /// Works on this one run, or waits while another process does, until it is over.
    pub async fn drive(self, run: &str) -> Result<()> {
        while self.engine.runs().get(run).await?.state.is_active() {
            if !self.take(run, &CancellationToken::new()).await? {
                tokio::time::sleep(HEARTBEAT).await;
            }
        }
        Ok(())
    }

    /// The best version so far is kept.
    pub async fn stop(self, run: &str) -> Result<()> {
        let queued = self.engine.runs().get(run).await?.state == RunState::Queued;
        self.engine.store().ask_to_stop(run).await?;
        if queued {
            self.take(run, &CancellationToken::new()).await?;
        }
        Ok(())
    }

    /// Stops the app's run if its process has died, which is known once its lease ends with no renewal.
    /// It is for a process that works on no queue. A server takes such a run up again.
    pub async fn stop_if_abandoned(self, app: &str) -> Result<()> {
        let store = self.engine.store();
        let Some(run) = store.app(app).await?.and_then(|app| app.active_run) else { return Ok(()) };
        let Some(until) = store.leased_until(&run).await? else { return Ok(()) };
        while store.leased_until(&run).await? == Some(until) {
            if until < now() {
                self.stop(&run).await?;
                return self.drive(&run).await;
            }
            tokio::time::sleep(HEARTBEAT).await;
        }
        Ok(())
    }

    /// False if the run is over or somebody else has it.
    fn take(self, run: &'a str, closing: &'a CancellationToken) -> BoxFuture<'a, Result<bool>> {
        // Boxed, so that this large future is not inlined into every caller's.
        Box::pin(async move {
            let Some(lease) = with_retries(|| self.engine.store().claim(run)).await? else { return Ok(false) };
            let result = self.execute(lease.clone(), closing).await;
            ledger::flush().await;
            match result {
                Ok(true) | Err(EngineError::Store(StoreError::LeaseLost)) => {}
                Ok(false) | Err(EngineError::Store(StoreError::Unreachable(_))) => {
                    with_retries(|| self.engine.store().release(&lease)).await?;
                }
                Err(error) => return Err(error),
            }
            Ok(true)
        })
    }

    /// False if the process is closing before the run has ended.
    async fn execute(self, lease: Lease, closing: &CancellationToken) -> Result<bool> {
        let run = self.engine.runs().get(&lease.run).await?;
        let log = EventLog::new(self.engine.store().clone(), run.app.clone(), lease.clone());
        if self.engine.store().last_seq(&run.id).await? > 0 {
            log.emit(Event::notice("Going on from where the run left off"));
        }
        let (engine, app, round) = (self.engine.clone(), self.engine.apps().get(&run.app).await?, AtomicU32::new(0));
        let (best_version, check_cluster, templates, open_calls) = Default::default();
        let (job, started) = (run.job, SystemTime::now());
        let ctx = RunContext {
            engine,
            lease,
            app,
            job,
            started,
            log,
            round,
            best_version,
            check_cluster,
            templates,
            open_calls,
        };

        // A separate task, so that blocking work here cannot let the lease expire.
        let heartbeat =
            tokio_util::task::AbortOnDropHandle::new(tokio::spawn(renew_lease(self.engine.clone(), ctx.lease.clone())));
        settle_interrupted(&ctx).await?;
        let result = match self.engine.store().renew(&ctx.lease).await? {
            LeaseStatus::StopAsked => Ok(Ending::Stopped),
            LeaseStatus::Held => tokio::select! {
                result = AssertUnwindSafe(Box::pin(run_guarded(&ctx))).catch_unwind() => result.unwrap_or_else(|_| {
                    Err(EngineError::Unavailable("Vibeproof has a bug, and its log has the details".into()))
                }),
                ended = heartbeat => ended.unwrap_or(Err(StoreError::LeaseLost.into())),
                () = closing.cancelled() => return Ok(false),
            },
        };
        let mut question = None;
        let (ending, cause) = match result {
            Ok(ending) => (ending, None),
            Err(EngineError::Answered(answer)) => (Ending::Answered, Some(answer)),
            Err(EngineError::Unconfirmed(asked)) => {
                (Ending::AwaitingConfirmation, Some(question.insert(*asked).title.clone()))
            }
            Err(EngineError::Model(ModelError::CapReached(cause) | ModelError::TimeCap(cause))) => {
                (Ending::Capped, Some(cause))
            }
            Err(error @ EngineError::Store(StoreError::LeaseLost | StoreError::Unreachable(_))) => return Err(error),
            Err(error) => (Ending::Failed, Some(self.engine.0.models.redact(&error.to_string()))),
        };
        if ending == Ending::Stopped {
            remote::stop(&ctx).await;
        }
        finish(&ctx, ending, cause, question).await.map(|()| true)
    }
}

/// Returns only when a stop is requested or the lease is lost.
async fn renew_lease(engine: Engine, lease: Lease) -> Result<Ending> {
    loop {
        tokio::time::sleep(HEARTBEAT).await;
        if with_retries(|| engine.store().renew(&lease)).await? == LeaseStatus::StopAsked {
            return Ok(Ending::Stopped);
        }
    }
}

/// Settles the calls that a killed worker left open, and tells listeners of a cost that no event has shown yet.
async fn settle_interrupted(ctx: &RunContext) -> Result<()> {
    let (store, run) = (ctx.store(), &ctx.lease.run);
    store.settle_open_calls(run).await?;
    let calls: Vec<StoredCall> = store.calls_of(run).await?;
    if let Some(StoredCall { role, model, cost_usd: usd, estimated, failure: Some(_), .. }) = calls.last().cloned() {
        ctx.emit(Event::Spent { role, model, usd, estimated, total_usd: cost(&calls) });
    }
    Ok(())
}

/// Works on the run, unless it keeps killing its process.
async fn run_guarded(ctx: &RunContext) -> Result<Ending> {
    let (store, last_attempts) = (ctx.store(), &ctx.engine.0.last_attempts);
    let crashes = with_retries(|| store.crashes(&ctx.lease)).await?;
    if crashes >= MAX_CRASHES {
        return Err(EngineError::Unavailable(format!(
            "The process died {crashes} times at the same step of this run, so the run is given up. It may have run \
             out of memory, or met a bug. The best version is kept; ask again to go on"
        )));
    }
    // A crash ends every run in the process. Last attempts run one at a time, so that only the run at fault fails.
    let _turn = match (crashes + 1 == MAX_CRASHES).then(|| last_attempts.try_lock()) {
        None => None,
        Some(Ok(turn)) => Some(turn),
        Some(Err(_)) => {
            ctx.emit(Event::notice("Waiting for another run that was under way when the process died"));
            Some(last_attempts.lock().await)
        }
    };
    with_retries(|| store.begin_attempt(&ctx.lease)).await?;
    run_on_best_tier(ctx).await
}

/// The remote tier if there is one, and this process otherwise.
async fn run_on_best_tier(ctx: &RunContext) -> Result<Ending> {
    if let Some(ending) = remote::delegate(ctx).await? {
        return Ok(ending);
    }
    let engine = ctx.engine.clone();
    // Both start up while the model writes. A failure here recurs, and is reported, on first use.
    engine.browser().warm();
    tokio::spawn(async move { engine.compiler().warm().await });

    let models = ctx.engine.models_named(ctx.job.limits.model.as_deref())?;
    let Some(cap) = models.profile(Role::Generate).time_cap else { return pipeline::perform(ctx).await };
    let over = |_| ModelError::TimeCap(format!("The time cap of {} s for this model is reached", cap.as_secs()));
    tokio::time::timeout(cap, pipeline::perform(ctx)).await.map_err(over)?
}

async fn finish(ctx: &RunContext, ending: Ending, cause: Option<String>, question: Option<Question>) -> Result<()> {
    ledger::flush().await;
    // Check the lease first: if another worker has taken over, the open calls are that worker's.
    with_retries(|| ctx.store().renew(&ctx.lease)).await?;
    with_retries(|| ctx.store().settle_open_calls(&ctx.lease.run)).await?;
    let record = ctx.engine.runs().record(&ctx.lease.run).await?;
    if ending.state() == RunState::Done
        && let Err(error) = ctx.once(JournalKey::NotesUpdated, learning::reflect(ctx, &record.versions)).await
    {
        tracing::warn!("the memory missed this run: {error}");
    }
    let outcome = RunOutcome { question, ..summarize(ctx, &record, ending, cause).await? };
    ctx.log.flush().await;
    let last = Event::Finished { outcome: Box::new(outcome.clone()) };
    Ok(with_retries(|| ctx.store().finish(&ctx.lease, ending.state(), &outcome, &last)).await?)
}

//! Takes runs, holds them while they work, and ends or hands back each one.

use futures::future::BoxFuture;
use std::panic::AssertUnwindSafe;
use std::sync::atomic::AtomicU32;
use std::time::Duration;

use futures::FutureExt;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use vibeproof_model::{ModelError, Role};
use vibeproof_store::{Hold, Holding, RunState, StoreError, patiently};

use crate::event_log::EventLog;
use crate::running::{Running, cost};
use crate::summary::sum_up;
use crate::{Call, Ending, Engine, EngineError, Event, Result, account, learning, remote, task};

/// How often a hold is renewed, which is also how soon a stop is noticed.
const HEARTBEAT: Duration = Duration::from_millis(500);
const LEARN_EVERY: Duration = Duration::from_secs(3);
/// A run fails once its process has died this many times in a row with no new step stored.
const MOST_CRASHES: i64 = 3;

impl Engine {
    /// Works on queued runs and writes notes until `closing`. Unfinished runs then go back on the queue.
    pub async fn work(&self, closing: CancellationToken) {
        let (engine, signal, runs) = (self.clone(), closing.clone(), TaskTracker::new());
        let tracker = runs.clone();
        let handle = move |run: String| {
            let (engine, closing) = (engine.clone(), signal.clone());
            let working = async move {
                if let Err(error) = engine.take(&run, &closing).await {
                    tracing::warn!("run {run} will be taken up again: {error}");
                }
            };
            tracker.track_future(working).boxed()
        };
        let learn = async {
            loop {
                if let Err(error) = self.learn(false, &|_| {}).await {
                    tracing::info!("no note was written: {error}");
                }
                tokio::time::sleep(LEARN_EVERY).await;
            }
        };
        let queue = self.store().work(self.settings().config.runs_at_once, closing.clone(), handle);
        tokio::join!(queue, closing.run_until_cancelled(learn));
        runs.close();
        runs.wait().await;
        account::flush().await;
    }

    /// Works on this one run, or waits while another process does, until it is over.
    pub async fn drive(&self, run: &str) -> Result<()> {
        while self.run(run).await?.state.is_active() {
            if !self.take(run, &CancellationToken::new()).await? {
                tokio::time::sleep(HEARTBEAT).await;
            }
        }
        Ok(())
    }

    /// The best version so far is kept.
    pub async fn stop(&self, run: &str) -> Result<()> {
        let queued = self.run(run).await?.state == RunState::Queued;
        self.store().ask_to_stop(run).await?;
        if queued {
            self.take(run, &CancellationToken::new()).await?;
        }
        Ok(())
    }

    /// False if the run is over or somebody else has it.
    fn take<'a>(&'a self, run: &'a str, closing: &'a CancellationToken) -> BoxFuture<'a, Result<bool>> {
        // Boxed, so that its large state and its code stay out of every caller.
        Box::pin(async move {
            let Some(hold) = patiently(|| self.store().claim(run)).await? else { return Ok(false) };
            let result = self.execute(hold.clone(), closing).await;
            account::flush().await;
            match result {
                Ok(true) | Err(EngineError::Store(StoreError::HoldLost)) => {}
                Ok(false) | Err(EngineError::Store(StoreError::Unreachable(_))) => {
                    patiently(|| self.store().release(&hold)).await?;
                }
                Err(error) => return Err(error),
            }
            Ok(true)
        })
    }

    /// False if the process is closing before the run has ended.
    async fn execute(&self, hold: Hold, closing: &CancellationToken) -> Result<bool> {
        let run = self.run(&hold.run).await?;
        let log = EventLog::new(self.store().clone(), run.app.clone(), hold.clone());
        if self.store().last_seq(&run.id).await? > 0 {
            log.emit(Event::notice("Going on from where the run left off"));
        }
        let (engine, app, round) = (self.clone(), self.app(&run.app).await?, AtomicU32::new(0));
        let running = Running { engine, hold, app, job: run.job, log, round, best_version: 0.into() };

        // A task of its own, so that work which blocks this one cannot cost it the run.
        let heartbeat =
            tokio_util::task::AbortOnDropHandle::new(tokio::spawn(keep_hold(self.clone(), running.hold.clone())));
        settle_interrupted(&running).await?;
        let result = match self.store().renew(&running.hold).await? {
            Holding::StopAsked => Ok(Ending::Stopped),
            Holding::Held => tokio::select! {
                result = AssertUnwindSafe(Box::pin(try_once(&running))).catch_unwind() => result.unwrap_or_else(|_| {
                    Err(EngineError::Unavailable("Vibeproof has a bug, and its log has the details".into()))
                }),
                ended = heartbeat => ended.unwrap_or(Err(StoreError::HoldLost.into())),
                () = closing.cancelled() => return Ok(false),
            },
        };
        let (ending, cause) = match result {
            Ok(ending) => (ending, None),
            Err(EngineError::Model(ModelError::CapReached(cause) | ModelError::TimeCap(cause))) => {
                (Ending::Capped, Some(cause))
            }
            Err(error @ EngineError::Store(StoreError::HoldLost | StoreError::Unreachable(_))) => return Err(error),
            Err(error) => (Ending::Failed, Some(self.0.models.redact(&error.to_string()))),
        };
        if ending == Ending::Stopped {
            remote::stop(&running).await;
        }
        finish(&running, ending, cause).await.map(|()| true)
    }
}

/// Ends only when the run must.
async fn keep_hold(engine: Engine, hold: Hold) -> Result<Ending> {
    loop {
        tokio::time::sleep(HEARTBEAT).await;
        if patiently(|| engine.store().renew(&hold)).await? == Holding::StopAsked {
            return Ok(Ending::Stopped);
        }
    }
}

/// Settles the calls that a killed worker left open, and tells listeners of a cost that no event has shown yet.
async fn settle_interrupted(running: &Running) -> Result<()> {
    let (store, run) = (running.store(), &running.hold.run);
    store.settle_open_calls(run).await?;
    let calls: Vec<Call> = store.calls_of(run).await?;
    if let Some(Call { role, model, cost_usd: usd, estimated, failure: Some(_), .. }) = calls.last().cloned() {
        running.emit(Event::Spent { role, model, usd, estimated, total_usd: cost(&calls) });
    }
    Ok(())
}

/// Works on the run, unless it keeps killing its process.
async fn try_once(running: &Running) -> Result<Ending> {
    let (store, last_tries) = (running.store(), &running.engine.0.last_tries);
    let crashes = patiently(|| store.crashes(&running.hold)).await?;
    if crashes >= MOST_CRASHES {
        return Err(EngineError::Unavailable(format!(
            "The process died {crashes} times at the same step of this run, so the run is given up. It may have run \
             out of memory, or met a bug. The best version is kept; ask again to go on"
        )));
    }
    // A crash ends every run in the process. Their last tries take turns, so that only the run at fault fails.
    let _turn = match (crashes + 1 == MOST_CRASHES).then(|| last_tries.try_lock()) {
        None => None,
        Some(Ok(turn)) => Some(turn),
        Some(Err(_)) => {
            running.emit(Event::notice("Waiting for another run that was under way when the process died"));
            Some(last_tries.lock().await)
        }
    };
    patiently(|| store.begin_try(&running.hold)).await?;
    serve(running).await
}

/// The remote tier if there is one, and this process otherwise.
async fn serve(running: &Running) -> Result<Ending> {
    if let Some(ending) = remote::hand_over(running).await? {
        return Ok(ending);
    }
    let engine = running.engine.clone();
    // Both start up while the model writes. A failure here is met again, and reported, where they are used.
    engine.browser().warm();
    tokio::spawn(async move { engine.compiler().warm().await });

    let models = running.engine.models_named(running.job.allowance.model.as_deref())?;
    let Some(cap) = models.profile(Role::Generate).time_cap else { return task::perform(running).await };
    let over = |_| ModelError::TimeCap(format!("The time cap of {} s for this model is reached", cap.as_secs()));
    tokio::time::timeout(cap, task::perform(running)).await.map_err(over)?
}

async fn finish(running: &Running, ending: Ending, cause: Option<String>) -> Result<()> {
    account::flush().await;
    // Once another worker has the run, the open calls are its own.
    patiently(|| running.store().renew(&running.hold)).await?;
    patiently(|| running.store().settle_open_calls(&running.hold.run)).await?;
    let record = running.engine.run_record(&running.hold.run).await?;
    if ending.state() == RunState::Done
        && let Err(error) = running.once("reflect", learning::reflect(running, &record.versions)).await
    {
        tracing::warn!("the memory missed this run: {error}");
    }
    let outcome = sum_up(running, &record, ending, cause).await?;
    running.log.flush().await;
    let last = Event::Finished { outcome: Box::new(outcome.clone()) };
    Ok(patiently(|| running.store().finish(&running.hold, ending.state(), &outcome, &last)).await?)
}

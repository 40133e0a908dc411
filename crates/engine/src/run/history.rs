//! Reads stored runs, with their events, versions and model calls.

use futures::{Stream, TryStreamExt};
use serde::Serialize;
use vibeproof_store::{Stamped, Store};

use crate::{EngineError, Event, NoteStore, Result, Run, StoredCall, Version};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RunRecord {
    #[serde(flatten)]
    pub run: Run,
    pub versions: Vec<Version>,
    pub calls: Vec<StoredCall>,
}

#[derive(Clone, Copy)]
pub struct RunHistory<'a> {
    pub(crate) store: &'a Store,
    pub(crate) notes: &'a NoteStore,
}

impl RunHistory<'_> {
    pub async fn get(self, id: &str) -> Result<Run> {
        self.with_current_cost(self.stored(id).await?).await
    }

    async fn stored(self, id: &str) -> Result<Run> {
        self.store.run(id).await?.ok_or_else(|| EngineError::NotFound(format!("run {id:?}")))
    }

    /// An app's latest runs, newest first.
    pub async fn of_app(self, app: &str, limit: i64) -> Result<Vec<Run>> {
        let runs = self.store.runs_of(app, limit).await?;
        futures::future::try_join_all(runs.into_iter().map(|run| self.with_current_cost(run))).await
    }

    /// A run's events after `seq`, old and then live. It ends when the run does.
    pub fn events(self, run: &str, seq: i64) -> impl Stream<Item = Result<Stamped<Event>>> + Send + use<> {
        self.store.follow(run, seq).err_into()
    }

    /// The cost in a stored outcome can be out of date, since a run's notes are written after it has ended.
    async fn with_current_cost(self, mut run: Run) -> Result<Run> {
        if run.outcome.is_some() {
            let calls = self.store.calls_of(&run.id).await?;
            set_cost(&mut run, &calls);
        }
        Ok(run)
    }

    pub async fn record(self, id: &str) -> Result<RunRecord> {
        let (mut run, versions, calls) =
            (self.stored(id).await?, self.versions(id).await?, self.store.calls_of(id).await?);
        set_cost(&mut run, &calls);
        Ok(RunRecord { run, versions, calls })
    }

    pub(crate) async fn versions(self, run: &str) -> Result<Vec<Version>> {
        let stored = self.store.versions_of_run(run).await?;
        Ok(stored.into_iter().map(|(head, body)| Version { head, body }).collect())
    }
}

fn set_cost(run: &mut Run, calls: &[StoredCall]) {
    if let Some(outcome) = &mut run.outcome {
        outcome.set_cost(calls);
    }
}

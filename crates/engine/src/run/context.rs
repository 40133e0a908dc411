//! A run in progress: what each of its steps needs to ask models, store versions and journal its result.

use std::sync::atomic::{AtomicI64, AtomicU32, Ordering};
use std::time::SystemTime;

use async_trait::async_trait;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::OnceCell;
use vibeproof_backend::Cluster;
use vibeproof_model::{Ask, CallEvent, ModelError, Models, Prompt, Reply, Role};
use vibeproof_store::{App, Lease, Store};

use crate::apps::shown_version::{Lineage, Offer, Quality, replaces};
use crate::backend::TemplateCache;
use crate::run::event_log::EventLog;
use crate::run::journal::JournalKey;
use crate::run::ledger::RunLedger;
use crate::run::open_calls::OpenCalls;
use crate::stored_data::notice_of_first_backend;
use crate::{Engine, Event, Job, Result, StoredCall, Task, Version};

pub struct RunContext {
    pub engine: Engine,
    pub lease: Lease,
    pub app: App,
    pub job: Job,
    /// When this worker took the run up.
    pub started: SystemTime,
    pub log: EventLog,
    /// The latest round that has begun.
    pub round: AtomicU32,
    /// The number of the best version that the rounds have evaluated, or 0.
    pub best_version: AtomicI64,
    pub check_cluster: OnceCell<Cluster>,
    pub templates: TemplateCache,
    pub open_calls: OpenCalls,
}

impl RunContext {
    pub fn store(&self) -> &Store {
        self.engine.store()
    }

    pub fn emit(&self, event: Event) {
        self.log.emit(event);
    }

    /// The Postgres of this run's checks. It starts on first use, and ends with the run.
    pub async fn check_cluster(&self) -> Result<&Cluster> {
        Ok(self.check_cluster.get_or_try_init(Cluster::temporary).await?)
    }

    pub fn models(&self) -> Result<Models> {
        self.engine.recorded(self.engine.models_named(self.job.limits.model.as_deref())?.labelled(&self.lease.run))
    }

    pub async fn journal_entry<T: DeserializeOwned>(&self, key: JournalKey) -> Result<Option<T>> {
        Ok(self.store().journal_entry(&self.lease.run, &key.to_string()).await?)
    }

    pub async fn put_journal_entry(&self, key: JournalKey, entry: &impl Serialize) -> Result<()> {
        Ok(self.store().put_journal_entry(&self.lease.run, &key.to_string(), entry).await?)
    }

    /// Does `step` unless the journal has its result.
    pub async fn once<T>(&self, key: JournalKey, step: impl Future<Output = Result<T>>) -> Result<T>
    where
        T: Serialize + DeserializeOwned,
    {
        if let Some(done) = self.journal_entry(key).await? {
            return Ok(done);
        }
        let result = Box::pin(step).await?;
        self.put_journal_entry(key, &result).await?;
        Ok(result)
    }

    /// Returns the stored reply if there is one, and otherwise pays for it.
    pub async fn ask(
        &self,
        models: &Models,
        key: JournalKey,
        role: Role,
        prompt: &Prompt,
        listener: &(dyn Fn(&CallEvent) + Sync),
    ) -> std::result::Result<Reply, ModelError> {
        let key = &key.to_string();
        let ledger = || RunLedger::new(self.store(), &self.lease.run, key, self.job.limits.caps);
        if let Some(reply) = ledger().stored_reply().await? {
            return Ok(reply);
        }
        let emit = |event| {
            listener(&event);
            Event::of_call(key, role, event).into_iter().for_each(|event| self.emit(event));
        };
        let reply = self.open_calls.within_cap(|| async { models.call(role, prompt, &ledger(), &emit).await }).await?;
        let calls: Vec<StoredCall> = self.store().calls_of(&self.lease.run).await.unwrap_or_default();
        let (model, usd, estimated) = (reply.model.clone(), reply.cost_usd, reply.estimated);
        self.emit(Event::Spent { role, model, usd, estimated, total_usd: cost(&calls) });
        Ok(reply)
    }

    pub async fn save(&self, version: &mut Version) -> Result<()> {
        version.save(self.store()).await?;
        self.emit(Event::Version { version: version.head.clone() });
        Ok(())
    }

    pub async fn version(&self, number: i64) -> Result<Version> {
        self.engine.apps().version(&self.app.id, number).await
    }

    /// The version that the app showed when the job was submitted.
    pub async fn base(&self) -> Result<Option<Version>> {
        self.engine.apps().version_if(&self.app.id, self.job.base).await
    }

    /// The versions that this run has made, oldest first.
    pub async fn versions(&self) -> Result<Vec<Version>> {
        self.engine.runs().versions(&self.lease.run).await
    }

    pub async fn shown(&self) -> Result<Option<Version>> {
        self.engine.apps().shown(&self.engine.apps().get(&self.app.id).await?).await
    }

    /// Shows the version unless the app shows a better one. Returns whether that changed what it shows.
    pub async fn offer(&self, version: &Version, offer: Offer) -> Result<bool> {
        let (shown, number) = (self.shown().await?, version.head.number);
        let lineage = match &shown {
            Some(shown) if shown.head.number == number => return Ok(false),
            Some(shown) if shown.head.run == self.lease.run => Lineage::SameRun,
            _ if self.job.task == Task::Generate => Lineage::Unrelated,
            _ => Lineage::Derived,
        };
        if !replaces(offer, version.into(), shown.as_ref().map(Quality::from), lineage) {
            return Ok(false);
        }
        // A worker that has lost its run must not change what people see.
        self.store().renew(&self.lease).await?;
        let mut notices = Box::pin(self.engine.preview_data().migrate_for(version)).await?;
        notices.extend(notice_of_first_backend(&self.engine, shown.as_ref(), version).await?.map(String::from));
        self.store().show_version(&self.app.id, number).await?;
        notices.into_iter().for_each(|notice| self.emit(Event::notice(notice)));
        self.emit(Event::Shown { version: number });
        Ok(true)
    }
}

pub fn cost(calls: &[StoredCall]) -> f64 {
    calls.iter().fold(0.0, |sum, call| sum + call.cost_usd)
}

/// The models as the evaluator sees them. Its replies are journalled in the order of its calls.
pub struct EvaluatorModel<'a> {
    ctx: &'a RunContext,
    models: &'a Models,
    /// Gives the key of a call, counted from 1.
    key: Box<dyn Fn(u32) -> JournalKey + Send + Sync>,
    calls: AtomicU32,
}

impl<'a> EvaluatorModel<'a> {
    pub fn new(
        ctx: &'a RunContext,
        models: &'a Models,
        key: impl Fn(u32) -> JournalKey + Send + Sync + 'static,
    ) -> Self {
        Self { ctx, models, key: Box::new(key), calls: AtomicU32::new(0) }
    }
}

#[async_trait]
impl Ask for EvaluatorModel<'_> {
    async fn ask(&self, role: Role, prompt: Prompt) -> std::result::Result<Reply, ModelError> {
        let key = (self.key)(self.calls.fetch_add(1, Ordering::Relaxed) + 1);
        self.ctx.ask(self.models, key, role, &prompt, &|_| {}).await
    }
}

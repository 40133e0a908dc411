//! The data of an app with a back end, as people enter it in the preview.
//!
//! It is in Postgres, apart from the store, and follows the version that the app shows. `edits` keeps a run from
//! harming it, and `restore` says what showing another version does to it.

mod edits;
mod removals;
mod restore;

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tokio::sync::{Mutex, OnceCell};
pub use vibeproof_backend::{Admission, Backend};
use vibeproof_backend::{AppDatabases, BackendError, Cluster, Migrations, OpenMode};
use vibeproof_store::{App, Location, Status};

pub(crate) use self::edits::{faults_on_preview_data, with_applied_migrations};
pub(crate) use self::removals::is_declared;
pub(crate) use self::restore::mismatches;
use crate::backend::migrations_of;
use crate::{Engine, EngineError, Result, Settings, Version};

/// The document that names an app's databases. An app that has none has never needed Postgres.
const DATABASES: &str = "preview_databases";
const BACKEND_URL: &str = "VIBEPROOF_BACKEND_URL";
const PINNED_VERSIONS: usize = 16;

/// The Postgres that keeps previews' data.
pub async fn durable_cluster(settings: &Settings) -> std::result::Result<Cluster, BackendError> {
    match settings.variable(BACKEND_URL) {
        Some(url) => Cluster::external(url).await,
        None => Cluster::durable(&settings.home.join("postgres")).await,
    }
}

/// What this process has open. Neither Postgres starts before it is needed.
#[derive(Default)]
pub(crate) struct OpenBackends {
    durable: OnceCell<Cluster>,
    temporary: OnceCell<Cluster>,
    /// By the app's id.
    shown: Mutex<HashMap<String, Arc<Mutex<Option<Shown>>>>>,
    /// By the run that made the version and its number, the last used first.
    pinned: Mutex<VecDeque<((String, i64), Backend)>>,
}

/// Where an app's databases are.
#[derive(Clone, Serialize, Deserialize)]
struct Place {
    name: String,
    /// [`Cluster::id`], if it is one machine's own Postgres.
    local_cluster: Option<i64>,
}

struct Shown {
    version: (i64, OpenMode),
    databases: AppDatabases,
    revision: Option<String>,
    backend: Backend,
}

#[derive(Clone, Copy)]
pub struct PreviewData<'a> {
    pub(crate) engine: &'a Engine,
}

/// Only a version with no fault has been rehearsed, so no other may change people's data.
fn mode_for(status: Status) -> OpenMode {
    if status >= Status::Runs { OpenMode::Migrate } else { OpenMode::KeepSchema }
}

impl<'a> PreviewData<'a> {
    /// The app's own data, migrated for the version that it shows. None if that has no back end.
    pub async fn backend(self, app: &str) -> Result<Option<Backend>> {
        let app = self.engine.apps().get(app).await?;
        let Some(number) = app.version else { return Ok(None) };
        let slot = self.open().shown.lock().await.entry(app.id.clone()).or_default().clone();
        let (mut slot, wanted) = (slot.lock_owned().await, (number, mode_for(app.status)));
        if let Some(shown) = slot.as_ref().filter(|shown| shown.version == wanted)
            && shown.databases.revision().await? == shown.revision
        {
            return Ok(Some(shown.backend.clone()));
        }
        // In a task of its own, so that a page that is closed does not interrupt a migration.
        let engine = self.engine.clone();
        let opening = tokio::spawn(async move {
            *slot = engine.preview_data().open_shown(&app, wanted, slot.take()).await?;
            Ok(slot.as_ref().map(|shown| shown.backend.clone()))
        });
        opening.await.map_err(|error| EngineError::Unavailable(error.to_string()))?
    }

    async fn open_shown(self, app: &App, version: (i64, OpenMode), last: Option<Shown>) -> Result<Option<Shown>> {
        let shown = self.engine.apps().version(&app.id, version.0).await?;
        let Some(migrations) = self.migrations(&shown).await? else { return Ok(None) };
        let new = Place { name: format!("app_{:016x}", fastrand::u64(..)), local_cluster: self.local_cluster().await? };
        let place = |place: &mut Option<Place>| place.get_or_insert(new).clone();
        let databases = self.at(self.engine.store().change_document(DATABASES, &app.id, place).await?).await?;
        let opened = match databases.open(&migrations, version.1).await {
            // The data is still served, so that its owner can correct the rows that are in the way.
            Err(BackendError::Sql(fault)) => {
                tracing::warn!("the data of {} was not migrated: {fault}", app.path);
                databases.open(&migrations, OpenMode::KeepSchema).await?
            }
            opened => opened?,
        };
        opened.notices.iter().for_each(|notice| tracing::info!("{}: {notice}", app.path));
        let backend = match last.filter(|last| last.revision == opened.revision) {
            Some(last) => last.backend,
            None => Backend::new(opened.database, opened.schema.into()),
        };
        let backend = backend.with_functions(self.engine.publisher().functions(&shown, false).await?);
        Ok(Some(Shown { version, databases, revision: opened.revision, backend }))
    }

    /// One version on samples of its own, which are thrown away. None if it has no back end.
    pub async fn pinned_backend(self, app: &str, number: i64) -> Result<Option<Backend>> {
        let version = self.engine.apps().version(app, number).await?;
        if !version.body.has_backend {
            return Ok(None);
        }
        let (key, mut pinned) = ((version.head.run.clone(), number), self.open().pinned.lock().await);
        let backend = match pinned.iter().position(|(other, _)| *other == key).and_then(|at| pinned.remove(at)) {
            Some((_, backend)) => backend,
            None => {
                let Some(migrations) = self.migrations(&version).await? else { return Ok(None) };
                let cluster = self.open().temporary.get_or_try_init(Cluster::temporary).await?;
                let fresh = cluster.template(&migrations).await?.fresh().await?;
                // A check's back end would keep a log of every write.
                let backend = Backend::new(fresh.database().clone(), fresh.schema().clone());
                backend.with_functions(self.engine.publisher().functions(&version, false).await?)
            }
        };
        pinned.push_front((key, backend.clone()));
        pinned.truncate(PINNED_VERSIONS);
        Ok(Some(backend))
    }

    /// Brings what people entered to a version that is about to be shown. Returns what its owner is to be told.
    pub(crate) async fn migrate_for(self, version: &Version) -> Result<Vec<String>> {
        let Some(migrations) = self.migrations(version).await? else { return Ok(Vec::new()) };
        let Some(databases) = self.databases(&version.head.app).await? else { return Ok(Vec::new()) };
        if !databases.has_entered_data().await? {
            return Ok(Vec::new());
        }
        match databases.open(&migrations, mode_for(version.head.status)).await {
            Err(BackendError::Sql(fault)) => Err(EngineError::Unavailable(format!(
                "version {} is not shown, since a migration fails on the app's data, which is unchanged: {fault}",
                version.head.number
            ))),
            opened => Ok(opened?.notices),
        }
    }

    pub(crate) async fn delete(self, app: &str) -> Result<()> {
        self.open().shown.lock().await.remove(app);
        let Some(databases) = self.databases(app).await? else { return Ok(()) };
        Ok(databases.delete().await?)
    }

    /// None if it has no back end, or does not build.
    pub(crate) async fn migrations(self, version: &Version) -> Result<Option<Migrations>> {
        if !version.body.has_backend || version.body.site.is_none() {
            return Ok(None);
        }
        Ok(migrations_of(&self.engine.apps().files(&version.body.files).await?))
    }

    /// None if the app's back end has never been served.
    pub(crate) async fn databases(self, app: &str) -> Result<Option<AppDatabases>> {
        let Some(place) = self.engine.store().document(DATABASES, app).await? else { return Ok(None) };
        self.at(place).await.map(Some)
    }

    async fn at(self, place: Place) -> Result<AppDatabases> {
        // Machines that share a store would otherwise each keep a part of the app's rows.
        if matches!(self.engine.settings().database()?, Location::Postgres(_))
            && self.local_cluster().await?.is_some_and(|own| place.local_cluster != Some(own))
        {
            let cause =
                "this app's data is in another Postgres; give every server and worker one VIBEPROOF_BACKEND_URL";
            return Err(EngineError::Unavailable(cause.into()));
        }
        Ok(AppDatabases::new(self.cluster().await?.clone(), &place.name))
    }

    async fn local_cluster(self) -> Result<Option<i64>> {
        match self.engine.settings().variable(BACKEND_URL) {
            Some(_) => Ok(None),
            None => Ok(Some(self.cluster().await?.id().await?)),
        }
    }

    pub(crate) async fn cluster(self) -> Result<&'a Cluster> {
        Ok(self.open().durable.get_or_try_init(|| durable_cluster(self.engine.settings())).await?)
    }

    fn open(self) -> &'a OpenBackends {
        &self.engine.0.backends
    }
}

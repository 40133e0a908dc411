//! The handle that the server, the commands and the workers share.

use std::sync::Arc;

use futures::TryStreamExt;
use tokio::sync::Mutex;
use vibeproof_browser::Browser;
use vibeproof_compile::Compiler;
use vibeproof_evaluate::Calibration;
use vibeproof_generate::Skills;
use vibeproof_model::{Ask, Models};
use vibeproof_store::{App, Store};

use crate::preview_data::{OpenBackends, PreviewData};
use crate::publishing::{LiveApps, Mailer, Publisher};
use crate::run::remote::Remote;
use crate::run::standalone_model::StandaloneModel;
use crate::stored_data::RestorePlan;
use crate::{
    AppLibrary, EngineError, Event, Learner, NoteStore, Restore, Result, RunHistory, Settings, Submitter, Worker,
};

const CALIBRATION: &str = "calibration";

#[derive(Clone)]
pub struct Engine(pub(crate) Arc<Parts>);

pub(crate) struct Parts {
    pub settings: Settings,
    pub store: Store,
    pub models: Models,
    pub compiler: Compiler,
    pub browser: Browser,
    pub skills: Skills,
    pub remote: Option<Remote>,
    pub notes: NoteStore,
    pub backends: OpenBackends,
    pub live_apps: LiveApps,
    pub mailer: Option<Mailer>,
    /// Locked by a run on its last attempt, which fails if the process crashes again.
    pub last_attempts: Mutex<()>,
}

impl Engine {
    /// Opens the database. The browser and the compiler start when they are first needed.
    pub async fn open(settings: Settings, compiler: Compiler, browser: Browser) -> Result<Self> {
        settings.check()?;
        let mut folder = std::fs::DirBuilder::new();
        // The folder has requests, specs and users' app data, so only its owner may read it.
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        folder.recursive(true).create(&settings.home).map_err(|error| {
            EngineError::Unavailable(format!("the data folder {} cannot be made: {error}", settings.home.display()))
        })?;
        let models = settings.models()?;
        let skills = Skills::builtin().with_folder(&settings.home.join("skills")).map_err(EngineError::input)?;
        let (remote, store) = (Remote::from_settings(&settings)?, Store::open(&settings.database()?).await?);
        let (notes, (backends, live_apps, last_attempts)) =
            (NoteStore { store: store.clone(), cache: Mutex::default() }, Default::default());
        let mailer = Mailer::from_settings(&settings)?;
        let parts = Parts {
            settings,
            store,
            models,
            compiler,
            browser,
            skills,
            remote,
            notes,
            backends,
            live_apps,
            mailer,
            last_attempts,
        };
        let engine = Self(Arc::new(parts));
        engine.recorded(engine.models()?)?;
        Ok(engine)
    }

    pub fn settings(&self) -> &Settings {
        &self.0.settings
    }

    /// For plain reads and writes: the gallery, blobs, sharing and saved storage.
    pub fn store(&self) -> &Store {
        &self.0.store
    }

    pub fn compiler(&self) -> &Compiler {
        &self.0.compiler
    }

    pub fn skills(&self) -> &Skills {
        &self.0.skills
    }

    pub fn mailer(&self) -> Option<&Mailer> {
        self.0.mailer.as_ref()
    }

    pub fn browser(&self) -> &Browser {
        &self.0.browser
    }

    pub fn apps(&self) -> AppLibrary<'_> {
        AppLibrary { store: self.store(), compiler: self.compiler() }
    }

    pub fn preview_data(&self) -> PreviewData<'_> {
        PreviewData { engine: self }
    }

    pub fn publisher(&self) -> Publisher<'_> {
        Publisher { engine: self }
    }

    pub fn runs(&self) -> RunHistory<'_> {
        RunHistory { store: self.store(), notes: self.notes() }
    }

    pub fn notes(&self) -> &NoteStore {
        &self.0.notes
    }

    pub fn learner(&self) -> Learner<'_> {
        Learner { store: self.store(), settings: self.settings(), models: &self.0.models, notes: self.notes() }
    }

    pub fn submitter(&self) -> Submitter<'_> {
        let Parts { store, settings, models, .. } = &*self.0;
        Submitter { store, settings, models, apps: self.apps(), runs: self.runs() }
    }

    pub fn worker(&self) -> Worker<'_> {
        Worker { engine: self }
    }

    /// The models of a run begun here.
    pub fn models(&self) -> Result<Models> {
        self.models_named(self.settings().model.as_deref())
    }

    pub(crate) fn models_named(&self, model: Option<&str>) -> Result<Models> {
        Ok(self.0.models.with_model(model.unwrap_or("auto"))?)
    }

    /// Keeps a calibration's result, which `production` needs.
    pub async fn save_calibration(&self, calibration: &Calibration) -> Result<()> {
        let id = format!("{:?} {}", calibration.mode, calibration.model_use.models.join(","));
        Ok(self.store().change_document(CALIBRATION, &id, |saved| *saved = Some(calibration.clone())).await?)
    }

    /// Shows an earlier version again. The later ones are kept. With `force`, a warning about data does not stop it.
    pub async fn restore(&self, app: &str, number: i64, force: bool) -> Result<Restore> {
        let app = self.apps().idle_app(app).await?;
        let version = self.apps().version(&app.id, number).await?;
        if version.body.site.is_none() {
            return Err(EngineError::input(format!("version {number} does not build, so it cannot be shown")));
        }
        let plan = Box::pin(RestorePlan::new(self, &app, &version)).await?;
        let about_rows = Box::pin(self.preview_data().restore_warning(&app, &version)).await?;
        let warnings: Vec<_> = about_rows.into_iter().chain(plan.warning.clone()).collect();
        if !warnings.is_empty() && !force {
            return Ok(Restore::Warning(warnings.join(" ")));
        }
        // A run may have begun while the data was checked.
        self.apps().idle_app(&app.id).await?;
        Box::pin(self.preview_data().migrate_for(&version)).await?;
        plan.apply(self.store(), &version).await?;
        self.store().show_version(&app.id, number).await?;
        Ok(Restore::Done(Box::new(self.apps().get(&app.id).await?)))
    }

    /// Deletes the app, its databases and everything that quotes it. The cost of its calls stays.
    pub async fn delete(&self, app: &str) -> Result<()> {
        let app = self.apps().idle_app(app).await?;
        Box::pin(self.publisher().delete(&app.id)).await?;
        self.remove_relay_files(&app).await?;
        self.preview_data().delete(&app.id).await?;
        self.store().delete_app(&app.id).await?;
        self.learner().forget_deleted_runs().await?;
        Ok(self.store().truncate_log().await?)
    }

    async fn remove_relay_files(&self, app: &App) -> Result<()> {
        let relay = self.0.models.relay();
        let waiting = relay.pending()?;
        for run in self.runs().of_app(&app.id, i64::MAX).await?.iter().filter(|run| !run.state.is_active()) {
            // The prompt for a lesson is sent after its run has ended, so no event names it.
            let lessons = waiting.iter().filter(|prompt| prompt.label == run.id);
            lessons.for_each(|prompt| relay.remove(&prompt.id, prompt.role));
            let mut events = std::pin::pin!(self.runs().events(&run.id, 0));
            while let Some(stamped) = events.try_next().await? {
                if let Event::Relayed { id, role, .. } = stamped.event {
                    relay.remove(&id, role);
                }
            }
        }
        Ok(())
    }

    /// Whether the remote, if there is one, is up and takes the secret.
    pub async fn check_remote(&self) -> Result<()> {
        let Some(remote) = &self.0.remote else { return Ok(()) };
        remote.check_access().await
    }

    pub fn asker<F>(&self, model: &str, on_event: F) -> Result<impl Ask + use<F>>
    where
        F: Fn(Event) + Send + Sync,
    {
        let models = self.recorded(self.models_named(Some(model))?)?;
        Ok(StandaloneModel { engine: self.clone(), models, id: format!("check-{:016x}", fastrand::u64(..)), on_event })
    }

    pub(crate) fn recorded(&self, models: Models) -> Result<Models> {
        match &self.settings().record {
            Some(file) => Ok(models.recording_to(file)?),
            None => Ok(models),
        }
    }
}

pub(crate) async fn calibrations(store: &Store) -> Result<Vec<Calibration>> {
    let saved = store.changes(CALIBRATION, 0).await?.documents;
    Ok(saved.into_iter().filter_map(|(_, calibration)| calibration).collect())
}

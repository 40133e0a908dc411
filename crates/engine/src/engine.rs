//! The handle that the server, the commands and the workers share.

use std::sync::Arc;

use futures::{Stream, TryStreamExt};
use tokio::sync::Mutex;
use vibeproof_browser::Browser;
use vibeproof_compile::Compiler;
use vibeproof_evaluate::Calibration;
use vibeproof_generate::Skills;
use vibeproof_model::Models;
use vibeproof_store::{Stamped, Store};

use crate::notes::NoteCache;
use crate::run::remote::Remote;
use crate::{EngineError, Event, Result, Run, Settings};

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
    pub notes: Mutex<NoteCache>,
    /// Held by a run that fails if its process dies once more.
    pub last_attempts: Mutex<()>,
}

impl Engine {
    /// Opens the database. The browser and the compiler start when they are first needed.
    pub async fn open(settings: Settings, compiler: Compiler, browser: Browser) -> Result<Self> {
        settings.check()?;
        let mut folder = std::fs::DirBuilder::new();
        // Requests, specs and what people typed into their apps are nobody else's business.
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        folder.recursive(true).create(&settings.home).map_err(|error| {
            EngineError::Unavailable(format!("the data folder {} cannot be made: {error}", settings.home.display()))
        })?;
        let engine = Self(Arc::new(Parts {
            models: settings.models()?,
            skills: Skills::builtin().with_folder(&settings.home.join("skills")).map_err(EngineError::input)?,
            remote: Remote::from_settings(&settings)?,
            store: Store::open(&settings.database()?).await?,
            compiler,
            browser,
            notes: Mutex::default(),
            last_attempts: Mutex::default(),
            settings,
        }));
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

    pub fn browser(&self) -> &Browser {
        &self.0.browser
    }

    /// The models of a run begun here.
    pub fn models(&self) -> Result<Models> {
        self.models_named(self.settings().model.as_deref())
    }

    pub(crate) fn models_named(&self, model: Option<&str>) -> Result<Models> {
        Ok(self.0.models.with_model(model.unwrap_or("auto"))?)
    }

    pub async fn run(&self, id: &str) -> Result<Run> {
        let run = self.store().run(id).await?.ok_or_else(|| EngineError::NotFound(format!("run {id:?}")))?;
        self.with_current_cost(run).await
    }

    /// An app's latest runs, newest first.
    pub async fn runs(&self, app: &str, limit: i64) -> Result<Vec<Run>> {
        let runs = self.store().runs_of(app, limit).await?;
        futures::future::try_join_all(runs.into_iter().map(|run| self.with_current_cost(run))).await
    }

    /// A run's events after `seq`, old and then live. It ends when the run does.
    pub fn events(&self, run: &str, seq: i64) -> impl Stream<Item = Result<Stamped<Event>>> + Send + use<> {
        self.store().follow(run, seq).err_into()
    }

    /// Keeps a calibration's result, which `production` needs.
    pub async fn save_calibration(&self, calibration: &Calibration) -> Result<()> {
        let id = format!("{:?} {}", calibration.mode, calibration.model_use.models.join(","));
        Ok(self.store().change_document(CALIBRATION, &id, |saved| *saved = Some(calibration.clone())).await?)
    }

    pub(crate) async fn calibrations(&self) -> Result<Vec<Calibration>> {
        let saved = self.store().changes(CALIBRATION, 0).await?.documents;
        Ok(saved.into_iter().filter_map(|(_, calibration)| calibration).collect())
    }
}

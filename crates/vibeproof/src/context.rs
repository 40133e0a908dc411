//! What commands share: the settings, and the tools made from them, each made when it is first needed.

use std::sync::{Arc, OnceLock};

use tokio::sync::OnceCell;
use vibeproof_browser::Browser;
use vibeproof_compile::Compiler;
use vibeproof_engine::{Engine, EngineError, Event, Settings};
use vibeproof_model::Ask;
use vibeproof_packages::Packages;

use crate::outcome::Failure;
use crate::package_progress;
use crate::watch::ProgressPrinter;

#[derive(Clone)]
pub struct Context {
    pub json: bool,
    tools: Arc<Tools>,
    observer: Option<Observer>,
}

pub type Observer = Arc<dyn Fn(&Event) + Send + Sync>;

#[derive(Default)]
struct Tools {
    settings: OnceLock<Settings>,
    packages: OnceLock<Packages>,
    compiler: OnceLock<Compiler>,
    browser: OnceLock<Browser>,
    engine: OnceCell<Engine>,
}

impl From<EngineError> for Failure {
    fn from(error: EngineError) -> Self {
        if let EngineError::NeedsConsent { reason, flag } = &error {
            let reason = reason.lines().next().unwrap_or_default();
            return Self { code: 1, ..Self::usage(format!("{reason}. Add --{} to go ahead", flag.replace('_', "-"))) };
        }
        if error.is_usage() { Self::usage(error) } else { Self::ours(error) }
    }
}

fn kept<T>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T, Failure>) -> Result<&T, Failure> {
    match cell.get() {
        Some(made) => Ok(made),
        None => make().map(|made| cell.get_or_init(|| made)),
    }
}

impl Context {
    pub fn new(json: bool) -> Self {
        Self { json, tools: Arc::default(), observer: None }
    }

    /// The same tools, with the events of [`Self::asker`] going to `observer` and not to stderr.
    pub fn observed_by(&self, observer: Observer) -> Self {
        Self { observer: Some(observer), ..self.clone() }
    }

    /// The model that `--model` names, within the engine's caps.
    pub fn asker(&self, engine: &Engine, model: &str) -> Result<impl Ask + use<>, Failure> {
        let watch = ProgressPrinter::plain();
        let observer = self.observer.clone().unwrap_or_else(|| Arc::new(move |event| watch.show(event)));
        Ok(engine.asker(model, move |event| observer(&event))?)
    }

    pub fn settings(&self) -> Result<&Settings, Failure> {
        kept(&self.tools.settings, || Ok(Settings::from_env()?))
    }

    pub fn server_config(&self) -> Result<vibeproof_server::ServerConfig, Failure> {
        let settings = self.settings()?;
        let faulty =
            |why| Failure::usage(format!("[server] in {}: {why}", settings.home.join("config.toml").display()));
        settings.config.server.clone().try_into().map_err(faulty)
    }

    pub fn packages(&self) -> Result<&Packages, Failure> {
        kept(&self.tools.packages, || {
            Ok(Packages::from_env().map_err(Failure::ours)?.with_progress(package_progress::bar()))
        })
    }

    pub fn compiler(&self) -> Result<&Compiler, Failure> {
        kept(&self.tools.compiler, || Ok(self.settings()?.compiler(self.packages()?.clone())))
    }

    pub fn browser(&self) -> Result<&Browser, Failure> {
        kept(&self.tools.browser, || Ok(self.settings()?.browser(self.packages()?.clone())))
    }

    pub async fn engine(&self) -> Result<&Engine, Failure> {
        self.tools.engine.get_or_try_init(|| self.engine_with(|_| {})).await
    }

    /// An engine of its own, with settings that flags have changed. It shares the browser and the compiler.
    pub async fn engine_with(&self, change: impl FnOnce(&mut Settings)) -> Result<Engine, Failure> {
        let mut settings = self.settings()?.clone();
        change(&mut settings);
        Ok(Engine::open(settings, self.compiler()?.clone(), self.browser()?.clone()).await?)
    }
}

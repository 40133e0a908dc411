//! Model calls outside any run, such as those of `check`. They count against the same caps.

use async_trait::async_trait;
use vibeproof_model::{Ask, ModelError, Models, Prompt, Reply, Role};

use crate::run::ledger::RunLedger;
use crate::{Engine, Event, Result};

struct StandaloneModel<F> {
    engine: Engine,
    models: Models,
    /// Stands in for a run's id, so that the calls share one run's cap.
    id: String,
    on_event: F,
}

impl Engine {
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

#[async_trait]
impl<F: Fn(Event) + Send + Sync> Ask for StandaloneModel<F> {
    async fn ask(&self, role: Role, prompt: Prompt) -> std::result::Result<Reply, ModelError> {
        let ledger = RunLedger::new(self.engine.store(), &self.id, role.name(), self.engine.settings().config.caps);
        let emit = |event| Event::of_call(role.name(), role, event).into_iter().for_each(&self.on_event);
        self.models.call(role, &prompt, &ledger, &emit).await
    }
}

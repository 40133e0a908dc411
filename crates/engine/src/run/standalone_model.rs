//! Model calls outside any run, such as those of `check`. They count against the same caps.

use async_trait::async_trait;
use vibeproof_model::{Ask, ModelError, Models, Prompt, Reply, Role};

use crate::run::ledger::RunLedger;
use crate::{Engine, Event};

pub struct StandaloneModel<F> {
    pub engine: Engine,
    pub models: Models,
    /// A made-up run id, so that the calls share one run's cap.
    pub id: String,
    pub on_event: F,
}

#[async_trait]
impl<F: Fn(Event) + Send + Sync> Ask for StandaloneModel<F> {
    async fn ask(&self, role: Role, prompt: Prompt) -> Result<Reply, ModelError> {
        let ledger = RunLedger::new(self.engine.store(), &self.id, role.name(), self.engine.settings().config.caps);
        let emit = |event| Event::of_call(role.name(), role, event).into_iter().for_each(&self.on_event);
        self.models.call(role, &prompt, &ledger, &emit).await
    }
}

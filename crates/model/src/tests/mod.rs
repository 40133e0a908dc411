//! The real client against the scripted vendor, real commands and a real relay folder.

mod chains;
#[cfg(unix)]
mod commands;
mod config;
mod costs;
mod gateways;
mod local;
mod protocols;
mod relay;

use std::sync::Mutex;

use tempfile::TempDir;

use crate::scripted::{Answer, KEY, Vendor};
use crate::{CallEvent, CallOutcome, MemoryLedger, ModelError, Models, Prompt, Reply, Role, locked};

const OPUS: &str = "anthropic:claude-opus-5-6";
const EACH_PROTOCOL: [&str; 4] = [OPUS, "gemini:gemini-4-carbon", "openai:gpt-6.2-sol", "ollama:tiny"];

struct Bench {
    vendor: Vendor,
    models: Models,
    ledger: MemoryLedger,
    events: Mutex<Vec<CallEvent>>,
    folder: TempDir,
}

impl Bench {
    async fn new(reference: &str, answers: impl IntoIterator<Item = Answer>) -> Self {
        Self::with("", reference, Vendor::in_turn(answers).await)
    }

    fn with(config: &str, reference: &str, vendor: Vendor) -> Self {
        let folder = TempDir::new().unwrap();
        let config =
            toml::from_str(&format!("first_retry_seconds = 0.001\n{}", config.replace("URL", vendor.url()))).unwrap();
        let variables = vendor.env();
        let env = |name: &str| variables.iter().find(|(known, _)| known == name).map(|(_, value)| value.clone());
        let models = Models::new(config, &env, folder.path().join("relay")).unwrap().with_model(reference).unwrap();
        Self { vendor, models, ledger: MemoryLedger::new(2.0), events: Mutex::default(), folder }
    }

    async fn call(&self, role: Role, prompt: &Prompt) -> Result<Reply, ModelError> {
        self.models.call(role, prompt, &self.ledger, &|event| locked(&self.events).push(event)).await
    }

    async fn generate(&self) -> Result<Reply, ModelError> {
        self.call(Role::Generate, &Prompt::new("Rules.", "A counter.")).await
    }

    fn asked(&self) -> Vec<String> {
        self.vendor.requests().into_iter().map(|request| request.model).collect()
    }

    fn events(&self) -> Vec<CallEvent> {
        locked(&self.events).clone()
    }

    /// What a listener would have on screen.
    fn streamed(&self) -> String {
        self.events().into_iter().fold(String::new(), |shown, event| match event {
            CallEvent::Started { .. } => String::new(),
            CallEvent::Text { text } => shown + &text,
            _ => shown,
        })
    }

    fn failures(&self) -> Vec<String> {
        let reason = |record: crate::CallRecord| match record.outcome {
            CallOutcome::Failed { reason } => Some(reason),
            _ => None,
        };
        self.ledger.records().into_iter().filter_map(reason).collect()
    }
}

/// Waits until `look` finds something.
async fn until<T>(mut look: impl FnMut() -> Option<T>) -> T {
    for _ in 0..12_000 {
        if let Some(found) = look() {
            return found;
        }
        tokio::time::sleep(std::time::Duration::from_millis(10)).await;
    }
    panic!("it never happened");
}

fn assert_dollars(actual: f64, expected: f64) {
    assert!((actual - expected).abs() < 1e-9, "${actual} is not ${expected}");
}

//! The handle through which every call is made.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use tokio::sync::Semaphore;

use crate::breaker::Breaker;
use crate::call::Call;
use crate::catalog::{Catalog, Model, RELAY};
use crate::failure::SendError;
use crate::provider::Endpoint;
use crate::recording::{Recorder, Replay};
use crate::wire::Wire;
use crate::{
    Ask, CallEvent, Ledger, ModelConfig, ModelError, OnEvent, Profile, Prompt, RecordedReply, Recording, Relay, Reply,
    Role, Usage, command,
};

pub(crate) const REPLAY: &str = "replay";

/// Every handle that is derived from another shares its bound on calls and its circuit breaker.
#[derive(Clone)]
pub struct Models {
    pub(crate) shared: Arc<Shared>,
    chains: Arc<BTreeMap<Role, Vec<Model>>>,
    replay: Option<Arc<Replay>>,
    recorder: Option<Arc<Recorder>>,
    pub(crate) label: Arc<str>,
}

pub(crate) struct Shared {
    pub catalog: Catalog,
    pub wire: Wire,
    pub relay: Relay,
    pub breaker: Breaker,
    pub slots: Semaphore,
    /// The models whose guessed price the user has been told of.
    pub doubted: Mutex<BTreeSet<String>>,
}

impl Models {
    /// `env` gives the keys and addresses. Nothing is contacted until the first call.
    pub fn new(
        config: ModelConfig,
        env: &dyn Fn(&str) -> Option<String>,
        relay_folder: impl Into<PathBuf>,
    ) -> Result<Self, ModelError> {
        let catalog = Catalog::new(config, env)?;
        let chains = chains(|role| catalog.chain(role))?;
        let shared = Shared {
            wire: Wire::new(catalog.limits.stall),
            relay: Relay::new(relay_folder),
            breaker: Breaker::default(),
            slots: Semaphore::new(catalog.limits.concurrent_calls),
            doubted: Mutex::default(),
            catalog,
        };
        Ok(Self { shared: Arc::new(shared), chains, replay: None, recorder: None, label: "".into() })
    }

    /// Serves every role from `reference`: a REF, several with commas between them, `replay:PATH`, or `auto` for the
    /// chains of this handle. A replay's position lives in the handle, so make one for each run.
    pub fn with_model(&self, reference: &str) -> Result<Self, ModelError> {
        let reference = reference.trim();
        if reference == "auto" {
            return Ok(self.clone());
        }
        if let Some(path) = reference.strip_prefix("replay:") {
            let replay = Replay::new(Recording::read(Path::new(path))?, Some(path.into()));
            return Ok(Self { replay: Some(Arc::new(replay)), ..self.clone() });
        }
        let chains = chains(|role| self.shared.catalog.models(reference.split(','), role))?;
        Ok(Self { chains, replay: None, ..self.clone() })
    }

    /// Also writes every reply to this file, which must be new or an earlier recording.
    pub fn recording_to(&self, path: impl Into<PathBuf>) -> Result<Self, ModelError> {
        let (path, replayed) = (path.into(), self.replay.as_ref().and_then(|replay| replay.path.as_ref()));
        if replayed.is_some_and(|replayed| vibeproof_disk::is_same_file(replayed, &path)) {
            let message = format!("cannot record to {} while it is replayed; name another file", path.display());
            return Err(ModelError::Invalid(message));
        }
        Ok(Self { recorder: Some(Arc::new(Recorder::new(path)?)), ..self.clone() })
    }

    /// Names the run on the prompts that the relay hands out.
    pub fn labelled(&self, label: impl AsRef<str>) -> Self {
        Self { label: label.as_ref().into(), ..self.clone() }
    }

    pub fn relay(&self) -> &Relay {
        &self.shared.relay
    }

    /// The REFs that a role tries, in order.
    pub fn chain(&self, role: Role) -> Vec<String> {
        match self.replay {
            Some(_) => vec![REPLAY.into()],
            None => self.chains[&role].iter().map(|model| model.reference.clone()).collect(),
        }
    }

    /// Whether the relay is the role's first choice.
    pub fn uses_relay(&self, role: Role) -> bool {
        self.chain(role)[0] == RELAY
    }

    /// Of the role's first choice, as far as the table and the config tell.
    pub fn profile(&self, role: Role) -> Profile {
        let Some(replay) = &self.replay else { return Profile::of(&self.chains[&role][0]) };
        let small = replay.recording.replies.iter().any(|reply| reply.small && reply.role == role);
        Profile { model: REPLAY.into(), small, takes_images: true, context_tokens: None, time_cap: None }
    }

    /// What the role's first choice charges for this many tokens. A replay is free.
    pub fn cost(&self, role: Role, usage: Usage) -> f64 {
        if self.replay.is_some() { 0.0 } else { self.chains[&role][0].price().cost(usage) }
    }

    /// `text` without any configured key.
    pub fn redact(&self, text: &str) -> String {
        self.shared.catalog.redact(text.into())
    }

    /// Asks the role's models in turn until one answers. Dropping the future stops the call.
    pub async fn call(
        &self,
        role: Role,
        prompt: &Prompt,
        ledger: &dyn Ledger,
        on_event: OnEvent<'_>,
    ) -> Result<Reply, ModelError> {
        let call = Call::new(self, role, prompt, ledger, on_event);
        let reply = match &self.replay {
            Some(replay) => call.replay(replay).await?,
            None => call.along(&self.chains[&role]).await?,
        };
        if let Some(recorder) = &self.recorder {
            let Reply { model, truncated, text, .. } = reply.clone();
            let (topic, small) = (prompt.topic.clone(), self.profile(role).small);
            recorder.add(&self.label, &RecordedReply { role, model, topic, small, truncated, text });
        }
        Ok(reply)
    }

    /// These models behind the trait that the generator and the evaluator take.
    pub fn asker<F>(&self, ledger: Arc<dyn Ledger>, on_event: F) -> impl Ask + use<F>
    where
        F: Fn(CallEvent) + Send + Sync,
    {
        Asker { models: self.clone(), ledger, on_event }
    }

    /// For each key that is set under a name which is not read: how to have it used.
    pub fn key_hints(&self) -> impl Iterator<Item = &str> {
        self.shared.catalog.providers.values().filter_map(|provider| provider.key_hint.as_deref())
    }

    /// Finds out, without paying for a call, whether one REF can be used, and describes it in a line.
    pub async fn check(&self, reference: &str) -> Result<String, ModelError> {
        let Shared { catalog, wire, relay, .. } = &*self.shared;
        if let Some(replay) = self.replay.as_ref().filter(|_| reference == REPLAY) {
            return Ok(format!("{} recorded replies", replay.recording.replies.len()));
        }
        let mut model = catalog.models([reference], Role::Generate)?.remove(0);
        let Some(provider) = model.provider.clone() else {
            return Ok(format!("prompts appear in {}", relay.folder().display()));
        };
        let fault = |failure: SendError| ModelError::SetUp(self.redact(&failure.reason));
        if let Some(obstacle) = provider.obstacle() {
            return Err(ModelError::SetUp(obstacle));
        }
        let mut facts = Vec::new();
        match provider.endpoint.as_ref().map_err(|cause| ModelError::SetUp(cause.clone()))? {
            Endpoint::Command(words) => {
                facts.push(format!("runs {}", command::find(&words[0]).map_err(fault)?.display()))
            }
            Endpoint::Server(server) => {
                facts.push(format!("at {}", server.origin()));
                facts.extend(wire.check(&model, server).await.map_err(fault)?);
                if model.is_local() {
                    model = wire.inspected(&model, server).await;
                    facts.extend(model.entry.context_tokens.map(|tokens| format!("context of {tokens} tokens")));
                }
            }
        }
        if model.price_if_forwarded.is_some() {
            facts.push(model.doubt());
        } else if model.price_is_guess {
            facts.push("its price is a guess".into());
        }
        facts.extend(Profile::of(&model).small.then(|| "small profile".into()));
        Ok(self.redact(&facts.join(", ")))
    }
}

fn chains(
    chain: impl Fn(Role) -> Result<Vec<Model>, ModelError>,
) -> Result<Arc<BTreeMap<Role, Vec<Model>>>, ModelError> {
    Role::ALL.into_iter().map(|role| Ok((role, chain(role)?))).collect::<Result<_, _>>().map(Arc::new)
}

struct Asker<F> {
    models: Models,
    ledger: Arc<dyn Ledger>,
    on_event: F,
}

#[async_trait]
impl<F: Fn(CallEvent) + Send + Sync> Ask for Asker<F> {
    async fn ask(&self, role: Role, prompt: Prompt) -> Result<Reply, ModelError> {
        self.models.call(role, &prompt, &*self.ledger, &self.on_event).await
    }
}

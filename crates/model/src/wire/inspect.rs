//! What a server says of its model, free of charge: that it exists, its context, and whether it sees images.

use std::time::Duration;

use reqwest::Method;
use serde_json::{Value, json};
use url::Url;

use super::{Wire, document, gemini, items, text};
use crate::catalog::Model;
use crate::config::Protocol;
use crate::failure::{Cause, SendError, one_line};
use crate::provider::Server;
use crate::request::{Attempt, Received, too_long};
use crate::{Part, Profile};

const TIMEOUT: Duration = Duration::from_secs(10);
/// What Ollama is asked for unless the user says otherwise. Its own default, 4,096, holds no app.
const OLLAMA_SMALL_CONTEXT: u64 = 16_384;
const OLLAMA_LARGE_CONTEXT: u64 = 65_536;
/// No tokenizer packs more bytes of a prompt than this into a token.
const MOST_BYTES_PER_TOKEN: u64 = 7;
/// No server cuts a prompt to less than this. A lower figure leaves out cached tokens, or means nothing.
const SHORTEST_CUT: u64 = 1_000;
/// How servers that run models themselves sign their list of models.
const RUNTIMES: [&str; 5] = ["vllm", "sglang", "llamacpp", "llama-swap", "koboldcpp"];

#[derive(Default)]
struct Loaded {
    context: Option<u64>,
    takes_images: bool,
    /// False for an Ollama that may pass the prompt on to a hosted model.
    runs_model: bool,
}

impl Wire {
    /// `model` with what its local server reports. A server that reports nothing is no fault.
    pub async fn inspected(&self, model: &Model, server: &Server) -> Model {
        let loaded = self.loaded(model, server).await;
        let mut model = model.clone();
        if model.price_if_forwarded.is_some() {
            let runs_model = match &loaded {
                _ if is_ollama_cloud(&model.id) => false,
                Some(loaded) => loaded.runs_model,
                // An Ollama that is down or lacks the model fails the request, and is no proxy.
                None if model.provider_name == "ollama" => server.is_local(),
                None => self.is_other_runtime(&model, server).await,
            };
            if runs_model {
                model.price_if_forwarded = None;
            } else {
                model.price_is_guess = true;
            }
        }
        let Loaded { context, takes_images, .. } = loaded.unwrap_or_default();
        let wanted = if Profile::of(&model).small { OLLAMA_SMALL_CONTEXT } else { OLLAMA_LARGE_CONTEXT };
        let wanted = (server.protocol == Protocol::Ollama).then_some(wanted);
        let limits = [model.entry.context_tokens.or(wanted), context.filter(|context| *context > 0)];
        model.entry.context_tokens = limits.into_iter().flatten().min();
        model.entry.takes_images.get_or_insert(takes_images);
        model
    }

    /// None unless the server is Ollama, llama.cpp or LM Studio.
    async fn loaded(&self, model: &Model, server: &Server) -> Option<Loaded> {
        if server.protocol == Protocol::Ollama {
            let shown = self.show(model, server).await.ok()?;
            let mut facts = shown["model_info"].as_object().into_iter().flatten();
            let context = facts.find(|(name, _)| name.ends_with(".context_length")).and_then(|(_, n)| n.as_u64());
            let takes_images = items(&shown["capabilities"]).contains(&json!("vision"));
            // A public address may be a service. Only a server that has the weights shows their Modelfile.
            let runs_model = !is_remote(&shown) && (server.is_local() || !text(&shown["modelfile"]).is_empty());
            return Some(Loaded { context, takes_images, runs_model });
        }
        let props = self.get(model, server, server.at("/props")).await.unwrap_or_default();
        if let settings @ Value::Object(_) = &props["default_generation_settings"] {
            let takes_images = props["modalities"]["vision"] == true;
            return Some(Loaded { context: settings["n_ctx"].as_u64(), takes_images, runs_model: true });
        }
        let list = self.get(model, server, server.at("/api/v0/models")).await.ok()?;
        let found = items(&list["data"]).iter().find(|item| item["id"] == model.id).unwrap_or(&Value::Null);
        let (context, takes_images) = (found["loaded_context_length"].as_u64(), found["type"] == "vlm");
        let loaded = Loaded { context, takes_images, runs_model: true };
        items(&list["data"]).iter().any(|item| item["type"] == "llm" || item["type"] == "vlm").then_some(loaded)
    }

    /// Whether the server is one that runs models itself: Ollama behind another protocol, or one of [`RUNTIMES`].
    async fn is_other_runtime(&self, model: &Model, server: &Server) -> bool {
        let list = async |path| self.get(model, server, server.at(path)).await.unwrap_or_default();
        let (models, tags) = tokio::join!(list("/v1/models"), list("/api/tags"));
        let is_this = |name: &Value| text(name).trim_end_matches(":latest") == model.id.trim_end_matches(":latest");
        let has_weights = |item: &Value| item["digest"].is_string() && !is_remote(item);
        items(&models["data"]).iter().any(|item| is_this(&item["id"]) && RUNTIMES.contains(&text(&item["owned_by"])))
            || items(&tags["models"]).iter().any(|item| is_this(&item["name"]) && has_weights(item))
    }

    /// Asks for the model's description, which tries the address, the key and the id.
    pub async fn check(&self, model: &Model, server: &Server) -> Result<Option<String>, SendError> {
        let url = match server.protocol {
            Protocol::Ollama => return self.show(model, server).await.map(|_| None),
            Protocol::Gemini => gemini::model_url(server, &model.id, ""),
            Protocol::Anthropic if model.is_local() => server.url("/v1/models"),
            Protocol::Anthropic => server.url(&format!("/v1/models/{}", model.id)),
            Protocol::OpenAi => server.url("/models"),
        };
        if model.provider_name == "openrouter" {
            // Its list of models is public, and tries no key.
            self.get(model, server, server.url("/key")).await?;
        }
        let found = self.get(model, server, url).await?;
        // A local server may take any id for the one model that it has loaded.
        let unlisted = |list: &Vec<Value>| !model.is_local() && !list.iter().any(|item| item["id"] == model.id);
        if found["data"].as_array().is_some_and(unlisted) {
            return Err(SendError::new(Cause::Model, "the provider does not list this model; check its id"));
        }
        Ok(found
            .get("retires_at")
            .filter(|date| date.is_string())
            .map(|date| format!("retires {}", one_line(text(date)))))
    }

    async fn show(&self, model: &Model, server: &Server) -> Result<Value, SendError> {
        let request = self.start(model, server, Method::POST, server.url("/api/show"))?;
        self.json(model, server, request.json(&json!({ "model": model.id }))).await
    }

    async fn get(&self, model: &Model, server: &Server, url: Url) -> Result<Value, SendError> {
        self.json(model, server, self.start(model, server, Method::GET, url)?).await
    }

    async fn json(&self, model: &Model, server: &Server, request: reqwest::RequestBuilder) -> Result<Value, SendError> {
        let fetched =
            tokio::time::timeout(TIMEOUT, async { Ok(document(self.fetch(model, server, request).await?).await) });
        let body = fetched
            .await
            .map_err(|_| SendError::transient(format!("{} was silent for {TIMEOUT:?}", server.origin())))??;
        let not_an_api = |_| SendError::new(Cause::Provider, format!("{} does not answer in JSON", server.origin()));
        serde_json::from_str(&body).map_err(not_an_api)
    }
}

/// Ollama's hosted models have tags such as `cloud` and `120b-cloud`.
fn is_ollama_cloud(id: &str) -> bool {
    id.rsplit_once(':')
        .is_some_and(|(_, tag)| tag.rsplit('-').next().is_some_and(|it| it.eq_ignore_ascii_case("cloud")))
}

/// Whether Ollama describes a model as hosted, as it does for a copy of one under any name.
fn is_remote(description: &Value) -> bool {
    ["remote_host", "remote_model"].iter().any(|field| !text(&description[field]).is_empty())
}

/// Some local servers drop part of a long prompt and answer anyway. The tokens that they count give it away.
pub fn refuse_if_cut(request: &Attempt, received: &Received) -> Result<(), SendError> {
    let Some(read) = received.usage.map(|usage| usage.prompt()).filter(|read| *read >= SHORTEST_CUT) else {
        return Ok(());
    };
    let bytes = request.prompt.parts().filter_map(Part::as_text).map(|text| text.len() as u64).sum::<u64>();
    let filled = match request.model.entry.context_tokens {
        Some(context) => read.saturating_add(1) >= context,
        // Contexts are powers of two, and a prompt that was cut fills one to the brim.
        None => read < bytes / 3 && (read.is_power_of_two() || (read + 1).is_power_of_two()),
    };
    if filled || read < bytes / MOST_BYTES_PER_TOKEN {
        let reason = format!("the server cut the prompt: it read {read} tokens of about {}", bytes / 3);
        return Err(too_long(request.model, &reason));
    }
    Ok(())
}

//! The built-in data and the user's config, resolved once into providers, chains and models.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::config::{ModelConfig, ModelEntry, RoleConfig};
use crate::profile::billions;
use crate::provider::{Endpoint, Provider, Server};
use crate::{ModelError, Price, Role};

/// The relay's name as a model.
pub const RELAY: &str = "relay";
const RESERVED_NAMES: [&str; 4] = [RELAY, "replay", "auto", "local"];
const VENDORS: [&str; 3] = ["anthropic", "gemini", "openai"];

pub(crate) struct Catalog {
    pub limits: Limits,
    pub providers: BTreeMap<String, Provider>,
    built_in: ModelConfig,
    user: ModelConfig,
}

pub(crate) struct Limits {
    pub concurrent_calls: usize,
    pub retries: usize,
    pub first_retry: Duration,
    pub stall: Duration,
    pub rest: Duration,
}

/// One model of a fallback chain.
#[derive(Clone, Debug)]
pub(crate) struct Model {
    pub reference: String,
    pub provider_name: String,
    pub id: String,
    /// The relay has none.
    pub provider: Option<Provider>,
    pub entry: ModelEntry,
    pub price_is_guess: bool,
    /// Set while nothing shows that a command or a local server runs the model itself, and does not pay for a hosted one.
    pub price_if_forwarded: Option<Price>,
}

impl Model {
    pub fn price(&self) -> Price {
        self.price_if_forwarded.or(self.entry.price).unwrap_or_default()
    }

    /// Why a command or a local server's model is counted, and the ways out.
    pub fn doubt(&self) -> String {
        let (what, free) = match self.is_command() {
            true => ("command may call", "price = { input = 0, output = 0 }"),
            false => ("server may forward to", "local = true"),
        };
        format!(
            "its {what} a paid model, so calls count against the caps at a guessed price; under \
             [models.table.\"{}\"] in the config, set `{free}` if it is free, or else its real `price`",
            self.reference
        )
    }

    pub fn is_local(&self) -> bool {
        self.entry.local == Some(true)
    }

    pub fn is_relay(&self) -> bool {
        self.provider.is_none()
    }

    pub fn is_command(&self) -> bool {
        matches!(self.provider, Some(Provider { endpoint: Ok(Endpoint::Command(_)), .. }))
    }

    pub fn server(&self) -> Option<&Server> {
        self.provider.as_ref()?.server()
    }
}

impl Catalog {
    pub fn new(user: ModelConfig, env: &dyn Fn(&str) -> Option<String>) -> Result<Self, ModelError> {
        let built_in: ModelConfig = toml::from_str(include_str!("../models.toml")).expect("models.toml is tested");
        let mut providers = BTreeMap::new();
        for name in built_in.providers.keys().chain(user.providers.keys()) {
            let fault = |cause: String| invalid(&format!("providers.{name}"), &cause);
            if RESERVED_NAMES.contains(&name.as_str()) || name.contains([':', ',', '*', ' ']) {
                return Err(fault(format!("a provider's name is one word, other than {}", RESERVED_NAMES.join(", "))));
            }
            let [own, below] = [&user, &built_in].map(|config| config.providers.get(name).cloned().unwrap_or_default());
            providers.insert(name.clone(), Provider::new(name, own.over(below), env).map_err(fault)?);
        }
        for (pattern, entry) in &user.table {
            let endpoint = format!("table.\"{pattern}\"");
            if entry.price.is_some_and(|price| !price.is_sound()) {
                return Err(invalid(&endpoint, "a price cannot be negative"));
            }
            if [entry.context_tokens, entry.max_output_tokens].contains(&Some(0)) {
                return Err(invalid(&endpoint, "a number of tokens must be above 0"));
            }
            let provider = pattern.split(':').next().unwrap_or_default();
            if !providers.contains_key(provider) && !["*", "local", RELAY].contains(&pattern.as_str()) {
                return Err(invalid(
                    &endpoint,
                    "an entry is named PROVIDER:ID or PROVIDER:START*, after a known provider",
                ));
            }
            seconds(&format!("{endpoint}.time_cap_seconds"), entry.time_cap_seconds.or(Some(1.0)))?;
        }
        let limits = Limits {
            concurrent_calls: user.concurrent_calls.or(built_in.concurrent_calls).unwrap_or_default(),
            retries: user.retries.or(built_in.retries).unwrap_or_default(),
            first_retry: seconds("first_retry_seconds", user.first_retry_seconds.or(built_in.first_retry_seconds))?,
            stall: seconds("stall_seconds", user.stall_seconds.or(built_in.stall_seconds))?,
            rest: seconds("rest_seconds", user.rest_seconds.or(built_in.rest_seconds))?,
        };
        if !(1..=10_000).contains(&limits.concurrent_calls) {
            return Err(invalid("concurrent_calls", "give a number from 1 to 10000"));
        }
        Ok(Self { limits, providers, built_in, user })
    }

    pub fn role(&self, role: Role) -> RoleConfig {
        let [own, below] =
            [&self.user, &self.built_in].map(|config| config.roles.get(&role).cloned().unwrap_or_default());
        own.over(below)
    }

    /// The user's chain as it stands, or else the built-in models whose key is set, or else the relay.
    pub fn chain(&self, role: Role) -> Result<Vec<Model>, ModelError> {
        let own = self.user.roles.get(&role).and_then(|config| config.chain.as_ref()).or(self.user.chain.as_ref());
        if let Some(references) = own {
            let chain = self.models(references.iter().map(String::as_str), role);
            return chain.map_err(|error| invalid(&format!("chain of {role}"), &error.to_string()));
        }
        let mut chain = self.built_in_chain(role)?;
        chain.retain(|model| model.provider.as_ref().is_some_and(|provider| provider.key.is_some()));
        if chain.is_empty() { self.models([RELAY], role) } else { Ok(chain) }
    }

    fn built_in_chain(&self, role: Role) -> Result<Vec<Model>, ModelError> {
        self.models(self.built_in.roles[&role].chain.iter().flatten().map(String::as_str), role)
    }

    pub fn models<'a>(
        &self,
        references: impl IntoIterator<Item = &'a str>,
        role: Role,
    ) -> Result<Vec<Model>, ModelError> {
        let chain: Vec<_> =
            references.into_iter().map(|name| self.model(name.trim(), role)).collect::<Result<_, _>>()?;
        if chain.is_empty() { Err(ModelError::Invalid("a chain needs at least one model".into())) } else { Ok(chain) }
    }

    fn model(&self, reference: &str, role: Role) -> Result<Model, ModelError> {
        let (provider_name, id) = reference.split_once(':').unwrap_or((reference, ""));
        let mut model = Model {
            reference: reference.into(),
            provider_name: provider_name.into(),
            id: id.into(),
            provider: self.providers.get(provider_name).cloned(),
            entry: ModelEntry::default(),
            price_is_guess: true,
            price_if_forwarded: None,
        };
        if reference == RELAY {
            let price = self.usual_price(role);
            let own = self.user.table.get(RELAY).cloned().unwrap_or_default();
            model.entry = own.over(ModelEntry { price, takes_images: Some(true), ..ModelEntry::default() });
            return Ok(model);
        }
        if model.provider.is_none() || (id.is_empty() && !model.is_command()) || reference.contains(char::is_control) {
            let names = self.providers.keys().cloned().collect::<Vec<_>>().join(", ");
            return Err(ModelError::Invalid(format!(
                "{reference:?} is not a model. Write PROVIDER:ID with one of {names}; or relay, replay:PATH or auto"
            )));
        }
        self.fill_in(&mut model);
        if model.is_command() && model.entry.price.is_none() {
            model.price_if_forwarded = self.hosted_price(id).or(self.usual_price(role));
        }
        Ok(model)
    }

    /// The price of the role's first built-in model, which stands in for that of the relay and of commands.
    fn usual_price(&self, role: Role) -> Option<Price> {
        let first = &self.built_in.roles[&role].chain.as_ref().expect("models.toml is tested")[0];
        self.built_in.table[first].price
    }

    fn fill_in(&self, model: &mut Model) {
        let name = format!("{}:{}", model.provider_name, model.id);
        let mut layers = [&self.built_in, &self.user].map(|config| matching(&config.table, &name));
        let said_local = layers.iter().flatten().filter_map(|(_, entry)| entry.local).next_back();
        let user_said_local = layers[1].iter().any(|(_, entry)| entry.local.is_some());
        // Some gateways refuse the field, so it does not follow a model to another provider.
        let is_told_of_breakpoints = layers.iter().flatten().any(|(_, entry)| entry.cache_breakpoints.is_some());
        let is_private = said_local.is_none() && model.server().is_some_and(Server::is_local);
        let hosted_price = self.hosted_price(&model.id).filter(|_| is_private);
        let local = said_local.unwrap_or(is_private && hosted_price.is_none());
        let guess = hosted_price.or(self.built_in.table["*"].price);
        if local || model.is_command() {
            // What is built in for a vendor's own API does not hold for another server that speaks its protocol.
            layers[0].clear();
        } else {
            // Others sell a known model at their own price, so its entries count as patterns.
            let known = self.hosted_entries(&model.id).into_iter().map(|(_, entry)| ("*", entry));
            layers[0].splice(1..1, known);
        }
        if local {
            for (layer, config) in layers.iter_mut().zip([&self.built_in, &self.user]) {
                layer.splice(0..0, config.table.get("local").map(|entry| ("local", entry)));
            }
        }
        let is_priced = layers[1].iter().any(|(_, entry)| entry.price.is_some());
        for (pattern, entry) in layers.into_iter().flatten() {
            if entry.price.is_some() {
                model.price_is_guess = pattern.ends_with('*');
            }
            model.entry = entry.clone().over(model.entry.clone());
        }
        model.entry.local = Some(local);
        if !is_told_of_breakpoints {
            model.entry.cache_breakpoints = None;
        }
        if is_private && !is_priced && !local {
            model.entry.price = guess;
        } else if local && !is_priced && !user_said_local {
            model.price_if_forwarded = guess;
        }
    }

    fn hosted_price(&self, id: &str) -> Option<Price> {
        self.hosted_entries(id).iter().rev().find_map(|(_, entry)| entry.price)
    }

    /// The entries under its vendor's name, if the table knows `id` as a hosted model.
    fn hosted_entries(&self, id: &str) -> Vec<(&str, &ModelEntry)> {
        // Open weights are often named after the hosted model that they learnt from.
        if billions(id) > 0.0 {
            return Vec::new();
        }
        // Gateways put prefixes before ids.
        let starts = std::iter::once(0).chain(id.match_indices(['/', '.']).map(|(at, _)| at + 1));
        let names = starts.flat_map(|at| VENDORS.map(|vendor| format!("{vendor}:{}", vendors_spelling(&id[at..]))));
        let mut entries = names.map(|name| matching(&self.built_in.table, &name));
        entries.find(|entries| entries.iter().any(|(_, entry)| entry.local == Some(false))).unwrap_or_default()
    }

    /// Replaces every configured key in `text`.
    pub fn redact(&self, text: String) -> String {
        self.providers.values().flat_map(Provider::secrets).fold(text, |text, key| key.hide_in(text))
    }
}

/// Without the revision that Bedrock (`-v1:0`), Vertex (`@date`) and OpenRouter (`:nitro`) add, and with Anthropic's hyphens.
fn vendors_spelling(id: &str) -> String {
    let id = id.split([':', '@']).next().unwrap_or(id);
    if id.starts_with("claude-") { id.trim_end_matches("-v1").replace('.', "-") } else { id.to_owned() }
}

/// The entries for `name`, from the most general to the exact one.
fn matching<'a>(table: &'a BTreeMap<String, ModelEntry>, name: &str) -> Vec<(&'a str, &'a ModelEntry)> {
    let fits = |pattern: &str| match pattern.strip_suffix('*') {
        Some(start) => name.starts_with(start),
        None => pattern == name.trim_end_matches(':'),
    };
    let mut entries: Vec<_> =
        table.iter().map(|(pattern, entry)| (pattern.as_str(), entry)).filter(|e| fits(e.0)).collect();
    entries.sort_by_key(|(pattern, _)| (!pattern.ends_with('*'), pattern.len()));
    entries
}

fn seconds(endpoint: &str, value: Option<f64>) -> Result<Duration, ModelError> {
    let value = value.filter(|value| *value > 0.0 && *value <= 1e6);
    value
        .map(Duration::from_secs_f64)
        .ok_or_else(|| invalid(endpoint, "give a number of seconds above 0, up to 1000000"))
}

fn invalid(endpoint: &str, cause: &str) -> ModelError {
    ModelError::Invalid(format!("in the config, models.{endpoint}: {cause}"))
}

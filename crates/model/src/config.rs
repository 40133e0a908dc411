//! The `[models]` table of the config file. The built-in `models.toml` has the same form.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Price, Role};

/// Defines a struct of optional fields, and `over`, which lays one such struct over another.
macro_rules! layer {
    ($(#[$meta:meta])* $name:ident { $($(#[$field_meta:meta])* $field:ident: $type:ty,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct $name {
            $($(#[$field_meta])* pub $field: Option<$type>,)*
        }

        impl $name {
            pub(crate) fn over(self, below: Self) -> Self {
                Self { $($field: self.$field.or(below.$field),)* }
            }
        }
    };
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ModelConfig {
    /// The chain of every role that has none of its own here.
    pub chain: Option<Vec<String>>,
    pub concurrent_calls: Option<usize>,
    /// How often a transient failure is tried again on one model.
    pub retries: Option<usize>,
    /// The first wait when the server names none. Each later one is twice as long.
    pub first_retry_seconds: Option<f64>,
    /// A request that is silent for this long has failed.
    pub stall_seconds: Option<f64>,
    /// How long a model or provider that is down is skipped.
    pub rest_seconds: Option<f64>,
    pub providers: BTreeMap<String, ProviderConfig>,
    pub roles: BTreeMap<Role, RoleConfig>,
    /// By REF, or by the start of a REF followed by `*`.
    pub table: BTreeMap<String, ModelEntry>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Protocol {
    Anthropic,
    Gemini,
    OpenAi,
    Ollama,
}

layer! {
    /// A server (`protocol` and `base_url`) or a `command`.
    ProviderConfig {
        protocol: Protocol,
        base_url: String,
        /// A variable that, when set, replaces `base_url`.
        base_url_env: String,
        /// The variable that holds the key. Keys are never in the config itself.
        key_env: String,
        /// A variable that other programs read this provider's key from. It is never used unasked.
        other_key_env: String,
        /// Further headers, each with the variable that holds its value. One whose variable is unset is not sent.
        headers_env: BTreeMap<String, String>,
        /// A program and its arguments. It gets the prompt on stdin and prints the reply.
        command: Vec<String>,
    }
}

layer! {
    RoleConfig {
        chain: Vec<String>,
        temperature: f64,
        effort: String,
        max_output_tokens: u64,
    }
}

layer! {
    /// What a model costs and what it accepts.
    ModelEntry {
        price: Price,
        context_tokens: u64,
        max_output_tokens: u64,
        takes_images: bool,
        takes_temperature: bool,
        takes_effort: bool,
        /// Whether to send `cache_control`.
        cache_marks: bool,
        /// Whether to send OpenAI's `prompt_cache_breakpoint` in its place.
        cache_breakpoints: bool,
        /// The name of the output limit in the OpenAI protocol.
        output_limit_field: String,
        /// Runs on the user's own hardware. Unset, it follows from the provider's address.
        local: bool,
        small: bool,
        time_cap_seconds: f64,
    }
}

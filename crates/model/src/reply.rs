//! What comes back from a call, and the one trait through which the rest of the product asks.

use std::ops::AddAssign;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use crate::{ModelError, Prompt, Role};

/// Tokens, counted alike for every vendor: the four numbers do not overlap, and `output` includes thinking.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    pub cache_write: u64,
}

impl Usage {
    /// The whole prompt, cached or not.
    pub fn prompt(&self) -> u64 {
        self.input.saturating_add(self.cache_read).saturating_add(self.cache_write)
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.input = self.input.saturating_add(other.input);
        self.output = self.output.saturating_add(other.output);
        self.cache_read = self.cache_read.saturating_add(other.cache_read);
        self.cache_write = self.cache_write.saturating_add(other.cache_write);
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub text: String,
    /// The REF that answered, such as `anthropic:claude-opus-5-6` or `relay`.
    pub model: String,
    /// Of every request that the call made, failed ones too. So is `cost_usd`.
    pub usage: Usage,
    pub cost_usd: f64,
    /// The usage or the price is our estimate, not the vendor's figure.
    pub estimated: bool,
    /// The reply was still unfinished when it could be continued no further.
    pub truncated: bool,
}

/// All that the generator and the evaluator know of models.
#[async_trait]
pub trait Ask: Send + Sync {
    async fn ask(&self, role: Role, prompt: Prompt) -> Result<Reply, ModelError>;
}

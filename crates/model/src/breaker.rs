//! The circuit breaker: a model or provider that is down is skipped for a while.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::catalog::Model;
use crate::failure::{Cause, SendError};
use crate::locked;

const MAX_COOLDOWN: Duration = Duration::from_secs(60 * 60);

/// By REF or by provider name: until when, and why.
#[derive(Default)]
pub(crate) struct Breaker(Mutex<HashMap<String, (Instant, SendError)>>);

#[derive(Debug, PartialEq)]
pub(crate) enum Health {
    Up,
    /// The cooldown is over, and one request with no retries tests it.
    HalfOpen,
    Open(SendError),
}

impl Breaker {
    pub fn health(&self, model: &Model, now: Instant) -> Health {
        let down = locked(&self.0);
        let entries = [&model.provider_name, &model.reference].into_iter().filter_map(|name| down.get(name));
        match entries.max_by_key(|(until, _)| *until) {
            None => Health::Up,
            Some((until, _)) if *until <= now => Health::HalfOpen,
            Some((_, failure)) => Health::Open(failure.clone()),
        }
    }

    pub fn failed(&self, model: &Model, failure: &SendError, rest: Duration, now: Instant) {
        let (name, rest) = match failure.cause {
            Cause::Transient(asked) => (&model.reference, asked.unwrap_or_default().min(MAX_COOLDOWN).max(rest)),
            Cause::Stalled | Cause::Model => (&model.reference, rest),
            Cause::Provider => (&model.provider_name, rest),
            // These say something about the prompt, and nothing about the next one.
            Cause::OnlyThinking | Cause::Rejected | Cause::TooLong | Cause::TimeCap => return,
        };
        locked(&self.0).insert(name.clone(), (now + rest, failure.clone()));
    }

    pub fn answered(&self, model: &Model) {
        locked(&self.0).retain(|name, _| *name != model.reference && *name != model.provider_name);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::Catalog;
    use crate::{ModelConfig, Role};

    #[test]
    fn a_model_rests_then_is_on_trial_then_is_up() {
        let catalog = Catalog::new(ModelConfig::default(), &|_| None).unwrap();
        let models = catalog.models(["openai:a", "openai:b"], Role::Fix).unwrap();
        let (breaker, now, rest) = (Breaker::default(), Instant::now(), Duration::from_secs(60));
        let failure = SendError::transient("overloaded");
        breaker.failed(&models[0], &failure, rest, now);
        assert_eq!(breaker.health(&models[0], now + rest / 2), Health::Open(failure));
        assert_eq!(breaker.health(&models[1], now), Health::Up);
        assert_eq!(breaker.health(&models[0], now + rest), Health::HalfOpen);
        breaker.answered(&models[0]);
        assert_eq!(breaker.health(&models[0], now), Health::Up);
    }
}

//! Prices, in USD per million tokens.

use serde::{Deserialize, Serialize};

use crate::Usage;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Price {
    pub input: f64,
    pub output: f64,
    /// Unset, the price of input. So is `cache_write`.
    pub cache_read: Option<f64>,
    pub cache_write: Option<f64>,
    pub long: Option<LongPrompt>,
}

/// The surcharge on a whole request whose prompt has more than `over` tokens.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LongPrompt {
    pub over: u64,
    pub input_times: f64,
    pub output_times: f64,
}

impl Price {
    pub fn cost(&self, usage: Usage) -> f64 {
        let long = self.long.filter(|long| usage.prompt() > long.over);
        let (input_times, output_times) = long.map_or((1.0, 1.0), |long| (long.input_times, long.output_times));
        let prompt = usage.input as f64 * self.input
            + usage.cache_read as f64 * self.cache_read.unwrap_or(self.input)
            + usage.cache_write as f64 * self.cache_write.unwrap_or(self.input);
        (prompt * input_times + usage.output as f64 * self.output * output_times) / 1e6
    }

    /// Nothing is read from the cache, and the reply runs to its limit.
    pub(crate) fn worst_case(&self, prompt_tokens: u64, output: u64) -> f64 {
        let plain = self.cost(Usage { input: prompt_tokens, output, ..Usage::default() });
        plain.max(self.cost(Usage { cache_write: prompt_tokens, output, ..Usage::default() }))
    }

    /// A negative or undefined price would lift the caps.
    pub(crate) fn is_sound(&self) -> bool {
        let times = self.long.into_iter().flat_map(|long| [long.input_times, long.output_times]);
        let mut numbers =
            [self.input, self.output].into_iter().chain(self.cache_read).chain(self.cache_write).chain(times);
        numbers.all(|number| number.is_finite() && number >= 0.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PRICE: Price = Price {
        input: 2.0,
        output: 10.0,
        cache_read: Some(0.5),
        cache_write: Some(4.0),
        long: Some(LongPrompt { over: 3_000_000, input_times: 2.0, output_times: 1.5 }),
    };
    const MILLION_EACH: Usage =
        Usage { input: 1_000_000, output: 1_000_000, cache_read: 1_000_000, cache_write: 1_000_000 };

    #[test]
    fn each_kind_of_token_has_its_price() {
        assert_eq!(PRICE.cost(MILLION_EACH), 16.5);
    }

    #[test]
    fn a_long_prompt_raises_the_price_of_the_whole_request() {
        assert_eq!(PRICE.cost(Usage { input: 2_000_000, ..MILLION_EACH }), 8.5 * 2.0 + 15.0);
    }

    #[test]
    fn the_worst_case_writes_the_whole_prompt_to_the_cache() {
        assert_eq!(PRICE.worst_case(1_000_000, 1_000_000), 14.0);
    }
}

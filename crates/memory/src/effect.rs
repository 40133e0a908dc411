//! How much a note changes the rate of its fault, with the uncertainty of that figure.
//!
//! Runs get the note at random. So of the runs in which the fault appeared, the share that had the note
//! depends only on that probability and on the note's effect, however the fault's own rate drifts over time.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::Trial;

/// A note is worth its tokens if it leaves at most this much of its fault.
const USEFUL_RATIO: f64 = 0.75;

/// The ratios considered, with their weight before any evidence: a third of notes do nothing, and the rest spread
/// widely around a modest benefit.
static PRIOR: LazyLock<Vec<(f64, f64)>> = LazyLock::new(|| {
    let logs = (-15..=7).map(|step| f64::from(step) * 0.2);
    let bell = |log: f64| (-((log + 0.5) / 1.0).powi(2) / 2.0).exp();
    let spread: f64 = logs.clone().map(bell).sum();
    logs.map(|log| (log.exp(), bell(log) / spread + if log == 0.0 { 0.5 } else { 0.0 })).collect()
});

/// The rate of a note's fault with the note, divided by its rate without. Under 1 is a benefit.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Effect {
    /// The expected ratio.
    pub ratio: f64,
    /// The ends of the interval that holds the ratio with 90% probability.
    pub low: f64,
    pub high: f64,
    /// The probability that the note prevents at least a quarter of its fault.
    pub useful: f64,
}

impl Effect {
    pub(crate) fn of(trials: &[Trial]) -> Self {
        let log_likelihood = |ratio: f64| -> f64 {
            let of_trial = |trial: &Trial| {
                let withheld = f64::from(trial.withheld_percent) / 100.0;
                let (with, without) = (f64::from(trial.applied.faults), f64::from(trial.withheld.faults));
                with * ratio.ln() - (with + without) * (ratio * (1.0 - withheld) + withheld).ln()
            };
            trials.iter().map(of_trial).sum()
        };
        let mut weights: Vec<_> =
            PRIOR.iter().map(|&(ratio, prior)| (ratio, prior.ln() + log_likelihood(ratio))).collect();
        let peak = weights.iter().map(|&(_, log)| log).fold(f64::MIN, f64::max);
        weights.iter_mut().for_each(|(_, weight)| *weight = (*weight - peak).exp());
        let total: f64 = weights.iter().map(|&(_, weight)| weight).sum();
        let quantile = |share: f64| {
            let mut below = 0.0;
            let reached = weights.iter().find(|(_, weight)| {
                below += weight / total;
                below >= share
            });
            reached.map_or(1.0, |&(ratio, _)| ratio)
        };
        Self {
            ratio: weights.iter().map(|(ratio, weight)| ratio * weight).sum::<f64>() / total,
            low: quantile(0.05),
            high: quantile(0.95),
            useful: weights.iter().filter(|(ratio, _)| *ratio <= USEFUL_RATIO).map(|(_, weight)| weight).sum::<f64>()
                / total,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Arm;

    fn effect(withheld_percent: u8, with: u32, without: u32) -> Effect {
        let arm = |faults| Arm { runs: 1000, faults, failures: faults };
        Effect::of(&[Trial { withheld_percent, applied: arm(with), withheld: arm(without) }])
    }

    #[test]
    fn evidence_narrows_the_interval_around_the_true_ratio() {
        let (few, many) = (effect(50, 1, 5), effect(50, 40, 200));
        assert!(few.low < 0.2 && few.high >= 1.0, "{few:?}");
        assert!(many.low > 0.12 && many.high < 0.31 && many.useful > 0.999, "{many:?}");
    }

    #[test]
    fn the_odds_of_withholding_are_allowed_for() {
        assert!((effect(10, 180, 20).ratio - 1.0).abs() < 0.05);
        assert!(effect(50, 180, 20).ratio > 3.0);
    }
}

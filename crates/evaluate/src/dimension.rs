//! The modes of evaluation, and what each one's score is made of.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::EvaluateError;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    #[default]
    Web,
    Api,
    Content,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Dimension {
    FunctionalCompleteness,
    InteractionQuality,
    Availability,
    Schema,
    Errors,
    EdgeCases,
    Latency,
    DesignQuality,
    Accuracy,
    Completeness,
    Clarity,
    Tone,
    Originality,
}

/// The points that each dimension of a mode is worth. They add up to 100.
pub(crate) type Weights = BTreeMap<Dimension, f64>;

impl Mode {
    pub const ALL: [Self; 3] = [Self::Web, Self::Api, Self::Content];

    pub fn name(self) -> &'static str {
        match self {
            Self::Web => "web",
            Self::Api => "api",
            Self::Content => "content",
        }
    }

    fn default_weights(self) -> Weights {
        use Dimension::*;
        let (dimensions, points) = match self {
            Self::Web => (
                [FunctionalCompleteness, InteractionQuality, EdgeCases, DesignQuality, Originality],
                [30.0, 25.0, 20.0, 15.0, 10.0],
            ),
            Self::Api => ([Availability, Schema, Errors, EdgeCases, Latency], [25.0, 25.0, 25.0, 15.0, 10.0]),
            Self::Content => ([Accuracy, Completeness, Clarity, Tone, Originality], [30.0, 25.0, 20.0, 15.0, 10.0]),
        };
        dimensions.into_iter().zip(points).collect()
    }

    /// The default weights with the user's own laid over them, scaled to add up to 100.
    pub(crate) fn weights(self, own: &BTreeMap<String, f64>) -> Result<Weights, EvaluateError> {
        self.with_own_weights(self.default_weights(), own)
    }

    pub(crate) fn with_own_weights(
        self,
        mut weights: Weights,
        own: &BTreeMap<String, f64>,
    ) -> Result<Weights, EvaluateError> {
        for (name, &points) in own {
            let Some(dimension) = weights.keys().copied().find(|dimension| dimension.answers_to(name)) else {
                let known: Vec<_> = weights.keys().map(|dimension| dimension.title()).collect();
                let message = format!("`{name}` has a weight, but {self} mode scores only: {}", known.join(", "));
                return Err(EvaluateError::Input(message));
            };
            weights.insert(dimension, points);
        }
        let sum: f64 = weights.values().sum();
        if !sum.is_normal() || weights.values().any(|&points| points < 0.0) {
            return Err(EvaluateError::Input("weights must be 0 or more, and at least one must be above 0".into()));
        }
        weights.values_mut().for_each(|points| *points *= 100.0 / sum);
        Ok(weights)
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Mode {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let named = |mode: &Self| mode.name().eq_ignore_ascii_case(name);
        Self::ALL.into_iter().find(named).ok_or_else(|| "the modes are web, api and content".into())
    }
}

impl Dimension {
    pub fn title(self) -> &'static str {
        match self {
            Self::FunctionalCompleteness => "Functional completeness",
            Self::InteractionQuality => "Interaction quality",
            Self::Availability => "Availability",
            Self::Schema => "Schema",
            Self::Errors => "Errors",
            Self::EdgeCases => "Edge cases",
            Self::Latency => "Latency",
            Self::DesignQuality => "Design quality",
            Self::Accuracy => "Accuracy",
            Self::Completeness => "Completeness",
            Self::Clarity => "Clarity",
            Self::Tone => "Tone",
            Self::Originality => "Originality",
        }
    }

    /// People shorten and lengthen the titles (`design`, `originality_and_craft`), so the first word decides.
    fn answers_to(self, name: &str) -> bool {
        let first_word = |text: &str| text.split([' ', '_']).next().unwrap_or_default().to_lowercase();
        let written = first_word(name);
        written.starts_with(&first_word(self.title()))
            || (written.len() > 3 && first_word(self.title()).starts_with(&written))
    }
}

impl fmt::Display for Dimension {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.title())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn weights(own: &[(&str, f64)]) -> Result<Vec<f64>, String> {
        let own = own.iter().map(|&(name, points)| (name.to_owned(), points)).collect();
        Mode::Web.weights(&own).map(|weights| weights.into_values().collect()).map_err(|error| error.to_string())
    }

    #[test]
    fn own_weights_replace_the_defaults_and_are_scaled() {
        assert_eq!(weights(&[]), Ok(vec![30.0, 25.0, 20.0, 15.0, 10.0]));
        let own = [("functionality", 155.0), ("design", 0.0), ("originality_and_craft", 0.0)];
        assert_eq!(weights(&own), Ok(vec![77.5, 12.5, 10.0, 0.0, 0.0]));
    }

    #[test]
    fn a_weight_of_another_mode_is_refused() {
        assert!(weights(&[("latency", 10.0)]).unwrap_err().contains("Functional completeness"));
    }
}

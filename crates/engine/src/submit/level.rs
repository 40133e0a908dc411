//! A run's level (threshold and number of rounds) and its variant.

use std::fmt;
use std::str::FromStr;

use serde::de::IntoDeserializer;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// Generate, build, probe and fix, with no planner and no evaluator.
    Quick,
    #[default]
    Prototype,
    Feature,
    /// A person approves the app once it passes.
    Production,
}

/// The score that an app must reach, and the most rounds that it may take.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Goal {
    pub threshold: u32,
    pub rounds: u32,
}

impl Level {
    pub fn goal(self) -> Option<Goal> {
        let (threshold, rounds) = match self {
            Self::Quick => return None,
            Self::Prototype => (60, 10),
            Self::Feature => (80, 15),
            Self::Production => (85, 20),
        };
        Some(Goal { threshold, rounds })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Variant {
    #[default]
    Sequential,
    /// Each round makes several candidates and keeps the best.
    Parallel,
    /// Function first, then interaction, then design.
    Staged,
    /// A person approves or comments from a score of 60.
    Person,
}

/// Reads and prints a case by its name in JSON.
macro_rules! by_name {
    ($($name:ident),*) => {$(
        impl FromStr for $name {
            type Err = serde::de::value::Error;

            fn from_str(word: &str) -> Result<Self, Self::Err> {
                Self::deserialize(word.into_deserializer())
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.serialize(formatter)
            }
        }
    )*};
}

by_name!(Level, Variant);

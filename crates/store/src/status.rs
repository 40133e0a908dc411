//! The states of apps and runs, stored as words.

use serde::{Deserialize, Serialize};

// The word is a `tt`, since utoipa does not see a `literal` in `serde(rename)`.
macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($(#[$case_doc:meta])* $case:ident = $word:tt,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, utoipa::ToSchema)]
        pub enum $name {
            $($(#[$case_doc])* #[serde(rename = $word)] $case,)*
        }

        impl $name {
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$case => $word,)*
                }
            }
        }

        impl TryFrom<String> for $name {
            type Error = serde_json::Error;

            fn try_from(word: String) -> Result<Self, Self::Error> {
                serde_json::from_value(word.into())
            }
        }
    };
}

words! {
    /// What is known of an app or a version, from worst to best.
    Status {
        /// Nothing has been built yet.
        Empty = "empty",
        Broken = "broken",
        /// It builds, and the probe has not finished with it.
        Unchecked = "unchecked",
        /// The probe finds no error.
        Runs = "runs",
        /// Every requirement holds, and the score reaches the threshold.
        Verified = "verified",
    }
}

words! {
    RunState {
        Queued = "queued",
        Running = "running",
        AwaitingReview = "awaiting_review",
        /// It reached a verdict, good or bad.
        Done = "done",
        /// A person or a cap ended it early.
        Stopped = "stopped",
        /// Our side could not do the job.
        Failed = "failed",
    }
}

impl RunState {
    pub fn is_active(self) -> bool {
        matches!(self, Self::Queued | Self::Running)
    }
}

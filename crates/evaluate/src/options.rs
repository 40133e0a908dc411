//! How one evaluation is run.

use std::sync::Arc;
use std::time::Duration;

use vibeproof_browser::Author;
use vibeproof_probe::Baseline;
use vibeproof_runner::{Reset, RunOptions};
use vibeproof_spec::{Finding, Spec, Step};

use crate::{DesignFault, Edit, HuntOptions, RubricAnswer};

#[derive(Clone)]
pub struct EvaluationOptions {
    /// The score that a pass takes.
    pub threshold: u32,
    pub probe: Probe,
    pub design: Design,
    /// If everything else holds, have the model write checks that the app's author has never seen.
    /// Set it after a failed round.
    pub fresh_checks: bool,
    /// If everything holds, have the model hunt for defects, with calls of its own.
    pub hunt: Option<HuntOptions>,
    /// The most calls that are made to the model. A large spec gets as many for each of its features.
    pub max_calls: u32,
    /// Send screenshots as steps run, and keep one of each check that holds.
    pub live: bool,
    /// Replay each error of the probe, for a screenshot in the report.
    pub photograph_findings: bool,
    /// Runs before each scenario and check, which then run one at a time.
    pub reset: Option<Arc<dyn Reset>>,
    /// What `query` steps read: the path of a SQLite file, or a `sqlite:` or `postgres:` URL.
    pub database: Option<String>,
    /// Set when this evaluation follows an edit of the app.
    pub edit: Option<Edit>,
    pub user_spec: UserSpec,
    /// Keep each step's screenshot, requests and console errors, for the HTML report.
    pub log_steps: bool,
    /// Real time to wait after each step, so that a person can follow.
    pub step_delay: Duration,
    /// The probe's findings that do not count against the app.
    pub baseline: Option<Baseline>,
    /// The probe's everyday defects, and design faults, are errors.
    pub strict: bool,
    /// The ids that [`crate::select`] gave. If there are any, nothing else runs, and the app cannot pass.
    pub only: Vec<String>,
}

impl Default for EvaluationOptions {
    fn default() -> Self {
        Self {
            threshold: Self::default_threshold(false),
            probe: Probe::Run,
            design: Design::Ask,
            fresh_checks: false,
            hunt: None,
            max_calls: 6,
            live: false,
            photograph_findings: false,
            reset: None,
            database: None,
            edit: None,
            user_spec: UserSpec::Whole,
            log_steps: false,
            step_delay: Duration::ZERO,
            baseline: None,
            strict: false,
            only: Vec::new(),
        }
    }
}

impl EvaluationOptions {
    /// Where a model grades the design, it is what sound behaviour and a clean probe earn alone.
    pub fn default_threshold(grades_design: bool) -> u32 {
        if grades_design { 60 } else { 70 }
    }

    pub(crate) fn selects(&self, id: &str) -> bool {
        self.only.is_empty() || self.only.iter().any(|selected| selected == id)
    }

    pub(crate) fn for_runner(&self) -> RunOptions {
        RunOptions {
            live: self.live,
            log_steps: self.log_steps,
            step_delay: self.step_delay,
            reset: self.reset.clone(),
            database: self.database.clone(),
        }
    }
}

/// What of the spec the user wrote. Only those steps run with the user's rights.
#[derive(Clone, Debug, Default, PartialEq)]
#[expect(clippy::large_enum_variant, reason = "there is one for each evaluation")]
pub enum UserSpec {
    #[default]
    Whole,
    /// A model wrote the rest. `None` if it wrote all of it.
    Part(Option<Spec>),
}

impl UserSpec {
    pub(crate) fn author_of_setup(&self, steps: &[Step]) -> Author {
        self.author(|written| written.setup == steps)
    }

    pub(crate) fn author_of_scenario(&self, steps: &[Step]) -> Author {
        self.author(|written| written.scenarios.iter().any(|scenario| scenario.steps == steps))
    }

    fn author(&self, has_the_steps: impl Fn(&Spec) -> bool) -> Author {
        match self {
            Self::Part(written) if !written.as_ref().is_some_and(has_the_steps) => Author::Tool,
            _ => Author::User,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Probe {
    Run,
    Skip,
    /// The findings of a probe of this very version.
    Given(Vec<Finding>),
}

/// Where the answers to the design questions come from.
#[derive(Clone, Debug, PartialEq)]
pub enum Design {
    /// The model, if there is one. Saved answers stand while the app looks the same.
    Ask,
    Skip,
    /// The answers and faults of this very version's report, so that a replay with no model gives a comparable one.
    Given(Vec<RubricAnswer>, Vec<DesignFault>),
}

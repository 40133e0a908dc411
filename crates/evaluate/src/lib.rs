//! Checks, scores, calibration and reports. It sees a spec and a running app, and never the app's source.

mod checks;
mod dimension;
mod error;
mod evaluator;
mod event;
mod excerpt;
mod options;
mod report;
mod rubric;

pub use checks::{Check, Checks, Fault, SavedDesign};
pub use dimension::{Dimension, Mode};
pub use error::EvaluateError;
pub use evaluator::{Evaluation, Evaluator};
pub use event::{Event, OnEvent};
pub use options::{Design, Options, Probe, Reset};
pub use report::{
    Answer, CheckResult, DimensionScore, Failure, ModelUse, Origin, Report, RequirementResult, Retired, Screenshot,
    Status, Verdict,
};

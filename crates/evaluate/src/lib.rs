//! Checks, scores, calibration and reports. It sees a spec and a running app, and never the app's source.

mod api;
mod calibration;
mod checks;
mod consult;
mod content;
mod dimension;
mod edit;
mod error;
mod evaluator;
mod event;
mod exam;
mod excerpt;
mod options;
mod portrait;
mod reply;
mod report;
mod rubric;
mod run;
mod score;
mod sitting;
mod tour;
mod tour_notes;

pub use api::{OpenApi, evaluate_api};
pub use calibration::{Calibration, CalibrationResult, Examples};
pub use checks::{Check, Checks, Fault, SavedDecision, SavedDesign};
pub use content::evaluate_content;
pub use dimension::{Dimension, Mode};
pub use edit::{Decision, Edit, Ruling};
pub use error::EvaluateError;
pub use evaluator::{Evaluation, Evaluator};
pub use event::{Event, OnEvent};
pub use options::{Design, Options, Probe, Reset, UserSpec};
pub use report::{
    Answer, CheckResult, DimensionScore, Failure, ModelUse, Origin, Report, RequirementResult, Retired, Screenshot,
    Status, Verdict,
};

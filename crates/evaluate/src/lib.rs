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
pub use checks::{Check, Checks, ConfirmedFailure, SavedDecision, SavedDesign};
pub use content::evaluate_content;
pub use dimension::{Dimension, Mode};
pub use edit::{Decision, Edit, Ruling};
pub use error::EvaluateError;
pub use evaluator::{Evaluation, Evaluator};
pub use event::{EvaluationEvent, OnEvent};
pub use options::{Design, EvaluationOptions, Probe, Reset, UserSpec};
pub use report::{
    CheckOrigin, CheckResult, CheckStatus, DimensionScore, ModelUse, Report, RequirementResult, RequirementStatus,
    Retired, RubricAnswer, Screenshot, StepFailure,
};

//! Checks, scores, calibration and reports. It sees a spec and a running app, and never the app's source.

mod access;
mod api;
mod budgeted_model;
mod calibration;
mod checks;
mod content;
mod design;
mod dimension;
mod edit;
mod error;
mod evaluation_run;
mod evaluator;
mod hunt;
mod model_checks;
mod options;
mod pages;
mod regression_checks;
mod reply;
mod report;
mod rubric;
mod score;
mod screenshots;
mod selection;
mod untried;

pub use api::{OpenApi, evaluate_api};
pub use calibration::{Calibration, CalibrationResult, Examples};
pub use checks::{Case, CaseList, Cases, Check, Checks, ConfirmedFailure, Mark, Marks, SavedDecision, SavedDesign};
pub use content::evaluate_content;
pub use design::DesignFault;
pub use dimension::{Dimension, Mode};
pub use edit::{Decision, Edit, Ruling};
pub use error::EvaluateError;
pub use evaluator::{Evaluation, Evaluator};
pub use hunt::{HuntOptions, HuntReport, HuntTally};
pub use options::{Design, EvaluationOptions, Probe, UserSpec};
pub use regression_checks::{EditedProject, RegressionCheck};
pub use report::{
    CheckOrigin, CheckResult, CheckStatus, DimensionScore, ModelUse, Report, RequirementResult, RequirementStatus,
    Retired, RubricAnswer,
};
pub use rubric::Grade;
pub use selection::select;
pub use untried::{Untried, UntriedKind};
pub use vibeproof_runner::{
    AccessStatus, Environment, EvaluationEvent, OnEvent, RecordsAccess, Reset, Screenshot, StepFailure,
};

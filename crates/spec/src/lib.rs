//! Specs, steps and evidence, as data.

mod backend;
mod error;
mod finding;
mod json;
mod markdown;
mod number;
mod parse;
mod print;
mod spec;
mod step;
mod target;
mod variables;

pub use backend::{Body, ExpectedResponse, ExpectedStatus, Query, RequestStep};
pub use error::ParseError;
pub use finding::{Finding, FindingKind, Frame, Severity};
pub use json::yaml_to_json;
pub use number::{Comparison, NumberError, read_number};
pub use parse::{MAX_TEXT_BYTES, parse_steps, plain_text};
pub use print::steps_to_yaml;
pub use spec::{AccessRow, Feature, Requirement, RequirementKind, Scenario, ScenarioKind, Spec, Unread};
pub use step::{
    Device, DialogAnswer, Direction, ExpectedEffect, Property, Reading, Scroll, SeeTarget, Step, UploadFile,
};
pub use target::{Offset, Point, Target};
pub use variables::{VariableError, Variables};

/// The steps that run in a page, described for a model.
pub const STEP_GUIDE: &str = include_str!("step_guide.md");

/// The `request` and `query` steps, described for a model.
pub const BACKEND_STEP_GUIDE: &str = include_str!("backend_step_guide.md");

/// A short spec to start from.
pub const TEMPLATE: &str = include_str!("template.md");

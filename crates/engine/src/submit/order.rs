//! What people ask the engine for, and the job that it becomes.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use vibeproof_generate::Element;
use vibeproof_source::Retype;
use vibeproof_store::{App, Caps, Manifest};

use crate::{Level, Overrule, RunOutcome, Variant};

pub type Run = vibeproof_store::Run<Job, RunOutcome>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CreateOrder {
    /// A path such as `games/tetris`, or a sentence. With a spec it may be empty.
    pub request: String,
    /// Markdown, used as it is.
    pub spec: Option<String>,
    /// PNG, JPEG, GIF, WebP or SVG files, in base64 or as data URLs. `data:;name=logo.png;base64,…` names one.
    pub images: Vec<String>,
    pub level: Option<Level>,
    pub variant: Variant,
    /// Generate anew although the app exists.
    pub again: bool,
    /// Agrees beforehand to what the run would stop to ask.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub yes: bool,
}

/// One of `instruction`, `spec` and `error` is needed, or else `files` or `retype`, for which no model is called.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct EditOrder {
    pub instruction: String,
    /// What the person clicked in the preview.
    #[schema(value_type = Option<Object>)]
    pub element: Option<Element>,
    /// The spec as the person changed it. Without one, the planner revises the spec.
    pub spec: Option<String>,
    /// An error that the person hit in the preview, with its stack if it has one.
    pub error: Option<String>,
    pub images: Vec<String>,
    /// The new text of each file that the person changed, by its path. Null deletes the file.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<String, Option<String>>,
    /// A text of the page to replace: its `old` and `new` wording, and the `file` and `line` of its element.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Object>)]
    pub retype: Option<Retype>,
    /// The version that the person saw as current. The edit is refused if the app now shows another.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<i64>,
    /// By default, the level at which the app was made.
    pub level: Option<Level>,
    pub variant: Variant,
    /// Agrees beforehand to what the run would stop to ask.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub yes: bool,
}

/// An app, and the run to follow. There is none when the app is served as it is, for free.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Submitted {
    pub app: App,
    pub run: Option<String>,
}

/// Everything that a worker needs, so that the result does not depend on which worker runs it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Job {
    pub task: Task,
    /// The version that the app showed when the job was made.
    pub base: Option<i64>,
    pub spec: Option<String>,
    /// Blobs' hashes.
    pub images: Vec<String>,
    /// The name of each image, with no extension.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub image_names: Vec<String>,
    pub level: Level,
    pub variant: Variant,
    #[serde(rename = "allowance")]
    pub limits: RunLimits,
    pub overrule: Option<Overrule>,
    /// The user has agreed beforehand to what the run would stop to ask.
    #[serde(default)]
    pub yes: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Task {
    Generate,
    /// Takes the base version on to a higher level, or to a given spec.
    Continue,
    Import {
        #[schema(value_type = HashMap<String, String>)]
        files: Manifest,
    },
    Edit {
        instruction: String,
        #[schema(value_type = Option<Object>)]
        element: Option<Element>,
        error: Option<String>,
        /// The person made the change, and `instruction` only names it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[schema(value_type = Option<Object>)]
        written: Option<Box<Written>>,
    },
}

/// An edit that a person made with no model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Written {
    /// Those that are new or changed.
    pub files: Manifest,
    pub removed: Vec<String>,
    /// A text that the app no longer has anywhere, so that its spec and checks follow.
    pub retyped: Option<Retype>,
}

impl Job {
    /// With nothing attached, and nothing agreed beforehand.
    pub(crate) fn new(task: Task, base: Option<i64>, level: Level, limits: RunLimits) -> Self {
        let (spec, images, image_names, variant, overrule, yes) = Default::default();
        Self { task, base, spec, images, image_names, level, variant, limits, overrule, yes }
    }

    pub(crate) fn written(&self) -> Option<&Written> {
        match &self.task {
            Task::Edit { written, .. } => written.as_deref(),
            _ => None,
        }
    }
}

/// The model, caps and counts that bound a run. A run that ended early can resume with new limits.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = Allowance)]
pub struct RunLimits {
    pub model: Option<String>,
    pub caps: Caps,
    pub fixes: u32,
    pub candidates: u32,
}

impl RunLimits {
    pub(crate) fn replays(&self) -> bool {
        self.model.as_ref().is_some_and(|model| model.starts_with("replay:"))
    }
}

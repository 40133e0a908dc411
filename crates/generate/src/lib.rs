//! Skills and prompts: everything that is said to the model that plans, writes and fixes an app.
//!
//! The words are files under `prompts/` and `skills/`. A [`Brief`] puts them together; nothing here calls a model.

mod brief;
mod change;
mod fault;
mod features;
mod front_matter;
mod learn;
mod listing;
mod lookup;
mod markup;
mod pictures;
mod plan;
mod project_map;
mod relevance;
mod reproduction;
mod request_map;
mod round;
mod skill;
mod skills;

pub use brief::Brief;
pub use change::{Change, Element, read_answer};
pub use fault::{Approach, Fault, FaultKind, ask_again};
pub use features::FeatureFiles;
pub use learn::learn;
pub use listing::{refuse_unseen_changes, show_missing_files};
pub use lookup::{Lookup, MAX_LOOKUP_TURNS, answer_lookups, read_lookups};
pub use pictures::PictureFile;
pub use plan::{Plan, PlanError, read_plan, read_revision};
pub use reproduction::{ask_for_reproduction, split_reproduction};
pub use request_map::{Coverage, RequestItem};
pub use round::{FailedCheck, Focus, Round, SeenFault};
pub use skill::{Skill, SkillError};
pub use skills::Skills;

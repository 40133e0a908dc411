//! Skills and prompts: everything that is said to the model that plans, writes and fixes an app.
//!
//! The words are files under `prompts/` and `skills/`. A [`Brief`] puts them together; nothing here calls a model.

mod brief;
mod change;
mod fault;
mod front_matter;
mod learn;
mod listing;
mod markup;
mod pictures;
mod plan;
mod relevance;
mod reproduction;
mod request_map;
mod round;
mod skill;
mod skills;

pub use brief::Brief;
pub use change::{Change, Element};
pub use fault::{Approach, Fault, FaultKind, ask_again};
pub use learn::learn;
pub use listing::{refuse_unseen_changes, show_missing_files};
pub use pictures::PictureFile;
pub use plan::{Plan, PlanError, read_plan};
pub use reproduction::{ask_for_reproduction, split_reproduction};
pub use request_map::{Coverage, RequestItem};
pub use round::{FailedCheck, Focus, Round, SeenFault};
pub use skill::{Skill, SkillError};
pub use skills::Skills;

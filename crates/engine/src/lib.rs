//! The loop from a request to a verdict, as a stream of events.
//!
//! A request becomes a job (`submit`), which a worker leases and performs (`run`): a spec (`plan`), then `rounds`, each
//! of which makes a version that runs (`builder`) and evaluates it. `apps` and `notes` read and write what is stored.

mod apps;
pub mod backend;
mod builder;
mod engine;
mod error;
pub mod image;
mod notes;
mod plan;
pub mod preview_data;
pub mod publishing;
mod rounds;
mod run;
mod settings;
mod stored_data;
mod submit;

pub use apps::api_version::ApiVersion;
pub use apps::version::{Version, VersionBody};
pub use apps::{AppLibrary, FileDiff, Restore};
pub use builder::serving::BuiltApp;
pub use engine::Engine;
pub use error::{EngineError, Result};
pub use notes::NoteStore;
pub use notes::learning::Learner;
pub use plan::estimate::Estimate;
pub use plan::spec_revision::Proposal;
pub use rounds::iterate::{Iterated, Iteration};
pub use run::event::{Event, Phase, RoundResult};
pub use run::history::{RunHistory, RunRecord};
pub use run::outcome::{Ending, Milestones, RunMetrics, RunOutcome, StoredCall};
pub use run::question::{Question, QuestionKind};
pub use run::stats::{Counts, FaultCount, Figures, NoteEffect, Spending, Stats};
pub use run::worker::Worker;
pub use settings::{Config, Settings};
pub use submit::Submitter;
pub use submit::level::{Goal, Level, Variant};
pub use submit::order::{CreateOrder, EditOrder, Job, Run, RunLimits, Submitted, Task, Written};
pub use submit::overrule::Overrule;
pub use submit::request::AppRequest;
pub use submit::review::{Review, ReviewAnswer};
pub use vibeproof_backend::table_editor;
pub use vibeproof_source::Retype;
pub use vibeproof_store::{App, AppQuery, Caps, NotBuilt, RunState, SavedStorage, Stamped, Status, VersionHead};

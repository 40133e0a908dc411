//! The loop from a request to a verdict, as a stream of events.
//!
//! An order becomes a job (`submit`), which a worker takes (`worker`) and performs (`task`): plan, then rounds
//! (`rounds`), each of which makes a version that runs (`workshop`) and has it judged.

mod account;
mod anticipation;
mod app_rounds;
mod asker;
mod course;
mod edit_context;
mod engine;
mod error;
mod event;
mod event_log;
mod evidence;
pub mod image;
mod inspection;
mod iterate;
mod learning;
mod lessons;
mod level;
mod library;
mod notes;
mod order;
mod outcome;
mod overrule;
mod planning;
mod preview_error;
mod remote;
mod reproduction;
mod request;
mod review;
mod rounds;
mod running;
mod settings;
mod shown_version;
mod spec_revision;
mod stats;
mod stored_data;
mod submit;
mod summary;
mod task;
mod version;
mod worker;
mod workshop;

pub use engine::Engine;
pub use error::{EngineError, Result};
pub use event::{Event, Phase, RoundResult};
pub use iterate::{Iterated, Iteration};
pub use level::{Bar, Level, Variant};
pub use library::{FileDiff, Restore};
pub use order::{Allowance, CreateOrder, EditOrder, Job, Run, Submitted, Task};
pub use outcome::{Call, Ending, Outcome, Progress, Tally};
pub use overrule::Overrule;
pub use request::Request;
pub use review::{Review, ReviewAnswer};
pub use settings::{Config, Settings};
pub use spec_revision::Proposal;
pub use stats::{Counts, FaultCount, Figures, NoteEffect, RunRecord, Spending, Stats};
pub use version::{Version, VersionBody};
pub use vibeproof_store::{App, AppQuery, Caps, RunState, SavedStorage, Stamped, Status, VersionHead};

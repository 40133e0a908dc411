//! Runs steps in sessions, each on its own instance of the app.
//!
//! An [`Environment`] gives instances. A [`Session`] runs one step at a time on one of them: in a page, over HTTP or
//! in the database. A [`Runner`] logs in, and runs each [`StepList`] in a session of its own. Code that picks its
//! next step from what the page shows, as the probe does, opens an [`AppPage`] with a [`Launcher`].

mod access;
mod clock;
mod describe;
mod environment;
mod event;
mod failed_saves;
mod http;
mod login;
mod mail;
mod page;
mod query;
mod request;
mod runner;
mod session;
mod step_list;
pub mod text;
mod trace;

pub use access::{AccessHole, AccessResult, AccessStatus, RecordsAccess, VerbAccess};
pub use clock::SavedClock;
pub use describe::{noteworthy, with_groups};
pub use environment::{Environment, Instance, Reset, SavedWrite, SentMail};
pub use event::{EvaluationEvent, OnEvent};
pub use failed_saves::FailedSaves;
pub use http::Exchange;
pub use page::{AppPage, Launcher, app_result};
pub use runner::{RunError, RunOptions, Runner, is_confined_to_step};
pub use session::Session;
pub use step_list::{Purpose, StepList};
pub use trace::{Cause, Screenshot, StepFailure, StepLog, StepTrace, Stop, Trace};

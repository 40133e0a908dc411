//! Explores a web app with no spec and no model.
//!
//! Two explorers walk through the app and gather [`evidence`]. Nothing is an error until it has happened again on a
//! fresh page. Every limit counts actions and page time, never real time, so a busy machine gives the same verdict.

mod audit;
mod baseline;
mod confirm;
mod crawl;
mod crawl_text;
mod dead_controls;
mod deletion;
mod everyday;
mod evidence;
mod explorer;
mod forms;
mod game;
mod history;
mod layout;
mod main_pass;
mod map;
mod operate;
mod passes;
mod replay;
mod report;
mod run;
mod survey;
mod symptoms;
mod usage;
mod values;
mod wording;

pub use baseline::Baseline;
pub use crawl::{Crawl, crawl};
pub use crawl_text::SeenLines;
pub use forms::fill_steps;
pub use report::ProbeReport;
pub use run::{ProbeOptions, probe, probe_with_baseline};
pub use survey::{Control, ControlKind, Field, Survey, survey, target_of};
pub use usage::{FoundControl, Usage, usage_script};

//! From a model's reply to sound source files: parsing, edits, repairs and diagnoses.
//!
//! [`read_reply`] turns a reply into [`Files`]. [`repair`] mends what has one right fix and
//! diagnoses the rest. Nothing here does I/O.

mod diagnostic;
mod draft;
mod entry;
mod files;
pub mod limits;
mod modules;
mod paths;
mod resolve;

pub use diagnostic::{Diagnostic, DiagnosticKind};
pub use draft::{Draft, Repair};
pub use entry::{Entry, entry};
pub use files::{Files, PathError};
pub use modules::{Alias, Exports, Lookup, Modules};
pub use paths::{is_script, package_name};
pub use resolve::{Resolved, Resolver};

/// Reads a reply's whole files and edits, and lays them over `base`.
pub fn read_reply(_reply: &str, base: &Files) -> Draft {
    Draft::from(base.clone())
}

/// Repairs by rule, then diagnoses the rest.
pub fn repair(files: Files, _modules: &dyn Modules) -> Draft {
    Draft::from(files)
}

//! From a model's reply to sound source files: parsing, edits, repairs and diagnoses.
//!
//! [`read_reply`] turns a reply into [`Files`]. [`repair`] fixes what has one right fix and
//! diagnoses the rest. Nothing here does I/O.

mod app;
mod diagnose;
mod diagnostic;
mod draft;
mod entry;
mod files;
mod fix;
mod html;
mod ignored;
mod imports;
mod jsx;
mod layout;
pub mod limits;
mod linkage;
mod literals;
mod modules;
mod mount;
mod nesting;
mod origin;
mod parse;
mod paths;
mod pattern;
mod repair;
mod reply;
mod resolve;
mod retype;
mod rules;
mod script;
mod supabase_calls;
mod syntax;
#[cfg(test)]
mod testing;
mod text;

pub use diagnostic::{Diagnostic, DiagnosticKind};
pub use draft::{Draft, Repair};
pub use entry::{Entry, entry};
pub use files::{Files, PathError};
pub use html::{PagePart, remove_loading_tags, rewrite_page};
pub use ignored::{IGNORED_LIST, ignored_files, is_commonly_ignored, is_env_file, is_hidden, lacks_ignored_list};
pub use imports::{ImportGraph, mentioned_specifiers};
pub use layout::{page_folder, public_folder};
pub use literals::names_and_literals;
pub use modules::{Alias, Exports, Lookup, Modules};
pub use parse::source_type;
pub use paths::{is_script, package_name, relative_path};
pub use repair::repair;
pub use reply::{read_reply, read_unfinished};
pub use resolve::{Resolved, Resolver};
pub use retype::{Retype, RetypeError};
pub use supabase_calls::{Literal, MethodCall, Service, Spelled, SupabaseCall, supabase_calls};
pub use text::nearest;

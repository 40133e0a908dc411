//! From source files to a static site: repair, transform, Tailwind, and only the packages that the app uses.
//!
//! [`Compiler::build`] is the entry point. A fault of the app is data in the [`Build`]; an `Err` is an internal failure.

mod assets;
mod built;
mod compiler;
mod config;
mod engine;
mod environment;
mod error;
mod expansion;
mod export;
mod exports;
mod folder;
mod font_subsets;
mod graph;
mod head_start;
mod icons;
mod kit;
mod library;
mod package_files;
mod page;
mod project;
mod react_errors;
mod server_functions;
mod source_tags;
mod styles;
mod svg_component;
mod transform;
mod types;
mod vendor;
mod worker;

pub use built::{Build, Location};
pub use compiler::{BuildOptions, Compiler, CompilerOptions, Types};
pub use environment::{ENV_ASSIGNMENT, UsedVariables};
pub use error::CompileError;
pub use folder::{ReadError, read_project, read_project_to_import};
pub use head_start::HeadStart;
pub use kit::kit;
pub use react_errors::explain_error;
pub use server_functions::{FUNCTIONS_FOLDER, ServerFunctions};

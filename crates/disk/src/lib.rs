//! Reads the files that users name, within a limit, and keeps outputs off their own files.

mod error;
mod input;
mod output;

pub use error::{DiskError, Problem};
pub use input::{read, read_text};
pub use output::{check_output_file, check_output_folder, is_same_file};

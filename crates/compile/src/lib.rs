//! From source files to a static site.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use vibeproof_host::Site;
use vibeproof_packages::{PackageError, Packages};
use vibeproof_source::{Diagnostic, Draft, Files, Repair};

#[derive(Debug, thiserror::Error)]
pub enum CompileError {
    #[error(transparent)]
    Packages(#[from] PackageError),
}

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct CompilerOptions {
    /// Packages beyond the catalogue that the user has named, as `name` or `name@range`.
    pub extra_packages: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Types {
    #[default]
    Never,
    OnFailure,
    Always,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct BuildOptions {
    pub title: Option<String>,
    pub tag_sources: bool,
    pub types: Types,
    pub trust_package_json: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Location {
    pub file: String,
    pub line: u32,
    pub column: u32,
    pub frame: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Build {
    pub files: Files,
    pub repairs: Vec<Repair>,
    pub diagnostics: Vec<Diagnostic>,
    pub hints: Vec<Diagnostic>,
    pub site: Option<Arc<Site>>,
    pub packages: BTreeMap<String, String>,
}

impl Build {
    pub fn locate(&self, _url: &str, _line: u32, _column: u32) -> Option<Location> {
        None
    }
}

#[derive(Clone)]
pub struct Compiler {}

impl Compiler {
    pub fn new(_packages: Packages, _options: CompilerOptions) -> Self {
        Self {}
    }

    pub async fn warm(&self) -> Result<(), CompileError> {
        Ok(())
    }

    pub async fn build(&self, draft: impl Into<Draft>, _options: &BuildOptions) -> Result<Build, CompileError> {
        Ok(Build { files: draft.into().files, ..Build::default() })
    }

    pub async fn type_hints(&self, _build: &Build) -> Result<Vec<Diagnostic>, CompileError> {
        Ok(Vec::new())
    }

    pub async fn single_html(&self, _build: &Build) -> Result<String, CompileError> {
        Ok(String::new())
    }

    pub fn vite_project(&self, build: &Build, _name: &str) -> Result<Files, CompileError> {
        Ok(build.files.clone())
    }
}

pub fn read_project(_folder: &Path) -> Result<Files, ReadError> {
    Ok(Files::new())
}

pub fn explain_error(_message: &str) -> Option<String> {
    None
}

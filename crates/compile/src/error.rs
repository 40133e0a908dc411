//! The two ways in which a build stops: our side fails, or the app has a fault.

use vibeproof_packages::PackageError;
use vibeproof_source::{Diagnostic, PathError};

/// Our side could not do the job.
#[derive(Debug, thiserror::Error)]
pub enum CompileError {
    #[error(transparent)]
    Packages(#[from] PackageError),
    #[error("the build could not use the disk or start a thread: {0}")]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Path(#[from] PathError),
    #[error("this version did not build, so there is nothing to export; fix its faults first")]
    NotBuilt,
    #[error("the build failed inside Vibeproof: {0}; please report this")]
    Internal(String),
}

#[derive(Debug)]
pub(crate) enum BuildStop {
    Ours(CompileError),
    Faults(Vec<Diagnostic>),
}

impl<E: Into<CompileError>> From<E> for BuildStop {
    fn from(error: E) -> Self {
        Self::Ours(error.into())
    }
}

impl BuildStop {
    pub fn fault(diagnostic: Diagnostic) -> Self {
        Self::Faults(vec![diagnostic])
    }

    /// Reports a permanent package error as the app's fault, with the message from `describe`.
    pub fn from_package(error: PackageError, describe: impl FnOnce(String) -> Diagnostic) -> Self {
        if error.is_bad_request() { Self::fault(describe(error.to_string())) } else { error.into() }
    }

    /// For work on an app that has already built, where a fault cannot be the app's.
    pub fn into_error(self) -> CompileError {
        match self {
            Self::Ours(error) => error,
            Self::Faults(faults) => CompileError::Internal(faults.iter().map(ToString::to_string).collect()),
        }
    }
}

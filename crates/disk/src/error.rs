//! Why a path cannot be used.

use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}", path.display())]
pub struct DiskError {
    pub path: PathBuf,
    pub problem: Problem,
}

#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error("there is no such file")]
    Missing,
    #[error("there is no such file; `~` means nothing here, so write the home folder out")]
    Tilde,
    #[error("it is a folder, and a file is needed")]
    IsFolder,
    #[error("it is a file, and a folder is needed")]
    IsFile,
    #[error("it is larger than the limit of {}", size(*.0))]
    TooLarge(usize),
    #[error("line {0} is not UTF-8 text; save the file as plain text in UTF-8")]
    NotText(usize),
    #[error("it is not {0}, and would be lost; move it, or name another file")]
    Foreign(&'static str),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Problem {
    pub(crate) fn at(self, path: &Path) -> DiskError {
        DiskError { path: path.into(), problem: self }
    }
}

fn size(bytes: usize) -> String {
    if bytes >= 1 << 20 { format!("{} MiB", bytes >> 20) } else { format!("{} KiB", bytes >> 10) }
}

//! Reads a project's folder, leaving out what is installed, built or secret.

use std::path::{Path, PathBuf};

use vibeproof_source::{Files, PathError, limits};
use walkdir::{DirEntry, WalkDir};

use crate::project::{ENV_FILES, public_variable};

const MOST_BYTES: u64 = 512 << 20;
/// Left out at the top of a project only, since `src/build` may be source.
const OUTPUTS: [&str; 9] =
    ["dist", "build", "out", "coverage", "target", "bun.lockb", "bun.lock", "yarn.lock", "pnpm-lock.yaml"];

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Path(#[from] PathError),
    #[error("{} is not a folder; name the folder that holds the project", .0.display())]
    NotAFolder(PathBuf),
    #[error("the project's folder holds no file of an app")]
    Empty,
    #[error("the project's {0} is not UTF-8 text; save it as UTF-8")]
    NotText(String),
    #[error(
        "{} holds more than {} files or {} MiB; name the folder of one app",
        .0.display(), limits::APP_FILES, MOST_BYTES >> 20
    )]
    TooLarge(PathBuf),
}

/// The files under `folder`. Links are not followed, and of `.env` files only the `VITE_` lines are read.
pub fn read_project(folder: &Path) -> Result<Files, ReadError> {
    if !folder.is_dir() {
        return Err(ReadError::NotAFolder(folder.into()));
    }
    let mut entries = Vec::new();
    let mut bytes = 0;
    for entry in WalkDir::new(folder).min_depth(1).into_iter().filter_entry(is_source) {
        let entry = entry.map_err(std::io::Error::from)?;
        if entry.file_type().is_file() {
            bytes += entry.metadata().map_err(std::io::Error::from)?.len();
            entries.push(entry.into_path());
        }
        if entries.len() > limits::APP_FILES || bytes > MOST_BYTES {
            return Err(ReadError::TooLarge(folder.into()));
        }
    }
    if entries.is_empty() {
        return Err(ReadError::Empty);
    }
    let mut files = Files::new();
    for path in entries {
        let name = path.strip_prefix(folder).unwrap_or(&path).to_string_lossy();
        let mut content = fs_err::read(&path)?;
        let is_env = ENV_FILES.contains(&name.as_ref());
        // Nothing imports these, so the build would go on as if they were not there.
        if (is_env || name == "index.html") && str::from_utf8(&content).is_err() {
            return Err(ReadError::NotText(name.into()));
        }
        if is_env {
            let text = String::from_utf8_lossy(&content);
            let public = text.lines().filter(|line| public_variable(line).is_some());
            content = String::from_iter(public.flat_map(|line| [line, "\n"])).into();
        }
        files.insert(&name, content)?;
    }
    Ok(files)
}

fn is_source(entry: &DirEntry) -> bool {
    let (name, is_top) = (entry.file_name().to_string_lossy(), entry.depth() == 1);
    let is_hidden = name.starts_with('.') && name != ".well-known" && !(is_top && ENV_FILES.contains(&name.as_ref()));
    // Windows leaves files such as `a.png:Zone.Identifier` beside what was downloaded.
    let is_litter = name == "node_modules" || name == "__MACOSX" || name.contains(':') || name.ends_with('\r');
    !(is_hidden || is_litter || is_top && OUTPUTS.contains(&name.as_ref()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_or_variables_in_another_encoding_are_not_dropped_in_silence() {
        for (name, content) in [("index.html", &b"<title>Caf\xe9"[..]), (".env", b"\xff\xfeV\0I\0")] {
            let folder = tempfile::tempdir().unwrap();
            assert!(matches!(read_project(folder.path()), Err(ReadError::Empty)));
            fs_err::write(folder.path().join(name), content).unwrap();
            assert!(matches!(read_project(folder.path()), Err(ReadError::NotText(named)) if named == name));
        }
    }

    #[test]
    fn secrets_outputs_and_links_are_left_out() {
        let folder = tempfile::tempdir().unwrap();
        for path in ["src/build/a.ts", "dist/a.js", "node_modules/a/b.js", ".git/config", ".npmrc", "src/.env", ".env"]
        {
            fs_err::create_dir_all(folder.path().join(path).parent().unwrap()).unwrap();
            fs_err::write(folder.path().join(path), "TOKEN=secret\r\nVITE_NAME=x\r\n").unwrap();
        }
        #[cfg(unix)]
        std::os::unix::fs::symlink(folder.path().join(".npmrc"), folder.path().join("src/link.ts")).unwrap();
        let files = read_project(folder.path()).unwrap();
        assert_eq!(Vec::from_iter(files.paths()), [".env", "src/build/a.ts"]);
        assert_eq!(files.text(".env"), Some("VITE_NAME=x\n"));
    }
}

//! The cache folder, in which an entry is either whole or absent.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use sha2::{Digest, Sha256};
use tempfile::{NamedTempFile, TempDir};

/// Scratch folders older than this belong to a process that was killed.
const ABANDONED_AFTER: Duration = Duration::from_secs(24 * 60 * 60);

/// A short name for some content, fit for a file.
pub fn digest<P: AsRef<[u8]>>(parts: impl IntoIterator<Item = P>) -> String {
    let mut hash = Sha256::new();
    for part in parts {
        hash.update((part.as_ref().len() as u64).to_le_bytes());
        hash.update(part);
    }
    hex::encode(&hash.finalize()[..12])
}

/// Entries by kind and key. A key is a [`digest`] of all that its entry depends on, so none is ever changed.
#[derive(Clone, Debug)]
pub struct Cache {
    root: PathBuf,
}

impl Cache {
    pub(crate) fn new(root: PathBuf) -> Self {
        Self { root }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub(crate) fn path(&self, kind: &str, key: &str) -> PathBuf {
        self.root.join(kind).join(key)
    }

    /// An empty entry counts as none, since that is what a power cut or a full disk leaves.
    pub fn read(&self, kind: &str, key: &str) -> Option<Vec<u8>> {
        std::fs::read(self.path(kind, key)).ok().filter(|content| !content.is_empty())
    }

    pub fn write(&self, kind: &str, key: &str, content: &[u8]) -> io::Result<()> {
        let mut file = NamedTempFile::new_in(self.folder("scratch")?)?;
        file.write_all(content)?;
        file.persist(self.folder(kind)?.join(key))?;
        Ok(())
    }

    fn folder(&self, kind: &str) -> io::Result<PathBuf> {
        let folder = self.root.join(kind);
        fs_err::create_dir_all(&folder)?;
        Ok(folder)
    }

    /// An empty folder on the cache's own file system, from which a rename is atomic.
    pub(crate) fn scratch(&self) -> io::Result<TempDir> {
        scratch_in(&self.root)
    }

    /// Waits until no other task or process is making the entry `key`. The lock ends with the file, or the process.
    pub(crate) async fn lock(&self, key: &str) -> io::Result<std::fs::File> {
        let file = fs_err::File::create(self.folder("locks")?.join(key))?.into_file();
        tokio::task::spawn_blocking(move || file.lock().map(|()| file)).await?
    }
}

/// An empty folder under `parent`, from which any `node_modules` there can be imported. Abandoned ones are removed.
pub fn scratch_in(parent: &Path) -> io::Result<TempDir> {
    let folder = parent.join("scratch");
    fs_err::create_dir_all(&folder)?;
    for entry in fs_err::read_dir(&folder)?.flatten() {
        let age = entry.metadata().and_then(|about| about.modified()).ok().and_then(|at| at.elapsed().ok());
        if age > Some(ABANDONED_AFTER) {
            let _ = std::fs::remove_dir_all(entry.path()).or_else(|_| std::fs::remove_file(entry.path()));
        }
    }
    TempDir::new_in(folder)
}

/// Whether a folder of the cache can be used. One in which `files` are all empty is damaged, and is removed.
pub(crate) fn is_sound(folder: &Path, files: impl IntoIterator<Item = PathBuf>) -> bool {
    let mut sizes = files.into_iter().filter_map(|file| Some(file.metadata().ok()?.len())).peekable();
    if sizes.peek().is_some() && sizes.all(|size| size == 0) {
        // If this fails the folder stays in use, as it would have anyway.
        let _ = std::fs::remove_dir_all(folder);
    }
    folder.is_dir()
}

/// Moves a finished folder into place. If another process got there first, its folder is identical.
pub(crate) fn publish(finished: &Path, target: &Path) -> io::Result<()> {
    fs_err::create_dir_all(target.parent().unwrap_or(target))?;
    fs_err::rename(finished, target).or_else(|error| if target.is_dir() { Ok(()) } else { Err(error) })
}

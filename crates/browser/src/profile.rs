//! The browser's throw-away folder, and the removal of those that killed runs left behind.

use std::fs::File;
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use tempfile::TempDir;

const PREFIX: &str = "vibeproof-browser-";
const LOCK: &str = "in-use";

/// A folder that is removed on drop. The system releases its lock however this process ends.
pub(crate) struct Profile {
    folder: TempDir,
    _lock: File,
}

impl Profile {
    pub fn create(parent: &Path) -> io::Result<Self> {
        remove_abandoned(parent);
        let private = std::fs::Permissions::from_mode(0o700);
        let folder = tempfile::Builder::new().prefix(PREFIX).permissions(private).tempdir_in(parent)?;
        // The file gets its name only once it is locked, so that another run never takes a new folder for an old one.
        let lock = tempfile::NamedTempFile::new_in(&folder)?;
        lock.as_file().lock()?;
        let lock = lock.persist(folder.path().join(LOCK))?;
        Ok(Self { folder, _lock: lock })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

fn remove_abandoned(parent: &Path) {
    let user = rustix::process::geteuid().as_raw();
    for entry in parent.read_dir().into_iter().flatten().flatten() {
        let ours = entry.file_name().to_string_lossy().starts_with(PREFIX)
            && entry.metadata().is_ok_and(|found| found.is_dir() && found.uid() == user);
        if ours
            && File::open(entry.path().join(LOCK)).is_ok_and(|lock| lock.try_lock().is_ok())
            && let Err(error) = fs_err::remove_dir_all(entry.path())
        {
            tracing::debug!(%error, "an old browser profile stays");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_profile_removes_abandoned_ones_and_nothing_else() {
        let parent = tempfile::tempdir().unwrap();
        let [abandoned, unrelated] = ["vibeproof-browser-old", "other"].map(|name| parent.path().join(name));
        for folder in [&abandoned, &unrelated] {
            fs_err::create_dir(folder).unwrap();
            fs_err::write(folder.join(LOCK), "").unwrap();
        }
        let live = Profile::create(parent.path()).unwrap();
        let _next = Profile::create(parent.path()).unwrap();
        assert_eq!([abandoned.exists(), unrelated.exists(), live.path().exists()], [false, true, true]);
    }
}

//! Whether an output can go where the user said. It is asked before the work, so that nothing is paid for in vain.

use std::path::Path;

use crate::input::start_of;
use crate::{DiskError, Problem};

/// Enough of a file to tell what wrote it.
const TELLING_BYTES: usize = 4 << 20;

/// Refuses a folder that cannot be made, since it or one above it is a file.
pub fn check_output_folder(folder: &Path) -> Result<(), DiskError> {
    match folder.ancestors().find(|above| above.exists()) {
        Some(file) if !file.is_dir() => Err(Problem::IsFile.at(file)),
        _ => Ok(()),
    }
}

/// Refuses to replace a file unless it is blank or `is_ours`. `kind` names such a file, as in "an earlier report".
pub fn check_output_file(path: &Path, kind: &'static str, is_ours: impl Fn(&str) -> bool) -> Result<(), DiskError> {
    path.parent().map_or(Ok(()), check_output_folder)?;
    if path.is_dir() {
        return Err(Problem::IsFolder.at(path));
    }
    // A pipe or a device holds nothing that could be lost.
    if !path.is_file() {
        return Ok(());
    }
    let start = start_of(path, TELLING_BYTES)?;
    let start = String::from_utf8_lossy(&start);
    if start.trim().is_empty() || is_ours(&start) { Ok(()) } else { Err(Problem::Foreign(kind).at(path)) }
}

/// The file need not exist yet.
pub fn is_same_file(one: &Path, other: &Path) -> bool {
    let [one, other] = [one, other].map(|path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok());
    one.is_some() && one == other
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_new_a_blank_or_our_own_file_may_be_written() {
        let folder = tempfile::tempdir().unwrap();
        let at = |name: &str| folder.path().join(name);
        for (name, content) in [("blank", &b"\n"[..]), ("ours", b"report 1"), ("theirs", b"\xffdiary")] {
            std::fs::write(at(name), content).unwrap();
        }
        let check = |name| check_output_file(&at(name), "a report", |text| text.starts_with("report"));
        assert!(["blank", "ours", "new/deep/file"].into_iter().all(|name| check(name).is_ok()));
        assert!(matches!(check("theirs").unwrap_err().problem, Problem::Foreign("a report")));
        assert!(matches!(check("").unwrap_err().problem, Problem::IsFolder));
        let under_a_file = check("ours/deep/file").unwrap_err();
        assert!(matches!(under_a_file.problem, Problem::IsFile) && under_a_file.path == at("ours"));
    }

    #[test]
    fn two_spellings_name_one_file() {
        assert!(is_same_file(Path::new("Cargo.toml"), Path::new("src/../Cargo.toml")));
        assert!(is_same_file(Path::new("new.xml"), Path::new("./new.xml")));
        assert!(!is_same_file(Path::new("new.xml"), Path::new("new.html")));
    }
}

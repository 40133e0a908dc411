//! Writes an export without ever replacing somebody's own file.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Component, Path};

use sha2::{Digest, Sha256};
use vibeproof_host::Site;

use crate::ExportError;

/// In an exported folder: the digest of each file, as it was written.
const RECORD: &str = ".vibeproof-export.json";

/// Ends an exported page, followed by the digest of all that comes before.
const PAGE_MARK: &str = "\n<!-- vibeproof export ";

enum Found {
    Nothing,
    File(Vec<u8>),
    /// A folder, a link that a write would follow, or a file where a folder must go.
    Obstacle,
}

pub fn folder(files: &Site, dir: &Path) -> Result<(), ExportError> {
    if dir.exists() && !dir.is_dir() {
        return Err(ExportError::WouldOverwrite(vec![dir.to_owned()]));
    }
    let earlier: BTreeMap<String, String> = match find(dir, RECORD)? {
        Found::Nothing => Some(BTreeMap::new()),
        Found::File(text) => serde_json::from_slice(&text).ok(),
        Found::Obstacle => None,
    }
    .ok_or_else(|| ExportError::WouldOverwrite(vec![dir.join(RECORD)]))?;
    let is_ours = |path: &str, content: &[u8]| earlier.get(path) == Some(&digest(content));

    let mut in_the_way = Vec::new();
    for (path, new) in files.iter() {
        match find(dir, path)? {
            Found::Nothing => {}
            Found::File(old) if old == *new || is_ours(path, &old) => {}
            _ => in_the_way.push(dir.join(path)),
        }
    }
    if !in_the_way.is_empty() {
        return Err(ExportError::WouldOverwrite(in_the_way));
    }

    for path in earlier.keys().filter(|path| files.get(path).is_none()) {
        if matches!(find(dir, path)?, Found::File(old) if is_ours(path, &old)) {
            fs_err::remove_file(dir.join(path))?;
        }
    }
    files.write_to(dir)?;
    let record: BTreeMap<_, _> = files.iter().map(|(path, content)| (path, digest(content))).collect();
    Ok(fs_err::write(dir.join(RECORD), serde_json::to_vec_pretty(&record)?)?)
}

pub fn page(html: &str, path: &Path) -> Result<(), ExportError> {
    let is_ours = |old: &str| old.rsplit_once(PAGE_MARK).is_some_and(|(page, _)| marked(page) == old);
    match look_at(path)? {
        Found::Nothing => fs_err::create_dir_all(path.parent().unwrap_or(path))?,
        Found::File(old) if str::from_utf8(&old).is_ok_and(is_ours) => {}
        _ => return Err(ExportError::WouldOverwrite(vec![path.to_owned()])),
    }
    Ok(fs_err::write(path, marked(html))?)
}

fn marked(page: &str) -> String {
    format!("{page}{PAGE_MARK}{} -->\n", digest(page.as_bytes()))
}

fn digest(content: &[u8]) -> String {
    hex::encode(Sha256::digest(content))
}

fn find(dir: &Path, path: &str) -> Result<Found, ExportError> {
    let path = Path::new(path);
    let leaves = path.components().any(|part| !matches!(part, Component::Normal(_)));
    let mut folders = path.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty());
    if leaves || folders.any(|folder| dir.join(folder).symlink_metadata().is_ok_and(|found| !found.is_dir())) {
        return Ok(Found::Obstacle);
    }
    look_at(&dir.join(path))
}

fn look_at(path: &Path) -> Result<Found, ExportError> {
    match fs_err::symlink_metadata(path) {
        Ok(found) if found.is_file() => Ok(Found::File(fs_err::read(path)?)),
        Ok(_) => Ok(Found::Obstacle),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Found::Nothing),
        Err(error) => Err(error.into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn export(files: &[(&str, &'static str)], dir: &Path) -> Result<(), ExportError> {
        folder(&files.iter().copied().collect(), dir)
    }

    fn read(dir: &Path, path: &str) -> Option<String> {
        fs_err::read_to_string(dir.join(path)).ok()
    }

    #[test]
    fn a_second_export_replaces_the_first_and_leaves_the_rest() {
        let dir = tempfile::tempdir().unwrap();
        let dir = dir.path();
        export(&[("a", "1"), ("js/stale", "1"), ("js/edited", "1")], dir).unwrap();
        fs_err::write(dir.join("js/edited"), "mine").unwrap();
        fs_err::write(dir.join("notes"), "mine").unwrap();
        export(&[("a", "2")], dir).unwrap();
        let found = ["a", "js/stale", "js/edited", "notes"].map(|path| read(dir, path));
        assert_eq!(found, [Some("2".into()), None, Some("mine".into()), Some("mine".into())]);
    }

    #[test]
    fn one_file_in_the_way_stops_the_whole_export() {
        let dir = tempfile::tempdir().unwrap();
        let dir = dir.path();
        export(&[("a", "1"), ("edited", "1")], dir).unwrap();
        for path in ["edited", "foreign", "js"] {
            fs_err::write(dir.join(path), "mine").unwrap();
        }
        let refusal = export(&[("a", "2"), ("edited", "2"), ("foreign", "2"), ("js/b", "2")], dir).unwrap_err();
        let expected = ["edited", "foreign", "js/b"].map(|path| dir.join(path));
        assert!(matches!(refusal, ExportError::WouldOverwrite(paths) if paths == expected));
        assert_eq!(read(dir, "a").unwrap(), "1");
    }

    #[cfg(unix)]
    #[test]
    fn links_are_not_written_through() {
        let (dir, elsewhere) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        std::os::unix::fs::symlink(elsewhere.path(), dir.path().join("js")).unwrap();
        std::os::unix::fs::symlink(elsewhere.path().join("new"), dir.path().join("a")).unwrap();
        let refusal = export(&[("a", "1"), ("js/b", "1")], dir.path()).unwrap_err();
        assert!(matches!(refusal, ExportError::WouldOverwrite(paths) if paths.len() == 2));
    }

    #[test]
    fn a_page_replaces_only_an_untouched_export() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("new/app.html");
        page("one", &path).unwrap();
        page("two", &path).unwrap();
        let edited = fs_err::read_to_string(&path).unwrap().replacen("two", "mine", 1);
        fs_err::write(&path, &edited).unwrap();
        assert!(matches!(page("three", &path), Err(ExportError::WouldOverwrite(_))));
        assert_eq!(fs_err::read_to_string(&path).unwrap(), edited);
    }
}

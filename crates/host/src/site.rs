//! A built app: the files that a browser asks for.

use std::collections::BTreeMap;
use std::io;
use std::path::{Component, Path};

use bytes::Bytes;
use serde::{Deserialize, Serialize};

/// Files by URL path. A leading slash is optional going in, and absent coming out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Site {
    files: BTreeMap<String, Bytes>,
}

impl Site {
    /// The page that answers for `/` and for deep links.
    pub const INDEX: &str = "index.html";

    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a file, replacing any at that path.
    pub fn insert(&mut self, path: impl AsRef<str>, content: impl Into<Bytes>) {
        self.files.insert(relative(path.as_ref()).to_owned(), content.into());
    }

    pub fn get(&self, path: &str) -> Option<&Bytes> {
        self.files.get(relative(path))
    }

    pub fn remove(&mut self, path: &str) -> Option<Bytes> {
        self.files.remove(relative(path))
    }

    /// The files, sorted by path.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Bytes)> {
        self.files.iter().map(|(path, content)| (path.as_str(), content))
    }

    pub fn len(&self) -> usize {
        self.files.len()
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// The size of all files together.
    pub fn total_bytes(&self) -> usize {
        self.files.values().map(Bytes::len).sum()
    }

    /// Writes every file under `dir`, replacing files of the same name.
    ///
    /// Nothing is written if any path would lead out of `dir`.
    pub fn write_to(&self, dir: &Path) -> io::Result<()> {
        if let Some(path) = self.files.keys().find(|path| !stays_inside(path)) {
            let message = format!("the site's file {path:?} would be written outside {}", dir.display());
            return Err(io::Error::new(io::ErrorKind::InvalidInput, message));
        }
        for (path, content) in &self.files {
            let target = dir.join(path);
            fs_err::create_dir_all(target.parent().unwrap_or(dir))?;
            fs_err::write(target, content)?;
        }
        Ok(())
    }
}

impl<P: AsRef<str>, C: Into<Bytes>> Extend<(P, C)> for Site {
    fn extend<I: IntoIterator<Item = (P, C)>>(&mut self, files: I) {
        for (path, content) in files {
            self.insert(path, content);
        }
    }
}

impl<P: AsRef<str>, C: Into<Bytes>> FromIterator<(P, C)> for Site {
    fn from_iter<I: IntoIterator<Item = (P, C)>>(files: I) -> Self {
        let mut site = Self::new();
        site.extend(files);
        site
    }
}

fn relative(path: &str) -> &str {
    path.trim_start_matches('/')
}

fn stays_inside(path: &str) -> bool {
    !path.is_empty() && Path::new(path).components().all(|part| matches!(part, Component::Normal(_)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_leading_slash_names_the_same_file() {
        let site = Site::from_iter([("/a.js", "old"), ("a.js", "new")]);
        assert_eq!(site.iter().collect::<Vec<_>>(), [("a.js", &Bytes::from("new"))]);
        assert_eq!(site.get("/a.js"), site.get("a.js"));
    }

    #[test]
    fn files_are_written_into_their_folders() {
        let dir = tempfile::tempdir().unwrap();
        Site::from_iter([("assets/deep/a.js", "a")]).write_to(dir.path()).unwrap();
        assert_eq!(fs_err::read_to_string(dir.path().join("assets/deep/a.js")).unwrap(), "a");
    }

    #[test]
    fn a_path_that_leaves_the_folder_stops_the_whole_write() {
        let dir = tempfile::tempdir().unwrap();
        let site = Site::from_iter([("a.js", "a"), ("b/../../out.js", "b")]);
        assert_eq!(site.write_to(&dir.path().join("site")).unwrap_err().kind(), io::ErrorKind::InvalidInput);
        assert_eq!(fs_err::read_dir(dir.path()).unwrap().count(), 0);
    }
}

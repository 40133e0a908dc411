//! An app's files, under paths that cannot leave its folder.

use std::collections::BTreeMap;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use crate::limits;

/// Why a path cannot name a file of an app.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PathError {
    #[error("the path `{0}` leaves the app's folder; use a relative path such as components/Card.tsx")]
    Outside(String),
    #[error("`{0}` cannot be a file's path; use a plain relative path such as components/Card.tsx")]
    Malformed(String),
    #[error(
        "the path `{0}` is past the limit of {bytes} bytes and {depth} folders; shorten it",
        bytes = limits::PATH_BYTES,
        depth = limits::PATH_DEPTH
    )]
    TooLong(String),
}

/// Files by relative path, sorted. Cloning shares the contents.
///
/// Serialized as a map from path to text, or to an array of bytes where the file is not text.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "BTreeMap<String, Content>", into = "BTreeMap<String, Content>")]
pub struct Files(BTreeMap<String, Bytes>);

impl Files {
    pub fn new() -> Self {
        Self::default()
    }

    /// Builds the set from paths and texts.
    pub fn from_texts<'a>(texts: impl IntoIterator<Item = (&'a str, &'a str)>) -> Result<Self, PathError> {
        let mut files = Self::new();
        for (path, text) in texts {
            files.insert(path, text.to_owned())?;
        }
        Ok(files)
    }

    /// The form in which `path` is stored: forward slashes, with no `.` or `..` parts.
    pub fn safe_path(path: &str) -> Result<String, PathError> {
        let slashed = path.replace('\\', "/");
        if slashed.starts_with('/') || slashed.starts_with("~/") || slashed.get(1..3) == Some(":/") {
            return Err(PathError::Outside(path.into()));
        }
        let clean = crate::paths::join("", &slashed).ok_or_else(|| PathError::Outside(path.into()))?;
        if clean.len() > limits::PATH_BYTES || clean.matches('/').count() > limits::PATH_DEPTH {
            return Err(PathError::TooLong(path.chars().take(80).collect()));
        }
        let is_git = clean.split('/').any(|part| part.eq_ignore_ascii_case(".git"));
        if clean.is_empty() || is_git || clean.contains(|c: char| c.is_control() || c == ':') {
            return Err(PathError::Malformed(path.escape_debug().to_string()));
        }
        Ok(clean)
    }

    /// Adds or replaces a file.
    pub fn insert(&mut self, path: &str, content: impl Into<Bytes>) -> Result<(), PathError> {
        self.0.insert(Self::safe_path(path)?, content.into());
        Ok(())
    }

    pub fn remove(&mut self, path: &str) -> Option<Bytes> {
        self.0.remove(path)
    }

    pub fn get(&self, path: &str) -> Option<&Bytes> {
        self.0.get(path)
    }

    /// A file's text without its byte order mark. `None` if it is absent or not UTF-8.
    pub fn text(&self, path: &str) -> Option<&str> {
        as_text(self.0.get(path)?)
    }

    pub fn contains(&self, path: &str) -> bool {
        self.0.contains_key(path)
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Bytes)> {
        self.0.iter().map(|(path, bytes)| (path.as_str(), bytes))
    }

    /// The files that are text.
    pub fn texts(&self) -> impl Iterator<Item = (&str, &str)> {
        self.iter().filter_map(|(path, bytes)| Some((path, as_text(bytes)?)))
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

fn as_text(bytes: &Bytes) -> Option<&str> {
    Some(str::from_utf8(bytes).ok()?.trim_start_matches('\u{feff}'))
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Content {
    Text(String),
    Binary(Vec<u8>),
}

impl From<Files> for BTreeMap<String, Content> {
    fn from(files: Files) -> Self {
        let content = |bytes: Bytes| {
            String::from_utf8(bytes.into()).map_or_else(|error| Content::Binary(error.into_bytes()), Content::Text)
        };
        files.0.into_iter().map(|(path, bytes)| (path, content(bytes))).collect()
    }
}

impl TryFrom<BTreeMap<String, Content>> for Files {
    type Error = PathError;

    fn try_from(contents: BTreeMap<String, Content>) -> Result<Self, PathError> {
        let mut files = Self::new();
        for (path, content) in contents {
            match content {
                Content::Text(text) => files.insert(&path, text)?,
                Content::Binary(bytes) => files.insert(&path, bytes)?,
            }
        }
        Ok(files)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_path_leaves_the_folder() {
        for path in ["../a.ts", "a/../../b.ts", "/etc/passwd", "..\\a.ts", "C:\\a.ts", "~/a.ts"] {
            assert_eq!(Files::safe_path(path), Err(PathError::Outside(path.into())));
        }
        for path in ["", ".", "a\0.ts", ".git/config", "a.ts:stream"] {
            assert!(matches!(Files::safe_path(path), Err(PathError::Malformed(_))), "{path}");
        }
        assert!(matches!(Files::safe_path(&"a/".repeat(40)), Err(PathError::TooLong(_))));
        assert_eq!(Files::safe_path("./src\\ui/../页面.tsx").unwrap(), "src/页面.tsx");
    }

    #[test]
    fn json_keeps_text_and_bytes_and_checks_paths() {
        let mut files = Files::from_texts([("App.tsx", "é")]).unwrap();
        files.insert("dot.png", vec![0xff, 0]).unwrap();
        let json = serde_json::to_string(&files).unwrap();
        assert_eq!(json, r#"{"App.tsx":"é","dot.png":[255,0]}"#);
        assert_eq!(serde_json::from_str::<Files>(&json).unwrap(), files);
        assert!(serde_json::from_str::<Files>(r#"{"../a":""}"#).is_err());
    }
}

//! The relay: prompts as files in a folder, which any person, chat window or agent can answer.
//!
//! A call's files share its id as their stem. `ID.prompt.md` and its images go out, and `ID.reply.md` comes back.
//! The caller holds a lock on `.ID.lock` while it waits, which is how others tell a live prompt from a dead one.

mod waiting;

use std::fs::TryLockError;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::request::MAX_REPLY_BYTES;
use crate::{PendingPrompt, Role};

const COMPARED_LETTERS: usize = 200;
const GENERATOR: &str = "generator";
/// Apart, so that whoever answers these can be kept from the source code in the others.
const EVALUATOR: &str = "evaluator";

#[derive(Debug, thiserror::Error)]
pub enum RelayError {
    #[error("no prompt {0:?} is waiting: it has been answered, or its run has ended")]
    Unknown(String),
    #[error("the reply is empty")]
    Empty,
    #[error("that is the prompt; give it to a model, and send what the model answers")]
    IsPrompt,
    #[error("the reply is over {} MB", MAX_REPLY_BYTES >> 20)]
    TooLarge,
    #[error(transparent)]
    Io(#[from] io::Error),
}

#[derive(Clone, Debug)]
pub struct Relay {
    folder: PathBuf,
}

/// The files of one call.
struct CallFiles {
    folder: PathBuf,
    id: String,
}

impl Relay {
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        let folder = folder.into();
        Self { folder: std::path::absolute(&folder).unwrap_or(folder) }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Where the prompts of a role appear.
    pub fn folder_of(&self, role: Role) -> PathBuf {
        self.folder.join(if role == Role::Evaluate { EVALUATOR } else { GENERATOR })
    }

    /// The prompts that a live process waits on, oldest first. What killed processes left behind is removed.
    pub fn pending(&self) -> io::Result<Vec<PendingPrompt>> {
        let mut pending = Vec::new();
        for folder in [GENERATOR, EVALUATOR].map(|side| self.folder.join(side)) {
            for name in names_in(&folder)? {
                if let Some(id) = name.strip_prefix('.').and_then(|name| name.strip_suffix(".lock")) {
                    pending.extend(CallFiles { folder: folder.clone(), id: id.into() }.pending());
                }
            }
        }
        pending.sort_by_cached_key(|prompt| {
            (prompt.path.metadata().and_then(|file| file.modified()).ok(), prompt.id.clone())
        });
        Ok(pending)
    }

    pub fn find(&self, id: &str) -> Result<PendingPrompt, RelayError> {
        self.pending()?.into_iter().find(|prompt| prompt.id == id).ok_or_else(|| RelayError::Unknown(id.into()))
    }

    /// The Markdown of a pending prompt.
    pub fn read(&self, id: &str) -> Result<String, RelayError> {
        Ok(fs_err::read_to_string(self.find(id)?.path)?)
    }

    /// Deletes a call's files, with any reply that nobody took.
    pub fn remove(&self, id: &str, role: Role) {
        CallFiles { folder: self.folder_of(role), id: id.into() }.clear(false);
    }

    /// The first answer wins, and the prompt is no longer pending once this returns.
    pub fn answer(&self, id: &str, text: &str) -> Result<(), RelayError> {
        if text.len() > MAX_REPLY_BYTES {
            return Err(RelayError::TooLarge);
        }
        if clean(text).trim().is_empty() {
            return Err(RelayError::Empty);
        }
        let prompt = self.find(id)?;
        if is_copy_of(&prompt, text) {
            return Err(RelayError::IsPrompt);
        }
        let files = CallFiles { folder: self.folder_of(prompt.role), id: prompt.id };
        let mut file = tempfile::NamedTempFile::new_in(&files.folder)?;
        file.write_all(text.as_bytes())?;
        match file.persist_noclobber(files.answer()) {
            Ok(_) => Ok(()),
            Err(error) if error.error.kind() == io::ErrorKind::AlreadyExists => Err(RelayError::Unknown(id.into())),
            Err(error) => Err(error.error.into()),
        }
    }
}

impl CallFiles {
    fn lock(&self) -> PathBuf {
        self.folder.join(format!(".{}.lock", self.id))
    }

    /// A reply that is known to be whole, because it was renamed into place.
    fn answer(&self) -> PathBuf {
        self.folder.join(format!(".{}.answer", self.id))
    }

    fn pending(&self) -> Option<PendingPrompt> {
        let lock = std::fs::File::open(self.lock()).ok()?;
        match lock.try_lock_shared() {
            Err(TryLockError::WouldBlock) => {
                let prompt: PendingPrompt = serde_json::from_reader(io::BufReader::new(lock)).ok()?;
                (prompt.path.exists() && !self.answer().exists()).then_some(prompt)
            }
            Ok(()) => {
                self.clear(true);
                None
            }
            Err(TryLockError::Error(_)) => None,
        }
    }

    /// `keep_reply` spares a reply that somebody wrote and nobody took.
    fn clear(&self, keep_reply: bool) {
        let start = format!("{}.", self.id);
        let names = names_in(&self.folder).unwrap_or_default().into_iter();
        let own = names.filter(|name| name.starts_with(&start) && !(keep_reply && name.ends_with(".reply.md")));
        // The lock goes last, so that a process which dies halfway through leaves the rest to be found.
        for path in own.map(|name| self.folder.join(name)).chain([self.answer(), self.lock()]) {
            let _ = std::fs::remove_file(path);
        }
    }
}

fn names_in(folder: &Path) -> io::Result<Vec<String>> {
    match fs_err::read_dir(folder) {
        Ok(entries) => Ok(entries.flatten().filter_map(|entry| entry.file_name().into_string().ok()).collect()),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        Err(error) => Err(error),
    }
}

/// Whether `text` starts as the prompt does, whatever a paste has done to its markup and spacing.
fn is_copy_of(prompt: &PendingPrompt, text: &str) -> bool {
    let start = |text: &str| text.chars().filter(|it| it.is_alphanumeric()).take(COMPARED_LETTERS).collect::<String>();
    std::fs::read_to_string(&prompt.path).is_ok_and(|prompt| start(&prompt) == start(text))
}

/// Removes a byte order mark and Windows line ends.
pub(crate) fn clean(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n")
}

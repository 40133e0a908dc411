//! The caller's side of the relay: hand a prompt out, and wait until a whole reply is there.

use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use super::{CallFiles, Relay, RelayError, clean, is_copy_of};
use crate::continuation::open_fence;
use crate::failure::{Cause, SendError};
use crate::request::{Attempt, MAX_REPLY_BYTES, Received, Stop};
use crate::{CallEvent, PendingPrompt, handout};

const POLL: Duration = Duration::from_millis(40);
/// How long a reply file must stay unchanged. The second is for one that ends inside a code block.
const SETTLED: Duration = Duration::from_secs(1);
const SETTLED_IF_UNFINISHED: Duration = Duration::from_secs(15);

/// Withdraws the prompt when the call ends or is dropped.
struct PromptGuard {
    files: CallFiles,
    taken: bool,
    lock: std::fs::File,
}

impl Drop for PromptGuard {
    fn drop(&mut self) {
        self.files.clear(!self.taken);
    }
}

impl Relay {
    pub(crate) async fn ask(
        &self,
        label: &str,
        request: &Attempt<'_>,
        received: &mut Received<'_>,
    ) -> Result<(), SendError> {
        let unusable =
            |error: io::Error| SendError::new(Cause::Provider, format!("the relay's folder cannot be used: {error}"));
        let (mut guard, prompt) = self.hand_out(label, request).map_err(unusable)?;
        (received.on_event)(CallEvent::Relayed { prompt: prompt.clone() });
        let mut watch = ReplyWatcher::default();
        let text = loop {
            if let Ok(text) = std::fs::read_to_string(guard.files.answer()) {
                break clean(&text);
            }
            match watch.look(&prompt.reply_path, Instant::now()) {
                Some(Ok(text)) if is_copy_of(&prompt, &text) => {
                    tracing::warn!("{}: {}", prompt.reply_path.display(), RelayError::IsPrompt)
                }
                Some(Ok(text)) => break text,
                // The person is still there, so they can save the file again.
                Some(Err(cause)) => {
                    tracing::warn!("{} is not taken as the reply: {cause}", prompt.reply_path.display())
                }
                None if !guard.files.lock().exists() => return Err(unusable(io::Error::other("it was emptied"))),
                None => {}
            }
            tokio::time::sleep(POLL).await;
        };
        guard.taken = true;
        received.accepted = true;
        received.stop = Some(Stop::Complete);
        received.push(&text)
    }

    fn hand_out(&self, label: &str, request: &Attempt) -> io::Result<(PromptGuard, PendingPrompt)> {
        let folder = self.folder_of(request.role);
        fs_err::create_dir_all(&folder)?;
        // Listing clears away the prompts of killed processes, for those who only look at the folder.
        self.pending()?;
        let id = format!("{}-{}", request.role, &uuid::Uuid::new_v4().simple().to_string()[..10]);
        let files = CallFiles { folder: folder.clone(), id: id.clone() };
        // Locked before it is renamed into place, so that it is never cleaned up as stale.
        let lock = tempfile::NamedTempFile::new_in(&folder)?;
        lock.as_file().lock()?;
        let mut guard = PromptGuard { lock: lock.persist(files.lock())?, files, taken: false };

        let (document, images) = handout::write(&request.prompt, &folder, &id)?;
        let [path, reply_path] = ["prompt", "reply"].map(|kind| folder.join(format!("{id}.{kind}.md")));
        let (role, topic) = (request.role, request.prompt.topic.clone());
        let prompt = PendingPrompt { id, role, label: label.into(), topic, path, images, reply_path };
        guard.lock.write_all(&serde_json::to_vec(&prompt)?)?;
        let mut file = tempfile::NamedTempFile::new_in(&folder)?;
        file.write_all(document.as_bytes())?;
        file.persist(&prompt.path)?;
        Ok((guard, prompt))
    }
}

/// Follows a reply file that another program may still be writing.
#[derive(Default)]
struct ReplyWatcher {
    /// Its size and time of change.
    seen: Option<(u64, SystemTime)>,
    /// When to read it, if it stays as it is. Unset once it has been found to be no reply.
    due: Option<Instant>,
    waited_longer: bool,
}

impl ReplyWatcher {
    fn look(&mut self, path: &Path, now: Instant) -> Option<Result<String, String>> {
        let seen = path.metadata().and_then(|file| Ok((file.len(), file.modified()?))).ok();
        if seen != self.seen {
            *self = Self { seen, due: seen.map(|_| now + SETTLED), waited_longer: false };
        }
        let (size, _) = seen.filter(|(size, _)| *size > 0)?;
        self.due.take_if(|due| *due <= now)?;
        if size > MAX_REPLY_BYTES as u64 {
            return Some(Err(RelayError::TooLarge.to_string()));
        }
        if is_open_for_writing(path) {
            self.due = Some(now + SETTLED);
            return None;
        }
        let text = match vibeproof_disk::read_text(path, MAX_REPLY_BYTES) {
            // A last write may have come between the first look and the writer's closing the file.
            Ok(text) if text.len() as u64 != size => return None,
            Ok(text) => clean(&text),
            Err(error) => return Some(Err(error.problem.to_string())),
        };
        if open_fence(&text).is_some() && !std::mem::replace(&mut self.waited_longer, true) {
            self.due = Some(now + SETTLED_IF_UNFINISHED);
            return None;
        }
        (!text.trim().is_empty()).then_some(Ok(text))
    }
}

/// `model < prompt > reply` can pause for any length of time, but it keeps the file open. Only Linux tells.
#[cfg(target_os = "linux")]
fn is_open_for_writing(path: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    let Ok(path) = path.canonicalize() else { return false };
    let entries = |folder: &Path| std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut descriptors = entries(Path::new("/proc")).flat_map(|process| entries(&process.path().join("fd")));
    descriptors.any(|descriptor| {
        // The mode of the link is the mode in which the file was opened.
        descriptor.path().read_link().is_ok_and(|target| target == path)
            && descriptor.metadata().is_ok_and(|link| link.permissions().mode() & 0o200 != 0)
    })
}

#[cfg(not(target_os = "linux"))]
fn is_open_for_writing(_: &Path) -> bool {
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What a fresh watch makes of the file, looking once a second for this long.
    fn watched(path: &Path, seconds: u64) -> Vec<Result<String, String>> {
        let (mut watch, start) = (ReplyWatcher::default(), Instant::now());
        (0..=seconds).filter_map(|second| watch.look(path, start + Duration::from_secs(second))).collect()
    }

    fn saved(contents: impl AsRef<[u8]>) -> tempfile::TempPath {
        let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
        std::fs::write(&path, contents).unwrap();
        path
    }

    #[test]
    fn a_reply_is_taken_once_it_has_settled_however_it_was_saved() {
        let path = saved("\u{feff}Grüße\r\n");
        assert_eq!(watched(&path, 0), []);
        assert_eq!(watched(&path, 60), [Ok("Grüße\n".into())]);
    }

    #[test]
    fn a_blank_file_is_no_reply() {
        assert_eq!(watched(&saved(""), 60), []);
        assert_eq!(watched(&saved("\u{feff} \r\n"), 60), []);
    }

    #[test]
    fn a_reply_that_ends_inside_a_code_block_is_given_longer() {
        let path = saved("```tsx App.tsx\nexport");
        assert_eq!(watched(&path, 10), []);
        assert_eq!(watched(&path, 60).len(), 1);
    }

    #[test]
    fn a_file_that_is_not_text_is_named_once() {
        let results = watched(&saved(b"\xff\xfeH\0i\0"), 5);
        assert!(matches!(&results[..], [Err(cause)] if cause.contains("UTF-8")), "{results:?}");
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn a_file_that_is_still_open_for_writing_is_left_alone() {
        let path = saved("The first half");
        let _reader = std::fs::File::open(&path).unwrap();
        let writer = std::fs::File::options().append(true).open(&path).unwrap();
        assert_eq!(watched(&path, 3), []);
        drop(writer);
        assert_eq!(watched(&path, 60).len(), 1);
    }
}

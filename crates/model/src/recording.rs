//! A run's replies as one Markdown file, and their replay by role, topic and order.

use std::collections::BTreeMap;
use std::fmt;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use crate::relay::clean;
use crate::{CallOutcome, ModelError, Role, locked};

/// Starts the line before each reply. In a reply, a line that starts so gains a backslash.
const MARK: &str = "<!-- reply:";
const MAX_FILE_BYTES: usize = 64 << 20;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recording {
    pub replies: Vec<RecordedReply>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RecordedReply {
    pub role: Role,
    pub model: String,
    /// Its prompt's, which is one word.
    pub topic: Option<String>,
    /// The model had the small profile, which the replay must have too in order to take the same path.
    pub small: bool,
    pub truncated: bool,
    pub text: String,
}

impl Recording {
    /// Text before the first reply is a comment.
    pub fn parse(text: &str) -> Result<Self, ModelError> {
        let mut replies: Vec<RecordedReply> = Vec::new();
        for (index, line) in clean(text).split_inclusive('\n').enumerate() {
            match (line.strip_prefix(MARK), replies.last_mut()) {
                (Some(heading), _) => replies.push(RecordedReply::from_heading(heading).ok_or_else(|| {
                    let roles = Role::ALL.map(Role::name).join(", ");
                    ModelError::Invalid(format!("line {} of the recording names none of the roles {roles}", index + 1))
                })?),
                (None, Some(reply)) => reply.text.push_str(if looks_like_mark(line) { &line[1..] } else { line }),
                (None, None) => {}
            }
        }
        if replies.is_empty() {
            return Err(ModelError::Invalid(format!(
                "this is not a recording: it has no line like `{MARK} generate -->`"
            )));
        }
        for reply in &mut replies {
            reply.text.truncate(reply.text.strip_suffix('\n').unwrap_or(&reply.text).len());
        }
        Ok(Self { replies })
    }

    pub fn read(path: &Path) -> Result<Self, ModelError> {
        let text = vibeproof_disk::read_text(path, MAX_FILE_BYTES)
            .map_err(|error| ModelError::Invalid(format!("cannot replay {error}")))?;
        Self::parse(&text).map_err(|error| ModelError::Invalid(format!("cannot replay {}: {error}", path.display())))
    }
}

impl RecordedReply {
    /// `ROLE [by MODEL] [for TOPIC] [small] [truncated] -->`
    fn from_heading(heading: &str) -> Option<Self> {
        let words: Vec<&str> = heading.trim_end().trim_end_matches("-->").split_whitespace().collect();
        let (model, flags) = match words.get(1..)? {
            ["by", model, flags @ ..] => (*model, flags),
            flags => ("", flags),
        };
        let (topic, flags) = match flags {
            ["for", topic, flags @ ..] => (Some((*topic).to_owned()), flags),
            flags => (None, flags),
        };
        let [small, truncated] = ["small", "truncated"].map(|flag| flags.contains(&flag));
        Some(Self {
            role: Role::from_name(&words[0].to_lowercase())?,
            model: model.into(),
            topic,
            small,
            truncated,
            text: String::new(),
        })
    }
}

fn looks_like_mark(line: &str) -> bool {
    line.trim_start_matches('\\').starts_with(MARK)
}

impl fmt::Display for RecordedReply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{MARK} {}", self.role)?;
        if !self.model.is_empty() {
            write!(f, " by {}", self.model.replace(char::is_whitespace, "_"))?;
        }
        if let Some(topic) = &self.topic {
            write!(f, " for {topic}")?;
        }
        writeln!(
            f,
            "{}{} -->",
            if self.small { " small" } else { "" },
            if self.truncated { " truncated" } else { "" }
        )?;
        for line in self.text.split('\n') {
            writeln!(f, "{}{line}", if looks_like_mark(line) { "\\" } else { "" })?;
        }
        Ok(())
    }
}

/// The file's text.
impl fmt::Display for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.replies.iter().try_for_each(|reply| reply.fmt(f))
    }
}

/// Writes each reply as it arrives, so that a run which fails is recorded too.
pub(crate) struct Recorder {
    path: PathBuf,
    /// The file is replaced only by the first reply, so a run that gets none destroys no earlier recording.
    started: Mutex<bool>,
}

impl Recorder {
    pub fn new(path: PathBuf) -> Result<Self, ModelError> {
        let fault = |cause: &dyn fmt::Display| ModelError::Invalid(format!("cannot record: {cause}"));
        vibeproof_disk::check_output_file(&path, "an earlier recording", |text| Recording::parse(text).is_ok())
            .map_err(|error| fault(&error))?;
        let folder = path.parent().map_or(Ok(()), fs_err::create_dir_all);
        let writable = folder.and_then(|()| fs_err::OpenOptions::new().create(true).append(true).open(&path));
        writable.map_err(|error| fault(&error))?;
        Ok(Self { path, started: Mutex::new(false) })
    }

    /// The reply is paid for, so a failure to record it does not fail the call.
    pub fn add(&self, run: &str, reply: &RecordedReply) {
        let mut started = locked(&self.started);
        let title = if run.is_empty() { String::new() } else { format!("<!-- run: {run} -->\n") };
        // A run that is resumed or reviewed does not ask again for the replies that it has, so they must stay.
        let append = std::mem::replace(&mut *started, true) || !run.is_empty() && self.starts_with(&title);
        let text = format!("{}{reply}", if append { "" } else { &title });
        let file =
            fs_err::OpenOptions::new().create(true).write(true).append(append).truncate(!append).open(&self.path);
        if let Err(error) = file.and_then(|mut file| file.write_all(text.as_bytes())) {
            tracing::warn!("the recording is incomplete: {error}");
        }
    }

    fn starts_with(&self, title: &str) -> bool {
        self.path.is_file()
            && vibeproof_disk::read(&self.path, MAX_FILE_BYTES).is_ok_and(|old| old.starts_with(title.as_bytes()))
    }
}

pub(crate) struct Replay {
    pub recording: Recording,
    /// The file that it was read from.
    pub path: Option<PathBuf>,
    played: Mutex<BTreeMap<(Role, Option<String>), usize>>,
}

impl Replay {
    pub fn new(recording: Recording, path: Option<PathBuf>) -> Self {
        Self { recording, path, played: Mutex::default() }
    }

    pub fn next(&self, role: Role, topic: Option<&str>) -> Result<CallOutcome, ModelError> {
        let mut played = locked(&self.played);
        let count = played.entry((role, topic.map(Into::into))).or_default();
        *count += 1;
        let is_alike = |reply: &&RecordedReply| reply.role == role && reply.topic.as_deref() == topic;
        let reply = self.recording.replies.iter().filter(is_alike).nth(*count - 1).ok_or_else(|| {
            let about = topic.map(|topic| format!(" about {topic}")).unwrap_or_default();
            ModelError::Unavailable(format!("the recording has no reply {count} for {role}{about}"))
        })?;
        Ok(CallOutcome::Answered { text: reply.text.clone(), truncated: reply.truncated })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    #[test]
    fn a_recording_can_be_written_by_hand_on_windows() {
        let recording = Recording::parse("\u{feff}<!-- reply: Fix-->\r\nПривет\r\n").unwrap();
        assert_eq!(recording.to_string(), "<!-- reply: fix -->\nПривет\n");
    }

    #[test]
    fn a_faulty_recording_is_refused_with_the_cause() {
        assert!(Recording::parse("A title\n<!-- reply: write -->").unwrap_err().to_string().starts_with("line 2 "));
        assert!(Recording::parse("<!-- reply: -->").is_err());
        assert!(Recording::parse("```tsx App.tsx\n```").unwrap_err().to_string().contains("not a recording"));
    }

    fn fix(text: &str) -> RecordedReply {
        RecordedReply {
            role: Role::Fix,
            model: "a:b".into(),
            topic: None,
            small: false,
            truncated: false,
            text: text.into(),
        }
    }

    #[test]
    fn a_resumed_run_adds_to_its_recording_and_another_run_replaces_it() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let record = |run, text| {
            Recorder::new(file.path().into()).unwrap().add(run, &fix(text));
            Recording::read(file.path()).unwrap().replies
        };
        assert_eq!(record("one", "first"), [fix("first")]);
        assert_eq!(record("one", "second"), [fix("first"), fix("second")]);
        assert_eq!(record("two", "third"), [fix("third")]);
    }

    #[test]
    fn replies_about_a_topic_are_replayed_in_any_order_of_calls() {
        let text = "<!-- reply: fix for b -->\nB\n<!-- reply: fix -->\nC\n<!-- reply: fix by m for a -->\nA\n";
        let replay = Replay::new(Recording::parse(text).unwrap(), None);
        for (topic, text) in [(Some("a"), "A"), (None, "C"), (Some("b"), "B")] {
            assert_eq!(
                replay.next(Role::Fix, topic),
                Ok(CallOutcome::Answered { text: text.into(), truncated: false })
            );
        }
        assert!(replay.next(Role::Fix, Some("a")).unwrap_err().to_string().contains("reply 2 for fix about a"));
    }

    #[test]
    fn fuzz_recordings() {
        let sample = "Title\n<!-- reply: plan by a:b for c small -->\n# Spec\n\\<!-- reply: x\n<!-- reply: fix truncated -->\nx\n";
        vibeproof_fuzz::fuzz("recording", &[sample], |text| {
            let Ok(recording) = Recording::parse(text) else { return false };
            let printed = recording.to_string();
            assert_eq!(Recording::parse(&printed).unwrap().replies.len(), recording.replies.len());
            assert!(printed.contains('\r') || Recording::parse(&printed).unwrap() == recording);
            true
        });
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]
        #[test]
        fn any_replies_come_back_as_they_were(
            texts in prop::collection::vec(("(<!-- reply: fix -->|\\\\|\n|```|é| ){0,12}", any::<bool>(), any::<bool>()), 1..4),
        ) {
            let reply = |(text, small, truncated)| RecordedReply { role: Role::Plan, model: "a:b".into(), topic: Some("deals".into()), small, truncated, text };
            let recording = Recording { replies: texts.into_iter().map(reply).collect() };
            prop_assert_eq!(Recording::parse(&recording.to_string()), Ok(recording));
        }
    }
}

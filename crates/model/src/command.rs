//! A model that is a command from the user's config: the prompt on stdin, the reply on stdout.

use std::io;
use std::process::Stdio;
use std::time::Duration;

use futures::StreamExt;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;
use tokio_util::codec::{FramedRead, LinesCodec};

use crate::catalog::Catalog;
use crate::failure::{Cause, SendError, one_line};
use crate::handout;
use crate::request::{Attempt, MAX_REPLY_BYTES, Received, Stop};

/// Commands often print nothing until they are done, so silence cannot tell that one hangs.
pub(crate) const TIME_CAP: Duration = Duration::from_secs(30 * 60);
const KEPT_STDERR_BYTES: u64 = 64 << 10;

pub(crate) async fn run(
    words: &[String],
    catalog: &Catalog,
    request: &Attempt<'_>,
    received: &mut Received<'_>,
) -> Result<(), SendError> {
    let program = &words[0];
    let cannot_start = |error: io::Error| SendError::new(Cause::Provider, format!("cannot run `{program}`: {error}"));
    // Coding agents read settings and hooks from the folder in which they start.
    let folder = tempfile::tempdir().map_err(cannot_start)?;
    let (document, _) = handout::write(&request.prompt, folder.path(), "prompt").map_err(cannot_start)?;

    let mut command = Command::new(find(program)?);
    command.args(words[1..].iter().map(|word| word.replace("{model}", &request.model.id)));
    let own_key = request.model.provider.as_ref().and_then(|provider| provider.key_env.as_ref());
    let keys = catalog.providers.values().flat_map(|provider| provider.secret_variables());
    for name in keys.filter(|name| Some(*name) != own_key) {
        command.env_remove(name);
    }
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"VIBEPROOF_")) {
        command.env_remove(name);
    }
    command.env("VIBEPROOF_ROLE", request.role.name()).current_dir(folder.path()).kill_on_drop(true);
    #[cfg(unix)]
    command.process_group(0);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().map_err(cannot_start)?;
    #[cfg(unix)]
    let _group = child.id().map(ProcessGroup);
    let (Some(mut stdin), Some(stdout), Some(stderr)) = (child.stdin.take(), child.stdout.take(), child.stderr.take())
    else {
        unreachable!("all three are piped");
    };

    let feed = async move {
        // A command may answer without reading all of its input.
        let _ = stdin.write_all(document.as_bytes()).await;
        Ok(())
    };
    let read = async {
        let mut lines = FramedRead::new(stdout, LinesCodec::new_with_max_length(MAX_REPLY_BYTES));
        while let Some(line) = lines.next().await {
            let line =
                line.map_err(|error| SendError::rejected(format!("cannot read what `{program}` printed: {error}")))?;
            received.accepted = true;
            received.push(&format!("{line}\n"))?;
        }
        Ok(())
    };
    let ((), (), complaint) = tokio::try_join!(feed, read, async { Ok::<_, SendError>(start_of(stderr).await) })?;
    let status = child.wait().await.map_err(cannot_start)?;
    if !status.success() {
        let said = one_line(if complaint.trim().is_empty() { &received.text } else { &complaint });
        return Err(SendError::new(Cause::Model, format!("`{program}` failed ({status}): {said}")));
    }
    received.stop = Some(Stop::Complete);
    Ok(())
}

pub(crate) fn find(program: &str) -> Result<std::path::PathBuf, SendError> {
    let missing =
        |_| SendError::new(Cause::Provider, format!("`{program}` was not found; check `command` in the config"));
    which::which(program).map_err(missing)
}

/// Reads to the end, so that the command never blocks on a full pipe.
async fn start_of(mut stream: impl AsyncRead + Unpin) -> String {
    let mut start = Vec::new();
    let _ = (&mut stream).take(KEPT_STDERR_BYTES).read_to_end(&mut start).await;
    let _ = tokio::io::copy(&mut stream, &mut tokio::io::sink()).await;
    String::from_utf8_lossy(&start).into_owned()
}

/// Ends whatever the command started, when the call ends or is dropped.
#[cfg(unix)]
struct ProcessGroup(u32);

#[cfg(unix)]
impl Drop for ProcessGroup {
    fn drop(&mut self) {
        use rustix::process::{Pid, Signal, kill_process_group};
        if let Some(group) = i32::try_from(self.0).ok().and_then(Pid::from_raw) {
            let _ = kill_process_group(group, Signal::KILL);
        }
    }
}

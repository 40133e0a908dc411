//! Starts building from the partial reply while the model is still writing.

use std::time::Duration;

use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;
use vibeproof_compile::{Compiler, HeadStart};
use vibeproof_model::CallEvent;
use vibeproof_source::{Files, read_unfinished};

/// How often the reply so far is read.
const POLL_INTERVAL: Duration = Duration::from_millis(400);

/// Keep it until the reply has been built.
pub struct SpeculativeBuild {
    /// None once the reply is whole.
    reply: watch::Sender<Option<String>>,
    _work: AbortOnDropHandle<HeadStart>,
}

impl SpeculativeBuild {
    /// For a reply that will be applied to `base`.
    pub fn new(compiler: &Compiler, base: Files) -> Self {
        let (reply, so_far) = watch::channel(Some(String::new()));
        Self { reply, _work: AbortOnDropHandle::new(tokio::spawn(follow(compiler.head_start(), base, so_far))) }
    }

    pub fn on_event(&self, event: &CallEvent) {
        match event {
            CallEvent::Started { .. } => self.reply.send_modify(|reply| *reply = Some(String::new())),
            CallEvent::Text { text } => self.reply.send_modify(|reply| reply.get_or_insert_default().push_str(text)),
            _ => {}
        }
    }

    /// Starts no new work. Work in progress continues, since the real build would repeat it.
    pub fn finish(&self) {
        self.reply.send_replace(None);
    }
}

async fn follow(head_start: HeadStart, base: Files, mut reply: watch::Receiver<Option<String>>) -> HeadStart {
    let mut last_guess = Files::new();
    while reply.changed().await.is_ok() {
        tokio::time::sleep(POLL_INTERVAL).await;
        let (Some(text), base) = (reply.borrow_and_update().clone(), base.clone()) else { break };
        let Ok(guess) = tokio::task::spawn_blocking(move || read_unfinished(&text, &base)).await else { break };
        if guess != last_guess {
            head_start.on(&guess).await;
            last_guess = guess;
        }
    }
    head_start
}

//! An [`Ask`] that answers from a script and keeps what it was asked.

use std::sync::Mutex;

use async_trait::async_trait;

use crate::{Ask, ModelError, Prompt, Reply, Role, locked};

type Script = dyn Fn(Role, &Prompt, usize) -> Result<String, ModelError> + Send + Sync;

pub struct ScriptedAsk {
    script: Box<Script>,
    asked: Mutex<Vec<(Role, Prompt)>>,
}

impl ScriptedAsk {
    /// Gives these replies in turn, and is unavailable after the last.
    pub fn new(replies: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let replies: Vec<String> = replies.into_iter().map(Into::into).collect();
        Self::with(move |_, _, index| {
            replies.get(index).cloned().ok_or_else(|| ModelError::Unavailable("the script has no more replies".into()))
        })
    }

    /// The script's last argument counts the calls from 0.
    pub fn with(script: impl Fn(Role, &Prompt, usize) -> Result<String, ModelError> + Send + Sync + 'static) -> Self {
        Self { script: Box::new(script), asked: Mutex::default() }
    }

    pub fn asked(&self) -> Vec<(Role, Prompt)> {
        locked(&self.asked).clone()
    }
}

#[async_trait]
impl Ask for ScriptedAsk {
    async fn ask(&self, role: Role, prompt: Prompt) -> Result<Reply, ModelError> {
        let mut asked = locked(&self.asked);
        let text = (self.script)(role, &prompt, asked.len());
        asked.push((role, prompt));
        Ok(Reply { text: text?, model: "scripted".into(), ..Reply::default() })
    }
}

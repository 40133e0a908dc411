//! Gets a reply that does its task, after any turns in which the model reads and searches the project.

use futures::future::join_all;
use vibeproof_generate::{Brief, MAX_LOOKUP_TURNS, Round, answer_lookups, read_lookups, refuse_unseen_changes};
use vibeproof_model::{CallEvent, Models, Prompt, Role};
use vibeproof_runner::text::counted;
use vibeproof_source::{Draft, Files, read_reply};

use super::VersionBuilder;
use crate::rounds::CandidateId;
use crate::run::context::RunContext;
use crate::run::journal::JournalKey;
use crate::{Event, Result};

pub struct FinalReply {
    pub text: String,
    /// With all that the model has read.
    prompt: Prompt,
}

impl FinalReply {
    pub fn read(&self, base: &Files) -> Draft {
        let mut draft = read_reply(&self.text, base);
        refuse_unseen_changes(&mut draft, &self.prompt, base);
        draft
    }
}

/// `key` gives that of each turn, counted from 0.
pub async fn ask_about_files(
    (ctx, models): (&RunContext, &Models),
    key: impl Fn(u32) -> JournalKey,
    (role, mut prompt): (Role, Prompt),
    files: &Files,
    on_event: &(dyn Fn(&CallEvent) + Sync),
) -> Result<FinalReply> {
    let mut turn = 0;
    loop {
        let text = ctx.ask(models, key(turn), role, &prompt, on_event).await?.text;
        let lookups = read_lookups(&text);
        if lookups.is_empty() || files.is_empty() || turn == MAX_LOOKUP_TURNS {
            return Ok(FinalReply { text, prompt });
        }
        turn += 1;
        ctx.emit(Event::notice(format!("The model looks up {} in the source", counted(lookups.len(), "thing"))));
        prompt = answer_lookups(prompt, files, &lookups, turn == MAX_LOOKUP_TURNS);
    }
}

impl VersionBuilder<'_> {
    /// Asks for each part of a round at the same time. A reply that is unusable, or that would undo another, is asked
    /// for once more, on the files as the others left them.
    pub(super) async fn draft_in_parts(
        &self,
        id: CandidateId,
        parts: &[(Brief, Round)],
        base: &Files,
    ) -> Result<Draft> {
        let ask = async |part: usize, files: &Files| {
            let (brief, round) = &parts[(part - 1) % parts.len()];
            let key = |turn| JournalKey::PartReply { id, fix: 0, part, turn };
            ask_about_files((self.ctx, self.models), key, (Role::Fix, brief.improve(files, round)), files, &|_| {})
                .await
        };
        let (mut merged, mut unused) = (Draft::from(base.clone()), Vec::new());
        for (reply, part) in join_all((1..=parts.len()).map(|part| ask(part, base))).await.into_iter().zip(1..) {
            let reply = reply?;
            let (alone, together) = (reply.read(base), read_reply(&reply.text, &merged.files));
            let was_changed = |path: &&str| merged.files.get(path) != base.get(path);
            let is_undone = |path: &str| alone.files.get(path) == together.files.get(path);
            match alone.is_sound() && together.is_sound() && !merged.files.paths().filter(was_changed).any(is_undone) {
                true => merged = together,
                false => unused.push(part),
            }
        }
        for part in unused {
            let draft = ask(parts.len() + part, &merged.files).await?.read(&merged.files);
            if draft.is_sound() {
                merged = draft;
            }
        }
        Ok(merged)
    }
}

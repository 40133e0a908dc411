//! One request as every provider gets it, and what has arrived of its answer.

use std::sync::{Arc, Mutex};

use crate::catalog::Model;
use crate::config::RoleConfig;
use crate::failure::{Cause, SendError};
use crate::reservation::ReceivedSoFar;
use crate::{CallEvent, OnEvent, Part, Prompt, Role, Usage, locked};

pub const MAX_REPLY_BYTES: usize = 4 << 20;
/// The smallest limit among the vendors, after base64.
const MAX_PROMPT_BYTES: usize = 15 << 20;
/// A context with less room than this for the reply is full.
const LEAST_OUTPUT_TOKENS: u64 = 512;
const MAX_CACHE_MARKS: usize = 4;
const IMAGE_LEFT_OUT: &str = "[An image belongs here. It is left out, because this model takes no images.]";

pub(crate) struct Attempt<'a> {
    pub role: Role,
    pub model: &'a Model,
    /// Fit for this model: no blank parts, no image in `system`, and no more cache marks than it takes.
    pub prompt: Prompt,
    pub max_output_tokens: u64,
    pub temperature: Option<f64>,
    pub effort: Option<String>,
}

impl<'a> Attempt<'a> {
    pub fn new(role: Role, settings: RoleConfig, model: &'a Model, prompt: &Prompt) -> Result<Self, SendError> {
        let entry = &model.entry;
        let takes_marks = entry.cache_marks == Some(true) || entry.cache_breakpoints == Some(true);
        let prompt = fitted(prompt, entry.takes_images == Some(true), takes_marks);
        let size = |part: &Part| match part {
            Part::Text { text, .. } => text.len(),
            Part::Image { bytes, .. } => bytes.len(),
        };
        if prompt.parts().map(size).sum::<usize>() > MAX_PROMPT_BYTES {
            return Err(SendError::new(Cause::TooLong, format!("the prompt is over {} MB", MAX_PROMPT_BYTES >> 20)));
        }
        let tokens = prompt.estimated_tokens();
        if let Some(context) = entry.context_tokens.filter(|context| tokens + LEAST_OUTPUT_TOKENS > *context) {
            let reason =
                format!("a prompt of about {tokens} tokens leaves no room for a reply in a context of {context}");
            return Err(too_long(model, &reason));
        }
        let room = entry.context_tokens.map(|context| context - tokens);
        let limits = [settings.max_output_tokens, entry.max_output_tokens, room];
        Ok(Self {
            role,
            model,
            prompt,
            max_output_tokens: limits.into_iter().flatten().min().unwrap_or_default().max(1),
            temperature: settings.temperature.filter(|_| entry.takes_temperature == Some(true)),
            effort: settings.effort.filter(|_| entry.takes_effort == Some(true)),
        })
    }
}

pub(crate) fn too_long(model: &Model, reason: &str) -> SendError {
    let way_out = match model.is_local() {
        true => format!(
            "; give the server a larger context, and set `context_tokens` under [models.table.\"{}\"] in the config",
            model.reference
        ),
        false => String::new(),
    };
    SendError::new(Cause::TooLong, format!("{reason}{way_out}"))
}

fn fitted(prompt: &Prompt, takes_images: bool, takes_marks: bool) -> Prompt {
    let mut fitted = Prompt { topic: prompt.topic.clone(), ..Prompt::default() };
    for (index, part) in prompt.parts().enumerate() {
        let side = if index < prompt.system.len() { &mut fitted.system } else { &mut fitted.user };
        match part {
            Part::Image { .. } if takes_images => fitted.user.push(part.clone()),
            Part::Image { .. } => fitted.user.push(Part::text(IMAGE_LEFT_OUT)),
            Part::Text { text, .. } if !text.trim().is_empty() => side.push(part.clone()),
            Part::Text { cache_mark, .. } => {
                if let Some(Part::Text { cache_mark: earlier, .. }) = side.last_mut() {
                    *earlier |= cache_mark;
                }
            }
        }
    }
    if fitted.user.is_empty() {
        std::mem::swap(&mut fitted.system, &mut fitted.user);
    }
    fn marks(parts: &mut [Part]) -> impl Iterator<Item = &mut bool> {
        parts.iter_mut().rev().filter_map(|part| match part {
            Part::Text { cache_mark, .. } if *cache_mark => Some(cache_mark),
            _ => None,
        })
    }
    // The end of the system prompt is shared by the most calls, and after it the latest marks cover the most.
    let mut system = marks(&mut fitted.system);
    let by_worth = system.next().into_iter().chain(marks(&mut fitted.user)).chain(system);
    by_worth.skip(if takes_marks { MAX_CACHE_MARKS } else { 0 }).for_each(|mark| *mark = false);
    fitted
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Stop {
    Complete,
    OutputLimit,
}

/// It outlives a request that fails, since what arrived is paid for.
pub(crate) struct Received<'a> {
    pub text: String,
    pub stop: Option<Stop>,
    pub usage: Option<Usage>,
    /// The vendor's own figure.
    pub cost_usd: Option<f64>,
    /// The model began to work, so the request is billed.
    pub accepted: bool,
    /// Why the model gave no answer, in a protocol whose usage and cost come after that event.
    pub failure: Option<SendError>,
    /// What the request's reservation reads while the answer still arrives.
    pub progress: Arc<Mutex<ReceivedSoFar>>,
    pub on_event: OnEvent<'a>,
    output_bytes: usize,
}

impl<'a> Received<'a> {
    pub fn new(on_event: OnEvent<'a>) -> Self {
        Self {
            text: String::new(),
            stop: None,
            usage: None,
            cost_usd: None,
            accepted: false,
            failure: None,
            progress: Arc::default(),
            on_event,
            output_bytes: 0,
        }
    }

    pub fn push(&mut self, text: &str) -> Result<(), SendError> {
        if self.text.len() + text.len() > MAX_REPLY_BYTES {
            return Err(SendError::rejected(format!("the reply is over {} MB", MAX_REPLY_BYTES >> 20)));
        }
        if !text.is_empty() {
            self.text.push_str(text);
            self.output_bytes += text.len();
            self.publish_progress();
            (self.on_event)(CallEvent::Text { text: text.into() });
        }
        Ok(())
    }

    /// Thinking is no part of the reply, but is billed as output.
    pub fn count_thinking(&mut self, text: &str) {
        self.output_bytes += text.len();
    }

    pub fn publish_progress(&self) {
        let Self { accepted, usage, cost_usd, output_bytes, .. } = *self;
        let finished = self.stop.is_some() || self.failure.is_some();
        *locked(&self.progress) = ReceivedSoFar { accepted, finished, usage, reported_usd: cost_usd, output_bytes };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_four_most_useful_cache_marks_are_kept() {
        let cached = |names: &str| names.chars().map(Part::cached).collect();
        let prompt = fitted(&Prompt::of(cached("ab"), cached("cdef")), true, true);
        let marked = prompt.parts().filter(|part| matches!(part, Part::Text { cache_mark: true, .. }));
        assert_eq!(marked.filter_map(Part::as_text).collect::<String>(), "bdef");
    }

    #[test]
    fn a_blank_part_goes_and_leaves_its_mark_behind() {
        let prompt = Prompt::of(vec![Part::text("rules"), Part::cached(" \n")], vec![Part::png("x")]);
        let expected = Prompt::of(vec![Part::cached("rules")], vec![Part::text(IMAGE_LEFT_OUT)]);
        assert_eq!(fitted(&prompt, false, true), expected);
    }
}

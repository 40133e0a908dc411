//! Splits a reply into blocks of code, leaving out its prose and reasoning.

use std::collections::BTreeSet;

use super::{edits, fences, labels, wrappers};
use crate::pattern::regex;
use crate::text::{is_one_of, lines_at, opens_code};
use crate::{limits, paths};

const SCRIPT_LANGUAGES: &str = "tsx ts jsx js mjs typescript javascript react typescriptreact javascriptreact";

/// A run of code in a reply.
#[derive(Clone, Debug, Default)]
pub(super) struct Block {
    /// In lower case; empty if none is given.
    pub language: String,
    /// As written, so not yet safe.
    pub path: Option<String>,
    /// The prose between the block before and this one.
    pub lead: String,
    pub body: String,
    pub is_closed: bool,
}

impl Block {
    pub fn is_edit(&self) -> bool {
        // Markers inside a template literal are a sample, in a whole file.
        let marker = lines_at(&self.body).find(|(_, line)| edits::is_search_marker(line));
        edits::is_diff(self) || marker.is_some_and(|(at, _)| self.body[..at].matches('`').count().is_multiple_of(2))
    }

    pub fn deletes(&self) -> bool {
        self.language == "delete"
    }

    pub fn is_script(&self) -> bool {
        match &self.path {
            Some(path) => paths::is_script(path),
            None if self.has_no_language() => self.body.lines().any(opens_code),
            None => is_one_of(&self.language, SCRIPT_LANGUAGES),
        }
    }

    /// Whether the block's language fits a file of that name.
    pub fn could_be(&self, path: &str) -> bool {
        if self.is_edit() {
            true
        } else if paths::is_script(path) {
            self.is_script()
        } else {
            self.language == paths::extension(path) || self.has_no_language() && !self.is_script()
        }
    }

    fn has_no_language(&self) -> bool {
        matches!(self.language.as_str(), "" | "text" | "txt" | "plaintext" | "code")
    }
}

/// The reply's blocks. It stops one past the limit on their number.
pub(super) fn scan(reply: &str) -> Vec<Block> {
    let reply = after_unopened_reasoning(reply);
    if let Some(blocks) = wrappers::from_json(reply) {
        return blocks;
    }
    let mut blocks = Vec::new();
    let mut prose = String::new();
    let mut lead_start = 0;
    let mut unclosed = BTreeSet::new();
    let mut rest = reply;
    while !rest.is_empty() && blocks.len() <= limits::REPLY_FILES {
        if let Some(after) = after_reasoning(rest, &mut unclosed) {
            rest = after;
        } else if let Some((mut block, after)) =
            wrappers::read_tag(rest).or_else(|| fences::read(rest)).or_else(|| edits::read_unfenced(rest))
        {
            block.lead.insert_str(0, &prose[lead_start..]);
            lead_start = prose.len();
            blocks.extend(wrappers::unpack(block));
            rest = after;
        } else {
            let (line, after) = first_line(rest);
            prose.extend([line, "\n"]);
            rest = after;
        }
    }
    if !blocks.iter().any(|block| block.is_script() || block.is_edit()) {
        let bare = if prose.trim_start().starts_with("<!") { Vec::new() } else { unfenced(&prose) };
        let page = blocks.iter().map(|block| &block.body).chain([&prose]).find_map(|text| wrappers::from_page(text));
        match page {
            Some(inside) => return inside,
            None => blocks.extend(bare),
        }
    }
    blocks
}

pub(super) fn first_line(text: &str) -> (&str, &str) {
    text.split_once('\n').unwrap_or((text, ""))
}

/// Some servers put `<think>` in the prompt, so that the reply has only the closing tag.
fn after_unopened_reasoning(reply: &str) -> &str {
    let is_end = |(before, after): &(&str, &str)| {
        let is_outside_code = before.matches("```").count().is_multiple_of(2) || before.ends_with('\n');
        is_outside_code && !before.contains("<think>") && after.matches("```").count() > 1
    };
    let mut ends = ["</think>", "<|channel|>final<|message|>"].iter().filter_map(|end| reply.split_once(end));
    ends.find(is_end).map_or(reply, |(_, after)| after)
}

/// What follows the reasoning block that `text` opens with. `unclosed` remembers the tags that never close.
fn after_reasoning<'a>(text: &'a str, unclosed: &mut BTreeSet<&'a str>) -> Option<&'a str> {
    let start = text.trim_start_matches([' ', '\t']);
    if !start.starts_with(['<', '[']) {
        return None;
    }
    let tag = regex!(r"(?i)^[<\[](think|thinking|thoughts?|reasoning|reflection|analysis|scratchpad|antthinking)[>\]]");
    let opening = tag.find(start).map(|tag| tag.as_str()).filter(|tag| !unclosed.contains(tag))?;
    let closing = format!("{}/{}", &opening[..1], &opening[1..]);
    match start.split_once(&closing) {
        Some((_, after)) => Some(after),
        // A reply that stops in mid-thought has only sketches. One that ends properly forgot the tag.
        None if start.trim_end().ends_with(['`', '.', '!', '。']) => {
            unclosed.insert(opening);
            None
        }
        None => Some(""),
    }
}

/// Code that stands bare in the reply, as one file or as several under lines that name them.
fn unfenced(prose: &str) -> Vec<Block> {
    let mut blocks: Vec<Block> = Vec::new();
    let mut lead = String::new();
    for line in prose.lines() {
        let path = labels::marker(line).filter(|_| !line.starts_with(['/', ' ']));
        if blocks.len() > limits::REPLY_FILES {
            break;
        } else if path.is_some() {
            blocks.push(Block { path, ..Block::default() });
        } else if let Some(block) = blocks.last_mut() {
            block.body.extend([line, "\n"]);
        } else if opens_code(line) {
            blocks.push(Block { lead: std::mem::take(&mut lead), body: format!("{line}\n"), ..Block::default() });
        } else {
            lead.extend([line, "\n"]);
        }
    }
    blocks
        .retain(|block| if block.is_script() { block.body.lines().any(opens_code) } else { block.body.contains('{') });
    let last = blocks.len().saturating_sub(1);
    blocks.iter_mut().take(last).for_each(|block| block.is_closed = true);
    blocks.into_iter().flat_map(wrappers::unpack).collect()
}

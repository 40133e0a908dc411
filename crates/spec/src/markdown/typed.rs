//! Recognises the bullets, headings and rows that people type and Markdown does not know.

use std::sync::LazyLock;

use regex::Regex;

use super::blocks::{Block, Kind, LABEL_LEVEL};
use super::ids;
use super::sections::Section;
use super::words::WordList;

/// The last two are Word's, in its symbol fonts.
pub const BULLETS: [char; 20] = [
    '•', '◦', '▪', '‣', '●', '·', '・', '–', '☐', '☑', '☒', '○', '■', '□', '➢', '✓', '✔', '✅', '\u{f0b7}', '\u{f0a7}',
];

static COLUMN: WordList = WordList::whole("column");
static STRUCK: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"~~([^~]+)~~ ?").expect("a valid pattern"));
/// `{#goal}`, which Google Docs and Pandoc put after a heading.
static ANCHOR: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\s*\{#[^{}]*\}$").expect("a valid pattern"));
/// A line that is only a link to a heading.
static CONTENTS_ENTRY: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^[\s*+\-0-9.]*\[.*\]\(#[^()]*\)[\s*]*$").expect("a valid pattern"));
/// `2.1 Adding`.
static OUTLINE_NUMBER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^([0-9]{1,2}(?:\.[0-9]{1,2})+)\.?\s+[\p{Lu}\p{Lo}]").expect("a valid pattern"));

const LONGEST_HEADING_WORDS: usize = 4;

pub fn refine(mut blocks: Vec<Block>, lines: &[&str]) -> Vec<Block> {
    let mut previous_line = 0;
    for block in blocks.iter_mut().filter(|block| !matches!(block.kind, Kind::Code { .. } | Kind::OpenComment)) {
        // A line of HTML can hold any number of blocks, and its markup is not theirs.
        let is_first = std::mem::replace(&mut previous_line, block.line) != block.line;
        refine_block(block, if is_first { lines[block.line - 1] } else { "" });
    }
    blocks.retain(|block| !block.text.is_empty());
    numbered_headings(&mut blocks, lines);
    numbered_paragraphs(&mut blocks);
    blocks
}

fn refine_block(block: &mut Block, typed: &str) {
    block.text = block.text.trim().to_owned();
    if matches!(block.kind, Kind::Paragraph | Kind::Continuation | Kind::Callout) {
        recognise_kind(block, typed);
    }
    let is_table_head =
        block.kind == Kind::Row && block.text.split(": ").all(|cell| cell == "#" || COLUMN.matches(cell));
    if matches!(block.kind, Kind::Heading(_)) {
        block.text = ANCHOR.replace(&block.text, "").into_owned();
    } else if is_table_head || (CONTENTS_ENTRY.is_match(typed) && ids::declared(&block.text).is_none()) {
        block.text.clear();
    }
    if block.text.contains("~~") && !typed.contains("`~~") && !typed.contains("\\~") {
        strike(block);
    }
}

fn recognise_kind(block: &mut Block, typed: &str) {
    let text = block.text.as_str();
    let hashes = text.len() - text.trim_start_matches('#').len();
    let is_callout = block.kind == Kind::Callout;
    let is_bold = typed.starts_with("**")
        && typed.trim_end_matches([':', ' ']).ends_with("**")
        && typed.matches("**").count() == 2;
    let is_title = |title: &str| title.starts_with(char::is_alphabetic) || is_callout;
    if let Some(item) = text.strip_prefix(BULLETS).or(text.strip_prefix("- ").filter(|_| is_callout)) {
        (block.kind, block.text) = (Kind::Item(1), item.trim().to_owned());
    } else if let Some(item) = text.strip_prefix("o\t") {
        (block.kind, block.text) = (Kind::Item(2), item.trim().to_owned());
    } else if hashes > 0 && typed.starts_with('#') && is_title(&text[hashes..]) {
        (block.kind, block.text) = (Kind::Heading(hashes.min(6)), text[hashes..].trim().to_owned());
    } else if is_bold {
        block.kind = Kind::Heading(LABEL_LEVEL);
    } else if text.starts_with("||") || (text.len() > 2 && text.chars().all(|c| "+-=|: ".contains(c))) {
        // The head of a table from Jira, or a rule of one from Pandoc.
        block.text.clear();
    } else if let Some(row) = text.strip_prefix('|').and_then(|row| row.strip_suffix('|')) {
        let cells: Vec<&str> = row.split('|').map(str::trim).collect();
        let is_wrapped = cells[0].is_empty() && block.kind == Kind::Continuation;
        block.kind = if is_wrapped { Kind::Continuation } else { Kind::Row };
        let shown = |cell: &&str| if cell.is_empty() { "\"\"".to_owned() } else { (*cell).to_owned() };
        block.text = cells.iter().map(shown).collect::<Vec<_>>().join(": ");
    } else if is_callout && ids::declared(text).is_some() {
        block.kind = Kind::Paragraph;
    }
}

/// Takes out struck words. If they leave only an id or a remark in brackets, the whole block is struck.
fn strike(block: &mut Block) {
    let left = STRUCK.replace_all(&block.text, "").trim().to_owned();
    let said = ids::leading(&left).map_or(left.as_str(), |found| found.rest).trim_start_matches([':', ' ']);
    let is_remark = said.starts_with(['(', '[', '–', '—', '-']) || (block.kind == Kind::Row && left.starts_with(':'));
    block.is_struck = is_remark || !said.contains(char::is_alphanumeric);
    block.text = if block.is_struck { STRUCK.replace_all(&block.text, "$1 ").trim().to_owned() } else { left };
}

/// In an outline such as `1. Goal`, `2. Requirements`, the outermost list holds the headings.
fn numbered_headings(blocks: &mut [Block], lines: &[&str]) {
    let is_section = |block: &Block| matches!(block.kind, Kind::Heading(_)) && Section::of(&block.text).is_standard();
    let end = blocks.iter().position(is_section).unwrap_or(blocks.len());
    let number = |block: &Block| {
        let digits = lines[block.line - 1].split(['.', ')']).next().filter(|_| block.kind == Kind::Item(1));
        digits.and_then(|digits| digits.parse::<usize>().ok())
    };
    let is_requirements = |block: &Block| matches!(Section::of(&block.text), Section::Requirements(_));
    let has_content = |next: &Block| number(next).is_none_or(|number| number == 1);
    let lists_requirements =
        |pair: &[Block]| number(&pair[0]).is_some() && is_requirements(&pair[0]) && has_content(&pair[1]);
    let is_standard = |block: &&Block| number(block).is_some() && Section::of(&block.text).is_standard();
    if !blocks[..end].windows(2).any(lists_requirements) && blocks[..end].iter().filter(is_standard).count() < 3 {
        return;
    }
    let mut expected = 1;
    for index in 0..end {
        let block = &blocks[index];
        let Some(found) = number(block) else { continue };
        let is_next_section =
            |next: &Block| number(next) == Some(found + 1) && Section::of(&next.text) != Section::Unknown;
        let is_own_heading = found == expected
            && is_short(&block.text)
            && blocks.get(index + 1).is_some_and(|next| has_content(next) || is_next_section(next));
        if is_own_heading || Section::of(&block.text).is_standard() {
            (blocks[index].kind, expected) = (Kind::Heading(2), found + 1);
        }
    }
}

/// Lines such as `2.1 Adding` and `2.1.1 The app shall…` are headings and items.
fn numbered_paragraphs(blocks: &mut [Block]) {
    let number = |block: &Block| OUTLINE_NUMBER.captures(&block.text).map(|found| found[1].to_owned());
    let mut may_continue = false;
    for index in 0..blocks.len() {
        let block = &blocks[index];
        let is_line = block.kind == Kind::Paragraph || (block.kind == Kind::Continuation && may_continue);
        let own = number(block).filter(|_| is_line);
        may_continue = own.is_some() || matches!(block.kind, Kind::Heading(_));
        let Some(own) = own else { continue };
        let has_parts = blocks.get(index + 1).and_then(number).is_some_and(|next| next.starts_with(&format!("{own}.")));
        let is_heading = is_short(&block.text) && (has_parts || Section::of(&block.text) != Section::Unknown);
        blocks[index].kind =
            if is_heading { Kind::Heading((own.split('.').count() + 1).min(6)) } else { Kind::Item(1) };
    }
}

fn is_short(text: &str) -> bool {
    text.split_whitespace().count() <= LONGEST_HEADING_WORDS && !text.ends_with(['.', '。'])
}

//! Flattens Markdown into headings, lines, table rows and code, each with its line number.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use crate::parse::{VERBS, normal_name};

/// The level of a line that is all bold, or ends in a colon. It is below every real heading.
pub const LABEL_LEVEL: usize = 7;

#[derive(Debug)]
pub struct Block {
    pub line: usize,
    pub kind: Kind,
    /// Without its markup.
    pub text: String,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Heading(usize),
    /// The first line of a list item, this many lists deep (from 1).
    Item(usize),
    /// The first line of a paragraph outside any list.
    Paragraph,
    /// A later line of a paragraph or an item.
    Continuation,
    /// A table's row, its cells joined by `: `.
    Row,
    Code {
        language: String,
    },
}

pub fn read(source: &str) -> Vec<Block> {
    let options = Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS;
    // Rules around a section look like front matter, which only the top of the file can be.
    let first = Parser::new_ext(source, options | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS).into_offset_iter().next();
    let front_matter = match first {
        Some((Event::Start(Tag::MetadataBlock(_)), range)) if range.start == 0 => &source[range],
        _ => "",
    };
    let source = &("\n".repeat(front_matter.matches('\n').count()) + &source[front_matter.len()..]);
    let line_starts = std::iter::once(0).chain(source.match_indices('\n').map(|(at, _)| at + 1)).collect();
    let mut reader =
        Reader { source, line_starts, blocks: Vec::new(), next: None, depth: 0, skip_to: 0, last_list_line: 0 };
    for (event, range) in Parser::new_ext(source, options).into_offset_iter() {
        if range.start >= reader.skip_to {
            reader.take(event, range);
        }
    }
    let mut blocks = reader.blocks;
    blocks.iter_mut().for_each(|block| refine(block, source, &reader.line_starts));
    blocks.retain(|block| !block.text.is_empty());
    blocks
}

/// Whether the first line that is not a comment starts like a step.
pub fn looks_like_steps(text: &str) -> bool {
    let first = text.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#'));
    first.and_then(|line| line.strip_prefix("- ")).is_some_and(|step| {
        let verb = step.split(':').next().unwrap_or_default();
        VERBS.contains(&normal_name(verb).as_str())
    })
}

struct Reader<'a> {
    source: &'a str,
    line_starts: Vec<usize>,
    blocks: Vec<Block>,
    /// The kind of block that the next text opens.
    next: Option<Kind>,
    depth: usize,
    skip_to: usize,
    last_list_line: usize,
}

impl Reader<'_> {
    fn take(&mut self, event: Event, range: Range<usize>) {
        match event {
            Event::Start(Tag::TableHead | Tag::HtmlBlock) => self.skip_to = range.end,
            Event::Start(Tag::Heading { level, .. }) => self.next = Some(Kind::Heading(level as usize)),
            Event::Start(Tag::List(_)) => {
                self.depth += 1;
                self.unfenced_steps(range);
            }
            Event::End(TagEnd::List(_)) => self.depth -= 1,
            Event::Start(Tag::Item) => self.next = Some(Kind::Item(self.depth)),
            Event::Start(Tag::Paragraph) if !matches!(self.next, Some(Kind::Item(_))) => {
                self.next = Some(if self.depth == 0 { Kind::Paragraph } else { Kind::Continuation });
            }
            Event::Start(Tag::TableRow) => self.next = Some(Kind::Row),
            Event::Start(Tag::TableCell) if self.next.is_none() => self.text(": ", range.start),
            Event::Start(Tag::CodeBlock(kind)) => {
                let (language, fence_lines) = match kind {
                    CodeBlockKind::Fenced(info) => {
                        (info.split_whitespace().next().unwrap_or_default().to_lowercase(), 1)
                    }
                    CodeBlockKind::Indented => (String::new(), 0),
                };
                let line = self.line_of(range.start) + fence_lines;
                self.blocks.push(Block { line, kind: Kind::Code { language }, text: String::new() });
                self.next = None;
            }
            Event::End(TagEnd::CodeBlock) | Event::SoftBreak | Event::HardBreak => self.next = Some(Kind::Continuation),
            // In `2*3*4` the stars are not emphasis.
            Event::Start(Tag::Emphasis) | Event::End(TagEnd::Emphasis)
                if self.source[..range.start].ends_with(char::is_alphanumeric) =>
            {
                self.text("*", range.start);
            }
            Event::InlineHtml(html) if html.starts_with("<!--") => {}
            Event::Text(text) | Event::Code(text) | Event::InlineHtml(text) => self.text(&text, range.start),
            _ => {}
        }
    }

    /// A list in which every item is a step counts as steps, though it has no fence around it.
    fn unfenced_steps(&mut self, range: Range<usize>) {
        let line = self.line_of(range.start);
        // Any number of lists can open on one line, and the first has told what it holds.
        if std::mem::replace(&mut self.last_list_line, line) == line {
            return;
        }
        let text = &self.source[self.line_starts[line - 1]..range.end];
        let indent = text.len() - text.trim_start().len();
        let mut items =
            text.lines().filter(|line| !line.trim().is_empty() && line.len() - line.trim_start().len() <= indent);
        let is_step = |item: &str| looks_like_steps(item) && item.trim_start()[2..].starts_with(char::is_lowercase);
        if items.next().is_some_and(is_step) {
            self.blocks.push(Block { line, kind: Kind::Code { language: "yaml".into() }, text: text.to_owned() });
            self.depth -= 1;
            self.skip_to = range.end;
        }
    }

    fn text(&mut self, text: &str, at: usize) {
        if let Some(kind) = self.next.take() {
            self.blocks.push(Block { line: self.line_of(at), kind, text: String::new() });
        }
        if let Some(block) = self.blocks.last_mut() {
            block.text.push_str(text);
        }
    }

    fn line_of(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|start| *start <= offset)
    }
}

/// Recognises the bullets and headings that people type and Markdown does not know.
fn refine(block: &mut Block, source: &str, line_starts: &[usize]) {
    if matches!(block.kind, Kind::Code { .. }) {
        return;
    }
    block.text = block.text.trim().to_owned();
    if !matches!(block.kind, Kind::Paragraph | Kind::Continuation) {
        return;
    }
    let typed = source[line_starts[block.line - 1]..].lines().next().unwrap_or_default();
    let text = block.text.as_str();
    let hashes = text.len() - text.trim_start_matches('#').len();
    let is_bold = typed.starts_with("**")
        && typed.trim_end_matches([':', ' ']).ends_with("**")
        && typed.matches("**").count() == 2;
    if let Some(item) = text.strip_prefix(['•', '◦', '▪', '‣', '●', '·', '・', '–', '☐']) {
        (block.kind, block.text) = (Kind::Item(1), item.trim().to_owned());
    } else if hashes > 0 && typed.starts_with('#') && text[hashes..].starts_with(char::is_alphabetic) {
        (block.kind, block.text) = (Kind::Heading(hashes.min(6)), text[hashes..].to_owned());
    } else if is_bold {
        block.kind = Kind::Heading(LABEL_LEVEL);
    }
}

//! Flattens Markdown into headings, lines, table rows and code, each with its line number.

use std::ops::{Range, RangeInclusive};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use super::steps::{is_labelled_prose, looks_like_steps, unescape};
use super::{html, ids, typed, wording};

/// The level of a line that is all bold, or ends in a colon. It is below every real heading.
pub const LABEL_LEVEL: usize = 7;

#[derive(Debug)]
pub struct Block {
    pub line: usize,
    pub kind: Kind,
    /// Without its markup.
    pub text: String,
    /// All of its lines, with the fences of code.
    pub span: RangeInclusive<usize>,
    /// All that it says is struck through.
    pub is_struck: bool,
}

impl Block {
    pub fn new(line: usize, kind: Kind, text: impl Into<String>) -> Self {
        Self { line, kind, text: text.into(), span: line..=line, is_struck: false }
    }

    pub fn extend_to(&mut self, line: usize) {
        self.span = *self.span.start()..=line.max(*self.span.end());
    }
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
    /// Loose text in a block of HTML, such as a call-out.
    Callout,
    /// The rest of the file, after a `<!--` that is never closed.
    OpenComment,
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
    typed::refine(reader.blocks, &source.split('\n').collect::<Vec<_>>())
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
            Event::Start(Tag::HtmlBlock) => {
                self.skip_to = html::block_end(self.source, range.clone());
                self.blocks.extend(html::read(&self.source[range.start..self.skip_to], self.line_of(range.start)));
            }
            Event::Start(Tag::TableHead) => {
                // Markdown has no table without a head, so exports put the first row there.
                let head = self.source[range.clone()].trim_start_matches(['|', '*', ' ']).replace(['\\', '*'], "");
                let is_row = ids::leading(&head).is_some_and(|found| found.id.has_known_prefix())
                    || head.split('|').any(|cell| cell.trim().ends_with('.') && wording::may_be_requirement(cell));
                if is_row {
                    self.next = Some(Kind::Row);
                } else {
                    self.skip_to = range.end;
                }
            }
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
                self.push_code(self.line_of(range.start) + fence_lines, language, "", range);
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
        let is_step = |item: &str| {
            looks_like_steps(item) && !is_labelled_prose(item) && item.trim_start()[2..].starts_with(char::is_lowercase)
        };
        if items.next().is_some_and(is_step) {
            let end = self.line_starts[line - 1] + text.trim_end().len();
            self.push_code(line, "yaml".into(), &unescape(text), range.start..end);
            self.depth -= 1;
            self.skip_to = range.end;
        }
    }

    fn push_code(&mut self, line: usize, language: String, text: &str, range: Range<usize>) {
        let span = self.line_of(range.start)..=self.line_of(range.end.saturating_sub(1).max(range.start));
        self.blocks.push(Block { span, ..Block::new(line, Kind::Code { language }, text) });
    }

    fn text(&mut self, text: &str, at: usize) {
        if let Some(kind) = self.next.take() {
            self.blocks.push(Block::new(self.line_of(at), kind, ""));
        }
        let line = self.line_of(at);
        if let Some(block) = self.blocks.last_mut() {
            block.text.push_str(text);
            block.extend_to(line);
        }
    }

    fn line_of(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|start| *start <= offset)
    }
}

//! Reads the HTML that exports put in Markdown: tables, lists, headings and call-outs.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::blocks::{Block, Kind};

/// A comment, an element that holds no prose, a declaration, or a tag with its slash and name.
static TAG: LazyLock<Regex> = LazyLock::new(|| {
    let hidden = r"<!--.*?(?:-->|$)|<style.*?</style>|<script.*?</script>|<head>.*?</head>|<[!?][^<>]*>";
    Regex::new(&format!(r"(?is){hidden}|<(/?)([a-z][a-z0-9:]*)[^<>]*>")).expect("a valid pattern")
});
static TABLE_TAG: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?i)<(/?)table[^<>]*>").expect("a valid pattern"));

/// Markdown ends a block of HTML at a blank line, but a table goes on to its closing tag.
pub fn block_end(source: &str, block: Range<usize>) -> usize {
    let html = &source[block.clone()];
    if html.trim_start().starts_with("<!--") || TABLE_TAG.captures_iter(html).last().is_none_or(|tag| &tag[1] == "/") {
        return block.end;
    }
    let closing = TABLE_TAG.captures_at(source, block.end).filter(|tag| &tag[1] == "/");
    closing.map_or(block.end, |tag| tag.get_match().end())
}

pub fn read(html: &str, line: usize) -> Vec<Block> {
    let mut reader = Reader { line, ..Reader::default() };
    let mut end = 0;
    for found in TAG.captures_iter(html) {
        let tag = found.get_match();
        reader.text(&html[end..tag.start()]);
        if let Some(name) = found.get(2) {
            reader.tag(&name.as_str().to_lowercase(), found[1].is_empty());
        } else if tag.as_str().starts_with("<!--") && !tag.as_str().ends_with("-->") {
            reader.close();
            reader.blocks.push(Block::new(reader.line, Kind::OpenComment, tag.as_str()));
        }
        reader.line += tag.as_str().matches('\n').count();
        end = tag.end();
    }
    reader.text(&html[end..]);
    reader.close();
    reader.blocks
}

#[derive(Default)]
struct Reader {
    blocks: Vec<Block>,
    open: Option<Block>,
    line: usize,
    list_depth: usize,
    /// A row with no `<td>` is the table's head.
    has_data_cell: bool,
}

impl Reader {
    fn tag(&mut self, name: &str, opens: bool) {
        let open_kind = self.open.as_ref().map(|block| block.kind.clone());
        let in_row = open_kind == Some(Kind::Row);
        match (name, opens) {
            ("tr", true) => self.start(Kind::Row),
            ("tr" | "table", false) => self.close(),
            ("td" | "th", true) => {
                self.has_data_cell |= name == "td";
                self.push("\t");
            }
            ("s" | "del" | "strike", _) => self.push("~~"),
            ("br", _) if matches!(open_kind, Some(Kind::Code { .. })) => self.push("\n"),
            ("p" | "div" | "br" | "li", _) if in_row => self.push(" "),
            _ if in_row => {}
            ("p" | "div" | "br", _) if matches!(open_kind, Some(Kind::Item(_) | Kind::Heading(_))) => self.push(" "),
            ("ul" | "ol", _) => {
                self.close();
                self.list_depth = if opens { self.list_depth + 1 } else { self.list_depth.saturating_sub(1) };
            }
            ("li", true) => self.start(Kind::Item(self.list_depth.max(1))),
            ("p", true) => self.start(Kind::Paragraph),
            ("br", _) if open_kind.is_some() => self.start(Kind::Continuation),
            ("pre", true) => self.start(Kind::Code { language: String::new() }),
            ("h1" | "h2" | "h3" | "h4" | "h5" | "h6", true) => {
                self.start(Kind::Heading(name[1..].parse().unwrap_or(1)))
            }
            ("li" | "p" | "div" | "pre" | "summary" | "h1" | "h2" | "h3" | "h4" | "h5" | "h6", _) => self.close(),
            _ => {}
        }
    }

    fn text(&mut self, html: &str) {
        for line in html.split_inclusive('\n') {
            if self.open.is_none() && !line.trim().is_empty() {
                self.start(Kind::Callout);
            }
            self.push(&html_escape::decode_html_entities(line).replace(['\t', '\u{a0}'], " "));
            if line.ends_with('\n') {
                if self.open.as_ref().is_some_and(|block| block.kind == Kind::Callout) {
                    self.close();
                }
                self.line += 1;
            }
        }
    }

    fn push(&mut self, text: &str) {
        if let Some(block) = &mut self.open {
            block.text.push_str(text);
        }
    }

    fn start(&mut self, kind: Kind) {
        self.close();
        self.has_data_cell = false;
        self.open = Some(Block::new(self.line, kind, ""));
    }

    fn close(&mut self) {
        let Some(mut block) = self.open.take() else { return };
        if !matches!(block.kind, Kind::Code { .. }) {
            let cells = block.text.split('\t').map(|cell| cell.split_whitespace().collect::<Vec<_>>().join(" "));
            block.text = cells.filter(|cell| !cell.is_empty()).collect::<Vec<_>>().join(": ");
        }
        block.extend_to(self.line);
        if block.kind != Kind::Row || self.has_data_cell || super::ids::declared(&block.text).is_some() {
            self.blocks.push(block);
        }
    }
}

//! Finds where a fenced block really starts and ends.

use super::blocks::{Block, first_line};
use super::{edits, labels, wholeness};
use crate::paths;
use crate::text::{indent_of, lines_at};

/// How many later fences are tried as the end of a script that is unfinished at the first.
const ENDINGS_TRIED: usize = 12;

struct Fence<'a> {
    /// What stands before it on its line.
    before: &'a str,
    marks: &'a str,
    info: &'a str,
}

impl<'a> Fence<'a> {
    fn on(line: &'a str) -> Option<Self> {
        let start = line.find("```").or_else(|| line.trim_start().starts_with("~~~").then(|| line.find('~'))?)?;
        let (before, rest) = line.split_at(start);
        let info = rest.trim_start_matches(&rest[..1]);
        Some(Self { before, marks: &rest[..rest.len() - info.len()], info: info.trim() })
    }

    fn starts_line(&self) -> bool {
        self.before.trim_start_matches([' ', '\t', '>']).is_empty()
    }

    /// In mid-line, only a fence with a short info string or after a colon opens a block. Other backticks are prose.
    fn opens(&self) -> bool {
        let words = self.info.split_whitespace().count();
        let is_info = words == 1 && self.info.chars().all(char::is_alphanumeric)
            || words <= 2 && labels::in_info(self.info).is_some() && !self.info.ends_with('.');
        !self.info.contains("```")
            && (self.starts_line() || is_info || words == 0 && self.before.trim_end().ends_with(':'))
    }
}

/// A place where a block may end: its body stops at `body`, and the reply goes on at `rest`.
#[derive(Clone, Copy)]
struct BlockEnd {
    body: usize,
    rest: usize,
}

/// The block that opens on the first line of `text`, and what follows it.
pub(super) fn read(text: &str) -> Option<(Block, &str)> {
    let (line, inside) = first_line(text);
    let fence = Fence::on(line).filter(Fence::opens)?;
    let language = fence.info.split(|c: char| !c.is_ascii_alphanumeric() && c != '.' && c != '/').next().unwrap_or("");
    let mut block = Block {
        language: if language.contains(['.', '/']) { paths::extension(language) } else { language }.to_lowercase(),
        path: labels::in_info(fence.info),
        lead: fence.before.into(),
        ..Block::default()
    };
    // A second fence straight after the first wraps the same file.
    let doubled =
        Fence::on(first_line(inside.trim_start()).0).filter(|inner| inner.starts_line() && !inner.info.is_empty());
    let is_markdown = matches!(block.language.as_str(), "md" | "markdown" | "mdx");
    if block.path.is_none() && (doubled.is_some() || is_markdown && holds_named_fence(inside)) {
        return Some((block, inside));
    }
    let inside = if doubled.is_some() && !is_markdown { first_line(inside.trim_start()).1 } else { inside };
    let marks = doubled.as_ref().filter(|_| !is_markdown).map_or(fence.marks, |inner| inner.marks);

    let margin = if fence.starts_line() { fence.before } else { "" };
    let body = |end: usize| without_margin(&inside[..end], margin);
    let mut endings = endings(inside, marks, is_markdown);
    let mut ending = endings.next();
    block.body = body(ending.map_or(inside.len(), |ending| ending.body));
    if block.is_script() && !block.is_edit() && !wholeness::looks_finished(&block.body) {
        let path = block.path.as_deref().unwrap_or("App.tsx");
        let mut tried = ending.into_iter().chain(endings).take(ENDINGS_TRIED);
        if let Some(better) = tried.find(|ending| wholeness::parses_once_mended(path, &body(ending.body))) {
            block.body = body(better.body);
            ending = Some(better);
        }
    }
    block.is_closed = ending.is_some();
    let mut rest = ending.map_or("", |ending| &inside[ending.rest..]);
    if doubled.is_some() && Fence::on(first_line(rest.trim_start()).0).is_some_and(|outer| outer.info.is_empty()) {
        rest = first_line(rest.trim_start()).1;
    }
    Some((block, rest))
}

/// Whether a Markdown block is the whole reply, wrapped once too often.
fn holds_named_fence(inside: &str) -> bool {
    inside.lines().find_map(Fence::on).is_some_and(|fence| labels::in_info(fence.info).is_some())
}

fn endings<'a>(inside: &'a str, marks: &'a str, is_markdown: bool) -> impl Iterator<Item = BlockEnd> + 'a {
    let mut is_in_edit = false;
    let mut is_in_example = false;
    lines_at(inside).filter_map(move |(start, line)| {
        is_in_edit = edits::is_search_marker(line) || is_in_edit && !edits::is_replace_marker(line);
        let fence = Fence::on(line).filter(|fence| fence.marks[..1] == marks[..1] && !is_in_edit)?;
        let closed = BlockEnd { body: start + fence.before.len(), rest: (start + line.len() + 1).min(inside.len()) };
        let names_file = fence.opens() && labels::in_info(fence.info).is_some();
        let is_short = fence.marks.len() < marks.len();
        if !fence.starts_line() {
            // The closing fence is glued to the last line of code.
            return (!is_short && fence.info.is_empty() && fence.before.ends_with(['}', ';', ')'])).then_some(closed);
        }
        if is_markdown && (is_short || is_in_example || !fence.info.is_empty() && !names_file) {
            is_in_example = !is_short && !fence.info.is_empty();
            return None;
        }
        if fence.info.is_empty() {
            // A shorter fence closes only a reply's last block, which would otherwise stay open.
            return (!is_short || !inside[closed.rest..].contains(&marks[..3]))
                .then_some(BlockEnd { body: start, ..closed });
        }
        // The next block opens before this one has closed, or prose is glued to the closing fence.
        let opens_next = names_file || !fence.info.contains(' ');
        let rest = if opens_next { start } else { closed.body + fence.marks.len() };
        (!is_short).then_some(BlockEnd { body: start, rest })
    })
}

/// Takes off the indent or the quote marks that the fence itself had.
fn without_margin(body: &str, margin: &str) -> String {
    let has_margin = |line: &str| line.starts_with(margin) || margin.starts_with(line) || line == indent_of(line);
    let margin = if body.lines().all(has_margin) { margin } else { "" };
    body.lines().flat_map(|line| [line.strip_prefix(margin).unwrap_or(""), "\n"]).collect()
}

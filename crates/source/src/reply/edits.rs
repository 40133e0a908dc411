//! Applies search-and-replace edits, literally. An edit that could mean two things is refused.

use std::ops::Range;

use super::blocks::Block;
use super::{format_fault, labels};
use crate::diagnostic::line_of;
use crate::text::{indent_of, lines_at};
use crate::{Diagnostic, Files};

const EDIT_FORM: &str = "Write each edit as <<<<<<< SEARCH, the old lines, =======, the new lines, >>>>>>> REPLACE.";

/// Whole lines, each with its line feed.
#[derive(Default)]
struct Edit {
    search: String,
    replace: String,
}

fn is_marker(line: &str, marks: [char; 2], word: &str) -> bool {
    let line = line.trim();
    let rest = line.trim_start_matches(marks);
    line.len() - rest.len() >= 4 && rest.trim().eq_ignore_ascii_case(word)
}

pub(super) fn is_search_marker(line: &str) -> bool {
    is_marker(line, ['<', '-'], "SEARCH")
}

pub(super) fn is_replace_marker(line: &str) -> bool {
    is_marker(line, ['>', '+'], "REPLACE")
}

fn is_divider(line: &str) -> bool {
    is_marker(line, ['='; 2], "") && line.trim().len() <= 9
}

pub(super) fn is_diff(block: &Block) -> bool {
    matches!(block.language.as_str(), "diff" | "patch")
        || block.body.starts_with("--- ") && block.body.contains("\n+++ ")
}

pub(super) fn diff_path(block: &Block) -> Option<String> {
    let header = block.body.lines().find_map(|line| line.strip_prefix("+++ "))?;
    labels::in_info(header.trim_start_matches("b/"))
}

/// The edit that `text` opens with, when no fence is around it, and what follows it.
pub(super) fn read_unfenced(text: &str) -> Option<(Block, &str)> {
    text.lines().next().filter(|line| is_search_marker(line))?;
    let end = lines_at(text).find(|(_, line)| is_replace_marker(line)).map_or(text.len(), |(at, line)| at + line.len());
    Some((Block { body: text[..end].into(), is_closed: true, ..Block::default() }, &text[end..]))
}

pub(super) fn creates(block: &Block) -> bool {
    edits_in(block).is_some_and(|edits| edits[0].search.trim().is_empty())
}

/// The one file in which the block's first edit can be made.
pub(super) fn only_match(block: &Block, base: &Files) -> Option<String> {
    let search = edits_in(block)?.swap_remove(0).search;
    let mut holders = base.texts().filter(|(_, text)| !places(text, &search).is_empty());
    holders.next().filter(|_| holders.next().is_none()).map(|(path, _)| path.into())
}

/// The file's text after all of the block's edits.
pub(super) fn apply(path: &str, text: Option<&str>, block: &Block) -> Result<String, Box<Diagnostic>> {
    let refuse =
        |code, message: String, help: &str| Box::new(format_fault(code, message).in_file(path).with_suggestion(help));
    let edits = edits_in(block)
        .ok_or_else(|| refuse("edit-malformed", format!("an edit of {path} is cut off or malformed"), EDIT_FORM))?;
    let uses_crlf = text.is_some_and(|text| text.contains("\r\n"));
    let mut text = text.map(|text| text.replace("\r\n", "\n"));
    for edit in edits {
        let opening = edit.search.lines().map(str::trim).find(|line| !line.is_empty());
        text = Some(match (text, opening) {
            (None, None) => edit.replace,
            (Some(text), None) if text.trim().is_empty() => edit.replace,
            (None, Some(_)) => {
                return Err(refuse(
                    "edit-no-file",
                    format!("an edit names {path}, which does not exist"),
                    super::WHOLE_FILE,
                ));
            }
            (Some(_), None) => {
                let message = format!("an edit of {path} has an empty SEARCH, which could be anywhere");
                return Err(refuse("edit-ambiguous", message, "Put the lines next to the change in SEARCH."));
            }
            (Some(text), Some(opening)) => match places(&text, &edit.search).as_slice() {
                [place] => replaced(&text, place.clone(), &edit),
                [] => return Err(not_found(path, &text, opening).into()),
                places => {
                    let lines: Vec<_> = places.iter().take(5).map(|at| line_of(&text, at.start).to_string()).collect();
                    let (count, lines) = (places.len(), lines.join(", "));
                    let message = format!(
                        "the SEARCH that starts `{opening}` fits {count} places in {path} (lines {lines}), so no edit was made to that file"
                    );
                    return Err(refuse(
                        "edit-ambiguous",
                        message,
                        "Add the lines around it to SEARCH until it fits one place.",
                    ));
                }
            },
        });
    }
    let text = text.unwrap_or_default();
    Ok(if uses_crlf { text.replace('\n', "\r\n") } else { text })
}

fn not_found(path: &str, text: &str, opening: &str) -> Diagnostic {
    let message = format!("the SEARCH that starts `{opening}` is not in {path}, so no edit was made to that file");
    let fault = format_fault("edit-not-found", message)
        .with_suggestion("Copy the lines to replace exactly as the file has them.");
    let likeness = |line: &str| strsim::sorensen_dice(line, opening);
    let nearest = lines_at(text).map(|(at, line)| (at, likeness(line))).max_by(|a, b| a.1.total_cmp(&b.1));
    match nearest.filter(|(_, likeness)| *likeness > 0.6) {
        Some((at, _)) => fault.at_offset(path, text, at),
        None => fault.in_file(path),
    }
}

/// Where `search` fits, without its last line feed: as whole lines; else within lines; else with other indents.
fn places(text: &str, search: &str) -> Vec<Range<usize>> {
    let search = search.strip_suffix('\n').unwrap_or(search);
    if search.trim().is_empty() {
        return Vec::new();
    }
    let lines: Vec<_> = lines_at(text).collect();
    let as_lines = |search: &str, clean: fn(&str) -> &str| -> Vec<_> {
        let wanted: Vec<_> = search.split('\n').map(clean).collect();
        let fits = |run: &&[(usize, &str)]| run.iter().map(|(_, line)| clean(line)).eq(wanted.iter().copied());
        let span = |run: &[(usize, &str)]| run[0].0..run[run.len() - 1].0 + run[run.len() - 1].1.len();
        lines.windows(wanted.len()).filter(fits).map(span).collect()
    };
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let splits_word = |at: usize| text[..at].ends_with(is_word) && text[at..].starts_with(is_word);
    let within: Vec<_> = text.match_indices(search).map(|(at, _)| at..at + search.len()).collect();
    let within: Vec<_> = within.into_iter().filter(|at| !splits_word(at.start) && !splits_word(at.end)).collect();
    let exact = as_lines(search, |line| line);
    let loose = as_lines(search.trim_matches('\n'), str::trim);
    if !exact.is_empty() {
        exact
    } else if within.len() > 1 || loose.is_empty() {
        within
    } else {
        loose
    }
}

fn replaced(text: &str, mut place: Range<usize>, edit: &Edit) -> String {
    let starts_line = place.start == 0 || text[..place.start].ends_with('\n');
    let first_indent = |lines: &str| indent_of(lines.trim_start_matches('\n')).to_owned();
    let (found, searched) = (first_indent(&text[place.clone()]), first_indent(&edit.search));
    let shift = found.strip_suffix(&searched).filter(|_| starts_line).unwrap_or("");
    let lines = edit.replace.lines().map(|line| if line.is_empty() { String::new() } else { format!("{shift}{line}") });
    if edit.replace.is_empty() && starts_line && text[place.end..].starts_with('\n') {
        place.end += 1;
    }
    [&text[..place.start], &lines.collect::<Vec<_>>().join("\n"), &text[place.end..]].concat()
}

/// At least one edit, or `None` if any is malformed.
fn edits_in(block: &Block) -> Option<Vec<Edit>> {
    let has_markers = block.body.lines().any(is_search_marker);
    let edits = if has_markers { marked_edits(&block.body)? } else { hunks(block)? };
    (!edits.is_empty()).then_some(edits)
}

fn marked_edits(body: &str) -> Option<Vec<Edit>> {
    let mut edits = Vec::new();
    let mut lines = body.lines();
    while let Some(line) = lines.next() {
        if is_divider(line) || is_replace_marker(line) {
            return None;
        }
        if is_search_marker(line) {
            let search = lines_until(&mut lines, is_divider)?;
            edits.push(Edit { search, replace: lines_until(&mut lines, is_replace_marker)? });
        }
    }
    Some(edits)
}

fn lines_until<'a>(lines: &mut impl Iterator<Item = &'a str>, is_end: fn(&str) -> bool) -> Option<String> {
    let mut text = String::new();
    for line in lines {
        if is_search_marker(line) || is_divider(line) || is_replace_marker(line) {
            return is_end(line).then_some(text);
        }
        text.extend([line, "\n"]);
    }
    None
}

/// A unified diff as edits. Models miscount its line numbers, so only the text is used.
fn hunks(block: &Block) -> Option<Vec<Edit>> {
    let is_header = |line: &&str| ["--- ", "+++ ", "diff ", "index "].iter().any(|start| line.starts_with(start));
    let mut edits = vec![Edit::default()];
    for line in block.body.lines().skip_while(is_header) {
        let edit = edits.last_mut()?;
        match line.chars().next() {
            _ if line.starts_with("+++ ") => return None,
            Some('@') if line.starts_with("@@") => edits.push(Edit::default()),
            Some('-') => edit.search.extend([&line[1..], "\n"]),
            Some('+') => edit.replace.extend([&line[1..], "\n"]),
            Some('\\') => {}
            _ => {
                let context = [line.strip_prefix(' ').unwrap_or(line), "\n"];
                edit.search.extend(context);
                edit.replace.extend(context);
            }
        }
    }
    edits.retain(|edit| edit.search != edit.replace);
    block.is_closed.then_some(edits)
}

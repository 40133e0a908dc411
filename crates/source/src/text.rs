//! Lines of source text, and changes to it by byte range.

use std::ops::Range;

/// A range of text and what takes its place.
pub(crate) type Splice = (Range<usize>, String);

/// Applies splices, which must not overlap. Insertions at one place keep their order.
pub(crate) fn splice(text: &str, mut splices: Vec<Splice>) -> Option<String> {
    splices.sort_by_key(|(range, _)| (range.start, range.end));
    let mut result = String::with_capacity(text.len());
    let mut copied = 0;
    for (range, replacement) in splices {
        result += text.get(copied..range.start)?;
        result += &replacement;
        copied = range.end;
    }
    Some(result + text.get(copied..)?)
}

/// The line that holds `at`, without its line feed.
pub(crate) fn line_around(text: &str, at: usize) -> Range<usize> {
    let start = text[..at].rfind('\n').map_or(0, |feed| feed + 1);
    start..text[at..].find('\n').map_or(text.len(), |feed| at + feed)
}

/// Each line with the offset that it starts at.
pub(crate) fn lines_at(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split_inclusive('\n').scan(0, |at, line| {
        *at += line.len();
        Some((*at - line.len(), line.trim_end_matches(['\n', '\r'])))
    })
}

/// `range`, grown to its whole lines if nothing else is on them, so that removing it leaves no gap.
pub(crate) fn with_own_lines(text: &str, range: Range<usize>) -> Range<usize> {
    let (start, end) = (line_around(text, range.start).start, line_around(text, range.end).end);
    let is_alone = text[start..range.start].trim().is_empty() && text[range.end..end].trim().is_empty();
    if is_alone { start..(end + 1).min(text.len()) } else { range }
}

pub(crate) fn indent_of(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

pub(crate) fn is_capitalized(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_uppercase())
}

/// Whether `word` is in a list of words parted by spaces.
pub(crate) fn is_one_of(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == word)
}

/// Whether a line can open a file of script, as no sentence does.
pub(crate) fn opens_code(line: &str) -> bool {
    crate::pattern::regex!(
        r#"^(import\s*([{*"']|type |[\w$]+(,| from ))|export (default|const|let|function|class|async|type|interface|enum|[{*])|(const|let|var) ([\w$]+ *[=:]|[{\[])|(async )?function[ *]+[\w$]+ *[(<]|(class|interface|enum) \w+.*\{|type \w+.* =|["']use \w+["']|/[/*])"#
    )
    .is_match(line)
}

/// The words on each line of a data file, but for its comments.
pub(crate) fn rows(table: &str) -> impl Iterator<Item = std::str::SplitAsciiWhitespace<'_>> {
    table.lines().filter(|line| !line.starts_with('#')).map(str::split_ascii_whitespace)
}

/// The candidate that `name` is most likely a slip for.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    let likeness = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        let overlaps = candidate.len().min(name.len()) >= 4 && (candidate.contains(&name) || name.contains(&candidate));
        strsim::normalized_damerau_levenshtein(&name, &candidate) + if overlaps { 0.25 } else { 0.0 }
    };
    let scored = candidates.into_iter().map(|candidate| (likeness(candidate), candidate));
    scored.filter(|(likeness, _)| *likeness >= 0.65).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, candidate)| candidate)
}

//! Reads the table under `## Access`, which says who may read and write each kind of record.

use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use regex::Regex;

use super::ids;
use crate::{AccessRow, ParseError};

static HEADING: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)^\P{L}*(data )?access\b").expect("a valid pattern"));

/// The names of each column, in the order of [`AccessRow`]'s fields.
const COLUMNS: [&[&str]; 5] =
    [&["records", "record", "table"], &["read"], &["create"], &["change", "update"], &["delete"]];

/// The top-level tables and paragraphs under one Access heading, up to the next heading.
#[derive(Default)]
struct Section {
    tables: Vec<Table>,
    paragraphs: Vec<Range<usize>>,
}

struct Table {
    range: Range<usize>,
    /// Each row's offset and cells. The first is the head.
    rows: Vec<(usize, Vec<String>)>,
}

/// The rows, and the source with that table and the prose beside it blanked. Line numbers stay as they were.
///
/// Lists stay, as does a section with no such table: they hold requirements about access.
pub fn take(mut source: String) -> Result<(Option<Vec<AccessRow>>, String), ParseError> {
    let mut access: Option<Vec<AccessRow>> = None;
    let mut taken = Vec::new();
    for Section { tables, paragraphs } in sections(&source) {
        let taken_before = taken.len();
        for Table { range, rows } in tables {
            let Some(columns) = rows.first().and_then(|(_, head)| column_indexes(head)) else { continue };
            let listed = access.get_or_insert_default();
            for (offset, cells) in &rows[1..] {
                let cells = columns.map(|index| cells.get(index).map_or("", |cell| cell.trim()).to_owned());
                let error = |message: String| ParseError::new(source[..*offset].matches('\n').count() + 1, message);
                if cells.iter().any(String::is_empty) {
                    return Err(error(
                        "this row has an empty cell: say who may, as in `anyone`, `signed in` or `nobody`".into(),
                    ));
                }
                let [records, read, create, change, delete] = cells;
                if listed.iter().any(|row| row.records.eq_ignore_ascii_case(&records)) {
                    return Err(error(format!("`{records}` already has a row in the Access table")));
                }
                listed.push(AccessRow { records, read, create, change, delete });
            }
            taken.push(range);
        }
        if taken.len() > taken_before {
            taken.extend(paragraphs);
        }
    }
    for range in taken {
        let blank: String = source[range.clone()].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }).collect();
        source.replace_range(range, &blank);
    }
    Ok((access, source))
}

fn column_indexes(head: &[String]) -> Option<[usize; 5]> {
    let index = |names: &&[&str]| head.iter().position(|cell| names.contains(&cell.trim().to_lowercase().as_str()));
    COLUMNS.iter().map(index).collect::<Option<Vec<_>>>()?.try_into().ok()
}

fn sections(source: &str) -> Vec<Section> {
    let mut sections: Vec<Section> = Vec::new();
    let (mut is_inside, mut depth) = (false, 0);
    let (mut text, mut rows) = (String::new(), Vec::<(usize, Vec<String>)>::new());
    for (event, range) in Parser::new_ext(source, Options::ENABLE_TABLES).into_offset_iter() {
        match event {
            Event::Start(tag) => {
                depth += 1;
                if depth == 1 {
                    text.clear();
                    rows.clear();
                }
                if matches!(tag, Tag::TableHead | Tag::TableRow) {
                    rows.push((range.start, Vec::new()));
                }
            }
            Event::Text(part) | Event::Code(part) => text.push_str(&part),
            Event::SoftBreak | Event::HardBreak => text.push('\n'),
            Event::End(tag) => {
                depth -= 1;
                match (tag, sections.last_mut().filter(|_| is_inside && depth == 0)) {
                    (TagEnd::TableCell, _) => {
                        rows.last_mut().into_iter().for_each(|row| row.1.push(std::mem::take(&mut text)))
                    }
                    (TagEnd::Heading(_), _) => {
                        is_inside = HEADING.is_match(&text);
                        sections.extend(is_inside.then(Section::default));
                    }
                    (TagEnd::Table, Some(section)) => {
                        section.tables.push(Table { range, rows: std::mem::take(&mut rows) })
                    }
                    // A label such as `**Scenario 1:**` starts another part of the spec.
                    (TagEnd::Paragraph, Some(_)) if is_label(&source[range.clone()]) => is_inside = false,
                    (TagEnd::Paragraph, Some(section)) if text.lines().all(|line| ids::declared(line).is_none()) => {
                        section.paragraphs.push(range);
                    }
                    _ => {}
                }
            }
            _ => {}
        }
    }
    sections
}

fn is_label(paragraph: &str) -> bool {
    paragraph.lines().any(|line| {
        let line = line.replace("**", "");
        super::gherkin::scenario_title(&line, false).is_some()
            || super::sections::Section::of(line.split(':').next().unwrap_or_default()).is_standard()
    })
}

//! YAML as a tree that keeps line numbers and the text that was typed.

use std::sync::LazyLock;

use regex::Regex;
use saphyr_parser::{Event, Parser, ScalarStyle, Span};

use crate::ParseError;

const MAX_DEPTH: usize = 32;

pub const QUOTE_IT: &str = "put the text in double quotes";

// YAML would read the braces of `{ text: ${unique} }` as a map, so two non-characters stand in for them meanwhile.
static VARIABLE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$\{([\w. ]*)\}").expect("a valid pattern"));
static MASKED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("\\$\u{fdd0}([\\w. ]*)\u{fdd1}").expect("a valid pattern"));

/// `Order #12` and `Sort by # of votes` are text. `Save # the form` has a comment.
static CUT_SHORT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^\s+#(\S|\s*$|\s+\d|\s+of\b)").expect("a valid pattern"));

#[derive(Debug)]
pub struct Node {
    pub line: usize,
    pub value: Value,
}

#[derive(Debug)]
pub enum Value {
    /// Nothing was typed.
    Empty,
    Text {
        text: String,
        quoted: bool,
    },
    List(Vec<Node>),
    /// In the order written, repeated keys included.
    Map(Vec<(String, Node)>),
}

impl Node {
    pub fn error(&self, message: impl Into<String>) -> ParseError {
        ParseError::new(self.line, message)
    }
}

/// The one document in `text`.
pub fn read(text: &str) -> Result<Node, ParseError> {
    // At the end of the text, the parser's marks can lie on a line that is not there.
    let lines = text.split('\n').count();
    document(text).map_err(|error| ParseError { line: error.line.clamp(1, lines), ..error })
}

fn document(text: &str) -> Result<Node, ParseError> {
    let masked = VARIABLE.replace_all(text, "$$\u{fdd0}${1}\u{fdd1}");
    let lines: Vec<&str> = masked.lines().collect();
    let mut reader = Reader { events: Parser::new_from_str(&masked), lines: &lines, cursor: (0, 0, "") };
    let mut root = None;
    loop {
        match reader.next()? {
            (Event::StreamEnd, _) => return Ok(root.unwrap_or(Node { line: 1, value: Value::Empty })),
            (Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd, _) => {}
            // A last `---` with nothing after it loses no step.
            (Event::Scalar(text, ScalarStyle::Plain, ..), _) if root.is_some() && text.is_empty() => {}
            (_, span) if root.is_some() => {
                return Err(ParseError::new(span.start.line(), "steps are one list: remove the `---` above this line"));
            }
            (event, span) => root = Some(reader.node(event, span, 0)?),
        }
    }
}

struct Reader<'a> {
    events: Parser<'a, saphyr_parser::StrInput<'a>>,
    lines: &'a [&'a str],
    /// A line, a column, and the text from there on. It keeps a line of many values from being walked once for each.
    cursor: (usize, usize, &'a str),
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Result<(Event<'a>, Span), ParseError> {
        let event = self.events.next_event().unwrap_or(Ok((Event::StreamEnd, Span::default())));
        event.map_err(|error| {
            let seen_at = error.marker().line().clamp(1, self.lines.len().max(1));
            // A bracket left open is noticed only on a later line.
            let line = unclosed_bracket(&self.lines[..seen_at.min(self.lines.len())]).unwrap_or(seen_at);
            let advice = format!("check its brackets and indentation, or {QUOTE_IT} if it holds a colon or a symbol");
            ParseError::new(line, format!("this is not valid YAML ({}): {advice}", error.info()))
        })
    }

    fn node(&mut self, event: Event<'a>, span: Span, depth: usize) -> Result<Node, ParseError> {
        let line = span.start.line();
        if depth > MAX_DEPTH {
            return Err(ParseError::new(line, format!("this is nested more than {MAX_DEPTH} levels deep")));
        }
        let value = match event {
            Event::Scalar(text, style, 0, None) => self.scalar(&text, style, span)?,
            Event::SequenceStart(0, None) => {
                let mut items = Vec::new();
                loop {
                    match self.next()? {
                        (Event::SequenceEnd, _) => break Value::List(items),
                        (event, span) => items.push(self.node(event, span, depth + 1)?),
                    }
                }
            }
            Event::MappingStart(0, None) => Value::Map(self.entries(depth + 1)?),
            _ => {
                let message = format!("YAML gives a leading `&`, `*` or `!` a meaning of its own: {QUOTE_IT}");
                return Err(ParseError::new(line, message));
            }
        };
        Ok(Node { line, value })
    }

    fn entries(&mut self, depth: usize) -> Result<Vec<(String, Node)>, ParseError> {
        let mut entries = Vec::new();
        loop {
            let key = match self.next()? {
                (Event::MappingEnd, _) => return Ok(entries),
                (event, span) => self.node(event, span, depth)?,
            };
            let Value::Text { text, .. } = key.value else {
                return Err(key.error(format!("a name is missing before the colon; if this is text, {QUOTE_IT}")));
            };
            let (event, span) = self.next()?;
            let value = self.node(event, span, depth)?.value;
            entries.push((text, Node { line: key.line, value }));
        }
    }

    fn rest_of_line(&mut self, line: usize, column: usize) -> &'a str {
        let (from, rest) = match self.cursor {
            (same, from, rest) if same == line && from <= column => (from, rest),
            _ => (0, self.lines.get(line.wrapping_sub(1)).copied().unwrap_or_default()),
        };
        let rest = rest.char_indices().nth(column - from).map_or("", |(at, _)| &rest[at..]);
        self.cursor = (line, column, rest);
        rest
    }

    fn scalar(&mut self, text: &str, style: ScalarStyle, span: Span) -> Result<Value, ParseError> {
        let text = MASKED.replace_all(text, "$${${1}}").into_owned();
        if style != ScalarStyle::Plain {
            return Ok(Value::Text { text, quoted: true });
        }
        if text.is_empty() {
            return Ok(Value::Empty);
        }
        let line = span.end.line();
        if CUT_SHORT.is_match(self.rest_of_line(line, span.end.col())) {
            return Err(ParseError::new(line, format!("YAML would cut `{text}` short at the `#`: {QUOTE_IT}")));
        }
        if span.start.line() != line {
            if let Some(start) = unclosed_bracket(&self.lines[..line.min(self.lines.len())]) {
                return Err(ParseError::new(start, "the brackets on this line are not closed"));
            }
            let message = format!("this line would be joined to the one above: start it with `- `, or {QUOTE_IT}");
            return Err(ParseError::new(span.start.line() + 1, message));
        }
        if text.starts_with(['“', '‘', '„']) && text.ends_with(['”', '’', '“']) {
            return Err(ParseError::new(line, format!("{text} has curly quotes: use straight ones (\")")));
        }
        Ok(Value::Text { text, quoted: false })
    }
}

/// The last of these lines that starts a step and opens more brackets than the step closes.
fn unclosed_bracket(lines: &[&str]) -> Option<usize> {
    let mut open: Option<(usize, isize)> = None;
    for (index, line) in lines.iter().enumerate() {
        if line.trim_start().starts_with("- ") {
            if let Some((start, 1..)) = open {
                return Some(start);
            }
            open = Some((index + 1, 0));
        }
        if let Some((_, depth)) = &mut open {
            let unquoted: String = line.split('"').step_by(2).collect();
            *depth += unquoted.matches(['{', '[']).count() as isize - unquoted.matches(['}', ']']).count() as isize;
        }
    }
    open.filter(|(_, depth)| *depth > 0).map(|(start, _)| start)
}

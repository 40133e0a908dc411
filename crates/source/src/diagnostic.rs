//! The one description of a fault, for the terminal, JSON and the fix prompt.

use std::fmt::{self, Write};

use serde::{Deserialize, Serialize};

/// Lines shown on each side of a fault.
const FRAME_CONTEXT: usize = 2;
/// Characters shown of each line in a frame.
const FRAME_WIDTH: usize = 160;

/// The stage at which a fault shows, which decides the fixer's instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DiagnosticKind {
    /// The reply does not hold whole, usable files.
    Format,
    Import,
    Transpile,
    Type,
    Runtime,
    /// The back end's SQL fails, or the code does not fit its schema.
    Database,
}

impl fmt::Display for DiagnosticKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Format => "format",
            Self::Import => "import",
            Self::Transpile => "transpile",
            Self::Type => "type",
            Self::Runtime => "runtime",
            Self::Database => "database",
        })
    }
}

/// A fault that no rule could repair.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    #[serde(rename = "type")]
    pub kind: DiagnosticKind,
    /// A stable name for this sort of fault, such as `unknown-export`.
    pub code: String,
    /// `None` where the fault is the whole reply's.
    pub file: Option<String>,
    /// Counted from 1 within the file.
    pub line: Option<u32>,
    /// Counted from 1, in characters.
    pub column: Option<u32>,
    pub message: String,
    /// The package that the fault concerns.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub library: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suggestion: Option<String>,
    /// The numbered source lines around the fault.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub frame: Option<String>,
}

impl Diagnostic {
    pub fn new(kind: DiagnosticKind, code: &str, message: impl Into<String>) -> Self {
        Self {
            kind,
            code: code.into(),
            file: None,
            line: None,
            column: None,
            message: message.into(),
            library: None,
            suggestion: None,
            frame: None,
        }
    }

    pub fn in_file(mut self, file: &str) -> Self {
        self.file = Some(file.into());
        self
    }

    /// Places the fault at a byte offset of the file's `text`, with a code frame.
    pub fn at_offset(self, file: &str, text: &str, offset: usize) -> Self {
        let before = &text[..text.floor_char_boundary(offset)];
        let column = before.rsplit('\n').next().map_or(0, |start| start.chars().count()) + 1;
        self.at(file, text, line_of(text, offset), column as u32)
    }

    /// Places the fault at a line and column of the file's `text`, both counted from 1, with a code frame.
    pub fn at(mut self, file: &str, text: &str, line: u32, column: u32) -> Self {
        self.line = Some(line);
        self.column = Some(column);
        self.frame = Self::code_frame(text, line, column);
        self.in_file(file)
    }

    pub fn with_library(mut self, library: &str) -> Self {
        self.library = Some(library.into());
        self
    }

    pub fn with_suggestion(mut self, suggestion: impl Into<String>) -> Self {
        self.suggestion = Some(suggestion.into());
        self
    }

    /// The lines around a place, numbered, with a caret under it. `None` if `text` has no such line.
    pub fn code_frame(text: &str, line: u32, column: u32) -> Option<String> {
        let (line, column) = (line as usize, (column as usize).saturating_sub(1));
        text.split('\n').nth(line.checked_sub(1)?)?;
        let skipped = if column < FRAME_WIDTH { 0 } else { column - FRAME_WIDTH / 2 };
        let width = (line + FRAME_CONTEXT).to_string().len();
        let numbered = (1..=line + FRAME_CONTEXT).zip(text.lines());
        let mut frame = String::new();
        for (number, source) in numbered.skip(line.saturating_sub(FRAME_CONTEXT + 1)) {
            // A control character in untrusted code must not reach the terminal.
            let shown = source.chars().skip(skipped).take(FRAME_WIDTH).map(|c| if c.is_control() { ' ' } else { c });
            let mark = if number == line { '>' } else { ' ' };
            let _ = writeln!(frame, "{}", format!("{mark} {number:width$} | {}", String::from_iter(shown)).trim_end());
            if number == line {
                let _ = writeln!(frame, "  {:width$} | {}^", "", " ".repeat(column - skipped));
            }
        }
        Some(frame.trim_end().into())
    }

    /// The fault in full, as plain text for a person or a model.
    pub fn render(&self) -> String {
        let mut text = self.to_string();
        for (label, part) in [("", &self.frame), ("library: ", &self.library), ("help: ", &self.suggestion)] {
            if let Some(part) = part {
                let _ = write!(text, "\n{label}{part}");
            }
        }
        text
    }
}

/// One line: the place, the kind and the message.
impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(file) = &self.file {
            f.write_str(file)?;
            for number in self.line.iter().chain(&self.column) {
                write!(f, ":{number}")?;
            }
            f.write_str(": ")?;
        }
        write!(f, "{} error: {}", self.kind, self.message.replace(char::is_control, " "))
    }
}

/// The line, counted from 1, that a byte offset lies on.
pub(crate) fn line_of(text: &str, offset: usize) -> u32 {
    text.bytes().take(offset).filter(|&byte| byte == b'\n').count() as u32 + 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn renders_place_frame_and_help() {
        let text = "one\r\ntwo\r\nthree\r\né = tarif;\r\nfive";
        let fault = Diagnostic::new(DiagnosticKind::Runtime, "undefined-name", "`tarif` is not defined")
            .at_offset("App.tsx", text, text.find("tarif").unwrap())
            .with_suggestion("Did you mean `tariff`?");
        insta::assert_snapshot!(fault.render(), @r"
        App.tsx:4:5: runtime error: `tarif` is not defined
          2 | two
          3 | three
        > 4 | é = tarif;
            |     ^
          5 | five
        help: Did you mean `tariff`?
        ");
    }

    #[test]
    fn a_long_line_is_cut_around_the_fault() {
        let text = format!("{}X\u{1b}{}", "a".repeat(900), "b".repeat(900));
        let frame = Diagnostic::code_frame(&text, 1, 901).unwrap();
        let (source, caret) = frame.split_once('\n').unwrap();
        assert_eq!(source.find('X'), caret.find('^'));
        assert!(source.len() < 200 && !source.contains('\u{1b}'));
    }
}

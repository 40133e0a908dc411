//! What a command hands back, and how that becomes output and an exit code.

use std::fmt::Display;
use std::io::Write;
use std::process::ExitCode;

use anstyle::{AnsiColor, Style};
use serde::Serialize;
use serde_json::{Value, json};
use vibeproof_disk::DiskError;

pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const CAUTION: Style = AnsiColor::Yellow.on_default().bold();
pub const FAINT: Style = Style::new().dimmed();

/// A command did its job. `fine` is its verdict on the app.
pub struct Outcome {
    pub fine: bool,
    pub json: Value,
    /// For people. Styles are stripped when stdout is not a terminal.
    pub text: String,
}

impl Outcome {
    pub fn new(fine: bool, json: &impl Serialize, text: impl Into<String>) -> Result<Self, Failure> {
        Ok(Self { fine, json: serde_json::to_value(json).map_err(Failure::ours)?, text: text.into() })
    }

    /// For a command that has said everything while it ran.
    pub fn silent() -> Self {
        Self { fine: true, json: Value::Null, text: String::new() }
    }
}

/// A command could not do its job.
#[derive(Debug)]
pub struct Failure {
    pub message: String,
    pub code: u8,
    /// An object with the fields that this command's JSON always has.
    pub fields: Value,
}

impl Failure {
    /// Bad usage or input.
    pub fn usage(cause: impl Display) -> Self {
        Self { message: cause.to_string(), code: 2, fields: json!({}) }
    }

    /// A key, a model, the browser, the network or the disk.
    pub fn ours(cause: impl Display) -> Self {
        Self { code: 3, ..Self::usage(cause) }
    }

    pub fn with_fields(self, mut fields: Value) -> Self {
        for (name, value) in self.fields.as_object().into_iter().flatten() {
            fields[name] = value.clone();
        }
        Self { fields, ..self }
    }
}

impl From<DiskError> for Failure {
    fn from(error: DiskError) -> Self {
        Self::usage(error)
    }
}

pub fn finish(result: Result<Outcome, Failure>, as_json: bool) -> ExitCode {
    let (code, json, text) = match result {
        Ok(outcome) => (u8::from(!outcome.fine), outcome.json, outcome.text),
        Err(Failure { message, code, mut fields }) => {
            anstream::eprintln!("{BAD}error:{BAD:#} {message}");
            fields["error"] = message.into();
            (code, fields, String::new())
        }
    };
    // A reader that closed the pipe has seen enough, so a failed write is not an error.
    let _ = match as_json {
        true if !json.is_null() => writeln!(std::io::stdout(), "{json:#}"),
        false if !text.is_empty() => writeln!(anstream::stdout(), "{}", text.trim_end()),
        _ => Ok(()),
    };
    ExitCode::from(code)
}

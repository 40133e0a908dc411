//! Parses one script within the limits, and says where it is broken.

use oxc::allocator::Allocator;
use oxc::ast::ast::Program;
use oxc::diagnostics::OxcDiagnostic;
use oxc::parser::Parser;
use oxc::span::SourceType;

use crate::{limits, nesting, paths};

/// How a script is parsed. Models put types in `.jsx` files and JSX in `.js` files, so only `.ts` goes without JSX.
pub fn source_type(path: &str) -> SourceType {
    let typed = if matches!(paths::extension(path), "ts" | "mts") { SourceType::ts() } else { SourceType::tsx() };
    typed.with_module(true)
}

/// One parser error.
#[derive(Clone, Debug)]
pub(crate) struct SyntaxError {
    pub message: String,
    pub help: Option<String>,
    /// The earliest place that it names, such as the tag that was left open.
    pub start: usize,
    /// The furthest place that it names, which is how far the parser got.
    pub at: usize,
}

impl SyntaxError {
    pub fn new(error: &OxcDiagnostic, text: &str) -> Self {
        let places = || error.labels.iter().map(|label| text.floor_char_boundary(label.offset() as usize));
        Self {
            message: error.message.to_string(),
            help: error.help.as_deref().map(Into::into),
            start: places().min().unwrap_or(text.len()),
            at: places().max().unwrap_or(text.len()),
        }
    }
}

/// Why a script has no syntax tree.
#[derive(Clone, Debug)]
pub(crate) enum Unparsed {
    TooLarge,
    TooDeep {
        at: usize,
    },
    /// Never empty, and in the order of the text.
    Errors(Vec<SyntaxError>),
}

pub(crate) fn parse<'a>(arena: &'a Allocator, path: &str, text: &'a str) -> Result<&'a Program<'a>, Unparsed> {
    if text.len() > limits::SCRIPT_BYTES {
        return Err(Unparsed::TooLarge);
    }
    if let Some(at) = nesting::rough_excess(text) {
        return Err(Unparsed::TooDeep { at });
    }
    let parsed = Parser::new(arena, text, source_type(path)).parse();
    let mut errors: Vec<_> = parsed.diagnostics.errors().map(|error| SyntaxError::new(error, text)).collect();
    if !errors.is_empty() {
        errors.sort_by_key(|error| error.at);
        return Err(Unparsed::Errors(errors));
    }
    match nesting::excess(&parsed.program) {
        Some(at) => Err(Unparsed::TooDeep { at }),
        None => Ok(arena.alloc(parsed.program)),
    }
}

/// Parses only to see whether it can be done.
pub(crate) fn check(path: &str, text: &str) -> Result<(), Unparsed> {
    parse(&Allocator::default(), path, text).map(drop)
}

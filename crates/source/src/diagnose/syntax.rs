//! Diagnoses for text that is not valid code.

use std::collections::BTreeMap;

use oxc::ast::AstKind;
use oxc::ast::ast::Statement;
use oxc::span::{GetSpan, Span};

use crate::parse::{SyntaxError, Unparsed};
use crate::script::Script;
use crate::text::line_around;
use crate::{Diagnostic, DiagnosticKind, diagnostic, limits};

/// Errors after the first few only follow from them.
const ERRORS_PER_FILE: usize = 3;

pub(super) fn unparsed(path: &str, text: &str, why: &Unparsed) -> Vec<Diagnostic> {
    let limit = |message: String| Diagnostic::new(DiagnosticKind::Format, "limit", message);
    match why {
        Unparsed::TooLarge => {
            let fault = limit(format!("{path} has {} bytes, past the limit of {}", text.len(), limits::SCRIPT_BYTES));
            vec![fault.in_file(path).with_suggestion("Split the file, or move its data to a JSON file.")]
        }
        Unparsed::TooDeep { at } => {
            let fault = limit(format!("{path} is nested more deeply than the limit of {} levels", limits::NESTING));
            vec![fault.at_offset(path, text, *at).with_suggestion("Flatten the code, or split it into functions.")]
        }
        Unparsed::Errors(errors) if is_cut_off(text, &errors[0]) => {
            let fault =
                Diagnostic::new(DiagnosticKind::Format, "cut-off", format!("{path} stops in the middle of its code"));
            vec![fault.at_offset(path, text, text.trim_end().len()).with_suggestion("Write the whole file.")]
        }
        Unparsed::Errors(errors) => {
            // After a wrong closing tag, the parser reads the rest of the file as JSX text.
            let shown = if errors[0].start < errors[0].at { 1 } else { ERRORS_PER_FILE };
            let mut faults: Vec<_> = errors.iter().take(shown).map(|error| fault(path, text, error)).collect();
            faults.dedup_by_key(|fault| fault.line);
            faults
        }
    }
}

fn is_cut_off(text: &str, error: &SyntaxError) -> bool {
    let text = text.trim_end();
    let last = line_around(text, text.len());
    let is_unfinished = text[last.clone()].starts_with([' ', '\t']) || text.ends_with([',', '(', '[', '{', '=']);
    is_unfinished && (error.at >= text.len() || error.at >= last.start && !text.ends_with(['}', ';']))
}

fn fault(path: &str, text: &str, error: &SyntaxError) -> Diagnostic {
    let (start, line) = (diagnostic::line_of(text, error.start), diagnostic::line_of(text, error.at));
    let message =
        if start < line { format!("{} (see also line {start})", error.message) } else { error.message.clone() };
    let is_after_jsx = text[error.at..].starts_with('}')
        && line_around(text, error.at).start == error.at
        && text[..error.at].contains("</");
    let help = is_after_jsx.then(|| "An element or bracket above this line is probably left open.".to_owned());
    Diagnostic {
        suggestion: help.or(error.help.clone()),
        ..Diagnostic::new(DiagnosticKind::Transpile, "syntax", message)
    }
    .at_offset(path, text, error.at)
}

/// Errors that the browser would raise before running anything. A clash among types is not one.
pub(super) fn in_scopes(script: &Script) -> Vec<Diagnostic> {
    let text = script.text;
    let is_type = |at: usize| text[..at].ends_with("type ") || text[..at].ends_with("interface ");
    let errors = script.errors.iter().filter(|error| !is_type(error.start) && !is_type(error.at)).cloned();
    let mut errors: Vec<_> =
        errors.chain(repeats(script)).chain(nested_imports(script)).take(limits::DIAGNOSTICS).collect();
    errors.sort_by_key(|error| error.at);
    errors.dedup_by_key(|error| diagnostic::line_of(text, error.at));
    errors.iter().map(|error| fault(&script.path, text, error)).collect()
}

/// Functions and exports that are there twice. In TypeScript, oxc leaves these to the type checker.
fn repeats(script: &Script) -> Vec<SyntaxError> {
    let functions = script
        .declarations
        .iter()
        .filter(|declared| declared.parameters.is_some())
        .map(|declared| ("declared", declared.name, declared.span));
    let has_body =
        |span: Span| !script.source(span).starts_with("export default function") || script.source(span).ends_with('}');
    let defaults = script
        .links
        .defaults
        .iter()
        .filter(|export| has_body(export.span))
        .map(|export| ("exported", "default", export.span));
    let listed = script.program.body.iter().flat_map(|statement| match statement {
        Statement::ExportNamedDeclaration(export) if !export.export_kind.is_type() => export.specifiers.as_slice(),
        _ => &[],
    });
    let listed = listed.map(|specifier| ("exported", specifier.exported.name().as_str(), specifier.span));
    let inline = script.declarations.iter().filter(|declared| {
        script
            .source(declared.span)
            .strip_prefix("export ")
            .is_some_and(|rest| !rest.starts_with("default ") && !rest.starts_with("enum "))
    });
    let inline = inline.map(|declared| ("exported", declared.name, declared.span));
    let mut seen = BTreeMap::new();
    let repeats = functions.chain(defaults).chain(inline).chain(listed).filter_map(|(how, name, span)| {
        let first = seen.insert((how, name), span.start as usize)?;
        let help = Some("Keep one, or rename the other.".into());
        Some(SyntaxError { message: format!("`{name}` is {how} twice"), help, start: first, at: span.start as usize })
    });
    repeats.collect()
}

fn nested_imports<'s>(script: &'s Script) -> impl Iterator<Item = SyntaxError> + 's {
    let nodes = script.semantic.nodes();
    nodes.iter_enumerated().filter_map(|(id, node)| {
        let is_module_statement = matches!(
            node.kind(),
            AstKind::ImportDeclaration(_) | AstKind::ExportDefaultDeclaration(_) | AstKind::ExportDeclaration(_)
        );
        let is_nested = is_module_statement
            && matches!(nodes.parent_kind(id), AstKind::FunctionBody(_) | AstKind::BlockStatement(_));
        is_nested.then(|| SyntaxError {
            message: "`import` and `export` can stand only at the top level".into(),
            help: Some("Move it out, or close the block above it.".into()),
            start: node.kind().span().start as usize,
            at: node.kind().span().start as usize,
        })
    })
}

pub(super) fn in_json(path: &str, text: &str) -> Option<Diagnostic> {
    let error = serde_json::from_str::<serde::de::IgnoredAny>(text).err()?;
    let fault = Diagnostic::new(DiagnosticKind::Transpile, "syntax", format!("{path} is not valid JSON: {error}"));
    Some(fault.at(path, text, error.line() as u32, error.column() as u32))
}

//! Diagnoses for names that are sure to throw when the code runs.

use oxc::ast::AstKind;
use oxc::semantic::{SymbolFlags, SymbolId};
use oxc::span::Span;

use crate::app::App;
use crate::script::{Role, Script, Use};
use crate::text::nearest;
use crate::{Diagnostic, DiagnosticKind, Entry, limits, origin};

pub(super) fn faults(app: &App, script: &Script) -> Vec<Diagnostic> {
    let undefined = script.free.iter().filter_map(|(name, uses)| undefined(app, script, name, uses));
    let misused = script
        .semantic
        .scoping()
        .symbol_ids()
        .filter_map(|symbol| reassigned(script, symbol).or_else(|| too_early(script, symbol)));
    undefined.chain(misused).take(limits::DIAGNOSTICS).collect()
}

fn fault(script: &Script, code: &str, span: Span, message: String, suggestion: String) -> Diagnostic {
    Diagnostic::new(DiagnosticKind::Runtime, code, message)
        .at_offset(&script.path, script.text, span.start as usize)
        .with_suggestion(suggestion)
}

fn undefined(app: &App, script: &Script, name: &str, uses: &[Use]) -> Option<Diagnostic> {
    let is_exported_type =
        |used: &Use| matches!(script.semantic.nodes().parent_kind(used.node), AstKind::ExportSpecifier(_));
    let used =
        uses.iter().find(|used| !is_exported_type(used) && (used.element().is_some() || !origin::is_global(name)))?;
    if uses.iter().any(|used| matches!(used.role, Role::Probed)) || is_supplied(app, name) {
        return None;
    }
    let scoping = script.semantic.scoping();
    let scope = script.semantic.nodes().get_node(used.node).scope_id();
    let visible = scoping
        .scope_ancestors(scope)
        .flat_map(|scope| scoping.iter_bindings_in(scope))
        .map(|symbol| scoping.symbol_name(symbol));
    let suggestion = match nearest(name, visible.filter(|other| *other != name)) {
        _ if script.has_name(name) => {
            format!("`{name}` is declared only in another scope, or as a type. Pass it in, or declare it here.")
        }
        Some(near) => format!("Did you mean `{near}`?"),
        None => format!("Declare `{name}`, or import it."),
    };
    Some(fault(script, "undefined-name", used.span, format!("`{name}` is not defined"), suggestion))
}

/// Whether the app sets the global itself, or a project's page or config could.
fn is_supplied(app: &App, name: &str) -> bool {
    let assignments = ["window", "globalThis", "any)"].map(|owner| format!("{owner}.{name} ="));
    let has_page = matches!(app.entry, Some(Entry::Script { page: Some(_), .. }));
    app.files.texts().any(|(path, text)| {
        let is_setup =
            has_page && (path.ends_with("index.html") || path.starts_with("vite.config.") || path.ends_with(".d.ts"));
        let mut words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
        assignments.iter().any(|assignment| text.contains(assignment)) || is_setup && words.any(|word| word == name)
    })
}

fn reassigned(script: &Script, symbol: SymbolId) -> Option<Diagnostic> {
    let scoping = script.semantic.scoping();
    let flags = scoping.symbol_flags(symbol);
    let write = scoping
        .get_resolved_references(symbol)
        .find(|reference| reference.is_write() && (flags.is_const_variable() || flags.is_import()))?;
    let name = scoping.symbol_name(symbol);
    let mut letters = name.chars();
    let setter = format!("set{}{}", letters.next()?.to_uppercase(), letters.as_str());
    let suggestion = match (script.has_name(&setter), flags.is_import()) {
        (true, _) => format!("It is state: call `{setter}(…)` instead."),
        (false, true) => "Only the module that declares it can change it.".into(),
        (false, false) => "Declare it with `let`, or keep it in state if the page shows it.".into(),
    };
    Some(fault(
        script,
        "constant-assigned",
        script.semantic.reference_span(write),
        format!("`{name}` is a constant, and is assigned to"),
        suggestion,
    ))
}

fn too_early(script: &Script, symbol: SymbolId) -> Option<Diagnostic> {
    let (scoping, nodes) = (script.semantic.scoping(), script.semantic.nodes());
    let flags = scoping.symbol_flags(symbol);
    if !flags.intersects(SymbolFlags::BlockScopedVariable | SymbolFlags::Class) || flags.contains(SymbolFlags::Ambient)
    {
        return None;
    }
    let declared = scoping.symbol_span(symbol);
    let early = scoping.get_resolved_references(symbol).find(|reference| {
        let node = reference.node_id();
        script.semantic.reference_span(reference).start < declared.start
            && reference.is_value()
            && !matches!(
                nodes.parent_kind(node),
                AstKind::ExportSpecifier(_) | AstKind::TSTypeQuery(_) | AstKind::TSQualifiedName(_)
            )
            && script.function_around(node) == script.function_around(scoping.symbol_declaration(symbol))
    })?;
    let (name, line) = (scoping.symbol_name(symbol), crate::diagnostic::line_of(script.text, declared.start as usize));
    let message = format!("`{name}` is used before its declaration on line {line}");
    Some(fault(
        script,
        "used-before-declared",
        script.semantic.reference_span(early),
        message,
        "Move the declaration above this use.".into(),
    ))
}

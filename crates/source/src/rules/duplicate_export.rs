//! Drops a second export of the same thing: `export default App` after `export default function App`.

use oxc::ast::ast::{ExportDefaultDeclaration, Statement};
use oxc::span::{GetSpan, Span};

use crate::app::App;
use crate::fix::Fix;
use crate::linkage::name_of_default;
use crate::paths;
use crate::script::Script;

pub(super) fn find(_: &App, script: &Script) -> Vec<Fix> {
    let drop = |span, name: &str| {
        Fix::new(script, span, format!("dropped a second export of `{name}`")).remove(script.text, span)
    };
    let defaults = &script.links.defaults;
    let is_exported = |name: &str| {
        script.declaration(name).is_some_and(|declared| {
            matches!(script.statement_around(declared.span), Some(Statement::ExportDeclaration(_)))
        })
    };
    let repeats = script.program.body.iter().filter_map(|statement| match statement {
        Statement::ExportDefaultDeclaration(export) if export.declaration.is_expression() => {
            let name = name_of_default(export)?;
            let is_kept = |other: &&&ExportDefaultDeclaration| {
                !other.declaration.is_expression() || other.span.start < export.span.start
            };
            defaults
                .iter()
                .filter(is_kept)
                .any(|other| name_of_default(other) == Some(name))
                .then(|| drop(export.span, name))
        }
        Statement::ExportNamedDeclaration(export) => {
            let first = export.specifiers.first()?.exported.name();
            let is_repeat = export
                .specifiers
                .iter()
                .all(|named| named.local.name() == named.exported.name() && is_exported(&named.local.name()));
            is_repeat.then(|| drop(export.span, &first))
        }
        _ => None,
    });
    repeats.chain(parts_exported_by_default(script)).collect()
}

/// Several files were run together into `App.tsx`, each with its own default export.
fn parts_exported_by_default(script: &Script) -> Vec<Fix> {
    let defaults = &script.links.defaults;
    let has_app = paths::module_name(&script.path) == "App"
        && defaults.iter().any(|export| name_of_default(export) == Some("App"));
    let parts = defaults.iter().filter(|_| has_app).filter_map(|export| {
        let name = name_of_default(export).filter(|name| *name != "App")?;
        let fix = Fix::new(script, export.span, format!("kept `App` as the default export, and not `{name}`"));
        let keywords = Span::new(export.span.start, export.declaration.span().start);
        Some(if export.declaration.is_expression() {
            fix.remove(script.text, export.span)
        } else {
            fix.replace(keywords, "")
        })
    });
    parts.collect()
}

#[cfg(test)]
mod tests {
    use crate::testing::{fixes, leaves};

    #[test]
    fn cases() {
        let app = "export const a = 1;\nexport default function App() {}\n";
        fixes("duplicate-export", &format!("{app}export default App;\n"), app);
        fixes("duplicate-export", &format!("{app}export {{ a }};\n"), app);
        fixes(
            "duplicate-export",
            &format!("export default function Row() {{}}\n{app}"),
            &format!("function Row() {{}}\n{app}"),
        );
        leaves(&format!("{app}export {{ App, a as b }};\n"));
    }
}

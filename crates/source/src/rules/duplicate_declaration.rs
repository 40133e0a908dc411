//! Drops a declaration that repeats an earlier one in the same block, word for word.

use oxc::ast::AstKind;
use oxc::ast::ast::Statement;
use oxc::span::GetSpan;

use crate::app::App;
use crate::fix::Fix;
use crate::script::Script;

pub(super) fn find(_: &App, script: &Script) -> Vec<Fix> {
    let blocks = script.semantic.nodes().iter().filter_map(|node| match node.kind() {
        AstKind::Program(program) => Some(&program.body),
        AstKind::FunctionBody(body) => Some(&body.statements),
        _ => None,
    });
    let mut fixes = Vec::new();
    for statements in blocks {
        let mut seen = std::collections::BTreeSet::new();
        for statement in statements.iter().filter(|statement| cannot_repeat(statement)) {
            if !seen.insert(script.source(statement.span())) {
                fixes.push(
                    Fix::new(script, statement.span(), "dropped a repeated declaration")
                        .remove(script.text, statement.span()),
                );
            }
        }
    }
    fixes
}

fn cannot_repeat(statement: &Statement) -> bool {
    match statement {
        Statement::VariableDeclaration(variables) => !variables.kind.is_var(),
        Statement::FunctionDeclaration(_) | Statement::ClassDeclaration(_) | Statement::ExportDeclaration(_) => true,
        Statement::ExportDefaultDeclaration(export) => !export.declaration.is_expression(),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{fixes, leaves, refuses};

    #[test]
    fn cases() {
        let app = |body: &str| format!("export default function App() {{\n{body}}}");
        fixes("duplicate-declaration", &app("  const a = 1;\n  const a = 1;\n"), &app("  const a = 1;\n"));
        leaves(&app("  const a = 1;\n  { const a = 1; }\n  alert(a);\n  alert(a);\n"));
        refuses("syntax", &app("  const a = 1;\n  const a = 2;\n"));
    }
}

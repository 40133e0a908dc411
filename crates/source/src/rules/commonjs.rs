//! Turns `require` and `module.exports`, which no browser has, into imports and exports.

use oxc::ast::AstKind;
use oxc::ast::ast::*;
use oxc::span::{GetSpan, Span};

use crate::app::App;
use crate::fix::Fix;
use crate::linkage::{DEFAULT, NAMESPACE};
use crate::paths;
use crate::script::{Role, Script, Use};

pub(super) fn find(app: &App, script: &Script) -> Vec<Fix> {
    let uses = |name| script.unguarded_uses(name);
    let imports = uses("require").filter_map(|used| import(app, script, used));
    imports.chain(uses("module").chain(uses("exports")).filter_map(|used| export(script, used))).collect()
}

fn import(app: &App, script: &Script, used: &Use) -> Option<Fix> {
    let Role::Called(call) = used.role else { return None };
    let [Argument::StringLiteral(source)] = &call.arguments[..] else { return None };
    let source = source.value.as_str();
    let fix = Fix::new(script, call.span, format!("imported {source} in place of requiring it"));
    let has_default = app.exports(script, source).is_none_or(|exports| exports.contains(DEFAULT));
    let whole = if has_default { DEFAULT } else { NAMESPACE };
    let statement = script.statement_around(call.span)?;
    let parent = script.semantic.nodes().ancestor_kinds(used.node).nth(1)?;
    let is_alone = matches!(statement, Statement::VariableDeclaration(all) if all.declarations.len() == 1 && all.declarations[0].span == parent.span());
    match parent {
        AstKind::ExpressionStatement(_) if parent.span() == statement.span() => {
            Some(fix.replace(statement.span(), format!("import {source:?};")))
        }
        AstKind::VariableDeclarator(variable) if is_alone => {
            let fix = fix.remove(script.text, statement.span());
            match &variable.id {
                BindingPattern::ObjectPattern(pattern) if pattern.rest.is_none() => {
                    pattern.properties.iter().try_fold(fix, |fix, property| {
                        let BindingPattern::BindingIdentifier(local) = &property.value else { return None };
                        Some(fix.import(source, &property.key.static_name()?, &local.name))
                    })
                }
                BindingPattern::BindingIdentifier(local) => Some(fix.import(source, whole, &local.name)),
                _ => None,
            }
        }
        _ => {
            let local = script.fresh_name(&format!(
                "{}Module",
                paths::module_name(source).replace(|c: char| !c.is_ascii_alphabetic(), "")
            ));
            let is_member = matches!(parent, AstKind::StaticMemberExpression(_));
            Some(fix.replace(call.span, &local).import(source, if is_member { NAMESPACE } else { whole }, &local))
        }
    }
}

fn export(script: &Script, used: &Use) -> Option<Fix> {
    let Statement::ExpressionStatement(statement) = script.statement_around(used.span)? else { return None };
    let Expression::AssignmentExpression(assignment) = &statement.expression else { return None };
    let target = script.source(assignment.left.span()).trim_start_matches("module.").strip_prefix("exports")?;
    let value = script.source(assignment.right.span());
    let is_list = matches!(&assignment.right, Expression::ObjectExpression(object)
        if object.properties.iter().all(|kind| matches!(kind, ObjectPropertyKind::ObjectProperty(property) if property.shorthand)));
    let fix = Fix::new(script, statement.span, "replaced a CommonJS export");
    let start = Span::new(statement.span.start, assignment.right.span().start);
    Some(match target.strip_prefix('.') {
        None if is_list => fix.replace(start, "export "),
        None | Some(DEFAULT) => fix.replace(start, "export default "),
        Some(name) if name == value => fix.replace(assignment.span, format!("export {{ {name} }}")),
        Some(name) => fix.replace(start, format!("export const {name} = ")),
    })
}

#[cfg(test)]
mod tests {
    use crate::testing::{fixes, leaves};

    #[test]
    fn cases() {
        fixes(
            "commonjs",
            "const { Star: A } = require('lucide-react');\nconst React = require('react');\nmodule.exports = () => [A, React];",
            "import { Star as A } from \"lucide-react\";\nimport React from \"react\";\nexport default () => [A, React];",
        );
        fixes(
            "commonjs",
            "exports.gap = 1;\nexport default () => require('three').Scene;",
            "import * as threeModule from \"three\";\nexport const gap = 1;\nexport default () => threeModule.Scene;",
        );
        leaves("const require = (a) => a;\nexport default () => require('react');");
    }
}

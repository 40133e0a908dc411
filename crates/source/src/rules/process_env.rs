//! Replaces Node's `process.env` and `global` with what a browser build has.

use oxc::ast::AstKind;
use oxc::span::GetSpan;

use crate::app::App;
use crate::fix::Fix;
use crate::script::{Role, Script};

pub(super) fn find(app: &App, script: &Script) -> Vec<Fix> {
    let unguarded = |name| script.unguarded_uses(name);
    let replace = |span, new: &str| {
        Fix::new(script, span, format!("replaced `{}` with `{new}`", script.source(span))).replace(span, new)
    };
    let variables = unguarded("process").filter_map(|used| {
        let Role::Member("env", span) = used.role else { return None };
        let read = script.semantic.nodes().ancestor_kinds(used.node).nth(1).map(|read| script.source(read.span()));
        if [Some("process.env"), read].into_iter().flatten().any(|name| app.modules.defines(name)) {
            return None;
        }
        Some(match script.semantic.nodes().ancestor_kinds(used.node).nth(1) {
            Some(AstKind::StaticMemberExpression(read)) if read.property.name == "NODE_ENV" => {
                replace(read.span, "import.meta.env.MODE")
            }
            Some(AstKind::StaticMemberExpression(read)) if read.property.name == "PUBLIC_URL" => {
                replace(read.span, "\"\"")
            }
            _ => replace(span, "import.meta.env"),
        })
    });
    let globals = unguarded("global")
        .filter(|used| matches!(used.role, Role::Member(..)))
        .map(|used| replace(used.span, "globalThis"));
    variables.chain(globals).collect()
}

#[cfg(test)]
mod tests {
    use crate::testing::{fixes, leaves};

    #[test]
    fn cases() {
        fixes(
            "process-env",
            "export default () => [process.env.A || 'process.env.A', process.env.NODE_ENV, global.b];",
            "export default () => [import.meta.env.A || 'process.env.A', import.meta.env.MODE, globalThis.b];",
        );
        leaves("export default () => typeof process !== 'undefined' && process.env.A;");
        leaves("export default ({ process }) => process.env;");
    }
}

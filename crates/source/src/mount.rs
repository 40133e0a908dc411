//! Where an app is put on the page, and how to wrap it there.

use oxc::ast::ast::*;
use oxc::span::{GetSpan, Span};

use crate::fix::Fix;
use crate::linkage::name_of_default;
use crate::script::Script;

/// A call of `root.render(<App />)` or `ReactDOM.render(<App />, node)`.
pub(crate) struct Mount<'a> {
    pub call: &'a CallExpression<'a>,
    pub tree: Span,
}

pub(crate) fn find<'a>(script: &Script<'a>) -> Option<Mount<'a>> {
    script.calls.iter().find_map(|call| {
        let callee = script.source(call.callee.span());
        let tree = call
            .arguments
            .first()
            .filter(|_| callee == "render" || callee.ends_with(".render"))?
            .as_expression()?
            .without_parentheses();
        let is_tree = matches!(tree, Expression::JSXElement(_) | Expression::JSXFragment(_))
            || script.source(tree.span()).contains("createElement(");
        let is_deferred = script
            .declarations
            .iter()
            .any(|declared| declared.parameters.is_some() && declared.span.contains_inclusive(call.span));
        let owner = callee.strip_suffix(".render").unwrap_or(callee);
        let is_react = owner.contains("Root(")
            || owner == "ReactDOM"
            || script.declaration(owner).is_some_and(|root| script.source(root.span).contains("Root("))
            || script.bindings().any(|(import, binding)| binding.local == owner && import.source == "react-dom");
        (is_react && is_tree && !is_deferred).then(|| Mount { call, tree: tree.span() })
    })
}

/// Adds edits to `fix` that wrap the whole app, whose entry is `script`, in `before` and `after`.
pub(crate) fn wrap(fix: Fix, script: &Script, before: &str, after: &str) -> Option<Fix> {
    if let Some(Mount { tree, .. }) = find(script).filter(|_| script.links.defaults.is_empty()) {
        return Some(fix.insert(tree.start, before).insert(tree.end, after));
    }
    let export = script.links.defaults.first()?;
    let keywords = Span::new(export.span.start, export.declaration.span().start);
    let (fix, inner) = match name_of_default(export) {
        Some(name) if export.declaration.is_expression() => (fix.remove(script.text, export.span), name.into()),
        Some(name) => (fix.replace(keywords, ""), name.into()),
        None => {
            let name = script.fresh_name("Main");
            (fix.replace(keywords, format!("const {name} = ")), name)
        }
    };
    let root = script.fresh_name("Root");
    Some(fix.append(script, &format!("export default function {root}() {{\n  return {before}<{inner} />{after};\n}}")))
}

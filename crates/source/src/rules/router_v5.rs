//! Brings React Router 5's `Switch`, `Redirect`, `useHistory` and route props up to date.

use oxc::ast::AstKind;
use oxc::ast::ast::*;
use oxc::span::{GetSpan, Span};

use super::missing_router::router_bindings;
use crate::app::App;
use crate::fix::Fix;
use crate::jsx;
use crate::script::{Role, Script, Use};

pub(super) fn find(app: &App, script: &Script) -> Vec<Fix> {
    let is_current = |source| app.exports(script, source).is_some_and(|exports| !exports.contains("Switch"));
    let fixes =
        router_bindings(script).filter(|(import, _)| is_current(import.source)).flat_map(|(import, binding)| {
            let uses = script.uses(binding.local);
            let renamed = |new: &str| {
                let fix = Fix::new(script, binding.span, format!("replaced `{}` with `{new}`", binding.imported));
                fix.drop_import(binding).import(import.source, new, new).rename(script, uses, new)
            };
            match binding.imported {
                "Switch" => vec![renamed("Routes")],
                "Redirect" => vec![uses.iter().fold(renamed("Navigate"), |fix, used| redirect(fix, script, used))],
                "useHistory" => {
                    Vec::from_iter(uses.iter().try_fold(renamed("useNavigate"), |fix, used| history(fix, script, used)))
                }
                "Route" => uses.iter().filter_map(|used| route(script, used.element()?)).collect(),
                _ => Vec::new(),
            }
        });
    fixes.collect()
}

/// Among routes, only a route may stand.
fn redirect(fix: Fix, script: &Script, used: &Use) -> Fix {
    let Some(element) = used.element() else { return fix };
    let parent = script.semantic.nodes().ancestor_kinds(used.node).nth(2);
    if !matches!(parent, Some(AstKind::JSXElement(parent)) if matches!(script.source(parent.opening_element.name.span()), "Switch" | "Routes"))
    {
        return fix;
    }
    let from = jsx::attribute(element, "from")
        .and_then(|from| from.value.as_ref())
        .map_or("\"*\"", |value| script.source(value.span()));
    fix.insert(element.span.start, format!("<Route path={from} element={{")).insert(element.span.end, "} />")
}

fn history(fix: Fix, script: &Script, used: &Use) -> Option<Fix> {
    let nodes = script.semantic.nodes();
    let (Role::Called(_), Some(AstKind::VariableDeclarator(variable))) =
        (used.role, nodes.ancestor_kinds(used.node).nth(1))
    else {
        return None;
    };
    let name = variable.id.get_binding_identifier()?;
    script.semantic.symbol_references(name.symbol_id()).try_fold(fix, |fix, reference| {
        let mut above = nodes.ancestor_kinds(reference.node_id());
        let (member, call) = match (above.next()?, above.next()?) {
            (AstKind::StaticMemberExpression(member), AstKind::CallExpression(call)) => (member, call),
            (AstKind::ArrayExpression(_), _) => return Some(fix),
            _ => return None,
        };
        let fix = fix.replace(member.span, name.name.as_str());
        match (member.property.name.as_str(), call.arguments.len()) {
            ("push", 1) => Some(fix),
            ("replace", 1) => Some(fix.insert(call.arguments[0].span().end, ", { replace: true }")),
            ("goBack", 0) => Some(fix.insert(call.span.end - 1, "-1")),
            _ => None,
        }
    })
}

fn route<'a>(script: &Script, route: &'a JSXElement<'a>) -> Option<Fix> {
    let fix = Fix::new(script, route.span, "gave a route its `element`");
    if jsx::attribute(route, "element").is_some() {
        return None;
    }
    if let Some(attribute) = jsx::attribute(route, "component") {
        let JSXAttributeValue::ExpressionContainer(value) = attribute.value.as_ref()? else { return None };
        let JSXExpression::Identifier(component) = &value.expression else { return None };
        return Some(fix.replace(attribute.span, format!("element={{<{} />}}", component.name)));
    }
    let is_page = |child: &JSXChild| matches!(child, JSXChild::Element(child) if script.source(child.opening_element.name.span()) != "Route");
    let closing = route.closing_element.as_ref().filter(|_| route.children.iter().any(is_page))?;
    let end = route.opening_element.span.end;
    Some(fix.replace(Span::new(end - 1, end), " element={<>").replace(closing.span, "</>} />"))
}

#[cfg(test)]
mod tests {
    use crate::testing::{fixes, leaves};

    #[test]
    fn cases() {
        let app = |names: &str, code: &str| {
            format!(
                "import {{ HashRouter, Route, {names} }} from 'react-router-dom';\nconst A = () => <HashRouter />;\nexport default () => {code};"
            )
        };
        fixes(
            "router-v5",
            &app(
                "Switch, Redirect",
                "<Switch><Route path='/' component={A} /><Route path='/b'><A /></Route><Redirect to='/' /></Switch>",
            ),
            &app(
                "Routes, Navigate",
                "<Routes><Route path='/' element={<A />} /><Route path='/b' element={<><A /></>} /><Route path=\"*\" element={<Navigate to='/' />} /></Routes>",
            ),
        );
        fixes(
            "router-v5",
            &app("useHistory", "{ const go = useHistory(); go.push('/a'); go.goBack(); }"),
            &app("useNavigate", "{ const go = useNavigate(); go('/a'); go(-1); }"),
        );
        leaves(&app("Routes", "<Routes><Route path='/a'><Route index element={<A />} /></Route></Routes>"));
    }
}

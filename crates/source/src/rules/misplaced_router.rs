//! Takes out a router that is inside another, and moves to the top one that is below what needs it.

use oxc::ast::AstKind;
use oxc::ast::ast::JSXElement;
use oxc::span::GetSpan;

use super::missing_router::{is_router, router_bindings, uses_needing_a_router};
use crate::app::App;
use crate::fix::Fix;
use crate::linkage::{Binding, DEFAULT};
use crate::mount;
use crate::script::{Script, Use};

pub(super) fn find(app: &App, script: &Script) -> Vec<Fix> {
    let routers = router_bindings(script)
        .filter(|(_, binding)| matches!(binding.imported, "BrowserRouter" | "HashRouter" | "MemoryRouter"));
    let fixes = routers.flat_map(|(_, binding)| script.uses(binding.local)).filter_map(|used| {
        let element = used.element().filter(|element| element.opening_element.attributes.is_empty())?;
        let holder = script.function_around(used.node)?;
        let is_outside =
            |other: &Use| holder.contains_inclusive(other.span) && !element.span.contains_inclusive(other.span);
        let is_rendered_outside =
            |other: &Use| is_outside(other) && other.element().is_some() && is_in_same_tree(script, other, element);
        let is_needed_above = uses_needing_a_router(script)
            .any(|other| is_rendered_outside(other) || is_outside(other) && other.element().is_none())
            || names_needing_a_router(app, script).any(|name| script.uses(name).iter().any(is_rendered_outside));
        let removed = |message| Fix::new(script, used.span, message).rename_element(element, "");
        if is_inside_another(app, script, used) {
            return Some(removed("removed a router inside a router"));
        }
        let (fix, tag) =
            (is_needed_above.then(|| removed("moved the router above what needs it"))?, script.source(used.span));
        if app.is_entry(script) {
            mount::wrap(fix, script, &format!("<{tag}>"), &format!("</{tag}>"))
        } else {
            Some(fix)
        }
    });
    fixes.collect()
}

/// An element that is kept in a variable may well be rendered inside the router.
fn is_in_same_tree(script: &Script, used: &Use, router: &JSXElement) -> bool {
    script.semantic.nodes().ancestor_kinds(used.node).any(|kind| {
        matches!(kind, AstKind::JSXElement(_) | AstKind::JSXFragment(_)) && kind.span().contains_inclusive(router.span)
    })
}

/// Whether this router, or the component that holds it, is rendered within another router.
fn is_inside_another(app: &App, script: &Script, router: &Use) -> bool {
    let holder = script
        .declarations
        .iter()
        .find(|declared| declared.span.contains_inclusive(router.span))
        .map(|declared| declared.name);
    app.reachable_scripts().iter().any(|outer| {
        let is_same = outer.path == script.path;
        let is_holder = |binding: &Binding| {
            holder == Some(binding.imported)
                || binding.imported == DEFAULT && script.links.default_name().is_none_or(|name| holder == Some(name))
        };
        let imports = outer.live_bindings().filter(|(import, binding)| {
            is_holder(binding)
                && app.imported_script(outer, import.source).is_some_and(|target| target.path == script.path)
        });
        let names = imports.map(|(_, binding)| binding.local).chain(holder.filter(|_| is_same));
        let places: Vec<_> = names
            .flat_map(|name| outer.uses(name))
            .map(|used| used.span)
            .chain(is_same.then_some(router.span))
            .collect();
        let others = router_bindings(outer)
            .filter(|(_, binding)| is_router(binding))
            .flat_map(|(_, binding)| outer.uses(binding.local));
        let mut others = others.filter(|other| !is_same || other.span != router.span).filter_map(Use::element);
        others.any(|other| places.iter().any(|place| other.span.contains_inclusive(*place)))
    })
}

/// The components in scope whose own code uses the router.
fn names_needing_a_router<'s>(app: &'s App, script: &'s Script) -> impl Iterator<Item = &'s str> {
    let needs = |owner: &Script, name: &str| {
        owner.declaration(name).is_some_and(|declared| {
            uses_needing_a_router(owner).any(|used| declared.span.contains_inclusive(used.span))
        })
    };
    let imported = script.live_bindings().filter(|(import, binding)| {
        app.imported_script(script, import.source).is_some_and(|owner| needs(&owner, binding.local))
    });
    let own = script.declarations.iter().map(|declared| declared.name).filter(|name| needs(script, name));
    own.chain(imported.map(|(_, binding)| binding.local)).collect::<Vec<_>>().into_iter()
}

#[cfg(test)]
mod tests {
    use crate::testing::{fixes, fixes_among, leaves};

    const HEAD: &str =
        "import { BrowserRouter, Link, useNavigate } from 'react-router-dom';\nconst Nav = () => <Link to='/' />;\n";

    #[test]
    fn a_router_below_its_users_moves_up() {
        let root = "\nexport default function Root() {\n  return <BrowserRouter><App /></BrowserRouter>;\n}\n";
        for body in [
            "useNavigate(); return <BrowserRouter>a</BrowserRouter>;",
            "return <div><Nav /><BrowserRouter>a</BrowserRouter></div>;",
        ] {
            let after = format!("{HEAD}function App() {{ {} }}\n{root}", body.replace("BrowserRouter", ""));
            fixes("misplaced-router", &format!("{HEAD}export default function App() {{ {body} }}\n"), &after);
        }
        leaves(&format!(
            "{HEAD}export default () => {{ const nav = <Nav />; return <BrowserRouter>{{nav}}</BrowserRouter>; }};"
        ));
    }

    #[test]
    fn a_second_router_goes() {
        let main = format!(
            "{HEAD}import App from './App';\nimport {{ createRoot }} from 'react-dom/client';\ncreateRoot(document.body).render(<BrowserRouter><App /></BrowserRouter>);"
        );
        let app = |tag| format!("{HEAD}export default () => <{tag}><Nav /></{tag}>;");
        let both = |tag| {
            format!(
                "{HEAD}const Page = () => <{tag}>a</{tag}>;\nexport default () => <BrowserRouter><Page /></BrowserRouter>;"
            )
        };
        fixes("misplaced-router", &both("BrowserRouter"), &both(""));
        fixes_among("misplaced-router", &[("App.tsx", &app("BrowserRouter")), ("main.tsx", &main)], &app(""));
    }
}

//! Takes out a router that is inside another, and moves to the top one that is below what needs it.

use oxc::ast::ast::JSXElement;

use super::missing_router::{is_router, router_bindings, uses_needing_a_router};
use crate::app::App;
use crate::fix::Fix;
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
        if is_inside_another(app, script) {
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
        use oxc::ast::AstKind::{JSXElement, JSXFragment};
        matches!(kind, JSXElement(_) | JSXFragment(_))
            && oxc::span::GetSpan::span(&kind).contains_inclusive(router.span)
    })
}

fn is_inside_another(app: &App, script: &Script) -> bool {
    let main = app.entry.as_ref().and_then(|entry| app.script(entry.path())).filter(|main| main.path != script.path);
    main.is_some_and(|main| {
        let tree = mount::find(&main).map(|mount| mount.tree);
        let mut uses = router_bindings(&main)
            .filter(|(_, binding)| is_router(binding))
            .flat_map(|(_, binding)| main.uses(binding.local));
        uses.any(|used| tree.is_some_and(|tree| tree.contains_inclusive(used.span)))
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
        fixes_among("misplaced-router", &[("App.tsx", &app("BrowserRouter")), ("main.tsx", &main)], &app(""));
    }
}

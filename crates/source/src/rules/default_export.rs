//! Exports the app by default when `App.tsx` forgot to, and one component is plainly the root.

use crate::Entry;
use crate::app::App;
use crate::fix::Fix;
use crate::linkage::DEFAULT;
use crate::script::{Declared, Script};

pub(super) fn find(app: &App, script: &Script) -> Vec<Fix> {
    if !app.is_entry(script) || !matches!(app.entry, Some(Entry::Component(_))) {
        return Vec::new();
    }
    let Some(root) = root_component(script) else { return Vec::new() };
    let fix = Fix::new(script, root.span, format!("exported `{}` by default", root.name));
    // The default export names something that the file does not have.
    let dangling = script.links.default_name().and_then(|name| script.free.get(name)).filter(|uses| uses.len() == 1);
    match dangling {
        Some(uses) => vec![fix.replace(uses[0].span, root.name)],
        None if script.links.exports.contains(DEFAULT) => Vec::new(),
        None => vec![fix.append(script, &format!("export default {};", root.name))],
    }
}

/// `App`, or else the one component that takes no props and that no other uses.
pub(super) fn root_component<'a>(script: &Script<'a>) -> Option<Declared<'a>> {
    if script.links.exports.contains(DEFAULT)
        && !script.links.default_name().is_some_and(|name| script.free.contains_key(name))
    {
        return None;
    }
    let is_root = |component: &Declared| {
        let is_used = script.uses(component.name).iter().any(|used| {
            script
                .declarations
                .iter()
                .any(|other| other.name != component.name && other.span.contains_inclusive(used.span))
        });
        let needs_props =
            component.parameters.is_some_and(|all| all.items.iter().any(|item| item.initializer.is_none()));
        !is_used && !needs_props
    };
    let roots: Vec<_> = script.components().filter(is_root).collect();
    let named_app = roots.iter().find(|root| root.name == "App").copied();
    named_app.or(if let [only] = roots[..] { Some(only) } else { script.declaration("App") })
}

#[cfg(test)]
mod tests {
    use crate::testing::{fixes, leaves, refuses};

    #[test]
    fn cases() {
        let parts = "const Row = () => <li />;\nexport function List() { return <Row />; }\n";
        fixes("default-export", parts, &format!("{parts}\nexport default List;\n"));
        fixes("default-export", &format!("{parts}export default App;"), &format!("{parts}export default List;"));
        leaves(&format!("{parts}export {{ List as default }};"));
        refuses("no-default-export", "const One = () => <p />;\nconst Two = () => <p />;");
        refuses("no-default-export", "const Row = ({ item }) => <p>{item.name}</p>;");
    }
}

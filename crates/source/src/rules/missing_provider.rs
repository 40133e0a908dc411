//! Wraps the app in a provider whose hook it calls and that nothing renders: React Query's, Radix's or the app's own.

use std::rc::Rc;

use oxc::ast::ast::BindingPattern;
use oxc::span::GetSpan;

use crate::app::App;
use crate::fix::Fix;
use crate::linkage::{DEFAULT, NAMESPACE};
use crate::script::{Declared, Script};
use crate::{mount, paths};

const TOOLTIP: &str = "@radix-ui/react-tooltip";
const QUERY: &str = "@tanstack/react-query";

pub(super) fn find(app: &App, script: &Script) -> Vec<Fix> {
    let scripts = if app.is_entry(script) { app.reachable_scripts() } else { Vec::new() };
    let own = scripts.iter().find_map(|owner| {
        owner.declarations.iter().find_map(|provider| own_provider(script, &scripts, owner, *provider))
    });
    own.into_iter().chain(query_client(script, &scripts)).chain(tooltips(script, &scripts)).collect()
}

/// The kit's tooltip brings its own provider. Radix's throws without one.
fn tooltips(entry: &Script, scripts: &[Rc<Script>]) -> Option<Fix> {
    scripts.iter().flat_map(|script| script.live_imports()).find(|import| import.source == TOOLTIP)?;
    let mut tags = scripts
        .iter()
        .flat_map(|script| script.elements.iter().map(|element| script.source(element.opening_element.name.span())));
    if tags.any(|tag| tag == "Provider" || tag.ends_with("Provider") && (tag.contains("Tooltip") || tag.contains('.')))
    {
        return None;
    }
    let name = entry.fresh_name("TooltipProvider");
    let fix =
        Fix::in_file(&entry.path, 0, "wrapped the app in <TooltipProvider>").import(TOOLTIP, "TooltipProvider", &name);
    mount::wrap(fix, entry, &format!("<{name}>"), &format!("</{name}>"))
}

fn query_client(entry: &Script, scripts: &[Rc<Script>]) -> Option<Fix> {
    let used = scripts.iter().flat_map(|script| script.live_bindings()).filter(|(import, _)| import.source == QUERY);
    let names: Vec<_> = used.map(|(_, binding)| binding.imported).collect();
    if names.iter().any(|name| matches!(*name, "QueryClientProvider" | NAMESPACE))
        || !names.iter().any(|name| name.starts_with("use"))
    {
        return None;
    }
    let mut fix = Fix::in_file(&entry.path, 0, "wrapped the app in <QueryClientProvider>").import(
        QUERY,
        "QueryClientProvider",
        "QueryClientProvider",
    );
    let existing = entry
        .declarations
        .iter()
        .find(|declared| declared.parameters.is_none() && entry.source(declared.span).contains("new QueryClient("));
    let client = existing.map_or_else(|| entry.fresh_name("queryClient"), |declared| declared.name.into());
    if existing.is_none() {
        let first = entry
            .program
            .body
            .iter()
            .find(|statement| !matches!(statement, oxc::ast::ast::Statement::ImportDeclaration(_)))?;
        fix = fix
            .import(QUERY, "QueryClient", "QueryClient")
            .insert(first.span().start, format!("const {client} = new QueryClient();\n\n"));
    }
    mount::wrap(fix, entry, &format!("<QueryClientProvider client={{{client}}}>"), "</QueryClientProvider>")
}

fn own_provider(entry: &Script, scripts: &[Rc<Script>], owner: &Script, provider: Declared) -> Option<Fix> {
    let name = provider.name;
    let hook = format!("use{}", name.strip_suffix("Provider")?);
    let BindingPattern::ObjectPattern(props) = &provider.parameters?.items.first()?.pattern else { return None };
    let needs_props = props.properties.iter().any(|prop| {
        !prop.key.is_specific_static_name("children") && !matches!(prop.value, BindingPattern::AssignmentPattern(_))
    });
    // A context with a default value works without its provider.
    let insists = owner
        .declarations
        .iter()
        .any(|declared| declared.name.starts_with(&hook) && owner.source(declared.span).contains("throw"))
        || crate::pattern::regex!(r"createContext(<.*>)?\((null!?|undefined)?\)").is_match(owner.text);
    let is_rendered = scripts.iter().any(|script| script.uses(name).iter().any(|used| used.element().is_some()));
    let is_needed =
        scripts.iter().filter(|script| script.path != owner.path || script.path == entry.path).any(|script| {
            let mut names = script
                .bindings()
                .map(|(_, binding)| binding.local)
                .chain(script.declarations.iter().map(|declared| declared.name));
            names.any(|name| name.starts_with(&hook) && !script.uses(name).is_empty())
        });
    let is_renamed = scripts
        .iter()
        .flat_map(|script| script.live_bindings())
        .any(|(_, binding)| binding.imported == name || binding.local.ends_with(name));
    if needs_props || !insists || is_rendered || is_renamed || !is_needed {
        return None;
    }
    let mut fix = Fix::in_file(&entry.path, 0, format!("wrapped the app in <{name}>"));
    if owner.path != entry.path && !entry.has_name(name) {
        let imported = if owner.links.exports.contains(name) {
            name
        } else {
            owner.links.default_name().filter(|found| *found == name).and(Some(DEFAULT))?
        };
        fix = fix.import(&paths::specifier(&entry.path, &owner.path), imported, name);
    }
    mount::wrap(fix, entry, &format!("<{name}>"), &format!("</{name}>"))
}

#[cfg(test)]
mod tests {
    use crate::testing::{fixes, fixes_among, leaves_among};

    #[test]
    fn react_query() {
        fixes(
            "missing-provider",
            "import { useQuery } from '@tanstack/react-query';\nexport default () => useQuery();\n",
            "import { useQuery, QueryClientProvider, QueryClient } from '@tanstack/react-query';\nconst queryClient = new QueryClient();\n\n\
             const Main = () => useQuery();\n\n\
             export default function Root() {\n  return <QueryClientProvider client={queryClient}><Main /></QueryClientProvider>;\n}\n",
        );
    }

    #[test]
    fn radix_tooltips() {
        fixes(
            "missing-provider",
            "import { Root as Tip } from '@radix-ui/react-tooltip';\nexport default () => <Tip />;\n",
            "import { Root as Tip, TooltipProvider } from '@radix-ui/react-tooltip';\nconst Main = () => <Tip />;\n\n\
             export default function Root() {\n  return <TooltipProvider><Main /></TooltipProvider>;\n}\n",
        );
    }

    #[test]
    fn the_apps_own() {
        let app = ("App.tsx", "import { useCart } from './cart';\nconst App = () => useCart();\nexport default App;\n");
        let cart = |hook: &str| {
            format!(
                "export const CartProvider = ({{ children }}) => <>{{children}}</>;\nexport function useCart() {{ {hook} }}"
            )
        };
        fixes_among(
            "missing-provider",
            &[app, ("cart.tsx", &cart("throw 1;"))],
            "import { useCart, CartProvider } from './cart';\nconst App = () => useCart();\n\n\
             export default function Root() {\n  return <CartProvider><App /></CartProvider>;\n}\n",
        );
        leaves_among(&[app, ("cart.tsx", &cart(""))]);
    }
}

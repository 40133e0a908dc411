//! Wraps the app in a router when it uses routes, links or router hooks and has none.

use crate::app::App;
use crate::fix::Fix;
use crate::linkage::{Binding, Import, NAMESPACE};
use crate::mount;
use crate::script::{Script, Use};
use crate::text::is_one_of;

const NEED_A_ROUTER: &str =
    "Routes Link NavLink Navigate useNavigate useLocation useSearchParams useRoutes useMatch useHref useResolvedPath";

/// What the script uses of the router's package.
pub(super) fn router_bindings<'s, 'a>(
    script: &'s Script<'a>,
) -> impl Iterator<Item = (&'s Import<'a>, &'s Binding<'a>)> {
    script
        .live_bindings()
        .filter(|(import, _)| matches!(import.source, "react-router" | "react-router-dom" | "react-router/dom"))
}

pub(super) fn uses_needing_a_router<'s, 'a>(script: &'s Script<'a>) -> impl Iterator<Item = &'s Use<'a>> {
    router_bindings(script)
        .filter(|(_, binding)| is_one_of(binding.imported, NEED_A_ROUTER))
        .flat_map(|(_, binding)| script.uses(binding.local))
}

pub(super) fn is_router(binding: &Binding) -> bool {
    binding.imported.ends_with("Router") || matches!(binding.imported, "RouterProvider" | NAMESPACE)
}

pub(super) fn find(app: &App, script: &Script) -> Vec<Fix> {
    let scripts = if app.is_entry(script) { app.reachable_scripts() } else { Vec::new() };
    if scripts.iter().any(|script| router_bindings(script).any(|(_, binding)| is_router(binding))) {
        return Vec::new();
    }
    let user = scripts.iter().find(|script| uses_needing_a_router(script).next().is_some());
    let fix = user.and_then(|user| {
        let source = router_bindings(user).next()?.0.source;
        let fix = Fix::in_file(&script.path, 0, "wrapped the app in <BrowserRouter>").import(
            source,
            "BrowserRouter",
            "BrowserRouter",
        );
        let is_imported =
            script.bindings().any(|(import, binding)| binding.local == "BrowserRouter" && import.source != source);
        mount::wrap(fix, script, "<BrowserRouter>", "</BrowserRouter>").filter(|_| !is_imported)
    });
    Vec::from_iter(fix)
}

#[cfg(test)]
mod tests {
    use crate::testing::{fixes, leaves_among};

    const APP: &str =
        "import { Link } from 'react-router-dom';\nexport default function App() { return <Link to='/' />; }\n";

    #[test]
    fn cases() {
        fixes(
            "missing-router",
            APP,
            "import { Link, BrowserRouter } from 'react-router-dom';\nfunction App() { return <Link to='/' />; }\n\n\
             export default function Root() {\n  return <BrowserRouter><App /></BrowserRouter>;\n}\n",
        );
        let main = "import { HashRouter } from 'react-router-dom';\nimport { createRoot } from 'react-dom/client';\nimport App from './App';\n\
            createRoot(document.body).render(<HashRouter><App /></HashRouter>);";
        leaves_among(&[("App.tsx", APP), ("main.tsx", main)]);
    }
}

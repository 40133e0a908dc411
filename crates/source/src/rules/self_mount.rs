//! Leaves mounting to the build when `App.tsx` does it too, and points a `main.tsx` at the element that the page has.

use oxc::ast::ast::{Argument, Statement};
use oxc::span::GetSpan;

use crate::app::App;
use crate::fix::Fix;
use crate::mount::{self, Mount};
use crate::pattern::regex;
use crate::script::Script;
use crate::{Entry, paths};

pub(super) fn find(app: &App, script: &Script) -> Vec<Fix> {
    let is_main = app.is_entry(script) && matches!(app.entry, Some(Entry::Script { .. }));
    let is_app = app.is_entry(script) || paths::module_name(&script.path) == "App";
    let fix = mount::find(script)
        .filter(|_| is_app)
        .and_then(|mount| if is_main { retarget(app, script) } else { unmount(script, &mount) });
    Vec::from_iter(fix)
}

fn unmount(script: &Script, mount: &Mount) -> Option<Fix> {
    let mounting = script.statement_around(mount.call.span)?.span();
    // The statements that only prepare the mount: `const root = createRoot(…)`, `if (!container) throw …`.
    let mut removed = vec![mounting];
    for statement in script.program.body.iter().rev().filter(|statement| statement.span().end <= mounting.start) {
        let text = script.source(statement.span());
        let is_guard = matches!(statement, Statement::IfStatement(_)) && text.contains("throw");
        let prepares = script.declarations.iter().any(|declared| {
            let is_only_for_mount = script
                .uses(declared.name)
                .iter()
                .all(|used| removed.iter().any(|span| span.contains_inclusive(used.span)));
            declared.span == statement.span() && declared.parameters.is_none() && is_only_for_mount
        });
        if is_guard || prepares && regex!(r"createRoot|getElementById|querySelector").is_match(text) {
            removed.push(statement.span());
        }
    }
    let tree = script.source(mount.tree);
    let bare = regex!(r"</?(React\.)?StrictMode>").replace_all(tree, "");
    let only = regex!(r"^\s*<([A-Z]\w*) ?/>\s*,?$").captures(&bare).map(|found| found[1].to_owned());
    let mut fix = Fix::new(script, mounting, "left it to the build to mount the app");
    let export = match (only, script.links.defaults.first()) {
        (Some(name), None) => Some(format!("export default {name};")),
        (Some(_), Some(_)) => None,
        (None, default) => {
            // The tree holds providers or props, so it becomes the app.
            fix = match default {
                Some(export) if export.declaration.is_expression() => fix.remove(script.text, export.span),
                Some(export) => {
                    fix.replace(oxc::span::Span::new(export.span.start, export.declaration.span().start), "")
                }
                None => fix,
            };
            Some(format!("export default function {}() {{\n  return ({tree});\n}}", script.fresh_name("Root")))
        }
    };
    fix = removed[1..].iter().fold(fix, |fix, span| fix.remove(script.text, *span));
    Some(match export {
        Some(export) => fix.replace(mounting, export),
        None => fix.remove(script.text, mounting),
    })
}

fn retarget(app: &App, script: &Script) -> Option<Fix> {
    let page = match &app.entry {
        Some(Entry::Script { page: Some(page), .. }) => app.files.text(page)?,
        _ => "<div id=\"root\">",
    };
    let mut lookups = script.calls.iter().filter(|call| script.source(call.callee.span()) == "document.getElementById");
    let Argument::StringLiteral(id) = lookups.next().filter(|_| lookups.next().is_none())?.arguments.first()? else {
        return None;
    };
    let ids: Vec<_> =
        regex!(r#"<\w+[^>]*\sid=["']?([\w-]+)"#).captures_iter(page).map(|found| found[1].to_owned()).collect();
    let [only] = &ids[..] else { return None };
    (id.value != only.as_str()).then(|| {
        Fix::new(script, id.span, format!("mounted on #{only}, which the page has")).replace(id.span.shrink(1), only)
    })
}

#[cfg(test)]
mod tests {
    use crate::testing::{fixes, fixes_among, leaves_among};

    const HEAD: &str = "import { createRoot } from 'react-dom/client';\nconst App = () => <p />;\n";

    #[test]
    fn the_app_file_stops_mounting() {
        for mount in [
            "createRoot(document.getElementById('app')!).render(<App />);",
            "const node = document.querySelector('#a');\nif (!node) throw 1;\nconst root = createRoot(node);\nroot.render(<React.StrictMode><App /></React.StrictMode>);",
            "ReactDOM.render(<App />, document.body);\nexport default App;",
        ] {
            fixes("self-mount", &format!("{HEAD}{mount}"), &format!("{HEAD}export default App;"));
        }
        let root = "export default function Root() {\n  return (<App size={2} />);\n}";
        fixes(
            "self-mount",
            &format!("{HEAD}createRoot(document.body).render(<App size={{2}} />);"),
            &format!("{HEAD}{root}"),
        );
    }

    #[test]
    fn a_main_file_mounts_on_the_element_that_exists() {
        let main = |id| format!("{HEAD}createRoot(document.getElementById('{id}')).render(<App />);");
        leaves_among(&[("App.tsx", "const view = { render() {} };\nview.render(<p />);\nexport default () => 1;")]);
        fixes_among("self-mount", &[("main.tsx", &main("app"))], &main("root"));
        leaves_among(&[
            ("main.tsx", &main("app")),
            ("index.html", "<div id=\"app\"></div><script src=\"/main.tsx\"></script>"),
        ]);
    }
}

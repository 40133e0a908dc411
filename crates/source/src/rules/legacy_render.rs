//! Replaces `ReactDOM.render`, which React 19 removed, with `createRoot`.

use oxc::span::{GetSpan, Span};

use crate::app::App;
use crate::fix::Fix;
use crate::mount;
use crate::script::{Role, Script};

const CLIENT: &str = "react-dom/client";

pub(super) fn find(app: &App, script: &Script) -> Vec<Fix> {
    let Some(mount) = mount::find(script) else { return Vec::new() };
    let fix = Fix::new(script, mount.call.span, format!("mounted with `createRoot` of {CLIENT}")).import(
        CLIENT,
        "createRoot",
        "createRoot",
    );
    if let [tree, node] = &mount.call.arguments[..] {
        let is_gone = app.exports(script, "react-dom").is_some_and(|exports| !exports.contains("render"));
        let start = format!("createRoot({}).render", script.source(node.span()));
        let fix = fix.replace(mount.call.callee.span(), start).replace(Span::new(tree.span().end, node.span().end), "");
        return Vec::from_iter(is_gone.then_some(fix));
    }
    // `createRoot` is not on `react-dom` itself.
    let imported = script
        .bindings()
        .filter(|(import, _)| import.source == "react-dom")
        .flat_map(|(_, binding)| script.uses(binding.local));
    let mut uses = imported.chain(script.free.get("ReactDOM").into_iter().flatten());
    let member = uses.find_map(|used| if let Role::Member("createRoot", span) = used.role { Some(span) } else { None });
    Vec::from_iter(member.map(|span| fix.replace(span, "createRoot")))
}

#[cfg(test)]
mod tests {
    use crate::testing::fixes_among;

    #[test]
    fn cases() {
        let after = "import ReactDOM from 'react-dom';\nimport { createRoot } from 'react-dom/client';\ncreateRoot(document.body).render(<p />);";
        for mount in ["ReactDOM.render(<p />, document.body);", "ReactDOM.createRoot(document.body).render(<p />);"] {
            fixes_among(
                "legacy-render",
                &[("main.tsx", &format!("import ReactDOM from 'react-dom';\n{mount}"))],
                after,
            );
        }
    }
}

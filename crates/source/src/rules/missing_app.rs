//! Writes an `App.tsx` around the one component that the other files leave at the top.

use std::collections::BTreeSet;

use super::default_export::root_component;
use crate::app::App;
use crate::linkage::DEFAULT;
use crate::script::Script;
use crate::text::is_one_of;
use crate::{Resolved, paths};

/// The path and text of the new file, and the repair's message.
pub(crate) fn stand_in(app: &App) -> Option<(String, String, String)> {
    let scripts: Vec<_> = app.all_scripts().collect();
    let imports =
        scripts.iter().flat_map(|script| script.links.imports.iter().map(|import| app.resolve(script, import.source)));
    let imported: BTreeSet<_> = imports.collect();
    let is_root = |script: &Script| {
        let has_component = script.links.exports.contains(DEFAULT) || root_component(script).is_some();
        has_component
            && paths::module_name(&script.path) != "layout"
            && !imported.contains(&Resolved::App(script.path.clone()))
    };
    let roots: Vec<_> = scripts.iter().filter(|script| is_root(script)).collect();
    let is_home = |path: &str| {
        is_one_of(
            &paths::module_path(path).trim_start_matches("src/").to_lowercase(),
            "app app/page page index main pages/index",
        )
    };
    let root = if let [only] = roots[..] { only } else { roots.iter().find(|script| is_home(&script.path))? };

    let path = if root.path.starts_with("src/") { "src/App.tsx" } else { "App.tsx" };
    let name = root_component(root).map_or("Page", |component| component.name);
    let own_name = if name == "App" { "Root" } else { "App" };
    let source = serde_json::Value::from(paths::specifier(path, &root.path));
    let text =
        format!("import {name} from {source};\n\nexport default function {own_name}() {{\n  return <{name} />;\n}}\n");
    Some((path.into(), text, format!("added {path}, which shows {}", root.path)))
}

#[cfg(test)]
mod tests {
    use crate::testing::repaired;

    #[test]
    fn cases() {
        let page = ("app/page.tsx", "import Row from '../Row';\nexport default () => <Row />;");
        let row = ("Row.tsx", "export default () => <p />;");
        let draft = repaired(&[page, row, ("app/layout.tsx", "export default () => <html />;")]);
        let app = "import Page from \"./app/page\";\n\nexport default function App() {\n  return <Page />;\n}\n";
        assert_eq!((draft.files.text("App.tsx"), draft.is_sound()), (Some(app), true));
        assert!(repaired(&[("Timer.tsx", "function Timer() { return <p />; }")]).is_sound());
        assert_eq!(repaired(&[row, ("Other.tsx", row.1)]).diagnostics[0].code, "no-app");
    }
}

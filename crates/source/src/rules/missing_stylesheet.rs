//! Drops the import of a stylesheet that was never written. Models add `./App.css` by habit.

use crate::app::App;
use crate::fix::Fix;
use crate::script::Script;
use crate::{Resolved, paths};

pub(super) fn find(app: &App, script: &Script) -> Vec<Fix> {
    let sheets = script
        .links
        .imports
        .iter()
        .filter(|import| import.is_whole && matches!(paths::extension(import.source), "css" | "scss"));
    let unwritten = sheets.filter(|import| {
        import.source.starts_with("tailwindcss/") || app.resolve(script, import.source) == Resolved::Missing
    });
    let message = |source| format!("dropped the import of {source}, which does not exist");
    unwritten
        .map(|import| Fix::new(script, import.span, message(import.source)).remove(script.text, import.span))
        .collect()
}

#[cfg(test)]
mod tests {
    use crate::testing::{fixes, leaves_among, refuses};

    #[test]
    fn cases() {
        let app = "import './App.css';\nexport default () => 1;";
        fixes("missing-stylesheet", app, "export default () => 1;");
        leaves_among(&[("App.tsx", app), ("App.css", "p {}")]);
        refuses("missing-file", "import styles from './App.module.css';\nexport default () => styles.a;");
    }
}

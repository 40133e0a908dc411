//! Imports the app's main stylesheet, when the model left that to a `main.tsx` that it did not write.

use crate::app::App;
use crate::fix::Fix;
use crate::script::Script;
use crate::text::is_one_of;
use crate::{Entry, paths};

pub(super) fn find(app: &App, script: &Script) -> Vec<Fix> {
    if !app.is_entry(script) || !matches!(app.entry, Some(Entry::Component(_))) {
        return Vec::new();
    }
    let sheets = app.files.paths().filter(|path| {
        is_one_of(paths::file_name(path), "index.css App.css globals.css global.css styles.css style.css")
    });
    let unused = sheets.filter(|sheet| !app.files.texts().any(|(path, text)| is_imported(path, text, sheet)));
    let at = script.program.directives.last().map_or(0, |directive| directive.span.end);
    let import = |sheet: &str| {
        let statement = format!("import \"{}\";", paths::specifier(&script.path, sheet));
        let line = if at == 0 { format!("{statement}\n") } else { format!("\n{statement}") };
        Fix::in_file(&script.path, at, format!("imported {sheet}, which nothing used")).insert(at, line)
    };
    unused.map(import).collect()
}

fn is_imported(path: &str, text: &str, sheet: &str) -> bool {
    let is_import = |line: &str| line.contains("import") && line.contains(paths::file_name(sheet));
    path != sheet
        && paths::module_name(path) != "layout"
        && paths::extension(path) != "md"
        && text.lines().any(is_import)
}

#[cfg(test)]
mod tests {
    use crate::testing::{fixes_among, leaves_among};

    #[test]
    fn cases() {
        let app = ("App.tsx", "export default () => 1;");
        fixes_among(
            "unused-stylesheet",
            &[app, ("index.css", "p {}")],
            "import \"./index.css\";\nexport default () => 1;",
        );
        leaves_among(&[app, ("print.css", "p {}")]);
    }
}

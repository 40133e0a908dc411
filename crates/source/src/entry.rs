//! Where an app starts.

use crate::paths::{self, SCRIPT_EXTENSIONS};
use crate::{Files, page_folder, remove_loading_tags};

/// The file that an app starts from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Entry {
    /// A script whose default export is the app. The build supplies the page and mounts it.
    Component(String),
    /// A script that mounts the app itself: from the project's `page`, or else on the build's `#root`.
    Script { script: String, page: Option<String> },
}

impl Entry {
    /// The script from which every file that the app uses is reached.
    pub fn path(&self) -> &str {
        match self {
            Self::Component(path) | Self::Script { script: path, .. } => path,
        }
    }
}

/// The script that `index.html` loads; failing that a `main` or `index` script that mounts; failing that `App`.
pub fn entry(files: &Files) -> Option<Entry> {
    let folder = page_folder(files);
    if let Some(script) = page_script(files, &folder) {
        return Some(Entry::Script { script, page: Some(format!("{folder}index.html")) });
    }
    let mounts = |path: &String| files.text(path).is_some_and(mounts_itself);
    if let Some(script) = scripts_named(files, "main").chain(scripts_named(files, "index")).find(mounts) {
        return Some(Entry::Script { script, page: None });
    }
    scripts_named(files, "App").next().map(Entry::Component)
}

pub(crate) fn mounts_itself(text: &str) -> bool {
    text.contains("react-dom") && text.contains("render(")
        || text.contains("createRoot(")
        || text.contains("ReactDOM.render(")
}

fn scripts_named<'a>(files: &'a Files, name: &'a str) -> impl Iterator<Item = String> + 'a {
    ["", "src/"]
        .into_iter()
        .flat_map(move |folder| SCRIPT_EXTENSIONS.map(|extension| format!("{folder}{name}.{extension}")))
        .filter(|path| files.contains(path))
}

/// Of several, the one that mounts the app.
fn page_script(files: &Files, folder: &str) -> Option<String> {
    let mut scripts = Vec::new();
    remove_loading_tags(files.text(&format!("{folder}index.html"))?, |name, address| {
        scripts
            .extend(address.split('?').next().filter(|_| name == "script").and_then(|path| paths::join(folder, path)));
        false
    });
    scripts.retain(|path| paths::is_script(path) && files.contains(path));
    scripts.into_iter().min_by_key(|path| !files.text(path).is_some_and(mounts_itself))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entry_of(texts: &[(&str, &str)]) -> Option<Entry> {
        entry(&Files::from_texts(texts.iter().copied()).unwrap())
    }

    #[test]
    fn the_page_comes_before_main_and_main_before_app() {
        let page = r#"<!-- <script src="/src/App.jsx"> --><script src="https://x.test/a.js"></script>
            <script type="module" src="/src/start.ts"></script>"#;
        let all = [("src/App.jsx", ""), ("src/main.tsx", "createRoot(a)"), ("src/start.ts", ""), ("index.html", page)];
        let script =
            |script: &str, page: Option<&str>| Entry::Script { script: script.into(), page: page.map(Into::into) };
        assert_eq!(entry_of(&all), Some(script("src/start.ts", Some("index.html"))));
        assert_eq!(entry_of(&all[..2]), Some(script("src/main.tsx", None)));
        assert_eq!(entry_of(&[all[0], ("index.ts", "export {}")]), Some(Entry::Component("src/App.jsx".into())));
        assert_eq!(entry_of(&[("Other.tsx", "")]), None);
    }
}

//! What a project's `.gitignore` keeps out of prompts, sites and exports.

use std::collections::BTreeSet;

use crate::pattern::regex;
use crate::{Files, ImportGraph, entry, is_script, paths};

/// Added to a project when its folder is read: the git-ignored paths, one a line. A folder's ends in a slash.
///
/// Of those paths only `.env` files are among the project's files, for their `VITE_` values.
pub const IGNORED_LIST: &str = ".vibeproof-ignored";

/// Whether `path` is a file of environment variables, or a template for one.
pub fn is_env_file(path: &str) -> bool {
    regex!(r"(?i)^\.env($|[._-])|\.env$|^\.envrc$|^\.dev\.vars").is_match(paths::file_name(path))
}

/// Whether `path` is a dotfile or lies in a dot folder, which makes it a tool's and not the app's.
pub fn is_hidden(path: &str) -> bool {
    path.split('/').any(|part| part.starts_with('.') && part != ".well-known")
}

/// The files that are stored with a project but must not be shown to a model, served or exported.
pub fn ignored_files(files: &Files) -> BTreeSet<&str> {
    match files.text(IGNORED_LIST) {
        Some(list) => list.lines().filter(|path| is_env_file(path) && files.contains(path)).collect(),
        None if lacks_ignored_list(|path| files.contains(path)) => presumably_ignored(files),
        None => BTreeSet::new(),
    }
}

/// Whether the paths are those of a project that was stored with its ignored files and without its `.gitignore`.
pub fn lacks_ignored_list(has_file: impl Fn(&str) -> bool) -> bool {
    has_file("package.json") && !has_file(IGNORED_LIST)
}

/// Whether projects commonly ignore a file at this path: keys, dumps, logs, local settings, and loose files at the top.
pub fn is_commonly_ignored(path: &str) -> bool {
    let name = paths::file_name(path);
    let by_ending = regex!(r"(?i)\.(local(\..*)?|pem|key|p12|pfx|jks|sqlite3?|db|dump|log|bak|tfstate|tfvars)$");
    let by_word = regex!(r"(?i)secret|credential|password|api.?key|service.?account|adminsdk|id_rsa|backup|dump");
    let by_folder = regex!(r"(?i)^(tmp|temp|logs?|backups?|dumps?|private|secrets?|keys|certs)/");
    let is_standard = regex!(
        r"(?i)^(index\.html|(package(-lock)?|components|vercel|[tj]sconfig.*)\.json|netlify\.toml|dockerfile|licen[cs]e.*|.*\.md|.*\.config\..*|.*\.d\.ts)$"
    );
    is_env_file(path)
        || by_ending.is_match(name)
        || by_word.is_match(name)
        || by_folder.is_match(path)
        || !path.contains('/') && !is_standard.is_match(name)
}

/// With no list to go by, the commonly ignored files that the app does not use.
fn presumably_ignored(files: &Files) -> BTreeSet<&str> {
    let (graph, entry) = (ImportGraph::of(files), entry(files));
    let others = files.paths().filter(|path| !is_commonly_ignored(path));
    let used = graph.depths(others.chain(entry.iter().map(|entry| entry.path())));
    let is_code = |path: &&str| is_script(path) || path.ends_with(".css") || path.ends_with(".html");
    let code: Vec<_> = used.keys().copied().filter(is_code).filter_map(|path| files.text(path)).collect();
    // Pictures and public files are used by their address, with no import.
    let is_addressed = |path: &str| code.iter().any(|text| text.contains(&format!("/{}", paths::file_name(path))));
    let is_unused = |path: &str| !used.contains_key(path) && !is_addressed(path);
    files.paths().filter(|path| is_env_file(path) || is_commonly_ignored(path) && is_unused(path)).collect()
}

/// The ignored file or folder that an import means, given the paths that its specifier may stand for.
pub(crate) fn ignored_target<'a>(files: &'a Files, candidates: &[String]) -> Option<&'a str> {
    files.text(IGNORED_LIST)?.lines().find(|ignored| {
        candidates.iter().any(|path| match ignored.ends_with('/') {
            true => path.starts_with(ignored),
            false => path == ignored,
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::repaired;

    #[test]
    fn a_project_without_the_list_loses_only_unused_files_that_are_commonly_ignored() {
        let kept = [
            ("package.json", "{}"),
            ("README.md", ""),
            ("vite.config.ts", "import './palette'"),
            ("palette.ts", ""),
            ("src/App.tsx", "import './PasswordField'; <img src='/secret-santa.png' />"),
            ("src/PasswordField.tsx", "import './settings.local'"),
            ("src/settings.local.ts", ""),
            ("src/components/ui/unused.tsx", ""),
            ("public/secret-santa.png", ""),
            ("supabase/migrations/1.sql", ""),
        ];
        let ignored =
            [".env", "config.local.js", "customers.csv", "public/backup.zip", "serviceAccount.json", "src/secrets.ts"];
        let mut files = Files::from_texts(kept.into_iter().chain(ignored.map(|path| (path, "")))).unwrap();
        assert_eq!(Vec::from_iter(ignored_files(&files)), ignored);

        files.insert(IGNORED_LIST, ".env\nlogs/\n").unwrap();
        assert_eq!(Vec::from_iter(ignored_files(&files)), [".env"]);
    }

    #[test]
    fn an_import_of_an_ignored_file_is_named_and_not_redirected() {
        for (specifier, ignored) in [("./keys", "src/keys.ts"), ("@/made/api", "src/made/"), ("./made", "src/made/")] {
            let app = format!("import {{ key }} from '{specifier}';\nexport default () => <p>{{key}}</p>;");
            let alike = ("src/test/keys.ts", "export const key = 1;");
            let draft = repaired(&[("src/App.tsx", &app), alike, (IGNORED_LIST, "src/keys.ts\nsrc/made/\n")]);
            let [fault] = draft.diagnostics.as_slice() else { panic!("{draft:?}") };
            assert!(fault.code == "ignored-file" && fault.message.contains(ignored), "{fault:?}");
            assert_eq!(draft.repairs, []);
        }
    }
}

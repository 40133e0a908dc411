//! Reads a project's folder, leaving out what is installed, built, git-ignored or secret.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;
use vibeproof_source::{Files, IGNORED_LIST, PathError, is_env_file, is_hidden, limits};
use walkdir::WalkDir;

use crate::assets::PUBLIC;
use crate::environment::{ENV_FILES, public_lines};

const MOST_BYTES: u64 = 512 << 20;
/// Left out at the top of a project only, since `src/build` may be source.
const OUTPUTS: [&str; 5] = ["dist", "build", "out", "coverage", "target"];
/// Left out at any depth, ignored or not: history, installed packages, caches, credentials and our own records.
const NEVER_READ: &str = ".git .hg .svn node_modules .pnpm-store .venv .next .nuxt .vite .cache .parcel-cache .turbo \
    .vercel .netlify .wrangler __MACOSX .DS_Store .ssh .aws .gnupg .netrc .pgpass .git-credentials \
    .vibeproof-export.json .vibeproof-ignored";
/// Package managers' settings, which may hold a registry's credentials.
const REGISTRY_SETTINGS: [&str; 3] = [".npmrc", ".yarnrc", ".yarnrc.yml"];

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Path(#[from] PathError),
    #[error("{} is not a folder; name the folder that holds the project", .0.display())]
    NotAFolder(PathBuf),
    #[error("the project's folder holds no file of an app, or only git-ignored ones")]
    Empty,
    #[error("the project's {0} is not UTF-8 text; save it as UTF-8")]
    NotText(String),
    #[error(
        "{} holds more than {} files or {} MiB; name the folder of one app",
        .0.display(), limits::APP_FILES, MOST_BYTES >> 20
    )]
    TooLarge(PathBuf),
}

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Build,
    Import,
}

/// The files that a build of `folder` may need. Git-ignored ones are among them, since code may import a generated
/// file, but not those in `public/`, which would be published whether or not anything uses them.
pub fn read_project(folder: &Path) -> Result<Files, ReadError> {
    read(folder, Purpose::Build)
}

/// The files of `folder` that are to be stored as an app: dotfiles too, and none that is git-ignored.
pub fn read_project_to_import(folder: &Path) -> Result<Files, ReadError> {
    read(folder, Purpose::Import)
}

/// Links are not followed. The `.env` files that Vite loads are read even if they are ignored.
fn read(folder: &Path, purpose: Purpose) -> Result<Files, ReadError> {
    if !folder.is_dir() {
        return Err(ReadError::NotAFolder(folder.into()));
    }
    let unignored = unignored_paths(folder, purpose)?;
    let (mut names, mut ignored, mut bytes) = (Vec::new(), String::new(), 0);
    let mut walk = WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter();
    while let Some(entry) = walk.next() {
        let entry = entry.map_err(io::Error::from)?;
        let (name, is_folder) = (relative(folder, entry.path()), entry.file_type().is_dir());
        let mut is_read = is_wanted(&name, purpose);
        if is_read
            && !unignored.contains(&name)
            && (purpose == Purpose::Import || format!("/{name}").contains(&format!("/{PUBLIC}")))
        {
            ignored.extend([name.as_str(), if is_folder { "/\n" } else { "\n" }]);
            is_read = !is_folder && ENV_FILES.contains(&name.as_str());
        }
        if is_folder && !is_read {
            walk.skip_current_dir();
        } else if is_read && entry.file_type().is_file() {
            bytes += entry.metadata().map_err(io::Error::from)?.len();
            names.push((name, entry.into_path()));
        }
        if names.len() >= limits::APP_FILES || bytes > MOST_BYTES {
            return Err(ReadError::TooLarge(folder.into()));
        }
    }
    let mut files = Files::new();
    for (name, path) in names {
        let content = fs_err::read(path)?;
        // Nothing imports these, so the build would go on as if they were not there.
        if (ENV_FILES.contains(&name.as_str()) || name == "index.html") && str::from_utf8(&content).is_err() {
            return Err(ReadError::NotText(name));
        }
        files.insert(&name, without_secrets(&name, content))?;
    }
    if files.paths().all(is_hidden) {
        return Err(ReadError::Empty);
    }
    files.insert(IGNORED_LIST, ignored)?;
    Ok(files)
}

/// The files and folders that git would not ignore. Outside a repository only the folder's own `.gitignore` files count.
fn unignored_paths(folder: &Path, purpose: Purpose) -> Result<BTreeSet<String>, ReadError> {
    let root = fs_err::canonicalize(folder)?;
    let in_repository = root.ancestors().any(|above| above.join(".git").exists());
    let mut walk = WalkBuilder::new(&root);
    walk.hidden(false).ignore(false).current_dir(&root);
    walk.require_git(in_repository).parents(in_repository).git_global(in_repository);
    let top = root.clone();
    walk.filter_entry(move |entry| is_wanted(&relative(&top, entry.path()), purpose));
    let mut paths = BTreeSet::new();
    for entry in walk.build() {
        let entry = entry.map_err(io::Error::other)?;
        // Rules after a line that is not UTF-8 would be lost, and their files read.
        if entry.file_type().is_some_and(|kind| kind.is_dir())
            && let Ok(rules) = fs_err::read(entry.path().join(".gitignore"))
            && str::from_utf8(&rules).is_err()
            && purpose == Purpose::Import
        {
            return Err(ReadError::NotText(relative(&root, &entry.path().join(".gitignore"))));
        }
        paths.insert(relative(&root, entry.path()));
        if paths.len() > limits::APP_FILES * limits::PATH_DEPTH {
            return Err(ReadError::TooLarge(folder.into()));
        }
    }
    Ok(paths)
}

fn relative(folder: &Path, path: &Path) -> String {
    path.strip_prefix(folder).unwrap_or(path).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

fn is_wanted(path: &str, purpose: Purpose) -> bool {
    let name = file_name(path);
    // Windows leaves files such as `a.png:Zone.Identifier` beside what was downloaded.
    let is_litter = name.contains(':') || name.contains(char::is_control) || name.starts_with("._");
    let is_unread = is_litter || OUTPUTS.contains(&path) || NEVER_READ.split(' ').any(|never| never == name);
    !is_unread && (purpose == Purpose::Import || !is_hidden(path) || ENV_FILES.contains(&path))
}

/// A project need not have a `.gitignore`, so the usual places of secrets lose them either way.
fn without_secrets(path: &str, content: Vec<u8>) -> Vec<u8> {
    let is_template = [".example", ".sample", ".template"].iter().any(|ending| path.ends_with(ending));
    let text = || String::from_utf8_lossy(&content);
    match path {
        _ if is_env_file(path) && !is_template => public_lines(&text()).into(),
        _ if REGISTRY_SETTINGS.contains(&file_name(path)) => {
            String::from_iter(text().split_inclusive('\n').filter(|line| !holds_credential(line))).into()
        }
        _ => content,
    }
}

fn holds_credential(line: &str) -> bool {
    let line = line.to_lowercase();
    let has_login = line.split("://").nth(1).and_then(|rest| rest.split('/').next()).is_some_and(|it| it.contains('@'));
    // `${NPM_TOKEN}` only names a variable.
    (has_login || ["auth", "token", "password", "key"].iter().any(|word| line.contains(word))) && !line.contains("${")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn folder_with<'a>(files: impl IntoIterator<Item = (&'a str, &'a str)>) -> tempfile::TempDir {
        let folder = tempfile::tempdir().unwrap();
        for (path, text) in files {
            fs_err::create_dir_all(folder.path().join(path).parent().unwrap()).unwrap();
            fs_err::write(folder.path().join(path), text).unwrap();
        }
        folder
    }

    fn paths(files: &Files) -> Vec<&str> {
        files.paths().filter(|path| *path != IGNORED_LIST).collect()
    }

    #[test]
    fn a_page_variables_or_ignore_rules_in_another_encoding_are_not_dropped_in_silence() {
        let utf16 = &b"\xff\xfeV\0I\0"[..];
        for (name, content) in [("index.html", &b"<title>Caf\xe9"[..]), (".env", utf16), (".gitignore", utf16)] {
            let folder = tempfile::tempdir().unwrap();
            assert!(matches!(read_project_to_import(folder.path()), Err(ReadError::Empty)));
            fs_err::write(folder.path().join(name), content).unwrap();
            assert!(matches!(read_project_to_import(folder.path()), Err(ReadError::NotText(named)) if named == name));
        }
    }

    #[test]
    fn secrets_outputs_and_links_are_left_out() {
        let names = ["src/build/a.ts", "dist/a.js", "node_modules/a/b.js", ".git/config", ".npmrc", "src/.env", ".env"];
        let folder = folder_with(names.map(|path| (path, "TOKEN=secret\r\nVITE_NAME=x\r\n")));
        #[cfg(unix)]
        std::os::unix::fs::symlink(folder.path().join(".npmrc"), folder.path().join("src/link.ts")).unwrap();
        assert_eq!(paths(&read_project(folder.path()).unwrap()), [".env", "src/build/a.ts"]);
        let imported = read_project_to_import(folder.path()).unwrap();
        assert_eq!(paths(&imported), [".env", ".npmrc", "src/.env", "src/build/a.ts"]);
        for path in [".env", ".npmrc", "src/.env"] {
            assert_eq!(imported.text(path), Some("VITE_NAME=x\r\n"));
        }
    }

    #[test]
    fn nested_and_negated_rules_hold_with_or_without_a_repository() {
        let rules = [
            (".gitignore", "\u{feff}*.local\r\n.env*\r\n*.sql\r\n!schema.sql\r\n/made/\r\n"),
            ("src/.gitignore", "keys.ts"),
        ];
        let kept = [".github/ci.yml", "db/schema.sql", "keys.ts", "src/made/a.ts", "yarn.lock"];
        let ignored = [".env.local", ".env.test", "a.local", "db/all.sql", "made/a.ts", "public/a.sql", "src/keys.ts"];
        for git in [None, Some(".git/HEAD")] {
            let folder = folder_with(kept.into_iter().chain(ignored).chain(git).map(|path| (path, "")).chain(rules));
            let files = read_project_to_import(folder.path()).unwrap();
            let expected = BTreeSet::from_iter(kept.into_iter().chain([".env.local", ".gitignore", "src/.gitignore"]));
            assert_eq!(paths(&files), Vec::from_iter(expected));
            assert_eq!(files.text(IGNORED_LIST).unwrap(), ignored.join("\n").replace("made/a.ts", "made/") + "\n");

            let built = read_project(folder.path()).unwrap();
            assert!(built.contains("made/a.ts") && !built.contains("public/a.sql"));
        }
    }

    #[test]
    fn rules_above_the_folder_count_only_within_its_repository() {
        let files = [(".gitignore", "keys.ts"), ("web/App.tsx", ""), ("web/keys.ts", ""), ("web/notes.txt", "")];
        let read = |git: Option<(&str, &str)>| {
            read_project_to_import(&folder_with(files.into_iter().chain(git)).path().join("web")).unwrap()
        };
        assert_eq!(paths(&read(None)), ["App.tsx", "keys.ts", "notes.txt"]);
        assert_eq!(paths(&read(Some((".git/info/exclude", "notes.txt")))), ["App.tsx"]);
        assert_eq!(paths(&read(Some(("web/.git/HEAD", "")))), ["App.tsx", "keys.ts", "notes.txt"]);
    }
}

//! Joins, splits and compares file paths and import specifiers.

/// Script extensions, in the order in which an import without one tries them.
pub(crate) const SCRIPT_EXTENSIONS: [&str; 6] = ["tsx", "ts", "jsx", "js", "mjs", "mts"];

/// Whether `path` names JavaScript or TypeScript.
pub fn is_script(path: &str) -> bool {
    SCRIPT_EXTENSIONS.contains(&extension(path))
}

/// The package that a bare specifier belongs to: `@scope/name` for `@scope/name/part`.
pub fn package_name(specifier: &str) -> &str {
    let slashes = usize::from(specifier.starts_with('@'));
    specifier.match_indices('/').nth(slashes).map_or(specifier, |(at, _)| &specifier[..at])
}

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

pub(crate) fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub(crate) fn extension(path: &str) -> &str {
    file_name(path).rsplit_once('.').map_or("", |(_, extension)| extension)
}

/// `path` without its extension, if that is a script's.
pub(crate) fn module_path(path: &str) -> &str {
    if is_script(path) { &path[..path.len() - extension(path).len() - 1] } else { path }
}

/// The name that a module goes by: its file's, or its folder's for an index file.
pub(crate) fn module_name(path: &str) -> &str {
    let module = module_path(path);
    file_name(module.strip_suffix("/index").unwrap_or(module))
}

/// The way from the file `from` to the file `to`, which starts with `./` or `../`.
pub fn relative_path(from: &str, to: &str) -> String {
    let (here, there): (Vec<_>, Vec<_>) = (folder(from).split_terminator('/').collect(), to.split('/').collect());
    let shared = here.iter().zip(&there).take_while(|(one, other)| one == other).count();
    let up = if shared == here.len() { "./".into() } else { "../".repeat(here.len() - shared) };
    up + &there[shared..].join("/")
}

/// `relative` as seen from `folder`. `None` if it climbs out of the app.
pub(crate) fn join(folder: &str, relative: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

/// The relative specifier by which the file `from` imports the file `to`.
pub(crate) fn specifier(from: &str, to: &str) -> String {
    let from: Vec<_> = folder(from).split('/').filter(|part| !part.is_empty()).collect();
    let to: Vec<_> = module_path(to).split('/').collect();
    let shared = from.iter().zip(&to[..to.len() - 1]).take_while(|(a, b)| a == b).count();
    let up = if shared == from.len() { "./".into() } else { "../".repeat(from.len() - shared) };
    up + &to[shared..].join("/")
}

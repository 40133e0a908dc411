//! Finds Postgres's programs on this machine.

use std::path::PathBuf;

/// Folders with one subfolder for each installed version, and how the subfolder's name starts.
const VERSIONED: [(&str, &str); 5] = [
    ("/usr/lib/postgresql", ""),
    ("/usr", "pgsql-"),
    ("/opt/homebrew/opt", "postgresql@"),
    ("/usr/local/opt", "postgresql@"),
    ("/Applications/Postgres.app/Contents/Versions", ""),
];

/// The folder that holds `postgres` and `initdb`: the one that `VIBEPROOF_POSTGRES` names, or the newest installed.
///
/// Data opens only with the major version that wrote it, so that one goes first if `major` names it.
pub fn find_postgres(major: Option<u32>) -> Option<PathBuf> {
    if let Some(folder) = std::env::var_os("VIBEPROOF_POSTGRES").filter(|folder| !folder.is_empty()) {
        return Some(folder.into());
    }
    let installed = VERSIONED.into_iter().flat_map(|(parent, prefix)| {
        std::fs::read_dir(parent).into_iter().flatten().flatten().filter_map(move |entry| {
            let version: u32 = entry.file_name().to_str()?.strip_prefix(prefix)?.parse().ok()?;
            Some((version, entry.path().join("bin"))).filter(|(_, folder)| folder.join("initdb").is_file())
        })
    });
    let best = installed.max_by_key(|(version, _)| (Some(*version) == major, *version));
    best.map(|(_, folder)| folder).or_else(|| Some(which::which("initdb").ok()?.canonicalize().ok()?.parent()?.into()))
}

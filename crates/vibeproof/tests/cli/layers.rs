//! The crates' dependency rules, as ARCHITECTURE.md states them.

use std::collections::{BTreeMap, BTreeSet};

/// Each crate, and all of ours that it may use directly.
const ALLOWED: &[(&str, &str)] = &[
    ("http", ""),
    ("disk", ""),
    ("fuzz", ""),
    ("spec", ""),
    ("source", ""),
    ("memory", ""),
    ("backend", ""),
    ("host", "backend"),
    ("functions", "backend http"),
    ("hosted", "http"),
    ("store", ""),
    ("model", "disk http"),
    ("packages", "http"),
    ("compile", "host packages source"),
    ("browser", "packages spec"),
    ("runner", "browser http spec"),
    ("probe", "browser runner spec"),
    ("evaluate", "browser disk model probe runner spec"),
    ("generate", "disk model source spec"),
    ("export", "browser compile evaluate host source spec"),
    (
        "engine",
        "backend browser compile disk evaluate functions generate host hosted http memory model packages probe runner source spec store",
    ),
    ("server", "compile engine export host memory model source store"),
];

/// Libraries that only these crates may use. The pure ones are on no list.
const CONFINED: &[(&str, &str)] = &[
    ("oxc", "compile source"),
    ("sqlx", "backend runner store"),
    ("axum", "backend evaluate functions host model server"),
    ("reqwest", "engine functions hosted http model packages runner"),
    (
        "tokio",
        "backend browser compile engine evaluate export functions host hosted model packages probe runner server store",
    ),
    ("fs-err", "backend browser compile engine evaluate export generate host model packages server"),
    ("clap", ""),
    ("indicatif", ""),
];

fn libraries() -> BTreeMap<String, BTreeSet<String>> {
    let folders = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/..")).unwrap().map(Result::unwrap);
    let read = |folder: std::fs::DirEntry| {
        let manifest: toml::Table = std::fs::read_to_string(folder.path().join("Cargo.toml")).unwrap().parse().unwrap();
        (
            folder.file_name().into_string().unwrap(),
            manifest["dependencies"].as_table().unwrap().keys().cloned().collect(),
        )
    };
    folders.filter(|folder| folder.file_name() != "vibeproof").map(read).collect()
}

#[test]
fn each_crate_uses_only_what_it_may_know() {
    let listed = |list: &str, name: &str| list.split(' ').any(|entry| entry == name);
    let mut breaches = Vec::new();
    for (name, dependencies) in libraries() {
        let (_, allowed) = ALLOWED.iter().find(|rule| rule.0 == name).unwrap_or_else(|| panic!("{name} has no rule"));
        let forbidden = |dependency: &&String| match dependency.strip_prefix("vibeproof-") {
            Some(ours) => !listed(allowed, ours),
            None => CONFINED.iter().any(|(library, users)| library == dependency && !listed(users, &name)),
        };
        breaches.extend(dependencies.iter().filter(forbidden).map(|dependency| format!("{name} uses {dependency}")));
    }
    assert_eq!(breaches, [""; 0]);
}

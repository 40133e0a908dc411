//! Which version of which package lies where in `node_modules`, in the terms of npm's own lock file.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Serialize};

use crate::digest;

/// Written by npm from the `package.json` beside it.
const CATALOGUE_LOCK: &str = include_str!("../catalogue/package-lock.json");

static CATALOGUE: LazyLock<Tree> = LazyLock::new(|| {
    let lock = serde_json::from_str(CATALOGUE_LOCK).expect("the committed lock file is valid");
    Tree::new(lock, digest([CATALOGUE_LOCK]))
});

/// The packages that any app may import, with their pinned versions.
pub fn catalogue() -> impl Iterator<Item = (&'static str, &'static str)> {
    CATALOGUE.dependencies()
}

/// Whether `name` is safe as a path and in an address, as every npm name is.
pub fn is_package_name(name: &str) -> bool {
    let is_word = |word: &str| {
        word.bytes().next().is_some_and(|first| first != b'.' && first != b'-')
            && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._~".contains(&byte))
    };
    match name.strip_prefix('@') {
        Some(scoped) => scoped.split_once('/').is_some_and(|(scope, name)| is_word(scope) && is_word(name)),
        None => is_word(name),
    }
}

pub(crate) type Ranges = BTreeMap<String, String>;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Locked {
    /// The name on the registry, where the package is installed under an alias.
    pub name: Option<String>,
    pub version: String,
    pub integrity: String,
    pub dependencies: Ranges,
    pub optional_dependencies: Ranges,
    /// Set for native code, which no page can use.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub os: Option<serde_json::Value>,
    pub peer_dependencies: Ranges,
    pub peer_dependencies_meta: BTreeMap<String, PeerMeta>,
    /// It has just been chosen, and was not in the lock file.
    #[serde(skip)]
    pub is_new: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct PeerMeta {
    pub optional: bool,
}

/// Packages by place, such as `node_modules/a/node_modules/b`. The place `""` is the app.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Lock {
    pub packages: BTreeMap<String, Locked>,
}

impl Lock {
    /// The place that Node's resolution finds for `name`, starting at the place `from`.
    pub fn find(&self, mut from: &str, name: &str) -> Option<String> {
        loop {
            let place = place_in(from, name);
            if self.packages.contains_key(&place) {
                return Some(place);
            }
            from = parent_of(from)?;
        }
    }
}

pub(crate) fn place_in(parent: &str, name: &str) -> String {
    format!("{parent}{}node_modules/{name}", if parent.is_empty() { "" } else { "/" })
}

pub(crate) fn parent_of(place: &str) -> Option<&str> {
    (!place.is_empty()).then(|| place.rsplit_once("/node_modules/").map_or("", |(parent, _)| parent))
}

pub(crate) fn name_at(place: &str) -> &str {
    place.rsplit_once("node_modules/").map_or(place, |(_, name)| name)
}

/// A resolved set of packages. Having one fetches nothing.
#[derive(Clone, Debug)]
pub struct Tree {
    pub(crate) lock: Arc<Lock>,
    key: String,
}

impl Tree {
    pub(crate) fn new(lock: Lock, key: String) -> Self {
        Self { lock: Arc::new(lock), key }
    }

    /// The pinned catalogue, with the build's own tools.
    pub fn catalogue() -> Self {
        CATALOGUE.clone()
    }

    /// Changes whenever any version does.
    pub fn key(&self) -> &str {
        &self.key
    }

    /// The packages that were asked for by name, with the versions that they got.
    pub fn dependencies(&self) -> impl Iterator<Item = (&str, &str)> {
        let names = self.lock.packages.get("").into_iter().flat_map(|app| app.dependencies.keys());
        names.filter_map(|name| Some((name.as_str(), self.version(name)?)))
    }

    /// The version that the app would get by importing `name`.
    pub fn version(&self, name: &str) -> Option<&str> {
        self.lock.packages.get(&place_in("", name)).map(|package| package.version.as_str())
    }

    /// The packages that `name` expects the app to supply.
    pub fn peers(&self, name: &str) -> impl Iterator<Item = &str> {
        self.lock.packages.get(&place_in("", name)).into_iter().flat_map(Locked::needed_peers).map(|(peer, _)| peer)
    }

    /// The places of `names` and of all that they need. Type packages count only `with_types`.
    pub(crate) fn closure(&self, names: &[String], with_types: bool) -> BTreeSet<String> {
        let mut waiting: Vec<_> = names.iter().filter_map(|name| self.lock.find("", name)).collect();
        let mut places = BTreeSet::new();
        while let Some(place) = waiting.pop() {
            if !places.insert(place.clone()) {
                continue;
            }
            let package = &self.lock.packages[&place];
            let needs = package.dependencies.keys().chain(package.peer_dependencies.keys());
            let needs = needs.filter(|name| with_types || !name.starts_with("@types/"));
            waiting.extend(needs.filter_map(|name| self.lock.find(&place, name)));
            let optional = package.optional_dependencies.keys().filter_map(|name| self.lock.find(&place, name));
            waiting.extend(optional.filter(|place| self.lock.packages[place].os.is_none()));
        }
        places
    }
}

impl Locked {
    pub fn needed_peers(&self) -> impl Iterator<Item = (&str, &str)> {
        let is_optional = |name: &str| self.peer_dependencies_meta.get(name).is_some_and(|meta| meta.optional);
        let peers = self.peer_dependencies.iter().map(|(name, range)| (name.as_str(), range.as_str()));
        peers.filter(move |(name, _)| !is_optional(name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lock_pins_every_package_by_hash_and_names_no_registry() {
        let manifest: Locked = serde_json::from_str(include_str!("../catalogue/package.json")).unwrap();
        assert_eq!(catalogue().map(|(a, b)| (a.into(), b.into())).collect::<Ranges>(), manifest.dependencies);
        for (place, package) in CATALOGUE.lock.packages.iter().skip(1) {
            assert!(package.integrity.starts_with("sha512-"), "{place}");
        }
        assert!(!CATALOGUE_LOCK.contains("\"resolved\""));
    }

    #[test]
    fn libraries_that_hold_state_have_one_copy() {
        let shared = ["react", "react-dom", "react-router", "three", "framer-motion", "motion-dom", "@dnd-kit/core"];
        for place in CATALOGUE.lock.packages.keys().filter(|place| parent_of(place).is_some_and(|up| !up.is_empty())) {
            assert!(!shared.contains(&name_at(place)) && !name_at(place).starts_with("@radix-ui/"), "{place}");
        }
    }

    #[test]
    fn only_what_is_needed_is_in_a_closure() {
        let places = Tree::catalogue().closure(&["react-dom".into()], false);
        assert_eq!(Vec::from_iter(places.iter().map(|place| name_at(place))), ["react", "react-dom", "scheduler"]);
    }

    #[test]
    fn a_name_cannot_be_a_path() {
        for name in ["", "..", "@a/..", "a/b", "@a/b/c", "@a", "a\\b", "a?b", "--flag"] {
            assert!(!is_package_name(name), "{name}");
        }
        assert!(is_package_name("@radix-ui/react-tabs") && is_package_name("chart.js"));
    }
}

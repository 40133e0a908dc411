//! From version ranges to a tree. What a lock file pins is kept, and the registry is asked only about the rest.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

use base64::prelude::*;
use deno_semver::{Version, VersionReq};
use futures::{StreamExt, TryStreamExt, stream};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::overrides::Overrides;
use crate::tree::{Lock, Locked, Ranges, name_at, place_in};
use crate::{PackageError, Packages, Progress, Tree, digest, is_package_name};

/// Far above any front end. It also ends a cycle of packages that each need another version of the next.
const MOST_PACKAGES: usize = 5_000;
const PARALLEL_REQUESTS: usize = 12;

#[derive(Default, Deserialize)]
struct Published {
    #[serde(default, rename = "dist-tags")]
    tags: HashMap<String, String>,
    #[serde(default)]
    versions: HashMap<String, Box<RawValue>>,
}

#[derive(Deserialize)]
struct Release {
    #[serde(flatten)]
    package: Locked,
    dist: Hashes,
}

#[derive(Deserialize)]
struct Hashes {
    integrity: Option<String>,
    shasum: Option<String>,
}

impl Hashes {
    fn integrity(self) -> Option<String> {
        let of_shasum = || Some(format!("sha1-{}", BASE64_STANDARD.encode(hex::decode(self.shasum?).ok()?)));
        self.integrity.filter(|integrity| !integrity.is_empty()).or_else(of_shasum)
    }
}

/// An edge of the dependency graph.
struct Dependency {
    from: String,
    /// The name that it is imported by, which differs from `published_as` for an `npm:` alias.
    name: String,
    published_as: String,
    range: VersionReq,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Own,
    /// Any version satisfies it, since a second copy of a peer would not share the first one's state.
    Peer,
    Optional,
}

impl Dependency {
    fn new(from: &str, name: &str, range: &str, kind: Kind) -> Result<Self, PackageError> {
        let (published_as, wanted) = match range.strip_prefix("npm:") {
            Some(alias) => alias.rsplit_once('@').filter(|(name, _)| !name.is_empty()).unwrap_or((alias, "*")),
            None => (name, range),
        };
        if let Some(bad) = [name, published_as].into_iter().find(|name| !is_package_name(name)) {
            return Err(PackageError::BadName(bad.into()));
        }
        let range = VersionReq::parse_from_npm(wanted)
            .ok()
            .filter(|_| !wanted.contains([':', '/']))
            .ok_or_else(|| PackageError::NotOnRegistry { name: name.into(), range: range.into() })?;
        Ok(Self { from: from.into(), name: name.into(), published_as: published_as.into(), range, kind })
    }

    fn takes(&self, version: &str) -> bool {
        let is_tag = self.range.tag().is_some();
        Version::parse_from_npm(version).is_ok_and(|version| is_tag || self.range.matches(&version))
    }

    fn is_met_in(&self, lock: &Lock) -> Option<String> {
        let place = lock.find(&self.from, &self.name)?;
        let package = &lock.packages[&place];
        let is_same = package.name.as_deref().unwrap_or(&self.name) == self.published_as;
        // Between two pinned packages the lock file is right, even where an override has broken a range.
        let is_pinned = !package.is_new && !lock.packages.get(&self.from).is_none_or(|from| from.is_new);
        (self.kind == Kind::Peer || is_pinned || is_same && self.takes(&package.version)).then_some(place)
    }

    /// As npm chooses: the tagged version, else `latest` if it will do, else the highest that will.
    fn choose(&self, published: &Published) -> Option<Locked> {
        let tagged = published.tags.get(self.range.tag().unwrap_or("latest")).filter(|version| self.takes(version));
        let fitting = published.versions.keys().filter(|version| self.range.tag().is_none() && self.takes(version));
        let version = tagged.or_else(|| fitting.max_by_key(|version| Version::parse_from_npm(version).ok()))?;
        let Release { package, dist } = serde_json::from_str(published.versions.get(version)?.get()).ok()?;
        let name = (self.published_as != self.name).then(|| self.published_as.clone());
        Some(Locked {
            name,
            version: version.clone(),
            integrity: dist.integrity().unwrap_or_default(),
            is_new: true,
            ..package
        })
    }
}

impl Packages {
    /// The tree for a project's dependencies, keeping the versions in its `package-lock.json`, if it has one.
    pub async fn resolve(&self, ranges: &BTreeMap<String, String>, lock: Option<&str>) -> Result<Tree, PackageError> {
        self.resolve_overridden(ranges, lock, &Value::Null).await
    }

    /// As [`Self::resolve`], with the `overrides` of the project's `package.json`.
    pub async fn resolve_overridden(
        &self,
        ranges: &Ranges,
        lock: Option<&str>,
        overrides: &Value,
    ) -> Result<Tree, PackageError> {
        let pinned = || {
            // A lock file that cannot be read, or is of npm 6's form, pins nothing.
            let mut lock: Lock = lock.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default();
            lock.packages.retain(|_, package| ["sha512-", "sha1-"].iter().any(|kind| package.integrity.contains(kind)));
            lock
        };
        self.resolve_once(ranges, lock.unwrap_or(""), pinned, overrides, false).await
    }

    /// The catalogue with further packages, or other versions, that the user has named.
    pub async fn catalogue_with(&self, extra: &BTreeMap<String, String>) -> Result<Tree, PackageError> {
        let catalogue = Tree::catalogue();
        if extra.is_empty() {
            return Ok(catalogue);
        }
        let mut ranges = catalogue.lock.packages[""].dependencies.clone();
        ranges.extend(extra.clone());
        self.resolve_once(&ranges, catalogue.key(), || Lock::clone(&catalogue.lock), &Value::Null, true).await
    }

    /// The answer is kept, so the same question works offline and gets the same versions.
    async fn resolve_once(
        &self,
        ranges: &Ranges,
        pins: &str,
        pinned: impl Fn() -> Lock,
        overrides: &Value,
        keeps_unused: bool,
    ) -> Result<Tree, PackageError> {
        let overridden = overrides.is_object().then(|| overrides.to_string());
        let asked = ranges.iter().flat_map(|(name, range)| [name, range]).chain(&overridden);
        let question = digest(asked.map(String::as_str).chain([pins]));
        let known = self.cache.read("resolved", &question);
        if let Some((lock, text)) = known.and_then(|text| Some((serde_json::from_slice(&text).ok()?, text))) {
            return Ok(Tree::new(lock, digest([text])));
        }
        let (mut lock, reached) = self.fill(pinned(), ranges, &Overrides::new(overrides, ranges)).await?;
        // The catalogue holds tools that nothing depends on. Of a project's lock, only places made of checked names stay.
        lock.packages.retain(|place, _| keeps_unused || reached.contains(place));
        let text = serde_json::to_vec(&lock).map_err(std::io::Error::from)?;
        self.cache.write("resolved", &question, &text)?;
        Ok(Tree::new(lock, digest([text])))
    }

    /// Also gives the places that `ranges` lead to. Breadth first, so a package's own needs are placed before those of anything inside it.
    async fn fill(
        &self,
        mut lock: Lock,
        ranges: &Ranges,
        overrides: &Overrides,
    ) -> Result<(Lock, BTreeSet<String>), PackageError> {
        lock.packages.insert(String::new(), Locked { dependencies: ranges.clone(), is_new: true, ..Locked::default() });
        let mut published = HashMap::new();
        // Each place that is reached, with the names of the packages that first led to it.
        let mut reached = BTreeMap::from([(String::new(), Vec::new())]);
        let mut waiting = VecDeque::from([String::new()]);
        while !waiting.is_empty() {
            let mut needs = Vec::new();
            for place in waiting.drain(..) {
                let package = &lock.packages[&place];
                let need = |name: &str, range: &str, kind| {
                    Dependency::new(&place, name, overrides.range(&reached[&place], name, range), kind)
                };
                let own = package.dependencies.iter().map(|(name, range)| need(name, range, Kind::Own));
                let peers = package.needed_peers().filter_map(|(name, range)| need(name, range, Kind::Peer).ok());
                let optional = package.optional_dependencies.iter();
                let optional = optional.filter_map(|(name, range)| need(name, range, Kind::Optional).ok());
                needs.extend(own.chain(peers.chain(optional).map(Ok)).collect::<Result<Vec<_>, _>>()?);
            }
            let unmet = needs.iter().filter(|need| need.is_met_in(&lock).is_none());
            let unknown = unmet.map(|need| need.published_as.clone()).filter(|name| !published.contains_key(name));
            let unknown: BTreeSet<_> = unknown.collect();
            let answers = stream::iter(unknown).map(|name| self.published(name)).buffer_unordered(PARALLEL_REQUESTS);
            published.extend(answers.try_collect::<Vec<_>>().await?);

            for need in needs {
                let place = match need.is_met_in(&lock) {
                    Some(place) => place,
                    None => {
                        if !published.contains_key(&need.published_as) {
                            published.extend([self.published(need.published_as.clone()).await?]);
                        }
                        match place(&mut lock, &need, &published[&need.published_as]) {
                            Err(_) if need.kind == Kind::Optional => continue,
                            placed => placed?,
                        }
                    }
                };
                if !reached.contains_key(&place) {
                    let ancestors = [&reached[&need.from][..], &[name_at(&place).to_owned()]].concat();
                    reached.insert(place.clone(), ancestors);
                    waiting.push_back(place);
                }
            }
            if reached.len() > MOST_PACKAGES {
                return Err(PackageError::TooMany(MOST_PACKAGES));
            }
        }
        Ok((lock, reached.into_keys().collect()))
    }

    async fn published(&self, name: String) -> Result<(String, Published), PackageError> {
        let _busy = self.busy(Progress::Resolving { package: name.clone() });
        let answer = match self.client.versions(&name).await {
            Err(PackageError::NotFound(_)) => return Ok((name, Published::default())),
            answer => answer?,
        };
        match serde_json::from_slice(&answer) {
            Ok(published) => Ok((name, published)),
            Err(error) => {
                Err(PackageError::Network { what: name, cause: format!("its answer is not valid ({error})") })
            }
        }
    }
}

/// At the top where the name is free, and otherwise inside the package that needs it.
fn place(lock: &mut Lock, need: &Dependency, published: &Published) -> Result<String, PackageError> {
    let missing = || PackageError::NotFound(format!("{}@{}", need.published_as, need.range.version_text()));
    let package = need.choose(published).ok_or_else(missing)?;
    let is_free = lock.find(&need.from, &need.name).is_none();
    let place = place_in(if is_free { "" } else { &need.from }, &need.name);
    let inside = format!("{place}/");
    lock.packages.retain(|other, _| !other.starts_with(&inside));
    lock.packages.insert(place.clone(), package);
    Ok(place)
}

//! The packages that an app may import, as the repair rules see them.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Mutex, MutexGuard, PoisonError};

use futures::{StreamExt, TryStreamExt, stream};
use vibeproof_packages::{Packages, Tree};
use vibeproof_source::package_name;

use crate::CompileError;
use crate::exports::{self, Found};

const PARALLEL_LOOKUPS: usize = 4;

pub struct Library {
    pub packages: Packages,
    pub tree: Tree,
    /// Under npm a project can import its dependencies' own dependencies too.
    allows_hoisted: bool,
    /// An `Err` says why the specifier does not bundle.
    modules: Mutex<HashMap<String, Result<Found, String>>>,
}

impl Library {
    pub fn new(packages: Packages, tree: Tree, allows_hoisted: bool) -> Self {
        Self { packages, tree, allows_hoisted, modules: Mutex::default() }
    }

    /// Whether `specifier` may be fetched. Nothing else ever is, whatever an app imports.
    pub fn allows(&self, specifier: &str) -> bool {
        let name = package_name(specifier);
        let is_listed = self.allows_hoisted || self.tree.dependencies().any(|(listed, _)| listed == name);
        is_listed && self.has(specifier)
    }

    /// Whether `specifier` lies in any package of the tree, the build's own tools included.
    pub fn has(&self, specifier: &str) -> bool {
        let is_plain = |part: &str| {
            !matches!(part, "" | "." | "..") && part.chars().all(|c| c.is_ascii_alphanumeric() || "@-_.~+".contains(c))
        };
        specifier.split('/').all(is_plain) && self.tree.version(package_name(specifier)).is_some()
    }

    /// `None` until the specifier has been [fetched](Self::fetch), by this process or an earlier one.
    pub fn module(&self, specifier: &str) -> Option<Result<Found, String>> {
        if let Some(known) = self.modules().get(specifier) {
            return Some(known.clone());
        }
        let found = exports::remembered(self.packages.cache(), &self.tree, specifier)?;
        self.modules().insert(specifier.into(), Ok(found.clone()));
        Some(Ok(found))
    }

    pub async fn fetch(&self, mut specifiers: BTreeSet<String>) -> Result<(), CompileError> {
        specifiers.retain(|specifier| self.allows(specifier) && self.module(specifier).is_none());
        if specifiers.is_empty() {
            return Ok(());
        }
        // All at once, for one progress bar.
        let names: Vec<_> = specifiers.iter().map(|specifier| package_name(specifier).to_owned()).collect();
        self.packages.install(&self.tree, &names).await?;
        let lookups = stream::iter(specifiers).map(|specifier| async move {
            let found = exports::discover(&self.packages, &self.tree, &specifier).await?;
            self.modules().insert(specifier, found);
            Ok(())
        });
        lookups.buffer_unordered(PARALLEL_LOOKUPS).try_collect().await
    }

    /// The specifiers that are allowed but were found not to bundle, each with the cause.
    pub fn failures(&self) -> Vec<(String, String)> {
        self.modules().iter().filter_map(|(specifier, found)| Some((specifier.clone(), found.clone().err()?))).collect()
    }

    fn modules(&self) -> MutexGuard<'_, HashMap<String, Result<Found, String>>> {
        self.modules.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

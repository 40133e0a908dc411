//! Fetches, verifies, bundles and caches npm packages, with no Node.js and no install scripts.
//!
//! A [`Tree`] says which version goes where, as a `package-lock.json` does. Only the part of it that is
//! asked for is ever fetched. Everything enters the cache by one rename, so a killed process leaves it sound.

mod bundle;
mod cache;
mod error;
mod install;
mod overrides;
mod registry;
mod resolve;
mod script;
mod tree;

use std::path::PathBuf;
use std::sync::Arc;

pub use bundle::{Bundle, BundleJob, Tool};
pub use cache::{Cache, digest, scratch_in};
pub use error::PackageError;
pub use registry::Registry;
pub use script::Script;
pub use tree::{Tree, catalogue, is_package_name};

use crate::registry::Client;

/// Where packages come from and where they are kept.
#[derive(Clone, Debug)]
pub struct PackageOptions {
    pub cache_dir: PathBuf,
    pub registry: Registry,
}

impl PackageOptions {
    /// The user's cache folder, and the registry of their npm settings.
    pub fn from_env() -> Result<Self, PackageError> {
        let cache_dir = dirs::cache_dir().ok_or(PackageError::NoCacheFolder)?.join("vibeproof");
        let variable = |name: &str| {
            let value = std::env::var(name).or_else(|_| std::env::var(name.to_uppercase()));
            value.ok().filter(|value| !value.is_empty())
        };
        let npmrc = variable("npm_config_userconfig").map(PathBuf::from);
        let npmrc = npmrc.or_else(|| Some(dirs::home_dir()?.join(".npmrc")));
        let npmrc = match npmrc.filter(|path| path.is_file()) {
            Some(path) => fs_err::read_to_string(path)?,
            None => String::new(),
        };
        Ok(Self { cache_dir, registry: Registry::from_npmrc(&npmrc, &variable) })
    }
}

/// Slow work that happens only on first use.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Progress {
    /// Choosing a version of a package that no lock file pins.
    Resolving {
        package: String,
    },
    /// `done` of `total` packages are in place, and `package` was the latest.
    Fetching {
        package: String,
        done: usize,
        total: usize,
    },
    Bundling {
        packages: Vec<String>,
    },
    /// The work that was last reported has ended, well or not.
    Idle,
}

/// The package cache, and the means to fill it.
#[derive(Clone)]
pub struct Packages {
    cache: Cache,
    client: Arc<Client>,
    on_progress: Arc<dyn Fn(Progress) + Send + Sync>,
}

impl Packages {
    /// Touches neither the disk nor the network.
    pub fn new(options: PackageOptions) -> Self {
        let client = Arc::new(Client::new(options.registry));
        Self { cache: Cache::new(options.cache_dir), client, on_progress: Arc::new(|_| {}) }
    }

    pub fn from_env() -> Result<Self, PackageError> {
        PackageOptions::from_env().map(Self::new)
    }

    /// A handle on the same cache that reports its slow work.
    pub fn with_progress(self, on_progress: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self { on_progress: Arc::new(on_progress), ..self }
    }

    pub fn cache(&self) -> &Cache {
        &self.cache
    }

    /// Reports `progress` now, and [`Progress::Idle`] when the guard is dropped.
    fn busy(&self, progress: Progress) -> ProgressGuard<'_> {
        (self.on_progress)(progress);
        ProgressGuard(self)
    }
}

impl std::fmt::Debug for Packages {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Packages").field("cache", &self.cache).finish_non_exhaustive()
    }
}

struct ProgressGuard<'a>(&'a Packages);

impl Drop for ProgressGuard<'_> {
    fn drop(&mut self) {
        (self.0.on_progress)(Progress::Idle);
    }
}

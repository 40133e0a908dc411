//! Puts part of a tree on disk: fetch, check the hash, unpack, rename.

use std::collections::BTreeSet;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bytes::Bytes;
use flate2::read::GzDecoder;
use futures::{StreamExt, TryStreamExt, stream};
use sha2::{Digest, Sha512};

use crate::cache::{is_sound, publish};
use crate::tree::{name_at, parent_of};
use crate::{Cache, PackageError, Packages, Progress, Tree, digest, is_package_name};

const PARALLEL_DOWNLOADS: usize = 12;
const MOST_UNPACKED_BYTES: u64 = 1 << 30;

impl Packages {
    /// Makes `names` and all that they need present, and returns the folder that holds their `node_modules`.
    pub async fn install(&self, tree: &Tree, names: &[String]) -> Result<PathBuf, PackageError> {
        self.install_places(tree, tree.closure(names, false)).await
    }

    /// As [`Self::install`], with the `@types` packages that the type checker reads.
    pub async fn install_with_types(&self, tree: &Tree, names: &[String]) -> Result<PathBuf, PackageError> {
        let types = names.iter().map(|name| format!("@types/{}", name.trim_start_matches('@').replace('/', "__")));
        let names: Vec<_> = types.chain(names.iter().cloned()).collect();
        self.install_places(tree, tree.closure(&names, true)).await
    }

    async fn install_places(&self, tree: &Tree, mut places: BTreeSet<String>) -> Result<PathBuf, PackageError> {
        let root = self.cache.path("trees", tree.key());
        places.retain(|place| !is_sound(&root.join(place), [root.join(place).join("package.json")]));
        if places.is_empty() {
            fs_err::create_dir_all(&root)?;
            return Ok(root);
        }
        let (total, done) = (places.len(), AtomicUsize::new(0));
        let _busy = self.busy(Progress::Fetching { package: String::new(), done: 0, total });
        while !places.is_empty() {
            // A package goes in before those inside it, so that a folder which exists is always whole.
            let is_outermost = |place: &&String| parent_of(place).is_none_or(|parent| !places.contains(parent));
            let wave: BTreeSet<_> = places.iter().filter(is_outermost).cloned().collect();
            places.retain(|place| !wave.contains(place));
            let (root, done) = (&root, &done);
            let installs = stream::iter(wave).map(|place| async move {
                self.install_one(tree, &place, root.join(&place)).await?;
                let done = done.fetch_add(1, Ordering::Relaxed) + 1;
                (self.on_progress)(Progress::Fetching { package: name_at(&place).into(), done, total });
                Ok::<_, PackageError>(())
            });
            installs.buffer_unordered(PARALLEL_DOWNLOADS).try_collect::<()>().await?;
        }
        Ok(root)
    }

    async fn install_one(&self, tree: &Tree, place: &str, target: PathBuf) -> Result<(), PackageError> {
        let package = &tree.lock.packages[place];
        let (name, version) = (package.name.as_deref().unwrap_or(name_at(place)), &package.version);
        if !is_package_name(name) || version.contains(['/', '\\', '?', '#', '%']) {
            return Err(PackageError::BadName(format!("{name}@{version}")));
        }
        let key = digest([&package.integrity]);
        let _lock = self.cache.lock(&key).await?;
        if target.is_dir() {
            return Ok(());
        }
        let tarball = match self.cache.read("tarballs", &key).filter(|kept| has_integrity(kept, &package.integrity)) {
            Some(kept) => Bytes::from(kept),
            None => {
                let fetched = self.client.tarball(name, version).await?;
                if !has_integrity(&fetched, &package.integrity) {
                    return Err(PackageError::Integrity(format!("{name}@{version}")));
                }
                self.cache.write("tarballs", &key, &fetched)?;
                fetched
            }
        };
        let cache = self.cache.clone();
        Ok(tokio::task::spawn_blocking(move || unpack(&cache, &tarball, &target)).await.map_err(io::Error::from)??)
    }
}

/// SHA-1 counts only where nothing stronger is given, as for old packages and some private registries.
fn has_integrity(content: &[u8], integrity: &str) -> bool {
    let actual = match integrity.contains("sha512-") {
        true => format!("sha512-{}", BASE64_STANDARD.encode(Sha512::digest(content))),
        false => format!("sha1-{}", BASE64_STANDARD.encode(sha1::Sha1::digest(content))),
    };
    integrity.split_whitespace().any(|expected| expected == actual)
}

/// Writes plain files only: no link, and no path that could lead out of the package.
fn unpack(cache: &Cache, tarball: &[u8], target: &Path) -> io::Result<()> {
    let scratch = cache.scratch()?;
    let folder = scratch.path().join("package");
    let mut made = BTreeSet::new();
    let mut archive = tar::Archive::new(io::Read::take(GzDecoder::new(tarball), MOST_UNPACKED_BYTES));
    for entry in archive.entries()? {
        let mut entry = entry?;
        let path: PathBuf = entry.path()?.components().skip_while(|part| *part == Component::CurDir).skip(1).collect();
        let stays_inside =
            path.file_name().is_some() && path.components().all(|part| matches!(part, Component::Normal(_)));
        // Source maps are often most of a package, and nothing here reads them.
        if !entry.header().entry_type().is_file() || !stays_inside || path.extension().is_some_and(|end| end == "map") {
            continue;
        }
        let path = folder.join(path);
        if let Some(parent) = path.parent().filter(|parent| made.insert(parent.to_path_buf())) {
            fs_err::create_dir_all(parent)?;
        }
        let mut options = std::fs::OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, entry.header().mode()? & 0o111 | 0o644);
        let mut file =
            io::BufWriter::with_capacity(1 << 16, options.write(true).create(true).truncate(true).open(path)?);
        io::copy(&mut entry, &mut file)?;
        io::Write::flush(&mut file)?;
    }
    publish(&folder, target)
}

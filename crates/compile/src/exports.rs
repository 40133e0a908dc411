//! What a package's module really exports, found once and kept.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use vibeproof_packages::{Bundle, BundleJob, Cache, PackageError, Packages, Tree, digest};
use vibeproof_source::{Exports, package_name};

use crate::assets;
use crate::engine::ScriptEngine;
use crate::{CompileError, worker};

/// Raise this when [`discover`] would give other answers.
const METHOD: &str = "3";

/// A module that has been found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Found {
    /// The specifier that esbuild resolves.
    pub target: String,
    pub shape: Shape,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Shape {
    /// An ES module, of which a site needs only the names that it imports.
    Module(Exports),
    /// A CommonJS module, which comes whole.
    CommonJs(Exports),
    /// A script whose names are known only in a browser.
    Open,
    Stylesheet,
}

fn key(tree: &Tree, specifier: &str) -> String {
    digest([METHOD, tree.key(), specifier])
}

pub fn remembered(cache: &Cache, tree: &Tree, specifier: &str) -> Option<Found> {
    serde_json::from_slice(&cache.read("exports", &key(tree, specifier))?).ok()
}

/// Fetches the package and looks. The inner error says why `specifier` cannot run in a browser.
pub async fn discover(
    packages: &Packages,
    tree: &Tree,
    specifier: &str,
) -> Result<Result<Found, String>, CompileError> {
    let mut target = old_module_entry(packages, tree, specifier).await?.unwrap_or_else(|| specifier.to_owned());
    let mut bundle = packages.bundle_uncached(tree, &job(&target)).await;
    // Vite adds the extension that a package's `exports` ask for, so people leave it off, as with three's add-ons.
    if bundle.is_err() && specifier != package_name(specifier) {
        target += ".js";
        bundle = packages.bundle_uncached(tree, &job(&target)).await.or(bundle);
    }
    let bundle = match bundle {
        Err(PackageError::Bundle(cause)) => return Ok(Err(cause)),
        other => other?,
    };
    let found = Found { target, shape: worker::run(move || shape(&bundle)).await? };
    let json = serde_json::to_vec(&found).map_err(std::io::Error::from)?;
    packages.cache().write("exports", &key(tree, specifier), &json)?;
    Ok(Ok(found))
}

/// Vite also reads `jsnext:main`. moment's locales register with that copy of it, and not with its `main`.
async fn old_module_entry(packages: &Packages, tree: &Tree, specifier: &str) -> Result<Option<String>, CompileError> {
    let folder = packages.install(tree, &[package_name(specifier).into()]).await?.join("node_modules").join(specifier);
    let manifest: Value =
        serde_json::from_slice(&fs_err::read(folder.join("package.json")).unwrap_or_default()).unwrap_or_default();
    let is_only_one = ["exports", "module", "browser"].iter().all(|field| manifest.get(field).is_none());
    let entry = manifest["jsnext:main"].as_str().filter(|path| is_only_one && folder.join(path).is_file());
    Ok(entry.map(|path| format!("{specifier}/{}", path.trim_start_matches("./"))))
}

fn job(specifier: &str) -> BundleJob {
    let production = "--define:process.env.NODE_ENV='production'";
    let arguments = [&format!("main={specifier}"), "--bundle", "--format=esm", "--metafile=out/meta.json", production];
    let arguments = arguments.map(String::from).into_iter().chain(assets::loaders("empty")).collect();
    BundleJob { packages: vec![package_name(specifier).into()], arguments, ..BundleJob::default() }
}

fn shape(bundle: &Bundle) -> Shape {
    let meta: Value = serde_json::from_str(bundle.text("meta.json")).unwrap_or_default();
    let (output, code) = (&meta["outputs"]["out/main.js"], bundle.text("main.js"));
    let Some(entry) = output["entryPoint"].as_str() else { return Shape::Stylesheet };
    let names = output["exports"].as_array().into_iter().flatten().filter_map(Value::as_str).map(String::from);
    let mut names: BTreeSet<_> = names.collect();
    if meta["inputs"][entry]["format"] != "cjs" {
        // esbuild's helper for `export *` from a CommonJS module, whose names it cannot list.
        return if code.contains("\n__reExport(") { Shape::Open } else { Shape::Module(Arc::new(names)) };
    }
    // Only running a CommonJS module shows its names. One that needs a real page will throw.
    let engine = ScriptEngine::load(&format!("globalThis.window = globalThis;{code}"), None);
    let Ok(keys) = engine.and_then(|engine| engine.default_export_keys()) else { return Shape::Open };
    names.extend(keys.into_iter().filter(|name| name != "__esModule"));
    Shape::CommonJs(Arc::new(names))
}

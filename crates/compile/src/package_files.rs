//! Files inside packages that an app imports as an address, as text or as a worker.

use bytes::Bytes;
use serde_json::json;
use vibeproof_packages::BundleJob;
use vibeproof_source::{Diagnostic, DiagnosticKind, is_script, package_name};

use crate::assets;
use crate::error::BuildStop;
use crate::graph::Graph;
use crate::library::Library;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Use {
    Address,
    Text,
    /// The address of a script that is bundled with all that it imports.
    Worker,
}

/// Whether it names a picture, a font, a sound or the like.
pub fn is_asset(specifier: &str) -> bool {
    let kind = mime_guess::from_path(specifier)
        .first()
        .filter(|_| specifier != package_name(specifier) && !is_script(specifier));
    kind.is_some_and(|it| {
        matches!(it.type_().as_str(), "image" | "audio" | "video" | "font")
            || matches!(it.subtype().as_str(), "wasm" | "pdf" | "font-woff" | "font-sfnt")
    })
}

/// It is known before the file is read, and changes with the packages.
pub fn address(library: &Library, specifier: &str, used: Use) -> String {
    let extension = if used == Use::Address { assets::extension(specifier) } else { "js" };
    format!(
        "/assets/{}",
        assets::flat_name(specifier, format!("{} {specifier} {used:?}", library.tree.key()).as_bytes(), extension)
    )
}

/// Reads the files that linking has asked for.
pub async fn add_to(graph: &mut Graph, library: &Library) -> Result<(), BuildStop> {
    for (specifier, used) in std::mem::take(&mut graph.package_files) {
        let (package, address) = (package_name(&specifier), address(library, &specifier, used));
        let fault = |cause: String| {
            Diagnostic::new(DiagnosticKind::Import, "package-file", format!("`{specifier}` cannot be used: {cause}"))
                .with_library(package)
        };
        let path =
            library.packages.install(&library.tree, &[package.into()]).await?.join("node_modules").join(&specifier);
        let content: Bytes = if used != Use::Worker && path.is_file() {
            fs_err::read(path)?.into()
        } else {
            // esbuild follows the package's `exports`.
            let (code, loader) =
                (format!("import {}", json!(specifier)), format!("--loader:.{}=copy", assets::extension(&specifier)));
            let job = BundleJob::module(
                &[package],
                code,
                &["--format=esm", if used == Use::Worker { "--define:global=globalThis" } else { &loader }],
            );
            let bundle = library
                .packages
                .bundle(&library.tree, &job)
                .await
                .map_err(|error| BuildStop::from_package(error, fault))?;
            bundle
                .files
                .into_iter()
                .find(|(name, _)| (name == "main.js") == (used == Use::Worker))
                .unwrap_or_default()
                .1
        };
        match used {
            Use::Text => {
                graph.set_stand_in(&specifier, format!("export default {};", json!(String::from_utf8_lossy(&content))))
            }
            _ => graph.assets.insert(address, content),
        }
    }
    Ok(())
}

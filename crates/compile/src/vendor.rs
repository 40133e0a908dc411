//! The packages of one site, in one run of esbuild.
//!
//! One run means one copy of every module, so libraries that share state do, and unused exports are left out.
//! The run is cached by what is imported. Icons, which change with nearly every version of an app, stay out of it.

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;
use serde_json::json;
use vibeproof_packages::BundleJob;
use vibeproof_source::{Diagnostic, DiagnosticKind, Files, package_name};

use crate::error::BuildStop;
use crate::exports::Shape;
use crate::library::Library;
use crate::transform::Usage;
use crate::{assets, font_subsets, icons};

/// In every site, so that apps which use no more than React and icons all share one bundle.
pub const REACT: [&str; 3] = ["react", "react/jsx-runtime", "react-dom/client"];
/// Routers that need a server, and their twins that do not.
const HASH_ROUTERS: [(&str, &str); 2] = [("BrowserRouter", "HashRouter"), ("createBrowserRouter", "createHashRouter")];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Routing {
    AsWritten,
    /// In the address's `#` part, for a page that is opened as a file.
    InHash,
}

#[derive(Debug, Default)]
pub struct Vendor {
    /// Scripts, stylesheets and what these refer to, all for one folder.
    pub files: BTreeMap<String, Bytes>,
    /// The scripts that the first render needs.
    pub preloads: BTreeSet<String>,
    pub stylesheets: Vec<String>,
}

impl Vendor {
    pub fn scripts(&self) -> impl Iterator<Item = std::borrow::Cow<'_, str>> {
        self.files.iter().filter(|(name, _)| name.ends_with(".js")).map(|(_, code)| String::from_utf8_lossy(code))
    }

    pub fn remove_unused_fonts(&mut self, files: &Files) {
        let mut unused = BTreeSet::new();
        for name in &self.stylesheets {
            let mut css = String::from_utf8_lossy(&self.files[name]).into_owned();
            unused.extend(font_subsets::remove_unused(&mut css, files));
            self.files.insert(name.clone(), css.into());
        }
        self.files.retain(|name, _| !unused.contains(name));
    }
}

pub fn file_name(specifier: &str) -> String {
    assets::flat_name(&specifier.replace(['/', '.'], "-"), specifier.as_bytes(), "js")
}

pub async fn bundle(library: &Library, used: &BTreeMap<String, Usage>, routing: Routing) -> Result<Vendor, BuildStop> {
    let mut used = used.clone();
    for specifier in REACT {
        used.entry(specifier.into()).or_default();
    }
    library.fetch(used.keys().cloned().collect()).await?;
    let icon_usage = used.remove(icons::PACKAGE);
    let job = job(library, &used, routing)?;
    let bundled = async {
        library.packages.bundle(&library.tree, &job).await.map_err(|error| BuildStop::from_package(error, fault))
    };
    let icons = async {
        match icon_usage {
            Some(usage) => icons::module(library, usage).await.map(Some),
            None => Ok(None),
        }
    };
    let (bundle, icons) = tokio::try_join!(bundled, icons)?;

    let mut vendor = Vendor::default();
    for (specifier, usage) in &used {
        let name = file_name(specifier);
        let stylesheet = format!("{}css", name.trim_end_matches("js"));
        vendor.stylesheets.extend(bundle.files.contains_key(&stylesheet).then_some(stylesheet));
        if usage.at_start {
            vendor.preloads.extend(static_chunks(bundle.text(&name)).chain([name]));
        }
    }
    vendor.files = bundle.files;
    if let Some(icons) = icons {
        vendor.preloads.insert(file_name(icons::PACKAGE));
        vendor.files.insert(file_name(icons::PACKAGE), icons.into());
    }
    Ok(vendor)
}

fn fault(cause: String) -> Diagnostic {
    Diagnostic::new(DiagnosticKind::Import, "package-bundle", format!("the packages cannot run in a browser: {cause}"))
}

fn job(library: &Library, used: &BTreeMap<String, Usage>, routing: Routing) -> Result<BundleJob, BuildStop> {
    let mut job = BundleJob::default();
    for (specifier, usage) in used {
        let found = library.module(specifier).unwrap_or_else(|| Err(format!("{specifier} is not on offer")));
        let found = found.map_err(|cause| BuildStop::fault(fault(cause).with_library(package_name(specifier))))?;
        job.inputs.insert(file_name(specifier), entry(&found.target, &found.shape, usage, routing));
        job.packages.push(package_name(specifier).into());
    }
    job.packages.dedup();
    job.arguments.extend(job.inputs.keys().map(|name| format!("./{name}")));
    let arguments =
        ["--bundle", "--minify", "--format=esm", "--define:global=globalThis", "--chunk-names=chunk-[hash]"];
    job.arguments.extend(arguments.into_iter().chain(["--splitting"]).map(String::from));
    // A script's own address for a file would be relative to the page, so only fonts lie beside the stylesheets.
    let is_font = |loader: &String| [".woff", ".ttf", ".otf", ".eot"].iter().any(|kind| loader.contains(kind));
    job.arguments
        .extend(assets::loaders("dataurl").filter(|it| !is_font(it)).chain(assets::loaders("file").filter(is_font)));
    Ok(job)
}

/// The module that the app imports in place of `specifier`.
fn entry(specifier: &str, shape: &Shape, usage: &Usage, routing: Routing) -> String {
    let from = json!(specifier);
    let names = match shape {
        Shape::Stylesheet => return format!("import {from};"),
        Shape::CommonJs(all) => BTreeSet::clone(all),
        Shape::Module(all) if usage.everything => BTreeSet::clone(all),
        Shape::Module(_) => usage.names.clone(),
        Shape::Open => usage.names.iter().cloned().chain(usage.everything.then(|| "default".into())).collect(),
    };
    let swaps_router = routing == Routing::InHash && specifier.starts_with("react-router");
    let list = names.iter().map(|name| {
        let twin = HASH_ROUTERS.iter().find(|(router, _)| swaps_router && router == name);
        format!("{} as {},", json!(twin.map_or(name.as_str(), |(_, twin)| twin)), json!(name))
    });
    let rest = if *shape == Shape::Open && usage.everything { format!("export * from {from};") } else { String::new() };
    format!("export {{{}}} from {from};{rest}", String::from_iter(list))
}

/// The shared files that a minified entry imports at its top.
fn static_chunks(code: &str) -> impl Iterator<Item = String> + use<> {
    let places = code.match_indices("\"./chunk-").filter(|(at, _)| !code[..*at].ends_with('('));
    Vec::from_iter(places.filter_map(|(at, _)| code[at + 3..].split('"').next().map(String::from))).into_iter()
}

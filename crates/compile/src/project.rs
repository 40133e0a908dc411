//! The environment that one app is built in: the catalogue and the kit, or else a project's own packages and settings.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, LazyLock};

use serde::Deserialize;
use vibeproof_packages::{Packages, Tree, catalogue};
use vibeproof_source::{
    Alias, Diagnostic, DiagnosticKind, Files, Lookup, Modules, Resolver, is_hidden, is_script, mentioned_specifiers,
    package_name,
};

use crate::error::BuildStop;
use crate::exports::Shape;
use crate::library::Library;
use crate::{config, kit};

pub const MANIFEST: &str = "package.json";

/// A package that marks each, and its name.
const SERVER_FRAMEWORKS: [(&str, &str); 6] = [
    ("@tanstack/react-start", "TanStack Start"),
    ("@tanstack/start", "TanStack Start"),
    ("next", "Next.js"),
    ("@remix-run/dev", "Remix"),
    ("@react-router/dev", "React Router framework"),
    ("astro", "Astro"),
];

static NO_KIT: LazyLock<Files> = LazyLock::new(Files::new);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Styling {
    /// Tailwind 4 and the kit's theme, whether or not the app asks for them.
    Kit,
    Tailwind4,
    Tailwind3,
    Plain,
}

#[derive(Clone)]
pub struct World {
    pub library: Arc<Library>,
    pub styling: Styling,
    pub vite: config::ViteSettings,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Manifest {
    dependencies: BTreeMap<String, String>,
    dev_dependencies: BTreeMap<String, String>,
    peer_dependencies: BTreeMap<String, String>,
    optional_dependencies: BTreeMap<String, String>,
    overrides: serde_json::Value,
}

impl World {
    pub fn of_catalogue(library: Arc<Library>) -> Self {
        Self { library, styling: Styling::Kit, vite: Default::default() }
    }

    /// The world of a project whose `package.json` is the user's own. `named` packages are added to it.
    pub async fn of_project(
        packages: &Packages,
        files: &Files,
        named: BTreeMap<String, String>,
    ) -> Result<Self, BuildStop> {
        let mentioned = mentioned_packages(files);
        let Manifest { dependencies, dev_dependencies, peer_dependencies, optional_dependencies, overrides } =
            read_manifest(files)?;
        let dev_dependencies: BTreeMap<_, _> =
            peer_dependencies.into_iter().chain(optional_dependencies).chain(dev_dependencies).collect();
        let is_listed = |name: &str| dependencies.contains_key(name) || dev_dependencies.contains_key(name);
        let has_page = files.contains(&format!("{}index.html", vibeproof_source::page_folder(files)));
        if let Some((_, name)) = SERVER_FRAMEWORKS.iter().find(|(package, _)| !has_page && is_listed(package)) {
            let message =
                format!("this is a {name} project, which renders on a server, and Vibeproof does not build those");
            let advice = "Run it yourself, and give its address to `vibeproof probe` or `vibeproof check --url`.";
            return Err(BuildStop::fault(manifest_fault(DiagnosticKind::Format, message).with_suggestion(advice)));
        }
        let has_tailwind = dependencies.keys().chain(dev_dependencies.keys()).any(|name| name.contains("tailwindcss"));
        // Linters and Vite itself are never fetched, and a git or file dependency matters only if it is imported.
        let is_for_build = |name: &str| {
            ["tailwindcss", config::THEME_PLUGIN].contains(&name)
                || name.starts_with("@types/")
                || name.starts_with("react")
        };
        let is_published = |range: &str| range.starts_with("npm:") || !range.contains([':', '/']);
        let dev = dev_dependencies.into_iter().filter(|(name, _)| is_for_build(name) || mentioned.contains(name));
        let listed = dev.chain(dependencies).filter(|(name, range)| is_published(range) || mentioned.contains(name));
        let mut ranges: BTreeMap<_, _> = listed.chain(named).collect();
        let mut tree = resolve(packages, &ranges, &overrides, files).await?;

        // An edit may import more of the catalogue, as in any other app.
        let is_wanted = |name: &str| mentioned.contains(name) || name == "react" || name == "react-dom";
        let added: Vec<_> = catalogue().filter(|(name, _)| is_wanted(name) && tree.version(name).is_none()).collect();
        if !added.is_empty() {
            ranges.extend(added.into_iter().map(|(name, version)| (name.into(), version.into())));
            tree = resolve(packages, &ranges, &overrides, files).await?;
        }
        let styling = match tree.version("tailwindcss") {
            Some(version) if version.starts_with("3.") => Styling::Tailwind3,
            _ if has_tailwind => Styling::Tailwind4,
            _ => Styling::Plain,
        };
        let library = Arc::new(Library::new(packages.clone(), tree, true));
        let vite = config::vite_settings(&library, files).await?;
        Ok(Self { library, styling, vite })
    }

    /// Whether Tailwind is told to look for classes in packages too, as component libraries ask for.
    pub fn styles_its_libraries(&self, files: &Files) -> bool {
        let names_packages = |(path, text): (&str, &str)| match path.starts_with("tailwind.config.") {
            true => text.contains("node_modules/") || text.contains(".content("),
            false => {
                path.ends_with(".css")
                    && text.lines().any(|line| line.contains("@source") && line.contains("node_modules/"))
            }
        };
        matches!(self.styling, Styling::Tailwind3 | Styling::Tailwind4) && files.texts().any(names_packages)
    }

    pub fn resolver<'a>(&'a self, files: &'a Files) -> Resolver<'a> {
        Resolver::new(files, self.kit(), self.aliases())
    }
}

impl Modules for World {
    fn lookup(&self, specifier: &str) -> Lookup {
        if !self.library.allows(specifier) {
            return Lookup::Unknown;
        }
        if crate::package_files::is_asset(specifier) {
            return Lookup::Opaque;
        }
        match self.library.module(specifier).map(|found| found.map(|found| found.shape)) {
            None => Lookup::Pending,
            Some(Ok(Shape::Module(names) | Shape::CommonJs(names))) => Lookup::Exports(names),
            Some(Ok(Shape::Open | Shape::Stylesheet)) => Lookup::Opaque,
            Some(Err(_)) => Lookup::Unknown,
        }
    }

    fn packages(&self) -> Vec<String> {
        let names = self.library.tree.dependencies().map(|(name, _)| name);
        names.filter(|name| !name.starts_with("@types/")).map(String::from).collect()
    }

    fn kit(&self) -> &Files {
        if self.styling == Styling::Kit { kit() } else { &NO_KIT }
    }

    fn aliases(&self) -> Vec<Alias> {
        self.vite.aliases()
    }

    fn defines(&self, expression: &str) -> bool {
        self.vite.define.contains_key(expression)
    }

    fn uses_tailwind_3(&self) -> bool {
        self.styling == Styling::Tailwind3
    }
}

fn read_manifest(files: &Files) -> Result<Manifest, BuildStop> {
    let fault = |cause: String| manifest_fault(DiagnosticKind::Format, format!("package.json cannot be read: {cause}"));
    let text =
        files.text(MANIFEST).ok_or_else(|| BuildStop::fault(fault("it is not UTF-8; save it as UTF-8".into())))?;
    serde_json::from_str(text).map_err(|error| {
        BuildStop::fault(fault(error.to_string()).at(MANIFEST, text, error.line() as u32, error.column() as u32))
    })
}

fn manifest_fault(kind: DiagnosticKind, message: String) -> Diagnostic {
    Diagnostic::new(kind, "package-json", message).in_file(MANIFEST)
}

async fn resolve(
    packages: &Packages,
    ranges: &BTreeMap<String, String>,
    overrides: &serde_json::Value,
    files: &Files,
) -> Result<Tree, BuildStop> {
    let resolved = packages.resolve_overridden(ranges, files.text("package-lock.json"), overrides).await;
    resolved.map_err(|error| BuildStop::from_package(error, |cause| manifest_fault(DiagnosticKind::Import, cause)))
}

/// The packages that the app's scripts, stylesheets and Tailwind config seem to import.
pub fn mentioned_packages(files: &Files) -> BTreeSet<String> {
    let is_tooling = |path: &str| !path.contains('/') && path.contains(".config.") && !path.starts_with("tailwind.");
    let is_test = |path: &str| [".test.", ".spec.", "test/", "tests/", "e2e/"].iter().any(|mark| path.contains(mark));
    let is_source =
        |path: &str| (is_script(path) || path.ends_with(".css") || path.ends_with(".cjs")) && !is_tooling(path);
    let specifiers = files
        .texts()
        .filter(|(path, _)| is_source(path) && !is_test(path) && !is_hidden(path))
        .flat_map(|(_, text)| mentioned_specifiers(text));
    // Figma Make puts a version after each name, and maps it away in its config.
    let without_version =
        |name: &str| name.rsplit_once('@').filter(|(name, _)| !name.is_empty()).map_or(name, |(name, _)| name).into();
    specifiers.map(|specifier| without_version(package_name(specifier.as_str()))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tools_and_tests_do_not_count_as_imports() {
        let files = Files::from_texts([
            ("src/a.tsx", "import a from 'one/part'; import('@two/x')"),
            ("src/a.test.tsx", "import 'vitest'"),
            ("vite.config.ts", "import 'vite'"),
            (".storybook/main.ts", "import 'storybook'"),
            ("tailwind.config.cjs", "require(\"three\")"),
        ]);
        assert_eq!(Vec::from_iter(mentioned_packages(&files.unwrap())), ["@two/x", "one", "three"]);
    }
}

//! From an app's stylesheets and classes to the one stylesheet of its site.

mod candidates;
mod sheet;
mod spares;
mod tailwind;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::json;
use vibeproof_host::Site;
use vibeproof_packages::{BundleJob, PackageError, Packages, Tree};
use vibeproof_source::{Diagnostic, DiagnosticKind, Files, package_name};

pub use candidates::Candidates;
pub use sheet::Joiner;

use self::sheet::PackageImport;
use self::spares::{Spare, Spares};
use self::tailwind::{Session, TailwindInput};
use crate::error::BuildStop;
use crate::graph::{self, Origin};
use crate::library::Library;
use crate::project::{Styling, World};
use crate::{CompileError, assets, config, font_subsets, kit};

pub const TAILWIND: &str = "tailwindcss";
pub const TYPOGRAPHY: &str = "@tailwindcss/typography";

#[derive(Debug, Default)]
pub struct Styles {
    pub css: String,
    /// The scripts that give each CSS module's class names, by file name.
    pub scripts: BTreeMap<String, String>,
    pub assets: Site,
}

impl Styles {
    pub fn remove_unused_fonts(&mut self, files: &Files) {
        let unused = font_subsets::remove_unused(&mut self.css, files);
        let kept = self.assets.iter().filter(|(path, _)| !unused.contains(path.trim_start_matches("assets/")));
        self.assets = kept.map(|(path, content)| (path, content.clone())).collect();
    }
}

/// An app's stylesheets as one, ready for Tailwind.
struct Joined {
    /// All but the CSS.
    styles: Styles,
    /// The `@import` rules for other sites, which must come first.
    remote: Vec<String>,
    tree: Tree,
    request: TailwindInput,
    /// The app's files in which a fault may lie.
    suspects: Vec<String>,
}

/// Runs Tailwind, and lets it start before a build does.
#[derive(Default)]
pub struct StyleCompiler {
    spares: Spares,
}

/// Pre-started Tailwind sessions for one build. Dropping this ends them.
pub struct Reserve {
    /// It has read the stylesheet.
    prepared: Arc<Spare>,
    /// It has also made the rules for the classes known so far, and is of no use if the build lacks one of them.
    advanced: Arc<Spare>,
}

impl StyleCompiler {
    pub fn reserve(&self) -> Reserve {
        Reserve { prepared: self.spares.add(), advanced: self.spares.add() }
    }

    /// Puts what every app's styles need in the cache.
    pub async fn fetch(library: &Library) -> Result<(), CompileError> {
        tailwind_sheet(&library.packages, &library.tree, TAILWIND).await?;
        tailwind::fetch(&library.packages, &library.tree).await
    }

    pub async fn build(
        &self,
        world: &World,
        files: &Files,
        paths: &[String],
        candidates: &Candidates,
    ) -> Result<Styles, BuildStop> {
        let Joined { styles, remote, tree, request, suspects } = Joined::of(world, files, paths, candidates).await?;
        let packages = &world.library.packages;
        let built = match world.styling {
            Styling::Plain => Ok(request.css),
            Styling::Tailwind3 => tailwind::build_remembered(packages, &tree, request, candidates).await?,
            Styling::Kit | Styling::Tailwind4 => match self.spares.take(&tree, &request, candidates) {
                Some(session) => session.build(candidates).await?,
                None => Session::start(packages, &tree, request).await?.build(candidates).await?,
            },
        };
        let css = built.map_err(|error| BuildStop::fault(fault(files, &suspects, &error.0)))?;
        Ok(Styles { css: remote.join("\n") + &css, ..styles })
    }
}

impl Reserve {
    /// Starts on the stylesheet of an app that has none of its own.
    pub async fn start_on_the_kit(&self, library: &Library) -> Result<(), CompileError> {
        let sheets = [(TAILWIND.into(), tailwind_sheet(&library.packages, &library.tree, TAILWIND).await?)].into();
        let request = TailwindInput { css: kit_preamble(), sheets, ..TailwindInput::default() };
        let session = Session::start(&library.packages, &library.tree, request).await?;
        *self.prepared.session() = Some(session);
        Ok(())
    }

    /// Starts on what [`StyleCompiler::build`] would do with these arguments, in an app of the kit.
    pub async fn start_on(
        &self,
        world: &World,
        files: &Files,
        paths: &[String],
        candidates: &Candidates,
    ) -> Result<(), BuildStop> {
        let Joined { tree, request, .. } = Joined::of(world, files, paths, candidates).await?;
        for spare in [&self.advanced, &self.prepared] {
            if spare.head_start(&tree, &request, candidates).is_none() {
                let session = Session::start(&world.library.packages, &tree, request.clone()).await?;
                *spare.session() = Some(session);
            }
        }
        drop(self.advanced.session().as_mut().map(|session| session.give(candidates)));
        Ok(())
    }
}

impl Joined {
    async fn of(world: &World, files: &Files, paths: &[String], candidates: &Candidates) -> Result<Self, BuildStop> {
        let (library, packages) = (&*world.library, &world.library.packages);
        let mut styles = Styles::default();
        let mut joiner = Joiner::new(files, world.resolver(files));
        let mut css = String::new();
        for path in paths {
            let text = joiner.take(path)?;
            css += &if graph::is_css_module(path) { scope(packages, path, text, &mut styles).await? } else { text };
        }
        let Joiner { paths, remote, packages: imports, mut modules, assets, .. } = joiner;
        styles.assets = assets;

        // A project that names only Tailwind's Vite plugin gets the catalogue's Tailwind.
        let tree = if library.has(TAILWIND) { library.tree.clone() } else { Tree::catalogue() };
        let mut request = TailwindInput::default();
        for import in &imports {
            let text = match package_name(&import.specifier) {
                TAILWIND if world.styling == Styling::Kit => String::new(),
                TAILWIND if world.styling == Styling::Tailwind3 => {
                    format!(
                        "@tailwind {};",
                        import.specifier.trim_start_matches("tailwindcss/").trim_end_matches(".css")
                    )
                }
                TAILWIND => {
                    let sheet = tailwind_sheet(packages, &tree, &import.specifier)
                        .await
                        .map_err(|error| blame(import, error))?;
                    request.sheets.insert(import.specifier.clone(), sheet);
                    continue;
                }
                _ => package_sheet(library, import, &mut styles.assets).await?,
            };
            css = css.replacen(&import.rule, &text, 1);
        }

        let config = config::find(files, "tailwind");
        match world.styling {
            Styling::Kit => {
                request.sheets.insert(TAILWIND.into(), tailwind_sheet(packages, &tree, TAILWIND).await?);
                let implied = implied_modules(config, candidates, &modules);
                let rules = implied.iter().map(|(rule, key)| format!("@{rule} {};\n", json!(key)));
                css = format!("{}{}{css}", kit_preamble(), String::from_iter(rules));
                modules.extend(implied.into_iter().map(|(_, key)| key));
            }
            Styling::Tailwind3 => {
                request.config = modules.pop().or(config);
                modules = request.config.iter().cloned().collect();
                css = css.lines().filter(|line| !line.starts_with("@config ")).flat_map(|line| [line, "\n"]).collect();
            }
            Styling::Tailwind4 | Styling::Plain => {}
        }
        if world.styling != Styling::Plain {
            request.modules =
                config::gather(library, files, modules.clone(), |specifier| library.has(specifier)).await?;
        }
        let configs = modules.iter().filter_map(|key| key.strip_prefix("./"));
        let suspects = paths.iter().map(String::as_str).chain(configs).map(String::from).collect();
        Ok(Self { styles, remote, tree, request: TailwindInput { css, ..request }, suspects })
    }
}

fn kit_preamble() -> String {
    format!("@import \"{TAILWIND}\";\n{}\n", kit::theme())
}

/// The rules that a generated app needs without having written them, as `config` or `plugin` and a module's key.
pub fn implied_modules(
    config: Option<String>,
    candidates: &Candidates,
    named: &[String],
) -> Vec<(&'static str, String)> {
    let typography = candidates.use_typography().then(|| ("plugin", TYPOGRAPHY.into()));
    config.map(|key| ("config", key)).into_iter().chain(typography).filter(|(_, key)| !named.contains(key)).collect()
}

/// One of Tailwind's own stylesheets, without the comments and spaces that QuickJS would have to read each time.
async fn tailwind_sheet(packages: &Packages, tree: &Tree, specifier: &str) -> Result<String, PackageError> {
    Ok(packages.bundle(tree, &sheet_job(specifier)).await?.text("main.css").into())
}

fn sheet_job(specifier: &str) -> BundleJob {
    let arguments = ["main.css", "--bundle", "--minify-whitespace", "--conditions=style", "--main-fields=style,main"];
    BundleJob {
        packages: vec![package_name(specifier).into()],
        inputs: [("main.css".into(), format!("@import {};", json!(specifier)))].into(),
        arguments: arguments
            .into_iter()
            .chain(["--public-path=/assets"])
            .map(String::from)
            .chain(assets::loaders("file"))
            .collect(),
    }
}

async fn package_sheet(library: &Library, import: &PackageImport, assets: &mut Site) -> Result<String, BuildStop> {
    if !library.has(&import.specifier) {
        return Err(BuildStop::fault(import.fault.clone()));
    }
    let bundle = library.packages.bundle(&library.tree, &sheet_job(&import.specifier)).await;
    let mut bundle = bundle.map_err(|error| blame(import, error))?;
    let text = bundle.text("main.css").to_owned();
    bundle.files.remove("main.css");
    assets.extend(bundle.files.into_iter().map(|(name, content)| (format!("assets/{name}"), content)));
    Ok(text)
}

fn blame(import: &PackageImport, error: PackageError) -> BuildStop {
    BuildStop::from_package(error, |_| import.fault.clone())
}

/// Gives a CSS module's classes names of their own, and adds the script that exports them.
async fn scope(packages: &Packages, path: &str, text: String, styles: &mut Styles) -> Result<String, BuildStop> {
    let name = assets::flat_name(path, path.as_bytes(), "module") + ".css";
    let script = format!("export * from './{name}'; export {{ default }} from './{name}';");
    let job = BundleJob {
        packages: Vec::new(),
        inputs: [("main.js".into(), script), (name, text)].into(),
        arguments: ["main.js", "--bundle", "--format=esm", "--external:/assets/*"].map(String::from).into(),
    };
    let fault = |cause| Diagnostic::new(DiagnosticKind::Transpile, "stylesheet", cause).in_file(path);
    let bundle =
        packages.bundle(&Tree::catalogue(), &job).await.map_err(|error| BuildStop::from_package(error, fault))?;
    styles.scripts.insert(Origin::App(path.into()).file_name(), bundle.text("main.js").into());
    Ok(bundle.text("main.css").into())
}

/// Tailwind sees one joined text, so the place of a fault is found by what its message quotes.
fn fault(files: &Files, suspects: &[String], message: &str) -> Diagnostic {
    let fault = Diagnostic::new(DiagnosticKind::Transpile, "stylesheet", format!("Tailwind stopped: {message}"));
    let quoted = message.split(['`', '"']).skip(1).step_by(2).chain(message.split_once(" at ").map(|(_, rule)| rule));
    let places = quoted.filter(|quote| !quote.is_empty()).flat_map(|quote| {
        suspects.iter().filter_map(move |path| files.text(path).and_then(|text| Some((path, text, text.find(quote)?))))
    });
    let config = suspects.iter().find(|path| !path.ends_with(".css")).filter(|_| message.starts_with("it "));
    match ({ places }.next(), config.or(suspects.first())) {
        (Some((path, text, offset)), _) => fault.at_offset(path, text, offset),
        (None, Some(path)) => fault.in_file(path),
        (None, None) => fault,
    }
}

//! The steps of a build: choose the packages, repair, link, then style and bundle side by side.

use std::collections::BTreeMap;
use std::sync::Arc;

use tokio::sync::OnceCell;
use vibeproof_packages::{PackageError, Packages, is_package_name};
use vibeproof_source::{Diagnostic, DiagnosticKind, Draft, Files, package_name};

use crate::built::Linked;
use crate::error::BuildStop;
use crate::graph::Graph;
use crate::library::Library;
use crate::page::Page;
use crate::project::{MANIFEST, Styling, World};
use crate::styles::StyleCompiler;
use crate::transform::Usage;
use crate::vendor::{self, Routing};
use crate::{Build, CompileError, HeadStart, icons, types, worker};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct CompilerOptions {
    /// Packages beyond the catalogue that the user has named, as `name` or `name@range`.
    pub extra_packages: Vec<String>,
}

/// When TypeScript's checker runs, to fill [`Build::hints`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Types {
    #[default]
    Never,
    /// When the app has faults but parses. If the checker cannot be fetched, there are no hints.
    OnFailure,
    Always,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct BuildOptions {
    /// For an app that has no `index.html` of its own.
    pub title: Option<String>,
    /// Gives each DOM element `data-source="file:line"`.
    pub tag_sources: bool,
    pub types: Types,
    /// Lets the app's `package.json` choose the packages. Set it only if the user wrote that file, never a model.
    pub trust_package_json: bool,
}

#[derive(Clone)]
pub struct Compiler(Arc<Shared>);

struct Shared {
    packages: Packages,
    options: CompilerOptions,
    catalogue: OnceCell<Arc<Library>>,
    stylist: StyleCompiler,
}

impl Compiler {
    /// Does no work until it is asked to build or to warm up.
    pub fn new(packages: Packages, options: CompilerOptions) -> Self {
        Self(Arc::new(Shared { packages, options, catalogue: OnceCell::new(), stylist: StyleCompiler::default() }))
    }

    /// Fetches what nearly every app needs.
    pub async fn warm(&self) -> Result<(), CompileError> {
        let library = self.catalogue().await?;
        let used = BTreeMap::from([(icons::PACKAGE.into(), Usage::default())]);
        let bundled =
            async { vendor::bundle(&library, &used, Routing::AsWritten).await.map_err(BuildStop::into_error) };
        tokio::try_join!(StyleCompiler::fetch(&library), bundled).map(drop)
    }

    /// For an app of the catalogue that is still being written. Keep it until that app has been built.
    pub fn head_start(&self) -> HeadStart {
        HeadStart { compiler: self.clone(), tailwinds: self.0.stylist.reserve() }
    }

    /// Repairs and builds files. A draft that already has diagnostics comes back with them, and with no site.
    pub async fn build(&self, draft: impl Into<Draft>, options: &BuildOptions) -> Result<Build, CompileError> {
        let Draft { files, repairs, diagnostics, .. } = draft.into();
        let mut build = Build { files, repairs, diagnostics, ..Build::default() };
        if build.diagnostics.is_empty() {
            match self.fill(&mut build, options).await {
                Ok(()) => {}
                Err(BuildStop::Faults(faults)) => build.diagnostics = faults,
                Err(BuildStop::Ours(error)) => return Err(error),
            }
        }
        let is_unreadable =
            |fault: &Diagnostic| matches!(fault.kind, DiagnosticKind::Format | DiagnosticKind::Transpile);
        build.hints = match options.types {
            _ if build.diagnostics.iter().any(is_unreadable) => Vec::new(),
            Types::Always => self.type_hints(&build).await?,
            Types::OnFailure if build.site.is_none() => self.type_hints(&build).await.unwrap_or_default(),
            Types::OnFailure | Types::Never => Vec::new(),
        };
        Ok(build)
    }

    /// TypeScript's errors in the app's own files, but for lines that already have a diagnostic.
    pub async fn type_hints(&self, build: &Build) -> Result<Vec<Diagnostic>, CompileError> {
        let Some(world) = &build.world else { return Ok(Vec::new()) };
        let mut hints = types::check(world, &build.files).await?;
        hints
            .retain(|hint| !build.diagnostics.iter().any(|fault| (&fault.file, fault.line) == (&hint.file, hint.line)));
        Ok(hints)
    }

    /// Fills in as much of `build` as the app's faults allow.
    async fn fill(&self, build: &mut Build, options: &BuildOptions) -> Result<(), BuildStop> {
        let world = match options.trust_package_json && build.files.contains(MANIFEST) {
            true => World::of_project(&self.0.packages, &build.files, self.named_packages()?).await?,
            false => World::of_catalogue(self.catalogue().await?),
        };
        build.world = Some(world.clone());
        let tailwinds = self.0.stylist.reserve();
        let head_start = async {
            let has_no_css = world.styling == Styling::Kit && !build.files.paths().any(|path| path.ends_with(".css"));
            if has_no_css { tailwinds.start_on_the_kit(&world.library).await } else { Ok(()) }
        };
        let (draft, ()) = tokio::try_join!(repair(&build.files, &world), head_start)?;
        build.files = draft.files;
        build.repairs.extend(draft.repairs);
        if !draft.diagnostics.is_empty() {
            return Err(BuildStop::Faults(with_bundling_causes(draft.diagnostics, &world.library)));
        }

        let (mut graph, page) = link(&build.files, &world, options).await?;
        if world.styles_its_libraries(&build.files) {
            let vendor = vendor::bundle(&world.library, &graph.packages, Routing::AsWritten).await?;
            vendor.scripts().for_each(|code| graph.candidates.scan_strings(&code));
        }
        let stylesheets = [page.stylesheets.as_slice(), &graph.stylesheets].concat();
        let (mut styles, mut vendor) = tokio::try_join!(
            self.0.stylist.build(&world, &build.files, &stylesheets, &graph.candidates),
            vendor::bundle(&world.library, &graph.packages, Routing::AsWritten),
        )?;
        if world.styling == Styling::Kit {
            styles.remove_unused_fonts(&build.files);
            vendor.remove_unused_fonts(&build.files);
        }
        let names = graph.packages.keys().map(|specifier| package_name(specifier));
        build.packages =
            names.filter_map(|name| Some((name.into(), world.library.tree.version(name)?.into()))).collect();
        let linked = Linked { graph, styles, page, base: world.vite.base.clone() };
        build.site = Some(Arc::new(linked.site(&build.files, vendor)));
        build.linked = Some(Arc::new(linked));
        Ok(())
    }

    pub(crate) async fn catalogue(&self) -> Result<Arc<Library>, CompileError> {
        let open = || async {
            let tree = self.0.packages.catalogue_with(&self.named_packages()?).await?;
            Ok(Arc::new(Library::new(self.0.packages.clone(), tree, false)))
        };
        self.0.catalogue.get_or_try_init(open).await.cloned()
    }

    fn named_packages(&self) -> Result<BTreeMap<String, String>, PackageError> {
        let split = |named: &String| {
            let at = named.match_indices('@').map(|(at, _)| at).find(|&at| at > 0);
            let (name, range) = at.map_or((named.as_str(), "latest"), |at| (&named[..at], &named[at + 1..]));
            if is_package_name(name) {
                Ok((name.into(), range.into()))
            } else {
                Err(PackageError::BadName(named.clone()))
            }
        };
        self.0.options.extra_packages.iter().map(split).collect()
    }
}

/// Repairs again for as long as the rules ask about packages that have not been fetched.
async fn repair(files: &Files, world: &World) -> Result<Draft, CompileError> {
    loop {
        let (files, modules) = (files.clone(), world.clone());
        let draft = worker::run(move || vibeproof_source::repair(files, &modules)).await?;
        if draft.wanted.is_empty() {
            return Ok(draft);
        }
        world.library.fetch(draft.wanted).await?;
    }
}

pub(crate) async fn link(files: &Files, world: &World, options: &BuildOptions) -> Result<(Graph, Page), BuildStop> {
    let missing = || Diagnostic::new(DiagnosticKind::Format, "no-entry", "there is no App.tsx to start the app from");
    let mut entry = vibeproof_source::entry(files).ok_or_else(|| BuildStop::fault(missing()))?;
    let page = Page::of(files, world, &entry, options.title.as_deref());
    let (mut files, own_world, tag_sources) = (files.clone(), world.clone(), options.tag_sources);
    for (path, code) in page.modules.iter().rev() {
        files.insert(path, code.clone())?;
        entry = vibeproof_source::Entry::Script { script: path.clone(), page: None };
    }
    let mut graph =
        worker::run(move || Graph::link(&files, &own_world, &entry, tag_sources)).await?.map_err(BuildStop::Faults)?;
    crate::package_files::add_to(&mut graph, &world.library).await?;
    graph.assets.extend(page.assets.iter().map(|(path, content)| (path, content.clone())));
    graph.candidates.scan(page.text());
    Ok((graph, page))
}

/// The rules see a module that does not bundle as one that does not exist, so the real cause is added here.
fn with_bundling_causes(mut faults: Vec<Diagnostic>, library: &Library) -> Vec<Diagnostic> {
    for (specifier, cause) in library.failures() {
        for fault in faults.iter_mut().filter(|fault| fault.message.contains(&format!("`{specifier}`"))) {
            fault.message += &format!(" (bundling it failed: {cause})");
        }
    }
    faults
}

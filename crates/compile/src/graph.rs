//! Follows imports from the entry, and transforms each file that is reached.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use vibeproof_host::Site;
use vibeproof_source::{Diagnostic, DiagnosticKind, Entry, Files, Modules, Resolved, Resolver, is_script};

use crate::environment::{UsedVariables, environment};
use crate::package_files::{self, Use};
use crate::project::World;
use crate::styles::Candidates;
use crate::transform::{self, Linker, Mapping, Settings, Usage};
use crate::{assets, expansion, svg_component, vendor};

/// Mounts the app's component, which it imports as `./App`.
pub const MOUNT: &str = include_str!("../embedded/main.tsx");

/// What a module of the site is made from.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    App(String),
    Kit(String),
    /// The script that mounts the component in this file.
    Mount(String),
}

#[derive(Debug)]
pub struct Module {
    pub origin: Origin,
    pub code: String,
    pub mappings: Vec<Mapping>,
    /// What it imports of the app and the kit, in order.
    imports: Vec<Origin>,
}

#[derive(Debug, Default)]
pub struct Graph {
    /// The file name of the module that starts the app.
    pub entry: String,
    /// By file name. They all lie in one folder, with the packages.
    pub modules: BTreeMap<String, Module>,
    pub packages: BTreeMap<String, Usage>,
    /// The app's stylesheets, in the order in which they take effect.
    pub stylesheets: Vec<String>,
    pub candidates: Candidates,
    /// Images and other files that scripts refer to.
    pub assets: Site,
    /// Files of packages that are yet to be read.
    pub package_files: BTreeSet<(String, Use)>,
}

impl Origin {
    pub fn file_name(&self) -> String {
        let label = if let Self::App(path) | Self::Kit(path) = self { path } else { "mount" };
        let kind = match self {
            Self::App(path) => format!("app/{path}"),
            Self::Kit(path) => format!("kit/{path}"),
            Self::Mount(_) => String::new(),
        };
        assets::flat_name(label, kind.as_bytes(), "js")
    }
}

pub fn is_css_module(path: &str) -> bool {
    path.ends_with(".module.css")
}

impl Graph {
    pub fn link(files: &Files, world: &World, entry: &Entry, tag_sources: bool) -> Result<Self, Vec<Diagnostic>> {
        let start = match entry {
            Entry::Component(path) => Origin::Mount(path.clone()),
            Entry::Script { script, .. } => Origin::App(script.clone()),
        };
        let environment = Value::from(environment(files)).to_string();
        let mut walk = Walk {
            files,
            world,
            resolver: world.resolver(files),
            graph: Self { entry: start.file_name(), ..Self::default() },
            from: start.clone(),
            imports: Vec::new(),
            faults: Vec::new(),
        };
        let (mut waiting, mut seen) = (vec![start], BTreeSet::new());
        while let Some(origin) = waiting.pop() {
            if !seen.insert(origin.clone()) {
                continue;
            }
            walk.from = origin.clone();
            let (path, text) = source(&origin, files, world.kit());
            if path.ends_with(".css") {
                continue;
            }
            let settings =
                Settings { tag_sources: tag_sources && matches!(origin, Origin::App(_)), environment: &environment };
            let project = expansion::Project { files, resolver: &walk.resolver, define: &world.vite.define };
            let expanded =
                if matches!(origin, Origin::App(_)) { expansion::expand(path, text, &project) } else { Ok(None) };
            let script =
                expanded.and_then(|it| transform::transform(path, it.as_deref().unwrap_or(text), &settings, &mut walk));
            let imports = std::mem::take(&mut walk.imports);
            waiting.extend(imports.iter().cloned());
            match script {
                Ok(script) => {
                    let module = Module { origin, code: script.code, mappings: script.mappings, imports };
                    walk.graph.modules.insert(module.origin.file_name(), module);
                }
                Err(fault) => walk.faults.push(*fault),
            }
        }
        walk.graph.order_stylesheets();
        walk.graph.drop_unused_variables();
        if walk.faults.is_empty() { Ok(walk.graph) } else { Err(walk.faults) }
    }

    /// Gives the module that stands for a package's file as text its code.
    pub fn set_stand_in(&mut self, specifier: &str, code: String) {
        let module = Module { origin: Origin::Kit(specifier.into()), code, mappings: Vec::new(), imports: Vec::new() };
        self.modules.insert(module.origin.file_name(), module);
    }

    /// Which variables are used is known only once every module is built, since one may pass them on to another.
    fn drop_unused_variables(&mut self) {
        let used = UsedVariables::of(self.modules.values().map(|module| module.code.as_str()));
        for module in self.modules.values_mut() {
            if let Some(code) = used.keep_in(&module.code) {
                module.code = code;
            }
        }
    }

    /// Depth first, as a browser would run the imports.
    fn order_stylesheets(&mut self) {
        let mut waiting: Vec<_> = self.modules.get(&self.entry).map(|entry| &entry.origin).into_iter().collect();
        let mut seen = BTreeSet::new();
        while let Some(origin) = waiting.pop() {
            match origin {
                _ if !seen.insert(origin) => {}
                Origin::App(path) if path.ends_with(".css") => self.stylesheets.push(path.clone()),
                _ => {
                    waiting.extend(self.modules.get(&origin.file_name()).iter().flat_map(|it| it.imports.iter().rev()))
                }
            }
        }
    }
}

/// For `?worker`, `?sharedworker` and `?worker&url`.
fn worker_module(address: &str, query: &str) -> String {
    let (url, class) = (
        format!("new URL({}, import.meta.url)", json!(address)),
        if query.contains("shared") { "SharedWorker" } else { "Worker" },
    );
    match query.contains("url") {
        true => format!("export default {url}.href;"),
        false => format!(
            "export default function (options) {{ return new {class}({url}, {{ ...options, type: 'module' }}); }}"
        ),
    }
}

fn source<'a>(origin: &'a Origin, files: &'a Files, kit: &'a Files) -> (&'a str, &'a str) {
    match origin {
        Origin::App(path) => (path, files.text(path).unwrap_or("")),
        Origin::Kit(path) => (path, kit.text(path).unwrap_or("")),
        Origin::Mount(_) => ("main.tsx", MOUNT),
    }
}

struct Walk<'a> {
    files: &'a Files,
    world: &'a World,
    resolver: Resolver<'a>,
    graph: Graph,
    /// The module being transformed, and what it has imported so far.
    from: Origin,
    imports: Vec<Origin>,
    faults: Vec<Diagnostic>,
}

impl Walk<'_> {
    fn resolve(&self, specifier: &str) -> Resolved {
        match &self.from {
            Origin::App(path) => self.resolver.resolve(path, specifier),
            Origin::Kit(path) => self.resolver.resolve_in_kit(path, specifier),
            Origin::Mount(path) if specifier == "./App" => Resolved::App(path.clone()),
            Origin::Mount(_) => Resolved::Package(specifier.into()),
        }
    }

    fn follow(&mut self, origin: Origin) -> String {
        let address = format!("./{}", origin.file_name());
        self.imports.push(origin);
        address
    }

    /// Adds a module that stands for a file which is not a script.
    fn stand_in(&mut self, path: &str, code: String) -> String {
        let name = assets::flat_name(path, code.as_bytes(), "js");
        let module = Module { origin: Origin::App(path.into()), code, mappings: Vec::new(), imports: Vec::new() };
        self.graph.modules.insert(name.clone(), module);
        format!("./{name}")
    }

    fn publish(&mut self, path: &str) -> String {
        assets::publish(&mut self.graph.assets, path, &self.files.get(path).cloned().unwrap_or_default())
    }

    fn package_address(&mut self, specifier: &str, used: Use) -> String {
        self.graph.package_files.insert((specifier.into(), used));
        package_files::address(&self.world.library, specifier, used)
    }

    fn import_package_file(&mut self, specifier: &str, query: &str) -> String {
        let code = match query {
            "raw" | "inline" if !package_files::is_asset(specifier) || query == "raw" => {
                self.graph.package_files.insert((specifier.into(), Use::Text));
                return format!("./{}", Origin::Kit(specifier.into()).file_name());
            }
            _ if query.contains("worker") => worker_module(&self.package_address(specifier, Use::Worker), query),
            _ => format!("export default {};", json!(self.package_address(specifier, Use::Address))),
        };
        self.stand_in(specifier, code)
    }

    fn import_file(&mut self, path: &str, query: &str, usage: &Usage) -> Result<Option<String>, String> {
        let text = self.files.text(path).ok_or_else(|| format!("{path} is not UTF-8 text; save it as UTF-8"));
        let default = |value: Value| format!("export default {value};");
        let code = match (assets::extension(path), query) {
            (_, "raw") | ("css", "inline") => default(text?.into()),
            ("svg", _) if query == "react" || usage.names.contains("ReactComponent") => {
                let react = self.graph.packages.entry("react".into()).or_default();
                react.names.extend(["createElement".into(), "forwardRef".into()]);
                let component = svg_component::module(text?, &format!("./{}", vendor::file_name("react")));
                let component = component.ok_or_else(|| format!("{path} has no <svg> element"))?;
                let exported =
                    if query == "react" { "ReactComponent".into() } else { json!(self.publish(path)).to_string() };
                format!("{component} export default {exported};")
            }
            _ if query.contains("worker") => worker_module(&self.follow(Origin::App(path.into())), query),
            (_, "url") => default(self.publish(path).into()),
            ("css", _) => {
                text?;
                let address = self.follow(Origin::App(path.into()));
                return match is_css_module(path) {
                    false if usage.names.is_empty() => Ok(None),
                    false => Ok(Some(self.stand_in(path, default(json!({}))))),
                    true => Ok(Some(address)),
                };
            }
            ("scss" | "sass" | "less" | "styl", _) => {
                return Err(format!("{path} needs a preprocessor; write plain CSS"));
            }
            ("json", _) => {
                let text = text?;
                serde_json::from_str::<serde::de::IgnoredAny>(text)
                    .map_err(|error| format!("{path} is not JSON: {error}"))?;
                self.graph.candidates.scan(text);
                let names = usage.names.iter().filter(|name| *name != "default").enumerate();
                let named =
                    names.map(|(at, name)| format!("const _{at} = data[{0}]; export {{ _{at} as {0} }};", json!(name)));
                format!("const data = JSON.parse({}); export default data;{}", json!(text), String::from_iter(named))
            }
            _ if is_script(path) => return text.map(|_| Some(self.follow(Origin::App(path.into())))),
            _ => default(self.publish(path).into()),
        };
        Ok(Some(self.stand_in(path, code)))
    }
}

impl Linker for Walk<'_> {
    fn import(&mut self, specifier: &str, usage: Usage, offset: u32) -> Option<String> {
        let query = specifier.split_once('?').map_or("", |(_, query)| query);
        let linked = match self.resolve(specifier) {
            Resolved::App(path) => self.import_file(&path, query, &usage),
            Resolved::Package(file)
                if self.world.library.allows(&file) && (!query.is_empty() || package_files::is_asset(&file)) =>
            {
                Ok(Some(self.import_package_file(&file, query)))
            }
            Resolved::Kit(path) => Ok(is_script(&path).then(|| self.follow(Origin::Kit(path)))),
            Resolved::Package(specifier) if self.world.library.allows(&specifier) => {
                let address = format!("./{}", vendor::file_name(&specifier));
                self.graph.packages.entry(specifier).or_default().add(usage);
                Ok(Some(address))
            }
            Resolved::Url => Ok(Some(specifier.into())),
            Resolved::Package(_) | Resolved::Missing => Err(format!("`{specifier}` is neither a file nor a package")),
        };
        linked.unwrap_or_else(|message| {
            let (path, text) = source(&self.from, self.files, self.world.kit());
            let fault = Diagnostic::new(DiagnosticKind::Import, "unusable-import", message);
            self.faults.push(fault.at_offset(path, text, offset as usize));
            None
        })
    }

    fn address(&mut self, specifier: &str) -> Option<String> {
        let mut ways = [specifier.into(), format!("./{specifier}")].into_iter().map(|way: String| self.resolve(&way));
        let Some(path) = ways.find_map(|found| if let Resolved::App(path) = found { Some(path) } else { None }) else {
            let is_in_package = specifier.contains('/') && self.world.library.allows(specifier);
            return is_in_package.then(|| self.package_address(specifier, Use::Address));
        };
        Some(if is_script(&path) { self.follow(Origin::App(path)) } else { self.publish(&path) })
    }

    fn candidates(&mut self) -> &mut Candidates {
        &mut self.graph.candidates
    }
}

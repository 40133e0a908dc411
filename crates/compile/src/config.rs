//! Config files and plugins, made ready for the JavaScript engine, which is the only place where they run.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::json;
use vibeproof_packages::{BundleJob, Tree, digest};
use vibeproof_source::{
    Alias, Diagnostic, DiagnosticKind, Files, Resolved, Resolver, mentioned_specifiers, package_name,
};

use crate::engine::{self, ScriptEngine, ScriptError};
use crate::error::BuildStop;
use crate::library::Library;
use crate::{assets, worker};

/// The one plugin from a package that is run. Without it, a Replit project with a `theme.json` has no colours.
pub const THEME_PLUGIN: &str = "@replit/vite-plugin-shadcn-theme-json";

/// CommonJS modules by key: `./` and a path for the app's files, a specifier for packages.
pub type Sources = BTreeMap<String, Source>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Source {
    pub code: String,
    /// The key of each of the app's files that it requires.
    links: BTreeMap<String, String>,
}

/// The key of the app's config file for a tool, such as `tailwind`.
pub fn find(files: &Files, tool: &str) -> Option<String> {
    let paths = ["js", "cjs", "mjs", "ts", "cts", "mts"].map(|extension| format!("{tool}.config.{extension}"));
    paths.into_iter().find(|path| files.contains(path)).map(|path| format!("./{path}"))
}

pub fn fault(key: &str, cause: impl std::fmt::Display) -> Diagnostic {
    let path = key.trim_start_matches("./");
    Diagnostic::new(DiagnosticKind::Transpile, "config", format!("{path} cannot be used: {cause}")).in_file(path)
}

/// The modules `keys`, and all that they require of the app's files and of the packages that `takes` accepts.
pub async fn gather(
    library: &Library,
    files: &Files,
    mut keys: Vec<String>,
    takes: impl Fn(&str) -> bool,
) -> Result<Sources, BuildStop> {
    let no_kit = Files::new();
    let resolver = Resolver::new(files, &no_kit, Vec::new());
    let mut sources = Sources::new();
    while let Some(key) = keys.pop() {
        let path = key.strip_prefix("./");
        let (tree, job) = match path {
            _ if sources.contains_key(&key) => continue,
            Some(path) => (Tree::catalogue(), file_job(path, files.text(path).unwrap_or(""))),
            None if takes(&key) => (library.tree.clone(), package_job(&key)),
            None => continue,
        };
        let bundle = library.packages.bundle(&tree, &job).await;
        let code = bundle
            .map_err(|error| BuildStop::from_package(error, |cause| fault(&key, cause)))?
            .text("main.js")
            .to_owned();
        let mut links = BTreeMap::new();
        for (path, specifier) in path.into_iter().flat_map(|path| mentioned_specifiers(&code).map(move |it| (path, it)))
        {
            match resolver.resolve(path, specifier.as_str()) {
                Resolved::App(path) => drop(links.insert(specifier.as_str().into(), format!("./{path}"))),
                Resolved::Package(specifier) => keys.push(specifier),
                _ => {}
            }
        }
        keys.extend(links.values().cloned());
        sources.insert(key, Source { code, links });
    }
    Ok(sources)
}

/// Converts one file and follows no import, so that a config cannot make esbuild read the disk.
fn file_job(path: &str, text: &str) -> BundleJob {
    let name = if assets::extension(path) == "json" { "main.json" } else { "main.ts" };
    let place = json!(format!("file:///{path}"));
    let arguments =
        [name, "--format=cjs", "--define:import.meta.dirname=__dirname", &format!("--define:import.meta.url={place}")];
    BundleJob {
        packages: Vec::new(),
        inputs: [(name.into(), text.into())].into(),
        arguments: arguments.map(String::from).into(),
    }
}

fn package_job(specifier: &str) -> BundleJob {
    let code = match specifier {
        // Its CommonJS build is marked as an ES module, and so exports nothing.
        THEME_PLUGIN => format!("export {{ default }} from {}", json!(specifier)),
        _ => format!("module.exports = require({})", json!(specifier)),
    };
    // Tailwind's plugins count on it being there, without always saying so.
    let mut job =
        BundleJob::module(&[package_name(specifier), "tailwindcss"], code, &["--format=cjs", "--target=es2022"]);
    job.arguments.extend(engine::node_externals());
    job
}

/// What a build takes from a Vite config.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct ViteSettings {
    aliases: Vec<(String, String)>,
    /// The code that takes the place of each expression.
    pub define: BTreeMap<String, String>,
    /// With no slash at either end.
    pub base: String,
    /// The CSS that the theme plugin puts in the page.
    pub theme: Option<String>,
}

impl ViteSettings {
    pub fn aliases(&self) -> Vec<Alias> {
        let alias = |(prefix, target): &(String, String)| {
            let target = match target.rsplit_once("node_modules/") {
                Some((_, package)) => format!("node_modules/{package}"),
                None if target.starts_with(['/', '.']) => target.trim_start_matches("./").trim_matches('/').into(),
                None => format!("node_modules/{target}"),
            };
            Alias { prefix: prefix.clone(), target }
        };
        self.aliases.iter().map(alias).collect()
    }
}

pub async fn vite_settings(library: &Library, files: &Files) -> Result<ViteSettings, BuildStop> {
    // A config that cannot run here costs only its settings, and any import that needed one is diagnosed.
    let Some(config) = find(files, "vite") else { return Ok(ViteSettings::default()) };
    let mut runnable = files.clone();
    runnable.insert(
        &config[2..],
        files.text(&config[2..]).unwrap_or_default().replace("await import(", "importNothing("),
    )?;
    let theme = files
        .text("theme.json")
        .filter(|_| library.allows(THEME_PLUGIN))
        .map(|text| text.trim_start_matches('\u{feff}'));
    let takes = |name: &str| theme.is_some() && name == THEME_PLUGIN;
    let modules = match gather(library, &runnable, vec![config.clone()], takes).await {
        Err(BuildStop::Faults(_)) => return Ok(ViteSettings::default()),
        other => other?,
    };
    let driver = [("vite-config.js", include_str!("../embedded/vite-config.js"))];
    let job = engine::job(&[], "export * from './vite-config.js'", &driver);
    let driver = library.packages.bundle(&Tree::catalogue(), &job).await?;
    let imported = files
        .texts()
        .filter(|(path, _)| vibeproof_source::is_script(path))
        .flat_map(|(_, text)| mentioned_specifiers(text));
    let specifiers: std::collections::BTreeSet<_> =
        imported.map(|it| it.as_str()).filter(|it| !it.starts_with('.')).collect();
    let variables = crate::environment::environment(files);
    let request =
        json!({ "config": config, "modules": modules, "specifiers": specifiers, "variables": variables, "theme": theme }).to_string();

    let (cache, key) = (library.packages.cache(), digest([driver.text("main.js"), &request]));
    let answer = match cache.read("aliases", &key) {
        Some(answer) => answer,
        None => {
            let run = move || {
                Ok::<_, ScriptError>(
                    ScriptEngine::load(driver.text("main.js"), None)?.call("settings", &request)?.into_bytes(),
                )
            };
            let answer = worker::run(run).await?.unwrap_or_default();
            cache.write("aliases", &key, &answer)?;
            answer
        }
    };
    let settings: ViteSettings = serde_json::from_slice(&answer).unwrap_or_default();
    if settings.theme.as_deref() == Some("") {
        let cause = "it must be plain JSON, with a `variant`, a `primary` colour, an `appearance` and a `radius`";
        return Err(BuildStop::fault(fault("theme.json", cause)));
    }
    Ok(ViteSettings { base: Files::safe_path(settings.base.trim_matches('/')).unwrap_or_default(), ..settings })
}

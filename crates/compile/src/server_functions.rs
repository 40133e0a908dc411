//! An app's `supabase/functions`, as modules for the embedded engine.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;
use vibeproof_packages::{BundleJob, Tree};
use vibeproof_source::{Diagnostic, DiagnosticKind, Files, Resolved, Resolver};

use crate::styles::Candidates;
use crate::transform::{Linker, Settings, Usage, transform};
use crate::{CompileError, Compiler, worker};

pub const FUNCTIONS_FOLDER: &str = "supabase/functions/";
/// Each gets the catalogue's version, whichever one is asked for.
const PACKAGES: [&str; 2] = ["@supabase/supabase-js", "zod"];
const SERVE: &str = "serve.js";

/// The ways in which Deno names a package, up to the end of its name.
static PACKAGE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:npm:|jsr:|https://esm\.sh/|https://deno\.land/x/)?((?:@[\w-]+/)?[\w-]+)(?:@[^/]*)?(?:/mod\.ts)?(?:\?.*)?$").expect("valid")
});

#[derive(Default)]
pub struct ServerFunctions {
    /// By the names that they import each other by.
    pub modules: BTreeMap<String, String>,
    /// For each function's name, its first module or its fault.
    pub entries: BTreeMap<String, Result<String, Diagnostic>>,
}

impl Compiler {
    pub async fn server_functions(&self, files: &Files) -> Result<ServerFunctions, CompileError> {
        let mut own = Files::new();
        for (path, content) in files.iter().filter(|(path, _)| path.starts_with(FUNCTIONS_FOLDER)) {
            own.insert(path, content.clone())?;
        }
        let (mut functions, packages) = worker::run(move || link_all(&own)).await?;
        for name in packages {
            let job =
                BundleJob::module(&[name], format!("export * from '{name}'"), &["--format=esm", "--target=es2022"]);
            let bundle = self.catalogue().await?.packages.bundle(&Tree::catalogue(), &job).await?;
            functions.modules.insert(name.into(), bundle.text("main.js").into());
        }
        Ok(functions)
    }
}

struct FunctionLinker<'a> {
    files: &'a Files,
    path: &'a str,
    imported: Vec<String>,
    packages: &'a mut BTreeSet<&'static str>,
    fault: Option<Diagnostic>,
    unused_candidates: Candidates,
}

fn link_all(files: &Files) -> (ServerFunctions, BTreeSet<&'static str>) {
    let (mut functions, mut packages) = (ServerFunctions::default(), BTreeSet::new());
    functions.modules.insert(SERVE.into(), "export const serve = Deno.serve".into());
    for path in files.paths() {
        if let Some((name, "index.ts" | "index.js")) = path[FUNCTIONS_FOLDER.len()..].split_once('/')
            && !name.starts_with('_')
        {
            let linked = link(files, path, &mut functions.modules, &mut packages);
            functions.entries.insert(name.into(), linked.map(|()| path.into()).map_err(|fault| *fault));
        }
    }
    (functions, packages)
}

fn link(
    files: &Files,
    entry: &str,
    modules: &mut BTreeMap<String, String>,
    packages: &mut BTreeSet<&'static str>,
) -> Result<(), Box<Diagnostic>> {
    let (mut waiting, mut seen) = (vec![entry.to_owned()], BTreeSet::new());
    while let Some(path) = waiting.pop() {
        if !seen.insert(path.clone()) {
            continue;
        }
        let text = files.text(&path).unwrap_or_default();
        if path.ends_with(".json") {
            modules.insert(path, format!("export default {text}"));
            continue;
        }
        let (imported, unused_candidates) = Default::default();
        let mut linker = FunctionLinker { files, path: &path, imported, packages, fault: None, unused_candidates };
        let script = transform(&path, text, &Settings { tag_sources: false, environment: "{}" }, &mut linker)?;
        linker.fault.map_or(Ok(()), Err)?;
        waiting.extend(linker.imported);
        modules.insert(path, script.code);
    }
    Ok(())
}

impl Linker for FunctionLinker<'_> {
    fn import(&mut self, specifier: &str, _: Usage, offset: u32) -> Option<String> {
        let package =
            PACKAGE.captures(specifier).and_then(|found| PACKAGES.into_iter().find(|name| *name == &found[1]));
        if let Some(name) = package {
            self.packages.insert(name);
            return Some(name.into());
        } else if specifier.starts_with("https://deno.land/std") && specifier.ends_with("/http/server.ts") {
            return Some(SERVE.into());
        } else if specifier.ends_with(".d.ts") || specifier.starts_with("https://deno.land/x/xhr") {
            return None;
        } else if let Resolved::App(path) =
            Resolver::new(self.files, &Files::new(), Vec::new()).resolve(self.path, specifier)
        {
            self.imported.push(path.clone());
            return Some(path);
        }
        let fault = Diagnostic::new(
            DiagnosticKind::Import,
            "function-import",
            format!("a function cannot import `{specifier}`"),
        );
        let fault = fault.at_offset(self.path, self.files.text(self.path).unwrap_or_default(), offset as usize);
        let advice = format!(
            "It can import files in {FUNCTIONS_FOLDER}, and {}. Call a service with `fetch`.",
            PACKAGES.join(" and ")
        );
        self.fault.get_or_insert(fault.with_suggestion(advice));
        None
    }

    fn address(&mut self, _: &str) -> Option<String> {
        None
    }

    fn candidates(&mut self) -> &mut Candidates {
        &mut self.unused_candidates
    }
}

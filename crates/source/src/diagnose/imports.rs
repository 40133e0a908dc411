//! Diagnoses for imports: of files, packages and names that do not exist.

use oxc::ast::AstKind;
use oxc::span::GetSpan;

use crate::app::App;
use crate::linkage::{Binding, DEFAULT, Import, NAMESPACE};
use crate::script::{Role, Script};
use crate::text::{nearest, rows};
use crate::{Diagnostic, DiagnosticKind, Exports, Resolved, limits, paths};

/// A module with no more exports than this has them all listed.
const LISTED_EXPORTS: usize = 16;

pub(super) fn faults(app: &App, script: &Script) -> Vec<Diagnostic> {
    let mut faults = Vec::new();
    for import in script.live_imports() {
        let place = |fault: Diagnostic, at: u32| fault.at_offset(&script.path, script.text, at as usize);
        if faults.len() >= limits::DIAGNOSTICS {
            break;
        } else if app.is_unresolved(script, import.source) {
            faults.push(place(unresolved(app, script, import.source), import.source_span.start));
        } else if let Some(exports) = app.exports(script, import.source) {
            faults.extend(unknown_members(script, import, &exports).into_iter().map(|(fault, at)| place(fault, at)));
            let used = import
                .bindings
                .iter()
                .filter(|binding| script.is_live(import, binding) && binding.imported != NAMESPACE);
            let unknown = used.filter(|binding| !exports.contains(binding.imported)).take(limits::DIAGNOSTICS);
            faults.extend(
                unknown
                    .map(|binding| place(unknown_export(app, script, import, binding, &exports), binding.span.start)),
            );
        }
    }
    faults
}

/// `new THREE.Geometry()`. A member that is only read may be a test for it, or harmless.
fn unknown_members(script: &Script, import: &Import, exports: &Exports) -> Vec<(Diagnostic, u32)> {
    let namespaces =
        import.bindings.iter().filter(|binding| binding.imported == NAMESPACE && !exports.contains(DEFAULT));
    let faults = namespaces.flat_map(|binding| script.uses(binding.local)).filter_map(|used| {
        let Role::Member(name, span) = used.role else { return None };
        let is_invoked = match script.semantic.nodes().ancestor_kinds(used.node).nth(1)? {
            AstKind::CallExpression(call) => call.callee.span() == span && !call.optional,
            AstKind::NewExpression(new) => new.callee.span() == span,
            parent => matches!(parent, AstKind::JSXOpeningElement(_)),
        };
        (is_invoked && !exports.contains(name)).then(|| {
            let fault = fault("unknown-export", format!("`{}` does not export `{name}`", import.source));
            (fault.with_suggestion(instead_of(name, exports)), span.start)
        })
    });
    faults.take(limits::DIAGNOSTICS).collect()
}

fn instead_of(name: &str, exports: &Exports) -> String {
    let names = || exports.iter().map(String::as_str);
    match nearest(name, names()) {
        Some(near) => format!("Did you mean `{near}`?"),
        None if (1..=LISTED_EXPORTS).contains(&exports.len()) => {
            format!("It exports {}.", names().collect::<Vec<_>>().join(", "))
        }
        None => format!("Write `{name}` yourself, or do without it."),
    }
}

fn fault(code: &str, message: String) -> Diagnostic {
    Diagnostic::new(DiagnosticKind::Import, code, message)
}

fn unresolved(app: &App, script: &Script, source: &str) -> Diagnostic {
    if let Some(ignored) = app.ignored(script, source) {
        return fault("ignored-file", format!("`{source}` was not imported, because {ignored} is git-ignored"))
            .with_suggestion(
                "If it holds no secret, take it out of .gitignore and import the project again. Else do without it.",
            );
    }
    match app.resolve(script, source) {
        Resolved::Package(_) => unknown_package(app, source),
        Resolved::Url => fault("remote-import", format!("`{source}` is on another host, which the app cannot reach"))
            .with_suggestion(format!("Import a package by its name. {}", on_offer(app))),
        _ => fault("missing-file", format!("`{source}` names no file"))
            .with_suggestion(nearest_file(app, script, source)),
    }
}

fn nearest_file(app: &App, script: &Script, source: &str) -> String {
    let name = paths::module_name(source);
    if source.contains("components/ui/") {
        let parts = app.modules.kit().paths().filter(|path| path.starts_with("components/ui/")).map(paths::module_name);
        return format!("Write that file, or use what the kit has: {}.", parts.collect::<Vec<_>>().join(", "));
    }
    let others = || app.files.paths().filter(|path| *path != script.path);
    let near = nearest(name, others().map(paths::module_name))
        .and_then(|near| others().find(|path| paths::module_name(path) == near));
    match near {
        Some(path) => format!("Did you mean `{}`? If not, write the file.", paths::specifier(&script.path, path)),
        None if matches!(paths::extension(source), "png" | "jpg" | "jpeg" | "webp" | "gif" | "mp3" | "wav") => {
            "A reply cannot hold such a file. Use inline SVG, CSS or generated sound.".into()
        }
        None => "Write the file, or remove the import.".into(),
    }
}

fn unknown_package(app: &App, source: &str) -> Diagnostic {
    let package = paths::package_name(source);
    let offered = app.modules.packages();
    let is_offered = |name: &&str| offered.iter().any(|other| paths::package_name(other) == paths::package_name(name));
    if is_offered(&package) {
        let fault = fault("unknown-package", format!("{package} has no module `{source}`"));
        return fault.with_library(package).with_suggestion(format!("Import from `{package}` itself."));
    }
    let same_job = rows(include_str!("../../data/package_jobs.txt"))
        .find_map(|mut row| row.next().filter(is_offered).filter(|_| row.any(|word| package.contains(word))));
    let suggestion = match same_job.or_else(|| nearest(package, offered.iter().map(String::as_str))) {
        Some(near) => {
            format!("Did you mean `{near}`? It is the nearest package on offer. If not, write that part yourself.")
        }
        None => format!("Write that part yourself. {}", on_offer(app)),
    };
    fault("unknown-package", format!("the package `{package}` is not available"))
        .with_library(package)
        .with_suggestion(suggestion)
}

fn on_offer(app: &App) -> String {
    let mut offered = app.modules.packages();
    offered.retain(|name| !name.starts_with("@radix-ui/") && !name.starts_with("@types/"));
    format!("The packages on offer are {}.", offered.join(", "))
}

fn unknown_export(app: &App, script: &Script, import: &Import, binding: &Binding, exports: &Exports) -> Diagnostic {
    let (source, is_default) = (import.source, binding.imported == DEFAULT);
    let name = if is_default { binding.local } else { binding.imported };
    let is_type = app.imported_script(script, source).is_some_and(|target| target.links.types.contains(name));
    let message = match (is_default, is_type) {
        (true, _) => format!("`{source}` has no default export for `{name}`"),
        (false, true) => format!("`{name}` of `{source}` is only a type, but is used as a value"),
        (false, false) => format!("`{source}` does not export `{name}`"),
    };
    let fault = fault("unknown-export", message).with_suggestion(instead_of(name, exports));
    match app.resolve(script, source) {
        Resolved::Package(_) => fault.with_library(paths::package_name(source)),
        _ => fault,
    }
}

//! Diagnoses every fault that is left after the repairs, in the files that the app uses.

mod imports;
mod names;
mod syntax;

use crate::app::App;
use crate::linkage::DEFAULT;
use crate::{Diagnostic, DiagnosticKind, Entry, Resolved, limits, paths};

pub(crate) fn all(app: &App) -> Vec<Diagnostic> {
    let mut faults = Vec::new();
    // With no entry, a file that does not parse may be the reason.
    let paths =
        if app.entry.is_some() { app.reachable().to_vec() } else { app.files.paths().map(String::from).collect() };
    for path in &paths {
        let first = faults.len();
        match (app.parsed(&Resolved::App(path.clone())), app.files.text(path)) {
            (Some(Ok(script)), _) if app.entry.is_some() => {
                faults.extend(syntax::in_scopes(&script));
                faults.extend(imports::faults(app, &script));
                faults.extend(names::faults(app, &script));
            }
            (Some(Err(unparsed)), Some(text)) => faults.extend(syntax::unparsed(path, text, &unparsed)),
            (None, Some(text)) if paths::extension(path) == "json" => faults.extend(syntax::in_json(path, text)),
            (None, None) if paths::is_script(path) => {
                let fault = Diagnostic::new(DiagnosticKind::Format, "not-text", format!("{path} is not UTF-8 text"));
                faults.push(fault.in_file(path).with_suggestion("Save it as UTF-8."));
            }
            _ => {}
        }
        faults[first..].sort_by_key(|fault| (fault.line, fault.column));
    }
    if faults.is_empty() || app.entry.is_some() {
        faults.extend(entry_fault(app));
    }
    faults.truncate(limits::DIAGNOSTICS);
    faults
}

fn entry_fault(app: &App) -> Option<Diagnostic> {
    let fault = match &app.entry {
        None => Diagnostic::new(
            DiagnosticKind::Format,
            "no-app",
            "there is no App.tsx, and no index.html that loads a script",
        ),
        Some(Entry::Component(path)) if !app.script(path)?.links.exports.contains(DEFAULT) => {
            Diagnostic::new(DiagnosticKind::Format, "no-default-export", format!("{path} has no default export"))
                .in_file(path)
        }
        Some(_) => return None,
    };
    Some(fault.with_suggestion("The app is the default export of App.tsx: `export default function App() { … }`."))
}

#[cfg(test)]
mod tests;

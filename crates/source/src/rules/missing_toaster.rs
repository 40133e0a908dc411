//! Adds the toaster without which the app's toasts would never show.

use crate::app::App;
use crate::fix::Fix;
use crate::mount;
use crate::script::Script;
use crate::{Resolved, paths};

pub(super) fn find(app: &App, entry: &Script) -> Vec<Fix> {
    let scripts = if app.is_entry(entry) { app.reachable_scripts() } else { Vec::new() };
    let bindings = || {
        scripts.iter().flat_map(|script| script.live_bindings().map(move |(import, binding)| (script, import, binding)))
    };
    if bindings().any(|(_, _, binding)| binding.imported == "Toaster" || binding.local.ends_with("Toaster")) {
        return Vec::new();
    }
    let mut toasts = bindings().filter(|(_, _, binding)| matches!(binding.local, "toast" | "useToast" | "useSave"));
    let source = toasts.find_map(|(script, import, _)| match app.resolve(script, import.source) {
        Resolved::Package(name) if matches!(name.as_str(), "sonner" | "react-hot-toast") => Some(import.source),
        Resolved::Kit(path) if paths::module_name(&path) == "sonner" => Some(import.source),
        Resolved::Kit(path) if paths::module_name(&path) == "use-save" => Some("@/components/ui/sonner"),
        Resolved::Kit(_) => Some("@/components/ui/toaster"),
        _ => None,
    });
    let fix = source.filter(|_| entry.declaration("Toaster").is_none()).and_then(|source| {
        let fix = Fix::in_file(&entry.path, 0, "added the <Toaster> that shows the app's toasts");
        let fix = if entry.has_name("Toaster") { fix } else { fix.import(source, "Toaster", "Toaster") };
        mount::wrap(fix, entry, "<>", "<Toaster /></>")
    });
    Vec::from_iter(fix)
}

#[cfg(test)]
mod tests {
    use crate::testing::{fixes, leaves};

    #[test]
    fn cases() {
        fixes(
            "missing-toaster",
            "import { toast } from 'sonner';\nexport default function App() { toast('a'); }\n",
            "import { toast, Toaster } from 'sonner';\nfunction App() { toast('a'); }\n\nexport default function Root() {\n  return <><App /><Toaster /></>;\n}\n",
        );
        leaves("import { toast, Toaster as Shelf } from 'sonner';\nexport default () => <Shelf onClick={toast} />;");
    }
}

//! Moves an import to the module that really has the name.

use crate::app::App;
use crate::fix::Fix;
use crate::linkage::{DEFAULT, NAMESPACE};
use crate::script::Script;
use crate::{jsx, origin};

pub(super) fn find(app: &App, script: &Script) -> Vec<Fix> {
    let mut fixes = Vec::new();
    for import in script.live_imports().filter(|import| !import.is_reexport) {
        let Some(exports) = app.exports(script, import.source) else { continue };
        let is_own_file = app.imported_script(script, import.source).is_some();
        let named = import
            .bindings
            .iter()
            .filter(|binding| script.is_live(import, binding) && !matches!(binding.imported, DEFAULT | NAMESPACE));
        for binding in named.filter(|binding| !exports.contains(binding.imported)) {
            let uses = script.uses(binding.local);
            if jsx::is_icon_package(import.source) && uses.iter().all(|used| jsx::could_be_icon(script, used)) {
                continue;
            }
            // What the app's own file lacks was more likely never written than meant to be a library's.
            let is_likely = |origin: &origin::Origin| !is_own_file || origin.source.starts_with('.');
            if let Some(origin) = origin::find(app, script, binding.imported, uses).filter(is_likely) {
                let message =
                    format!("imported `{}` from {} in place of {}", binding.imported, origin.source, import.source);
                fixes.push(Fix::new(script, binding.span, message).drop_import(binding).import(
                    &origin.source,
                    &origin.imported,
                    binding.local,
                ));
            }
        }
    }
    fixes
}

#[cfg(test)]
mod tests {
    use crate::testing::{fixes, refuses};

    #[test]
    fn cases() {
        for (name, wrong, right) in [
            ("createRoot", "react-dom", "react-dom/client"),
            ("useEffect", "react-router-dom", "react"),
            ("CardTitle", "@/components/ui/button", "@/components/ui/card"),
            ("toast", "@/components/ui/toaster", "@/hooks/use-toast"),
        ] {
            let app = |source| format!("import {{ {name} }} from '{source}';\nexport default () => {name}({{}});");
            let draft = crate::testing::repaired(&[("App.tsx", &app(wrong))]);
            assert!(
                draft.files.text("App.tsx").unwrap().contains(&format!("{{ {name} }} from '{right}'")),
                "{draft:?}"
            );
        }
        let app = "export default () => <Button>a</Button>;";
        fixes(
            "wrong-module",
            &format!("import {{ Button }} from 'lucide-react';\n{app}"),
            &format!("import {{ Button }} from '@/components/ui/button';\n{app}"),
        );
        refuses("unknown-export", "import { useInterval } from 'react';\nexport default () => useInterval();");
    }
}

//! Points an import that leads nowhere at the one file of the app or the kit that it can mean.

use crate::app::App;
use crate::fix::Fix;
use crate::linkage::{DEFAULT, Import};
use crate::script::Script;
use crate::text::is_one_of;
use crate::{Resolved, origin, paths};

/// First parts that make a bare specifier a path, and not a package.
const FOLDERS: &str =
    "~ src app components lib hooks utils pages ui context data types @components @lib @hooks @ui @utils";

pub(super) fn find(app: &App, script: &Script) -> Vec<Fix> {
    let lost = script.live_imports().filter(|import| {
        let is_path = match app.resolve(script, import.source) {
            Resolved::Package(name) => {
                is_one_of(name.split('/').next().unwrap_or(""), FOLDERS) || name.contains("shadcn")
            }
            other => other == Resolved::Missing,
        };
        is_path
            && !import.source.contains('?')
            && app.is_unresolved(script, import.source)
            && app.ignored(script, import.source).is_none()
    });
    let fixes = lost.filter_map(|import| match in_app(app, script, import).or_else(|| in_kit(app, import)) {
        Some(found) => Some(
            Fix::new(script, import.source_span, format!("imported {found} in place of {}", import.source))
                .set_source(import, &found),
        ),
        None => by_names(app, script, import),
    });
    fixes.collect()
}

/// A name with no regard to letter case, hyphens or underscores.
fn loosely(path: &str) -> String {
    paths::module_name(path).replace(['-', '_'], "").to_lowercase()
}

fn in_app(app: &App, script: &Script, import: &Import) -> Option<String> {
    // `./Calendar` written for the app's own `Calendar` is not the kit's path.
    let is_kit_path = import.source.contains("ui/") && in_kit(app, import).is_some();
    let is_alike = |path: &&str| {
        *path != script.path && loosely(path) == loosely(import.source) && (!is_kit_path || path.contains("ui/"))
    };
    let shared_parts = |path: &str| {
        let parts = paths::folder(path).rsplit('/').zip(paths::folder(import.source).rsplit('/'));
        parts.take_while(|(a, b)| a.eq_ignore_ascii_case(b)).count()
    };
    let alike: Vec<_> = app.files.paths().filter(is_alike).collect();
    let most = alike.iter().map(|path| shared_parts(path)).max()?;
    let mut best = alike.into_iter().filter(|path| shared_parts(path) == most);
    best.next().filter(|_| best.next().is_none()).map(|path| paths::specifier(&script.path, path))
}

/// `./components/Button` may be a file that was never written, so only the kit's own folders count.
fn in_kit(app: &App, import: &Import) -> Option<String> {
    let source = import.source.to_lowercase();
    let folder = paths::file_name(paths::folder(&source));
    let takes_cn = !import.bindings.is_empty() && import.bindings.iter().all(|binding| binding.imported == "cn");
    let name = if takes_cn { "utils".into() } else { loosely(&source) };
    let is_meant = takes_cn || folder == "ui" || source.contains("shadcn") || name == "usetoast";
    let path = app.modules.kit().paths().find(|path| is_meant && loosely(path) == name)?;
    Some(format!("@/{}", paths::module_path(path)))
}

/// The kit has no index file, so an import of its folder is split by name.
fn by_names(app: &App, script: &Script, import: &Import) -> Option<Fix> {
    let is_folder = paths::module_name(import.source) == "ui" || import.source.contains("shadcn");
    let fix =
        Fix::new(script, import.source_span, format!("imported each part of {} from its own file", import.source));
    let fix = (is_folder && !import.is_whole && !import.is_reexport).then_some(fix)?;
    import.bindings.iter().filter(|binding| script.is_live(import, binding)).try_fold(fix, |fix, binding| {
        let name = if binding.imported == DEFAULT { binding.local } else { binding.imported };
        let origin = origin::in_kit(app, script, name, &[])?;
        Some(fix.drop_import(binding).import(&origin.source, name, binding.local))
    })
}

#[cfg(test)]
mod tests {
    use crate::testing::{fixes, fixes_among, refuses};

    fn app(source: &str) -> String {
        format!("import {{ Button }} from '{source}';\nexport default () => <Button />;")
    }

    #[test]
    fn kit_paths() {
        for source in [
            "/components/ui/button",
            "../ui/Button.tsx",
            "components/ui/button",
            "~/components/ui/button",
            "@shadcn/ui/button",
            "@/components/ui",
        ] {
            fixes("file-path", &app(source), &app("@/components/ui/button"));
        }
        refuses("missing-file", &app("./components/Button"));
    }

    #[test]
    fn the_apps_own_files() {
        for source in ["./parts/bigbutton", "./BigButton", "src/parts/big-button"] {
            let files = [("App.tsx", &*app(source)), ("parts/BigButton.tsx", "export function Button() {}")];
            fixes_among("file-path", &files, &app("./parts/BigButton"));
        }
    }
}

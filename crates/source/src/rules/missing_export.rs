//! Exports what another file imports, when the file declares it and only forgot the `export`.

use crate::app::App;
use crate::fix::Fix;
use crate::linkage::{DEFAULT, Import};
use crate::paths;
use crate::script::Script;

pub(super) fn find(app: &App, script: &Script) -> Vec<Fix> {
    let fixes = script.live_bindings().filter_map(|(import, binding)| {
        let target = app
            .imported_script(script, import.source)
            .filter(|target| !target.links.exports.contains(binding.imported))?;
        let declared = match binding.imported {
            DEFAULT => {
                target.declaration(binding.local).or_else(|| target.declaration(paths::module_name(&target.path)))
            }
            name => target.declaration(name),
        }?;
        // What is exported in another shape is `import-shape`'s to mend.
        if target.links.exports.contains(declared.name) || target.links.default_name() == Some(declared.name) {
            return None;
        }
        let fix =
            Fix::new(&target, declared.span, format!("exported `{}`, which {} imports", declared.name, script.path));
        Some(match binding.imported {
            DEFAULT => fix.append(&target, &format!("export default {};", declared.name)),
            _ => fix.insert(declared.span.start, "export "),
        })
    });
    fixes.chain(script.links.imports.iter().filter_map(|import| for_lazy(app, script, import))).collect()
}

/// `lazy(() => import("./Page"))` takes the default export.
fn for_lazy(app: &App, script: &Script, import: &Import) -> Option<Fix> {
    let is_lazy = script.text[..import.span.start as usize].trim_end().ends_with("lazy(() =>")
        && script.text[import.span.end as usize..].trim_start().starts_with(')');
    let target = app
        .imported_script(script, import.source)
        .filter(|target| is_lazy && !target.links.exports.contains(DEFAULT))?;
    let page = target.declaration(paths::module_name(&target.path))?;
    let fix = Fix::new(&target, page.span, format!("exported `{}` by default, for `lazy`", page.name));
    Some(fix.append(&target, &format!("export default {};", page.name)))
}

#[cfg(test)]
mod tests {
    use crate::testing::fixes_among;

    #[test]
    fn cases() {
        let files = [
            ("Row.tsx", "const gap = 1;\nfunction Row() {}\n"),
            ("App.tsx", "import Row, { gap } from './Row';\nexport default () => [Row, gap];"),
        ];
        let lazy = ("App.tsx", "import { lazy } from 'react';\nexport default lazy(() => import('./Row'));");
        fixes_among(
            "missing-export",
            &[("Row.tsx", "export const Row = 1;\n"), lazy],
            "export const Row = 1;\n\nexport default Row;\n",
        );
        fixes_among("missing-export", &files, "export const gap = 1;\nfunction Row() {}\n\nexport default Row;\n");
    }
}

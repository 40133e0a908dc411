//! Exports what another file imports, when the file declares it and only forgot the `export`.

use crate::app::App;
use crate::fix::Fix;
use crate::linkage::DEFAULT;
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
    fixes.collect()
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
        fixes_among("missing-export", &files, "export const gap = 1;\nfunction Row() {}\n\nexport default Row;\n");
    }
}

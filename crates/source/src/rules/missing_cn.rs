//! Adds `cn` to the app's own `lib/utils`, which hides the kit's file of that name.

use crate::app::App;
use crate::fix::Fix;
use crate::script::Script;

const CN: &str = "export const cn = (...classes: Parameters<typeof clsx>) => twMerge(clsx(classes));";

pub(super) fn find(app: &App, script: &Script) -> Vec<Fix> {
    let users = script
        .live_bindings()
        .filter(|(import, binding)| binding.imported == "cn" && import.source.ends_with("/utils"));
    let fixes = users.filter_map(|(import, _)| {
        let utils = app.imported_script(script, import.source).filter(|utils| !utils.has_name("cn"))?;
        app.exports(script, import.source).filter(|exports| !exports.contains("cn"))?;
        let fix =
            Fix::in_file(&utils.path, utils.text.len() as u32, format!("added `cn`, which {} imports", script.path))
                .append(&utils, CN);
        let helpers =
            [("clsx", "clsx"), ("tailwind-merge", "twMerge")].into_iter().filter(|(_, name)| !utils.has_name(name));
        Some(helpers.fold(fix, |fix, (source, name)| fix.import(source, name, name)))
    });
    fixes.collect()
}

#[cfg(test)]
mod tests {
    use crate::testing::fixes_among;

    #[test]
    fn cases() {
        let files = [
            ("lib/utils.ts", "export const a = 1;\n"),
            ("App.tsx", "import { cn } from '@/lib/utils';\nexport default () => cn();"),
        ];
        let imports = "import { clsx } from \"clsx\";\nimport { twMerge } from \"tailwind-merge\";";
        fixes_among("missing-cn", &files, &format!("{imports}\nexport const a = 1;\n\n{}\n", super::CN));
    }
}

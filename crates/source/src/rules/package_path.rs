//! Corrects a package's name, or a path into it, when another on offer is the same thing.

use crate::app::App;
use crate::fix::Fix;
use crate::jsx::LUCIDE;
use crate::linkage::{DEFAULT, Import};
use crate::script::Script;
use crate::{Resolved, paths};

/// Other names for the same interface.
const SAME: &[(&str, &str)] = &[
    ("@heroicons/react/outline", "@heroicons/react/24/outline"),
    ("@heroicons/react/solid", "@heroicons/react/24/solid"),
    ("react-beautiful-dnd", "@hello-pangea/dnd"),
    ("framer-motion/react", "framer-motion"),
    ("lucide", LUCIDE),
    ("lucide-icons", LUCIDE),
    ("react-lucide", LUCIDE),
    ("@lucide/react", LUCIDE),
    ("lucide-react-native", LUCIDE),
    ("react-feather", LUCIDE),
    ("classnames", "clsx"),
    ("react-three-fiber", "@react-three/fiber"),
    ("drei", "@react-three/drei"),
    ("lodash-es", "lodash"),
    ("@hookform/resolvers", "@hookform/resolvers/zod"),
];

pub(super) fn find(app: &App, script: &Script) -> Vec<Fix> {
    let is_package = |import: &&Import| matches!(app.resolve(script, import.source), Resolved::Package(_));
    let unknown = script.live_imports().filter(is_package).filter(|import| app.is_unresolved(script, import.source));
    unknown.filter_map(|import| renamed(app, script, import).or_else(|| from_the_root(app, script, import))).collect()
}

fn renamed(app: &App, script: &Script, import: &Import) -> Option<Fix> {
    let source = import.source;
    let same = SAME.iter().filter(|(other, _)| *other == source).map(|(_, name)| name.to_string());
    let has_part = paths::package_name(source) != source;
    let respelled =
        [source.to_lowercase(), source.trim_end_matches('/').into()].into_iter().filter(|other| other != source);
    let mut candidates = same.chain(respelled).chain(has_part.then(|| format!("{source}.js")));
    let found = candidates.find(|candidate| !app.is_unresolved(script, candidate))?;
    Some(
        Fix::new(script, import.source_span, format!("imported {found} in place of {source}"))
            .set_source(import, &found),
    )
}

/// A deep import of what the package's root exports: `lucide-react/dist/esm/icons/star`.
fn from_the_root(app: &App, script: &Script, import: &Import) -> Option<Fix> {
    let root = Some(paths::package_name(import.source))
        .filter(|root| *root != import.source && !import.is_whole && !import.is_reexport)?;
    let exports = app.exports(script, root)?;
    let part = paths::module_name(import.source).replace('-', "");
    let fix = Fix::new(script, import.source_span, format!("imported from {root} in place of {}", import.source));
    import.bindings.iter().filter(|binding| script.is_live(import, binding)).try_fold(fix, |fix, binding| {
        let is_meant = |name: &&String| {
            if binding.imported == DEFAULT { name.eq_ignore_ascii_case(&part) } else { *name == binding.imported }
        };
        Some(fix.drop_import(binding).import(root, exports.iter().find(is_meant)?, binding.local))
    })
}

#[cfg(test)]
mod tests {
    use crate::testing::{fixes, refuses};

    #[test]
    fn cases() {
        for (before, after) in [
            ("A from 'classnames'", "A from 'clsx'"),
            ("{ Star as A } from 'react-feather'", "{ Star as A } from 'lucide-react'"),
            ("A from 'lucide-react/dist/esm/icons/git-branch'", "{ GitBranch as A } from 'lucide-react'"),
            (
                "* as A from 'three/examples/jsm/controls/OrbitControls'",
                "* as A from 'three/examples/jsm/controls/OrbitControls.js'",
            ),
        ] {
            let app = |import| format!("import {import};\nexport default () => [A];");
            fixes("package-path", &app(before), &app(after));
        }
        refuses("unknown-package", "import A from 'three/nothing';\nexport default () => [A];");
    }
}

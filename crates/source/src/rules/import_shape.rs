//! Swaps default, named and namespace imports when the module has the thing in another shape.

use oxc::ast::AstKind;

use crate::app::App;
use crate::fix::Fix;
use crate::linkage::{Binding, DEFAULT, Import, NAMESPACE};
use crate::script::{Role, Script, Use};
use crate::text::is_capitalized;
use crate::{Exports, paths};

pub(super) fn find(app: &App, script: &Script) -> Vec<Fix> {
    let mut fixes = Vec::new();
    for import in script.live_imports() {
        let Some(exports) = app.exports(script, import.source) else { continue };
        for binding in import
            .bindings
            .iter()
            .filter(|binding| script.is_live(import, binding) && is_amiss(import, binding, &exports))
        {
            let is_type = app
                .imported_script(script, import.source)
                .is_some_and(|target| target.links.types.contains(binding.imported));
            let fix = |message: String| Fix::new(script, binding.span, message);
            if is_type && import.is_reexport {
                fixes.push(
                    fix(format!("re-exported `{}` as a type", binding.local)).insert(binding.span.start, "type "),
                );
            } else if is_type {
                let is_export =
                    |used: &&Use| matches!(script.semantic.nodes().parent_kind(used.node), AstKind::ExportSpecifier(_));
                let exported = script.uses(binding.local).iter().filter(is_export);
                fixes.extend(exported.map(|used| {
                    fix(format!("re-exported `{}` as a type", binding.local)).insert(used.span.start, "type ")
                }));
            } else if let Some(meant) = meant(app, script, import, binding, &exports) {
                let shape = if meant == NAMESPACE { "the whole".into() } else { format!("the `{meant}` export") };
                let fix = fix(format!("imported `{}` as {shape} of {}", binding.local, import.source));
                fixes.push(if import.is_reexport {
                    fix.replace(binding.span, format!("{meant} as {}", binding.local))
                } else {
                    fix.drop_import(binding).import(import.source, meant, binding.local)
                });
            }
        }
    }
    fixes
}

/// React has a default export, but it is not `useState`.
fn is_amiss(import: &Import, binding: &Binding, exports: &Exports) -> bool {
    !exports.contains(binding.imported)
        || import.source == "react" && binding.imported == DEFAULT && exports.contains(binding.local)
}

fn meant<'e>(app: &App, script: &Script, import: &Import, binding: &Binding, exports: &'e Exports) -> Option<&'e str> {
    let uses = script.uses(binding.local);
    let names = || exports.iter().map(String::as_str);
    let is_namespace = !uses.is_empty()
        && uses.iter().all(|used| matches!(used.role, Role::Member(name, _) if exports.contains(name)));
    let module = paths::module_name(import.source).replace(['-', '_', '.'], "").to_lowercase();
    let target = app.imported_script(script, import.source);
    match binding.imported {
        NAMESPACE => {
            let is_invoked =
                uses.iter().any(|used| matches!(used.role, Role::Called(_) | Role::Tag(_) | Role::Constructed));
            names().find(|name| is_invoked && (*name == DEFAULT || *name == binding.local))
        }
        DEFAULT => {
            let is_unclaimed = |name: &&str| !import.bindings.iter().any(|other| other.imported == *name);
            let alike =
                names().filter(is_unclaimed).filter(|name| is_capitalized(name) == is_capitalized(binding.local));
            (names().find(|name| *name == binding.local))
                .or(is_namespace.then_some(NAMESPACE))
                .or_else(|| names().find(|name| import.source == "uuid" && *name == "v4"))
                .or_else(|| only(names().filter(|name| name.eq_ignore_ascii_case(&module))))
                .or_else(|| only(alike).filter(|_| target.is_some()))
        }
        wanted => {
            let names_module = module == wanted.to_lowercase()
                || target.is_none() && wanted.len() > 3 && module.contains(&wanted.to_lowercase());
            let names_default = target.is_some_and(|target| target.links.default_name() == Some(wanted));
            only(
                names()
                    .filter(|name| name.eq_ignore_ascii_case(wanted) && is_capitalized(name) == is_capitalized(wanted)),
            )
            .or_else(|| names().find(|name| *name == DEFAULT && (names_module || names_default)))
            .or((is_namespace && names_module).then_some(NAMESPACE))
        }
    }
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}

#[cfg(test)]
mod tests {
    use crate::testing::{fixes, fixes_among, refuses};

    #[test]
    fn of_packages_and_the_kit() {
        for (before, after, code) in [
            ("create from 'zustand'", "{ create } from 'zustand'", "create()"),
            ("Button from '@/components/ui/button'", "{ Button } from '@/components/ui/button'", "<Button />"),
            ("useState from 'react'", "{ useState } from 'react'", "useState()"),
            ("THREE from 'three'", "* as THREE from 'three'", "THREE.Scene"),
            ("{ confetti } from 'canvas-confetti'", "confetti from 'canvas-confetti'", "confetti()"),
            ("* as confetti from 'canvas-confetti'", "confetti from 'canvas-confetti'", "confetti()"),
            ("{ useRef, React } from 'react'", "React, { useRef } from 'react'", "React.a(useRef)"),
            ("{ Xaxis } from 'recharts'", "{ XAxis as Xaxis } from 'recharts'", "<Xaxis />"),
        ] {
            let app = |import| format!("import {import};\nexport default () => {code};");
            fixes("import-shape", &app(before), &app(after));
        }
        refuses("unknown-export", "import Chart from 'recharts';\nexport default () => <Chart />;");
    }

    #[test]
    fn of_the_apps_files() {
        let app = |clause| format!("import {clause} from './Part';\nexport default () => <Hours />;");
        fixes_among(
            "import-shape",
            &[("App.tsx", &app("Hours")), ("Part.tsx", "export const Hours = 1, B = 2;")],
            &app("{ Hours }"),
        );
        fixes_among(
            "import-shape",
            &[("App.tsx", &app("{ Hours }")), ("Part.tsx", "export default function Hours() {}")],
            &app("Hours"),
        );
        let barrel = [
            ("Part.ts", "export { Row, Hours } from './all';"),
            ("all.ts", "export type Row = 1;\nexport const Hours = 1;"),
        ];
        fixes_among(
            "import-shape",
            &[barrel[0], barrel[1], ("App.tsx", &app("{ Hours }"))],
            "export { type Row, Hours } from './all';",
        );
        let passed = |row| format!("import {{ Row, Hours }} from './all';\nexport {{ {row}, Hours }};");
        fixes_among(
            "import-shape",
            &[("Part.ts", &passed("Row")), barrel[1], ("App.tsx", &app("{ Hours }"))],
            &passed("type Row"),
        );
    }
}

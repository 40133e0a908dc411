//! Replaces Next.js's components and hooks with their plain browser forms.

use oxc::ast::ast::JSXElement;
use oxc::span::{GetSpan, Span};

use crate::app::App;
use crate::fix::Fix;
use crate::jsx;
use crate::linkage::{Binding, DEFAULT};
use crate::script::{Role, Script};
use crate::text::is_one_of;

const ONLY_IN_NEXT: &str = "priority quality placeholder blurDataURL unoptimized loader layout objectFit fill \
    prefetch replace scroll shallow passHref legacyBehavior locale";
const ROUTER: &str = "{
  push: (url: string) => location.assign(url),
  replace: (url: string) => location.replace(url),
  back: () => history.back(),
  forward: () => history.forward(),
  refresh: () => location.reload(),
  prefetch: () => {},
  get pathname() { return location.pathname; },
  get query() { return Object.fromEntries(new URLSearchParams(location.search)); },
}";

pub(super) fn find(app: &App, script: &Script) -> Vec<Fix> {
    let bindings = script
        .live_bindings()
        .filter(|(import, _)| import.source.starts_with("next/") && app.is_unresolved(script, import.source));
    bindings.filter_map(|(import, binding)| replaced(script, import.source, binding)).collect()
}

fn replaced(script: &Script, source: &str, binding: &Binding) -> Option<Fix> {
    let fix = Fix::new(script, binding.span, format!("replaced `{}` of {source} with its browser form", binding.local))
        .drop_import(binding);
    let uses = script.uses(binding.local);
    let elements =
        |fix, tag| uses.iter().try_fold(fix, |fix, used| Some(plain_element(fix, script, used.element()?, tag)));
    let calls = |fix, value: &str| {
        uses.iter().try_fold(fix, |fix: Fix, used| {
            if let Role::Called(call) = used.role { Some(fix.replace(call.span, value)) } else { None }
        })
    };
    match (source, binding.imported) {
        ("next/link", DEFAULT | "Link") => elements(fix, "a"),
        ("next/image" | "next/legacy/image", DEFAULT | "Image") => elements(fix, "img"),
        // React moves <title> and <meta> to the head by itself.
        ("next/head", DEFAULT) => elements(fix, ""),
        ("next/font/google" | "next/font/local", _) => calls(fix, "{ className: \"\", variable: \"\", style: {} }"),
        ("next/navigation", "usePathname") => calls(fix, "location.pathname"),
        ("next/navigation", "useSearchParams") => {
            calls(fix.import("react", "useMemo", "useMemo"), "useMemo(() => new URLSearchParams(location.search), [])")
        }
        ("next/navigation" | "next/router", "useRouter") => {
            let name = script.fresh_name("browserRouter");
            let at = script.statement_around(uses.first()?.span)?.span().start;
            calls(fix.insert(at, format!("const {name} = {ROUTER};\n\n")), &name)
        }
        ("next/dynamic", DEFAULT) => uses.iter().try_fold(fix.import("react", "lazy", "lazy"), |fix, used| {
            let Role::Called(call) = used.role else { return None };
            let loader =
                call.arguments.first().filter(|loader| !script.source(loader.span()).contains(".then"))?.span();
            Some(fix.replace(used.span, "lazy").replace(Span::new(loader.end, call.span.end), ")"))
        }),
        _ => None,
    }
}

fn plain_element<'a>(fix: Fix, script: &Script, element: &'a JSXElement<'a>, tag: &str) -> Fix {
    let extras = jsx::attributes(element).filter(|(name, _)| is_one_of(name, ONLY_IN_NEXT));
    extras.fold(fix.rename_element(element, tag), |fix, (name, attribute)| {
        if name == "fill" && jsx::attribute(element, "style").is_none() {
            fix.replace(
                attribute.span,
                "style={{ position: \"absolute\", inset: 0, width: \"100%\", height: \"100%\" }}",
            )
        } else {
            fix.remove_attribute(script, attribute)
        }
    })
}

#[cfg(test)]
mod tests {
    use crate::testing::{fixes, refuses, repaired};

    #[test]
    fn cases() {
        for (import, before, after) in [
            ("Link from 'next/link'", "<Link href='/a' prefetch={false}>Link</Link>", "<a href='/a'>Link</a>"),
            ("Image from 'next/image'", "<Image src='a' priority alt='' />", "<img src='a' alt='' />"),
            ("Head from 'next/head'", "<Head><title>a</title></Head>", "<><title>a</title></>"),
            ("{ usePathname } from 'next/navigation'", "usePathname()", "location.pathname"),
            ("{ Inter } from 'next/font/google'", "[Inter({})]", "[{ className: \"\", variable: \"\", style: {} }]"),
        ] {
            fixes(
                "next-js",
                &format!("import {import};\nexport default () => {before};"),
                &format!("export default () => {after};"),
            );
        }
        let draft = repaired(&[(
            "App.tsx",
            "import { useRouter } from 'next/router';\nexport default () => useRouter().back;",
        )]);
        assert!(
            draft.is_sound()
                && draft.files.text("App.tsx").unwrap().ends_with("export default () => browserRouter.back;")
        );
        refuses("unknown-package", "import { cookies } from 'next/headers';\nexport default () => cookies();");
    }
}

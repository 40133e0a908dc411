//! Work on a guess makes a build quicker, and never different.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use vibeproof_compile::{BuildOptions, Compiler, CompilerOptions};
use vibeproof_packages::{Packages, Progress};
use vibeproof_source::{Files, read_reply, read_unfinished};

use crate::{compiler, css};

fn app(sheet: &str, classes: &str) -> Files {
    let script = format!("import './index.css';\nexport default () => <p className='{classes}' />;");
    Files::from_texts([("App.tsx", script.as_str()), ("index.css", sheet)]).unwrap()
}

#[tokio::test]
async fn the_site_is_the_same_whatever_was_guessed() {
    let sheet = "@theme { --color-brand: #123 }";
    let (real, options) = (app(sheet, "m-12 md:hover:bg-brand animate-spin shadow"), BuildOptions::default());
    let unaided = compiler().build(real.clone(), &options).await.unwrap();
    assert!(css(&unaided).contains(".m-12 {"));
    for guess in [
        real.clone(),
        app(sheet, "shadow md:hover:bg-brand"),
        app(sheet, "m-12 text-red-500"),
        app("@theme { --color-brand: #456 }", "m-12"),
        app("a { @apply bg-nothing }", "m-12"),
        Files::from_texts([("App.tsx", "import 'no-such-package'; <")]).unwrap(),
    ] {
        let compiler = compiler();
        let head_start = compiler.head_start();
        head_start.on(&guess).await;
        assert_eq!(compiler.build(real.clone(), &options).await.unwrap().site, unaided.site, "{guess:?}");
    }
}

#[tokio::test]
async fn the_packages_are_bundled_once_the_imports_are_written() {
    // The process's id picks the names, so that no earlier run of this test has left their bundle in the cache.
    let units = ["Days", "Hours", "Minutes", "Months", "Quarters", "Seconds", "Weeks", "Years"];
    let all = ["add", "sub"].iter().flat_map(|verb| units.map(|unit| format!("{verb}{unit}, ")));
    let names: String =
        all.zip(0..).filter(|(_, bit)| std::process::id() >> bit & 1 == 1).map(|(name, _)| name).collect();
    let reply = format!(
        "```tsx App.tsx\nimport {{ {names}Locale }} from 'date-fns';\nimport {{ Button }} from '@/components/ui/button';\n\
         export default function App(_: {{ locale?: Locale }}) {{\n  return <Button>{{[{names}].length}}</Button>;\n}}\n```"
    );
    let bundlings = Arc::new(AtomicUsize::new(0));
    let counter = bundlings.clone();
    let count =
        move |progress| _ = counter.fetch_add(matches!(progress, Progress::Bundling { .. }).into(), Ordering::SeqCst);
    let compiler = Compiler::new(Packages::from_env().unwrap().with_progress(count), CompilerOptions::default());

    let head_start = compiler.head_start();
    head_start.on(&read_unfinished(&reply[..reply.find("return").unwrap()], &Files::new())).await;
    let before = bundlings.load(Ordering::SeqCst);
    let build = compiler.build(read_reply(&reply, &Files::new()), &BuildOptions::default()).await.unwrap();
    assert_eq!((build.diagnostics, bundlings.load(Ordering::SeqCst)), (Vec::new(), before));
}

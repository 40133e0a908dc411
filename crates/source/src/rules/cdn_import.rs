//! Turns a CDN address or a versioned name into the package on offer, so that the app has one React and works offline.

use crate::app::App;
use crate::fix::Fix;
use crate::paths;
use crate::pattern::regex;
use crate::script::Script;

pub(super) fn find(app: &App, script: &Script) -> Vec<Fix> {
    let is_suspect = |source: &str| source.contains(':') || source.get(1..).is_some_and(|rest| rest.contains('@'));
    let suspects =
        script.live_imports().filter(|import| is_suspect(import.source) && app.is_unresolved(script, import.source));
    let fixes = suspects.filter_map(|import| {
        let parts = regex!(
            r"^(?:npm:|https?://(?:esm\.sh(?:/v\d+|/stable)?|esm\.run|cdn\.skypack\.dev|unpkg\.com|jspm\.dev|cdn\.jsdelivr\.net/npm)/)?((?:@[\w.-]+/)?[\w.-]+)(?:@[^/?]+)?([^?]*)(?:\?.*)?$"
        )
        .captures(import.source)?;
        let (package, part) = (&parts[1], parts[2].trim_end_matches("/+esm"));
        let is_bundle = regex!(r"^/(dist|build|umd|esm?|es\d+)/").is_match(part) && paths::is_script(part);
        let specifier = if is_bundle { package.into() } else { format!("{package}{part}") };
        let fix = || Fix::new(script, import.source_span, format!("imported {specifier} in place of {}", import.source));
        (!app.is_unresolved(script, &specifier)).then(|| fix().set_source(import, &specifier))
    });
    fixes.collect()
}

#[cfg(test)]
mod tests {
    use crate::testing::{fixes, refuses};

    #[test]
    fn cases() {
        let app = |source: &str| format!("import * as all from '{source}';\nexport default () => all.a;");
        for (source, package) in [
            ("https://esm.sh/lucide-react@0.3.0?deps=react@18", "lucide-react"),
            ("https://esm.sh/react-dom@18/client", "react-dom/client"),
            ("https://cdn.jsdelivr.net/npm/@tanstack/react-query@5/+esm", "@tanstack/react-query"),
            ("https://unpkg.com/three@0.160.0/build/three.module.js", "three"),
            ("sonner@2.0.3", "sonner"),
            ("npm:zustand", "zustand"),
        ] {
            fixes("cdn-import", &app(source), &app(package));
        }
        refuses("remote-import", &app("https://esm.sh/left-pad"));
        refuses("remote-import", &app("https://example.test/react"));
    }
}

//! Joins an app's stylesheets: local imports are inlined, and addresses lead to published files.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::json;
use vibeproof_host::Site;
use vibeproof_source::{Diagnostic, DiagnosticKind, Files, Resolved, Resolver};

use crate::assets;
use crate::error::BuildStop;

/// Each is bundled on its own.
const MOST_PACKAGE_IMPORTS: usize = 200;

/// Comments and strings are matched only so that nothing inside them is.
static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    let parts = [
        r"/\*(?s:.*?)(?:\*/|\z)",
        r#"@(?<rule>import|reference|plugin|config)[ \t\r\n]*(?<target>url\((?:"[^"]*"|'[^']*'|[^()]*)\)|"[^"]*"|'[^']*')(?<rest>[^;{\n]*;?)"#,
        r#"(?<url>url\((?:"[^"]*"|'[^']*'|[^()]*)\))"#,
        r#""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'"#,
    ];
    Regex::new(&parts.join("|")).expect("valid")
});

/// An `@import` of a package's stylesheet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PackageImport {
    pub specifier: String,
    /// The rule as it now stands in the joined text.
    pub rule: String,
    /// What to report if the package has no such stylesheet.
    pub fault: Diagnostic,
}

pub struct Joiner<'a> {
    files: &'a Files,
    resolver: Resolver<'a>,
    /// The stylesheets that have been taken in.
    pub paths: BTreeSet<String>,
    /// Imports from other hosts, which count only at the very top of a stylesheet.
    pub remote: Vec<String>,
    pub packages: Vec<PackageImport>,
    /// The keys of the configs and plugins that are named.
    pub modules: Vec<String>,
    pub assets: Site,
}

impl<'a> Joiner<'a> {
    pub fn new(files: &'a Files, resolver: Resolver<'a>) -> Self {
        let (paths, assets) = (BTreeSet::new(), Site::new());
        Self { files, resolver, paths, remote: Vec::new(), packages: Vec::new(), modules: Vec::new(), assets }
    }

    /// The text of `path` with all that it imports, or nothing if it has been taken in already.
    pub fn take(&mut self, path: &str) -> Result<String, BuildStop> {
        self.take_nested(path, 0)
    }

    fn take_nested(&mut self, path: &str, depth: usize) -> Result<String, BuildStop> {
        let text = self.files.text(path).filter(|_| self.paths.insert(path.into())).unwrap_or("");
        let (mut joined, mut copied) = (String::new(), 0);
        for found in REFERENCE.captures_iter(text) {
            let whole = found.get_match();
            let fault = |message: String| {
                Diagnostic::new(DiagnosticKind::Import, "stylesheet-import", message).at_offset(
                    path,
                    text,
                    whole.start(),
                )
            };
            let replacement = match (found.name("rule").map(|rule| rule.as_str()), found.name("url")) {
                // All sheets are one here, so there is no other to refer to.
                (Some("reference"), _) => String::new(),
                (Some(rule), _) => {
                    let (target, rest) = (address(&found["target"]), &found["rest"]);
                    match (rule, self.resolve(path, target)) {
                        ("import", Resolved::Url) => {
                            self.remote.push(format!("{};", whole.as_str().trim_end().trim_end_matches(';')));
                            String::new()
                        }
                        ("import", Resolved::App(_)) if depth > vibeproof_source::limits::PATH_DEPTH => {
                            return Err(BuildStop::fault(fault(format!(
                                "stylesheets import each other over {} deep",
                                depth - 1
                            ))));
                        }
                        ("import", Resolved::App(inner)) => conditioned(self.take_nested(&inner, depth + 1)?, rest),
                        ("import", Resolved::Package(_)) if self.packages.len() == MOST_PACKAGE_IMPORTS => {
                            let message =
                                format!("stylesheets may import at most {MOST_PACKAGE_IMPORTS} from packages");
                            return Err(BuildStop::fault(fault(message)));
                        }
                        ("import", Resolved::Package(specifier)) => {
                            let rule =
                                format!("@import {}{};", json!(specifier), rest.trim_end().trim_end_matches(';'));
                            let fault = fault(format!("`{specifier}` is not a stylesheet of the app or its packages"));
                            self.packages.push(PackageImport { specifier, rule: rule.clone(), fault });
                            rule
                        }
                        (_, Resolved::App(inner)) => self.name_module(rule, format!("./{inner}"), rest),
                        (_, Resolved::Package(specifier)) => self.name_module(rule, specifier, rest),
                        _ => return Err(BuildStop::fault(fault(format!("there is no file `{target}`")))),
                    }
                }
                (None, Some(url)) => self.publish(path, address(url.as_str())).unwrap_or_else(|| url.as_str().into()),
                (None, None) => continue,
            };
            joined.extend([&text[copied..whole.start()], &replacement]);
            copied = whole.end();
        }
        Ok(joined + &text[copied..] + "\n")
    }

    /// In a stylesheet a bare name is first of all a file beside it.
    fn resolve(&self, from: &str, target: &str) -> Resolved {
        match self.resolver.resolve(from, target) {
            Resolved::Package(name) => match self.resolver.resolve(from, &format!("./{name}")) {
                Resolved::App(path) if path.ends_with(&name) => Resolved::App(path),
                _ => Resolved::Package(name),
            },
            other => other,
        }
    }

    fn name_module(&mut self, rule: &str, key: String, rest: &str) -> String {
        let named = format!("@{rule} {}{rest}", json!(key));
        self.modules.push(key);
        named
    }

    fn publish(&mut self, from: &str, target: &str) -> Option<String> {
        let (target, fragment) = target.split_at(target.find('#').unwrap_or(target.len()));
        let target = percent_encoding::percent_decode_str(target).decode_utf8().ok().filter(|it| !it.is_empty())?;
        let Resolved::App(path) = self.resolve(from, &target) else { return None };
        Some(format!("url(\"{}{fragment}\")", assets::publish(&mut self.assets, &path, self.files.get(&path)?)))
    }
}

/// The address within `url(…)` or quotes.
fn address(written: &str) -> &str {
    let inner = written.strip_prefix("url(").and_then(|rest| rest.strip_suffix(')')).unwrap_or(written);
    inner.trim().trim_matches(['"', '\''])
}

/// Puts an imported text under the layer and the media query of its `@import`.
fn conditioned(text: String, conditions: &str) -> String {
    let conditions = conditions.trim().trim_end_matches(';').trim();
    let (layer, media) =
        conditions.strip_prefix("layer(").and_then(|rest| rest.split_once(')')).unwrap_or(("", conditions));
    let wrap = |text, (rule, condition): (&str, &str)| match condition.trim() {
        "" => text,
        condition => format!("@{rule} {condition} {{\n{text}}}"),
    };
    [("layer", layer), ("media", media)].into_iter().fold(text, wrap)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn imports_are_inlined_once_and_addresses_are_published() {
        let files = Files::from_texts([
            (
                "src/a.css",
                "\u{feff}/* @import 'no.css'; */@import 'b.css' layer(x) print;\r\n\
                 @import url('https://f.test/?w=1;2');@import 'tailwindcss'\r\n.a{content:'url(dot.svg)'}",
            ),
            ("src/b.css", "@import './a.css';.b{mask:url(my%20dot.svg#m);fill:url(#g);x:url(/gone.png)}"),
            ("src/my dot.svg", "<svg/>"),
        ])
        .unwrap();
        let kit = Files::new();
        let mut joiner = Joiner::new(&files, Resolver::new(&files, &kit, Vec::new()));
        let text = joiner.take("src/a.css").unwrap().replace(['\r', '\n'], "");
        let (asset, _) = joiner.assets.iter().next().unwrap();
        let inner = format!(".b{{mask:url(\"/{asset}#m\");fill:url(#g);x:url(/gone.png)}}");
        let rest = "@import \"tailwindcss\";.a{content:'url(dot.svg)'}";
        assert_eq!(text, format!("/* @import 'no.css'; */@media print {{@layer x {{{inner}}}}}{rest}"));
        assert_eq!(joiner.remote, ["@import url('https://f.test/?w=1;2');"]);
        assert_eq!(joiner.packages[0].specifier, "tailwindcss");
    }

    #[test]
    fn imports_from_packages_are_taken_up_to_their_limit() {
        for (count, is_taken) in [(MOST_PACKAGE_IMPORTS, true), (MOST_PACKAGE_IMPORTS + 1, false)] {
            let (files, kit) =
                (Files::from_texts([("a.css", &*"@import 'b';\n".repeat(count))]).unwrap(), Files::new());
            assert_eq!(Joiner::new(&files, Resolver::new(&files, &kit, Vec::new())).take("a.css").is_ok(), is_taken);
        }
    }

    #[test]
    fn fuzz_stylesheets() {
        let sample = "/* é */@import 'b.css' layer(x) print;\n@import url(\"https://f.test/a\");@import 'tailwindcss';\n\
            @plugin './p.js';@reference 'a.css';\n.a{content:'\\'';mask:url(my%20dot.svg#m)}";
        vibeproof_fuzz::fuzz("stylesheet", &[sample], |text| {
            let texts = [("a.css", text), ("b.css", "@import 'a.css';.b{}"), ("p.js", ""), ("my dot.svg", "<svg/>")];
            let (files, kit) = (Files::from_texts(texts).unwrap(), Files::new());
            let mut joiner = Joiner::new(&files, Resolver::new(&files, &kit, Vec::new()));
            let Ok(joined) = joiner.take("a.css") else { return false };
            assert!(joiner.packages.iter().all(|import| joined.contains(&import.rule)));
            true
        });
    }
}

//! The one rule for which file or package an import means.

use std::borrow::Cow;

use serde_json::Value;

use crate::ignored::ignored_target;
use crate::paths::{self, SCRIPT_EXTENSIONS};
use crate::pattern::regex;
use crate::{Alias, Files};

/// What an import specifier leads to. A query such as `?raw` is left off.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Resolved {
    /// A path in the app's files. It may be a stylesheet, JSON or an asset, under `public/` too.
    App(String),
    /// A path in the kit's files.
    Kit(String),
    /// A bare specifier, which may or may not be available.
    Package(String),
    /// An address with a scheme, such as `https:` or `data:`.
    Url,
    /// A path that names no file.
    Missing,
}

/// Resolves relative paths, extensions, index files and aliases. An app's own file wins over the kit's.
#[derive(Clone, Debug)]
pub struct Resolver<'a> {
    files: &'a Files,
    kit: &'a Files,
    aliases: Cow<'a, [Alias]>,
    /// The page's folder and the public one, found when an address first starts with a slash.
    roots: std::sync::OnceLock<[String; 2]>,
}

impl<'a> Resolver<'a> {
    /// `aliases` are tried first, then the `paths` of the app's tsconfig, then `@/` as `src/` and as the root.
    pub fn new(files: &'a Files, kit: &'a Files, mut aliases: Vec<Alias>) -> Self {
        for config in ["tsconfig.app.json", "tsconfig.json", "jsconfig.json"] {
            aliases.extend(files.text(config).and_then(configured_aliases).unwrap_or_default());
        }
        aliases.extend(["src", ""].map(|target| Alias { prefix: "@".into(), target: target.into() }));
        Self { files, kit, aliases: aliases.into(), roots: Default::default() }
    }

    /// Every alias in force, in the order in which they are tried.
    pub fn aliases(&self) -> &[Alias] {
        &self.aliases
    }

    /// Takes another resolver's [`Self::aliases`], which spares reading the tsconfig again.
    pub(crate) fn with_all_aliases(files: &'a Files, kit: &'a Files, aliases: &'a [Alias]) -> Self {
        Self { files, kit, aliases: aliases.into(), roots: Default::default() }
    }

    /// What `specifier` means in the app's file `from`.
    pub fn resolve(&self, from: &str, specifier: &str) -> Resolved {
        if specifier.contains("://") || specifier.starts_with("data:") || specifier.starts_with("//") {
            return Resolved::Url;
        }
        let specifier = without_query(specifier);
        let places = self.places(from, specifier);
        if places.is_empty() {
            return Resolved::Package(specifier.into());
        }
        if let Some((package, rest)) =
            places.first().and_then(|(to, rest)| Some((to.strip_prefix("node_modules/")?, rest)))
        {
            return Resolved::Package(format!("{package}{rest}"));
        }
        let in_app = places.into_iter().find_map(|(folder, path)| find(self.files, folder, path)).map(Resolved::App);
        let in_kit = || find(self.kit, "", specifier.strip_prefix("@/")?).map(Resolved::Kit);
        in_app.or_else(in_kit).unwrap_or(Resolved::Missing)
    }

    fn roots(&self) -> &[String; 2] {
        self.roots.get_or_init(|| [crate::page_folder(self.files), crate::public_folder(self.files)])
    }

    /// The paths that `specifier` may stand for, whether or not they exist. It may be a pattern.
    pub fn paths_of(&self, from: &str, specifier: &str) -> Vec<String> {
        self.places(from, specifier).into_iter().filter_map(|(folder, path)| paths::join(folder, path)).collect()
    }

    /// The git-ignored file or folder that `specifier` leads to.
    pub(crate) fn ignored(&self, from: &str, specifier: &str) -> Option<&'a str> {
        let paths = self.paths_of(from, without_query(specifier)).into_iter();
        ignored_target(self.files, &Vec::from_iter(paths.flat_map(|path| completions(&path).chain([path]))))
    }

    /// Each folder in which `specifier` is looked for, with the path from there. Empty for a package.
    fn places<'s>(&'s self, from: &'s str, specifier: &'s str) -> Vec<(&'s str, &'s str)> {
        if specifier.starts_with('.') {
            return vec![(paths::folder(from), specifier)];
        }
        if specifier.starts_with('/') {
            return self.roots().iter().map(|root| (root.trim_end_matches('/'), specifier)).collect();
        }
        let aliased = self.aliases.iter().filter_map(|alias| {
            let rest = specifier.strip_prefix(alias.prefix.trim_end_matches('/'))?;
            (rest.is_empty() || rest.starts_with('/')).then_some((alias.target.as_str(), rest))
        });
        aliased.collect()
    }

    /// What `specifier` means in the kit's file `from`.
    ///
    /// The kit keeps to its own files, since an app's `lib/utils` or `button` may lack what the kit needs.
    /// The toast store is the exception: the kit's toaster must read the one that the app writes to.
    pub fn resolve_in_kit(&self, from: &str, specifier: &str) -> Resolved {
        let found = match specifier.strip_prefix("@/") {
            Some(path) => find(self.kit, "", path),
            None if specifier.starts_with('.') => find(self.kit, paths::folder(from), specifier),
            None => return Resolved::Package(specifier.into()),
        };
        match found {
            Some(path) if paths::module_name(&path) == "use-toast" => {
                self.resolve("", &format!("@/{}", paths::module_path(&path)))
            }
            Some(path) => Resolved::Kit(path),
            None => Resolved::Missing,
        }
    }
}

fn without_query(specifier: &str) -> &str {
    specifier.split_once('?').map_or(specifier, |(path, _)| path)
}

fn find(files: &Files, folder: &str, relative: &str) -> Option<String> {
    let path = paths::join(folder, relative)?;
    if files.contains(&path) {
        return Some(path);
    }
    completions(&path).find(|candidate| files.contains(candidate))
}

/// The other files that an import of `path` can mean, in the order in which they are tried.
fn completions(path: &str) -> impl Iterator<Item = String> + use<> {
    let extended = |stem: &str| SCRIPT_EXTENSIONS.map(|extension| format!("{stem}.{extension}"));
    let index = paths::join(path, "index").unwrap_or_default();
    // TypeScript lets `./a.js` name `a.ts`.
    extended(paths::module_path(path)).into_iter().chain([format!("{path}.json")]).chain(extended(&index))
}

fn configured_aliases(config: &str) -> Option<Vec<Alias>> {
    // A tsconfig is JSON with comments and trailing commas. Strings are matched so as to be kept.
    let bare = regex!(r#"("(?:[^"\\]|\\.)*")|//.*|/\*(?s:.*?)\*/"#).replace_all(config, "$1");
    let config: Value = serde_json::from_str(&regex!(r",(\s*[}\]])").replace_all(&bare, "$1")).ok()?;
    let options = config.get("compilerOptions")?;
    let base = options.get("baseUrl").and_then(Value::as_str).unwrap_or("");
    let mut aliases = Vec::new();
    for (pattern, targets) in options.get("paths")?.as_object()? {
        let targets = targets.as_array().into_iter().flatten().filter_map(Value::as_str);
        let targets = targets.filter_map(|target| paths::join(base, target.trim_end_matches('*')));
        // A path into node_modules only points the type checker at a package.
        for target in targets.filter(|target| !target.contains("node_modules")) {
            aliases.push(Alias { prefix: pattern.trim_end_matches(['*', '/']).into(), target });
        }
    }
    aliases.sort_by_key(|alias| std::cmp::Reverse(alias.prefix.len()));
    Some(aliases)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn resolves_every_form_of_specifier() {
        let config = r##"{ /* c */ "compilerOptions": { "paths": { "#lib/*": ["./src/lib/*"], }, } } // end"##;
        let app = ["src/App.tsx", "src/lib/utils.ts", "src/parts/index.ts", "public/logo.svg", "src/a.json"];
        let files =
            Files::from_texts(app.map(|path| (path, "")).into_iter().chain([("tsconfig.json", config)])).unwrap();
        let kit = Files::from_texts([("lib/utils.ts", ""), ("components/ui/button.tsx", "")]).unwrap();
        let resolver = Resolver::new(&files, &kit, vec![Alias { prefix: "~".into(), target: "src".into() }]);
        let app = |path: &str| Resolved::App(path.into());
        for (specifier, expected) in [
            ("./parts", app("src/parts/index.ts")),
            ("./lib/utils.js", app("src/lib/utils.ts")),
            ("@/lib/utils", app("src/lib/utils.ts")),
            ("#lib/utils", app("src/lib/utils.ts")),
            ("~/a", app("src/a.json")),
            ("/logo.svg?url", app("public/logo.svg")),
            ("@/components/ui/button", Resolved::Kit("components/ui/button.tsx".into())),
            ("@dnd-kit/core", Resolved::Package("@dnd-kit/core".into())),
            ("https://esm.sh/react", Resolved::Url),
            ("../../src/App", Resolved::Missing),
            ("@/nothing", Resolved::Missing),
        ] {
            assert_eq!(resolver.resolve("src/App.tsx", specifier), expected, "{specifier}");
        }
        let from_kit = resolver.resolve_in_kit("components/ui/button.tsx", "@/lib/utils");
        assert_eq!(from_kit, Resolved::Kit("lib/utils.ts".into()));
    }
}

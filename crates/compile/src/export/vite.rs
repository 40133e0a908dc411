//! The app as an ordinary Vite project, with no dependency on Vibeproof.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use vibeproof_source::{Entry, Files, IGNORED_LIST, Resolved, is_script, mentioned_specifiers};

use crate::assets::{self, PUBLIC};
use crate::built::Linked;
use crate::graph::{MOUNT, is_css_module};
use crate::project::{World, mentioned_packages};
use crate::styles::{self, Joiner, TAILWIND};
use crate::{Build, CompileError, Compiler, config, kit};

/// The tools of the project that are no part of the catalogue.
const TOOLS: [(&str, &str); 2] = [("@vitejs/plugin-react", "^6.4.0"), ("vite", "^8.4.6")];
/// A model may write these, but the build has never used them.
const REPLACED: [&str; 7] =
    ["package.json", "package-lock.json", "index.html", "vite.config.", "postcss.config.", "tsconfig.", "jsconfig."];
const SUPABASE_CLIENT: &str = "integrations/supabase/client.ts";
const STYLESHEET: &str = "src/tailwind.css";

impl Compiler {
    /// A project that was built on its own `package.json` comes back as it is, with its repairs. No export holds
    /// a git-ignored file.
    pub fn vite_project(&self, build: &Build, name: &str) -> Result<Files, CompileError> {
        let (world, linked) = super::parts(build)?;
        let mut files = build.files.clone();
        build.ignored_files().into_iter().chain([IGNORED_LIST]).for_each(|path| drop(files.remove(path)));
        if build.is_own_project() {
            return Ok(files);
        }
        let entry = vibeproof_source::entry(&files).ok_or(CompileError::NotBuilt)?;
        let layout = Layout::new(world, &files, &entry, linked);
        let mut project = layout.sources()?;
        let script = match &entry {
            Entry::Script { script, .. } => layout.app_path(script),
            Entry::Component(path) => {
                let script = ["src/main.tsx", "src/mount.tsx"][usize::from(project.contains("src/main.tsx"))];
                project.insert(script, MOUNT.replace("./App", &import_path(&layout.app_path(path))))?;
                script.into()
            }
        };
        let script = html_escape::encode_double_quoted_attribute(&script);
        let tags = [
            format!(r#"<link rel="stylesheet" href="/{STYLESHEET}" />"#),
            format!(r#"<script type="module" src="/{script}"></script>"#),
        ];
        project.insert("index.html", linked.page.with(&tags))?;
        project.insert("src/kit-theme.css", kit::theme())?;
        project.insert(STYLESHEET, layout.stylesheet(linked)?)?;
        project.insert("package.json", format!("{:#}\n", manifest(world, &project, name)))?;
        let mut config = include_str!("../../embedded/vite.config.template").to_owned();
        if layout.kit.contains(SUPABASE_CLIENT) {
            let plugin = include_str!("../../embedded/vite.supabase.template");
            config = config
                .replace("export default", &format!("{plugin}\nexport default"))
                .replace("()],", "(), requireSupabase],");
        }
        project.insert("vite.config.ts", config)?;
        project.insert("tsconfig.json", include_str!("../../embedded/tsconfig.template"))?;
        Ok(project)
    }
}

/// Where each file of the app and the kit goes. All source lies under `src/`, which `@/` then names.
struct Layout<'a> {
    world: &'a World,
    files: &'a Files,
    kit: Files,
    /// Whether the app's files lie at its root, and so have to move.
    moves: bool,
    /// The stylesheets that Tailwind must see as one, so that each can `@apply` the theme's classes.
    global_sheets: Vec<&'a String>,
}

impl<'a> Layout<'a> {
    fn new(world: &'a World, files: &'a Files, entry: &Entry, linked: &'a Linked) -> Self {
        let sheets = linked.page.stylesheets.iter().chain(&linked.graph.stylesheets);
        let global_sheets = sheets.filter(|path| !is_css_module(path)).collect();
        Self {
            world,
            files,
            kit: super::kit_files_used(world, files),
            moves: !entry.path().starts_with("src/"),
            global_sheets,
        }
    }

    fn app_path(&self, path: &str) -> String {
        let stays = !self.moves
            || path.starts_with(PUBLIC)
            || path.starts_with('.')
            || path == "README.md"
            || path.starts_with("supabase/");
        if stays { path.into() } else { format!("src/{path}") }
    }

    /// The kit's files go where they are imported from, unless the app has its own there.
    fn kit_path(&self, path: &str) -> String {
        let is_taken = matches!(
            self.world.resolver(self.files).resolve("", &import_path(&format!("src/{path}"))),
            Resolved::App(_)
        );
        format!("src/{}{path}", if is_taken { "kit/" } else { "" })
    }

    fn sources(&self) -> Result<Files, CompileError> {
        let resolver = self.world.resolver(self.files);
        let mut project = Files::new();
        for (path, content) in self.files.iter().filter(|(path, _)| !REPLACED.iter().any(|name| path.starts_with(name)))
        {
            let target = self.app_path(path);
            match self.files.text(path) {
                Some(text) if is_script(path) => {
                    project.insert(&target, self.relinked(text, |it| resolver.resolve(path, it)))?
                }
                Some(text) if path.ends_with(".css") => project.insert(&target, self.joinable(path, text)?)?,
                _ => project.insert(&target, content.clone())?,
            }
        }
        for (path, text) in self.kit.texts() {
            project.insert(&self.kit_path(path), self.relinked(text, |it| resolver.resolve_in_kit(path, it)))?;
        }
        Ok(project)
    }

    /// A script whose aliased imports lead to the new places, and which leaves global stylesheets to [`STYLESHEET`].
    fn relinked(&self, text: &str, resolve: impl Fn(&str) -> Resolved) -> String {
        let (mut relinked, mut copied) = (String::new(), 0);
        for found in mentioned_specifiers(text) {
            let (specifier, query) = found.as_str().split_at(found.as_str().find('?').unwrap_or(found.len()));
            let (before, after) = (&text[copied..found.start()], &text[found.end() + 1..]);
            let target = match resolve(specifier) {
                Resolved::App(path) if query.is_empty() && self.global_sheets.contains(&&path) => {
                    if let Some(before) = before[..before.len() - 1].trim_end().strip_suffix("import") {
                        relinked += before;
                        let after = after.trim_start_matches(';').trim_start_matches('\r');
                        copied = text.len() - after.strip_prefix('\n').unwrap_or(after).len();
                    }
                    continue;
                }
                Resolved::App(path) if !specifier.starts_with('.') && !path.starts_with(PUBLIC) => self.app_path(&path),
                Resolved::Kit(path) => self.kit_path(&path),
                _ => continue,
            };
            relinked.extend([before, &import_path(&target), query]);
            copied = found.end();
        }
        relinked + &text[copied..]
    }

    /// A stylesheet without the imports that [`STYLESHEET`] makes for it.
    fn joinable(&self, path: &str, text: &str) -> Result<String, CompileError> {
        if is_css_module(path) {
            return Ok(format!(
                "{}{text}",
                if text.contains("@apply") { "@reference \"@/tailwind.css\";\n" } else { "" }
            ));
        }
        let mut joiner = Joiner::new(self.files, self.world.resolver(self.files));
        // A stylesheet that nothing imports may be broken, and is copied as it is.
        let _ = joiner.take(path);
        let is_tailwind = |line: &str| line.trim_start().starts_with("@import") && line.contains(TAILWIND);
        let text = String::from_iter(text.split_inclusive('\n').filter(|line| !is_tailwind(line)));
        Ok(joiner.remote.iter().fold(text, |text, rule| text.replace(rule, "")))
    }

    fn stylesheet(&self, linked: &Linked) -> Result<String, CompileError> {
        let mut joiner = Joiner::new(self.files, self.world.resolver(self.files));
        let mut imports = Vec::new();
        for path in &self.global_sheets {
            joiner.take(path).map_err(crate::error::BuildStop::into_error)?;
            imports.push(format!("@import {};", json!(relative(&self.app_path(path)))));
        }
        let implied =
            styles::implied_modules(config::find(self.files, "tailwind"), &linked.graph.candidates, &joiner.modules);
        let modules = implied.into_iter().map(|(rule, key)| {
            format!(
                "@{rule} {};",
                json!(key.strip_prefix("./").map_or(key.clone(), |path| relative(&self.app_path(path))))
            )
        });
        let own = [format!("@import \"{TAILWIND}\";"), "@import \"./kit-theme.css\";".into()];
        Ok(joiner.remote.into_iter().chain(own).chain(imports).chain(modules).map(|rule| rule + "\n").collect())
    }
}

/// A path of the project as seen from `src/`.
fn relative(path: &str) -> String {
    path.strip_prefix("src/").map_or_else(|| format!("../{path}"), |inner| format!("./{inner}"))
}

/// How any script imports a path of the project.
fn import_path(path: &str) -> String {
    let module = if is_script(path) { &path[..path.len() - assets::extension(path).len() - 1] } else { path };
    format!("@/{}", relative(module).trim_start_matches("./"))
}

fn manifest(world: &World, project: &Files, name: &str) -> Value {
    let (library, tree) = (&world.library, &world.library.tree);
    let mut names = mentioned_packages(project);
    names.extend(["react", "react-dom", "typescript"].map(String::from));
    names.retain(|name| library.has(name));
    // npm would take the newest of a peer, which need not be the version that the app was checked with.
    let peers: BTreeSet<_> =
        names.iter().flat_map(|name| tree.peers(name)).filter(|peer| library.allows(peer)).map(String::from).collect();
    let types = names.iter().map(|name| format!("@types/{name}"));
    let all: BTreeSet<_> = types.chain(peers).chain(names.iter().cloned()).collect();
    let pinned = all.iter().filter_map(|name| Some((name.as_str(), tree.version(name)?)));
    let (dependencies, mut tools): (BTreeMap<_, _>, BTreeMap<_, _>) =
        pinned.partition(|(name, _)| library.allows(name));
    tools.extend(TOOLS.into_iter().chain(tree.version(TAILWIND).map(|version| ("@tailwindcss/vite", version))));

    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).take(12);
    let name = Some(Vec::from_iter(words).join("-").to_lowercase()).filter(|name| !name.is_empty());
    json!({
        "name": name.as_deref().unwrap_or("app"),
        "private": true,
        "type": "module",
        "scripts": { "dev": "vite", "build": "vite build", "preview": "vite preview", "typecheck": "tsc" },
        "dependencies": dependencies,
        "devDependencies": tools,
    })
}

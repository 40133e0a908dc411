//! The result of a build, and the source map from the site back to the source.

use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use vibeproof_host::Site;
use vibeproof_packages::digest;
use vibeproof_source::{Diagnostic, Files, IGNORED_LIST, Repair, ignored_files, is_hidden, public_folder};

use crate::graph::{Graph, Origin};
use crate::page::Page;
use crate::project::{Styling, World};
use crate::styles::Styles;
use crate::vendor::Vendor;

/// A place in one of the app's files.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Location {
    pub file: String,
    /// Counted from 1.
    pub line: u32,
    /// Counted from 1, in characters.
    pub column: u32,
    /// The numbered source lines around it.
    pub frame: Option<String>,
}

#[derive(Clone, Default)]
pub struct Build {
    /// The source, as repaired.
    pub files: Files,
    pub repairs: Vec<Repair>,
    /// The faults that kept the app from building.
    pub diagnostics: Vec<Diagnostic>,
    /// Type errors, if they were asked for. They never stop a build.
    pub hints: Vec<Diagnostic>,
    /// Present if and only if `diagnostics` is empty.
    pub site: Option<Arc<Site>>,
    /// The version of each package that the app imports.
    pub packages: BTreeMap<String, String>,
    pub(crate) world: Option<World>,
    pub(crate) linked: Option<Arc<Linked>>,
}

/// The parts of a site that are the app's own.
pub(crate) struct Linked {
    pub graph: Graph,
    pub styles: Styles,
    pub page: Page,
    /// The path that the project expects to be served under, with no slash at either end.
    pub base: String,
}

impl Build {
    /// Whether it was built on the user's own `package.json`.
    pub fn is_own_project(&self) -> bool {
        self.world.as_ref().is_some_and(|world| world.styling != Styling::Kit)
    }

    /// The stored files that no export holds, because they are git-ignored.
    pub fn ignored_files(&self) -> Vec<&str> {
        let was_imported = self.is_own_project() || self.files.contains(IGNORED_LIST);
        ignored_files(&self.files).into_iter().filter(|_| was_imported).collect()
    }

    /// Maps a frame of a stack trace, counted from 1 as in `Error.stack`. `None` within a package or the kit.
    pub fn locate(&self, url: &str, line: u32, column: u32) -> Option<Location> {
        let name = url.split(['?', '#']).next()?.rsplit('/').next()?;
        let module = self.linked.as_ref()?.graph.modules.get(name)?;
        let Origin::App(file) = &module.origin else { return None };
        let place = (line.checked_sub(1)?, column.saturating_sub(1));
        // The mapping at or before the place; in a line's indentation, the line's first.
        let after = module.mappings.partition_point(|[built, _]| *built <= place);
        let near = [after.checked_sub(1), Some(after)].map(|at| module.mappings.get(at?));
        let [_, (line, units)] = *near.into_iter().flatten().find(|[built, _]| built.0 == place.0).or(near[0])?;

        let text = self.files.text(file)?;
        let before = text.lines().nth(line as usize)?.encode_utf16().take(units as usize);
        let (line, column) = (line + 1, char::decode_utf16(before).count() as u32 + 1);
        Some(Location { file: file.clone(), line, column, frame: Diagnostic::code_frame(text, line, column) })
    }
}

impl std::fmt::Debug for Build {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = f.debug_struct("Build");
        fields.field("repairs", &self.repairs).field("diagnostics", &self.diagnostics).field("hints", &self.hints);
        fields.field("packages", &self.packages).finish_non_exhaustive()
    }
}

impl Linked {
    /// The app's modules, by file name.
    pub fn scripts(&self) -> impl Iterator<Item = (&String, &String)> {
        self.graph.modules.iter().map(|(name, module)| (name, &module.code)).chain(&self.styles.scripts)
    }

    /// The files that are served under their own addresses: public files, images, fonts.
    pub fn assets(&self, files: &Files) -> Site {
        let (ignored, folder) = (ignored_files(files), public_folder(files));
        let served: Vec<_> = files.iter().filter(|(path, _)| !is_hidden(path) && !ignored.contains(path)).collect();
        let public = served.into_iter().filter_map(|(path, content)| Some((path.strip_prefix(&folder)?, content)));
        // The site is served at the root, and the project's code may spell its base out.
        let under_base = public.clone().filter(|_| !self.base.is_empty());
        let mut site: Site =
            under_base.map(|(path, content)| (format!("{}/{path}", self.base), content.clone())).collect();
        let all = public.chain(self.graph.assets.iter()).chain(self.styles.assets.iter());
        site.extend(all.map(|(path, content)| (path, content.clone())));
        site
    }

    pub fn site(&self, files: &Files, vendor: Vendor) -> Site {
        let mut code = vendor.files;
        code.extend(self.scripts().map(|(name, script)| (name.clone(), Bytes::from(script.clone()))));
        code.insert("styles.css".into(), self.styles.css.clone().into());
        // The folder is named by its content, so no host or browser can serve a stale part. esbuild's chunks already are.
        let parts = code
            .iter()
            .flat_map(|(name, content)| [name.as_bytes(), if name.starts_with("chunk-") { &[] } else { &content[..] }]);
        let folder = format!("/{}{}", Build::CODE_FOLDER_PREFIX, &digest(parts)[..12]);

        let stylesheets = vendor.stylesheets.iter().map(String::as_str).chain(["styles.css"]);
        let mut tags: Vec<_> =
            stylesheets.map(|name| format!(r#"<link rel="stylesheet" href="{folder}/{name}" />"#)).collect();
        tags.push(format!(r#"<script type="module" src="{folder}/{}"></script>"#, self.graph.entry));
        let preloads = vendor
            .preloads
            .iter()
            .chain(self.scripts().map(|(name, _)| name))
            .filter(|name| **name != self.graph.entry);
        tags.extend(preloads.map(|name| format!(r#"<link rel="modulepreload" href="{folder}/{name}" />"#)));

        let mut site = self.assets(files);
        site.extend(code.into_iter().map(|(name, content)| (format!("{folder}/{name}"), content)));
        site.insert(Site::INDEX, self.page.with(&tags));
        site
    }
}

impl Build {
    /// How the name of the folder that holds a site's code begins. A hash of the code follows.
    pub const CODE_FOLDER_PREFIX: &str = "assets/vibeproof-";
}

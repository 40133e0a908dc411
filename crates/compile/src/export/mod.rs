//! Export formats for a built app.

mod bundled_page;
mod relocatable_site;
mod single_html;
mod vite;

use vibeproof_source::{Files, Modules, Resolved, is_script, mentioned_specifiers};

use crate::built::Linked;
use crate::project::World;
use crate::{Build, CompileError};

fn parts(build: &Build) -> Result<(&World, &Linked), CompileError> {
    build.world.as_ref().zip(build.linked.as_deref()).ok_or(CompileError::NotBuilt)
}

/// The kit's files that the app reaches, by imports of types too.
pub fn kit_files_used(world: &World, files: &Files) -> Files {
    let resolver = world.resolver(files);
    let mut waiting = Vec::new();
    for (path, text) in files.texts().filter(|(path, _)| is_script(path)) {
        waiting.extend(mentioned_specifiers(text).map(|specifier| resolver.resolve(path, specifier.as_str())));
    }
    let mut used = Files::new();
    while let Some(found) = waiting.pop() {
        if let Resolved::Kit(path) = found
            && let Some(text) = world.kit().text(&path).filter(|_| !used.contains(&path))
        {
            waiting
                .extend(mentioned_specifiers(text).map(|specifier| resolver.resolve_in_kit(&path, specifier.as_str())));
            used.insert(&path, text.to_owned()).expect("the kit's paths are plain");
        }
    }
    used
}

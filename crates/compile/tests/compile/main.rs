//! Whole builds, with the real packages from the user's registry and cache.

mod apps;
mod exports;
mod fonts;
mod head_start;
mod projects;
mod styles;

use std::sync::Arc;

use vibeproof_compile::{Build, BuildOptions, Compiler, CompilerOptions};
use vibeproof_host::Site;
use vibeproof_packages::Packages;
use vibeproof_source::Files;

fn compiler() -> Compiler {
    Compiler::new(Packages::from_env().unwrap(), CompilerOptions::default())
}

async fn build_with(files: &[(&str, &str)], options: BuildOptions) -> Build {
    compiler().build(Files::from_texts(files.iter().copied()).unwrap(), &options).await.unwrap()
}

async fn build(files: &[(&str, &str)]) -> Build {
    build_with(files, BuildOptions::default()).await
}

#[track_caller]
fn site(build: &Build) -> Arc<Site> {
    build.site.clone().unwrap_or_else(|| panic!("{:#?}", build.diagnostics))
}

/// The path and text of the site's file whose name starts with `start`.
#[track_caller]
fn file(build: &Build, start: &str) -> (String, String) {
    let site = site(build);
    let (path, content) =
        site.iter().find(|(path, _)| path.rsplit('/').next().unwrap().starts_with(start)).expect(start);
    (path.into(), String::from_utf8_lossy(content).into())
}

#[track_caller]
fn css(build: &Build) -> String {
    file(build, "styles.css").1.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The place of the one diagnostic, and its message.
#[track_caller]
fn fault(build: &Build) -> (&str, Option<u32>, &str) {
    let [fault] = build.diagnostics.as_slice() else { panic!("{:#?}", build.diagnostics) };
    assert!(build.site.is_none());
    (fault.file.as_deref().unwrap_or(""), fault.line, &fault.message)
}

//! Repairs for scripts that parse, and for stylesheets. Each rule has its own file, with its cases.

mod applied_class;
mod async_component;
mod async_effect;
mod cdn_import;
mod commonjs;
mod default_export;
mod duplicate_declaration;
mod duplicate_export;
mod duplicate_import;
mod encoded_operator;
mod file_path;
mod html_attribute;
mod icon;
mod import_shape;
mod legacy_render;
mod misplaced_router;
pub(crate) mod missing_app;
mod missing_cn;
mod missing_export;
mod missing_import;
mod missing_provider;
mod missing_router;
mod missing_stylesheet;
mod missing_toaster;
mod name_clash;
mod next_js;
mod package_path;
mod process_env;
mod router_basename;
mod router_v5;
mod self_mount;
mod tailwind_classes;
mod tailwind_directives;
mod theme_colors;
mod unused_stylesheet;
mod wrong_module;

use crate::app::App;
use crate::fix::Fix;
use crate::script::Script;

pub(crate) struct Rule {
    pub name: &'static str,
    pub finder: Finder,
}

/// Finds a fix for each fault of one kind that shows in a file.
pub(crate) enum Finder {
    Script(fn(&App, &Script) -> Vec<Fix>),
    /// Takes the stylesheet's path and text.
    Stylesheet(fn(&App, &str, &str) -> Vec<Fix>),
}

const fn script(name: &'static str, find: fn(&App, &Script) -> Vec<Fix>) -> Rule {
    Rule { name, finder: Finder::Script(find) }
}

/// In order: first which module an import means, then which names it gives, then the code that uses them.
pub(crate) const WITHIN_FILES: &[Rule] = &[
    script("commonjs", commonjs::find),
    script("cdn-import", cdn_import::find),
    script("package-path", package_path::find),
    script("file-path", file_path::find),
    script("missing-stylesheet", missing_stylesheet::find),
    script("duplicate-declaration", duplicate_declaration::find),
    script("duplicate-import", duplicate_import::find),
    script("name-clash", name_clash::find),
    script("next-js", next_js::find),
    script("self-mount", self_mount::find),
    script("legacy-render", legacy_render::find),
    script("duplicate-export", duplicate_export::find),
    script("default-export", default_export::find),
    script("router-v5", router_v5::find),
    script("missing-export", missing_export::find),
    script("missing-cn", missing_cn::find),
    script("import-shape", import_shape::find),
    script("wrong-module", wrong_module::find),
    script("icon", icon::find),
    script("process-env", process_env::find),
    script("missing-import", missing_import::find),
    script("router-basename", router_basename::find),
    script("html-attribute", html_attribute::find),
    script("encoded-operator", encoded_operator::find),
    script("async-component", async_component::find),
    script("async-effect", async_effect::find),
    script("tailwind-classes", tailwind_classes::find),
    script("theme-colors", theme_colors::in_script),
    Rule { name: "theme-colors", finder: Finder::Stylesheet(theme_colors::in_stylesheet) },
    Rule { name: "applied-class", finder: Finder::Stylesheet(applied_class::find) },
    Rule { name: "tailwind-directives", finder: Finder::Stylesheet(tailwind_directives::find) },
];

/// In order of wrapping, from the inside out: a provider may well use the router.
pub(crate) const ACROSS_THE_APP: &[Rule] = &[
    script("unused-stylesheet", unused_stylesheet::find),
    script("misplaced-router", misplaced_router::find),
    script("missing-toaster", missing_toaster::find),
    script("missing-provider", missing_provider::find),
    script("missing-router", missing_router::find),
];

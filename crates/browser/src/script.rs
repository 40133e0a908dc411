//! Joins the modules in `page/` and their libraries into the one script that every document runs first.

use vibeproof_packages::{Packages, Script};

use crate::BrowserError;

/// Exported tests run these too. All modules share one scope once joined, so their top-level names must differ.
const SHARED_MODULES: &[&str] = &[
    include_str!("../page/outside.js"),
    include_str!("../page/tree.js"),
    include_str!("../page/clock.js"),
    include_str!("../page/random.js"),
    include_str!("../page/effects.js"),
    include_str!("../page/regions.js"),
    include_str!("../page/transparency.js"),
    include_str!("../page/visibility.js"),
    include_str!("../page/text.js"),
    include_str!("../page/roles.js"),
    include_str!("../page/targets.js"),
    include_str!("../page/aim.js"),
    include_str!("../page/fields.js"),
    include_str!("../page/colors.js"),
    include_str!("../page/observe.js"),
    include_str!("../page/file_pickers.js"),
];

/// `main.js` comes last.
const DRIVER_MODULES: &[&str] = &[
    include_str!("../page/audio.js"),
    include_str!("../page/webgl.js"),
    include_str!("../page/sockets.js"),
    include_str!("../page/time_header.js"),
    include_str!("../page/trigger.js"),
    include_str!("../page/outline.js"),
    include_str!("../page/storage.js"),
    include_str!("../page/main.js"),
];

/// The script with which exported tests find and read elements. It needs a function `loadAccessibleNames`.
pub fn exported_script() -> String {
    join_modules(&[SHARED_MODULES, &[include_str!("../page/exported.js")]].concat()) + "\n"
}

pub(crate) async fn driver_script(packages: &Packages) -> Result<String, BrowserError> {
    let (timers, names) =
        tokio::try_join!(loader(packages, Script::FakeTimers), loader(packages, Script::AccessibleNames))?;
    Ok(format!("(() => {{\n{timers}\n{names}\n{}\n}})()", join_modules(&[SHARED_MODULES, DRIVER_MODULES].concat())))
}

/// Turns modules into statements of one scope. Each `import` must end in a semicolon, and each `export` be a declaration.
pub fn join_modules(modules: &[&str]) -> String {
    let mut in_import = false;
    let lines = modules.iter().flat_map(|module| module.lines()).filter(|line| {
        let skipped = in_import || line.starts_with("import ");
        in_import = skipped && !line.ends_with(';');
        !skipped
    });
    lines.map(|line| line.strip_prefix("export ").unwrap_or(line)).collect::<Vec<_>>().join("\n")
}

/// A function `loadNAME` that evaluates a library and returns it, leaving no global behind.
pub(crate) async fn loader(packages: &Packages, script: Script) -> Result<String, BrowserError> {
    let source = packages.script(script).await.map_err(|error| BrowserError::Library(error.to_string()))?;
    Ok(format!("function load{0}() {{\n{source}\nreturn {0};\n}}", script.variable()))
}

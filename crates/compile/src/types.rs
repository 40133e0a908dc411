//! Hints from TypeScript's own checker, which is a native program.

use std::path::Path;
use std::process::Stdio;
use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use serde_json::{Value, json};
use tokio::process::Command;
use vibeproof_packages::{PackageError, Tool, scratch_in};
use vibeproof_source::{Diagnostic, DiagnosticKind, Files, Modules, is_script, limits};

use crate::CompileError;
use crate::project::{World, mentioned_packages};

const LONGEST_CHECK: Duration = Duration::from_secs(120);
const LONGEST_MESSAGE: usize = 600;
const IMPORTABLE: [&str; 16] = [
    "css", "svg", "png", "jpg", "jpeg", "gif", "webp", "avif", "ico", "mp3", "wav", "ogg", "mp4", "webm", "woff2",
    "glb",
];

pub async fn check(world: &World, files: &Files) -> Result<Vec<Diagnostic>, CompileError> {
    let Some(entry) = vibeproof_source::entry(files) else { return Ok(Vec::new()) };
    let library = &world.library;
    let kit = crate::export::kit_files_used(world, files);
    let mut names = mentioned_packages(files);
    names.extend(mentioned_packages(&kit).into_iter().chain(["react".into(), "react-dom".into()]));
    let names: Vec<_> = names.into_iter().filter(|name| library.allows(name)).collect();
    let (checker, root) = tokio::try_join!(
        library.packages.tool(Tool::TypeScript),
        library.packages.install_with_types(&library.tree, &names)
    )?;

    let folder = scratch_in(&root)?;
    for (part, files) in [("app", files), ("kit", &kit)] {
        for (path, text) in files.texts().filter(|(path, _)| is_script(path) || path.ends_with(".json")) {
            write(&folder.path().join(part).join(path), text)?;
        }
    }
    write(&folder.path().join("ambient.d.ts"), &ambient_declarations())?;
    write(&folder.path().join("tsconfig.json"), &config(world, files, entry.path()).to_string())?;

    let mut command = Command::new(checker);
    command.args(["--project", ".", "--pretty", "false"]).current_dir(folder.path());
    command.env_clear().stdin(Stdio::null()).kill_on_drop(true);
    let failed = |cause: String| PackageError::ToolFailed { tool: "TypeScript", cause };
    let output =
        tokio::time::timeout(LONGEST_CHECK, command.output()).await.map_err(|late| failed(late.to_string()))??;
    let printed = String::from_utf8_lossy(&output.stdout);
    if !output.status.success() && !printed.contains("): error TS") {
        return Err(failed(format!("{} {}", output.status, printed.trim())).into());
    }
    Ok(hints(&printed, files))
}

fn write(path: &Path, text: &str) -> std::io::Result<()> {
    fs_err::create_dir_all(path.parent().unwrap_or(path))?;
    fs_err::write(path, text)
}

/// What the build provides beyond TypeScript's own modules.
fn ambient_declarations() -> String {
    let patterns = IMPORTABLE
        .iter()
        .map(|extension| format!("*.{extension}"))
        .chain(["*?raw", "*?url", "*?worker"].map(String::from));
    String::from_iter(patterns.map(|pattern| format!("declare module {};\n", json!(pattern))))
        + "interface ImportMeta { env: Record<string, any> }\n"
}

/// Strict where that finds crashes, such as reading from `null`, and lenient about missing annotations.
fn config(world: &World, files: &Files, entry: &str) -> Value {
    let mut paths = serde_json::Map::new();
    for alias in world.resolver(files).aliases() {
        let prefix = alias.prefix.trim_end_matches('/');
        for (pattern, target) in [
            (format!("{prefix}/*"), format!("./app/{}/*", alias.target)),
            (prefix.into(), format!("./app/{}", alias.target)),
        ] {
            paths
                .entry(pattern)
                .or_insert(json!([]))
                .as_array_mut()
                .into_iter()
                .for_each(|list| list.push(target.clone().into()));
        }
    }
    if let Some(targets) = paths.get_mut("@/*").and_then(Value::as_array_mut).filter(|_| !world.kit().is_empty()) {
        targets.push("./kit/*".into());
    }
    let declarations = files.paths().filter(|path| path.ends_with(".d.ts") && !path.ends_with("vite-env.d.ts"));
    let roots = declarations.chain([entry]).map(|path| format!("app/{path}")).chain(["ambient.d.ts".into()]);
    json!({
        "files": Vec::from_iter(roots),
        "compilerOptions": {
            "noEmit": true, "strict": true, "noImplicitAny": false, "skipLibCheck": true, "allowJs": true,
            "target": "esnext", "module": "preserve", "moduleResolution": "bundler", "jsx": "react-jsx",
            "allowImportingTsExtensions": true, "resolveJsonModule": true, "noUncheckedSideEffectImports": false,
            "types": [], "paths": paths,
        },
    })
}

fn hints(printed: &str, files: &Files) -> Vec<Diagnostic> {
    // An error's further lines are indented.
    static ERROR: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^app/(.+?)\(([0-9]+),([0-9]+)\): error (TS[0-9]+): (.*(?:\n .*)*)").expect("valid")
    });
    let hints = ERROR.captures_iter(printed).filter_map(|found| {
        let (_, [path, line, column, code, message]) = found.extract();
        let message =
            String::from_iter(Vec::from_iter(message.split_whitespace()).join(" ").chars().take(LONGEST_MESSAGE));
        Some(Diagnostic::new(DiagnosticKind::Type, code, message).at(
            path,
            files.text(path)?,
            line.parse().ok()?,
            column.parse().ok()?,
        ))
    });
    hints.take(limits::DIAGNOSTICS).collect()
}

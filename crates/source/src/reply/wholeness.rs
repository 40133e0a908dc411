//! Tells a whole file from one that is cut off, or from a snippet.

use super::blocks::Block;
use super::{WHOLE_FILE, format_fault};
use crate::entry::mounts_itself;
use crate::parse::{self, Unparsed};
use crate::pattern::regex;
use crate::text::indent_of;
use crate::{Diagnostic, paths, syntax};

/// A quick test that spares sound code a parse: it ends a top-level statement, outside any template literal.
pub(super) fn looks_finished(script: &str) -> bool {
    let last = script.trim_end().lines().next_back().unwrap_or("");
    let backticks = script.matches('`').count() - script.matches("\\`").count();
    backticks.is_multiple_of(2)
        && indent_of(last).is_empty()
        && (last.ends_with(['}', ';', ')']) || last.starts_with("export default ") && !last.ends_with(['{', '(']))
}

pub(super) fn parses_once_mended(path: &str, script: &str) -> bool {
    match parse::check(path, script) {
        Err(Unparsed::Errors(errors)) => syntax::mend(path, script, &errors[0]).parses,
        // Past a limit. That is diagnosed later, and is no sign of a cut.
        _ => true,
    }
}

/// Whether a script offers anything to the rest of an app.
pub(super) fn is_module(script: &str) -> bool {
    script.contains("export default")
        || regex!(r"(?m)(^|;)\s*export\b|module\.exports").is_match(script)
        || mounts_itself(script)
        || declares(script, "App")
}

pub(super) fn declares(script: &str, name: &str) -> bool {
    declared(script).any(|declared| declared == name)
}

pub(super) fn declared(script: &str) -> impl Iterator<Item = &str> {
    regex!(r"(?m)^(?:export )?(?:default )?(?:async )?(?:function|const|let|class|interface|type|enum) ([\w$]+)")
        .captures_iter(script)
        .filter_map(|found| Some(found.get(1)?.as_str()))
}

pub(super) fn default_export(script: &str) -> Option<&str> {
    let found = regex!(r"(?m)^export default (?:async )?(?:function|class)? ?([\w$]*)").captures(script)?;
    Some(found.get(1)?.as_str())
}

/// The clause and the specifier of each import of one of the app's own files.
pub(super) fn local_imports(script: &str) -> impl Iterator<Item = (&str, &str)> {
    regex!(r#"(?m)^import\s*([^'";]*)['"]((?:\.|@/)[^'"\n]*)['"]"#)
        .captures_iter(script)
        .filter_map(|found| Some((found.get(1)?.as_str(), found.get(2)?.as_str())))
}

/// The file's text once `block` is read, given what the same reply has `written` for it. `None` for a mere quotation.
pub(super) fn after(path: &str, written: Option<&str>, block: &Block) -> Option<String> {
    let Some(written) = written else { return Some(block.body.clone()) };
    let body = &block.body;
    if !paths::is_script(path) {
        return (body.len() * 2 > written.len()).then(|| body.clone());
    }
    let joined = format!("{written}{body}");
    let goes_on = regex!(r"(?i)\b(continued|continuing|cont'd|part [2-9])\b").is_match(&block.lead);
    let repeats = declared(body).any(|name| declares(written, name));
    if !repeats && (goes_on || !parses_once_mended(path, written)) && parses_once_mended(path, &joined) {
        return Some(joined);
    }
    let is_snippet =
        is_module(written) && !is_module(body) || !repeats && default_export(written) > default_export(body);
    (!is_snippet || !block.is_closed).then(|| body.clone())
}

/// Refuses a file that is cut off, and a snippet that would take the place of a whole file.
pub(super) fn check(path: &str, text: &str, is_closed: bool, before: Option<&str>) -> Result<(), Box<Diagnostic>> {
    if !is_closed && !is_whole(path, text) {
        let fault = format_fault("cut-off", format!("the reply stops before {path} is finished"));
        return Err(fault.at_offset(path, text, text.trim_end().len()).with_suggestion(WHOLE_FILE).into());
    }
    let is_snippet = |before: &str| {
        text.trim().is_empty()
            || paths::is_script(path) && (is_module(before) && !is_module(text) || lacks_half(text, before))
    };
    if before.is_some_and(is_snippet) {
        let fault =
            format_fault("fragment", format!("the block for {path} is only a part of that file, so it was not used"));
        return Err(fault.in_file(path).with_suggestion("Write the whole file, or a SEARCH/REPLACE edit.").into());
    }
    Ok(())
}

/// Whether `text` has lost both the default export and most of the length of the file that it would replace.
fn lacks_half(text: &str, before: &str) -> bool {
    text.len() * 2 < before.len()
        && default_export(before).is_some_and(|name| !text.contains("default") && !declares(text, name))
}

fn is_whole(path: &str, text: &str) -> bool {
    match paths::extension(path) {
        _ if paths::is_script(path) => {
            // A cut can fall between two statements, and leave a helper where the app should be.
            let is_app = paths::module_name(path) == "App";
            let has_app = text.contains("export default") || declares(text, "App") || mounts_itself(text);
            let name = default_export(text).unwrap_or("");
            let is_name_cut = text.trim_end().ends_with(&format!("default {name}")) && !declares(text, name);
            // TypeScript takes a function with no body for an overload.
            let is_body_cut = regex!(r"\bfunction [\w$]*\([^()]*\)[^{};]*$").is_match(text);
            is_module(text) && (has_app || !is_app) && !is_name_cut && !is_body_cut && parses_once_mended(path, text)
        }
        "json" => serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok(),
        "css" => text.matches('{').count() == text.matches('}').count() && text.trim_end().ends_with(['}', ';', '/']),
        "html" | "svg" => text.contains("</html>") || text.contains("</svg>"),
        // Truncation cannot be detected in other file types, and is harmless only in notes.
        extension => extension == "md",
    }
}

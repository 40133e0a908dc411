//! Spots a file's name in an info string, a comment, a heading or a sentence.

use crate::paths;
use crate::pattern::regex;
use crate::text::is_one_of;

const EXTENSIONS: &str = "tsx ts jsx js mjs mts cjs css scss json html svg md txt csv glsl yaml yml toml sql";
/// Names of libraries, which prose is full of.
const NOT_FILES: &str =
    "node.js next.js react.js three.js chart.js d3.js vue.js tone.js howler.js rough.js p5.js express.js";

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() || "\"'`*=:,;<>{}|：“”（）".contains(c))
        .map(|word| word.trim_end_matches([')', ']', '.', '!', '?', '。']))
        .map(|word| if word.contains([')', ']']) { word } else { word.trim_start_matches(['(', '[']) })
}

pub(super) fn is_path(word: &str) -> bool {
    is_one_of(paths::extension(word), EXTENSIONS)
        && !paths::file_name(word).starts_with('.')
        && !word.starts_with("//")
        && !is_one_of(&word.to_lowercase(), NOT_FILES)
}

/// The path in a fence's info string: `tsx App.tsx`, `tsx:App.tsx`, `tsx title="App.tsx"`, `tsx{path=App.tsx}`.
pub(super) fn in_info(info: &str) -> Option<String> {
    let is_any_path = |word: &&str| is_path(word) || word.starts_with("../") || word.starts_with('/') && word.len() > 2;
    let path = words(info).find(is_any_path)?;
    // The colon of a drive letter was taken for a separator.
    let drive = info.split_whitespace().find(|word| word.get(1..2) == Some(":") && word.get(2..) == Some(path));
    Some(drive.unwrap_or(path).into())
}

/// The paths that a line of prose mentions.
pub(super) fn in_prose(line: &str) -> impl Iterator<Item = &str> {
    words(line).filter(|word| is_path(word))
}

/// The path, if the line does nothing but name a file: `// src/App.tsx`, `=== File: App.tsx ===`, `**App.tsx**`.
pub(super) fn marker(line: &str) -> Option<String> {
    if line.len() > 300 || !line.contains('.') {
        return None;
    }
    let path = in_prose(line).next()?;
    let (before, after) = line.split_once(path)?;
    let is_bare = regex!(r"(?i)^[-/*#=<!\[`─\s\d.]*((file ?(name|path)?|path)\s*\d*:?)?[*`\s]*$").is_match(before);
    (is_bare && regex!(r"^[-/*=>\]`:─\s]*(\([\w ]*\))?[-/*=>\s]*$").is_match(after)).then(|| path.into())
}

//! Names the blocks that do not name themselves. One that stays nameless is dropped.

use super::blocks::Block;
use super::wholeness::{declared, declares, default_export, is_module, local_imports};
use super::{edits, labels};
use crate::entry::{entry, mounts_itself};
use crate::pattern::regex;
use crate::text::is_capitalized;
use crate::{Files, paths};

/// How many lines above a block may hold the heading that names it.
const HEADING_REACH: usize = 4;
/// Past this many nameless blocks, none is named by what it holds: each would be compared with all the others.
const MOST_GUESSES: usize = 40;

pub(super) fn name_blocks(blocks: &mut [Block], base: &Files) {
    let unnamed: Vec<_> = (0..blocks.len()).filter(|&index| blocks[index].path.is_none()).collect();
    if unnamed.is_empty() {
        return;
    }
    let can_guess = unnamed.len() <= MOST_GUESSES;
    for index in unnamed {
        let has_app = blocks[..index].iter().any(|block| block.is_script() && is_module(&block.body));
        let block = &blocks[index];
        let path = if block.is_edit() {
            let previous = || blocks[..index].last().filter(|block| block.is_edit())?.path.clone();
            edits::diff_path(block)
                .or_else(|| from_lead(block))
                .or_else(|| edits::only_match(block, base))
                .or_else(previous)
        } else if has_app && is_example(block) && !(can_guess && completes_the_app(block, blocks)) {
            last_lines(block).find_map(labels::marker).filter(|path| block.could_be(path) && !is_usage(block))
        } else {
            from_lead(block).or_else(|| rewritten_file(block, base))
        };
        blocks[index].path = path;
    }
    if can_guess {
        name_the_app(blocks, base);
        while name_an_import(blocks) || name_a_component(blocks) {}
    }
    if base.is_empty() && !blocks.iter().any(|block| block.path.as_deref().is_some_and(|path| path.ends_with(".css"))) {
        let sheet =
            blocks.iter_mut().find(|block| block.path.is_none() && block.language == "css" && !is_example(block));
        sheet.into_iter().for_each(|block| block.path = Some("index.css".into()));
    }
}

fn last_lines(block: &Block) -> impl Iterator<Item = &str> {
    block.lead.lines().rev().filter(|line| !line.trim().is_empty()).take(HEADING_REACH)
}

/// Whether the block is introduced as a way to use the code, in so many words.
pub(super) fn is_usage(block: &Block) -> bool {
    last_lines(block)
        .take(2)
        .any(|line| regex!(r"(?i)\b(usage|how to use|for example|to use (it|this))\b").is_match(line))
}

fn is_example(block: &Block) -> bool {
    let words = regex!(
        r"(?i)\b(usage|examples?|to use (it|this|the)|use it|you (can|could)|if you|optional(ly)?|alternative(ly)?)\b"
    );
    last_lines(block).take(2).any(|line| words.is_match(line))
}

/// Whether a block that is offered as an example is a working `App` around the other blocks.
fn completes_the_app(example: &Block, blocks: &[Block]) -> bool {
    let others = || blocks.iter().filter(|block| !std::ptr::eq(*block, example));
    let is_app =
        |block: &Block| block.path.as_deref().map(paths::module_name) == Some("App") || declares(&block.body, "App");
    let needs_no_block = |from: &str| from.contains("/ui/") || from.ends_with("/utils") || from.ends_with(".css");
    let is_written =
        |(clause, from): (&str, &str)| needs_no_block(from) || others().any(|block| provides(block, clause, from));
    default_export(&example.body) == Some("App")
        && !others().any(is_app)
        && local_imports(&example.body).next().is_some()
        && local_imports(&example.body).all(is_written)
}

/// The name in a heading above the block, or in the sentence that leads into it.
fn from_lead(block: &Block) -> Option<String> {
    let heading = last_lines(block).find(|line| line.starts_with(['#', '*']) || labels::marker(line).is_some());
    let sentence = last_lines(block).next();
    let named_by = |line: &str| {
        let mentioned: Vec<_> = labels::in_prose(line).filter(|path| block.could_be(path)).collect();
        let own = mentioned.iter().find(|path| declares(&block.body, paths::module_name(path)));
        // The file that a block imports is not the block.
        let is_imported = |path: &str| {
            local_imports(&block.body).any(|(_, from)| paths::module_name(from) == paths::module_name(path))
        };
        own.or(mentioned.iter().rfind(|path| !is_imported(path))).map(|path| path.to_string())
    };
    heading.and_then(named_by).or_else(|| {
        let is_whole = !block.is_script() || block.is_edit() || is_module(&block.body) || !block.is_closed;
        named_by(sentence.filter(|_| is_whole)?)
    })
}

/// The app's file that has the same default export as the block.
fn rewritten_file(block: &Block, base: &Files) -> Option<String> {
    let name = default_export(&block.body).filter(|name| !name.is_empty())?;
    let mut same = base.texts().filter(|(_, text)| default_export(text) == Some(name));
    same.next().filter(|_| same.next().is_none()).map(|(path, _)| path.into())
}

fn provides(block: &Block, clause: &str, from: &str) -> bool {
    let name = paths::module_name(from);
    match &block.path {
        Some(path) => paths::module_name(path) == name,
        None if !block.is_script() => block.language == paths::extension(from) && !block.language.is_empty(),
        None => {
            let is_imported = |declared: &str| clause.split([' ', ',', '{', '}', '\n']).any(|word| word == declared);
            paths::extension(from) != "css"
                && declared(&block.body).any(|declared| declared == name || is_imported(declared))
        }
    }
}

/// Picks the nameless script that is the app, if no file is.
fn name_the_app(blocks: &mut [Block], base: &Files) {
    let named = || blocks.iter().filter_map(|block| block.path.as_deref());
    let has_app = entry(base).is_some() || named().any(|path| paths::module_name(path) == "App");
    let is_free = |block: &&Block| block.path.is_none() && block.is_script() && !block.is_edit();
    let is_imported = |block: &Block| {
        let importers = blocks.iter().filter(|other| !is_example(other) && !mounts_itself(&other.body));
        importers.flat_map(|other| local_imports(&other.body)).any(|(clause, from)| provides(block, clause, from))
    };
    let rank = |block: &Block| {
        let is_wanted = !is_example(block) || completes_the_app(block, blocks);
        let is_app = declares(&block.body, "App");
        (
            is_module(&block.body) && is_wanted,
            is_app && is_wanted,
            !is_imported(block),
            default_export(&block.body).is_some(),
        )
    };
    let free = || blocks.iter().enumerate().filter(|(_, block)| is_free(block));
    let Some((_, best)) = free().max_by_key(|(_, block)| (rank(block), block.body.len())) else { return };
    // A second version of the same component is a correction of the first.
    let is_version =
        |block: &Block| rank(block) == rank(best) && default_export(&block.body) == default_export(&best.body);
    let Some((index, best)) = free().rfind(|(_, block)| is_version(block)) else { return };

    let replaces_app = !base.is_empty() && named().next().is_none() && default_export(&best.body).is_some();
    let is_component = is_module(&best.body) || !best.is_closed || declared(&best.body).any(is_capitalized);
    let has_other_scripts = named().any(paths::is_script);
    if replaces_app && base.paths().filter(|path| paths::is_script(path)).count() == 1 {
        blocks[index].path = base.paths().find(|path| paths::is_script(path)).map(Into::into);
    } else if !has_app && is_component && (!has_other_scripts || rank(best).0 && rank(best).2) {
        let folder = if named().any(|path| path.starts_with("src/")) { "src/" } else { "" };
        blocks[index].path = Some(format!("{folder}App.tsx"));
    }
}

/// Names one nameless block after the import that asks for it.
fn name_an_import(blocks: &mut [Block]) -> bool {
    let found =
        blocks.iter().filter_map(|block| Some((block.path.as_deref()?, block))).find_map(|(importer, block)| {
            local_imports(&block.body).find_map(|(clause, from)| {
                let mut providers = blocks.iter().enumerate().filter(|(_, block)| provides(block, clause, from));
                let (index, _) =
                    providers.clone().next_back().filter(|_| providers.all(|(_, block)| block.path.is_none()))?;
                let root = if importer.starts_with("src/") { "src" } else { "" };
                let path = match from.strip_prefix("@/") {
                    Some(aliased) => paths::join(root, aliased)?,
                    None => paths::join(paths::folder(importer), from)?,
                };
                let extension =
                    if matches!(blocks[index].language.as_str(), "ts" | "typescript") { "ts" } else { "tsx" };
                Some((index, if labels::is_path(&path) { path } else { format!("{path}.{extension}") }))
            })
        });
    found.map(|(index, path)| blocks[index].path = Some(path)).is_some()
}

/// Names one nameless block after its component, which a file renders without importing it.
fn name_a_component(blocks: &mut [Block]) -> bool {
    let found = blocks.iter().enumerate().filter(|(_, block)| block.path.is_none() && !is_usage(block)).find_map(
        |(index, block)| {
            let named = || blocks.iter().filter(|block| block.path.is_some());
            let is_wanted = |name: &&str| {
                named().any(|user| user.body.contains(&format!("<{name}")))
                    && !named().any(|user| declares(&user.body, name))
            };
            let name =
                declared(&block.body).filter(|name| is_capitalized(name) && is_module(&block.body)).find(is_wanted)?;
            Some((index, format!("{name}.tsx")))
        },
    );
    found.map(|(index, path)| blocks[index].path = Some(path)).is_some()
}

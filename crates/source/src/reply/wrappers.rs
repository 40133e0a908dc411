//! Files that come in something other than a fence of their own: tags, JSON, shell scripts or a shared block.

use serde_json::Value;

use super::blocks::{Block, first_line};
use super::{fences, labels, wholeness};
use crate::pattern::regex;
use crate::text::{indent_of, is_one_of, lines_at, opens_code};
use crate::{limits, paths};

const PATH_KEYS: &str = "path filePath file_path filepath filename fileName file_name file name title";
const CONTENT_KEYS: &str = "content contents code source text";

/// The file in the tag that `text` opens with, such as `<file path="App.tsx">`, and what follows it.
pub(super) fn read_tag(text: &str) -> Option<(Block, &str)> {
    let line = first_line(text).0.trim_end();
    // A tag may also end a line of prose, or follow the tag that holds it.
    let last = line.rfind('<').filter(|_| line.ends_with('>'));
    tag_at(text.trim_start_matches([' ', '\t']))
        .or_else(|| tag_at(&text[last?..]).filter(|(block, _)| block.path.is_some()))
}

fn tag_at(start: &str) -> Option<(Block, &str)> {
    if !start.starts_with('<') {
        return None;
    }
    let tag = regex!(
        r#"^<([A-Za-z][\w:.-]*)((?:"[^"\n]*"|[^<>"])*)>(\s*<(?:path|name|filename|file_path)>([^<]*)</\w+>\s*<(\w+)>)?"#
    )
    .captures(start)?;
    let attributes = regex!(r#"(\w+)\s*=\s*["']?([^"'\s]+)"#).captures_iter(&tag[2]);
    let mut named =
        attributes.filter(|pair| is_one_of(&pair[1], PATH_KEYS)).filter_map(|pair| labels::in_info(&pair[2]));
    let path = named.next().or_else(|| labels::in_info(tag.get(4)?.as_str()));
    let inside = &start[tag[0].len()..];
    if tag[2].ends_with('/') || path.is_none() && !opens_code(first_line(inside.trim_start()).0) {
        return None;
    }
    let name = tag.get(5).map_or(&tag[1], |inner| inner.as_str());
    if name == "script" {
        return None;
    }
    let (body, rest, is_closed) = tag_body(inside, name);
    let body = body.trim_start_matches(' ').trim_start_matches('\n').trim_end();
    let body = body.trim_start().strip_prefix("<![CDATA[").map_or(body, |data| data.trim_end_matches("]]>"));
    let block = match fences::read(body.trim_start()).filter(|_| body.trim_start().starts_with("```")) {
        Some((fenced, _)) => Block { path: path.or(fenced.path), is_closed: is_closed || fenced.is_closed, ..fenced },
        None => Block { path, body: format!("{}\n", body.trim_matches('\n')), is_closed, ..Block::default() },
    };
    Some((block, rest))
}

/// A tag's body ends at a closing tag that ends a line, or where the next tag of its kind starts a line.
fn tag_body<'a>(inside: &'a str, name: &str) -> (&'a str, &'a str, bool) {
    let (opening, closing) = (format!("<{name} "), format!("</{name}>"));
    for (start, line) in lines_at(inside) {
        if line.starts_with(&opening) {
            return (&inside[..start], &inside[start..], true);
        }
        let ends_line = |at: &usize| line[at + closing.len()..].trim().chars().next().is_none_or(|next| next == '<');
        // `<code>` is also an element in JSX, where it is indented.
        if let Some(at) = line.rfind(&closing).filter(ends_line).filter(|_| name != "code" || !line.starts_with(' ')) {
            return (&inside[..start + at], &inside[start + at + closing.len()..], true);
        }
    }
    (inside, "", false)
}

/// Files given as JSON: a list of `{ path, content }`, or a map from path to content.
pub(super) fn from_json(text: &str) -> Option<Vec<Block>> {
    let mut blocks = Vec::new();
    collect_json(&serde_json::from_str(text).ok()?, None, &mut blocks);
    blocks.iter().any(|block| block.is_script() && block.body.lines().any(opens_code)).then_some(blocks)
}

fn collect_json(value: &Value, path: Option<&str>, blocks: &mut Vec<Block>) {
    match value {
        Value::String(body) => {
            blocks.push(Block { path: path.map(Into::into), body: body.clone(), is_closed: true, ..Block::default() });
        }
        Value::Array(items) => items.iter().for_each(|item| collect_json(item, None, blocks)),
        Value::Object(fields) => {
            let mut named = PATH_KEYS.split(' ').filter_map(|key| fields.get(key)?.as_str());
            let path = named.find(|name| labels::is_path(name)).or(path);
            for (key, field) in fields {
                if labels::is_path(key) {
                    collect_json(field, Some(key), blocks);
                } else if !field.is_string() || is_one_of(key, CONTENT_KEYS) {
                    collect_json(field, path, blocks);
                }
            }
        }
        _ => {}
    }
}

/// The files that a block holds: itself, unless it is JSON, a shell script or several files in a row.
pub(super) fn unpack(mut block: Block) -> Vec<Block> {
    if block.path.is_none() && block.body.trim().is_empty() {
        return Vec::new();
    }
    let packed = match block.language.as_str() {
        "json" if block.path.is_none() => from_json(&block.body),
        "bash" | "sh" | "shell" if block.path.is_none() => Some(here_documents(&block.body)),
        _ if block.path.is_none() && block.body.trim_start().starts_with('<') => {
            Some(tagged_files(&block.body)).filter(|files| files.iter().any(|file| file.path.is_some()))
        }
        _ => None,
    };
    packed.unwrap_or_else(|| {
        take_first_line_name(&mut block);
        drop_closing_tags(&mut block);
        split(&block).unwrap_or_else(|| vec![block])
    })
}

/// A one-page React app that has Babel compile it in the browser: its script, and its styles.
pub(super) fn from_page(page: &str) -> Option<Vec<Block>> {
    let inside = |opening: &str, closing: &str, path: &str| {
        let (body, _) = page.split_once(opening)?.1.split_once('>')?.1.split_once(closing)?;
        let body = body.trim_start_matches('\n');
        let lines = body.lines().map(|line| line.strip_prefix(indent_of(body)).unwrap_or(line));
        let body = lines.flat_map(|line| [line, "\n"]).collect();
        Some(Block { path: Some(path.into()), body, is_closed: true, ..Block::default() })
    };
    let script = inside("text/babel", "</script>", "App.tsx")?;
    Some([script].into_iter().chain(inside("<style", "</style>", "index.css")).collect())
}

/// In a script, these are a syntax rule's to remove, since a tag there may be JSX.
fn drop_closing_tags(block: &mut Block) {
    let kind = block.path.as_deref().map_or(block.language.as_str(), paths::extension);
    if matches!(kind, "css" | "json")
        && block.body.trim_end().ends_with('>')
        && let Some(tags) = regex!(r"(?m)^(</[\w:-]+>\s*)+\z").find(&block.body)
    {
        block.body.truncate(tags.start());
    }
}

fn tagged_files(mut text: &str) -> Vec<Block> {
    let mut blocks = Vec::new();
    while !text.is_empty() {
        let (block, rest) = read_tag(text).map_or((None, first_line(text).1), |(block, rest)| (Some(block), rest));
        blocks.extend(block);
        text = rest;
    }
    blocks
}

fn here_documents(mut script: &str) -> Vec<Block> {
    let mut blocks = Vec::new();
    while script.contains("<<")
        && let Some(command) = regex!(r#"(?m)^cat .*<<-? *["']?(\w+).*\n"#).captures(script)
    {
        let inside = &script[command.get_match().end()..];
        let ending = inside.split_once(&format!("\n{}\n", &command[1]));
        let body = format!("{}\n", ending.map_or(inside, |(body, _)| body));
        blocks.push(Block {
            path: labels::in_info(&command[0]),
            body,
            is_closed: ending.is_some(),
            ..Block::default()
        });
        script = ending.map_or("", |(_, rest)| rest);
    }
    blocks
}

/// A comment that names the file stays, so that line numbers hold. Any other such line is not code.
fn take_first_line_name(block: &mut Block) {
    let (line, rest) = first_line(block.body.trim_start_matches('\n'));
    let is_comment = line.starts_with("/*") || line.starts_with("//");
    if is_comment && block.path.is_some() {
        return;
    }
    let described =
        || labels::in_prose(line.split(" - ").next()?).next().filter(|path| line[2..].trim_start().starts_with(path));
    let Some(path) = labels::marker(line).or_else(|| is_comment.then(described)?.map(Into::into)) else { return };
    // A list of files or a folder tree also starts with a name.
    if paths::is_script(&path) && !block.is_script() && !block.is_edit() && !rest.contains("export") {
        return;
    }
    if !is_comment || !paths::is_script(&path) {
        block.body = rest.into();
    }
    block.path.get_or_insert(path);
}

/// Splits at comments that name files, if the parts import each other. Otherwise those are mere headings.
fn split(block: &Block) -> Option<Vec<Block>> {
    let is_heading = |line: &str| ["//", "/*", "==", "--", "#"].iter().any(|start| line.starts_with(start));
    let headings = lines_at(&block.body).skip(1).filter(|(_, line)| is_heading(line));
    let markers = headings.filter_map(|(at, line)| Some((at, line, labels::marker(line)?)));
    let markers: Vec<_> =
        markers.filter(|(.., path)| Some(path) != block.path.as_ref()).take(limits::REPLY_FILES).collect();
    let first_end = markers.first().filter(|_| !block.is_edit())?.0;
    let mut parts = vec![Block { body: block.body[..first_end].into(), is_closed: true, ..block.clone() }];
    for (index, (at, line, path)) in markers.iter().enumerate() {
        let next = markers.get(index + 1).map(|(at, ..)| *at);
        let body = block.body[at + line.len()..next.unwrap_or(block.body.len())].trim_start_matches('\n').into();
        parts.push(Block {
            path: Some(path.clone()),
            body,
            is_closed: next.is_some() || block.is_closed,
            ..Block::default()
        });
    }
    let imported: Vec<_> = wholeness::local_imports(&block.body).map(|(_, from)| paths::module_name(from)).collect();
    let is_imported = |path: &str| imported.contains(&paths::module_name(path));
    parts.retain(|part| part.body.lines().any(|line| !line.trim().is_empty() && !is_heading(line)));
    parts.iter().any(|part| part.path.as_deref().is_some_and(is_imported)).then_some(parts)
}

//! A change that a rule proposes, and how it is written into the source.

use std::collections::{BTreeMap, BTreeSet};

use oxc::ast::AstKind;
use oxc::ast::ast::{JSXAttribute, JSXElement};
use oxc::span::{GetSpan, Span};

use crate::linkage::{Binding, DEFAULT, Import, NAMESPACE};
use crate::script::{Script, Use};
use crate::text::{Splice, line_around, splice, with_own_lines};

/// One repair of one file.
#[derive(Clone)]
pub(crate) struct Fix {
    pub file: String,
    pub at: u32,
    pub message: String,
    splices: Vec<Splice>,
    /// The spans of the import bindings to take out.
    dropped: Vec<Span>,
    added: Vec<(String, Name)>,
}

/// An import binding, apart from any source text.
#[derive(Clone, PartialEq)]
struct Name {
    imported: String,
    local: String,
    is_type: bool,
}

impl Fix {
    pub fn in_file(file: &str, at: u32, message: impl Into<String>) -> Self {
        Self {
            file: file.into(),
            at,
            message: message.into(),
            splices: Vec::new(),
            dropped: Vec::new(),
            added: Vec::new(),
        }
    }

    pub fn new(script: &Script, place: Span, message: impl Into<String>) -> Self {
        Self::in_file(&script.path, place.start, message)
    }

    pub fn replace(mut self, span: Span, text: impl Into<String>) -> Self {
        self.splices.push((span.start as usize..span.end as usize, text.into()));
        self
    }

    pub fn insert(self, at: u32, text: impl Into<String>) -> Self {
        self.replace(Span::empty(at), text)
    }

    /// Removes a statement, with its lines if it has them to itself.
    pub fn remove(mut self, text: &str, span: Span) -> Self {
        self.splices.push((with_own_lines(text, span.start as usize..span.end as usize), String::new()));
        self
    }

    pub fn remove_attribute(self, script: &Script, attribute: &JSXAttribute) -> Self {
        let start = script.text[..attribute.span.start as usize].trim_end().len();
        self.replace(Span::new(start as u32, attribute.span.end), "")
    }

    /// Adds a statement at the end of the script.
    pub fn append(self, script: &Script, statement: &str) -> Self {
        let gap = if script.text.ends_with('\n') { "\n" } else { "\n\n" };
        self.insert(script.text.len() as u32, format!("{gap}{statement}\n"))
    }

    pub fn set_source(self, import: &Import, source: &str) -> Self {
        self.replace(import.source_span.shrink(1), source)
    }

    pub fn rename_element(self, element: &JSXElement, name: &str) -> Self {
        let closing = element.closing_element.iter().map(|closing| closing.name.span());
        closing.chain([element.opening_element.name.span()]).fold(self, |fix, span| fix.replace(span, name))
    }

    pub fn rename<'a>(self, script: &Script, uses: impl IntoIterator<Item = &'a Use<'a>>, name: &str) -> Self {
        uses.into_iter().fold(self, |fix, used| {
            match (used.element(), script.semantic.nodes().parent_kind(used.node)) {
                (Some(element), _) => fix.rename_element(element, name),
                (_, AstKind::ObjectProperty(property)) if property.shorthand => {
                    fix.insert(used.span.end, format!(": {name}"))
                }
                _ => fix.replace(used.span, name),
            }
        })
    }

    pub fn drop_import(mut self, binding: &Binding) -> Self {
        self.dropped.push(binding.span);
        self
    }

    /// Imports a name, unless the script does so already.
    pub fn import(mut self, source: &str, imported: &str, local: &str) -> Self {
        self.added.push((source.into(), Name { imported: imported.into(), local: local.into(), is_type: false }));
        self
    }
}

/// `text` after `fixes`, in its own style of line ends. `None` if they overlap.
pub(crate) fn apply(text: &str, script: Option<&Script>, fixes: &[&Fix]) -> Option<String> {
    let mut splices = script.map_or_else(Vec::new, |script| import_splices(script, fixes));
    splices.extend(fixes.iter().flat_map(|fix| fix.splices.clone()));
    if text.contains("\r\n") {
        splices.iter_mut().for_each(|(_, new)| *new = new.replace("\r\n", "\n").replace('\n', "\r\n"));
    }
    splice(text, splices)
}

fn import_splices(script: &Script, fixes: &[&Fix]) -> Vec<Splice> {
    let dropped: BTreeSet<_> = fixes.iter().flat_map(|fix| &fix.dropped).collect();
    let is_dropped = |binding: &Binding| dropped.contains(&binding.span);
    let name = |binding: &Binding| Name {
        imported: binding.imported.into(),
        local: binding.local.into(),
        is_type: binding.is_type,
    };
    let is_statement = |import: &&Import| {
        !import.is_reexport && script.statement_around(import.span).is_some_and(|found| found.span() == import.span)
    };
    let statements: Vec<_> = script.links.imports.iter().filter(is_statement).collect();
    let mut added = BTreeMap::<&str, Vec<Name>>::new();
    for (source, new) in fixes.iter().flat_map(|fix| &fix.added) {
        let is_there =
            script.bindings().any(|(import, old)| import.source == source && name(old) == *new && !is_dropped(old));
        if !is_there && !added.get(source.as_str()).is_some_and(|names| names.contains(new)) {
            added.entry(source).or_default().push(new.clone());
        }
    }

    let mut splices = Vec::new();
    let mut end_of_imports = None;
    for import in &statements {
        let takes_more = import.bindings.iter().any(|binding| !binding.is_type);
        let more = added.remove(if takes_more { import.source } else { "" }).unwrap_or_default();
        let range = import.span.start as usize..import.span.end as usize;
        let kept = import.bindings.iter().filter(|binding| !is_dropped(binding)).map(name);
        let names: Vec<_> = kept.chain(more.iter().cloned()).collect();
        if names.is_empty() && !import.bindings.is_empty() {
            splices.push((with_own_lines(script.text, range), String::new()));
            continue;
        }
        if !more.is_empty() || names.len() < import.bindings.len() {
            let model = script.source(import.span);
            splices.push((range.clone(), statements_for(&names, import.source, model, model.contains('\n'))));
        }
        end_of_imports = Some(range.end);
    }
    let model = statements.first().map_or("\"\";", |import| script.source(import.span));
    let new = added.iter().map(|(source, names)| statements_for(names, source, model, false));
    match end_of_imports {
        Some(end) => {
            let line_end = script.text[..line_around(script.text, end).end].trim_end().len().max(end);
            let at = if script.text[end..line_end].trim_start().starts_with("//") { line_end } else { end };
            splices.extend(new.map(|statement| (at..at, format!("\n{statement}"))));
        }
        None => {
            let at = script.program.body.first().map_or(0, |first| first.span().start as usize);
            // Above a first statement's own comment, but below `"use client"`.
            let at = if script.program.directives.is_empty() { 0 } else { at };
            splices.extend(new.map(|statement| (at..at, format!("{statement}\n"))));
        }
    }
    splices
}

/// Import statements for `names`, with the quotes and the semicolon of `model`.
fn statements_for(names: &[Name], source: &str, model: &str, is_tall: bool) -> String {
    let quote = if model.contains('\'') { '\'' } else { '"' };
    let end = if model.ends_with(';') { ";" } else { "" };
    let default = names.iter().find(|name| name.imported == DEFAULT && !name.is_type);
    let (namespaces, named): (Vec<_>, Vec<_>) =
        names.iter().filter(|name| Some(*name) != default).partition(|name| name.imported == NAMESPACE);
    let listed = named.iter().map(|Name { imported, local, is_type }| {
        let kind = if *is_type { "type " } else { "" };
        if imported == local { format!("{kind}{local}") } else { format!("{kind}{imported} as {local}") }
    });
    let listed: Vec<_> = listed.collect();
    let braces =
        if is_tall { format!("{{\n  {},\n}}", listed.join(",\n  ")) } else { format!("{{ {} }}", listed.join(", ")) };
    let parts: Vec<_> =
        default.map(|name| name.local.clone()).into_iter().chain((!listed.is_empty()).then_some(braces)).collect();
    let clauses = (!parts.is_empty())
        .then(|| parts.join(", "))
        .into_iter()
        .chain(namespaces.iter().map(|name| format!("* as {}", name.local)));
    clauses.map(|clause| format!("import {clause} from {quote}{source}{quote}{end}")).collect::<Vec<_>>().join("\n")
}

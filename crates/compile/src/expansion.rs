//! What Vite writes out before it compiles a script: `define`, `import.meta.glob`, and imports and addresses that are
//! made from templates. No line of the script moves.

use std::collections::BTreeMap;

use globset::GlobBuilder;
use oxc::allocator::Allocator;
use oxc::ast::ast::*;
use oxc::ast_visit::{Visit, walk};
use oxc::parser::Parser;
use oxc::span::{GetSpan, Span};
use serde_json::json;
use vibeproof_source::{
    Diagnostic, DiagnosticKind, Files, Resolver, ignored_files, is_hidden, page_folder, relative_path, source_type,
};

pub struct Project<'a> {
    pub files: &'a Files,
    pub resolver: &'a Resolver<'a>,
    pub define: &'a BTreeMap<String, String>,
}

/// None if there is nothing to write out.
pub fn expand(path: &str, text: &str, project: &Project) -> Result<Option<String>, Box<Diagnostic>> {
    let marks = ["import.meta.glob", "import.meta.url", "import(", "import ("]
        .into_iter()
        .chain(project.define.keys().map(String::as_str));
    if !text.contains('`') && !text.contains("import.meta.glob") && project.define.is_empty()
        || !{ marks }.any(|mark| text.contains(mark))
    {
        return Ok(None);
    }
    let allocator = Allocator::default();
    let mut expander = Expander { path, text, project, edits: Vec::new(), imports: Vec::new(), fault: None };
    expander.visit_program(&Parser::new(&allocator, text, source_type(path)).parse().program);
    expander.fault.map_or(Ok(()), Err)?;
    expander.edits.sort_by_key(|(span, _)| span.start);
    let (mut expanded, mut copied) = (String::new(), 0);
    for (span, code) in &expander.edits {
        expanded.extend([
            &text[copied..span.start as usize],
            code,
            &"\n".repeat(span.source_text(text).matches('\n').count()),
        ]);
        copied = span.end as usize;
    }
    Ok((copied > 0).then(|| format!("{expanded}{}\n{}", &text[copied..], expander.imports.concat())))
}

struct Expander<'e> {
    path: &'e str,
    text: &'e str,
    project: &'e Project<'e>,
    edits: Vec<(Span, String)>,
    /// They go at the end, and are run first all the same.
    imports: Vec<String>,
    fault: Option<Diagnostic>,
}

impl Expander<'_> {
    /// The files that a pattern names, with the path that it stands for. None is hidden or git-ignored.
    fn matching(&self, pattern: &str) -> Vec<(String, String)> {
        let (files, ignored) = (self.project.files, ignored_files(self.project.files));
        let places = if pattern.starts_with("**") {
            vec![pattern.into()]
        } else {
            self.project.resolver.paths_of(self.path, pattern)
        };
        let of_place = |place: String| {
            let matcher = GlobBuilder::new(&place).literal_separator(true).build().ok()?.compile_matcher();
            let found = files.paths().filter(|path| {
                matcher.is_match(path) && *path != self.path && !is_hidden(path) && !ignored.contains(path)
            });
            Some(found.map(|path| (path.to_owned(), place.clone())).collect::<Vec<_>>())
                .filter(|found| !found.is_empty())
        };
        places.into_iter().find_map(of_place).unwrap_or_default()
    }

    fn glob(&mut self, call: &CallExpression) -> Option<String> {
        let text_of = |it: &Expression| match it.get_inner_expression() {
            Expression::StringLiteral(text) => Some(text.value.to_string()),
            Expression::TemplateLiteral(text) => text.single_quasi().map(|it| it.to_string()),
            Expression::BooleanLiteral(flag) => Some(flag.value.to_string()),
            _ => None,
        };
        let patterns: Vec<String> = match call.arguments.first()?.as_expression()?.get_inner_expression() {
            Expression::ArrayExpression(list) => {
                list.elements.iter().map(|it| text_of(it.as_expression()?)).collect::<Option<_>>()?
            }
            one => vec![text_of(one)?],
        };
        let mut options = BTreeMap::new();
        if let Some(given) = call.arguments.get(1) {
            let Expression::ObjectExpression(given) = given.as_expression()? else { return None };
            for option in &given.properties {
                let option = option.as_property()?;
                options.insert(option.key.static_name()?.to_string(), text_of(&option.value)?);
            }
        }
        let query = options
            .remove("query")
            .or_else(|| options.remove("as").inspect(|_| drop(options.insert("import".into(), "default".into()))));
        let query = query.map(|query| format!("?{}", query.trim_start_matches('?'))).unwrap_or_default();
        let (is_eager, name) =
            (options.remove("eager").is_some_and(|it| it == "true"), options.remove("import").filter(|it| it != "*"));
        if !options.is_empty() {
            return None;
        }
        let (excluded, included): (Vec<_>, Vec<_>) = patterns.iter().partition(|pattern| pattern.starts_with('!'));
        let excluded: Vec<_> =
            excluded.iter().flat_map(|pattern| self.matching(&pattern[1..])).map(|(path, _)| path).collect();
        let found: std::collections::BTreeSet<_> =
            included.iter().flat_map(|pattern| self.matching(pattern)).map(|(path, _)| path).collect();
        let (is_relative, root) =
            (included.iter().all(|pattern| pattern.starts_with('.')), page_folder(self.project.files));
        let mut entries = String::new();
        for path in found.iter().filter(|path| !excluded.contains(path)) {
            let way = relative_path(self.path, path);
            let (source, local) = (json!(format!("{way}{query}")), format!("__glob{}", self.imports.len()));
            let part = name.as_ref().map(|name| format!("[{}]", json!(name))).unwrap_or_default();
            let key = if is_relative { way } else { format!("/{}", path.strip_prefix(&root).unwrap_or(path)) };
            let value = if is_eager {
                format!("{local}{part}")
            } else {
                format!("() => import({source}).then((it) => it{part})")
            };
            self.imports.extend(is_eager.then(|| format!("import * as {local} from {source};\n")));
            entries += &format!("{}: {value}, ", json!(key));
        }
        Some(format!("Object.assign({{ {entries}}})"))
    }

    /// Turns `whole`, which takes `template`, into a choice among the files that the template can name.
    fn choose(&mut self, whole: Span, template: &TemplateLiteral, choice: impl Fn(&str) -> String, end: &str) -> bool {
        let written = template.quasis.iter().map(|part| globset::escape(&part.value.raw)).collect::<Vec<_>>().join("*");
        let (pattern, query) =
            written.split_once("[?]").map_or((&*written, String::new()), |(path, query)| (path, format!("?{query}")));
        let Some((start, rest)) = pattern.split_once('*').filter(|(start, _)| start.contains('/')) else {
            return false;
        };
        let own = self.project.resolver.paths_of(self.path, start).is_empty().then(|| format!("./{pattern}"));
        // As in Vite, a variable in an address may be a path of several folders.
        let pattern = own.as_deref().unwrap_or(pattern).replacen(
            "/*",
            if start.ends_with('/') { "/**/*" } else { "/*" },
            usize::from(!rest.contains('/')),
        );
        let entry = |(path, place): (String, String)| {
            let key = format!("{start}{}{query}", path.get(place.find('*')?..)?);
            Some(format!("{}: {}, ", json!(key), choice(&format!("{}{query}", relative_path(self.path, &path)))))
        };
        let entries: String = self.matching(&pattern).into_iter().filter_map(entry).collect();
        if !entries.is_empty() {
            self.edits.push((Span::new(whole.start, template.span.start), format!("({{ {entries}}}[")));
            self.edits.push((Span::new(template.span.end, whole.end), end.into()));
            self.visit_template_literal(template);
        }
        !entries.is_empty()
    }

    /// Whether it has dealt with all of the expression.
    fn replace(&mut self, expression: &Expression) -> bool {
        let (span, written) = (expression.span(), expression.span().source_text(self.text));
        match expression {
            Expression::Identifier(_) | Expression::StaticMemberExpression(_) => {
                let value = self.project.define.get(written);
                self.edits.extend(value.map(|code| (span, format!("({})", code.replace('\n', " ")))));
                value.is_some()
            }
            Expression::CallExpression(call)
                if matches!(call.callee.get_inner_expression(), Expression::StaticMemberExpression(it)
                    if it.property.name == "glob" && matches!(it.object.get_inner_expression(), Expression::ImportMeta(_))) =>
            {
                let message =
                    "`import.meta.glob` takes literal patterns, and literal values of `eager`, `import` and `query`";
                match self.glob(call) {
                    Some(code) => self.edits.push((span, code)),
                    None => {
                        self.fault = Some(Diagnostic::new(DiagnosticKind::Import, "import-glob", message).at_offset(
                            self.path,
                            self.text,
                            span.start as usize,
                        ))
                    }
                }
                true
            }
            Expression::ImportExpression(import) if !written.contains("@vite-ignore") => match &import.source {
                Expression::TemplateLiteral(template) => {
                    let end = "] ?? (() => Promise.reject(new Error('There is no such module to import'))))()";
                    self.choose(span, template, |way| format!("() => import({})", json!(way)), end)
                }
                _ => false,
            },
            Expression::NewExpression(call) if call.callee.is_specific_id("URL") => match &call.arguments[..] {
                [Argument::TemplateLiteral(template), base]
                    if base.span().source_text(self.text) == "import.meta.url" =>
                {
                    let choice = |way: &str| format!("new URL({}, import.meta.url)", json!(way));
                    self.choose(span, template, choice, "] ?? new URL('/assets/missing.png', import.meta.url))")
                }
                _ => false,
            },
            _ => false,
        }
    }
}

impl<'a> Visit<'a> for Expander<'_> {
    fn visit_expression(&mut self, expression: &Expression<'a>) {
        if !self.replace(expression) {
            walk::walk_expression(self, expression);
        }
    }

    fn visit_object_property(&mut self, property: &ObjectProperty<'a>) {
        let name = property.key.span().source_text(self.text);
        if property.shorthand && self.project.define.contains_key(name) {
            self.edits.push((Span::empty(property.span.start), format!("{name}: ")));
        }
        walk::walk_object_property(self, property);
    }
}

//! One script, from TypeScript and JSX to a browser's module, with a map back to its source.

use std::collections::BTreeSet;
use std::path::Path;

use oxc::allocator::Allocator;
use oxc::ast::ast::*;
use oxc::ast_visit::{VisitMut, walk_mut};
use oxc::codegen::{Codegen, CodegenOptions, CommentOptions};
use oxc::diagnostics::OxcDiagnostic;
use oxc::parser::Parser;
use oxc::semantic::SemanticBuilder;
use oxc::transformer::{TransformOptions, Transformer};
use vibeproof_source::{Diagnostic, DiagnosticKind, source_type};

use crate::environment::ENV_ASSIGNMENT;
use crate::source_tags;
use crate::styles::Candidates;

/// What a script takes from a module.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub names: BTreeSet<String>,
    /// It holds the whole module, so any name may be read.
    pub everything: bool,
    /// It is needed before the script runs, unlike a module that only `import()` asks for.
    pub at_start: bool,
}

impl Usage {
    pub fn add(&mut self, other: Self) {
        self.names.extend(other.names);
        self.everything |= other.everything;
        self.at_start |= other.at_start;
    }
}

/// Decides what a script's imports lead to.
pub trait Linker {
    /// The address to import in place of `specifier`. `None` drops the import, as for a stylesheet.
    fn import(&mut self, specifier: &str, usage: Usage, offset: u32) -> Option<String>;

    /// The address for `new URL(specifier, import.meta.url)`, if that is one of the app's files.
    fn address(&mut self, specifier: &str) -> Option<String>;

    fn candidates(&mut self) -> &mut Candidates;
}

/// A place in the output and its place in the source: lines and UTF-16 columns, from 0.
pub type Mapping = [(u32, u32); 2];

pub struct Script {
    pub code: String,
    /// Sorted by the place in the output.
    pub mappings: Vec<Mapping>,
}

pub struct Settings<'a> {
    pub tag_sources: bool,
    /// `import.meta.env`, as JSON.
    pub environment: &'a str,
}

pub fn transform(
    path: &str,
    text: &str,
    settings: &Settings,
    linker: &mut dyn Linker,
) -> Result<Script, Box<Diagnostic>> {
    let fault = |error: &OxcDiagnostic| {
        let offset = error.labels.first().map_or(0, |label| label.offset() as usize);
        Box::new(
            Diagnostic::new(DiagnosticKind::Transpile, "syntax", error.message.as_ref()).at_offset(path, text, offset),
        )
    };
    let allocator = Allocator::default();
    let parsed = Parser::new(&allocator, text, source_type(path)).parse();
    if let Some(error) = parsed.diagnostics.errors().next() {
        return Err(fault(error));
    }
    let mut program = parsed.program;
    let mut reader = Reader { candidates: linker.candidates(), members: BTreeSet::new(), reads_meta: false };
    reader.visit_program(&mut program);
    let Reader { members, reads_meta, .. } = reader;
    if settings.tag_sources {
        source_tags::tag(&allocator, &mut program, path);
    }

    let scoping = SemanticBuilder::new().with_enum_eval(true).build(&program).semantic.into_scoping();
    let mut options = TransformOptions::default();
    options.jsx.throw_if_namespace = false;
    options.jsx.pure = false;
    let transformed = Transformer::new(&allocator, Path::new(path), &options).build_with_scoping(scoping, &mut program);
    if let Some(error) = transformed.diagnostics.errors().next() {
        return Err(fault(error));
    }
    // Only now are the imports known: unused ones have gone, and JSX has added its own.
    Relinker { allocator: &allocator, linker, members }.visit_program(&mut program);

    program.hashbang = None;
    let options = CodegenOptions {
        source_map_path: Some(path.into()),
        comments: CommentOptions::disabled(),
        ..CodegenOptions::default()
    };
    let printed = Codegen::new().with_options(options).build(&program);
    let first_line = if reads_meta { format!("{ENV_ASSIGNMENT}{};\n", settings.environment) } else { String::new() };
    let tokens = printed.map.iter().flat_map(|map| map.get_tokens());
    let mappings = tokens.map(|it| {
        [(it.get_dst_line() + u32::from(reads_meta), it.get_dst_col()), (it.get_src_line(), it.get_src_col())]
    });
    Ok(Script { mappings: mappings.collect(), code: first_line + &printed.code })
}

/// Reads the source as written, before JSX text has become strings.
struct Reader<'c> {
    candidates: &'c mut Candidates,
    /// Each `object.member` whose object is a plain name.
    members: BTreeSet<(String, String)>,
    reads_meta: bool,
}

impl<'a> VisitMut<'a> for Reader<'_> {
    fn visit_import_declaration(&mut self, _: &mut ImportDeclaration<'a>) {}

    fn visit_string_literal(&mut self, literal: &mut StringLiteral<'a>) {
        self.candidates.scan(&literal.value);
    }

    fn visit_template_element(&mut self, element: &mut TemplateElement<'a>) {
        self.candidates.scan(element.value.cooked.as_ref().unwrap_or(&element.value.raw));
    }

    /// As in `clsx({ hidden: !open })`.
    fn visit_object_property(&mut self, property: &mut ObjectProperty<'a>) {
        if let PropertyKey::StaticIdentifier(key) = &property.key {
            self.candidates.scan(&key.name);
        }
        walk_mut::walk_object_property(self, property);
    }

    fn visit_static_member_expression(&mut self, member: &mut StaticMemberExpression<'a>) {
        if let Expression::Identifier(object) = &member.object {
            self.members.insert((object.name.to_string(), member.property.name.to_string()));
        }
        walk_mut::walk_static_member_expression(self, member);
    }

    fn visit_import_meta(&mut self, _: &mut ImportMeta) {
        self.reads_meta = true;
    }
}

struct Relinker<'a, 'l> {
    allocator: &'a Allocator,
    linker: &'l mut dyn Linker,
    members: BTreeSet<(String, String)>,
}

impl<'a> Relinker<'a, '_> {
    /// Whether the import is still needed.
    fn relink(&mut self, source: &mut StringLiteral<'a>, usage: Usage) -> bool {
        let address = self.linker.import(&source.value, usage, source.span.start);
        self.replace(source, address.as_deref().unwrap_or("data:text/javascript,"));
        address.is_some()
    }

    fn replace(&self, literal: &mut StringLiteral<'a>, text: &str) {
        literal.value = self.allocator.alloc_str(text).into();
        literal.raw = None;
    }

    fn usage_of(&self, import: &ImportDeclaration) -> Usage {
        let mut usage = Usage { at_start: true, ..Usage::default() };
        for specifier in import.specifiers.iter().flatten() {
            match specifier {
                ImportDeclarationSpecifier::ImportSpecifier(named) => {
                    usage.names.extend([named.imported.name().to_string()])
                }
                ImportDeclarationSpecifier::ImportDefaultSpecifier(_) => usage.names.extend(["default".into()]),
                ImportDeclarationSpecifier::ImportNamespaceSpecifier(whole) => {
                    // These are all that is known of a module that cannot list its names.
                    let read = self.members.iter().filter(|(object, _)| whole.local.name == object.as_str());
                    usage.names.extend(read.map(|(_, member)| member.clone()));
                    usage.everything = true;
                }
            }
        }
        usage
    }
}

impl<'a> VisitMut<'a> for Relinker<'a, '_> {
    fn visit_program(&mut self, program: &mut Program<'a>) {
        program.body.retain_mut(|statement| match statement {
            Statement::ImportDeclaration(import) => {
                // Whatever it was, it is a script by now.
                import.with_clause = None;
                let usage = self.usage_of(import);
                self.relink(&mut import.source, usage)
            }
            Statement::ExportFromDeclaration(export) => {
                export.with_clause = None;
                let names = export.specifiers.iter().map(|specifier| specifier.local.name().to_string()).collect();
                self.relink(&mut export.source, Usage { names, everything: false, at_start: true })
            }
            Statement::ExportAllDeclaration(export) => {
                self.relink(&mut export.source, Usage { names: BTreeSet::new(), everything: true, at_start: true })
            }
            _ => true,
        });
        walk_mut::walk_program(self, program);
    }

    fn visit_import_expression(&mut self, import: &mut ImportExpression<'a>) {
        if let Expression::TemplateLiteral(template) = &import.source
            && let Some(text) = template.single_quasi()
        {
            let builder = oxc::ast::builder::AstBuilder::new(self.allocator);
            import.source = Expression::new_string_literal(template.span, text, None, &builder);
        }
        if let Expression::StringLiteral(source) = &mut import.source {
            import.options = None;
            self.relink(source, Usage { everything: true, ..Usage::default() });
        }
        walk_mut::walk_import_expression(self, import);
    }

    fn visit_new_expression(&mut self, call: &mut NewExpression<'a>) {
        if call.callee.is_specific_id("URL")
            && let [Argument::StringLiteral(source), Argument::StaticMemberExpression(base)] =
                call.arguments.as_mut_slice()
            && matches!(base.object, Expression::ImportMeta(_))
            && let Some(address) = self.linker.address(&source.value)
        {
            self.replace(source, &address);
        }
        walk_mut::walk_new_expression(self, call);
    }
}

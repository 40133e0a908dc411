//! What a script imports and exports.

use std::collections::BTreeSet;

use oxc::ast::ast::*;
use oxc::span::Span;

/// The imported name of a default import.
pub(crate) const DEFAULT: &str = "default";
/// The imported name of a namespace import.
pub(crate) const NAMESPACE: &str = "*";

#[derive(Default)]
pub(crate) struct Linkage<'a> {
    pub imports: Vec<Import<'a>>,
    /// The values that are exported, with `default`.
    pub exports: BTreeSet<&'a str>,
    /// The names that are exported only as types.
    pub types: BTreeSet<&'a str>,
    /// The specifiers of `export * from`.
    pub stars: Vec<&'a str>,
    pub defaults: Vec<&'a ExportDefaultDeclaration<'a>>,
}

/// An `import` statement, an `export … from`, an `import()` of a literal, or a worker's address.
pub(crate) struct Import<'a> {
    pub span: Span,
    pub source: &'a str,
    /// With the quotes.
    pub source_span: Span,
    pub bindings: Vec<Binding<'a>>,
    /// Loaded whatever is used of it: for its effects, by `import()`, or by `export *`.
    pub is_whole: bool,
    pub is_reexport: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Binding<'a> {
    pub imported: &'a str,
    /// In a re-export, the name that is exported.
    pub local: &'a str,
    pub span: Span,
    pub is_type: bool,
}

impl<'a> Import<'a> {
    fn whole(span: Span, source: &StringLiteral<'a>) -> Self {
        let (source, source_span) = (source.value.as_str(), source.span);
        Self { span, source, source_span, bindings: Vec::new(), is_whole: true, is_reexport: false }
    }

    pub fn dynamic(import: &ImportExpression<'a>) -> Option<Self> {
        let Expression::StringLiteral(source) = &import.source else { return None };
        Some(Self::whole(import.span, source))
    }

    /// A script that is named by `new URL("./worker.ts", import.meta.url)`.
    pub fn worker(new: &NewExpression<'a>) -> Option<Self> {
        let [Argument::StringLiteral(source), Argument::StaticMemberExpression(base)] = &new.arguments[..] else {
            return None;
        };
        let is_own_script = source.value.starts_with('.') && crate::is_script(&source.value);
        (is_own_script && matches!(base.object, Expression::ImportMeta(_))).then(|| Self::whole(new.span, source))
    }

    fn declared(import: &ImportDeclaration<'a>) -> Self {
        let bindings = import.specifiers.iter().flatten().map(|specifier| {
            let (imported, span, is_type) = match specifier {
                ImportDeclarationSpecifier::ImportSpecifier(named) => {
                    (named.imported.name().as_str(), named.span, named.import_kind.is_type())
                }
                ImportDeclarationSpecifier::ImportDefaultSpecifier(default) => (DEFAULT, default.span, false),
                ImportDeclarationSpecifier::ImportNamespaceSpecifier(all) => (NAMESPACE, all.span, false),
            };
            Binding {
                imported,
                local: specifier.local().name.as_str(),
                span,
                is_type: is_type || import.import_kind.is_type(),
            }
        });
        Self {
            bindings: bindings.collect(),
            is_whole: import.specifiers.is_none(),
            ..Self::whole(import.span, &import.source)
        }
    }

    fn reexported(export: &ExportFromDeclaration<'a>) -> Self {
        let bindings = export.specifiers.iter().map(|specifier| Binding {
            imported: specifier.local.name().as_str(),
            local: specifier.exported.name().as_str(),
            span: specifier.span,
            is_type: export.export_kind.is_type() || specifier.export_kind.is_type(),
        });
        Self {
            bindings: bindings.collect(),
            is_whole: false,
            is_reexport: true,
            ..Self::whole(export.span, &export.source)
        }
    }
}

impl<'a> Linkage<'a> {
    pub fn of(program: &'a Program<'a>) -> Self {
        let mut links = Self::default();
        let mut values = BTreeSet::new();
        for statement in &program.body {
            match statement {
                Statement::ImportDeclaration(import) => links.imports.push(Import::declared(import)),
                Statement::ExportDefaultDeclaration(export) => {
                    values.insert(DEFAULT);
                    links.defaults.push(export);
                }
                Statement::ExportDeclaration(export) => match &export.declaration {
                    Declaration::VariableDeclaration(variables) => {
                        let ids =
                            variables.declarations.iter().flat_map(|variable| variable.id.get_binding_identifiers());
                        values.extend(ids.map(|id| id.name.as_str()));
                    }
                    Declaration::TSTypeAliasDeclaration(alias) => links.types.extend([alias.id.name.as_str()]),
                    Declaration::TSInterfaceDeclaration(interface) => links.types.extend([interface.id.name.as_str()]),
                    other => values.extend(other.id().map(|id| id.name.as_str())),
                },
                Statement::ExportNamedDeclaration(export) => {
                    for specifier in &export.specifiers {
                        let is_type = export.export_kind.is_type() || specifier.export_kind.is_type();
                        if is_type { &mut links.types } else { &mut values }.insert(specifier.exported.name().as_str());
                    }
                }
                Statement::ExportFromDeclaration(export) => {
                    let import = Import::reexported(export);
                    for binding in &import.bindings {
                        if binding.is_type { &mut links.types } else { &mut values }.insert(binding.local);
                    }
                    links.imports.push(import);
                }
                Statement::ExportAllDeclaration(export) if !export.export_kind.is_type() => {
                    match &export.exported {
                        Some(name) => values.extend([name.name().as_str()]),
                        None => links.stars.push(export.source.value.as_str()),
                    }
                    links.imports.push(Import { is_reexport: true, ..Import::whole(export.span, &export.source) });
                }
                _ => {}
            }
        }
        links.types.retain(|name| !values.contains(name));
        links.exports = values;
        links
    }

    /// The name of what is exported by default, if it has one.
    pub fn default_name(&self) -> Option<&'a str> {
        name_of_default(self.defaults.first()?)
    }
}

pub(crate) fn name_of_default<'a>(export: &ExportDefaultDeclaration<'a>) -> Option<&'a str> {
    match &export.declaration {
        ExportDefaultDeclarationKind::FunctionDeclaration(function) => Some(function.id.as_ref()?.name.as_str()),
        ExportDefaultDeclarationKind::ClassDeclaration(class) => Some(class.id.as_ref()?.name.as_str()),
        ExportDefaultDeclarationKind::Identifier(name) => Some(name.name.as_str()),
        _ => None,
    }
}

//! One parsed script, with what rules and diagnoses ask of it.

use std::collections::BTreeMap;

use oxc::allocator::Allocator;
use oxc::ast::AstKind;
use oxc::ast::ast::*;
use oxc::semantic::{NodeId, Semantic, SemanticBuilder};
use oxc::span::{GetSpan, Span};

use crate::linkage::{Binding, Import, Linkage};
use crate::parse::{self, SyntaxError, Unparsed};
use crate::text::is_capitalized;

/// A script that parses.
pub(crate) struct Script<'a> {
    pub path: String,
    pub text: &'a str,
    pub program: &'a Program<'a>,
    pub semantic: Semantic<'a>,
    /// Errors that only scopes show, such as a name declared twice.
    pub errors: Vec<SyntaxError>,
    pub links: Linkage<'a>,
    /// Run-time uses of names that the script does not declare.
    pub free: BTreeMap<&'a str, Vec<Use<'a>>>,
    /// Run-time uses of names that it imports or declares at the top level.
    top: BTreeMap<&'a str, Vec<Use<'a>>>,
    pub declarations: Vec<Declared<'a>>,
    pub elements: Vec<&'a JSXElement<'a>>,
    pub calls: Vec<&'a CallExpression<'a>>,
}

/// A place where a name is used.
#[derive(Clone, Copy)]
pub(crate) struct Use<'a> {
    pub span: Span,
    pub node: NodeId,
    pub role: Role<'a>,
}

#[derive(Clone, Copy)]
pub(crate) enum Role<'a> {
    /// The name in an opening tag.
    Tag(&'a JSXElement<'a>),
    Called(&'a CallExpression<'a>),
    Constructed,
    /// The object of `name.property`, and that whole expression.
    Member(&'a str, Span),
    /// The value of a property or attribute that is called `icon`, or the like.
    Icon,
    /// The operand of `typeof`, which is safe on an undeclared name.
    Probed,
    Other,
}

impl<'a> Use<'a> {
    pub fn element(&self) -> Option<&'a JSXElement<'a>> {
        if let Role::Tag(element) = self.role { Some(element) } else { None }
    }
}

/// A value that is declared at the top level.
#[derive(Clone, Copy)]
pub(crate) struct Declared<'a> {
    pub name: &'a str,
    /// The whole statement, with any `export`.
    pub span: Span,
    /// Its parameters, if it is a plain function.
    pub parameters: Option<&'a FormalParameters<'a>>,
}

impl<'a> Script<'a> {
    pub fn new(arena: &'a Allocator, path: &str, text: &str) -> Result<Self, Unparsed> {
        let text = arena.alloc_str(text);
        let program = parse::parse(arena, path, text)?;
        let built = SemanticBuilder::new().with_build_nodes(true).with_check_syntax_error(true).build(program);
        let mut script = Self {
            path: path.into(),
            text,
            program,
            semantic: built.semantic,
            errors: built
                .diagnostics
                .errors()
                .filter(|error| !error.code.is_some())
                .map(|error| SyntaxError::new(error, text))
                .collect(),
            links: Linkage::of(program),
            free: BTreeMap::new(),
            top: BTreeMap::new(),
            declarations: program.body.iter().flat_map(declared_by).collect(),
            elements: Vec::new(),
            calls: Vec::new(),
        };
        script.index();
        Ok(script)
    }

    fn index(&mut self) {
        let scoping = self.semantic.scoping();
        for (node, kind) in self.semantic.nodes().iter_enumerated().map(|(id, node)| (id, node.kind())) {
            match kind {
                AstKind::JSXElement(element) => self.elements.push(element),
                AstKind::CallExpression(call) => self.calls.push(call),
                AstKind::ImportExpression(import) => self.links.imports.extend(Import::dynamic(import)),
                AstKind::NewExpression(new) => self.links.imports.extend(Import::worker(new)),
                AstKind::IdentifierReference(name) => {
                    let Some(reference) = name.reference_id.get().map(|id| scoping.get_reference(id)) else { continue };
                    let is_closing = matches!(self.semantic.nodes().parent_kind(node), AstKind::JSXClosingElement(_));
                    if !reference.is_value() || reference.flags().is_value_as_type() || is_closing {
                        continue;
                    }
                    let names = match reference.symbol_id() {
                        None => &mut self.free,
                        Some(symbol) if scoping.symbol_scope_id(symbol) == scoping.root_scope_id() => &mut self.top,
                        Some(_) => continue,
                    };
                    if let Some(role) = role(&self.semantic, node, name.span) {
                        names.entry(name.name.as_str()).or_default().push(Use { span: name.span, node, role });
                    }
                }
                _ => {}
            }
        }
    }

    pub fn source(&self, span: Span) -> &'a str {
        span.source_text(self.text)
    }

    /// The uses of an undeclared name, or none if the script tests it with `typeof` and so expects it to be missing.
    pub fn unguarded_uses(&self, name: &str) -> impl Iterator<Item = &Use<'a>> {
        let uses = self.free.get(name).filter(|uses| !uses.iter().any(|used| matches!(used.role, Role::Probed)));
        uses.into_iter().flatten()
    }

    /// The run-time uses of a name that is imported or declared at the top level.
    pub fn uses(&self, name: &str) -> &[Use<'a>] {
        self.top.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn declaration(&self, name: &str) -> Option<Declared<'a>> {
        self.declarations.iter().find(|declared| declared.name == name).copied()
    }

    /// Whether anything in the script has that name, in any scope.
    pub fn has_name(&self, name: &str) -> bool {
        self.semantic.scoping().symbol_names().any(|declared| declared == name)
    }

    /// `name`, or `name` and a number if that is taken.
    pub fn fresh_name(&self, name: &str) -> String {
        let numbered = (2..).map(|number| format!("{name}{number}"));
        let is_fresh = |name: &String| !self.has_name(name) && !self.free.contains_key(name.as_str());
        std::iter::once(name.into()).chain(numbered).find(is_fresh).expect("the numbers do not end")
    }

    /// Whether a binding outlives the stripping of types and unused imports.
    pub fn is_live(&self, import: &Import, binding: &Binding) -> bool {
        !binding.is_type
            && (import.is_reexport || !self.uses(binding.local).is_empty() && self.declaration(binding.local).is_none())
    }

    /// The imports that are loaded at run time.
    pub fn live_imports(&self) -> impl Iterator<Item = &Import<'a>> {
        self.links
            .imports
            .iter()
            .filter(|import| import.is_whole || import.bindings.iter().any(|binding| self.is_live(import, binding)))
    }

    pub fn live_bindings(&self) -> impl Iterator<Item = (&Import<'a>, &Binding<'a>)> {
        self.bindings().filter(|(import, binding)| self.is_live(import, binding))
    }

    pub fn bindings(&self) -> impl Iterator<Item = (&Import<'a>, &Binding<'a>)> {
        self.links.imports.iter().flat_map(|import| import.bindings.iter().map(move |binding| (import, binding)))
    }

    /// The top-level declarations that look like components.
    pub fn components(&self) -> impl Iterator<Item = Declared<'a>> {
        self.declarations.iter().copied().filter(|declared| {
            is_capitalized(declared.name)
                && declared.name.contains(char::is_lowercase)
                && (self.source(declared.span).contains("</>") || self.has_element_in(declared.span))
        })
    }

    fn has_element_in(&self, span: Span) -> bool {
        let first = self.elements.partition_point(|element| element.span.start < span.start);
        self.elements.get(first).is_some_and(|element| element.span.start < span.end)
    }

    /// The top-level statement that holds `span`.
    pub fn statement_around(&self, span: Span) -> Option<&'a Statement<'a>> {
        self.program.body.iter().find(|statement| statement.span().contains_inclusive(span))
    }

    /// The innermost function or class around a node, whose code runs later than what is outside it.
    pub fn function_around(&self, node: NodeId) -> Option<Span> {
        let defers = |kind: &AstKind| {
            matches!(kind, AstKind::Function(_) | AstKind::ArrowFunctionExpression(_) | AstKind::Class(_))
        };
        self.semantic.nodes().ancestor_kinds(node).find(defers).map(|kind| kind.span())
    }
}

/// `None` for a name in a type, such as `typeof a.b`.
fn role<'a>(semantic: &Semantic<'a>, node: NodeId, span: Span) -> Option<Role<'a>> {
    let is_icon_key = |key: Span| key.source_text(semantic.source_text()).to_lowercase().ends_with("icon");
    let mut above = semantic.nodes().ancestor_kinds(node);
    Some(match (above.next()?, above.next()) {
        (AstKind::TSTypeQuery(_) | AstKind::TSQualifiedName(_), _) => return None,
        (AstKind::JSXOpeningElement(_), Some(AstKind::JSXElement(element))) => Role::Tag(element),
        (AstKind::CallExpression(call), _) if call.callee.span() == span => Role::Called(call),
        (AstKind::NewExpression(new), _) if new.callee.span() == span => Role::Constructed,
        (AstKind::StaticMemberExpression(member), _) => Role::Member(member.property.name.as_str(), member.span),
        (AstKind::JSXMemberExpression(member), _) => Role::Member(member.property.name.as_str(), member.span),
        (AstKind::ObjectProperty(property), _) if !property.shorthand && is_icon_key(property.key.span()) => Role::Icon,
        (AstKind::JSXExpressionContainer(_), Some(AstKind::JSXAttribute(attribute)))
            if is_icon_key(attribute.name.span()) =>
        {
            Role::Icon
        }
        (AstKind::UnaryExpression(unary), _) if unary.operator.is_typeof() => Role::Probed,
        _ => Role::Other,
    })
}

fn declared_by<'a>(statement: &'a Statement<'a>) -> Vec<Declared<'a>> {
    let declared = |id: &BindingIdentifier<'a>, parameters| Declared {
        name: id.name.as_str(),
        span: statement.span(),
        parameters,
    };
    let function = |function: &'a Function<'a>| {
        Vec::from_iter(
            function.id.iter().filter(|_| function.body.is_some()).map(|id| declared(id, Some(&*function.params))),
        )
    };
    let class = |class: &'a Class<'a>| Vec::from_iter(class.id.iter().map(|id| declared(id, None)));
    let declaration = match statement {
        Statement::ExportDeclaration(export) => Some(&export.declaration),
        Statement::ExportDefaultDeclaration(export) => match &export.declaration {
            ExportDefaultDeclarationKind::FunctionDeclaration(found) => return function(found),
            ExportDefaultDeclarationKind::ClassDeclaration(found) => return class(found),
            _ => None,
        },
        _ => statement.as_declaration(),
    };
    match declaration {
        Some(Declaration::FunctionDeclaration(found)) => function(found),
        Some(Declaration::ClassDeclaration(found)) => class(found),
        Some(Declaration::TSEnumDeclaration(found)) => vec![declared(&found.id, None)],
        Some(Declaration::VariableDeclaration(variables)) => {
            let each = variables.declarations.iter().flat_map(|variable| {
                let parameters = match &variable.init {
                    Some(Expression::ArrowFunctionExpression(arrow)) => Some(&*arrow.params),
                    Some(Expression::FunctionExpression(function)) => Some(&*function.params),
                    _ => None,
                };
                variable.id.get_binding_identifiers().into_iter().map(move |id| declared(id, parameters))
            });
            each.collect()
        }
        _ => Vec::new(),
    }
}

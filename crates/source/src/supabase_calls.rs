//! The supabase-js calls of an app, with as much of their arguments as the source spells out.

use std::collections::HashSet;

use oxc::allocator::Allocator;
use oxc::ast::AstKind;
use oxc::ast::ast::*;
use oxc::semantic::SymbolId;
use oxc::span::{GetSpan, Span};

use crate::app::App;
use crate::script::Script;
use crate::{Files, Lookup, Modules, Resolved, limits, nesting, paths};

const LIBRARY: &str = "@supabase/supabase-js";
const USE_ROWS: &str = "@/hooks/use-rows";
/// How many variables are followed from one expression. It also ends a cycle.
const MAX_HOPS: usize = 4;

/// One use of the back end, such as `supabase.from("notes").select("id")`.
#[derive(Clone, Debug, PartialEq)]
pub struct SupabaseCall {
    pub file: String,
    pub service: Service,
    /// The first one names what is used. For a table or a function, the rest of the chain follows.
    pub methods: Vec<MethodCall>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Service {
    /// `from(table)`
    Table,
    /// `rpc(function, arguments)`
    Function,
    /// `storage.from(bucket)`
    Bucket,
    /// `on("postgres_changes", filter)`
    Changes,
    /// The kit's `useRows(key, query, tables)`
    LiveRows,
}

#[derive(Clone, Debug, PartialEq)]
pub struct MethodCall {
    pub name: Spelled,
    pub arguments: Vec<Literal>,
}

/// A name or a string, and the bytes of the file that spell it.
#[derive(Clone, Debug, PartialEq)]
pub struct Spelled {
    pub text: String,
    pub range: std::ops::Range<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Text(Spelled),
    /// A template, with [`Literal::HOLE`] for each `${…}`.
    Template(Spelled),
    Object {
        entries: Vec<(Spelled, Literal)>,
        /// It has no other keys at run time.
        is_complete: bool,
    },
    List(Vec<Literal>),
    Unknown,
}

impl Literal {
    pub const HOLE: &str = "?";

    pub fn text(&self) -> Option<&Spelled> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn entries(&self) -> &[(Spelled, Literal)] {
        if let Self::Object { entries, .. } = self { entries } else { &[] }
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.entries().iter().rfind(|(name, _)| name.text == key).map(|(_, value)| value)
    }
}

/// Those in the files that the app's entry leads to. A chain that is kept in a variable comes again with each use.
pub fn supabase_calls(files: &Files) -> Vec<SupabaseCall> {
    let scripts = files.texts().filter(|(path, text)| paths::is_script(path) && text.len() <= limits::SCRIPT_BYTES);
    let collect = || {
        let (arena, modules) = (Allocator::default(), NoModules::default());
        let app = App::new(&arena, files.clone(), &modules);
        app.reachable_scripts().iter().flat_map(|script| Reader { app: &app, script }.calls()).collect()
    };
    nesting::with_stack_for(scripts.map(|(_, text)| text), collect).unwrap_or_default()
}

#[derive(Default)]
struct NoModules(Files);

impl Modules for NoModules {
    fn lookup(&self, _: &str) -> Lookup {
        Lookup::Opaque
    }

    fn packages(&self) -> Vec<String> {
        Vec::new()
    }

    fn kit(&self) -> &Files {
        &self.0
    }
}

struct Reader<'r, 'a> {
    app: &'r App<'a>,
    script: &'r Script<'a>,
}

fn spelled(text: &str, span: Span) -> Spelled {
    Spelled { text: text.into(), range: span.start as usize..span.end as usize }
}

/// `object.name(…)`
fn method<'a>(call: &'a CallExpression<'a>) -> Option<&'a StaticMemberExpression<'a>> {
    if let Expression::StaticMemberExpression(member) = call.callee.get_inner_expression() {
        Some(member)
    } else {
        None
    }
}

fn as_call<'a>(expression: &'a Expression<'a>) -> Option<&'a CallExpression<'a>> {
    if let Expression::CallExpression(call) = expression.get_inner_expression() { Some(call) } else { None }
}

/// What a chain of method calls starts from.
fn root<'a>(mut expression: &'a Expression<'a>) -> &'a Expression<'a> {
    while let Some(member) = as_call(expression).and_then(method) {
        expression = &member.object;
    }
    expression.get_inner_expression()
}

impl<'a> Reader<'_, 'a> {
    fn calls(&self) -> Vec<SupabaseCall> {
        let calls = self.script.calls.iter().copied();
        let continued: HashSet<Span> =
            calls.clone().filter_map(|call| Some(as_call(&method(call)?.object)?.span)).collect();
        let chains = calls.clone().filter(|call| !continued.contains(&call.span)).filter_map(|call| self.chain(call));
        let found = chains.chain(calls.filter_map(|call| self.subscription(call)));
        found.map(|(service, methods)| SupabaseCall { file: self.script.path.clone(), service, methods }).collect()
    }

    fn chain(&self, mut call: &'a CallExpression<'a>) -> Option<(Service, Vec<MethodCall>)> {
        let (mut links, mut hops) = (Vec::new(), 0..MAX_HOPS);
        let service = loop {
            let member = method(call)?;
            links.push((&member.property, call));
            match member.property.name.as_str() {
                "from" if self.is_storage(&member.object) => break Service::Bucket,
                "from" if self.is_client(&member.object, MAX_HOPS) => break Service::Table,
                "rpc" if self.is_client(&member.object, MAX_HOPS) => break Service::Function,
                _ => {}
            }
            call = match member.object.get_inner_expression() {
                Expression::Identifier(name) => hops.next().and(as_call(self.value_of(name, true)?))?,
                object => as_call(object)?,
            };
        };
        Some((service, links.into_iter().rev().map(|(name, call)| self.read(&name.name, name.span, call)).collect()))
    }

    fn subscription(&self, call: &'a CallExpression<'a>) -> Option<(Service, Vec<MethodCall>)> {
        if let Some(member) = method(call).filter(|member| member.property.name == "on") {
            let on = self.read("on", member.property.span, call);
            return (on.arguments.first()?.text()?.text == "postgres_changes").then(|| (Service::Changes, vec![on]));
        }
        let Expression::Identifier(callee) = &call.callee else { return None };
        let (source, imported) = self.import_of(callee)?;
        let is_kits = source == USE_ROWS && !matches!(self.app.resolve(self.script, source), Resolved::App(_));
        (is_kits && imported == "useRows").then(|| (Service::LiveRows, vec![self.read(imported, callee.span, call)]))
    }

    fn read(&self, name: &str, span: Span, call: &'a CallExpression<'a>) -> MethodCall {
        let literal = |argument: &'a Argument<'a>| argument.as_expression().map(|it| self.literal(it, MAX_HOPS));
        let mut arguments: Vec<_> = call.arguments.iter().map_while(literal).collect();
        // A spread may stand for any number of arguments.
        if arguments.len() < call.arguments.len() {
            arguments.resize(arguments.len() + 3, Literal::Unknown);
        }
        MethodCall { name: spelled(name, span), arguments }
    }

    fn is_storage(&self, expression: &'a Expression<'a>) -> bool {
        matches!(expression.get_inner_expression(), Expression::StaticMemberExpression(member)
            if member.property.name == "storage" && self.is_client(&member.object, MAX_HOPS))
    }

    fn is_client(&self, expression: &'a Expression<'a>, hops: usize) -> bool {
        let is_named = |name: &str| matches!(name, "supabase" | "supabaseClient");
        match expression.get_inner_expression() {
            _ if hops == 0 => false,
            Expression::StaticMemberExpression(member) => is_named(&member.property.name),
            // Its options may choose another schema.
            Expression::CallExpression(call) => {
                matches!(&call.callee, Expression::Identifier(callee)
                    if self.import_of(callee) == Some((LIBRARY, "createClient")))
                    && !self.script.source(call.span).contains("schema")
            }
            Expression::Identifier(name) => match (self.import_of(name), self.value_of(name, false)) {
                (Some((source, imported)), _) => {
                    self.imports_client(source, imported, hops).unwrap_or(is_named(imported))
                }
                (_, Some(value)) => self.is_client(value, hops - 1),
                _ => is_named(&name.name),
            },
            _ => false,
        }
    }

    /// `None` if it is not a variable that a script of the app declares.
    fn imports_client(&self, source: &str, imported: &str, hops: usize) -> Option<bool> {
        let script = self.app.imported_script(self.script, source)?;
        let reader = Reader { app: self.app, script: &script };
        let scoping = script.semantic.scoping();
        let symbol =
            scoping.iter_bindings_in(scoping.root_scope_id()).find(|it| scoping.symbol_name(*it) == imported)?;
        // Such as a proxy that makes the client on first use.
        let wraps_client = imported == "supabase" && script.text.contains(LIBRARY) && !script.text.contains("schema:");
        Some(wraps_client || reader.is_client(reader.initial_value(symbol)?, hops - 1))
    }

    fn symbol(&self, name: &IdentifierReference) -> Option<SymbolId> {
        self.script.semantic.scoping().get_reference(name.reference_id.get()?).symbol_id()
    }

    /// The specifier, and the name in that module.
    fn import_of(&self, name: &IdentifierReference) -> Option<(&'a str, &'a str)> {
        self.symbol(name).filter(|symbol| self.script.semantic.scoping().symbol_flags(*symbol).is_import())?;
        let (import, binding) =
            self.script.bindings().find(|(it, binding)| !it.is_reexport && name.name == binding.local)?;
        Some((import.source, binding.imported))
    }

    fn initial_value(&self, symbol: SymbolId) -> Option<&'a Expression<'a>> {
        let semantic = &self.script.semantic;
        match semantic.nodes().kind(semantic.scoping().symbol_declaration(symbol)) {
            AstKind::VariableDeclarator(it) if it.id.get_binding_identifier().is_some() => it.init.as_ref(),
            _ => None,
        }
    }

    /// The value of a variable that never gets another. With `may_grow`, `query = query.eq(…)` does not count as one.
    fn value_of(&self, name: &IdentifierReference, may_grow: bool) -> Option<&'a Expression<'a>> {
        let (symbol, nodes) = (self.symbol(name)?, self.script.semantic.nodes());
        let keeps_value = |reference: &oxc::semantic::Reference| match nodes.parent_kind(reference.node_id()) {
            AstKind::AssignmentExpression(assignment) if reference.is_write() => {
                may_grow
                    && matches!(root(&assignment.right), Expression::Identifier(it) if self.symbol(it) == Some(symbol))
            }
            parent => {
                let is_change = |kind| match kind {
                    AstKind::UnaryExpression(unary) => unary.operator.is_delete(),
                    AstKind::AssignmentExpression(it) => it.left.span() == parent.span(),
                    _ => false,
                };
                let is_wrapper = |kind: &AstKind| {
                    matches!(
                        kind,
                        AstKind::ParenthesizedExpression(_) | AstKind::TSAsExpression(_) | AstKind::ChainExpression(_)
                    )
                };
                !reference.is_write()
                    && !nodes
                        .ancestor_kinds(reference.node_id())
                        .filter(|it| !is_wrapper(it))
                        .nth(1)
                        .is_some_and(is_change)
            }
        };
        let value = self.initial_value(symbol)?;
        self.script.semantic.scoping().get_resolved_references(symbol).all(keeps_value).then_some(value)
    }

    fn literal(&self, expression: &'a Expression<'a>, hops: usize) -> Literal {
        match expression.get_inner_expression() {
            Expression::StringLiteral(text) => Literal::Text(spelled(&text.value, text.span)),
            Expression::TemplateLiteral(template) => {
                let parts: Vec<_> =
                    template.quasis.iter().map(|it| it.value.cooked.unwrap_or(it.value.raw).as_str()).collect();
                let text = spelled(&parts.join(Literal::HOLE), template.span);
                if template.expressions.is_empty() { Literal::Text(text) } else { Literal::Template(text) }
            }
            _ if hops == 0 => Literal::Unknown,
            Expression::Identifier(name) => match self.value_of(name, false).map(|it| self.literal(it, hops - 1)) {
                // Other code may have added to it.
                Some(Literal::Object { entries, .. }) => Literal::Object { entries, is_complete: false },
                value => value.unwrap_or(Literal::Unknown),
            },
            Expression::ArrayExpression(list) => {
                let items = list.elements.iter().filter_map(|item| item.as_expression());
                Literal::List(items.map(|item| self.literal(item, hops / 2)).collect())
            }
            Expression::ObjectExpression(object) => {
                let entry = |property: &'a ObjectPropertyKind<'a>| {
                    let property = property.as_property().filter(|it| !it.computed && !it.value.is_undefined())?;
                    let key = spelled(&property.key.static_name()?, property.key.span());
                    Some((key, self.literal(&property.value, hops / 2)))
                };
                let entries: Vec<_> = object.properties.iter().filter_map(entry).collect();
                Literal::Object { is_complete: entries.len() == object.properties.len(), entries }
            }
            _ => Literal::Unknown,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLIENT: &str = "import { createClient } from '@supabase/supabase-js';
        export const db = createClient(a, b), billing = createClient(a, b, { db: { schema: 'billing' } });";

    fn show(literal: &Literal) -> String {
        match literal {
            Literal::Text(it) | Literal::Template(it) => it.text.clone(),
            Literal::Object { entries, is_complete } => {
                let keys: Vec<_> = entries.iter().map(|(key, _)| key.text.as_str()).collect();
                format!("{{{}{}}}", keys.join(" "), if *is_complete { "" } else { "…" })
            }
            Literal::List(items) => format!("[{}]", items.iter().map(show).collect::<Vec<_>>().join(" ")),
            Literal::Unknown => "_".into(),
        }
    }

    fn read(code: &str) -> String {
        let app = format!(
            "import {{ supabase }} from '@/integrations/supabase/client'; import {{ db, billing }} from './db';
             import {{ useRows }} from '@/hooks/use-rows'; export default async function App() {{ {code} }}"
        );
        let files = [("App.tsx", &*app), ("db.ts", CLIENT), ("Unused.tsx", "supabase.from('dead').select()")];
        let method = |it: &MethodCall| {
            format!("{}({})", it.name.text, it.arguments.iter().map(show).collect::<Vec<_>>().join(","))
        };
        let call = |it: &SupabaseCall| {
            format!("{:?} {}", it.service, it.methods.iter().map(method).collect::<Vec<_>>().join("."))
        };
        supabase_calls(&Files::from_texts(files).unwrap()).iter().map(call).collect::<Vec<_>>().join("; ")
    }

    #[test]
    fn chains_are_read_through_casts_and_variables() {
        for (code, expected) in [
            ("await (supabase as any).from('a' as any).select(`b`).eq('c', d)", "Table from(a).select(b).eq(c,_)"),
            (
                "const T = 'a', row = { b: 1 }; db.from(T).insert([row, { c, ...d }])",
                "Table from(a).insert([{b…} {c…}])",
            ),
            (
                "let q = db.from('a').select(); q = q.or(`b.eq.${c}`)",
                "Table from(a).select(); Table from(a).select().or(b.eq.?)",
            ),
            ("let q = db.from('a'); q = other; q.select('b')", "Table from(a)"),
            ("const row = { b: 1 }; delete (row as any).b; db.from('a').update(row)", "Table from(a).update(_)"),
            ("supabase.rpc('f', { a, b: undefined })", "Function rpc(f,{a…})"),
            ("supabase.storage.from('a').remove(b)", "Bucket from(a).remove(_)"),
            ("c.on('postgres_changes', { table }, f).on('presence', {}, f)", "Changes on(postgres_changes,{table},_)"),
            ("useRows('k', f, ['a', b])", "LiveRows useRows(k,_,[a _])"),
        ] {
            assert_eq!(read(code), expected, "{code}");
        }
    }

    #[test]
    fn what_only_looks_like_a_query_is_left_out() {
        for code in [
            "Array.from('abc').filter(f); gsap.from('.box'); knex.from('a').select('b')",
            "billing.from('a').select(); supabase.schema('s').from('a').select()",
            "const supabase = { from: mock }; supabase.from('a').select()",
            "const useRows = f; useRows('k', f, ['a'])",
            "const a = b.select(), b = a.select(), c = c; c.from('a')",
        ] {
            assert_eq!(read(code), "", "{code}");
        }
    }

    #[test]
    fn fuzz_supabase_calls() {
        let sample = "const T = 'é', r = { a: [T, r] }; let q = supabase.from(T).insert([r]); q = q.or(`a.eq.${T}`);";
        vibeproof_fuzz::fuzz("supabase_calls", &[sample], |code| {
            let files = Files::from_texts([("App.tsx", code)]).unwrap();
            let calls = supabase_calls(&files);
            for name in calls.iter().flat_map(|call| &call.methods).map(|method| &method.name) {
                assert!(files.text("App.tsx").unwrap().get(name.range.clone()).is_some());
            }
            !calls.is_empty()
        });
    }
}

//! Cuts the icons that an app uses out of the whole set, which is bundled and indexed once.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Write;

use oxc::allocator::Allocator;
use oxc::ast::ast::*;
use oxc::ast_visit::Visit;
use oxc::parser::Parser;
use oxc::span::{GetSpan, SourceType};
use serde::{Deserialize, Serialize};
use serde_json::json;
use vibeproof_packages::{BundleJob, digest};

use crate::error::BuildStop;
use crate::library::Library;
use crate::transform::Usage;
use crate::{vendor, worker};

/// Its declarations have no side effects, so any that nothing refers to can go.
pub const PACKAGE: &str = "lucide-react";
/// Raise this when [`Index`] changes.
const FORMAT: &str = "2";

/// The top-level statements of a flat module, and which of them need which.
#[derive(Debug, Default, Serialize, Deserialize)]
struct Index {
    /// The start and end of each statement, and the statements that it needs.
    statements: Vec<(usize, usize, Vec<usize>)>,
    /// Statements that run for their effect.
    always: Vec<usize>,
    /// The local name behind each export, and the statement that declares it.
    exports: BTreeMap<String, (String, usize)>,
}

pub async fn module(library: &Library, usage: Usage) -> Result<String, BuildStop> {
    let arguments = ["main=lucide-react", "--bundle", "--format=esm", "--minify-whitespace", "--external:react"];
    let job = BundleJob {
        packages: vec![PACKAGE.into()],
        arguments: arguments.map(String::from).into(),
        ..BundleJob::default()
    };
    let bundle = library.packages.bundle(&library.tree, &job).await?;
    let (cache, key) = (
        library.packages.cache().clone(),
        digest([FORMAT, library.tree.key(), &format!("{job:?}"), vibeproof_packages::Tree::catalogue().key()]),
    );
    let cut = worker::run(move || {
        let code = bundle.text("main.js");
        let index = match cache.read("icons", &key).and_then(|json| serde_json::from_slice(&json).ok()) {
            Some(index) => index,
            None => {
                let index = Index::of(code);
                cache.write("icons", &key, &serde_json::to_vec(&index)?)?;
                index
            }
        };
        std::io::Result::Ok(index.cut(code, &usage))
    });
    let mut code = cut.await??;
    for specifier in vendor::REACT {
        code =
            code.replace(&format!("from{}", json!(specifier)), &format!("from\"./{}\"", vendor::file_name(specifier)));
    }
    Ok(code)
}

impl Index {
    fn of(code: &str) -> Self {
        let allocator = Allocator::default();
        let program = Parser::new(&allocator, code, SourceType::mjs()).parse().program;
        let mut declared = HashMap::new();
        for (at, statement) in program.body.iter().enumerate() {
            declared.extend(declared_names(statement).into_iter().map(|name| (name, at)));
        }
        let mut index = Self::default();
        let mut attached = Vec::new();
        for (at, statement) in program.body.iter().enumerate() {
            // esbuild gives no inner variable the name of an outer one that it needs, so names are enough.
            let mut mentions = Mentions::default();
            mentions.visit_statement(statement);
            let needs: Vec<_> = mentions.0.iter().filter_map(|name| declared.get(name.as_str()).copied()).collect();
            match statement {
                Statement::ExportNamedDeclaration(export) => {
                    index.exports.extend(export.specifiers.iter().filter_map(|it| {
                        let local = it.local.name().to_string();
                        let at = *declared.get(local.as_str())?;
                        Some((it.exported.name().to_string(), (local, at)))
                    }))
                }
                _ if !declared_names(statement).is_empty() => {}
                _ => match owner(statement).and_then(|name| declared.get(name)) {
                    Some(&owner) => attached.push((owner, at)),
                    None => index.always.push(at),
                },
            }
            index.statements.push((statement.span().start as usize, statement.span().end as usize, needs));
        }
        for (owner, at) in attached {
            index.statements[owner].2.push(at);
        }
        index
    }

    fn cut(&self, code: &str, usage: &Usage) -> String {
        let exports: Vec<_> =
            self.exports.iter().filter(|(name, _)| usage.everything || usage.names.contains(*name)).collect();
        let mut waiting: Vec<_> = exports.iter().map(|(_, (_, at))| *at).chain(self.always.iter().copied()).collect();
        let mut kept = BTreeSet::new();
        while let Some(at) = waiting.pop() {
            if kept.insert(at) {
                waiting.extend(&self.statements[at].2);
            }
        }
        let mut cut = format!("/*! {PACKAGE} | ISC licence */\n");
        for (start, end, _) in kept.into_iter().map(|at| &self.statements[at]) {
            let _ = writeln!(cut, "{}", &code[*start..*end]);
        }
        let list = exports.iter().map(|(name, (local, _))| format!("{local} as {name},"));
        cut + &format!("export{{{}}};", String::from_iter(list))
    }
}

fn declared_names<'s>(statement: &'s Statement) -> Vec<&'s str> {
    let bindings: Vec<&BindingIdentifier> = match statement {
        Statement::VariableDeclaration(list) => {
            list.declarations.iter().flat_map(|it| it.id.get_binding_identifiers()).collect()
        }
        Statement::FunctionDeclaration(function) => function.id.iter().collect(),
        Statement::ClassDeclaration(class) => class.id.iter().collect(),
        Statement::ImportDeclaration(import) => import.specifiers.iter().flatten().map(|it| it.local()).collect(),
        _ => Vec::new(),
    };
    bindings.into_iter().map(|binding| binding.name.as_str()).collect()
}

/// The only variable that a statement concerns: `data.node`, `Icon.displayName = …`, or esbuild's `__export(icons, …)`.
fn owner<'s>(statement: &'s Statement) -> Option<&'s str> {
    let Statement::ExpressionStatement(statement) = statement else { return None };
    let object = match &statement.expression {
        Expression::CallExpression(call) if call.callee.is_specific_id("__export") => {
            call.arguments.first()?.as_expression()?
        }
        Expression::AssignmentExpression(assignment) => assignment.left.as_member_expression()?.object(),
        other => other.as_member_expression()?.object(),
    };
    Some(object.get_identifier_reference()?.name.as_str())
}

#[derive(Default)]
struct Mentions(BTreeSet<String>);

impl<'a> Visit<'a> for Mentions {
    fn visit_identifier_reference(&mut self, reference: &IdentifierReference<'a>) {
        self.0.insert(reference.name.to_string());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SET: &str = "import{make}from\"react\";var all={};__export(all,{A:()=>A,B:()=>B});var shape=[1];all.node;\
        var A=make(shape);A.displayName=\"a\";var B=make([2]);export{A,A as Alias,B,all as icons};";

    fn cut(name: &str) -> String {
        Index::of(SET).cut(SET, &Usage { names: [name.into()].into(), ..Usage::default() }).lines().skip(1).collect()
    }

    #[test]
    fn an_icon_comes_with_what_it_needs_and_no_more() {
        let kept = "import{make}from\"react\";var shape=[1];var A=make(shape);A.displayName=\"a\";export{A as Alias,};";
        assert_eq!(cut("Alias"), kept);
    }

    #[test]
    fn the_table_of_icons_brings_them_all() {
        assert!(["__export(all", "var A=", "var B="].iter().all(|part| cut("icons").contains(part)));
    }
}

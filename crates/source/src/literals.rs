//! The names and the literal values that an app's own source holds.

use std::collections::HashSet;

use oxc::allocator::Allocator;
use oxc::ast::AstKind;
use oxc::ast_visit::Visit;

use crate::{Files, is_script, nesting, parse};

/// Identifiers, strings, numbers, and the fixed parts of templates and JSX. A script that does not parse gives none.
pub fn names_and_literals(files: &Files) -> HashSet<String> {
    let as_script = |(path, text): (&str, &str)| match path {
        _ if is_script(path) => Some((path.to_owned(), text.to_owned())),
        _ if path.ends_with(".json") && !path.ends_with("lock.json") => Some(("data.js".into(), format!("({text})"))),
        _ => None,
    };
    let scripts: Vec<(String, String)> = files.texts().filter_map(as_script).collect();
    let collect = || {
        let mut found = Collector::default();
        for (path, text) in &scripts {
            if let Ok(program) = parse::parse(&Allocator::default(), path, text) {
                found.visit_program(program);
            }
        }
        found.0
    };
    nesting::with_stack_for(scripts.iter().map(|(_, text)| text.as_str()), collect).unwrap_or_default()
}

#[derive(Default)]
struct Collector(HashSet<String>);

impl<'a> Visit<'a> for Collector {
    fn enter_node(&mut self, node: AstKind<'a>) {
        self.0.insert(match node {
            AstKind::IdentifierName(it) => it.name.to_string(),
            AstKind::IdentifierReference(it) => it.name.to_string(),
            AstKind::BindingIdentifier(it) => it.name.to_string(),
            AstKind::JSXIdentifier(it) => it.name.to_string(),
            AstKind::StringLiteral(it) => it.value.to_string(),
            AstKind::TemplateElement(it) => it.value.raw.to_string(),
            AstKind::JSXText(it) => it.value.split_whitespace().collect::<Vec<_>>().join(" "),
            AstKind::NumericLiteral(it) => it.value.to_string(),
            _ => return,
        });
    }
}

#[test]
fn code_and_data_count_and_comments_do_not() {
    let app = "// milk\nconst columns = { done: 2.50 }; use(`note:${id}`, 'a b'); <option>\n Low\n risk </option>";
    let found = names_and_literals(&Files::from_texts([("App.tsx", app), ("seed.json", r#"{"kind":"nut"}"#)]).unwrap());
    for expected in ["columns", "done", "2.5", "note:", "a b", "Low risk", "nut"] {
        assert!(found.contains(expected), "{expected}");
    }
    assert!(!found.contains("milk") && !found.contains("risk"));
}

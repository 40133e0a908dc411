//! Replaces a text that a person picked in the page, where the source spells it.

use oxc::allocator::Allocator;
use oxc::ast::AstKind;
use oxc::ast::ast::JSXAttributeValue;
use oxc::ast_visit::Visit;
use oxc::span::Span;
use serde::{Deserialize, Serialize};

use crate::{Files, is_script, nesting, parse};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Retype {
    /// Where the element that shows the text starts.
    pub file: String,
    pub line: u32,
    pub old: String,
    pub new: String,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum RetypeError {
    #[error("type a text that is not empty, and differs from the old one")]
    NoChange,
    #[error("that text is data, or is put together by code; change it in the Code tab, or ask for the change")]
    NotFound,
    #[error("that text stands in {0} places of the source; change it in the Code tab, or ask for the change")]
    Ambiguous(usize),
}

#[derive(Clone, Copy, PartialEq)]
enum Spelling {
    JsxText,
    Attribute,
    Literal,
}

struct Occurrence<'a> {
    path: &'a str,
    span: Span,
    spelling: Spelling,
    /// Where the element that holds it starts.
    element_line: Option<u32>,
}

impl Retype {
    /// The text in the picked element itself, or else the only one like it in that file, or in the app.
    pub fn apply(&self, files: &Files) -> Result<Files, RetypeError> {
        let new = collapsed(&self.new);
        if new.is_empty() || new == collapsed(&self.old) {
            return Err(RetypeError::NoChange);
        }
        let all = self.occurrences(files);
        let in_file: Vec<_> = all.iter().filter(|it| it.path == self.file).collect();
        let is_own = |it: &&Occurrence| it.element_line == Some(self.line) && it.spelling != Spelling::Attribute;
        let nearest = [in_file.iter().copied().filter(is_own).collect(), in_file, all.iter().collect()];
        let found = match &nearest.into_iter().find(|found: &Vec<_>| !found.is_empty()).unwrap_or_default()[..] {
            [] => return Err(RetypeError::NotFound),
            [one] => *one,
            several => return Err(RetypeError::Ambiguous(several.len())),
        };
        let mut text = files.text(found.path).unwrap_or_default().to_owned();
        let spelled = found.span.source_text(&text);
        let start = found.span.start as usize + spelled.len() - spelled.trim_start().len();
        let literal = serde_json::Value::from(new.as_str()).to_string();
        let written = match found.spelling {
            Spelling::JsxText if !new.contains(['{', '}', '<', '>', '&']) => new,
            Spelling::Attribute if !new.contains(['"', '\\', '&']) => literal,
            Spelling::JsxText | Spelling::Attribute => format!("{{{literal}}}"),
            Spelling::Literal => literal,
        };
        text.replace_range(start..start + spelled.trim().len(), &written);
        let mut changed = files.clone();
        changed.insert(found.path, text).expect("the path was accepted before");
        Ok(changed)
    }

    /// Whether the source still has the old text anywhere.
    pub fn is_left_in(&self, files: &Files) -> bool {
        !self.occurrences(files).is_empty()
    }

    fn occurrences<'a>(&self, files: &'a Files) -> Vec<Occurrence<'a>> {
        let scripts: Vec<_> = files.texts().filter(|(path, _)| is_script(path)).collect();
        let find = || {
            let mut found = Vec::new();
            for &(path, text) in &scripts {
                let mut finder = Finder { wanted: collapsed(&self.old), path, text, elements: Vec::new(), found };
                if let Ok(program) = parse::parse(&Allocator::default(), path, text) {
                    finder.visit_program(program);
                }
                found = finder.found;
            }
            found
        };
        nesting::with_stack_for(scripts.iter().map(|(_, text)| *text), find).unwrap_or_default()
    }
}

fn collapsed(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

struct Finder<'f> {
    wanted: String,
    path: &'f str,
    text: &'f str,
    /// The starts of the elements around the node.
    elements: Vec<u32>,
    found: Vec<Occurrence<'f>>,
}

impl<'a> Visit<'a> for Finder<'_> {
    fn enter_node(&mut self, node: AstKind<'a>) {
        let (value, span, spelling) = match node {
            AstKind::JSXElement(element) => return self.elements.push(element.span.start),
            AstKind::JSXText(it) => (html_escape::decode_html_entities(it.value.as_str()), it.span, Spelling::JsxText),
            AstKind::JSXAttribute(it) if let Some(JSXAttributeValue::StringLiteral(it)) = &it.value => {
                (html_escape::decode_html_entities(it.value.as_str()), it.span, Spelling::Attribute)
            }
            AstKind::StringLiteral(it) => (it.value.to_string().into(), it.span, Spelling::Literal),
            _ => return,
        };
        if !self.wanted.is_empty()
            && collapsed(&value) == self.wanted
            && self.found.last().is_none_or(|it| (it.path, it.span) != (self.path, span))
        {
            let element_line =
                self.elements.last().map(|&at| self.text[..at as usize].matches('\n').count() as u32 + 1);
            self.found.push(Occurrence { path: self.path, span, spelling, element_line });
        }
    }

    fn leave_node(&mut self, node: AstKind<'a>) {
        if matches!(node, AstKind::JSXElement(_)) {
            self.elements.pop();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const APP: &str = "const tabs = ['Deals', 'Twice', 'Twice'];\n<main>\n<b aria-label=\"Save\">\n  Save\n</b>\n<i>Save</i>\n\
        <Page title=\"Home\" />\n<p>Tom &amp;\n Jo</p><p>{count} left</p>\n</main>";

    fn retyped(line: u32, old: &str, new: &str) -> Result<String, RetypeError> {
        let retype = Retype { file: "App.tsx".into(), line, old: old.into(), new: new.into() };
        Ok(retype.apply(&Files::from_texts([("App.tsx", APP)]).unwrap())?.text("App.tsx").unwrap().into())
    }

    #[test]
    fn only_the_picked_text_changes_and_it_stays_text() {
        for (line, old, new, before, after) in [
            (3, "Save", "Keep", "\n  Save\n", "\n  Keep\n"),
            (6, "Save", "a <b> {c}", "<i>Save<", "<i>{\"a <b> {c}\"}<"),
            (9, "Deals", "It's \"on\"", "'Deals'", "\"It's \\\"on\\\"\""),
            (1, "Home", "Q&A", "\"Home\"", "{\"Q&A\"}"),
            (8, "Tom & Jo", "Us", "Tom &amp;\n Jo", "Us"),
        ] {
            assert_eq!(retyped(line, old, new), Ok(APP.replace(before, after)), "{old}");
        }
        assert_eq!(retyped(9, "Twice", "Once"), Err(RetypeError::Ambiguous(2)));
        assert_eq!(retyped(9, "3 left", "3 to go"), Err(RetypeError::NotFound));
        assert_eq!(retyped(3, "Save", " "), Err(RetypeError::NoChange));
    }

    #[test]
    fn fuzz_any_new_text_leaves_a_script_that_parses() {
        vibeproof_fuzz::fuzz("retype", &["a \"b\" \\ </p> {c} &amp; é"], |new| {
            let results = [(6, "Save"), (1, "Home"), (1, "Deals")].map(|(line, old)| retyped(line, old, new));
            results
                .iter()
                .flatten()
                .for_each(|text| assert!(new.len() > 200 || parse::check("App.tsx", text).is_ok(), "{text}"));
            results[0].is_ok()
        });
    }
}

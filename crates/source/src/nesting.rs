//! Keeps deeply nested code from overflowing the stack.
//!
//! The parser recurses without a bound, so it runs on a stack sized for the worst that its input could be.
//! Only the pages that it touches take memory. What it returns is then measured against the stated limit.

use oxc::ast::ast::*;
use oxc::ast_visit::{Visit, walk};
use oxc::span::GetSpan;

use crate::{Diagnostic, DiagnosticKind, limits};

const STACK_PER_TOKEN: usize = 2 << 10;
const STACK_PER_BRACKET: usize = 8 << 10;
/// Brackets in strings and generics inflate a count that is made without parsing, so it gets this much slack.
const ROUGH_NESTING: usize = 10 * limits::NESTING;

/// Runs `work` on a stack deep enough to parse any one of `texts`.
pub(crate) fn with_stack_for<'a, T: Send>(
    texts: impl IntoIterator<Item = &'a str>,
    work: impl FnOnce() -> T + Send,
) -> Result<T, Box<Diagnostic>> {
    let size = limits::STACK_BYTES + texts.into_iter().map(worst_stack).max().unwrap_or(0);
    std::thread::scope(|scope| match std::thread::Builder::new().stack_size(size).spawn_scoped(scope, work) {
        Ok(thread) => Ok(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))),
        Err(error) => {
            let message = format!("the code is too large to parse safely in this machine's memory: {error}");
            Err(Diagnostic::new(DiagnosticKind::Format, "limit", message)
                .with_suggestion("Split the largest file.")
                .into())
        }
    })
}

fn worst_stack(text: &str) -> usize {
    let text = &text[..rough_excess(text).unwrap_or(text.len())];
    let mut size = 0;
    let mut was_word = false;
    for byte in text.bytes() {
        let is_word = byte.is_ascii_alphanumeric();
        size += match byte {
            b'(' | b'[' | b'{' | b'<' => STACK_PER_BRACKET,
            _ if byte.is_ascii_punctuation() || is_word && !was_word => STACK_PER_TOKEN,
            // The first byte of a character outside ASCII, which may be a name of its own.
            0xc0.. => STACK_PER_TOKEN / 4,
            _ => 0,
        };
        was_word = is_word;
    }
    size
}

/// Where brackets, tags or prefix operators pile up so far that parsing is not worth starting.
pub(crate) fn rough_excess(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let (mut brackets, mut tags, mut operators) = (0_usize, 0_usize, 0_usize);
    (0..bytes.len()).find(|&at| {
        match (bytes[at], bytes.get(at + 1)) {
            (b'(' | b'[' | b'{', _) => brackets += 1,
            (b')' | b']' | b'}', _) => brackets = brackets.saturating_sub(1),
            (b'<', Some(b'/')) | (b'/', Some(b'>')) => tags = tags.saturating_sub(1),
            (b'<', Some(next)) if next.is_ascii_alphabetic() || *next == b'>' => tags += 1,
            (b'!' | b'~' | b'?' | b'>', _) => operators += 1,
            (b',' | b';' | b'\n' | b'/', _) => operators = 0,
            _ => {}
        }
        brackets.max(tags).max(operators) > ROUGH_NESTING
    })
}

/// Where `program` is nested past the limit.
pub(crate) fn excess(program: &Program) -> Option<usize> {
    let mut gauge = DepthCounter::default();
    gauge.visit_program(program);
    gauge.excess
}

#[derive(Default)]
struct DepthCounter {
    depth: usize,
    excess: Option<usize>,
}

macro_rules! measure {
    ($($visit:ident $walk:ident $node:ident;)*) => {$(
        fn $visit(&mut self, node: &$node<'a>) {
            if self.depth == limits::NESTING {
                self.excess.get_or_insert(node.span().start as usize);
                return;
            }
            self.depth += 1;
            walk::$walk(self, node);
            self.depth -= 1;
        }
    )*};
}

/// Every cycle in the grammar passes through one of these nodes.
impl<'a> Visit<'a> for DepthCounter {
    measure! {
        visit_expression walk_expression Expression;
        visit_statement walk_statement Statement;
        visit_jsx_child walk_jsx_child JSXChild;
        visit_jsx_attribute_value walk_jsx_attribute_value JSXAttributeValue;
        visit_jsx_member_expression walk_jsx_member_expression JSXMemberExpression;
        visit_binding_pattern walk_binding_pattern BindingPattern;
        visit_assignment_target walk_assignment_target AssignmentTarget;
        visit_ts_type walk_ts_type TSType;
        visit_ts_type_name walk_ts_type_name TSTypeName;
        visit_ts_import_type_qualifier walk_ts_import_type_qualifier TSImportTypeQualifier;
        visit_ts_namespace_declaration walk_ts_namespace_declaration TSNamespaceDeclaration;
    }
}

//! Marks elements with the line that wrote them, so that a click in a preview leads to the source.

use std::collections::HashSet;

use oxc::allocator::Allocator;
use oxc::ast::ast::*;
use oxc::ast::builder::AstBuilder;
use oxc::ast_visit::{VisitMut, walk_mut};
use oxc::span::SPAN;

/// A list, since react-three-fiber's elements are lower case too, and it reads `data-source` as a path into an object.
/// `audio`, `line` and `path` are left out as being both.
const DOM_ELEMENTS: &str = "a abbr address article aside b blockquote button canvas caption circle cite code dd del \
    details dialog div dl dt ellipse em fieldset figcaption figure footer form g h1 h2 h3 h4 h5 h6 header hr i iframe \
    img input ins kbd label legend li main mark menu meter nav ol option output p picture polygon polyline pre \
    progress q rect s samp search section select small span strong sub summary sup svg table tbody td textarea tfoot \
    th thead time tr u ul video";

/// Whether a module's components hand unknown props on to a DOM element.
fn passes_props_on(specifier: &str) -> bool {
    specifier.contains("/ui/") || specifier == "lucide-react"
}

pub fn tag<'a>(allocator: &'a Allocator, program: &mut Program<'a>, path: &str) {
    let mut components = HashSet::new();
    for statement in &program.body {
        if let Statement::ImportDeclaration(import) = statement
            && passes_props_on(&import.source.value)
        {
            components.extend(import.specifiers.iter().flatten().map(|specifier| specifier.local().name.to_string()));
        }
    }
    let line_ends = program.source_text.match_indices('\n').map(|(at, _)| at as u32).collect();
    Tagger { allocator, path, line_ends, components }.visit_program(program);
}

struct Tagger<'a, 'p> {
    allocator: &'a Allocator,
    path: &'p str,
    line_ends: Vec<u32>,
    components: HashSet<String>,
}

impl<'a> VisitMut<'a> for Tagger<'a, '_> {
    fn visit_jsx_opening_element(&mut self, element: &mut JSXOpeningElement<'a>) {
        walk_mut::walk_jsx_opening_element(self, element);
        let is_dom = |name: &str| DOM_ELEMENTS.split(' ').any(|known| known == name);
        let reaches_dom = match &element.name {
            JSXElementName::Identifier(name) => is_dom(&name.name),
            JSXElementName::IdentifierReference(name) => self.components.contains(name.name.as_str()),
            // As in `motion.div`.
            JSXElementName::MemberExpression(member) => is_dom(&member.property.name),
            _ => false,
        };
        if reaches_dom {
            let line = self.line_ends.partition_point(|&end| end < element.span.start) + 1;
            let place = self.allocator.alloc_str(&format!("{}:{line}", self.path.replace('&', "&amp;")));
            let builder = AstBuilder::new(self.allocator);
            let name = JSXAttributeName::new_identifier(SPAN, "data-source", &builder);
            let value = JSXAttributeValue::new_string_literal(SPAN, place, None, &builder);
            // First, so that the tag of a caller who spreads props here wins.
            element.attributes.insert(0, JSXAttributeItem::new_attribute(SPAN, name, Some(value), &builder));
        }
    }
}

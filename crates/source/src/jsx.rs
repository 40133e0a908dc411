//! Questions about JSX elements, and about whether a name is used as an icon.

use oxc::ast::AstKind;
use oxc::ast::ast::*;
use oxc::span::GetSpan;

use crate::script::{Role, Script, Use};
use crate::text::is_one_of;

pub(crate) const LUCIDE: &str = "lucide-react";
const ICON_ATTRIBUTES: &str =
    "className class size color strokeWidth absoluteStrokeWidth fill stroke style width height key onClick role";

pub(crate) fn is_icon_package(specifier: &str) -> bool {
    [LUCIDE, "react-icons/", "@heroicons/", "@radix-ui/react-icons"].iter().any(|start| specifier.starts_with(start))
}

pub(crate) fn attributes<'a>(element: &'a JSXElement<'a>) -> impl Iterator<Item = (&'a str, &'a JSXAttribute<'a>)> {
    let named = element.opening_element.attributes.iter().filter_map(JSXAttributeItem::as_attribute);
    named.map(|attribute| (attribute.name.get_identifier().name.as_str(), attribute))
}

pub(crate) fn attribute<'a>(element: &'a JSXElement<'a>, name: &str) -> Option<&'a JSXAttribute<'a>> {
    attributes(element).find(|(found, _)| *found == name).map(|(_, attribute)| attribute)
}

/// Whether the element is one of HTML's or SVG's, and not a component or a custom element.
pub(crate) fn is_native(element: &JSXElement) -> bool {
    matches!(&element.opening_element.name, JSXElementName::Identifier(name) if !name.name.contains('-'))
}

/// Whether an icon could stand at this use.
pub(crate) fn could_be_icon(script: &Script, used: &Use) -> bool {
    match used.role {
        Role::Icon => true,
        Role::Tag(element) => {
            let fits = |(name, _): (&str, _)| {
                is_one_of(name, ICON_ATTRIBUTES) || name.starts_with("aria-") || name.starts_with("data-")
            };
            element.children.is_empty() && attributes(element).all(fits) && holder(script, used) != Some("element")
        }
        _ => false,
    }
}

/// Whether the use says that it is an icon, which a bare `<Settings />` in a page does not.
pub(crate) fn is_plainly_icon(script: &Script, used: &Use) -> bool {
    let is_styled = used.element().is_none_or(|element| attributes(element).any(|(name, _)| name != "key"));
    let is_in_control = holder(script, used).is_some_and(|holder| {
        holder.to_lowercase().ends_with("icon")
            || is_one_of(holder, "a button Button Link NavLink label span p h1 h2 h3 h4 li")
    });
    could_be_icon(script, used) && (is_styled || is_in_control)
}

/// The name of the attribute, property or element that an element stands directly in.
fn holder<'a>(script: &Script<'a>, used: &Use) -> Option<&'a str> {
    script.semantic.nodes().ancestor_kinds(used.node).skip(2).find_map(|kind| match kind {
        AstKind::JSXAttribute(attribute) => Some(script.source(attribute.name.span())),
        AstKind::ObjectProperty(property) => Some(script.source(property.key.span())),
        AstKind::JSXElement(element) => Some(script.source(element.opening_element.name.span())),
        _ => None,
    })
}

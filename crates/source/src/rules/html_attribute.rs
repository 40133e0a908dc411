//! Rewrites HTML attributes that React ignores or throws on: `class`, `for`, `onclick` and a `style` string.

use oxc::ast::ast::*;
use oxc::span::GetSpan;

use crate::app::App;
use crate::fix::Fix;
use crate::jsx;
use crate::script::Script;

const REACT_NAMES: &str = "onClick onChange onInput onSubmit onKeyDown onKeyUp onFocus onBlur onMouseDown onMouseUp onMouseMove \
    onMouseEnter onMouseLeave tabIndex readOnly maxLength autoFocus autoComplete colSpan rowSpan className htmlFor";

pub(super) fn find(_: &App, script: &Script) -> Vec<Fix> {
    let elements = script.elements.iter().filter(|element| jsx::is_native(element));
    let attributes =
        elements.flat_map(|element| jsx::attributes(element).map(move |(name, attribute)| (*element, name, attribute)));
    let fixes = attributes.filter_map(|(element, name, attribute)| {
        let text = attribute.value.as_ref().and_then(JSXAttributeValue::as_string_literal);
        let new = match name {
            _ if name.contains(char::is_uppercase) => return None,
            "style" => {
                let fix = Fix::new(script, attribute.span, "made a `style` string an object");
                return text.and_then(|text| Some(fix.replace(text.span, style_object(&text.value)?)));
            }
            "class" => "className",
            "for" => "htmlFor",
            _ if name.starts_with("on") && text.is_some() => return None,
            _ => {
                REACT_NAMES.split_ascii_whitespace().find(|known| known.eq_ignore_ascii_case(name) && *known != name)?
            }
        };
        let fix = Fix::new(script, attribute.span, format!("renamed `{name}` to `{new}`"));
        jsx::attribute(element, new).is_none().then(|| fix.replace(attribute.name.span(), new))
    });
    fixes.collect()
}

fn style_object(style: &str) -> Option<String> {
    let properties = style.split(';').filter(|declaration| !declaration.trim().is_empty()).map(|declaration| {
        let (name, value) = declaration
            .split_once(':')
            .filter(|(_, value)| value.matches('(').count() == value.matches(')').count())?;
        let name = name.trim();
        let mut words = name.split('-');
        let first = words.next()?.to_owned();
        let key = if name.starts_with("--") {
            format!("{name:?}")
        } else {
            words.try_fold(first, |key, word| Some(key + &word.get(..1)?.to_uppercase() + &word[1..]))?
        };
        Some(format!("{key}: {}", serde_json::Value::from(value.trim())))
    });
    Some(format!("{{{{ {} }}}}", properties.collect::<Option<Vec<_>>>()?.join(", ")))
}

#[cfg(test)]
mod tests {
    use crate::testing::{fixes, leaves};

    #[test]
    fn cases() {
        fixes(
            "html-attribute",
            "export default () => <label class='a' for='b' onclick={alert} style='font-size: 2em; --gap: 1px;' />;",
            "export default () => <label className='a' htmlFor='b' onClick={alert} style={{ fontSize: \"2em\", \"--gap\": \"1px\" }} />;",
        );
        leaves("const A = () => 1;\nexport default () => <my-tag class='a'><A style='bold' for='b' /></my-tag>;");
    }
}

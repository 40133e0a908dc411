//! Rewrites the Tailwind 3 classes that Tailwind 4 silently ignores: `bg-opacity-50` and `w-[--size]`.

use oxc::ast::AstKind;
use oxc::span::GetSpan;

use crate::app::App;
use crate::fix::Fix;
use crate::pattern::regex;
use crate::script::Script;

pub(super) fn find(app: &App, script: &Script) -> Vec<Fix> {
    if !script.text.contains("-opacity-") && !script.text.contains("-[--") || app.modules.uses_tailwind_3() {
        return Vec::new();
    }
    let nodes = script.semantic.nodes();
    let is_classes = |kind: AstKind| match kind {
        AstKind::JSXAttribute(attribute) => script.source(attribute.name.span()).to_lowercase().contains("class"),
        AstKind::CallExpression(call) => matches!(script.source(call.callee.span()), "cn" | "clsx" | "cva" | "twMerge"),
        _ => false,
    };
    let lists = nodes.iter_enumerated().filter_map(|(id, node)| {
        let span = match node.kind() {
            AstKind::StringLiteral(string) => string.span.shrink(1),
            AstKind::TemplateElement(part) => part.span,
            _ => return None,
        };
        let new = modernized(script.source(span)).filter(|_| nodes.ancestor_kinds(id).any(is_classes))?;
        Some(Fix::new(script, span, "rewrote Tailwind 3 classes").replace(span, new))
    });
    lists.collect()
}

/// The list of classes as Tailwind 4 needs it, if that differs.
pub(super) fn modernized(list: &str) -> Option<String> {
    let mut classes: Vec<String> = regex!(r"-\[(--[\w-]+)\]")
        .replace_all(list, "-($1)")
        .split_inclusive(char::is_whitespace)
        .map(Into::into)
        .collect();
    for index in 0..classes.len() {
        let class = classes[index].clone();
        let Some(found) = regex!(r"^(.*:)?(bg|text|border|ring|divide|placeholder)-opacity-(\d+)\s?$").captures(&class)
        else {
            continue;
        };
        let (variant, kind) = (found.get(1).map_or("", |variant| variant.as_str()), &found[2]);
        let color_under = |variant: &str| {
            classes.iter().enumerate().find_map(|(at, class)| {
                let value = class.strip_prefix(variant)?.strip_prefix(kind)?;
                let color = regex!(r"^-(black|white|primary|secondary|[a-z]{3,}-\d{2,3}|\[#\w+\])(/\d+)?\s?$")
                    .captures(value)?;
                (!color[1].starts_with("opacity")).then(|| (at, color[1].to_owned()))
            })
        };
        let with_alpha =
            |color: &str, old: &str| format!("{variant}{kind}-{color}/{}{}", &found[3], &old[old.trim_end().len()..]);
        if let Some((at, color)) = color_under(variant) {
            classes[at] = with_alpha(&color, &classes[at]);
            classes[index].clear();
        } else if let Some((_, color)) = color_under("") {
            classes[index] = with_alpha(&color, &class);
        }
    }
    let new = classes.concat();
    let new = if list.ends_with(char::is_whitespace) { &new } else { new.trim_end() };
    (new != list).then(|| new.into())
}

#[cfg(test)]
mod tests {
    use crate::testing::{fixes, leaves};

    #[test]
    fn cases() {
        let app = |classes: &str| format!("export default (a) => <p className={classes} />;");
        fixes("tailwind-classes", &app("'fixed bg-black p-2 bg-opacity-50'"), &app("'fixed bg-black/50 p-2'"));
        fixes(
            "tailwind-classes",
            &app("{`bg-red-500 bg-opacity-20 hover:bg-opacity-30 ${a}`}"),
            &app("{`bg-red-500/20 hover:bg-red-500/30 ${a}`}"),
        );
        fixes("tailwind-classes", &app("'w-[--size] [--size:2px]'"), &app("'w-(--size) [--size:2px]'"));
        leaves(&app("{`${a} bg-opacity-50 opacity-50`}"));
        leaves("export default () => <p title='bg-black bg-opacity-50'>bg-black bg-opacity-50</p>;");
    }
}

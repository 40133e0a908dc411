//! Takes `async` off a component that awaits nothing. Only a server can render an async one.

use oxc::span::Span;

use crate::app::App;
use crate::fix::Fix;
use crate::pattern::regex;
use crate::script::Script;

pub(super) fn find(_: &App, script: &Script) -> Vec<Fix> {
    if !script.text.contains("async function") {
        return Vec::new();
    }
    let fixes = script.components().filter_map(|component| {
        let code = script.source(component.span);
        let keyword = regex!(r"^(?:export )?(?:default )?(async )function")
            .captures(code)
            .filter(|_| !code.contains("await "))?
            .get(1)?;
        let span = Span::sized(component.span.start + keyword.start() as u32, keyword.len() as u32);
        Some(Fix::new(script, span, format!("made `{}` a plain component", component.name)).replace(span, ""))
    });
    fixes.collect()
}

#[cfg(test)]
mod tests {
    use crate::testing::{fixes, leaves};

    #[test]
    fn cases() {
        fixes(
            "async-component",
            "export default async function Page() { return <p />; }",
            "export default function Page() { return <p />; }",
        );
        leaves("async function toRow() { return <p />; }\nexport default () => toRow;");
    }
}

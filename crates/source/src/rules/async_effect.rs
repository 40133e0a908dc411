//! Wraps an `async` effect, whose promise React would call as the clean-up and crash.

use oxc::ast::ast::Argument;
use oxc::span::GetSpan;

use crate::app::App;
use crate::fix::Fix;
use crate::script::Script;

pub(super) fn find(_: &App, script: &Script) -> Vec<Fix> {
    let effects =
        script.calls.iter().filter(|call| matches!(script.source(call.callee.span()), "useEffect" | "React.useEffect"));
    let fixes = effects.filter_map(|call| {
        let Argument::ArrowFunctionExpression(effect) = call.arguments.first()? else { return None };
        // A clean-up that it returns would be lost.
        (effect.r#async && !script.source(effect.span).contains("return () =>")).then(|| {
            Fix::new(script, effect.span, "ran an async effect inside a plain one")
                .insert(effect.span.start, "() => void (")
                .insert(effect.span.end, ")()")
        })
    });
    fixes.collect()
}

#[cfg(test)]
mod tests {
    use crate::testing::{fixes, leaves};

    #[test]
    fn cases() {
        let app = |effect: &str| {
            format!("import {{ useEffect }} from 'react';\nexport default () => useEffect({effect}, []);")
        };
        fixes("async-effect", &app("async () => { await 1; }"), &app("() => void (async () => { await 1; })()"));
        leaves(&app("() => { (async () => {})(); }"));
    }
}

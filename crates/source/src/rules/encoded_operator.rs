//! Decodes `a &lt; b` where it happens to parse, as `a & lt; b`.

use oxc::span::Span;

use crate::app::App;
use crate::fix::Fix;
use crate::script::Script;

pub(super) fn find(_: &App, script: &Script) -> Vec<Fix> {
    let fixes = [("lt", "<"), ("gt", ">")].into_iter().flat_map(|(name, operator)| {
        let spans = script
            .free
            .get(name)
            .into_iter()
            .flatten()
            .map(|used| Span::new(used.span.start.saturating_sub(1), used.span.end + 1));
        let entities = spans
            .filter(move |span| script.text.get(span.start as usize..span.end as usize) == Some(&format!("&{name};")));
        entities.map(move |span| Fix::new(script, span, format!("decoded `&{name};` in code")).replace(span, operator))
    });
    fixes.collect()
}

#[cfg(test)]
mod tests {
    use crate::testing::fixes;

    #[test]
    fn cases() {
        fixes(
            "encoded-operator",
            "export default (a) => { return a &lt; 3; };",
            "export default (a) => { return a < 3; };",
        );
    }
}

//! Declares as a utility a class of the app's own that `@apply` names. Tailwind 3 took any class in a layer.

use oxc::span::Span;

use crate::app::App;
use crate::fix::Fix;
use crate::pattern::regex;

pub(super) fn find(app: &App, path: &str, text: &str) -> Vec<Fix> {
    if !text.contains("@apply") || app.modules.uses_tailwind_3() {
        return Vec::new();
    }
    let lists = regex!(r"@apply ([^;}]+)").captures_iter(text).filter_map(|found| found.get(1));
    let applied: Vec<_> =
        lists.flat_map(|list| list.as_str().split_whitespace()).filter_map(|class| class.rsplit(':').next()).collect();
    let mut fixes = Vec::new();
    for rule in regex!(r"\.([a-z][\w-]*)\s*\{([^{}]*)\}").captures_iter(text) {
        let (name, body, whole) = (&rule[1], &rule[2], rule.get_match());
        let before = text[..whole.start()].trim_end();
        let is_whole_selector = before.is_empty() || before.ends_with(['{', '}', ';', '/']);
        let is_only_rule =
            text.matches(&format!(".{name} {{")).count() + text.matches(&format!(".{name}{{")).count() == 1;
        if applied.contains(&name)
            && is_whole_selector
            && is_only_rule
            && !body.split([' ', ';']).any(|class| class == name)
        {
            let span = Span::new(whole.start() as u32, whole.end() as u32);
            let fix =
                Fix::in_file(path, span.start, format!("declared `.{name}` with @utility, so that @apply finds it"));
            fixes.push(fix.remove(text, span).insert(text.len() as u32, format!("\n@utility {name} {{{body}}}\n")));
        }
    }
    fixes
}

#[cfg(test)]
mod tests {
    use crate::testing::{fixes_among, leaves_among};

    #[test]
    fn cases() {
        let app = ("App.tsx", "import './a.css';\nexport default () => 1;");
        let old = "@layer components {\n  .btn { @apply p-2; }\n  .red { @apply btn; }\n}\n";
        fixes_among(
            "applied-class",
            &[("a.css", old), app],
            "@layer components {\n  .red { @apply btn; }\n}\n\n@utility btn { @apply p-2; }\n",
        );
        leaves_among(&[("a.css", "nav .flex { gap: 0 }\n.row { @apply flex; }"), app]);
    }
}

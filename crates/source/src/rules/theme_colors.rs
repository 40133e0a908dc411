//! Makes theme tokens whole colours. In Tailwind 3's day they were bare HSL numbers, wrapped in `hsl()` where used.

use oxc::span::Span;

use crate::app::App;
use crate::fix::Fix;
use crate::pattern::regex;
use crate::script::Script;
use crate::text::is_one_of;

const TOKENS: &str = "background foreground card popover primary secondary muted accent destructive border input ring \
    chart-1 chart-2 chart-3 chart-4 chart-5";

pub(super) fn in_script(app: &App, script: &Script) -> Vec<Fix> {
    if script.text.contains("hsl(var(--") && applies(app) { unwrapped(&script.path, script.text) } else { Vec::new() }
}

pub(super) fn in_stylesheet(app: &App, path: &str, text: &str) -> Vec<Fix> {
    if !text.contains("--") || !applies(app) {
        return Vec::new();
    }
    let numbers = regex!(r"--([\w-]+): *([\d.]+(?:deg)?,? [\d.]+%,? [\d.]+%) *[;}]")
        .captures_iter(text)
        .filter(|found| is_token(&found[1]));
    let values =
        numbers.filter_map(|found| found.get(2)).map(|value| (span(value), format!("hsl({})", value.as_str())));
    as_one_fix(path, "made the theme's tokens whole colours", values).into_iter().chain(unwrapped(path, text)).collect()
}

/// Not if the app has its own config, which says how its tokens are read, or sets a token from a script.
fn applies(app: &App) -> bool {
    let sets_token = |text: &str| {
        regex!(r#"--([\w-]+)["'`]? *[:,\]] *["'`]?[$\d]"#).captures_iter(text).any(|found| is_token(&found[1]))
    };
    !app.files.texts().any(|(path, text)| crate::is_script(path) && text.contains("--") && sets_token(text))
        && !app.modules.uses_tailwind_3()
        && !app.files.paths().any(|path| path.starts_with("tailwind.config."))
}

fn is_token(name: &str) -> bool {
    is_one_of(name.trim_end_matches("-foreground"), TOKENS)
}

fn unwrapped(path: &str, text: &str) -> Vec<Fix> {
    let uses =
        regex!(r"hsl\(var\(--([\w-]+)\)( */ *[\d.]+%?)?\)").captures_iter(text).filter(|found| is_token(&found[1]));
    let colors = uses.map(|found| {
        // Inside a Tailwind class, a space is written as an underscore.
        let gap = if found[0].contains(' ') { " " } else { "_" };
        let color = match found.get(2) {
            Some(alpha) => format!("hsl(from var(--{}) h s l{})", &found[1], alpha.as_str()).replace(' ', gap),
            None => format!("var(--{})", &found[1]),
        };
        (span(found.get_match()), color)
    });
    Vec::from_iter(as_one_fix(path, "took `hsl()` off theme tokens, which are whole colours", colors))
}

fn span(found: regex::Match) -> Span {
    Span::new(found.start() as u32, found.end() as u32)
}

fn as_one_fix(path: &str, message: &str, changes: impl Iterator<Item = (Span, String)>) -> Option<Fix> {
    let mut changes = changes.peekable();
    let fix = Fix::in_file(path, changes.peek()?.0.start, message);
    Some(changes.fold(fix, |fix, (span, new)| fix.replace(span, new)))
}

#[cfg(test)]
mod tests {
    use crate::testing::{fixes, fixes_among, leaves_among};

    #[test]
    fn cases() {
        fixes("theme-colors", "export default () => 'hsl(var(--chart-1))';", "export default () => 'var(--chart-1)';");
        let app = ("App.tsx", "import './a.css';\nexport default () => 1;");
        let old = ("a.css", ":root { --ring: 2 4% 9.5%; --own: 1 2% 3%; color: hsl(var(--ring) / 0.5) }");
        fixes_among(
            "theme-colors",
            &[old, app],
            ":root { --ring: hsl(2 4% 9.5%); --own: 1 2% 3%; color: hsl(from var(--ring) h s l / 0.5) }",
        );
        leaves_among(&[("App.tsx", "export default () => ['--ring: 2 4% 9%', 'hsl(var(--ring))'];")]);
        leaves_among(&[old, app, ("tailwind.config.js", "")]);
    }
}

//! Brings a stylesheet's `@tailwind` lines and `@apply` lists up to Tailwind 4.

use oxc::span::Span;

use super::tailwind_classes::modernized;
use crate::app::App;
use crate::fix::Fix;
use crate::pattern::regex;

const IMPORT: &str = "@import \"tailwindcss\";";

pub(super) fn find(app: &App, path: &str, text: &str) -> Vec<Fix> {
    if !text.contains('@') || app.modules.uses_tailwind_3() {
        return Vec::new();
    }
    let span = |found: regex::Match| Span::new(found.start() as u32, found.end() as u32);
    let old = regex!(
        r#"(@tailwind (?:base|components|utilities)|@import ["']tailwindcss/(?:base|components|utilities)["']) *;"#
    );
    let mut directives = old.find_iter(text).filter(|found| !is_commented(text, found.start())).map(span);
    let imports = directives.next().map(|first| {
        let fix = Fix::in_file(path, first.start, format!("replaced Tailwind 3's directives with {IMPORT}"));
        let is_imported = text.replace('\'', "\"").contains(IMPORT);
        let fix = if is_imported { fix.remove(text, first) } else { fix.replace(first, IMPORT) };
        directives.fold(fix, |fix, span| fix.remove(text, span))
    });
    let lists = regex!(r"@apply ([^;}]+)").captures_iter(text).filter_map(|found| {
        let list = found.get(1)?;
        Some(
            Fix::in_file(path, span(list).start, "rewrote Tailwind 3 classes")
                .replace(span(list), modernized(list.as_str())?),
        )
    });
    let screens = text.match_indices("@screen ").filter(|(at, _)| !is_commented(text, *at)).filter_map(|(at, _)| {
        let size = regex!(r"^@screen (\w+)").captures(&text[at..])?;
        let query = format!("@media (width >= theme(--breakpoint-{}))", &size[1]);
        Some(
            Fix::in_file(path, at as u32, "replaced @screen with a media query")
                .replace(Span::sized(at as u32, size[0].len() as u32), query),
        )
    });
    imports.into_iter().chain(lists).chain(screens).collect()
}

fn is_commented(text: &str, at: usize) -> bool {
    text[..at].rfind("/*") > text[..at].rfind("*/")
}

#[cfg(test)]
mod tests {
    use crate::testing::{fixes_among, leaves_among};

    #[test]
    fn cases() {
        let app = ("App.tsx", "import './a.css';\nexport default () => 1;");
        let old = "@tailwind base;\n@tailwind components;\n@tailwind utilities;\np { @apply bg-black bg-opacity-50; }";
        fixes_among(
            "tailwind-directives",
            &[("a.css", old), app],
            "@import \"tailwindcss\";\np { @apply bg-black/50; }",
        );
        fixes_among(
            "tailwind-directives",
            &[("a.css", "@screen md {}"), app],
            "@media (width >= theme(--breakpoint-md)) {}",
        );
        leaves_among(&[("a.css", "/* was @tailwind base; */\n@import 'tailwindcss';"), app]);
    }
}

//! Escapes `<`, `>`, `{` and `}` where they are part of the page's text, and not a slip in the code.

use super::{Broken, Patch};
use crate::pattern::regex;

pub(super) fn propose(broken: &Broken) -> Vec<Patch> {
    let at = broken.error.at;
    let line = broken.line();
    let before = &broken.text[line.start..at];

    let places = [
        Some(at).filter(|_| broken.after().starts_with('>') && !ends_tag_or_arrow(broken)),
        Some(at).filter(|_| broken.after().starts_with('}') && is_closing_brace_text(broken)),
        Some(at).filter(|&at| is_less_than(broken.text, at)),
        before.rmatch_indices('<').map(|(offset, _)| line.start + offset).find(|&at| is_less_than(broken.text, at)),
        broken.before().rfind('{').filter(|&at| is_opening_brace_text(broken.text, at)),
    ];
    let escape = |at: usize| {
        let mark = &broken.text[at..=at];
        Patch::one(format!("escaped `{mark}` in JSX text"), at..at + 1, format!("{{\"{mark}\"}}")).tentative()
    };
    places.into_iter().flatten().map(escape).collect()
}

fn is_in_sample(text: &str, at: usize) -> bool {
    ["code", "pre", "kbd"]
        .iter()
        .any(|tag| text[..at].rfind(&format!("<{tag}")) > text[..at].rfind(&format!("</{tag}")))
}

/// Attributes after a tag that closed too early, or a callback whose braces were forgotten.
fn ends_tag_or_arrow(broken: &Broken) -> bool {
    let is_arrow = broken.before().ends_with('=') && regex!(r"^>\s*([({]|<[A-Za-z])").is_match(broken.after());
    let is_tag = regex!(r#"\w=("[^"]*"|\{.*\})\s*/?$"#).is_match(&broken.text[broken.line().start..broken.error.at]);
    (is_arrow || is_tag) && !is_in_sample(broken.text, broken.error.at)
}

fn is_closing_brace_text(broken: &Broken) -> bool {
    let line = broken.line();
    let (before, after) = (&broken.text[line.start..broken.error.at], &broken.text[broken.error.at + 1..line.end]);
    let is_among_words = before.ends_with([' ', '"', '\'', ':']) && !before.trim_end().ends_with([')', '}', '>', ';']);
    let is_whole_text = before.ends_with('>') && !before.ends_with("/>") && after.starts_with("</");
    let has_words = before.contains(char::is_alphabetic) || after.contains(char::is_alphabetic);
    is_among_words && has_words
        || is_whole_text
        || before.contains("{\"{\"}")
        || is_in_sample(broken.text, broken.error.at)
}

fn is_less_than(text: &str, at: usize) -> bool {
    let starts_tag = |next: char| next.is_ascii_alphabetic() || matches!(next, '/' | '>' | '!');
    text[at..].strip_prefix('<').is_some_and(|after| !after.starts_with(starts_tag))
}

/// A brace in a code sample, or one that no brace closes before the element ends.
fn is_opening_brace_text(text: &str, at: usize) -> bool {
    let is_escape = text[at..].starts_with("{\"") && text[at..].get(3..5) == Some("\"}") || text[..at].ends_with("{\"");
    !is_escape && (is_in_sample(text, at) || regex!(r"^\{( [^{}<>()=\n]*)?</").is_match(&text[at..]))
}

#[cfg(test)]
mod tests {
    use crate::testing::{mends, stays_broken};

    #[test]
    fn cases() {
        for (text, escaped) in [
            ("a > b -> c >> d", r#"a {">"} b -{">"} c {">"}{">"} d"#),
            ("under < 5 min, <3, <= 2", r#"under {"<"} 5 min, {"<"}3, {"<"}= 2"#),
            ("if x < y then", r#"if x {"<"} y then"#),
            ("<", r#"{"<"}"#),
            ("<< Back", r#"{"<"}{"<"} Back"#),
            ("end with a } sign", r#"end with a {"}"} sign"#),
            ("open with a { sign", r#"open with a {"{"} sign"#),
            ("<code>{ a: 1 }</code>", r#"<code>{"{"} a: 1 {"}"}</code>"#),
        ] {
            mends("jsx-text", &format!("let a = <p>{text}</p>;"), &format!("let a = <p>{escaped}</p>;"));
        }
        for text in ["{count}}", "count}", "{count +}", "all.map(a => <b />)", "<b> id=\"a\">b</b>"] {
            stays_broken(&format!("let a = <p>{text}</p>;"));
        }
        stays_broken("function A() {\n  return <div><p>a > b</p>;\n}");
    }
}

//! Turns an HTML comment into a JSX one, and a JSX comment that is outside JSX into a plain one.

use super::{Broken, Patch};
use crate::pattern::regex;

pub(super) fn propose(broken: &Broken) -> Vec<Patch> {
    let mut patches = Vec::new();
    let text = broken.text;
    let reach = text.ceil_char_boundary(broken.error.at + "<!--".len());
    if let Some(start) = text[..reach].rfind("<!--").filter(|start| start + "<!--".len() >= broken.error.at)
        && let Some((comment, _)) = text[start + "<!--".len()..].split_once("-->")
    {
        let range = start..start + comment.len() + "<!---->".len();
        let plain = format!("/*{}*/", comment.replace("*/", "* /"));
        let forms = if broken.text[..start].trim_end().ends_with(['(', ';']) || start == 0 {
            vec![plain]
        } else {
            vec![format!("{{{plain}}}"), plain]
        };
        patches.extend(forms.into_iter().map(|form| Patch::one("rewrote an HTML comment", range.clone(), form)));
    }
    // After `return (` or among attributes, the braces are read as an object or a spread.
    let braced = regex!(r"\{\s*(/\*[^*]*\*/)\s*\}").captures_iter(text);
    if let Some(found) = braced.take_while(|found| found.get_match().start() <= broken.error.at).last() {
        let range = found.get_match().range();
        let opens_parentheses =
            text[..range.start].trim_end().ends_with('(') && text[range.end..].trim_start().starts_with('<');
        if opens_parentheses || range.contains(&broken.error.at) {
            patches.push(Patch::one("took the braces off a comment outside JSX", range, &found[1]).tentative());
        }
    }
    patches
}

#[cfg(test)]
mod tests {
    use crate::testing::mends;

    #[test]
    fn cases() {
        mends(
            "html-comment",
            "let a = <p>{'<!-- a -->'}<!-- b\n*/ --></p>;",
            "let a = <p>{'<!-- a -->'}{/* b\n* / */}</p>;",
        );
        mends(
            "html-comment",
            "let a = <p>\n  <!-- b -->\n  <!-- c -->\n</p>;",
            "let a = <p>\n  {/* b */}\n  {/* c */}\n</p>;",
        );
        mends("html-comment", "let a = (\n{/* card */}\n<p id='a'>b</p>);", "let a = (\n/* card */\n<p id='a'>b</p>);");
        mends("html-comment", "let a = <p {/* wide */} id='a' />;", "let a = <p /* wide */ id='a' />;");
    }
}

//! Removes what is left of the reply around a file: fences, tags, end tokens and sentences.

use super::{Broken, Patch};
use crate::pattern::regex;
use crate::text::{is_one_of, lines_at, opens_code};

pub(super) fn propose(broken: &Broken) -> Vec<Patch> {
    [leading(broken), trailing(broken)].into_iter().flatten().collect()
}

fn is_leftover(line: &str) -> bool {
    let is_mark = regex!(
        r"^(```.*|~~~|(</[\w:-]+>\s*)+|<[a-z][\w:-]*( [^<>]*)?>|<\|\w+\|>|<!\[CDATA\[|\]\]>.*|---+|EOF|Copy( code)?)$"
    );
    let is_sentence = regex!(r"^([-*#>]+ |\d+\. |\*\*)|^[A-Z][\w']*[,:!]?( [^=;{}]+|$)|^[^\x00-\x7f]");
    let line = line.trim_end();
    is_mark.is_match(line)
        || line.starts_with("use client")
        || is_sentence.is_match(line)
        || is_one_of(line, "tsx jsx typescript javascript")
}

fn leading(broken: &Broken) -> Option<Patch> {
    let (code, _) = lines_at(broken.text).find(|(_, line)| opens_code(line)).filter(|(at, _)| *at > 0)?;
    let is_text = broken.text[..code].lines().all(|line| line.trim().is_empty() || is_leftover(line));
    (is_text && !broken.text[..code].trim().is_empty())
        .then(|| Patch::one("removed the text before the code", 0..code, "").tentative())
}

/// Cuts at the first leftover after which there is no more code. The parser decides whether the rest is whole.
fn trailing(broken: &Broken) -> Option<Patch> {
    let text = broken.text;
    let last_code = lines_at(text).filter(|(_, line)| opens_code(line) && !line.starts_with('/')).last()?.0;
    let (start, _) = lines_at(text).find(|(at, line)| *at > last_code && is_leftover(line)).or_else(|| {
        let glued = regex!(r"[};]((</[\w:-]+>|<\|\w+\|>|```)\s*)+$").find(text)?;
        Some((glued.start() + 1, ""))
    })?;
    let is_code = |line: &str| line.trim_end().ends_with([';', '{', '}']);
    let patch = || Patch::one("removed the text after the code", start..text.len(), "").tentative();
    (!text[start..].lines().any(is_code)).then(patch)
}

#[cfg(test)]
mod tests {
    use crate::testing::{mends, stays_broken};

    #[test]
    fn cases() {
        let code = "export default function App() {\n  return <p />;\n}\n";
        for tail in ["</file>\n</artifact>\n", "```\n", "This app shows a list.\n\n- It's quick\n", "<|im_end|>"] {
            mends("stray-text", &format!("{code}{tail}"), code);
        }
        mends("stray-text", &format!("Here is the app:\n```tsx\n{code}```"), code);
        mends("stray-text", "const a = 1;</file>", "const a = 1;");
        stays_broken("function App() {\n  return <div>\nHello there\n</div>\n");
        stays_broken("const a = 1;\nThen we do this\nrun(a);\n");
    }
}

//! Restores the backticks of a template literal that were escaped, dropped, or left bare inside it.

use super::{Broken, Patch};
use crate::pattern::regex;
use crate::text::lines_at;

pub(super) fn propose(broken: &Broken) -> Vec<Patch> {
    [escaped(broken), dropped(broken), inner_fences(broken)].into_iter().flatten().collect()
}

fn escaped(broken: &Broken) -> Option<Patch> {
    let near = broken.text.floor_char_boundary(broken.error.at.saturating_sub(1));
    let start = near + broken.text[near..].find("\\`").filter(|offset| *offset <= 1)?;
    let end = start + 2 + broken.text[start + 2..].find("\\`")? + 2;
    let slashes = regex!(r"\\(`|\$\{)").find_iter(&broken.text[start..end]).map(|found| start + found.start());
    Some(Patch::new("unescaped a template literal", slashes.map(|at| (at..at + 1, String::new())).collect()))
}

/// Chat windows take backticks for Markdown and swallow them.
fn dropped(broken: &Broken) -> Option<Patch> {
    let line = broken.line();
    let value = regex!(r"className=\{([\w :/\[\].-]*(?:\$\{[^{}`]*\}[\w :/\[\].-]*)+)\}")
        .captures(&broken.text[line.clone()])?
        .get(1)?;
    let ends = [value.start(), value.end()].map(|at| (line.start + at..line.start + at, "`".into()));
    Some(Patch::new("put back the backticks of a template literal", ends.into()))
}

/// A Markdown sample whose own fences end the literal that holds it.
fn inner_fences(broken: &Broken) -> Option<Patch> {
    let fences = lines_at(broken.text).filter(|(_, line)| regex!(r"^ *```\w*$").is_match(line));
    let starts: Vec<_> = fences.filter_map(|(at, line)| Some(at + line.find('`')?)).collect();
    let is_in_literal =
        broken.text[..*starts.first().filter(|at| **at <= broken.error.at)?].matches('`').count() % 2 == 1;
    let splices = starts.into_iter().map(|at| (at..at + 3, "\\`".repeat(3))).collect();
    is_in_literal.then(|| Patch::new("escaped the fences inside a template literal", splices).tentative())
}

#[cfg(test)]
mod tests {
    use crate::testing::mends;

    #[test]
    fn cases() {
        mends("template-literal", r"let a = \`n \${n}\`, b = `\``;", r"let a = `n ${n}`, b = `\``;");
        mends(
            "template-literal",
            "let a = <p className={p-2 ${b ? 'c' : ''}} />;",
            "let a = <p className={`p-2 ${b ? 'c' : ''}`} />;",
        );
        mends(
            "template-literal",
            "let a = `# A\n```js\nlet b c\n```\n`;",
            "let a = `# A\n\\`\\`\\`js\nlet b c\n\\`\\`\\`\n`;",
        );
    }
}

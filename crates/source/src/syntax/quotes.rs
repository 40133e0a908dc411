//! Mends a string that holds its own quote mark, or that runs over several lines.

use super::{Broken, Patch};
use crate::pattern::regex;

/// How many quote marks before the error are tried as the string's start.
const REACH: usize = 3;

pub(super) fn propose(broken: &Broken) -> Vec<Patch> {
    let line = broken.line();
    let reach = broken.text.ceil_char_boundary(broken.error.at + 1).min(line.end);
    let starts = broken.text[line.start..reach].rmatch_indices(['\'', '"']).map(|(offset, _)| line.start + offset);
    let can_open = |at: &usize| {
        let before = broken.text[line.start..*at].trim_end();
        before.is_empty()
            || before.ends_with(['(', '[', '{', ',', ':', '=', '?', '+', '|', '&', '>'])
            || before.ends_with("return")
    };
    let patches = starts
        .filter(can_open)
        .take(REACH)
        .map(|start| inner_marks(broken, start).or_else(|| several_lines(broken, start)));
    patches.flatten().collect()
}

fn inner_marks(broken: &Broken, start: usize) -> Option<Patch> {
    let mark = &broken.text[start..=start];
    let rest = &broken.text[start + 1..broken.line().end];
    let is_attribute = regex!(r"(^|\s)[\w-]+=$").is_match(&broken.text[broken.line().start..start]);
    let follows = if is_attribute {
        regex!(r"^(\s*/?>|\s+[\w-]+=|\s+\{|\s*$)")
    } else {
        regex!(r#"^\s*([)\]};]|$|,\s*($|["'`\[{\d]|//|[\w$]+\s*[:,)(.\]])|[+:] |//)"#)
    };
    let mut marks = rest.match_indices(mark).map(|(at, _)| at);
    let end = marks.find(|&at| !rest[..at].ends_with('\\') && follows.is_match(&rest[at + 1..]))?;
    let content = &rest[..end];
    // Two strings with no comma between them are not one string, nor is a string left open before the next one.
    let is_two =
        regex!(r#"^[^'"]*['"]\s+['"][^'"]*$|[:=(,]\s*['"][^'"]*$"#).is_match(content) && !content.ends_with(mark);
    let has_pairs =
        mark == "'" || content.matches(mark).count().is_multiple_of(2) || regex!(r#"\d\\?""#).is_match(content);
    if !content.contains(mark) || is_two || !has_pairs {
        return None;
    }
    let bare = content.replace(&format!("\\{mark}"), mark);
    let other = if mark == "'" { "\"" } else { "'" };
    let string = match (content.contains(other), is_attribute) {
        (false, _) => format!("{other}{bare}{other}"),
        (true, true) => format!("{mark}{}{mark}", bare.replace(mark, if mark == "'" { "&apos;" } else { "&quot;" })),
        (true, false) => format!("{mark}{}{mark}", bare.replace(mark, &format!("\\{mark}"))),
    };
    Some(Patch::one("requoted a string that holds its own quote mark", start..start + end + 2, string).tentative())
}

fn several_lines(broken: &Broken, start: usize) -> Option<Patch> {
    let mark = &broken.text[start..=start];
    let (content, after) = broken.text[start + 1..].split_once(mark)?;
    let is_text = content.contains('\n') && !content.contains('`') && !content.contains("${");
    let ends_like_code = content.lines().next()?.trim_end().ends_with([';', '{', '}', ')']);
    let is_closed = regex!(r"^ *[,;)\]}]").is_match(after);
    let range = start..start + content.len() + 2;
    (start == broken.error.at && is_text && is_closed && !ends_like_code).then(|| {
        Patch::one("made a string of several lines a template literal", range, format!("`{content}`")).tentative()
    })
}

#[cfg(test)]
mod tests {
    use crate::testing::{mends, stays_broken};

    #[test]
    fn cases() {
        for (broken, mended) in [
            ("let a = { b: 'won't sail', c: 'd' };", "let a = { b: \"won't sail\", c: 'd' };"),
            ("f('It's Al's', 'the dogs' bowls');", "f(\"It's Al's\", \"the dogs' bowls\");"),
            ("let a = ['rock 'n' roll'];", "let a = [\"rock 'n' roll\"];"),
            ("let a = 'I'm \"in\"';", "let a = 'I\\'m \"in\"';"),
            ("let a = \"Say \"hi\", then go\";", "let a = 'Say \"hi\", then go';"),
            ("let a = <p title='It's on' id='b' />;", "let a = <p title=\"It's on\" id='b' />;"),
            ("let a = <p title=\"a \\\"b\\\" c\" />;", "let a = <p title='a \"b\" c' />;"),
            ("let a = 'one\ntwo';", "let a = `one\ntwo`;"),
        ] {
            mends("quotes", broken, mended);
        }
        stays_broken("let a = ['b' 'c'];");
        stays_broken("let a = { b: 'c, d: 'e' };");
        stays_broken("let a = 'b;\nlet c = 'd';");
    }
}

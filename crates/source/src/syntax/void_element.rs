//! Closes `<br>`, `<input>` and the other elements that HTML lets stand open.

use super::{Broken, Patch};
use crate::text::is_one_of;

const VOID: &str = "area base br col embed hr img input link meta source track wbr";

pub(super) fn propose(broken: &Broken) -> Vec<Patch> {
    let start = broken.error.start;
    let name = broken.text[start..].split(|c: char| !c.is_ascii_alphanumeric()).next().unwrap_or("");
    if !is_one_of(name, VOID) || !broken.text[..start].ends_with('<') {
        return Vec::new();
    }
    Vec::from_iter(tag_end(broken.text, start).map(|end| Patch::one(format!("closed <{name}>"), end..end, " /")))
}

/// The `>` of the tag whose name starts at `start`, past any in its attributes.
fn tag_end(text: &str, start: usize) -> Option<usize> {
    let (mut depth, mut quote) = (0_usize, None);
    let found = text[start..].bytes().position(|byte| {
        match (quote, byte) {
            (Some(open), _) => quote = (byte != open).then_some(open),
            (None, b'"' | b'\'') if depth == 0 => quote = Some(byte),
            (None, b'{') => depth += 1,
            (None, b'}') => depth = depth.saturating_sub(1),
            (None, b'>') => return depth == 0,
            _ => {}
        }
        false
    });
    found.map(|offset| start + offset)
}

#[cfg(test)]
mod tests {
    use crate::testing::mends;

    #[test]
    fn cases() {
        mends("void-element", "let a = <p>a<br>b<br>{'<br>'}</p>;", "let a = <p>a<br />b<br />{'<br>'}</p>;");
        mends(
            "void-element",
            "function A() { return <div><input title='>' onInput={() => 1}></div>; }",
            "function A() { return <div><input title='>' onInput={() => 1} /></div>; }",
        );
    }
}

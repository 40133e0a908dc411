//! Replaces curly quotes, full-width punctuation and invisible characters where they stand for code.

use super::{Broken, Patch};

pub(super) fn propose(broken: &Broken) -> Vec<Patch> {
    let at = broken.error.at;
    let Some(found) = broken.after().chars().next() else { return Vec::new() };
    let here = at..at + found.len_utf8();
    let (plain, closers) = match found {
        '“' | '”' => ("\"", ['”', '“', '"']),
        '‘' | '’' => ("'", ['’', '‘', '\'']),
        '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{ad}' => {
            return vec![Patch::one("removed an invisible character", here, "").tentative()];
        }
        _ => {
            let plain = match found {
                '！'..='～' => char::from_u32(u32::from(found) - 0xfee0),
                '−' | '–' => Some('-'),
                _ => None,
            };
            return Vec::from_iter(
                plain.map(|plain| Patch::one(format!("replaced `{found}` with `{plain}`"), here, plain).tentative()),
            );
        }
    };
    // A curly apostrophe inside the string is part of its text.
    let rest = &broken.text[here.end..broken.line().end];
    let is_end = |(offset, mark): &(usize, &str)| !rest[offset + mark.len()..].starts_with(char::is_alphabetic);
    let patch = rest.match_indices(closers).find(is_end).map(|(offset, mark)| {
        let closing = here.end + offset..here.end + offset + mark.len();
        Patch::new("straightened curly quotes", vec![(here.clone(), plain.into()), (closing, plain.into())])
    });
    Vec::from_iter(patch)
}

#[cfg(test)]
mod tests {
    use crate::testing::mends;

    #[test]
    fn cases() {
        mends("typography", "let a = <p id=“x”>“Hi”</p>;", "let a = <p id=\"x\">“Hi”</p>;");
        mends("typography", "let a = [‘it’s’, '‘b’'];", "let a = ['it’s', '‘b’'];");
        mends("typography", "let a = ['你，好'，2];", "let a = ['你，好',2];");
    }
}

//! The cases that the model lists for a requirement, and which of them a check tries.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

/// The cases of one requirement, in order. Each is known by a letter.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct CaseList(pub Vec<Case>);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Case {
    /// In lower case.
    pub letter: char,
    pub text: String,
}

/// What a check has to do with its requirement's cases. It is empty if none were listed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cases {
    pub listed: CaseList,
    /// The letters of those that this check tries.
    pub tried: BTreeSet<char>,
}

impl Cases {
    pub fn is_empty(&self) -> bool {
        self.listed.0.is_empty() && self.tried.is_empty()
    }
}

impl CaseList {
    /// Reads `a) empty; b) too long`. With no letters, the parts between semicolons or lines get theirs in order.
    pub(crate) fn parse(text: &str) -> Self {
        static LETTER: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(?:^|[\s;,|])\(?([a-zA-Z])\)").expect("a valid pattern"));
        // Only the next letter starts a case, so that "plan (b)" in the text of case c does not.
        let mut letters = ('a'..='z').peekable();
        let starts: Vec<_> = LETTER
            .captures_iter(text)
            .filter(|found| letters.next_if(|next| found[1].to_lowercase().starts_with(*next)).is_some())
            .filter_map(|found| found.get(0))
            .collect();
        let ends = starts.iter().skip(1).map(regex::Match::start).chain([text.len()]);
        let parts: Vec<&str> = match starts.is_empty() {
            true => text.splitn(26, [';', '\n']).filter(|part| part.contains(char::is_alphanumeric)).collect(),
            false => starts.iter().zip(ends).map(|(start, end)| &text[start.end()..end]).collect(),
        };
        let case = |(letter, part): (char, &str)| {
            let words = part.split_whitespace().collect::<Vec<_>>().join(" ");
            Case {
                letter,
                text: words.trim_start_matches("- ").trim_end_matches([' ', ';', ',', '|', '.', '-']).into(),
            }
        };
        Self(('a'..='z').zip(parts).map(case).collect())
    }
}

impl std::fmt::Display for CaseList {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let cases: Vec<String> = self.0.iter().map(|Case { letter, text }| format!("{letter}) {text}")).collect();
        f.write_str(&cases.join("; "))
    }
}

/// The letters among words such as `a`, `c-e` and `edge`.
pub(crate) fn case_letters<'a>(words: impl IntoIterator<Item = &'a str>) -> BTreeSet<char> {
    let range = |word: &str| match *word.trim().to_ascii_lowercase().as_bytes() {
        [only @ b'a'..=b'z'] => Some(char::from(only)..=char::from(only)),
        [first @ b'a'..=b'z', b'-', last @ b'a'..=b'z'] => Some(char::from(first)..=char::from(last)),
        _ => None,
    };
    words.into_iter().filter_map(range).flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_is_read_however_it_is_set_out() {
        for text in [
            "a) by title; b) by date",
            "(a) by title, (b) by date.",
            "\n- A) by title\n- B) by date\n",
            "by title; by date;",
        ] {
            assert_eq!(CaseList::parse(text).to_string(), "a) by title; b) by date", "{text}");
        }
        assert_eq!(CaseList::parse("a) plan (c) is kept; b) its item(s) go").0[0].text, "plan (c) is kept");
        assert_eq!(case_letters(["FR-001", "A", "c-e", "edge"]), BTreeSet::from(['a', 'c', 'd', 'e']));
    }

    #[test]
    fn fuzz_case_lists() {
        vibeproof_fuzz::fuzz("cases", &["a) empty; (b) é too long,\n- c) 0", "one; two"], |text| {
            let cases = CaseList::parse(text).0;
            assert!(
                cases.iter().zip('a'..='z').all(|(case, letter)| case.letter == letter && !case.text.contains('\n'))
            );
            !cases.is_empty()
        });
    }
}

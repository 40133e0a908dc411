//! The words of an app that may be Tailwind classes. Tailwind ignores those that are not.

use std::collections::{BTreeSet, HashSet};

/// Longer than any class, an inline SVG background included.
const LONGEST: usize = 2_000;

#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Candidates(BTreeSet<String>);

impl Candidates {
    /// Takes the words of a string, which may hold markup or JSON.
    pub fn scan(&mut self, text: &str) {
        for word in text.split_whitespace() {
            let (mut depth, mut start) = (0_u32, 0);
            for (at, byte) in word.bytes().enumerate() {
                match byte {
                    // JSON's own brackets hold strings; an arbitrary value follows a dash or starts a selector.
                    b'[' if depth == 0
                        && word[at + 1..].starts_with(['"', '\'', '{'])
                        && !word[..at].ends_with('-') =>
                    {
                        start = at + 1
                    }
                    b'[' | b'(' => depth += 1,
                    b']' | b')' => depth = depth.saturating_sub(1),
                    b'"' | b'\'' | b'`' | b'<' | b'>' | b'=' | b'{' | b'}' | b',' | b';' if depth == 0 => {
                        self.add(&word[start..at]);
                        start = at + 1;
                    }
                    _ => {}
                }
            }
            self.add(&word[start..]);
        }
        // Tailwind 4 writes out only the theme variables that it sees in use.
        for (at, _) in text.match_indices("var(--") {
            let name = text[at + 4..].split(|c: char| !c.is_ascii_alphanumeric() && c != '-').next();
            self.add(name.unwrap_or(""));
        }
    }

    /// Takes the words of a bundle's string literals, which saves Tailwind all the names of its code.
    pub fn scan_strings(&mut self, code: &str) {
        static STRING: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new(r#"["'`]([\w\s:/.\[\]()&>=%#!@*,+~-]{2,})"#).expect("valid"));
        STRING.captures_iter(code).for_each(|found| self.scan(&found[1]));
    }

    fn add(&mut self, word: &str) {
        let ends_well = word.ends_with(|c: char| c.is_alphanumeric() || "])!%_".contains(c));
        if ends_well && word.len() <= LONGEST && !self.0.contains(word) {
            self.0.insert(word.into());
        }
    }

    /// The words worth Tailwind's time: those shaped like its own classes, and those that `definitions` mention.
    pub fn plausible<'d>(&self, definitions: impl Iterator<Item = &'d str>) -> Vec<&str> {
        let is_gap = |c: char| !c.is_alphanumeric() && c != '-' && c != '_';
        let defined: HashSet<_> = definitions.flat_map(|text| text.split(is_gap)).collect();
        let is_utility = |word: &str| {
            let starts_well =
                word.starts_with(|c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "-![@*".contains(c));
            // A capital or a digit makes a plain word a name in the code. A theme's own names follow a dash.
            starts_well
                && (word.contains(['-', ':', '[']) || word.chars().all(|c| c.is_ascii_lowercase() || "!@/".contains(c)))
        };
        self.0.iter().map(String::as_str).filter(|word| is_utility(word) || defined.contains(word)).collect()
    }

    pub fn use_typography(&self) -> bool {
        self.0.iter().any(|word| word == "prose" || word.ends_with(":prose"))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn found(text: &str) -> Vec<String> {
        let mut candidates = Candidates::default();
        candidates.scan(text);
        candidates.plausible([".Own, .btn2 {}"].into_iter()).into_iter().map(String::from).collect()
    }

    #[test]
    fn every_form_of_class_is_kept_whole() {
        let classes = "-mt-1 2xl:flex !p-2 p-2! *:w-1/2 @md:grid @container [&>svg]:size-4 bg-(--a) w-[calc(1px+2%)] \
            data-[state=open]:block before:content-['é,\"'] from-10% bg-brandBlue [mask:none] grid-cols-[repeat(2,1fr)]";
        assert_eq!(found(classes), Vec::from_iter(BTreeSet::from_iter(classes.split(' '))));
    }

    #[test]
    fn classes_are_found_in_markup_json_and_variables() {
        assert_eq!(found("<b class=\"p-1 m-1\">Hello, World.</b>"), ["b", "class", "m-1", "p-1"]);
        assert_eq!(found(r#"{"A":["p-1","m-1"],"B":[{"C":"w-1"}]}"#), ["m-1", "p-1", "w-1"]);
        assert!(found("1px solid var(--color-red-500)").contains(&"--color-red-500".into()));
    }

    #[test]
    fn a_class_of_any_shape_is_kept_if_the_app_defines_it() {
        assert_eq!(found("Own Other btn2 btn3"), ["Own", "btn2"]);
    }

    #[test]
    fn fuzz_candidates() {
        let sample = r#"<b class="data-[a='é']:w-[calc(1px+2%)] bg-(--a)">{"A":["p-1"]} var(--color-red-500)"#;
        vibeproof_fuzz::fuzz("candidates", &[sample], |text| {
            let words = found(text);
            assert!(words.iter().all(|word| word.len() <= LONGEST && !word.contains(char::is_whitespace)));
            assert!(found(&format!("{text} m-7")).contains(&"m-7".into()));
            !words.is_empty()
        });
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_class_is_found_whatever_stands_beside_it(before in "[\\[\\]()'\"a-é=-]{0,12}", after in "\\PC{0,12}") {
            let text = format!("{before} p-4\n{after}");
            prop_assert!(found(&text).contains(&"p-4".into()));
        }
    }
}

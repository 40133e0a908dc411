//! Finds verbs of change in labels and in the parts of an address. The words are data, in `words.json`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum List {
    /// Verbs that change data wherever they stand, such as "delete".
    Acts,
    /// Verbs that may also lead to a form, such as "add".
    Changes,
    /// Verbs that are also the names of views, such as "archive".
    ActsOrViews,
    Dismisses,
    Confirms,
    /// A phrase that starts with one of these is no command: "how to delete".
    Reads,
    /// A phrase that holds one of these is not about stored data: "clear filters".
    Topics,
    /// Folders whose pages are named after what they discuss.
    ArticleFolders,
}

struct Entry {
    words: Phrase,
    /// Written with a leading `=`: it must be the whole phrase.
    whole: bool,
}

static LISTS: LazyLock<BTreeMap<List, Vec<Entry>>> = LazyLock::new(|| {
    let lists: BTreeMap<List, BTreeMap<&str, &str>> =
        serde_json::from_str(include_str!("words.json")).expect("a test reads the lists");
    let entries = |languages: BTreeMap<&str, &str>| {
        let written = languages.values().flat_map(|phrases| phrases.split(", "));
        written.map(|text| Entry { words: Phrase::new(text), whole: text.starts_with('=') }).collect()
    };
    lists.into_iter().map(|(list, languages)| (list, entries(languages))).collect()
});

/// Chinese and Japanese have no spaces, and Korean joins its endings on.
fn is_unspaced(letter: char) -> bool {
    matches!(letter, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}')
}

/// The lower-case words of a text, split at punctuation, digits and the capitals of `camelCase`.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Phrase(Vec<String>);

impl Phrase {
    pub fn new(text: &str) -> Self {
        let (mut spaced, mut last) = (String::new(), ' ');
        for letter in text.chars() {
            if (last.is_lowercase() && letter.is_uppercase()) || is_unspaced(last) != is_unspaced(letter) {
                spaced.push(' ');
            }
            spaced.push(if letter.is_alphabetic() { letter } else { ' ' });
            last = letter;
        }
        // Turkish has an i with a dot and one without, which capitals mix up.
        let folded = spaced.replace(['İ', 'ı'], "i").to_lowercase();
        Self(folded.split_whitespace().map(str::to_owned).collect())
    }

    /// Its length in words. Three characters of an unspaced script count as one.
    pub fn word_count(&self) -> usize {
        self.0.iter().map(|word| if word.starts_with(is_unspaced) { word.chars().count().div_ceil(3) } else { 1 }).sum()
    }

    pub fn starts_like(&self, other: &Self) -> bool {
        !self.0.is_empty() && self.0.first() == other.0.first()
    }

    pub fn ends_with_word(&self, words: &[&str]) -> bool {
        self.0.last().is_some_and(|last| words.contains(&last.as_str()))
    }

    fn matches(&self, list: List, placed: impl Fn(&[String], &[String]) -> bool) -> bool {
        LISTS[&list].iter().any(|Entry { words, whole }| match words.0.as_slice() {
            _ if *whole => self == words,
            [word] if word.starts_with(is_unspaced) => self.0.iter().any(|own| own.contains(word)),
            words => placed(&self.0, words),
        })
    }

    pub fn is(&self, list: List) -> bool {
        self.matches(list, |own, words| own == words)
    }

    pub fn starts_with(&self, list: List) -> bool {
        self.matches(list, <[String]>::starts_with)
    }

    pub fn holds(&self, list: List) -> bool {
        self.matches(list, |own, words| own.windows(words.len()).any(|part| part == words))
    }

    /// The list of the verb that the phrase commands. The verb comes first, or in many languages last.
    pub fn verb(&self) -> Option<List> {
        let commands = |list: &List| self.matches(*list, |own, words| own.starts_with(words) || own.ends_with(words));
        let verb = [List::Acts, List::Changes, List::ActsOrViews].into_iter().find(commands);
        verb.or_else(|| self.run_together_verb()).filter(|_| !self.starts_with(List::Reads))
    }

    /// As in `deleteitem.php`. A short ending is only grammar: "deleted", "cancellations".
    fn run_together_verb(&self) -> Option<List> {
        let [word] = self.0.as_slice() else { return None };
        let is_object = |rest: &str| rest.len() >= 3 && rest.is_ascii();
        let verbs = [("delete", List::Acts), ("remove", List::Acts), ("addto", List::Changes)];
        let has_verb =
            |verb: &str| word.strip_prefix(verb).is_some_and(|rest| is_object(rest) && !rest.starts_with('d'));
        verbs.into_iter().find(|(verb, _)| has_verb(verb)).map(|(_, list)| list)
    }
}

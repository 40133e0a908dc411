//! Text as lower-case words, for comparing one text with another.

use std::sync::LazyLock;

use regex::Regex;

/// Scripts without spaces count each character as a word.
static WORD: LazyLock<Regex> = LazyLock::new(|| {
    let unspaced = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}";
    Regex::new(&format!(r"[{unspaced}]|[\p{{L}}\p{{M}}\p{{N}}--[{unspaced}]]+")).expect("a valid pattern")
});

pub(crate) fn as_written(text: &str) -> impl Iterator<Item = &str> {
    WORD.find_iter(text).map(|word| word.as_str())
}

pub(crate) fn words(text: &str) -> Vec<String> {
    as_written(text).map(str::to_lowercase).collect()
}

/// Makes `timers` and `timer` one topic. Both sides of a comparison go through it, so it need not be good English.
pub(crate) fn stem(word: &str) -> &str {
    word.strip_suffix('s').filter(|stem| stem.len() > 2).unwrap_or(word)
}

//! What a page's words suggest. The phrases are data, in `words/`, and `page/words.js` looks them up.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

use crate::Control;

macro_rules! word_lists {
    ($($name:literal)*) => {
        concat!("{", $('"', $name, "\":", include_str!(concat!("../words/", $name, ".json")), ",",)* "\"icons\":",
            include_str!("../words/icons.json"), "}")
    };
}

/// A JSON object with the phrases of each language, those of `any` language, and the names of `icons`.
pub const WORDS: &str =
    word_lists!("any" "ar" "de" "en" "es" "fr" "hi" "id" "it" "ja" "ko" "nl" "pl" "pt" "ru" "tr" "vi" "zh");

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Meaning {
    // What a control does.
    Deletes,
    Clears,
    LogsOut,
    Dismisses,
    /// It promises that what was entered is dropped, which Close and Back do not.
    Cancels,
    Edits,
    Sorts,
    Confirms,
    GoesOn,
    Starts,
    Searches,
    Agrees,
    /// There are states in which it rightly does nothing, and the probe cannot tell when it has left them.
    MayIdle,
    Sends,
    // What a field asks for.
    Password,
    Email,
    Phone,
    Url,
    Cvc,
    Expiry,
    Card,
    Zip,
    Pin,
    Json,
    Color,
    Username,
    Street,
    City,
    Name,
    Year,
    Age,
    Height,
    Weight,
    Quantity,
    Rate,
    Amount,
    Birth,
    End,
    // What a page says.
    Loading,
    NotFound,
    Apology,
    LogsIn,
    Game,
    Steering,
    Deleted,
    Denies,
}

impl Control {
    pub(crate) fn means(&self, meaning: Meaning) -> bool {
        self.meanings.contains(&meaning)
    }

    pub(crate) fn label_or_field_means(&self, meaning: Meaning) -> bool {
        self.means(meaning) || self.field.as_ref().is_some_and(|field| field.meanings.contains(&meaning))
    }

    pub(crate) fn searches(&self) -> bool {
        self.field.as_ref().is_some_and(|field| field.meanings.contains(&Meaning::Searches))
    }
}

/// Parts of the browser's own error messages, which are always in English.
pub struct Words(LazyLock<Regex>);

impl Words {
    pub fn match_in(&self, text: &str) -> bool {
        self.0.is_match(&text.to_lowercase())
    }
}

fn any_of(pattern: &str) -> Regex {
    Regex::new(&format!(r"(?-u:\b)(?:{pattern})(?-u:\b)")).expect("a valid pattern")
}

/// What the browser, and not the app, is to blame for.
pub static OUR_LIMITS: Words = Words(LazyLock::new(|| {
    any_of(
        "notallowederror|notsupportederror|notfounderror: requested device|permission denied|resizeobserver loop|webgl|\
        play\\(\\) request|content security policy",
    )
}));

/// A failed request, or the error event of a script or picture that did not load.
pub static NETWORK: Words = Words(LazyLock::new(|| {
    any_of("failed to fetch|networkerror|network error|load failed|failed to load|could not load|websocket|type: error")
}));

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    fn lists() -> BTreeMap<String, BTreeMap<Meaning, String>> {
        serde_json::from_str(WORDS).unwrap()
    }

    #[test]
    fn each_language_has_every_meaning_that_english_has() {
        let lists = lists();
        for (language, list) in lists.iter().filter(|(name, _)| name.len() == 2) {
            assert!(list.keys().eq(lists["en"].keys()), "{language}");
        }
    }

    #[test]
    fn phrases_are_written_as_the_page_script_folds_text() {
        let folded = Regex::new(r"^=?([\p{L}\p{M}]+|[\p{S}›])( [\p{L}\p{M}]+){0,4}$").unwrap();
        for phrase in lists().values().flat_map(BTreeMap::values).flat_map(|phrases| phrases.split(", ")) {
            assert!(folded.is_match(phrase) && phrase == phrase.to_lowercase(), "{phrase}");
        }
    }
}

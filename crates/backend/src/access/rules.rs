//! Who may do what, as a spec's Access table says it.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verb {
    Read,
    Create,
    Change,
    Delete,
}

impl Verb {
    pub const ALL: [Self; 4] = [Self::Read, Self::Create, Self::Change, Self::Delete];
}

impl fmt::Display for Verb {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// From most to fewest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Audience {
    Anyone,
    SignedIn,
    /// Neither a visitor nor a stranger.
    Some,
    /// No direct request at all.
    Nobody,
}

/// One row of the Access table.
#[derive(Clone, Debug, PartialEq)]
pub struct AccessRule {
    /// The name of a table, view, function or bucket.
    pub records: String,
    /// The words for each of [`Verb::ALL`].
    pub words: [String; 4],
}

impl AccessRule {
    pub(super) fn words(&self, verb: Verb) -> &str {
        &self.words[verb as usize]
    }

    pub(super) fn audience(&self, verb: Verb) -> Audience {
        let words = self.words(verb).to_lowercase().replace('-', " ");
        let has =
            |literal: &str| words.split([',', ';']).any(|part| part.trim_matches([' ', '.', '`', '*']) == literal);
        match () {
            () if has("anyone") => Audience::Anyone,
            () if has("signed in") => Audience::SignedIn,
            () if ["nobody", ""].contains(&words.trim_matches([' ', '.', '`', '*', '—', '–'])) => Audience::Nobody,
            () => Audience::Some,
        }
    }

    /// `Class bookings`, `public.class_bookings` and `photos (bucket)` name what a migration would.
    pub(super) fn names(&self, name: &str) -> bool {
        let written = self.records.split('(').next().unwrap_or_default().trim_matches([' ', '`', '*']);
        let plain = |text: &str| text.trim_start_matches("public.").to_lowercase().replace([' ', '-'], "_");
        plain(written) == plain(name)
    }
}

#[test]
fn only_the_three_literal_words_are_literal() {
    let rule =
        |words: [&str; 4]| AccessRule { records: "`Class bookings` (table)".into(), words: words.map(Into::into) };
    let audiences = |words| Verb::ALL.map(|verb| rule(words).audience(verb));
    use Audience::*;
    assert_eq!(audiences(["Anyone", "signed-in", "its owner, an admin", "nobody"]), [Anyone, SignedIn, Some, Nobody]);
    assert_eq!(
        audiences(["anyone in the team", "signed in staff", "nobody but an admin", "—"]),
        [Some, Some, Some, Nobody]
    );
    assert!(rule([""; 4]).names("class_bookings") && !rule([""; 4]).names("bookings"));
}

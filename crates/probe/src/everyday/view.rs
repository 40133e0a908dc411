//! What a page shows at one moment, as `page/rows.js` reads it, and how two moments differ.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use vibeproof_browser::PageTarget;
use vibeproof_spec::{Property, SeeTarget, Step, Target};

static TIME_OF_DAY: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[0-9]+(:[0-9]{2})+").expect("a valid pattern"));

/// What the rows of one list share. Only the page's script reads it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RowShape(serde_json::Value);

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct View {
    /// Without toasts, menus and what is in fields.
    pub lines: Vec<Line>,
    pub rows: Vec<Row>,
    /// Error messages beside a field or in a toast.
    pub errors: Vec<String>,
    /// A hash of local storage, session storage and cookies.
    pub stored: u32,
    /// The names of the session's records that occur in those.
    pub stored_names: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Line {
    pub text: String,
    /// Shared by lines that stand in the same place of the tree.
    pub place: u32,
    pub in_row: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Row {
    pub lines: Vec<String>,
    pub checked: Vec<bool>,
    /// Some of its text is struck through.
    pub struck: bool,
    /// It finds every row of the list.
    target: PageTarget,
    /// A selector that finds fewer rows of other lists than `target` does.
    path: String,
}

impl View {
    pub fn shows(&self, name: &str) -> bool {
        self.lines.iter().any(|line| mentions(&line.text, name))
    }

    pub fn stores(&self, name: &str) -> bool {
        self.stored_names.iter().any(|stored| stored == name)
    }

    pub fn count(&self, name: &str) -> usize {
        self.rows.iter().filter(|row| row.has(name)).count()
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.rows.iter().position(|row| row.has(name))
    }

    pub fn row(&self, name: &str) -> Option<&Row> {
        self.rows.iter().find(|row| row.has(name))
    }

    /// The longest line of that row which has words and no digits, and which no other row has.
    pub fn title_of(&self, row: usize) -> Option<&str> {
        let is_title =
            |line: &&String| line.chars().any(char::is_alphabetic) && !has_digits(line) && self.count(line) == 1;
        let titles = self.rows[row].lines.iter().filter(is_title);
        titles.max_by_key(|line| (line.len() <= 60, line.len())).map(String::as_str)
    }

    /// Each line that `later` shows with other numbers, as it is here and as it is there.
    pub fn renumbered_in<'a>(&'a self, later: &'a Self) -> Vec<(&'a Line, &'a Line)> {
        let is_same = |a: &Line, b: &Line| a.place == b.place && without_times(&a.text) == without_times(&b.text);
        let new = unmatched(&later.lines, &self.lines, is_same);
        let pair = |old: &'a Line| {
            Some((old, *new.iter().find(|new| new.place == old.place && is_renumbered(&old.text, &new.text))?))
        };
        unmatched(&self.lines, &later.lines, is_same).into_iter().filter_map(pair).collect()
    }
}

impl Row {
    pub fn has(&self, name: &str) -> bool {
        self.lines.iter().any(|line| mentions(line, name))
    }

    /// Whether the two read and are ticked alike, times of day apart.
    pub fn is_like(&self, other: &Self) -> bool {
        let lines = |row: &Self| row.lines.iter().map(|line| without_times(line)).collect::<Vec<_>>();
        (&self.checked, self.struck, lines(self)) == (&other.checked, other.struck, lines(other))
    }

    /// A line of this row that `earlier` showed with other numbers.
    pub fn renumbered_since(&self, earlier: &Self) -> Option<&str> {
        let pairs = self.lines.iter().zip(&earlier.lines).filter(|_| self.lines.len() == earlier.lines.len());
        pairs.into_iter().find(|(new, old)| is_renumbered(old, new)).map(|(new, _)| new.as_str())
    }

    /// The rows of this list that hold the phrase.
    pub fn rows_with(&self, phrase: &str) -> Target {
        Target::from(self.target.clone()).having(phrase)
    }

    pub fn expect_count(&self, phrase: &str, count: usize) -> Step {
        expect(self.rows_with(phrase), Property::Count(count as u32))
    }

    /// An expectation that this row's list has so many rows.
    pub fn expect_total(&self, count: usize) -> Step {
        expect(Target::css(&self.path), Property::Count(count as u32))
    }

    /// An expectation that the row of this name is like this one, which `actual` would fail.
    pub fn expect_instead_of(&self, actual: &Self, name: &str) -> Option<Step> {
        let row = self.rows_with(name);
        if let Some(at) = self.checked.iter().zip(&actual.checked).position(|(wanted, is)| wanted != is) {
            let boxes = Target::css("[type=checkbox], [role=checkbox], [role=switch]").inside(row);
            let that = if self.checked.len() > 1 { boxes.at(at as u32 + 1) } else { boxes };
            return Some(expect(that, Property::Checked(self.checked[at])));
        }
        let missing = self.lines.iter().find(|line| !actual.lines.contains(line) && !TIME_OF_DAY.is_match(line))?;
        Some(expect(row, Property::Text(missing.clone())))
    }
}

pub fn expect(that: Target, property: Property) -> Step {
    Step::Expect { that, properties: vec![property] }
}

pub fn see(phrase: &str) -> Step {
    Step::See(SeeTarget::Phrase(phrase.to_owned()))
}

pub fn not_see(phrase: &str) -> Step {
    Step::NotSee(SeeTarget::Phrase(phrase.to_owned()))
}

pub fn mentions(text: &str, name: &str) -> bool {
    text.to_lowercase().contains(&name.to_lowercase())
}

/// The items of `these` that are left when each of `those` has taken one that is the same.
pub fn unmatched<'a, T>(these: &'a [T], those: &[T], is_same: impl Fn(&T, &T) -> bool) -> Vec<&'a T> {
    let mut free: Vec<&T> = those.iter().collect();
    let is_left = |this: &&T| free.iter().position(|that| is_same(this, that)).map(|at| free.remove(at)).is_none();
    these.iter().filter(is_left).collect()
}

pub fn without_times(text: &str) -> String {
    if text.contains(':') { TIME_OF_DAY.replace_all(text, "").into_owned() } else { text.to_owned() }
}

fn has_digits(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit())
}

/// Whether only numbers differ, and the plural that goes with them. A time of day is no number.
fn is_renumbered(old: &str, new: &str) -> bool {
    let [old, new] = [old, new].map(without_times);
    let words = |text: &str| text.chars().filter(|c| c.is_alphabetic() && *c != 's').collect::<String>();
    old != new && has_digits(&old) && has_digits(&new) && words(&old) == words(&new)
}

#[test]
fn a_line_is_renumbered_if_only_its_numbers_differ() {
    for (old, new, expected) in [
        ("1 item, $5.00", "2 items, $1,205.50", true),
        ("Saved at 10:31", "Saved at 10:32", false),
        ("59 seconds ago", "1 minute ago", false),
        ("Welcome", "Welcome back", false),
    ] {
        assert_eq!(is_renumbered(old, new), expected, "{old}");
    }
}

//! Changes stored values, so that a browser can show whether an app depends on them in whatever format.

use jiff::ToSpan;
use jiff::civil::Date;
use serde_json::Value;

use super::stand_ins::timestamp_unit;
use super::values::{Entries, Field, rewrite};
use super::vocabulary::Vocabulary;

const DAY_MS: i64 = 86_400_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Amount {
    /// The last digit or letter, which rounding or truncating would lose.
    Least,
    /// Enough to show in a rounded number, a chart or a shortened text.
    Visible,
}

/// The entries with some of a field's values changed. None if no other value is known to be valid there.
pub fn vary(
    entries: &Entries,
    vocabulary: &Vocabulary,
    field: &Field,
    which: &[Value],
    amount: Amount,
) -> Option<Entries> {
    let which: std::collections::HashSet<&Value> = which.iter().collect();
    let mut changed = false;
    let varied = rewrite(entries, vocabulary, &mut |path, value| {
        if *path != field.path || !which.contains(value) {
            return None;
        }
        let other = match value {
            Value::Bool(flag) => Some((!flag).into()),
            Value::Number(_) => serde_json::from_str(&other_number(&value.to_string(), amount)?).ok(),
            Value::String(text) if vocabulary.has(text) => field.values.iter().find(|other| *other != value).cloned(),
            Value::String(text) => {
                let (start, typed, end) = vocabulary.split(text);
                Some(format!("{start}{}{end}", other_text(typed, amount)?).into())
            }
            _ => None,
        };
        changed |= other.is_some();
        other
    });
    changed.then_some(varied)
}

fn other_number(number: &str, amount: Amount) -> Option<String> {
    if let Ok(whole) = number.parse::<i64>()
        && let Some(unit) = timestamp_unit(whole)
    {
        return Some((whole - DAY_MS / unit).to_string());
    }
    other_character(number, amount)
}

fn other_text(text: &str, amount: Amount) -> Option<String> {
    match text.split_at_checked(10).and_then(|(day, rest)| Some((day.parse::<Date>().ok()?, rest))) {
        Some((day, rest)) => Some(format!("{}{rest}", day.saturating_sub(1.day()))),
        None => other_number(text, amount),
    }
}

fn other_character(text: &str, amount: Amount) -> Option<String> {
    let mut characters = text.char_indices().filter(|(_, character)| character.is_alphanumeric());
    let (at, old) = if amount == Amount::Least { characters.next_back() } else { characters.next() }?;
    let new = match old {
        // A digit stays on its side of 5, so that the number rounds as before.
        '4' | '9' => char::from(old as u8 - 1),
        '0'..='8' => char::from(old as u8 + 1),
        'a' | 'A' => 'b',
        _ => 'a',
    };
    Some(format!("{}{new}{}", &text[..at], &text[at + old.len_utf8()..]))
}

#[test]
fn a_varied_value_keeps_its_format() {
    for (text, least, visible) in [
        ("81.4", "81.3", "91.4"),
        ("Oat milk", "Oat mila", "aat milk"),
        ("2027-03-01T10:00", "2027-02-28T10:00", "2027-02-28T10:00"),
        ("1798761600", "1798675200", "1798675200"),
    ] {
        assert_eq!([Amount::Least, Amount::Visible].map(|amount| other_text(text, amount).unwrap()), [least, visible]);
    }
}

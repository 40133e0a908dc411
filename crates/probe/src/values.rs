//! What to type into a field: what a person would, and what the app's author did not think of.

use jiff::ToSpan;
use jiff::civil::Date;
use vibeproof_spec::UploadFile;

use crate::wording::Meaning;
use crate::{Control, Field};

/// By the first of these that a field asks for: a value, and another for a second entry.
const BY_MEANING: &[(Meaning, [&str; 2])] = &[
    (Meaning::Password, ["Correct-Horse-42", "Correct-Horse-42"]),
    (Meaning::Email, ["ada@example.com", "alan@example.com"]),
    (Meaning::Phone, ["2025550143", "2025550178"]),
    (Meaning::Url, ["https://example.com/a", "https://example.com/b"]),
    (Meaning::Cvc, ["123", "456"]),
    (Meaning::Expiry, ["12/39", "11/38"]),
    (Meaning::Card, ["4242424242424242", "4242424242424242"]),
    (Meaning::Zip, ["94103", "10001"]),
    (Meaning::Pin, ["123456", "654321"]),
    (Meaning::Json, [r#"{"name": "Ada", "tags": [1, 2]}"#, "[1, 2, 3]"]),
    (Meaning::Color, ["#3366cc", "#cc6633"]),
    (Meaning::Username, ["adalovelace", "alanturing"]),
    (Meaning::Street, ["12 Harbour Street", "7 Mill Lane"]),
    (Meaning::City, ["London", "Paris"]),
    (Meaning::Name, ["Ada Lovelace", "Alan Turing"]),
];

const NUMBERS: &[(Meaning, f64)] = &[
    (Meaning::Year, 2020.0),
    (Meaning::Age, 30.0),
    (Meaning::Height, 170.0),
    (Meaning::Weight, 70.0),
    (Meaning::Quantity, 2.0),
    (Meaning::Rate, 5.0),
    (Meaning::Amount, 25.0),
];

/// Long, in several scripts, and special in patterns, markup and addresses.
const ODD_TEXT: &str = "(<b>\"Zoë\" & 东京 🙂 100% [\\ Pneumonoultramicroscopicsilicovolcanoconiosis";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Oddity {
    Nothing,
    /// Spaces, or zero.
    Blank,
    /// Strange text, a negative number, a day long past.
    Strange,
}

impl Field {
    fn asks_for(&self, meaning: Meaning) -> bool {
        self.meanings.contains(&meaning)
    }

    fn usual_number(&self) -> Option<f64> {
        NUMBERS.iter().find(|(meaning, _)| self.asks_for(*meaning)).map(|(_, number)| *number)
    }
}

/// A value that the field should accept and does not hold yet. `round` varies it from one entry to the next.
pub fn plausible(control: &Control, today: Date, round: usize) -> String {
    let Some(field) = &control.field else { return String::new() };
    let value = |round: usize| fitted(control, &plausible_for(field, today, round % 2));
    Some(value(round)).filter(|value| *value != field.value).unwrap_or_else(|| value(round + 1))
}

/// The text, made as long or as short as the field demands.
pub fn fitted(control: &Control, text: &str) -> String {
    let (least, most) = control.field.as_ref().map_or((0, None), |field| (field.min_length, field.max_length));
    let mut text = text.to_owned();
    while text.chars().count() < least.min(500) {
        text.push_str(" and more");
    }
    text.chars().take(most.unwrap_or(usize::MAX)).collect()
}

fn plausible_for(field: &Field, today: Date, round: usize) -> String {
    let pick = |values: [&str; 2]| values[round].to_owned();
    let by_meaning = BY_MEANING.iter().find(|(meaning, _)| field.asks_for(*meaning)).map(|(_, values)| pick(*values));
    match field.r#type.as_str() {
        "number" | "range" => number(field, field.usual_number(), round),
        "date" => day(field, today, round).to_string(),
        "datetime-local" => format!("{}T10:30", day(field, today, round)),
        "month" => today.saturating_sub((round as i32).months()).strftime("%Y-%m").to_string(),
        "week" => format!("{}-W1{round}", today.year()),
        "time" if field.asks_for(Meaning::End) => pick(["15:30", "16:00"]),
        "time" => pick(["10:30", "11:00"]),
        "color" => pick(["#3366cc", "#cc6633"]),
        "textarea" if !field.asks_for(Meaning::Json) => pick([
            "A short note about the garden, written on a quiet morning by the window.",
            "Another note, this time about the long walk home along the river bank.",
        ]),
        _ if !field.value.is_empty() && field.value.parse::<f64>().is_ok() && by_meaning.is_none() => {
            number(field, None, round)
        }
        _ if by_meaning.is_none() && is_numeric(field) => number(field, field.usual_number(), round),
        _ => by_meaning.unwrap_or_else(|| pick(["Water the plants", "Call the library"])),
    }
}

/// Whether it is for words of the person's own, and not for a value of a known form.
pub fn takes_free_text(field: &Field) -> bool {
    let has_form = BY_MEANING.iter().any(|(meaning, _)| *meaning != Meaning::Name && field.asks_for(*meaning));
    matches!(field.r#type.as_str(), "text" | "textarea")
        && !has_form
        && !is_numeric(field)
        && field.value.parse::<f64>().is_err()
}

pub fn is_numeric(field: &Field) -> bool {
    field.r#type == "number"
        || field.placeholder.parse::<f64>().is_ok()
        || (field.usual_number().is_some() && field.r#type == "text")
}

fn number(field: &Field, usual: Option<f64>, round: usize) -> String {
    let read = |text: &str| text.parse::<f64>().ok().filter(|number| number.is_finite());
    let is_range = field.r#type == "range";
    let min = read(&field.min).or(is_range.then_some(0.0));
    let max = read(&field.max).or(is_range.then_some(100.0)).unwrap_or(f64::MAX);
    let step = read(&field.step).filter(|step| *step > 0.0).unwrap_or(1.0);
    let stride = if is_range { step } else { step * (1.0 / step).ceil() };
    let wanted = read(&field.value)
        .filter(|held| *held != 0.0)
        .or(read(&field.placeholder).filter(|shown| *shown != 0.0))
        .or(usual);
    let base = min.unwrap_or(0.0);
    let on_grid = base + ((wanted.unwrap_or(3.0).min(max).max(min.unwrap_or(f64::MIN)) - base) / step).floor() * step;
    let moved = on_grid + stride * round as f64;
    let value = if moved > max { (on_grid - stride).max(base) } else { moved };
    ((value * 1e6).round() / 1e6).to_string()
}

fn day(field: &Field, today: Date, round: usize) -> Date {
    let days = match () {
        () if field.asks_for(Meaning::Birth) => -11_000,
        () if field.asks_for(Meaning::End) => 10,
        () => 1,
    };
    let limit = |text: &str| text.get(..10).and_then(|date| date.parse::<Date>().ok());
    let latest = limit(&field.max).unwrap_or(Date::MAX);
    let wanted = today.saturating_add(days.days()).max(limit(&field.min).unwrap_or(Date::MIN)).min(latest);
    wanted.saturating_add((if wanted == latest { -1 } else { 1 } * round as i32).days())
}

/// Other kinds of value, for a field that would not take the plausible one: it may only let digits or letters in.
pub fn fallbacks(field: &Field) -> &'static [&'static str] {
    match field.r#type.as_str() {
        "text" | "tel" | "textarea" | "password" | "search" => &["1", "a"],
        "number" => &["1", "50", "5000"],
        _ => &[],
    }
}

/// `None` if no such value can be entered in this field.
pub fn odd(control: &Control, oddity: Oddity) -> Option<String> {
    let field = control.field.as_ref()?;
    let numeric = is_numeric(field);
    let value = match (field.r#type.as_str(), oddity) {
        ("range", Oddity::Blank) => {
            if field.min.is_empty() {
                "0"
            } else {
                &field.min
            }
        }
        ("range" | "color", _) => return None,
        (_, Oddity::Nothing) => "",
        ("date", Oddity::Strange) => "1999-12-31",
        ("date" | "datetime-local" | "month" | "week" | "time", _) => return None,
        (_, Oddity::Blank) => {
            if numeric {
                "0"
            } else {
                "   "
            }
        }
        ("number", Oddity::Strange) => "-1",
        (_, Oddity::Strange) => ODD_TEXT,
    };
    Some(value.chars().take(field.max_length.unwrap_or(usize::MAX)).collect())
}

/// A small file of a type that the field accepts.
pub fn file(field: &Field) -> Option<UploadFile> {
    const ONE_PIXEL: &str =
        "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg==";
    let accepts = |kinds: &[&str]| kinds.iter().any(|kind| field.accept.contains(kind));
    let text = |name: &str, text: &str| Some(UploadFile::Text { name: name.into(), text: text.into() });
    match () {
        () if accepts(&["image/*", "png"]) => {
            Some(UploadFile::Base64 { name: "dot.png".into(), data: ONE_PIXEL.into() })
        }
        () if field.accept.is_empty() || accepts(&["txt", "text/plain"]) => text("note.txt", "A short note.\n"),
        // Only the app knows what its own CSV or JSON must hold, so an invented one would be refused or misread.
        () => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn typed(meanings: &[Meaning], field: Field) -> String {
        plausible(
            &Control { field: Some(Field { meanings: meanings.to_vec(), ..field }), ..Control::default() },
            jiff::civil::date(2030, 1, 31),
            0,
        )
    }

    fn of_type(r#type: &str) -> Field {
        Field { r#type: r#type.into(), ..Field::default() }
    }

    fn bounded(r#type: &str, [min, max, step, value]: [&str; 4]) -> Field {
        Field { min: min.into(), max: max.into(), step: step.into(), value: value.into(), ..of_type(r#type) }
    }

    #[test]
    fn a_value_follows_what_the_field_asks_for() {
        assert_eq!(typed(&[Meaning::Street, Meaning::Email], of_type("text")), "ada@example.com");
        assert_eq!(typed(&[Meaning::Card], of_type("text")), "4242424242424242");
        assert_eq!(typed(&[Meaning::Amount], of_type("text")), "25");
        assert_eq!(typed(&[Meaning::End], of_type("date")), "2030-02-10");
        assert_eq!(typed(&[Meaning::Name], Field { max_length: Some(3), ..of_type("text") }), "Ada");
    }

    #[test]
    fn a_value_keeps_within_the_limits_and_differs_from_the_one_held() {
        assert_eq!(typed(&[Meaning::Rate], bounded("number", ["1", "90", "", "90"])), "89");
        assert_eq!(typed(&[Meaning::Amount], bounded("number", ["100", "", "50", ""])), "100");
        assert_eq!(typed(&[], bounded("range", ["0", "1", "0.1", "0.5"])), "0.6");
        assert_eq!(typed(&[], bounded("date", ["", "2030-01-31", "", "2030-01-31"])), "2030-01-30");
    }
}

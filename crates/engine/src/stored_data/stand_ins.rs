//! Replaces what a person typed with made-up values that an app can use in the same way.
//!
//! A stand-in depends on the length and kind of a value, and for numbers and dates on its rank among the others. It
//! never depends on the content, so it cannot be decoded. Equal values get equal stand-ins, and others different ones.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::LazyLock;

use jiff::civil::{Date, DateTime, Time};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use regex::{Captures, Regex};
use serde_json::Value;

use super::values::{Entries, rewrite};
use super::vocabulary::Vocabulary;

const ONE_PIXEL: &str = "data:image/gif;base64,R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==";
/// As `toDateString` and `toLocaleDateString` write dates.
const DATE_FORMATS: [&str; 4] = ["%a %b %d %Y", "%-m/%-d/%Y", "%b %-d, %Y", "%B %-d, %Y"];
/// Whole numbers that are taken for seconds since 1970, and a thousand times these for milliseconds.
const UNIX_SECONDS: std::ops::Range<i64> = 1_000_000_000..4_000_000_000;

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let time = r"(?<separator>[T ])(?<time>\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(?<zone>Z|[+-]\d\d:\d\d)?";
    let pattern = format!(r"(?-u:(?<date>\d{{4}}-\d\d-\d\d)(?:{time})?|(?<number>\d+(?:\.\d+)?)\b)|[^\s[:punct:]]+");
    Regex::new(&pattern).expect("a valid pattern")
});

pub fn replace(typed: &Entries, vocabulary: &Vocabulary, today: Date) -> Entries {
    let mut stand_ins = StandIns {
        vocabulary,
        today,
        random: fastrand::Rng::with_seed(1),
        taken: HashSet::new(),
        words: HashMap::new(),
        numbers: BTreeMap::new(),
        days: BTreeMap::new(),
        times: BTreeMap::new(),
    };
    // The first pass collects the numbers and dates, which can then be replaced in order.
    rewrite(typed, vocabulary, &mut |_, value| stand_ins.value(value));
    stand_ins.assign_numbers();
    stand_ins.assign_dates();
    rewrite(typed, vocabulary, &mut |_, value| stand_ins.value(value))
}

/// The milliseconds in one unit of this number, if it is a timestamp.
pub fn timestamp_unit(number: i64) -> Option<i64> {
    [(1, 1000), (1000, 1)].into_iter().find(|(scale, _)| UNIX_SECONDS.contains(&(number / scale))).map(|(_, unit)| unit)
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct NumberShape {
    digits: usize,
    decimals: usize,
    leading_zero: bool,
    is_year: bool,
}

impl NumberShape {
    fn of(number: &str) -> Self {
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        // No more digits than a JavaScript number holds exactly.
        let decimals = fraction.len().min(6);
        let is_year = number.len() == 4 && number.parse().is_ok_and(|year: u32| (1900..2100).contains(&year));
        Self { digits: (whole.len() + decimals).min(15), decimals, leading_zero: whole.starts_with('0'), is_year }
    }

    /// Ascending. Short numbers count up from the lowest, so that a rating, an hour or an index stays in its range.
    fn numbers(self) -> impl Iterator<Item = String> {
        let Self { digits, decimals, leading_zero, is_year } = self;
        let lowest = if leading_zero { 1 } else { 10u64.pow(digits as u32 - 1) };
        let (first, step) = match digits {
            _ if is_year => (1901, 1),
            ..3 => (lowest, 1),
            _ => (lowest + 13, 7),
        };
        (first..).step_by(step).filter(move |number| decimals == 0 || number % 10 != 0).map(move |number| {
            let mut text = format!("{number:0digits$}");
            if decimals > 0 {
                text.insert(text.len() - decimals, '.');
            }
            text
        })
    }
}

struct StandIns<'a> {
    vocabulary: &'a Vocabulary,
    today: Date,
    random: fastrand::Rng,
    taken: HashSet<String>,
    words: HashMap<String, String>,
    numbers: BTreeMap<NumberShape, BTreeMap<String, String>>,
    days: BTreeMap<Date, Date>,
    times: BTreeMap<Date, BTreeMap<Time, Time>>,
}

impl StandIns<'_> {
    fn value(&mut self, value: &Value) -> Option<Value> {
        match value {
            Value::String(text) => Some(self.text(text).into()),
            Value::Number(number) => {
                let number = number.as_f64().unwrap_or_default();
                let sign = if number < 0.0 { "-" } else { "" };
                let digits = self.number(&number.abs().to_string());
                Some(serde_json::from_str(&format!("{sign}{digits}")).unwrap_or_default())
            }
            _ => None,
        }
    }

    fn text(&mut self, text: &str) -> String {
        let (start, typed, end) = self.vocabulary.split(text);
        if text.starts_with("data:image/") && !typed.is_empty() {
            return ONE_PIXEL.into();
        }
        let written = |format| Some((format, Date::strptime(format, typed).ok()?));
        let replaced = match DATE_FORMATS.into_iter().find_map(written) {
            Some((format, day)) => self.day(day).strftime(format).to_string(),
            None => TOKEN.replace_all(typed, |token: &Captures| self.token(token)).into_owned(),
        };
        format!("{start}{replaced}{end}")
    }

    fn token(&mut self, token: &Captures) -> String {
        if token.name("number").is_some() {
            return self.number(&token[0]);
        }
        let Some(day) = token.name("date").and_then(|date| date.as_str().parse::<Date>().ok()) else {
            return self.word(&token[0]);
        };
        let Some(time) = token.name("time").map(|time| time.as_str()) else { return self.day(day).to_string() };
        let moment = self.moment(day.to_datetime(time.parse().unwrap_or_default()));
        let clock = format!("{:.9}", moment.time());
        let zone = token.name("zone").map_or("", |_| "Z");
        format!("{}{}{}{zone}", moment.date(), &token["separator"], &clock[..time.len().min(clock.len())])
    }

    fn word(&mut self, word: &str) -> String {
        let typed = word.to_lowercase();
        if !self.words.contains_key(&typed) {
            let made_up = self.new_word(&typed);
            self.words.insert(typed.clone(), made_up);
        }
        let capitals = word.chars().map(char::is_uppercase).chain(std::iter::repeat(false));
        let letters = self.words[&typed].chars().zip(capitals);
        letters.map(|(letter, capital)| if capital { letter.to_ascii_uppercase() } else { letter }).collect()
    }

    /// Digits stay digits, and hexadecimal stays so, as colours and UUIDs need.
    fn new_word(&mut self, typed: &str) -> String {
        let is_hex = typed.len() >= 3 && typed.chars().all(|letter| letter.is_ascii_hexdigit());
        let mut tries = 0;
        loop {
            // Short words run out, and then grow.
            let like = typed.chars().chain(std::iter::repeat_n('a', tries / 8));
            let letter = |(index, like): (usize, char)| {
                let choices: &[u8] = match like {
                    '0'..='9' => b"0123456789",
                    _ if is_hex => b"abcdef",
                    _ if index % 2 == 0 => b"bdfgkmprtvz",
                    _ => b"aeiou",
                };
                char::from(choices[self.random.usize(..choices.len())])
            };
            let word: String = like.enumerate().map(letter).collect();
            if word != typed && !self.vocabulary.has(&word) && self.taken.insert(word.clone()) {
                return word;
            }
            tries += 1;
        }
    }

    fn number(&mut self, number: &str) -> String {
        let is_zero = number.chars().all(|digit| digit == '0' || digit == '.');
        if is_zero || self.vocabulary.has(number) || number == self.today.year().to_string() {
            return number.into();
        }
        self.timestamp(number).unwrap_or_else(|| {
            self.numbers.entry(NumberShape::of(number)).or_default().entry(number.into()).or_default().clone()
        })
    }

    fn timestamp(&mut self, number: &str) -> Option<String> {
        let number: i64 = number.parse().ok()?;
        let unit = timestamp_unit(number)?;
        let moment = self.moment(TimeZone::UTC.to_datetime(Timestamp::from_millisecond(number * unit).ok()?));
        Some((TimeZone::UTC.to_timestamp(moment).ok()?.as_millisecond() / unit).to_string())
    }

    fn day(&mut self, day: Date) -> Date {
        *self.days.entry(day).or_insert(self.today)
    }

    fn moment(&mut self, moment: DateTime) -> DateTime {
        let time = *self.times.entry(moment.date()).or_default().entry(moment.time()).or_default();
        self.day(moment.date()).to_datetime(time)
    }

    fn assign_numbers(&mut self) {
        self.taken.insert(self.today.year().to_string());
        for (shape, numbers) in &mut self.numbers {
            if shape.digits >= 3 {
                self.taken.extend(numbers.keys().cloned());
            }
            let free = shape.numbers().filter(|it| !self.vocabulary.has(it) && self.taken.insert(it.clone()));
            numbers.values_mut().zip(free).for_each(|(stand_in, number)| *stand_in = number);
        }
    }

    /// Today stays today, and the other days close up to it from both sides.
    fn assign_dates(&mut self) {
        let today = self.today;
        self.days.insert(today, today);
        let past = self.days.range(..today).count() as i64;
        for (stand_in, offset) in self.days.values_mut().zip(-past..) {
            *stand_in = today.saturating_add(offset.days());
        }
        for times in self.times.values_mut() {
            let step = if times.len() <= 24 * 60 { 60 } else { 1 };
            for (stand_in, rank) in times.values_mut().zip(0i64..) {
                *stand_in = Time::midnight().wrapping_add((rank * step).seconds());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::values::{entries, parse};
    use super::*;

    const CODE: &str = "get('data', `note:${title}`); [id, owner, status, version === 2, 'done', 'To do']";
    const TODAY: Date = Date::constant(2027, 1, 2);

    fn replaced(typed: Value) -> Value {
        parse(&replace(&entries(&[("data", &typed.to_string())]), &Vocabulary::of_code(CODE), TODAY)["data"])
    }

    #[test]
    fn nothing_typed_is_left_in_values_or_keys() {
        let data =
            json!({ "Anna Berger": [4417, -81.5, "PIN 90210", "夜勤 🙂", "1984-06-17", "{\"title\":\"Weiss\"}"] });
        let typed = entries(&[("data", &data.to_string()), ("note:Biopsy", "on Friday"), ("Oslo", "7305")]);
        let stand_ins = replace(&typed, &Vocabulary::of_code(CODE), TODAY);
        let all = json!(stand_ins).to_string();
        for secret in "Anna Berger 4417 81.5 PIN 90210 夜 🙂 1984 Weiss Biopsy Friday Oslo 7305".split(' ') {
            assert!(!all.contains(secret), "{secret} in {all}");
        }
        assert!(stand_ins.keys().any(|key| key.starts_with("note:")) && all.contains("title"), "{all}");
    }

    #[test]
    fn data_of_one_shape_gives_the_same_stand_ins_whatever_it_says() {
        let one = replaced(json!(["Dr Weiss", 4417, 81.5, "2019-03-04T09:41"]));
        assert_eq!(one, replaced(json!(["Mr Smith", 9022, 64.2, "1999-12-31T23:59"])));
    }

    #[test]
    fn what_the_code_chose_stays() {
        let chosen = json!({ "status": ["done", "to do", "", null, true, 0], "version": 2 });
        assert_eq!(replaced(chosen.clone()), chosen);
    }

    #[test]
    fn equal_ids_stay_equal_and_others_differ() {
        let uuid = "9b1deb4d-3b7d-4bad-9bdd-2b0d7b3dcb6d";
        let data = replaced(json!([uuid, { uuid: 1 }, 731, "731", 732, 1798800000001i64, 1798800000002i64]));
        let id = data[0].as_str().unwrap();
        assert!(id != uuid && id.len() == 36 && id.chars().all(|it| it == '-' || it.is_ascii_hexdigit()), "{id}");
        assert!(data[1].get(id).is_some());
        assert_eq!(data[3], data[2].to_string());
        assert!(data[2].as_i64() < data[4].as_i64() && data[5].as_i64() < data[6].as_i64(), "{data}");
        let letters = replaced(('a'..='z').map(String::from).collect());
        assert_eq!(letters.as_array().unwrap().iter().collect::<HashSet<_>>().len(), 26);
    }

    #[test]
    fn dates_times_and_small_numbers_stay_valid_and_in_order() {
        for (typed, expected) in [
            (
                json!(["1984-06-17", "2026-02-11", "2027-01-02", "2031-08-09"]),
                json!(["2026-12-31", "2027-01-01", "2027-01-02", "2027-01-03"]),
            ),
            (
                json!(["2020-05-06T18:41:07.123Z", "2020-05-06T07:02"]),
                json!(["2027-01-01T00:01:00.000Z", "2027-01-01T00:00"]),
            ),
            (json!(["Wed May 06 2020", "5/6/2020", 1588790467]), json!(["Fri Jan 01 2027", "1/1/2027", 1798761600])),
            (json!(["23:45", "09:30", 5, 4, 0.75]), json!(["10:12", "01:11", 3, 1, 0.14])),
        ] {
            assert_eq!(replaced(typed), expected);
        }
    }

    #[test]
    fn fuzz_json_stays_json_and_loses_its_text() {
        let sample =
            r##"{"id":[1.5e300,-0.001,"2020-05-06T07:02:01+01:00","#ff8800 Weiss"],"note:Weiss":"9999-12-31"}"##;
        let vocabulary = Vocabulary::of_code(CODE);
        vibeproof_fuzz::fuzz("stand-ins", &[sample], |stored| {
            let stand_in = &replace(&entries(&[("data", stored)]), &vocabulary, TODAY)["data"];
            assert!(!stand_in.contains("Weiss"), "{stand_in}");
            let is_json = |text: &str| serde_json::from_str::<Value>(text).is_ok();
            assert!(!is_json(stored) || is_json(stand_in), "{stand_in}");
            is_json(stored)
        });
    }
}

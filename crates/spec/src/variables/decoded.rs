//! A text with its escapes undone, which knows where each of its parts came from.

use std::ops::Range;
use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::Regex;

#[derive(Clone, Copy)]
pub(super) enum Encoding {
    Percent,
    /// As in JSON, JavaScript and Rust's `{:?}`.
    Backslash,
    Html,
}

impl Encoding {
    pub const ALL: [Self; 3] = [Self::Percent, Self::Backslash, Self::Html];

    /// Matches the escape of one character.
    fn pattern(self) -> &'static Regex {
        static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
            [
                r"%[cd]H%[89ab]H|%eH(?:%[89ab]H){2}|%fH(?:%[89ab]H){3}|%HH",
                r#"\\ud[89ab]HH\\ud[c-f]HH|\\uH{4}|\\u\{H{1,6}\}|\\xHH|\\[nrtbf"'/\\]"#,
                r"&#?[0-9a-z]{1,31};",
            ]
            .map(|pattern| Regex::new(&format!("(?i-u){}", pattern.replace('H', "[0-9a-f]"))).expect("a valid pattern"))
        });
        &PATTERNS[self as usize]
    }

    fn decode(self, escape: &str) -> Option<String> {
        let by_number = |hex: &str| char::from_u32(u32::from_str_radix(hex, 16).ok()?).map(String::from);
        match self {
            // JavaScript's `escape` writes Latin-1.
            Self::Percent => percent_decode_str(escape).decode_utf8().ok().map(Into::into).or(by_number(&escape[1..])),
            Self::Backslash if escape == r"\'" => Some("'".into()),
            Self::Backslash => serde_json::from_str(&format!("\"{escape}\""))
                .ok()
                .or_else(|| by_number(escape[2..].trim_matches(['{', '}']))),
            Self::Html => Some(html_escape::decode_html_entities(escape).into()),
        }
    }
}

pub(super) struct Decoded {
    pub text: String,
    /// For each byte of `text`, and for its end, the offset in the original.
    origins: Vec<usize>,
}

impl Decoded {
    pub fn original(text: &str) -> Self {
        Self { text: text.to_owned(), origins: (0..=text.len()).collect() }
    }

    pub fn in_original(&self, range: Range<usize>) -> Range<usize> {
        self.origins[range.start]..self.origins[range.end]
    }

    /// `changes` are in order, and do not overlap.
    fn with(&self, changes: impl Iterator<Item = (Range<usize>, String)>) -> Self {
        let (mut text, mut origins, mut at) = (String::new(), Vec::new(), 0);
        for (range, replacement) in changes {
            text.extend([&self.text[at..range.start], &replacement]);
            origins.extend(&self.origins[at..range.start]);
            origins.resize(text.len(), self.origins[range.start]);
            at = range.end;
        }
        text.push_str(&self.text[at..]);
        origins.extend(&self.origins[at..]);
        Self { text, origins }
    }

    /// With one layer of an encoding undone, or `None` if it has none.
    pub fn decode(&self, encoding: Encoding) -> Option<Self> {
        let escapes = encoding.pattern().find_iter(&self.text);
        let mut changes =
            escapes.filter_map(|escape| Some((escape.range(), encoding.decode(escape.as_str())?))).peekable();
        changes.peek()?;
        Some(self.with(changes))
    }

    /// In lower case, with one space for each run of white space and of `+`, which is a space in a form.
    pub fn folded(&self) -> Self {
        let mut was_space = false;
        let mut folded = self.with(self.text.char_indices().filter_map(|(at, letter)| {
            let is_space = letter.is_whitespace() || letter == '+';
            let replacement = match (is_space, std::mem::replace(&mut was_space, is_space)) {
                (true, true) => String::new(),
                (true, false) if letter != ' ' => " ".into(),
                (false, _) if !letter.is_ascii() && letter.is_uppercase() => letter.to_lowercase().take(1).collect(),
                _ => return None,
            };
            Some((at..at + letter.len_utf8(), replacement))
        }));
        folded.text.make_ascii_lowercase();
        folded
    }
}

//! Finds a secret in a text, however it was encoded or cut on its way there.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use regex::Regex;

use super::decoded::{Decoded, Encoding};

/// A value shorter than this is found only as a whole word, or `1` would be cut out of every number.
const SHORT_SECRET: usize = 4;
/// Each line of a value such as a private key is a secret by itself, from this length on.
const LONG_LINE: usize = 16;
/// As in a URL inside JSON inside HTML.
const MAX_LAYERS: usize = 3;

/// An ellipsis, with what is left of an escape that the cut went through.
static CUT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"((?:%[0-9a-f]{0,2})+|\\u?[0-9a-f]{0,4}|&#?[0-9a-z]{0,8})?(…|\.\.\.)").expect("a valid pattern")
});
static BASE64: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"([0-9A-Za-z+/_-]{6,})(?:={1,2}|(…|\.\.\.))?").expect("a valid pattern"));

/// The text as it is, and with each order of encodings undone. The encoders differ in what they escape, so decoding
/// the text finds what no list of encoded forms would.
fn decodings(text: &str) -> Vec<Decoded> {
    let (mut all, mut done) = (vec![Decoded::original(text)], 0);
    for _ in 0..MAX_LAYERS {
        for at in std::mem::replace(&mut done, all.len())..done {
            for encoding in Encoding::ALL {
                let decoded = all[at].decode(encoding).filter(|new| all.iter().all(|old| old.text != new.text));
                all.extend(decoded);
            }
        }
    }
    all
}

struct Secret<'a> {
    name: &'a str,
    /// Folded.
    forms: BTreeSet<String>,
}

impl<'a> Secret<'a> {
    fn new(name: &'a str, value: &str) -> Self {
        // A URL parser drops tabs and line breaks, and turns a path's backslashes round.
        let in_url = value.replace(['\t', '\r', '\n'], "");
        let lines = value.lines().filter(|line| line.len() >= LONG_LINE && *line != value).map(str::to_owned);
        let spellings = [value.to_owned(), in_url.replace('\\', "/"), in_url].into_iter().chain(lines);
        // A `%41` in the value itself is decoded along with the escapes around it.
        let forms = spellings.flat_map(|text| decodings(&text)).map(|form| form.folded().text.trim().to_owned());
        Self { name, forms: forms.filter(|form| !form.is_empty()).collect() }
    }

    /// Where a folded text holds the secret, or the part of it that an ellipsis left.
    fn find(&self, text: &str, cuts: &[Cut]) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        for form in &self.forms {
            let is_in_word = |range: &Range<usize>| {
                text[..range.start].ends_with(char::is_alphanumeric)
                    || text[range.end..].starts_with(char::is_alphanumeric)
            };
            let whole = text.match_indices(form).map(|(at, _)| at..at + form.len());
            found.extend(whole.filter(|range| form.len() >= SHORT_SECRET || !is_in_word(range)));
            for Cut { escape, ellipsis } in cuts {
                let lengths = || (SHORT_SECRET..form.len()).rev();
                for end in [*escape, ellipsis.start] {
                    let head = lengths().find(|n| form.get(..*n).is_some_and(|head| text[..end].ends_with(head)));
                    found.extend(head.map(|length| end - length..ellipsis.start));
                }
                let after = &text[ellipsis.end..];
                let tail = lengths().find(|n| form.get(form.len() - n..).is_some_and(|tail| after.starts_with(tail)));
                found.extend(tail.map(|length| ellipsis.end..ellipsis.end + length));
            }
        }
        found
    }
}

struct Cut {
    /// Where the half of an escape starts, or else the ellipsis.
    escape: usize,
    ellipsis: Range<usize>,
}

/// A place in a text, and the name of the secret that stands there.
type Found<'a> = (Range<usize>, &'a str);

fn find_in<'a>(decoded: &Decoded, secrets: &[Secret<'a>]) -> Vec<Found<'a>> {
    let folded = decoded.folded();
    let cut = |parts: regex::Captures| Some(Cut { escape: parts.get(0)?.start(), ellipsis: parts.get(2)?.range() });
    let cuts: Vec<Cut> = CUT.captures_iter(&folded.text).filter_map(cut).collect();
    let places = secrets
        .iter()
        .flat_map(|secret| secret.find(&folded.text, &cuts).into_iter().zip(std::iter::repeat(secret.name)));
    places.map(|(range, name)| (folded.in_original(range), name)).collect()
}

/// The texts that a run of base64 characters may encode. The run may start with characters that are not part of it.
fn base64_texts(run: &str) -> impl Iterator<Item = String> {
    let run = run.replace('-', "+").replace('_', "/");
    (0..4).filter_map(move |skipped| {
        let digits = &run[skipped..];
        // With zeros added, a cut run decodes too.
        let mut bytes = BASE64_STANDARD_NO_PAD.decode(format!("{digits}{}", &"AAAA"[digits.len() % 4..])).ok()?;
        bytes.truncate(digits.len() * 3 / 4);
        Some(String::from_utf8_lossy(&bytes).trim_end_matches('\u{fffd}').to_owned())
    })
}

/// Each run of base64 that holds a secret, whole.
fn find_in_base64<'a>(decoded: &Decoded, secrets: &[Secret<'a>]) -> Vec<Found<'a>> {
    let found = |parts: regex::Captures| {
        let (ellipsis, run) = (parts.get(2), parts.get(0)?);
        let name = base64_texts(&parts[1]).find_map(|text| {
            let is_text = text.contains(':') && text.chars().all(|letter| letter.is_ascii_graphic());
            let text = text + ellipsis.map_or("", |_| "…");
            let mut places = decodings(&text).into_iter().flat_map(|decoded| find_in(&decoded, secrets));
            // Any word decodes to something, which may hold a short secret by chance. Basic auth is `user:password`.
            places.find(|(range, _)| is_text || range.len() >= SHORT_SECRET).map(|(_, name)| name)
        })?;
        Some((decoded.in_original(run.start()..ellipsis.map_or(run.end(), |it| it.start())), name))
    };
    // Plain words are most of a text, and base64 all but always has a capital or a digit past its start.
    let is_word = |run: &str| run[1..].bytes().all(|byte| byte.is_ascii_lowercase());
    BASE64.captures_iter(&decoded.text).filter(|parts| !is_word(&parts[1])).filter_map(found).collect()
}

/// Where the text shows any of the values, in order and the longest first. The places may overlap.
pub(super) fn find_secrets<'a>(text: &str, values: impl Iterator<Item = (&'a String, &'a String)>) -> Vec<Found<'a>> {
    let secrets: Vec<Secret> = values.map(|(name, value)| Secret::new(name, value)).collect();
    let mut found = Vec::new();
    for decoded in decodings(text) {
        found.extend(find_in(&decoded, &secrets));
        found.extend(find_in_base64(&decoded, &secrets));
    }
    found.sort_by_key(|(range, _)| (range.start, std::cmp::Reverse(range.end)));
    found
}

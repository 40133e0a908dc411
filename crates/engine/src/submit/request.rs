//! Derives an app's path, host label and title from a request.

use unicode_normalization::UnicodeNormalization;
use vibeproof_spec::Spec;

use crate::{EngineError, Result};

pub const MAX_REQUEST_BYTES: usize = 20_000;
const LONGEST_PATH: usize = 120;
const WORDS_IN_A_PATH: usize = 6;
const LONGEST_LABEL: usize = 40;
const LONGEST_TITLE: usize = 70;
/// What comes along with text that is copied from a file, a chat or a page.
const UNSEEN: [char; 5] = ['\u{feff}', '\u{200b}', '\u{200e}', '\u{200f}', '\u{2060}'];
const QUOTES: [char; 7] = ['"', '\'', '`', '“', '”', '‘', '’'];

#[derive(Clone, Debug, PartialEq)]
pub struct AppRequest {
    pub text: String,
    /// The same request always gives the same path, and different ones give different paths.
    pub path: String,
    pub title: String,
}

impl AppRequest {
    pub fn parse(typed: &str) -> Result<Self> {
        let text = typed.replace("\r\n", "\n");
        let text = text.trim_matches(|letter: char| letter.is_whitespace() || UNSEEN.contains(&letter));
        if text.len() > MAX_REQUEST_BYTES {
            let advice = "put the details in a spec";
            return Err(EngineError::input(format!("the request is over {MAX_REQUEST_BYTES} bytes; {advice}")));
        }
        // macOS spells the é of a folder's name as two characters.
        let text = &text.nfc().collect::<String>();
        if text.contains(|letter: char| letter.is_control() && !letter.is_whitespace()) {
            return Err(EngineError::input("the request holds control characters; send plain text"));
        }
        let path = text.trim_matches(QUOTES).replace('\\', "/");
        let path = path.strip_prefix("/create/").unwrap_or(&path).trim_matches('/').to_lowercase();
        let segments: Vec<&str> = path.split('/').filter(|segment| !segment.is_empty()).collect();
        let plain = |segment: &&str| {
            segment.starts_with(char::is_alphanumeric)
                && segment.chars().all(|letter| letter.is_alphanumeric() || letter == '-' || letter == '_')
        };
        match segments.last() {
            None => Err(EngineError::input("the request is empty; name an app, such as games/tetris")),
            Some(last) if path.len() <= LONGEST_PATH && segments.iter().all(plain) => {
                let path = segments.join("/");
                Ok(Self { text: path.clone(), path, title: title(&last.replace(['-', '_'], " ")) })
            }
            Some(_) => {
                let words = text.to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ");
                Ok(Self { text: text.into(), path: label(&words, WORDS_IN_A_PATH), title: title(text) })
            }
        }
    }

    /// For a spec that comes with no request. Specs with different goals are different apps, whatever their titles.
    pub fn from_spec(spec: &Spec) -> Result<Self> {
        let requirements: Vec<&str> = spec.requirements.iter().map(|requirement| requirement.text.as_str()).collect();
        let goal = if spec.goal.is_empty() { requirements.join("\n") } else { spec.goal.clone() };
        let text = format!("{}\n{goal}", spec.title);
        Self::parse(&text[..text.floor_char_boundary(MAX_REQUEST_BYTES)])
    }

    /// A DNS label that differs at each call. It names the app's origin, where browsers may still hold the data of
    /// a deleted app at the same path.
    pub fn id(&self) -> String {
        format!("{}{:08x}", label(&self.path, usize::MAX).trim_end_matches(|letter| letter != '-'), fastrand::u32(..))
    }
}

/// The first words in ASCII, and a hash of all of the text.
fn label(text: &str, most_words: usize) -> String {
    let ascii = deunicode::deunicode(text).to_ascii_lowercase();
    let words = ascii.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut label = words.take(most_words).collect::<Vec<_>>().join("-");
    label.truncate(LONGEST_LABEL);
    let hash = vibeproof_store::hash(text.as_bytes());
    format!("{label}-{}", &hash[..8]).replace("--", "-").trim_start_matches('-').into()
}

fn title(text: &str) -> String {
    let line = text.lines().next().unwrap_or_default();
    let mut letters = line.chars();
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    let title: String = first.chain(letters.by_ref().take(LONGEST_TITLE)).collect();
    match letters.next() {
        Some(_) => format!("{}…", title.rsplit_once(' ').map_or(title.as_str(), |(start, _)| start)),
        None => title,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn path(typed: &str) -> String {
        AppRequest::parse(typed).unwrap().path
    }

    #[test]
    fn a_path_is_one_app_however_it_is_typed() {
        for typed in ["games/tetris", "/Games//Tetris/", "\u{feff}games/tetris\r\n", "/create/games/tetris"] {
            assert_eq!(path(typed), "games/tetris");
        }
        for pasted in ["“games/tetris”", "games\\tetris", "games/tetris\u{200b}"] {
            assert_eq!(path(pasted), "games/tetris");
        }
        assert_eq!(path("cafe\u{301}"), "café");
        assert_eq!(path("игры/тетрис"), "игры/тетрис");
        assert_eq!(AppRequest::parse("tools/kanban-board").unwrap().title, "Kanban board");
    }

    #[test]
    fn sentences_that_start_alike_are_different_apps() {
        let (one, other) = (path("A timer for my tea, in green"), path("A timer for my tea, in red"));
        assert!(one.starts_with("a-timer-for-my-tea-in-") && one != other, "{one} {other}");
        assert_eq!(one, path("a timer  for my tea,\nin green "));
    }

    #[test]
    fn specs_with_no_request_are_told_apart_by_their_goals() {
        let path = |goal| {
            AppRequest::from_spec(&Spec::parse(&format!("## Goal\n{goal}\n\n## Requirements\n- It opens.")).unwrap())
                .unwrap()
                .path
        };
        assert!(path("A tea timer.").starts_with("a-tea-timer-"));
        assert_ne!(path("A tea timer."), path("A shopping list."));
    }

    #[test]
    fn empty_huge_and_binary_requests_are_refused() {
        for typed in ["", " / ", "a\0b", &"x".repeat(MAX_REQUEST_BYTES + 1)] {
            assert!(AppRequest::parse(typed).unwrap_err().is_usage());
        }
    }

    #[test]
    fn fuzz_any_request_gives_a_safe_host_label_and_a_path_that_names_itself() {
        let samples = ["games/tetris", "/create/игры/xn--É_7", "A timer for <b>my</b> tea,\nin green %2e 次"];
        vibeproof_fuzz::fuzz("request", &samples, |typed| {
            let Ok(request) = AppRequest::parse(typed) else { return false };
            let id = request.id();
            assert!(id.len() <= 63 && !id.starts_with('-') && !id.contains("--"), "{id}");
            assert!(id.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-')), "{id}");
            assert_eq!(path(&request.path), request.path, "{typed:?}");
            true
        });
    }
}

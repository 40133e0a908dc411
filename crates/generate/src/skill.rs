//! One skill: what a model must know of a library, and the words that call for it.

use std::io;

use serde::{Deserialize, Serialize};

use crate::front_matter;

/// A skill is paid for in every prompt that it matches.
pub(crate) const MAX_BYTES: usize = 32 * 1024;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Skill {
    pub name: String,
    /// Words and phrases, any of which calls for the skill.
    pub keywords: Vec<String>,
    /// The npm packages that it teaches.
    pub packages: Vec<String>,
    /// Markdown: the advice, then an example.
    pub text: String,
}

#[derive(Debug, thiserror::Error)]
pub enum SkillError {
    #[error("cannot read a skill: {0}")]
    Io(#[from] io::Error),
    #[error("cannot read the skill {0}")]
    File(#[from] vibeproof_disk::DiskError),
    #[error(
        "the skill {file} cannot be used: {problem}. A skill is Markdown under three lines such as `---`, `keywords: [map, atlas]` and `---`"
    )]
    Malformed { file: String, problem: String },
    #[error("the skill {0} is over the limit of {MAX_BYTES} bytes; shorten it")]
    TooLong(String),
}

impl Skill {
    /// Reads a skill file. `file` names it in errors.
    pub fn parse(name: &str, file: &str, text: &str) -> Result<Self, SkillError> {
        if text.len() > MAX_BYTES {
            return Err(SkillError::TooLong(file.into()));
        }
        let malformed = |problem: String| SkillError::Malformed { file: file.into(), problem };
        let (fields, body) = front_matter::split(&vibeproof_spec::plain_text(text)).map_err(malformed)?;
        let values = |key: &str| -> Vec<String> {
            let listed = fields.get(key).into_iter().flatten().flat_map(|value| value.split([',', '、', '，']));
            listed.map(|value| value.trim().to_owned()).filter(|value| !terms(value).is_empty()).collect()
        };
        let skill = Self {
            name: name.into(),
            keywords: values("keywords"),
            packages: values("packages"),
            text: body.trim().into(),
        };
        if skill.keywords.is_empty() {
            return Err(malformed("it has no `keywords`, so no request would match it".into()));
        }
        if skill.text.is_empty() {
            return Err(malformed("it has no text after its keywords".into()));
        }
        Ok(skill)
    }

    /// How many of its keywords and packages a request names.
    pub(crate) fn hits(&self, request: &[String]) -> usize {
        let named = |keyword: &&String| {
            let phrase = terms(keyword);
            !phrase.is_empty()
                && request
                    .windows(phrase.len())
                    .any(|words| words.iter().zip(&phrase).all(|(word, term)| is_form_of(word, term)))
        };
        // A package such as `three` or `tone` is also an everyday word, so only a compound name counts.
        self.keywords.iter().chain(self.packages.iter().filter(|name| name.contains(['-', '/']))).filter(named).count()
    }
}

fn is_form_of(word: &str, term: &str) -> bool {
    word.strip_prefix(term).is_some_and(|ending| ending.is_empty() || term.len() > 2 && matches!(ending, "s" | "es"))
}

/// Lower-case words. In scripts without spaces each character is one, so that a keyword is found inside a sentence.
pub(crate) fn terms(text: &str) -> Vec<String> {
    let unspaced = |c: char| matches!(c, '\u{e00}'..='\u{e7f}' | '\u{3040}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}');
    let spaced: String = text.chars().flat_map(|c| if unspaced(c) { vec![' ', c, ' '] } else { vec![c] }).collect();
    spaced
        .to_lowercase()
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(String::from)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Skill, SkillError> {
        Skill::parse("maps", "maps.md", text)
    }

    #[test]
    fn a_file_reads_the_same_however_it_was_saved() {
        let clean = parse("---\nkeywords: [map, road atlas]\npackages: [d3]\n---\nUse d3.\nDraw SVG.\n").unwrap();
        assert_eq!((clean.keywords.join("|"), clean.text.as_str()), ("map|road atlas".into(), "Use d3.\nDraw SVG."));
        for text in [
            "\u{feff}---\r\nkeywords: [map, road atlas]\r\npackages: [d3]\r\n---\r\nUse d3.\r\nDraw SVG.",
            "---\rkeywords: [map, road atlas]\rpackages: [d3]\r---\rUse d3.\rDraw SVG.",
            "\n--- \nKeywords: map, road atlas\npackages: d3\n---\n\nUse d3.\nDraw SVG.\n\n",
            "---\nname: maps\nmetadata: { by: me }\nkeywords:\n  - map\n  - 'road atlas'\npackages:\n  - d3\n---\nUse d3.\nDraw SVG.",
        ] {
            assert_eq!(parse(text).unwrap(), clean, "{text}");
        }
    }

    #[test]
    fn a_bad_file_is_refused_with_its_cause() {
        for (text, cause) in [
            ("Use d3.", "does not start with"),
            ("---\nkeywords: map\nUse d3.", "never closed"),
            ("---\nkeyword: map\n---\nUse d3.", "no `keywords`"),
            ("---\nkeywords: map\n---\n", "no text"),
            ("---\nkeywords: map\npackages: [@a/b]\n---\nUse it.", "line 3"),
            (&"x".repeat(40_000), "over the limit"),
        ] {
            let message = parse(text).unwrap_err().to_string();
            assert!(message.contains(cause) && message.contains("maps.md"), "{message}");
        }
    }

    #[test]
    fn fuzz_skills() {
        let nested = "---\nKeywords:\n  - map\n  - 地图、atlas\nmeta: { a: [b] }\npackages: d3, 'd3-geo'\n---\nUse d3.";
        vibeproof_fuzz::fuzz("skill", &[nested, include_str!("../skills/csv.md")], |text| {
            let Ok(skill) = parse(text) else { return false };
            assert!(!skill.text.is_empty() && skill.hits(&terms(&skill.keywords[0])) > 0);
            true
        });
    }
}

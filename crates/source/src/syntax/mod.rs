//! Repairs for scripts that do not parse.
//!
//! Each rule looks at the parser's first error and proposes patches. A patch is kept only if the parser then gets
//! further, and one that could be hiding another fault only if the whole file parses in the end.

mod adjacent_elements;
mod attribute_value;
mod closing_tag;
mod default_const;
mod encoded_file;
mod generic_arrow;
mod html_comment;
mod import_clause;
mod jsx_in_ts;
mod jsx_text;
mod missing_async;
mod quotes;
mod stray_text;
mod template_literal;
mod typography;
mod void_element;

use std::ops::Range;

use crate::Repair;
use crate::diagnostic::line_of;
use crate::parse::{self, SyntaxError, Unparsed};
use crate::text::{Splice, line_around, splice};

/// Bounds on the work for one file, in parses and in bytes parsed.
const MOST_TRIALS: usize = 1_000;
const MOST_BYTES: usize = 64 << 20;

type Propose = fn(&Broken) -> Vec<Patch>;

const RULES: &[(&str, Propose)] = &[
    ("encoded-file", encoded_file::propose),
    ("jsx-in-ts", jsx_in_ts::propose),
    ("stray-text", stray_text::propose),
    ("typography", typography::propose),
    ("html-comment", html_comment::propose),
    ("void-element", void_element::propose),
    ("closing-tag", closing_tag::propose),
    ("generic-arrow", generic_arrow::propose),
    ("adjacent-elements", adjacent_elements::propose),
    ("missing-async", missing_async::propose),
    ("template-literal", template_literal::propose),
    ("attribute-value", attribute_value::propose),
    ("import-clause", import_clause::propose),
    ("default-const", default_const::propose),
    ("quotes", quotes::propose),
    ("jsx-text", jsx_text::propose),
];

/// A script and the first error in it.
struct Broken<'a> {
    path: &'a str,
    text: &'a str,
    error: &'a SyntaxError,
}

impl Broken<'_> {
    fn line(&self) -> Range<usize> {
        line_around(self.text, self.error.at)
    }

    fn before(&self) -> &str {
        &self.text[..self.error.at]
    }

    fn after(&self) -> &str {
        &self.text[self.error.at..]
    }
}

struct Patch {
    message: String,
    splices: Vec<Splice>,
    new_path: Option<String>,
    /// Whether the patch is right only if the rest of the file bears it out.
    is_tentative: bool,
}

impl Patch {
    fn new(message: impl Into<String>, splices: Vec<Splice>) -> Self {
        Self { message: message.into(), splices, new_path: None, is_tentative: false }
    }

    fn one(message: impl Into<String>, range: Range<usize>, text: impl Into<String>) -> Self {
        Self::new(message, vec![(range, text.into())])
    }

    fn tentative(self) -> Self {
        Self { is_tentative: true, ..self }
    }

    /// Where a place in the old text lies in the new. One inside a splice moves to that splice's end.
    fn moved(&self, at: usize) -> usize {
        let earlier = self.splices.iter().filter(|(range, _)| range.start <= at);
        let (added, removed) = earlier.fold((0, 0), |(added, removed), (range, new)| {
            (added + new.len(), removed + range.end.min(at) - range.start)
        });
        at + added - removed
    }
}

/// A script after all the patches that helped.
#[derive(Clone)]
pub(crate) struct Patched {
    pub path: String,
    pub text: String,
    pub repairs: Vec<Repair>,
    pub parses: bool,
}

pub(crate) fn mend(path: &str, text: &str, error: &SyntaxError) -> Patched {
    let mut mended = Patched { path: path.into(), text: text.into(), repairs: Vec::new(), parses: false };
    let mut last_certain = None;
    let mut error = error.clone();
    let mut trials = MOST_TRIALS.min(MOST_BYTES / text.len().max(1));
    while let Some((rule, patch, text, next)) = first_that_helps(&mended, &error, &mut trials) {
        if patch.is_tentative && last_certain.is_none() {
            last_certain = Some(mended.clone());
        }
        let at = patch.splices.first().map_or(error.at, |(range, _)| range.start);
        mended.path = patch.new_path.unwrap_or(mended.path);
        mended.repairs.push(Repair::new(rule, &mended.path, line_of(&mended.text, at), patch.message));
        mended.text = text;
        match next {
            Some(next) => error = next,
            None => return Patched { parses: true, ..mended },
        }
    }
    last_certain.unwrap_or(mended)
}

fn first_that_helps(
    script: &Patched,
    error: &SyntaxError,
    trials: &mut usize,
) -> Option<(&'static str, Patch, String, Option<SyntaxError>)> {
    let broken = Broken { path: &script.path, text: &script.text, error };
    for &(rule, propose) in RULES {
        for patch in propose(&broken) {
            *trials = trials.checked_sub(1)?;
            let Some(text) = splice(&script.text, patch.splices.clone()) else { continue };
            match parse::check(patch.new_path.as_deref().unwrap_or(&script.path), &text) {
                Ok(()) => return Some((rule, patch, text, None)),
                Err(Unparsed::Errors(mut errors)) => {
                    let next = errors.swap_remove(0);
                    // With two tags left open, the same closing tag is blamed again, for the other one.
                    let blames_another = next.start < next.at && next.start < error.start;
                    let was_at = patch.moved(error.at);
                    let is_next_character = patch.splices.iter().any(|(range, _)| range.contains(&error.at));
                    if next.at > was_at
                        || next.at == was_at && (blames_another || is_next_character && patch.is_tentative)
                    {
                        return Some((rule, patch, text, Some(next)));
                    }
                }
                Err(_) => {}
            }
        }
    }
    None
}

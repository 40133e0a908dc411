//! Reads a spec from Markdown, as people type it, and edits it in place.

mod access;
mod blocks;
mod dialects;
mod edit;
mod features;
mod gherkin;
mod html;
mod ids;
mod link;
mod markers;
mod outline;
mod revision;
mod sections;
mod steps;
mod typed;
mod unread;
mod wording;
mod words;

use self::link::Layout;
use self::markers::Markers;
use self::outline::Outline;
use crate::{ParseError, Spec};

pub fn parse(text: &str) -> Result<Spec, ParseError> {
    read(text).map(|(spec, _)| spec)
}

fn read(text: &str) -> Result<(Spec, Layout), ParseError> {
    let text = crate::parse::normalize_input(text)?;
    let (markers, unmarked) = Markers::take(&text);
    let has_gherkin = markers.is_gherkin || gherkin::occurs_in(&unmarked);
    let source = dialects::to_markdown(&unmarked, has_gherkin);
    let (access, source) = access::take(source)?;
    let mut outline = Outline::read(&blocks::read(&source), &source, has_gherkin)?;
    outline.spec.access = access;
    link::finish(outline, &markers, text)
}

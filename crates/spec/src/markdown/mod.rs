//! Reads a spec from Markdown, as people type it.

mod blocks;
mod ids;
mod link;
mod outline;
mod sections;

use crate::{ParseError, Spec};

pub fn parse(text: &str) -> Result<Spec, ParseError> {
    let text = crate::parse::tidy(text)?;
    let outline = outline::Outline::read(&blocks::read(&text))?;
    link::finish(outline, text)
}

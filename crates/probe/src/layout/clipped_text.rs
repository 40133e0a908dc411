//! Text that lies over other text, spills out of its box, or is cut off. `page/clipped_text.js` measures it.

use serde::Deserialize;
use serde_json::json;
use vibeproof_browser::{Page, StepError};

use crate::layout::long_text::is_long_text;
use crate::survey::call;

const QUOTED_CHARACTERS: usize = 40;
const NAMED_ELEMENTS: usize = 3;

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Problem {
    Overlaps,
    Spills,
    CutOff,
}

#[derive(Clone, Debug, Deserialize)]
pub struct ClippedText {
    /// The same for the boxes of like rows.
    pub family: String,
    problem: Problem,
    text: String,
    /// The text that it lies over.
    other: Option<String>,
    /// The opening tag of the box that it does not fit in.
    r#box: String,
    /// The opening tags of all elements whose text does not fit in such a box.
    pub elements: Vec<String>,
}

pub async fn find(page: &mut Page) -> Result<Vec<ClippedText>, StepError> {
    call(page, "findClippedText", json!([])).await
}

impl ClippedText {
    pub fn was_typed(&self) -> bool {
        is_long_text(&self.text)
    }

    /// `place` is as in "On a phone".
    pub fn message(&self, place: &str) -> String {
        let subject = match self.was_typed() {
            true => "an entry with a long sentence and a pasted address".to_owned(),
            false => format!("the text {}", quoted(&self.text)),
        };
        let own_box = if self.elements == [self.r#box.as_str()] { "its box" } else { &self.r#box };
        let problem = match (self.problem, &self.other) {
            (Problem::Overlaps, Some(other)) if !is_long_text(other) => format!("runs over the text {}", quoted(other)),
            (Problem::Overlaps, _) => "runs over other text".to_owned(),
            (Problem::Spills, _) => format!("spills out of {own_box}"),
            (Problem::CutOff, _) => format!("is cut off by {own_box}, with no ellipsis and no way to scroll"),
        };
        let elements = &self.elements[..self.elements.len().min(NAMED_ELEMENTS)];
        format!("{place}, {subject} {problem}. The text is in {}", elements.join(" and "))
    }
}

fn quoted(text: &str) -> String {
    let start: String = text.chars().take(QUOTED_CHARACTERS).collect();
    format!("\"{start}{}\"", if start.len() < text.len() { "…" } else { "" })
}

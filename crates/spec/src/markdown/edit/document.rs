//! A spec's text as numbered lines, which keep their numbers while they are changed.

use std::ops::RangeInclusive;

#[derive(Clone)]
pub struct Document {
    /// One entry for each line of the original. It may have become several lines, or none.
    lines: Vec<Option<String>>,
}

impl Document {
    pub fn new(text: &str) -> Self {
        Self { lines: text.lines().map(|line| Some(line.to_owned())).collect() }
    }

    pub fn line(&self, number: usize) -> &str {
        self.lines.get(number - 1).and_then(Option::as_deref).unwrap_or_default()
    }

    pub fn slice(&self, span: &RangeInclusive<usize>) -> String {
        span.clone().map(|number| self.line(number)).collect::<Vec<_>>().join("\n")
    }

    pub fn replace(mut self, number: usize, text: String) -> Self {
        self.lines.iter_mut().skip(number - 1).take(1).for_each(|line| *line = Some(text.clone()));
        self
    }

    pub fn delete(mut self, spans: &[RangeInclusive<usize>]) -> Self {
        for span in spans {
            self.lines.iter_mut().take(*span.end()).skip(span.start() - 1).for_each(|line| *line = None);
        }
        self
    }

    pub fn insert_after(self, number: usize, text: &str) -> Self {
        let lines = format!("{}\n{text}", self.line(number));
        self.replace(number, lines)
    }

    pub fn insert_before(self, number: usize, text: &str) -> Self {
        let lines = format!("{text}\n{}", self.line(number));
        self.replace(number, lines)
    }

    /// Adds a paragraph at the end.
    pub fn append(mut self, text: &str) -> Self {
        let ends_blank = self.lines.iter().flatten().next_back().is_none_or(|line| line.trim().is_empty());
        self.lines.push(Some(if ends_blank { text.to_owned() } else { format!("\n{text}") }));
        self
    }

    pub fn text(&self) -> String {
        self.lines.iter().flatten().flat_map(|line| [line, "\n"]).collect()
    }
}

//! The app's pages as a prompt shows them.

use std::ops::RangeInclusive;

use vibeproof_browser::AppUnderTest;
use vibeproof_probe::SeenLines;
use vibeproof_runner::text::excerpt;
use vibeproof_spec::Spec;

use crate::budgeted_model::as_data;
use crate::model_checks::AppDescription;

const PAGE_BYTES: RangeInclusive<usize> = 1_500..=7_000;
/// Other views are shown again in later calls only if they are this small together.
const REMINDER_BYTES: usize = 5_000;

impl AppDescription {
    /// The first page, the crawl's views, who is logged in, and the date.
    pub fn shown(&self, spec: &Spec, app: &AppUnderTest, with_all_views: bool) -> String {
        let mut sections = vec![format!("# What is there at first\n{}", as_data(&self.home))];
        let is_small = self.views.iter().map(String::len).sum::<usize>() <= REMINDER_BYTES;
        if !self.views.is_empty() && (with_all_views || is_small) {
            sections.push(format!("# What some steps led to (+ came, - went)\n{}", as_data(&self.views.join("\n\n"))));
        }
        let saved: Vec<_> = app.variables.saved.keys().map(|name| format!("${{saved.{name}}}")).collect();
        if !spec.setup.is_empty() {
            sections.push(format!("The spec's Setup has been run, and each check starts from it. {}", saved.join(" ")));
        }
        let people: Vec<_> = app.logged_in_people().collect();
        if !people.is_empty() {
            let first = app.person.as_deref().unwrap_or("the person whom Setup did not name");
            sections.push(format!(
                "Setup has logged in {}. A check starts as {first}, whose pages these are. `as` with one of these names \
                 needs no login, and any other name is a visitor.",
                people.join(", ")
            ));
        }
        if let Some(today) = &self.today {
            sections.push(format!("Today is {today}. A check is replayed under the date and time at which it was written, unless the app keeps its data on a real server. Where the hour or the day matters, start with `clock` and `reload`."));
        }
        sections.join("\n\n")
    }
}

/// Shows pages within a budget, without repeating what the prompt already holds.
pub(crate) struct Pages {
    bytes: usize,
    seen: SeenLines,
    shown: Vec<(String, String)>,
}

impl Pages {
    /// For `count` pages that share about `bytes`, in a prompt that has shown `known`.
    pub fn new(bytes: usize, count: usize, known: &str) -> Self {
        let mut seen = SeenLines::default();
        seen.learn(known);
        Self { bytes: (bytes / count.max(1)).clamp(*PAGE_BYTES.start(), *PAGE_BYTES.end()), seen, shown: Vec::new() }
    }

    pub fn show(&mut self, name: &str, page: &str) -> String {
        if let Some((earlier, _)) = self.shown.iter().find(|(_, earlier)| earlier == page) {
            return format!("the same as for {earlier}");
        }
        self.shown.push((name.into(), page.into()));
        let shown =
            if page.len() <= self.bytes { page.to_owned() } else { excerpt(&self.seen.abridge(page), self.bytes) };
        self.seen.learn(&shown);
        format!("\n{}", as_data(&shown))
    }
}

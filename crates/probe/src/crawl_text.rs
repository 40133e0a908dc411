//! Shortens page text for a prompt, by leaving out lines that the model has already been shown.

use std::collections::HashSet;

/// Fewer known lines than this in a row are cheaper to show than to explain.
const SHORTEST_GAP: usize = 5;
/// A change of fewer bytes is shown whole.
const SMALL_CHANGE: usize = 1_200;

/// The lines that the model has been shown.
#[derive(Default)]
pub struct SeenLines {
    lines: HashSet<String>,
    normalized_lines: HashSet<String>,
}

fn bare(line: &str) -> &str {
    line.trim_start_matches(['+', '-', ' '])
}

/// A line without its numbers and the focus, which change without making a view new.
fn normalized(line: &str) -> String {
    line.replace("focused", "").replace(|c: char| !c.is_alphabetic(), "")
}

fn is_field(line: &str) -> bool {
    ["textbox", "spinbutton", "combobox", "checkbox", "switch", "radio", "slider", "dialog"]
        .iter()
        .any(|role| bare(line).starts_with(role))
}

impl SeenLines {
    pub fn learn(&mut self, text: &str) {
        self.lines.extend(text.lines().map(|line| bare(line).to_owned()));
        self.normalized_lines.extend(text.lines().map(normalized));
    }

    /// A page or a change to one, as it is to be shown. `None` if it holds nothing new.
    pub fn take(&mut self, change: &str) -> Option<String> {
        let is_new = |line: &str| {
            !line.starts_with("- ") && line != "(no change)" && !self.normalized_lines.contains(&normalized(line))
        };
        if !change.lines().any(is_new) {
            return None;
        }
        let is_old_hint = |line: &&str| line.starts_with("({") && self.lines.contains(*line);
        let change: Vec<&str> = change.lines().filter(|line| !is_old_hint(line)).collect();
        // An open list hides the page behind it from the tree, which would look like a change to all of it.
        let list = change.iter().position(|line| ["listbox", "+ listbox"].contains(line)).unwrap_or(0);
        let change = change[list..].join("\n");
        let shown = if change.len() < SMALL_CHANGE { change } else { self.abridge(&change) };
        self.learn(&shown);
        Some(shown)
    }

    /// Puts a summary in place of each long run of lines that are known or gone. Fields are always shown.
    pub fn abridge(&self, text: &str) -> String {
        let is_old = |line: &str| line.starts_with("- ") || (self.lines.contains(bare(line)) && !is_field(line));
        let lines: Vec<&str> = text.lines().collect();
        let runs = lines
            .chunk_by(|one, other| is_old(one) == is_old(other) && one.starts_with("- ") == other.starts_with("- "));
        let shown = |run: &[&str]| match run[0] {
            first if run.len() < SHORTEST_GAP || !is_old(first) => run.join("\n"),
            first if first.starts_with("- ") => format!("{first}\n- … and {} more lines", run.len() - 1),
            _ => format!("… {} lines seen before{}", run.len(), items(run)),
        };
        runs.map(shown).collect::<Vec<_>>().join("\n")
    }
}

/// The items of a list in their order, each by the first thing that it says, since checks count and sort them.
fn items(lines: &[&str]) -> String {
    let is_item =
        |line: &str| ["article", "row", "listitem"].contains(&bare(line).split([' ', ':']).next().unwrap_or_default());
    let Some(role) = ["article", "row", "listitem"]
        .into_iter()
        .find(|role| lines.iter().any(|line| is_item(line) && bare(line).starts_with(role)))
    else {
        return String::new();
    };
    let start = |at: usize| {
        let said = lines[at..].iter().take(3).find_map(|line| line.split_once([':', '"'])).map_or("", |(_, said)| said);
        vibeproof_runner::text::excerpt(said.split('"').next().unwrap_or_default().trim(), 24)
    };
    let starts: Vec<String> =
        (0..lines.len()).filter(|&at| is_item(lines[at]) && bare(lines[at]).starts_with(role)).map(start).collect();
    format!(", with {} {role}: {}", starts.len(), starts.join(" | "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_of_numbers_or_focus_is_nothing_new() {
        let mut seen = SeenLines::default();
        seen.learn("text: Count: 0\nbutton \"Add\"");
        assert_eq!(seen.take("- text: Count: 0\n+ text: Count: 1\n+ button \"Add\" [focused]"), None);
        assert_eq!(seen.take("+ alert: Too many").as_deref(), Some("+ alert: Too many"));
    }

    #[test]
    fn known_items_are_summed_up_in_their_order_and_fields_stay() {
        let card = |name| format!("article\n  link \"{name}\" [to /]\n  text: $1\n");
        let mut seen = SeenLines::default();
        seen.learn(&format!("textbox \"Search\"\n{}{}", card("Tea"), card("Jam")));
        let page = format!("heading \"All\"\ntextbox \"Search\"\n{}{}", card("Jam"), card("Tea"));
        assert_eq!(
            seen.abridge(&page),
            "heading \"All\"\ntextbox \"Search\"\n… 6 lines seen before, with 2 article: Jam | Tea"
        );
    }
}

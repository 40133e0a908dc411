//! A page as a model reads it: roles, names, values and states, in a bounded size.

use std::fmt;

use serde::{Deserialize, Serialize};
use similar::{ChangeTag, TextDiff};

/// A node of the tree that `page/outline.js` gives.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Outline {
    role: String,
    name: String,
    value: Option<String>,
    states: Vec<String>,
    children: Vec<Outline>,
}

/// A text or a name on the page.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ShownText {
    pub text: String,
    /// It is in an element with the role `alert`.
    pub is_alert: bool,
    pub is_disabled: bool,
}

/// How hard to trim: the most siblings of one role that are shown, and the longest text. The first that fits is used.
const TRIMS: &[(usize, usize)] = &[(200, 300), (30, 160), (12, 100), (6, 80), (3, 60)];

/// The page at one moment. It displays as an indented list of at most [`Snapshot::MAX_BYTES`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snapshot {
    address: String,
    tree: Vec<Outline>,
    lines: Vec<String>,
}

impl Snapshot {
    pub const MAX_BYTES: usize = 8000;

    pub(crate) fn new(address: &str, mut nodes: Vec<Outline>) -> Self {
        let print = |nodes: &[Outline], trim| {
            let mut lines = vec![format!("url: {}", clip(address, 200))];
            print_nodes(nodes, 0, trim, &mut lines);
            lines
        };
        let fitting = TRIMS.iter().map(|&trim| print(&nodes, trim)).find(|lines| size(lines) <= Self::MAX_BYTES);
        let lines = fitting.unwrap_or_else(|| {
            // Dialogs and menus come last in the document, and matter most.
            nodes.sort_by_key(|node| {
                !matches!(node.role.as_str(), "dialog" | "alertdialog" | "menu" | "listbox" | "alert")
            });
            bounded(print(&nodes, TRIMS[TRIMS.len() - 1]))
        });
        Self { address: address.to_owned(), tree: nodes, lines }
    }

    pub fn address(&self) -> &str {
        &self.address
    }

    pub fn is_blank(&self) -> bool {
        self.tree.is_empty()
    }

    pub fn has_role(&self, role: &str) -> bool {
        fn search(nodes: &[Outline], role: &str) -> bool {
            nodes.iter().any(|node| node.role == role || search(&node.children, role))
        }
        search(&self.tree, role)
    }

    /// Every text and name, untrimmed, without the values of fields.
    pub fn texts(&self) -> Vec<ShownText> {
        let (mut texts, mut waiting) = (Vec::new(), Vec::from_iter(self.tree.iter().map(|node| (node, false))));
        while let Some((node, in_alert)) = waiting.pop() {
            let (is_alert, is_disabled) =
                (in_alert || node.role == "alert", node.states.iter().any(|it| it == "disabled"));
            texts.extend((!node.name.is_empty()).then(|| ShownText { text: node.name.clone(), is_alert, is_disabled }));
            waiting.extend(node.children.iter().map(|child| (child, is_alert)));
        }
        texts
    }

    /// The lines that it displays as.
    pub fn lines(&self) -> &[String] {
        &self.lines
    }

    /// The lines that went (`-`) and came (`+`) since `earlier`, or the whole page if that is shorter.
    pub fn diff(&self, earlier: &Self) -> String {
        let [old, new] = [earlier, self].map(|snapshot| snapshot.lines.iter().map(String::as_str).collect::<Vec<_>>());
        let changes = TextDiff::from_slices(&old, &new);
        let signed = changes.iter_all_changes().filter_map(|change| match change.tag() {
            ChangeTag::Equal => None,
            ChangeTag::Delete => Some(format!("- {}", change.value())),
            ChangeTag::Insert => Some(format!("+ {}", change.value())),
        });
        let lines: Vec<_> = signed.collect();
        match size(&lines) {
            0 => "(no change)".to_owned(),
            changed if changed >= size(&self.lines) => self.to_string(),
            _ => lines.join("\n"),
        }
    }
}

impl fmt::Display for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.lines.join("\n"))
    }
}

fn size(lines: &[String]) -> usize {
    lines.iter().map(|line| line.len() + 1).sum()
}

fn bounded(mut lines: Vec<String>) -> Vec<String> {
    let mut room = Snapshot::MAX_BYTES - 40;
    let kept =
        lines.iter().take_while(|line| room.checked_sub(line.len() + 1).map(|left| room = left).is_some()).count();
    let cut = lines.split_off(kept).len();
    lines.push(format!("… {cut} more lines"));
    lines
}

/// At most that many characters, and an ellipsis if there were more.
pub(crate) fn clip(text: &str, characters: usize) -> String {
    text.char_indices().nth(characters).map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}

fn print_nodes(nodes: &[Outline], depth: usize, trim: (usize, usize), lines: &mut Vec<String>) {
    let (most, longest) = trim;
    let indent = "  ".repeat(depth);
    for run in nodes.chunk_by(|a, b| a.role == b.role) {
        for node in run.iter().take(most) {
            let mut line = format!("{indent}{}", heading(node, longest));
            let is_plain =
                |child: &Outline| child.children.iter().all(|inner| inner.role == "text") && child.states.is_empty();
            let words = |child: &Outline| clip(&child.words(), longest);
            let all =
                |test: &dyn Fn(&str) -> bool| node.children.iter().all(|child| test(&child.role) && is_plain(child));
            let flat = node.children.len() <= 12
                && all(&|role| role == "text" || role.ends_with("cell") || role.ends_with("header"));
            if node.children.is_empty() {
                lines.push(line);
            } else if flat || (node.role == "combobox" && all(&|role| role == "option")) {
                let shown: Vec<_> = node.children.iter().take(most.max(12)).map(words).collect();
                let more = if shown.len() < node.children.len() { " | …" } else { "" };
                line += &format!(": {}{more}", shown.join(" | "));
                lines.push(line);
            } else {
                lines.push(line);
                print_nodes(&node.children, depth + 1, trim, lines);
            }
        }
        if run.len() > most {
            lines.push(format!("{indent}… {} more of {}", run.len() - most, run[0].role));
        }
    }
}

fn heading(node: &Outline, longest: usize) -> String {
    let mut line = match (node.role.as_str(), clip(&node.name, longest)) {
        ("text", text) => format!("text: {text}"),
        (role, name) if name.is_empty() => role.to_owned(),
        (role, name) => format!("{role} {name:?}"),
    };
    if let Some(value) = node.value.as_ref().filter(|value| !value.is_empty()) {
        line += &format!(" = {:?}", clip(value, longest));
    }
    if !node.states.is_empty() {
        line += &format!(" [{}]", clip(&node.states.join(", "), longest));
    }
    line
}

impl Outline {
    fn words(&self) -> String {
        let parts = std::iter::once(self).chain(&self.children).map(|node| node.name.as_str());
        parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn node(role: &str, name: &str) -> Outline {
        Outline { role: role.into(), name: name.into(), ..Outline::default() }
    }

    #[test]
    fn a_long_list_is_trimmed_and_what_follows_it_is_kept() {
        let items = (0..5000).map(|at| node("listitem", &format!("{at} {}", "é".repeat(100))));
        let shown = Snapshot::new("/", items.chain([node("button", "Save")]).collect()).to_string();
        assert!(shown.len() <= Snapshot::MAX_BYTES);
        assert!(shown.ends_with("… 4970 more of listitem\nbutton \"Save\""), "{shown}");
    }

    #[test]
    fn a_dialog_survives_a_page_that_cannot_be_trimmed() {
        let mixed = (0..5000).map(|at| node(["link", "heading"][at % 2], "Something"));
        let shown = Snapshot::new("/", mixed.chain([node("dialog", "Sure?")]).collect()).to_string();
        assert!(shown.len() <= Snapshot::MAX_BYTES && shown.ends_with("more lines"));
        assert!(shown.starts_with("url: /\ndialog \"Sure?\""));
    }
}

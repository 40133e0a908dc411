//! A change that the user asks for, and the prompt that asks a model to make it.

use serde::{Deserialize, Serialize};
use vibeproof_model::{Part, Prompt};
use vibeproof_source::{Diagnostic, Files};

use crate::Brief;
use crate::markup::{clipped, tagged};

const DESCRIPTION_BYTES: usize = 600;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Change {
    /// In the user's words.
    pub instruction: String,
    /// What they clicked in the preview.
    pub element: Option<Element>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Element {
    /// Such as `button "Add task"`.
    pub description: String,
    pub file: Option<String>,
    pub line: Option<u32>,
}

impl Change {
    pub(crate) fn render(&self, files: &Files) -> Vec<String> {
        let element = self.element.iter().map(|element| tagged("clicked", &element.render(files)));
        [tagged("change", &self.instruction)].into_iter().chain(element).collect()
    }
}

impl Element {
    fn render(&self, files: &Files) -> String {
        let place = self.file.as_deref().zip(self.line).and_then(|(file, line)| {
            let text = files.text(file)?;
            let indent =
                text.lines().nth(line.checked_sub(1)? as usize)?.chars().take_while(|c| c.is_whitespace()).count();
            Some(format!("\nat: {file}:{line}\n{}", Diagnostic::code_frame(text, line, indent as u32 + 1)?))
        });
        clipped(&self.description, DESCRIPTION_BYTES) + &place.unwrap_or_default()
    }
}

impl Brief {
    /// Asks for a change to a working app. The brief holds the spec as revised, and any pictures of the change.
    pub fn edit(&self, files: &Files, change: &Change) -> Prompt {
        let task = if self.small {
            include_str!("../prompts/small/edit.md")
        } else {
            include_str!("../prompts/tasks/edit.md")
        };
        // With a spec, the planner has told a question from a change.
        let question =
            (self.spec.is_none() && !self.small).then(|| include_str!("../prompts/tasks/or-answer.md").into());
        self.about_change(files, change, [task.into(), self.answer_form()].into_iter().chain(question))
    }

    /// Asks for the answer to a question about the app.
    pub fn question(&self, files: &Files, question: &Change) -> Prompt {
        self.about_change(files, question, [include_str!("../prompts/tasks/question.md").into()])
    }

    fn about_change(&self, files: &Files, change: &Change, task: impl IntoIterator<Item = String>) -> Prompt {
        let focus: Vec<_> = change.element.iter().filter_map(|element| element.file.as_deref()).collect();
        let clicked = change.element.as_ref().map_or("", |element| &element.description);
        let words = format!("{}\n{clicked}", change.instruction);
        let mut material = vec![Part::cached(self.listing(files, &focus, &words, 0))];
        material.extend(self.pictures());
        self.prompt(material, change.render(files).into_iter().chain(task))
    }
}

/// What follows `ANSWER:` in a reply that starts so.
pub fn read_answer(reply: &str) -> Option<&str> {
    let rest = reply.trim_start_matches(['\u{feff}', '*', '#', ' ', '\r', '\n']).strip_prefix("ANSWER")?;
    Some(rest.trim_start_matches('*').strip_prefix(':')?.trim_start_matches('*').trim()).filter(|rest| !rest.is_empty())
}

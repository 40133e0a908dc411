//! Takes the steps of a spec, and gives each list of them to its scenario or to the setup.

use std::ops::RangeInclusive;

use super::{Open, Opener, Outline};
use crate::markdown::blocks::{Block, Kind};
use crate::markdown::sections::Section;
use crate::markdown::steps::{StepConfidence, lacks_colon, looks_like_steps, read_reformatted, step_confidence};
use crate::markdown::typed::BULLETS;
use crate::markdown::unread::Place;
use crate::markdown::{ids, wording};
use crate::{ParseError, Step, parse_steps};

/// Of a scenario that is named after its requirement, since any number of them may be.
const LONGEST_TITLE: usize = 1_000;

/// How many lines are searched for one that shows that those before it are steps too.
const LOOK_AHEAD: usize = 10;

impl Outline {
    fn expects_steps(&self) -> bool {
        matches!(self.open, Open::Scenario(_)) || self.section() == Section::Setup
    }

    pub(super) fn code(&mut self, block: &Block, language: &str) -> Result<(), ParseError> {
        let is_yaml = matches!(language, "yaml" | "yml" | "steps");
        let is_expected = self.expects_steps() || self.section() == Section::Scenarios;
        let is_list = language.is_empty() && block.text.trim_start().starts_with("- ");
        let is_prose = matches!(language, "" | "text" | "txt" | "md" | "markdown");
        let lines: Vec<&str> = block.text.lines().collect();
        if self.section() == Section::OutOfScope {
            return Ok(());
        }
        if looks_like_steps(&block.text) || is_expected && (is_yaml || is_list) {
            if !self.add_steps(block.span.clone(), steps_of(block)?) {
                return Err(ParseError::new(
                    block.line,
                    "these steps belong to no scenario: put a line like `**Scenario 1:** Add a task (FR-001)` above them",
                ));
            }
        } else if (is_prose || is_yaml) && self.are_steps(&lines, matches!(self.open, Open::Requirement(_))) {
            self.add_reformatted(block.span.clone(), block.line, &lines);
        } else {
            self.other_code(block, &lines, is_prose);
        }
        Ok(())
    }

    /// Code is an example, unless it is indented prose, or a fence that was left open over requirements.
    fn other_code(&mut self, block: &Block, lines: &[&str], is_prose: bool) {
        let is_indented = block.line == *block.span.start();
        let may_list = !matches!(self.section(), Section::Notes | Section::Goal | Section::Setup);
        for (line, typed) in (block.line..).zip(lines) {
            let text = typed.trim().trim_start_matches(['-', '*']).trim_start_matches(BULLETS).trim();
            let is_item = is_indented && text.len() < typed.trim().len();
            let is_sentence = is_prose && text.starts_with(char::is_uppercase) && wording::states_obligation(text);
            if may_list && (is_item || is_sentence) {
                self.skip(&Block::new(line, Kind::Paragraph, text), Place::Code);
            } else if ids::declared(text).is_some() {
                self.skip(&Block::new(line, Kind::Paragraph, text), Place::Description);
            }
        }
        if let (Open::Scenario(_), Some(draft)) = (self.open, self.scenarios.last_mut()) {
            draft.lines.push(block.span.clone());
        }
    }

    /// Takes the steps with which `blocks` start, if they have no fence and no plain dashes. Gives their number.
    pub(super) fn reformatted_steps(&mut self, blocks: &[Block], lines: &[&str]) -> usize {
        let is_line = |block: &Block| matches!(block.kind, Kind::Item(_) | Kind::Paragraph | Kind::Continuation);
        let first = &blocks[0];
        let is_under_requirement = matches!(self.open, Open::Requirement(open) if open.holds(first));
        if !is_line(first) || self.section() == Section::OutOfScope {
            return 0;
        }
        let is_more = |block: &&Block| match (Opener::of(first), &block.kind) {
            (Opener::Item(outer), Kind::Item(depth)) => {
                *depth >= outer && ids::declared(&block.text).is_none() && !self.starts_scenario(block)
            }
            (Opener::Item(_), Kind::Continuation) if lines[block.line - 1].starts_with(' ') => true,
            _ => is_line(block) && step_confidence(&block.text) != StepConfidence::Prose,
        };
        let start = blocks
            .iter()
            .take(LOOK_AHEAD)
            .take_while(|block| is_line(block) && step_confidence(&block.text) != StepConfidence::Prose);
        let start: Vec<&str> = start.map(|block| block.text.as_str()).collect();
        let is_mistyped = matches!(first.kind, Kind::Item(_)) && self.expects_steps() && lacks_colon(&first.text);
        if !is_mistyped && !self.are_steps(&start, is_under_requirement) {
            return 0;
        }
        let count = 1 + blocks[1..].iter().take_while(is_more).count();
        let span = first.line..=*blocks[count - 1].span.end();
        let mut typed = lines[first.line - 1..*span.end()].to_vec();
        // In HTML, a step is what is left without the tags.
        if typed[0].trim_start().starts_with('<') {
            typed = blocks[..count].iter().map(|block| block.text.as_str()).collect();
        }
        self.add_reformatted(span, first.line, &typed);
        count
    }

    fn starts_scenario(&self, block: &Block) -> bool {
        crate::markdown::gherkin::scenario_title(&block.text, self.section() == Section::Scenarios).is_some()
    }

    fn are_steps(&self, lines: &[&str], is_under_requirement: bool) -> bool {
        lines.iter().any(|line| match step_confidence(line) {
            StepConfidence::Prose | StepConfidence::Ambiguous => false,
            StepConfidence::Possible => self.expects_steps(),
            StepConfidence::Evident => self.expects_steps() || is_under_requirement,
        })
    }

    /// Such lines may be prose after all, so a mistake in them is a doubt and not an error.
    fn add_reformatted(&mut self, span: RangeInclusive<usize>, line: usize, typed: &[&str]) {
        match read_reformatted(typed) {
            Ok(steps) => {
                self.add_steps(span, steps);
            }
            Err(error) => {
                let index = (error.line - 1).min(typed.len() - 1);
                let part = Block::new((line + index).min(*span.end()), Kind::Paragraph, typed[index].trim());
                self.skip(&part, Place::Steps(error.message));
                if let (Open::Scenario(_), Some(draft)) = (self.open, self.scenarios.last_mut()) {
                    draft.lines.push(span);
                }
            }
        }
    }

    /// False if there is nothing that they could belong to.
    fn add_steps(&mut self, span: RangeInclusive<usize>, steps: Vec<Step>) -> bool {
        match (self.section(), self.open) {
            (_, Open::Scenario(_)) => {}
            (Section::Setup, _) => {
                self.spec.setup.extend(steps);
                self.layout.setup.push(span);
                return true;
            }
            (_, Open::Requirement(opener)) => {
                let under = self.requirements.len() - 1;
                let title: String = self.requirements[under].text.chars().take(LONGEST_TITLE).collect();
                self.start_scenario(&Block::new(*span.start(), Kind::Paragraph, ""), &title, opener);
                self.open = Open::Requirement(opener);
                if let Some(draft) = self.scenarios.last_mut() {
                    (draft.under, draft.naming, draft.lines) = (Some(under), Vec::new(), Vec::new());
                }
            }
            _ => return false,
        }
        if let Some(draft) = self.scenarios.last_mut() {
            draft.scenario.steps.extend(steps);
            draft.lines.push(span);
        }
        true
    }
}

fn steps_of(block: &Block) -> Result<Vec<Step>, ParseError> {
    if block.text.lines().any(|line| line.starts_with("```") || line.starts_with("**")) {
        return Err(ParseError::new(*block.span.start(), "these steps have no ``` line after them"));
    }
    let last = *block.span.end();
    parse_steps(&block.text).map_err(|error| ParseError::new((block.line + error.line - 1).min(last), error.message))
}

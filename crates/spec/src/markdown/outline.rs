//! Sorts a spec's blocks into its goal, requirements, scenarios and the rest.

use std::sync::LazyLock;

use regex::Regex;

use super::blocks::{Block, Kind, LABEL_LEVEL, looks_like_steps};
use super::ids::{self, Id};
use super::sections::Section;
use crate::parse::normal_name;
use crate::{ParseError, RequirementKind, Scenario, ScenarioKind, Spec, Step, parse_steps};

static SCENARIO_LABEL: LazyLock<Regex> = LazyLock::new(|| {
    let label = r"(?i)^(?:(scenario)|test case|test|tc)\s*(?:[-#]?\s*[0-9]+[a-z]?\s*(?:[:：.)\-–—]\s*|\s+|$)|[:：]\s*)";
    Regex::new(label).expect("a valid pattern")
});
static COVERS_LABEL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)^\(?(covers|verifies|requirements?)\b").expect("a valid pattern"));
static WEIGHT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(\D+?)\s*[:=(–—]\s*(-?[0-9]+(?:\.[0-9]+)?)").expect("a valid pattern"));

/// Of a scenario that is named after its requirement, since any number of them may be.
const LONGEST_TITLE: usize = 1_000;

pub struct DraftRequirement {
    pub line: usize,
    pub id: Option<(Id, String)>,
    pub kind: RequirementKind,
    pub text: String,
    /// It stands under a heading that may or may not introduce requirements.
    pub is_doubtful: bool,
}

pub struct DraftScenario {
    pub line: usize,
    pub scenario: Scenario,
    /// The title and any `Covers:` line, with their line numbers.
    pub naming: Vec<(usize, String)>,
    /// The index of the requirement that its steps stand directly under.
    pub under: Option<usize>,
}

/// What the next line of prose belongs to.
#[derive(Clone, Copy, Default, PartialEq)]
enum Open {
    #[default]
    Nothing,
    Requirement(Opener),
    Scenario(Opener),
    Exclusion,
}

#[derive(Clone, Copy, PartialEq)]
enum Opener {
    /// Everything up to the next heading or label belongs to it.
    Title,
    /// Only deeper items belong to it.
    Item(usize),
    Paragraph,
}

#[derive(Default)]
pub struct Outline {
    /// Its requirements and scenarios are still in the drafts below.
    pub spec: Spec,
    pub requirements: Vec<DraftRequirement>,
    pub scenarios: Vec<DraftScenario>,
    /// Prose before any known section, which is the goal if there is no other.
    pub preamble: String,
    headings: Vec<(usize, Section)>,
    /// Set by a heading such as "Edge cases" above several scenarios.
    group: ScenarioKind,
    open: Open,
}

impl Outline {
    pub fn read(blocks: &[Block]) -> Result<Self, ParseError> {
        let mut outline = Self::default();
        for block in blocks {
            match &block.kind {
                Kind::Code { language } => outline.code(block, language)?,
                Kind::Heading(level) => outline.heading(block, *level),
                _ => outline.line(block)?,
            }
        }
        Ok(outline)
    }

    fn section(&self) -> Section {
        self.headings.last().map_or(Section::Unknown, |(_, section)| *section)
    }

    fn enter(&mut self, level: usize, section: Section) {
        self.headings.retain(|(above, _)| *above < level);
        self.headings.push((level, section));
        self.open = Open::Nothing;
    }

    fn heading(&mut self, block: &Block, level: usize) {
        let section = Section::of(&block.text);
        let above = self.headings.iter().rfind(|(above, _)| *above < level).map(|(_, section)| *section);
        let above = above.unwrap_or(Section::Unknown);
        let is_label = level == LABEL_LEVEL;
        let text = block.text.as_str();
        if let Some(title) = scenario_title(text, above == Section::Scenarios || self.section() == Section::Scenarios) {
            if !is_label {
                self.enter(level, Section::Scenarios);
            }
            self.start_scenario(block, title, Opener::Title);
        } else if above != Section::Scenarios && ids::leading(text).is_some() {
            if !is_label {
                self.enter(level, above);
            }
            self.start_requirement(block, Opener::Title);
        } else if is_label && section == Section::Unknown && self.section() == Section::Scenarios {
            if text.ends_with(':') && matches!(self.open, Open::Scenario(_)) {
                self.describe(block);
            } else {
                self.start_scenario(block, text, Opener::Title);
            }
        } else if above == Section::Scenarios && !matches!(section, Section::Setup | Section::OutOfScope) {
            if is_label {
                return self.describe(block);
            }
            self.enter(level, Section::Scenarios);
            if text.split_whitespace().count() <= 2 && text.ends_with('s') {
                self.group = ScenarioKind::from_title(text);
            }
            self.start_scenario(block, text, Opener::Title);
        } else if section == Section::Unknown && self.spec.title.is_empty() && self.headings.is_empty() {
            let title = text.split_once(':').filter(|(label, _)| label.to_lowercase().starts_with("spec"));
            self.spec.title = title.map_or(text, |(_, title)| title).trim().to_owned();
        } else if section != Section::Unknown {
            self.enter(level, section);
        } else if !is_label {
            self.enter(level, above);
        } else {
            self.open = Open::Nothing;
        }
    }

    fn line(&mut self, block: &Block) -> Result<(), ParseError> {
        let text = block.text.as_str();
        let is_prose = matches!(block.kind, Kind::Paragraph | Kind::Continuation);
        let opener = match block.kind {
            Kind::Item(depth) => Opener::Item(depth),
            Kind::Row => Opener::Item(1),
            _ => Opener::Paragraph,
        };
        if let Some(title) = scenario_title(text, self.section() == Section::Scenarios) {
            self.start_scenario(block, title, if is_prose { Opener::Title } else { opener });
            return Ok(());
        }
        if matches!(self.open, Open::Scenario(_)) && COVERS_LABEL.is_match(text) && !ids::mentions(text).is_empty() {
            self.scenarios.last_mut().into_iter().for_each(|draft| draft.naming.push((block.line, text.to_owned())));
            return Ok(());
        }
        if is_prose && let Some((section, rest)) = self.plain_heading(block) {
            self.enter(LABEL_LEVEL, section);
            let rest = Block { line: block.line, kind: Kind::Paragraph, text: rest.to_owned() };
            return if rest.text.is_empty() { Ok(()) } else { self.content(&rest, Opener::Paragraph) };
        }
        self.content(block, opener)
    }

    /// `Requirements:` or `Goal: keep a list`, typed with no markup.
    fn plain_heading<'a>(&self, block: &'a Block) -> Option<(Section, &'a str)> {
        let (label, rest) = block.text.split_once([':', '：']).unwrap_or((&block.text, ""));
        let has_real_headings =
            self.headings.iter().any(|(level, section)| *level < LABEL_LEVEL && *section != Section::Unknown);
        let stands_alone = block.text.contains([':', '：']) || (block.kind == Kind::Paragraph && !label.ends_with('.'));
        let section = Section::of(label);
        let is_heading = match section {
            Section::Unknown => false,
            Section::Notes => stands_alone && !has_real_headings && rest.is_empty(),
            Section::OutOfScope | Section::Setup => {
                stands_alone && (block.kind == Kind::Paragraph || !has_real_headings)
            }
            _ => stands_alone && !has_real_headings,
        };
        (is_heading && ids::leading(&block.text).is_none()).then_some((section, rest.trim()))
    }

    fn content(&mut self, block: &Block, opener: Opener) -> Result<(), ParseError> {
        let text = block.text.as_str();
        let belongs_to = |open: Opener| match (open, opener) {
            (Opener::Title, _) => true,
            (Opener::Item(outer), Opener::Item(inner)) => inner > outer,
            (Opener::Paragraph, Opener::Item(_)) => false,
            (_, _) => block.kind == Kind::Continuation,
        };
        let id = ids::leading(text).filter(|id| id.is_set_off || block.kind != Kind::Continuation);
        let is_item = matches!(opener, Opener::Item(_));
        match (self.section(), self.open) {
            (Section::OutOfScope, open) => match self.spec.out_of_scope.last_mut() {
                Some(last) if open == Open::Exclusion && block.kind == Kind::Continuation => append(last, text),
                _ => {
                    self.spec.out_of_scope.push(text.to_owned());
                    self.open = Open::Exclusion;
                }
            },
            (Section::Weights, _) => self.weight(block)?,
            (Section::Setup | Section::Notes, Open::Nothing) if id.is_none() => {}
            (Section::Requirements(_) | Section::Unknown | Section::Goal, _)
                if id.as_ref().is_some_and(|id| id.is_set_off && id.id.has_known_prefix()) =>
            {
                self.start_requirement(block, opener);
            }
            (_, Open::Scenario(open)) if belongs_to(open) => self.describe(block),
            (Section::Scenarios, Open::Scenario(_)) if !is_item => self.describe(block),
            (Section::Scenarios, _) => self.start_scenario(block, text, opener),
            (Section::Setup | Section::Notes, _) => {}
            (Section::Requirements(_), _) if id.is_some() => self.start_requirement(block, opener),
            (_, Open::Requirement(open)) if belongs_to(open) => {
                self.requirements.last_mut().into_iter().for_each(|draft| append(&mut draft.text, text));
            }
            (Section::Goal, _) => append(&mut self.spec.goal, text),
            (Section::Requirements(_), _) if is_item || !text.ends_with(':') => self.start_requirement(block, opener),
            (Section::Unknown, _) if is_item => self.start_requirement(block, opener),
            _ => {
                self.open = Open::Nothing;
                if self.headings.is_empty() {
                    append(&mut self.preamble, text);
                }
            }
        }
        Ok(())
    }

    fn start_requirement(&mut self, block: &Block, opener: Opener) {
        let leading = ids::leading(&block.text);
        let listed_as = match self.section() {
            Section::Requirements(kind) => Some(kind),
            _ => None,
        };
        self.requirements.push(DraftRequirement {
            line: block.line,
            kind: leading
                .as_ref()
                .and_then(|found| found.id.kind())
                .or(listed_as)
                .unwrap_or(RequirementKind::Functional),
            text: leading.as_ref().map_or(block.text.as_str(), |found| found.rest).to_owned(),
            is_doubtful: leading.is_none() && (listed_as.is_none() || opener == Opener::Paragraph),
            id: leading.map(|found| (found.id, found.written)),
        });
        self.open = Open::Requirement(opener);
    }

    fn start_scenario(&mut self, block: &Block, title: &str, opener: Opener) {
        let kind = match ScenarioKind::from_title(title) {
            ScenarioKind::HappyPath => self.group,
            named => named,
        };
        let title = if title.is_empty() { &block.text } else { title }.trim_end_matches(':').to_owned();
        let naming = vec![(block.line, title.clone())];
        let scenario = Scenario { title, description: String::new(), covers: Vec::new(), kind, steps: Vec::new() };
        self.scenarios.push(DraftScenario { line: block.line, scenario, naming, under: None });
        self.open = Open::Scenario(opener);
    }

    fn describe(&mut self, block: &Block) {
        if let Some(draft) = self.scenarios.last_mut() {
            append(&mut draft.scenario.description, &block.text);
        }
    }

    fn weight(&mut self, block: &Block) -> Result<(), ParseError> {
        let Some(found) = WEIGHT.captures(&block.text) else {
            let is_prose = matches!(block.kind, Kind::Paragraph | Kind::Continuation);
            return if is_prose {
                Ok(())
            } else {
                Err(ParseError::new(block.line, "write a weight like `Edge cases: 20`"))
            };
        };
        let weight = found[2].parse().ok().filter(|weight| (0.0..=1000.0).contains(weight));
        let weight = weight.ok_or_else(|| ParseError::new(block.line, "a weight is a number from 0 to 1000"))?;
        self.spec.weights.insert(normal_name(&found[1]), weight);
        Ok(())
    }

    fn code(&mut self, block: &Block, language: &str) -> Result<(), ParseError> {
        let is_yaml = matches!(language, "yaml" | "yml" | "steps");
        let is_expected =
            matches!(self.open, Open::Scenario(_)) || matches!(self.section(), Section::Setup | Section::Scenarios);
        let is_list = language.is_empty() && block.text.trim_start().starts_with("- ");
        if !(looks_like_steps(&block.text) || is_expected && (is_yaml || is_list))
            || self.section() == Section::OutOfScope
        {
            return Ok(());
        }
        let steps = steps_of(block)?;
        match (self.section(), self.open) {
            (_, Open::Scenario(_)) => {}
            (Section::Setup, _) => {
                self.spec.setup.extend(steps);
                return Ok(());
            }
            (_, Open::Requirement(opener)) => {
                let under = self.requirements.len() - 1;
                let title: String = self.requirements[under].text.chars().take(LONGEST_TITLE).collect();
                self.start_scenario(block, &title, opener);
                self.open = Open::Requirement(opener);
                self.scenarios
                    .last_mut()
                    .into_iter()
                    .for_each(|draft| (draft.under, draft.naming) = (Some(under), Vec::new()));
            }
            _ => {
                return Err(ParseError::new(
                    block.line,
                    "these steps belong to no scenario: put a line like `**Scenario 1:** Add a task (FR-001)` above them",
                ));
            }
        }
        self.scenarios.last_mut().into_iter().for_each(|draft| draft.scenario.steps.extend(steps.clone()));
        Ok(())
    }
}

/// The title after `Scenario 2:`. The label `Test 2:` counts only among scenarios.
fn scenario_title(text: &str, among_scenarios: bool) -> Option<&str> {
    let label = SCENARIO_LABEL.captures(text)?;
    (among_scenarios || label.get(1).is_some()).then(|| text[label[0].len()..].trim())
}

fn steps_of(block: &Block) -> Result<Vec<Step>, ParseError> {
    if block.text.lines().any(|line| line.starts_with("```") || line.starts_with("**")) {
        return Err(ParseError::new(block.line - 1, "these steps have no ``` line after them"));
    }
    parse_steps(&block.text).map_err(|error| ParseError::new(block.line + error.line - 1, error.message))
}

fn append(text: &mut String, more: &str) {
    if !text.is_empty() {
        text.push(' ');
    }
    text.push_str(more);
}

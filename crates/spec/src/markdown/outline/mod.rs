//! Sorts a spec's blocks into its goal, requirements, scenarios and the rest.

mod code;
mod headings;

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use super::blocks::{Block, Kind, LABEL_LEVEL};
use super::gherkin::{self, Keyword, scenario_title};
use super::ids::{self, Id};
use super::link::{Layout, Lines};
use super::sections::Section;
use super::unread::{Place, Skipped};
use super::wording;
use crate::parse::normalize_name;
use crate::{ParseError, RequirementKind, Scenario, ScenarioKind, Spec};

static COVERS_LABEL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)^\(?(covers|verifies|requirements?)\b").expect("a valid pattern"));
static WEIGHT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(\D+?)\s*[:=(–—]\s*(-?[0-9]+(?:\.[0-9]+)?)").expect("a valid pattern"));

#[derive(Clone, Copy, PartialEq)]
pub enum Certainty {
    /// It has an id, or is listed under a heading for requirements.
    Listed,
    /// Its topic or its wording shows that it is a requirement. In a spec with ids, it is numbered last.
    Evident,
    /// Prose that is plainly a requirement. It is always numbered last, so that it moves no listed one's id.
    Stated,
    /// A requirement only in a spec with no ids.
    Doubtful,
}

pub struct DraftRequirement {
    pub line: usize,
    pub lines: Lines,
    pub id: Option<(Id, String)>,
    pub kind: RequirementKind,
    pub text: String,
    pub certainty: Certainty,
    /// Where it stands, for the case that it is not kept.
    pub place: Place,
    /// The line of the heading above it.
    pub heading: usize,
}

pub struct DraftScenario {
    pub line: usize,
    pub lines: Lines,
    pub scenario: Scenario,
    /// The title and any `Covers:` line, with their line numbers.
    pub naming: Vec<(usize, String)>,
    /// The index of the requirement that its steps stand directly under.
    pub under: Option<usize>,
    /// Its description starts with `Given` or `When`.
    has_premise: bool,
    /// It has a premise, then a line that starts with `Then`.
    pub is_gherkin: bool,
}

/// What the next line of prose belongs to.
#[derive(Clone, Copy, Default, PartialEq)]
enum Open {
    #[default]
    Nothing,
    Requirement(Opener),
    Scenario(Opener),
    Exclusion(Opener),
    Skipped(Opener),
    /// The lines after Gherkin's `Feature:`.
    Feature,
    /// The lines after Gherkin's `Background:`.
    Background,
}

#[derive(Clone, Copy, PartialEq)]
enum Opener {
    /// Everything up to the next heading or label belongs to it.
    Title,
    /// Only deeper items belong to it.
    Item(usize),
    Paragraph,
}

impl Opener {
    fn of(block: &Block) -> Self {
        match block.kind {
            Kind::Item(depth) => Self::Item(depth),
            Kind::Row => Self::Item(1),
            _ => Self::Paragraph,
        }
    }

    fn holds(self, block: &Block) -> bool {
        match (self, Self::of(block)) {
            (Self::Title, _) => true,
            (Self::Item(outer), Self::Item(inner)) => inner > outer,
            (Self::Paragraph, Self::Item(_)) => false,
            (_, _) => block.kind == Kind::Continuation,
        }
    }
}

/// Longer ones are not repeated in each of their scenarios.
const LONGEST_BACKGROUND_BYTES: usize = 2_000;

#[derive(Default)]
pub struct Outline {
    /// Its requirements and scenarios are still in the drafts below.
    pub spec: Spec,
    pub requirements: Vec<DraftRequirement>,
    pub scenarios: Vec<DraftScenario>,
    pub skipped: Vec<Skipped>,
    /// The lines of the headings that have a requirement under them.
    pub listing: HashSet<usize>,
    /// The name in each heading of a feature, by its line.
    pub features: HashMap<usize, String>,
    pub layout: Layout,
    /// Prose before any known section, which is the goal if there is no other.
    pub preamble: String,
    headings: Vec<(usize, Section)>,
    heading_line: usize,
    has_title: bool,
    /// The nearest heading is one such as "Timeline", whatever section that is part of.
    is_about_project: bool,
    /// The nearest heading is "Limitations", or a line that does not show where its section ends.
    may_hide_requirements: bool,
    /// Set by a heading such as "Edge cases" above several scenarios.
    group: ScenarioKind,
    has_gherkin: bool,
    /// The steps of Gherkin's `Background:`, with which each later scenario starts.
    background: String,
    open: Open,
}

impl Outline {
    pub fn read(blocks: &[Block], source: &str, has_gherkin: bool) -> Result<Self, ParseError> {
        let lines: Vec<&str> = source.split('\n').collect();

        let mut outline = Self { has_gherkin, ..Self::default() };
        let mut rest = blocks;
        while let [block, after @ ..] = rest {
            let taken = outline.reformatted_steps(rest, &lines);
            if taken > 0 {
                rest = &rest[taken..];
                continue;
            }
            match &block.kind {
                Kind::Code { language } => outline.code(block, language)?,
                Kind::Heading(level) => outline.heading(block, *level, after),
                Kind::OpenComment => outline.skip(block, Place::OpenComment),
                _ => outline.line(block, after.first())?,
            }
            rest = after;
        }
        Ok(outline)
    }

    fn line(&mut self, block: &Block, next: Option<&Block>) -> Result<(), ParseError> {
        let text = block.text.as_str();
        let is_prose = matches!(block.kind, Kind::Paragraph | Kind::Continuation);
        if let Some(title) = scenario_title(text, self.section() == Section::Scenarios) {
            self.start_scenario(block, title, if is_prose { Opener::Title } else { Opener::of(block) });
            return Ok(());
        }
        if matches!(self.open, Open::Scenario(_))
            && COVERS_LABEL.is_match(text)
            && !ids::mentions(text).is_empty()
            && let Some(draft) = self.scenarios.last_mut()
        {
            draft.naming.push((block.line, text.to_owned()));
            draft.lines.push(block.span.clone());
            return Ok(());
        }
        if self.has_gherkin && self.gherkin_line(block, next) {
            return Ok(());
        }
        if is_prose && let Some((section, rest)) = self.plain_heading(block, next) {
            self.enter(block, LABEL_LEVEL, section);
            return if rest.is_empty() { Ok(()) } else { self.content(&Block::new(block.line, Kind::Paragraph, rest)) };
        }
        self.content(block)
    }

    /// Takes the parts of a feature that are not scenarios, and tells whether this line is one.
    fn gherkin_line(&mut self, block: &Block, next: Option<&Block>) -> bool {
        let text = block.text.as_str();
        let is_prose = matches!(block.kind, Kind::Paragraph | Kind::Continuation);
        let is_step = gherkin::keyword(text).is_some() || matches!(block.kind, Kind::Row | Kind::Continuation);
        if let Some(name) = gherkin::feature(text).filter(|name| is_prose && !name.is_empty()) {
            self.offer_title(name);
            self.background.clear();
            self.open = Open::Feature;
        } else if gherkin::is_background(text) && next.is_some_and(|next| gherkin::keyword(&next.text).is_some()) {
            self.background.clear();
            self.open = Open::Background;
        } else if let Some(rule) = gherkin::rule(text).filter(|rule| is_prose && !rule.is_empty()) {
            self.start_requirement(
                &Block::new(block.line, Kind::Paragraph, rule),
                Opener::Paragraph,
                Certainty::Stated,
            );
        } else if self.open == Open::Background && is_step && self.background.len() < LONGEST_BACKGROUND_BYTES {
            append(&mut self.background, text);
        } else if self.open == Open::Feature && is_prose && ids::leading(text).is_none() {
            append(&mut self.preamble, text);
            self.skip(block, Place::Notes);
        } else {
            let has_ended = !is_step && self.scenarios.last().is_some_and(|draft| draft.is_gherkin);
            // Among requirements, a scenario ends with its last step.
            if has_ended && matches!(self.open, Open::Scenario(_)) && self.section() != Section::Scenarios {
                self.open = Open::Nothing;
            }
            return false;
        }
        true
    }

    fn content(&mut self, block: &Block) -> Result<(), ParseError> {
        let (text, opener) = (block.text.as_str(), Opener::of(block));
        let has_id = ids::leading(text).is_some_and(|id| id.is_set_off || block.kind != Kind::Continuation);
        let is_item = matches!(opener, Opener::Item(_));
        let lists_requirements = !matches!(self.section(), Section::Setup | Section::Notes | Section::Scenarios);
        let is_part =
            matches!(self.open, Open::Requirement(open) | Open::Scenario(open) if open.holds(block)) && !has_id;
        match (self.section(), self.open) {
            (Section::OutOfScope, open) => {
                match open {
                    Open::Exclusion(_) if block.kind == Kind::Continuation => self.extend_exclusion(block),
                    _ => self.exclude(block),
                }
                if self.may_hide_requirements {
                    self.skip(block, Place::Notes);
                }
            }
            (Section::Weights, _) => self.weight(block)?,
            _ if block.is_struck && (is_part || !lists_requirements) => {}
            _ if lists_requirements && !is_part && (block.is_struck || (is_item && wording::is_excluded(text))) => {
                self.exclude(block);
            }
            _ if lists_requirements && ids::declared(text).is_some() => {
                self.start_requirement(block, opener, Certainty::Listed);
            }
            (_, Open::Exclusion(open)) if open.holds(block) => self.extend_exclusion(block),
            (_, Open::Scenario(open)) if open.holds(block) => self.describe(block),
            (Section::Scenarios, Open::Scenario(_)) if !is_item => self.describe(block),
            (Section::Scenarios, _) => self.start_scenario(block, text, opener),
            (Section::Setup, _) => {}
            (Section::Requirements(_), _) if has_id => self.start_requirement(block, opener, Certainty::Listed),
            _ if block.kind == Kind::Callout => self.skip(block, Place::Notes),
            (Section::Notes, Open::Requirement(_)) => self.start_skipping(block, Place::Notes),
            (_, Open::Requirement(open)) if open.holds(block) || self.continues_given(block) => {
                if let Some(draft) = self.requirements.last_mut() {
                    append(&mut draft.text, text);
                    draft.lines.push(block.span.clone());
                }
            }
            _ if self.headings.is_empty() && wording::is_metadata(text) => self.open = Open::Nothing,
            (_, Open::Skipped(open)) if open.holds(block) && !has_id => self.extend_skipped(block),
            _ => self.start_part(block),
        }
        Ok(())
    }

    /// A block that belongs to no earlier one.
    fn start_part(&mut self, block: &Block) {
        let (text, opener) = (block.text.as_str(), Opener::of(block));
        let is_item = matches!(opener, Opener::Item(_));
        let is_lead_in = !is_item && text.ends_with(':');
        let is_story = || wording::is_user_story(text);
        let is_evident = || wording::states_obligation(text) || is_story();
        let is_date_or_person = || wording::is_date(text) || wording::is_person_with_job(text);
        let certainty = match self.section() {
            _ if self.is_about_project && (is_date_or_person() || wording::is_name(text)) => {
                return self.start_skipping(block, Place::Description);
            }
            Section::Goal => {
                append(&mut self.spec.goal, text);
                self.open = Open::Nothing;
                return self.skip(block, if is_item { Place::Notes } else { Place::Description });
            }
            Section::Requirements(_) if is_item => Certainty::Listed,
            Section::Requirements(_) if is_lead_in => {
                self.open = Open::Nothing;
                return self.skip(block, Place::Notes);
            }
            Section::Requirements(_) if is_story() => Certainty::Evident,
            Section::Requirements(_) => Certainty::Doubtful,
            Section::Topic if is_item => Certainty::Evident,
            Section::Topic if !is_lead_in && is_evident() => Certainty::Stated,
            Section::Topic => return self.start_skipping(block, Place::AmongRequirements),
            Section::Unknown if is_item && is_date_or_person() => return self.start_skipping(block, Place::Item),
            Section::Unknown if is_item && is_evident() => Certainty::Evident,
            Section::Unknown if is_item => Certainty::Doubtful,
            Section::Unknown if !self.headings.is_empty() && is_story() => Certainty::Stated,
            Section::Unknown if self.headings.is_empty() => {
                append(&mut self.preamble, text);
                return self.start_skipping(block, Place::Notes);
            }
            Section::Mixed if is_item => return self.start_skipping(block, Place::Item),
            Section::Notes => return self.start_skipping(block, Place::Notes),
            _ => return self.start_skipping(block, Place::Unknown),
        };
        self.start_requirement(block, opener, certainty);
    }

    /// `When` and `Then`, typed as bullets of their own after `Given`.
    fn continues_given(&self, block: &Block) -> bool {
        let Some(draft) = self.requirements.last() else { return false };
        match gherkin::keyword(&block.text) {
            None | Some(Keyword::Given) => false,
            // After a whole sentence, `When` starts a requirement of its own.
            Some(Keyword::When) if draft.text.to_lowercase().contains(" then ") => false,
            Some(_) => gherkin::keyword(&draft.text) == Some(Keyword::Given),
        }
    }

    fn start_requirement(&mut self, block: &Block, opener: Opener, certainty: Certainty) {
        let leading = ids::leading(&block.text);
        let listed_as = match self.section() {
            Section::Requirements(kind) => Some(kind),
            _ => None,
        };
        let certainty = if leading.is_some() { Certainty::Listed } else { certainty };
        if certainty != Certainty::Doubtful || opener != Opener::Paragraph {
            self.listing.insert(self.heading_line);
        }
        self.requirements.push(DraftRequirement {
            line: block.line,
            lines: vec![block.span.clone()],
            kind: leading
                .as_ref()
                .and_then(|found| found.id.kind())
                .or(listed_as)
                .unwrap_or(RequirementKind::Functional),
            text: leading.as_ref().map_or(block.text.as_str(), |found| found.rest).to_owned(),
            certainty,
            place: if opener == Opener::Paragraph { Place::AmongRequirements } else { Place::Item },
            heading: self.heading_line,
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
        let (line, lines) = (block.line, vec![block.span.clone()]);
        let draft = DraftScenario { line, lines, scenario, naming, under: None, has_premise: false, is_gherkin: false };
        self.scenarios.push(draft);
        self.listing.insert(self.heading_line);
        self.open = Open::Scenario(opener);
    }

    fn describe(&mut self, block: &Block) {
        self.skip(block, Place::Description);
        let Some(draft) = self.scenarios.last_mut() else { return };
        match gherkin::keyword(&block.text) {
            Some(Keyword::Given | Keyword::When) => draft.has_premise = true,
            Some(Keyword::Then) => draft.is_gherkin = draft.has_premise || !self.background.is_empty(),
            _ => {}
        }
        if draft.scenario.description.is_empty() && gherkin::keyword(&block.text).is_some() {
            draft.scenario.description.clone_from(&self.background);
        }
        append(&mut draft.scenario.description, &block.text);
        draft.lines.push(block.span.clone());
    }

    fn exclude(&mut self, block: &Block) {
        self.spec.out_of_scope.push(block.text.clone());
        self.layout.last_exclusion = Some(block.span.clone());
        self.open = Open::Exclusion(Opener::of(block));
    }

    fn extend_exclusion(&mut self, block: &Block) {
        if let (Some(text), Some(span)) = (self.spec.out_of_scope.last_mut(), &mut self.layout.last_exclusion) {
            append(text, &block.text);
            *span = *span.start()..=*block.span.end();
        }
    }

    fn skip(&mut self, block: &Block, place: Place) {
        self.skipped.push(Skipped { line: block.line, text: block.text.clone(), place, heading: self.heading_line });
    }

    fn start_skipping(&mut self, block: &Block, place: Place) {
        self.skip(block, place);
        self.open = Open::Skipped(Opener::of(block));
    }

    fn extend_skipped(&mut self, block: &Block) {
        if self.headings.is_empty() {
            append(&mut self.preamble, &block.text);
        }
        self.skipped.last_mut().into_iter().for_each(|part| append(&mut part.text, &block.text));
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
        self.layout.weights.push(block.span.clone());
        self.spec.weights.insert(normalize_name(&found[1]), weight);
        Ok(())
    }
}

fn append(text: &mut String, more: &str) {
    if !text.is_empty() {
        text.push(' ');
    }
    text.push_str(more);
}

//! Follows the headings of a spec, whether they are Markdown's, bold lines or plain ones.

use super::{Certainty, Open, Opener, Outline};
use crate::ScenarioKind;
use crate::markdown::blocks::{Block, Kind, LABEL_LEVEL};
use crate::markdown::gherkin::{self, scenario_title};
use crate::markdown::sections::Section;
use crate::markdown::unread::Place;
use crate::markdown::words::WordList;
use crate::markdown::{features, ids};

static DOCUMENT: WordList = WordList::whole("document");

impl Outline {
    pub(super) fn section(&self) -> Section {
        self.headings.last().map_or(Section::Unknown, |(_, section)| *section)
    }

    pub(super) fn enter(&mut self, block: &Block, level: usize, section: Section) {
        self.headings.retain(|(above, _)| *above < level);
        if self.section() != Section::Scenarios && level < LABEL_LEVEL && Section::of(&block.text).is_standard() {
            self.group = ScenarioKind::HappyPath;
            self.background.clear();
        }
        self.headings.push((level, section));
        self.layout.headings.push(block.line);
        self.heading_line = block.line;
        self.may_hide_requirements = level == LABEL_LEVEL || block.text.to_lowercase().contains("limitation");
        self.is_about_project = Section::of(&block.text) == Section::Project;
        self.open = Open::Nothing;
    }

    pub(super) fn heading(&mut self, block: &Block, level: usize, after: &[Block]) {
        let parent = self.headings.iter().rfind(|(above, _)| *above < level).copied();
        let (above_level, above) = parent.unwrap_or((0, Section::Unknown));
        let is_label = level == LABEL_LEVEL;
        let text = block.text.as_str();
        let section = self.section_of(block, above, after);
        if block.is_struck {
            self.enter(block, level, Section::OutOfScope);
            self.exclude(block);
        } else if let Some(name) = features::name_in(text).filter(|_| matches!(above, Section::Requirements(_))) {
            self.enter(block, level, above);
            self.features.insert(block.line, name.into());
        } else if let Some(title) =
            scenario_title(text, above == Section::Scenarios || self.section() == Section::Scenarios)
        {
            if !is_label {
                self.enter(block, level, Section::Scenarios);
            }
            self.start_scenario(block, title, Opener::Title);
        } else if above != Section::Scenarios && ids::leading(text).is_some() {
            if !is_label {
                self.enter(block, level, above);
            }
            if self.section() == Section::OutOfScope && above_level > 1 {
                return self.exclude(block);
            }
            self.start_requirement(block, Opener::Title, Certainty::Listed);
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
            self.enter(block, level, Section::Scenarios);
            if text.split_whitespace().count() <= 2 && text.ends_with('s') {
                self.group = ScenarioKind::from_title(text);
            }
            self.start_scenario(block, text, Opener::Title);
        } else if section == Section::Unknown && !self.has_title && self.headings.is_empty() {
            self.offer_title(text);
        } else if matches!(section, Section::Requirements(_))
            && above == Section::OutOfScope
            && above_level > 1
            && !is_label
        {
            self.enter(block, level, Section::Mixed);
        } else if section != Section::Unknown {
            self.enter(block, level, section);
        } else {
            self.own_heading(block, level, above);
        }
    }

    /// What a heading means where it stands.
    fn section_of(&self, block: &Block, above: Section, after: &[Block]) -> Section {
        let section = Section::of(&block.text);
        // An app may well be called "Notes" or "Timeline".
        let is_title = || {
            block.kind == Kind::Heading(1)
                && !self.has_title
                && self.headings.is_empty()
                && after.first().is_some_and(|next| !matches!(next.kind, Kind::Item(_)))
                && after.iter().all(|later| later.kind != Kind::Heading(1))
        };
        let is_subheading = !matches!(above, Section::Unknown | Section::Goal | Section::Mixed);
        let divides_list = block.kind == Kind::Heading(LABEL_LEVEL)
            && matches!(self.section(), Section::Requirements(_) | Section::Scenarios);
        match section {
            Section::Notes | Section::Project | Section::Topic if is_title() => Section::Unknown,
            Section::Topic | Section::Project if is_subheading => Section::Unknown,
            Section::Topic if divides_list => Section::Unknown,
            _ => section,
        }
    }

    /// A heading in the writer's own words, which is part of the section above it if there is one.
    fn own_heading(&mut self, block: &Block, level: usize, above: Section) {
        let follows_label = self.headings.last().is_some_and(|(last, _)| *last == LABEL_LEVEL);
        match self.section() {
            _ if level < LABEL_LEVEL => {
                self.enter(block, level, if above == Section::Goal { Section::Mixed } else { above });
            }
            // One bold line after another may end the first one's section, or divide it.
            Section::Goal | Section::OutOfScope | Section::Notes | Section::Project if follows_label => {
                self.enter(block, level, Section::Mixed);
            }
            _ => {
                self.heading_line = block.line;
                self.is_about_project = Section::of(&block.text) == Section::Project;
                self.open = Open::Nothing;
            }
        }
        if self.section() != Section::OutOfScope {
            self.skip(block, Place::Heading);
        }
    }

    /// The first title that is offered before any section is the spec's. "Spec" alone is none.
    pub(super) fn offer_title(&mut self, text: &str) {
        if std::mem::replace(&mut self.has_title, true) || !self.headings.is_empty() {
            return;
        }
        let labelled = text
            .split_once(':')
            .filter(|(label, _)| label.to_lowercase().starts_with("spec") || DOCUMENT.matches(label));
        let title = labelled.map(|(_, title)| title).or(gherkin::feature(text)).unwrap_or(text).trim();
        if !DOCUMENT.matches(title) {
            self.spec.title = title.to_owned();
        }
    }

    /// `Requirements:` or `Goal: keep a list`, typed with no markup.
    pub(super) fn plain_heading<'a>(&self, block: &'a Block, next: Option<&Block>) -> Option<(Section, &'a str)> {
        let (label, rest) = block.text.split_once([':', '：']).unwrap_or((&block.text, ""));
        let has_real_headings =
            self.headings.iter().any(|(level, section)| *level < LABEL_LEVEL && section.is_standard());
        let stands_alone = block.text.contains([':', '：']) || (block.kind == Kind::Paragraph && !label.ends_with('.'));
        let is_bare = stands_alone && !has_real_headings && rest.is_empty();
        let section = match (Section::of(label), self.section()) {
            (Section::Topic, current @ Section::Requirements(_)) => current,
            (Section::Topic, Section::Scenarios) => return None,
            (Section::Unknown, Section::Goal | Section::OutOfScope | Section::Notes | Section::Project)
                if is_bare && next.is_some_and(|next| matches!(next.kind, Kind::Item(_))) =>
            {
                Section::Mixed
            }
            (section, _) => section,
        };
        let is_heading = match Section::of(label) {
            Section::Unknown => section == Section::Mixed && label.split_whitespace().count() <= 3,
            Section::Notes | Section::Project | Section::Topic | Section::Mixed => is_bare,
            Section::OutOfScope | Section::Setup => {
                stands_alone && (block.kind == Kind::Paragraph || !has_real_headings)
            }
            _ => stands_alone && !has_real_headings,
        };
        (is_heading && ids::leading(&block.text).is_none()).then_some((section, rest.trim()))
    }
}

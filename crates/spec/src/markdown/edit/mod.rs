//! Changes one part of a spec's text, and leaves the rest as it was written.
//!
//! What a line of a free-form spec means depends on the lines around it. So each edit lists ways to write the change,
//! the most natural first, and takes the first that reads back as intended.

mod document;
pub(super) mod write;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use regex::Regex;

use self::document::Document;
use self::write::{SPELLINGS, one_line};
use super::ids::{self, Id};
use super::link::{Layout, Lines};
use super::{access, html, markers, read};
use crate::parse::normalize_name;
use crate::{AccessRow, ParseError, Requirement, Scenario, ScenarioKind, Spec, Step};

static HTML_ITEM: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?is)<tr[ >].*?</tr>|<li[ >].*?</li>|<p[ >].*?</p>").expect("a valid pattern"));

impl Spec {
    /// The spec with this requirement's text replaced, or with the requirement added under its id.
    pub fn with_requirement(&self, requirement: &Requirement) -> Result<Self, ParseError> {
        let id = parse_id(&requirement.id)?;
        let (mut edit, document) = Edit::of(self)?;
        let kind = id.kind().unwrap_or(requirement.kind);
        let mut new = Requirement { id: requirement.id.to_uppercase(), kind, text: one_line(&requirement.text) };
        let Some(index) = edit.position(&id) else {
            let candidates = edit.adding(&document, &new);
            edit.wanted.requirements.push(new);
            return edit.choose(candidates);
        };
        let old = edit.wanted.requirements[index].clone();
        new.id.clone_from(&old.id);
        if new == old {
            return Ok(edit.wanted);
        }
        let mut candidates = edit.rewording(&document, index, &new);
        for removed in edit.removing(&document, index) {
            candidates.extend(edit.adding(&removed, &new));
        }
        edit.wanted.requirements[index] = new;
        edit.retitled = edit.scenarios_under(index).collect();
        edit.choose(candidates)
    }

    /// The spec without this requirement. Scenarios that covered it stay, and no longer name it.
    pub fn without_requirement(&self, id: &str) -> Result<Self, ParseError> {
        let (mut edit, mut document) = Edit::of(self)?;
        let id = parse_id(id)?;
        let index = edit.position(&id).ok_or_else(|| ParseError::new(1, "the spec has no requirement with that id"))?;
        let written = edit.wanted.requirements[index].id.clone();
        for (at, (scenario, place)) in edit.wanted.scenarios.iter_mut().zip(&edit.layout.scenarios).enumerate() {
            if !scenario.covers.contains(&written) {
                continue;
            }
            scenario.covers.retain(|covered| *covered != written);
            edit.retitled.insert(at);
            for (nth, line) in place.naming.iter().copied().enumerate() {
                let unmarked = markers::strip(document.line(line));
                let was_marked = unmarked != document.line(line);
                let shorter = write::without_mention(&unmarked, &id, &scenario.covers);
                let is_empty_list = nth > 0 && ids::mentions(&shorter).is_empty();
                document =
                    if is_empty_list { document.delete(&[line..=line]) } else { document.replace(line, shorter) };
                // A bare title that names no id would be taken for the heading of a group.
                let is_bare =
                    scenario.steps.is_empty() && scenario.description.is_empty() && scenario.covers.is_empty();
                if was_marked || (nth == 0 && is_bare) {
                    document = mark_covers(document, line, scenario);
                }
            }
        }
        let removed = edit.removing(&document, index);
        let reserving = |marker: String| removed.iter().map(move |document| document.clone().append(&marker));
        let reserved = reserving(markers::id(&written)).chain(reserving(markers::removed(&written)));
        let candidates = removed.iter().cloned().chain(reserved).collect();
        edit.wanted.requirements.remove(index);
        edit.choose(candidates)
    }

    /// The spec with this scenario after its others. A title that does not name the scenario's kind gets it in front.
    pub fn with_scenario(&self, scenario: &Scenario) -> Result<Self, ParseError> {
        let (mut edit, document) = Edit::of(self)?;
        let title = write::title_of(scenario);
        let (kind, description) = (ScenarioKind::from_title(&title), one_line(&scenario.description));
        let new = Scenario { title, kind, description, ..scenario.clone() };
        let last_line =
            edit.layout.scenarios.last().filter(|place| !place.naming.is_empty()).and_then(|place| end(&place.lines));
        let mut candidates = Vec::new();
        for spell in SPELLINGS {
            let plain = write::scenario(&new, edit.wanted.scenarios.len() + 1, spell);
            let (title, rest) = plain.split_at(plain.find('\n').unwrap_or(plain.len()));
            for text in [plain.clone(), format!("{title} {}{rest}", markers::covers(&new.covers))] {
                candidates.extend(last_line.map(|line| {
                    let gap = if document.line(line + 1).is_empty() { "" } else { "\n" };
                    document.clone().insert_after(line, &format!("\n{text}{gap}"))
                }));
                candidates.extend(write::with_section(&document, None, "Test Scenarios", &text));
            }
        }
        edit.wanted.scenarios.push(new);
        edit.choose(candidates)
    }

    /// The spec without the scenario at this index. A requirement that was made of that scenario stays.
    pub fn without_scenario(&self, index: usize) -> Result<Self, ParseError> {
        let (mut edit, document) = Edit::of(self)?;
        let place =
            edit.layout.scenarios.get(index).ok_or_else(|| ParseError::new(1, "the spec has no such scenario"))?;
        let whole = place.lines.first().zip(end(&place.lines)).map(|(first, last)| *first.start()..=last);
        let with_gap = whole
            .filter(|whole| document.line(whole.end() + 1).is_empty())
            .map(|whole| *whole.start()..=whole.end() + 1);
        let removals = with_gap.map(|span| vec![span]).into_iter().chain([place.lines.clone()]);
        let mut candidates: Vec<Document> = removals.map(|lines| document.clone().delete(&lines)).collect();
        if let Some(own) = place.owner.filter(|owner| edit.layout.requirements[*owner].is_empty()) {
            let requirement = &edit.wanted.requirements[own];
            candidates = candidates.iter().flat_map(|removed| edit.adding(removed, requirement)).collect();
        }
        candidates.extend(candidates.clone().into_iter().map(|document| document.append(markers::GHERKIN)));
        edit.gone = place.lines.clone();
        edit.wanted.scenarios.remove(index);
        edit.choose(candidates)
    }

    /// The spec with these steps as its whole setup.
    pub fn with_setup(&self, steps: &[Step]) -> Result<Self, ParseError> {
        let (mut edit, document) = Edit::of(self)?;
        if edit.wanted.setup == steps {
            return Ok(edit.wanted);
        }
        edit.wanted.setup = steps.to_vec();
        let body = (!steps.is_empty()).then(|| write::fenced(steps));
        edit.choose(replacing(document, &edit.layout.setup, "Setup", body))
    }

    /// The spec with these rows as its whole Access table.
    pub fn with_access(&self, rows: &[AccessRow]) -> Result<Self, ParseError> {
        let (mut edit, document) = Edit::of(self)?;
        if edit.wanted.access.as_deref() == Some(rows) {
            return Ok(edit.wanted);
        }
        let (_, without_table) = access::take(edit.wanted.text.clone())?;
        let lines = edit.wanted.text.lines().zip(without_table.lines()).zip(1..);
        let old: Lines =
            lines.filter(|((line, left), _)| line.contains('|') && line != left).map(|(_, at)| at..=at).collect();
        edit.wanted.access = Some(rows.to_vec());
        edit.choose(replacing(document, &old, "Access", Some(write::access_table(rows))))
    }

    /// The spec with one more item that is out of scope, unless it has that one.
    pub fn with_out_of_scope(&self, item: &str) -> Result<Self, ParseError> {
        let (mut edit, document) = Edit::of(self)?;
        let item = one_line(item);
        if edit.wanted.out_of_scope.contains(&item) {
            return Ok(edit.wanted);
        }
        let mut candidates = Vec::new();
        for text in SPELLINGS.map(|spell| spell(&item)) {
            candidates.extend(edit.layout.last_exclusion.as_ref().map(|last| after_item(&document, last, &text)));
            candidates.extend(write::with_section(
                &document,
                edit.next_heading(),
                "Out of Scope",
                &format!("- {text}"),
            ));
        }
        edit.wanted.out_of_scope.push(item);
        edit.choose(candidates)
    }

    /// The spec with these as all of its weights.
    pub fn with_weights(&self, weights: &BTreeMap<String, f64>) -> Result<Self, ParseError> {
        let (mut edit, document) = Edit::of(self)?;
        if edit.wanted.weights == *weights {
            return Ok(edit.wanted);
        }
        edit.wanted.weights = weights.iter().map(|(name, weight)| (normalize_name(name), *weight)).collect();
        let items: Vec<String> =
            weights.iter().map(|(name, weight)| format!("- {}: {weight}", name.replace('_', " "))).collect();
        let body = (!items.is_empty()).then(|| items.join("\n"));
        edit.choose(replacing(document, &edit.layout.weights, "Weights", body))
    }
}

struct Edit {
    /// What the new text must read as.
    wanted: Spec,
    /// Of the old text.
    layout: Layout,
    /// The scenarios whose titles may change with the edit.
    retitled: BTreeSet<usize>,
    /// Lines whose unread parts go with the edit.
    gone: Lines,
}

impl Edit {
    fn of(spec: &Spec) -> Result<(Self, Document), ParseError> {
        let (wanted, layout) = read(&spec.text)?;
        let document = Document::new(&wanted.text);
        Ok((Self { wanted, layout, retitled: BTreeSet::new(), gone: Lines::new() }, document))
    }

    fn position(&self, id: &Id) -> Option<usize> {
        self.wanted.requirements.iter().position(|requirement| Id::parse(&requirement.id).as_ref() == Some(id))
    }

    /// The scenarios that are only steps under this requirement.
    fn scenarios_under(&self, index: usize) -> impl Iterator<Item = usize> {
        let places = self.layout.scenarios.iter().enumerate();
        places.filter(move |(_, place)| place.owner == Some(index) && place.naming.is_empty()).map(|(at, _)| at)
    }

    /// The line of the first heading after the requirements.
    fn next_heading(&self) -> Option<usize> {
        let last = self.layout.requirements.iter().filter_map(end).max()?;
        self.layout.headings.iter().copied().find(|line| *line > last)
    }

    fn adding(&self, document: &Document, new: &Requirement) -> Vec<Document> {
        let alike = self.wanted.requirements.iter().zip(&self.layout.requirements).enumerate();
        let mut alike =
            alike.filter(|(_, (other, lines))| other.kind == new.kind && other.id != new.id && !lines.is_empty());
        let last = alike.next_back().and_then(|(index, (_, lines))| {
            let steps = self.scenarios_under(index).filter_map(|at| end(&self.layout.scenarios[at].lines));
            Some(*lines.first()?.start()..=steps.chain(end(lines)).max()?)
        });
        let mut candidates = Vec::new();
        for text in SPELLINGS.map(|spell| spell(&new.text)) {
            // A written id changes how a spec with none is read, and a marker does not.
            for item in [format!("{}: {text}", new.id), format!("{text} {}", markers::id(&new.id))] {
                candidates.extend(last.as_ref().map(|last| after_item(document, last, &item)));
                let (heading, body) = (write::heading_of(new.kind), format!("- {item}"));
                candidates.extend(write::with_section(document, self.next_heading(), heading, &body));
            }
        }
        candidates
    }

    fn rewording(&self, document: &Document, index: usize, new: &Requirement) -> Vec<Document> {
        let (old, lines) = (&self.wanted.requirements[index], &self.layout.requirements[index]);
        let Some(first) = lines.first() else { return Vec::new() };
        let (typed, cleared) = (document.slice(first), document.clone().delete(lines));
        let start = write::line_start(&typed);
        let has_id =
            ids::mentions(&typed.replace('\\', "")).iter().any(|found| found.written.eq_ignore_ascii_case(&old.id));
        let mut forms = Vec::new();
        for text in SPELLINGS.map(|spell| spell(&new.text)) {
            let pinned = format!("{start}{text} {}", markers::id(&new.id));
            forms.extend(typed.rsplit_once(&old.text).map(|(before, after)| format!("{before}{text}{after}")));
            if !typed.trim_start().starts_with(['|', '<']) {
                forms.extend([
                    if has_id { format!("{start}{}: {text}", new.id) } else { format!("{start}{text}") },
                    pinned,
                ]);
            }
        }
        forms.into_iter().map(|form| cleared.clone().replace(*first.start(), form)).collect()
    }

    fn removing(&self, document: &Document, index: usize) -> Vec<Document> {
        let (old, lines) = (&self.wanted.requirements[index], &self.layout.requirements[index]);
        let mut document = document.clone();
        for at in self.scenarios_under(index) {
            let line = *self.layout.scenarios[at].lines[0].start();
            document = document
                .insert_before(line, &format!("- Scenario: {}", SPELLINGS[1](&self.wanted.scenarios[at].title)));
        }
        let Some(first) = lines.first() else {
            // It is made of a scenario, which now has to name what it covers.
            let own =
                self.layout.scenarios.iter().zip(&self.wanted.scenarios).find(|(place, _)| place.owner == Some(index));
            let marked = own.map(|(place, scenario)| mark_covers(document, place.naming[0], scenario));
            return marked.into_iter().collect();
        };
        // One line of HTML can hold a whole table.
        let typed = document.slice(first);
        let is_it =
            |item: &regex::Match| html::read(item.as_str(), 1).iter().any(|block| block.text.ends_with(&old.text));
        let cut = HTML_ITEM
            .find_iter(&typed)
            .filter(is_it)
            .map(|item| format!("{}{}", &typed[..item.start()], &typed[item.end()..]));
        let cleared = document.delete(lines);
        let cut = cut.filter(|rest| !rest.trim().is_empty()).map(|rest| cleared.clone().replace(*first.start(), rest));
        // A line such as `2.1 Adding` is a heading only while it has parts.
        let heading = self.layout.headings.iter().copied().rfind(|line| line < first.start());
        let marked = heading.map(|line| cleared.clone().replace(line, format!("### {}", cleared.line(line))));
        cut.chain([cleared.clone(), cleared.clone().replace(*first.start(), String::new())]).chain(marked).collect()
    }

    fn choose(&self, candidates: Vec<Document>) -> Result<Spec, ParseError> {
        let (mut error, mut with_more_unread) = (None, None);
        let kept = self.wanted.unread.iter().filter(|part| !self.gone.iter().any(|span| span.contains(&part.line)));
        let unread: Vec<&str> = kept.map(|part| part.text.as_str()).collect();
        for (nth, candidate) in candidates.iter().enumerate() {
            match self.read_linked(candidate) {
                Ok(spec) if self.is_wanted(&spec) => {
                    if spec.unread.iter().map(|part| part.text.as_str()).eq(unread.iter().copied()) {
                        return Ok(spec);
                    }
                    // Prose comes into doubt when the last requirement beside it goes. No doubt may get lost.
                    if unread.iter().all(|text| spec.unread.iter().any(|part| part.text == *text)) {
                        with_more_unread.get_or_insert(spec);
                    }
                }
                Err(cause) if nth == 0 => error = Some(cause),
                _ => {}
            }
        }
        let message = "this change cannot be written into the spec without changing how the rest of it is read";
        with_more_unread.ok_or_else(|| error.unwrap_or_else(|| ParseError::new(1, message)))
    }

    /// Reads the text, after marking each scenario that would cover something else than it should.
    fn read_linked(&self, candidate: &Document) -> Result<Spec, ParseError> {
        let (spec, layout) = read(&candidate.text())?;
        let (mut document, mut is_marked) = (Document::new(&spec.text), false);
        for ((scenario, wanted), place) in spec.scenarios.iter().zip(&self.wanted.scenarios).zip(&layout.scenarios) {
            if let Some(line) = place.naming.first().filter(|_| covered(scenario) != covered(wanted)) {
                (document, is_marked) = (mark_covers(document, *line, wanted), true);
            }
        }
        if is_marked { Spec::parse(&document.text()) } else { Ok(spec) }
    }

    fn is_wanted(&self, spec: &Spec) -> bool {
        let wanted = &self.wanted;
        let is_same_scenario = |(at, (scenario, wanted)): (usize, (&Scenario, &Scenario))| {
            (self.retitled.contains(&at) || (scenario.title == wanted.title && scenario.kind == wanted.kind))
                && (&scenario.description, &scenario.steps) == (&wanted.description, &wanted.steps)
                && covered(scenario) == covered(wanted)
        };
        (&spec.title, &spec.goal, &spec.out_of_scope) == (&wanted.title, &wanted.goal, &wanted.out_of_scope)
            && (&spec.setup, &spec.weights, &spec.access) == (&wanted.setup, &wanted.weights, &wanted.access)
            && (spec.requirements.len(), spec.scenarios.len()) == (wanted.requirements.len(), wanted.scenarios.len())
            && wanted.requirements.iter().all(|requirement| spec.requirements.contains(requirement))
            && spec.scenarios.iter().zip(&wanted.scenarios).enumerate().all(is_same_scenario)
    }
}

fn parse_id(id: &str) -> Result<Id, ParseError> {
    Id::parse(id).ok_or_else(|| ParseError::new(1, format!("`{id}` is not an id: write one like FR-001")))
}

fn covered(scenario: &Scenario) -> BTreeSet<&String> {
    scenario.covers.iter().collect()
}

fn end(lines: &Lines) -> Option<usize> {
    lines.iter().map(|span| *span.end()).max()
}

fn mark_covers(document: Document, line: usize, scenario: &Scenario) -> Document {
    let marked = format!("{} {}", markers::strip(document.line(line)), markers::covers(&scenario.covers));
    document.replace(line, marked)
}

/// The document with a new item after the one on these lines.
fn after_item(document: &Document, item: &RangeInclusive<usize>, text: &str) -> Document {
    let typed = document.line(*item.start());
    let line = match text.split_once(": ") {
        Some((id, text)) if typed.starts_with('|') && typed.matches('|').count() == 3 => format!("| {id} | {text} |"),
        Some((id, text)) if typed.trim_start().starts_with("<tr") && typed.trim_end().ends_with("</tr>") => {
            format!("<tr><td>{id}</td><td>{}</td></tr>", html_escape::encode_text(text))
        }
        // A bullet would break the HTML around it.
        _ if typed.trim_start().starts_with('<') => return document.clone(),
        _ => format!("{}{text}", write::next_bullet(typed)),
    };
    document.clone().insert_after(*item.end(), &line)
}

/// The document with a section's old lines replaced by a new body, or by none.
fn replacing(document: Document, old: &Lines, heading: &str, body: Option<String>) -> Vec<Document> {
    let cleared = document.delete(old);
    let Some(body) = body else { return vec![cleared] };
    let in_place = old.first().map(|first| cleared.clone().replace(*first.start(), body.clone()));
    in_place.into_iter().chain(write::with_section(&cleared, None, heading, &body)).collect()
}

//! Gives every requirement an id, and ties scenarios to the requirements that they name.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;

use super::features::group;
use super::ids::{self, Id};
use super::markers::Markers;
use super::outline::{Certainty, DraftRequirement, DraftScenario, Outline};
use super::unread::{self, Place, Skipped};
use crate::{ParseError, Requirement, RequirementKind, Spec};

const MAX_REQUIREMENTS: usize = 500;
const MAX_SCENARIOS: usize = 500;

/// The lines that hold one part of a spec, counted from 1.
pub type Lines = Vec<RangeInclusive<usize>>;

/// Where the parts of a spec stand in its text.
#[derive(Default)]
pub struct Layout {
    /// In the order of the spec's. One that is made of a scenario has no lines.
    pub requirements: Vec<Lines>,
    pub scenarios: Vec<ScenarioLayout>,
    pub setup: Lines,
    pub weights: Lines,
    pub last_exclusion: Option<RangeInclusive<usize>>,
    pub headings: Vec<usize>,
}

pub struct ScenarioLayout {
    pub lines: Lines,
    /// The lines of its title and of any `Covers:`. Steps directly under a requirement have none.
    pub naming: Vec<usize>,
    /// The index of the requirement that it stands under, or that is made of it.
    pub owner: Option<usize>,
}

pub fn finish(outline: Outline, markers: &Markers, text: String) -> Result<(Spec, Layout), ParseError> {
    let Outline {
        mut spec, mut requirements, mut scenarios, mut skipped, mut layout, listing, preamble, features, ..
    } = outline;
    // A heading that only groups other scenarios is not one itself.
    scenarios.retain(|draft| {
        let scenario = &draft.scenario;
        !scenario.steps.is_empty()
            || !scenario.description.is_empty()
            || !ids::mentions(&scenario.title).is_empty()
            || scenario.title.split_whitespace().count() > 2
            || draft.naming.len() > 1
            || markers.covers.contains_key(&draft.line)
    });
    if let Some(extra) = scenarios.get(MAX_SCENARIOS) {
        return Err(ParseError::new(extra.line, format!("a spec has at most {MAX_SCENARIOS} scenarios: split it")));
    }
    let has_ids = requirements.iter().any(|draft| draft.id.is_some()) || !markers.removed.is_empty();
    add_own_requirements(&mut requirements, &mut scenarios, markers);
    let tested: HashSet<usize> = scenarios.iter().filter_map(|draft| draft.under).collect();
    let mut kept = Vec::new();
    for (index, mut draft) in requirements.into_iter().enumerate() {
        draft.id = draft.id.or_else(|| markers.ids.get(&draft.line).cloned());
        match draft.certainty {
            _ if !has_ids || tested.contains(&index) || draft.id.is_some() => {}
            // Where requirements have ids, a bullet under "For the designer" or a line of introduction may not be one.
            Certainty::Doubtful => {
                skipped.push(Skipped {
                    line: draft.line,
                    text: draft.text,
                    place: draft.place,
                    heading: draft.heading,
                });
                continue;
            }
            Certainty::Evident => draft.certainty = Certainty::Stated,
            Certainty::Listed | Certainty::Stated => {}
        }
        kept.push((index, draft));
    }
    if let Some((_, extra)) = kept.get(MAX_REQUIREMENTS) {
        return Err(ParseError::new(
            extra.line,
            format!("a spec has at most {MAX_REQUIREMENTS} requirements: split it"),
        ));
    }
    if kept.is_empty() {
        let message =
            "there is no requirement here: list them under `## Requirements`, as in `- FR-001: A task can be added.`";
        return Err(ParseError::new(1, message));
    }
    layout.requirements = kept.iter().map(|(_, draft)| draft.lines.clone()).collect();
    let feature_names: Vec<_> = kept.iter().map(|(_, draft)| features.get(&draft.heading)).collect();
    let named = name_all(kept, markers)?;
    let members = feature_names.into_iter().zip(&named);
    spec.features = group(members.filter_map(|(name, named)| Some((name?.as_str(), named.requirement.id.as_str()))));
    for mut draft in scenarios {
        draft.scenario.covers = covers(&draft, &named, markers.covers.get(&draft.line))?;
        let owner = named.iter().position(|named| Some(named.draft_index) == draft.under);
        let naming = draft.naming.iter().map(|(line, _)| *line).collect();
        layout.scenarios.push(ScenarioLayout { lines: draft.lines, naming, owner });
        spec.scenarios.push(draft.scenario);
    }
    if spec.goal.is_empty() {
        spec.goal = preamble;
    }
    spec.unread = unread::select(skipped, &named.iter().map(|named| named.id.clone()).collect(), &listing);
    spec.requirements = named.into_iter().map(|named| named.requirement).collect();
    spec.text = text;
    Ok((spec, layout))
}

/// In a spec of scenarios alone, each one is its own requirement. So is any in Gherkin that names none.
fn add_own_requirements(requirements: &mut Vec<DraftRequirement>, scenarios: &mut [DraftScenario], markers: &Markers) {
    let is_unlisted =
        |draft: &DraftRequirement| draft.certainty == Certainty::Stated || markers.ids.contains_key(&draft.line);
    let are_alone = markers.removed.is_empty() && requirements.iter().all(is_unlisted);
    let texts: HashSet<String> = requirements.iter().map(|draft| words(&draft.text)).collect();
    let mut prefixes = HashSet::new();
    prefixes.extend(requirements.iter().filter_map(|draft| Some(draft.id.as_ref()?.0.prefix.clone())));
    for draft in scenarios.iter_mut().filter(|draft| draft.under.is_none() && !markers.covers.contains_key(&draft.line))
    {
        let mut mentions = draft.naming.iter().flat_map(|(_, text)| ids::mentions(text));
        let names_one = mentions.any(|found| found.id.has_known_prefix() || prefixes.contains(&found.id.prefix))
            || texts.contains(&words(&draft.scenario.title));
        let is_gherkin = draft.is_gherkin && draft.scenario.steps.is_empty();
        if !are_alone && (!is_gherkin || names_one) {
            continue;
        }
        let scenario = &draft.scenario;
        draft.under = Some(requirements.len());
        requirements.push(DraftRequirement {
            line: draft.line,
            lines: Lines::new(),
            id: None,
            kind: RequirementKind::Functional,
            text: if is_gherkin {
                format!("{}: {}", scenario.title, scenario.description)
            } else {
                scenario.title.clone()
            },
            certainty: if are_alone { Certainty::Listed } else { Certainty::Stated },
            place: Place::Item,
            heading: draft.line,
        });
    }
}

struct Named {
    draft_index: usize,
    id: Id,
    requirement: Requirement,
    words: String,
}

/// Text as it is compared, with a space at each end.
fn words(text: &str) -> String {
    format!(" {} ", super::words::normalise(text))
}

fn name_all(mut drafts: Vec<(usize, DraftRequirement)>, markers: &Markers) -> Result<Vec<Named>, ParseError> {
    let mut taken: HashMap<Id, usize> = HashMap::new();
    for (_, draft) in &drafts {
        let Some((id, written)) = &draft.id else { continue };
        if draft.text.is_empty() {
            return Err(ParseError::new(draft.line, format!("{written} does not say what is required")));
        }
        if let Some(first) = taken.insert(id.clone(), draft.line) {
            return Err(ParseError::new(
                draft.line,
                format!("{written} is already on line {first}: give one of them another id"),
            ));
        }
    }
    let reserved = markers.ids.values().map(|(id, _)| id).chain(&markers.removed);
    let mut taken: HashSet<Id> = taken.into_keys().chain(reserved.cloned()).collect();
    drafts.sort_by_key(|(_, draft)| draft.certainty == Certainty::Stated);
    let named = drafts.into_iter().map(|(draft_index, draft)| {
        let (id, written) = draft.id.unwrap_or_else(|| {
            let prefix = match draft.kind {
                RequirementKind::Functional => "FR",
                RequirementKind::Interaction => "UI",
                RequirementKind::Acceptance => "AC",
            };
            let id = |number: usize| Id::new(prefix, &number.to_string());
            let free = (1..=taken.len() + 1).find(|number| !taken.contains(&id(*number))).unwrap_or_default();
            taken.insert(id(free));
            (id(free), format!("{prefix}-{free:03}"))
        });
        let requirement = Requirement { id: written, kind: id.kind().unwrap_or(draft.kind), text: draft.text };
        Named { draft_index, id, words: words(&requirement.text), requirement }
    });
    let mut named: Vec<Named> = named.collect();
    named.sort_by_key(|named| named.draft_index);
    Ok(named)
}

fn covers(draft: &DraftScenario, all: &[Named], marker: Option<&String>) -> Result<Vec<String>, ParseError> {
    let mut covered: Vec<usize> =
        all.iter().position(|named| Some(named.draft_index) == draft.under).into_iter().collect();
    let mut ranges = HashSet::new();
    let marked = marker.map(|ids| (draft.line, ids.clone()));
    for (line, text) in draft.naming.iter().chain(&marked) {
        for mention in ids::mentions(text) {
            match (all.iter().position(|named| named.id == mention.id), covered.last()) {
                (Some(index), Some(&start)) if mention.ends_range && start < index && ranges.insert((start, index)) => {
                    covered.extend((start..=index).filter(|between| all[*between].id.prefix == mention.id.prefix));
                }
                (Some(index), _) => covered.push(index),
                (None, _)
                    if mention.id.has_known_prefix()
                        || all.iter().any(|named| {
                            named.id.prefix == mention.id.prefix && mention.written.starts_with(&named.id.prefix)
                        }) =>
                {
                    let known: Vec<&str> = all.iter().map(|named| named.requirement.id.as_str()).collect();
                    let message =
                        format!("there is no requirement {}: the spec has {}", mention.written, known.join(", "));
                    return Err(ParseError::new(*line, message));
                }
                (None, _) => {}
            }
        }
    }
    if covered.is_empty() && marker.is_none() {
        // With no id to name, a title can repeat the requirement.
        let title = words(&draft.scenario.title);
        covered.extend((0..all.len()).filter(|index| title.contains(&all[*index].words)));
    }
    let mut seen = HashSet::new();
    Ok(covered.into_iter().filter(|index| seen.insert(*index)).map(|index| all[index].requirement.id.clone()).collect())
}

//! Gives every requirement an id, and ties scenarios to the requirements that they name.

use std::collections::{HashMap, HashSet};

use super::ids::{self, Id};
use super::outline::{DraftRequirement, DraftScenario, Outline};
use crate::{ParseError, Requirement, RequirementKind, Spec};

const MAX_REQUIREMENTS: usize = 500;
const MAX_SCENARIOS: usize = 500;

pub fn finish(outline: Outline, text: String) -> Result<Spec, ParseError> {
    let Outline { mut spec, mut requirements, mut scenarios, preamble, .. } = outline;
    // A heading that only groups other scenarios is not one itself.
    scenarios.retain(|draft| {
        let scenario = &draft.scenario;
        !scenario.steps.is_empty()
            || !scenario.description.is_empty()
            || !ids::mentions(&scenario.title).is_empty()
            || scenario.title.split_whitespace().count() > 2
    });
    if let Some(extra) = scenarios.get(MAX_SCENARIOS) {
        return Err(ParseError::new(extra.line, format!("a spec has at most {MAX_SCENARIOS} scenarios: split it")));
    }
    if requirements.is_empty() {
        requirements = scenarios.iter_mut().enumerate().map(|(index, draft)| own_requirement(index, draft)).collect();
    }
    // Where requirements have ids, a bullet under "Notes for the designer" or a line of introduction is not one.
    let has_ids = requirements.iter().any(|draft| draft.id.is_some());
    let tested: HashSet<usize> = scenarios.iter().filter_map(|draft| draft.under).collect();
    let kept: Vec<(usize, DraftRequirement)> = requirements
        .into_iter()
        .enumerate()
        .filter(|(index, draft)| !(has_ids && draft.is_doubtful) || tested.contains(index))
        .collect();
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
    let named = name_all(kept)?;
    for draft in &mut scenarios {
        draft.scenario.covers = covers(draft, &named)?;
    }
    if spec.goal.is_empty() {
        spec.goal = preamble;
    }
    spec.requirements = named.into_iter().map(|named| named.requirement).collect();
    spec.scenarios = scenarios.into_iter().map(|draft| draft.scenario).collect();
    spec.text = text;
    Ok(spec)
}

/// In a spec of scenarios alone, each one is its own requirement.
fn own_requirement(index: usize, draft: &mut DraftScenario) -> DraftRequirement {
    draft.under = Some(index);
    let text = draft.scenario.title.clone();
    DraftRequirement { line: draft.line, id: None, kind: RequirementKind::Functional, text, is_doubtful: false }
}

struct Named {
    draft_index: usize,
    id: Id,
    requirement: Requirement,
    words: String,
}

/// Text as it is compared, with a space at each end.
fn words(text: &str) -> String {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    format!(" {} ", words.collect::<Vec<_>>().join(" ").to_lowercase())
}

fn name_all(drafts: Vec<(usize, DraftRequirement)>) -> Result<Vec<Named>, ParseError> {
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
    let named = drafts.into_iter().map(|(draft_index, draft)| {
        let (id, written) = draft.id.unwrap_or_else(|| {
            let prefix = match draft.kind {
                RequirementKind::Functional => "FR",
                RequirementKind::Interaction => "UI",
                RequirementKind::Acceptance => "AC",
            };
            let id = |number: usize| Id::new(prefix, &number.to_string());
            let free = (1..=MAX_REQUIREMENTS).find(|number| !taken.contains_key(&id(*number))).unwrap_or_default();
            taken.insert(id(free), draft.line);
            (id(free), format!("{prefix}-{free:03}"))
        });
        let words = words(&draft.text);
        Named { draft_index, id, words, requirement: Requirement { id: written, kind: draft.kind, text: draft.text } }
    });
    Ok(named.collect())
}

fn covers(draft: &DraftScenario, all: &[Named]) -> Result<Vec<String>, ParseError> {
    let mut covered: Vec<usize> =
        all.iter().position(|named| Some(named.draft_index) == draft.under).into_iter().collect();
    let mut ranges = HashSet::new();
    for (line, text) in &draft.naming {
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
    if covered.is_empty() {
        // With no id to name, a title can repeat the requirement.
        let title = words(&draft.scenario.title);
        covered.extend((0..all.len()).filter(|index| title.contains(&all[*index].words)));
    }
    let mut seen = HashSet::new();
    Ok(covered.into_iter().filter(|index| seen.insert(*index)).map(|index| all[index].requirement.id.clone()).collect())
}

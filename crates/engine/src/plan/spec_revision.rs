//! Applies a planner's revision to a spec. What the user wrote stays, and nothing goes unless the planner removes it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use vibeproof_generate::Plan;
use vibeproof_spec::{Feature, ParseError, Requirement, Scenario, Spec};

use super::people_revision::with_people;

/// A change to the user's own part of the spec, which the planner wanted and only the user can make.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Proposal {
    /// A requirement's id, or `S2` for the second scenario.
    pub part: String,
    /// What the user wrote.
    pub written: String,
    /// None if the planner would remove it.
    pub proposed: Option<String>,
    /// What takes a scenario's place. A requirement's new wording is in the spec already, under another id.
    #[schema(value_type = Option<Object>)]
    pub scenario: Option<Scenario>,
}

pub struct Revision {
    pub spec: Spec,
    pub proposals: Vec<Proposal>,
}

/// `users` is the spec as the user last gave it, if they ever did.
pub fn revise(old: &Spec, users: Option<&Spec>, plan: &Plan) -> Result<Revision, ParseError> {
    let is_accounted_for = |requirement: &Requirement| {
        plan.removed.contains(&requirement.id)
            || plan.spec.requirement(&requirement.id).is_some()
            || with_text(&plan.spec, &requirement.text).is_some()
    };
    if users.is_none()
        && !plan.is_partial
        && plan.spec.unread.is_empty()
        && old.requirements.iter().all(is_accounted_for)
    {
        return Ok(Revision { spec: with_people(plan.spec.clone(), old, None, &plan.spec)?, proposals: Vec::new() });
    }
    let nothing = Spec::default();
    let mut merge = Merge {
        old,
        users: users.unwrap_or(&nothing),
        plan,
        spec: old.clone(),
        ids: BTreeMap::new(),
        proposals: Vec::new(),
    };
    merge.requirements()?;
    merge.scenarios()?;
    let spec = with_people(merge.spec, old, users, &plan.spec)?;
    let spec = if users.is_none() { as_one_document(spec, old, &plan.spec) } else { spec };
    Ok(Revision { spec, proposals: merge.proposals })
}

/// A spec that is all the planner's takes its new goal and exclusions too, and each requirement goes to its feature.
fn as_one_document(merged: Spec, old: &Spec, planned: &Spec) -> Spec {
    let mut features = old.features.clone();
    for feature in &planned.features {
        let ids = feature.requirements.iter().filter_map(|id| with_text(&merged, &planned.requirement(id)?.text));
        let ids: Vec<String> = ids.map(|requirement| requirement.id.clone()).collect();
        features.iter_mut().for_each(|known| known.requirements.retain(|id| !ids.contains(id)));
        match features.iter_mut().find(|known| known.name.eq_ignore_ascii_case(&feature.name)) {
            Some(known) => known.requirements.extend(ids),
            None => features.push(Feature { requirements: ids, ..feature.clone() }),
        }
    }
    let mut wanted = Spec { features, ..merged.clone() };
    for (text, given) in [(&mut wanted.title, &planned.title), (&mut wanted.goal, &planned.goal)] {
        if !given.is_empty() {
            text.clone_from(given);
        }
    }
    if !planned.out_of_scope.is_empty() {
        wanted.out_of_scope.clone_from(&planned.out_of_scope);
    }
    let is_unchanged = Spec { features: old.features.clone(), ..wanted.clone() } == *old;
    if is_unchanged { merged } else { wanted.rewritten().unwrap_or(merged) }
}

/// Makes the changes that the user has accepted. A `part` with no proposal is a scenario that the user gives up.
pub fn accept(spec: &Spec, proposals: &[Proposal], parts: &[&str]) -> Result<Revision, ParseError> {
    let (mut result, mut replacements) = (spec.clone(), Vec::new());
    for (index, scenario) in spec.scenarios.iter().enumerate().rev() {
        let id = scenario_id(index);
        let loses_its_subject = !scenario.covers.is_empty() && scenario.covers.iter().all(|id| parts.contains(&&**id));
        if parts.contains(&id.as_str()) || loses_its_subject {
            result = result.without_scenario(index)?;
            replacements
                .extend(proposals.iter().find(|proposal| proposal.part == id).and_then(|it| it.scenario.clone()));
        }
    }
    for scenario in replacements.iter().rev() {
        result = result.with_scenario(scenario)?;
    }
    let requirements = parts.iter().filter(|part| spec.requirement(part).is_some());
    let spec = requirements.into_iter().try_fold(result, |result, id| result.without_requirement(id))?;
    let still_open = |proposal: &Proposal| match proposal.scenario {
        None => spec.requirement(&proposal.part).map(|_| proposal.clone()),
        // Scenarios are numbered by their place, which has changed.
        Some(_) => (spec.scenarios.iter().position(|scenario| scenario_text(scenario) == proposal.written))
            .map(|index| Proposal { part: scenario_id(index), ..proposal.clone() }),
    };
    Ok(Revision { proposals: proposals.iter().filter_map(still_open).collect(), spec })
}

/// Takes the steps out of each scenario that the user did not write and that reads their files or variables.
pub fn without_private_steps(spec: Spec, users: Option<&Spec>) -> Result<Spec, ParseError> {
    let is_users = |steps: &[_]| users.is_some_and(|users| users.scenarios.iter().any(|own| own.steps == steps));
    let is_refused = |scenario: &Scenario| {
        scenario.steps.iter().any(vibeproof_spec::Step::reads_local_data) && !is_users(&scenario.steps)
    };
    let mut result = spec.clone();
    for (index, scenario) in spec.scenarios.iter().enumerate().rev().filter(|(_, scenario)| is_refused(scenario)) {
        result = result.without_scenario(index)?.with_scenario(&Scenario { steps: Vec::new(), ..scenario.clone() })?;
    }
    Ok(result)
}

fn scenario_id(index: usize) -> String {
    format!("S{}", index + 1)
}

/// Letters and digits alone, since a planner that copies a text may change its quotes and spacing.
pub(super) fn normalized(text: &str) -> Vec<String> {
    let words = text.split(|letter: char| !letter.is_alphanumeric() && !"<>=+-%".contains(letter));
    words.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

pub(super) fn with_text<'a>(spec: &'a Spec, text: &str) -> Option<&'a Requirement> {
    let wanted = normalized(text);
    spec.requirements.iter().find(|requirement| normalized(&requirement.text) == wanted)
}

fn is_same_scenario(one: &Scenario, other: &Scenario) -> bool {
    one.steps == other.steps
        && (!one.steps.is_empty() || normalized(&one.description) == normalized(&other.description))
}

fn scenario_text(scenario: &Scenario) -> String {
    match scenario.steps.is_empty() {
        true => scenario.description.clone(),
        false => vibeproof_spec::steps_to_yaml(&scenario.steps),
    }
}

/// Makes the planner's changes in the old document, one at a time.
struct Merge<'a> {
    old: &'a Spec,
    users: &'a Spec,
    plan: &'a Plan,
    spec: Spec,
    /// The id in `spec` of each of the planner's requirements.
    ids: BTreeMap<String, String>,
    proposals: Vec<Proposal>,
}

impl Merge<'_> {
    fn is_users(&self, requirement: &Requirement) -> bool {
        with_text(self.users, &requirement.text).is_some()
    }

    fn propose(&mut self, written: &Requirement, proposed: Option<&Requirement>) {
        let (part, proposed) = (written.id.clone(), proposed.map(|requirement| requirement.text.clone()));
        self.proposals.push(Proposal { part, written: written.text.clone(), proposed, scenario: None });
    }

    fn requirements(&mut self) -> Result<(), ParseError> {
        let (old, plan) = (self.old, self.plan);
        let is_gone = |requirement: &&Requirement| with_text(&plan.spec, &requirement.text).is_none();
        for new in &plan.spec.requirements {
            if let Some(same) = with_text(old, &new.text) {
                self.ids.insert(new.id.clone(), same.id.clone());
                continue;
            }
            let id = match old.requirement(&new.id) {
                None => new.id.clone(),
                Some(reworded) if is_gone(&reworded) && !self.is_users(reworded) => new.id.clone(),
                Some(taken) => {
                    if is_gone(&taken) {
                        self.propose(taken, Some(new));
                    }
                    self.unused_id(&new.id)
                }
            };
            self.spec = self.spec.with_requirement(&Requirement { id: id.clone(), ..new.clone() })?;
            self.ids.insert(new.id.clone(), id);
        }
        let removed = plan.removed.iter().filter(|id| plan.spec.requirement(id).is_none());
        for requirement in removed.filter_map(|id| old.requirement(id)).filter(is_gone) {
            match self.is_users(requirement) {
                true => self.propose(requirement, None),
                false => self.spec = self.spec.without_requirement(&requirement.id)?,
            }
        }
        Ok(())
    }

    fn unused_id(&self, like: &str) -> String {
        let prefix = like.trim_end_matches(|letter: char| letter.is_ascii_digit());
        let all = [self.old, &self.spec, &self.plan.spec].into_iter().flat_map(|spec| &spec.requirements);
        let last = all.filter_map(|requirement| requirement.id.strip_prefix(prefix)?.parse::<u32>().ok()).max();
        format!("{prefix}{:03}", last.unwrap_or(0).saturating_add(1))
    }

    fn scenarios(&mut self) -> Result<(), ParseError> {
        let (old, plan) = (self.old, self.plan);
        let is_new = |new: &&Scenario| !old.scenarios.iter().any(|known| is_same_scenario(known, new));
        let mut added: Vec<Scenario> = plan.spec.scenarios.iter().filter(is_new).cloned().collect();
        for scenario in &mut added {
            scenario.covers = scenario.covers.iter().filter_map(|id| self.ids.get(id).cloned()).collect();
            scenario.title = self.with_merged_ids(&scenario.title);
        }
        let mut kept = 0;
        for scenario in &old.scenarios {
            let is_copied = plan.spec.scenarios.iter().any(|new| is_same_scenario(scenario, new));
            let is_namesake =
                |new: &Scenario| [scenario.title.clone(), self.with_merged_ids(&scenario.title)].contains(&new.title);
            let rewritten = added.iter().position(is_namesake).filter(|_| !is_copied);
            if self.users.scenarios.iter().any(|own| is_same_scenario(own, scenario)) {
                if let Some(new) = rewritten.map(|index| added.remove(index)) {
                    let (written, proposed) = (scenario_text(scenario), Some(scenario_text(&new)));
                    self.proposals.push(Proposal { part: scenario_id(kept), written, proposed, scenario: Some(new) });
                }
            } else if rewritten.is_some() || !is_copied && !scenario.covers.iter().all(|id| self.is_unchanged(id)) {
                self.spec = self.spec.without_scenario(kept)?;
                continue;
            }
            kept += 1;
        }
        for scenario in &added {
            self.spec = self.spec.with_scenario(scenario)?;
        }
        Ok(())
    }

    /// A title names the requirements that its scenario covers.
    fn with_merged_ids(&self, title: &str) -> String {
        let is_separator = |letter: char| !letter.is_alphanumeric() && letter != '-';
        let renamed = title.split_inclusive(is_separator).map(|piece| {
            let (word, separator) = piece.split_at(piece.trim_end_matches(is_separator).len());
            format!("{}{separator}", self.ids.get(word).map_or(word, String::as_str))
        });
        renamed.collect()
    }

    fn is_unchanged(&self, id: &str) -> bool {
        self.old.requirement(id) == self.spec.requirement(id)
    }
}

#[cfg(test)]
mod tests {
    use vibeproof_generate::read_plan;

    use super::*;

    const CART: &str = "# Spec: Cart\n\n## Functional Requirements\n- FR-001: A mug costs $12.\n- FR-002: Clear empties it.\n\n\
        ## Test Scenarios\n**Scenario 1:** a mug (FR-001)\n\n```yaml\n- click: Add mug\n- see: $12\n```\n";

    fn revised(by_user: bool, reply: &str) -> Revision {
        let old = Spec::parse(CART).unwrap();
        revise(&old, by_user.then_some(&old), &read_plan(reply).unwrap()).unwrap()
    }

    fn texts(spec: &Spec) -> Vec<String> {
        spec.requirements.iter().map(|requirement| format!("{} {}", requirement.id, requirement.text)).collect()
    }

    #[test]
    fn a_loosened_scenario_of_the_users_is_only_a_proposal() {
        let Revision { spec, proposals } = revised(true, &CART.replace("see: $12", "see: Total"));
        assert_eq!(spec.text, CART);
        assert_eq!(proposals.iter().map(|it| it.part.as_str()).collect::<Vec<_>>(), ["S1"]);
        let accepted = accept(&spec, &proposals, &["S1"]).unwrap().spec;
        assert_eq!(
            accepted.scenarios.iter().map(scenario_text).collect::<String>().trim(),
            "- click: Add mug\n- see: Total"
        );
    }

    #[test]
    fn a_reworded_requirement_of_the_users_stands_beside_theirs_until_they_accept_it() {
        let Revision { spec, proposals } = revised(true, &CART.replace("costs $12", "costs $13"));
        assert_eq!(texts(&spec), ["FR-001 A mug costs $12.", "FR-002 Clear empties it.", "FR-003 A mug costs $13."]);
        assert_eq!(proposals[0].proposed.as_deref(), Some("A mug costs $13."));
        let accepted = accept(&spec, &proposals, &["FR-001"]).unwrap().spec;
        assert_eq!(texts(&accepted), ["FR-002 Clear empties it.", "FR-003 A mug costs $13."]);
        assert!(accepted.scenarios.is_empty());
    }

    #[test]
    fn what_a_planner_leaves_out_stays_unless_it_says_removed() {
        let short =
            "# Spec: Cart\n\n## Functional Requirements\n- FR-003: It has a heading.\n\n(The rest is unchanged.)\n";
        for by_user in [false, true] {
            let Revision { spec, proposals } = revised(by_user, short);
            assert_eq!((spec.requirements.len(), spec.scenarios.len(), proposals.len()), (3, 1, 0));
        }
        let removing = format!("{short}\nRemoved: FR-001");
        let Revision { spec, .. } = revised(false, &removing);
        assert_eq!(texts(&spec), ["FR-002 Clear empties it.", "FR-003 It has a heading."]);
        assert!(spec.scenarios.is_empty());
        let Revision { spec, proposals } = revised(true, &removing);
        assert_eq!((spec.requirements.len(), &proposals[0].part[..], &proposals[0].proposed), (3, "FR-001", &None));
    }

    #[test]
    fn a_new_requirement_under_the_users_id_gets_another_and_so_does_its_scenario() {
        let reply = CART
            .replace("A mug costs $12", "It has a heading")
            .replace("a mug (", "heading (")
            .replace("see: $12", "see: Cart");
        let Revision { spec, .. } = revised(true, &reply);
        let covers: Vec<_> = spec.scenarios.iter().map(|scenario| scenario.covers.join(" ")).collect();
        assert_eq!(covers, ["FR-001", "FR-003"]);
    }

    #[test]
    fn a_revision_that_gives_only_its_changes_leaves_one_document() {
        let old = "# Spec: Club\n\n## Goal\nBook.\n\n## Functional Requirements\n\n### Feature: Booking\n- FR-001: Book.\n\n\
            ### Feature: Queue\n- FR-002: Wait.\n\n## Out of Scope\n- Passes.\n- Mail.\n\n## Test Scenarios\n\
            **Scenario 1:** a full class (FR-002)\nWait.\n\n**Scenario 2:** a free class (FR-001)\nBook.\n";
        let reply = "# Spec: Club\n## Goal\nBook with passes.\n## Functional Requirements\n### Feature: Passes\n- FR-003: Buy.\n\
            ### Feature: Booking\n- AC-001: Refuse.\n## Out of Scope\n- Mail.\n## Test Scenarios\n\
            **Scenario 1:** an empty pass (FR-003, AC-001)\nTry.\n\nRemoved: FR-002\nSkills: none";
        let old = Spec::parse(old).unwrap();
        let revised =
            |reply| revise(&old, None, &vibeproof_generate::read_revision(reply, &old).unwrap().unwrap()).unwrap();
        assert_eq!(
            revised(reply).spec.text,
            "# Spec: Club\n\n## Goal\nBook with passes.\n\n## Functional Requirements\n\n### Feature: Booking\n- FR-001: Book.\n\
             - AC-001: Refuse.\n\n### Feature: Passes\n- FR-003: Buy.\n\n## Out of Scope\n- Mail.\n\n## Test Scenarios\n\
             **Scenario 1:** a free class (FR-001)\nBook.\n\n**Scenario 2:** an empty pass (FR-003, AC-001)\nTry.\n"
        );
        assert_eq!(revised("# Spec: Club\n\n## Request map\n- Calmer -> Looks").spec, old);
    }

    #[test]
    fn only_the_users_scenario_may_read_a_file() {
        let spec = Spec::parse(&CART.replace("click: Add mug", "upload: { into: File, path: a.txt }")).unwrap();
        assert_eq!(without_private_steps(spec.clone(), Some(&spec)).unwrap(), spec);
        assert!(without_private_steps(spec, None).unwrap().scenarios[0].steps.is_empty());
    }
}

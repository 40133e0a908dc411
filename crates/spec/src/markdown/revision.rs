//! Reads a revision that gives only what changes, and writes a spec that has had many as one document again.

use super::edit::write::{self, SPELLINGS};
use super::ids::{self, Id};
use crate::{ParseError, Requirement, RequirementKind, Spec};

impl Spec {
    /// Reads `text` with each of this spec's requirements that it neither gives nor has `removed`, in their features.
    /// Also tells whether there was any such.
    pub fn parse_revision(&self, text: &str, removed: &[String]) -> Result<(Self, bool), ParseError> {
        let unmarked = text.lines().map(|line| line[write::line_start(line).len()..].replace("**", ""));
        let given: Vec<Id> =
            unmarked.filter_map(|line| Some(ids::leading(&line).filter(|it| it.is_set_off)?.id)).collect();
        let is_left_out = |requirement: &&Requirement| {
            !removed.contains(&requirement.id) && Id::parse(&requirement.id).is_none_or(|id| !given.contains(&id))
        };
        let left_out: Vec<_> = self.requirements.iter().filter(is_left_out).cloned().collect();
        let rest = Self { requirements: left_out, ..self.clone() }.requirement_sections(SPELLINGS[1]);
        let added: String = rest.iter().map(|section| format!("\n{section}\n")).collect();
        Ok((Self::parse(&format!("{text}{added}"))?, !rest.is_empty()))
    }

    /// The same parts in the planner's form, with no other text. None if that would be read differently.
    pub fn rewritten(&self) -> Option<Self> {
        let is_same = |other: &Self| {
            (&other.title, &other.goal, &other.out_of_scope) == (&self.title, &self.goal, &self.out_of_scope)
                && (&other.setup, &other.weights, &other.access) == (&self.setup, &self.weights, &self.access)
                && (other.requirements.len(), &other.unread) == (self.requirements.len(), &self.unread)
                && self.requirements.iter().all(|requirement| other.requirements.contains(requirement))
                && other.scenarios == self.scenarios
        };
        SPELLINGS.into_iter().filter_map(|spell| Self::parse(&self.printed(spell)).ok()).find(is_same)
    }

    fn printed(&self, spell: fn(&str) -> String) -> String {
        let section = |heading: &str, body: String| (!body.is_empty()).then(|| format!("## {heading}\n{body}"));
        let exclusions: Vec<_> = self.out_of_scope.iter().map(|item| format!("- {}", spell(item))).collect();
        let scenarios: Vec<_> =
            self.scenarios.iter().zip(1..).map(|(scenario, number)| write::scenario(scenario, number, spell)).collect();
        let mut sections = vec![format!("# Spec: {}", spell(&self.title))];
        sections.extend(section("Goal", spell(&self.goal)));
        sections.extend(self.requirement_sections(spell));
        sections.extend(section("Out of Scope", exclusions.join("\n")));
        sections.extend(self.access.as_ref().and_then(|rows| section("Access", write::access_table(rows))));
        sections
            .extend(section("Setup", if self.setup.is_empty() { String::new() } else { write::fenced(&self.setup) }));
        sections.extend(section("Test Scenarios", scenarios.join("\n\n")));
        sections.join("\n\n") + "\n"
    }

    /// Features stand under the functional requirements, whatever the kind of their own.
    fn requirement_sections(&self, spell: fn(&str) -> String) -> Vec<String> {
        let items = |belongs: &dyn Fn(&Requirement) -> bool| -> String {
            let own = self.requirements.iter().filter(|requirement| belongs(requirement));
            own.map(|requirement| format!("\n- {}: {}", requirement.id, spell(&requirement.text))).collect()
        };
        let section = |kind| {
            let mut body = items(&|it| it.kind == kind && self.feature_of(&it.id).is_none());
            for feature in self.features.iter().filter(|_| kind == RequirementKind::Functional) {
                let own = items(&|it| feature.requirements.contains(&it.id));
                if !own.is_empty() {
                    body += &format!("\n\n### Feature: {}{own}", spell(&feature.name));
                }
            }
            (!body.is_empty()).then(|| format!("## {}{body}", write::heading_of(kind)))
        };
        let kinds = [RequirementKind::Functional, RequirementKind::Interaction, RequirementKind::Acceptance];
        kinds.into_iter().filter_map(section).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SHOP: &str = "# Spec: Shop v1.0\n\n## Goal\nIt sells mugs.\n\n## Functional Requirements\n\n\
        ### Feature: Cart\n- FR-001: A mug costs 2 * $6.\n- AC-001: Zero is refused.\n\n\
        ### Feature: Notes\n- FR-002: A note is kept.\n\n## Interaction Specifications\n- UI-001: Enter adds.\n\n\
        ## Out of Scope\n- Paying.\n\n## Test Scenarios\n**Scenario 1:** Edge case: none (AC-001)\nAdd 0 mugs.\n";

    #[test]
    fn a_spec_in_the_planners_form_is_rewritten_as_it_is() {
        assert_eq!(Spec::parse(SHOP).unwrap().rewritten().unwrap().text, SHOP);
    }

    #[test]
    fn a_revision_has_the_requirements_that_it_leaves_out() {
        let old = Spec::parse(SHOP).unwrap();
        let text = "# Spec: Shop\n## Functional Requirements\n### Feature: Cart\n- **FR-003**: Undo works.\n\
            - AC-001: Ten is refused.\n## Test Scenarios\n**Scenario 1:** Undo a mug (FR-001, FR-003)\nUndo it.\n";
        let (new, is_partial) = old.parse_revision(text, &["FR-002".into()]).unwrap();
        let ids: Vec<_> = new.requirements.iter().map(|requirement| requirement.id.as_str()).collect();
        assert_eq!((ids, is_partial), (vec!["FR-003", "AC-001", "FR-001", "UI-001"], true));
        assert_eq!((new.requirement("FR-001"), new.features[0].requirements.len()), (old.requirement("FR-001"), 3));
        assert!(!old.parse_revision(SHOP, &[]).unwrap().1);
        assert_eq!(old.parse_revision("# Spec: Shop\n", &[]).unwrap().0.requirements, old.requirements);
    }

    #[test]
    fn fuzz_revisions() {
        let old = Spec::parse(SHOP).unwrap();
        vibeproof_fuzz::fuzz("spec-revision", &[SHOP], |text| {
            let Ok((new, _)) = old.parse_revision(text, &[]) else { return false };
            assert!(new.features.iter().flat_map(|it| &it.requirements).all(|id| new.requirement(id).is_some()));
            new.rewritten().is_some()
        });
    }
}

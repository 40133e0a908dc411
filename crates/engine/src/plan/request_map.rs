//! Checks a plan's request map against its spec, and carries the map from one version to the next.

use vibeproof_generate::{Coverage, RequestItem};
use vibeproof_spec::Spec;
use vibeproof_store::NotBuilt;

use super::spec_revision::{normalized, with_text};
use crate::{Question, QuestionKind};

/// A version's map, and the spec whose ids it names.
#[derive(Clone, Copy)]
pub struct MappedSpec<'a> {
    pub map: &'a [RequestItem],
    pub spec: &'a Spec,
}

pub struct CheckedMap {
    pub map: Vec<RequestItem>,
    /// What the planner got wrong. An item that it could not account for is in `map` as not built.
    pub faults: Vec<String>,
}

/// The map of `spec`: the earlier one, changed and extended by the lines of the planner's `reply`.
pub fn revise_map(earlier: Option<MappedSpec>, reply: MappedSpec, spec: &Spec) -> CheckedMap {
    let mut checked = CheckedMap { map: Vec::new(), faults: Vec::new() };
    let is_same = |one: &RequestItem, other: &RequestItem| normalized(&one.asked) == normalized(&other.asked);
    let old_items = earlier.map(|earlier| earlier.map).unwrap_or_default();
    if let Some(earlier) = earlier {
        for old in old_items {
            let mut lines = reply.map.iter().filter(|new| is_same(old, new)).peekable();
            if lines.peek().is_none() {
                checked.keep(old, earlier.spec, spec);
            }
            lines.for_each(|new| checked.add(new, reply.spec, spec));
        }
    }
    let added: Vec<_> = reply.map.iter().filter(|new| !old_items.iter().any(|old| is_same(old, new))).collect();
    added.iter().for_each(|new| checked.add(new, reply.spec, spec));

    // If nothing that the reply maps is built, the main point is not, whatever the planner has marked.
    if reply.map.iter().all(|item| matches!(item.coverage, Coverage::NotBuilt { .. })) {
        for item in checked.map.iter_mut().filter(|item| added.iter().any(|new| is_same(item, new))) {
            if let Coverage::NotBuilt { essential, .. } = &mut item.coverage {
                *essential = true;
            }
        }
    }
    checked
}

/// The map of a spec that no planner has revised. What the user has reworded or removed is no longer claimed.
pub fn carry_map(earlier: MappedSpec, spec: &Spec) -> Vec<RequestItem> {
    let same_words = |id: &String| Some(with_text(spec, &earlier.spec.requirement(id)?.text)?.id.clone());
    earlier.map.iter().filter_map(|item| carried(item, same_words)).collect()
}

/// None if it has lost all of its requirements.
fn carried(item: &RequestItem, new_id: impl Fn(&String) -> Option<String>) -> Option<RequestItem> {
    let mut item = item.clone();
    match &mut item.coverage {
        Coverage::Required { requirements } => {
            *requirements = requirements.iter().filter_map(new_id).collect();
            requirements.first()?;
        }
        // The user has agreed to go without it.
        Coverage::NotBuilt { essential, .. } => *essential = false,
        Coverage::Looks | Coverage::Dropped => {}
    }
    Some(item)
}

/// A revision can give a requirement another id, or other words under the same id.
fn id_in(spec: &Spec, id: &str, written_for: &Spec) -> Option<String> {
    let same_words = written_for.requirement(id).and_then(|requirement| with_text(spec, &requirement.text));
    same_words.or_else(|| spec.requirement(id)).map(|requirement| requirement.id.clone())
}

impl CheckedMap {
    fn keep(&mut self, item: &RequestItem, written_for: &Spec, spec: &Spec) {
        match carried(item, |id| id_in(spec, id, written_for)) {
            Some(item) => self.map.push(item),
            None => self.refuse(item, "Its requirements were removed."),
        }
    }

    fn add(&mut self, item: &RequestItem, written_for: &Spec, spec: &Spec) {
        let coverage = match &item.coverage {
            Coverage::Dropped => return,
            Coverage::Required { requirements } if requirements.is_empty() => {
                return self.refuse(item, "The plan names no requirement for it.");
            }
            Coverage::Required { requirements } => {
                match requirements.iter().map(|id| id_in(spec, id, written_for).ok_or(id)).collect() {
                    Ok(requirements) => Coverage::Required { requirements },
                    Err(id) => return self.refuse(item, &format!("The plan names {id}, which is not in the spec.")),
                }
            }
            Coverage::NotBuilt { reason, instead, essential } if reason.is_empty() => {
                let reason = "The plan gives no reason.".to_owned();
                self.faults.push(fault(item, &reason));
                Coverage::NotBuilt { reason, instead: instead.clone(), essential: *essential }
            }
            other => other.clone(),
        };
        self.map.push(RequestItem { asked: item.asked.clone(), coverage });
    }

    fn refuse(&mut self, item: &RequestItem, reason: &str) {
        self.faults.push(fault(item, reason));
        let coverage = Coverage::NotBuilt { reason: reason.into(), instead: String::new(), essential: false };
        self.map.push(RequestItem { asked: item.asked.clone(), coverage });
    }
}

fn fault(item: &RequestItem, reason: &str) -> String {
    format!("The request map does not account for \"{}\". {reason}", item.asked)
}

pub fn not_built(map: &[RequestItem]) -> Vec<NotBuilt> {
    let listed = |item: &RequestItem| match item.coverage.clone() {
        Coverage::NotBuilt { reason, instead, .. } => Some(NotBuilt { asked: item.asked.clone(), reason, instead }),
        _ => None,
    };
    map.iter().filter_map(listed).collect()
}

/// None unless the main point of the request cannot be built.
pub fn question_about(map: &[RequestItem], spec: &Spec) -> Option<Question> {
    map.iter().find(|item| matches!(item.coverage, Coverage::NotBuilt { essential: true, .. }))?;
    let goal = if spec.goal.is_empty() { &spec.title } else { &spec.goal };
    Some(Question {
        kind: QuestionKind::CannotBuild,
        title: "The main thing that you asked for cannot be built".into(),
        details: not_built(map).iter().map(NotBuilt::to_string).collect(),
        offer: format!("What would be built: {goal}"),
    })
}

#[cfg(test)]
mod tests {
    use vibeproof_generate::{Plan, read_plan};

    use super::*;
    use crate::plan::spec_revision::revise;

    const REQUIREMENTS: &str = "- FR-001: A mug is added.\n- FR-002: Clear empties the cart.";
    const MAP: &str = "- Add mugs -> FR-001\n- Clear -> FR-002\n- Pay -> Not built (essential): No cards.";

    fn plan(requirements: &str, map: &str) -> Plan {
        read_plan(&format!("# Spec: Cart\n\n## Functional Requirements\n{requirements}\n\n## Request map\n{map}"))
            .unwrap()
    }

    fn mapped(plan: &Plan) -> MappedSpec<'_> {
        MappedSpec { map: &plan.request_map, spec: &plan.spec }
    }

    fn printed(map: &[RequestItem]) -> String {
        map.iter().map(ToString::to_string).collect::<Vec<_>>().join("; ")
    }

    /// The map, the number of faults, and whether the user is asked.
    fn checked(earlier: Option<&Plan>, reply: &Plan, spec: &Spec) -> (String, usize, bool) {
        let CheckedMap { map, faults } = revise_map(earlier.map(mapped), mapped(reply), spec);
        (printed(&map), faults.len(), question_about(&map, spec).is_some())
    }

    #[test]
    fn what_a_first_plan_cannot_account_for_is_not_built() {
        for (map, wanted, faults, asks) in [
            ("", "", 0, false),
            ("- Add -> FR-001\n- Pay -> Not built: No cards.", "Add -> FR-001; Pay -> Not built: No cards.", 0, false),
            ("- Pay -> Not built: No cards.", "Pay -> Not built: No cards.", 0, true),
            (MAP, "Add mugs -> FR-001; Clear -> FR-002; Pay -> Not built: No cards.", 0, true),
            ("- Add -> FR-001, FR-009", "Add -> Not built: The plan names FR-009, which is not in the spec.", 1, false),
            ("- Add -> done", "Add -> Not built: The plan names no requirement for it.", 1, false),
            ("- Pay -> Not built", "Pay -> Not built: The plan gives no reason.", 1, true),
        ] {
            let reply = plan(REQUIREMENTS, map);
            assert_eq!(checked(None, &reply, &reply.spec), (wanted.into(), faults, asks), "{map}");
        }
    }

    #[test]
    fn an_edit_changes_only_the_lines_that_it_gives() {
        let old = plan(REQUIREMENTS, MAP);
        let (add, clear, pay) = ("Add mugs -> FR-001", "Clear -> FR-002", "Pay -> Not built: No cards.");
        let (more, first) = (&*format!("{REQUIREMENTS}\n- FR-003: It is new."), "- FR-001: A mug is added.");
        let lost = "Clear -> Not built: Its requirements were removed.";
        for (requirements, map, wanted, faults, asks) in [
            (REQUIREMENTS, "", vec![add, clear, pay], 0, false),
            (REQUIREMENTS, "- Pay -> Not built: No cards.", vec![add, clear, pay], 0, false),
            (more, "- Undo -> FR-003", vec![add, clear, pay, "Undo -> FR-003"], 0, false),
            (more, "- pay. -> FR-003", vec![add, clear, "pay. -> FR-003"], 0, false),
            (REQUIREMENTS, "- Pay -> Dropped", vec![add, clear], 0, false),
            (first, "- Clear -> Dropped\nRemoved: FR-002", vec![add, pay], 0, false),
            (first, "Removed: FR-002", vec![add, lost, pay], 1, false),
            (REQUIREMENTS, "- Mail -> Not built: No.", vec![add, clear, pay, "Mail -> Not built: No."], 0, true),
        ] {
            let reply = plan(requirements, map);
            let spec = revise(&old.spec, None, &reply).unwrap().spec;
            assert_eq!(checked(Some(&old), &reply, &spec), (wanted.join("; "), faults, asks), "{map}");
        }
    }

    #[test]
    fn the_map_follows_a_requirement_that_gets_another_id() {
        let (old, reply) = (plan(REQUIREMENTS, "- Clear -> FR-002"), plan("- FR-002: Undo works.", "- Undo -> FR-002"));
        let spec = revise(&old.spec, Some(&old.spec), &reply).unwrap().spec;
        assert_eq!(checked(Some(&old), &reply, &spec).0, "Clear -> FR-002; Undo -> FR-003");
    }

    #[test]
    fn the_users_own_spec_keeps_what_is_not_built_and_claims_only_the_same_words() {
        let (old, users) = (plan(REQUIREMENTS, MAP), plan("- FR-001: It is blue.\n- FR-007: A mug is added.", "").spec);
        let map = carry_map(mapped(&old), &users);
        assert_eq!(printed(&map), "Add mugs -> FR-007; Pay -> Not built: No cards.");
        assert_eq!(question_about(&map, &users), None);
    }
}

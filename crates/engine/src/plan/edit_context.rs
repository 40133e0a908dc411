//! What the evaluator needs to tell a regression from a check that an edit has outdated.

use vibeproof_evaluate::{Check, CheckStatus, Checks, Edit};
use vibeproof_generate::{Brief, FeatureFiles};
use vibeproof_spec::{Requirement, Spec};

use crate::{Job, Task, Version};

/// None unless the job edits an app that has a spec. `spec` is the spec after the edit.
pub fn edit_context(job: &Job, before: &Version, spec: &Spec) -> Option<Edit> {
    let Task::Edit { instruction, .. } = &job.task else { return None };
    let previous_spec = Spec::parse(before.body.spec.as_deref()?).ok()?;
    let mut previous_checks = before.body.checks.clone();
    // A scenario that the user took out or accepted a change to is gone for good.
    if job.spec.is_none() {
        let users = before.body.user_spec.as_deref().and_then(|text| Spec::parse(text).ok()).unwrap_or_default();
        keep_dropped_scenarios(before, &previous_spec, [spec, &users], &mut previous_checks);
    }
    let rulings = job.overrule.as_ref().map(|overrule| overrule.rulings.clone()).unwrap_or_default();
    Some(Edit { request: instruction.clone(), previous_spec, previous_checks, rulings })
}

/// Tells the brief which requirements differ between the two specs, and in which features they are.
pub fn describe_changes(brief: &mut Brief, before: Option<&Spec>, after: &Spec) {
    let nothing = Spec::default();
    let before = before.unwrap_or(&nothing);
    let is_new = |it: &&Requirement| before.requirements.iter().all(|old| old.text != it.text);
    let added = after.requirements.iter().filter(is_new).map(|it| (it, after));
    let is_gone = |it: &&Requirement| after.requirements.iter().all(|new| new.id != it.id && new.text != it.text);
    for (requirement, spec) in added.chain(before.requirements.iter().filter(is_gone).map(|it| (it, before))) {
        brief.changed.push(requirement.text.clone());
        brief.folders.extend(spec.feature_of(&requirement.id).map(FeatureFiles::folder_of));
    }
}

/// A planner may not loosen its own earlier steps either: those that held and are not in `elsewhere` become checks.
fn keep_dropped_scenarios(before: &Version, previous_spec: &Spec, elsewhere: [&Spec; 2], saved: &mut Checks) {
    let held = before.body.report.iter().flat_map(|report| &report.checks);
    for result in held.filter(|result| result.verdict == CheckStatus::Held && before.is_scenario(&result.id)) {
        if elsewhere.iter().flat_map(|spec| &spec.scenarios).any(|scenario| scenario.steps == result.steps) {
            continue;
        }
        let covered: Vec<_> = result.covers.iter().filter_map(|id| previous_spec.requirement(id)).collect();
        let all_stand = covered.iter().all(|old| elsewhere[0].requirements.iter().any(|new| new.text == old.text));
        let Some(requirement) = covered.first().filter(|_| all_stand) else { continue };
        saved.checks.push(Check {
            number: saved.checks.iter().map(|check| check.number).max().unwrap_or(0) + 1,
            requirement: requirement.id.clone(),
            requirement_text: requirement.text.clone(),
            title: result.title.clone(),
            kind: result.kind,
            steps: result.steps.clone(),
            proven: true,
            fault: None,
            decision: None,
            clock: None,
            about_access: false,
            from_hunt: false,
            cases: vibeproof_evaluate::Cases::default(),
            marks: vibeproof_evaluate::Marks::default(),
        });
    }
}

//! Carries a text that the user retyped into the spec and the checks that quote it.

use vibeproof_source::Retype;
use vibeproof_spec::{ParseError, Requirement, Scenario, Spec, Step};

use crate::VersionBody;

/// A spec that cannot take the new text stays as it is, and its checks then show the difference.
pub fn follow_retyped_text(body: &mut VersionBody, retype: &Retype) {
    let mut spec = None;
    for text in [&mut body.user_spec, &mut body.spec].into_iter().flatten() {
        spec = Spec::parse(text).and_then(|spec| in_spec(spec, retype)).ok();
        spec.iter().for_each(|spec| text.clone_from(&spec.text));
    }
    for check in &mut body.checks.checks {
        check.steps = in_steps(&check.steps, retype);
        check.title = in_prose(&check.title, retype);
        if let Some(requirement) = spec.as_ref().and_then(|spec| spec.requirement(&check.requirement)) {
            check.requirement_text.clone_from(&requirement.text);
        }
    }
    body.regression_checks.iter_mut().for_each(|check| check.steps = in_steps(&check.steps, retype));
}

fn in_prose(text: &str, Retype { old, new, .. }: &Retype) -> String {
    let quotes = [('"', '"'), ('“', '”'), ('„', '“'), ('«', '»')];
    let replace =
        |text: String, (open, close)| text.replace(&format!("{open}{old}{close}"), &format!("{open}{new}{close}"));
    quotes.into_iter().fold(text.into(), replace)
}

fn in_steps(steps: &[Step], Retype { old, new, .. }: &Retype) -> Vec<Step> {
    steps.iter().map(|step| step.with_text_replaced(old, new)).collect()
}

fn in_spec(old: Spec, retype: &Retype) -> Result<Spec, ParseError> {
    let mut spec = old.with_setup(&in_steps(&old.setup, retype))?;
    for requirement in old.requirements.iter().filter(|it| in_prose(&it.text, retype) != it.text) {
        spec =
            spec.with_requirement(&Requirement { text: in_prose(&requirement.text, retype), ..requirement.clone() })?;
    }
    for (index, scenario) in old.scenarios.iter().enumerate().rev() {
        let (description, steps) = (in_prose(&scenario.description, retype), in_steps(&scenario.steps, retype));
        let new = Scenario { description, steps, ..scenario.clone() };
        if new != *scenario {
            spec = spec.without_scenario(index)?.with_scenario(&new)?;
        }
    }
    Ok(spec)
}

//! What the generator is told of a version that did not pass.

use vibeproof_evaluate::{CheckResult, Report, RequirementResult};
use vibeproof_generate::{FailedCheck, Fault, Focus, Round};
use vibeproof_model::Part;
use vibeproof_spec::Spec;

use crate::rounds::Feedback;
use crate::rounds::plateau::focus_for;
use crate::{Engine, Result, Version, image};

const SNAPSHOT_BYTES: usize = 900;

/// Where a version keeps the screenshot of one of its report's design faults.
pub fn design_fault_key(index: usize) -> String {
    format!("design-{index}")
}

pub async fn next_round(
    engine: &Engine,
    spec: &Spec,
    version: &Version,
    report: &Report,
    feedback: &Feedback,
) -> Result<Round> {
    let Feedback { history, switch, stage } = feedback.clone();
    let mut round = Round { history, switch, stage, ..Round::default() };
    let on_topic = |topic| stage.is_none_or(|stage| stage == topic);
    for check in report.failed_checks() {
        let covered = report.requirement_results.iter().filter(|result| check.covers.contains(&result.id));
        let covered: Vec<&RequirementResult> = covered.collect();
        if covered.is_empty() || covered.iter().any(|result| on_topic(focus_for(result.kind))) {
            let screenshot = load_screenshot(engine, version.body.screenshots.get(&check.id)).await?;
            // A defect of the hunt covers nothing, but its saved check names the nearest requirement.
            let saved = version.body.checks.checks.iter().find(|saved| saved.id() == check.id);
            let nearest = check.covers.first().or(saved.map(|saved| &saved.requirement));
            let feature = nearest.and_then(|id| spec.feature_of(id)).map(|feature| feature.slug.clone());
            round
                .failures
                .extend(failure(check, &covered, screenshot).map(|failure| FailedCheck { feature, ..failure }));
        }
    }
    for (index, fault) in report.design_faults.iter().enumerate().filter(|_| on_topic(Focus::Design)) {
        let screenshot = load_screenshot(engine, version.body.screenshots.get(&design_fault_key(index))).await?;
        round.add_design_fault(fault.to_string(), fault.steps.clone(), screenshot);
    }
    // Ask for design changes only when points are missing, since every change risks a regression.
    let wants_design = on_topic(Focus::Design)
        && (report.total_score < report.threshold
            || round.failures.is_empty() && round.design_faults.is_empty() && report.probe_errors() == 0);
    round.faults = report.findings.iter().filter(|it| wants_design || it.is_error()).map(Fault::from).collect();
    if wants_design {
        round.remarks = report.weak_answers();
    }
    round.screenshots.extend(load_screenshot(engine, version.head.thumbnail.as_ref()).await?);
    Ok(round)
}

fn failure(check: &CheckResult, covered: &[&RequirementResult], screenshot: Option<Part>) -> Option<FailedCheck> {
    let failed = check.failure.as_ref()?;
    let texts: Vec<&str> = covered.iter().map(|result| result.text.as_str()).collect();
    let page = format!("The page then:\n{}", &failed.snapshot[..failed.snapshot.floor_char_boundary(SNAPSHOT_BYTES)]);
    let observed = [Some(failed.message.clone()), failed.diagnosis.clone(), Some(page)];
    Some(FailedCheck {
        id: if covered.is_empty() { check.id.clone() } else { check.covers.join(", ") },
        requirement: if covered.is_empty() { check.title.clone() } else { texts.join(" ") },
        feature: None,
        observation: observed.into_iter().flatten().collect::<Vec<_>>().join("\n"),
        steps: check.steps.iter().take(failed.step).cloned().collect(),
        screenshot,
    })
}

async fn load_screenshot(engine: &Engine, hash: Option<&String>) -> Result<Option<Part>> {
    let Some(hash) = hash else { return Ok(None) };
    Ok(engine.store().blob(hash).await?.and_then(image::part))
}

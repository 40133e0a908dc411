//! axe-core's grave findings, as warnings.

use serde::Deserialize;
use vibeproof_browser::{Page, StepError};
use vibeproof_spec::{Finding, FindingKind, Severity};

#[derive(Deserialize)]
struct Violation {
    id: String,
    impact: Option<String>,
    help: String,
    nodes: Vec<Offender>,
}

#[derive(Deserialize)]
struct Offender {
    html: String,
}

pub async fn audit(page: &mut Page) -> Result<Vec<Finding>, StepError> {
    let violations: Vec<Violation> =
        serde_json::from_value(page.axe().await?).map_err(|error| StepError::Refused(error.to_string()))?;
    let grave =
        violations.into_iter().filter(|violation| matches!(violation.impact.as_deref(), Some("serious" | "critical")));
    let findings = grave.map(|Violation { id, help, nodes, .. }| {
        let example: String = nodes.first().map(|node| node.html.chars().take(120).collect()).unwrap_or_default();
        let message = format!("{help} ({id}, {} found), as in {example}", nodes.len());
        Finding::new(FindingKind::Accessibility, Severity::Warning, message, Vec::new())
    });
    Ok(findings.collect())
}

//! A report as one HTML file that needs no network and runs no script.

use askama::Template;

use super::{CheckResult, CheckStatus, DimensionScore, Report, RequirementResult, RequirementStatus, Screenshot};
use crate::{AccessStatus, Mode, Ruling};

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    report: &'a Report,
}

impl Report {
    pub fn to_html(&self) -> String {
        Page { report: self }.render().expect("writing to memory does not fail")
    }
}

impl Page<'_> {
    const STYLE: &'static str = include_str!("../../templates/report.css");

    /// What fails comes first.
    fn requirements(&self) -> Vec<&RequirementResult> {
        let mut results: Vec<_> = self.report.requirement_results.iter().collect();
        results.sort_by_key(|result| {
            (result.status == RequirementStatus::Pass, result.status == RequirementStatus::Untested)
        });
        results
    }

    fn checks(&self) -> Vec<&CheckResult> {
        let mut checks: Vec<_> = self.report.checks.iter().collect();
        checks.sort_by_key(|check| (check.verdict == CheckStatus::Held, check.verdict == CheckStatus::Inconclusive));
        checks
    }

    fn verdict(&self) -> (&'static str, &'static str) {
        let report = self.report;
        match report.passed {
            true => ("pass", "Passed"),
            false if report.is_unproven() => ("untested", "Unproven"),
            false => ("fail", "Failed"),
        }
    }

    fn label(check: &CheckResult) -> (&'static str, &'static str) {
        match check.verdict {
            CheckStatus::Held => ("pass", "Held"),
            CheckStatus::Failed => ("fail", "Failed"),
            CheckStatus::Inconclusive => ("untested", "Open"),
        }
    }

    fn access_class(status: &AccessStatus) -> &'static str {
        match status {
            AccessStatus::Held => "pass",
            AccessStatus::Hole => "fail",
            AccessStatus::NotTried => "untested",
        }
    }

    fn has_probe_findings(&self) -> bool {
        self.report.findings.iter().any(|finding| !self.report.is_in_access(finding))
    }

    fn step_class(check: &CheckResult, &number: &usize) -> &'static str {
        match &check.failure {
            Some(failure) if number == failure.step => "stopped",
            Some(failure) if number > failure.step => "unreached",
            _ => "done",
        }
    }

    fn photograph(&self, &index: &usize) -> Option<&Screenshot> {
        self.report.finding_screenshots.get(index)?.as_ref()
    }

    fn percent(points: &DimensionScore) -> f64 {
        (100.0 * points.score / points.max).round()
    }
}

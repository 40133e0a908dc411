//! A report's failures, written for whoever has to fix them.

use vibeproof_spec::steps_to_yaml;

use super::{CheckResult, Report, RequirementStatus};
use vibeproof_runner::text::excerpt;

/// Pages are shown for this many failures. Later ones mostly repeat them.
const PAGES_SHOWN: usize = 4;
const PAGE_BYTES: usize = 1_500;

impl Report {
    /// Each failed check, probe finding and design fault, with the steps that show it.
    ///
    /// It leaves out the checks that held, and all that is the evaluator's own fault. It is empty if nothing is wrong.
    pub fn evidence(&self) -> String {
        let mut sections: Vec<String> =
            self.failed_checks().enumerate().map(|(index, check)| self.failure(check, index < PAGES_SHOWN)).collect();
        let unchecked = self.requirement_results.iter().filter(|result| result.checks.is_empty());
        for result in
            unchecked.filter(|result| matches!(result.status, RequirementStatus::Fail | RequirementStatus::Partial))
        {
            sections.push(format!("## {} fails: {}\n{}", result.id, result.text, result.observation));
        }
        for finding in self.findings.iter().filter(|finding| finding.is_error()) {
            let steps = steps_to_yaml(&finding.steps);
            let steps = if finding.steps.is_empty() { "" } else { steps.trim_end() };
            sections.push(format!("## The probe found an error: {}\n{}\n{steps}", finding.kind, finding.message));
        }
        for fault in &self.design_faults {
            let steps = if fault.steps.is_empty() { String::new() } else { steps_to_yaml(&fault.steps) };
            sections.push(format!("## {fault}\n{steps}"));
        }
        let warnings = self.findings.iter().filter(|finding| !finding.is_error());
        // Taste is worth a change only where the score falls short.
        let weak = self.weak_answers().into_iter().filter(|_| self.total_score < self.threshold);
        let losses: Vec<String> = warnings
            .map(|finding| format!("- {}: {}", finding.kind, finding.message))
            .chain(weak.map(|answer| format!("- {answer}")))
            .collect();
        if !losses.is_empty() {
            sections.push(format!("## Where points were lost\n{}", losses.join("\n")));
        }
        sections.iter().map(|section| section.trim_end()).collect::<Vec<_>>().join("\n\n")
    }

    fn failure(&self, check: &CheckResult, with_page: bool) -> String {
        let mut lines = vec![format!("## Failed: {}", check.title)];
        let covered = self.requirement_results.iter().filter(|result| check.covers.contains(&result.id));
        lines.extend(covered.map(|result| format!("{}: {}", result.id, result.text)));
        if let Some(failure) = &check.failure {
            lines.extend(check.steps.iter().take(failure.step).map(|step| format!("- {step}")));
            let place = if failure.step == 0 { "Loading" } else { "The last step" };
            lines.push(format!("{place} failed: {}", failure.message));
            lines.extend(failure.diagnosis.clone());
            if with_page && !failure.snapshot.is_empty() {
                lines.push(format!("The page then:\n{}", excerpt(&failure.snapshot, PAGE_BYTES)));
            }
        }
        lines.join("\n")
    }
}

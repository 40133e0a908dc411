//! From the results of checks to the status of each requirement, and from those to a pass or not.

use vibeproof_spec::Requirement;

use super::{CheckOrigin, CheckResult, CheckStatus, Report, RequirementResult, RequirementStatus};

impl RequirementResult {
    /// `why_unchecked` is the observation for a requirement that no check covers.
    pub(crate) fn of(requirement: &Requirement, checks: &[CheckResult], why_unchecked: &str) -> Self {
        let covering: Vec<_> = checks.iter().filter(|check| check.covers.contains(&requirement.id)).collect();
        let first = |verdict| covering.iter().find(|check| check.verdict == verdict);
        let (status, observation) =
            match (first(CheckStatus::Failed), first(CheckStatus::Inconclusive), first(CheckStatus::Held)) {
                (Some(failed), _, None) => (RequirementStatus::Fail, failed.observation()),
                (Some(failed), _, Some(_)) => (RequirementStatus::Partial, failed.observation()),
                (None, Some(open), _) => (RequirementStatus::Untested, open.observation()),
                (None, None, None) => (RequirementStatus::Untested, why_unchecked.to_owned()),
                (None, None, Some(_)) => {
                    let titles: Vec<_> = covering.iter().map(|check| check.title.as_str()).collect();
                    (RequirementStatus::Pass, format!("Held: {}", titles.join("; ")))
                }
            };
        Self {
            checks: covering.iter().map(|check| check.id.clone()).collect(),
            ..Self::new(requirement, status, observation)
        }
    }

    pub(crate) fn new(requirement: &Requirement, status: RequirementStatus, observation: String) -> Self {
        let Requirement { id, kind, text } = requirement.clone();
        Self { id, kind, text, status, observation, checks: Vec::new(), quotation: None }
    }
}

impl CheckResult {
    /// Which check stopped, where and why.
    pub fn observation(&self) -> String {
        let Some(failure) = &self.failure else { return format!("Held: {}", self.title) };
        let step = failure.step.checked_sub(1).and_then(|index| self.steps.get(index));
        let place = step.map(|step| format!(", step {} `{step}`", failure.step)).unwrap_or_default();
        let diagnosis = failure.diagnosis.as_ref().map(|diagnosis| format!(" ({diagnosis})")).unwrap_or_default();
        format!("{}{place}: {}{diagnosis}", self.title, failure.message)
    }
}

/// Whether an app passes, and all that stands in the way.
struct Conclusion {
    passed: bool,
    failures: Vec<String>,
    doubts: Vec<String>,
}

/// The verdict. It reads only the report's evidence, which includes the failures and doubts that it already lists.
fn decide(report: &Report) -> Conclusion {
    let design_faults = report.design_errors().map(ToString::to_string);
    let failures: Vec<String> =
        report.critical_failures.iter().cloned().chain(design_faults).chain(itemized_failures(report)).collect();
    // A model's check that is left open shows as its untested requirement, if it covers one.
    let is_open = |check: &&CheckResult| {
        check.verdict == CheckStatus::Inconclusive && (check.origin == CheckOrigin::Spec || check.covers.is_empty())
    };
    let open = report.checks.iter().filter(is_open).map(|check| format!("Could not be run: {}", check.observation()));
    let doubts: Vec<String> = report.doubts.iter().cloned().chain(open).collect();
    let all_pass = report.count(RequirementStatus::Pass) == report.requirement_results.len();
    let passed = all_pass && failures.is_empty() && doubts.is_empty() && report.total_score >= report.threshold;
    Conclusion { passed, failures, doubts }
}

/// The failures that a requirement, a scenario or a finding of the report stands for.
fn itemized_failures(report: &Report) -> Vec<String> {
    let unmet = report
        .requirement_results
        .iter()
        .filter(|it| matches!(it.status, RequirementStatus::Fail | RequirementStatus::Partial));
    let uncovering = report.failed_checks().filter(|check| check.covers.is_empty());
    let errors = report.findings.iter().filter(|finding| finding.is_error());
    unmet
        .map(|result| format!("{}: {}", result.id, result.observation))
        .chain(uncovering.map(CheckResult::observation))
        .chain(errors.map(|finding| format!("{}: {}", finding.kind, finding.message)))
        .collect()
}

impl Report {
    /// Records the verdict, once the score is in.
    pub(crate) fn conclude(&mut self) {
        let Conclusion { passed, failures, doubts } = decide(self);
        (self.passed, self.critical_failures, self.doubts) = (passed, failures, doubts);
        let warnings = self.design_faults.iter().filter(|fault| !fault.is_error());
        self.notes.extend(warnings.map(ToString::to_string));
        self.recommendation = self.recommend();
    }

    /// The critical failures that no requirement, scenario or finding shows, such as a response that breaks its schema.
    pub fn other_failures(&self) -> Vec<&String> {
        let itemized = itemized_failures(self);
        self.critical_failures.iter().filter(|failure| !itemized.contains(failure)).collect()
    }

    fn recommend(&self) -> String {
        if self.passed {
            return format!("Accept: every requirement holds, and {} reaches {}.", self.total_score, self.threshold);
        }
        let ids = |statuses: &[RequirementStatus]| {
            let having = self.requirement_results.iter().filter(|result| statuses.contains(&result.status));
            having.map(|result| result.id.as_str()).collect::<Vec<_>>().join(", ")
        };
        let (failing, untested) =
            (ids(&[RequirementStatus::Fail, RequirementStatus::Partial]), ids(&[RequirementStatus::Untested]));
        let mut advice = Vec::new();
        if !failing.is_empty() {
            advice.push(format!("Fix {failing}."));
        }
        if self.critical_failures.len() > self.count(RequirementStatus::Fail) + self.count(RequirementStatus::Partial) {
            advice.push(format!("Fix this: {}", self.critical_failures.last().map_or("", String::as_str)));
        }
        if !untested.is_empty() {
            advice.push(format!("Nothing proves {untested} yet."));
        }
        if let [first, more @ ..] = &self.doubts[..] {
            let more = if more.is_empty() { String::new() } else { format!(" (and {} more)", more.len()) };
            advice.push(format!("In doubt: {first}{more}"));
        }
        let lost = |points: &super::DimensionScore| points.max - points.score;
        let weakest = self.score_breakdown.iter().max_by(|one, other| lost(one.1).total_cmp(&lost(other.1)));
        if let (true, Some((dimension, points))) = (advice.is_empty(), weakest) {
            let (total, threshold) = (self.total_score, self.threshold);
            advice.push(format!("{total} is short of {threshold}. {dimension} loses most: {}.", points.rationale));
        }
        advice.join(" ")
    }
}

#[cfg(test)]
mod tests {
    use vibeproof_spec::{RequirementKind, ScenarioKind};

    use super::*;
    use crate::StepFailure;

    fn check(origin: CheckOrigin, covers: &[&str], verdict: CheckStatus) -> CheckResult {
        CheckResult {
            id: "C1".into(),
            title: "Adds".into(),
            covers: covers.iter().map(|&id| id.into()).collect(),
            kind: ScenarioKind::HappyPath,
            origin,
            steps: Vec::new(),
            verdict,
            failure: (verdict != CheckStatus::Held).then(|| StepFailure::saying("the cause")),
            screenshot: None,
            step_log: Vec::new(),
        }
    }

    /// Concludes a report whose one requirement has a check that held, after `change` has been applied to it.
    fn concluded(change: fn(&mut Report)) -> Report {
        let checks = vec![check(CheckOrigin::Model, &["FR-001"], CheckStatus::Held)];
        let mut report = Report { total_score: 70, threshold: 70, checks, ..Report::default() };
        change(&mut report);
        let requirement = Requirement { id: "FR-001".into(), kind: RequirementKind::Functional, text: "Adds.".into() };
        report.requirement_results = vec![RequirementResult::of(&requirement, &report.checks, "the cause")];
        report.conclude();
        report
    }

    #[test]
    fn only_full_proof_passes_and_every_report_names_what_stands_in_the_way() {
        use CheckOrigin::{Model, Spec};
        use CheckStatus::{Failed, Inconclusive};
        type Case = (fn(&mut Report), &'static str);
        let cases: [Case; 12] = [
            (|_| {}, "passed PASS"),
            (|report| report.checks.clear(), "unproven UNTESTED"),
            (|report| report.checks[0].covers.clear(), "unproven UNTESTED"),
            (|report| report.checks.push(check(Model, &["FR-001"], Inconclusive)), "unproven UNTESTED"),
            (|report| report.checks.push(check(Spec, &[], Inconclusive)), "unproven PASS"),
            (|report| report.checks.push(check(Model, &[], Inconclusive)), "unproven PASS"),
            (|report| report.doubts.push("the cause".into()), "unproven PASS"),
            (|report| report.checks = vec![check(Model, &["FR-001"], Failed)], "failed FAIL"),
            (|report| report.checks.push(check(Model, &["FR-001"], Failed)), "failed PARTIAL"),
            (|report| report.checks.push(check(Spec, &[], Failed)), "failed PASS"),
            (|report| report.critical_failures.push("the cause".into()), "failed PASS"),
            (
                |report| report.checks = vec![check(Spec, &[], Failed), check(Spec, &[], Inconclusive)],
                "failed UNTESTED",
            ),
        ];
        for (number, (change, wanted)) in cases.into_iter().enumerate() {
            let report = concluded(change);
            let verdict = match report.passed {
                true => "passed",
                false if report.is_unproven() => "unproven",
                false => "failed",
            };
            assert_eq!(format!("{verdict} {}", report.requirement_results[0].status), wanted, "case {number}");
            for shown in [report.to_html(), report.to_junit(), serde_json::to_string(&report).unwrap()] {
                assert_eq!(shown.contains("the cause"), !report.passed, "case {number}: {shown}");
            }
        }
    }

    #[test]
    fn a_score_below_the_threshold_fails() {
        let report = concluded(|report| report.total_score = 69);
        assert!(!report.passed && !report.is_unproven());
    }
}

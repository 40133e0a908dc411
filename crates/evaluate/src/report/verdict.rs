//! From the results of checks to the status of each requirement, and from those to a pass or not.

use vibeproof_spec::Requirement;

use super::{CheckResult, Report, RequirementResult, Status, Verdict};

impl RequirementResult {
    /// `why_unchecked` is the observation for a requirement that no check covers.
    pub(crate) fn of(requirement: &Requirement, checks: &[CheckResult], why_unchecked: &str) -> Self {
        let covering: Vec<_> = checks.iter().filter(|check| check.covers.contains(&requirement.id)).collect();
        let first = |verdict| covering.iter().find(|check| check.verdict == verdict);
        let (status, observation) = match (first(Verdict::Failed), first(Verdict::Inconclusive), first(Verdict::Held)) {
            (Some(failed), _, None) => (Status::Fail, failed.observation()),
            (Some(failed), _, Some(_)) => (Status::Partial, failed.observation()),
            (None, Some(open), _) => (Status::Untested, open.observation()),
            (None, None, None) => (Status::Untested, why_unchecked.to_owned()),
            (None, None, Some(_)) => {
                let titles: Vec<_> = covering.iter().map(|check| check.title.as_str()).collect();
                (Status::Pass, format!("Held: {}", titles.join("; ")))
            }
        };
        Self {
            checks: covering.iter().map(|check| check.id.clone()).collect(),
            ..Self::new(requirement, status, observation)
        }
    }

    pub(crate) fn new(requirement: &Requirement, status: Status, observation: String) -> Self {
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

impl Report {
    /// Decides, once the score is in. What `critical_failures` already holds rules a pass out too.
    pub(crate) fn conclude(&mut self) {
        let unmet =
            self.requirement_results.iter().filter(|result| matches!(result.status, Status::Fail | Status::Partial));
        let uncovering = self.failed_checks().filter(|check| check.covers.is_empty());
        let errors = self.findings.iter().filter(|finding| finding.is_error());
        let failures: Vec<String> = unmet
            .map(|result| format!("{}: {}", result.id, result.observation))
            .chain(uncovering.map(CheckResult::observation))
            .chain(errors.map(|finding| format!("{}: {}", finding.kind, finding.message)))
            .collect();
        self.critical_failures.extend(failures);
        let all_pass = self.count(Status::Pass) == self.requirement_results.len();
        self.passed = all_pass
            && self.doubts.is_empty()
            && self.critical_failures.is_empty()
            && self.total_score >= self.threshold;
        self.recommendation = self.recommend();
    }

    fn recommend(&self) -> String {
        if self.passed {
            return format!("Accept: every requirement holds, and {} reaches {}.", self.total_score, self.threshold);
        }
        let ids = |statuses: &[Status]| {
            let having = self.requirement_results.iter().filter(|result| statuses.contains(&result.status));
            having.map(|result| result.id.as_str()).collect::<Vec<_>>().join(", ")
        };
        let (failing, untested) = (ids(&[Status::Fail, Status::Partial]), ids(&[Status::Untested]));
        let mut advice = Vec::new();
        if !failing.is_empty() {
            advice.push(format!("Fix {failing}."));
        }
        if self.critical_failures.len() > self.count(Status::Fail) + self.count(Status::Partial) {
            advice.push(format!("Fix this: {}", self.critical_failures.last().map_or("", String::as_str)));
        }
        if !untested.is_empty() {
            advice.push(format!("Nothing proves {untested} yet."));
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
